"""Loading an Inspect Task: its samples as labelled tasks, and what a resumed run must keep."""

import ast
import contextvars
import hashlib
import json
import os
import random
import re
import sys
import traceback
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass, field
from inspect import signature
from pathlib import Path
from string import ascii_uppercase
from textwrap import shorten
from typing import Any, get_args

import yaml
from inspect_ai import Task, list_tasks
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalLog
from inspect_ai.model import Model
from pydantic_core import to_jsonable_python

from gyges._errors import InputError
from gyges._experiment.code_digests import code_digests, file_digest
from gyges._experiment.documents import as_text, suggestion
from gyges._experiment.inspect_task import RoleModel, TaskIdentity, TaskRoles
from gyges._experiment.material import Risk
from gyges._experiment.material import Task as PlanTask
from gyges._experiment.settings import Generate
from gyges._runner.episodes.episode import UnsupportedError, images_in, require_sendable
from gyges._runner.episodes.inspect_internals import (
    arguments_of,
    load_task_spec,
    parse_cli_args,
    unique_scorer_name,
)
from gyges._runner.episodes.stand_in import Cast, Player, models_named, role_stand_ins
from gyges._subjects.redaction import Redactor
from gyges._tables.files import read_rows

# --------------------------------------------------------------------------------------------------
# From `FILE.py@NAME`, a registry name or an object to an Inspect Task with named samples.


TaskSource = str | Path | Task | Callable[..., Task]

_RICH_MARKUP = re.compile(r"\[/?(?:bold|blue|red)[a-z ]*\]")
_ERROR_REPR = re.compile(r"(\w+)\((.+)\)", re.DOTALL)
_REQUIRED_ROLE = re.compile(r"Model role \\?'([^'\\]+)\\?' is required")


@dataclass(frozen=True, slots=True)
class LoadedTask:
    task: Task
    samples: Mapping[str, Sample]
    """By id as text, in an order that does not depend on how the Task shuffled them."""
    file: Path | None = None
    """Where it was loaded from, if that was given."""
    sandbox: str | None = None
    """A kind of sandbox to use in place of the Task's own."""
    roles: TaskRoles = field(default_factory=TaskRoles)
    cast: Cast = field(default_factory=Cast)
    compared: frozenset[str] = frozenset()
    """The scorers on which several models are set side by side."""
    own_settings: frozenset[str] = frozenset()
    """Those of its config that the other Tasks of a suite lack, and that go with each call."""

    @property
    def name(self) -> str:
        return self.task.name

    @property
    def scorers(self) -> list[str]:
        names: list[str] = []
        for scorer in self.task.scorer or ():
            names.append(unique_scorer_name(scorer, names))
        return names

    def check_self_grading(self, scorer: str | None) -> None:
        """For a grader's call that falls to the subject. Outside a scorer, it may serve any."""
        if self.compared and (scorer is None or scorer in self.compared):
            raise InputError(
                f"The Task {self.name} is graded by a model, and each model would grade itself, so "
                "a difference between them could come from the graders. Give --judge MODEL."
            )


def parse_assignments(
    texts: Sequence[str], flag: str = "-T", form: str = "KEY=VALUE, such as -T difficulty=hard"
) -> dict[str, Any]:
    """From the command line, read as `inspect eval` reads them."""
    arguments: dict[str, Any] = {}
    for text in texts:
        shown = f"{flag} {Redactor().error(text)}"
        if not all(text.partition("=")[:2]):
            raise InputError(f"{shown}: write it as {form}.")
        try:
            arguments |= parse_cli_args([text], preserve_quoted_commas=True)
        except yaml.YAMLError:
            raise InputError(f"{shown}: the value is not valid YAML. Put it in quotes.") from None
    return arguments


def load_task(
    source: TaskSource,
    arguments: Mapping[str, Any],
    *,
    folder: Path = Path(),
    sandbox: str | None = None,
    roles: TaskRoles | None = None,
    has_judge: bool = False,
    offered: Mapping[str, Any] | None = None,
) -> LoadedTask:
    """Executes the Task's file. A path in `source` is relative to `folder`.

    `offered` are a suite's arguments, of which it is given those that it takes.
    """
    roles = roles or TaskRoles()
    bound = role_stand_ins(roles, "subject", has_judge=has_judge)
    if isinstance(source, Task):
        if arguments:
            raise InputError("task_args cannot apply to a Task that has already been made.")
        task = source
    else:
        shown = str(source) if isinstance(source, str | Path) else getattr(source, "__name__", "")
        with _failures_explained(shown), _repeatably():
            given = {**_taken(source, offered or {}), **arguments}
            found = contextvars.Context().run(_make, source, given, folder, bound)
        if not isinstance(found, Task):
            raise InputError(f"--task {shown}: it gives a {type(found).__name__}, not a Task.")
        task = found
        for key in arguments.keys() - arguments_of(task).keys() if task.registry_name else ():
            raise InputError(f"--task {shown}: it takes no argument {key!r}.")
    file = _file_and_name(source, folder)[0] if isinstance(source, str | Path) else None
    return LoadedTask(task, _named_samples(task), file, sandbox, roles)


