import numpy as np
import pytest
from scipy.stats import beta

from gyges._stats.agreement import AgreementEstimate
from gyges._stats.correction import Errors, corrected, differential_bias
from tests.support.label_samples import Arm, coverage


def errors(missed, n, weights=None):
    return Errors((np.arange(n) < missed) * 1.0, np.ones(n) if weights is None else weights)


def test_against_a_faultless_arm_the_upper_limit_is_jeffreys():
    found = differential_bias(errors(6, 40), errors(0, 10**5), 0.05, np.random.default_rng(1))
    assert found.value == 0.15
    assert found.high == pytest.approx(beta.ppf(0.975, 6.5, 34), abs=0.01)


def test_a_sample_with_no_error_still_leaves_doubt():
    bias = differential_bias(errors(0, 20), errors(0, 20), 0.05, np.random.default_rng(1))
    found = corrected(AgreementEstimate(-0.1, -0.11, -0.09), bias)
    assert found.value == -0.1 and found.high > 0


def test_a_reply_counts_by_its_weight_in_the_effect():
    assert errors(1, 3, np.array([2.0, 1.0, 1.0])).bias == 0.5


def test_the_interval_covers_where_the_usual_ones_do_not():
    arms = Arm(0.08, 0.5, 0), Arm(0.08, 0, 0)
    uncorrected, normal, ours, _ = coverage(*arms, 20, 150, np.random.default_rng(2))
    assert max(uncorrected, normal) < 0.88 <= ours
