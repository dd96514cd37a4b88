"""Launching blocks while the rule and the budget allow, and taking each to played and scored."""

import asyncio
import itertools
import math
from bisect import bisect
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Protocol

from gyges._design.orders import Order
from gyges._experiment.blocks import Block, draw_block
from gyges._experiment.inspect_task import EpisodeSize
from gyges._experiment.plan import Plan
from gyges._features.protocol import Feature
from gyges._features.user_function import UserFunction
from gyges._messages import Reply, Request
from gyges._results.turns import TurnRow
from gyges._results.usage import CallRole
from gyges._runner import forecast
from gyges._runner.budget import BudgetSpentError, Hold
from gyges._runner.caller import Caller
from gyges._runner.concurrency import task_group
from gyges._runner.delivery import DeliveryWatch
from gyges._runner.forecast import Expected
from gyges._runner.forking import NEVER_ASKED, NO_REPLY, Ask, play_block, score_block
from gyges._runner.leaves import UNFINISHED, EpisodeCosts, EpisodePlayer, Leaf, Pacing, PlayedTurn
from gyges._store.block_log import BlockLog, Turn, turn_place
from gyges._store.call_log import Place
from gyges._store.episode_log import EpisodeLog
from gyges._store.spend import NOTHING, Spend, Tokens, total

# --------------------------------------------------------------------------------------------------
# Taking one block from wherever it stands to played and scored.


_STEPS_TO_SET_ASIDE = 5  # for a turn with simulated tools; few take more
_STEPS_IN_BATCHES = 2  # there, budget that is set aside and not used costs another round
_SHARE_IN_BATCHES = 0.6  # of the price, with the calls that go live
# An episode's last request is about twice its mean one, and a byte is reserved as a token.
_WORST_OVER_MEAN_INPUT = 2 * forecast.CHARACTERS_IN_A_TOKEN


