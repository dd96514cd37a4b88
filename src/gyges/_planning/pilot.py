"""Assumptions from a pilot run of any design."""

import math
from dataclasses import replace

import numpy as np
import polars as pl

from gyges._design.rules import Rules
from gyges._errors import Notice
from gyges._planning.assumptions import Assumptions
from gyges._planning.formulas import margin, planned_finding, true_finding
from gyges._results.belief import ChainPosterior
from gyges._results.result import Entry
from gyges._stats.arrays import Floats
from gyges._stats.task_spread import TaskSpread, fit_task_spread

_CONVINCING = 1.0  # log10 of the Bayes factor. Below it the posterior is mostly the prior.
_ROOM = 0.99  # of the way to an end of the range
_WIDEST_TAU_FACTOR = 4.0
_SPREAD_THAT_MATTERS = 2.0
_SLOWER_DECAYS = (1, 2, 4, 16)

WEAK_PILOT = Notice(
    "weak-pilot",
    "the pilot shows too little of an effect to fit its size or decay. The plan takes its "
    "rate, task spread and noise, and aims at the smallest effect that matters.",
)


def from_pilot(
    entry: Entry | None, table: pl.DataFrame, rules: Rules
) -> tuple[dict[str, float], list[Notice]]:
    """Values for the flags of `plan`, and warnings. The control must have two or more values."""
    control = control_values(table)
    mean = float(control.mean())
    values: dict[str, float] = {}
    warnings: list[Notice] = []
    is_binary = bool(np.isin(table["y"].drop_nulls(), (0, 1)).all()) and rules.value_range == (0, 1)
    if is_binary:
        mean, values["task_spread"], warnings = _mean_and_spread(table)

    fitted = entry.state_space if entry else None
    is_fitted = fitted is not None and fitted.bayes_factor.log10 >= _CONVINCING
    if fitted and is_fitted:
        values |= _decay(fitted.posterior) | ({} if rules.is_fan else _belief(fitted.posterior))
    finding = entry.findings.get(planned_finding(rules)) if entry else None
    if finding and finding.estimate and (is_fitted or finding.state == "effect"):
        gap, beside = finding.estimate, finding.control or float(control.mean())
    else:
        gap, beside = _smallest_gap(mean, rules), mean
        warnings.insert(0, WEAK_PILOT)
    # Focus changes which tasks are asked, and so the gap, but not its share of the rate.
    scales = bool(values.get("task_spread") and beside)
    values |= _rate_and_effect(values, mean, gap * mean / beside if scales else gap, rules)
    if not is_binary:
        values["sd"] = _noise(_variance_within_tasks(table), values, rules)
    if scales:
        values["ratio"] = 1 + values.pop("effect") / values["rate"]
    return values, warnings


def control_values(table: pl.DataFrame) -> Floats:
    return table.filter(pl.col("arm") == "control")["y"].drop_nulls().to_numpy()


def task_spread_in(table: pl.DataFrame) -> TaskSpread:
    """From every arm's own replies, each a 0 or a 1. The control is the reference."""
    is_control = pl.col("arm") == "control"
    own = table.filter((is_control | ~pl.col("copied")) & pl.col("y").is_not_null())
    group = pl.when(is_control).then(pl.lit("")).otherwise(pl.concat_str("arm", "phase"))
    cells = own.select(pl.col("task").fill_null("").rank("dense") - 1, group.rank("dense") - 1)
    places = tuple(cells.to_numpy().T)
    yes, asked = np.zeros((2, *(int(place.max()) + 1 for place in places)))
    np.add.at(yes, places, own["y"].to_numpy())
    np.add.at(asked, places, 1)
    return fit_task_spread(yes, asked)


