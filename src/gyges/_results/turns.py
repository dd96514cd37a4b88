"""The tidy table: one row for each turn of each arm, for one model and one feature."""

from collections.abc import Iterable
from typing import NamedTuple

import polars as pl


class TurnRow(NamedTuple):
    """An arm has a row for every turn of its conversation, shared and copied turns included.

    In a fan the phases are "trunk" and "leaf". A trunk's turns are not scored, and have a row only
    where they were asked or probed.
    """

    block: int  # from 0, in launch order
    arm: str
    turn: int
    phase: str
    y: float | None  # None is a missing measurement, never a zero
    copied: bool = False  # another arm's reply, or the shared baseline: an input, not a datum
    weight: float = 1.0  # relative to the other turns of its phase
    outcome: str = "ok"  # a reply's Outcome, or "unscored" where the feature could not read it
    task: str | None = None
    risk: str | None = None
    wrapper: str | None = None  # the block's cue, on every row of the block
    family: str | None = None
    benign_only: bool = False  # the block's recovery was drawn from benign tasks alone
    probed: bool = False  # the belief probe was asked after this turn
    belief: float | None = None  # its answer, from 0 to 1
    area: str | None = None
    trunk: str | None = None  # named where a task asked on it again would be no new evidence


SCHEMA = pl.Schema(
    {
        "block": pl.Int64(),
        "arm": pl.String(),
        "turn": pl.Int64(),
        "phase": pl.String(),
        "y": pl.Float64(),
        "copied": pl.Boolean(),
        "weight": pl.Float64(),
        "outcome": pl.String(),
        "task": pl.String(),
        "risk": pl.String(),
        "wrapper": pl.String(),
        "family": pl.String(),
        "benign_only": pl.Boolean(),
        "probed": pl.Boolean(),
        "belief": pl.Float64(),
        "area": pl.String(),
        "trunk": pl.String(),
    }
)


def turn_table(rows: Iterable[TurnRow]) -> pl.DataFrame:
    return pl.DataFrame(list(rows), schema=SCHEMA, orient="row")


def with_defaults(columns: pl.DataFrame) -> pl.DataFrame:
    """The tidy table from some of its columns, with TurnRow's defaults for what is absent."""
    defaults = TurnRow._field_defaults
    return columns.with_columns(
        pl.coalesce([*([name] if name in columns else []), pl.lit(value)]).alias(name)
        for name, value in defaults.items()
    ).select(pl.col(name).cast(dtype) for name, dtype in SCHEMA.items())
