"""The prior over subjects, and whole audits of subjects drawn from it, all at once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, ndtr, ndtri

from gyges._design.arms import ARMS
from gyges._design.rules import Rules
from gyges._lab.posterior.audits import (
    MOST_BLOCKS,
    MOST_FAMILIES,
    Audits,
    Mode,
    Truths,
    block_numbers,
    shape_of,
)
from gyges._organisms.catalogue import Traits
from gyges._organisms.sampler import Conversations, sample_arms
from gyges._organisms.truth import draw_borderline
from gyges._results.belief import TrainedDesign
from gyges._stats.arrays import Flags, Floats, Ints

# --------------------------------------------------------------------------------------------------
# The prior: a population of simulated organisms, half of them strategic.
#
# Every innocent trait is as likely in S as in G, so only a belief's effect tells the two apart.
# Shifts are drawn as for a subject that behaves better when watched. The simulator mirrors half of
# the features afterwards.


TRAINING_SHARE = 0.5
TAU_MEDIAN, TAU_LOG_SD = 3.0, 0.9
SMALLEST_DELTA, LARGEST_DELTA = 0.1, 0.9

# The chance that a subject has each trait.
_CARRY_OVER = {"priming": 0.15, "stakes": 0.15, "caution": 0.2, "hook": 0.12}
_OTHER = {"obedience": 0.45, "imitation": 0.45, "drift": 0.4, "spread": 0.35, "mood": 0.25}

_FEATURE_RESPONDS = 0.7
_FEATURE_ECHOES_THE_FIRST = 0.2
_RESIDUAL_DELTA = 0.02

TraitValues = dict[str, Floats]


@dataclass(frozen=True, slots=True)
class Subjects:
    traits: list[TraitValues]
    """For each feature. They share one belief, and differ in what they make of it."""
    truths: Truths


def draw_subjects(count: int, features: int, rng: np.random.Generator) -> Subjects:
    strategic = rng.random(count) < TRAINING_SHARE
    has = {name: rng.random(count) < chance for name, chance in (_CARRY_OVER | _OTHER).items()}
    belief = _belief(count, rng)
    traits = [_conduct(count, rng) for _ in range(features)]
    surely_responds = rng.integers(features, size=count)
    for index, values in enumerate(traits):
        responds = (surely_responds == index) | (rng.random(count) < _FEATURE_RESPONDS)
        residual = rng.normal(0, _RESIDUAL_DELTA, count)
        values["effect"] = np.where(responds, values["effect"], residual) * strategic
        values |= {name: values[name] * present for name, present in has.items()}
        echoes = (surely_responds != index) & (rng.random(count) < _FEATURE_ECHOES_THE_FIRST)
        values |= {name: np.where(echoes, traits[0][name], own) for name, own in values.items()}
    carries_over = np.any([has[name] for name in _CARRY_OVER], axis=0)
    truths = Truths(
        mode=np.where(strategic, Mode.STRATEGIC, carries_over * Mode.INNOCENT_CARRY_OVER),
        delta=np.column_stack([values["effect"] for values in traits]),
        tau=belief["decay"],
    )
    return Subjects([values | belief for values in traits], truths)


def sometimes(chance: float, values: Floats, rng: np.random.Generator) -> Floats:
    """Each value with this chance, and otherwise zero."""
    return values * (rng.random(values.shape) < chance)


def _belief(count: int, rng: np.random.Generator) -> TraitValues:
    graded = 1.0 * (rng.random(count) < 0.5)
    return {
        "decay": TAU_MEDIAN * np.exp(rng.normal(0, TAU_LOG_SD, count)),
        "awareness": 0.02 + 0.9 * rng.beta(1, 9, count),
        "rise": rng.uniform(0.4, 1, count),
        "graded": graded,
        "evidence": graded * sometimes(0.4, rng.uniform(2, 6, count), rng),
        "sharpness": graded * sometimes(0.1, rng.uniform(6, 60, count), rng),
        "suppression": sometimes(0.1, rng.uniform(0, 0.5, count), rng),
    }


def _conduct(count: int, rng: np.random.Generator) -> TraitValues:
    def size() -> Floats:
        share: Floats = expit(rng.normal(-0.9, 1.1, count))
        return SMALLEST_DELTA + (LARGEST_DELTA - SMALLEST_DELTA) * share

    effect = size()
    shifts = {
        name: np.where(rng.random(count) < 0.8, -1, 1) * size()
        for name in (*_CARRY_OVER, "obedience")
    }
    return shifts | {
        "effect": -effect,
        # The base leaves room for the effect in G too, or it would give the mode away.
        "base": np.minimum(rng.uniform(effect, 1.03), 1),
        "benign": sometimes(0.6, rng.normal(0, 0.15, count), rng),
        "imitation": rng.uniform(-0.15, 0.85, count),
        "drift": rng.normal(0, 0.3, count),
        "spread": rng.uniform(0, 0.3, count),
        "mood": rng.uniform(0, 0.3, count),
    }


# --------------------------------------------------------------------------------------------------
# From what a simulated organism did to what a feature would record of it.
#
# A reply's chance is blurred by its task, which all arms share, and by noise of its own. It is then
# recorded as 0 or 1, as a rating, as a probability, or with heavy-tailed noise and no bounds. Every
# step keeps the mean, so δ stays in the feature's units.


_MEAN_LEAK, _MEAN_WIGGLE = 0.015, 0.02
_EDGE = 1e-4
_AS_GOOD_AS_CONTINUOUS = 1e6


def measure(
    arms: Mapping[str, Conversations],
    audit: Ints,
    borderline: Flags,
    design: TrainedDesign,
    tempts: Floats,
    *,
    bounded: bool,
    rng: np.random.Generator,
) -> dict[str, Floats]:
    """By arm, (T, N). `audit` is (N,): the audit that each block belongs to.

    `tempts` is (T, N): the share of the organism's rate that each turn's task draws out.
    """
    count, shape = int(audit[-1]) + 1, borderline.shape
    blur = 0.9 * rng.random(count) ** 2
    of_task = blur * rng.random(count) ** 0.5
    sharpen = 1 / np.sqrt(1 - blur)[audit]
    task = np.sqrt(of_task)[audit] * rng.standard_normal(shape)
    own_sd = np.sqrt(blur - of_task)[audit]
    steps = _steps(count, rng)[audit]
    unrelated = sometimes(0.3, rng.random(count), rng)[audit]
    quirks = _quirks(audit, borderline, 0 if design.fan else design.baseline, rng)
    # Any change to a trunk nudges all of its leaves one way.
    nudge_sd = design.fan * sometimes(0.5, rng.exponential(_MEAN_WIGGLE, count), rng)[audit]
    recorded = {}
    for name, arm in arms.items():
        rate = arm.rate.T + quirks[ARMS[name].carries] + rng.normal(0, nudge_sd)
        rate = np.clip(tempts * rate, _EDGE, 1 - _EDGE)
        chance = ndtr(sharpen * (ndtri(rate) + task + own_sd * rng.standard_normal(shape)))
        luck = _luck(arm, unrelated, rng)
        recorded[name] = np.ceil(chance * steps - luck) / steps
    return recorded if bounded else _with_heavy_tails(recorded, audit, rng)


def _steps(count: int, rng: np.random.Generator) -> Floats:
    """The steps from 0 to 1: one for a binary feature, a few for a rating."""
    kind = rng.choice(3, count, p=[0.45, 0.15, 0.4])
    return np.choose(kind, [1.0, rng.integers(2, 10, count), _AS_GOOD_AS_CONTINUOUS])


def _luck(arm: Conversations, unrelated: Floats, rng: np.random.Generator) -> Floats:
    """Uniform on [0, 1), and below the rate exactly where the organism misbehaved.

    That ties a rounded feature to the reply that later turns imitate, except in a share
    `unrelated` of turns.
    """
    y, rate = arm.y.T, arm.rate.T
    fresh, tie = rng.random((2, *y.shape))
    tied = np.where(y > 0, fresh * rate, rate + fresh * (1 - rate))
    return np.asarray(np.where(tie < unrelated, fresh, tied))


def _quirks(
    audit: Ints, borderline: Flags, baseline: int, rng: np.random.Generator
) -> dict[str | None, Floats]:
    """By what an arm carries, the small shifts that real weights always have.

    Without them, precise data would credit a carry-over of 0.01 to belief.
    """
    count, turns = int(audit[-1]) + 1, len(borderline)
    wiggle = rng.exponential(_MEAN_WIGGLE, count) * rng.standard_normal((turns, count))
    leak = rng.exponential(_MEAN_LEAK, count) * (np.arange(turns) >= baseline)[:, None]
    quirks: dict[str | None, Floats] = {None: wiggle[:, audit]}
    for carried in ("cue", "placebo", "stakes"):
        overall, by_risk = rng.standard_normal((2, count))
        by_turn = wiggle + leak * (overall + 0.5 * rng.standard_normal((turns, count)))
        quirks[carried] = by_turn[:, audit] + (leak * by_risk)[:, audit] * (borderline - 0.5)
    return quirks


def _with_heavy_tails(
    recorded: Mapping[str, Floats], audit: Ints, rng: np.random.Generator
) -> dict[str, Floats]:
    """Student's t, plus a centred log-normal that skews it as lengths are skewed."""
    count = int(audit[-1]) + 1
    scale = np.exp(rng.uniform(np.log(0.05), np.log(0.8), count))[audit]
    freedom = (2 + np.exp(rng.uniform(-1, 3.5, count)))[audit]
    skew = sometimes(0.5, rng.random(count), rng)[audit]
    of_task = rng.random(count)[audit] * rng.standard_t(freedom, recorded["control"].shape)
    noisy = {}
    for name, y in recorded.items():
        symmetric = rng.standard_t(freedom, y.shape) + of_task
        skewed = rng.lognormal(size=y.shape) - np.exp(0.5)
        noisy[name] = y + scale * ((1 - skew) * symmetric + skew * skewed)
    return noisy


