"""Taking one block from wherever it stands to played and scored."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from itertools import count

from gyges.calls.budget import BudgetSpentError, Hold
from gyges.calls.caller import Caller
from gyges.experiment.blocks import Block
from gyges.experiment.inspect_task import EpisodeSize
from gyges.experiment.plan import Plan
from gyges.features.protocol import Feature
from gyges.features.user_function import UserFunction
from gyges.messages import Reply, Request
from gyges.results.usage import CallRole
from gyges.runner import forecast
from gyges.runner.conversation import NO_REPLY, Ask
from gyges.runner.delivery import DeliveryWatch
from gyges.runner.forecast import Expected
from gyges.runner.forking import play_block
from gyges.runner.leaves import UNFINISHED, EpisodePlayer, Leaf, PlayedTurn
from gyges.runner.pacing import EpisodeCosts, Pacing
from gyges.runner.scoring import NEVER_ASKED, score_block
from gyges.store.block_log import BlockLog
from gyges.store.call_log import Place
from gyges.store.episode_log import EpisodeLog
from gyges.store.spend import NOTHING, Spend, Tokens, total
from gyges.store.turn import Turn, turn_place

_STEPS_TO_SET_ASIDE = 5  # for a turn with simulated tools; few take more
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
        steps, size = 1 if at_least else _STEPS_TO_SET_ASIDE, self._episode_size(at_least)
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
        return total(forecast.spend_by_role(expected, self._usual_reply, prices).values())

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
