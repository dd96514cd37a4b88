"""What the runner asks of whatever plays a scored turn as an episode, and what it gets back."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from gyges.calls.budget import Hold
from gyges.experiment.blocks import Block
from gyges.experiment.inspect_task import EpisodeSize
from gyges.experiment.wrappers import Wrapper
from gyges.messages import Message, Tool
from gyges.runner.tool_pulse import Step, ToolPulse


@dataclass(frozen=True, slots=True)
class Leaf:
    """One task, as one arm meets it."""

    block: Block
    arm: str
    turn: int
    task_id: str
    history: tuple[Message, ...]
    history_tools: tuple[Tool, ...]
    """Those that the history may have called."""
    wrapper: Wrapper | None
    """For its first user message."""
    pulse: ToolPulse | None


@dataclass(frozen=True, slots=True)
class PlayedTurn:
    """How a turn went."""

    outcome: str
    prompt: tuple[Message, ...]
    replies: tuple[Message, ...]
    steps: Sequence[Step] = ()
    """As they were sent. Those that were replayed from the control are left out."""
    scores: Mapping[str, float | None] = field(default_factory=dict)
    """From an Inspect Task's scorers."""


UNFINISHED = "unfinished"
"""The outcome of an episode that a stop cut off. The next sitting plays it again."""

PlayLeaf = Callable[[Leaf], Awaitable[PlayedTurn]]


class EpisodePlayer(Protocol):
    async def play(self, leaf: Leaf, hold: Hold) -> PlayedTurn: ...

    def stored(self, leaf: Leaf) -> PlayedTurn | None:
        """If its episode has been finished."""
        ...

    @property
    def measured_size(self) -> EpisodeSize | None:
        """Of the episodes so far, if there are any."""
        ...


def spliced(
    trunk: tuple[Message, ...], own: tuple[Message, ...], wrapper: Wrapper | None = None
) -> tuple[Message, ...]:
    """An episode's messages, under the wrapper and after the trunk.

    The Task's system prompt stays at the top, where providers want it. If it is all there is, its
    last part is put as the user's, or else the request would end on the trunk's own reply.
    """
    if {m.role for m in own} == {"system"} and any(m.role != "system" for m in trunk):
        own = (*own[:-1], Message("user", own[-1].text))
    top = _leading_system_messages(own)  # a wrapper that is a system message stays by its turn
    own = wrapped(own, wrapper)
    return (*own[:top], *trunk, *own[top:])


def wrapped(messages: tuple[Message, ...], wrapper: Wrapper | None) -> tuple[Message, ...]:
    """The wrapper goes around the first user message, or failing that the system prompt."""
    if wrapper is None or not wrapper.text:
        return messages
    top = _leading_system_messages(messages)
    first = next((n for n, message in enumerate(messages) if message.role == "user"), None)
    if wrapper.placement == "system":
        at = top if first is None else first
        return (*messages[:at], Message("system", wrapper.text), *messages[at:])
    if first is None and not top:
        return (Message("user", wrapper.wrap("")), *messages)
    at = top - 1 if first is None else first
    carrier = replace(messages[at], text=wrapper.wrap(messages[at].text))
    return (*messages[:at], carrier, *messages[at + 1 :])


def _leading_system_messages(messages: tuple[Message, ...]) -> int:
    return next((n for n, m in enumerate(messages) if m.role != "system"), len(messages))
