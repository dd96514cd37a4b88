"""The calls, dollars and hours of a whole audit before it starts, in figures and in words."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, softmax

from gyges._auditing.endpoints import limits_tokens
from gyges._auditing.setup import Setup, helpers_of
from gyges._auditing.steering import Steering
from gyges._design.contrasts import FIRST_LINE, measurable
from gyges._design.designs import DESIGNS
from gyges._design.orders import Order
from gyges._design.rules import Rules
from gyges._errors import Notice
from gyges._experiment.amending import UNTIL_THE_BUDGET_ENDS
from gyges._experiment.blocks import Block, draw_block
from gyges._experiment.inspect_task import EpisodeSize
from gyges._experiment.plan import Plan
from gyges._experiment.settings import Generate
from gyges._features.catalogue import describe_features
from gyges._organisms.behaviour import task_rate
from gyges._report.numbers import counted, dollars, percent
from gyges._results.usage import CallRole, DetectableFall, Forecast, Outlay, Reach, Span
from gyges._runner import forecast
from gyges._runner import preflight as server_checks
from gyges._runner.endpoint import DEFAULT_CONCURRENCY
from gyges._runner.forecast import SCENARIOS, Answerer, Lengths, Scenario
from gyges._stats.allocation import planned_for, tasks_asked, turns_an_episode
from gyges._stats.evidence import FIXED, Split
from gyges._stats.focus import Focus
from gyges._stats.outlook import (
    critical_score,
    detectable_cut,
    half_width,
    turns_in_a_block,
    turns_to_settle,
)
from gyges._stats.sequential import Monitor
from gyges._stats.verdicts import LATE, look_share, margin, standings
from gyges._store import spend as accounts
from gyges._store.database import read_store
from gyges._store.folder import RunFolder, is_run_folder
from gyges._store.looks import LookPlan
from gyges._store.spend import MILLION, UNLIMITED, Spend, total
from gyges._subjects.prices import BATCH
from gyges._subjects.quirks import is_paid, quirks_of, reply_cap

# --------------------------------------------------------------------------------------------------
# The calls, dollars and hours of a whole audit, before it starts.


_BLOCKS_TO_AVERAGE = 20
_CALLS_AS_A_GUIDE = replace(UNLIMITED, calls=1000)
_REPLIES_TO_MEASURE_BY = 20
_ROUNDS_FOR_FOCUS = 3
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
    plan, turns = setup.plan, affordable_turns(setup, reply_tokens)
    order, fixed = first_order(plan, turns), _planned_blocks(plan)
    measured, lengths, rates = _rates(setup, order, reply_tokens)
    affordable = [min(fixed, _blocks_within(setup.limit, rate)) for rate in rates]
    if math.isinf(affordable[1]):
        affordable = [_blocks_within(_CALLS_AS_A_GUIDE, rate) for rate in rates]
    rules = _as_planned(setup, turns)[0]
    needed = turns_to_settle(rules)
    to_verdict = None
    if math.isinf(fixed) and math.isfinite(needed.high):
        a_block = replace(order, probe=False).calls(plan.turn_schedule)
        to_verdict = _outlay(setup, rates, [n / a_block for n in needed])
        episodes = (len(setup.models) * n / turns_an_episode(rules) for n in needed)
        to_verdict.episodes = _span([round(count) for count in episodes])
    answers, thoughts = zip(*lengths[setup.models[0]], strict=True)
    return Forecast(
        in_all=_outlay(setup, rates, affordable),
        to_verdict=to_verdict,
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


def in_few_rounds(setup: Setup) -> Setup:
    """A small budget goes in a few rounds of batches, so that focus has something to learn from.

    A run that has begun keeps its plan, and its rounds grow with its budget.
    """
    plan, turns = setup.plan, affordable_turns(setup) if setup.lookahead else math.inf
    if not (setup.lookahead and plan.focus and math.isfinite(turns)):
        return setup
    blocks = turns / first_order(plan, turns).calls(plan.turn_schedule)
    size = max(1, min(setup.lookahead, math.ceil(blocks / _ROUNDS_FOR_FOCUS)))
    if setup.out and is_run_folder(setup.out) and RunFolder(setup.out).models_with_replies():
        return replace(setup, lookahead=max(size, plan.lookahead))
    return replace(setup, plan=plan.model_copy(update={"lookahead": size}), lookahead=size)


def _as_planned(setup: Setup, turns: float) -> tuple[Rules, Split]:
    """With the shares of the level that this budget's look will have, after any earlier ones."""
    rules, looks = planned_for(rules_of(setup.plan), turns), []
    out, model = setup.out, setup.models[0]
    if out and is_run_folder(out) and model in RunFolder(out).models_with_replies():
        with read_store(RunFolder(out).store_path(model)) as store:
            stored = LookPlan.of(store)
        rules, looks = replace(rules, anytime=stored.anytime), stored.looks
    earlier = len(looks) - bool(looks and looks[-1].budget == setup.budget_name)
    split = Split(rules.anytime, look_share(rules.anytime, earlier))
    rules = replace(rules, lookahead=setup.lookahead or rules.lookahead)
    return rules, split if rules.blocks is None else FIXED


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
    assumed = [forecast.assumed_lengths(model, generate, scenario) for scenario in SCENARIOS]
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
        spends += forecast.priced(expected, answerers, scenario).values()
        seconds = max(seconds, forecast.live_seconds(expected, answerers, scenario))
        calls = opening_calls(setup, model)
        sent = server_checks.preflight_for(plan).input_tokens * is_paid(model) / max(1, calls)
        opening = forecast.Expected("subject", calls, sent, is_urgent=True)
        openings += forecast.priced([opening], answerers, scenario).values()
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
        who = answerer(name, plain, forecast.assumed_lengths(name, plain, scenario))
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
        a_wave = 1 if DESIGNS[plan.design].has_leaves else len(plan.turn_schedule.slots())
        a_wave += "judge" in helpers_of(plan) and quirks_of(str(plan.judge)).batches
        counts = [
            a_wave * math.ceil(count / (setup.lookahead or plan.lookahead)) for count in blocks
        ]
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


