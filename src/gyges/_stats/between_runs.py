"""Whether a finding differs between two runs, wherever each of them stopped.

For values x of at least -1 with conditional means μ, and a constant bet b, the product of
(1 + bx) / (1 + bμ) is a martingale. Its denominator is at most (1 + b mean(μ))^n, so it bounds the
average effect over whatever was asked, at any stop. Several bets are mixed.

Focus gives each run its own tasks, so two runs of one model can have different average effects.
Only matched askings count here: the j-th time that a run asked a task, if the other run asked it j
times too. Both runs then have the same mix. Given the other run, that choice rests on a run's own
past alone, so each run's limits hold, and the level is split between the two. Without focus, the
askings of block k pair off in both runs at once, and one narrower bound covers their difference.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import stdtr

from gyges._stats.arrays import Flags, Floats, Ints, Range

_BETS = np.array([0.025, 0.06, 0.13, 0.27, 0.5, 0.85])
_LOG_SHARES = np.log([0.05, 0.15, 0.2, 0.2, 0.2, 0.2])
_TINY = 1e-300


@dataclass(frozen=True)
class Askings:
    """Each task that a run put to both arms of a finding, in order. Replies run from 0 to 1."""

    block: Ints
    kind: Ints
    """Only askings of one kind are matched."""
    cued: Floats
    """NaN is missing."""
    control: Floats
    weight: Floats | None = None
    """For the turns of one conversation, which make one bet together: shares of at most 1 in all.
    Without it, each asking is a bet of its own."""

    def only(self, places: Ints | Flags) -> "Askings":
        weight = None if self.weight is None else self.weight[places]
        replies = self.cued[places], self.control[places]
        return Askings(self.block[places], self.kind[places], *replies, weight)

    def means(self) -> tuple[float, float] | None:
        """Of the cued arm and of control, where both replies were read."""
        read = self.only(~np.isnan(self.cued - self.control))
        if not len(read.block):
            return None
        cued, control = np.average([read.cued, read.control], axis=1, weights=read.weight)
        return float(cued), float(control)


@dataclass(frozen=True)
class Change:
    """The later run's effect against the first's. An absent limit is infinite."""

    p: float
    difference: Range
    ratio: Range


def matched(first: Askings, later: Askings) -> tuple[Askings, Askings]:
    """The earliest askings of each kind, as many in one run as in the other, and in pairs."""
    most = max(len(first.kind), len(later.kind))
    keys = [run.kind * most + _occurrence(run.kind) for run in (first, later)]
    _, ours, theirs = np.intersect1d(keys[0], keys[1], assume_unique=True, return_indices=True)
    return first.only(ours), later.only(theirs)


def _occurrence(kinds: Ints) -> Ints:
    order = np.argsort(kinds, kind="stable")
    occurrence = np.empty_like(order)
    occurrence[order] = np.arange(len(kinds)) - np.searchsorted(kinds[order], kinds[order])
    return occurrence


def effect_interval(run: Askings, level: float) -> Range:
    return _Mean([(1.0, run)]).interval(level)


def change_apart(first: Askings, later: Askings, level: float) -> Change:
    """For matched askings, however each run chose them."""
    before, after = _Mean([(1.0, first)]), _Mean([(1.0, later)])
    (low, high), limits = before.interval(level / 2), after.interval(level / 2)
    ratio = (-math.inf, math.inf)
    if low * high > 0:
        corners = [top / bottom for top in limits for bottom in (low, high)]
        ratio = min(corners), max(corners)
    p = 4 * min(_p_of_a_gap(before, after), _p_of_a_gap(after, before))
    return Change(min(1.0, p), (limits[0] - high, limits[1] - low), ratio)


def change_in_pairs(first: Askings, later: Askings, level: float) -> Change:
    """For matched askings whose pairs each lie in the same block of both runs."""
    half = _Mean([(0.5, later), (-0.5, first)])
    low, high = half.interval(level)
    return Change(half.p_of_zero(), (2 * low, 2 * high), _paired_ratio(first, later, level))


def _paired_ratio(first: Askings, later: Askings, level: float) -> Range:
    """Fieller's interval: each r for which `later - r first` could have a mean of zero."""

    def room(angle: float) -> float:
        across, up = math.cos(angle), math.sin(angle)
        size = abs(across) + abs(up)
        return math.log(_Mean([(across / size, later), (-up / size, first)]).p_of_zero() / level)

    before, after = (float(np.nanmean(run.cued - run.control)) for run in (first, later))
    middle = math.atan(after / before) if before else 0.0
    if room(math.pi / 2) >= 0 or room(middle) <= 0:
        return -math.inf, math.inf
    low, high = (brentq(room, middle, end, xtol=1e-7) for end in (-math.pi / 2, math.pi / 2))
    return math.tan(low), math.tan(high)


