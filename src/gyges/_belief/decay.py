"""How fast a gap fades in recovery: least squares on amplitude * exp(-(lag - 1) / τ).

It assumes nothing about the noise or about a hidden belief. Intervals come from how whole rows
vary, so turns within a row may depend on each other in any way.
"""

from collections.abc import Mapping

import numpy as np
from scipy.special import stdtrit

from gyges._belief.chain import decay_time, estimate
from gyges._belief.forks import Timeline
from gyges._design.schedule import MOST_TURNS_IN_A_PHASE
from gyges._results.belief import Decay, DecayPoint, FittedValue
from gyges._stats.arrays import Floats, ratio

_RESAMPLES = 1000
_MOST_GROUPS = 500  # more rows than this are resampled in groups
_FEWEST_TO_RESAMPLE = 5
_TAUS = np.geomspace(0.25, 1e4, 600)
_MISFIT_LEVEL = 0.01
_SMALLEST_MISFIT = 0.1  # of the amplitude: precise data depart from any curve


def fit_decay(gaps: Floats, timeline: Timeline, rng: np.random.Generator) -> Decay | None:
    """`gaps` is (independent rows, turns), with NaN for a missing value."""
    sums, counts = np.zeros((2, len(gaps), min(timeline.lag.max(), MOST_TURNS_IN_A_PHASE)))
    for recovery in recoveries(gaps, timeline):
        sums[:, : recovery.shape[1]] += np.nan_to_num(recovery)
        counts[:, : recovery.shape[1]] += ~np.isnan(recovery)
    used = counts.any(axis=1)
    if used.sum() < _FEWEST_TO_RESAMPLE:
        return None
    return _fit(*_resampled(np.stack([sums[used], counts[used]]), rng), rows=int(used.sum()))


def fit_leaf_decay(gaps: Mapping[int, Floats], rng: np.random.Generator) -> Decay | None:
    """From a fan's (block, leaf) gaps at each lag.

    Focus moves a run towards tasks with larger gaps, which would slow the decay if the late blocks
    that ask longer lags were set against early ones. So it starts from the first of those. They are
    too few to resample, so every lag's mean is blurred by the noise that all the blocks show.
    """
    sums, counts = np.zeros((2, len(gaps[1]), max(gaps)))
    for lag, gap in gaps.items():
        sums[:, lag - 1], counts[:, lag - 1] = np.nansum(gap, axis=1), (~np.isnan(gap)).sum(axis=1)
    read = np.logical_or.accumulate(counts[:, 1:].any(axis=1)) & counts.any(axis=1)
    if read.sum() < _FEWEST_TO_RESAMPLE:
        return None
    sums, counts = sums[read], counts[read]
    total, leaves = sums.sum(axis=0), counts.sum(axis=0)
    freedom = np.count_nonzero(counts) - np.count_nonzero(leaves)
    squares = ((sums - counts * total / np.maximum(leaves, 1)) ** 2 / np.maximum(counts, 1)).sum()
    noise = rng.standard_normal((_RESAMPLES, len(total)))
    noise *= np.sqrt(leaves * squares / rng.chisquare(freedom, (_RESAMPLES, 1)))
    blurred = np.vstack([total, total + noise])
    return _fit(blurred, np.broadcast_to(leaves, blurred.shape), rows=len(sums))


def _fit(sums: Floats, counts: Floats, *, rows: int) -> Decay | None:
    """Both are (sample, lag): the data as they stand, and then each resample."""
    lags = np.flatnonzero(counts[0]) + 1
    if len(lags) < 2:
        return None
    amplitude, tau = least_squares_decay(sums, counts)
    fitted = _around(amplitude)
    if fitted.low == fitted.high:
        return None
    window, time = int(lags[-1]), _around(tau)
    if time.low == _TAUS[0]:
        time.low = 0.0  # whole turns cannot tell faster decays apart
    curves = amplitude[:, None] * np.exp(-np.arange(window) / tau[:, None])
    residuals = ratio(sums, counts)[:, lags - 1] - curves[:, lags - 1]
    return Decay(
        amplitude=fitted,
        tau=None if fitted.low <= 0 <= fitted.high else decay_time(time, window),
        curve=[DecayPoint(lag=lag, **dict(_around(at))) for lag, at in enumerate(curves.T, 1)],
        fits=_fits(residuals, fitted.estimate, rows),
        n=rows,
    )


def recoveries(y: Floats, timeline: Timeline) -> list[Floats]:
    return [y[:, recovery][:, :MOST_TURNS_IN_A_PHASE] for recovery in timeline.recoveries()]


def _resampled(totals: Floats, rng: np.random.Generator) -> Floats:
    """(2, rows, lags) summed as it stands, then over each bootstrap sample."""
    count = totals.shape[1]
    groups = min(count, _MOST_GROUPS)
    grouped = np.add.reduceat(
        totals[:, rng.permutation(count)], np.arange(groups) * count // groups, axis=1
    )
    picks = rng.multinomial(groups, np.full(groups, 1 / groups), _RESAMPLES)
    summed: Floats = np.vstack([np.ones(groups), picks]) @ grouped
    return summed


def least_squares_decay(sums: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Each row's amplitude and τ, from its sums and counts by lag.

    The amplitude has a closed form at each τ, so a grid finds the global optimum.
    """
    shapes = np.exp(-np.outer(np.arange(sums.shape[1]), 1 / _TAUS))
    products = sums @ shapes
    amplitudes = products / np.maximum(counts @ shapes**2, 1e-100)
    best = (amplitudes * products).argmax(axis=1)
    return amplitudes[np.arange(len(best)), best], _TAUS[best]


def _fits(residuals: Floats, amplitude: float, rows: int) -> bool:
    """No lag's mean lies off the curve both clearly and by enough to matter."""
    errors = -stdtrit(rows - 1, _MISFIT_LEVEL / 2 / residuals.shape[1]) * np.nanstd(residuals, 0)
    return bool(
        (np.abs(residuals[0]) <= np.maximum(errors, _SMALLEST_MISFIT * abs(amplitude))).all()
    )


def _around(values: Floats) -> FittedValue:
    """The first value, with the interval of the rest."""
    return estimate(values[1:]).model_copy(update={"estimate": float(values[0])})
