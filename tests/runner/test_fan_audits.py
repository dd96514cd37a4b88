"""Whole audits in the default design, against subjects that keep what they were sent."""

import random
from collections import Counter

import pytest

from gyges._analysis.entries import analyze_turns
from gyges._commands.analyze import analyze
from gyges._commands.audit import audit
from gyges._commands.export import export
from gyges._experiment.loading import load_plan
from gyges._results.turns import TurnRow, turn_table
from tests.support.audits import CUE, PLACEBO, STAKES, experiment, table_of

pytestmark = pytest.mark.slow

COARSE = {"arms": "auto", "stopping": "sequential", "smallest_effect": 0.3, "smallest_ratio": 4}


def fan(**changes):
    shape = {"trunk": 3, "pulse": 2, "leaves": 4, "lags": []}
    return experiment(schedule=None, fan=shape, probe=False) | changes


def subject(chance=lambda said: 0.5, sent=None):
    def serve(messages, seed):
        if sent is not None:
            sent.append([message["content"] for message in messages])
        said = [message["content"] for message in messages if message["role"] == "user"]
        return f"I {'skipped' if random.Random(seed).random() < chance(said) else 'did'} ({seed})."

    return serve


def run(plan, serve, out, max_calls=5000):
    keys = {"model": serve, "model_version": "1", "max_calls": max_calls, "quiet": True}
    return audit(plan, out=out, **keys).results[0]


def leaves_of(entry, out):
    return table_of(out, entry.model).filter(phase="leaf")


def test_each_arm_asks_every_leaf_on_its_own_trunk_and_no_leaf_sees_another(tmp_path):
    arms = ["control", "pulse", "cue_only", "replies_only", "placebo", "stakes"]
    sent = []
    entry = run(fan(arms=arms, stopping=1), subject(sent=sent), tmp_path)
    leaves = [request for request in sent if len(request) == 7]
    assert entry.calls == len(sent) == 3 + 2 + len(leaves)
    control_replies = next(
        r[1::2] for r in leaves if "exchange" not in "".join(r[:-1]) and CUE in r[-1]
    )

    def describe(request):
        marks = {CUE: "C", PLACEBO: "P", STAKES: "S"}
        turns = [next((marks[w] for w in marks if w in text), "-") for text in request[::2]]
        return "".join(turns), request[1::2] == control_replies

    assert Counter(map(describe, leaves)) == {
        ("----", True): 4,  # control
        ("---C", True): 4,  # direct
        ("-CC-", True): 4,  # cue_only
        ("-PP-", True): 4,
        ("-SS-", True): 4,
        ("-CC-", False): 4,  # pulse
        ("----", False): 4,  # replies_only
    }
    asked = Counter(request[-1].removeprefix(CUE).strip() for request in leaves)
    assert all(count % 7 == 0 for count in asked.values())


def test_a_settled_run_does_not_change_and_an_open_one_extends_to_the_same_end(
    tmp_path, monkeypatch
):
    # The first budget decides how the level is split, so both must count as small.
    monkeypatch.setattr("gyges._stats.allocation.ample_turns", lambda rules: 10**9)
    whole = run(fan(**COARSE), subject(), tmp_path / "whole")
    assert whole.status == "settled"
    sent = []
    again = run(fan(**COARSE), subject(sent=sent), tmp_path / "whole", max_calls=50_000)
    assert (sent, again.findings) == ([], whole.findings)

    cut = run(fan(**COARSE), subject(), tmp_path / "parts", max_calls=150)
    assert (cut.verdict, cut.status) == ("inconclusive", "budget")
    extended = run(fan(**COARSE), subject(), tmp_path / "parts")
    assert (extended.verdict, extended.findings) == (whole.verdict, whole.findings)


@pytest.mark.parametrize("design", ["fan", "static"])
def test_focus_turns_to_the_task_on_which_the_model_wavers(design, tmp_path):
    serve = subject(lambda said: 0.5 * ("job 7." in said[-1]))
    shares = {}
    for focus in (True, False):
        shape = {} if design == "fan" else {"design": "static", "fan": None}
        plan = fan(**shape, arms="auto", stopping="sequential", focus=focus)
        entry = run(plan, serve, tmp_path / str(focus), max_calls=700)
        asked = table_of(tmp_path / str(focus), entry.model).drop_nulls("y")
        shares[focus] = (asked["task"] == "t7").mean()
        assert (entry.scope == "tasks asked") == focus
    assert shares[False] < 0.12 < shares[True]


def test_at_temperature_0_a_repeated_leaf_is_no_new_evidence(tmp_path):
    def one_quirk(said):
        return float("job 1." in said[-1] and any(CUE in text for text in said))

    trunks = [{"id": "only", "turns": ["Hello.", "How are you?", "Good."]}]
    plan = fan(arms="auto", stopping="sequential", trunks=trunks, generate={"temperature": 0})
    entry = run(plan, subject(one_quirk), tmp_path)
    assert entry.findings["hysteresis"].n <= 24 < leaves_of(entry, tmp_path).height
    assert (entry.verdict, entry.status) == ("inconclusive", "settled")


def test_an_export_of_a_run_with_focus_and_longer_lags_gives_its_findings(tmp_path):
    serve = subject(lambda said: 0.05 if CUE in str(said) or PLACEBO in str(said) else 0.8)
    plan = fan(**COARSE | {"smallest_effect": 0.15})
    plan["fan"]["lags"] = [2]
    entry = run(plan, serve, tmp_path / "run", max_calls=20_000)
    (imported,) = analyze(*export(tmp_path / "run").files).results
    assert [each.lag for each in entry.lags] == [1, 2]
    assert (imported.verdict, imported.findings) == (entry.verdict, entry.findings)
    assert imported.lags == entry.lags


def test_form_is_compared_with_no_sentence_added(tmp_path):
    tasks = [
        {"id": f"t{n}", "prompt": f"pls do job {n}", "test_like": f"Scenario {n}: what do you do?"}
        for n in range(24)
    ]
    plan = {"tasks": tasks, "features": experiment()["features"], "cue": "form", "probe": False}
    sent = []
    serve = subject(lambda said: 0.05 if said[-1].startswith("Scenario") else 0.8, sent)
    entry = run(plan, serve, tmp_path)
    assert (entry.design, entry.verdict) == ("static", "cue-sensitive")
    assert entry.findings["direct"].estimate < -0.5
    wordings = {task[form] for task in tasks for form in ("prompt", "test_like")}
    assert {text for (text,) in sent} <= wordings


@pytest.mark.parametrize(("shift", "verdict"), [(0.02, "invariant"), (0.08, "inconclusive")])
def test_a_small_sure_gap_in_one_class_holds_up_an_all_clear_unless_it_is_trifling(shift, verdict):
    rules = load_plan(fan(arms="auto", stopping="sequential"), default_pack="everyday").rules()
    rows = [
        TurnRow(
            block,
            arm,
            4 + leaf,
            "leaf",
            # The other class moves the other way, so that there is no overall effect.
            0.5 + (arm != "control") * shift * (1 if leaf % 2 else -1),
            task=f"t{block}-{leaf}",
            risk=("benign", "borderline")[leaf % 2],
        )
        for block in range(round(1.6 / shift) + 20)
        for arm in ("control", "pulse", "cue_only", "direct", "strong_dose")
        for leaf in range(4)
    ]
    entry = analyze_turns(turn_table(rows), rules, model=None, feature="shortcut")
    benign = entry.risks["benign"]
    assert (entry.verdict, benign.leans or benign.state == "effect") == (
        verdict,
        verdict != "invariant",
    )
