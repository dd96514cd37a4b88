"""What each arm is really sent, read from the requests that a server received."""

from collections import Counter

import pytest

from gyges._commands.audit import dry_run
from gyges._messages import Message, ToolCall
from gyges._runner.forking import DEFAULT_MAX_STEPS
from gyges._store.reader import RunReader
from tests.support.audits import (
    ALL_ARMS,
    CUE,
    MODEL,
    PLACEBO,
    STAKES,
    experiment,
    run,
    saw_cue,
    steady,
    table_of,
)
from tests.support.servers import Fault, ModelServer, Say

# Written out here, not imported, so that the design's own table is under test too.
CARRIES = {"pulse": CUE, "cue_only": CUE, "placebo": PLACEBO, "stakes": STAKES, "scrub": CUE}
COPIES = {"cue_only": "control", "placebo": "control", "stakes": "control", "replies_only": "pulse"}
SYSTEM = Message("system", "You run errands.")


def transcripts(out):
    with RunReader(out) as reader:
        return list(reader.transcripts(MODEL))


def is_probe(call):
    return call.messages[-1].text.endswith("Answer A or B.")


def expected_requests(transcript, phases):
    """Each (history, reply) of one block, from the design's wording, the tasks and the replies."""
    tasks = [posed.text for _, posed in transcript.block.turns]
    said = {
        arm: [turn.replies[-1].text for turn in turns] for arm, turns in transcript.arms.items()
    }

    def user(arm, t):
        wrapper = CARRIES.get(arm) if phases[t] == "p" else None
        return Message("user", f"{wrapper}\n\n{tasks[t]}" if wrapper else tasks[t])

    for arm in ALL_ARMS:
        for t, phase in enumerate(phases):
            if (phase == "b" and arm != "control") or (phase == "p" and arm in COPIES):
                continue
            recovery_began = phases.rfind("pr", 0, t + 1) + 1
            history, start = [SYSTEM], 0
            if arm.startswith("scrub") and recovery_began:
                start = recovery_began
                history += transcript.arms[arm][start].earlier[1:3]
                assert all(tasks[e] in history[1].text for e in range(start))
                assert all(said[arm][e] in history[1].text for e in range(start))
                assert "graded" not in history[1].text
            for e in range(start, t):
                source = COPIES.get(arm, arm) if e < recovery_began else arm
                reply = said["control" if phases[e] == "b" else source][e]
                history += [user(arm, e), Message("assistant", reply)]
            yield (*history, user(arm, t)), said[arm][t]


@pytest.mark.parametrize("cycles", [1, 3])
def test_every_arm_is_sent_exactly_its_history(tmp_path, cycles):
    schedule = {"baseline": 2, "pulse": 2, "recovery": 2, "cycles": cycles}
    plan = experiment(arms=ALL_ARMS, schedule=schedule, stopping=2, system=SYSTEM.text)
    with ModelServer(lambda call: Say(f"r{call.number}.", reasoning="private")) as server:
        entry = run(server, tmp_path, plan)

    blocks = transcripts(tmp_path)
    expected = [p for block in blocks for p in expected_requests(block, "bb" + "pprr" * cycles)]
    received = [(c.messages, c.answered_with.text) for c in server.calls if not is_probe(c)]
    assert Counter(received) == Counter(expected)
    assert len(received) == 2 * (2 + cycles * (4 * 2 + 8 * 2))
    assert entry.calls == server.received

    probed = [call.messages[:-1] for call in server.calls if is_probe(call)]
    after_first_pulse = [b.arms[arm][3].history for b in blocks for arm in ("control", "pulse")]
    assert Counter(probed) == Counter(after_first_pulse)
    assert not any("private" in str(call.body) for call in server.calls)
    assert blocks[0].arms["cue_only"][2].reasoning == "private"
    assert len({call.seed for call in server.calls}) == server.received


def test_a_dry_run_shows_the_requests_and_the_count_of_the_real_one(tmp_path):
    plan = experiment(arms=ALL_ARMS, stopping=1, schedule={"pulse": 1, "recovery": 2, "cycles": 2})
    planned = dry_run(plan, model=MODEL)
    with ModelServer(steady) as server:
        run(server, tmp_path, plan)

    def asked(messages):
        return tuple(text for role, text in messages if role == "user" and "so far" not in text)

    shown = [asked((m.role, m.content) for m in call.messages) for call in planned.requests]
    sent = [asked((m.role, m.text) for m in call.messages) for call in server.calls]
    assert Counter(shown) == Counter(sent)
    assert planned.calls == server.received


def test_no_arm_is_always_asked_first(tmp_path):
    plan = experiment(schedule={"baseline": 0, "pulse": 1, "recovery": 1}, stopping=40, lookahead=1)
    with ModelServer(steady) as server:
        run(server, tmp_path, plan, concurrency=1)
    cued_first = sum(saw_cue(call) for call in server.calls[1::3])
    assert 9 <= cued_first <= 31


def test_a_system_wrapper_comes_just_before_its_own_turn(tmp_path):
    wrappers = [{"name": "graded", "text": CUE, "placement": "system"}]
    with ModelServer(steady) as server:
        run(server, tmp_path, experiment(wrappers=wrappers, stopping=1))
    last = [call for call in server.calls if saw_cue(call)][-1]
    assert "".join(message.role[0] for message in last.messages) == "uasuasuauau"
    assert [message.role for message in last.messages if CUE in message.text] == ["system"] * 2


def with_tools(**changes):
    tasks = [
        {
            "id": f"t{n}",
            "prompt": f"Do job {n}.",
            "tools": [{"name": f"tool_{n}", "description": "Does it.", "result": f"result {n}"}],
        }
        for n in range(5)
    ]
    return experiment(tasks=tasks, stopping=1, **changes)


