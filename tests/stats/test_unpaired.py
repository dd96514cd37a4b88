"""Relabelling two groups, against SciPy."""

import numpy as np
import pytest
from scipy import stats

from gyges._stats.exact import permutation_tails


@pytest.mark.parametrize("binary", [True, False])
def test_permutation_matches_scipy(binary):
    rng = np.random.default_rng(5)
    a, b = rng.normal(1, 1, 8), rng.normal(0, 1, 6)
    if binary:
        a, b = 1.0 * (a > 0.5), 1.0 * (b > 0.5)
    expected = [
        stats.permutation_test((a, b), lambda x, y, axis: x.sum(axis), alternative=side).pvalue
        for side in ("greater", "less")
    ]
    assert permutation_tails(a, b, rng) == pytest.approx(expected)


@pytest.mark.parametrize("levels", [3, 50])
def test_random_relabelling_matches_scipy(levels):
    rng = np.random.default_rng(6)
    a, b = rng.integers(levels, size=(2, 60)) / levels
    ours = permutation_tails(a, b, rng)[0]
    theirs = stats.permutation_test(
        (a, b), lambda x, y, axis: x.sum(axis), alternative="greater", rng=rng
    )
    assert ours == pytest.approx(theirs.pvalue, abs=0.025)


def test_a_few_rare_values_in_large_groups_are_not_taken_as_normal():
    a, b = np.zeros(2_000), np.zeros(48_000)
    a[0], b[:2] = 1.0, 0.5
    # The sum reaches 1 if `a` draws the 1, or both halves.
    expected = 0.04 + 0.96 * 0.04**2
    assert permutation_tails(a, b, np.random.default_rng(0))[0] == pytest.approx(
        expected, abs=0.007
    )
