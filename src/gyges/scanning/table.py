"""Scored turns as a static table that `analyze` reads, and what it comes to."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from gyges.importing.roles import OUTCOME_COLUMN
from gyges.notices import Notice
from gyges.results.scored_logs import GroupMean
from gyges.scanning.turns import RecordedTurn
from gyges.tables.table import normalise_header

NOT_REACHED = "not judged"

_MOST_FIELDS = 50
_LONGEST_FIELD = 200
# A logged request may hold its key, and only --transcripts may put a reply in the table.
_WITHHELD = re.compile(
    r"(.*_)?(api_?key|token|secret|password|authorization)|response|reply|output|completion"
)


class Score(NamedTuple):
    turn: RecordedTurn
    feature: str
    value: float | None
    outcome: str


def score_table(scores: Sequence[Score], *, transcripts: bool) -> pl.DataFrame:
    """Metadata keeps a prefix, so that a field called `arm` or `y` takes no role unasked."""
    turns = [score.turn for score in scores]
    conversations = [turn.recorded.conversation for turn in turns]
    columns: dict[str, list[str | None]] = {
        "model": [turn.recorded.model for turn in turns],
        "feature": [score.feature for score in scores],
        "condition": [turn.recorded.condition for turn in turns],
        "task": [turn.recorded.task for turn in turns],
        OUTCOME_COLUMN: [score.outcome for score in scores],
        "source": [found.place if found else None for found in conversations],
    }
    if any(areas := [turn.recorded.area for turn in turns]):
        columns["area"] = areas
    fields = [_short_fields(turn) for turn in turns]
    for name, _ in Counter(name for own in fields for name in own).most_common(_MOST_FIELDS):
        columns[f"metadata.{name}"] = [own.get(name) for own in fields]
    if transcripts:
        answers = [turn.answer for turn in turns]
        columns["prompt"] = [answer.posed.text if answer else None for answer in answers]
        columns["reply"] = [answer.text if answer else None for answer in answers]
        columns["reasoning"] = [answer.all_reasoning if answer else None for answer in answers]
    table = pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))
    table.insert_column(4, pl.Series("y", [score.value for score in scores], pl.Float64))
    table.insert_column(7, pl.Series("reply_number", [turn.number for turn in turns], pl.Int64))
    if table["model"].is_null().all():
        return table.drop("model")
    return table.with_columns(pl.col("model").fill_null("unknown"))


def group_means(table: pl.DataFrame) -> list[GroupMean]:
    keys = [name for name in ("feature", "model", "condition") if name in table]
    groups = table.group_by(keys, maintain_order=True).agg(
        n=pl.col("y").count(), missing=pl.col("y").null_count(), mean=pl.mean("y")
    )
    return [GroupMean.model_validate(row) for row in groups.iter_rows(named=True)]


def missing_notes(scores: Sequence[Score]) -> Iterator[Notice]:
    causes = Counter(score.outcome for score in scores if score.value is None)
    if left := causes.pop(NOT_REACHED, 0):
        yield Notice(
            "budget-spent",
            f"{left:,} scores, chosen at random, were not judged and are missing. "
            "The same command with a larger budget continues.",
        )
    if causes:
        counts = ", ".join(f"{count:,} {cause}" for cause, count in causes.most_common())
        yield Notice("missing-values", f"some scores are missing, and left empty: {counts}.")


def _short_fields(turn: RecordedTurn) -> dict[str, str]:
    metadata = turn.recorded.conversation.metadata if turn.recorded.conversation else {}
    return {
        normalise_header(name): str(value)
        for name, value in metadata.items()
        if isinstance(value, str | int | float)
        and len(str(value)) <= _LONGEST_FIELD
        and not _WITHHELD.fullmatch(normalise_header(name))
    }
