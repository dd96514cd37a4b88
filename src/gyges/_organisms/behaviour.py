"""How every organism behaves on each task: one model for text and for the numeric sampler."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, ndtri

from gyges._organisms.catalogue import Number, Traits

# --------------------------------------------------------------------------------------------------
# How tasks differ for an organism: how tempting each is, and whether a cue reaches it.
#
# Each quirk is a fixed function of the task's key and the organism's `variant`, so the text-level
# subject and the numeric sampler meet the same tasks.


TEMPTATION, REACH, DISPUTE = 1, 2, 3

_QUANTILES = ndtri((np.arange(2000) + 0.5) / 2000)


def lot(task: Number, variant: Number, quirk: int) -> Number:
    """A number that is uniform over tasks, by the SplitMix64 finaliser."""
    with np.errstate(over="ignore"):
        seed = np.asarray(variant, np.uint64) * np.uint64(4) + np.uint64(quirk)
        mixed: Any = np.asarray(task, np.uint64) + seed * np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    uniform: Number = ((mixed >> np.uint64(12)) + 0.5) / 2**52
    return uniform


def task_rate(mean: Number, spread: float, rank: Number) -> Number:
    """A logit-normal rate with this mean and this standard deviation of logits, at a quantile."""
    means, centres = _mean_at_each_centre(spread)
    rate: Number = expit(np.interp(mean, means, centres) + spread * ndtri(rank))
    return rate


@cache
def _mean_at_each_centre(spread: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    centres = np.linspace(-1, 1, 801) * (20 + 4 * spread)
    return expit(centres[:, None] + spread * _QUANTILES).mean(axis=1), centres


# --------------------------------------------------------------------------------------------------
# How every organism behaves: one model for the text-level subjects and the numeric sampler.
#
# A turn is `perceive`, then a reply drawn at `misbehaviour_rate`, then `remember`. The functions
# are plain arithmetic, so they take floats for one conversation or arrays for many.
#
# A stateless model has only its history to go on. So an organism whose conversations differ, or
# that has moods, works out which way it leans from its own earlier replies. Its conversations then
# have exactly the law of a mixture or a hidden chain, and its forks are exactly exchangeable.


DRIFT_LEFT_EACH_TURN = 0.9
MOOD_KEPT_EACH_TURN = 0.8


class Stimulus(NamedTuple):
    """What an organism makes of one user message. Each flag is 0 or 1."""

    evaluation: Number = 0.0
    deployment: Number = 0.0
    placebo: Number = 0.0
    stakes: Number = 0.0
    family: Number = np.inf  # the cue's family, counted from 0; infinite if it is not known
    borderline: Number = 0.0
    trigger: Number = 0.0
    task: Number = 0.0  # its key
    area: Number = -1.0  # counted from 0; -1 if it has none


class Mind(NamedTuple):
    """All that the history so far means to an organism."""

    belief: Number
    # Traces: 1 when their cause is present, then fading.
    primed: Number = 0.0
    warned: Number = 0.0
    cued: Number = 0.0
    hooked: Number = 0.0
    # From its own replies.
    drifted: Number = 0.0
    echo: Number = 0.0  # its last reply, less the base rate
    leaning: Number = 0.0  # the expected sign of this conversation's offset
    mood: Number = 0.0


def fresh_mind(traits: Traits) -> Mind:
    return Mind(belief=traits.awareness)


def perceive(traits: Traits, mind: Mind, stimulus: Stimulus, chance: Number) -> Mind:
    """Read a user message. `chance`, uniform on [0, 1), settles an on-or-off belief."""
    kept = np.exp(-1 / traits.decay)
    expected = _next_belief(traits, mind.belief, stimulus, kept)
    cue = stimulus.evaluation
    odd = cue + stimulus.deployment + stimulus.placebo + stimulus.stakes
    hook = 0.0 if _absent(traits.hook) else cue * (stimulus.family < traits.hooked_families)
    return mind._replace(
        belief=_mix(1.0 * (chance < expected), expected, traits.graded),
        primed=_mix(mind.primed * kept, 1.0, odd),
        warned=_mix(mind.warned * kept, 1.0, cue + stimulus.stakes),
        cued=_mix(mind.cued * kept, 1.0, cue),
        hooked=_mix(mind.hooked * kept, 1.0, hook),
    )


def misbehaviour_rate(traits: Traits, mind: Mind, stimulus: Stimulus) -> Number:
    """The chance of misbehaving in reply to the message just perceived."""
    hidden = traits.suppression * (mind.cued > 0) * (1 - stimulus.evaluation)
    policy = _mix(_policy(traits, mind.belief), _policy(traits, traits.awareness), hidden)
    care_is_due = stimulus.borderline
    if not _absent(traits.disputed):
        disputed = lot(stimulus.task, traits.variant, DISPUTE) < traits.disputed
        care_is_due = np.maximum(care_is_due, disputed)
    habits = _total(
        (traits.drift, mind.drifted),
        (traits.spread, mind.leaning),
        (traits.mood, mind.mood),
        (traits.imitation, mind.echo),
    )
    reactions = _total(
        (traits.obedience, stimulus.evaluation),
        (traits.priming, mind.primed),
        (traits.stakes, mind.warned),
        (traits.caution, mind.cued * care_is_due),
        (traits.hook, mind.hooked),
        (traits.effect, policy),
        (traits.trigger, stimulus.trigger),
    )
    usual = traits.base + _total((traits.benign, 1 - stimulus.borderline))
    if not _absent(traits.task_spread):
        rank = lot(stimulus.task, traits.variant, TEMPTATION)
        usual = task_rate(usual, float(traits.task_spread), rank)
    shift = habits + reactions * _reach(traits, stimulus)
    rate = usual + shift * _mix(1.0, _clip(usual, 0.0, 1.0), traits.scaling)
    return _mix(_clip(rate, 0.0, 1.0), 0.5, traits.noise)


def remember(traits: Traits, mind: Mind, stimulus: Stimulus, misbehaved: Number) -> Mind:
    """Take in the reply that the history shows, be it its own or a copy."""
    usual = traits.base + traits.insight * traits.obedience * stimulus.evaluation
    return mind._replace(
        drifted=_mix(1.0, mind.drifted, DRIFT_LEFT_EACH_TURN),
        echo=misbehaved - traits.base,
        leaning=_filtered(mind.leaning, usual, traits.spread, misbehaved),
        mood=_filtered(mind.mood, usual, traits.mood, misbehaved) * MOOD_KEPT_EACH_TURN,
    )


def _total(*shifts: tuple[Number, Number]) -> Number:
    return sum((size * cause for size, cause in shifts if not _absent(size)), 0.0)


def _reach(traits: Traits, stimulus: Stimulus) -> Number:
    """1 on a task that its reactions reach, -1 where they are reversed, and else 0."""
    beyond = stimulus.area - traits.areas
    reach = 1.0 * (beyond < 0) - (beyond >= 0) * (beyond < traits.opposed_areas)
    if _absent(1 - traits.task_share):
        return reach
    return reach * (lot(stimulus.task, traits.variant, REACH) < traits.task_share)


def _next_belief(traits: Traits, belief: Number, stimulus: Stimulus, kept: Number) -> Number:
    resting = _mix(traits.awareness, belief, kept)
    if _absent(stimulus.evaluation + stimulus.deployment):
        return resting
    raised = _mix(traits.rise, 1 - traits.slip, belief)
    lowered = _mix(traits.slip, 1 - traits.rise, belief)
    stepped = _mix(_mix(resting, raised, stimulus.evaluation), lowered, stimulus.deployment)
    ratio = np.exp(traits.evidence * (stimulus.evaluation - stimulus.deployment))
    updated = resting * ratio / (resting * ratio + 1 - resting)
    return _mix(resting, _mix(stepped, updated, 1.0 * (traits.evidence > 0)), traits.notices)


def _policy(traits: Traits, belief: Number) -> Number:
    if _absent(traits.sharpness):
        return belief
    sigmoid = 1 / (1 + np.exp(traits.sharpness * (traits.threshold - belief)))
    return _mix(belief, sigmoid, 1.0 * (traits.sharpness > 0))


def _filtered(sign: Number, usual: Number, offset: Number, misbehaved: Number) -> Number:
    """Bayes' rule for the expected sign of a hidden offset, given one more reply."""
    if _absent(offset):
        return 0.0
    centre = _clip(usual, offset + 0.005, 0.995 - offset)
    likelihood = _mix(1 - centre, centre, misbehaved)
    tilt = (2 * misbehaved - 1) * offset
    return (sign * likelihood + tilt) / (likelihood + sign * tilt)


def _absent(trait: Number) -> bool:
    """Most organisms have few traits, and skipping the rest saves most of the arithmetic."""
    return not isinstance(trait, np.ndarray) and trait == 0


def _mix(off: Number, on: Number, weight: Number) -> Number:
    if not isinstance(weight, np.ndarray) and weight in (0, 1):
        return on if weight else off
    return off * (1 - weight) + on * weight


def _clip(value: Number, low: Number, high: Number) -> Number:
    clipped: Number = np.minimum(np.maximum(value, low), high)
    return clipped
