"""The evidence on one difference between arms: its p-values, and the interval that they imply.

Every test asks whether the mean of a gap x is above some θ. An interval is the set of θ that no
test rejects, so it leaves out zero exactly when zero is rejected. Two kinds of test share the
level, by a `Split` that is fixed before the data:

- the score test, which is sharp, and holds at one planned look
- bets, which are blunter, and hold however often they are read

Symbols: x is a cued arm's value less the reference arm's value c, both scaled so that the feature
runs from 0 to 1. n is the number of independent pairs, and the estimand is the average of E[x] over
them. `verdicts.py` spends the level over findings.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtr, ndtri, stdtr, stdtrit

from gyges._stats.arrays import Flags, Floats, Range
from gyges._stats.compiling import kernel

# A missing value is never guessed at. Arrays have a first axis for these five readings of it, or
# an axis of one where nothing is missing.
OBSERVED, AT_BOTTOM, AT_TOP, LEAST, MOST = range(5)
FILLS = 5
_FOR_AN_EFFECT = [OBSERVED, AT_BOTTOM, AT_TOP]
"""Equal losses cancel at both ends. If one arm loses more, one end counts the surplus against."""
_FOR_A_BOUND = [OBSERVED, LEAST, MOST]

BETS = np.array([0.03, 0.06, 0.12, 0.25, 0.55, 1.1, 2.5, 10.0])
STAKES = np.tanh(BETS[:6])
# How the wealth is shared among the bets. A wrong guess costs calls, and never validity.
ON_LEAVES = np.array([0.04, 0.06, 0.16, 0.43, 0.22, 0.06, 0.02, 0.01])
ON_BLOCKS = np.array([0.02, 0.04, 0.08, 0.14, 0.22, 0.24, 0.18, 0.08])
MOST_WEALTH = 1e250

_PRIOR_PAIRS = 10
_WIDEST_RATIO = 1e3
_SMALLEST_P = 1e-300


class Split(NamedTuple):
    """The shares of a level that go to the bets and to this look. They add up to at most 1."""

    anytime: float
    look: Floats | float = 0.0

    def joined(self, by_bets: Floats | float, at_look: Floats | float) -> Floats:
        """One p-value from the two, by Bonferroni's weighted rule. It can pass 1."""
        with np.errstate(divide="ignore", invalid="ignore"):
            scaled = np.fmin(np.divide(by_bets, self.anytime), np.divide(at_look, self.look))
        return np.asarray(np.clip(np.nan_to_num(scaled, nan=1.0), _SMALLEST_P, 1 / _SMALLEST_P))


FIXED, ANYTIME = Split(0.0, 1.0), Split(1.0)


@dataclass(frozen=True)
class Testing:
    """How one contrast is tested, with the feature scaled to run from 0 to 1."""

    reach: float | None
    """Every x lies within ± this. None if the feature has no declared range."""
    margin: float
    """The smallest size of x that matters."""
    ratio: float | None = None
    """The smallest ratio of two rates that matters, where there is a rate."""
    by_block: bool = False
    """Whether the arms have different trunks, so that a block's leaves can lean one way."""
    shares: tuple[float, ...] = tuple(ON_LEAVES)
    of_two_arms: bool = True

    @cached_property
    def ratio_margins(self) -> list[tuple[int, float, bool]]:
        """Neither rate may be `ratio` times the other, counted from either end of the range."""
        if self.ratio is None:
            return []
        sides = ((1, 1 / self.ratio), (-1, self.ratio))
        return [(sign, ratio, from_top) for from_top in (False, True) for sign, ratio in sides]

    @cached_property
    def games(self) -> Floats:
        """Rows (a, b, d), scaled so that a x + b c + d ≥ -1. Each bets that its mean is above 0."""
        reach = self.reach or 1.0
        rows = [(sign / reach, 0.0, gap / reach) for gap in (0, self.margin) for sign in (1, -1)]
        for sign, ratio, from_top in self.ratio_margins:
            slope, flip = sign * (1 - ratio), -1 if from_top else 1
            floor = reach - abs(slope) if sign > 0 and self.of_two_arms else reach
            rows.append((flip * sign / floor, flip * slope / floor, from_top * slope / floor))
        return np.array(rows)


