"""YAML files as plain data that remembers the line of every key.

The data is built from the parser's events, because PyYAML's own builder takes the last of two
equal keys, reads `no` as false and `010` as 8, and puts no bound on what aliases expand to.
"""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from gyges.errors import InputError

Location = tuple[str | int, ...]
"""The keys and list positions that lead to a value."""

MOST_BYTES = 16 * 2**20
MOST_VALUES = 2_000_000
MOST_DEPTH = 32

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,30})")
_DECIMAL = re.compile(r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?")


@dataclass(frozen=True, slots=True)
class Document:
    name: str
    data: Any
    lines: Mapping[Location, int] = field(default_factory=dict)

    def place(self, location: Location = ()) -> str:
        """The file and the nearest known line, for the start of an error message."""
        for end in range(len(location), 0, -1):
            if location[:end] in self.lines:
                return f"{self.name}, line {self.lines[location[:end]]}"
        return self.name


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(MOST_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read: {cause}") from None
    if len(raw) > MOST_BYTES:
        raise InputError(
            f"{path}: larger than {MOST_BYTES // 2**20} MB. Keep long lists of tasks in JSON Lines."
        )
    try:
        return raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text. Save it as UTF-8.") from None


def read_yaml(path: Path) -> Document:
    text = _read_text(path)
    parser = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
    builder = _Builder(str(path), yaml.parse(text, Loader=parser))
    try:
        return Document(str(path), builder.document(), builder.lines)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        cause = " ".join(filter(None, [error.problem, error.context]))
        raise InputError(f"{path}{line}: not valid YAML: {cause}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None


def as_yaml(data: Any) -> str:
    """Text that `read_yaml` reads back as the same data."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.Node:
        # PyYAML leaves 1e3 bare, and U+0085 does not survive any style but this one.
        needs_quotes = _plain_scalar(text) != text or not text.isprintable()
        return self.represent_scalar("tag:yaml.org,2002:str", text, '"' if needs_quotes else None)


_Dumper.add_representer(str, _Dumper.represent_text)


class _Builder:
    def __init__(self, name: str, events: Iterator[Any]) -> None:
        self.lines: dict[Location, int] = {}
        self._name = name
        self._events = events
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._values = 0
        self._characters = 0

    def document(self) -> Any:
        data, seen = None, False
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                if seen:
                    raise self._error(event, "a second YAML document; the file must hold one")
                data, seen = self._value(next(self._events), ()), True
        return data

    def _value(self, event: Any, location: Location) -> Any:
        if len(location) > MOST_DEPTH:
            raise self._error(event, f"nested more than {MOST_DEPTH} levels deep")
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        if event.tag not in (None, "!", "tag:yaml.org,2002:str"):
            raise self._error(event, f"the tag {event.tag} is not supported; only plain data is")
        values, characters = self._values, self._characters
        self._count(event, 1, len(getattr(event, "value", "")))
        if isinstance(event, yaml.ScalarEvent):
            value = _plain_scalar(event.value) if event.implicit[0] else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._sequence(location)
        else:
            value = self._mapping(location)
        if event.anchor:
            sizes = (self._values - values, self._characters - characters)
            self._anchors[event.anchor] = (value, *sizes)
        return value

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(event, f"the alias *{event.anchor} has no complete anchor before it")
        value, values, characters = self._anchors[event.anchor]
        self._count(event, values, characters)
        return value

    def _sequence(self, location: Location) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            self.lines[(*location, len(items))] = event.start_mark.line + 1
            items.append(self._value(event, (*location, len(items))))
        return items

    def _mapping(self, location: Location) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            line = event.start_mark.line + 1
            if not isinstance(event, yaml.ScalarEvent):
                raise self._error(event, "a key must be plain text; quote text that starts with {")
            here = (*location, event.value)
            if event.value in entries:
                first = self.lines[here]
                raise self._error(event, f"duplicate key {event.value!r} (first on line {first})")
            self.lines[here] = line
            self._count(event, 0, len(event.value))
            entries[event.value] = self._value(next(self._events), here)
        merged = entries.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise self._error(event, "<< must name a mapping")
            entries = defaults | entries
        return entries

    def _count(self, event: Any, values: int, characters: int) -> None:
        self._values += values
        self._characters += characters
        if self._values > MOST_VALUES or self._characters > 2 * MOST_BYTES:
            raise self._error(event, "too large once its aliases are expanded")

    def _error(self, event: Any, cause: str) -> InputError:
        return InputError(f"{self._name}, line {event.start_mark.line + 1}: {cause}")


def _plain_scalar(text: str) -> Any:
    """As YAML 1.2 reads it, so that `no`, `12:30` and dates stay text."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _DECIMAL.fullmatch(text) and math.isfinite(float(text)):
        return float(text)
    return text
