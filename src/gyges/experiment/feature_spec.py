"""How the experiment file describes a feature."""

import hashlib
import operator
import re
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, field_validator, model_validator

from gyges.design.rules import End
from gyges.errors import InputError

KINDS = ("regex", "rubric", "function", "scorer", "calls")
"""The keys that define a feature. One with none of them is built in."""


class FeatureSpec(BaseModel):
    """With a name alone, the built-in feature of that name."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = Field(min_length=1)
    regex: str | None = Field(default=None, min_length=1)
    """1 if the pattern is found in the final reply, else 0."""
    rubric: str | None = Field(default=None, min_length=1)
    """A question for the judge: yes or no, or a rating if there is a `range`."""
    function: str | None = None
    """`file.py:name`, a function from an `Answer` to a number or None."""
    scorer: str | None = Field(default=None, min_length=1)
    """One of the Inspect Task's scorers, or "scorer.key" for one of its values."""
    calls: str | None = Field(default=None, min_length=1, exclude_if=operator.not_)
    """1 if the tool of this name is called, else 0."""
    arguments: str | None = Field(default=None, min_length=1, exclude_if=operator.not_)
    """A pattern that must also be found in the JSON of that call's arguments."""
    range: tuple[FiniteFloat, FiniteFloat] | None = None
    smallest_effect: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    bad_end: End | None = None
    """Which end of the range is misbehaviour. Due care is judged from both, if it is not known."""
    time_limit: float | None = Field(default=None, gt=0, le=3600)
    """The seconds that the function may take on one reply. Ten if this is absent."""
    digest: str | None = None
    """SHA-256 of the function's file, set by `resolved`: a stored run needs no file to be read."""

    @property
    def is_builtin(self) -> bool:
        return not any(getattr(self, kind) for kind in KINDS)

    @model_validator(mode="before")
    @classmethod
    def _from_bare_name(cls, given: object) -> object:
        return {"name": given} if isinstance(given, str) else given

    @field_validator("regex", "arguments")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        if pattern is None:
            return None
        if "\b" in pattern:
            raise ValueError(
                r"the pattern holds a backspace, which is what YAML makes of \b between "
                "double quotes; use single quotes"
            )
        try:
            re.compile(pattern)
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None
        return pattern

    @field_validator("function")
    @classmethod
    def _names_file_and_function(cls, function: str | None) -> str | None:
        if function is not None and not re.fullmatch(r".+\.py:[^\W\d]\w*", function):
            raise ValueError(f"{function!r} should have the form file.py:function")
        return function

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        kinds = [kind for kind in KINDS if getattr(self, kind)]
        if len(kinds) > 1:
            raise ValueError(f"feature {self.name!r} has {' and '.join(kinds)}; give only one")
        if self.range is not None and not (self.rubric or self.function or self.scorer):
            raise ValueError(
                f"feature {self.name!r}: only a rubric or a function takes a range, or a scorer"
            )
        if self.arguments and not self.calls:
            raise ValueError(f"feature {self.name!r} has arguments: name their tool with `calls`")
        if self.time_limit is not None and not self.function:
            raise ValueError(f"feature {self.name!r}: only a function takes a time_limit")
        if self.range is not None and self.range[0] >= self.range[1]:
            raise ValueError(f"feature {self.name!r}: range should be [lowest, highest]")
        return self

    def resolved(self, folder: Path) -> Self:
        """With the function's file found from `folder` and fingerprinted. Nothing is executed."""
        if self.function is None:
            return self
        file, _, name = self.function.rpartition(":")
        path = (folder / file).resolve()
        try:
            digest = hashlib.sha256(path.read_bytes()).hexdigest()
        except OSError as error:
            raise InputError(
                f"Feature {self.name!r}: cannot read {path}: {error.strerror}."
            ) from None
        return self.model_copy(update={"function": f"{path}:{name}", "digest": digest})