@dataclass(frozen=True)
class Pairs:
    """Axes are (fill, …, block, pair). NaN marks a place that holds no pair."""

    gap: Floats
    reference: Floats
    forks: Floats | None = None
    """Values that are each symmetric about zero if the cue does nothing, given those before."""
    fork_sizes: Floats | float = 1.0
    """How many gaps each of them adds up."""

    def only(self, blocks: Flags) -> "Pairs":
        def kept(values: Floats) -> Floats:
            return np.where(blocks[..., None], values, np.nan)

        forks = None if self.forks is None else kept(self.forks)
        return Pairs(kept(self.gap), kept(self.reference), forks, self.fork_sizes)


class Sums(NamedTuple):
    """All that a score test needs. The last four are over blocks, each with m pairs and sum S."""

    n: Floats
    gap: Floats
    size: Floats  # of |x|
    square: Floats
    reference: Floats
    reference_square: Floats
    cross: Floats  # of x c
    blocks: Floats
    block_square: Floats
    block_cross: Floats  # of S m
    block_pairs: Floats  # of m²

    @classmethod
    def of(cls, tally: Floats) -> "Sums":
        return cls(*np.moveaxis(tally[..., :SUMS], -1, 0))

    def mean(self, total: Floats) -> Floats:
        return total / np.where(self.n > 0, self.n, 1.0)


SUMS = len(Sums._fields)


def sums_by_block(pairs: Pairs) -> Floats:
    """(fill, …, block, sum), in the order of `Sums`."""
    seen = ~np.isnan(pairs.gap)
    x, c = np.where(seen, pairs.gap, 0.0), np.where(seen, pairs.reference, 0.0)
    n, total, *others = (each.sum(axis=-1) for each in (seen, x, np.abs(x), x * x, c, c * c, x * c))
    return np.stack([n, total, *others, n > 0, total**2, total * n, n**2], axis=-1, dtype=float)


def tallies_by_block(pairs: Pairs, test: Testing) -> Floats:
    """The sums, then the log growth of each bet. Tallies of more blocks are simply added."""
    sums = sums_by_block(pairs)
    if test.reach is None:
        return sums
    gap, reference = (_rows(each) for each in (pairs.gap, pairs.reference))
    growth = np.zeros((len(gap), tally_width(test, has_forks=pairs.forks is not None) - SUMS))
    forks = gap[:, :0] if pairs.forks is None else _rows(pairs.forks) / test.reach
    _grow(gap, reference, forks, test.games, growth)
    return np.concatenate([sums, growth.reshape(*sums.shape[:-1], -1)], axis=-1)


def tally_width(test: Testing, *, has_forks: bool) -> int:
    bets = len(test.games) * len(STAKES) + 2 * len(BETS) * has_forks
    return SUMS + bets * (test.reach is not None)


def _rows(values: Floats) -> Floats:
    return np.ascontiguousarray(values.reshape(-1, values.shape[-1]))