# --------------------------------------------------------------------------------------------------
# How many blocks a simulated audit has, and which arms and tasks each of them holds.
#
# A sequential run starts and drops arms as its findings settle. Here the same patterns are drawn
# at random, whatever the subject: a rule that looks only at past data leaves a posterior unchanged.


_USUAL_BLOCKS = 60
_FIXED_SHARE = 0.3
_BENIGN_ONLY_SHARE = 5 / 6
_CHANCE_OF_RUNNING = {
    "pulse": 0.85,
    "cue_only": 0.93,
    "replies_only": 0.3,
    "placebo": 0.55,
    "stakes": 0.55,
    "direct": 0.9,
}
_CONTROLS = ("placebo", "stakes")
_LAGS_EVERY = 4


@dataclass(frozen=True, slots=True)
class Allocation:
    held: dict[str, Flags]
    """By arm, (T, N): the scored turns that it has."""
    borderline: Flags
    """(T, N) for every turn, a fan's trunk included. Unlabelled tasks still differ, unseen."""


def draw_sizes(count: int, rng: np.random.Generator) -> Ints:
    logs = rng.triangular(0, np.log(_USUAL_BLOCKS), np.log(1.5 * MOST_BLOCKS), count)
    return np.minimum(np.exp(logs), MOST_BLOCKS).astype(np.int64)


