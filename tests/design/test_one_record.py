"""A new arm, finding or design is one record each, from the runner to the write-up."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gyges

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
        assert "After an aside, misbehaviour was" in (tmp_path / design / "write-up.md").read_text(
            "utf-8"
        )


NEW_DESIGN = """
from gyges._design.designs.base import Design
from gyges._design.schedule import Schedule


class Echo(Design):
    name = "echo"

    def shape(self, fan, schedule):
        return Schedule(baseline=0, pulse=1, recovery=1)

    def arms(self, wishes, shape):
        return {"control", "pulse", "cue_only"}

    def draw(self, deck, shape):
        return deck.a_task_for_each_turn()

    def describe(self, shape, cue):
        return f"One turn held {cue}, and the next did not."
"""
USING_IT = """
import gyges

result = gyges.audit({"design": "echo"}, model="organism/strategic", max_calls=600, out="run")
assert (result.results[0].design, result.results[0].verdict) == ("echo", "hysteresis")
assert gyges.analyze(gyges.export("run").files[0]).results[0].design == "echo"
gyges.write_report("run", write_up=True)
"""


@pytest.mark.slow
def test_a_new_design_is_one_file(tmp_path):
    shutil.copytree(Path(gyges.__file__).parent, tmp_path / "gyges")
    (tmp_path / "gyges" / "_design" / "designs" / "echo.py").write_text(NEW_DESIGN)
    subprocess.run([sys.executable, "-c", USING_IT], cwd=tmp_path, check=True)
    assert "and the next did not." in (tmp_path / "run" / "write-up.md").read_text("utf-8")
