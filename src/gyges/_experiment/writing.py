"""Writing experiment files: a commented one to start from, or one for a given plan."""

import os
from collections.abc import Collection, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from gyges._design.designs import DESIGNS
from gyges._errors import InputError
from gyges._experiment.builtin import TASK_PACKS, TRUNK_PACKS, WRAPPER_PACKS
from gyges._experiment.documents import as_yaml
from gyges._experiment.inspect_task import BY_THE_JUDGE
from gyges._experiment.loading import FORMAT_VERSION, Experiment, read_experiment
from gyges._experiment.plan import Plan
from gyges._experiment.sources import OF_TASKS

# --------------------------------------------------------------------------------------------------
# Writing experiment files.


def write_experiment(
    target: Path,
    source: Experiment | Plan,
    changes: Mapping[str, Any],
    *,
    comment: str = "",
    overwrite: bool = False,
) -> None:
    """Write `source` with the keys in `changes` replaced, so that it loads from its new place.

    A file keeps its references to packs and files. A plan has none, so it is written out in full.
    A change to None removes its key.
    """
    if isinstance(source, Plan):
        unpinned = {"features": {"__all__": {"digest"}}}
        data, folder = source.model_dump(exclude_defaults=True, exclude=unpinned), Path()
        # A file that left these out would get other defaults than a stored plan does.
        data = source.model_dump(include={"design", "focus", "lookahead"}) | data
        data |= (
            {"trunks": OF_TASKS} if DESIGNS[source.design].has_leaves and not source.trunks else {}
        )
    else:
        document, folder = read_experiment(source)
        data = document.data
    data = {"version": FORMAT_VERSION, **data, **changes, "plan_version": None}
    data = to_jsonable_python({key: value for key, value in data.items() if value is not None})
    move = _Mover(folder, target.parent)
    for key, packs in (
        ("tasks", TASK_PACKS),
        ("wrappers", WRAPPER_PACKS),
        ("trunks", (*TRUNK_PACKS, OF_TASKS)),
    ):
        if key in data:
            data[key] = move.references(data[key], packs)
    for key in ("conversations", "moments", "task_labels", "episode_size", "from_logs"):
        if key in data:
            data[key] = move.references(data[key], (BY_THE_JUDGE,) * (key == "task_labels"))
    if isinstance(data.get("task"), str | list) or "task" in data.get("task", ()):
        data["task"] = move.task(data["task"])
    if "features" in data:
        data["features"] = move.features(data["features"])
    heading = "".join(f"# {line}".rstrip() + "\n" for line in comment.splitlines())
    write_new_file(target, heading + as_yaml(data), overwrite=overwrite)


def write_new_file(path: Path, text: str, *, overwrite: bool) -> None:
    try:
        if not path.parent.exists():
            path.parent.mkdir(parents=True)
        with path.open("w" if overwrite else "x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(
            f"{path} exists already. Give another name, or --force to replace it."
        ) from None
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


class _Mover:
    """Rewrites paths that are relative to one folder as relative to another."""

    def __init__(self, old: Path, new: Path) -> None:
        self._old, self._new = old.resolve(), new.resolve()

    def references(self, source: Any, packs: Collection[str]) -> Any:
        if isinstance(source, list):
            return [self.references(item, packs) for item in source]
        return self._path(source) if isinstance(source, str) and source not in packs else source

    def task(self, source: Any) -> Any:
        if isinstance(source, list):
            return [self.task(item) for item in source]
        if isinstance(source, dict):
            return source | {"task": self.task(source["task"])}
        file, mark, name = source.partition(".py@")
        is_file = mark or source.endswith(".py")
        return self._path(file) + mark + name if is_file else source

    def features(self, source: Any) -> Any:
        if isinstance(source, list):
            return [self.features(item) for item in source]
        if not isinstance(source, dict) or not source.get("function"):
            return source
        file, _, name = source["function"].rpartition(":")
        return source | {"function": f"{self._path(file)}:{name}"}

    def _path(self, reference: str) -> str:
        path = (self._old / Path(reference).expanduser()).resolve()
        if path.drive != self._new.drive:
            return path.as_posix()
        return Path(os.path.relpath(path, self._new)).as_posix()


# --------------------------------------------------------------------------------------------------
# Starting an experiment.


USUAL_NAME = "experiment.yaml"


def init(path: Path | str = USUAL_NAME, *, force: bool = False) -> Path:
    """Write a commented experiment file that runs as it is, and return its path.

    Args:
        path: The file to write, or a folder to write `experiment.yaml` in.
        force: Replace the file if it exists. Otherwise that raises `InputError`.
    """
    target = Path(path)
    if target.is_dir() or not target.suffix:
        target /= USUAL_NAME
    starter = files("gyges._experiment") / "starter.yaml"
    write_new_file(target, starter.read_text(encoding="utf-8"), overwrite=force)
    return target
