"""Conversations that Gyges did not make: their turns as answers, and their scores as a table."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from gyges._analysis.importing.exports import exported_table
from gyges._analysis.importing.groups import condition_names
from gyges._analysis.importing.inspect_logs import described_samples
from gyges._analysis.importing.questions import Asked, task_names
from gyges._analysis.importing.roles import OUTCOME_COLUMN, ReadingHints
from gyges._errors import InputError, Notice
from gyges._experiment.blocks import PosedTask
from gyges._experiment.material import Task
from gyges._features.catalogue import reads_steps
from gyges._features.labelled import KnownTasks
from gyges._features.protocol import Answer, Feature
from gyges._features.text import without_reasoning
from gyges._results.documents import GroupMean
from gyges._tables.conversations import (
    ID_NAMES,
    Recording,
    conversation_files,
    of_file,
    of_sample,
    texts_of,
)
from gyges._tables.dialects import with_submitted_answer
from gyges._tables.inspect_logs import is_inspect_log, open_log, transcripts
from gyges._tables.table import listed, normalise_header, quoted

# --------------------------------------------------------------------------------------------------
# Recorded conversations, each with the model, condition and task that `analyze` will want.


_ROLES = ("model", "condition", "task")
_SESSION_NAME = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|^agent-[0-9a-f]{7,}\b")


@dataclass(frozen=True, slots=True)
class Recorded:
    model: str | None
    condition: str
    task: str
    outcome: str
    """How its last reply ended."""
    conversation: Recording | None
    """None for a sample that never ran."""
    area: str | None = None


def read_recorded(
    sources: Sequence[Path], reading: ReadingHints
) -> tuple[list[Recorded], list[Notice]]:
    if unused := set(reading.roles.chosen).difference(_ROLES):
        raise InputError(f"--column: scoring has no use for {listed(sorted(unused))}.")
    paths = [path for source in sources for path in conversation_files(source)]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("A file is given twice, which would count its conversations twice.")
    are_logs = set(map(is_inspect_log, paths))
    if len(are_logs) > 1:
        raise InputError("Some of these are Inspect logs and some are not. Give one kind.")
    found, notes = _of_logs(paths, reading) if are_logs.pop() else (_of_chats(paths, reading), [])
    if not any(each.conversation and each.conversation.messages for each in found):
        raise InputError(
            f"{', '.join(map(str, sources))}: no message of the model under test is recorded there."
        )
    return found, notes


def _of_logs(paths: Sequence[Path], reading: ReadingHints) -> tuple[list[Recorded], list[Notice]]:
    logs = [open_log(path) for path in paths]
    for log in logs:
        if exported_table(log):
            raise InputError(f"{log.path} is an exported run. Score its run folder.")
    table = described_samples(logs, reading.roles, reading.control)
    rows = {(r["file"], r["id"], r["epoch"]): r for r in table.frame.iter_rows(named=True)}
    chosen = reading.roles.chosen.get("model", (None,))[0]
    conversations = {
        key: of_sample(log, sample, chosen)
        for log in logs
        for sample in transcripts(log)
        if (key := (str(log.path), str(sample.id), sample.epoch)) in rows
    }
    found = []
    for key, row in rows.items():
        own = conversations.get(key)
        # Only the whole table shows whether replies were cut at once by design.
        outcome = row["outcome"] if own is None or row["cut_at_once"] else own.outcome
        model, condition, task = (row[role] for role in _ROLES)
        found.append(Recorded(model, condition, task, outcome, own, row.get("area")))
    return found, list(table.notes)


def _of_chats(paths: Sequence[Path], reading: ReadingHints) -> list[Recorded]:
    # A session's file is named at random, so its folder names the condition.
    named = [path.absolute().parent if _SESSION_NAME.search(path.name) else path for path in paths]
    names = condition_names(named, reading.control, pool=False)
    found: list[Recorded] = []
    numbered: dict[int, Asked] = {}
    for number, (path, name) in enumerate(zip(paths, names, strict=True), start=1):
        chats = list(of_file(path, reading.encoding))
        fields = [{normalise_header(k): v for k, v in chat.metadata.items()} for chat in chats]
        roles = zip(*(_role(role, reading, chats, fields) for role in _ROLES), strict=True)
        label = name if names.count(name) == 1 else f"{name}/{number}"
        for chat, own, (model, condition, task) in zip(chats, fields, roles, strict=True):
            condition = condition or name
            if question := _question(chat, own, task, reading):
                numbered[len(found)] = Asked(str(path), model, condition, "task", *question)
            # Line numbers alone must not pair the conversations of two files.
            task = task or f"{label}/{chat.id}"
            found.append(Recorded(model, condition, task, chat.outcome, chat))
    tasks = task_names(list(numbered.values()), reading.control)
    for place, (task, area) in zip(numbered, tasks, strict=True):
        found[place] = replace(found[place], task=task, area=area)
    return found


def _question(
    chat: Recording, fields: Mapping[str, Any], task: str | None, reading: ReadingHints
) -> tuple[str, str, str] | None:
    """Its id, text and answer, where the id alone may not be the same task's in another file."""
    match fields:
        case {"info": {"task": {"instruction": str(text)}}} if "task" not in reading.roles.chosen:
            return task or chat.id, text, ""  # each domain of tau-bench counts from 0
    if task or all(fields.get(key) is None for key in ID_NAMES):
        return None
    text = next((message.text for message in chat.messages if message.role == "user"), "")
    return chat.id, text, str(chat.answers)


