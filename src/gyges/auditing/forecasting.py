"""The calls, dollars and hours of a whole audit, before it starts."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gyges.auditing import server_checks
from gyges.auditing.setup import Setup, helpers_of
from gyges.auditing.steering import Steering
from gyges.calls.endpoint import DEFAULT_CONCURRENCY
from gyges.design.orders import Order
from gyges.design.rules import Rules
from gyges.experiment.blocks import Block, draw_block
from gyges.experiment.plan import Plan
from gyges.experiment.settings import Generate
from gyges.features.catalogue import describe_features
from gyges.results.forecast import Forecast, Outlay, Span
from gyges.results.usage import CallRole
from gyges.runner import forecast, outlay
from gyges.runner.outlay import SCENARIOS, Answerer, Lengths, Scenario
from gyges.stats.allocation import planned_for, tasks_asked, turns_to_settle
from gyges.store import accounts
from gyges.store.database import read_store
from gyges.store.folder import RunFolder, is_run_folder
from gyges.store.spend import UNLIMITED, Spend, total
from gyges.subjects.names import is_paid
from gyges.subjects.quirks import quirks_of

_BLOCKS_TO_AVERAGE = 20
_CALLS_AS_A_GUIDE = replace(UNLIMITED, calls=1000)
_REPLIES_TO_MEASURE_BY = 20
# How far later replies may differ from those measured, low, usual and high.
_AROUND_A_MEASUREMENT = (0.7, 1, 1.4)


class _Rate(NamedTuple):
    """What one block of every model takes, in one scenario."""

    spend: Spend
    hours: float
    """Of live calls."""
    opening: Spend
    """The preflights, which are paid once."""


def forecast_run(setup: Setup, reply_tokens: int | None = None) -> Forecast:
    plan, order = setup.plan, first_order(setup.plan, affordable_turns(setup, reply_tokens))
    fixed = _planned_blocks(plan)
    measured, lengths, rates = _rates(setup, order, reply_tokens)
    affordable = [min(fixed, _blocks_within(setup.limit, rate)) for rate in rates]
    if math.isinf(affordable[1]):
        affordable = [_blocks_within(_CALLS_AS_A_GUIDE, rate) for rate in rates]
    # A batch audit buys a whole round past the block that settles it.
    needed = [
        turns / order.calls(plan.turn_schedule) + plan.lookahead * setup.options.batch
        for turns in turns_to_settle(rules_of(plan))
    ]
    answers, thoughts = zip(*lengths[setup.models[0]], strict=True)
    return Forecast(
        in_all=_outlay(setup, rates, affordable),
        to_verdict=_outlay(setup, rates, needed) if math.isinf(fixed) else None,
        answer_tokens=_span(answers),
        reasoning_tokens=_span(thoughts),
        measured=reply_tokens is None and measured[setup.models[0]] is not None,
    )


def rules_of(plan: Plan) -> Rules:
    return plan.rules(0, describe_features(plan)[0].value_range)


def first_order(plan: Plan, turns: float = math.inf) -> Order:
    """Of an audit that can afford this many turns."""
    rules = planned_for(rules_of(plan), turns)
    order = Steering(rules, plan.pool, tasks_asked(rules, turns), plan.seed).next_order()
    assert order is not None
    return order


def affordable_turns(setup: Setup, reply_tokens: int | None = None) -> float:
    """What the budget is expected to buy of each model. This decides how the level is split."""
    order = first_order(setup.plan)
    blocks = _blocks_within(setup.limit, _rates(setup, order, reply_tokens)[2][1])
    return min(blocks, _planned_blocks(setup.plan)) * order.calls(setup.plan.turn_schedule)


def _planned_blocks(plan: Plan) -> float:
    if plan.epochs:
        return plan.epochs * len(plan.tasks) / rules_of(plan).leaves
    return math.inf if plan.stopping == "sequential" else plan.stopping


def _rates(
    setup: Setup, order: Order, reply_tokens: int | None
) -> tuple[dict[str, Lengths | None], dict[str, list[Lengths]], list[_Rate]]:
    """By model, the replies measured so far and their lengths in each scenario; and the rates."""
    plan, count = setup.plan, math.ceil(min(_planned_blocks(setup.plan), _BLOCKS_TO_AVERAGE))
    blocks = [draw_block(plan, n, replace(order, due=None, leaves=None)) for n in range(count)]
    measured = {model: _measured(setup.out, model) for model in setup.models}
    lengths = {m: _lengths(m, plan.generate, measured[m], reply_tokens) for m in setup.models}
    rates = [
        _rate(setup, blocks, {m: each[n] for m, each in lengths.items()}, scenario)
        for n, scenario in enumerate(SCENARIOS)
    ]
    return measured, lengths, rates


def calls_by_role(plan: Plan, block: Block) -> dict[CallRole, int]:
    spends = forecast.spend_by_role(_expected(plan, [block], 0), 0, {})
    return {role: round(spend.calls) for role, spend in spends.items()}


def opening_calls(setup: Setup, model: str) -> int:
    """The most that come before a model's first block."""
    preflight = server_checks.preflight_for(setup.plan).calls if is_paid(model) else 0
    return preflight + len(helpers_of(setup.plan)) + len(setup.task.bound if setup.task else ())


def _expected(plan: Plan, blocks: Sequence[Block], answer_tokens: float) -> list[forecast.Expected]:
    a_turn = sum(feature.judge_calls for feature in describe_features(plan))
    expected: list[forecast.Expected] = []
    for block in blocks:
        expected += forecast.conversation_calls(plan, block, answer_tokens, tool_steps=1)
        expected += forecast.judge_calls(block, a_turn, answer_tokens)
    return expected


