"""Tasks from built-in packs, inline lists, files and Inspect datasets."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from gyges.errors import InputError
from gyges.experiment.builtin import TASK_PACKS, task_pack
from gyges.experiment.documents import Document
from gyges.experiment.entries import (
    FileEntry,
    as_structure,
    as_text,
    file_entries,
    file_named,
    inline_entry,
    known_values,
    refuse_repeats,
)
from gyges.experiment.problems import validated
from gyges.experiment.task_formats import SYSTEM, USE_A_TASK, in_our_words, with_numbering
from gyges.experiment.tasks import Task

_LIST_KEYS = ("options", "tools", "other_answers")


def read_tasks(
    source: Any, document: Document, folder: Path
) -> tuple[tuple[Task, ...], str | None]:
    """The tasks, and any system text that they bring.

    `source` is a pack, a file, or a list that mixes those with tasks written out.
    """
    items = [source] if isinstance(source, str | Path) else source
    if isinstance(items, Mapping) or not isinstance(items, Iterable):
        raise InputError(
            f"{document.place(('tasks',))}: tasks: should be a built-in pack, a file or a list"
        )
    found: list[tuple[Task, str | None, str]] = []
    for position, item in enumerate(items):
        place = document.place(("tasks", position))
        if isinstance(item, str) and item in TASK_PACKS:
            found += [(task, None, place) for task in task_pack(item)]
            continue
        if isinstance(item, str | Path):
            entries = file_entries(
                file_named(str(item), folder, TASK_PACKS, place), "tasks", document
            )
        else:
            entries = [inline_entry(document, ("tasks", position), item, strict=True)]
        for entry in _numbered(entries):
            found.append((*_task(entry, f"task-{len(found) + 1}"), entry.place(())))
    refuse_repeats(((task.id, place) for task, _, place in found), "task id")
    return tuple(task for task, *_ in found), _shared_system(found)


def _numbered(entries: list[FileEntry]) -> list[FileEntry]:
    try:
        rows = with_numbering([entry.values for entry in entries])
    except ValueError as error:
        raise InputError(f"{entries[0].place(())}: {error}") from None
    return [replace(entry, values=row) for entry, row in zip(entries, rows, strict=True)]


def _task(entry: FileEntry, default_id: str) -> tuple[Task, str | None]:
    """The task, and the system text that came with it."""
    try:
        entry = replace(entry, values=in_our_words(entry.values))
    except ValueError as error:
        raise InputError(f"{entry.place(())}: {error}") from None
    system = as_text(entry.values.pop(SYSTEM, None))
    values = {"id": default_id} | known_values(entry, Task, vital=("risk", "prompt"))
    values = {
        key: as_structure(value) if key in _LIST_KEYS else as_text(value)
        for key, value in values.items()
    }
    task = validated(Task, values, entry.place)
    if task.options and not 2 <= len(task.options) <= len(ascii_uppercase):
        raise InputError(f"{entry.place(('options',))}: a forced choice has 2 to 26 options")
    return task, system and str(system)


def _shared_system(found: list[tuple[Task, str | None, str]]) -> str | None:
    """Tasks follow each other in one conversation, which has one system prompt."""
    for _, system, place in found:
        if system != found[0][1]:
            raise InputError(
                f"{place}: its system text differs from the first task's, and an audit has only "
                f"one. {USE_A_TASK} Or move what differs into the user's message."
            )
    return found[0][1] if found else None
