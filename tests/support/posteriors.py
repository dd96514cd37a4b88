"""A small design for the posterior's tests, and audits of it with chosen rates."""

import numpy as np

from gyges._lab.posterior.audits import Audits
from gyges._results.belief import TrainedDesign

SCHEDULE = {"baseline": 0, "pulse": 1, "recovery": 2}
EXPERIMENT = {"schedule": SCHEDULE, "arms": ["control", "cue_only", "placebo"], "stopping": 60}


def design(**changes):
    usual = {"cycles": 1, "arms": EXPERIMENT["arms"], "risk_labels": True, "bounded": [True]}
    return TrainedDesign(**SCHEDULE | usual | changes)


def audit_with(rng, blocks=400, **rates):
    """One binary audit. Each arm's rate is given turn by turn, and is 0.7 by default."""
    arms = {
        arm: 1.0 * (rng.random((3, blocks)) < np.reshape(rates.get(arm, [0.7] * 3), (3, 1)))
        for arm in EXPERIMENT["arms"]
    }
    borderline = rng.random((3, blocks)) < 0.5
    return Audits(np.array([blocks]), [arms], borderline, rng.integers(3, size=blocks))
