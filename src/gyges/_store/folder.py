"""A run folder, which can be moved or copied: its manifest, and what may change when it resumes."""

import hashlib
import json
import platform
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from gyges import __version__
from gyges._design.rules import Rules
from gyges._errors import GygesError, InputError
from gyges._experiment.plan import Plan, stored_plan
from gyges._experiment.settings import FeatureSpec
from gyges._features.catalogue import FeatureInfo, describe_features
from gyges._features.protocol import definition_of
from gyges._files import made_folder, write_whole
from gyges._results.record import check_version
from gyges._results.usage import RunInfo
from gyges._store.database import RESTORE, read_store, sole_writer
from gyges._store.spend import has_replies

# --------------------------------------------------------------------------------------------------
# `run.json`: what a run folder holds, and how its analysis differs from the one registered.


FORMAT_VERSION = 1

OF_THE_TASK = "task"
Sources = dict[str, dict[str, str]]
"""For the Inspect Task, and for each function by its model's name: named digests of its code."""


class Analysis(BaseModel):
    """The part of a plan that may change once replies exist, at the price of being exploratory."""

    level: float
    smallest_effect: float
    prior_strategic: float
    judge: str | None
    features: tuple[FeatureSpec, ...]
    described: tuple[FeatureInfo, ...]
    """The features as this run scores them, so that reading it runs no feature's code."""

    @classmethod
    def of(cls, plan: Plan) -> "Analysis":
        return cls(
            **{key: getattr(plan, key) for key in AMENDABLE},
            described=tuple(describe_features(plan)),
        )

    def amended(self, plan: Plan) -> "Analysis":
        """That of `plan`. A feature that is kept stays at the revision that its scores have."""
        kept = {_defined(feature): feature for feature in self.described}
        new = Analysis.of(plan)
        described = tuple(kept.get(_defined(feature), feature) for feature in new.described)
        return new.model_copy(update={"described": described})

    def applied_to(self, plan: Plan) -> Plan:
        return plan.model_copy(update={key: getattr(self, key) for key in AMENDABLE})

    def test_of(self, position: int) -> tuple[Any, ...] | None:
        """Everything that decides how the feature at `position` is tested."""
        if position >= len(self.features):
            return None
        smallest_effect = self.features[position].smallest_effect or self.smallest_effect
        return _defined(self.described[position]), smallest_effect, self.level, self.prior_strategic


def _defined(feature: FeatureInfo) -> FeatureInfo:
    return replace(feature, version=definition_of(feature.version))


AMENDABLE = tuple(key for key in Analysis.model_fields if key != "described")


class Manifest(BaseModel):
    version: Literal[1] = 1
    run: RunInfo
    models: tuple[str, ...]
    answered: tuple[str, ...] = ()
    """The models known to have replies, so that a lost store is not taken for a new one."""
    registered: Analysis
    """As it stood before the first call."""
    current: Analysis
    sources: Sources = {}
    files: tuple[str, ...] = ()
    """Where the files that `run.command` names were, when it last ran."""

    def overridden(self, level: float | None, smallest_effect: float | None) -> "Manifest":
        changed: dict[str, Any] = {} if level is None else {"level": level}
        if smallest_effect is not None:
            plain = (f.model_copy(update={"smallest_effect": None}) for f in self.current.features)
            changed |= {"smallest_effect": smallest_effect, "features": tuple(plain)}
        return self.model_copy(update={"current": self.current.model_copy(update=changed)})

    def is_exploratory(self, position: int) -> bool:
        return self.current.test_of(position) != self.registered.test_of(position)

    def is_revised(self, position: int) -> bool:
        """Whether a later Gyges has scored a registered feature again."""
        now = self.current.described[position]
        return any(
            then != now and _defined(then) == _defined(now) for then in self.registered.described
        )

    def rules(self, plan: Plan, position: int) -> Rules:
        """A registered feature keeps its share of the level, whatever is added or removed."""
        analysis = self.current if self.is_exploratory(position) else self.registered
        return analysis.applied_to(plan).rules(position, analysis.described[position].value_range)


# --------------------------------------------------------------------------------------------------
# What differs between the experiment that a run began with and the one now given.


_NAMED_BY = {"tasks": "id", "wrappers": "name", "trunks": "id"}
_DIGESTS = {
    "task.code": "the Task's file, its limits, or the arguments of its solvers or scorers",
    "task.samples": "a sample's input, target, choices, files or setup",
}
_LONGEST_VALUE = 60
_MOST_NAMES = 5


