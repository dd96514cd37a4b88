"""Weights mean nothing without the summaries and networks that they were trained with."""

import numpy as np
import pytest
import torch

from gyges._lab.posterior.audits import Audits
from gyges._lab.posterior.estimator import Estimator
from gyges._results.belief import TrainedDesign

ARMS = ("control", "pulse", "cue_only", "replies_only", "placebo", "stakes")
STORED = {"baseline": 1, "pulse": 2, "recovery": 4, "cycles": 1, "arms": ARMS}
STORED |= {"risk_labels": True, "bounded": [True, False]}


def figures():
    """Of an estimator and an audit that are both fixed by formula."""
    estimator = Estimator(TrainedDesign.model_validate(STORED), 100)
    with torch.no_grad():
        for _, weights in sorted(estimator.named_parameters()):
            weights.copy_(
                0.1 * torch.arange(weights.numel()).double().square().sin().view_as(weights)
            )
    y = np.sin(np.arange(2 * 6 * 7 * 40.0) ** 2).reshape(2, 6, 7, 40)
    features = [dict(zip(ARMS, each, strict=True)) for each in (1.0 * (y[0] > 0.2), y[1])]
    found = estimator.infer(Audits(np.array([40]), features, y[0, 0] > y[1, 1], np.arange(40) % 3))
    return [*found.modes[0], *found.quantile(0.5)[0], *found.strangest[0]]


def test_an_estimator_of_the_first_release_gives_what_it_gave():
    *numbers, feature, strangest = figures()
    assert numbers == pytest.approx(
        [0.34775, 0.38213, 0.27013, 2.805, -0.020381, 0.11522], rel=1e-3
    )
    assert (feature, strangest) == (1, "pulse minus control on benign tasks at lag 2")
