"""A user's Python function as a feature. This is the only module that executes their code."""

import hashlib
import inspect
import logging
import math
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import SupportsFloat

from gyges.errors import InputError
from gyges.experiment.feature_spec import FeatureSpec
from gyges.features.protocol import Answer

_log = logging.getLogger(__name__)


class UserFunction:
    """A rule that gives None, and says why once, whenever the function gives no valid number."""

    def __init__(self, spec: FeatureSpec) -> None:
        self._spec = spec
        self._function = _load(spec)
        self._reported: set[str] = set()

    def __call__(self, answer: Answer) -> float | None:
        try:
            with redirect_stdout(sys.stderr):  # a stray print must not spoil --json
                given = self._function(answer)
            if given is None:
                return None
            if isinstance(given, str) or not isinstance(given, SupportsFloat):
                self._report("type", f"returned a {type(given).__name__}, not a number")
                return None
            value = float(given)
        except (Exception, SystemExit) as error:
            self._report(type(error).__name__, f"raised {error!r}")
            return None
        low, high = self._spec.range or (-math.inf, math.inf)
        if math.isfinite(value) and low <= value <= high:
            return value
        self._report("range", f"returned {value}, not a finite number from {low:g} to {high:g}")
        return None

    def _report(self, kind: str, problem: str) -> None:
        if kind not in self._reported:
            self._reported.add(kind)
            _log.warning(
                "function-failed: feature %r %s. Such replies count as missing.",
                self._spec.name,
                problem,
            )


def _load(spec: FeatureSpec) -> Callable[[Answer], object]:
    file, _, name = (spec.function or "").rpartition(":")
    place = f"Feature {spec.name!r}: {file}"
    try:
        source = Path(file).read_bytes()
    except OSError as error:
        raise InputError(f"{place} cannot be read: {error.strerror}.") from None
    digest = hashlib.sha256(source).hexdigest()
    if digest != spec.digest:
        raise InputError(
            f"{place} is not the file that this experiment was read with, so it was not run. "
            "To score with it as it is now, give the experiment file again."
        )
    try:
        module = _execute(source, Path(file), f"gyges_feature_{digest[:12]}")
    except (Exception, SystemExit) as error:
        raise InputError(f"{place} failed to load: {type(error).__name__}: {error}") from None
    function: Callable[[Answer], object] | None = getattr(module, name, None)
    if not callable(function):
        raise InputError(f"{place} has no function called {name!r}.")
    if inspect.iscoroutinefunction(function) or not _takes_one_argument(function):
        raise InputError(f"{place}: it should be defined as `def {name}(answer):`.")
    return function


def _execute(source: bytes, path: Path, module_name: str) -> ModuleType:
    """Runs the very bytes that were fingerprinted, which an import's bytecode cache may not."""
    module = sys.modules[module_name] = ModuleType(module_name)
    module.__file__ = str(path)
    sys.path.append(str(path.parent))  # so that it can import its neighbours
    try:
        with redirect_stdout(sys.stderr):
            exec(compile(source, path, "exec"), vars(module))
    finally:
        sys.path.remove(str(path.parent))
    return module


def _takes_one_argument(function: Callable[[Answer], object]) -> bool:
    try:
        inspect.signature(function).bind(None)
    except (TypeError, ValueError):
        return False
    return True
