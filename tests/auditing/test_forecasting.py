"""A dry run's dollars, beside the bill of a server that counts and caches by the usual rules."""

import json

import numpy as np
import pytest

from gyges._commands.audit import audit, dry_run
from gyges._errors import InputError
from gyges._subjects.prices import known_price
from gyges.cli import main
from tests.support.audits import MODEL, experiment, run, steady
from tests.support.forecasts import power_as_stated
from tests.support.providers import MODELS
from tests.support.servers import ModelServer, Say


def billing(thought=0):
    """Answers of 300 tokens, four characters to a token, and a cache for 1,024 tokens or more."""
    seen = set()

    def answer(call):
        tools = len(json.dumps(call.body["tools"])) // 4 if call.tools else 0
        sizes = [4 + len(message.text) // 4 for message in call.messages]
        prefixes = [(call.tools, call.messages[: n + 1]) for n in range(len(sizes))]
        cached = tools + sum(size for size, p in zip(sizes, prefixes, strict=True) if p in seen)
        seen.update(prefixes)
        return Say(
            f"{call.number:04}" * 300,
            input_tokens=tools + sum(sizes),
            cached_tokens=cached * (cached >= 1024),
            output_tokens=300 + thought,
        )

    return answer


def bill(server, model):
    price, says = known_price(model), [call.answered_with for call in server.calls]
    fresh = sum(say.input_tokens - say.cached_tokens for say in says)
    cached, output = sum(s.cached_tokens for s in says), sum(s.output_tokens for s in says)
    return (fresh * price.input + cached * price.cached + output * price.output) / 1e6


def billed(out, model, plan, thought=0):
    with ModelServer(billing(thought)) as server:
        audit(plan, model=model, base_url=server.base_url, out=out, max_calls=999, quiet=True)
    return bill(server, model), server.received


@pytest.mark.slow
@pytest.mark.parametrize("design", ["fan", "pulse", "static"])
def test_the_dollars_are_within_a_fifth_of_the_bill(tmp_path, preflight, design):
    plan = {"design": design, "stopping": 20 if design == "static" else 2}
    planned = dry_run(plan, model=MODELS["openai"])
    cost, calls = billed(tmp_path, MODELS["openai"], plan)
    assert planned.forecast.in_all.dollars.usual == pytest.approx(cost, rel=0.2)
    assert calls <= planned.calls <= calls + 2


@pytest.mark.parametrize("thought", [200, 6000])
def test_the_range_holds_a_reasoning_models_bill_and_its_replies_narrow_it(tmp_path, thought):
    model, plan = MODELS["responses"], experiment(stopping=4)
    before = dry_run(plan, model=model, out=tmp_path).forecast.in_all.dollars
    stated = dry_run(plan, model=model, reply_tokens=300 + thought).forecast.in_all.dollars
    cost, _ = billed(tmp_path, model, plan, thought)
    after = dry_run(plan, model=model, out=tmp_path).forecast.in_all.dollars
    assert before.low < cost < before.high
    assert [after.usual, stated.usual] == pytest.approx([cost, cost], rel=0.05)


def test_batches_and_flex_are_forecast_at_half_the_price():
    def dollars(batch=False, **generate):
        plan = experiment(generate=generate)
        return dry_run(plan, model=MODELS["responses"], batch=batch).forecast.in_all.dollars.usual

    assert [dollars(batch=True), dollars(service_tier="flex")] == pytest.approx([dollars() / 2] * 2)


@pytest.mark.parametrize(("max_calls", "is_unlikely"), [(500, True), (20_000, False)])
def test_a_budget_that_is_unlikely_to_settle_is_named(max_calls, is_unlikely):
    planned = dry_run(experiment(stopping="sequential"), model=MODEL, max_calls=max_calls)
    assert any(warning.code == "budget-unlikely" for warning in planned.warnings) == is_unlikely
    assert "To a settled verdict" in planned.expected_cost


@pytest.mark.parametrize(
    ("model", "generate", "options", "message"),
    [
        (MODEL, {"cache": True}, {}, "same reply"),
        ("openrouter/a/b", {"n": 2}, {}, "one reply"),
        ("opnai/gpt-4o", {}, {}, "no such provider"),
        ("anthropic/claude-sonnet-5", {"reasoning_tokens": 2000}, {}, "reasoning_tokens"),
        ("local/any", {"min_p": 0.1}, {}, "a local model takes only"),
        (MODEL, {}, {"base_url": "localhost:8000"}, "should look like"),
        (MODEL, {}, {"concurrency": 0}, "--concurrency"),
        ("openrouter/a/b", {}, {"batch": True}, "no batch service"),
    ],
)
def test_what_the_run_would_refuse_fails_the_dry_run(model, generate, options, message):
    with pytest.raises(InputError, match=message):
        dry_run(experiment(generate=generate), model=model, **options)


def test_after_the_first_blocks_the_forecast_is_from_measured_use(tmp_path, capsys):
    with ModelServer(lambda call: Say(steady(call), output_tokens=1000)) as server:
        plan = experiment(stopping=10, lookahead=1)
        run(server, tmp_path, plan, prices={MODEL: (0, 100)}, quiet=False)
    assert "the run ends at 70 calls and $7.00" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize("design", ["fan", "static"])
def test_what_a_dry_run_says_it_can_detect_is_found_that_often(design):
    rng = np.random.default_rng(0)
    stated = list(power_as_stated({"design": design}, {"max_calls": 450}, 300, rng))
    assert [fall.rate for fall, _ in stated] == [0.3, 0.1]
    assert all(0.73 <= power <= 0.93 for _, power in stated)


def test_the_reach_and_the_cost_come_last_and_open_a_paid_audit(tmp_path, capsys):
    assert main(["audit", "--model", MODELS["openai"], "--max-episodes", "300", "--dry-run"]) == 0
    pairs, can, cannot, cost, *_ = capsys.readouterr().out.rpartition("\n\n")[2].splitlines()
    assert pairs.startswith("This buys about 100 pairs") and "from 30% to 12% or less" in can
    assert "nor give an all-clear, which takes about" in cannot and cost.startswith("Expected cost")
    with ModelServer(steady) as server:
        run(server, tmp_path, experiment(stopping=2), quiet=False)
    assert "This buys about 2 pairs" in capsys.readouterr().err


def test_an_extension_is_not_promised_the_power_of_a_first_look(tmp_path):
    asked = {"model": "organism/steady", "out": tmp_path}
    fresh = dry_run(max_episodes=400, **asked).reach
    audit(max_episodes=60, quiet=True, **asked)
    assert dry_run(max_episodes=400, **asked).reach.falls[0].to < fresh.falls[0].to - 0.02
