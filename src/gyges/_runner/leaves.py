"""Leaves that are episodes: what the runner asks of their player, and which it can afford."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import astuple, dataclass, field, replace
from typing import NamedTuple, Protocol

from gyges._design.schedule import Slot
from gyges._experiment.blocks import Block
from gyges._experiment.inspect_task import EpisodeSize
from gyges._experiment.material import Wrapper
from gyges._messages import Message, Tool
from gyges._runner.budget import Budget, BudgetSpentError, Hold
from gyges._runner.delivery import Step, ToolPulse
from gyges._store.block_log import turn_place
from gyges._store.episode_log import EpisodeLog
from gyges._store.spend import NOTHING, Spend

# --------------------------------------------------------------------------------------------------
# What the runner asks of whatever plays a scored turn as an episode, and what it gets back.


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


# --------------------------------------------------------------------------------------------------
# Starting only those of an Inspect Task's leaves that the budget can finish in every arm.
#
# An episode that is cut off measures nothing, and its length is not known in advance. So leaves
# start in order, with room kept for those that are running. That room is wide while few episodes
# have been measured, and the last leaves go one at a time, so that little of the budget is left
# over.


_FIRST_DOUBT = 24  # an episode may take this many times more than a guess, with none measured


class EpisodeCosts(NamedTuple):
    """The forecast for one block."""

    episode: Spend
    judging: Spend
    """Of one episode by the experiment's features, once the block has been played."""
    room: Spend
    """For one call at its worst."""


@dataclass(slots=True)
class _Progress:
    block: Block
    hold: Hold
    left: dict[int, int]
    """By turn, the episodes that are not finished."""
    to_judge: int
    running: int = 0
    queue: asyncio.Lock = field(default_factory=asyncio.Lock)


class Pacing:
    def __init__(
        self,
        budget: Budget,
        log: EpisodeLog,
        costs: Callable[[Block], EpisodeCosts],
        *,
        in_batches: bool,
    ) -> None:
        self._budget = budget
        self._log = log
        self._costs = costs
        self._doubt = 0 if in_batches else _FIRST_DOUBT  # there, a wait for a measurement is a day
        self._finished = log.count()
        self._blocks: dict[int, _Progress] = {}

    @property
    def caution(self) -> float:
        """The factor on a forecast, for work that is to run beside other work."""
        return 1 + self._doubt / (1 + self._finished)

    @contextmanager
    def playing(self, block: Block, hold: Hold) -> Iterator[None]:
        finished = self._log.scores_of(block.index)
        left = {
            slot.turn: sum(
                block.order.asks(arm, slot) and turn_place(arm, slot.turn) not in finished
                for arm in block.order.arms
            )
            for slot, _ in block.turns
            if not slot.in_trunk
        }
        self._blocks[block.index] = _Progress(block, hold, left, len(finished))
        try:
            yield
        finally:
            del self._blocks[block.index]

    @asynccontextmanager
    async def leaf(self, block: Block, slot: Slot) -> AsyncIterator[None]:
        """Waits for its turn. Raises `BudgetSpentError` if it does not fit even by itself."""
        progress = self._blocks[block.index]
        if episodes := progress.left[slot.turn]:
            async with progress.queue:
                await self._room_for(episodes, progress)
        progress.running += episodes
        progress.to_judge += episodes
        yield
        progress.running -= episodes
        progress.left[slot.turn] = 0
        self._finished = self._log.count()
        for each in self._blocks.values():
            costs, left = self._costs(each.block), sum(each.left.values())
            judging = costs.judging * (each.to_judge + left - each.running)
            self._budget.revise(each.hold, self._with_caution(costs.episode) * left + judging)

    async def _room_for(self, episodes: int, progress: _Progress) -> None:
        while True:
            costs = self._costs(progress.block)
            is_alone = not progress.running and progress.block.index == min(self._blocks)
            each = self._at_least(costs.episode) if is_alone else self._with_caution(costs.episode)
            judging = costs.judging * (progress.to_judge + episodes)
            need = each * (progress.running + episodes) + judging + costs.room
            if self._budget.covers(need, progress.hold):
                return
            if is_alone:
                raise BudgetSpentError
            await self._budget.change()

    def _with_caution(self, forecast: Spend) -> Spend:
        return Spend(*map(max, astuple(forecast * self.caution), astuple(self._spent_on_each())))

    def _at_least(self, forecast: Spend) -> Spend:
        """A forecast knows of no prompt cache, and the bill so far does."""
        billed = self._spent_on_each() if self._finished else forecast
        return Spend(*map(min, astuple(forecast), astuple(billed)))

    def _spent_on_each(self) -> Spend:
        return self._budget.spent * (1 / self._finished) if self._finished else NOTHING