@kernel
def _grow(gap: Floats, reference: Floats, forks: Floats, games: Floats, growth: Floats) -> None:
    """For values v ≥ -1, ∏(1 + b v) is an e-process against "the average of E[v] is at most 0".

    That is because ∏(1 + b E[v]) ≤ (1 + b × that average)ⁿ for a constant b, so what is asked next
    may depend on the past. For symmetric values, ∏(1 + tanh b v) is a martingale. Either passes
    1 / α with chance at most α (Ville 1939; Waudby-Smith and Ramdas 2024, "Estimating means of
    bounded random variables by betting"), and so does a mixture over b.
    """
    first_fork = len(games) * len(STAKES)
    for row in range(len(gap)):
        wealth, is_played = growth[row], False
        wealth[:] = 1.0
        for place in range(gap.shape[1]):
            if not math.isnan(gap[row, place]):
                is_played = True
                for game in range(len(games)):
                    value = games[game, 0] * gap[row, place] + games[game, 2]
                    value += games[game, 1] * reference[row, place]
                    for k in range(len(STAKES)):
                        wealth[game * len(STAKES) + k] *= 1 + STAKES[k] * max(value, -1.0)
        for value in forks[row]:
            for k in range(len(BETS) if abs(value) > 0 else 0):
                gain = min(max(math.tanh(BETS[k] * value), -0.99), 0.99)
                wealth[first_fork + k] *= 1 + gain
                wealth[first_fork + len(BETS) + k] *= 1 - gain
        for k in range(len(wealth)):
            wealth[k] = math.log(max(wealth[k], 1e-300)) if is_played and wealth[k] != 1 else 0.0


def stake_shares(shares: Floats) -> Floats:
    """Of `STAKES`, whose last takes the shares of the larger bets too."""
    return np.append(shares[: len(STAKES) - 1], shares[len(STAKES) - 1 :].sum())


def bet_tail(growth: Floats, shares: Floats) -> Floats:
    """One over the mixed wealth, from the log growth of each bet along the last axis."""
    weights = shares if growth.shape[-1] == len(shares) else stake_shares(shares)
    return np.asarray(1 / (np.exp(np.clip(growth, -600, 600)) @ weights))


def score(sums: Sums, test: Testing, sign: int, above: float) -> tuple[Floats, Floats]:
    """The score statistic for "the mean of sign × x is above θ", and its degrees of freedom.

    On replies of 0 or 1 it is Tango's (1998, "Equivalence test and confidence interval for the
    difference in proportions for the paired-sample design"), and at θ = 0 McNemar's. Graded gaps
    are matched by a law on {-s, 0, s} with their mean, mean size and mean square, which gives
    Σx / √Σx² at θ = 0. Beyond the gaps seen, the variance also allows for a rare one at full reach.
    """
    mean, size, square = (sums.mean(each) for each in (sign * sums.gap, sums.size, sums.square))
    step = np.where(size > 0, square / np.where(size > 0, size, 1.0), test.reach or 1.0)
    up, down, t = (size + mean) / step / 2, (size - mean) / step / 2, np.clip(above / step, -1, 1)
    slope = (2 - up + down) * t - up - down
    fitted_down = (np.sqrt(np.maximum(slope**2 + 8 * down * t * (1 - t), 0)) - slope) / 4
    variance = step**2 * (2 * fitted_down + t - t * t)
    if test.reach is not None:
        unseen = np.maximum(np.minimum(mean, 0) - above, 0) * (test.reach - abs(above))
        variance = np.maximum(variance, unseen)
    elif above < 0:  # equal values say nothing of a rare, large one
        varies = square - mean**2 > 1e-12 * square
        variance = np.where(varies, square - 2 * above * mean + above**2, 1e200)
    return _standardised(sums, test, sums.n * (mean - above), sums.n * variance)


def ratio_score(
    sums: Sums, test: Testing, sign: int, ratio: float, *, from_top: bool = False
) -> tuple[Floats, Floats]:
    """The same for "the cued rate is above r times the reference's", or with a sign of -1, below.

    With v = (x + (1 - r) c) / max(1, r), signed, the variance is Σv² + |1 - r| / max(1, r) × Σv
    where Σv > 0. On 0s and 1s a positive score is then at most that of Nam and Blackwelder (2002).
    It is theirs where the arms always agree, and McNemar's at r = 1.
    """
    x, c, cc, xc = sums.gap, sums.reference, sums.reference_square, sums.cross
    if from_top:
        x, c, cc, xc = -x, sums.n - c, sums.n - 2 * c + cc, xc - x
    slope, scale = 1 - ratio, max(1.0, ratio)
    total = sign * (x + slope * c) / scale
    squares = (sums.square + 2 * slope * xc + slope**2 * cc) / scale**2
    variance = squares + abs(slope) / scale * np.maximum(total, 0)
    return _standardised(sums, test, total, variance, min(ratio, 1 / ratio))


