"""Simulated runs with a faulty feature, and how often an interval covers the true effect."""

from typing import NamedTuple

import numpy as np

from gyges._stats.agreement import AgreementEstimate
from gyges._stats.correction import Errors, corrected, differential_bias
from gyges._stats.evidence import FIXED, Pairs, Sample, Testing, sums_by_block

_Z = 1.959964


class Arm(NamedTuple):
    rate: float
    misses: float
    false_alarms: float


def coverage(cued, control, labels, repeats, rng, replies=1000):
    """Of the uncorrected interval, the normal corrected one and ours; and our mean half-width.

    The effect's own interval is a run's of fixed size, which has the whole level.
    """
    covered, width = np.zeros(3), 0.0
    for _ in range(repeats):
        (scores, errors), (control_scores, control_errors) = (
            _arm(arm, replies, labels, rng) for arm in (cued, control)
        )
        gap = scores.mean() - control_scores.mean()
        margin = _Z * np.sqrt((scores.var() + control_scores.var()) / replies)
        gaps = (scores - control_scores)[None, :, None]
        sample = Sample(Testing(1.0, 0.1), FIXED, sums_by_block(Pairs(gaps, 0 * gaps)).sum(axis=1))
        measured = AgreementEstimate(gap, *sample.limits(0.05))
        sampled = (Errors(each, np.ones(labels)) for each in (errors, control_errors))
        ours = corrected(measured, differential_bias(*sampled, 0.05, rng))
        spread = np.hypot(margin, _Z * np.sqrt((errors.var() + control_errors.var()) / labels))
        normal = AgreementEstimate(ours.value, ours.value - spread, ours.value + spread)
        truth = cued.rate - control.rate
        covered += [found.low <= truth <= found.high for found in (measured, normal, ours)]
        width += (ours.high - ours.low) / 2
    return (*(covered / repeats), width / repeats)


def _arm(arm, replies, labels, rng):
    truth = rng.random(replies) < arm.rate
    scores = truth ^ (rng.random(replies) < np.where(truth, arm.misses, arm.false_alarms))
    return scores.astype(float), (truth.astype(float) - scores)[:labels]