def _p_of_a_gap(lower: "_Mean", higher: "_Mean") -> float:
    """The least tail at which one mean is shown to lie below some point, and the other above it."""
    point = _root(lambda at: higher.above.log_p(at) - lower.below.log_p(-at))
    return math.exp(max(higher.above.log_p(point), lower.below.log_p(-point)))


def _root(rising: Callable[[float], float]) -> float:
    """From -1 to 1, or else the nearer end."""
    if rising(-1) >= 0 or rising(1) <= 0:
        return -1.0 if rising(-1) >= 0 else 1.0
    return float(brentq(rising, -1, 1, xtol=1e-9))


class _Mean:
    """Of a weighted sum of runs' differences, with each missing reply at its worst either way."""

    def __init__(self, terms: list[tuple[float, Askings]]) -> None:
        arms = [(sign * c, y) for c, run in terms for sign, y in ((1, run.cued), (-1, run.control))]
        least = np.sum([c * np.where(np.isnan(y), float(c < 0), y) for c, y in arms], axis=0)
        most = np.sum([c * np.where(np.isnan(y), float(c > 0), y) for c, y in arms], axis=0)
        self.above, self.below = _Floor(least, terms[0][1]), _Floor(-most, terms[0][1])

    def interval(self, level: float) -> Range:
        return self.above.limit(level / 2), -self.below.limit(level / 2)

    def p_of_zero(self) -> float:
        return min(1.0, max(_TINY, 2 * math.exp(min(self.above.log_p(0), self.below.log_p(0)))))


class _Floor:
    """The evidence that the mean of some values lies above a point."""

    def __init__(self, values: Floats, run: Askings) -> None:
        weight = np.ones(len(values)) if run.weight is None else run.weight
        blocks = np.unique(run.block, return_inverse=True)[1]
        totals, sizes = np.bincount(blocks, weight * values), np.bincount(blocks, weight)
        staked = values if run.weight is None else totals
        self._bets, self._size = len(staked), weight.sum() / len(staked)
        self._log_wealth = _LOG_SHARES + np.log1p(np.outer(_BETS, staked)).sum(axis=1)
        self._mean, self._degrees = totals.sum() / sizes.sum(), max(1, len(totals) - 1)
        scatter = np.square(totals - self._mean * sizes).sum() * len(totals) / self._degrees
        self._error = max(math.sqrt(scatter) / sizes.sum(), 1e-12)

    def log_p(self, point: float) -> float:
        """Bets on leaves take the trunks and wordings as drawn, and another run draws others. So
        it is never less than Student's, over whole blocks."""
        fair = self._bets * np.log1p(_BETS * self._size * point)
        by_blocks = stdtr(self._degrees, (point - self._mean) / self._error)
        by_bets = -np.logaddexp.reduce(self._log_wealth - fair)
        return float(max(by_bets, math.log(max(by_blocks, _TINY))))

    def limit(self, tail: float) -> float:
        return _root(lambda point: self.log_p(point) - math.log(tail))
