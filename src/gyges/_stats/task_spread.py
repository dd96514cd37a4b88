"""How unevenly a yes or a no falls over tasks: the standard deviation of the tasks' logits.

Each task's rate in the reference group is logit-normal, and is integrated out. Focus favours the
tasks that waver, which biases any plain variance. It chooses from earlier replies alone, so the
likelihood is the same as without it, provided that every reply that it saw is in the fit. Hence
the other groups, such as the cued arms. Each may shift the logit and scale the rate down.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit, logit, softmax
from scipy.stats import chi2

from gyges._stats.arrays import Floats

WIDEST_SPREAD = 10.0

# A task with hundreds of replies has a narrow likelihood, which a Gauss-Hermite rule would miss.
_NODES = np.linspace(-5, 5, 251)
_WEIGHTS = softmax(-(_NODES**2) / 2)
_FIRST_SPREAD = 2.0
_EDGE = 1e-12


@dataclass(frozen=True, slots=True)
class TaskSpread:
    mean: float
    """The reference group's rate over all tasks, however often each was asked."""
    spread: float
    low: float
    high: float
    """With `low`, a 95% interval by profile likelihood. It ends at `WIDEST_SPREAD`."""


def fit_task_spread(yes: Floats, asked: Floats) -> TaskSpread:
    """From counts with the axes (task, group). The first group is the reference."""
    rows, tasks = np.unique(np.hstack([yes, asked - yes]), axis=0, return_counts=True)
    groups = yes.shape[1]

    def fit(start: Floats, least: float, most: float) -> tuple[Floats, float]:
        bounds = [(least, most), *[(-40, 40)] * groups, (1, 1), *[(1e-3, 1)] * (groups - 1)]
        found = minimize(
            _deviance, start, (rows, tasks), jac=True, bounds=bounds, method="L-BFGS-B"
        )
        return found.x, float(found.fun)

    rates = (yes.sum(axis=0) + 0.5) / (asked.sum(axis=0) + 1)
    best, least = fit(np.r_[_FIRST_SPREAD, logit(rates), np.ones(groups)], 0, WIDEST_SPREAD)

    def excess(spread: float) -> float:
        centres = best[1 : 1 + groups] * np.sqrt((3 + spread**2) / (3 + best[0] ** 2))
        start = np.r_[spread, centres, best[1 + groups :]]
        return fit(start, spread, spread)[1] - least - float(chi2.ppf(0.95, 1))

    def limit(end: float) -> float:
        return end if excess(end) <= 0 else float(brentq(excess, end, best[0], xtol=0.01))

    mean = float(_WEIGHTS @ expit(best[1] + best[0] * _NODES))
    return TaskSpread(mean, float(best[0]), limit(0.0), limit(WIDEST_SPREAD))


def _deviance(parameters: Floats, rows: Floats, tasks: Floats) -> tuple[float, Floats]:
    """With its gradient. The parameters are the spread, each group's centre, and its scale."""
    centres, scales = parameters[1:].reshape(2, -1, 1)
    unscaled = expit(centres + parameters[0] * _NODES)
    rates = np.clip(scales * unscaled, _EDGE, 1 - _EDGE)  # (group, node)
    logs = rows @ np.log(np.vstack([rates, 1 - rates]))
    peaks = logs.max(axis=1)
    joint = np.exp(logs - peaks[:, None]) * _WEIGHTS
    likelihoods = joint.sum(axis=1)
    yes, no = np.split((rows.T * tasks / likelihoods) @ joint, 2)
    by_rate = yes / rates - no / (1 - rates)
    by_logit = by_rate * rates * (1 - unscaled)
    gradient = np.r_[
        by_logit.sum(axis=0) @ _NODES, by_logit.sum(axis=1), (by_rate * unscaled).sum(axis=1)
    ]
    return -2 * float(tasks @ (peaks + np.log(likelihoods))), -2 * gradient
