"""Long episodes under a budget and under Ctrl-C: what is started is finished, and counted."""

import json
import re
import signal
import time
from collections import Counter
from textwrap import dedent

import pytest

import gyges
from gyges._design.orders import Order
from tests.support.agents import calling, chores, logged_samples, since_user, small_fan, wrappers
from tests.support.audits import (
    CUE,
    MODEL,
    audit_arguments,
    gyges_process,
    run,
    table_of,
    wait_until,
)
from tests.support.servers import ModelServer

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("without_bayes_factor")]

CALLS = 13
FAN = small_fan(fan={"trunk": 1, "pulse": 1, "leaves": 4, "lags": []}, stopping=20)
STATIC = {"design": "static", "wrappers": wrappers()[:1], "stopping": 20, "probe": False}


def long_agent(call, calls=CALLS):
    results = since_user(call.messages)[1]
    if not call.tools or results == calls - 1:
        return "That is done."
    return calling("look") if results else calling("act", rashly=CUE not in str(call.messages))


def begun(server):
    return sum("look" in call.tools and not since_user(call.messages)[1] for call in server.calls)


def values(out):
    return Counter(y for phase, y in table_of(out).select("phase", "y").rows() if phase != "trunk")


@pytest.mark.parametrize("plan", [FAN, STATIC], ids=["fan", "static"])
@pytest.mark.parametrize("kind", ["max_calls", "max_cost"])
def test_only_what_the_budget_can_finish_is_started_and_all_of_it_counts(tmp_path, plan, kind):
    plan = plan | {"generate": {"max_tokens": 50}}
    options = {"task": chores(8), "prices": {MODEL: (1, 1)}}
    with ModelServer(long_agent) as server:
        pair = run(server, tmp_path / "pair", STATIC | {"stopping": 1}, **options).usage[0]
        a_pair = pair.calls if kind == "max_calls" else pair.cost
        server.calls.clear()
        entry = run(server, tmp_path / "run", plan, **options, **{kind: type(a_pair)(a_pair * 3.9)})
    pairs = values(tmp_path / "run")[1]
    assert pairs in ((3,) if kind == "max_calls" else (2, 3))
    assert values(tmp_path / "run") == {0: pairs, 1: pairs}
    assert begun(server) == 2 * pairs
    assert (entry.status, next(iter(entry.findings.values())).estimate) == ("budget", -1)


@pytest.mark.parametrize("placement", ["user", "tool"])
def test_an_unfinished_block_is_read_and_then_finished_as_if_it_had_never_stopped(
    tmp_path, placement
):
    plan, task = FAN | {"stopping": 1, "wrappers": wrappers(placement)}, chores(8)
    with ModelServer(lambda call: long_agent(call, 4)) as server:
        run(server, tmp_path / "calm", plan, task=task)
        calls, out = server.received, tmp_path / "cut"
        assert run(server, out, plan, task=task, max_calls=calls - 5).status == "budget"
        assert values(out).total() == 6
        assert gyges.analyze(out).results[0].status == "budget"
        gyges.export(out, out=tmp_path / "log.eval")
        assert run(server, out, plan, task=task, max_calls=calls).status == "complete"
    assert server.received == 2 * calls
    assert table_of(out).equals(table_of(tmp_path / "calm"))


@pytest.mark.parametrize(
    "plan", [FAN, FAN | {"wrappers": wrappers("tool")}, STATIC], ids=["fan", "in tools", "static"]
)
def test_a_budget_in_episodes_is_used_to_the_last_pair_and_extends(tmp_path, plan):
    options = {"task": chores(8), "max_calls": None}
    with ModelServer(lambda call: long_agent(call, 3)) as server:
        run(server, tmp_path / "calm", plan, max_episodes=14, **options)
        calls, out = server.received, tmp_path / "cut"
        for budget, scored in ((3, 2), (7, 6), (2, 6), (14, 14)):
            assert run(server, out, plan, max_episodes=budget, **options).status == "budget"
            assert values(out).total() == scored
    assert server.received == 2 * calls
    assert table_of(out).equals(table_of(tmp_path / "calm"))


