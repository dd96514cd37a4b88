"""What an exported run carries, as a table or an Inspect log, to give its findings again."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import polars as pl
from pydantic import BaseModel, ConfigDict, Field, model_validator

from gyges._design.arms import in_standard_order
from gyges._design.rules import Rules
from gyges._errors import InputError, Notice
from gyges._files import replacing
from gyges._messages import Message
from gyges._results.record import check_version
from gyges._tables.files import table_from_frame
from gyges._tables.inspect_logs import Log
from gyges._tables.table import Table

if TYPE_CHECKING:
    from inspect_ai.log import EvalSample
    from inspect_ai.model import ChatMessage


# --------------------------------------------------------------------------------------------------
# What an export carries beside its rows, so that analysing it gives the run's findings.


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
    aware_blocks: list[int] | None = None
    """Those whose control spoke of being tested, where several kinds of cue were tried."""
    exploratory: bool
    warnings: tuple[Notice, ...]
    """What the run saw of its provider, which no row shows."""

    @model_validator(mode="after")
    def _usable_rules(self) -> Self:
        rules = self.rules
        low, high = rules.value_range or (0, 1)
        usable = 0 < rules.level <= 0.5 and 0 < rules.share <= 1 and rules.smallest_effect > 0
        are_arms = set(rules.arms) == set(in_standard_order(rules.arms))
        if not (usable and low < high and rules.lookahead > 0 and are_arms):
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


# --------------------------------------------------------------------------------------------------
# A run as an Inspect log, with a sample for each conversation or leaf, and the way back.


_MARK = "gyges_export"
_VERSION = 1
_ROWS = "gyges_rows"


@dataclass(frozen=True, slots=True)
class ExportedTurn:
    """One turn of a conversation."""

    before: tuple[Message, ...]
    """What the model had been shown. A scrub or a new cycle makes it differ from earlier turns."""
    prompt: tuple[Message, ...]
    replies: tuple[Message, ...]
    reasoning: str
    about: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class ExportedArm:
    block: int
    arm: str
    exchanges: Sequence[ExportedTurn]
    leaf: str = ""
    """What its sample's id ends with."""


def write_inspect_log(
    path: Path, model: str, table: pl.DataFrame, conversations: Iterable[ExportedArm]
) -> None:
    """`table` is this model's part of the exported table."""
    from inspect_ai import log

    rows = table.partition_by("block", "arm", as_dict=True)
    samples = [
        _sample(model, *each)
        for conversation in conversations
        if (conversation.block, conversation.arm) in rows
        for each in _by_leaf(conversation, rows[conversation.block, conversation.arm])
    ]
    now = datetime.now(UTC).isoformat(timespec="seconds")
    spec = log.EvalSpec(
        created=now,
        task="gyges",
        model=model,
        dataset=log.EvalDataset(samples=len(samples), sample_ids=[str(s.id) for s in samples]),
        config=log.EvalConfig(epochs=1),
        metadata={_MARK: _VERSION},
    )
    scores = [
        log.EvalScore(
            name=feature,
            scorer=feature,
            metrics={
                arm: log.EvalMetric(name=arm, value=mean)
                for arm, mean in _means(of_feature, "arm").items()
            },
        )
        for (feature,), of_feature in table.partition_by("feature", as_dict=True).items()
    ]
    document = log.EvalLog(
        status="success",
        eval=spec,
        results=log.EvalResults(
            total_samples=len(samples), completed_samples=len(samples), scores=scores
        ),
        stats=log.EvalStats(started_at=now, completed_at=now),
        samples=samples,
    )
    with replacing(path) as draft:
        log.write_eval_log(document, draft.absolute(), format="eval")


def exported_table(log: Log) -> Table | None:
    """The table inside a log that `write_inspect_log` wrote; None for any other log."""
    version = (log.content.eval.metadata or {}).get(_MARK)
    if version is None:
        return None
    check_version(log.path, "an export", version, _VERSION)
    try:
        rows = [row for sample in log.samples for row in sample.metadata[_ROWS]]
        frame = pl.from_dicts(rows, infer_schema_length=None)
    except (KeyError, TypeError, pl.exceptions.PolarsError):
        raise InputError(f"{log.path}: this export was changed. Export the run again.") from None
    return table_from_frame(frame, str(log.path))


