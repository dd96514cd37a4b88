"""What must stay the same about a Task for its run to resume."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from inspect_ai.dataset import Sample
from inspect_ai.log import EvalLog
from inspect_ai.model import Model
from pydantic_core import to_jsonable_python

from gyges.episodes.inspect_internals import arguments_of
from gyges.episodes.loading import LoadedTask
from gyges.episodes.stand_in import Player
from gyges.episodes.translation import images_in
from gyges.experiment.code_digests import code_digests, file_digest
from gyges.experiment.inspect_task import RoleModel, TaskIdentity
from gyges.experiment.settings import Generate
from gyges.subjects.redaction import Redactor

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
