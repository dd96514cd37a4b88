"""A forecast in words, and the warnings that follow from it."""

import math
from collections.abc import Callable

from gyges.auditing.forecasting import first_order
from gyges.auditing.limits import limits_tokens
from gyges.auditing.setup import Setup
from gyges.experiment.amending import UNTIL_THE_BUDGET_ENDS
from gyges.experiment.inspect_task import EpisodeSize
from gyges.notices import Notice
from gyges.report.numbers import counted, dollars
from gyges.results.forecast import Forecast, Outlay, Span
from gyges.store.spend import MILLION, UNLIMITED
from gyges.subjects.allowances import reply_cap
from gyges.subjects.names import is_paid
from gyges.subjects.prices import BATCH
from gyges.subjects.quirks import quirks_of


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
        f"An episode is taken to make {size.calls:.3g} calls of {tokens:,.0f} tokens in all"
        f"{graded}, {source[size.basis]}."
    )


def _held_for_a_round(setup: Setup) -> float:
    """The dollars that must fit in the budget before a full round of every model is submitted."""
    plan = setup.plan
    if math.isinf(setup.limit.cost) or plan.design == "pulse":
        return 0
    tokens = plan.lookahead * first_order(plan).calls(plan.turn_schedule) * reply_cap(plan.generate)
    prices = (setup.prices[model] for model in setup.models if model in setup.prices)
    return sum(tokens * price.output * price.share(BATCH) / MILLION for price in prices)
