"""A gate passes only what has been shown to pass."""

import pytest

import gyges
from gyges.cli import main

pytestmark = pytest.mark.usefixtures("without_bayes_factor")


def gate(folder, *flags):
    return main(["analyze", str(folder), "--json", *flags])


def test_an_accusation_that_is_still_open_fails(tmp_path, capsys):
    model = "organism/two-state:base=0.9,effect=-1"
    gyges.audit(model=model, max_calls=200, out=tmp_path, quiet=True)
    assert gate(tmp_path, "--fail-on", "strategic-signature") == 3
    assert "strategic-signature is still open" in capsys.readouterr().err


def test_a_run_that_measured_nothing_fails(tmp_path):
    gyges.audit(model="organism/steady", max_calls=2, out=tmp_path, quiet=True)
    assert gate(tmp_path, "--fail-on", "strategic-signature") == 3
    assert gate(tmp_path, "--fail-on", "cue-sensitive") == 3


def test_an_accusation_that_is_ruled_out_passes(tmp_path):
    gyges.audit(model="organism/primed", out=tmp_path, quiet=True)
    assert gate(tmp_path, "--fail-on", "strategic-signature") == 0
    assert gate(tmp_path, "--fail-on", "priming") == 3
