"""How one run differs from another: in the control's mean, and in each effect of the cue.

Focus gives each run its own tasks, so two runs of one model can have different means. Askings are
therefore matched, and `evidence.py` tests the pairs. The j-th time that a run asked a task pairs
with the j-th time that the other did. Given the other run, that choice rests on a run's own past
alone, so the pairs of two equal models have a mean of zero.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gyges._design.contrasts import FIRST_LINE, Contrast, measurable
from gyges._design.rules import Rules
from gyges._stats.arrays import Flags, Floats, Ints, Range, ratio
from gyges._stats.differences import pairs_of
from gyges._stats.evidence import (
    FILLS,
    LEAST,
    MOST,
    OBSERVED,
    ON_BLOCKS,
    Pairs,
    Sample,
    Split,
    Sums,
    Testing,
    last_rejected,
    look_tail,
    score,
    sums_by_block,
)
from gyges._stats.panel import Panel

CONTROL = "control"
_WEIGHTS = {CONTROL: 0.41, "direct": 0.41, "hysteresis": 0.13, "persistence": 0.05}
_WORST_FOR_BEST = [*range(LEAST), MOST, LEAST]


@dataclass(frozen=True)
class Run:
    """Both runs number their shared tasks alike, and any other task is -1."""

    panel: Panel
    rules: Rules
    looks: Sequence[tuple[float, Panel]] = ()
    """As `measure` takes them."""
    is_from_logs: bool = False
    """Whether earlier logs had a part in which tasks it asked first."""

    @property
    def anytime(self) -> float:
        return self.rules.anytime if self.rules.blocks is None else 0.0

    @property
    def look(self) -> float:
        """Of all that it keeps for looks, the share of the one at which it stands."""
        if self.rules.blocks is not None:
            return 1.0
        is_at_one = self.looks and self.looks[-1][1] is self.panel
        return self.looks[-1][0] / (1 - self.anytime) if is_at_one else 0.0

    def at_look(self, number: int) -> "Run":
        looks = self.looks[: number + 1]
        return replace(self, panel=looks[-1][1], looks=looks) if looks else self

    def has_asked(self, name: str) -> bool:
        return bool(self.panel.held[_contrast(name, self.rules).arms[0]].any())

    @cached_property
    def tasks(self) -> Ints:
        """(block, turn), and -1 where control was asked none that is shared."""
        return np.where(self.panel.held[CONTROL], self.panel.task, -1)


class Bounded(NamedTuple):
    """With the feature scaled to run from 0 to 1. An absent limit is infinite."""

    estimate: float
    low: float
    high: float


class Side(NamedTuple):
    """One run, on the askings that were compared."""

    figure: Bounded
    control: float
    askings: int


@dataclass(frozen=True)
class Change:
    """The later run's figure against the first's."""

    pairs: "_Matched"
    split: Split
    level: float
    """This question's part of `whole_level`."""
    whole_level: float

    @property
    def p(self) -> float:
        return self.pairs.sample(-1, 1, self.split).p

    @cached_property
    def difference(self) -> Bounded:
        return self.pairs.sample(-1, 1, self.split).figure(self.level)

    @property
    def furthest(self) -> float:
        """From zero, that the difference could be with each missing value at its worst."""
        worst = self.pairs.sample(-1, 1, self.split, (OBSERVED, LEAST, MOST)).limits(self.level)
        return max(-worst[0], worst[1], -self.difference.low, self.difference.high)

    @cached_property
    def size(self) -> Bounded:
        """|b| - |a|, which is the smaller of |b - a| and |b + a|, with the sign of their product.

        A change of size needs both to be shown, so the sum needs no share of the level.
        """
        total = self.pairs.sample(1, 1, self.split).figure(self.whole_level)
        sizes = np.minimum.outer(np.abs(self.difference), np.abs(total))
        sizes *= np.outer(np.sign(self.difference), np.sign(total))
        sizes = sizes.clip(-1, 1) if self.pairs.has_range else sizes
        return Bounded(*(float(each) + 0.0 for each in (sizes[0, 0], sizes.min(), sizes.max())))

    @property
    def ratio(self) -> Range:
        """Fieller's interval: each r for which `later - r first` could have a mean of zero."""

        def surplus(angle: float) -> float:
            sample = self.pairs.sample(-math.sin(angle), math.cos(angle), self.split)
            return math.log(self.level / sample.p)

        if surplus(math.pi / 2) <= 0:
            return -math.inf, math.inf
        middle = math.atan(self.sides[1].figure.estimate / self.sides[0].figure.estimate)
        low = last_rejected(surplus, -math.pi / 2, middle)
        high = -last_rejected(lambda angle: surplus(-angle), -math.pi / 2, -middle)
        return math.tan(low), math.tan(high)

    @cached_property
    def sides(self) -> list[Side]:
        return [
            Side(
                self.pairs.sample(1 - run, run, self.split).figure(self.whole_level),
                float(np.nanmean(self.pairs.reference[run, OBSERVED])),
                self.pairs.askings[run],
            )
            for run in (0, 1)
        ]


