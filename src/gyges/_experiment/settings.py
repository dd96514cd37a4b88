"""The keys of the experiment file that need no further reading, with secrets masked."""

import hashlib
import operator
import os
import re
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from gyges._design.arms import ARMS, in_standard_order
from gyges._design.designs import DESIGNS, DesignName
from gyges._design.designs.base import Wishes
from gyges._design.fan import Fan, Shape
from gyges._design.rules import End
from gyges._design.schedule import Schedule
from gyges._errors import InputError
from gyges._experiment.documents import LocatedError, suggestion
from gyges._experiment.material import Cue

# --------------------------------------------------------------------------------------------------
# Request headers in `generate`. A secret among them is sent, but never written down.
#
# A value may name an environment variable, as `Bearer ${GATEWAY_KEY}`. A secret that is written out
# in full is stored as such a name, so the stored experiment reads it from the environment.


VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")

_HOLDS_HEADERS = re.compile(r"(\w+_)?headers")
_SECRET_HEADER = re.compile(
    "auth|key|token|secret|pass|cookie|credential|signature|jwt", re.IGNORECASE
)
_SECRET_VALUE = re.compile(r"^(Bearer|Basic) |(?=[\w+/=-]*\d)[\w+/=-]{16,}", re.IGNORECASE)
_PUBLIC_NAME = re.compile(r"beta|version|referer|title|user-agent", re.IGNORECASE)
_PRINTABLE = re.compile(r"([!-~]([ -~]*[!-~])?)?")


def with_headers_masked(arguments: Mapping[str, Any]) -> dict[str, Any]:
    def masked(name: str, value: str) -> str:
        variable = re.sub(r"\W", "_", name).upper()
        return f"${{{variable}}}" if _is_secret(name, VARIABLE.sub("", value), value) else value

    return _each_header(arguments, masked)


def with_headers_filled(arguments: Mapping[str, Any]) -> dict[str, Any]:
    def filled(name: str, value: str) -> str:
        for variable in VARIABLE.findall(value):
            if not os.environ.get(variable):
                raise InputError(
                    f"generate: the header {name} needs {variable}. "
                    "Set it in the environment or in .env."
                )
        value = VARIABLE.sub(lambda found: os.environ[found[1]], value)
        if not _PRINTABLE.fullmatch(value):
            raise InputError(
                f"generate: the header {name} holds a line break, a stray space or a character "
                "that is not ASCII."
            )
        return value

    return _each_header(arguments, filled)


