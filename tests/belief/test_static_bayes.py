from itertools import combinations, product

import numpy as np
import pytest
from scipy import integrate, special, stats

from gyges._belief.static_bayes import paired_log10_bayes_factor, unpaired_log10_bayes_factor


def binary(k, n):
    return (np.arange(n) < k).astype(float)


def by_quadrature(log_ratio):
    grid = np.linspace(-9, 9, 3001)
    logs = np.array([log_ratio(theta) for theta in grid]) + stats.norm.logpdf(grid)
    return (np.log(integrate.simpson(np.exp(logs - logs.max()), x=grid)) + logs.max()) / np.log(10)


@pytest.mark.parametrize(("up", "down"), [(1, 0), (7, 2), (40, 43), (130, 413)])
def test_paired_binary_is_the_binomial_on_discordant_pairs(up, down):
    def log_ratio(theta):
        tilted = stats.binom.logpmf(up, up + down, special.expit(theta))
        return tilted - stats.binom.logpmf(up, up + down, 0.5)

    differences = np.repeat([1.0, -1.0, 0.0], [up, down, 25])
    assert paired_log10_bayes_factor(differences) == pytest.approx(
        by_quadrature(log_ratio), abs=1e-6
    )


@pytest.mark.parametrize("counts", [(3, 5, 0, 4), (374, 400, 396, 400), (227, 400, 200, 380)])
def test_counts_follow_the_noncentral_hypergeometric_law(counts):
    k, n, control_k, control_n = counts
    support = np.arange(n + 1)
    central = stats.hypergeom.logpmf(support, n + control_n, k + control_k, n)
    expected = by_quadrature(lambda theta: theta * k - special.logsumexp(central + theta * support))
    found = unpaired_log10_bayes_factor(binary(k, n), binary(control_k, control_n))
    assert found == pytest.approx(expected, abs=1e-3)


def test_it_averages_one_over_every_sign_pattern():
    sizes = np.array([0.1, 0.4, 0.4, 1.3, 2.0, 9.0])
    factors = [
        10 ** paired_log10_bayes_factor(sizes * signs) for signs in product((1, -1), repeat=6)
    ]
    assert np.mean(factors) == pytest.approx(1, abs=1e-4)
    assert factors[0] == pytest.approx(max(factors)) != 1  # all one way


def test_it_averages_one_over_every_relabelling():
    pooled = np.array([0.0, 0.3, 0.3, 1.1, 2.5, 2.6, 40.0])
    factors = [
        10 ** unpaired_log10_bayes_factor(pooled[list(chosen)], np.delete(pooled, chosen))
        for chosen in combinations(range(7), 3)
    ]
    assert np.mean(factors) == pytest.approx(1, abs=1e-4)
    assert factors[-1] == max(factors) > 1  # the three largest together


def test_units_and_direction_do_not_matter():
    rng = np.random.default_rng(0)
    treated, control = rng.normal(0.6, 1, 80), rng.normal(0, 1, 60)
    found = unpaired_log10_bayes_factor(treated, control)
    assert unpaired_log10_bayes_factor(5e3 * control + 7, 5e3 * treated + 7) == pytest.approx(
        found, abs=0.01
    )


def test_constant_data_are_no_evidence():
    assert paired_log10_bayes_factor(np.zeros(50)) == 0
    assert unpaired_log10_bayes_factor(np.ones(400), np.ones(400)) == 0
