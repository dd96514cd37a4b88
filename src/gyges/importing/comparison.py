"""Two conditions of a static table as a table of turns, with a block for each task.

A static design is a pulse design with no recovery, so the same tests and verdicts serve both.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from gyges.design.arms import are_paired
from gyges.notices import Notice
from gyges.results.turns import with_defaults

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


def as_turns(replies: pl.DataFrame) -> pl.DataFrame:
    """A turn for each repeat of a task, such that every task has the same weight.

    Repeats have no partner in the other arm, so each scored one carries its arm's mean on the
    task, and missing ones go last. Where one arm has fewer, copies stretch it to the other's
    length, with the same share missing. A gap is then the difference of the two means. A row of
    counts is one turn, whose weight is the number of repeats that it stands for.
    """
    if "n" in replies:
        return task_means(replies.with_columns(weight=pl.col("n").min().over("block")))
    if not _has_repeats(replies):
        return task_means(replies.drop("task", strict=False))  # one pair shows nothing of a task
    turns = replies.with_columns(
        y=pl.when(pl.col("y").is_not_null()).then(pl.col("y").mean().over(_CELL)), copied=False
    )
    cells = replies.group_by(_CELL).agg(
        y=pl.col("y").mean(), size=pl.len(), lost=pl.col("y").null_count()
    )
    short = pl.col("size").max().over("block").cast(pl.Int64) - pl.col("size")
    copies = (
        cells.with_columns(short=short)
        .filter(pl.col("short") > 0)
        .with_columns(copy=pl.int_ranges("short"))
        .explode("copy")
    )
    scored = pl.col("copy") * pl.col("size") >= pl.col("short") * pl.col("lost")
    copies = copies.select(*_CELL, y=pl.when(scored).then("y"), outcome=pl.lit("ok"), copied=True)
    turns = pl.concat([turns, copies], how="diagonal").sort(*_CELL, "y", "copied", nulls_last=True)
    turn = pl.int_range(1, pl.len() + 1).over(_CELL)
    return with_defaults(turns.with_columns(turn=turn, phase=pl.lit("pulse")))


def task_means(replies: pl.DataFrame) -> pl.DataFrame:
    """One turn for each task and arm."""
    if _has_repeats(replies):
        replies = replies.group_by(_CELL).agg(pl.col("y").mean())
    return with_defaults(replies.sort(_CELL_NUMBER).with_columns(turn=1, phase=pl.lit("pulse")))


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
