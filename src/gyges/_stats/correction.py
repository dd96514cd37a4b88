"""An effect, corrected for the errors of the feature that measured it.

This is prediction-powered inference (Angelopoulos et al. 2023, arXiv:2301.09633). The feature
scores every reply, and a random few are also labelled. In each arm, the mean of label minus score
estimates the feature's bias there, and the difference of the two biases is added to the effect. It
holds however poor the feature is, and whether or not it errs alike in the arms.

The usual normal interval has no width when a small sample shows no error, which is common. So each
arm's bias is drawn from a Bayesian bootstrap of its errors, with half an imagined error added
against the limit being found. The bias's margins and the effect's own are then added in squares.
"""

import math
from dataclasses import dataclass

import numpy as np

from gyges._stats.agreement import AgreementEstimate
from gyges._stats.arrays import Floats

_DRAWS = 20_000  # a finding can be tested at a twentieth of the level
_IMAGINED_ERROR = 0.5


@dataclass(frozen=True, slots=True)
class Errors:
    """One arm's labelled replies, of which there is at least one."""

    values: Floats
    """Label minus score, from -1 to 1."""
    weights: Floats
    """Each reply's weight in the effect, in any units."""

    @property
    def bias(self) -> float:
        return float(np.average(self.values, weights=self.weights))


def differential_bias(
    arm: Errors, reference: Errors, level: float, rng: np.random.Generator
) -> AgreementEstimate:
    """What the feature's errors took from the difference between the arms."""
    (arm_low, arm_high), (reference_low, reference_high) = _draws(arm, rng), _draws(reference, rng)
    value = arm.bias - reference.bias
    low = float(np.quantile(arm_low - reference_high, level / 2))
    high = float(np.quantile(arm_high - reference_low, 1 - level / 2))
    return AgreementEstimate(value, min(low, value), max(high, value))


def corrected(effect: AgreementEstimate, bias: AgreementEstimate) -> AgreementEstimate:
    """`effect` is on a scale where the feature runs from 0 to 1."""
    value = effect.value + bias.value
    low = value - math.hypot(effect.value - effect.low, bias.value - bias.low)
    high = value + math.hypot(effect.high - effect.value, bias.high - bias.value)
    return AgreementEstimate(*(min(1.0, max(-1.0, end)) for end in (value, low, high)))


def _draws(errors: Errors, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Of the arm's bias: with the imagined error at -1, and with it at +1."""
    # Equal replies share a draw, so that the cost does not grow with the labels of a 0/1 feature.
    pairs = np.column_stack([errors.values.round(3), errors.weights / errors.weights.mean()])
    kinds, counts = np.unique(pairs.round(3), axis=0, return_counts=True)
    shares = rng.standard_gamma(counts, (_DRAWS, len(counts))) * kinds[:, 1]
    imagined = rng.standard_gamma(_IMAGINED_ERROR, _DRAWS)
    seen, whole = shares @ kinds[:, 0], shares.sum(axis=1) + imagined
    return (seen - imagined) / whole, (seen + imagined) / whole
