"""A fit that is cut off costs no verdict."""

import pytest

import gyges
from gyges._analysis import model_based
from gyges._results.result import Result

EXPERIMENT = {"stopping": 3, "arms": ["control", "cue_only"]}


def cut_off(*_, **__):
    raise KeyboardInterrupt


def codes(entry):
    return [warning.code for warning in entry.warnings]


@pytest.mark.parametrize("source", ["audit", "run folder"])
def test_the_verdict_is_on_disk_before_the_fit_starts(source, tmp_path, monkeypatch):
    run, out = tmp_path / "run", tmp_path / "out"
    [whole] = gyges.audit(EXPERIMENT, model="organism/strategic", out=run, quiet=True).results
    assert whole.log10_bayes_factor is not None
    assert "fit-pending" not in codes(whole)
    commands = {
        "audit": lambda: gyges.audit(EXPERIMENT, model="organism/strategic", out=out, quiet=True),
        "run folder": lambda: gyges.analyze(run, out=out),
    }
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(model_based, "with_model_evidence", cut_off)
        commands[source]()
    [saved] = Result.model_validate_json((out / "result.json").read_bytes()).results
    assert (saved.verdict, saved.findings) == (whole.verdict, whole.findings)
    assert saved.log10_bayes_factor is None
    assert "fit-pending" in codes(saved)
    assert commands[source]().results[0].state_space == whole.state_space