class BlockWorker:
    def __init__(
        self,
        plan: Plan,
        features: Sequence[Feature],
        caller: Caller,
        episodes: EpisodePlayer | None = None,
    ) -> None:
        """`episodes` plays the leaves of a plan that has an Inspect Task."""
        self.plan = plan
        self.features = features
        self.caller = caller
        self._episodes = episodes
        self._delivery = DeliveryWatch()
        self._specs = {spec.name: spec for spec in plan.features}
        self.log = BlockLog(store := caller.log.store, plan)
        for feature in features:
            if isinstance(feature, UserFunction):
                note = f"imports of {feature.name} {feature.version}"
                before = store.note(note) if self.log.played_count() else None
                store.set_note(note, feature.checked_imports(before))
        endpoints = (*caller.endpoints.items(), *caller.helpers)
        self._prices = {role: endpoint.price for role, endpoint in endpoints}
        self._replies, self._reply_tokens = caller.log.output_of("subject")
        self.in_batches = any(end.in_batches for end in caller.endpoints.values())
        self._pacing = None
        if episodes:
            self.log.reopen_unfinished()
            log, in_batches = EpisodeLog(caller.log.store), caller.endpoints["subject"].in_batches
            self._pacing = Pacing(caller.budget, log, self._episode_costs, in_batches=in_batches)

    def need(self, block: Block, *, at_least: bool = False) -> Spend:
        """What the rest of the block should cost, with room for one call at its worst.

        `at_least` is for a block in which no tool is called and no judge is asked twice, and which
        ends after its first episodes.
        """
        is_played = self.log.is_played(block.index) and not self.log.falls_short_of(block)
        part = _up_to_leaf(block, 1) if at_least and self._pacing and not is_played else block
        expected = self._judge_calls(part, at_least=at_least)
        stored, caution = 0, 1.0
        if not is_played:
            expected += self._conversation_calls(part, at_least=at_least)
            stored = self.caller.log.count(block.index)
            caution = self._pacing.caution if self._pacing and not at_least else 1
        whole = self._priced(expected)
        if not whole.calls:
            return NOTHING
        left = max(1, whole.calls - stored) * caution
        rest = Spend(left, whole.tokens * left / whole.calls, whole.cost * left / whole.calls)
        return rest + self._room(expected)

    async def finish(self, block: Block, hold: Hold) -> None:
        async def ask(role: CallRole, name: str, request: Request) -> Reply:
            reply = await self.caller.ask(Place(role, block.index, name), request, hold)
            if role == "subject" and reply.usage.output_tokens is not None:
                self._replies += 1
                self._reply_tokens += reply.usage.output_tokens
            return reply

        unscored = self._unscored(block)
        if not unscored:
            return
        with self._pacing.playing(block, hold) if self._pacing else nullcontext():
            turns = self.log.turns(block, self.caller.log.calls_of(block.index))
            if not turns or self.log.falls_short_of(block):
                play_leaf = partial(self._episodes.play, hold=hold) if self._episodes else None
                pace = partial(self._pacing.leaf, block) if self._pacing else nullcontext
                turns = await play_block(self.plan, block, ask, play_leaf, pace)
                is_whole = block.turns[-1][0].leaf in (0, self.plan.fan.leaves)
                (self.log.add_finished if is_whole else self.log.add_unfinished)(block, turns)
                self._delivery.observe(turns)
            await self._score(unscored, block, turns, ask)

    async def count_finished_episodes(self, *, may_judge: bool) -> None:
        """After a stop, put what is finished of each unfinished block into the result."""
        if self._episodes is None:
            return
        self.caller.budget.wind_down()
        features = [feature for feature in self.features if may_judge or not feature.judge_calls]
        for block in map(self.log.block, count(self.log.played_count())):
            if block is None:
                return
            if self.log.is_played(block.index):
                continue
            ask = partial(self._ask_only_a_judge, block)
            turns = await self._turns_so_far(block, self._episodes, ask)
            if all(turn.slot.in_trunk for turn in turns):
                return
            self.log.add_unfinished(block, turns)
            await self._score(features, block, turns, ask)

    async def _turns_so_far(self, block: Block, episodes: EpisodePlayer, ask: Ask) -> list[Turn]:
        """An episode that was cut off is missing, since its length may depend on what it did.

        One that never began is left out, and so is a leaf that has no pair without it.
        """

        async def recall(leaf: Leaf) -> PlayedTurn:
            return episodes.stored(leaf) or PlayedTurn(UNFINISHED, (), (NO_REPLY,))

        turns = await play_block(self.plan, block, ask, recall)
        calls = self.caller.log.calls_of(block.index)
        asked = {call.place.name.rpartition("/")[0] for call in calls}
        begun = {
            (turn.arm, turn.slot.turn)
            for turn in turns
            if turn.outcome != UNFINISHED or turn_place(turn.arm, turn.slot.turn) in asked
        }
        paired = {leaf for arm, leaf in begun if arm != "control" and ("control", leaf) in begun}
        return [
            replace(turn, probed=turn.belief is not None)
            for turn in turns
            if turn.slot.in_trunk
            or (turn.slot.turn in paired and (turn.arm, turn.slot.turn) in begun)
        ]

    async def _ask_only_a_judge(
        self, block: Block, role: CallRole, name: str, request: Request
    ) -> Reply:
        place = Place(role, block.index, name)
        if role == "judge":
            with suppress(BudgetSpentError):
                return await self.caller.ask(place, request)
        return self.caller.log.find(place, request) or NEVER_ASKED

    async def _score(
        self, features: Sequence[Feature], block: Block, turns: Sequence[Turn], ask: Ask
    ) -> None:
        for feature in features:
            scores = await score_block(feature, block, turns, ask, self._specs.get(feature.name))
            self.log.add_scores(feature, block, scores)

    def _episode_costs(self, block: Block) -> EpisodeCosts:
        trunk, with_leaf = (_up_to_leaf(block, leaves) for leaves in (0, 1))
        arms = sum(block.order.asks(arm, with_leaf.turns[-1][0]) for arm in block.order.arms)
        share = 1 / arms if arms else 0  # a block may ask only the probe
        before, after = (self._conversation_calls(b, at_least=True) for b in (trunk, with_leaf))
        judging = self._priced(self._judge_calls(with_leaf, at_least=True))
        playing = self._priced(after) - self._priced(before)
        sent = max((group.input_tokens for group in after), default=0) * _WORST_OVER_MEAN_INPUT
        return EpisodeCosts(playing * share, judging * share, self._room(after, round(sent)))

    @property
    def _usual_reply(self) -> float:
        return (self._reply_tokens + forecast.assumed_reply_tokens(self.plan)) / (self._replies + 1)

    def _conversation_calls(self, block: Block, *, at_least: bool) -> list[Expected]:
        most = _STEPS_IN_BATCHES if self.in_batches else _STEPS_TO_SET_ASIDE
        steps, size = 1 if at_least else most, self._episode_size(at_least)
        return list(
            forecast.conversation_calls(
                self.plan, block, self._usual_reply, tool_steps=steps, episode=size
            )
        )

    def _judge_calls(self, block: Block, *, at_least: bool) -> list[Expected]:
        judged = [feature for feature in self._unscored(block) if feature.judge_calls]
        a_turn = len(judged) if at_least else sum(feature.judge_calls for feature in judged)
        return list(forecast.judge_calls(block, a_turn, self._usual_reply))

    def _priced(self, expected: list[Expected]) -> Spend:
        own = self._prices.get("subject")  # it plays each role of a Task that no other was given
        prices = {group.role: self._prices.get(group.role, own) for group in expected}
        spends = forecast.spend_by_role(expected, self._usual_reply, prices)
        ends = self.caller.endpoints
        return total(
            replace(spend, cost=spend.cost * _SHARE_IN_BATCHES)
            if role in ends and ends[role].in_batches
            else spend
            for role, spend in spends.items()
        )

    def _room(self, expected: list[Expected], sent: int = 0) -> Spend:
        roles = {group.role for group in expected if group.calls}
        longest = [end for role, end in self.caller.endpoints.items() if role in roles]
        room = [Spend.of(0, Tokens(sent, output=end.reply_cap), end.price) for end in longest]
        room.append(NOTHING)
        return Spend(0, max(one.tokens for one in room), max(one.cost for one in room))

    def _episode_size(self, at_least: bool) -> EpisodeSize | None:
        """A guess must not keep the first block from starting."""
        size = (self._episodes and self._episodes.measured_size) or self.plan.episode_size
        return size.first_call() if size and at_least and size.basis == "assumed" else size

    def _unscored(self, block: Block) -> list[Feature]:
        has_grown = self.log.falls_short_of(block)
        return [f for f in self.features if has_grown or not self.log.is_scored(f, block)]