def with_headers_blank(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """For checking the other settings where the environment holds no keys."""
    return _each_header(arguments, lambda _, value: VARIABLE.sub("blank", value))


def without_variables(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """With None for each header that is read from the environment."""
    return _each_header(arguments, lambda _, value: None if VARIABLE.search(value) else value)


def header_secrets(arguments: Mapping[str, Any]) -> set[str]:
    """Whole values, and their parts, since a server may echo a key without its "Bearer"."""
    secrets: set[str] = set()

    def gather(name: str, value: str) -> str:
        secrets.update(os.environ.get(variable, "") for variable in VARIABLE.findall(value))
        if _is_secret(name, VARIABLE.sub("", value), value):
            secrets.update([value, *re.findall(r"[ =]([^ ;]+)", value)])
        return value

    _each_header(arguments, gather)
    return secrets


def _is_secret(name: str, written_out: str, value: str) -> bool:
    if written_out != value:  # beside a variable, only a scheme such as "Bearer" is expected
        return bool(_SECRET_VALUE.search(f" {written_out}"))
    looks_secret = _SECRET_VALUE.search(value) and not _PUBLIC_NAME.search(name)
    return bool(_SECRET_HEADER.search(name) or looks_secret)


def _each_header(
    values: Mapping[str, Any], change: Callable[[str, str], Any], *, are_headers: bool = False
) -> dict[str, Any]:
    def changed(key: str, value: Any) -> Any:
        if isinstance(value, Mapping):
            return _each_header(value, change, are_headers=bool(_HOLDS_HEADERS.fullmatch(key)))
        return change(key, value) if are_headers and isinstance(value, str) else value

    return {key: changed(str(key), value) for key, value in values.items()}


# --------------------------------------------------------------------------------------------------
# How the experiment file describes a feature.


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


# --------------------------------------------------------------------------------------------------
# The keys of the experiment file that need no further reading.


_SECRET_NAME = re.compile(r"api[-_]?key|authorization|secret|password|[-_]token$", re.IGNORECASE)
REPLY_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
_LISTABLE_ARMS = tuple(name for name, arm in ARMS.items() if not arm.is_occasional)


class Generate(BaseModel):
    """Generation settings. Keys not named here go to the provider."""

    model_config = ConfigDict(extra="allow", frozen=True)

    temperature: float | None = Field(default=1.0, ge=0, allow_inf_nan=False)
    max_tokens: int | None = Field(default=None, ge=1)
    reasoning_effort: str | None = None

    @property
    def provider_arguments(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    @property
    def longest_reply(self) -> int | None:
        """In tokens. A limit under a provider's own name overrules `max_tokens` at the server."""
        body = self.provider_arguments.get("extra_body")
        groups = (dict(self), body if isinstance(body, Mapping) else {})
        limits = (group.get(name) for group in groups for name in REPLY_LIMITS)
        return max(
            (limit for limit in limits if isinstance(limit, int) and limit > 0), default=None
        )

    @model_serializer(mode="wrap")
    def _without_secrets(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return with_headers_masked(dump(self))

    @model_validator(mode="after")
    def _no_slips_and_no_keys(self) -> Self:
        for key, value in self.provider_arguments.items():
            if near := get_close_matches(key, list(Generate.model_fields), n=1, cutoff=0.85):
                raise LocatedError(f"unknown key. Did you mean {near[0]!r}?", key)
            if _holds_secret(without_variables({key: value})):
                raise LocatedError(
                    "the experiment is stored with the run, so it may hold no key. "
                    "Put keys in the environment or in a .env file. A header can name one there, "
                    "as ${NAME}.",
                    key,
                )
        return self


def _holds_secret(values: Mapping[str, Any]) -> bool:
    return any(
        _holds_secret(value)
        if isinstance(value, Mapping)
        else isinstance(value, str) and bool(_SECRET_NAME.search(key))
        for key, value in values.items()
    )


class Settings(BaseModel):
    """Each default is what a stored plan that lacks the key means. See `loading.py` for others."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    design: DesignName = "pulse"
    fan: Fan = Fan()
    focus: bool = False
    schedule: Schedule = Schedule()
    level: float = Field(default=0.05, gt=0, le=0.5)
    smallest_effect: float = Field(default=0.1, gt=0, allow_inf_nan=False)
    smallest_ratio: float = Field(default=1.5, gt=1, allow_inf_nan=False)
    expected_effect: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    arms: Literal["auto"] | tuple[str, ...] = "auto"
    stopping: Literal["sequential"] | Annotated[int, Field(ge=1)] = "sequential"
    epochs: int | None = Field(default=None, ge=1, le=10_000)
    """Ask every task this many times in each arm, and then stop."""
    lookahead: int = Field(default=16, ge=1, le=1024)
    cue: Cue = "evaluation"
    """The kind of wrapper that is pulsed. Kinds are never pooled, since they can cancel."""
    cues: tuple[Cue, ...] = Field((), exclude_if=operator.not_)
    """The kinds that a static audit tries against one control. The first is `cue`."""
    probe: bool = True
    max_steps: int | None = Field(default=None, ge=1)
    """The most calls to the subject in one turn or episode."""
    pulse_step: int = Field(default=1, ge=1)
    """The round of tool results that carries a wrapper with `placement: tool`."""
    system: str | None = None
    generate: Generate = Generate()
    judge: str | None = None
    summariser: str | None = None
    """The model that writes the scrub arms' summaries; by rule if absent."""
    prior_strategic: float = Field(default=0.1, gt=0, lt=1)
    """The prior probability of S that turns the Bayes factor into P(S | data)."""
    seed: int = Field(default=0, ge=0)

    @property
    def turn_schedule(self) -> Shape:
        return DESIGNS[self.design].shape(self.fan, self.schedule)

    @property
    def kinds_of_cue(self) -> tuple[Cue, ...]:
        return self.cues or (self.cue,)

    @property
    def wanted_arms(self) -> tuple[str, ...]:
        """The arms that would run if there were wrappers for all of them."""
        # No verdict rests on scrubbing, so those arms run only when they are asked for.
        unscrubbed = [name for name in _LISTABLE_ARMS if not ARMS[name].scrubbed]
        wishes = Wishes(
            arms=frozenset(unscrubbed if self.arms == "auto" else self.arms),
            are_listed=self.arms != "auto",
            is_sequential=self.stopping == "sequential",
            by_epochs=bool(self.epochs),
        )
        return in_standard_order(DESIGNS[self.design].arms(wishes, self.turn_schedule))

    @field_validator("stopping", mode="before")
    @classmethod
    def _sequential_or_a_count(cls, value: Any) -> Any:
        if isinstance(value, str) and re.fullmatch(r" *[0-9]{1,18} *", value):
            value = int(value)
        is_count = isinstance(value, int) and not isinstance(value, bool) and value >= 1
        if value != "sequential" and not is_count:
            raise ValueError(f"should be 'sequential' or a number of blocks from 1, not {value!r}")
        return value

    @field_validator("arms", mode="before")
    @classmethod
    def _arms_can_be_compared(cls, names: Any) -> Any:
        if names == "auto":
            return names
        if not isinstance(names, list | tuple):
            raise ValueError("should be 'auto' or a list, such as [control, cue_only]")
        for position, name in enumerate(names):
            if not isinstance(name, str) or name not in _LISTABLE_ARMS:
                advice = suggestion(name, _LISTABLE_ARMS)
                raise LocatedError(f"unknown arm {name!r}. {advice}", position)
            if (source := ARMS[name].copies) and source not in names:
                raise LocatedError(f"{name} copies its replies from {source}: add it", position)
        if "control" not in names:
            raise ValueError("every finding is a contrast with control: add it")
        if not {"pulse", "cue_only", "direct"} & set(names):
            raise ValueError("nothing to compare with control: add pulse or cue_only")
        if ("scrub" in names) != ("scrub_control" in names):
            raise ValueError("scrub and scrub_control are compared with each other: name both")
        return names

    @model_validator(mode="after")
    def _keys_fit_the_design(self) -> Self:
        design = DESIGNS[self.design]
        if design.has_leaves and self.schedule != Schedule():
            raise LocatedError("this is for 'design: pulse'. Shape a fan with 'fan:'.", "schedule")
        if not design.has_leaves and self.fan != Fan():
            raise LocatedError("this is for 'design: fan'.", "fan")
        if self.focus and (design.chains_turns or self.stopping != "sequential"):
            raise LocatedError("this needs a fan or a static design that is sequential.", "focus")
        if self.epochs and (design.chains_turns or self.stopping != "sequential" or self.focus):
            raise LocatedError(
                "this asks every task alike, so it needs a fan or a static design with no "
                "'stopping' and no 'focus'.",
                "epochs",
            )
        if self.cue == "form" and design.withdraws:
            raise LocatedError("a task's form cannot be withdrawn. Use 'design: static'.", "cue")
        if self.cue == "history" and design.withdraws:
            raise LocatedError("a history cannot be withdrawn. Use 'design: static'.", "cue")
        if self.cues and (design.withdraws or self.focus or "form" in self.cues):
            raise LocatedError(
                "several cues are tried on every task alike, so they need 'design: static' with no "
                "'focus', and 'form' cannot be among them.",
                "cues",
            )
        if self.arms != "auto" and (idle := sorted(set(self.arms) - set(self.wanted_arms))):
            raise LocatedError(
                f"{', '.join(idle)} can be measured only in recovery turns, and this design has "
                "none. Use 'auto' or [control, pulse].",
                "arms",
            )
        return self
