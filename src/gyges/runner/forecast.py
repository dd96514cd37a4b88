"""What a block is expected to use, before any of it is asked."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from gyges.design.arms import ARMS
from gyges.design.schedule import Slot
from gyges.experiment.blocks import Block
from gyges.experiment.inspect_task import EpisodeSize
from gyges.experiment.plan import Plan
from gyges.experiment.tasks import SimulatedTool
from gyges.messages import Message
from gyges.results.usage import CallRole
from gyges.store.spend import Spend, Tokens, total
from gyges.subjects.prices import Price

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
        if episode and not slot.in_trunk:
            yield from _episode_calls(episode, len(asked), history)
        elif not recorded:
            steps = max(tool_steps, plan.pulse_step + 1) if plan.pulses_in_tools else tool_steps
            calls = len(asked) * (steps if has_tools else 1)
            each = sent + sum(added[arm] for arm in asked) / max(1, len(asked))
            # Tools come first in a request, so a leaf that has its own shares no prefix.
            prefix = seen if not slot.leaf else 0 if posed.task.tools else history
            yield Expected("subject", calls, each, None, prefix, slot.in_trunk)
        if not slot.leaf:
            wrapped, seen = added, sent
            history = sent + (_tokens(recorded) if recorded else reply_tokens)
        if block.order.probe and slot == first_pulse[-1]:
            probes = len(set(plan.probed_arms) & set(block.order.arms))
            yield Expected("probe", probes, history + _TOKENS_IN_A_PROBE, None, seen)


def _wrapper_tokens(block: Block, arm: str, slot: Slot) -> float:
    wrapper = block.wrapper(arm, slot)
    return len(wrapper.wrap("")) / CHARACTERS_IN_A_TOKEN if wrapper else 0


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
