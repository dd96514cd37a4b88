"""What is shown beside the findings, and decides nothing: curves, tasks, the path of evidence."""

import numpy as np
import polars as pl

from gyges.analysis.findings import finite
from gyges.design.contrasts import FIRST_LINE, measurable
from gyges.design.rules import Rules
from gyges.results.findings import CurvePoint, EvidencePoint, Gap
from gyges.stats.arrays import Floats
from gyges.stats.evidence import mean_interval

_MOST_CURVE_TURNS = 200
_MOST_TASKS = 500
_FEWEST_BLOCKS_OF_A_TASK = 3
_MOST_EVIDENCE_POINTS = 80


def curves(table: pl.DataFrame, rules: Rules) -> list[CurvePoint]:
    """Pointwise intervals, which take no account of stopping. Only a pulse has turns in order."""
    if rules.design != "pulse":
        return []
    own = _comparable(table)
    first_turns = own["turn"].unique().sort().head(_MOST_CURVE_TURNS)
    cells = (
        own.filter(pl.col("turn").is_in(first_turns.implode()))
        .group_by("arm", "turn", "phase")
        .agg("y")
        .sort("arm", "turn", "phase")
    )
    points = []
    for arm, turn, phase, listed in cells.iter_rows():
        values = np.array(listed)
        low, high = finite(mean_interval(values, rules.value_range, rules.level))
        points.append(
            CurvePoint(
                arm=arm,
                turn=turn,
                phase=phase,
                mean=values.mean(),
                low=low,
                high=high,
                n=len(values),
            )
        )
    return points


def task_gaps(table: pl.DataFrame, rules: Rules) -> dict[str, dict[str, Gap]]:
    own = _comparable(table).drop_nulls("task")
    gaps: dict[str, dict[str, Gap]] = {}
    for name, contrast in measurable(rules).items():
        if name not in FIRST_LINE:
            continue
        phase = "leaf" if rules.is_fan else contrast.phase
        treated, control = (
            own.filter(arm=arm, phase=phase).select("block", "turn", "task", "y")
            for arm in contrast.arms
        )
        tasks = (
            treated.join(control, on=["block", "turn", "task"])
            .group_by("task", "block")
            .agg(gap=(pl.col("y") - pl.col("y_right")).mean())
            .group_by("task")
            .agg(pl.col("gap").sort(), blocks=pl.len())
            .filter(pl.col("blocks") >= _FEWEST_BLOCKS_OF_A_TASK)
            .sort("blocks", "task", descending=[True, False])
            .head(_MOST_TASKS)
        )
        reach = contrast.reach(rules)
        for task, listed, blocks in tasks.iter_rows():
            values = np.array(listed)
            span = None if reach is None else (-reach, reach)
            low, high = finite(mean_interval(values, span, rules.level))
            gap = Gap(estimate=values.mean(), low=low, high=high, n=blocks)
            gaps.setdefault(task, {})[name] = gap
    return dict(sorted(gaps.items()))


def evidence_path(table: pl.DataFrame, evidence: dict[str, Floats]) -> list[EvidencePoint]:
    if not evidence:
        return []
    asked = (~pl.col("copied")).sum() + pl.col("probed").sum()
    calls = table.group_by("block").agg(calls=asked).sort("block")["calls"].cum_sum()
    shown = np.unique(np.linspace(0, len(calls) - 1, _MOST_EVIDENCE_POINTS).round().astype(int))
    logs = {name: np.log10(np.maximum(path, 1e-300)) for name, path in evidence.items()}
    return [
        EvidencePoint(
            blocks=block + 1,
            calls=calls[block],
            log10_e={name: round(float(path[block]), 3) for name, path in logs.items()},
        )
        for block in shown.tolist()
    ]


def _comparable(table: pl.DataFrame) -> pl.DataFrame:
    """Each arm's own scored replies, on the same mix of tasks."""
    skewed = pl.col("benign_only") & (pl.col("phase") == "recovery")
    return table.filter(~pl.col("copied"), ~skewed, pl.col("y").is_not_null())
