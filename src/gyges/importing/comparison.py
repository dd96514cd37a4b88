"""Two conditions of a static table as a table of turns, with a block for each task.

A static design is a pulse design with no recovery, so the same tests and verdicts serve both.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from gyges.design.arms import are_paired
from gyges.notices import Notice

_CELL = ("block", "arm")
_LABELS = pl.col("^(task|area|risk)$")
_CELL_NUMBER = 2 * pl.col("block") + (pl.col("arm") == "pulse")


@dataclass(frozen=True, slots=True)
class ConditionPair:
    replies: pl.DataFrame
    """block, arm, y, outcome and the table's labels; of counts, also k and n.

    Unpaired tasks have a block for each arm. Rows of one block and arm with the same `unit`
    depend on each other. Without that column, every row is an independent sample.
    """
    paired: bool
    warnings: list[Notice]


def compare(treated: pl.DataFrame, control: pl.DataFrame) -> ConditionPair:
    """Pair by task if at least half of the smaller condition's tasks are in the other."""
    replies = pl.concat([_as_arm(control, "control"), _as_arm(treated, "pulse")])
    if "task" not in replies:
        return ConditionPair(_numbered(replies), paired=False, warnings=[])
    tasks = [rows["task"].unique() for rows in (control, treated)]
    shared = tasks[0].filter(tasks[0].is_in(tasks[1].implode()))
    sizes = [len(names) for names in tasks]
    others = sum(sizes) - 2 * len(shared)
    paired = are_paired(len(shared), sizes)
    warnings = []
    if paired and others:
        replies = replies.filter(pl.col("task").is_in(shared.implode()))
        warnings.append(
            Notice(
                "partly-paired",
                f"the comparison uses the {len(shared):,} tasks that are in both "
                f"conditions, and leaves out {others:,} that are in only one. If those failed in "
                "the other, add their rows with an empty value, so that they count as missing.",
            )
        )
    elif not paired:
        warnings.append(
            Notice(
                "unpaired",
                f"only {len(shared):,} tasks are in both conditions, so all were compared as "
                "independent groups. Unless tasks were assigned at random, a gap may come from "
                "them.",
            )
        )
    block = pl.col("task") if paired else pl.struct("arm", "task")
    return ConditionPair(_with_blocks(replies, block), paired, warnings)


def alone(replies: pl.DataFrame) -> pl.DataFrame:
    """One condition with nothing to compare it to, as the replies of a comparison."""
    replies = _as_arm(replies, "control")
    return _with_blocks(replies, pl.col("task")) if "task" in replies else _numbered(replies)


def evened(comparison: ConditionPair, rng: np.random.Generator) -> pl.DataFrame | None:
    """A random part of the replies with as many repeats in each arm. None if they all are.

    A mean of many repeats and a mean of few are not exchangeable, even with no effect: for a rare
    behaviour the first is usually the larger, and a test on the two raises false alarms.
    """
    replies = comparison.replies
    if "n" not in replies and not _has_repeats(replies):
        return None
    size = pl.col("n") if "n" in replies else pl.len().over(_CELL).cast(pl.Int64)
    cells = replies.select(*_CELL, size=size).unique()
    if comparison.paired:
        if not cells.select((pl.col("size").n_unique().over("block") > 1).any()).item():
            return None
        most = size.min().over("block")
    else:
        usual = cells.group_by("arm").agg(pl.col("size").quantile(0.5, "higher"))["size"]
        if usual.n_unique() == 1:
            return None
        most = pl.lit(usual.min(), pl.Int64)
    if "n" in replies:
        rows = replies.sort(_CELL).with_columns(drawn=pl.min_horizontal("n", most))
        ones = rows["k"].fill_null(0)
        k = pl.Series(rng.hypergeometric(ones, rows["n"] - ones, rows["drawn"]))
        y = pl.when(pl.col("y").is_not_null()).then(k / pl.col("drawn"))
        return rows.with_columns(y=y, n="drawn").drop("k", "drawn")
    shuffled = replies.sort(*_CELL, "y", "outcome")[rng.permutation(replies.height)]
    return shuffled.filter(pl.int_range(pl.len()).over(_CELL) < most)


def _has_repeats(replies: pl.DataFrame) -> bool:
    return bool(replies.select(_CELL_NUMBER.n_unique()).item() < replies.height)


def _as_arm(replies: pl.DataFrame, arm: str) -> pl.DataFrame:
    outcome = pl.col("outcome") if "outcome" in replies else pl.lit("ok")
    return replies.select(_LABELS, pl.col("^(y|k|n|part|unit)$"), arm=pl.lit(arm), outcome=outcome)


def _numbered(replies: pl.DataFrame) -> pl.DataFrame:
    return _with_blocks(replies.sort("arm", "y", "outcome"), pl.int_range(pl.len()))


def _with_blocks(replies: pl.DataFrame, key: pl.Expr) -> pl.DataFrame:
    block = key.rank("dense").cast(pl.Int64) - 1
    replies = replies.with_columns(block=block)
    # A task is of one area and one risk, even if only some of its rows say so.
    return replies.with_columns(pl.col("^(area|risk)$").min().over("block"))
