"""Which Inspect Tasks an audit asks for, and what its plan keeps of them. It imports no Task."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    model_validator,
)

from gyges._design.rules import (
    End,
)
from gyges._errors import InputError, Notice
from gyges._experiment.documents import Document, LocatedError, suggestion, validated
from gyges._experiment.material import Task
from gyges._experiment.settings import KINDS, Generate

TASK_KEYS = (
    *("task", "task_args", "task_labels", "sandbox", "episode_size"),
    *("model_roles", "subject_role"),
)

BY_THE_JUDGE = "judge"
"""As `task_labels`, for any tasks."""

SUITE_SCORE = "suite_score"
"""Each Task's own score, where those of a suite differ in their names or scales."""


class FrozenRecord(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class RoleModel(FrozenRecord):
    """A model that the user has given to one of the Task's roles."""

    model: str
    generate: Generate = Generate(temperature=None)

    def __str__(self) -> str:
        return self.model

    def as_written(self) -> str | dict[str, Any]:
        settings = self.generate.model_dump(exclude_none=True)
        return {"model": self.model, **settings} if settings else self.model


class SuiteTask(FrozenRecord):
    """One Task of a suite, and how its score becomes the suite's."""

    scorer: str | None = None
    range: tuple[float, float] = (0, 1)
    bad_end: End | None = None
    is_rescaled: bool = False
    """To run from 0 to 1."""
    is_reversed: bool = False
    is_greedy: bool = False
    """It samples at temperature 0, whatever the other Tasks do."""


class TaskIdentity(FrozenRecord):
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
    suite: dict[str, SuiteTask] = Field({}, exclude_if=operator.not_)
    """By name, if it is several Tasks. A sample's id is then NAME/ID."""

    def scorers_behind(self, score: str) -> set[str]:
        own = {each.scorer for each in self.suite.values() if each.scorer}
        return own if score == SUITE_SCORE else {score}

    def with_suite_score(
        self, sample: str, scores: Mapping[str, float | None]
    ) -> dict[str, float | None]:
        """The scores of an episode of that sample."""
        name = sample.partition("/")[0]
        if not (own := self.suite.get(name)) or not own.scorer:
            return dict(scores)
        advice = "List it under `task:` in an experiment file as {task: ..., %s}, with a new --out."
        if parts := [key for key in scores if key.startswith(f"{own.scorer}.")]:
            raise InputError(
                f"The scorer of the Task {name} gives several values: {', '.join(parts)}. "
                + advice % f"scorer: {parts[0]}"
            )
        if (value := scores.get(own.scorer)) is None:
            return dict(scores)
        low, high = own.range
        is_mixed = own.is_rescaled or len({each.scorer for each in self.suite.values()}) > 1
        if is_mixed and not low <= value <= high:
            raise InputError(
                f"The scorer of the Task {name} gave {value:g}, outside {low:g} to {high:g}. "
                + advice % "range: [LOW, HIGH]"
            )
        if own.is_rescaled:
            value = (high - value if own.is_reversed else value - low) / (high - low)
        return {**scores, SUITE_SCORE: value}


class RoleSize(FrozenRecord):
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


class EpisodeSize(FrozenRecord):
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
class TaskRoles:
    """Who plays the Task's model roles."""

    models: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    """Each is a `RoleModel` or an Inspect `Model`."""
    stated: str | None = None
    """The subject's, if the user has named it."""

    @property
    def subjects(self) -> str:
        return self.stated or "target"


class ListedTask(FrozenRecord):
    """An item of a list under `task`."""

    task: Any
    task_args: dict[str, Any] = {}
    scorer: str | None = None
    range: tuple[FiniteFloat, FiniteFloat] | None = None
    bad_end: End | None = None

    @model_validator(mode="after")
    def _range_has_room(self) -> Self:
        if self.range and self.range[0] >= self.range[1]:
            raise LocatedError("should be [LOW, HIGH], with LOW the smaller", "range")
        return self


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
    roles: TaskRoles = TaskRoles()
    members: tuple[ListedTask, ...] = ()
    """Those of a suite, of which `source` is the first."""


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

    def has_scorer(self, name: object) -> bool:
        """Its keys cannot be known in advance if it failed on the rehearsal's canned reply."""
        return isinstance(name, str) and not {name, name.partition(".")[0]}.isdisjoint(self.scorers)


def choose_task(
    document: Document, folder: Path, overrides: Mapping[str, Any]
) -> TaskChoice | None:
    """`overrides` has some of `TASK_KEYS`, with paths that are relative to the working folder."""
    chosen = {key: value for key, value in overrides.items() if value is not None}
    given = {key: document.data[key] for key in TASK_KEYS if document.data.get(key) is not None}
    given = {k: v for k, v in (given | chosen).items() if not _asks_the_judge(k, v)}

    def fault(key: str, cause: str) -> InputError:
        return InputError(f"{'' if key in chosen else document.place((key,)) + ': '}{key} {cause}.")

    def path(key: str) -> Path:
        if not isinstance(given[key], str | Path):
            raise fault(key, "should be a path")
        return (Path() if key in chosen else folder) / Path(given[key]).expanduser()

    if isinstance(stored := given.get("task"), Mapping) and "task" not in stored:  # in a plan
        return None
    if "task" not in given:
        for key in given:
            raise fault(key, "is for an Inspect Task. Name one with --task")
        return None
    size = given.get("episode_size")
    members = _listed(given["task"], None if "task" in chosen else document)
    if not members or not all(_is_a_task(member.task) for member in members):
        raise fault("task", "should be FILE.py@NAME or a registry name, or a list of these")
    is_suite = bool(members[1:]) or members[0].model_fields_set != {"task"}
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
        members[0].task,
        Path() if "task" in chosen else folder,
        arguments=given["task_args"],
        labels=path("task_labels") if "task_labels" in given else None,
        sandbox=given.get("sandbox"),
        size=path("episode_size") if isinstance(size, str | Path) else size,
        roles=TaskRoles(dict(sorted(roles.items())), given.get("subject_role")),
        members=tuple(members) if is_suite else (),
    )


