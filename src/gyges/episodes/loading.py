"""From `FILE.py@NAME`, a registry name or an object to an Inspect Task with named samples."""

import ast
import contextvars
import random
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from inspect_ai import Task, list_tasks
from inspect_ai.dataset import Sample
from inspect_ai.model import Model

from gyges.episodes.inspect_internals import (
    arguments_of,
    load_task_spec,
    parse_cli_args,
    unique_scorer_name,
)
from gyges.episodes.speakers import Cast
from gyges.episodes.stand_in import models_named, role_stand_ins
from gyges.errors import InputError
from gyges.experiment.inspect_task import Roles
from gyges.experiment.problems import suggestion
from gyges.subjects.redaction import Redactor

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
    roles: Roles = field(default_factory=Roles)
    cast: Cast = field(default_factory=Cast)
    compared: frozenset[str] = frozenset()
    """The scorers on which several models are set side by side."""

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
    roles: Roles | None = None,
    has_judge: bool = False,
) -> LoadedTask:
    """Executes the Task's file. A path in `source` is relative to `folder`."""
    roles = roles or Roles()
    bound = role_stand_ins(roles, "subject", has_judge=has_judge)
    if isinstance(source, Task):
        if arguments:
            raise InputError("task_args cannot apply to a Task that has already been made.")
        task = source
    else:
        shown = str(source) if isinstance(source, str | Path) else getattr(source, "__name__", "")
        with _failures_explained(shown), _repeatably():
            found = contextvars.Context().run(_make, source, arguments, folder, bound)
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