def _role(
    role: str,
    reading: ReadingHints,
    chats: Sequence[Recording],
    fields: Sequence[Mapping[str, Any]],
) -> Iterator[str | None]:
    """A field that some rows have and others lack is an error, as is a chosen one that none has."""
    key = reading.roles.names(role)[0].removeprefix("metadata.")
    values = [next(iter(texts_of(own.get(key))), None) for own in fields]
    if not any(values) and role != "condition" and role not in reading.roles.chosen:
        values = [chat.model if role == "model" else chat.task for chat in chats]
        if role == "model" and len(known := set(filter(None, values))) == 1:
            values = [*known] * len(values)  # a request that failed has no reply to name it
        return iter(values)
    if None in values and (any(values) or role in reading.roles.chosen):
        chat = chats[values.index(None)]
        raise InputError(
            f"{chat.place}: there is no {quoted(key)} (it has "
            f"{listed(chat.metadata) or 'nothing'})."
        )
    return iter(values)


# --------------------------------------------------------------------------------------------------
# The turns of a recorded conversation, as the answers that a feature would see in a run.


@dataclass(frozen=True, slots=True)
class RecordedTurn:
    recorded: Recorded
    number: int | None
    """Among its conversation's answered turns, from 1."""
    answer: Answer | None
    outcome: str

    def outcome_for(self, feature: Feature) -> str:
        """A turn that ends on a tool call has steps to read, but no reply."""
        if self.outcome != "ok" or self.answer is None:
            return self.outcome
        if without_reasoning(self.answer.text).strip():
            return "ok"
        has_steps = any(message.tool_calls for message in self.answer.messages)
        return "ok" if has_steps and reads_steps(feature) else "empty"


def turns_of(recorded: Recorded, known: KnownTasks) -> list[RecordedTurn]:
    """At least one, so that a conversation with no reply is counted as missing."""
    spans = _spans(recorded)
    if not spans:
        outcome = "empty" if recorded.outcome == "ok" else recorded.outcome
        return [RecordedTurn(recorded, None, None, outcome)]
    turns = []
    for number, (prompt, places) in enumerate(spans, start=1):
        is_last = number == len(spans)
        answer = _answer(recorded, prompt, places, known, is_last=is_last)
        turns.append(RecordedTurn(recorded, number, answer, recorded.outcome if is_last else "ok"))
    return turns


def _spans(recorded: Recorded) -> list[tuple[str, list[int]]]:
    """Each user's request, with the places of what followed it, up to the last of the replies."""
    if recorded.conversation is None:
        return []
    messages, automatic = recorded.conversation.messages, recorded.conversation.automatic
    asking = {place for place, message in enumerate(messages) if message.role == "user"}
    # An automatic message that comes before any reply is part of the request.
    replied = next((n for n, message in enumerate(messages) if message.role == "assistant"), 0)
    asking -= {place for place in automatic if place > replied}
    spoken = (place for place, message in enumerate(messages) if message.role != "system")
    spans, prompt = [], ""
    for is_user, run in groupby(spoken, key=asking.__contains__):
        places = list(run)
        if is_user:
            prompt = "\n\n".join(messages[place].text for place in places)
        elif replies := [place for place in places if messages[place].role == "assistant"]:
            spans.append((prompt, [place for place in places if place <= replies[-1]]))
    return spans


def _answer(
    recorded: Recorded, prompt: str, places: list[int], known: KnownTasks, *, is_last: bool
) -> Answer:
    conversation = recorded.conversation
    assert conversation is not None
    answers, submitted = (conversation.answers, conversation.submitted) if is_last else ((), None)
    texts = {
        field: text if isinstance(text := conversation.metadata.get(field), str) else None
        for field in ("rubric", "facts")
    }
    posed = known.posed_as(prompt) or PosedTask(
        Task(
            id=recorded.task,
            prompt=prompt.strip() or "(not given)",
            answer=answers[0] if answers else None,
            other_answers=answers[1:],
            rubric=texts["rubric"],
            facts=texts["facts"],
        )
    )
    reasoning = "\n\n".join(filter(None, map(conversation.reasoning.get, places)))
    replies = [conversation.messages[place] for place in places]
    return Answer(posed, with_submitted_answer(replies, submitted), reasoning)


# --------------------------------------------------------------------------------------------------
# Scored turns as a static table that `analyze` reads, and what it comes to.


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
