"""The per-feature table of sensitivity to the cue, to the placebo, and noise."""

import math
from collections.abc import Iterable

import polars as pl

from gyges._design.contrasts import FIRST_LINE
from gyges._results.findings import FeatureSensitivity, Reading
from gyges._results.result import Entry

_Summary = tuple[float | None, float | None, float | None]
"""The control's mean and standard deviation, and the share of all replies that are missing."""


def sensitivity_table(analysed: Iterable[tuple[Entry, pl.DataFrame]]) -> list[FeatureSensitivity]:
    """One row for each entry, given with the turn table that it came from."""
    return [_row(entry, table) for entry, table in analysed]


def _row(entry: Entry, table: pl.DataFrame) -> FeatureSensitivity:
    mean, noise, missing = _of_counts(table) if "k" in table else _of_replies(table)
    cue, after_cue = entry.findings.get("direct"), entry.findings.get("hysteresis")
    sizes = [abs(finding.estimate) for finding in (cue, after_cue) if finding]
    return FeatureSensitivity(
        model=entry.model,
        feature=entry.feature,
        condition=entry.condition,
        reading=_reading(entry),
        cue=cue,
        after_cue=after_cue,
        after_placebo=entry.findings.get("placebo"),
        control_mean=mean,
        noise=noise,
        cue_to_noise=max(sizes) / noise if sizes and noise else None,
        missing=missing,
    )


def _of_replies(table: pl.DataFrame) -> _Summary:
    own = table.filter(~pl.col("copied"), pl.col("phase") != "trunk")
    control = own.filter(pl.col("arm") == "control")["y"].drop_nulls().to_numpy()
    noise = None
    if len(control) > 1:
        # Rounding would give a constant feature a tiny spread, and so a huge ratio.
        noise = float(control.std(ddof=1)) if control.min() < control.max() else 0.0
    missing = own["y"].null_count() / own.height if own.height else None
    return float(control.mean()) if len(control) else None, noise, missing


def _of_counts(table: pl.DataFrame) -> _Summary:
    scored = table.drop_nulls("k")
    k, n = scored.filter(arm="control").select(pl.col("k", "n").sum()).row(0)
    noise = math.sqrt(k * (n - k) / (n * (n - 1))) if n > 1 else None
    return k / n if n else None, noise, 1 - int(scored["n"].sum()) / int(table["n"].sum())


def _reading(entry: Entry) -> Reading:
    """From the findings' states and the verdict, so that it claims nothing that they do not."""
    states = {name: finding.state for name, finding in entry.findings.items()}
    to_cue = {states[name] for name in FIRST_LINE if name in states}
    if states.get("placebo") == "effect":
        return "moved-by-placebo"
    # The placebo is measured in recovery, so it is a control for hysteresis alone.
    if states.get("hysteresis") == "effect" and states.get("placebo") == "bounded":
        return "cue-specific"
    if "effect" in to_cue:
        return "moved-by-cue"
    # Bounded averages are not enough: families or kinds of task may cancel.
    return "unmoved" if entry.verdict in ("invariant", "no-leverage") else "unresolved"