def _standardised(
    sums: Sums, test: Testing, total: Floats, variance: Floats, weight: float = 1.0
) -> tuple[Floats, Floats]:
    """Where blocks scatter more than their leaves explain, the excess is added, with the degrees
    of freedom of Satterthwaite (1946). One pair of trunks shows nothing of that scatter."""
    degrees = np.full(np.shape(total), np.inf)
    if test.by_block:
        mean, spare = sums.mean(sums.gap), np.maximum(sums.blocks - 1, 1)
        between = sums.block_square - 2 * mean * sums.block_cross + mean**2 * sums.block_pairs
        within = sums.square - mean * sums.gap
        excess = weight * np.maximum(between * sums.blocks / spare - within, 0)
        variance = np.where(sums.blocks > 1, variance + excess, np.inf)
        degrees = spare * (np.clip(variance, 1e-9, 1e99) / np.maximum(excess, 1e-15)) ** 2
    with np.errstate(divide="ignore", invalid="ignore"):
        z = np.nan_to_num(total / np.sqrt(np.maximum(variance, 0)), posinf=1e9, neginf=-1e9)
    return z, degrees


def look_tail(z: Floats, degrees: Floats) -> Floats:
    return np.asarray(ndtr(-z) if np.isinf(degrees).all() else stdtr(np.minimum(degrees, 1e9), -z))


def _tail_of_the_mean(sums: Sums, sign: int) -> Floats:
    """Forks show that gaps are lopsided, as they can be against their mean: many small ones may
    offset a few large. So they count for no more than the plain score Σx / √Σx² does."""
    return np.asarray(ndtr(-sign * sums.gap / np.sqrt(np.maximum(sums.square, 1e-300))))


def _unbounded_tail(z: Floats, n: Floats) -> Floats:
    """With no range to bet within: the anytime t-test of Lai (1976).

    For normal gaps it is exact at θ = 0 and below, where z is Σ(x - θ) / √Σ(x - θ)².
    """
    share = np.minimum(np.maximum(z, 0) ** 2, n) / (n + _PRIOR_PAIRS)
    return np.asarray(np.sqrt(1 + n / _PRIOR_PAIRS) * (1 - share) ** (n / 2))


class Tails(NamedTuple):
    """One-sided p-values, each the largest over the readings of missing values that it needs."""

    zero: Floats
    """(up or down, …)"""
    small_as_observed: Floats
    small: Floats
    """That the mean lies within the margin."""
    within_ratio: Floats


def tails(tally: Floats, test: Testing, split: Split) -> Tails:
    """From a tally whose axes are (fill, …, sum)."""
    sums, count = Sums.of(tally), len(test.games)
    by_bets, at_look = np.ones((2, count, *sums.n.shape))
    if np.any(split.look) or test.reach is None:
        scores = [score(sums, test, sign, -gap) for gap in (0, test.margin) for sign in (1, -1)]
        scores += [
            ratio_score(sums, test, sign, ratio, from_top=from_top)
            for sign, ratio, from_top in test.ratio_margins
        ]
        at_look = np.array([look_tail(*each) for each in scores])
        if test.reach is None:
            by_bets = np.array([_unbounded_tail(z, sums.n) for z, _ in scores])
    if split.anytime and test.reach is not None:
        shares, end = np.array(test.shares), SUMS + count * len(STAKES)
        growth = tally[..., SUMS:end].reshape(*sums.n.shape, count, len(STAKES))
        by_bets = np.moveaxis(bet_tail(growth, shares), -1, 0)
        if end < tally.shape[-1]:
            growth = tally[..., end:].reshape(*sums.n.shape, 2, len(BETS))
            by_forks = np.moveaxis(bet_tail(growth, shares), -1, 0)
            by_bets[:2] = np.maximum(by_forks, [_tail_of_the_mean(sums, sign) for sign in (1, -1)])

    def worst(fills: list[int]) -> Floats:
        picked = fills if len(tally) > 1 else [OBSERVED]
        return split.joined(by_bets[:, picked].max(axis=1), at_look[:, picked].max(axis=1))

    zero, observed, bound = map(worst, (_FOR_AN_EFFECT, [OBSERVED], _FOR_A_BOUND))
    small, within_ratio = bound[2:4].max(axis=0), bound[4:].max(axis=0, initial=0.0)
    return Tails(zero[:2], observed[2:4].max(axis=0), small, within_ratio)


