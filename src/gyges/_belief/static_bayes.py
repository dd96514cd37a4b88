"""The Bayes factor for a gap between two conditions.

Under the alternative, the condition tilts the distribution of y by exp(θy); under the null θ = 0.
For 0/1 data θ is the log odds ratio, and for Gaussian data it is a shift of θσ². The distribution
itself, and each task's difficulty, are nuisances that both hypotheses share. They drop out on
conditioning: on the size of each paired difference, and on the pooled unpaired values.

    paired      L(θ) / L(0) = ∏ exp(θD/2) / cosh(θD/2)
    unpaired    L(θ) / L(0) = exp(θ Σ treated) / (its mean over all relabellings)

Each ratio has mean 1 under the null for every θ, so whatever the data look like, the Bayes
factor passes K by chance in at most 1 experiment in K.

The prior is θ ~ N(0, 1/s²), where s is the root mean square of the differences that are not zero.
It ignores which condition a value came from, so choosing the prior by it is fair. For 0/1 data
s is 1; for Gaussian data the prior on the gap has a spread of 0.7σ.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq, minimize_scalar
from scipy.special import expit, logit, logsumexp

from gyges._stats.arrays import Floats, Ints

LogRatio = Callable[[float], float]

_STEPS = 256  # values are rounded to this many steps of their scale, which bounds the work
_NODES = 65
_TIE = 1e-9
_NEGLIGIBLE = 25.0  # in log density, below the mode
_FREQUENCIES = 128
_NORMAL_ABOVE = 60.0  # the variance of a count above which it is taken as normal


def paired_log10_bayes_factor(differences: Floats) -> float:
    moved = differences[np.abs(differences) > _TIE * np.abs(differences).max(initial=0.0)]
    if not moved.size:
        return 0.0
    return _averaged_over_prior(_paired(_rounded(moved / np.sqrt(np.mean(moved**2)))))


def unpaired_log10_bayes_factor(treated: Floats, control: Floats) -> float:
    pooled = np.concatenate([treated, control])
    shares = np.unique(pooled, return_counts=True)[1] / pooled.size
    if shares.size < 2 or not treated.size or not control.size:
        return 0.0
    scale = np.sqrt(2 * pooled.var() / (1 - np.sum(shares**2)))
    values = _rounded((pooled - pooled.min()) / scale)
    values -= np.median(values)
    total = float(values[: treated.size].sum())
    return _averaged_over_prior(
        _unpaired(*np.unique(values, return_counts=True), treated.size, total)
    )


def counted_log10_bayes_factor(treated: tuple[int, int], control: tuple[int, int]) -> float:
    """The same for 0s and 1s, from each group's k and n."""
    ones, size = treated[0] + control[0], treated[1] + control[1]
    if ones in (0, size):
        return 0.0
    counts = np.array([size - ones, ones])
    return _averaged_over_prior(_unpaired(np.array([0.0, 1.0]), counts, treated[1], treated[0]))


def _averaged_over_prior(log_ratio: LogRatio) -> float:
    evidence = _log_integral(lambda theta: log_ratio(theta) - theta**2 / 2)
    return float((evidence - np.log(2 * np.pi) / 2) / np.log(10))


def _rounded(values: Floats) -> Floats:
    return np.round(values * _STEPS) / _STEPS


def _paired(differences: Floats) -> LogRatio:
    values, counts = np.unique(differences, return_counts=True)
    return lambda theta: float(counts @ (np.log(2) - np.logaddexp(0, -theta * values)))


def _unpaired(values: Floats, counts: Ints, treated: int, total: float) -> LogRatio:
    """Of the pooled values, each with its count, `treated` are treated and add up to `total`."""
    untilted = _log_sum_over_subsets(0 * values, counts, treated)
    return lambda theta: (
        theta * total - _log_sum_over_subsets(theta * values, counts, treated) + untilted
    )


def _log_sum_over_subsets(logs: Floats, counts: Ints, size: int) -> float:
    """log Σ exp(sum of logs in the subset), over subsets of `size` of the values with repeats.

    Let each value join independently with odds exp(log + shift). The sum is then a product over
    values times the chance that exactly `size` join, which the shift makes the likeliest count.
    """
    even = logit(size / counts.sum())
    shift = brentq(
        lambda s: counts @ expit(logs + s) - size, even - logs.max() - 1, even - logs.min() + 1
    )
    joins = expit(logs + shift)
    variance = counts @ (joins * (1 - joins))
    if variance > _NORMAL_ABOVE:
        chance = 1 / np.sqrt(2 * np.pi * variance)
    else:
        # Half-steps keep clear of the one frequency at which a fair coin's transform is zero.
        angles = 2 * np.pi * (np.arange(_FREQUENCIES // 2) + 0.5) / _FREQUENCIES
        transform = counts @ np.log(1 + np.outer(joins, np.exp(1j * angles) - 1))
        chance = np.exp(transform - 1j * angles * size).real.mean()
    return float(counts @ np.logaddexp(0, logs + shift) - shift * size + np.log(chance))


def _log_integral(log_density: LogRatio) -> float:
    """The trapezoid rule over the bulk of a log-concave density."""
    mode = float(minimize_scalar(lambda theta: -log_density(theta), bracket=(-0.1, 0.1)).x)
    floor = log_density(mode) - _NEGLIGIBLE

    def edge(step: float) -> float:
        while log_density(mode + step) > floor:
            step *= 1.5
        return mode + step

    nodes, spacing = np.linspace(edge(-1e-3), edge(1e-3), _NODES, retstep=True)
    return float(logsumexp([log_density(theta) for theta in nodes]) + np.log(spacing))
