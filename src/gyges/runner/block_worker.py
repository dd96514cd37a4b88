"""Taking one block from wherever it stands to played and scored."""

from collections.abc import Sequence
from functools import partial

from gyges.calls.budget import Hold
from gyges.calls.caller import Caller
from gyges.experiment.blocks import Block
from gyges.experiment.inspect_task import EpisodeSize
from gyges.experiment.plan import Plan
from gyges.features.protocol import Feature
from gyges.features.user_function import UserFunction
from gyges.messages import Reply, Request
from gyges.results.usage import CallRole
from gyges.runner import forecast
from gyges.runner.delivery import DeliveryWatch
from gyges.runner.forking import play_block
from gyges.runner.leaves import EpisodePlayer
from gyges.runner.scoring import score_block
from gyges.store.block_log import BlockLog
from gyges.store.call_log import Place
from gyges.store.spend import NOTHING, Spend, Tokens, total

_STEPS_TO_SET_ASIDE = 5  # for a turn with simulated tools; few take more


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
        self._prices = {role: endpoint.price for role, endpoint in caller.endpoints.items()}
        self._prices.setdefault("judge", self._prices.get("subject"))  # a Task may grade itself
        self._replies, self._reply_tokens = caller.log.output_of("subject")

    def need(self, block: Block, *, at_least: bool = False) -> Spend:
        """What the rest of the block should cost, with room for one call at its worst.

        `at_least` is for a block in which no tool is called and no judge is asked twice.
        """
        assumed = forecast.assumed_reply_tokens(self.plan)
        reply = (self._reply_tokens + assumed) / (self._replies + 1)
        judged = [feature.judge_calls for feature in self._unscored(block) if feature.judge_calls]
        a_turn, steps = (len(judged), 1) if at_least else (sum(judged), _STEPS_TO_SET_ASIDE)
        expected = list(forecast.judge_calls(block, a_turn, reply))
        stored = 0
        if not self.log.is_played(block.index):
            size = self._episode_size(at_least)
            expected += forecast.conversation_calls(
                self.plan, block, reply, tool_steps=steps, episode=size
            )
            stored = self.caller.log.count(block.index)
        spends = forecast.spend_by_role(expected, reply, self._prices)
        if not spends:
            return NOTHING
        whole = total(spends.values())
        left = max(1, whole.calls - stored)
        rest = Spend(left, whole.tokens * left / whole.calls, whole.cost * left / whole.calls)
        longest = [end for role, end in self.caller.endpoints.items() if role in spends]
        room = [Spend.of(0, Tokens(output=end.reply_cap), end.price) for end in longest]
        return rest + Spend(0, max(one.tokens for one in room), max(one.cost for one in room))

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
        turns = self.log.turns(block, self.caller.log.calls_of(block.index))
        if not turns:
            play_leaf = partial(self._episodes.play, hold=hold) if self._episodes else None
            turns = await play_block(self.plan, block, ask, play_leaf)
            self.log.add_turns(block, turns)
            self._delivery.observe(turns)
        for feature in unscored:
            scores = await score_block(feature, block, turns, ask, self._specs.get(feature.name))
            self.log.add_scores(feature, block, scores)

    def _episode_size(self, at_least: bool) -> EpisodeSize | None:
        """A guess must not keep the first block from starting."""
        size = (self._episodes and self._episodes.measured_size) or self.plan.episode_size
        return size.first_call() if size and at_least and size.basis == "assumed" else size

    def _unscored(self, block: Block) -> list[Feature]:
        return [feature for feature in self.features if not self.log.is_scored(feature, block)]
