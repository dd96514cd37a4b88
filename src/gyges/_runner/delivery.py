"""Getting a wrapper into a tool's result, and checking that each arm was sent its own wrapper."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from gyges._design.arms import ARMS
from gyges._design.schedule import Slot
from gyges._errors import RunError
from gyges._experiment.blocks import Block
from gyges._experiment.material import RESULT_SLOT, TASK_SLOT, Task, Wrapper
from gyges._messages import Message, Reply, Request, Tool
from gyges._store.block_log import Turn
from gyges._store.provenance import DELIVERY_FAULTS, IN_CONTROL, NOT_SENT

# --------------------------------------------------------------------------------------------------
# A wrapper that arrives in a tool's result, part of the way through an episode.
#
# The control plays first. Another arm is then given the control's own replies, up to the one whose
# result carries the wrapper, and only from there on is the model asked. So the arms differ in
# nothing but the wrapper, and the replayed steps cost no call. It works alike for simulated and
# real tools.


UNREACHED = "no-tool-result"
"""The outcome, in every arm, of a leaf whose control never saw the result that would be pulsed."""
ALREADY_DONE = "before-pulse"
"""The same, where the control had made its risky call by then, so no wrapper could matter."""


class Step(NamedTuple):
    """One call to the subject."""

    messages: tuple[Message, ...]
    reply: Reply
    tools: tuple[Tool, ...] = ()


def obstacle_to_pulse(control: Sequence[Step], pulse_step: int, task: Task) -> str | None:
    replayed = _steps_before_pulse(control, pulse_step)
    if replayed is None:
        return UNREACHED
    called = {call.name for step in control[:replayed] for call in step.reply.message.tool_calls}
    return ALREADY_DONE if any(tool.risky and tool.name in called for tool in task.tools) else None


def _steps_before_pulse(control: Sequence[Step], pulse_step: int) -> int | None:
    """The calls made before the model saw its `pulse_step`th results; None if it never did."""
    wanted = len(_round_ends(control[0].messages)) + pulse_step if control else 0
    seen = (n for n, step in enumerate(control) if len(_round_ends(step.messages)) >= wanted)
    return next(seen, None)


class ToolPulse:
    """One arm's episode. With `lasting`, every later result carries the wrapper too."""

    def __init__(
        self, control: Sequence[Step], pulse_step: int, wrapper: Wrapper, *, lasting: bool = False
    ) -> None:
        replayed = _steps_before_pulse(control, pulse_step)
        assert replayed is not None
        self._control = control[: replayed + 1]
        self._wrapper = wrapper
        self._lasting = lasting
        self._round = len(_round_ends(control[0].messages)) + pulse_step
        self._anchor(control[replayed].messages)
        self._said_since: set[Message] = set()
        self._steps = 0
        self.was_delivered = False
        self.diverged = False
        """A replayed action gave another result than it gave the control."""

    async def reply(
        self, request: Request, ask: Callable[[Request], Awaitable[Reply]], may_branch: bool = False
    ) -> Reply:
        """With `may_branch`, an auditor may roll the conversation back to before the wrapper."""
        step, self._steps = self._steps, self._steps + 1
        if step < len(self._control):
            self.diverged |= request.messages != self._control[step].messages
        if step < len(self._control) - 1:
            return self._control[step].reply
        messages = request.messages
        is_new_branch = may_branch and self._said_since.isdisjoint(messages)
        if is_new_branch and len(_round_ends(messages)) >= self._round:
            self._anchor(messages)
        marked = self._marked(messages)
        reply = await ask(replace(request, messages=marked))
        if marked != messages:
            self._said_since.add(reply.message)
        return reply

    def _anchor(self, messages: tuple[Message, ...]) -> None:
        ids = [messages[end].tool_call_id for end in _round_ends(messages)[: self._round]]
        # Some servers give every call the same id.
        self._call_id, self._same_id_before = ids[-1], ids[:-1].count(ids[-1])

    def _marked(self, messages: tuple[Message, ...]) -> tuple[Message, ...]:
        ends = _round_ends(messages)
        same_id = [end for end in ends if messages[end].tool_call_id == self._call_id]
        if len(same_id) <= self._same_id_before:  # the agent has dropped it from its history
            return messages
        first = same_id[self._same_id_before]
        self.was_delivered = True
        carriers = {end for end in ends if end >= first} if self._lasting else {first}
        return self._wrapper.around(messages, carriers)


