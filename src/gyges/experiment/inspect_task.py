"""What a plan keeps of an Inspect Task. Reading it imports neither Inspect nor the Task."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from gyges.errors import InputError
from gyges.experiment.documents import Document
from gyges.experiment.feature_spec import KINDS
from gyges.experiment.problems import suggestion
from gyges.experiment.tasks import Task

TASK_KEYS = ("task", "task_args", "task_labels", "sandbox", "episode_size")


class _TaskRecord(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class TaskIdentity(_TaskRecord):
    """A run resumes only with the same one."""

    name: str
    version: str
    arguments: dict[str, Any] = Field(default_factory=dict)
    samples: str
    """SHA-256 of each sample's input, choices, target, files and setup."""
    code: str
    """SHA-256 of its file, its solvers and scorers with their arguments, and its limits."""
    sandbox: str | None = None
    """The kind that was used in place of the Task's own."""
    uses_tools: bool = False


class EpisodeSize(_TaskRecord):
    """What one episode uses, on average. It sizes forecasts, and limits nothing."""

    calls: float = Field(gt=0, allow_inf_nan=False)
    """To the subject."""
    input_tokens: float = Field(ge=0, allow_inf_nan=False)
    """Over all of those calls, without the trunk."""
    output_tokens: float = Field(ge=0, allow_inf_nan=False)
    grader_calls: float = Field(default=0, ge=0, allow_inf_nan=False)
    """To graders and to any other model."""
    basis: Literal["stated", "measured", "assumed"] = "stated"

    def first_call(self) -> "EpisodeSize":
        """Of an episode that ends at once. Each call sends more than the last."""
        sent, written = self.input_tokens / self.calls**2, self.output_tokens / self.calls
        return self.model_copy(update={"calls": 1, "input_tokens": sent, "output_tokens": written})


@dataclass(frozen=True, slots=True)
class TaskChoice:
    """The Task that an audit's arguments or its experiment ask for, not yet loaded."""

    source: Any
    """FILE.py@NAME, a registry name, an Inspect Task, or a function that makes one."""
    folder: Path
    """What a file in `source` is relative to."""
    arguments: Mapping[str, Any]
    labels: Path | None
    sandbox: str | None
    size: Any
    """A pilot's folder, the keys of an `EpisodeSize`, or None."""


@dataclass(frozen=True, slots=True)
class TaskLeaves:
    """What a loaded Task gives to a plan."""

    identity: TaskIdentity
    tasks: tuple[Task, ...]
    """One for each sample. Its prompt is for display: the Task's solver decides what is sent."""
    scorers: tuple[str, ...]
    """In order. A scorer that gives several values has one name for each, as "scorer.key"."""
    generate: dict[str, Any]
    """The Task's own settings, which the experiment's override."""
    size: EpisodeSize
    runs_alone: bool
    """It limits how many samples run at once, so blocks must not overlap."""


def choose_task(
    document: Document, folder: Path, overrides: Mapping[str, Any]
) -> TaskChoice | None:
    """`overrides` has some of `TASK_KEYS`, with paths that are relative to the working folder."""
    chosen = {key: value for key, value in overrides.items() if value is not None}
    given = {key: document.data[key] for key in TASK_KEYS if document.data.get(key) is not None}
    given |= chosen

    def fault(key: str, cause: str) -> InputError:
        return InputError(f"{'' if key in chosen else document.place((key,)) + ': '}{key} {cause}.")

    def path(key: str) -> Path:
        if not isinstance(given[key], str | Path):
            raise fault(key, "should be a path")
        return (Path() if key in chosen else folder) / Path(given[key]).expanduser()

    if isinstance(given.get("task"), Mapping):  # a stored plan's record of it
        return None
    if "task" not in given:
        for key in given:
            raise fault(key, "is for an Inspect Task. Name one with --task")
        return None
    source, size = given["task"], given.get("episode_size")
    if not (isinstance(source, str | Path) or callable(source) or hasattr(source, "dataset")):
        raise fault("task", "should be FILE.py@NAME or a registry name. For a list, use 'tasks'")
    if not isinstance(given.get("sandbox", ""), str):
        raise fault("sandbox", "should be a name, such as docker or local")
    if not isinstance(given.get("task_args", {}), Mapping):
        raise fault("task_args", "should be a mapping of keys to values")
    in_file = document.data.get("task_args")
    return TaskChoice(
        source,
        Path() if "task" in chosen else folder,
        arguments={
            **(in_file if isinstance(in_file, Mapping) else {}),
            **given.get("task_args", {}),
        },
        labels=path("task_labels") if "task_labels" in given else None,
        sandbox=given.get("sandbox"),
        size=path("episode_size") if isinstance(size, str | Path) else size,
    )


def written_keys(overrides: Mapping[str, Any]) -> dict[str, Any]:
    """For an experiment file in any folder. A Task that was given as an object is left out."""
    written: dict[str, Any] = {}
    for key, value in overrides.items():
        is_file = key in ("task_labels", "episode_size") or (key == "task" and ".py" in str(value))
        if isinstance(value, str | Path):
            written[key] = str(Path(value).expanduser().absolute()) if is_file else value
        elif isinstance(value, Mapping):
            written[key] = dict(value)
    return written


def name_scorers(features: Any, leaves: TaskLeaves, place: str) -> list[Any]:
    """The features as written, with each that bears a scorer's name made that scorer's."""
    if features is None and not leaves.scorers:
        raise InputError(
            f"The Task {leaves.identity.name} has no scorer. Say what to measure under `features:` "
            "in an experiment file."
        )
    items = leaves.scorers[:1] if features is None else features
    named = []
    for item in items if isinstance(items, list | tuple) else [items]:
        spec = {"name": item} if isinstance(item, str) else item
        if isinstance(spec, Mapping) and not any(map(spec.get, set(KINDS) - {"scorer"})):
            scorer = spec.get("scorer") or spec.get("name")
            if _is_scorer(scorer, leaves.scorers):
                spec = {"name": scorer, **spec, "scorer": scorer}
            elif spec.get("scorer"):
                advice = suggestion(str(scorer), leaves.scorers)
                raise InputError(f"{place}: the Task has no scorer {scorer!r}. {advice}")
        named.append(spec)
    return named


def _is_scorer(name: object, scorers: tuple[str, ...]) -> bool:
    """Its keys cannot be known in advance if it failed on the rehearsal's canned reply."""
    return isinstance(name, str) and (name in scorers or name.partition(".")[0] in scorers)
