"""What expected calls come to in money and time, with reasoning and prompt caches allowed for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from gyges.experiment.settings import Generate
from gyges.results.usage import CallRole
from gyges.runner.forecast import ASSUMED_REPLY_TOKENS, Expected
from gyges.store.spend import NOTHING, Spend, Tokens
from gyges.subjects.allowances import keeps_cache_long, reply_cap, service_tier, thinking_budget
from gyges.subjects.prices import BATCH, Price
from gyges.subjects.quirks import quirks_of


class Scenario(NamedTuple):
    answer_tokens: float
    thought: float
    """As a multiple of the usual length of reasoning."""
    cache_hits: float
    """The share of long enough prefixes that are found. Leaves sent at once can all miss."""
    tokens_a_second: float
    hours_a_round: float


SCENARIOS = (
    Scenario(50, 0.1, 0.9, 150, 1),
    Scenario(ASSUMED_REPLY_TOKENS, 1, 0.5, 60, 6),
    Scenario(1000, 8, 0, 30, 24),
)
"""Low, usual and high. These are assumptions, not measurements."""

_USUAL_THOUGHT = 1000
_THOUGHT_BY_EFFORT = {
    "none": 0,
    "minimal": 100,
    "low": 400,
    "high": 2500,
    "xhigh": 5000,
    "max": 5000,
}
_SECONDS_BEFORE_A_REPLY = 1.0


class Lengths(NamedTuple):
    """Of one reply, in tokens. Only the answer stays in the history."""

    answer: float
    thought: float


@dataclass(frozen=True, slots=True)
class Answerer:
    """The model in one role, as a forecast sees it."""

    name: str
    generate: Generate
    price: Price | None
    lengths: Lengths
    in_batches: bool = False


def assumed_lengths(name: str, generate: Generate, scenario: Scenario) -> Lengths:
    effort = generate.reasoning_effort or generate.provider_arguments.get("effort")
    budget = generate.provider_arguments.get("reasoning_tokens")
    reasons = quirks_of(name).reasons or thinking_budget(generate) > 0
    thought = scenario.thought * _THOUGHT_BY_EFFORT.get(str(effort), _USUAL_THOUGHT) * reasons
    if isinstance(budget, int):
        thought = min(max(0, budget), scenario.thought * max(_USUAL_THOUGHT, budget / 4))
    cap = reply_cap(generate)
    answer = min(scenario.answer_tokens, cap)
    return Lengths(answer, min(thought, cap - answer))


def priced(
    expected: Iterable[Expected], answerers: Mapping[CallRole, Answerer], scenario: Scenario
) -> dict[CallRole, Spend]:
    spends: dict[CallRole, Spend] = {}
    tiers = {role: service_tier(who.name, who.generate) for role, who in answerers.items()}
    for group in (group for group in expected if group.calls):
        who = answerers[group.role]
        least = quirks_of(who.name).least_cached
        is_cached = least is not None and group.prefix >= least
        cached = group.prefix * scenario.cache_hits * is_cached
        written = (group.input_tokens - cached) * (group.input_tokens >= (least or 0))
        tier = BATCH if who.in_batches and not group.is_urgent else tiers[group.role]
        counts = (group.input_tokens, cached, _output(group, who), written)
        sent, read, output, kept = (round(group.calls * count) for count in counts)
        lasting = keeps_cache_long(who.generate.provider_arguments)
        price = who.price or Price(0, 0, 0)
        share = price.share(tier) * price.surcharge(*counts, lasting=lasting)
        tokens = Tokens(sent, read, output, kept, share)
        spend = Spend.of(group.calls, tokens, who.price)
        spends[group.role] = spends.get(group.role, NOTHING) + spend
    return spends


def live_seconds(
    expected: Iterable[Expected], answerers: Mapping[CallRole, Answerer], scenario: Scenario
) -> float:
    """Of all the calls that are not in a batch, were they made one after another."""
    seconds = 0.0
    for group in (group for group in expected if group.calls):
        who = answerers[group.role]
        if group.is_urgent or not who.in_batches:
            each = _SECONDS_BEFORE_A_REPLY + _output(group, who) / scenario.tokens_a_second
            seconds += group.calls * each
    return seconds


def _output(group: Expected, who: Answerer) -> float:
    return sum(who.lengths) if group.output_tokens is None else group.output_tokens