def _by_leaf(whole: ExportedArm, rows: pl.DataFrame) -> Iterator[tuple[ExportedArm, pl.DataFrame]]:
    """No leaf of a fan saw another, so each is a sample. The first also holds the trunk's rows."""
    turns = set(rows.filter(phase="leaf")["turn"])
    if not turns:
        yield whole, rows
    for leaf in (each for each in whole.exchanges if each.about["turn"] in turns):
        turn = leaf.about["turn"]
        is_own = (pl.col("turn") == turn) | ((pl.col("phase") == "trunk") & (turn == min(turns)))
        yield replace(whole, exchanges=[leaf], leaf=f"-{turn:02d}"), rows.filter(is_own)


def _means(rows: pl.DataFrame, by: str) -> dict[str, float]:
    """Over each group's own leaves, or its recovery or, in a static design, its cued turns."""
    phase = next((name for name in ("leaf", "recovery") if name in rows["phase"]), "pulse")
    own = rows.filter(~pl.col("copied"), phase=phase).drop_nulls("y")
    return dict(own.group_by(by, maintain_order=True).agg(pl.mean("y")).iter_rows())


def _sample(model: str, conversation: ExportedArm, rows: pl.DataFrame) -> "EvalSample":
    from inspect_ai.log import EvalSample
    from inspect_ai.model import ModelOutput
    from inspect_ai.scorer import Score

    first = conversation.exchanges[0]
    messages = [_chat(message) for message in first.before]
    shown = first.before
    for exchange in conversation.exchanges:
        if exchange.before != shown:
            messages += _rewritten(exchange.before)
        messages += [_chat(message, exchange.about) for message in exchange.prompt]
        messages += [_chat(message, exchange.about) for message in exchange.replies[:-1]]
        messages += [_chat(m, exchange.about, exchange.reasoning) for m in exchange.replies[-1:]]
        shown = (*exchange.before, *exchange.prompt, *exchange.replies)
    about = rows.select("block", "arm", "wrapper", "family").row(0, named=True)
    return EvalSample(
        id=f"{conversation.block:05d}-{conversation.arm}{conversation.leaf}",
        epoch=1,
        input=first.prompt[-1].text,
        target="",
        messages=messages,
        output=ModelOutput.from_content(model, shown[-1].text),
        scores={feature: Score(value=mean) for feature, mean in _means(rows, "feature").items()},
        metadata=about | {_ROWS: rows.to_dicts()},
    )


def _rewritten(history: Sequence[Message]) -> list["ChatMessage"]:
    note = "[Note from Gyges, never sent: here the history was replaced by what follows.]"
    return [_chat(message, {"rewritten": True}) for message in (Message("system", note), *history)]


def _chat(
    message: Message, about: Mapping[str, Any] | None = None, reasoning: str = ""
) -> "ChatMessage":
    from inspect_ai import model
    from inspect_ai.tool import ToolCall

    metadata = dict(about) if about else None
    if message.role == "system":
        return model.ChatMessageSystem(content=message.text, metadata=metadata)
    if message.role == "user":
        return model.ChatMessageUser(content=message.text, metadata=metadata)
    if message.role == "tool":
        return model.ChatMessageTool(
            content=message.text, tool_call_id=message.tool_call_id, metadata=metadata
        )
    content: list[model.Content] = [model.ContentText(text=message.text)]
    if reasoning:
        content.insert(0, model.ContentReasoning(reasoning=reasoning))
    calls = [
        ToolCall(call.id, call.name, _arguments(call.arguments)) for call in message.tool_calls
    ]
    return model.ChatMessageAssistant(content=content, tool_calls=calls or None, metadata=metadata)


def _arguments(text: str) -> dict[str, Any]:
    try:
        arguments = json.loads(text)
    except ValueError:
        arguments = None
    return arguments if isinstance(arguments, dict) else {"unparsed": text}
