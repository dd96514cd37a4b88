"""Add to an entry what the state-space model, the decay fit and the single-arm tests say."""

import numpy as np
import polars as pl

from gyges._analysis.panels import Repeats, task_names, to_panel
from gyges._analysis.quality import lost_unevenly
from gyges._belief import single_arm
from gyges._belief.carry_over import (
    STRONG_EVIDENCE,
    LeafModel,
    controlled_comparison,
    leaf_comparison,
    plain_comparison,
)
from gyges._belief.decay import fit_decay, fit_leaf_decay
from gyges._belief.forks import Timeline
from gyges._belief.hypotheses import NoFitError
from gyges._design.arms import ARMS
from gyges._design.rules import Rules
from gyges._errors import Notice
from gyges._results.belief import Decay, SingleArm, StateSpace
from gyges._results.result import Entry
from gyges._stats.arrays import Floats
from gyges._stats.panel import Panel

_LARGEST_VALUE = 1e100  # sums of squares stay finite
_IMPRECISE = 0.15  # in log10: a factor of 2 at two standard errors


def with_model_evidence(
    entry: Entry, table: pl.DataFrame, rules: Rules, *, prior_strategic: float, seed: int
) -> Entry:
    """The entry with its Bayes factor, posteriors, decay and single-arm tests, from its tidy table.

    What cannot be fitted is None, with a warning. The verdict is left as it is.
    """
    panel = model_panel(table, rules)
    if any((np.abs(y) > _LARGEST_VALUE).any() for y in panel.y.values()):
        warning = Notice("no-bayes-factor", "the feature has values too large to model.")
        return entry.model_copy(update={"warnings": [*entry.warnings, warning]})
    # Separate streams, so that one fit's length never changes another's numbers.
    controlled_rng, plain_rng, decay_rng = np.random.default_rng(seed % 2**64).spawn(3)
    try:
        if lost_unevenly(entry.warnings):
            raise NoFitError("the model takes replies to be missing at random, and they are not")
        fitted = _state_space(panel, rules, prior_strategic, controlled_rng)
        warnings = _doubts(fitted, rules)
    except NoFitError as reason:
        fitted, warnings = None, [Notice("no-bayes-factor", f"{reason}.")]
    decay, doubts = _decay(entry, panel, decay_rng)
    warnings += doubts
    tests, timeline = None, Timeline.of(panel)
    pulsed = None if rules.is_fan else panel.y.get("pulse")
    if pulsed is not None and not np.isnan(pulsed[:, timeline.lag > 0]).all():
        tests = _single_arm(pulsed, timeline, plain_rng, warnings)
    return entry.model_copy(
        update={
            "log10_bayes_factor": fitted.bayes_factor.log10 if fitted else None,
            "decay": decay,
            "state_space": fitted,
            "single_arm": tests,
            "warnings": [*entry.warnings, *warnings],
        }
    )


def model_panel(table: pl.DataFrame, rules: Rules) -> Panel:
    table = Repeats().without(table)
    return to_panel(table, rules, task_names(table), one_timeline=not rules.is_fan)


def _state_space(panel: Panel, rules: Rules, prior: float, rng: np.random.Generator) -> StateSpace:
    if not rules.is_fan:
        return controlled_comparison(panel, prior_strategic=prior, rng=rng)
    if "control" not in panel.y:
        raise NoFitError("there is no control arm")
    model = LeafModel.of(panel.y["control"], _after_the_cue(panel), rules.schedule.pulse)
    return leaf_comparison(model, prior_strategic=prior, rng=rng)


def _after_the_cue(panel: Panel) -> dict[int, Floats]:
    """By lag, the leaves of the arms whose trunks differ from control's by the cue alone."""
    return {
        arm.lag: panel.y[arm.name]
        for arm in map(ARMS.__getitem__, panel.y)
        if (arm.carries, arm.copies, arm.on_leaf, arm.dose) == ("cue", "control", False, 0)
    }


def _decay(
    entry: Entry, panel: Panel, rng: np.random.Generator
) -> tuple[Decay | None, list[Notice]]:
    """The decay of hysteresis, if there is any, and the warnings that go with it."""
    hysteresis, timeline = entry.findings.get("hysteresis"), Timeline.of(panel)
    longest = max(_after_the_cue(panel), default=0) if panel.of_leaves else timeline.lag.max()
    if hysteresis is None or hysteresis.state != "effect" or longest < 2:
        return None, []
    if lost_unevenly(entry.warnings):
        return None, [
            Notice("no-decay-time", "replies that are missing in one arm could shape the decay.")
        ]
    gaps = {lag: y - panel.y["control"] for lag, y in _after_the_cue(panel).items()}
    decay = fit_leaf_decay(gaps, rng) if panel.of_leaves else fit_decay(gaps[1], timeline, rng)
    if decay is None:
        needed = (
            "from the first that asks a longer lag"
            if panel.of_leaves
            else "that hold cue_only and control"
        )
        return None, [Notice("no-decay-time", f"it needs five varied blocks {needed}.")]
    if not decay.fits:
        return decay, [
            Notice(
                "decay-misfit",
                "hysteresis does not fade as one exponential, so its decay time is "
                "rough, and part of it may last much longer. See the curves.",
            )
        ]
    return decay, []


def _single_arm(
    y: Floats, timeline: Timeline, rng: np.random.Generator, warnings: list[Notice]
) -> SingleArm:
    tests = SingleArm(
        arm="pulse",
        recovery_vs_baseline=single_arm.recovery_vs_baseline(y, timeline),
        mann_kendall=single_arm.mann_kendall(y, timeline),
        slope=single_arm.slope_on_lag(y, timeline),
        decay=single_arm.exponential_decay(y, timeline, rng),
    )
    try:
        tests.bayes_factor = plain_comparison(y, timeline, rng)
    except NoFitError as reason:
        warnings.append(Notice("no-uncontrolled-bayes-factor", f"{reason}."))
    return tests


def _doubts(fitted: StateSpace, rules: Rules) -> list[Notice]:
    factor, check, doubts = fitted.bayes_factor, fitted.fit_check, []
    if check and not check.passed:
        worst = min(check.p_values, key=check.p_values.__getitem__)
        doubts.append(
            Notice(
                "model-misfit",
                f"the state-space model leaves a pattern in its errors "
                f"({worst.replace('_', ' ')}, p = {check.p_values[worst]:.1g}). Treat the Bayes "
                "factor, δ and τ as rough. The verdict does not use them.",
            )
        )
    if factor.error > _IMPRECISE:
        doubts.append(
            Notice(
                "bayes-factor-imprecise",
                f"its log10 has a Monte Carlo error of {factor.error:.2f}.",
            )
        )
    if factor.log10 > STRONG_EVIDENCE and fitted.share_strategic is None and not rules.is_fan:
        doubts.append(
            Notice("no-strategic-share", "the fit of a mixture of modes did not converge.")
        )
    return doubts