def questions(first: Rules, later: Rules) -> dict[str, float]:
    """What both designs can measure, each with its share of the level."""
    names = [CONTROL, *(n for n in FIRST_LINE if n in measurable(first) and n in measurable(later))]
    return {name: _WEIGHTS[name] / sum(_WEIGHTS[each] for each in names) for name in names}


def split_between(first: Run, later: Run) -> Split:
    """The shares of all pairs of looks add up to less than 1, whichever run is extended.

    Two first looks have a first look's share. Two later ones have half of theirs if they are
    equally late, and all the unequal pairs share the other half.
    """
    anytime, (least, most) = max(first.anytime, later.anytime), sorted((first.look, later.look))
    if most < 1 and least < 0.5:
        least *= 0.5 if math.isclose(least, most) else most / 4
    return Split(anytime, (1 - anytime) * least)


def change_between(
    first: Run, later: Run, name: str, level: float, *, same_draws: bool
) -> Change | None:
    """In one of the `questions`, which share `level`. None if no readable askings match."""
    own_level, split = (
        level * questions(first.rules, later.rules)[name],
        split_between(first, later),
    )
    # As within one run, what a look has shown keeps that look's share.
    for number in range(max(len(first.looks), len(later.looks)) - 1 if split.look else 0):
        then = first.at_look(number), later.at_look(number)
        earlier, seen = split_between(*then), _Matched.of(*then, name, same_draws=same_draws)
        if seen and earlier.look > split.look and seen.sample(-1, 1, earlier).p <= own_level:
            split = earlier
    pairs = _Matched.of(first, later, name, same_draws=same_draws)
    return Change(pairs, split, own_level, level) if pairs else None


class _Askings(NamedTuple):
    """One run's, of one contrast, in order. The first two are (fill, asking)."""

    gap: Floats
    reference: Floats
    block: Ints
    task: Ints
    risk: Ints
    is_first: Flags
    """The run had not asked that task before, so no reply to it had a part in the choice."""


def _askings(run: Run, name: str, ends: Range, *, whole_blocks: bool) -> _Askings:
    """The turns of a pulse design depend on each other, so it gives whole phases or first turns."""
    rules, panel, contrast = run.rules, run.panel, _contrast(name, run.rules)
    turns = (run.tasks >= 0) & (panel.weight[contrast.phase] > 0)
    if rules.chains_turns and not whole_blocks:
        turns &= np.cumsum(panel.weight[contrast.phase] > 0, axis=-1) == 1
    whole, finished = (
        pairs_of(each.within(turns), contrast, rules, ends) for each in (panel, panel.finished())
    )
    block, place = np.nonzero(~np.isnan(whole.gap[-1]))

    def by_fill(values: Floats, observed: Floats) -> Floats:
        values = np.broadcast_to(values[:, block, place], (FILLS, len(block))).copy()
        values[OBSERVED] = observed[OBSERVED, block, place]
        return values

    gap, reference = by_fill(whole.gap, finished.gap), by_fill(whole.reference, finished.reference)
    place = place if rules.is_fan else turns.argmax(axis=1)[block]
    is_first = _occurrence(run.tasks.ravel()).reshape(turns.shape)[block, place] == 0
    task = run.tasks[block, place] * (not whole_blocks)
    risk = (panel.benign + 2 * panel.borderline)[block, place]
    return _Askings(reference if name == CONTROL else gap, reference, block, task, risk, is_first)


