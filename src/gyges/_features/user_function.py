"""A user's Python function as a feature. It runs in a process of its own, which can be cut off."""

import ast
import asyncio
import hashlib
import logging
import math
import os
import pickle
import subprocess
import sys
import weakref
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from gyges._errors import InputError
from gyges._experiment.settings import FeatureSpec
from gyges._features.protocol import Answer, AskJudge
from gyges._features.text import FUNCTION_SECONDS, TimeLimit

_SECONDS_TO_LOAD = 600
_MOST_STOPS_IN_A_ROW = 10

_log = logging.getLogger(__name__)


class UserFunction:
    """It gives None, and says why once, whenever the function gives no valid number."""

    judge_calls = 0

    def __init__(self, spec: FeatureSpec, version: str) -> None:
        self.name, self.version, self.value_range = spec.name, version, spec.range
        self._digest = spec.digest
        self._one_at_a_time = asyncio.Lock()
        self._file, _, self._function = (spec.function or "").rpartition(":")
        self._place = f"Feature {spec.name!r}: {self._file}"
        self._source = self._checked_source()
        self._limit = TimeLimit(spec.time_limit or FUNCTION_SECONDS)
        self._stops_in_a_row = 0
        self._reported: set[str] = set()
        self._host = self._loaded()

    async def score(self, answer: Answer, ask_judge: AskJudge | None) -> float | None:
        async with self._one_at_a_time:
            given = await self._ask(answer)
        low, high = self.value_range or (-math.inf, math.inf)
        if isinstance(given, str):
            self._report(given)
        elif given is None or (math.isfinite(given) and low <= given <= high):
            return given
        else:
            self._report(f"returned no finite number from {low:g} to {high:g} ({given})")
        return None

    def checked_imports(self, before: dict[str, str] | None) -> dict[str, str]:
        """Its version covers only its own file, so a run keeps these to be checked against."""
        now = _imported_neighbours(Path(self._file))
        before = now if before is None else before
        if changed := sorted(name for name in before | now if before.get(name) != now.get(name)):
            raise InputError(
                f"{self._place} imports code that has changed since this run's replies were "
                f"scored: {', '.join(changed)}. Undo that to resume. To score them all again, "
                "edit the function's own file too, and give the experiment file to `gyges score`."
            )
        return now

    async def _ask(self, answer: Answer) -> float | str | None:
        """The value, or what went wrong."""
        if self._stops_in_a_row >= _MOST_STOPS_IN_A_ROW:
            return f"did not return {self._stops_in_a_row} times running, and was given up"
        if not self._host.close.alive:
            self._host = await asyncio.to_thread(self._loaded)
        try:
            reply: tuple[float | str | None, float] = await asyncio.to_thread(
                self._host.ask, self._limit.seconds, answer
            )
        except asyncio.CancelledError:
            self._host.close()
            raise
        except EOFError:
            self._stops_in_a_row += 1
            if self._host.process.returncode != 1:
                return "crashed its process"
            return f"{self._limit.overran(self._function)} (`time_limit` allows it longer)"
        self._stops_in_a_row = 0
        given, taken = reply
        self._limit.finished(taken)
        return given

    def _checked_source(self) -> bytes:
        try:
            source = Path(self._file).read_bytes()
        except OSError as error:
            raise InputError(f"{self._place} cannot be read: {error.strerror}.") from None
        if hashlib.sha256(source).hexdigest() != self._digest:
            raise InputError(
                f"{self._place} is not the file that this experiment was read with, so it was not "
                "run. To score with it as it is now, give the experiment file again."
            )
        return source

    def _loaded(self) -> "_Host":
        host = _Host()
        try:
            problem, _ = host.ask(_SECONDS_TO_LOAD, (self._source, self._file, self._function))
        except EOFError:
            problem = f"crashed, or took more than {_SECONDS_TO_LOAD} s to load."
        if problem:
            host.close()
            raise InputError(f"{self._place} {problem}")
        return host

    def _report(self, problem: str) -> None:
        if (kind := problem.partition("(")[0]) not in self._reported:
            self._reported.add(kind)
            _log.warning(
                "function-failed: feature %r: %s. Such replies count as missing.",
                self.name,
                problem,
            )


def _imported_neighbours(file: Path) -> dict[str, str]:
    """A digest of each module in or below its folder that it imports, at any remove."""
    digests: dict[str, str] = {}
    waiting = [file]
    while waiting:
        for module in _imports(waiting.pop(), file.parent):
            for path in (module.parent / f"{module.name}.py", module / "__init__.py"):
                if path.is_relative_to(file.parent) and path != file and path.is_file():
                    name = path.relative_to(file.parent).as_posix()
                    waiting += [path] * (name not in digests)
                    source = path.read_bytes().replace(b"\r\n", b"\n")
                    digests[name] = hashlib.sha256(source).hexdigest()
    return digests


def _imports(file: Path, root: Path) -> Iterator[Path]:
    """Where each module that it names would be, and each package above that."""
    try:
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
    except (SyntaxError, ValueError):  # importing it will say so
        return
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            package, level = getattr(node, "module", None) or "", getattr(node, "level", 0)
            for alias in node.names:
                place = file.joinpath(*[".."] * level).resolve() if level else root
                for part in filter(None, f"{package}.{alias.name}".split(".")):
                    yield (place := place / part)


class _Host:
    """A `function_host` process. It is closed when this is dropped, or when Python exits."""

    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-Pum", "gyges._features.function_host"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,
        )
        self.close = weakref.finalize(self, _end, self.process)

    def ask(self, seconds: float, request: object) -> Any:
        """Raises `EOFError` if the process ends first."""
        assert self.process.stdin and self.process.stdout
        try:
            self.process.stdin.write(pickle.dumps((seconds, request)))
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (EOFError, OSError, ValueError):
            self.close()
            raise EOFError from None


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), process:
        process.kill()