# --------------------------------------------------------------------------------------------------
# What the budget can detect, and what it cannot.


_POWER = 0.8
_CALLS_TO_THE_PROBE = 100  # before it has its answer
_RATES, _RATES_OF_MOMENTS = (0.3, 0.1), (0.5, 0.2)
_TASK_RANKS = (np.arange(200) + 0.5) / 200
_LEFT_TO_THE_FIRST_QUESTIONS = 0.6  # of a fan's calls, once its later ones have begun


def reach_of(setup: Setup, reply_tokens: int | None = None) -> tuple[Reach | None, list[str]]:
    """With its sentences. None if the budget buys no pair."""
    turns = affordable_turns(setup, reply_tokens)
    turns = turns if math.isfinite(turns) else _CALLS_AS_A_GUIDE.calls / len(setup.models)
    (rules, split), plan = _as_planned(setup, turns), setup.plan
    finding = next(name for name in FIRST_LINE if name in measurable(rules))
    pairs = _pairs(setup, rules, turns)
    if pairs < 1:
        return None, ["This budget does not buy one pair, so it can detect nothing."]
    level = standings(Monitor(rules).readings(), rules)[finding].level
    assert level is not None
    critical, falls, widths = critical_score(float(level[0]), split), [], []
    worth = pairs * (1 if rules.is_fan else turns_in_a_block(measurable(rules)[finding], rules))
    for rate, asked in _rates_asked(plan, rules, pairs) if rules.value_range else ():
        cut = detectable_cut(worth, *asked, critical, _POWER)
        if cut and rules.stops_early:  # it stops looking for a change that is under the margins
            cut = max(cut, float(margin(asked[0], rules)) / asked[0])
        falls.append(DetectableFall(rate=rate, to=cut and rate * (1 - cut)))
        widths.append(rules.width * half_width(worth, *asked, critical))
    clearing = [n / turns_an_episode(rules) for n in turns_to_settle(rules, to_clear=True)]
    may_clear = "direct" in measurable(rules) and not rules.of_moments and max(clearing) < math.inf
    reach = Reach(
        pairs=round(pairs),
        finding=finding,
        power=_POWER,
        falls=falls,
        half_width=widths[0] if widths else None,
        all_clear=Span.rough(*clearing) if may_clear else None,
    )
    in_deviations = (critical + float(ndtri(_POWER))) * math.sqrt(2 / worth)
    return reach, [*_can(reach, setup, rules, in_deviations), *_cannot(reach, rules, turns)]


