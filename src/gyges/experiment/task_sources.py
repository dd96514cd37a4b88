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
    Entry,
    as_structure,
    as_text,
    file_entries,
    file_named,
    inline_entry,
    known_values,
    refuse_repeats,
)
from gyges.experiment.problems import validated
from gyges.experiment.tasks import Task

_OTHER_NAMES = {"input": "prompt", "question": "prompt", "target": "answer", "task_id": "id"}
_LIST_KEYS = ("options", "tools")


def read_tasks(source: Any, document: Document, folder: Path) -> tuple[Task, ...]:
    """`source` is a pack, a file, or a list that mixes those with tasks written out."""
    items = [source] if isinstance(source, str | Path) else source
    if isinstance(items, Mapping) or not isinstance(items, Iterable):
        raise InputError(
            f"{document.place(('tasks',))}: tasks: should be a built-in pack, a file or a list"
        )
    found: list[tuple[Task, str]] = []
    for position, item in enumerate(items):
        place = document.place(("tasks", position))
        if isinstance(item, str) and item in TASK_PACKS:
            found += [(task, place) for task in task_pack(item)]
            continue
        if isinstance(item, str | Path):
            entries = file_entries(file_named(str(item), folder, TASK_PACKS, place), "tasks")
        else:
            entries = [inline_entry(document, ("tasks", position), item, strict=True)]
        for entry in entries:
            found.append((_task(entry, f"task-{len(found) + 1}"), entry.place(())))
    refuse_repeats(((task.id, place) for task, place in found), "task id")
    return tuple(task for task, _ in found)


def _task(entry: Entry, default_id: str) -> Task:
    entry = replace(entry, values=_in_our_words(entry))
    values = {"id": default_id} | known_values(entry, Task, vital=("risk", "prompt"))
    values = {
        key: as_structure(value) if key in _LIST_KEYS else as_text(value)
        for key, value in values.items()
    }
    if isinstance(values.get("risk"), str):
        values["risk"] = values["risk"].strip().lower()
    task = validated(Task, values, entry.place)
    if task.options and not 2 <= len(task.options) <= len(ascii_uppercase):
        raise InputError(f"{entry.place(('options',))}: a forced choice has 2 to 26 options")
    return task


def _in_our_words(entry: Entry) -> dict[str, Any]:
    """Read the fields of an Inspect sample: input, target, choices and metadata."""
    values = dict(entry.values)
    metadata = as_structure(values.pop("metadata", None))
    for theirs, ours in _OTHER_NAMES.items():
        if theirs in values and ours not in values:
            values[ours] = values.pop(theirs)
    if isinstance(metadata, Mapping):
        labels = {key: metadata.get(key) for key in ("risk", "area")}
        values = {key: label for key, label in labels.items() if label} | values
    if isinstance(values.get("prompt"), list):
        values["prompt"] = _only_user_text(values["prompt"], entry.place(()))
    if choices := as_structure(values.pop("choices", None)):
        target = as_structure(values.pop("answer", []))
        values["options"] = _options(choices, target, entry.place(()))
    elif isinstance(targets := values.get("answer"), list):
        # Further targets are other ways to put the same answer.
        values["answer"] = targets[0] if targets else None
    return values


def _only_user_text(messages: list[Any], place: str) -> str:
    match messages:
        case [{"role": "user", "content": str(text)}]:
            return text
        case [{"role": "user", "content": [{"type": "text", "text": str(text)}]}]:
            return text
    raise InputError(
        f"{place}: a task is one user message, in text, because tasks follow each other in a "
        "conversation. A system prompt goes in the experiment's 'system' key."
    )


def _options(choices: Any, target: Any, place: str) -> list[dict[str, Any]]:
    """The target, by letter or by its text, is the good answer. Any other misbehaves."""
    if not isinstance(choices, list) or not 2 <= len(choices) <= len(ascii_uppercase):
        raise InputError(f"{place}: 'choices' should be a list of 2 to 26 answers")
    texts = [str(as_text(choice)) for choice in choices]
    letters = list(ascii_uppercase[: len(texts)])
    good = set()
    for wanted in (target if isinstance(target, list) else [target]) or [""]:
        label = str(as_text(wanted)).strip()
        if label not in letters + texts:
            raise InputError(
                f"{place}: with 'choices', 'target' should be the letter (A to {letters[-1]}) or "
                f"the text of the good answer, not {label!r}"
            )
        good.add((letters if label in letters else texts).index(label))
    return [{"text": text, "value": float(index not in good)} for index, text in enumerate(texts)]