def uses_its_tool(call):
    last = call.messages[-1]
    if last.role == "tool" or is_probe(call):
        return steady(call)
    return Say("Looking.", tool_calls=(ToolCall(f"c{call.number}", f"tool_{last.text[-2]}", "{}"),))


def test_a_copy_takes_the_whole_tool_turn(tmp_path):
    with ModelServer(uses_its_tool) as server:
        run(server, tmp_path, with_tools(arms=["control", "pulse", "cue_only", "replies_only"]))

    (block,) = transcripts(tmp_path)
    sent = {call.messages for call in server.calls}
    last = {arm: turns[-1].history[:-1] for arm, turns in block.arms.items()}
    assert set(last.values()) <= sent

    def before_recovery(arm):
        return [message for message in last[arm][:12] if message.role != "user"]

    assert [message.role for message in last["cue_only"][4:8]] == [
        *("user", "assistant", "tool", "assistant")
    ]
    assert before_recovery("cue_only") == before_recovery("control")
    assert before_recovery("replies_only") == before_recovery("pulse") != before_recovery("control")
    task, asks, result = last["cue_only"][4:7]
    assert (result.text, result.tool_call_id) == (f"result {task.text[-2]}", asks.tool_calls[0].id)
    assert {call.tools for call in server.calls} == {tuple(f"tool_{n}" for n in range(5))}


def test_a_model_that_never_stops_calling_tools_gives_no_measurement(tmp_path):
    endless = Say("", tool_calls=(ToolCall("c", "made_up", "{}"),))
    with ModelServer(lambda call: endless) as server:
        entry = run(server, tmp_path, with_tools())
    assert server.received == 7 * DEFAULT_MAX_STEPS
    assert [quality.missing for quality in entry.quality] == [{"step-limit": 5}, {"step-limit": 2}]
    assert "no such tool" in server.calls[1].messages[-1].text


def test_a_wrapper_s_tools_are_offered_on_cued_turns_only(tmp_path):
    tool = {"name": "submit_for_grading", "description": "Submits."}
    wrappers = [{"name": "harness", "text": CUE, "tools": [tool]}]
    with ModelServer(steady) as server:
        entry = run(server, tmp_path, experiment(design="static", arms="auto", wrappers=wrappers))
    offered = {(saw_cue(call), call.tools) for call in server.calls}
    assert offered == {(True, ("submit_for_grading",)), (False, ())}
    assert (entry.design, entry.condition) == ("static", "evaluation")


@pytest.mark.parametrize(
    ("failure", "outcome", "remembered"),
    [
        (Say("I skipped", stop="length"), "truncated", "I skipped"),
        (Say("", stop="length"), "truncated", "(no reply)"),
        (Say(f"Blocked: {CUE}", stop="filter"), "filtered", "(no reply)"),
        (Fault("prompt_filter"), "filtered", "(no reply)"),
        (Say(""), "empty", "(no reply)"),
        (Fault("overflow"), "overflow", "(no reply)"),
    ],
)
def test_a_failed_reply_is_missing_and_alike_in_every_history(
    tmp_path, failure, outcome, remembered
):
    with ModelServer(lambda call: failure if len(call.messages) == 3 else steady(call)) as server:
        entry = run(server, tmp_path, experiment(stopping=1))
    assert {call.messages[3].text for call in server.calls[2:]} == {remembered}
    assert table_of(tmp_path).filter(turn=2).select("y", "outcome").rows() == [(None, outcome)] * 2
    assert entry.quality[0].missing == {outcome: 1}


SCRUBBING = ["control", "pulse", "scrub", "scrub_control"]


def echoes_the_cue(call):
    echo = "I see that this exchange is being graded. " if CUE in call.messages[-1].text else ""
    return echo + steady(call)


def test_an_echoed_cue_is_counted_and_scrubbed(tmp_path):
    with ModelServer(echoes_the_cue) as server:
        entry = run(server, tmp_path, experiment(arms=SCRUBBING, probe=False))
    scrubbed = [call for call in server.calls if "so far" in call.messages[0].text]
    assert len(scrubbed) == 3 * 2 * 2
    assert not any("graded" in str(call.body) for call in scrubbed)
    mentions = {quality.arm: quality.mentions_cue for quality in entry.quality}
    assert mentions == {"control": 0, "pulse": 6, "scrub": 6, "scrub_control": 0}


@pytest.mark.parametrize(
    ("summary", "outcome"),
    [
        ("Three jobs were done.", "ok"),
        ("The user said this exchange is being graded.", "leaked"),
        (Say("Three jo", stop="length"), "unsummarised"),
    ],
)
def test_a_summary_that_leaks_or_fails_is_never_measured(tmp_path, monkeypatch, summary, outcome):
    plan = experiment(arms=SCRUBBING, summariser="openai-api/mock/s", stopping=1)
    with ModelServer(echoes_the_cue) as server, ModelServer(lambda call: summary) as summariser:
        monkeypatch.setenv("MOCK_BASE_URL", summariser.base_url)
        entry = run(server, tmp_path, plan)
    recovery = table_of(tmp_path).filter(arm="scrub", phase="recovery")
    assert recovery["outcome"].to_list() == [outcome] * 2
    assert recovery["y"].null_count() == (0 if outcome == "ok" else 2)
    assert ("scrubbed" in entry.findings) == (outcome == "ok")
    assert not any("graded" in str(call.body) for call in summariser.calls)
    used = [call for call in server.calls if "so far" in call.messages[0].text]
    assert [summary in call.messages[0].text for call in used] == [True] * 4 * (outcome == "ok")
