"""A run folder. It names no absolute path of its own, so it can be moved or copied.

plan.json   the resolved experiment, written once; its SHA-256 is the plan's hash
run.json    the manifest
stores/     one SQLite file for each model
images/     those that an Inspect Task sent, each once
"""

import hashlib
import json
import platform
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path

from gyges import __version__
from gyges.errors import GygesError, InputError
from gyges.experiment.migration import stored_plan
from gyges.experiment.plan import Plan
from gyges.files import made_folder, write_whole
from gyges.results.usage import RunInfo
from gyges.store.accounts import has_replies
from gyges.store.changes import changed_sources, changes
from gyges.store.database import RESTORE, read_store
from gyges.store.locks import sole_writer
from gyges.store.manifest import FORMAT_VERSION, OF_THE_TASK, Analysis, Manifest, Sources
from gyges.versions import check_version

_PLAN, _MANIFEST, _STORES, _LOCK = "plan.json", "run.json", "stores", ".lock"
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