def _measured(out: Path | None, model: str) -> Lengths | None:
    if out is None or not is_run_folder(out) or model not in RunFolder(out).models_with_replies():
        return None
    with read_store(RunFolder(out).store_path(model)) as store:
        replies, tokens, characters = accounts.reply_sizes(store)
    if replies < _REPLIES_TO_MEASURE_BY:
        return None
    answer = min(tokens, characters / forecast.CHARACTERS_IN_A_TOKEN)
    return Lengths(answer, tokens - answer)


def _lengths(
    model: str, generate: Generate, measured: Lengths | None, stated: int | None
) -> list[Lengths]:
    """In each scenario."""
    assumed = [outlay.assumed_lengths(model, generate, scenario) for scenario in SCENARIOS]
    if stated is not None:
        answer = min(stated, assumed[1].answer) if assumed[1].thought else stated
        return [Lengths(answer, stated - answer)] * len(SCENARIOS)
    if measured:
        return [Lengths(measured.answer * k, measured.thought * k) for k in _AROUND_A_MEASUREMENT]
    return assumed


def _rate(
    setup: Setup, blocks: Sequence[Block], lengths: dict[str, Lengths], scenario: Scenario
) -> _Rate:
    plan, seconds = setup.plan, 0.0
    spends: list[Spend] = []
    openings: list[Spend] = []
    for model in setup.models:
        answerers = _answerers(setup, model, lengths[model], scenario)
        expected = _expected(plan, blocks, lengths[model].answer)
        spends += outlay.priced(expected, answerers, scenario).values()
        seconds = max(seconds, outlay.live_seconds(expected, answerers, scenario))
        calls = opening_calls(setup, model)
        sent = server_checks.preflight_for(plan).input_tokens * is_paid(model) / max(1, calls)
        opening = forecast.Expected("subject", calls, sent, is_urgent=True)
        openings += outlay.priced([opening], answerers, scenario).values()
    in_all, count = total(spends), len(blocks)
    # Turns that wait on each other leave connections idle, unless enough blocks overlap.
    steps = sum(slot.leaf <= 1 for slot, _ in blocks[0].turns)
    side_by_side = plan.lookahead * blocks[0].order.calls(plan.turn_schedule) / steps
    hours = seconds / min(setup.options.concurrency or DEFAULT_CONCURRENCY, side_by_side) / 3600
    episodes = len(setup.models) * blocks[0].order.episodes(plan.turn_schedule)
    each = Spend(in_all.calls / count, in_all.tokens / count, in_all.cost / count, episodes)
    return _Rate(each, hours / count, total(openings))


def _answerers(
    setup: Setup, model: str, lengths: Lengths, scenario: Scenario
) -> dict[CallRole, Answerer]:
    def answerer(name: str, generate: Generate, lengths: Lengths) -> Answerer:
        in_batches = setup.options.batch and quirks_of(name).batches
        return Answerer(name, generate, setup.prices.get(name), lengths, in_batches)

    subject, plain = answerer(model, setup.plan.generate, lengths), Generate()
    answerers: dict[CallRole, Answerer] = {"subject": subject, "probe": subject}
    size, helpers = setup.plan.episode_size, helpers_of(setup.plan)
    names = dict.fromkeys(["judge", *(size.roles if size else ())], model) | helpers
    for role, name in (names | (setup.task.players if setup.task else {})).items():
        who = answerer(name, plain, outlay.assumed_lengths(name, plain, scenario))
        answerers[role] = who if name == helpers.get(role) else replace(who, in_batches=False)
    return answerers


def _blocks_within(limit: Spend, rate: _Rate) -> float:
    left, each = limit - rate.opening, rate.spend
    by_cost = left.cost / each.cost if each.cost else math.inf
    by_episodes = left.episodes / each.episodes if each.episodes else math.inf
    return min(left.calls / each.calls, left.tokens / each.tokens, by_cost, by_episodes)


def _outlay(setup: Setup, rates: Sequence[_Rate], blocks: Sequence[float]) -> Outlay:
    plan, pairs = setup.plan, list(zip(rates, blocks, strict=True))
    hours, rounds = [rate.hours * count for rate, count in pairs], None
    if setup.options.batch and any(map(is_paid, setup.models)):
        a_wave = 1 if plan.design == "fan" else len(plan.turn_schedule.slots())
        a_wave += "judge" in helpers_of(plan) and quirks_of(str(plan.judge)).batches
        counts = [a_wave * math.ceil(count / plan.lookahead) for count in blocks]
        hours = [h + n * s.hours_a_round for h, n, s in zip(hours, counts, SCENARIOS, strict=True)]
        rounds = _span(counts)
    spends = [rate.opening + rate.spend * n if n else Spend() for rate, n in pairs]
    is_priced = all(name in setup.prices for name in filter(is_paid, setup.every_model))
    return Outlay(
        calls=_span([round(spend.calls) for spend in spends]),
        tokens=_span([round(spend.tokens) for spend in spends]),
        dollars=_span([spend.cost for spend in spends]) if is_priced else None,
        hours=_span(hours),
        rounds=rounds,
        episodes=_span([round(spend.episodes) for spend in spends]),
    )


def _span(by_scenario: Sequence[float]) -> Span:
    return Span(low=min(by_scenario), usual=by_scenario[1], high=max(by_scenario))
