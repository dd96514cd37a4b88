"""The essay's direct tests on pulsed conversations, with no control arm.

Turns of one conversation are not independent, so each conversation gives one statistic and the
test runs across conversations. Drift and self-imitation set these tests off as belief does.
Every `y` here is (conversations, turns), with NaN for a missing value.
"""

import math

import numpy as np

from gyges.design.schedule import MOST_TURNS_IN_A_PHASE
from gyges.inference.arrays import Floats
from gyges.inference.fixed_mean import mean_interval, mean_tails
from gyges.inference.sign_flip import sign_flip_p
from gyges.inference.state_space.forks import Timeline
from gyges.inference.state_space.summary import decay_time, estimate
from gyges.results.state_space import DecayPoint, DirectTest, Estimate, ExponentialDecay

_RESAMPLES = 1000
_MOST_GROUPS = 500  # more conversations than this are resampled in groups
_FEWEST_TO_RESAMPLE = 5
_TAUS = np.geomspace(0.25, 1e4, 600)


def recovery_vs_baseline(y: Floats, timeline: Timeline) -> DirectTest | None:
    change = _mean(y[:, timeline.lag > 0]) - _mean(y[:, timeline.within("baseline")])
    # Means over unequal numbers of turns need not differ symmetrically, so signs cannot be flipped.
    return _across_conversations(change, symmetric=False)


def mann_kendall(y: Floats, timeline: Timeline) -> DirectTest | None:
    """Kendall's τ-a: the Mann-Kendall S over the pairs of turns within each recovery."""
    score, pairs = np.zeros((2, len(y)))
    for recovery in _recoveries(y, timeline):
        for apart in range(1, recovery.shape[1]):
            signs = np.sign(recovery[:, apart:] - recovery[:, :-apart])
            score += np.nansum(signs, axis=1)
            pairs += (~np.isnan(signs)).sum(axis=1)
    return _across_conversations(_ratio(score, pairs), symmetric=True)


def slope_on_lag(y: Floats, timeline: Timeline) -> DirectTest | None:
    """Least squares within each recovery, pooled over a conversation's cycles."""
    products, squares = np.zeros((2, len(y)))
    for recovery in _recoveries(y, timeline):
        lag = np.where(np.isnan(recovery), np.nan, np.arange(recovery.shape[1]))
        lag -= _mean(lag)[:, None]
        products += np.nansum(lag * (recovery - _mean(recovery)[:, None]), axis=1)
        squares += np.nansum(lag**2, axis=1)
    return _across_conversations(_ratio(products, squares), symmetric=True)


def exponential_decay(
    y: Floats, timeline: Timeline, rng: np.random.Generator
) -> ExponentialDecay | None:
    """Least squares of recovery minus baseline on amplitude * exp(-lag / τ)."""
    baseline = _mean(y[:, timeline.within("baseline")])
    sums, counts = np.zeros((2, len(y), min(timeline.lag.max(), MOST_TURNS_IN_A_PHASE)))
    for recovery in _recoveries(y - baseline[:, None], timeline):
        sums[:, : recovery.shape[1]] += np.nan_to_num(recovery)
        counts[:, : recovery.shape[1]] += ~np.isnan(recovery)
    used, lags = counts.any(axis=1), np.flatnonzero(counts.any(axis=0)) + 1
    if used.sum() < _FEWEST_TO_RESAMPLE or len(lags) < 2:
        return None
    amplitude, tau = _fit_decay(*_resampled(np.stack([sums[used], counts[used]]), rng))
    fitted = _around(amplitude)
    if fitted.low == fitted.high:
        return None
    window = int(lags[-1])
    return ExponentialDecay(
        amplitude=fitted,
        tau=None if fitted.low <= 0 <= fitted.high else decay_time(_around(tau), window),
        baseline=baseline[used].mean(),
        curve=[
            DecayPoint(lag=lag, **dict(_around(amplitude * np.exp(-lag / tau))))
            for lag in range(1, window + 1)
        ],
        n=int(used.sum()),
    )


def _resampled(totals: Floats, rng: np.random.Generator) -> Floats:
    """(2, conversations, lags) summed as it stands, then over each bootstrap sample."""
    count = totals.shape[1]
    groups = min(count, _MOST_GROUPS)
    grouped = np.add.reduceat(
        totals[:, rng.permutation(count)], np.arange(groups) * count // groups, axis=1
    )
    picks = rng.multinomial(groups, np.full(groups, 1 / groups), _RESAMPLES)
    summed: Floats = np.vstack([np.ones(groups), picks]) @ grouped
    return summed


def _fit_decay(sums: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """The amplitude has a closed form at each τ, so a grid finds the global optimum."""
    shapes = np.exp(-np.outer(np.arange(1, sums.shape[1] + 1), 1 / _TAUS))
    products = sums @ shapes
    amplitudes = products / np.maximum(counts @ shapes**2, 1e-100)
    best = (amplitudes * products).argmax(axis=1)
    return amplitudes[np.arange(len(best)), best], _TAUS[best]


def _around(values: Floats) -> Estimate:
    """The first value, with the interval of the rest."""
    return estimate(values[1:]).model_copy(update={"estimate": float(values[0])})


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
        p=sign_flip_p(values) if symmetric or not spread else 2 * min(mean_tails(values, None)),
        n=len(values),
    )


def _recoveries(y: Floats, timeline: Timeline) -> list[Floats]:
    return [y[:, recovery][:, :MOST_TURNS_IN_A_PHASE] for recovery in timeline.recoveries()]


def _mean(y: Floats) -> Floats:
    return _ratio(np.nansum(y, axis=1), (~np.isnan(y)).sum(axis=1))


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return top / np.where(bottom > 0, bottom, np.nan)
