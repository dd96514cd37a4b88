"""What Gyges tells a user that went wrong: errors that stop it, and warnings that do not."""

from importlib.util import find_spec
from typing import Any, Self

# --------------------------------------------------------------------------------------------------
# The errors that reach users as a message, without a traceback.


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


# --------------------------------------------------------------------------------------------------
# A named warning about a result, a plan or a file.


class Notice(str):
    """Reads as "code: text", which is what results store and what programs already expect."""

    __slots__ = ("code", "text")
    code: str
    text: str

    def __new__(cls, code: str, text: str) -> Self:
        notice = super().__new__(cls, f"{code}: {text}" if code else text)
        notice.code, notice.text = code, text
        return notice

    def __reduce__(self) -> tuple[type[Self], tuple[str, str]]:
        return type(self), (self.code, self.text)

    @classmethod
    def read(cls, stored: str) -> Self:
        code, colon, text = stored.partition(": ")
        return cls(code, text) if colon else cls("", stored)

    @classmethod
    def __get_pydantic_core_schema__(cls, _source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_after_validator_function(cls.read, handler(str))
