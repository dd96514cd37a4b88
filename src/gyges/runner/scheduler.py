"""Launching blocks in order, for as long as the stopping rule and the budget allow.

Block k is ordered when the rule has seen exactly the blocks up to k - lookahead, or more only
because it asked for nothing. So timing, concurrency and resuming never change the experiment.
"""

import asyncio
import itertools
import math
from bisect import bisect
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

from gyges.calls.budget import BudgetSpentError, Hold
from gyges.calls.together import task_group
from gyges.design.orders import Order
from gyges.experiment.blocks import Block, draw_block
from gyges.results.turns import TurnRow
from gyges.runner.block_worker import BlockWorker

_SETTLED_AT = "settled_at"

Rows = Sequence[TurnRow]
Observer = Callable[[Rows], None]
"""Told of each block as it finishes, in whatever order. For display only."""


class StoppingRule(Protocol):
    def observe(self, rows: Rows) -> None:
        """Take one finished block of the primary feature, in launch order."""
        ...

    def launched(self, tasks: Sequence[str]) -> None:
        """Take the scored tasks of the next block, as it starts."""
        ...

    def next_order(self) -> Order | None:
        """What the next block should hold; None if, on what it has seen, no more are needed."""
        ...

    def is_settled(self) -> bool:
        """Whether what it has seen settles the verdict."""
        ...


