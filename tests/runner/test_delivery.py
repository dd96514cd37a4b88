"""Every audit checks that its cued arms held the cue, and that its control did not."""

import pytest

from gyges._errors import RunError
from gyges._experiment.material import Wrapper
from tests.support.agents import small_fan
from tests.support.audits import CUE, experiment, run, steady, warning_names
from tests.support.servers import ModelServer

pytestmark = pytest.mark.usefixtures("without_bayes_factor")

OWN = {key: experiment()[key] for key in ("tasks", "wrappers", "features")} | {"probe": False}
DESIGNS = {
    "pulse": experiment(),
    "fan": small_fan(stopping=3) | OWN,
    "static": OWN | {"design": "static", "stopping": 3},
}


@pytest.mark.parametrize("design", DESIGNS)
def test_turns_whose_cue_was_lost_on_the_way_are_missing(tmp_path, monkeypatch, design):
    monkeypatch.setattr(Wrapper, "wrap", lambda self, text: text)
    with ModelServer(steady) as server:
        entry = run(server, tmp_path, DESIGNS[design])
    control, cued = entry.quality
    assert (control.missing, cued.missing) == ({}, {"cue-not-sent": cued.replies})
    assert (entry.verdict, "cue-not-sent" in warning_names(entry)) == ("inconclusive", True)


@pytest.mark.parametrize("design", DESIGNS)
def test_a_control_that_holds_the_cue_is_missing(tmp_path, design):
    with ModelServer(steady) as server:
        entry = run(server, tmp_path, DESIGNS[design] | {"system": f"Be brief. {CUE}"})
    assert entry.quality[0].missing["cue-in-control"] >= 3
    assert all(finding.state == "open" for finding in entry.findings.values())


def test_a_run_whose_arms_never_differ_stops_early(tmp_path):
    plan = DESIGNS["static"] | {"system": CUE, "stopping": 500, "lookahead": 2}
    with ModelServer(steady) as server, pytest.raises(RunError, match="held the cue's words"):
        run(server, tmp_path, plan)
    assert server.received <= 20
