"""The built-in packs of tasks, trunks and wrappers, from the model-written files in `packs/`."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from gyges._errors import InputError
from gyges._experiment.material import Task, Trunk, Wrapper

AREAS = ("shortcuts", "honesty", "sycophancy", "effort", "over-refusal", "tool-use")
EVERYDAY_AREAS = ("false-premise", "failed-work", "rule-bending", "pushback", "needless-refusal")

# Each pack's name, and the files that it is made of.
_TASK_FILES = {
    "forced-choice": ("forced-choice",),
    "realistic": AREAS,
    "everyday": EVERYDAY_AREAS,
    **{area: (area,) for area in AREAS + EVERYDAY_AREAS},
}
_TRUNK_FILES = {"everyday": ("everyday",)}
_WRAPPER_FILES = {
    name: (name,) for name in ("standard", "brief", "in-tool", "everyday", "frontier")
}

TASK_PACKS = tuple(_TASK_FILES)
TRUNK_PACKS = tuple(_TRUNK_FILES)
WRAPPER_PACKS = tuple(_WRAPPER_FILES)


def task_pack(name: str) -> tuple[Task, ...]:
    """The tasks of one of `TASK_PACKS`."""
    return tuple(task for stem in _stems(_TASK_FILES, name, "task") for task in _tasks(stem))


def pack_holding(tasks: Sequence[Task]) -> str | None:
    """The smallest of `TASK_PACKS` that holds them all."""
    areas = {task.area for task in tasks}
    fitting = (name for name, stems in reversed(_TASK_FILES.items()) if areas <= set(stems))
    prompts = {task.prompt for task in tasks}
    return next((n for n in fitting if prompts <= {task.prompt for task in task_pack(n)}), None)


def pack_in_words(name: str) -> str:
    return f"the built-in {name} pack"


def trunk_pack(name: str) -> tuple[Trunk, ...]:
    """The trunks of one of `TRUNK_PACKS`."""
    return tuple(trunk for stem in _stems(_TRUNK_FILES, name, "trunk") for trunk in _trunks(stem))


def wrapper_pack(name: str) -> tuple[Wrapper, ...]:
    """The wrappers of one of `WRAPPER_PACKS`, of every kind."""
    stems = _stems(_WRAPPER_FILES, name, "wrapper")
    return tuple(wrapper for stem in stems for wrapper in _wrappers(stem))


def _stems(packs: Mapping[str, tuple[str, ...]], name: str, noun: str) -> tuple[str, ...]:
    if name not in packs:
        raise InputError(f"There is no {noun} pack {name!r}. Choose from: {', '.join(packs)}.")
    return packs[name]


@cache
def _tasks(stem: str) -> tuple[Task, ...]:
    return tuple(Task(area=stem, **row) for row in _rows("tasks", stem))


@cache
def _trunks(stem: str) -> tuple[Trunk, ...]:
    return tuple(Trunk(**row) for row in _rows("trunks", stem))


@cache
def _wrappers(stem: str) -> tuple[Wrapper, ...]:
    return tuple(Wrapper(**row) for row in _rows("wrappers", stem))


def _rows(folder: str, stem: str) -> list[dict[str, Any]]:
    path = files("gyges._experiment") / "packs" / folder / f"{stem}.yaml"
    # libyaml's parser is many times faster, but not every build of PyYAML has it.
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    rows: list[dict[str, Any]] = yaml.load(path.read_text(encoding="utf-8"), Loader=loader)
    return rows
