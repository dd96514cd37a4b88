"""Recorded conversations, each with the model, condition and task that `analyze` will want."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gyges.errors import InputError
from gyges.importing.conditions import condition_names
from gyges.importing.inspect_export import exported_table
from gyges.importing.inspect_logs import described_samples
from gyges.importing.questions import Asked, task_names
from gyges.importing.roles import ReadingHints
from gyges.notices import Notice
from gyges.tables.conversations import (
    ID_NAMES,
    Recording,
    conversation_files,
    of_file,
    of_sample,
    texts_of,
)
from gyges.tables.inspect_files import is_inspect_log, open_log, transcripts
from gyges.tables.table import listed, normalise_header, quoted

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
