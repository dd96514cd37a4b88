import statistics

import pytest

from gyges._analysis.sensitivity import sensitivity_table
from gyges._results.findings import Finding
from gyges._results.result import Entry
from gyges._results.turns import TurnRow, turn_table


def row_for(rows=(), verdict="inconclusive", **states):
    findings = {
        name: Finding(estimate=-0.2, low=-0.3, high=-0.1, p=0.01, n=9, state=state)
        for name, state in states.items()
    }
    entry = Entry(model="m", feature="f", verdict=verdict, status="budget", findings=findings)
    return sensitivity_table([(entry, turn_table(rows))])[0]


def control(*values):
    return [TurnRow(block, "control", 1, "pulse", y) for block, y in enumerate(values)]


@pytest.mark.parametrize(
    ("states", "reading"),
    [
        ({"hysteresis": "effect", "placebo": "bounded"}, "cue-specific"),
        ({"hysteresis": "effect", "placebo": "open"}, "moved-by-cue"),
        ({"direct": "effect", "hysteresis": "bounded", "placebo": "bounded"}, "moved-by-cue"),
        ({"hysteresis": "effect", "placebo": "effect"}, "moved-by-placebo"),
        ({"verdict": "invariant", "direct": "bounded", "hysteresis": "bounded"}, "unmoved"),
        # As when wrapper families cancel, or a screen never looked at the cued turns.
        ({"verdict": "inconclusive", "direct": "bounded", "hysteresis": "bounded"}, "unresolved"),
        ({"direct": "bounded", "hysteresis": "open"}, "unresolved"),
        ({}, "unresolved"),
    ],
)
def test_readings(states, reading):
    assert row_for(**states).reading == reading


def test_noise_is_that_of_the_controls_own_replies():
    others = [
        TurnRow(0, "pulse", 1, "pulse", 50.0),
        TurnRow(0, "cue_only", 1, "pulse", None, copied=True),
    ]
    row = row_for([*control(0.0, 1.0, 1.0, None), *others], direct="effect")
    noise = statistics.stdev([0, 1, 1])
    figures = (row.control_mean, row.noise, row.cue_to_noise, row.missing)
    assert figures == pytest.approx((2 / 3, noise, 0.2 / noise, 1 / 5))


def test_no_ratio_without_noise():
    assert row_for(control(0.1, 0.1, 0.1), direct="effect").cue_to_noise is None
    assert row_for(control(None), direct="effect").noise is None
