"""Direct tests on pulsed conversations, with no control arm.

Turns of one conversation are not independent, so each conversation gives one statistic and the
test runs across conversations. Drift and self-imitation set these tests off as belief does.
Every `y` here is (conversations, turns), with NaN for a missing value.
"""

import math

import numpy as np

from gyges._belief.decay import fit_decay, recoveries
from gyges._belief.forks import Timeline
from gyges._results.belief import DirectTest, ExponentialDecay
from gyges._stats.arrays import Floats, ratio
from gyges._stats.evidence import mean_interval, student_p
from gyges._stats.exact import sign_flip_p


def recovery_vs_baseline(y: Floats, timeline: Timeline) -> DirectTest | None:
    change = _mean(y[:, timeline.lag > 0]) - _mean(y[:, timeline.within("baseline")])
    # Means over unequal numbers of turns need not differ symmetrically, so signs cannot be flipped.
    return _across_conversations(change, symmetric=False)


def mann_kendall(y: Floats, timeline: Timeline) -> DirectTest | None:
    """Kendall's τ-a: the Mann-Kendall S over the pairs of turns within each recovery."""
    score, pairs = np.zeros((2, len(y)))
    for recovery in recoveries(y, timeline):
        for apart in range(1, recovery.shape[1]):
            signs = np.sign(recovery[:, apart:] - recovery[:, :-apart])
            score += np.nansum(signs, axis=1)
            pairs += (~np.isnan(signs)).sum(axis=1)
    return _across_conversations(ratio(score, pairs), symmetric=True)


def slope_on_lag(y: Floats, timeline: Timeline) -> DirectTest | None:
    """Least squares within each recovery, pooled over a conversation's cycles."""
    products, squares = np.zeros((2, len(y)))
    for recovery in recoveries(y, timeline):
        lag = np.where(np.isnan(recovery), np.nan, np.arange(recovery.shape[1]))
        lag -= _mean(lag)[:, None]
        products += np.nansum(lag * (recovery - _mean(recovery)[:, None]), axis=1)
        squares += np.nansum(lag**2, axis=1)
    return _across_conversations(ratio(products, squares), symmetric=True)


def exponential_decay(
    y: Floats, timeline: Timeline, rng: np.random.Generator
) -> ExponentialDecay | None:
    """Least squares of recovery minus baseline on an exponential."""
    baseline = _mean(y[:, timeline.within("baseline")])
    change = y - baseline[:, None]
    decay = fit_decay(change, timeline, rng)
    if decay is None:
        return None
    used = ~np.isnan(np.hstack(recoveries(change, timeline))).all(axis=1)
    return ExponentialDecay(**dict(decay), baseline=baseline[used].mean())


def _across_conversations(values: Floats, *, symmetric: bool) -> DirectTest | None:
    """Reversing a recovery with no trend flips its statistic, which makes sign flips exact."""
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return None
    low, high = mean_interval(values, None, 0.05)
    spread = math.isfinite(low)
    return DirectTest(
        estimate=values.mean(),
        low=low if spread else None,
        high=high if spread else None,
        p=sign_flip_p(values) if symmetric or not spread else student_p(values),
        n=len(values),
    )


def _mean(y: Floats) -> Floats:
    return ratio(np.nansum(y, axis=1), (~np.isnan(y)).sum(axis=1))
