"""Tests that stay valid however often they are looked at.

A gambler starts with 1 and bets, block by block, that the next value will be positive. If the
null holds the game is fair, so the wealth ever reaches 1 / level with probability at most
`level` (Ville's inequality). Two games are fair under different nulls:

- the value is symmetric about zero: wealth is multiplied by exp(bx) / cosh(bx) = 1 + tanh(bx);
- the value has a mean of at most zero and a known floor: it is multiplied by 1 + bx.

Each bet `b` comes from earlier blocks alone. The wealth is split over several bets, aimed at
effects of different sizes, so a wrong guess costs calls and never validity.
"""

from dataclasses import dataclass

import numpy as np

from gyges.inference.arrays import Floats, Ints, Range

# Three bets aim at multiples of the target effect, and three at multiples of the spread seen.
_TARGET_MULTIPLES = np.array([0.6, 1.0, 1.7, 0.0, 0.0, 0.0])
_SPREAD_MULTIPLES = np.array([0.0, 0.0, 0.0, 0.08, 0.3, 1.0])
_SPLIT = np.array([0.2, 0.35, 0.2, 0.05, 0.1, 0.1])
_SPLIT_WHEN_PLANNED = np.array([0.12, 0.6, 0.12, 0.02, 0.1, 0.04])

_MOST_AT_RISK = 0.9  # of the wealth, on one value
_MOST_WEALTH = 1e300
_PRIOR_BLOCKS = 2
_UNBOUNDED_WARM_UP = 5  # values seen before the first bet, when nothing else gives a scale


@dataclass(frozen=True, slots=True)
class Stakes:
    target: float
    """The size of effect that most of the wealth is aimed at."""
    reach: float | None
    """The values lie within ± this; None if they are unbounded."""
    planned: bool = False


class Gamblers:
    """For each of several audits, one gambler for each of several series of values."""

    def __init__(self, audits: int, stakes: Stakes, thresholds: Floats, *, symmetric: bool) -> None:
        """Series s is tested for lying above `thresholds[s]`."""
        self._stakes = stakes
        self._thresholds = thresholds[..., None]
        self._symmetric = symmetric
        series = thresholds.shape[-1]
        split = _SPLIT_WHEN_PLANNED if stakes.planned else _SPLIT
        self._wealth = np.tile(split, (audits, series, 1))
        self._moments = np.zeros((audits, series, 3))  # count, sum, sum of squares

    def bet(self, audits: Ints, values: Floats) -> Floats:
        """The wealth after each of `values` (audit, series, step). NaN is no bet."""
        seen = ~np.isnan(values)
        filled = np.where(seen, values, 0.0)
        added = np.stack([seen, filled, filled**2], axis=-1)
        before = self._moments[audits][:, :, None]
        moments = np.concatenate([before, added], axis=2).cumsum(axis=2)
        self._moments[audits] = moments[:, :, -1]

        excess = np.where(seen, values - self._thresholds, 0.0)[..., None]
        growth = 1 + self._gain(excess, self._variance(moments[:, :, :-1])[..., None])
        growth[:, :, 0] *= self._wealth[audits]
        with np.errstate(over="ignore"):
            wealth = np.minimum(growth.cumprod(axis=2), _MOST_WEALTH)
        self._wealth[audits] = wealth[:, :, -1]
        total: Floats = wealth.sum(axis=-1)
        return total

    def _variance(self, moments: Floats) -> Floats:
        """Of the values before each step; infinite where no bet should be placed yet."""
        count, total, squares = np.moveaxis(moments, -1, 0)
        scatter = np.maximum(squares - total**2 / np.maximum(count, 1), 0.0)
        reach = self._stakes.reach
        if reach is None:
            spread = scatter / np.maximum(count - 1, 1) + (self._stakes.target / 100) ** 2
            return np.where(count < _UNBOUNDED_WARM_UP, np.inf, spread)
        shrunk: Floats = (scatter + _PRIOR_BLOCKS * (reach / 2) ** 2) / (count + _PRIOR_BLOCKS)
        return shrunk

    def _gain(self, excess: Floats, variance: Floats) -> Floats:
        """The share of each bet's wealth that is won, or lost, on this value."""
        spread = np.sqrt(np.where(np.isinf(variance), 0.0, variance))
        aim = _TARGET_MULTIPLES * self._stakes.target + _SPREAD_MULTIPLES * spread
        bets = aim / (variance if self._symmetric else variance + aim**2)
        if self._symmetric or self._stakes.reach is None:
            return np.clip(np.tanh(bets * excess), -_MOST_AT_RISK, _MOST_AT_RISK)
        worst_loss = np.maximum(self._stakes.reach + self._thresholds, 1e-12)[..., None]
        gain: Floats = np.minimum(bets, _MOST_AT_RISK / worst_loss) * excess
        return gain


def confidence_sequence(values: Floats, stakes: Stakes, level: float) -> Range:
    """The means that no gambler has ruled out at any step so far. Valid at any stop.

    Wealth falls as the threshold rises, so each limit is found by bisection. An unbounded
    feature's limits are infinite until they come within the span of the values.
    """
    edge = stakes.reach or 2 * float(np.abs(values).max()) + stakes.target
    ruled_out, standing = np.full(2, -edge), np.full(2, edge)
    both_ways = np.stack([values, -values])[None]
    for _ in range(22):
        middle = (ruled_out + standing) / 2
        wealth = Gamblers(1, stakes, middle, symmetric=False).bet(np.zeros(1, int), both_ways)
        won = wealth[0].max(axis=-1) >= 2 / level
        ruled_out, standing = np.where(won, middle, ruled_out), np.where(won, standing, middle)
    if stakes.reach is None:
        ruled_out[ruled_out == -edge] = -np.inf
    # Limits from different steps can cross, or pass the mean. Widening never costs coverage.
    mean = float(values.mean())
    limits = (float(ruled_out[0]), -float(ruled_out[1]), mean)
    return min(limits), max(limits)
