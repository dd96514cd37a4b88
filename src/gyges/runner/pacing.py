"""Starting only those of an Inspect Task's leaves that the budget can finish in every arm.

An episode that is cut off measures nothing, and its length is not known in advance. So leaves start
in order, with room kept for those that are running. That room is wide while few episodes have been
measured, and the last leaves go one at a time, so that little of the budget is left over.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import astuple, dataclass, field
from typing import NamedTuple

from gyges.calls.budget import Budget, BudgetSpentError, Hold
from gyges.design.schedule import Slot
from gyges.experiment.blocks import Block
from gyges.store.episode_log import EpisodeLog
from gyges.store.spend import NOTHING, Spend
from gyges.store.turn import turn_place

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
