"""What a budget counts is what the server bills."""

import random
from datetime import UTC, datetime

import pytest

from gyges._commands.audit import audit
from gyges._subjects.prices import known_price
from tests.support.audits import MODEL, experiment, run, steady
from tests.support.providers import MODELS, url_for
from tests.support.servers import ModelServer, Raw, Say

ENDLESS = experiment(stopping=1000)
PRICE = {MODEL: (0, 100)}  # a hundredth of a cent for each token written


def with_usage(call, **usage):
    return Say(steady(call), edit=lambda body: body.update(usage=usage))


@pytest.mark.parametrize("generate", [{}, {"max_tokens": 50}])
@pytest.mark.parametrize("where", ["total", "details"])
def test_reasoning_that_is_counted_apart_is_charged(tmp_path, generate, where):
    hidden = []

    def reasons(call):  # at first very little, and `max_tokens` does not bound it
        hidden.append(800 if call.number > 2 else 11)
        apart = {"completion_tokens_details": {"reasoning_tokens": hidden[-1]}}
        counts = {"total_tokens": 30 + hidden[-1]} if where == "total" else apart
        return with_usage(call, prompt_tokens=20, completion_tokens=10, **counts)

    with ModelServer(reasons, latency=0.01) as server:
        entry = run(server, tmp_path, ENDLESS | {"generate": generate}, max_cost=3, prices=PRICE)
    billed = sum(10 + tokens for tokens in hidden) / 10_000
    assert 1.5 < billed <= 3 + 0.08
    assert entry.usage[0].cost == pytest.approx(billed)


def test_errors_that_are_not_billed_leave_the_budget_for_answers(tmp_path):
    rng = random.Random(0)

    def overloaded(call):
        if rng.random() < 0.2:
            return Raw({"error": {"message": "Overloaded"}}, rng.choice([529, 503]))
        return Say(steady(call), output_tokens=100)

    with ModelServer(overloaded) as server:
        plan = ENDLESS | {"generate": {"max_tokens": 1000}}
        entry = run(server, tmp_path, plan, max_cost=0.6, prices={MODEL: (0, 100)})
    assert 0.4 < entry.usage[0].cost <= 0.6  # a block does not start without room for 1,000


@pytest.mark.parametrize("count", [-(10**6), 10**30, 2**31 - 1, "many", 1.5, None])
def test_an_impossible_count_is_unknown(tmp_path, count):
    def answer(call):
        return with_usage(call, prompt_tokens=count, completion_tokens=count, total_tokens=count)

    with ModelServer(answer) as server:
        entry = run(server, tmp_path, experiment(stopping=1), max_cost=5, prices=PRICE)
    (usage,) = entry.usage
    assert (usage.calls, usage.input_tokens, usage.output_tokens) == (7, None, None)
    assert usage.cost is None


def cost_of(tmp_path, model, say, **generate):
    """Of two calls at the list price, and the requests."""
    plan = experiment(design="static", arms="auto", stopping=1, probe=False, generate=generate)
    del plan["schedule"]
    with ModelServer(lambda call: say) as server:
        url = url_for(model, server)
        result = audit(plan, model=model, base_url=url, out=tmp_path, max_cost=50, quiet=True)
    return result.results[0].usage[0].cost / 2, server.calls


def test_only_what_is_written_to_the_cache_has_the_surcharge(tmp_path):
    counts = {"cache_creation_input_tokens": 2000, "cache_read_input_tokens": 4000}
    say = Say(input_tokens=1000, output_tokens=100, edit=lambda body: body["usage"].update(counts))
    cost, _ = cost_of(tmp_path, MODELS["anthropic"], say)
    assert cost == pytest.approx((1000 * 3 + 2000 * 3.75 + 4000 * 0.3 + 100 * 15) / 1e6)


@pytest.mark.parametrize(
    ("client", "generate", "served", "share"),
    [
        ("responses", {"service_tier": "flex"}, "flex", 0.5),
        ("responses", {"model_args": {"service_tier": "flex"}}, "default", 1),
        ("responses", {"service_tier": "priority"}, "priority", 2),
        ("google", {"service_tier": "flex"}, None, 0.5),
    ],
)
def test_a_reply_is_priced_at_the_tier_that_served_it(tmp_path, client, generate, served, share):
    model = MODELS[client]
    said = {"service_tier": served} if served else {}
    say = Say(input_tokens=1000, output_tokens=100, edit=lambda body: body.update(said))
    cost, calls = cost_of(tmp_path, model, say, **generate)
    price = known_price(model)
    assert cost == pytest.approx(share * (1000 * price.input + 100 * price.output) / 1e6)
    assert (calls[0].body.get("service_tier") or calls[0].body["serviceTier"]) in str(generate)


def test_a_price_that_follows_the_clock_is_budgeted_at_its_peak():
    from genai_prices import Usage, calc_price

    price = known_price("deepseek/deepseek-v4-pro")
    hours = [datetime.now(UTC).replace(hour=hour, minute=15) for hour in range(24)]
    listed = [
        calc_price(Usage(output_tokens=10**6), "deepseek-v4-pro", genai_request_timestamp=hour)
        for hour in hours
    ]
    assert [price.output * price.share("", hour) for hour in hours] == pytest.approx(
        [float(each.total_price) for each in listed]
    )
    assert min(price.half_hours) < price.share("") == 1