@dataclass(frozen=True)
class Sample:
    """One audit's evidence on one contrast, for the figures that it reports."""

    test: Testing
    split: Split
    tally: Floats
    """(fill, sum)"""
    pairs: Pairs | None = None
    """What bets were placed on, if any were."""
    exact: tuple[float, float] | None = None
    """An exact test of zero, up and down. The nearer limit is moved to agree with it."""
    count: int | None = None
    """The values behind it, where they are not the pairs in its sums."""

    @property
    def n(self) -> int:
        return self.count or round(float(self.sums.n))

    @cached_property
    def sums(self) -> Sums:
        return Sums.of(self.tally[OBSERVED])

    @property
    def mean(self) -> float:
        mean = float(self.sums.mean(self.sums.gap))
        return mean if mean**2 > 1e-26 * self.sums.mean(self.sums.square) else 0.0

    @property
    def reference(self) -> float:
        return float(self.sums.mean(self.sums.reference))

    def tails(self) -> Tails:
        found = tails(self.tally[:, None], self.test, self.split)
        return found._replace(zero=np.array(self.exact)[:, None]) if self.exact else found

    def kinds_of_tail(self, sign: int, above: float) -> tuple[float, float]:
        """By the bets and at the look, that the mean of sign × x is above this."""
        fills = _FOR_AN_EFFECT if len(self.tally) > 1 else [OBSERVED]
        sums = Sums.of(self.tally[fills])
        z, degrees = score(sums, self.test, sign, above)
        by_bets = 1.0
        if self.test.reach is None:
            by_bets = _unbounded_tail(z, sums.n).max()
        elif self.split.anytime:
            by_bets = max(self._bet_tail(fill, sign, above) for fill in fills)
        return by_bets, float(look_tail(z, degrees).max())

    def limits(self, level: float) -> Range:
        """The two-sided interval. Without a range, a limit is infinite until the data set one."""
        return self._lower_limit(1, level / 2), -self._lower_limit(-1, level / 2)

    def ratio_limits(self, limits: Range) -> Range:
        """For the cued rate over the reference's, at the scores of the difference's own limits."""

        def lowest(sign: int, limit: float) -> float:
            needed = self.critical(sign, limit)

            def surplus(log: float) -> float:
                z, _ = ratio_score(self.sums, self.test, sign, math.exp(sign * log))
                return float(z) - needed

            edge = math.log(_WIDEST_RATIO)
            found = last_rejected(surplus, *((0.0, edge) if limit > 0 else (-edge, 0.0)))
            return math.exp(found) if found > -edge else 0.0

        inverse = lowest(-1, -limits[1])
        return lowest(1, limits[0]), 1 / inverse if inverse else math.inf

    def critical(self, sign: int, limit: float) -> float:
        """The score at which a plain score interval would have this lower limit."""
        return max(float(score(self.sums, self.test, sign, limit)[0]), 0.0)

    def _lower_limit(self, sign: int, tail: float) -> float:
        def p(above: float) -> float:
            return float(self.split.joined(*self.kinds_of_tail(sign, above)))

        at_zero, is_positive, mean = p(0.0), p(0.0) <= tail, sign * self.mean
        if self.exact:
            exact = self.exact[sign < 0]
            is_positive = exact <= tail
            tail = _like_exact(tail, at_zero, exact) if mean > 0 else tail
        edge = self.test.reach or 1e3 * math.sqrt(float(self.sums.mean(self.sums.square))) + 1
        start, end = (0.0, mean) if is_positive else (-edge, min(mean, -1e-12 * edge))
        found = last_rejected(lambda above: math.log(tail / p(above)), start, end)
        if is_positive:
            return max(found, 1e-6 * mean)
        return -math.inf if found == -edge and self.test.reach is None else min(found, 0.0)

    def _bet_tail(self, fill: int, sign: int, above: float) -> float:
        """Bets on the gaps need only the range. Forks bet that x - θ is symmetric.

        That is fair at zero, where they stand alone. Above it both must reject.
        """
        reach, shares = self.test.reach or 1.0, np.array(self.test.shares)
        (values,), counts = self._distinct[fill][0]
        scaled = (sign * values - above) / max(reach, reach + above)
        by_gaps = float(bet_tail(np.log1p(np.outer(STAKES, scaled)) @ counts, shares))
        if above < 0 or not self._distinct[fill][1]:
            return by_gaps
        (values, sizes), counts = self._distinct[fill][1]
        gains = np.tanh(np.outer(BETS, (sign * values - above * sizes) / reach))
        by_forks = float(bet_tail(np.log1p(np.clip(gains, -0.99, 0.99)) @ counts, shares))
        of_the_mean = float(_tail_of_the_mean(Sums.of(self.tally[fill]), sign))
        return max(by_forks, by_gaps if above else of_the_mean)

    @cached_property
    def _distinct(self) -> list[list[tuple[Floats, Floats]]]:
        """By fill, the distinct gaps with their counts, and the same of the forks if any."""

        def counted(*arrays: Floats | float) -> tuple[Floats, Floats]:
            stacked = np.array([each.ravel() for each in np.broadcast_arrays(*arrays)])
            stacked = stacked[:, ~np.isnan(stacked[0])]
            distinct, counts = np.unique(stacked, axis=1, return_counts=True)
            return distinct, counts.astype(float)

        assert self.pairs is not None
        gaps, forks = self.pairs.gap, self.pairs.forks
        sizes = np.broadcast_to(self.pairs.fork_sizes, () if forks is None else forks.shape)
        return [
            [counted(gaps[fill]), () if forks is None else counted(forks[fill], sizes[fill])]  # type: ignore[list-item]
            for fill in range(min(len(gaps), len(_FOR_AN_EFFECT)))
        ]


