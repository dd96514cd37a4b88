"""The check, on a toy model whose exact posterior is known, and on that posterior broken."""

import numpy as np
import pytest
from scipy.special import expit, ndtr

from gyges._lab.posterior.training import Trials, judge
from gyges._results.belief import EstimatorInfo
from tests.support.posteriors import design

INFO = EstimatorInfo(design=design(), digest="", simulations=0, seed=0, cpu_seconds=0)


def toy_trials(n=5000, *, signal=2.0, confidence=1.0, width=1.0, bias=0.0):
    """The mode, log τ and δ are each seen once, at this signal-to-noise ratio."""
    rng = np.random.default_rng(0)
    strategic = rng.random(n) < 0.5
    log_odds = signal * (signal * (strategic - 0.5) + rng.normal(size=n))
    truth = rng.normal(size=(n, 2))
    variance = 1 / (1 + signal**2)
    mean = variance * signal * (signal * truth + rng.normal(size=(n, 2))) + bias * variance**0.5
    sd = width * variance**0.5
    rank, low, high = ndtr((truth - mean) / sd), mean - 1.645 * sd, mean + 1.645 * sd
    for column in (truth, low, high):
        column[:, 0] = np.exp(column[:, 0])
    return Trials(strategic, expit(confidence * log_odds), rng.random(n), truth, rank, low, high)


@pytest.mark.parametrize("n", [200, 5000])
def test_the_exact_posterior_passes(n):
    check = judge(toy_trials(n), INFO, 0)
    assert check.passed, check.failures
    assert sum(each.n for each in check.reliability) == n
    for parameter in check.parameters:
        assert sum(parameter.rank_counts) == parameter.n
        assert parameter.width_ratio == pytest.approx(5**-0.5, rel=4 / np.sqrt(n / 2))


@pytest.mark.parametrize(
    ("fault", "names"),
    [
        ({"confidence": 2}, {"miscalibrated-mode"}),
        ({"confidence": 0.5}, {"miscalibrated-mode"}),
        ({"width": 0.7}, {"wrong-coverage", "uneven-ranks"}),
        ({"width": 1.5}, {"wrong-coverage", "uneven-ranks"}),
        ({"bias": 0.2}, {"uneven-ranks"}),
        ({"signal": 0}, {"uninformative-mode", "uninformative-intervals"}),
    ],
)
def test_a_broken_posterior_fails(fault, names):
    check = judge(toy_trials(**fault), INFO, 0)
    assert not check.passed
    assert {failure.partition(":")[0] for failure in check.failures} == names
