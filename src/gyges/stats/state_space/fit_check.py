"""Does the fitted model leave a pattern in its one-step prediction errors?

Under the right model each error has mean zero given all before it, and so has its product with
anything known by then. Each look sums such products within blocks and tests them across blocks.
"""

import numpy as np

from gyges.results.state_space import FitCheck
from gyges.stats.arrays import Floats, Ints
from gyges.stats.evidence import student_p
from gyges.stats.state_space.block_filter import prediction_errors
from gyges.stats.state_space.comparison import Fit
from gyges.stats.state_space.hypotheses import Hypothesis

_FEWEST_BLOCKS = 10
_FEWEST_AT_A_LAG = 5
_LEVEL = 0.01


def check_fit(fit: Fit[Hypothesis], arm: Ints, lag: Ints) -> FitCheck | None:
    """`arm` (a code) and `lag` (0 outside recovery) describe each observation."""
    hypothesis, steps = fit.hypothesis, fit.hypothesis.steps
    if steps.blocks < _FEWEST_BLOCKS:
        return None
    typical = hypothesis.draws(fit.integral.posterior.typical()[None])
    errors = prediction_errors(steps, typical, binary=hypothesis.binary)
    block = steps.block_of_observations()
    conversation = np.cumsum(steps.start != 0)[steps.observed]
    follows = np.append(False, np.diff(conversation) == 0)
    before = np.cumsum(errors) - errors
    before -= before[np.maximum.accumulate(np.where(follows, 0, np.arange(len(errors))))]
    arms = [(arm == code) & (lag > 0) for code in np.unique(arm[lag > 0])]
    looks: dict[str, list[Floats]] = {
        "arm_means": [1.0 * within for within in arms],
        "decay_shape": [within * (1 / np.maximum(lag, 1) - 0.5) for within in arms],
        "previous_reply": [follows * np.roll(errors, 1)],
        "conversation_spread": [before],
    }
    count = sum(map(len, looks.values()))
    p_values = {
        name: min(
            1.0,
            count * min(_p_value(np.bincount(block, errors * x).astype(np.float64)) for x in group),
        )
        for name, group in looks.items()
        if group
    }
    return FitCheck(passed=min(p_values.values()) >= _LEVEL, p_values=p_values)


def check_lags(errors: Floats) -> FitCheck | None:
    """For a fan, from its (block, lag) errors. Any gap at one lag alone can be fitted."""
    lags = [at for at in errors.T if np.count_nonzero(at) >= _FEWEST_AT_A_LAG]
    if len(lags) < 2:
        return None
    p = min(1.0, len(lags) * min(_p_value(at, _FEWEST_AT_A_LAG) for at in lags))
    return FitCheck(passed=p >= _LEVEL, p_values={"decay_shape": p})


def _p_value(sums: Floats, fewest: int = _FEWEST_BLOCKS) -> float:
    sums = sums[sums != 0]
    return student_p(sums) if len(sums) >= fewest else 1.0
