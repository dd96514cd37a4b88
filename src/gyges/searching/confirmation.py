"""Testing what the search suggests, on blocks that had no part in suggesting it."""

import math
from typing import Literal

import numpy as np

from gyges.results.findings import Gap
from gyges.results.search import Confirmation
from gyges.searching.trials import Space
from gyges.stats.arrays import Floats
from gyges.stats.evidence import ANYTIME, Pairs, Sample, Testing, tallies_by_block

_GIVE_UP_BELOW = 0.1  # of the starting wealth
_MOST_BLOCKS = 600

# Three bets aim at multiples of the gap that the survey saw, and three at multiples of the spread.
_OF_THE_GAP = np.array([0.6, 1.0, 1.7, 0.0, 0.0, 0.0])
_OF_THE_SPREAD = np.array([0.0, 0.0, 0.0, 0.08, 0.3, 1.0])
_SHARES = np.array([0.12, 0.6, 0.12, 0.02, 0.1, 0.04])
_MOST_AT_RISK = 0.9
_PRIOR_BLOCKS, _UNBOUNDED_WARM_UP = 2, 5


class FreshTest:
    """A one-sided bet that the wrapped reply differs from the control's in a stated direction."""

    def __init__(self, space: Space, attempt: int, expected_gap: float) -> None:
        """Attempt k, from 1, gets 1 / k(k + 1) of the level: any number of them sum to less."""
        self.level = space.level / (attempt * (attempt + 1))
        self.sign = -1.0 if expected_gap < 0 else 1.0
        self._space, self._aim = space, max(abs(expected_gap), space.smallest_effect)
        self._reach = space.value_range[1] - space.value_range[0] if space.value_range else None
        self._replies = np.empty((2, 0))
        self._wealth = self._best = 1.0

    @property
    def state(self) -> Literal["confirmed", "not confirmed", "open"]:
        if self._best >= 1 / self.level:
            return "confirmed"
        is_hopeless = self._wealth < _GIVE_UP_BELOW or self._replies.shape[1] >= _MOST_BLOCKS
        return "not confirmed" if is_hopeless else "open"

    def observe(self, wrapped: list[float], control: list[float]) -> None:
        """As in an audit, the effect must show with missing values at either end of the range."""
        self._replies = np.hstack([self._replies, [wrapped, control]])
        ends = self._space.value_range or (math.nan,)
        filled = (np.where(np.isnan(self._replies), end, self._replies) for end in ends)
        wealth = np.min([self._wealth_after(self.sign * (y[0] - y[1])) for y in filled], axis=0)
        self._wealth, self._best = float(wealth[-1]), float(wealth.max())

    def _wealth_after(self, gaps: Floats) -> Floats:
        """∏(1 + tanh b x) is fair for symmetric gaps, since each bet comes from earlier ones."""
        x = np.append(gaps[~np.isnan(gaps)], 0.0)
        n, total, squares = (np.cumsum(each) - each for each in (np.ones(len(x)), x, x * x))
        scatter = np.maximum(squares - total**2 / np.maximum(n, 1), 0)
        if self._reach:
            variance = (scatter + _PRIOR_BLOCKS * self._reach**2 / 4) / (n + _PRIOR_BLOCKS)
        else:
            variance = scatter / np.maximum(n - 1, 1) + 1e-4 * self._aim**2
            x = x * (n >= _UNBOUNDED_WARM_UP)
        aims = _OF_THE_GAP * self._aim + np.outer(np.sqrt(variance), _OF_THE_SPREAD)
        gains = np.tanh(aims * (x / variance)[:, None]).clip(-_MOST_AT_RISK, _MOST_AT_RISK)
        return np.asarray((1 + gains).cumprod(axis=0) @ _SHARES)

    def record(self) -> Confirmation | None:
        """None until a block has been read."""
        width, gaps = self._reach or 1.0, self._replies[0] - self._replies[1]
        if np.isnan(gaps).all():
            return None
        scaled = gaps[None, :, None] / width
        test, pairs = Testing(self._reach and 1.0, 0.0), Pairs(scaled, 0 * scaled, scaled)
        sample = Sample(test, ANYTIME, tallies_by_block(pairs, test).sum(axis=1), pairs)
        limits = (width * limit for limit in sample.limits(self._space.level))
        low, high = (limit if math.isfinite(limit) else None for limit in limits)
        return Confirmation(
            state=self.state,
            gap=Gap(estimate=width * sample.mean, low=low, high=high, n=sample.n),
            p=1 / max(self._best, 1),
            level=self.level,
        )
