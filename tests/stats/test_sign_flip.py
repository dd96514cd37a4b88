import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom

from gyges._stats.exact import sign_flip_p, sign_flip_tails


def enumerated(values):
    sums = np.zeros(1)
    for value in values:
        sums = np.concatenate([sums + value, sums - value])
    return np.mean(sums >= sum(values) - 1e-9), np.mean(sums <= sum(values) + 1e-9)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.integers(-12, 12), max_size=18), st.sampled_from([1, 3, 12, 0.07]))
def test_values_on_a_grid_match_enumeration(steps, divisor):
    values = np.array(steps, float) / divisor
    assert sign_flip_tails(values) == pytest.approx(enumerated(values), rel=1e-8)


def test_continuous_values_match_enumeration_closely():
    values = np.random.default_rng(0).normal(0.4, 1, 19)
    assert sign_flip_tails(values) == pytest.approx(enumerated(values), rel=0.01)


@pytest.mark.parametrize(("up", "down"), [(30, 20), (400, 120), (15, 0), (2, 900), (50, 50)])
def test_paired_binary_data_give_the_exact_binomial_far_into_the_tail(up, down):
    values = np.repeat([1.0, -1.0, 0.0], [up, down, 100])
    expected = min(1, 2 * binom.cdf(min(up, down), up + down, 0.5))
    assert sign_flip_p(values) == pytest.approx(expected, rel=1e-8)


def test_no_difference_is_no_evidence():
    assert sign_flip_p(np.zeros(40)) == sign_flip_p(np.empty(0)) == 1