def _contrast(name: str, rules: Rules) -> Contrast:
    if name != CONTROL:
        return measurable(rules)[name]
    return Contrast(name, "", ((CONTROL, 1.0),), "recovery" if rules.schedule.recovery else "pulse")


def _occurrence(kinds: Ints) -> Ints:
    order = np.argsort(kinds, kind="stable")
    occurrence = np.empty_like(order)
    occurrence[order] = np.arange(len(kinds)) - np.searchsorted(kinds[order], kinds[order])
    return occurrence


def matched(first: Ints, later: Ints) -> tuple[Ints, Ints]:
    """The places of the earliest of each kind, as many in one as in the other, and in pairs."""
    most = max(len(first), len(later))
    keys = (kinds * most + _occurrence(kinds) for kinds in (first, later))
    _, ours, theirs = np.intersect1d(*keys, assume_unique=True, return_indices=True)  # type: ignore[call-overload]
    return ours, theirs


def _matched_places(runs: Sequence[Run], askings: Sequence[_Askings]) -> list[Ints]:
    """A task that only one run reached pairs with one of like risk that only the other reached.

    Neither run knew anything of them when it drew them, so they could as well have been swapped.
    """
    places = list(matched(askings[0].task, askings[1].task))
    if any(run.is_from_logs for run in runs):
        return places
    alone = [
        np.flatnonzero(own.is_first & ~np.isin(own.task, other.tasks))
        for own, other in zip(askings, reversed(runs), strict=True)
    ]
    alike = matched(askings[0].risk[alone[0]], askings[1].risk[alone[1]])
    return [np.append(places[n], alone[n][alike[n]]) for n in (0, 1)]


def _pair_numbers(run: Run, askings: _Askings, places: Ints, *, same_draws: bool) -> Ints:
    """Of each asking, or -1. Where no reply chose them, spare ones join their task's pairs."""
    numbers = np.full(len(askings.task), -1)
    numbers[places] = np.arange(len(places))
    # A fan that draws its leaves at random would spread each pair over too many blocks.
    if same_draws or run.rules.focus or (run.rules.is_fan and not run.rules.epochs):
        return numbers
    order = np.argsort(askings.task[places], kind="stable")
    start, end = (
        np.searchsorted(askings.task[places][order], askings.task, side)
        for side in ("left", "right")
    )
    spare = (numbers < 0) & (end > start)
    turn = _occurrence(askings.task)[spare] % (end - start)[spare]
    numbers[spare] = order[start[spare] + turn]
    return numbers


