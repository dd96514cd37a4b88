"""Digests of the user's code behind a Task or a function, so that a run resumes only with the same.

Libraries are left out, since upgrading one must not strand a run. Of the program that calls Gyges,
only the functions in use count, since its budget is edited from one sitting to the next.
"""

import ast
import hashlib
import inspect
import os
import re
import sys
import sysconfig
import traceback
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import islice
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

_MOST_OBJECTS = 20_000
_MOST_OF_A_COLLECTION = 200  # a longer one holds data
_FRAMEWORKS = ("gyges", "inspect_ai")
_NOT_OF_THE_EXPERIMENT = re.compile(r"KEY|TOKEN$|SECRET|PASSW|URL|HOST|PORT$")
_NOT_DATA = re.compile(r"(^|/)\.|cache|\.(py|pyc|log|lock)$", re.IGNORECASE)

_watchers: list[list[tuple[str, bool]]] = []


def code_digests(roots: Iterable[object], file: Path | None = None) -> dict[str, str]:
    """By a name for the user, of all that `roots` and `file` lead to."""
    running = {frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe())}
    digests: dict[str, str] = {}
    files = [file.absolute()] if file else []
    waiting = deque(roots)
    seen: dict[int, object] = {}  # which keeps each alive, and so its id its own
    while waiting and len(seen) < _MOST_OBJECTS:
        if id(item := waiting.popleft()) in seen:
            continue
        seen[id(item)] = item
        waiting += _held_by(item)
        if isinstance(item, ModuleType):
            files += _own_file_of(item)
        elif isinstance(item, FunctionType):
            path = item.__code__.co_filename
            if _is_own(Path(path)) and (path in running or item.__module__ == "__main__"):
                named = {
                    n: item.__globals__[n] for n in _names(item.__code__) & {*item.__globals__}
                }
                digests = _of_function(item, named) | digests
                waiting += (named[name] for name in sorted(named))
            elif _is_own(Path(path)) or _is_a_packages_task_code(item):
                files.append(Path(path))
    return _of_modules(files, running) | digests


def file_digest(path: Path) -> str:
    """Blind to the line endings that a copy between systems may change."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        for line in file:
            digest.update(line.replace(b"\r\n", b"\n"))
    return digest.hexdigest()


@contextmanager
def data_files_digested(folder: Path | None, digests: dict[str, str]) -> Iterator[None]:
    """Adds those files below `folder` that are only read meanwhile, such as a grader's prompt."""
    _watch_opening()
    opened: list[tuple[str, bool]] = []
    _watchers.append(opened)
    try:
        yield
    finally:
        _watchers.pop()
    written = {name for name, is_written in opened if is_written}
    for path in {Path(name).resolve() for name, _ in opened if name not in written}:
        if folder and path.is_relative_to(folder.resolve()) and path.is_file() and _is_own(path):
            name = path.relative_to(folder.resolve()).as_posix()
            digests |= {} if _NOT_DATA.search(name) else {name: file_digest(path)}


@cache
def _watch_opening() -> None:
    def hook(event: str, details: tuple[Any, ...]) -> None:
        if _watchers and event == "open" and isinstance(details[0], str | Path):
            is_written = bool(details[2] & (os.O_WRONLY | os.O_RDWR))
            _watchers[-1].append((str(Path(details[0]).absolute()), is_written))

    sys.addaudithook(hook)


def _held_by(item: object) -> list[object]:
    if isinstance(item, list | tuple | dict):
        return list(
            islice(item.values() if isinstance(item, dict) else item, _MOST_OF_A_COLLECTION)
        )
    if isinstance(item, FunctionType):
        held: list[object] = [*(item.__defaults__ or ()), vars(item).get("__wrapped__")]
        for cell in item.__closure__ or ():
            with suppress(ValueError):  # it is not yet filled
                held.append(cell.cell_contents)
        return held
    if isinstance(item, MethodType):
        return [item.__func__, item.__self__]
    if isinstance(item, partial):
        return [item.func, item.args, item.keywords]
    kind = item if isinstance(item, type) else type(item)
    is_own = kind.__module__ == "__main__" or _own_file_of(sys.modules.get(kind.__module__))
    if is_own and item is kind:
        return [*vars(kind).values(), *kind.__bases__]
    is_open = is_own or (kind.__module__.startswith("inspect_ai.") and item is not kind)
    return [kind, *getattr(item, "__dict__", {}).values()] if is_open else []


def _names(code: CodeType) -> set[str]:
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _of_function(function: FunctionType, named: dict[str, object]) -> dict[str, str]:
    """Its source, and the constants that it names."""
    texts = {
        f"the constant {name}": repr(value)
        for name, value in named.items()
        if name.isupper() and not _NOT_OF_THE_EXPERIMENT.search(name)
        if isinstance(value, str | int | float)
    }
    with suppress(OSError):  # it was typed at a prompt
        texts[f"the function {function.__code__.co_qualname}"] = inspect.getsource(
            function.__code__
        )
    return {name: hashlib.sha256(text.encode()).hexdigest() for name, text in texts.items()}


def _of_modules(files: list[Path], running: set[str]) -> dict[str, str]:
    digests: dict[str, str] = {}
    for file in files:  # which grows
        name = file.relative_to(_import_root(file)).as_posix()
        if name not in digests and file.is_file() and str(file) not in running:
            digests[name] = file_digest(file)
            with suppress(SyntaxError, ValueError):
                files += _imported_by(file)
    return digests


def _imported_by(file: Path) -> Iterator[Path]:
    """Inside functions too. From an installed package, only its own modules are followed."""
    root = _import_root(file)
    package = file.relative_to(root).parts[:-1]
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            base: list[str] = []
            if isinstance(node, ast.ImportFrom):
                base += package[: len(package) + 1 - node.level] if node.level else ()
                base += node.module.split(".") if node.module else ()
            for parts in filter(None, [base, *(base + one.name.split(".") for one in node.names)]):
                yield from _own_file_of(sys.modules.get(".".join(parts)))
                stem = root.joinpath(*parts)
                if _is_own(stem) or package[:1] == (parts[0],):
                    yield from (stem.with_name(f"{stem.name}.py"), stem / "__init__.py")


def _import_root(file: Path) -> Path:
    return next((up for up in file.parents if not (up / "__init__.py").is_file()), file.parent)


def _is_a_packages_task_code(function: FunctionType) -> bool:
    """A solver, tool or scorer that was installed is part of the Task all the same."""
    package = str(function.__globals__.get("__name__")).partition(".")[0]
    return hasattr(function, "__registry_info__") and package not in _FRAMEWORKS


def _own_file_of(module: ModuleType | None) -> list[Path]:
    name = getattr(module, "__dict__", {}).get("__file__")
    return [Path(name)] if isinstance(name, str) and _is_own(Path(name)) else []


@cache
def _is_own(path: Path) -> bool:
    frameworks = (sys.modules[name].__path__[0] for name in _FRAMEWORKS if name in sys.modules)
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    is_built_in = path.name.startswith(("<frozen", "<string"))
    libraries = (sysconfig.get_path("stdlib"), *frameworks)
    return not (is_installed or is_built_in or any(map(path.is_relative_to, libraries)))