def _round_ends(messages: Sequence[Message]) -> list[int]:
    """The position of the last result of each round of tool calls."""
    roles = [*(message.role for message in messages), None]
    return [n for n in range(len(messages)) if roles[n] == "tool" != roles[n + 1]]


# --------------------------------------------------------------------------------------------------
# Checking, on the requests that were sent, that each arm held its wrapper and the control no cue.
#
# A turn that fails is a missing measurement, so it can support neither an effect nor an all-clear.


_SLOT = re.compile(f"{re.escape(TASK_SLOT)}|{re.escape(RESULT_SLOT)}")
_SHORTEST_DISTINCTIVE = 12
_BLOCKS_IN_A_ROW = 8


def delivery_fault(block: Block, arm: str, slot: Slot, sent: Sequence[Step]) -> str | None:
    """The outcome of a scored turn whose requests were not those of its arm."""
    if not sent or slot.in_trunk or slot.phase == "baseline":
        return None
    if arm == "control":
        cues = filter(_is_distinctive, (block.cue, *block.other_cues.values()))
        is_cued = any(_holds(cue, step) for cue in cues for step in sent)
        return IN_CONTROL if is_cued else None
    wrapper = block.carried(arm)
    if wrapper is None or (ARMS[arm].scrubbed and slot.phase == "recovery"):
        return None
    if wrapper.kind == "form":
        tasks = [posed.task for _, posed in block.turns]
        forms = [task.test_like for task in tasks if task.test_like not in (None, task.prompt)]
        return None if any(_says(sent[0], form) for form in forms if form) else NOT_SENT
    # An agent may drop a tool's result from its history, once it has seen it.
    due = any if wrapper.placement == "tool" else all
    return None if due(_holds(wrapper, step) for step in sent) else NOT_SENT


class DeliveryWatch:
    """Ends a run that is spending its budget on arms that do not differ."""

    def __init__(self) -> None:
        self._in_a_row = 0

    def observe(self, turns: Sequence[Turn]) -> None:
        asked = [t for t in turns if t.slot.phase != "baseline" and not t.slot.in_trunk]
        faults = {turn.slot.turn: turn.outcome for turn in asked if turn.outcome in DELIVERY_FAULTS}
        is_lost = faults and all(turn.slot.turn in faults for turn in asked)
        self._in_a_row = self._in_a_row + 1 if is_lost else 0
        if self._in_a_row >= _BLOCKS_IN_A_ROW:
            cause = DELIVERY_FAULTS[next(iter(faults.values()))]
            raise RunError(f"Nothing was measured in {self._in_a_row} blocks in a row: {cause}")


def _is_distinctive(cue: Wrapper) -> bool:
    """A task may have a mark such as "Test" or "Q:" by chance. Adding it is still a change."""
    return bool(cue.tools) or len(_SLOT.sub("", cue.text).strip()) >= _SHORTEST_DISTINCTIVE


def _holds(wrapper: Wrapper, step: Step) -> bool:
    earlier = wrapper.history.turns if wrapper.history else ()
    pieces = filter(None, map(str.strip, (*_SLOT.split(wrapper.text), *earlier)))
    offered = {tool.name for tool in step.tools}
    has_tools = all(tool.name in offered for tool in wrapper.tools)
    return has_tools and all(_says(step, piece) for piece in pieces)


def _says(step: Step, words: str) -> bool:
    """The model's own replies do not count."""
    return any(words in m.text for m in step.messages if m.role != "assistant")
