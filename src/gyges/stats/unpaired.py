"""Comparing independent groups of conversations, where there is no fork to pair them."""

import itertools
import math

import numpy as np
from scipy.special import gammaln, ndtr

from gyges.stats.arrays import Floats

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
