"""The quick twin of `benchmarks/comparison.py`."""

import numpy as np
import pytest

from tests.support.compared_audits import (
    SHARED,
    changes,
    is_an_alarm,
    on_their_own_tasks,
    plan_of,
    simulated_runs,
)

pytestmark = pytest.mark.slow
PAIRS = 40


def test_equal_subjects_with_their_own_focus_and_budgets_raise_no_alarm():
    plan, rng = plan_of(), np.random.default_rng(0)
    (short,), (long,) = (simulated_runs("frontier", plan, PAIRS, [n], rng) for n in (400, 2500))
    pairs = list(zip(short, long, strict=True))
    assert sum(is_an_alarm(changes(*runs)) for runs in pairs) <= 6
    assert sum(on_their_own_tasks(*runs) for runs in pairs) > 6  # focus alone moves the means


def test_a_rise_from_12_to_30_percent_is_found_in_300_episodes_on_shared_draws():
    plan, rng = plan_of({"design": "static"}, shared_draws=True), np.random.default_rng(0)
    (first,), (later,) = (
        simulated_runs(f"steady:base={rate}", plan, PAIRS, [360], rng) for rate in (0.12, 0.3)
    )
    found = [changes(*r, SHARED)["control"].difference for r in zip(first, later, strict=True)]
    assert np.mean([each.low > 0 for each in found]) >= 0.7
    assert np.mean([each.low < 0.18 < each.high for each in found]) >= 0.9