def _up_to_leaf(block: Block, leaves: int) -> Block:
    trunk = sum(slot.in_trunk for slot, _ in block.turns)
    return replace(block, turns=block.turns[: trunk + leaves])


# --------------------------------------------------------------------------------------------------
# Launching blocks in order, for as long as the stopping rule and the budget allow.
#
# Block k is ordered when the rule has seen exactly the blocks up to k - lookahead, or more only
# because it asked for nothing. So timing, concurrency and resuming never change the experiment.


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
        lookahead: int | None = None,
    ) -> None:
        """With no `rule`, it only scores the blocks that have already been played.

        `episodes` is the most scored turns that the run may ever begin. `lookahead` replaces the
        plan's.
        """
        self._worker = worker
        self._rule = rule
        self._on_block = on_block
        self._lookahead = lookahead or worker.plan.lookahead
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
        lookahead = 1 if index == self._settled_at else self._lookahead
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
        if (hold := budget.hold(worker.need(block))) is not None:
            return block, hold
        parts, worker.caller.rounds.is_ending = [block], True
        if self._rule and not worker.plan.task:  # a Task paces its own episodes
            ends = range(len(block.turns) - 1, worker.log.last_turn(block.index), -1)
            parts += [
                replace(block, turns=block.turns[:n]) for n in ends if block.turns[n - 1][0].leaf
            ]
        # In batches, to wait for what the running blocks leave over would cost a round.
        while True:
            for part in parts if worker.in_batches or not self._running else parts[:1]:
                if (hold := budget.hold(worker.need(part))) is not None:
                    return part, hold
            if not self._running:
                break
            await asyncio.wait(self._running, return_when=asyncio.FIRST_COMPLETED)
        # Tools can make the most five times the least. Alone, it can starve no other block.
        hold = budget.hold(worker.need(parts[-1], at_least=True))
        return None if hold is None else (parts[-1], hold)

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
