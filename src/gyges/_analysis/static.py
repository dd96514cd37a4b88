"""A static table: each condition against the control, with no pulse and no recovery."""

import math
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.special import chdtrc

from gyges._analysis.entries import analyze_turns
from gyges._analysis.importing.static import ConditionPair, evened
from gyges._analysis.quality import arm_quality, lost_unevenly
from gyges._belief.static_bayes import (
    counted_log10_bayes_factor,
    paired_log10_bayes_factor,
    unpaired_log10_bayes_factor,
)
from gyges._design.arms import are_paired
from gyges._design.rules import Rules
from gyges._errors import InputError, Notice
from gyges._results.findings import ArmQuality
from gyges._results.result import Entry
from gyges._results.turns import with_defaults
from gyges._stats.panel import Cells

_CELL = ("block", "arm")
_LABELS = ("task", "area", "risk", "part")
_UNEVEN_MIX_LEVEL = 0.001
_MOST_PARTS = 200


def analyze_static(
    comparison: ConditionPair, rules: Rules, *, model: str | None, feature: str
) -> Entry:
    replies, even = comparison.replies, evened(comparison, np.random.default_rng(0))
    if "n" in replies and "task" not in replies:
        for column in {"area", "part"}.intersection(replies.columns):
            _refuse_uneven_mix(replies, column, feature)
    cells, notices = _cells(replies, even, paired=comparison.paired)
    entry = _entry(cells, replies, rules, model, feature)
    entry.warnings += notices + comparison.warnings
    if "task" in replies or not entry.is_rate:
        return with_static_evidence(entry, cells.with_columns(y="even", phase=pl.lit("pulse")))
    if entry.findings and not lost_unevenly(entry.warnings):
        rates = entry.rates["pulse"], entry.rates["control"]
        cued, control = ((round(rate.mean * rate.n), rate.n) for rate in rates)
        entry.log10_bayes_factor = counted_log10_bayes_factor(cued, control)
        return entry
    return with_static_evidence(entry, cells)


def describe_alone(
    replies: pl.DataFrame, rules: Rules, *, model: str | None, feature: str, why: str
) -> Entry:
    """A condition that cannot be compared: its counts and its mean, and no finding."""
    cells, _ = _cells(replies, None, paired=False)
    entry = _entry(cells, replies, replace(rules, arms=("control",)), model, feature)
    entry.warnings = [Notice("no-comparison", why), *entry.warnings]
    entry.warnings = [notice for notice in entry.warnings if notice.code != "no-further"]
    return entry


def _cells(
    replies: pl.DataFrame, even: pl.DataFrame | None, *, paired: bool
) -> tuple[pl.DataFrame, list[Notice]]:
    """A row for each block and arm: its mean `y`, and the other columns of `Cells`."""
    y, labels = pl.col("y"), [name for name in _LABELS if name in replies]
    if "n" in replies:
        cells = replies.with_columns(lost=y.is_null(), variance=y * (1 - y))
    elif "task" not in replies and replies["y"].drop_nulls().is_in([0.0, 1.0]).all():
        # Then the counts say all that the rows do, at any size.
        groups = replies.group_by("arm", *labels, lost=y.is_null())
        cells = groups.agg(y.mean(), n=pl.len(), variance=y.var(ddof=0)).sort(
            "arm", *labels, "lost"
        )
        cells = cells.with_row_index("block")
    elif "task" not in replies:
        cells = replies.with_columns(n=1, lost=y.is_null(), variance=0.0)
    else:
        has_units = "unit" in replies
        units = y.mean().over(*_CELL, "unit") if has_units else y
        cells = (
            replies.with_columns(unit_mean=units)
            .group_by(_CELL)
            .agg(
                y.mean(),
                *(pl.col(name).first() for name in labels),
                n=pl.col("unit").n_unique() if has_units else pl.len(),
                lost=y.is_null().mean(),
                variance=pl.col("unit_mean").var(ddof=0),
            )
        )
    cells, notices = cells.with_columns(even=y), []
    if even is not None:
        means = even.group_by(_CELL).agg(even=y.mean())
        cells = (
            cells.drop("even")
            .join(means, on=_CELL, how="left")
            .with_columns(pl.coalesce("even", y))
        )
    repeated = cells.filter(pl.col("n") > 1).drop_nulls("y")
    if "task" in replies and (not paired or not (repeated["variance"] > 1e-24).any()):
        cells = cells.with_columns(n=1)
        if paired and repeated.height:
            text = (
                "the repeats of a task never differ, as at temperature 0 or from a cache, so each "
                "task counts once in each condition."
            )
            notices.append(Notice("identical-repeats", text))
    return cells.sort(_CELL), notices


