"""The errors that reach users as a message, without a traceback."""

from importlib.util import find_spec


class GygesError(Exception):
    """Base of every error that Gyges raises on purpose."""


class InputError(GygesError):
    """Bad input. The message names the file, the place and the cause. Exit status 2."""


class RunError(GygesError):
    """The work could not finish. What was paid for is kept. Exit status 1."""


def require_extra(extra: str, *modules: str) -> None:
    """Stop with the line that installs `extra` unless all of `modules` can be imported."""
    absent = [module for module in modules if find_spec(module) is None]
    if absent:
        raise InputError(
            f"This needs the '{extra}' extra (not installed: {', '.join(absent)}). "
            f'In a checkout of Gyges, run: pip install ".[{extra}]"'
        )