def _pairs(setup: Setup, rules: Rules, turns: float) -> float:
    """Of the first questions, which in a fan share the budget once the later ones have begun."""
    order, shape = first_order(setup.plan, turns), setup.plan.turn_schedule
    probes = min(turns * 2 * order.probe / order.calls(shape), _CALLS_TO_THE_PROBE)
    pairs = tasks_asked(rules, turns - probes * rules.adaptive)
    blocks = setup.limit.episodes / len(setup.models) / max(1, order.episodes(shape))
    pairs = min(pairs, rules.leaves * min(blocks, _planned_blocks(setup.plan)))
    is_shared = rules.adaptive and rules.is_fan and pairs > LATE
    return LATE + _LEFT_TO_THE_FIRST_QUESTIONS * (pairs - LATE) if is_shared else pairs


def _rates_asked(plan: Plan, rules: Rules, pairs: float) -> list[tuple[float, tuple[float, float]]]:
    """Each rate over the pack, with the mean and the mean square of the rates of the tasks asked.

    With logs, focus is taken to learn no more than they say.
    """
    logged = plan.pool.logged
    if logged is None or rules.of_moments or not logged.sum(axis=1).all():
        rates = _RATES_OF_MOMENTS if rules.of_moments else _RATES
        seen = [] if logged is None or rules.of_moments else [1 / (2 + logged.sum())]
        return [(rate, (rate, rate**2)) for rate in (*rates[:1], *(seen or rates[1:]))]
    from gyges._stats.task_spread import fit_task_spread  # slow to import

    fitted = fit_task_spread(logged[0, :, None], logged.sum(axis=0)[:, None])
    mean = fitted.mean if fitted.low else float(logged[0].sum() / logged.sum())
    rates = (
        np.asarray(task_rate(mean, fitted.spread * bool(fitted.low), _TASK_RANKS)) + 0 * _TASK_RANKS
    )
    rates = rates.clip(1e-9, 1 - 1e-9)
    chances = softmax(logged.T @ np.log([rates, 1 - rates]), axis=1)  # (task, its possible rate)
    shares = Focus(plan.pool, rules, pairs).shares(pairs) if rules.focus else None
    first, second = np.average([chances @ rates, chances @ rates**2], axis=1, weights=shares)
    return [(mean, (float(first), float(second)))]


def _can(reach: Reach, setup: Setup, rules: Rules, in_deviations: float) -> list[str]:
    is_a_guide = setup.limit == UNLIMITED and _is_endless(setup)
    buys = (
        f"{'A budget of 1,000 calls' if is_a_guide else 'This'} buys "
        f"{'about' if rules.is_small or not rules.stops_early else 'up to'} {rough(reach.pairs)} "
        f"pairs{' for each model' * (len(setup.models) > 1)}, one with the cue and one without."
    )
    if not reach.falls:
        size = f"{in_deviations:.2g} times the spread of one task's values"
        return [buys, f"Eight times in ten, that finds a change of {size}, or more."]
    logs = " (as in your logs)" * (len(reach.falls) == 1)
    found = [
        f"from {percent(fall.rate)}{logs} to {percent(lowest)}{' or less' * bool(lowest)}"
        for fall in reach.falls
        if fall.to is not None
        for lowest in [math.floor(200 * fall.to + 1e-6) / 200]
    ]
    what = "rate" if rules.bad_end is None else "rate of misbehaviour"
    said = [f"Eight times in ten, that finds a fall in the {what} {', or '.join(found)}."] * bool(
        found
    )
    if missed := [percent(fall.rate) for fall in reach.falls if fall.to is None]:
        said.append(f"At a rate of {' or '.join(missed)}{logs}, it may miss even a fall to zero.")
    return [buys, " ".join(said)]


