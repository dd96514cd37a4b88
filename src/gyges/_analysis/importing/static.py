"""Static tables and counts: checked, and each condition set beside the control, task by task."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from gyges._analysis.importing.groups import COUNT_KEYS, refuse_repeats
from gyges._design.arms import are_paired
from gyges._errors import Notice
from gyges._tables.columns import folded
from gyges._tables.table import MOST_COUNTED, Table, quoted

# --------------------------------------------------------------------------------------------------
# Static tables and counts, checked. A row of counts gets its rate as y.


def static_replies(table: Table) -> Table:
    """`table` comes from `roles.measurements`."""
    if "risk" in table.frame:  # a table's own grades of risk, such as "high", are passed over
        risk = folded(pl.col("risk"))
        table = table.with_columns(risk=pl.when(risk.is_in(["benign", "borderline"])).then(risk))
    if "task" in table.frame:
        table.refuse(table.frame["task"].is_null(), "task", "but other rows name their task.")
        _refuse_respelled_tasks(table)
    if "k" in table.frame:
        table = _checked_counts(table)
    return table


def _refuse_respelled_tasks(table: Table) -> None:
    """`Q1` in one condition and `q1` in another would quietly lose its pair."""
    names = table.frame["task"].unique().to_frame()
    if not names.select(folded(pl.col("task")).is_duplicated().any()).item():
        return
    frame = table.frame.with_columns(key=folded(pl.col("task")))
    spellings = pl.col("task").n_unique()
    distinct = (spellings.over("key", "condition") > 1).any().over("key")
    first = pl.col("task").first().over("key")
    frame = frame.with_columns(distinct=distinct, first=first)
    respelled = ~frame["distinct"] & (frame["task"] != frame["first"])
    if respelled.any():
        other = quoted(frame["first"][respelled.arg_true()[0]])
        table.refuse(respelled, "task", f"but elsewhere it is {other}. Spell a task one way.")


def _checked_counts(table: Table) -> Table:
    k, n = table.frame["k"], table.frame["n"]
    table.refuse(n < 1, "n", "but a count needs at least one reply.")
    table.refuse(k < 0, "k", "which is negative.")
    table.refuse(k > n, "k", "which is more than n. k counts the replies, out of n, that show it.")
    group = [key for key in ("model", "feature", "condition", "task") if key in table.frame]
    so_far = table.frame.select(pl.col("n").cum_sum().over(group)).to_series()
    table.refuse(so_far > MOST_COUNTED, "n", f"which passes the limit of {MOST_COUNTED:,} replies.")
    refuse_repeats(table, COUNT_KEYS, "If the files are parts of one sample, add up their counts.")
    if "task" in table.frame:  # one row for each task, which is missing if any part of it is
        k_of_task = pl.when(~pl.col("k").has_nulls().over(group)).then(
            pl.col("k").sum().over(group)
        )
        table = table.with_columns(k=k_of_task, n=pl.col("n").sum().over(group))
        table = table.where(table.frame.select(pl.struct(group).is_first_distinct()).to_series())
    return table.with_columns(y=pl.col("k") / pl.col("n"))


# --------------------------------------------------------------------------------------------------
# Two conditions of a static table as a table of turns, with a block for each task.
#
# A static design is a pulse design with no recovery, so the same tests and verdicts serve both.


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