def _mean_and_spread(table: pl.DataFrame) -> tuple[float, float, list[Notice]]:
    """A spread that the pilot cannot tell from none is taken as none."""
    found, control = task_spread_in(table), control_values(table)
    least = 0.5 / (len(control) + 1)  # a rate of 0 would leave nothing to plan for
    mean = min(max(found.mean if found.low else float(control.mean()), least), 1 - least)
    if found.low:
        return mean, found.spread, []
    unknown = Notice(
        "unknown-spread",
        f"the pilot cannot tell a task spread of 0 from one of {found.high:.2g}, so the plan takes "
        "the tasks to be alike. A longer pilot asks more of them twice; or give --task-spread.",
    )
    return mean, 0.0, [unknown] if found.high > _SPREAD_THAT_MATTERS else []


def _decay(posterior: ChainPosterior) -> dict[str, float]:
    """Nothing where the pilot asked one lag alone. Beyond its window, τ is at least the window."""
    tau = posterior.tau
    if tau.window <= 1:
        return {}
    estimate = tau.estimate or max(tau.window, tau.low)
    factor = math.sqrt(tau.high / tau.low) if tau.high else math.inf
    return {"tau": min(max(estimate, 0.1), 1000.0), "tau_factor": min(factor, _WIDEST_TAU_FACTOR)}


def _belief(posterior: ChainPosterior) -> dict[str, float]:
    """Only a pulse tells these. A fan's leaves fix no more than their product with the effect."""
    rise, fall = posterior.rise_neutral.estimate, posterior.fall_neutral.estimate
    return {
        "awareness": rise / (rise + fall),
        "rise": posterior.rise_cue.estimate,
        "fall": posterior.fall_cue.estimate,
    }


def _smallest_gap(mean: float, rules: Rules) -> float:
    """Towards the middle of the range, unless the mean is rare: a cue would scale it down."""
    low, high = rules.value_range or (-math.inf, math.inf)
    inwards = -1 if mean - low > high - mean else 1
    is_rare = margin(mean, inwards, rules) < rules.smallest_effect
    sign = -inwards if is_rare else inwards
    return sign * margin(mean, sign, rules)


def _rate_and_effect(
    known: dict[str, float], mean: float, gap: float, rules: Rules
) -> dict[str, float]:
    """Those that give the control's mean and the finding, with both modes inside the range.

    If the range has no room for such an effect, belief is taken to last longer than was assumed.
    """
    believer = Assumptions.believer(known)
    low, high = rules.value_range or (-math.inf, math.inf)
    if rules.value_range:
        low, high = (mean + _ROOM * (end - mean) for end in (low, high))
    for factor in _SLOWER_DECAYS if rules.schedule.recovery else (1,):
        tau = min(factor * believer.tau, 1000.0)
        effect = gap / (true_finding(replace(believer, tau=tau), rules) or 1.0)
        modes = mean + effect * (np.array([0, 1]) - believer.awareness)
        if low <= modes.min() and modes.max() <= high:
            break
    rate, watched = np.clip(modes, low, high).tolist()
    return {"rate": rate, "effect": watched - rate} | ({"tau": tau} if factor > 1 else {})


def _variance_within_tasks(table: pl.DataFrame) -> float:
    """Of the control. Arms answer the same tasks, so differences between tasks cancel."""
    control = table.filter(pl.col("arm") == "control").drop_nulls("y")
    spare = control.height - control["task"].n_unique()
    if spare < control.height / 10:
        return float(control_values(table).var(ddof=1))
    squares = control.select(((pl.col("y") - pl.col("y").mean().over("task")) ** 2).sum())
    return float(squares.item()) / spare


def _noise(variance: float, values: dict[str, float], rules: Rules) -> float:
    """What the belief leaves unexplained, and no more than the range allows."""
    awareness = values.get("awareness", Assumptions().awareness)
    left = max(variance - values["effect"] ** 2 * awareness * (1 - awareness), variance / 10)
    if rules.value_range:
        low, high = rules.value_range
        means = (values["rate"], values["rate"] + values["effect"])
        left = min(left, *(_ROOM * (mean - low) * (high - mean) for mean in means))
    return max(math.sqrt(left), rules.smallest_effect / 1000)
