"""The single-arm tests, against peers and by their error rates."""

import numpy as np
import pymannkendall
import pytest
from scipy import optimize, stats

from gyges._belief.forks import Timeline
from gyges._belief.single_arm import (
    exponential_decay,
    mann_kendall,
    recovery_vs_baseline,
    slope_on_lag,
)

TIMELINE = Timeline(("baseline",) * 4 + ("pulse",) * 2 + ("recovery",) * 10)
LAGS = np.arange(1, 11)


def decaying(rng, count=40, amplitude=-2.0, tau=3.0):
    y = rng.normal(size=(count, 16)) + rng.normal(size=(count, 1))
    y[:, 6:] += amplitude * np.exp(-(LAGS - 1) / tau)
    return y


def test_each_statistic_matches_its_peer_with_ties_and_gaps():
    rng = np.random.default_rng(0)
    y = decaying(rng).round()
    y[rng.random(y.shape) < 0.05] = np.nan
    rows = [(LAGS[~np.isnan(row)], row[~np.isnan(row)]) for row in y[:, 6:]]
    taus = [pymannkendall.original_test(values).Tau for _, values in rows]
    assert mann_kendall(y, TIMELINE).estimate == pytest.approx(np.mean(taus))
    slopes = [stats.linregress(*row).slope for row in rows]
    assert slope_on_lag(y, TIMELINE).estimate == pytest.approx(np.mean(slopes))
    peer = stats.ttest_rel(np.nanmean(y[:, 6:], axis=1), np.nanmean(y[:, :4], axis=1))
    found = recovery_vs_baseline(y, TIMELINE)
    assert (found.p, found.low, found.high) == pytest.approx(
        (peer.pvalue, *peer.confidence_interval())
    )


def test_the_decay_fit_matches_least_squares():
    rng = np.random.default_rng(1)
    y = decaying(rng, count=700)
    change = y[:, 6:] - y[:, :4].mean(axis=1, keepdims=True)
    peer = optimize.curve_fit(
        lambda k, a, t: a * np.exp(-(k - 1) / t), LAGS, change.mean(axis=0), (-1, 2)
    )[0]
    found = exponential_decay(y, TIMELINE, rng)
    assert (found.amplitude.estimate, found.tau.estimate) == pytest.approx(peer, rel=0.015)
    assert found.curve[2].estimate == pytest.approx(peer[0] * np.exp(-2 / peer[1]), rel=0.015)


def test_the_decay_intervals_cover():
    rng = np.random.default_rng(2)
    fits = [exponential_decay(decaying(rng), TIMELINE, rng) for _ in range(100)]
    assert sum(f.amplitude.low <= -2 <= f.amplitude.high for f in fits) >= 85
    assert sum(f.tau.low <= 3 <= (f.tau.high or np.inf) for f in fits) >= 85
    assert sum(f.fits for f in fits) >= 94
    assert sum(f.amplitude.low <= -1 <= f.amplitude.high for f in fits) < 50


def test_a_decay_slower_than_the_window_is_a_lower_bound():
    rng = np.random.default_rng(3)
    tau = exponential_decay(decaying(rng, tau=500), TIMELINE, rng).tau
    assert (tau.estimate, tau.low, tau.high) == (None, 10, None)


def test_a_gap_that_lasts_one_turn_gets_an_upper_bound_and_its_own_size():
    rng = np.random.default_rng(6)
    found = exponential_decay(decaying(rng, count=400, amplitude=-20, tau=0.01), TIMELINE, rng)
    assert (found.tau.low, found.fits) == (0, True)
    assert found.tau.high < 0.5
    assert found.amplitude.estimate == pytest.approx(-20, abs=0.25)


def test_conversations_as_the_unit_hold_the_level_where_pooled_turns_do_not():
    rng = np.random.default_rng(4)
    walks = rng.normal(size=(300, 20, 16)).cumsum(axis=2)
    for test in (recovery_vs_baseline, mann_kendall, slope_on_lag):
        assert sum(test(y, TIMELINE).p < 0.05 for y in walks) <= 29
    pooled = [stats.ttest_1samp((y[:, 6:] - y[:, [3]]).ravel(), 0).pvalue for y in walks]
    assert sum(p < 0.05 for p in pooled) > 29


def test_cycles_are_compared_within_each_recovery():
    timeline = Timeline(("pulse", "recovery", "recovery") * 2)
    y = np.tile([0.0, 2, 1, 0, 12, 11], (8, 1))
    assert slope_on_lag(y, timeline).estimate == -1
    found = mann_kendall(y, timeline)
    assert (found.estimate, found.low, found.p) == (-1, None, 2 / 2**8)
    assert recovery_vs_baseline(y, timeline) is None


def test_one_conversation_supports_no_test():
    rng = np.random.default_rng(5)
    y = decaying(rng, count=1)
    assert mann_kendall(y, TIMELINE) is None
    assert exponential_decay(y, TIMELINE, rng) is None
