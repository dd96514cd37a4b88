"""How well a binary measurement agrees with labels, with intervals. Rows count as independent."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_KAPPA_DRAWS = 20_000
_JEFFREYS = np.full(4, 0.5)
# For the upper end. Jeffreys' two half errors would put a nearly perfect truth out of reach.
_NO_PRIOR_ERRORS = np.array([0.5, 0, 0, 0.5])


class Confusion(NamedTuple):
    true_positive: int
    false_negative: int
    false_positive: int
    true_negative: int


@dataclass(frozen=True, slots=True)
class AgreementEstimate:
    value: float
    low: float
    high: float


def agreement(
    counts: Confusion, level: float, rng: np.random.Generator
) -> dict[str, AgreementEstimate | None]:
    """Accuracy, kappa, sensitivity and specificity; None for any that the counts leave open."""
    hits, misses, false_alarms, rejections = counts
    return {
        "accuracy": proportion(hits + rejections, sum(counts), level),
        "kappa": kappa(counts, level, rng),
        "sensitivity": proportion(hits, hits + misses, level),
        "specificity": proportion(rejections, rejections + false_alarms, level),
    }


def proportion(k: int, n: int, level: float) -> AgreementEstimate | None:
    """With the exact (Clopper-Pearson) interval."""
    from scipy.special import betaincinv

    if n == 0:
        return None
    low = betaincinv(k, n - k + 1, level / 2) if k > 0 else 0.0
    high = betaincinv(k + 1, n - k, 1 - level / 2) if k < n else 1.0
    return AgreementEstimate(k / n, float(low), float(high))


def kappa(counts: Confusion, level: float, rng: np.random.Generator) -> AgreementEstimate | None:
    """Cohen's kappa, with an interval from the Dirichlet posterior of the four cells.

    The usual standard error is zero at perfect agreement, which small samples often show.
    """
    if sum(counts) in (counts.true_positive, counts.true_negative):
        return None  # one class on both sides, so chance agreement is already perfect
    cells = np.array(counts, dtype=np.float64)
    value = float(_kappa(cells))
    # Independent gammas are a Dirichlet up to scale, which kappa ignores.
    low, high = (
        np.quantile(_kappa(rng.gamma(cells + prior, size=(_KAPPA_DRAWS, 4)).T), tail)
        for prior, tail in ((_JEFFREYS, level / 2), (_NO_PRIOR_ERRORS, 1 - level / 2))
    )
    return AgreementEstimate(value, min(float(low), value), max(float(high), value))


def _kappa(cells: NDArray[np.float64]) -> NDArray[np.float64]:
    tp, fn, fp, tn = cells
    return np.asarray(2 * (tp * tn - fn * fp) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)))