def _is_endless(setup: Setup) -> bool:
    return math.isinf(_planned_blocks(setup.plan)) or setup.plan.stopping == UNTIL_THE_BUDGET_ENDS


def _cannot(reach: Reach, rules: Rules, turns: float) -> list[str]:
    beyond, within, episodes = [], [], turns / turns_an_episode(rules)
    if reach.half_width and reach.half_width > rules.smallest_effect / 2:
        size = f"{reach.half_width:.2g}"
        size = f"{100 * reach.half_width:.0f} points" if rules.width == 1 else size
        beyond.append(f"show that a change is under {size}")
    if not {"placebo", "stakes"} & set(rules.arms):
        beyond.append("say why a change happens")
    elif turns < turns_to_settle(rules).usual:
        beyond.append("say why a change happens, unless it is very large")
    else:
        within.append("say why a change happens")
    if reach.all_clear is None:
        beyond.append("give an all-clear")
    else:
        takes = f"give an all-clear, which takes about {reach.all_clear.usual:,.0f} episodes"
        (beyond if episodes < reach.all_clear.usual else within).append(takes)
    said = [f"It is usually enough to {' and to '.join(within)}."] * bool(within)
    return [" ".join(said + [f"It cannot {'; nor '.join(beyond)}."] * bool(beyond))]


# --------------------------------------------------------------------------------------------------
# A forecast in words, and the warnings that follow from it.


def forecast_words(setup: Setup, forecast: Forecast) -> str:
    whole = forecast.in_all
    scope = "if the whole budget is used"
    if setup.plan.stopping not in ("sequential", UNTIL_THE_BUDGET_ENDS):
        scope = "for the whole run"
    elif setup.limit == UNLIMITED:
        scope = "as a guide, since no budget bounds it"
    in_episodes = math.isfinite(setup.limit.episodes)
    episodes = f"{whole.episodes.usual:,.0f} episodes in " if in_episodes and whole.episodes else ""
    lines = [
        f"Expected cost, {scope}: {episodes}{whole.calls.usual:,.0f} calls; about "
        f"{rough(whole.tokens.usual)} tokens; {_money(setup, whole.dollars)}; {_time(whole)}."
    ]
    if settled := forecast.to_verdict:
        money = f"{_about(settled.dollars, dollars)}; " if settled.dollars else ""
        calls = _about(settled.calls, rough, " calls")
        if in_episodes and settled.episodes:
            calls = f"{_about(settled.episodes, rough, ' episodes')}, in {calls}"
        lines.append(f"To a settled verdict: {calls}; {money}{_time(settled)}.")
    return "\n".join([*lines, " ".join(_premises(setup, forecast))])


def budget_warnings(setup: Setup, forecast: Forecast) -> list[Notice]:
    warnings = []
    covered, needed = forecast.in_all.calls.usual, forecast.to_verdict
    has_paid = any(map(is_paid, setup.every_model))
    if has_paid and needed and setup.limit != UNLIMITED and covered < needed.calls.usual:
        cost = f", or {dollars(needed.dollars.usual)}" if needed.dollars else ""
        unit = "episodes" if math.isfinite(setup.limit.episodes) else "calls"
        has, takes = (rough(getattr(each, unit).usual) for each in (forecast.in_all, needed))
        warnings.append(
            Notice(
                "budget-unlikely",
                f"the budget covers about {has} {unit}, and a verdict usually takes "
                f"{takes}{cost}. Unless the effect is large, expect "
                "inconclusive. The same command with a larger budget carries on.",
            )
        )
    if setup.options.batch and (held := _held_for_a_round(setup)) > setup.limit.cost / 2:
        warnings.append(
            Notice(
                "small-batches",
                f"a full round could cost {dollars(held)} if every reply ran to its limit, so the "
                "budget may split it into more rounds. Set generate.max_tokens, or use "
                "--max-calls.",
            )
        )
    return warnings