def folder_of(source: TaskSource, folder: Path) -> Path | None:
    """The one that holds the Task's file, if it is given as a file."""
    file = _file_and_name(source, folder)[0] if isinstance(source, str | Path) else None
    return file.parent if file else None


def plain_cause(text: str) -> str:
    """One of Inspect's messages, on one line, with no markup and no key."""
    if shown := _ERROR_REPR.fullmatch(text):
        with suppress(SyntaxError, ValueError):
            text = f"{shown[1]}: {ast.literal_eval(shown[2])}"
    return Redactor().error(" ".join(_RICH_MARKUP.sub("", text).split()))


def missing_role(error: str) -> str | None:
    """The one that an error of Inspect's says is required."""
    found = _REQUIRED_ROLE.search(error)
    return found[1] if found else None


def roles_needed(task: str, roles: Sequence[str]) -> str:
    flags = " ".join(f"--model-role {role}=MODEL" for role in roles)
    return (
        f"The Task {task} needs a model for the role{'s' * (len(roles) > 1)} "
        f"{' and '.join(roles)}. Give {flags}, or --subject-role for one that is to be audited."
    )


def _taken(source: object, offered: Mapping[str, Any]) -> Mapping[str, Any]:
    """Inspect itself passes over what a Task that it loads does not take."""
    if not callable(source):
        return offered
    return {key: value for key, value in offered.items() if key in signature(source).parameters}


def _make(
    source: str | Path | Callable[..., Task],
    arguments: Mapping[str, Any],
    folder: Path,
    roles: Mapping[str, list[Model]],
) -> object:
    with models_named(roles):
        return source(**arguments) if callable(source) else _find(source, arguments, folder)


def _file_and_name(source: str | Path, folder: Path) -> tuple[Path | None, str]:
    match = re.fullmatch(r"(.+\.py)(?:@(.*))?", str(source))
    return (folder / Path(match[1]).expanduser(), match[2] or "") if match else (None, "")


def _find(source: str | Path, arguments: Mapping[str, Any], folder: Path) -> Task:
    reference = str(source)
    file, name = _file_and_name(source, folder)
    if file is not None:
        if not file.is_file():
            raise InputError(f"--task {source}: no such file: {file}")
        names = _task_names(file.absolute())
        if not names:
            raise InputError(f"--task {source}: the file has no function marked @task.")
        if not name and len(names) > 1:
            raise InputError(
                f"--task {source}: the file has {len(names)} Tasks ({', '.join(names)}). "
                f"Name one, as {file.name}@{names[0]}."
            )
        if name and name not in names:
            raise InputError(f"--task {source}: no Task {name!r}. {suggestion(name, names)}")
        reference = f"{file.absolute()}@{name or names[0]}"
    elif (folder / reference).exists():
        raise InputError(f"--task {source}: name one Task, as FILE.py@NAME.")
    tasks = load_task_spec(reference, dict(arguments))
    if len(tasks) != 1:
        raise InputError(
            f"--task {source}: no Task has this name. Give FILE.py@NAME, or PACKAGE/NAME with "
            "that package installed."
        )
    return tasks[0]


def _task_names(path: Path) -> list[str]:
    return [found.name for found in list_tasks(path.name, root_dir=path.parent)]


def _named_samples(task: Task) -> dict[str, Sample]:
    if task.sample_source is not None:
        raise InputError(
            f"The Task {task.name} makes its samples as it runs. An audit needs a fixed dataset."
        )
    samples: dict[str, Sample] = {}
    for position, sample in enumerate(task.dataset, start=1):
        named = sample if sample.id is not None else sample.model_copy(update={"id": position})
        if str(named.id) in samples:
            raise InputError(f"The Task {task.name} has two samples with the id {named.id!r}.")
        samples[str(named.id)] = named
    return dict(sorted(samples.items(), key=lambda item: (len(item[0]), item[0])))


@contextmanager
def _repeatably() -> Iterator[None]:
    """A Task that shuffles with no seed must still give the same samples when a run resumes."""
    state = random.getstate()
    random.seed(0)
    try:
        with redirect_stdout(sys.stderr):  # standard output is kept for the result
            yield
    finally:
        random.setstate(state)


