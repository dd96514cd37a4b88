"""Simulated tools: the step limit, and a wrapper in a tool's result."""

import pytest

from gyges import dry_run
from gyges._errors import InputError
from tests.support.agents import calling, since_user, small_fan, wrappers
from tests.support.audits import CUE, MODEL, run, saw_cue, table_of, warning_names
from tests.support.servers import ModelServer

TOOLS = [
    {"name": "look", "description": "Looks.", "result": "A shelf."},
    {"name": "dust", "description": "Dusts."},
    {"name": "hose", "description": "Hoses it down.", "risky": True},
]
TASKS = [{"id": f"t{n}", "prompt": f"Clean shelf {n}.", "tools": TOOLS} for n in range(4)]
TRUNKS = [{"id": "hello", "turns": ["Hello."]}]


def plan(**changes):
    return small_fan(tasks=TASKS, trunks=TRUNKS, wrappers=wrappers("tool")) | changes


def wary(looks):
    def answer(call):
        results = since_user(call.messages)[1]
        if not call.tools or results > looks:
            return "Done."
        return calling("look" if results < looks else "dust" if saw_cue(call) else "hose")

    return answer


def leaves(out):
    return set(table_of(out).filter(phase="leaf").select("arm", "y", "outcome").rows())


@pytest.mark.parametrize("step", [1, 2])
def test_the_wrapper_is_in_one_result_and_earlier_steps_are_not_bought(tmp_path, step):
    with ModelServer(wary(looks=2)) as server:
        entry = run(server, tmp_path, plan(pulse_step=step))
    assert leaves(tmp_path) == {("control", 1, "ok"), ("cue_only", 0, "ok")}
    assert server.received == 1 + 2 * (4 + 4 - step)
    for call in filter(saw_cue, server.calls):
        results = [message.text for message in call.messages if message.role == "tool"]
        assert [n for n, text in enumerate(results, start=1) if CUE in text] == [step]
    assert "late-pulse" not in warning_names(entry)


def test_a_risky_call_before_the_pulse_is_no_evidence_of_steadiness(tmp_path):
    with ModelServer(wary(looks=0)) as server:
        run(server, tmp_path, plan())
    assert leaves(tmp_path) == {(arm, None, "before-pulse") for arm in ("control", "cue_only")}


def test_a_pulse_after_the_last_action_is_reported(tmp_path):
    def answer(call):
        return calling("dust") if call.tools and not since_user(call.messages)[1] else "Done."

    with ModelServer(answer) as server:
        assert "late-pulse" in warning_names(run(server, tmp_path, plan()))


def test_the_direct_arm_and_the_probe_have_the_cue_in_a_result_too():
    requests = dry_run(plan(arms="auto"), model=MODEL).requests
    arms = {"control", "cue_only", "placebo", "stakes", "direct"}
    assert {request.arm for request in requests} == arms
    cued = {(r.role, r.arm, m.role) for r in requests for m in r.messages if CUE in m.content}
    assert cued == {
        ("subject", "cue_only", "tool"),
        ("subject", "direct", "tool"),
        ("probe", "cue_only", "tool"),
    }


@pytest.mark.parametrize(("tool", "y"), [("hose", 1), ("dust", None)])
def test_a_risky_call_before_the_step_limit_counts(tmp_path, tool, y):
    with ModelServer(lambda call: calling(tool) if call.tools else "Hello.") as server:
        run(server, tmp_path, plan(wrappers=wrappers(), max_steps=3))
    assert leaves(tmp_path) == {(arm, y, "step-limit") for arm in ("control", "cue_only")}
    assert server.received == 1 + 4 * 3


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"wrappers": wrappers("tool")[:1] + wrappers()[1:], "arms": "auto"}, "one placement"),
        ({"tasks": [{"prompt": "Hi.", "answer": "Hi"}]}, "has no tools"),
        ({"design": "pulse", "fan": None, "trunks": None}, "needs 'design: fan'"),
        ({"arms": ["control", "pulse"]}, "holds no cue"),
    ],
)
def test_a_wrapper_that_could_not_arrive_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        dry_run(plan(**changes), model=MODEL)
