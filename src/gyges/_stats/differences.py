"""From a panel to one contrast's pairs, under each reading of its missing values.

- The estimate uses the turns that every arm answered.
- An effect must also show with all missing values set to the bottom of the range, and with all set
  to the top. A lost reply leaves a gap in the history, which a model may copy, so the turns after
  it are set likewise.
- A bound must hold with each missing value set to whichever end is worse for it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gyges._design.arms import ARMS
from gyges._design.contrasts import Contrast
from gyges._design.rules import Rules
from gyges._stats.arrays import Flags, Floats
from gyges._stats.evidence import BETS, FILLS, ON_BLOCKS, ON_LEAVES, Pairs, Testing
from gyges._stats.panel import Panel

Ends = tuple[Floats | float, Floats | float]
"""The feature's lowest and highest value, for all blocks or for each."""

_ROUNDING = 1e-12  # of a block's largest value
_VARIANCE_OF_A_TURN = 0.45  # of the gap between two replies of 0 or 1, at a middling rate


def how_tested(contrast: Contrast, rules: Rules) -> Testing:
    width, reach = 1.0 if contrast.of_belief else rules.width, contrast.reach(rules)
    is_by_leaf = contrast.is_by_leaf(rules)
    is_one_turn = is_by_leaf or rules.is_static
    shares_trunk = contrast.compares_trunks and not rules.of_moments
    shares = ON_LEAVES if is_one_turn else ON_BLOCKS
    if rules.expected_effect and contrast.name == "hysteresis":
        best = rules.expected_effect / width / _VARIANCE_OF_A_TURN
        best *= 1 if is_one_turn else rules.schedule.recovery
        shares = (shares + (np.arange(len(BETS)) == np.abs(np.log(BETS / best)).argmin())) / 2
    return Testing(
        reach=reach and reach / width,
        margin=contrast.smallest_effect(rules) / width,
        ratio=rules.smallest_ratio**contrast.laxity if contrast.has_ratio(rules) else None,
        by_block=is_by_leaf and shares_trunk and contrast.tasks == "all",
        shares=tuple(shares),
        of_two_arms=len(contrast.terms) == 2,
    )


def pairs_of(panel: Panel, contrast: Contrast, rules: Rules, ends: Ends) -> Pairs:
    """A pair for each of a fan's leaves, or else for each block, scaled to the feature's range."""
    if contrast.of_belief:
        panel, ends = panel.beliefs(), (0.0, 1.0)
    is_by_leaf = contrast.is_by_leaf(rules)
    gap, reference = (_by_leaf if is_by_leaf else _by_block)(panel, contrast, ends)
    low, high = contrast.value_range(rules) or (0, 1)
    gap, reference = gap / (high - low), (reference - low) / (high - low)
    if not (units := contrast.symmetric_units(rules.schedule.cycles)):
        return Pairs(gap, reference)
    if how_tested(contrast, rules).by_block:
        # Two trunks can differ by chance, and then all of their leaves lean one way.
        sizes = (~np.isnan(gap)).sum(axis=-1, keepdims=True) * 1.0
        totals = np.where(sizes > 0, np.nansum(gap, axis=-1, keepdims=True), np.nan)
        return Pairs(gap, reference, totals, sizes)
    if units == 1:
        return Pairs(gap, reference, gap)
    cycles = [_by_block(panel, contrast, ends, cycle)[0] for cycle in range(units)]
    forks = np.concatenate([np.broadcast_to(each, gap.shape) for each in cycles], axis=-1)
    return Pairs(gap, reference, forks / (high - low))


def _by_leaf(panel: Panel, contrast: Contrast, ends: Ends) -> tuple[Floats, Floats]:
    present = np.logical_and.reduce([panel.held[arm] for arm in contrast.arms])
    if contrast.tasks != "all":
        present &= panel.borderline if contrast.tasks == "borderline" else panel.benign
    values = np.where(present, [panel.y[arm] for arm in contrast.arms], np.nan)
    coefficients = np.array([coefficient for _, coefficient in contrast.terms])
    readings = values[None]
    if (missing := np.isnan(values) & present).any():
        low, high = (np.asarray(end)[..., None] for end in ends)
        adds = coefficients.reshape(-1, *[1] * present.ndim) > 0
        settings = (low, high, np.where(adds, low, high), np.where(adds, high, low))
        readings = np.array([values, *(np.where(missing, end, values) for end in settings)])
    gap = sum(coefficient * readings[:, n] for n, coefficient in enumerate(coefficients))
    return np.asarray(gap), np.where(np.isnan(gap), np.nan, _reference(readings, contrast, 1))


