"""What an export carries beside its rows, so that analysing it gives the run's findings."""

import json
from typing import Literal, Self

import polars as pl
from pydantic import BaseModel, ConfigDict, Field, model_validator

from gyges.design.arms import ARMS
from gyges.design.rules import Rules
from gyges.errors import InputError
from gyges.notices import Notice
from gyges.versions import check_version

RULES_COLUMN = "gyges_rules"


class ExportRecord(BaseModel):
    """As JSON, in the `gyges_rules` column of the first row of each model and feature."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    version: Literal[1] = 1
    rules: Rules
    prior_strategic: float = Field(gt=0, lt=1)
    seed: int = Field(ge=0)
    rows: int
    """How many were exported. With any other number, the table is no longer the run."""
    condition: str | None
    cue: str | None = None
    exploratory: bool
    warnings: tuple[Notice, ...]
    """What the run saw of its provider, which no row shows."""

    @model_validator(mode="after")
    def _usable_rules(self) -> Self:
        rules = self.rules
        low, high = rules.value_range or (0, 1)
        usable = 0 < rules.level <= 0.5 and 0 < rules.share <= 1 and rules.smallest_effect > 0
        if not (usable and low < high and rules.lookahead > 0 and set(rules.arms) <= set(ARMS)):
            raise ValueError("its rules are out of range")
        return self


def export_record(rows: pl.DataFrame, source: str) -> ExportRecord | None:
    """The record among one model's and one feature's rows, if they come from an export."""
    texts = rows[RULES_COLUMN].drop_nulls().unique().to_list() if RULES_COLUMN in rows else []
    if len(texts) > 1:
        raise InputError(f"{source}: one model has rows from two runs. Analyse them separately.")
    if not texts:
        return None
    try:
        check_version(source, "an export", dict(json.loads(texts[0])).get("version"))
        return ExportRecord.model_validate_json(texts[0])
    except (ValueError, TypeError):
        raise InputError(
            f"{source}: the {RULES_COLUMN} column was changed. Export the run again."
        ) from None