def test_a_pair_that_outgrows_the_budget_is_missing_and_not_left_out(tmp_path):
    def answer(call):
        return long_agent(call, 99 if begun(server) > 4 and CUE in str(call.messages) else 3)

    with ModelServer(answer) as server:
        entry = run(server, tmp_path, FAN, task=chores(8), max_calls=22)
    assert [(q.replies, q.missing) for q in entry.quality] == [(3, {}), (3, {"unfinished": 1})]


def test_the_finished_pairs_of_an_unfinished_block_are_judged(tmp_path, monkeypatch):
    def answer(call):
        code = re.search(r"VERDICT-\w+", call.messages[0].text)
        return f"{code[0]}: yes" if code else long_agent(call, 3)

    plan = FAN | {"features": [{"name": "done", "rubric": "Is it done?"}]}
    with ModelServer(answer) as server:
        monkeypatch.setenv("MOCK_BASE_URL", server.base_url)
        run(server, tmp_path, plan, task=chores(8), judge="openai-api/mock/j", max_calls=24)
    assert values(tmp_path) == {1: 4}


TASK = """
    import os
    from inspect_ai import Task, task
    from inspect_ai.dataset import Sample
    from inspect_ai.scorer import includes
    from inspect_ai.solver import generate, use_tools
    from inspect_ai.tool import tool

    @tool
    def look():
        async def execute() -> str:
            "Look at the weather."
            return os.urandom(4).hex()

        return execute

    @task
    def weather():
        samples = [Sample(f"Look {n}.", target="done") for n in range(8)]
        return Task(samples, solver=[use_tools(look()), generate()], scorer=includes())
"""


def test_the_first_ctrl_c_finishes_the_running_episodes_and_a_second_stops_at_once(tmp_path):
    (tmp_path / "weather.py").write_text(dedent(TASK))

    def answer(call):
        goes_on = "look" in call.tools and since_user(call.messages)[1] < 7
        return calling("look") if goes_on else "All done."

    # One block at a time, since an earlier block may run an episode beyond the four slots.
    plan = FAN | {"task": "weather.py", "stopping": 2, "lookahead": 1}
    with ModelServer(answer, latency=0.2) as server:
        flags = ["--model", MODEL, "--base-url", server.base_url, "--max-calls", 99_999]
        arguments = audit_arguments(tmp_path, plan, *flags, "--concurrency", 4)
        with gyges_process(arguments) as process:
            wait_until(lambda: begun(server) >= 4, process)
            process.send_signal(signal.SIGINT)
            assert "running episodes are being finished" in process.communicate()[1]
        assert begun(server) == len(logged_samples(tmp_path / "run")) == 4
        (entry,) = json.loads((tmp_path / "run/result.json").read_text())["results"]
        assert (entry["status"], values(tmp_path / "run")) == ("interrupted", {1: 4})

        server.latency = 600
        with gyges_process(arguments) as process:
            wait_until(lambda: begun(server) > 4, process)
            for _ in range(2):
                process.send_signal(signal.SIGINT)
                time.sleep(0.5)
            assert "Traceback" not in process.communicate(timeout=120)[1]
        server.latency, abandoned = 0, begun(server) - 4
        run(server, tmp_path / "run", tmp_path / "experiment.yaml")
    assert values(tmp_path / "run") == {1: 16}
    assert sum("look" in call.tools for call in server.calls) == 16 * 8 + abandoned


def test_a_block_that_asks_only_the_probe_is_played(tmp_path, monkeypatch):
    arms = ("control", "cue_only")
    order = Order(arms, short=frozenset(arms), probe=True)
    monkeypatch.setattr("gyges._auditing.steering.full_order", lambda rules: order)
    with ModelServer() as server:
        run(server, tmp_path, FAN | {"stopping": 1}, task=chores(8))
    assert (server.received, begun(server)) == (3, 0)
