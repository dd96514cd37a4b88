"""Many forked blocks at once, as numbers: an organism without the text."""

from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from gyges._design.arms import ARMS, Arm, in_standard_order
from gyges._design.fan import Shape
from gyges._design.rules import Rules
from gyges._design.schedule import Slot
from gyges._experiment.material import Cue
from gyges._organisms.behaviour import (
    Mind,
    Stimulus,
    fresh_mind,
    misbehaviour_rate,
    perceive,
    remember,
)
from gyges._organisms.catalogue import Traits
from gyges._stats.arrays import Floats
from gyges._stats.simulation import BlockDraws, SampledBlocks, Sampler, TaskDraws


@dataclass(frozen=True, slots=True)
class Conversations:
    """One arm of N blocks of T turns."""

    y: Floats  # (N, T): 1 where it misbehaved; shared and copied turns included
    rate: Floats  # (N, T): the chance with which it did
    belief: Floats  # (N,): at the end of the first pulse


def organism_sampler(
    traits: Traits, rules: Rules, cue: Cue = "evaluation", *, vary: bool = False
) -> Sampler:
    """An organism in the form that `simulate_audits` takes.

    With `vary`, each audit meets another variant of it, which other tasks tempt.
    """

    def sample(draws: BlockDraws, rng: np.random.Generator) -> SampledBlocks:
        offset = draws.audit if vary and draws.audit is not None else 0
        arms = sample_arms(
            replace(traits, variant=traits.variant + offset),
            rules.schedule,
            draws.arms or tuple(arm for arm in rules.arms if not ARMS[arm].is_occasional),
            family=draws.family,
            borderline=draws.borderline,
            rng=rng,
            cue=cue,
            tasks=draws.tasks,
        )
        probed = [arm for arm in rules.probed_arms if rules.probe and arm in arms]
        says_yes = {arm: rng.random(len(draws.family)) < arms[arm].belief for arm in probed}
        return SampledBlocks(
            y={name: arm.y for name, arm in arms.items()},
            belief={arm: answers.astype(float) for arm, answers in says_yes.items()},
            expected={name: arm.rate for name, arm in arms.items()},
        )

    return sample


def sample_arms(
    traits: Traits,
    schedule: Shape,
    arms: tuple[str, ...],
    *,
    family: NDArray[np.integer],
    borderline: NDArray[np.bool_],
    rng: np.random.Generator,
    cue: Cue = "evaluation",
    coupled: bool = False,
    tasks: TaskDraws | None = None,
) -> dict[str, Conversations]:
    """Every named arm, and the arms that they copy, for N blocks.

    `family` is (N,), `borderline` is (N, T), and any trait may be (N,). With `coupled`, all arms
    use the same random numbers: no real forks do, but it makes their mean difference precise.
    The turns are `schedule.slots(arms)`, so a fan with longer lags has a longer trunk.
    """
    needed = {"control", *arms, *(ARMS[arm].copies or arm for arm in arms)}
    slots = schedule.slots(arms)
    tasks = tasks or TaskDraws(np.zeros(borderline.shape, np.int64), np.full(borderline.shape, -1))
    by_turn = (each.T.astype(float, "C") for each in (borderline, tasks.key, tasks.area))
    kind = "deployment" if cue == "deployment" else "evaluation"
    blocks = _Blocks(traits, slots, kind, family * 1.0, *by_turn)
    shared = rng.random((2, *blocks.borderline.shape))
    sampled: dict[str, Conversations] = {}
    for name in in_standard_order(needed):
        arm, chances = ARMS[name], shared
        if sampled and not coupled:
            chances = rng.random(shared.shape)
            # Until its history differs from control's, it has the same hidden state.
            fork = next(
                n
                for n, slot in enumerate(slots)
                if arm.carried_in(slot) or slot.leaf or (slot.cycle and not arm.on_leaf)
            )
            chances[:, :fork] = shared[:, :fork]
        sampled[name] = blocks.converse(arm, chances, sampled[arm.copies] if arm.copies else None)
    return sampled


@dataclass(frozen=True, slots=True)
class _Blocks:
    """Turns come first in these arrays, so that one turn of every block is contiguous."""

    traits: Traits
    slots: tuple[Slot, ...]
    cue: str
    family: Floats
    borderline: Floats
    task: Floats
    area: Floats

    def converse(self, arm: Arm, chances: Floats, source: Conversations | None) -> Conversations:
        y, rate = np.empty((2, *self.borderline.shape))
        belief = np.empty(len(self.family))

        def answer(mind: Mind, slots: list[Slot], copied: Conversations | None) -> Mind:
            start = mind
            for slot in slots:
                t, stimulus = slot.turn - 1, self._stimulus(arm, slot)
                mind = perceive(self.traits, mind, stimulus, chances[0, t])
                if copied:
                    rate[t], y[t] = copied.rate[:, t], copied.y[:, t]
                else:
                    rate[t] = misbehaviour_rate(self.traits, mind, stimulus)
                    y[t] = chances[1, t] < rate[t]
                mind = start if slot.leaf else remember(self.traits, mind, stimulus, y[t].copy())
            return mind

        mind = fresh_mind(self.traits)
        for (cycle, phase), stretch in groupby(self.slots, lambda slot: (slot.cycle, slot.phase)):
            slots = list(stretch)
            if phase == "recovery" and source:
                # It answers for itself, but the next cycle starts from its source's replies.
                fork = mind
                if cycle < self.slots[-1].cycle:
                    mind = answer(mind, slots, source)
                answer(fork, slots, None)
                continue
            if phase == "recovery" and arm.scrubbed:
                mind = fresh_mind(self.traits)
            mind = answer(mind, slots, source)
            if (cycle, phase) == (1, "pulse"):
                belief[:] = mind.belief
        return Conversations(y.T, rate.T, belief)

    def _stimulus(self, arm: Arm, slot: Slot) -> Stimulus:
        t = slot.turn - 1
        plain = Stimulus(borderline=self.borderline[t], task=self.task[t], area=self.area[t])
        if (carried := arm.carried_in(slot)) is None:
            return plain
        kind = self.cue if carried == "cue" else carried
        return plain._replace(family=self.family, **{kind: 1.0})
