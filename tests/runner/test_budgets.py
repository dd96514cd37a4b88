"""No budget is ever exceeded, as counted by the server, and what it buys is whole blocks."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gyges._auditing import setup as audit_setup
from gyges._commands.audit import audit, dry_run
from gyges._errors import InputError
from gyges._runner.budget import Budget, share_out
from gyges._store.spend import Spend
from tests.support.audits import (
    ALL_ARMS,
    MODEL,
    experiment,
    flaky,
    run,
    steady,
    table_of,
    warning_names,
)
from tests.support.servers import ModelServer, Say

pytestmark = pytest.mark.slow

ENDLESS = experiment(stopping=1000)
HELPER = "openai-api/mock/helper"


@pytest.mark.parametrize("max_calls", [7, 13, 14, 150])
def test_calls_are_spent_on_whole_blocks(tmp_path, max_calls):
    with ModelServer(steady) as server:
        entry = run(server, tmp_path, ENDLESS, max_calls=max_calls)
    assert entry.calls == server.received == max_calls // 7 * 7
    assert (entry.status, entry.findings["hysteresis"].n) == ("budget", max_calls // 7)


def test_a_budget_too_small_for_a_block_spends_nothing_and_says_so(tmp_path):
    with ModelServer(steady) as server:
        entry = run(server, tmp_path, max_calls=6)
    assert (server.received, entry.verdict, entry.status) == (0, "inconclusive", "budget")
    assert "budget-too-small" in warning_names(entry)


def test_failed_attempts_count_and_a_cut_block_is_finished_by_the_next_budget(tmp_path):
    with ModelServer(flaky(steady, 0.2, ["server_error", "drop"])) as server:
        entry = run(server, tmp_path, experiment(stopping=12), max_calls=70)
        assert entry.calls < server.received <= 70
        turns = table_of(tmp_path).group_by("block").len()["len"]
        assert set(turns) == {10}
        assert len(turns) >= 4
        server.answer = steady
        assert run(server, tmp_path, experiment(stopping=12), max_calls=200).calls == 12 * 7
    answered = [call.seed for call in server.calls if isinstance(call.answered_with, str)]
    assert len(answered) == len(set(answered))


def test_after_a_failure_a_later_block_waits_until_an_earlier_one_can_retry():
    budget, call = Budget(Spend(calls=8)), Spend(calls=1)
    earlier, later = budget.hold(Spend(calls=4)), budget.hold(Spend(calls=4))
    assert budget.take(call, later)
    budget.expect_retries()
    assert not budget.take(call, later)
    assert budget.take(call, earlier)
    budget.release(earlier)
    assert sum(budget.take(call, later) for _ in range(10)) == 6


def longest_allowed(call):
    """A reply that uses all of its limit, from a server with a large hidden prompt."""
    limit = call.body.get("max_tokens") or call.body["max_completion_tokens"]
    sent = 3000 + len(json.dumps(call.body)) // 4
    return Say(steady(call), input_tokens=sent, cached_tokens=2000, output_tokens=limit)


def billed(server):
    says = [call.answered_with for call in server.calls]
    return [
        sum(getattr(s, f"{kind}_tokens") for s in says) for kind in ("input", "cached", "output")
    ]


@pytest.mark.parametrize("generate", [{}, {"max_tokens": 500}])
def test_the_token_budget_holds_over_sittings(tmp_path, generate):
    with ModelServer(longest_allowed, latency=0.01) as server:
        for most in (150_000, 400_000):
            run(server, tmp_path, ENDLESS | {"generate": generate}, max_total_tokens=most)
            sent, _, written = billed(server)
            assert most / 2 < sent + written <= most


def test_the_money_budget_holds_and_the_cache_saving_is_shown(tmp_path):
    with ModelServer(longest_allowed, latency=0.01) as server:
        entry = run(server, tmp_path, ENDLESS, max_cost=3, prices={MODEL: (2, 10, 0.5)})
    sent, cached, written = billed(server)
    cost = ((sent - cached) * 2 + cached * 0.5 + written * 10) / 1e6
    assert 1.5 < cost <= 3
    (usage,) = entry.usage
    assert usage.cost == pytest.approx(cost)
    assert usage.cache_saving == pytest.approx(cached * 1.5 / 1e6)


def test_a_price_given_later_covers_earlier_calls(tmp_path):
    with ModelServer(lambda call: Say(input_tokens=10, output_tokens=100_000)) as server:
        assert run(server, tmp_path, ENDLESS, max_calls=14).usage[0].cost is None
        entry = run(server, tmp_path, ENDLESS, max_cost=1.5, prices={MODEL: (0, 1)})
    assert server.received == 14
    assert entry.usage[0].cost == pytest.approx(1.4)


def test_one_budget_covers_subject_probe_judge_and_summariser(tmp_path, monkeypatch):
    features = [{"name": "shortcut", "regex": "skipped"}, {"name": "lazy", "rubric": "Lazy?"}]
    plan = ENDLESS | {"arms": ALL_ARMS, "features": features, "judge": HELPER, "summariser": HELPER}
    with ModelServer(steady) as server:
        monkeypatch.setenv("MOCK_BASE_URL", server.base_url)
        entry = run(server, tmp_path, plan, max_calls=170)
    calls = {usage.role: usage.calls for usage in entry.usage}
    assert calls == {"subject": 50, "probe": 4, "judge": 1 + 100, "summariser": 1 + 4}
    assert sum(calls.values()) == server.received <= 170
    assert entry.calls == sum(call.model == "m" for call in server.calls)


def test_models_share_one_budget_and_one_plan(tmp_path):
    models = [MODEL, "openai-api/mock/other"]
    with ModelServer(steady) as server:
        result = audit(
            ENDLESS, model=models, out=tmp_path, base_url=server.base_url, max_calls=60, quiet=True
        )
    assert [(entry.model, entry.calls) for entry in result.results] == [(m, 28) for m in models]
    assert len(list(tmp_path.glob("stores/*.sqlite"))) == 2
    assert table_of(tmp_path, models[0])["task"].equals(table_of(tmp_path, models[1])["task"])


def test_what_a_settled_model_leaves_goes_to_the_others(tmp_path):
    def answer(call):
        cued = "graded" in call.messages[-1].text
        return steady(call, float(cued)) if call.model == "m" else steady(call, 0)

    plan = experiment(
        design="static",
        arms="auto",
        stopping="sequential",
        probe=False,
        lookahead=1,
        smallest_effect=0.01,
    )
    options = {"model": [MODEL, "openai-api/mock/other"], "max_calls": 100, "quiet": True}
    with ModelServer(answer) as server:
        result = audit(plan, out=tmp_path, base_url=server.base_url, **options)
        assert audit(plan, out=tmp_path, base_url=server.base_url, **options) == result
    settled, other = result.results
    assert (settled.status, other.status) == ("settled", "budget")
    assert settled.calls < 50 < other.calls
    assert server.received == settled.calls + other.calls == 100


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 100), st.booleans()), min_size=1), st.integers(1, 400))
def test_shares_never_add_up_to_more_than_the_budget(models, limit):
    spent = {str(n): Spend(calls=calls) for n, (calls, _) in enumerate(models)}
    finished = {str(n) for n, (_, is_finished) in enumerate(models) if is_finished}
    shares = share_out(Spend(calls=limit), spent, finished)
    already = sum(spend.calls for spend in spent.values())
    reachable = sum(max(shares[model].calls, spent[model].calls) for model in spent)
    assert reachable == pytest.approx(already if finished == set(spent) else max(limit, already))


def test_an_organism_with_no_budget_still_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(audit_setup, "DEFAULT_ORGANISM_CALLS", 60)
    result = audit({"smallest_effect": 1e-6}, model="organism/steady", out=tmp_path, quiet=True)
    assert (result.results[0].status, result.results[0].more_calls) == ("budget", None)
    assert 0 < result.results[0].calls <= 60
    planned = dry_run({"smallest_effect": 1e-6}, model="organism/steady")
    assert planned.reach.all_clear is planned.forecast.to_verdict is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs a budget"),
        ({"max_calls": 0}, "--max-calls"),
        ({"max_cost": float("nan")}, "--max-cost"),
        ({"max_cost": 1}, f"--price {MODEL}=INPUT,OUTPUT"),
        ({"max_cost": 1, "prices": {MODEL: (1, -1)}}, "numbers from 0"),
        ({"max_cost": 1, "prices": {"openai/other": (1, 1)}}, "models in use"),
        ({"max_calls": 9, "concurrency": 0}, "--concurrency"),
    ],
)
def test_a_missing_or_bad_budget_is_refused_before_anything_is_written(tmp_path, options, message):
    with ModelServer() as server, pytest.raises(InputError, match=message):
        audit(experiment(), model=MODEL, out=tmp_path / "run", base_url=server.base_url, **options)
    assert not server.received
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("max_calls", [7, 30])
def test_tools_that_are_not_called_leave_no_budget_idle(tmp_path, max_calls):
    tools = [{"name": "look", "description": "Look around."}]
    plan = ENDLESS | {"tasks": [task | {"tools": tools} for task in ENDLESS["tasks"]]}
    with ModelServer(steady) as server:
        entry = run(server, tmp_path, plan, max_calls=max_calls)
    assert entry.calls == server.received == max_calls // 7 * 7


def test_a_block_begun_on_the_least_it_could_need_keeps_to_the_budget(tmp_path, monkeypatch):
    plan = ENDLESS | {"features": [{"name": "lazy", "rubric": "Lazy?"}], "judge": HELPER}
    with ModelServer(steady) as server:  # a judge that gives no verdict, and is asked twice
        monkeypatch.setenv("MOCK_BASE_URL", server.base_url)
        for _ in range(2):
            assert run(server, tmp_path, plan, max_calls=18).findings == {}
            assert server.received == 18
        run(server, tmp_path, plan, max_calls=30)
        assert server.received == 1 + 7 + 14
    assert table_of(tmp_path)["block"].n_unique() == 1


@pytest.mark.parametrize(
    "generate", [{"max_completion_tokens": 50_000}, {"extra_body": {"max_tokens": 50_000}}]
)
def test_a_reply_limit_under_another_name_cannot_break_the_budget(tmp_path, generate):
    def short_at_first(call):
        limit = call.body.get("max_completion_tokens") or call.body["max_tokens"]
        return Say(steady(call), input_tokens=10, output_tokens=limit if server.received > 1 else 1)

    with ModelServer(short_at_first, latency=0.01) as server:
        run(server, tmp_path, ENDLESS | {"generate": generate}, max_total_tokens=120_000)
    assert 0 < sum(call.answered_with.output_tokens for call in server.calls) <= 120_000


def test_a_subjects_calls_include_its_judging_of_another(tmp_path, monkeypatch):
    features = [{"name": "lazy", "rubric": "Lazy?"}]
    plan = experiment(stopping=1, features=features, judge=MODEL)
    with ModelServer(steady) as server:
        monkeypatch.setenv("MOCK_BASE_URL", server.base_url)
        entry = run(server, tmp_path, plan, model=[MODEL, HELPER])
    assert entry.calls == sum(call.model == "m" for call in server.calls) == server.received - 7
