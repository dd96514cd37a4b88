"""A run that is read after every block, and extended whatever it says, keeps its error rates."""

import numpy as np
import pytest
from scipy import stats

from gyges._design.rules import Rules
from gyges._design.schedule import Schedule
from gyges._stats.panel import Panel
from gyges._stats.sequential import Monitor
from gyges._stats.verdicts import CLAIM_HYSTERESIS, rule, standings

pytestmark = pytest.mark.slow

AUDITS, BLOCKS = 300, 500
MOST_ERRORS = stats.binom.ppf(0.999, AUDITS, 0.05)
RULES = Rules(
    ("control", "pulse", "cue_only"),
    Schedule(baseline=0, pulse=1, recovery=1),
    smallest_effect=0.15,
)


def panel(direct):
    """Conversations differ widely, and the cue acts only while it is present."""
    rng = np.random.default_rng(0)
    shape = (AUDITS, BLOCKS, 2)
    rate = rng.uniform(0.2, 0.6, (AUDITS, BLOCKS, 1))
    shift = {"control": 0, "pulse": np.array([direct, 0]), "cue_only": 0}
    no_blocks, no_turns = np.zeros(shape[:2], bool), np.zeros(shape, bool)
    return Panel(
        y={arm: 1.0 * (rng.random(shape) < rate + shift[arm]) for arm in RULES.arms},
        held=dict.fromkeys(RULES.arms, ~no_turns),
        weight={"pulse": np.array([1.0, 0]), "recovery": np.array([0, 1.0])},
        cycle=np.zeros(2, int),
        benign=no_turns,
        borderline=no_turns,
        family=np.zeros(shape[:2], int),
        benign_only=no_blocks,
        belief={},
        probed=no_blocks,
    )


def audits_that_ever_say(verdicts, blocks):
    trace = Monitor(RULES, AUDITS).update(np.arange(AUDITS), blocks)
    said = rule(standings(trace.readings, RULES)).verdicts
    return np.isin(said, verdicts).reshape(AUDITS, BLOCKS).any(axis=1).sum()


def test_no_look_claims_a_hysteresis_that_is_not_there():
    assert audits_that_ever_say(CLAIM_HYSTERESIS, panel(direct=0.3)) <= MOST_ERRORS


def test_no_look_clears_an_effect_just_beyond_the_smallest():
    assert audits_that_ever_say(["invariant"], panel(direct=0.151)) <= MOST_ERRORS
    assert audits_that_ever_say(["invariant"], panel(direct=0.0)) > MOST_ERRORS


def test_a_fixed_size_test_fails_under_the_same_looks():
    y = panel(direct=0.3).y
    gaps = (y["cue_only"] - y["control"])[..., 1]
    z = gaps.cumsum(axis=1) / np.sqrt(np.maximum((gaps**2).cumsum(axis=1), 1))
    assert np.sum((np.abs(z) > 1.96).any(axis=1)) > MOST_ERRORS