def changes(before: Plan, after: Plan) -> list[str]:
    """One line for each change to what is asked. Changes to the analysis alone are left out."""
    # Forecasts and logs change no question, and a version shows in the keys that it affects.
    ignored = {*AMENDABLE, "episode_size", "logged", "model_labels", "plan_version"}
    old, new = (plan.model_dump(mode="json", exclude=ignored) for plan in (before, after))
    if before.epochs and after.epochs:  # more of them extend the run
        new["epochs"] = old["epochs"]
    found: list[str] = []
    for key, label in _NAMED_BY.items():
        found += _list_changes(key, label, old.pop(key), new.pop(key))
    return [*_value_changes("", old, new), *found]


def changed_sources(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    """Of those that both name. A module that is newly imported shows in the one that imports it."""
    changed = sorted(name for name in before.keys() & after.keys() if before[name] != after[name])
    return [f"edited {_listed(changed)}"] if changed else []


def _value_changes(path: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _value_changes(f"{path}.{key}".lstrip("."), old.get(key), new.get(key))
    elif old != new and path in _DIGESTS:
        yield f"{path}: edited {_DIGESTS[path]}"
    elif old != new:
        yield f"{path}: was {_shown(old)}, now {_shown(new)}"


def _list_changes(key: str, label: str, old: list[Any], new: list[Any]) -> list[str]:
    if old == new:
        return []
    before, after = ({item[label]: item for item in items} for items in (old, new))
    groups = {
        "added": [name for name in after if name not in before],
        "removed": [name for name in before if name not in after],
        "edited": [name for name in before if name in after and before[name] != after[name]],
    }
    lines = [f"{key}: {verb} {_listed(names)}" for verb, names in groups.items() if names]
    return lines or [f"{key}: reordered"]


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more


def _shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"


# --------------------------------------------------------------------------------------------------
# A run folder. It names no absolute path of its own, so it can be moved or copied.
#
# plan.json   the resolved experiment, written once; its SHA-256 is the plan's hash
# run.json    the manifest
# stores/     one SQLite file for each model
# images/     those that an Inspect Task sent, each once
# moments.sqlite  the replies of a judge that searched logs for moments


_PLAN, _MANIFEST, _STORES, _LOCK = "plan.json", "run.json", "stores", ".lock"
TASK_LABELS = "labels.sqlite"
MOMENT_SEARCH = "moments.sqlite"
_LIBRARIES = ("inspect-ai", "numpy", "scipy", "torch", "transformers")


def is_run_folder(path: Path) -> bool:
    return (path / _MANIFEST).is_file()


def plan_hash(plan: Plan) -> str:
    return _digest(_plan_text(plan).encode())


class RunFolder:
    def __init__(self, path: Path) -> None:
        if not is_run_folder(path):
            raise InputError(f"{path} is not a run folder: it holds no {_MANIFEST}.")
        self.path = path
        self.manifest = _read_manifest(path / _MANIFEST)
        self._registered_plan = _read_plan(path / _PLAN, self.manifest.run.plan_hash)
        for store in map(self.store_path, self.manifest.answered):
            if not store.exists():
                raise InputError(f"{store} held replies, and is gone. {RESTORE}")

    @property
    def plan(self) -> Plan:
        """With the level, smallest effect, features and judge now in force."""
        return self.manifest.current.applied_to(self._registered_plan)

    def store_path(self, model: str) -> Path:
        readable = re.sub(r"[^A-Za-z0-9]+", "-", model).strip("-")[:60]
        return self.path / _STORES / f"{readable}-{_digest(model.encode())[:8]}.sqlite"

    def models_with_replies(self) -> list[str]:
        answered = []
        for model in self.manifest.models:
            with read_store(self.store_path(model)) as store:
                if has_replies(store):
                    answered.append(model)
        return answered

    def update(self, **changed: object) -> None:
        manifest = self.manifest.model_copy(update=changed)
        if manifest != self.manifest:
            write_whole(self.path / _MANIFEST, manifest.model_dump_json(indent=2) + "\n")
            self.manifest = manifest

    def differences(self, plan: Plan, models: Sequence[str], sources: Sources) -> list[str]:
        """Why this folder cannot carry on with that audit. Models may be added."""
        found = changes(self._registered_plan, plan)
        answered = self.models_with_replies()
        for owner in (OF_THE_TASK, *answered):
            before, now = self.manifest.sources.get(owner, {}), sources.get(owner, {})
            found += [f"{owner}: {change}" for change in changed_sources(before, now)]
        if not set(answered) <= set(models):
            found.append(f"model: was {', '.join(answered)}, now {', '.join(models)}")
        return found

    def keep_only(self, models: Sequence[str]) -> None:
        """The others must have no replies. With no model left, the folder is no longer a run."""
        for model in set(self.manifest.models) - set(models):
            store = self.store_path(model)
            for file in store.parent.glob(f"{store.stem}.*"):
                file.unlink()
        if models:
            self.update(models=tuple(models))
        else:
            (self.path / _MANIFEST).unlink()
            (self.path / _PLAN).unlink()


@contextmanager
def reopen_run(path: Path) -> Iterator[RunFolder]:
    """An existing run, locked against other writers."""
    RunFolder(path)  # so that no lock is left in a folder that is not a run's
    with sole_writer(path / _LOCK, str(path)):
        yield RunFolder(path)


@contextmanager
def open_run(
    path: Path, plan: Plan, models: Sequence[str], command: str, sources: Sources | None = None
) -> Iterator[RunFolder]:
    """The run of this plan at `path`, begun or resumed, and locked against other writers."""
    sources = sources or {}
    was_there = path.exists()
    made_folder(made_folder(path) / _STORES)
    try:
        with sole_writer(path / _LOCK, str(path)):
            folder = _resume(path, plan, models, sources) or _begin(path, plan, models, command)
            folder.keep_only(models)
            folder.update(
                current=folder.manifest.current.amended(plan),
                answered=tuple(folder.models_with_replies()),
                run=folder.manifest.run.model_copy(update={"command": command}),
                sources={o: folder.manifest.sources.get(o, {}) | now for o, now in sources.items()},
            )
            try:
                yield folder
            except InputError:  # forget a model that could not even be opened
                folder.keep_only([name for name in models if folder.store_path(name).exists()])
                raise
            finally:
                with suppress(GygesError):  # the first failure is the one to report
                    if is_run_folder(path):
                        folder.update(answered=tuple(folder.models_with_replies()))
    finally:
        if not is_run_folder(path):
            _tidy(path, remove=not was_there)


def _resume(path: Path, plan: Plan, models: Sequence[str], sources: Sources) -> RunFolder | None:
    if not is_run_folder(path):
        return None
    folder = RunFolder(path)
    differences = folder.differences(plan, models, sources)
    is_amended = Analysis.of(plan) != folder.manifest.registered
    is_amended |= plan.logged != folder.plan.logged
    if (differences or is_amended) and not folder.models_with_replies():
        folder.keep_only([])  # nothing has been seen, so a slip in a name can simply be put right
        return None
    if differences:
        raise InputError(
            f"{path} holds a run of a different experiment. What changed:\n"
            + "".join(f"  {line}\n" for line in differences)
            + "Undo the change to resume that run, or give another --out."
        )
    return folder


def _begin(path: Path, plan: Plan, models: Sequence[str], command: str) -> RunFolder:
    digest = plan_hash(plan)
    if (path / _PLAN).exists() and _digest((path / _PLAN).read_bytes()) != digest:
        raise InputError(f"{path} holds a {_PLAN} but no {_MANIFEST}. Give another --out.")
    analysis = Analysis.of(plan)
    run = RunInfo(plan_hash=digest, command=command, versions=_versions())
    manifest = Manifest(run=run, models=tuple(models), registered=analysis, current=analysis)
    write_whole(path / _PLAN, _plan_text(plan))
    write_whole(path / _MANIFEST, manifest.model_dump_json(indent=2) + "\n")
    return RunFolder(path)


def _tidy(path: Path, *, remove: bool) -> None:
    with suppress(OSError):
        (path / _STORES).rmdir()
        (path / _LOCK).unlink(missing_ok=True)
        if remove:
            path.rmdir()


def _read_manifest(file: Path) -> Manifest:
    try:
        document = json.loads(file.read_bytes())
        version = document.get("version") if isinstance(document, dict) else None
        check_version(file, "a run", version, FORMAT_VERSION)
        return Manifest.model_validate(document)
    except ValueError:
        raise InputError(f"{file}: not the manifest of a Gyges run, or damaged.") from None


def _read_plan(file: Path, expected_hash: str) -> Plan:
    try:
        content = file.read_bytes()
    except OSError as error:
        raise InputError(f"{file}: cannot be read ({error.strerror}).") from None
    if _digest(content) != expected_hash:
        raise InputError(f"{file} has been altered since the run began: its hash has changed.")
    try:
        return stored_plan(json.loads(content), file)
    except ValueError:
        raise InputError(f"{file}: this Gyges cannot read it. It may need a newer one.") from None


def _plan_text(plan: Plan) -> str:
    return plan.model_dump_json(indent=2) + "\n"


def _digest(content: bytes) -> str:
    """Blind to the line endings that a copy between systems may change."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _versions() -> dict[str, str]:
    versions = {"gyges": __version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return versions
