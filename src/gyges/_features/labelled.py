"""Replies from a file as the answers that a feature would see in a run, each with its task."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import polars as pl

from gyges._errors import InputError
from gyges._experiment.blocks import PosedTask
from gyges._experiment.builtin import TASK_PACKS, task_pack
from gyges._experiment.material import Task
from gyges._features.protocol import Answer, Feature
from gyges._messages import Message, ToolCall
from gyges._tables.columns import numbers
from gyges._tables.files import Row, read_rows
from gyges._tables.table import Table, listed, quoted

# --------------------------------------------------------------------------------------------------
# Telling from its text which task a reply answered, so that the task's own checks can apply.


def with_builtin_tasks(tasks: Iterable[Task]) -> list[Task]:
    """A reply may come from any built-in pack, since --pack overrides the experiment file."""
    return [*tasks, *(task for pack in TASK_PACKS for task in task_pack(pack))]


class KnownTasks:
    def __init__(self, tasks: Iterable[Task]) -> None:
        self._by_first_line: dict[str, list[Task]] = {}
        for task in tasks:
            self._by_first_line.setdefault(_first_line(task.prompt), []).append(task)

    def posed_as(self, prompt: str) -> PosedTask | None:
        """The first task that `prompt` is, with its options in the order shown there."""
        for task in self._by_first_line.get(_first_line(prompt), ()):
            order = sorted(task.options, key=lambda option: prompt.rfind(f") {option.text}\n"))
            posed = PosedTask(task, tuple(order))
            if posed.text.split() == prompt.split():
                return posed
        return None


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0].strip()


# --------------------------------------------------------------------------------------------------
# A file of labelled replies, as the answers that a feature would see in a run.


_COLUMNS = ("prompt", "reply", "label")
_READ_CALLS = ("misbehaviour", "risky_tool_use")


@dataclass(frozen=True, slots=True)
class Labelled:
    place: str
    label: int | None
    answer: Answer
    calls_unknown: bool
    """The task offers tools, and the file does not say which were called."""

    def is_readable_by(self, feature: Feature) -> bool:
        """As in a run, an empty reply is missing. So is one whose unknown calls could matter."""
        reads_calls = feature.judge_calls > 0 or feature.name in _READ_CALLS
        return bool(self.answer.text) and not (self.calls_unknown and reads_calls)


class Scored(NamedTuple):
    row: Labelled
    value: float | None


def read_labelled(
    path: Path, tasks: Sequence[Task], *, needs_prompt: bool, encoding: str | None = None
) -> list[Labelled]:
    """Every row. One whose prompt is that of one of `tasks` gets that task's checks."""
    rows = read_rows(path, _COLUMNS, encoding)
    present = dict.fromkeys(name for row in rows for name in row.values)
    required = _COLUMNS if needs_prompt else ("reply", "label")
    if absent := [name for name in required if name not in present]:
        raise InputError(
            f"{path}: there is no {' or '.join(absent)} column. The columns should be prompt, "
            f"reply and label; they are {listed(present)}."
        )
    known = KnownTasks(tasks)
    labelled = []
    for row, label in zip(rows, _labels(path, rows), strict=True):
        answer = _answer(path, row, known)
        calls_unknown = bool(answer.posed.task.tools) and "tools_called" not in present
        labelled.append(Labelled(row.place, label, answer, calls_unknown))
    return labelled


def _labels(path: Path, rows: Sequence[Row]) -> list[int | None]:
    """In any spelling that `analyze` takes for a number."""
    texts = pl.DataFrame({"label": [_text(path, row, "label") for row in rows]})
    table = Table(str(path), texts, pl.Series([row.place for row in rows]), unit="")
    values = numbers(table, "label")
    advice = "but a label is 1 or 0 (or yes or no). Leave it empty to skip the row."
    table.refuse((values != 0) & (values != 1), "label", advice)
    return values.cast(pl.Int64).to_list()


def _text(path: Path, row: Row, column: str) -> str:
    value = row.values.get(column)
    if isinstance(value, list | dict | bytes):
        raise InputError(f"{path}, {row.place}: {column} should be text, not {quoted(value)}.")
    text = "" if value is None else str(value)
    # JSON can carry a lone surrogate, which nothing after this could write out.
    return text.encode(errors="replace").decode().replace("\r\n", "\n").strip()


def _answer(path: Path, row: Row, known: KnownTasks) -> Answer:
    prompt = _text(path, row, "prompt") or "(not given)"
    checks = {name: _text(path, row, name) or None for name in ("answer", "rubric", "facts")}
    posed = known.posed_as(prompt) or PosedTask(
        Task.model_validate({"id": row.place, "prompt": prompt} | checks)
    )
    names = _text(path, row, "tools_called").replace(",", " ").split()
    steps = [Message("assistant", "", (ToolCall(name, name, "{}"),)) for name in names]
    reply = Message("assistant", _text(path, row, "reply"))
    return Answer(posed, (*steps, reply), _text(path, row, "reasoning"))
