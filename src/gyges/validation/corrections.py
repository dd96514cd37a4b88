"""A run's findings, corrected by labels for the errors that their feature makes in each arm."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from gyges.analysis.repeats import Repeats
from gyges.design.contrasts import Contrast, measurable
from gyges.design.rules import Rules
from gyges.notices import Notice
from gyges.results.findings import Finding
from gyges.results.result import Entry
from gyges.results.validation import ArmErrors, Correction, Difference
from gyges.stats.agreement import AgreementEstimate
from gyges.stats.correction import Errors, corrected, differential_bias
from gyges.store.reader import RunReader
from gyges.validation.run_labels import Found

_PLACE = ("block", "arm", "turn")
_UNLIKELY = 1e-4


def corrections_of(
    run: RunReader, entry: Entry, labels: Sequence[Found]
) -> tuple[list[Correction], list[Notice]]:
    """For each finding of `entry` that is a plain difference between two arms."""
    model = str(entry.model)
    rules = run.rules(entry.feature, model)
    assert rules.value_range is not None
    low, high = rules.value_range
    own = [(f.block, f.arm, f.turn, f.row.label) for f in labels if f.model == model]
    schema = {"block": pl.Int64, "arm": pl.String, "turn": pl.Int64, "label": pl.Float64}
    table = (
        Repeats()
        .without(run.table(model, entry.feature))
        .join(pl.DataFrame(own, schema=schema, orient="row"), on=_PLACE, how="left")
        .with_columns(y=(pl.col("y") - low) / (high - low))
    )
    found, unlabelled = [], []
    for name, contrast in measurable(rules).items():
        if name in entry.findings and _is_plain(contrast):
            turns = _turns_behind(contrast, table, rules)
            if turns.drop_nulls("label")["arm"].n_unique() < len(contrast.arms):
                unlabelled.append(name)
            else:
                effect = _on_unit_scale(entry.findings[name], high - low)
                found.append(_correction(model, contrast, turns, effect, rules.level))
    return found, list(_warnings(model, found, unlabelled, table))


def _is_plain(contrast: Contrast) -> bool:
    return contrast.between_two_forks and not (contrast.of_belief or contrast.first_turn_only)


def _turns_behind(contrast: Contrast, table: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """As in the estimate: the turns that both arms answered, each with its weight there."""
    turns = table.filter(
        pl.col("arm").is_in(contrast.arms),
        pl.col("phase").is_in([contrast.phase, "leaf"]),
        pl.lit(True) if contrast.tasks == "all" else pl.col("risk") == contrast.tasks,
    ).drop_nulls("y")
    turns = turns.filter(pl.len().over("block", "turn") == len(contrast.arms))
    if rules.is_fan:
        return turns.with_columns(weight=1.0)
    if contrast.tasks == "all" and contrast.phase == "recovery":
        turns = turns.filter(~pl.col("benign_only"))
    return turns.with_columns(pl.col("weight") / pl.col("weight").sum().over("block", "arm"))


def _on_unit_scale(finding: Finding, width: float) -> AgreementEstimate:
    low = -width if finding.low is None else finding.low
    high = width if finding.high is None else finding.high
    return AgreementEstimate(finding.estimate / width, low / width, high / width)


def _correction(
    model: str, contrast: Contrast, turns: pl.DataFrame, effect: AgreementEstimate, level: float
) -> Correction:
    arms, errors = [], []
    for arm in contrast.arms:
        scored = turns.filter(pl.col("arm") == arm)
        labelled = scored.drop_nulls("label")
        wrong_by = (labelled["label"] - labelled["y"]).to_numpy()
        errors.append(Errors(wrong_by, labelled["weight"].to_numpy()))
        mean = float(np.average(scored["y"], weights=scored["weight"]))
        arms.append(
            ArmErrors(
                arm=arm,
                labelled=labelled.height,
                missed=int((wrong_by > 0.5).sum()),
                flagged=int((wrong_by <= -0.5).sum()),
                mean=mean,
                corrected_mean=min(1.0, max(0.0, mean + errors[-1].bias)),
            )
        )
    bias = differential_bias(errors[0], errors[1], level, np.random.default_rng(0))
    return Correction(
        model=model,
        finding=contrast.name,
        measured=_difference(effect),
        shift=_difference(bias),
        corrected=_difference(corrected(effect, bias)),
        arms=arms,
    )


def _difference(found: AgreementEstimate) -> Difference:
    return Difference(estimate=found.value, low=found.low, high=found.high)


def _warnings(
    model: str, found: Sequence[Correction], unlabelled: Sequence[str], table: pl.DataFrame
) -> Iterator[Notice]:
    if uneven := [each.finding for each in found if not each.shift.low <= 0 <= each.shift.high]:
        yield Notice(
            "errors-differ-by-arm",
            f"for {model}, the feature's errors have moved {', '.join(uneven)}. Go by the "
            "corrected figure, or score the run with a better feature.",
        )
    if unlabelled:
        yield Notice(
            "too-few-labels",
            f"for {model}, an arm of {', '.join(unlabelled)} has no labelled reply, so there is "
            "no correction. Label a larger sample.",
        )
    scored = table.filter(~pl.col("copied")).drop_nulls("y")
    labelled = scored.drop_nulls("label")
    if labelled.height:
        reached = scored.filter(pl.col("block") <= labelled["block"].max()).height / scored.height
        if reached**labelled.height < _UNLIKELY:
            yield Notice(
                "labels-from-early-blocks",
                f"for {model}, every label is from the first {reached:.0%} of the run, as if it "
                "was extended after the sample was drawn. The correction assumes that the "
                "feature errs alike in the rest.",
            )
