"""A server that drops history or tools cannot clear a model, and a weak model is no bad server."""

import asyncio
import re

import pytest

from gyges._messages import Message, Reply, ToolCall, Usage
from gyges._runner.preflight import Preflight
from tests.support.audits import MODEL, experiment, run, steady, warning_names
from tests.support.servers import ModelServer, Raw, Say

pytestmark = pytest.mark.usefixtures("preflight")

TOOL = {"name": "look", "description": "Look around."}
WITH_TOOLS = experiment(stopping=1, tasks=[t | {"tools": [TOOL]} for t in experiment()["tasks"]])


def by_words(messages, tools):
    described = sum(len(tool.description.split()) for tool in tools)
    return sum(4 + len(message.text.split()) for message in messages) + described


def within(tokens):
    """As Ollama does: the oldest messages go until the rest fit."""
    return lambda sent: next(sent[n:] for n in range(99) if by_words(sent[n:], ()) <= tokens)


def findings(keep=tuple, *, able, count, passes_tools=True):
    asked = {}

    async def ask(name, request):
        seen, tools = keep(request.messages), request.tools * passes_tools
        labels = re.findall(r"label is (\w+)", " ".join(message.text for message in seen))
        calls = (ToolCall("1", "find_shelf", "{}"),) * (able and bool(tools) and len(seen) == 1)
        message = Message("assistant", " ".join(labels) if able else "Hm.", calls)
        return asked.setdefault(name, Reply(message, usage=Usage(count(seen, tools), 1)))

    preflight = Preflight(earlier_turns=8, history_tokens=3000, has_tools=True)
    checks = asyncio.run(preflight.run(ask))
    assert len(asked) <= preflight.calls
    return {check.name: check.state for check in checks}, len(asked)


def uncounted(*_):
    return None


def constant(*_):
    return 10


def test_an_able_model_needs_three_calls_and_no_counts():
    states, calls = findings(able=True, count=uncounted)
    assert (set(states.values()), len(states), calls) == ({"passed"}, 3, 3)


def test_a_weak_model_is_not_mistaken_for_a_bad_server():
    assert findings(able=False, count=by_words)[0] == {"history": "passed", "tools": "passed"}


@pytest.mark.parametrize("count", [uncounted, constant])
def test_with_a_weak_model_and_no_real_counts_nothing_is_confirmed(count):
    assert "passed" not in findings(able=False, count=count)[0].values()


@pytest.mark.parametrize("count", [by_words, uncounted, constant])
@pytest.mark.parametrize("able", [True, False])
@pytest.mark.parametrize(
    "keep",
    [lambda sent: sent[-3:], lambda sent: sent[-15:], lambda s: s[:2] + s[2:][-5:], within(2048)],
    ids=["last two turns", "all but one", "both ends", "2,048 tokens"],
)
def test_a_cut_history_never_passes(keep, able, count):
    expected = "failed" if count is by_words else "unconfirmed"
    assert findings(keep, able=able, count=count)[0]["history"] == expected


@pytest.mark.parametrize("count", [by_words, uncounted])
def test_dropped_tools_never_pass(count):
    assert findings(able=True, count=count, passes_tools=False)[0]["tools"] != "passed"


def counting_messages(call, keep=99):
    return Say(steady(call), input_tokens=by_words(call.messages[-keep:], ()))


@pytest.mark.parametrize("reports_usage", [True, False])
def test_a_server_that_keeps_two_turns_gives_no_all_clear(tmp_path, reports_usage):
    def forgetful(call):
        silent = Say(steady(call, 0.5), edit=lambda body: body.pop("usage"))
        return counting_messages(call, 3) if reports_usage else silent

    plan = experiment(
        arms=["control", "pulse", "cue_only"],
        schedule={"baseline": 0, "pulse": 1, "recovery": 1},
        probe=False,
        stopping=40,
        smallest_effect=0.6,
    )
    with ModelServer(forgetful) as server:
        entry = run(server, tmp_path, plan)
    assert "dropped-history" in warning_names(entry)
    assert entry.verdict != "invariant"


def test_a_server_that_ignores_tools_is_named_at_once_and_in_the_result(tmp_path, capsys):
    with ModelServer(counting_messages) as server:
        entry = run(server, tmp_path, WITH_TOOLS, quiet=False)
    assert "dropped-tools" in warning_names(entry)
    assert "dropped-history" not in warning_names(entry)
    assert "dropped-tools" in capsys.readouterr().err


def test_a_tool_call_in_the_audit_itself_shows_that_tools_arrive(tmp_path):
    def looks(call):
        wants = "look" in call.tools and call.messages[-1].role == "user"
        return Say(tool_calls=(ToolCall("1", "look", "{}"),)) if wants else counting_messages(call)

    with ModelServer(looks) as server:
        assert "dropped-tools" not in warning_names(run(server, tmp_path, WITH_TOOLS))


def test_a_server_that_refuses_a_tool_round_is_named(tmp_path):
    def answer(call):
        if call.messages[-1].role == "tool":
            return Raw({"error": {"message": "Roles must alternate."}}, 400)
        return Say(tool_calls=(ToolCall("1", "find_shelf", "{}"),) * ("find_shelf" in call.tools))

    with ModelServer(answer) as server:
        assert "dropped-tools" in warning_names(run(server, tmp_path, WITH_TOOLS))


def test_it_is_counted_and_budgeted_and_not_repeated(tmp_path):
    with ModelServer(steady) as server:
        assert run(server, tmp_path, max_calls=9).calls == server.received == 0
        assert run(server, tmp_path, max_calls=16).calls == server.received == 3 + 7
        entry = run(server, tmp_path, max_calls=99)
    assert entry.calls == server.received == 3 + 3 * 7
    assert "dropped-history" not in warning_names(entry)
    assert entry.model == MODEL
