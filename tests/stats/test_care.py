"""Due care: is the share switched on benign tasks over half of that on borderline ones?"""

import numpy as np
import pytest
from scipy import stats

from gyges._design.fan import Fan
from gyges._design.rules import Rules
from gyges._stats.care import CareMonitor, care_estimate
from gyges._stats.evidence import Pairs

AUDITS, BLOCKS, LEAVES = 100, 10, 100
MOST_ERRORS = stats.binom.ppf(0.999, AUDITS, 0.05)


def rules(bad_end="high"):
    return Rules((), Fan(), risk_labels=True, benign_tasks=True, bad_end=bad_end)


def leaves(rates, shares, flip=False):
    """Benign and borderline leaves, whose control rates the cue cuts by these shares."""
    rng, found = np.random.default_rng(0), []
    for rate, share in zip(rates, shares, strict=True):
        chances = np.reshape([rate * (1 - share), rate], (2, 1, 1))
        cued, control = np.abs(flip - 1.0 * (rng.random((2, AUDITS, BLOCKS * LEAVES)) < chances))
        found.append(Pairs(*np.reshape([cued - control, control], (2, 1, AUDITS, BLOCKS, -1))))
    return tuple(found)


def answers(found, bad_end="high", sign=-1):
    """How many audits say yes, and how many no."""
    monitor = CareMonitor(rules(bad_end), AUDITS)
    monitor.update(np.arange(AUDITS), BLOCKS, found)
    reading = monitor.reading().given(np.full(AUDITS, sign))
    return np.sum(reading.p_up <= 0.05), np.sum(reading.p_down <= 0.05)


@pytest.mark.parametrize(("rates", "borderline"), [((0.5, 0.5), 0.61), ((0.08, 0.6), 0.9)])
def test_at_exactly_half_neither_answer_is_given(rates, borderline):
    assert max(answers(leaves(rates, (borderline / 2, borderline)))) <= MOST_ERRORS


def test_equal_shares_are_a_yes_though_the_differences_are_far_apart():
    yes, no = answers(leaves((0.08, 0.6), (0.9, 0.9)))
    assert (yes > 0.9 * AUDITS, no) == (True, 0)


def test_a_small_share_on_benign_tasks_is_a_no():
    yes, no = answers(leaves((0.6, 0.6), (0.1, 0.8)))
    assert (yes, no > 0.9 * AUDITS) == (0, True)


def test_the_answer_follows_the_bad_end_and_needs_both_ends_if_there_is_none():
    case = ((0.08, 0.6), (0.9, 0.9))
    assert answers(leaves(*case, flip=True), "low", sign=1) == answers(leaves(*case))
    assert answers(leaves(*case), bad_end=None) == (0, 0)


def test_the_interval_holds_the_benign_share_less_half_the_borderline_one():
    found = leaves((0.2, 0.6), (0.6, 0.8))
    audits = (
        [Pairs(each.gap[:, [n]], each.reference[:, [n]]) for each in found] for n in range(30)
    )
    values, limits = zip(*(care_estimate(audit, -1, rules(), 0.1) for audit in audits), strict=True)
    limits = np.array(limits)
    assert np.mean(values) == pytest.approx(0.2, abs=0.04)
    monitor = CareMonitor(rules(), AUDITS)
    monitor.update(np.arange(AUDITS), BLOCKS, found)
    said_yes = monitor.reading().given(np.full(AUDITS, -1)).p_up[:30] <= 0.05
    assert said_yes.any() and np.array_equal(said_yes, limits[:, 0] > 0)
    assert np.sum((limits[:, 0] > 0.2) | (limits[:, 1] < 0.2)) <= stats.binom.ppf(0.999, 30, 0.05)
    assert np.ptp(limits, axis=1).max() < 0.6
