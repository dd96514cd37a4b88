"""The errors that reach users as a message, without a traceback."""

from importlib.util import find_spec
from typing import Any


class GygesError(Exception):
    """Base of every error that Gyges raises on purpose."""


class InputError(GygesError):
    """Bad input. The message names the file, the place and the cause. Exit status 2."""


class RunError(GygesError):
    """The work could not finish. What was paid for is kept. Exit status 1."""


class GateError(GygesError):
    """Everything was written, and it did not pass a gate. Exit status 3."""

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result
        """What the function would have returned."""


def require_extra(extra: str, *modules: str) -> None:
    """Stop with the line that installs `extra` unless all of `modules` can be imported."""
    absent = [module for module in modules if find_spec(module) is None]
    if absent:
        raise InputError(
            f"This needs the '{extra}' extra (not installed: {', '.join(absent)}). "
            f'In a checkout of Gyges, run: pip install ".[{extra}]"'
        )
