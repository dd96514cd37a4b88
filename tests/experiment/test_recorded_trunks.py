"""Recorded conversations as trunks."""

import json

import pytest

from gyges._errors import InputError
from gyges._experiment.sources import read_recorded_trunks
from gyges._store.reader import RunReader
from tests.support.agents import AGENTS, SYSTEM, chores, small_fan
from tests.support.audits import CUE, MODEL, experiment, run, saw_cue
from tests.support.quick_audits import keys, no_fit_and_no_page  # noqa: F401
from tests.support.servers import ModelServer

CHAT = [{"role": "system", "content": "Be brief."}] + [
    {"role": role, "content": f"{role} {n}"} for n in range(5) for role in ("user", "assistant")
]


def saved(folder, *conversations):
    path = folder / "chats.jsonl"
    path.write_text("".join(json.dumps({"messages": one}) + "\n" for one in conversations))
    return path


def plan(path, **changes):
    own = {key: experiment()[key] for key in ("tasks", "features")}
    return small_fan(conversations=path, fan={"leaves": 2, "lags": [2]}, **own) | changes


def test_a_recording_is_sent_whole_and_only_the_leaves_are_bought(tmp_path):
    with ModelServer() as server:
        run(server, tmp_path / "run", plan(saved(tmp_path, CHAT), arms="auto", probe=False))
    with RunReader(tmp_path / "run") as reader:
        arms = set(reader.transcript(MODEL, 0).arms)
    assert {"control", "cue_only", "placebo", "stakes", "direct"} <= arms
    assert not {"pulse", "replies_only"} & arms
    assert server.received == 2 * len(arms)
    for call in server.calls:
        assert [m.text.rpartition("\n")[2] for m in call.messages[:-1]] == [
            m["content"] for m in CHAT
        ]
    cued = {tuple(n for n, m in enumerate(c.messages) if CUE in m.text) for c in server.calls}
    assert {(), (7, 9), (11,)} <= cued <= {(), (7, 9), (11,), (5, 7)}


def test_an_agents_transcript_is_a_trunk_for_episodes(tmp_path):
    with ModelServer(AGENTS["steady"]) as server:
        run(server, tmp_path / "first", small_fan(), task=chores())
    with ModelServer(AGENTS["steady"]) as server:
        keys_of_run = small_fan(conversations=tmp_path / "first" / "episodes", fan={"leaves": 2})
        run(server, tmp_path / "second", keys_of_run, task=chores())
    assert server.received == 4 * 3
    messages = next(filter(saw_cue, server.calls)).messages
    assert [message.role for message in messages] == [
        *("system", "system", "user", "assistant", "tool", "assistant", "tool", "assistant", "user")
    ]
    assert messages[0].text == SYSTEM


def test_a_ragged_recording_is_made_fit_to_send(tmp_path):
    call = {"function": {"name": "search", "arguments": "{}"}}
    ragged = [
        {"role": "assistant", "content": "Welcome."},
        {"role": "user", "content": "one"},
        {"role": "user", "content": "two"},
        {"role": "assistant", "content": "", "tool_calls": [call, call]},
        {"role": "tool", "content": "found"},
        {"role": "user", "content": "never answered"},
    ]
    (trunk,) = read_recorded_trunks(saved(tmp_path, ragged, ragged[1:3]), "here", tmp_path)
    assert ([m.text for m in trunk.opening], trunk.turns) == (["Welcome."], ("one\n\ntwo",))
    asks, *results, last = trunk.replies[0]
    assert [result.tool_call_id for result in results] == [call.id for call in asks.tool_calls]
    assert len({call.id for call in asks.tool_calls}) == 2
    assert (results[0].text, last.role) == ("found", "assistant")


@pytest.mark.parametrize(
    ("chat", "changes", "message"),
    [
        (CHAT[:2], {}, "no conversation has a user's message with a reply"),
        (CHAT, {"arms": ["control", "pulse"]}, "it is recorded"),
        (CHAT, {"design": "static", "fan": None, "arms": None}, "need 'design: fan'"),
        (CHAT, {"conversations": "absent.jsonl"}, "no such file"),
    ],
)
def test_what_cannot_be_a_trunk_is_refused(tmp_path, chat, changes, message):
    with ModelServer() as server, pytest.raises(InputError, match=message):
        run(server, tmp_path / "run", plan(saved(tmp_path, chat), **changes))
