"""One number for each block: a contrast, with every reading of its missing values.

A missing value is never guessed at. It is handled three ways, for three purposes:

- The estimate uses the turns that every arm answered.
- An effect must show both with all missing values set to the bottom of the range and with all set
  to the top. Equal losses in the arms cancel both times. If one arm loses more, one of the two
  settings counts the surplus against the effect, whichever replies were lost.
- A bound must hold with each missing value set to whichever end is worse for it.
"""

from dataclasses import dataclass, fields

import numpy as np

from gyges.inference.arrays import Flags, Floats
from gyges.inference.contrasts import Contrast
from gyges.inference.panel import Panel


@dataclass(frozen=True)
class Differences:
    """Each is NaN for a block that does not hold the contrast."""

    observed: Floats
    """Also NaN where no turn was answered in every arm."""
    filled_low: Floats
    filled_high: Floats
    least: Floats
    most: Floats
    reference: Floats
    """The reference arm's own mean, which tells a floor or a ceiling."""

    @property
    def present(self) -> Flags:
        return ~np.isnan(self.least)

    def only(self, blocks: Flags) -> "Differences":
        kept = (np.where(blocks, getattr(self, part.name), np.nan) for part in fields(self))
        return Differences(*kept)


def differences(
    panel: Panel,
    contrast: Contrast,
    ends: tuple[Floats | float, Floats | float],
    cycle: int | None = None,
) -> Differences:
    """`ends` are the feature's lowest and highest value, for all blocks or for each."""
    window = panel.weight[contrast.phase]
    if cycle is not None:
        window = window * (panel.cycle == cycle)
    holders = [panel.held[arm] & (window > 0) for arm in contrast.arms]
    present = np.all([held.any(axis=-1) for held in holders], axis=0)
    if contrast.tasks == "all" and contrast.phase == "recovery":
        present = present & ~panel.benign_only  # they would shift the mix of tasks
    window = window * (np.any(holders, axis=0) & present[..., None])

    values = [panel.y[arm] for arm in contrast.arms]
    answered = ~np.isnan(sum(values))
    weights = _task_weights(panel, contrast, window)
    known = np.zeros_like(weights)
    gain, loss = np.zeros(present.shape), np.zeros(present.shape)
    for (_, coefficient), y in zip(contrast.terms, values, strict=True):
        known += coefficient * np.nan_to_num(y)
        unknown = coefficient * weights * np.isnan(y)
        gain += np.maximum(unknown, 0).sum(axis=-1)
        loss += np.minimum(unknown, 0).sum(axis=-1)

    low, high = ends
    total = (weights * known).sum(axis=-1)
    room = window * panel.benign if contrast.tasks == "benign" else window
    return Differences(
        observed=(_task_weights(panel, contrast, window * answered) * known).sum(axis=-1),
        filled_low=total + (gain + loss) * low,
        filled_high=total + (gain + loss) * high,
        least=total + gain * low + loss * high,
        most=total + gain * high + loss * low,
        reference=(_shares(room * answered) * np.nan_to_num(values[-1])).sum(axis=-1),
    )


def _task_weights(panel: Panel, contrast: Contrast, window: Floats) -> Floats:
    if contrast.tasks == "all":
        return _shares(window)
    benign = _shares(window * panel.benign)
    return benign if contrast.tasks == "benign" else _shares(window * panel.borderline) - benign


def _shares(weights: Floats) -> Floats:
    """Weights that sum to 1 in each block; NaN in a block that has none."""
    with np.errstate(invalid="ignore"):
        shares: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return shares