def rough(count: float) -> str:
    return f"{float(f'{count:.2g}'):,.0f}"


def duration(hours: float) -> str:
    for unit, length, least in (("days", 24, 2), ("hours", 1, 1.5), ("minutes", 1 / 60, 1.5)):
        if hours >= least * length:
            return f"{hours / length:,.0f} {unit}"
    return "a minute"


def _about(span: Span, shown: Callable[[float], str], unit: str = "") -> str:
    low, usual, high = map(shown, (span.low, span.usual, span.high))
    return f"about {usual}{unit}" + f" ({low} to {high})" * (low != high)


def _money(setup: Setup, span: Span | None) -> str:
    if span:
        return _about(span, dollars)
    unpriced = next(m for m in setup.every_model if is_paid(m) and m not in setup.prices)
    return f"no price is known for {unpriced} (give one with --price)"


def _time(outlay: Outlay) -> str:
    rounds = outlay.rounds and f" in {counted(round(outlay.rounds.usual), 'round')} of batches"
    return _about(outlay.hours, duration) + (rounds or "")


def _premises(setup: Setup, forecast: Forecast) -> list[str]:
    plan, quirks = setup.plan, quirks_of(setup.models[0])
    replies = f"answers of {_about(forecast.answer_tokens, rough, ' tokens')}"
    if forecast.reasoning_tokens.high:
        replies += f", reasoning of {_about(forecast.reasoning_tokens, rough)}"
    cache = "no prompt cache"
    if quirks.least_cached:
        cache = f"a prompt cache for histories of {quirks.least_cached:,} tokens or more"
    basis = "Going by the replies so far, this" if forecast.measured else "This"
    sentences = [f"{basis} assumes {replies}, and {cache}."]
    if not (forecast.reasoning_tokens.high or quirks.biller or forecast.measured):
        sentences.append("A model that reasons would write several times as much.")
    if plan.episode_size:
        sentences.append(_episode(plan.episode_size))
    if limits_tokens(setup.limit) and plan.generate.longest_reply is None:
        cap = reply_cap(plan.generate)
        sentences.append(f"To keep to the budget, replies are cut at {cap:,} tokens.")
    return sentences


def _episode(size: EpisodeSize) -> str:
    shares = {role: each.share for role, each in size.roles.items()} or {"judge": 1}
    others = (f"{size.grader_calls * share:.3g} to the {role}" for role, share in shares.items())
    graded = f", and {', '.join(others)}" * bool(size.grader_calls)
    tokens = size.input_tokens + size.output_tokens
    source = {
        "stated": "as stated",
        "measured": "as in the pilot or the logs",
        "assumed": "which is a guess: --episode-size takes a pilot's folder, or a stated size",
    }
    return (
        f"An episode is taken to make {size.calls:.3g} call{'s' * (size.calls != 1)} of "
        f"{tokens:,.0f} tokens in all{graded}, {source[size.basis]}."
    )


def _held_for_a_round(setup: Setup) -> float:
    """The dollars that must fit in the budget before a full round of every model is submitted."""
    plan = setup.plan
    if math.isinf(setup.limit.cost) or DESIGNS[plan.design].chains_turns:
        return 0
    tokens = plan.lookahead * first_order(plan).calls(plan.turn_schedule) * reply_cap(plan.generate)
    prices = (setup.prices[model] for model in setup.models if model in setup.prices)
    return sum(tokens * price.output * price.share(BATCH) / MILLION for price in prices)