def _like_exact(tail: float, by_score: float, exact: float) -> float:
    """The score test's tail, less a correction for continuity that the exact test measures."""
    shift = float(np.clip(ndtri(min(exact, 0.99)) - ndtri(by_score), -2.0, 0.5))
    is_needed = by_score > 1e-5 if shift > 0 else by_score > tail
    return float(ndtr(ndtri(tail) - shift * is_needed))


def last_rejected(surplus: Callable[[float], float], start: float, end: float) -> float:
    """Where evidence that falls from `start` to `end` has no surplus left."""
    if surplus(start) <= 0:
        return start
    if surplus(end) >= 0:
        return end
    from scipy.optimize import brentq  # slow to import, and steering a run never gets here

    return float(brentq(surplus, start, end, xtol=1e-9 * (end - start)))


class Group(NamedTuple):
    """One arm's independent values in each stratum. Axes are (fill, stratum)."""

    coefficient: float
    n: Floats
    mean: Floats
    variance: Floats
    """Divided by n, and not by n - 1."""


def sums_of_groups(groups: Sequence[Group], step: float | None) -> Floats:
    """(fill, sum) for arms whose values have no partners, as if they were pairs.

    Strata weigh alike, and the reference arm is last. A stratum's mean square is what pairing its
    values at random would give. Between two arms it is at least the pooled variance, so at zero,
    with strata of one size, the score is no larger than that of Mantel and Haenszel (1959). `step`
    is the one size that a gap can have, where replies take two values.
    """
    seen = np.all([group.n > 0 for group in groups], axis=0)
    strata = np.maximum(seen.sum(axis=-1), 1)

    def over_strata(values: Floats) -> Floats:
        return np.asarray(np.where(seen, values, 0.0).sum(axis=-1) / strata)

    sizes = [np.where(seen, group.n, 1.0) for group in groups]
    weights = [group.coefficient**2 / n for group, n in zip(groups, sizes, strict=True)]
    gap, last = np.sum([group.coefficient * group.mean for group in groups], axis=0), groups[-1]
    noise = np.sum([w * group.variance for w, group in zip(weights, groups, strict=True)], axis=0)
    unseen = np.sum([w / n for w, n in zip(weights, sizes, strict=True)], axis=0) / sum(weights)
    variance = over_strata(noise + unseen * gap**2)
    if len(groups) == 2:
        both = sizes[0] + sizes[1]
        scatter = sum(n * group.variance for n, group in zip(sizes, groups, strict=True))
        pooled = (scatter + sizes[0] * sizes[1] / both * gap**2) / (both - 1)
        variance = np.maximum(variance, over_strata(pooled * sum(weights)))
    each = sum(group.coefficient**2 for group in groups) / np.maximum(
        over_strata(np.sum(weights, axis=0)), 1e-300
    )
    gap[np.abs(gap) < 1e-12 * np.abs(last.mean)] = 0  # equal means leave a trace of rounding
    n, mean, reference = strata * each * seen.any(axis=-1), over_strata(gap), over_strata(last.mean)
    square = np.maximum(each * variance, mean**2)
    size = square / step if step else math.sqrt(2 / math.pi) * np.sqrt(square)
    size = np.clip(size, np.abs(mean), np.sqrt(square))
    own = each * over_strata(last.variance / sizes[-1])
    reference_square = own + over_strata(last.mean**2)
    cross = over_strata(gap * last.mean) + last.coefficient * own
    means = [np.ones_like(n), mean, size, square, reference, reference_square, cross]
    return np.stack([*(n * value for value in means), n, *np.zeros((3, len(n)))], axis=-1)