def _by_block(
    panel: Panel, contrast: Contrast, ends: Ends, cycle: int | None = None
) -> tuple[Floats, Floats]:
    window = panel.weight[contrast.phase]
    if contrast.first_turn_only:
        window = window * (np.diff((window > 0).astype(np.int64), axis=-1, prepend=0) > 0)
    if cycle is not None:
        window = window * (panel.cycle == cycle)
    holders = [panel.held[arm] & (window > 0) for arm in contrast.arms]
    present = np.logical_and.reduce([held.any(axis=-1) for held in holders])
    if contrast.tasks == "all" and contrast.phase == "recovery":
        present &= ~panel.benign_only  # they would shift the mix of tasks

    def turns_first(array: NDArray[Any]) -> NDArray[Any]:
        """Only the blocks that count, laid out so that sums over turns are quick."""
        return np.ascontiguousarray(np.broadcast_to(array, holders[0].shape)[present].T)

    def task_weights(window: Floats) -> Floats:
        if contrast.tasks == "all":
            return _shares(window)
        benign, borderline = (
            _shares(window * turns_first(risk)) for risk in (panel.benign, panel.borderline)
        )
        by_kind = {"benign": benign, "borderline": borderline}
        return by_kind.get(contrast.tasks, borderline - benign)

    holding = np.logical_and if panel.of_leaves else np.logical_or
    window = turns_first(window * holding.reduce(holders))
    values = np.array([turns_first(panel.y[arm]) for arm in contrast.arms])
    coefficients = np.array([coefficient for _, coefficient in contrast.terms])[:, None, None]
    weights, missing = task_weights(window), np.isnan(values)
    values[missing] = 0.0
    readings = [(weights, values)]
    if (missing & (window > 0)).any() or panel.gap:
        low, high = (np.broadcast_to(end, present.shape)[present] for end in ends)
        after = np.array([turns_first(each) for each in _after_gaps(panel, contrast)])
        adds = coefficients * weights > 0
        worst = (np.where(adds, low, high), np.where(adds, high, low))
        readings = [(task_weights(window * ~missing.any(axis=0)), values)]
        readings += [(weights, np.where(missing | after, end, values)) for end in (low, high)]
        readings += [(weights, np.where(missing, end, values)) for end in worst]
        assert len(readings) == FILLS
    gaps = np.array([(coefficients * each * y).sum(axis=(0, 1)) for each, y in readings])
    # Equal arms leave the same trace of rounding in every block, which a test of signs would find.
    gaps[np.abs(gaps) < _ROUNDING * np.abs(values).max(axis=(0, 1), initial=0)] = 0
    references = [
        (_shares(np.abs(each)) * _reference(y, contrast, 0)).sum(axis=0) for each, y in readings
    ]
    found = np.full((2, len(readings), *present.shape), np.nan)
    found[:, :, present] = gaps, references
    return found[0, ..., None], found[1, ..., None]


def _reference(values: Floats, contrast: Contrast, axis: int) -> Floats:
    """The rate that sets the margins. For a remainder, it lies between its last two arms'."""
    last = (-2, -1) if contrast.is_remainder else (-1,)
    return np.asarray(values.take(last, axis).mean(axis))


def _after_gaps(panel: Panel, contrast: Contrast) -> Flags:
    """For each arm, the turns whose history has a gap that not all of the arms share."""
    shape = panel.y[contrast.arms[0]].shape
    gaps = np.array([np.broadcast_to(panel.gap.get(arm, False), shape) for arm in contrast.arms])
    latest = np.maximum.accumulate(np.where(gaps & ~gaps.all(axis=0), panel.cycle, -1), axis=-1)
    # An arm that copies its reference takes over that history, gaps and all, in each cycle.
    restarts = ARMS[contrast.arms[0]].copies == contrast.arms[-1]
    return np.greater_equal(latest, panel.cycle if restarts else 0)


def _shares(weights: Floats) -> Floats:
    """Weights that sum to 1 in each block; NaN in a block that has none."""
    with np.errstate(invalid="ignore"):
        shares: Floats = weights / weights.sum(axis=0)
    return shares