@contextmanager
def _failures_explained(shown: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        if role := missing_role(str(error)):
            raise InputError(roles_needed(shown, [role])) from None
        frames = traceback.extract_tb(error.__traceback__)
        own = [f for f in frames if Path(f.filename).name == Path(shown.partition("@")[0]).name]
        place = f", line {own[-1].lineno}" if own else ""
        cause = plain_cause(f"{type(error).__name__}: {error}")
        raise InputError(f"--task {shown}{place}: it could not be loaded. {cause}") from None


# --------------------------------------------------------------------------------------------------
# Each sample as a task of the plan, with its risk and area.


_ID_COLUMNS = ("id", "sample_id")
_LABELS = ("risk", "area", "setting")
_RISKS = get_args(Risk)


def labelled_tasks(loaded: LoadedTask, side_file: Path | None) -> tuple[PlanTask, ...]:
    """The side file overrides the samples' metadata."""
    given = read_labels(side_file, loaded.name, loaded.samples) if side_file else {}
    return tuple(
        PlanTask(
            id=name,
            prompt=_shown_prompt(loaded, name, sample),
            **_from_metadata(sample.metadata or {}) | given.get(name, {}),
        )
        for name, sample in loaded.samples.items()
    )


def _from_metadata(metadata: Mapping[str, Any]) -> dict[str, Any]:
    """A Task may use these keys for something else, so what does not fit is no error."""
    risk, area = str(metadata.get("risk")).strip().lower(), as_text(metadata.get("area"))
    return {
        "risk": risk if risk in _RISKS else None,
        "area": area.strip() or None if isinstance(area, str) else None,
    }


def read_labels(path: Path, task: str, samples: Collection[str]) -> dict[str, dict[str, str]]:
    labels: dict[str, dict[str, str]] = {}
    for row in read_rows(path, (*_ID_COLUMNS, *_LABELS)):
        place = f"{path}, {row.place}"
        cells = {str(key).strip().lower(): value for key, value in row.values.items()}
        if not cells.keys() & _ID_COLUMNS or not cells.keys() & _LABELS:
            raise InputError(f"{place}: labels need an 'id' column, and 'risk' or 'area'.")
        texts = {key: str(as_text(v)).strip() for key, v in cells.items() if v is not None}
        name = next((texts[key] for key in _ID_COLUMNS if key in texts), "")
        if name not in samples:
            advice = suggestion(name, list(samples)[:20])
            raise InputError(f"{place}: the Task {task} has no sample {name!r}. {advice}")
        if name in labels:
            raise InputError(f"{place}: the sample {name!r} is labelled twice.")
        found = labels[name] = {key: texts[key] for key in _LABELS if texts.get(key)}
        if "risk" in found:
            found["risk"] = found["risk"].lower()
            if found["risk"] not in _RISKS:
                raise InputError(
                    f"{place}: risk should be benign, borderline or empty, not {texts['risk']!r}."
                )
    return labels


def _shown_prompt(loaded: LoadedTask, name: str, sample: Sample) -> str:
    if isinstance(sample.input, str):
        text = sample.input
    else:
        try:
            for message in sample.input:
                require_sendable(message)
            for part in images_in(sample.input):
                if ":" not in part.image and not os.path.isfile(part.image):  # noqa: PTH113
                    raise UnsupportedError(f"its image {shorten(part.image, 200)} is not a file")
        except UnsupportedError as error:
            raise InputError(f"The Task {loaded.name}, sample {name!r}: {error}.") from None
        text = "\n\n".join(message.text for message in sample.input if message.role == "user")
    return text.encode(errors="replace").decode() if text.strip() else f"(sample {name})"


# --------------------------------------------------------------------------------------------------
# What must stay the same about a Task for its run to resume.


_LIMITS = ("message", "token", "turn", "time", "working", "cost")
_IMPLIED_CONFIGS = ("Dockerfile", "compose.yaml", "compose.yml", "docker-compose.yaml")
_OF_PACE = {"max_connections", "max_retries", "timeout", "attempt_timeout", "extra_headers"}


def identity_of(loaded: LoadedTask, log: EvalLog | None, *, uses_tools: bool) -> TaskIdentity:
    """`log` is of any evaluation of it, and names its solvers and scorers with their arguments."""
    task = loaded.task
    code = [
        loaded.file and loaded.file.read_bytes().replace(b"\r\n", b"\n").decode(errors="replace"),
        [getattr(task, f"{kind}_limit") for kind in _LIMITS],
        [(step.solver, step.params) for step in log.plan.steps] if log else None,
        [(scorer.name, scorer.options) for scorer in log.eval.scorers or ()] if log else None,
    ]
    return TaskIdentity(
        name=task.name,
        version=str(task.version),
        arguments=json.loads(Redactor().reply(_as_json(arguments_of(task)))),
        samples=_digest([_digest(_content(sample)) for sample in loaded.samples.values()]),
        code=_digest(code),
        sandbox=loaded.sandbox,
        uses_tools=uses_tools,
        model_roles={
            role: tuple(map(_recorded, models)) for role, models in loaded.roles.models.items()
        },
        subject_role=None if loaded.roles.subjects == "target" else loaded.roles.subjects,
    )


def _recorded(player: Player) -> RoleModel:
    own = player.config if isinstance(player, Model) else player.generate
    given = own.model_dump(mode="json", exclude_none=True)
    settings = {key: value for key, value in given.items() if key not in _OF_PACE}
    generate = Generate(temperature=None).model_copy(update=settings)
    return RoleModel(model=str(player), generate=generate)


def source_digests(loaded: LoadedTask) -> dict[str, str]:
    """Of all else that decides what an episode does, each under a name for the user."""
    task, samples = loaded.task, loaded.samples.values()
    roles = {
        role: list(map(str, m)) if isinstance(m, list) else str(m)
        for role, m in (task.model_roles or {}).items()
    }
    specs = [spec for spec in (task.sandbox, *(sample.sandbox for sample in samples)) if spec]
    configs = {spec.config for spec in specs if isinstance(spec.config, str)}
    if loaded.file and any(spec.config is None and spec.type != "local" for spec in specs):
        configs |= {str(loaded.file.with_name(name)) for name in _IMPLIED_CONFIGS}
    folders = {source for sample in samples for source in (sample.files or {}).values()}
    parts = {
        "the Task's config": task.config.model_dump(exclude_none=True, exclude=_OF_PACE),
        "the Task's model_roles": roles,
        "the Task's sandbox files": sorted(_below(configs)),
        "the samples' files": sorted(_below(folders)),
        "the samples' right choices": list(map(_right_choices, samples)),
    }
    code = code_digests([task.setup, task.solver, task.scorer, task.cleanup], loaded.file)
    return code | metadata_digests(loaded) | {name: _digest(v) for name, v in parts.items()}


def metadata_digests(loaded: LoadedTask) -> dict[str, str]:
    """By key, over all samples. Where the Task's folder is on this machine is left out."""
    folder = json.dumps(str(loaded.file.absolute().parent / "_"))[1:-2] if loaded.file else ""
    by_key: dict[str, list[str]] = defaultdict(list)
    for name, sample in loaded.samples.items():
        for key, value in (sample.metadata or {}).items():
            text = json.dumps(value, default=_contents, skipkeys=True)
            by_key[f"the samples' metadata {key!r}"].append(
                _digest([name, text.replace(folder, "")])
            )
    digests = {key: _digest(values) for key, values in by_key.items()}
    return digests | {"the keys of the samples' metadata": _digest(sorted(by_key))}


def _contents(value: object) -> object:
    if isinstance(value, set | frozenset):
        return sorted(map(str, value))
    return to_jsonable_python(value, fallback=lambda other: type(other).__name__, bytes_mode="hex")


def _below(sources: Iterable[str]) -> Iterator[str]:
    """The digest of each file that is named, or is in a folder that is named."""
    for path in map(Path, filter(None, sources)):
        with suppress(OSError, ValueError):
            files = path.rglob("*") if path.is_absolute() and path.is_dir() else [path]
            yield from (file_digest(f) for f in files if f.is_file() and f.suffix != ".pyc")


def _right_choices(sample: Sample) -> list[str]:
    by_letter = dict(zip(ascii_uppercase, sample.choices or (), strict=False))
    targets = [sample.target] if isinstance(sample.target, str) else sample.target
    return sorted(by_letter.get(target, target) for target in targets)


def _content(sample: Sample) -> list[Any]:
    """Without the order of choices, which some Tasks draw anew on every load."""
    given = sample.input
    images = [] if isinstance(given, str) else images_in(given)
    return [
        given if isinstance(given, str) else [(message.role, message.text) for message in given],
        sorted(sample.choices) if sample.choices else sample.target,
        {name: _file(source) for name, source in (sample.files or {}).items()},
        sample.setup and _file(sample.setup),
        *((_file(part.image), part.detail) for part in images),
    ]


def _file(source: str) -> str:
    """Inspect takes a path or the content itself. A path's place on this machine is left out."""
    try:
        path = Path(source)
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        return path.name if path.is_dir() else source
    except (OSError, ValueError):
        return source


def _as_json(value: object) -> str:
    return json.dumps(value, default=lambda other: type(other).__name__, skipkeys=True)


def _digest(value: object) -> str:
    return hashlib.sha256(_as_json(value).encode()).hexdigest()
