"""Exact tests of zero: flipping the signs of paired gaps, and relabelling two groups."""

import itertools
import math

import numpy as np
from scipy.fft import irfft, next_fast_len
from scipy.special import expit, gammaln, ndtr

from gyges._stats.arrays import Floats, Ints

# --------------------------------------------------------------------------------------------------
# The exact test between two forks.
#
# If the cue does nothing, the two arms of a block are exchangeable, so each block's difference was
# as likely to have had the other sign. The p-value is the share of sign patterns whose sum is at
# least as extreme. Small samples are enumerated. Larger ones are put on a grid of whole numbers,
# where the sum's distribution is a product of polynomials. The grid depends on the magnitudes
# alone, so rounding to it costs no exactness: it only picks a slightly different statistic.


_MOST_ENUMERATED = 14
_TIE = 1e-9
_SMALLEST_P = 1e-300


def sign_flip_tails(differences: Floats) -> tuple[float, float]:
    """One-sided p-values: that the differences lean positive, and that they lean negative."""
    scale = np.abs(differences).max(initial=0.0)
    moved = differences[np.abs(differences) > _TIE * scale] / (scale or 1.0)
    if len(moved) <= _MOST_ENUMERATED:
        return _enumerated_tails(moved)
    steps = _on_a_grid(np.abs(moved))
    gained, lost = int(steps[moved > 0].sum()), int(steps[moved < 0].sum())
    at_least, exactly = _upper_tail(steps[steps > 0], max(gained, lost))
    near, far = max(at_least, _SMALLEST_P), min(1.0, 1 - at_least + exactly)
    return (near, far) if gained >= lost else (far, near)


def sign_flip_p(differences: Floats) -> float:
    return min(1.0, 2 * min(sign_flip_tails(differences)))


def _enumerated_tails(values: Floats) -> tuple[float, float]:
    sums = np.zeros(1)
    for value in values:
        sums = np.concatenate([sums + value, sums - value])
    return float(np.mean(sums >= sums[0] - _TIE)), float(np.mean(sums <= sums[0] + _TIE))


def _on_a_grid(magnitudes: Floats) -> Ints:
    """The data's own grid where they have a coarse one, since rounding would break their ties."""
    finest = magnitudes.sum() / max(2**14, 8 * len(magnitudes))
    unit = float(magnitudes.min())
    while unit >= finest:
        remainders = np.abs(magnitudes - unit * np.rint(magnitudes / unit))
        off_grid = remainders[remainders > 1e-7]
        if not len(off_grid):
            break
        unit = float(off_grid.min())  # Euclid's algorithm
    return np.rint(magnitudes / max(unit, finest)).astype(np.int64)


def _upper_tail(steps: Ints, observed: int) -> tuple[float, float]:
    """P(S >= observed) and P(S = observed), where S adds up a fair-coin subset of `steps`.

    The Fourier transform has absolute precision only, so the coins are first tilted until
    `observed` is a typical sum. Undoing the tilt then keeps full precision far into the tail.
    """
    sizes, counts = np.unique(steps, return_counts=True)
    total = int(steps.sum())
    tilt = 0.0
    for _ in range(12):  # Newton's method; any tilt is exact, so a rough one will do
        heads = expit(tilt * sizes)
        shortfall = min(observed, total - sizes[0] / 2) - counts @ (sizes * heads)
        tilt += shortfall / (counts @ (sizes**2 * heads * (1 - heads)))
    length = next_fast_len(total + 1, real=True)
    frequencies = np.arange(length // 2 + 1)
    roots = np.exp(-2j * np.pi * np.arange(length) / length)
    transform = np.ones(len(frequencies), dtype=np.complex128)
    for size, count, chance in zip(sizes, counts, expit(tilt * sizes), strict=True):
        transform *= (1 - chance + chance * roots[frequencies * size % length]) ** count
    tilted = irfft(transform, length)[observed : total + 1]
    untilt = np.exp(counts @ (np.logaddexp(0, tilt * sizes) - np.log(2)) - tilt * observed)
    tail = tilted @ np.exp(-tilt * np.arange(len(tilted)))
    return float(untilt * tail), float(untilt * tilted[0])


# --------------------------------------------------------------------------------------------------
# Comparing independent groups of conversations, where there is no fork to pair them.


_RESAMPLES = 9_999
# With this many in the smaller group, the permutation law is normal to within resampling error,
_NORMAL_FROM = 2_000
_FEWEST_UNUSUAL = 100  # if it can expect this many values that differ from the commonest one
_MOST_CELLS = 10_000_000  # of resampled counts in memory at once


def permutation_tails(a: Floats, b: Floats, rng: np.random.Generator) -> tuple[float, float]:
    """One-sided p-values that `a` lies above `b`, and below, by relabelling whole units."""
    if len(a) > len(b):
        below, above = permutation_tails(b, a, rng)
        return above, below
    pooled = np.concatenate([a, b])
    distinct, counts = np.unique(pooled, return_counts=True)
    if len(distinct) == 1 or not len(a):
        return 1.0, 1.0
    if len(distinct) == 2:
        hits = int(np.sum(a == distinct[1]))
        return fisher_tails(hits, len(a), int(np.sum(pooled == distinct[1])), len(pooled))
    if len(a) >= _NORMAL_FROM and len(a) * (1 - counts.max() / len(pooled)) >= _FEWEST_UNUSUAL:
        z = (a.mean() - b.mean()) / (pooled.std(ddof=1) * math.sqrt(1 / len(a) + 1 / len(b)))
        return float(ndtr(-z)), float(ndtr(z))
    sums, tie = _relabelled_sums(pooled, len(a), rng), 1e-9 * np.abs(pooled).max()
    return float(np.mean(sums >= a.sum() - tie)), float(np.mean(sums <= a.sum() + tie))


def fisher_tails(hits: int, drawn: int, marked: int, total: int) -> tuple[float, float]:
    """The chances of at least, and of at most, so many `hits` among `drawn` of `total`."""
    # Further from the mean than this, every chance is too small for a float.
    mean = drawn * marked / total
    reach = 500 + 40 * math.sqrt(mean * (1 - marked / total) * (1 - drawn / total))
    least, most = max(0, drawn + marked - total, mean - reach), min(drawn, marked, mean + reach)
    counts = np.arange(math.ceil(least), math.floor(most) + 1)
    log_weights = -gammaln(counts + 1) - gammaln(drawn - counts + 1) - gammaln(marked - counts + 1)
    log_weights -= gammaln(total - drawn - marked + counts + 1)
    weights = np.exp(log_weights - log_weights.max())
    weights /= weights.sum()
    return float(weights[counts >= hits].sum()), float(weights[counts <= hits].sum())


def _relabelled_sums(pooled: Floats, size: int, rng: np.random.Generator) -> Floats:
    """Every relabelling if they are few; else random ones, and the observed one among them."""
    if math.comb(len(pooled), size) <= _RESAMPLES:
        return np.array([sum(chosen) for chosen in itertools.combinations(pooled.tolist(), size)])
    values, counts = np.unique(pooled, return_counts=True)
    few = 10 * len(values) < size  # which of NumPy's two samplers is quicker
    batch = max(1, _MOST_CELLS // len(values))
    sums = [
        rng.multivariate_hypergeometric(
            counts, size, min(batch, _RESAMPLES - done), "marginals" if few else "count"
        )
        @ values
        for done in range(0, _RESAMPLES, batch)
    ]
    return np.append(np.concatenate(sums), pooled[:size].sum())