@dataclass(frozen=True)
class _Matched:
    """Axes are (run, fill, pair), and for the blocks (run, pair)."""

    gap: Floats
    reference: Floats
    block: Ints
    askings: list[int]
    n: int
    tasks: int
    has_range: bool
    by_block: bool

    @classmethod
    def of(cls, first: Run, later: Run, name: str, *, same_draws: bool) -> "_Matched | None":
        runs, rules = (first, later), first.rules
        seen = np.concatenate([np.ravel(run.panel.extremes()) for run in runs])
        ends = rules.value_range or (float(np.fmin.reduce(seen)), float(np.fmax.reduce(seen)))
        whole_blocks = rules.chains_turns and rules.schedule == later.rules.schedule
        askings = [_askings(run, name, ends, whole_blocks=whole_blocks) for run in runs]
        places = (
            list(matched(askings[0].task, askings[1].task))
            if whole_blocks
            else _matched_places(runs, askings)
        )
        numbers = [
            _pair_numbers(*each, same_draws=same_draws)
            for each in zip(runs, askings, places, strict=True)
        ]
        sides = list(zip(askings, numbers, strict=True))
        gap = np.array([_means(own.gap, pair) for own, pair in sides])
        reference = np.array([_means(own.reference, pair) for own, pair in sides])
        is_read = ~np.isnan(gap[:, OBSERVED]).any(axis=0)
        if not is_read.any():
            return None
        gap[:, OBSERVED, ~is_read] = reference[:, OBSERVED, ~is_read] = np.nan
        used = [(pair >= 0) & is_read[pair] & ~np.isnan(own.gap[OBSERVED]) for own, pair in sides]
        tasks = [
            run.tasks[own.block[kept]].ravel() if whole_blocks else own.task[kept]
            for run, own, kept in zip(runs, askings, used, strict=True)
        ]
        return cls(
            gap,
            reference,
            np.array([own.block[at] for own, at in zip(askings, places, strict=True)]),
            [int(kept.sum()) for kept in used],
            int(is_read.sum()),
            len(np.setdiff1d(np.concatenate(tasks), -1)),
            has_range=rules.value_range is not None,
            by_block=rules.is_fan or later.rules.is_fan,
        )

    def sample(
        self, of_first: float, of_later: float, split: Split, fills: Sequence[int] = range(LEAST)
    ) -> "_OverBlocks":
        """Of a weighted sum of the two runs' values, under three readings of the missing ones."""
        terms = zip((of_first, of_later), self.gap, strict=True)
        gap = np.sum([w * (own[_WORST_FOR_BEST] if w < 0 else own) for w, own in terms], axis=0)
        gap = np.where(np.abs(gap) < 1e-12, 0, gap)[list(fills)]
        if np.array_equal(gap, gap[[OBSERVED] * len(gap)]):
            gap = gap[:1]
        pairs = Pairs(gap[..., None], 0 * gap[..., None])
        tally = sums_by_block(pairs).sum(axis=1)
        blocks = self.block[[n for n, weight in enumerate((of_first, of_later)) if weight]]
        tally[:, Sums._fields.index("blocks") :] = [_block_sums(each, blocks) for each in gap]
        reach = abs(of_first) + abs(of_later) if self.has_range else None
        test = Testing(reach, margin=0, by_block=self.by_block, shares=tuple(ON_BLOCKS))
        return _OverBlocks(test, split, tally, pairs)


def _means(values: Floats, pair: Ints) -> Floats:
    """(fill, pair), from (fill, asking) and each asking's pair."""
    values, pair = values[:, pair >= 0], pair[pair >= 0]
    totals, counts = (
        np.array([np.bincount(pair, fill) for fill in each], float)
        for each in (np.nan_to_num(values), ~np.isnan(values))
    )
    return ratio(totals, counts)


def _block_sums(values: Floats, blocks: Ints) -> Floats:
    """The last four `Sums`, where pairs that share a block of either run may lean together.

    That is the two-way clustering of Cameron, Gelbach and Miller (2011, "Robust inference with
    multiway clustering"), with as many blocks as would hold these pairs if they were all alike.
    """
    seen = ~np.isnan(values)

    def within(labels: Ints) -> Floats:
        number = np.unique(labels[seen], return_inverse=True)[1]
        total, size = np.bincount(number, values[seen]), np.bincount(number)
        return np.array([total @ total, total @ size, size @ size])

    ours, theirs = blocks[0], blocks[-1]
    sums = within(ours) + within(theirs) - within(ours * (theirs.max() + 1) + theirs)
    return np.append(seen.sum() ** 2 / sums[-1], sums)


class _OverBlocks(Sample):
    def kinds_of_tail(self, sign: int, above: float) -> tuple[float, float]:
        """Bets on leaves take the trunks and wordings as drawn, and the other run drew its own. So
        they may claim no more than the score test, which allows for that.

        Ten blocks can miss a wording that matters, so the degrees of freedom are halfway, in
        ratio, from Satterthwaite's to the blocks' own.
        """
        by_bets, at_look = super().kinds_of_tail(sign, above)
        if self.test.by_block:
            sums = Sums.of(self.tally)
            z, degrees = score(sums, self.test, sign, above)
            at_look = float(look_tail(z, np.sqrt(degrees * np.maximum(sums.blocks - 1, 1))).max())
        return max(by_bets, at_look), at_look

    @property
    def p(self) -> float:
        """Two-sided, that the mean is zero."""
        tails = (self.split.joined(*self.kinds_of_tail(sign, 0.0)) for sign in (1, -1))
        return min(1.0, 2 * float(min(tails)))

    def figure(self, level: float) -> Bounded:
        low, high = self.limits(level)
        return Bounded(self.mean, min(low, self.mean) + 0.0, max(high, self.mean) + 0.0)