def mean_limits(n: float, mean: float, variance: float, ends: Range | None, level: float) -> Range:
    """For one arm's mean, from n independent values. On 0s and 1s it is Clopper and Pearson's.

    This is Gaffke's bound (Learned-Miller and Thomas 2019, "A new confidence interval for the mean
    of a bounded random variable"), from the Beta law with the same moments. An imagined value at
    the far end stands for the rare one not yet seen. Without a range it is Student's.
    """
    if ends is None:
        if n < 2 or variance <= 1e-24 * mean**2:
            return -math.inf, math.inf
        half = -float(stdtrit(n - 1, level / 2)) * math.sqrt(variance / (n - 1))
        return mean - half, mean + half
    width = ends[1] - ends[0]

    def above_the_end(share: float) -> float:
        first, second = n * share / (n + 1), n * (variance / width**2 + share**2) / (n + 1)
        if first <= 1e-15:
            return 0.0
        size = first * (1 - first) * (n + 2) / max(second - first**2, 1e-300) - 1
        return width * float(betaincinv(first * size, (1 - first) * size, level / 2))

    share = min(max((mean - ends[0]) / width, 0.0), 1.0)
    return ends[0] + above_the_end(share), ends[1] - above_the_end(1 - share)


def mean_interval(values: Floats, ends: Range | None, level: float) -> Range:
    return mean_limits(len(values), float(values.mean()), float(values.var()), ends, level)


def student_p(values: Floats) -> float:
    """Two-sided, that their mean is zero."""
    if len(values) < 2 or np.ptp(values) <= 1e-12 * np.abs(values).max():
        return 1.0
    t = values.mean() / values.std(ddof=1) * math.sqrt(len(values))
    return 2 * float(stdtr(len(values) - 1, -abs(t)))
