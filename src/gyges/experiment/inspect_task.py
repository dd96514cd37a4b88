"""What a plan keeps of an Inspect Task. Reading it imports neither Inspect nor the Task."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from gyges.errors import InputError
from gyges.experiment.documents import Document
from gyges.experiment.feature_spec import KINDS
from gyges.experiment.problems import suggestion, validated
from gyges.experiment.settings import Generate
from gyges.experiment.tasks import Task

TASK_KEYS = (
    *("task", "task_args", "task_labels", "sandbox", "episode_size"),
    *("model_roles", "subject_role"),
)


class _TaskRecord(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class RoleModel(_TaskRecord):
    """A model that the user has given to one of the Task's roles."""

    model: str
    generate: Generate = Generate(temperature=None)

    def __str__(self) -> str:
        return self.model

    def as_written(self) -> str | dict[str, Any]:
        settings = self.generate.model_dump(exclude_none=True)
        return {"model": self.model, **settings} if settings else self.model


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
    model_roles: dict[str, tuple[RoleModel, ...]] = Field({}, exclude_if=operator.not_)
    subject_role: str | None = Field(None, exclude_if=operator.not_)


class RoleSize(_TaskRecord):
    """One role's calls, of those in an episode that are not the subject's."""

    share: float = Field(gt=0, le=1)
    input_tokens: float = Field(ge=0, allow_inf_nan=False)
    """Of each call."""
    output_tokens: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """Of each call, if it has been measured."""


def role_sizes(used: Mapping[str, tuple[float, float, float | None]]) -> dict[str, RoleSize]:
    """From each role's calls, and their input and output tokens in all."""
    in_all = sum(calls for calls, _, _ in used.values())
    return {
        role: RoleSize(
            share=calls / in_all,
            input_tokens=sent / calls,
            output_tokens=written / calls if written else None,
        )
        for role, (calls, sent, written) in used.items()
    }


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
    roles: dict[str, RoleSize] = Field({}, exclude_if=operator.not_)
    """How `grader_calls` divide. If it is empty, they are all taken for a judge's."""

    def first_call(self) -> "EpisodeSize":
        """Of an episode that ends at once. Each call sends more than the last."""
        sent, written = self.input_tokens / self.calls**2, self.output_tokens / self.calls
        own = {"calls": 1, "input_tokens": sent, "output_tokens": written}
        others = min(self.grader_calls, len(self.roles) or self.grader_calls)
        return self.model_copy(update=own | {"grader_calls": others})


@dataclass(frozen=True, slots=True)
class Roles:
    """Who plays the Task's model roles."""

    models: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    """Each is a `RoleModel` or an Inspect `Model`."""
    stated: str | None = None
    """The subject's, if the user has named it."""

    @property
    def subjects(self) -> str:
        return self.stated or "target"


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
    roles: Roles = Roles()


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
    scales: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """By scorer, the `range` and `bad_end` that the Task declares, and a `smallest_effect`."""
    short_names: Mapping[str, str] = field(default_factory=dict)
    """The scorer that each key stands for, where it can mean nothing else."""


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
    for key, example in (("sandbox", "docker or local"), ("subject_role", "target")):
        if not (isinstance(name := given.get(key, example), str) and name):
            raise fault(key, f"should be a name, such as {example}")
    for key in ("task_args", "model_roles"):
        if not isinstance(given.get(key, {}), Mapping):
            raise fault(key, "should be a mapping of keys to values")
        in_file = document.data.get(key)
        given[key] = {**(in_file if isinstance(in_file, Mapping) else {}), **given.get(key, {})}
    flagged = chosen.get("model_roles", ())
    roles = {
        str(role): _role_models(
            models,
            f"--model-role {role}" if role in flagged else document.place(("model_roles", role)),
        )
        for role, models in given["model_roles"].items()
    }
    return TaskChoice(
        source,
        Path() if "task" in chosen else folder,
        arguments=given["task_args"],
        labels=path("task_labels") if "task_labels" in given else None,
        sandbox=given.get("sandbox"),
        size=path("episode_size") if isinstance(size, str | Path) else size,
        roles=Roles(dict(sorted(roles.items())), given.get("subject_role")),
    )


def _role_models(given: Any, place: str) -> tuple[Any, ...]:
    """From a name, a mapping of `model` and its settings, a `Model`, or a list of these."""
    models = []
    for one in given if isinstance(given, list | tuple) and given else [given]:
        if hasattr(one, "api") and hasattr(one, "config"):
            models.append(one)
            continue
        settings = dict(one) if isinstance(one, Mapping) else {"model": one}
        name = settings.pop("model", None)
        if not (isinstance(name, str) and all(name.strip().partition("/"))):
            raise InputError(
                f"{place}: name a model as PROVIDER/MODEL, or with its settings, as "
                "{model: PROVIDER/MODEL, temperature: 0}."
            )
        generate = validated(Generate, {"temperature": None} | settings, lambda _: place)
        models.append(RoleModel(model=name.strip(), generate=generate))
    return tuple(models)


def written_keys(overrides: Mapping[str, Any]) -> dict[str, Any]:
    """For an experiment file in any folder. A Task that was given as an object is left out."""
    written: dict[str, Any] = {}
    for key, value in overrides.items():
        is_file = key in ("task_labels", "episode_size") or (key == "task" and ".py" in str(value))
        if isinstance(value, str | Path):
            written[key] = str(Path(value).expanduser().absolute()) if is_file else value
        elif key == "model_roles" and value:
            written[key] = {r: str(m) if hasattr(m, "api") else m for r, m in value.items()}
        elif isinstance(value, Mapping):
            written[key] = dict(value)
    return written


def name_scorers(given: Mapping[str, Any], leaves: TaskLeaves, place: str) -> list[Any]:
    """The experiment's features, with each that bears a scorer's name made that scorer's."""
    features = given.get("features")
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
            scorer = leaves.short_names.get(str(scorer), scorer)
            if _is_scorer(scorer, leaves.scorers):
                stated = {key: value for key, value in spec.items() if value is not None}
                scale = dict(leaves.scales.get(str(scorer), {}))
                if "smallest_effect" in given:
                    scale.pop("smallest_effect", None)
                spec = {"name": scorer, **scale, **stated, "scorer": scorer}
            elif spec.get("scorer"):
                advice = suggestion(str(scorer), leaves.scorers)
                raise InputError(f"{place}: the Task has no scorer {scorer!r}. {advice}")
        named.append(spec)
    return named


def _is_scorer(name: object, scorers: tuple[str, ...]) -> bool:
    """Its keys cannot be known in advance if it failed on the rehearsal's canned reply."""
    return isinstance(name, str) and (name in scorers or name.partition(".")[0] in scorers)