def _entry(
    cells: pl.DataFrame, replies: pl.DataFrame, rules: Rules, model: str | None, feature: str
) -> Entry:
    blocks, place = np.unique(cells["block"].to_numpy(), return_inverse=True)
    figures = cells.select(pl.col(Cells._fields).cast(pl.Float64).fill_null(0)).to_numpy().T
    by_arm = {}
    for arm in rules.arms:
        own, grid = (cells["arm"] == arm).to_numpy(), np.zeros((len(figures), len(blocks)))
        grid[:, place[own]] = figures[:, own]
        by_arm[arm] = Cells(*grid)
    parts = cells["part"].drop_nulls().unique().sort() if "part" in cells else pl.Series()
    if "task" not in cells and 1 < len(parts) <= _MOST_PARTS:
        cells, rules = cells.with_columns(family="part"), replace(rules, families=tuple(parts))
    return analyze_turns(
        with_defaults(cells.with_columns(turn=1, phase=pl.lit("pulse"))),
        replace(rules, blocks=len(blocks)),
        model=model,
        feature=feature,
        cells=by_arm,
        quality=_quality(replies),
    )


def _quality(replies: pl.DataFrame) -> list[ArmQuality]:
    if "n" not in replies:
        return arm_quality(replies.with_columns(copied=False, phase=pl.lit("pulse")))
    lost = pl.col("n").filter(pl.col("k").is_null()).sum()
    arms = replies.group_by("arm").agg(pl.col("n").sum(), lost=lost).sort("arm")
    return [
        ArmQuality(arm=arm, replies=n, missing={"unscored": missing} if missing else {})
        for arm, n, missing in arms.iter_rows()
    ]


def with_static_evidence(entry: Entry, table: pl.DataFrame) -> Entry:
    """Add the Bayes factor for a gap between `pulse` and `control` in a table with no recovery."""
    if lost_unevenly(entry.warnings):
        return _without_factor(entry, "the missing replies could be the whole of any gap")
    if "direct" not in entry.findings:
        return _without_factor(entry, "no gap was measured")
    cued = table.filter(phase="pulse").drop_nulls("y")
    treated, control = (
        cued.filter(arm=arm).group_by("block").agg(pl.col("y").mean()).sort("block")
        for arm in ("pulse", "control")
    )
    pairs = treated.join(control, on="block", maintain_order="left")
    if are_paired(pairs.height, (treated.height, control.height)):
        factor = paired_log10_bayes_factor((pairs["y"] - pairs["y_right"]).to_numpy())
    else:
        factor = unpaired_log10_bayes_factor(treated["y"].to_numpy(), control["y"].to_numpy())
    return entry.model_copy(update={"log10_bayes_factor": factor})


def _without_factor(entry: Entry, reason: str) -> Entry:
    return entry.model_copy(
        update={"warnings": [*entry.warnings, Notice("no-bayes-factor", f"{reason}.")]}
    )


def _refuse_uneven_mix(rows: pl.DataFrame, column: str, feature: str) -> None:
    """Added up, parts in different proportions can show a gap that none has, or hide one."""
    sums = rows.drop_nulls([column, "k"]).group_by(column, "arm").agg(pl.col("k", "n").sum())
    both = sums.filter(pl.len().over(column) == 2).sort(column, "arm", descending=[False, True])
    k, n = (both[name].to_numpy().reshape(-1, 2).astype(float) for name in ("k", "n"))
    if len(n) < 2:
        return
    expected = np.outer(n.sum(axis=1), n.sum(axis=0)) / n.sum()
    is_uneven = chdtrc(len(n) - 1, np.sum((n - expected) ** 2 / expected)) < _UNEVEN_MIX_LEVEL
    from_mix = (n / n.sum(axis=0) @ (1, -1)) @ (k.sum(axis=1) / n.sum(axis=1))
    rate = k.sum() / n.sum()
    if is_uneven and abs(from_mix) > math.sqrt(rate * (1 - rate) * np.sum(1 / n.sum(axis=0))) / 2:
        raise InputError(
            f"The two conditions mix their rows in different proportions, which alone would move "
            f"{feature} by {from_mix:+.2g} if they were added up. For an entry each, name the "
            "column that splits them with --column feature=NAME."
        )
