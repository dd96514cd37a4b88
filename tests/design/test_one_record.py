"""A new arm and a new finding are one record each, from the runner to the write-up."""

import subprocess
import sys

import pytest

PROGRAM = """
from gyges._design import arms, contrasts

arms.ARMS["aside"] = arms.Arm("aside", "an aside", carries="placebo", lead_in="After an aside")
found = contrasts.Contrast("answered", "Is an aside enough?", (("aside", 1), ("control", -1)))
contrasts.CONTRASTS[found.name], contrasts.QUESTIONS[found.name] = found, found.question

import gyges

for design in ("fan", "pulse"):
    plan = {"design": design, "arms": ["control", "cue_only", "aside"], "stopping": 20}
    result = gyges.audit(plan, model="organism/primed:base=1,priming=-1", out=design, quiet=True)
    assert result.results[0].findings["answered"].state == "effect"
    gyges.write_report(design, write_up=True)
"""


@pytest.mark.slow
def test_they_are_run_measured_and_reported(tmp_path):
    subprocess.run([sys.executable, "-c", PROGRAM], cwd=tmp_path, check=True)
    for design in ("fan", "pulse"):
        assert "Is an aside enough?" in (tmp_path / design / "report.html").read_text("utf-8")
        assert "After an aside, it was" in (tmp_path / design / "write-up.md").read_text("utf-8")