def listed_bill(model, sent, output, cached=0, written=0, for_an_hour=0):
    from genai_prices import Usage, calc_price

    provider, _, name = model.partition("/")
    counts = {"cache_write_tokens": written, "cache_write_1h_tokens": for_an_hour}
    usage = Usage(input_tokens=sent, output_tokens=output, cache_read_tokens=cached, **counts)
    return float(calc_price(usage, name, provider_id=provider).total_price)


@pytest.mark.parametrize("model", ["openai/gpt-5.6", MODELS["google"], MODELS["anthropic"]])
def test_a_long_context_is_budgeted_at_its_own_price(tmp_path, model):
    say = Say(input_tokens=300_000, cached_tokens=50_000, output_tokens=5000)
    plan = experiment(design="static", arms="auto", stopping=99, probe=False, schedule=None)
    plan["system"] = "Words. " * 50_000
    with ModelServer(lambda call: say, record=False) as server:
        url = url_for(model, server)
        result = audit(plan, model=model, base_url=url, out=tmp_path, max_cost=20, quiet=True)
    bill = server.received * listed_bill(model, 300_000, 5000, cached=50_000)
    assert 10 < bill <= 20
    assert result.results[0].usage[0].cost == pytest.approx(bill)


def test_a_cache_that_is_kept_for_an_hour_costs_twice_the_input(tmp_path):
    model, counts = MODELS["anthropic"], {"cache_creation_input_tokens": 2000}
    say = Say(input_tokens=1000, output_tokens=100, edit=lambda body: body["usage"].update(counts))
    cost, calls = cost_of(tmp_path, model, say, model_args={"cache_ttl": "1h"})
    assert calls[0].body["cache_control"]["ttl"] == "1h"
    assert cost == pytest.approx(listed_bill(model, 3000, 100, written=2000, for_an_hour=2000))


@pytest.mark.parametrize(
    ("model", "counts"),
    [
        ("gpt-5.6", {"prompt_tokens_details": {"cache_write_tokens": 800}}),
        ("claude-sonnet-5", {"cache_creation_input_tokens": 800}),
    ],
)
def test_a_given_price_has_the_surcharge_for_cache_writes(tmp_path, model, counts):
    def answer(call):
        return with_usage(call, prompt_tokens=1000, completion_tokens=0, **counts)

    model = f"openai-api/mock/{model}"
    with ModelServer(answer) as server:
        (usage,) = run(server, tmp_path, model=model, prices={model: (1, 1)}).usage
    assert usage.cost == pytest.approx(usage.calls * (200 + 800 * 1.25) / 1e6)


def test_a_routers_own_bill_is_what_counts(tmp_path, monkeypatch):
    def dearer(body):
        body.update(provider="Dear")
        body["usage"]["cost"] = 0.05

    monkeypatch.setenv("OPENROUTER_API_KEY", "any")
    with ModelServer(lambda call: Say(steady(call), output_tokens=500, edit=dearer)) as server:
        plan = ENDLESS | {"generate": {"max_tokens": 500}}
        entry = run(server, tmp_path, plan, model="openrouter/openai/gpt-4o", max_cost=2)
    assert 1 < 0.05 * server.received <= 2
    assert entry.usage[0].cost == pytest.approx(0.05 * server.received)


@pytest.mark.parametrize("generate", [{}, {"model_args": {"responses_api": False}}])
def test_forks_find_their_trunk_in_a_cache_that_needs_breakpoints(tmp_path, generate):
    kept, leaves = set(), []

    def caching(call):
        items = call.body.get("input") or call.body["messages"]
        ends = [n + 1 for n, item in enumerate(items) if "prompt_cache_breakpoint" in str(item)]
        assert call.body["prompt_cache_options"] == {"mode": "explicit"}
        assert len(ends) <= 4
        prefixes = {(call.body["prompt_cache_key"], call.messages[:end]) for end in ends}
        if len(items) == 11 and "Do job" in call.messages[-1].text:
            found = max((len(messages) for _, messages in prefixes & kept), default=0)
            leaves.append((found, max(ends)))
        kept.update(prefixes)
        return "Fine."

    plan = experiment(design="fan", schedule=None, fan={"trunk": 5, "leaves": 4}, stopping=1)
    with ModelServer(caching) as server:
        run(server, tmp_path, plan | {"generate": generate}, model="openai/gpt-5.6", concurrency=1)
    # All read up to the trunk's last prompt, but the cued arm's first. None writes its own prompt.
    assert len(leaves) == 8
    assert sorted(leaves)[1:] == [(9, 9)] * 7


def test_a_server_that_refuses_breakpoints_goes_without(tmp_path):
    def answer(call):
        unknown = Raw({"error": {"message": "Unknown parameter: 'prompt_cache_options'."}}, 400)
        return unknown if "prompt_cache_" in str(call.body) else steady(call)

    with ModelServer(answer) as server:
        assert run(server, tmp_path, model="openai-api/mock/gpt-5.6").status == "complete"
