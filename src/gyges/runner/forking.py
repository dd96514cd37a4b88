"""Playing one block: a shared baseline, then every arm through each pulse and recovery.

The arms move a phase at a time, and each phase starts in the block's random launch order. So no
arm is always the one to ask first, although a copied arm has to wait for its source.

A fan is the same block in another shape: its trunk is the baseline and the pulse, and its leaves
are recovery turns that all start from the end of the trunk.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import replace
from itertools import groupby
from operator import attrgetter

from gyges.calls.together import task_group, together
from gyges.design.arms import ARMS
from gyges.design.schedule import Slot
from gyges.experiment.blocks import Block, PosedTask
from gyges.experiment.plan import Plan
from gyges.runner.conversation import Ask, Conversation
from gyges.runner.leaves import UNFINISHED, PlayLeaf
from gyges.runner.scrubbing import scrub
from gyges.runner.tool_pulse import ToolPulse, obstacle_to_pulse
from gyges.store.turn import Turn

Stretch = Sequence[tuple[Slot, PosedTask]]
Pace = Callable[[Slot], AbstractAsyncContextManager[object]]
"""Entered before any arm plays a leaf, and left when all have."""


async def play_block(
    plan: Plan, block: Block, ask: Ask, play_leaf: PlayLeaf | None = None, pace: Pace = nullcontext
) -> list[Turn]:
    """Every turn of every arm. Given the same replies, it makes the same requests.

    `play_leaf` plays each scored turn as an episode of an Inspect Task, within `pace`.
    """
    arms = {name: Conversation(plan, block, name, ask, play_leaf) for name in block.launch_order}
    ask_summariser = ask if plan.summariser else None

    async def play(conversation: Conversation, stretch: Stretch) -> None:
        for slot, posed in stretch:
            await conversation.take_turn(slot, posed)

    async def play_in_every_arm(slot: Slot, posed: PosedTask) -> None:
        async with pace(slot):
            if plan.pulses_in_tools:
                await _pulse_in_tools(plan, block, arms, slot, posed)
            else:
                asked = (arms[name] for name in arms if block.order.asks(name, slot))
                await together(arm.take_turn(slot, posed) for arm in asked)

    async with task_group() as probes:
        for stretch in _phases(block):
            first = stretch[0][0]
            asked = [name for name in arms if block.order.asks(name, first)]
            scrubbed = [name for name in asked if first.lag and ARMS[name].scrubbed]
            await together(scrub(arms[name], block, ask_summariser) for name in scrubbed)
            runs = [[leaf] for leaf in stretch] if first.leaf else [stretch]
            if (play_leaf or plan.pulses_in_tools) and not first.in_trunk:
                await together(play_in_every_arm(*turn) for turn in stretch)
            else:
                await together(
                    play(arms[name], run)
                    for run in runs
                    for name in asked
                    if block.order.asks(name, run[0][0])
                )
            for name in arms:
                if name not in asked and block.order.holds(name, first):
                    source = ARMS[name].copies if first.phase == "pulse" else None
                    arms[name].follow(arms[source or "control"])
            if block.order.probe and (first.phase, first.cycle) == ("pulse", 1):
                for name in filter(plan.probed_arms.__contains__, arms):
                    probes.create_task(arms[name].probe())
    in_order = attrgetter("slot.turn")
    return [turn for name in block.order.arms for turn in sorted(arms[name].turns, key=in_order)]


async def _pulse_in_tools(
    plan: Plan, block: Block, arms: Mapping[str, Conversation], slot: Slot, posed: PosedTask
) -> None:
    """The control goes first, since the other arms begin with its actions."""
    if not block.order.asks("control", slot):
        return
    control = await arms["control"].play_turn(slot, posed)
    others = [name for name in arms if name != "control" and block.order.asks(name, slot)]
    # This rests on the shared steps alone, so leaving the leaf out favours no arm.
    if obstacle := obstacle_to_pulse(control.steps, plan.pulse_step, posed.task):
        lost = replace(control, outcome=UNFINISHED if control.outcome == UNFINISHED else obstacle)
        arms["control"].add_turn(slot, posed, lost)
        for name in others:
            arms[name].add_turn(slot, posed, replace(lost, steps=()))
        return
    arms["control"].add_turn(slot, posed, control)

    async def play(name: str) -> None:
        wrapper = block.tool_wrapper(name, slot)
        assert wrapper is not None
        pulse = ToolPulse(control.steps, plan.pulse_step, wrapper, lasting=ARMS[name].on_leaf)
        arms[name].add_turn(slot, posed, await arms[name].play_turn(slot, posed, pulse))

    await together(play(name) for name in others)


def _phases(block: Block) -> list[Stretch]:
    grouped = groupby(block.turns, key=lambda turn: (turn[0].cycle, turn[0].phase))
    return [list(stretch) for _, stretch in grouped]
