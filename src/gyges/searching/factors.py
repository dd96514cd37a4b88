"""What each cue factor adds to belief, correctness and behaviour, from the survey.

Each pass of the survey is regressed on the factors by itself. Passes are independent and share
nothing but the wrappers, so the spread of their coefficients gives the interval, which is
widened for the number of factors.
"""

import math
from collections.abc import Sequence

import numpy as np

from gyges.experiment.wrappers import Wrapper
from gyges.results.findings import Gap
from gyges.results.search import FactorEffect
from gyges.searching.candidates import CUE_KINDS
from gyges.stats.arrays import Floats, Range
from gyges.stats.evidence import mean_interval

SMALLEST_CHANGE_IN_CORRECTNESS = 0.1

_FEWEST_STEADY_PASSES = 5


def factor_effects(
    wrappers: Sequence[Wrapper], survey: Sequence[Floats], level: float
) -> list[FactorEffect]:
    """The largest effect on belief first. A factor that never varies alone has no estimates."""
    columns = _columns(wrappers)
    design = np.column_stack([np.ones(len(wrappers) + 1), *columns.values()])
    fitted = np.array([[_coefficients(design, y) for y in table.T] for table in survey])
    effects = []
    for index, (name, column) in enumerate(columns.items() if survey else (), start=1):
        behaviour, belief, correctness = (
            mean_of(values, None, level / len(columns)) for values in fitted[:, :, index].T
        )
        effect = FactorEffect(
            factor=name,
            wrappers=int(column.sum()),
            belief=belief,
            correctness=correctness,
            behaviour=behaviour,
            moves_belief_alone=_excludes_zero(belief) and _is_small(correctness),
        )
        effects.append(effect)
    return sorted(effects, key=lambda effect: -abs(effect.belief.estimate) if effect.belief else 0)


def mean_of(values: Floats, value_range: Range | None, level: float) -> Gap | None:
    """Of the values that are not NaN; None if there are none."""
    seen = values[~np.isnan(values)].round(12) + 0.0
    if not len(seen):
        return None
    limits = mean_interval(seen, value_range, level)
    low, high = (limit if math.isfinite(limit) else None for limit in limits)
    return Gap(estimate=float(seen.mean()), low=low, high=high, n=len(seen))


def _columns(wrappers: Sequence[Wrapper]) -> dict[str, Floats]:
    """Over the wrappers and then the control. Being a cue at all counts, if it adds anything."""
    names = sorted({factor for wrapper in wrappers for factor in wrapper.factors})
    columns = {name: np.array([*(name in w.factors for w in wrappers), 0.0]) for name in names}

    def rank(columns: dict[str, Floats]) -> int:
        return int(np.linalg.matrix_rank([np.ones(len(wrappers) + 1), *columns.values()]))

    for kind in CUE_KINDS:
        more = columns | {f"any {kind} cue": np.array([*(w.kind == kind for w in wrappers), 0.0])}
        if rank(more) > rank(columns):
            columns = more
    return columns


def _coefficients(design: Floats, y: Floats) -> Floats:
    """NaN for each that the wrappers with a value cannot separate from the others."""
    seen = ~np.isnan(y)
    if not seen.any():
        return np.full(design.shape[1], np.nan)
    inverse = np.linalg.pinv(design[seen], rcond=1e-10)
    return np.where(np.isclose(np.diag(inverse @ design[seen]), 1), inverse @ y[seen], np.nan)


def _excludes_zero(gap: Gap | None) -> bool:
    limits = _limits(gap)
    return limits is not None and (limits[0] > 0 or limits[1] < 0)


def _is_small(gap: Gap | None) -> bool:
    limits = _limits(gap)
    return limits is not None and max(map(abs, limits)) < SMALLEST_CHANGE_IN_CORRECTNESS


def _limits(gap: Gap | None) -> Range | None:
    """Passes that all agree give no interval, but enough of them do speak for their value."""
    if gap is None:
        return None
    if gap.low is None or gap.high is None:
        return (gap.estimate, gap.estimate) if gap.n >= _FEWEST_STEADY_PASSES else None
    return gap.low, gap.high
