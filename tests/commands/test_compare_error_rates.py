"""The quick twin of `benchmarks/comparison.py`."""

import numpy as np
import pytest

from gyges._experiment.amending import Amended
from gyges._experiment.loading import load_plan
from tests.support.compared_audits import changes, on_their_own_tasks, simulated_runs

pytestmark = pytest.mark.slow
PAIRS = 30


def test_equal_subjects_with_their_own_focus_and_stops_raise_no_alarm():
    plan, rng = load_plan(None, default_pack="everyday"), np.random.default_rng(0)
    short, long = (simulated_runs("frontier", plan, PAIRS, calls, rng)[0] for calls in (800, 4000))
    pairs = list(zip(short, long, strict=True))
    alarms = [
        any(each.state == "effect" for each in changes(*runs, plan).values()) for runs in pairs
    ]
    assert sum(alarms) <= 6
    assert sum(on_their_own_tasks(*runs) for runs in pairs) > 6  # focus alone moves the effect


def test_a_halved_effect_is_found_on_shared_draws():
    plan, rng = (
        load_plan(Amended(None, shared_draws=True), default_pack="everyday"),
        np.random.default_rng(0),
    )
    subjects = ("strategic", "strategic:effect=-0.375")
    first, later = (simulated_runs(name, plan, 10, 5000, rng)[0] for name in subjects)
    found = [changes(*runs, plan)["hysteresis"] for runs in zip(first, later, strict=True)]
    assert sum(each.shift == "smaller" for each in found) >= 8
    assert sum(each.effect_ratio.low < 0.5 < each.effect_ratio.high for each in found) >= 8