class Scheduler:
    def __init__(
        self,
        worker: BlockWorker,
        rule: StoppingRule | None,
        on_block: Observer,
        episodes: float = math.inf,
    ) -> None:
        """With no `rule`, it only scores the blocks that have already been played.

        `episodes` is the most scored turns that the run may ever begin.
        """
        self._worker = worker
        self._rule = rule
        self._on_block = on_block
        self._unobserved: deque[asyncio.Task[Rows]] = deque()
        self._running: set[asyncio.Task[Rows]] = set()
        self._helpers_checked = False
        self.ran_out = True
        """Whether it came to the end of the budget, even if the last blocks settled the verdict."""
        self._store = worker.caller.log.store
        self._settled_at = self._store.note(_SETTLED_AT)
        self._most_episodes = episodes
        self._episodes_left = episodes - (worker.log.episodes() if episodes < math.inf else 0)

    async def run(self) -> bool:
        """Returns whether the rule was satisfied, as opposed to the budget spent."""
        with suppress(BudgetSpentError):
            async with task_group() as group:
                for index in itertools.count():
                    block = await self._next_block(index)
                    part = block and self._part_to_play(block)
                    if not (block and part) or not await self._launch(block, part, group):
                        break
                    if part is not block and self._may_grow(index):
                        index += 1  # the budget ended within it
                        break
                while self._unobserved:
                    await self._observe()
                self.ran_out = block is not None
                return block is None or self._settled_by_the_last_blocks(index)
        return False

    def _settled_by_the_last_blocks(self, blocks: int) -> bool:
        """Then a larger budget must not buy the block that this one could not."""
        if is_settled := self._rule is not None and self._rule.is_settled():
            self._store.set_note(_SETTLED_AT, blocks)
        return is_settled

    async def _next_block(self, index: int) -> Block | None:
        lookahead = 1 if index == self._settled_at else self._worker.plan.lookahead
        while len(self._unobserved) >= lookahead:
            await self._observe()
        log = self._worker.log
        if self._rule is None:
            return log.block(index) if log.is_played(index) else None
        order = self._rule.next_order()
        while order is None and self._unobserved:
            await self._observe()
            order = self._rule.next_order()
        # A block from an earlier sitting stands, even if the rule has changed since.
        stored = log.block(index)
        return stored or (None if order is None else draw_block(self._worker.plan, index, order))

    def _may_grow(self, index: int) -> bool:
        """Not if its first leaves settled the verdict, nor if it is only being scored."""
        return self._rule is not None and index + 1 != self._settled_at

    def _part_to_play(self, block: Block) -> Block | None:
        """As many of its leaves as the episodes left allow. Only a fan's block can end part-way."""
        log, may_grow = self._worker.log, self._may_grow(block.index)
        if log.is_played(block.index) and not log.falls_short_of(block):
            return block
        if log.is_played(block.index) and not may_grow:
            return replace(block, turns=block.turns[: log.last_turn(block.index)])
        if (left := max(0, self._episodes_left) if may_grow else 0) == math.inf:
            return block
        if block.index >= self._most_episodes and log.block(block.index) is None:
            return None  # blocks that hold only probes must end too
        needed = list(itertools.accumulate(log.episodes_to_begin(block)))
        turns = block.turns[: max(bisect(needed, left), log.last_turn(block.index))]
        is_whole = len(turns) == len(block.turns)
        if not (is_whole or (turns and turns[-1][0].leaf)):
            return None
        self._episodes_left -= needed[len(turns) - 1]
        return block if is_whole else replace(block, turns=turns)

    async def _launch(self, block: Block, part: Block, group: asyncio.TaskGroup) -> bool:
        """False if the budget does not cover the block, even with nothing else running."""
        first = await self._first_that_fits(part)
        if first is None:
            return False
        if not self._helpers_checked and first[1].remaining.calls:
            self._helpers_checked = True
            self._worker.caller.budget.release(first[1])
            await self._check_helpers()
            return await self._launch(block, part, group)
        if self._worker.log.block(block.index) is None:
            self._worker.log.add(block)
        while first[0] is not part:  # a few leaves at a time, so that the budget is used up
            await self._worker.finish(*first)
            self._worker.caller.budget.release(first[1])
            if (first := await self._first_that_fits(part)) is None:
                return False
        if self._rule is not None:
            asked = (turn for turn in block.turns if block.order.holds("control", turn[0]))
            self._rule.launched([posed.task.id for slot, posed in asked if not slot.in_trunk])
        task = group.create_task(self._finish(*first))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        self._unobserved.append(task)
        return True

    async def _first_that_fits(self, block: Block) -> tuple[Block, Hold] | None:
        """The block, or as many of its leaves as the budget covers, with their hold on it."""
        worker, budget = self._worker, self._worker.caller.budget
        while (hold := budget.hold(worker.need(block))) is None and self._running:
            await asyncio.wait(self._running, return_when=asyncio.FIRST_COMPLETED)
        if hold is not None:
            return block, hold
        parts = [block]
        # A Task paces its own episodes, and in batches each part would wait a day.
        if self._rule and not (worker.plan.task or worker.caller.endpoints["subject"].in_batches):
            ends = range(len(block.turns) - 1, worker.log.last_turn(block.index), -1)
            parts += [
                replace(block, turns=block.turns[:n]) for n in ends if block.turns[n - 1][0].leaf
            ]
        # Tools can make the most five times the least. Alone, it can starve no other block.
        tries = [*((part, False) for part in parts[1:]), (parts[-1], True)]
        holds = ((part, budget.hold(worker.need(part, at_least=least))) for part, least in tries)
        return next(((part, hold) for part, hold in holds if hold is not None), None)

    async def _check_helpers(self) -> None:
        """The subject needs no preflight of its own: its first call goes alone."""
        caller = self._worker.caller
        for role, endpoint in caller.helpers:
            await caller.preflight(role, endpoint=endpoint)

    async def _finish(self, block: Block, hold: Hold) -> Rows:
        await self._worker.finish(block, hold)
        # Not after a failure: later blocks must not spend what an unfinished one left.
        self._worker.caller.budget.release(hold)
        rows = self._worker.log.rows(self._worker.features[0], block)
        self._on_block(rows)
        return rows

    async def _observe(self) -> None:
        rows = await self._unobserved.popleft()
        if self._rule is not None:
            self._rule.observe(rows)