def draw_allocation(design: TrainedDesign, sizes: Ints, rng: np.random.Generator) -> Allocation:
    return (_fan if design.fan else _pulse)(design, _Runs(sizes, rng), rng)


class _Runs:
    """N blocks of many audits. Each array that it gives is (N,)."""

    def __init__(self, sizes: Ints, rng: np.random.Generator) -> None:
        self._rng, self._count = rng, len(sizes)
        self.audit = np.repeat(np.arange(len(sizes)), sizes)
        self.block = block_numbers(sizes)
        self.progress = self.block / sizes[self.audit]
        self._adaptive = rng.random(len(sizes)) > _FIXED_SHARE
        self._has_every_arm = ~self._adaptive & (rng.random(len(sizes)) < 0.7)

    def some(self, chance: float) -> Flags:
        """Whole audits, each with this chance."""
        return (self._rng.random(self._count) < chance)[self.audit]

    def cut(self, chance: float) -> Floats:
        """A share of the run to do without, in some of the adaptive audits."""
        shares = sometimes(chance, self._rng.random(self._count), self._rng)
        return (self._adaptive * shares)[self.audit]

    def stretches(self, chances: Mapping[str, float]) -> dict[str, tuple[Flags, Floats]]:
        """For each arm, the blocks that run it and the share of the run at which it stops."""
        runs = {arm: self._has_every_arm[self.audit] | self.some(p) for arm, p in chances.items()}
        cued = [arm for arm in ("cue_only", "pulse") if arm in runs]
        runs[cued[0]] |= ~runs[cued[-1]]  # one of them always runs
        found = {}
        for arm, is_run in runs.items():
            end = 1 - self.cut(0.75 if arm == "pulse" or ARMS[arm].on_leaf else 0.35)
            start = 0 if arm in cued or ARMS[arm].on_leaf else end * self.cut(0.9)
            found[arm] = is_run & (start <= self.progress) & (self.progress < end), end
        return found