def _listed(items: Any, document: Document | None) -> list[ListedTask]:
    def place(number: int, at: tuple[str | int, ...]) -> str:
        return document.place(("task", number, *at)) if document else f"task {number + 1}"

    return [
        validated(ListedTask, one if isinstance(one, Mapping) else {"task": one}, partial(place, n))
        for n, one in enumerate(items if isinstance(items, list | tuple) else [items])
    ]


def _is_a_task(source: object) -> bool:
    return isinstance(source, str | Path) or callable(source) or hasattr(source, "dataset")


def _asks_the_judge(key: str, value: object) -> bool:
    return key == "task_labels" and str(value) == BY_THE_JUDGE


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
        if _asks_the_judge(key, value):
            written[key] = BY_THE_JUDGE
        elif key == "task" and isinstance(value, list | tuple):
            items = [item if isinstance(item, Mapping) else {key: item} for item in value]
            each = [{**item, **written_keys({key: item.get(key)})} for item in items]
            if all(isinstance(item.get(key), str) for item in each):
                written[key] = [item if len(item) > 1 else item[key] for item in each]
        elif isinstance(value, str | Path):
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
            if leaves.has_scorer(scorer):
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


def note_on_suite_score(suite: Mapping[str, SuiteTask]) -> Notice:
    each = (
        f"{own.scorer} for {name}"
        + " (rescaled to run from 0 to 1)" * (own.is_rescaled and own.range != (0, 1))
        + " (reversed)" * own.is_reversed
        for name, own in suite.items()
    )
    may_cancel = (
        " If a high score is good in one Task and bad in another, their changes cancel in the "
        "whole suite: give each its bad_end under `task:` in an experiment file."
    ) * (not all(own.bad_end for own in suite.values()))
    return Notice("suite-score", f"{SUITE_SCORE} is {', '.join(each)}.{may_cancel}")
