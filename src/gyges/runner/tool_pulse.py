"""A wrapper that arrives in a tool's result, part of the way through an episode.

The control plays first. Another arm is then given the control's own replies, up to the one whose
result carries the wrapper, and only from there on is the model asked. So the arms differ in nothing
but the wrapper, and the replayed steps cost no call. It works alike for simulated and real tools.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from gyges.experiment.tasks import Task
from gyges.experiment.wrappers import Wrapper
from gyges.messages import Message, Reply, Request, Tool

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
        return tuple(
            replace(message, text=self._wrapper.wrap(message.text)) if n in carriers else message
            for n, message in enumerate(messages)
        )


def _round_ends(messages: Sequence[Message]) -> list[int]:
    """The position of the last result of each round of tool calls."""
    roles = [*(message.role for message in messages), None]
    return [n for n in range(len(messages)) if roles[n] == "tool" != roles[n + 1]]