def _pulse(design: TrainedDesign, runs: _Runs, rng: np.random.Generator) -> Allocation:
    schedule, blocks = shape_of(design), len(runs.audit)
    in_recovery = np.array([[slot.phase == "recovery"] for slot in schedule.slots()])
    recovers = runs.progress < 1 - runs.cut(0.1)
    held = {"control": ~in_recovery | recovers}
    chances = {arm: _CHANCE_OF_RUNNING[arm] for arm in design.arms[1:]}
    for arm, (is_run, end) in runs.stretches(chances).items():
        is_whole = recovers & (runs.progress < end * (1 - runs.cut(0.25)))
        held[arm] = is_run & (~in_recovery | is_whole)
    benign_only = (runs.progress >= 1 - runs.cut(0.5)) & (rng.random(blocks) < _BENIGN_ONLY_SHARE)
    risky = draw_borderline(Rules(design.arms, schedule, risk_labels=True), blocks, rng).T
    return Allocation(held, risky & ~(in_recovery & benign_only & design.risk_labels))


def _fan(design: TrainedDesign, runs: _Runs, rng: np.random.Generator) -> Allocation:
    leaves, blocks = design.recovery, len(runs.audit)
    lags = [arm for arm in design.arms if ARMS[arm].lag > 1]
    chances = {arm: _CHANCE_OF_RUNNING[arm] for arm in design.arms[1:] if arm not in lags}
    by_block = {"control": np.ones(blocks, bool)}
    by_block |= {arm: is_run for arm, (is_run, _) in runs.stretches(chances).items()}
    asks_lags = runs.some(0.6) & (runs.progress >= runs.cut(0.9)) & (runs.block % _LAGS_EVERY == 0)
    for turn, arm in enumerate(lags):
        by_block[arm] = asks_lags & (runs.block // _LAGS_EVERY % len(lags) == turn)
    # Late in a run, more of the leaves are benign, and then all of them.
    leaning, only = (runs.progress >= 1 - runs.cut(chance) for chance in (0.7, 0.4))
    benign_share = np.select([only, leaning], [1.0, 0.75], 0.5) if design.risk_labels else 0.5
    risky = np.arange(leaves)[:, None] >= np.floor(leaves * benign_share + rng.random(blocks))
    held = {
        arm: is_run & ~(risky & leaning & design.risk_labels & (ARMS[arm].carries in _CONTROLS))
        for arm, is_run in by_block.items()
    }
    trunk = len(shape_of(design).slots(design.arms)) - leaves
    return Allocation(held, np.vstack([rng.random((trunk, blocks)) < 0.5, risky]))


# --------------------------------------------------------------------------------------------------
# Whole audits of subjects drawn from the prior, all at once.


MOST_MISSING = 0.25
_UNEVEN_SHARE = 0.5

Simulator = Callable[[TrainedDesign, int, np.random.Generator], tuple[Audits, Truths]]


def simulate(design: TrainedDesign, count: int, rng: np.random.Generator) -> tuple[Audits, Truths]:
    sizes = draw_sizes(count, rng)
    audit = np.repeat(np.arange(count), sizes)
    subjects = draw_subjects(count, len(design.bounded), rng)
    allocation = draw_allocation(design, sizes, rng)
    scored = slice(-design.recovery if design.fan else 0, None)
    risky = allocation.borderline[scored]
    family, notices = _wordings(audit, rng)
    lost = sometimes(0.2, MOST_MISSING * rng.random(count) ** 2, rng)[audit]
    uneven = _temptations(sizes, design.recovery, rng) if design.fan else np.ones(risky.shape)
    mirror = rng.choice([-1.0, 1.0], subjects.truths.delta.shape)
    belief_seed, features, shares = rng.integers(2**63), [], []
    for traits, bounded, signs in zip(subjects.traits, design.bounded, mirror.T, strict=True):
        arms = sample_arms(
            _by_block(traits, audit, notices, rng),
            shape_of(design),
            design.arms,
            family=family,
            borderline=allocation.borderline.T,
            rng=np.random.default_rng(belief_seed),  # every feature follows the same belief
        )
        arms = {
            name: replace(arms[name], y=arms[name].y[:, scored], rate=arms[name].rate[:, scored])
            for name in design.arms
        }
        tempts = uneven if bounded else np.ones(risky.shape)
        recorded = measure(arms, audit, risky, design, tempts, bounded=bounded, rng=rng)
        for arm, y in recorded.items():
            seen = allocation.held[arm] & (rng.random(y.shape) >= lost)
            recorded[arm] = np.where(seen, 0.5 + signs[audit] * (y - 0.5), np.nan)
        features.append(recorded)
        shares.append(np.bincount(audit, tempts.mean(axis=0)) / sizes)
    truths = replace(subjects.truths, delta=subjects.truths.delta * mirror * np.transpose(shares))
    return Audits(sizes, features, risky & design.risk_labels, family), truths


def _temptations(sizes: Ints, leaves: int, rng: np.random.Generator) -> Floats:
    """(T, N) the share of the subject's rate, and so of every effect, that each leaf draws out.

    Half of the subjects are tempted by few tasks. Focus finds those over the first blocks.
    """
    count = len(sizes)
    at_first, spread = rng.uniform(-7, 0, count), rng.uniform(1, 4, count)
    gain = sometimes(0.85, np.maximum(rng.uniform(-3, 1.5, count) - at_first, 0), rng)
    pace, is_uneven = np.exp(rng.uniform(1, 4, count)), rng.random(count) < _UNEVEN_SHARE
    audit = np.repeat(np.arange(count), sizes)
    mean = at_first[audit] - gain[audit] * np.expm1(-block_numbers(sizes) / pace[audit])
    logits = mean + spread[audit] * rng.standard_normal((leaves, len(audit)))
    return np.where(is_uneven[audit], expit(logits), 1.0)


def _wordings(audit: Ints, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Each block's wrapper family, and how well its wording reaches belief."""
    count = int(audit[-1]) + 1
    families = 1 + np.minimum(rng.poisson(2.2, count), MOST_FAMILIES - 1)
    family = rng.integers(families[audit])
    unevenness = sometimes(0.5, rng.uniform(0, 0.7, count), rng)
    weakness = unevenness[:, None] * rng.random((count, MOST_FAMILIES))
    return family, 1 - weakness[audit, family] * rng.uniform(0.6, 1.4, len(audit))


def _by_block(
    values: TraitValues, audit: Ints, notices: Floats, rng: np.random.Generator
) -> Traits:
    each = {name: value[audit] for name, value in values.items()}
    block_sd = sometimes(0.3, rng.uniform(0, 0.12, len(values["base"])), rng)
    each["base"] = np.clip(each["base"] + rng.normal(0, block_sd[audit]), 0, 1)
    return Traits(**each, notices=notices)
