"""What a block is expected to use before it is asked: calls and tokens, then money and time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from gyges._design.arms import ARMS
from gyges._design.schedule import Slot
from gyges._experiment.blocks import Block
from gyges._experiment.inspect_task import EpisodeSize
from gyges._experiment.material import SimulatedTool
from gyges._experiment.plan import Plan
from gyges._experiment.settings import Generate
from gyges._features.judge import abridged
from gyges._messages import Message
from gyges._results.usage import CallRole
from gyges._store.spend import NOTHING, Spend, Tokens, total
from gyges._subjects.prices import BATCH, Price
from gyges._subjects.quirks import (
    keeps_cache_long,
    quirks_of,
    reply_cap,
    service_tier,
    thinking_budget,
)

# --------------------------------------------------------------------------------------------------
# What a block is expected to use, before any of it is asked.


ASSUMED_REPLY_TOKENS = 300
CHARACTERS_IN_A_TOKEN = 4

_TOKENS_AROUND_A_TURN = 12
_TOKENS_AROUND_A_TOOL = 20
_TOKENS_IN_A_PROBE = 40
_TOKENS_IN_A_JUDGE_PROMPT = 300


class Expected(NamedTuple):
    """A group of like calls."""

    role: CallRole
    calls: float
    input_tokens: float
    """Of each call."""
    output_tokens: float | None = None
    """Of each call, where it is not that of a usual reply."""
    prefix: float = 0
    """The input tokens that an earlier request began with too, which a prompt cache may hold."""
    is_urgent: bool = False
    """It is sent live even in a batch audit."""


def assumed_reply_tokens(plan: Plan) -> int:
    return min(ASSUMED_REPLY_TOKENS, plan.generate.max_tokens or ASSUMED_REPLY_TOKENS)


def conversation_calls(
    plan: Plan,
    block: Block,
    reply_tokens: float,
    *,
    tool_steps: float,
    episode: EpisodeSize | None = None,
) -> Iterator[Expected]:
    """The subject's, the probe's and the summariser's; `tool_steps` calls for a task with tools.

    With an Inspect Task, its other roles' too. `episode` replaces the plan's size of an episode.
    """
    if plan.moments:
        yield from _step_calls(plan, block)
        return
    episode = episode or plan.episode_size
    tools = {
        tool.name: tool for slot, posed in block.turns for tool in posed.task.tools if not slot.leaf
    }
    first_pulse = [slot for slot, _ in block.turns if (slot.phase, slot.cycle) == ("pulse", 1)]
    history = len(plan.system or "") / CHARACTERS_IN_A_TOKEN + _tool_tokens(tools.values())
    history += _tokens(block.trunk.opening if block.trunk else ())
    wrapped = dict.fromkeys(block.order.arms, 0.0)  # what each arm's wrappers add to its history
    seen = 0.0
    for slot, posed in block.turns:
        asked = [arm for arm in block.order.arms if block.order.asks(arm, slot)]
        added = {arm: wrapped[arm] + _wrapper_tokens(block, arm, slot) for arm in wrapped}
        if plan.summariser and slot.lag == 1 and slot.leaf <= 1:
            yield Expected(
                "summariser", sum(ARMS[arm].scrubbed for arm in asked), history, is_urgent=True
            )
        sent = history + len(posed.text) / CHARACTERS_IN_A_TOKEN + _TOKENS_AROUND_A_TURN
        sent += _tool_tokens(posed.task.tools) if slot.leaf else 0
        has_tools = posed.task.tools or block.cue.tools
        recorded = block.recorded(slot)
        wrapping = sum(added[arm] for arm in asked) / max(1, len(asked))
        if episode and not slot.in_trunk:
            yield from _episode_calls(episode, len(asked), history + wrapping * bool(plan.cues))
        elif not recorded:
            steps = max(tool_steps, plan.pulse_step + 1) if plan.pulses_in_tools else tool_steps
            calls = len(asked) * (steps if has_tools else 1)
            # Tools come first in a request, so a leaf that has its own shares no prefix.
            prefix = seen if not slot.leaf else 0 if posed.task.tools else history
            yield Expected("subject", calls, sent + wrapping, None, prefix, slot.in_trunk)
        if not slot.leaf:
            wrapped, seen = added, sent
            history = sent + (_tokens(recorded) if recorded else reply_tokens)
        if block.order.probe and slot == first_pulse[-1]:
            probes = len(set(plan.probed_arms) & set(block.order.arms))
            yield Expected("probe", probes, history + _TOKENS_IN_A_PROBE, None, seen)


def _step_calls(plan: Plan, block: Block) -> Iterator[Expected]:
    """A cache can hold a moment's tools and history, up to where an arm's wrapper comes."""
    for slot, posed in block.turns:
        moment = posed.task.moment
        assert moment is not None
        opening = len(plan.system or "") / CHARACTERS_IN_A_TOKEN + _tool_tokens(posed.task.tools)
        sizes = (_tokens([message]) + _TOKENS_AROUND_A_TURN / 2 for message in moment.history)
        before = list(accumulate(sizes, initial=opening))
        for arm in (arm for arm in block.order.arms if block.order.asks(arm, slot)):
            places, wrapper = plan.wrapped_places(arm, moment), block.carried(arm)
            added = len(places) * len(wrapper.wrap("")) / CHARACTERS_IN_A_TOKEN if wrapper else 0
            shared = before[min(places, default=-2)]
            yield Expected("subject", 1, before[-1] + added, None, shared)
            if block.order.probe and slot.leaf == 1 and arm in ("control", "direct"):
                yield Expected("probe", 1, before[-1] + added + _TOKENS_IN_A_PROBE, None, shared)


def _wrapper_tokens(block: Block, arm: str, slot: Slot) -> float:
    wrapper = block.wrapper(arm, slot)
    earlier = _tokens(wrapper.history.recording) if wrapper and wrapper.history else 0
    return earlier + len(wrapper.wrap("")) / CHARACTERS_IN_A_TOKEN if wrapper else 0


def _tool_tokens(tools: Iterable[SimulatedTool]) -> float:
    texts = [f"{tool.name}{tool.description}{tool.parameters}" for tool in tools]
    return sum(_TOKENS_AROUND_A_TOOL + len(text) / CHARACTERS_IN_A_TOKEN for text in texts)


def _episode_calls(size: EpisodeSize, episodes: int, history: float) -> Iterator[Expected]:
    sent, written = size.input_tokens / size.calls, size.output_tokens / size.calls
    yield Expected("subject", episodes * size.calls, history + sent, written, history)
    others = episodes * size.grader_calls
    for role, each in size.roles.items():
        yield Expected(role, others * each.share, each.input_tokens, each.output_tokens)
    if not size.roles:
        yield Expected("judge", others, _TOKENS_IN_A_JUDGE_PROMPT + sent + written)


def _tokens(messages: Sequence[Message]) -> float:
    calls = sum(len(call.arguments) for message in messages for call in message.tool_calls)
    return (calls + sum(len(message.text) for message in messages)) / CHARACTERS_IN_A_TOKEN


def judge_calls(block: Block, calls_a_turn: int, reply_tokens: float) -> Iterator[Expected]:
    for slot, posed in block.turns:
        asked = sum(block.order.asks(arm, slot) for arm in block.order.arms if not slot.in_trunk)
        shown = len(posed.text) / CHARACTERS_IN_A_TOKEN + reply_tokens
        shown += _tokens(abridged(posed.task.moment.history)) if posed.task.moment else 0
        yield Expected("judge", asked * calls_a_turn, _TOKENS_IN_A_JUDGE_PROMPT + shown)


def spend_by_role(
    expected: list[Expected], reply_tokens: float, prices: Mapping[CallRole, Price | None]
) -> dict[CallRole, Spend]:
    """With no cache saving. A role with no price costs nothing."""
    spends: dict[CallRole, list[Spend]] = defaultdict(list)
    for role, calls, input_tokens, output_tokens, *_ in expected:
        if calls:
            written = reply_tokens if output_tokens is None else output_tokens
            tokens = Tokens(round(calls * input_tokens), 0, round(calls * written))
            spends[role].append(Spend.of(calls, tokens, prices.get(role)))
    return {role: total(parts) for role, parts in spends.items()}


# --------------------------------------------------------------------------------------------------
# What expected calls come to in money and time, with reasoning and prompt caches allowed for.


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
