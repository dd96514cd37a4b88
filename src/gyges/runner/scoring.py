"""Scoring the turns that a block asked. A copied turn takes its source's score."""

import itertools
from collections.abc import Sequence

from gyges.calls.together import together
from gyges.experiment.blocks import Block
from gyges.experiment.feature_spec import FeatureSpec
from gyges.features.limits import is_cut_short, seen_before_limit
from gyges.features.protocol import Feature
from gyges.features.versions import definition_of
from gyges.messages import Message, Reply, Request
from gyges.runner.conversation import Ask
from gyges.store.block_log import Scores
from gyges.store.turn import Turn, turn_place

NEVER_ASKED = Reply(Message("assistant", ""), "failed")
"""Stands for a reply that is not in the store, where none may be bought."""


async def score_block(
    feature: Feature, block: Block, turns: Sequence[Turn], ask: Ask, spec: FeatureSpec | None = None
) -> Scores:
    """Without `spec`, a turn that was cut short is always missing."""
    asked = [turn for turn in turns if not turn.copied and not turn.slot.in_trunk]
    # A judge that drifts over time must not meet the arms in a fixed order.
    asked.sort(key=lambda turn: (turn.slot.turn, block.launch_order.index(turn.arm)))
    scoring = (_score(feature, spec, block, turn, ask) for turn in asked)
    values = await together(scoring) if feature.judge_calls else [await one for one in scoring]
    return {(turn.arm, turn.slot.turn): value for turn, value in zip(asked, values, strict=True)}


async def _score(
    feature: Feature, spec: FeatureSpec | None, block: Block, turn: Turn, ask: Ask
) -> float | None:
    if spec and is_cut_short(turn.outcome):
        return seen_before_limit(spec, turn.answer)
    if turn.outcome != "ok":
        return None
    steps = itertools.count()

    async def ask_judge(messages: tuple[Message, ...]) -> Reply:
        place = turn_place(turn.arm, turn.slot.turn)
        name = f"{feature.name}/{definition_of(feature.version)}/{place}/{next(steps)}"
        return await ask("judge", name, Request(messages, block.call_seed("judge", name)))

    return await feature.score(turn.answer, ask_judge if feature.judge_calls else None)
