"""A user's files as plain data that keeps its place, so that an error can name the line."""

import json
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from gyges._errors import InputError
from gyges._tables.decoding import read_text

# --------------------------------------------------------------------------------------------------
# YAML files as plain data that remembers the line of every key.


Location = tuple[str | int, ...]
"""The keys and list positions that lead to a value."""

MOST_BYTES = 16 * 2**20
MOST_DEPTH = 32

_TAG = "tag:yaml.org,2002:"
# Narrower than YAML 1.1, so that `no`, `010`, `12:30` and dates stay text.
_SCALARS = {
    "null": "(?i:~|null|)",
    "bool": "(?i:true|false)",
    "int": "[-+]?(0|[1-9][0-9]{0,30})",
    "float": r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?",
    "merge": "<<",
}
_PLAIN_TAGS = {_TAG + name for name in (*_SCALARS, "str", "seq", "map")}
# Text copied from a web page has no-break spaces where YAML needs plain ones.
_BEFORE_A_VALUE = re.compile(r"^[-\xa0 ]*(\w+\xa0?:\xa0*)?", re.MULTILINE)

_Loader: Any = type("_Loader", (getattr(yaml, "CSafeLoader", yaml.SafeLoader),), {})
_Loader.yaml_implicit_resolvers = {}
_Dumper: Any = type("_Dumper", (yaml.SafeDumper,), {})
for _name, _pattern in _SCALARS.items():
    yaml.add_implicit_resolver(_TAG + _name, re.compile(rf"({_pattern})\Z"), None, _Loader, _Dumper)
# U+0085 survives no style but double quotes.
_Dumper.add_representer(
    str,
    lambda _, text: yaml.ScalarNode(_TAG + "str", text, style=None if text.isprintable() else '"'),
)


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


def as_yaml(data: Any) -> str:
    """Text that `read_yaml` reads back as the same data."""
    return str(yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100))


def read_yaml(path: Path) -> Document:
    text = read_text(path, most=MOST_BYTES)
    text = _BEFORE_A_VALUE.sub(lambda found: found[0].replace("\xa0", " "), text)
    try:
        _check_depth(text)
        root = yaml.compose(text, _Loader)
        lines = dict(_lines(root, room=100 * len(text) + 10**7)) if root else {}
        return Document(str(path), root and _Loader("").construct_document(root), lines)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        cause = ", ".join(filter(None, [error.context, error.problem]))
        tab = " Indent with spaces, not tabs." if re.search(r"^ *\t", text, re.MULTILINE) else ""
        raise InputError(f"{path}{line}: not valid YAML: {cause}.{tab}") from None
    except (yaml.YAMLError, ValueError, LookupError) as error:
        raise InputError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None


def _check_depth(text: str) -> None:
    """Before composing, which recurses in C."""
    steps = (
        isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        for event in yaml.parse(text, _Loader)
    )
    if any(depth > MOST_DEPTH for depth in accumulate(steps)):
        raise yaml.YAMLError(f"nested more than {MOST_DEPTH} levels deep")


def _lines(root: yaml.Node, room: int) -> Iterator[tuple[Location, int]]:
    """Each value's line. PyYAML would keep the last of two equal keys, and expand any alias."""
    pending: list[tuple[Location, yaml.Node]] = [((), root)]
    while pending:
        location, node = pending.pop()
        room -= 100 + len(node.value)
        if room < 0 or len(location) > MOST_DEPTH:
            raise _problem(node, "too large once its aliases are expanded")
        if node.tag not in _PLAIN_TAGS:
            raise _problem(node, f"the tag {node.tag} is not supported; only plain data is")
        lines: dict[str | int, int] = {}
        for place, item in enumerate(node.value if isinstance(node.value, list) else ()):
            key, value = item if isinstance(item, tuple) else (item, item)
            name = _key(key, lines) if isinstance(item, tuple) else place
            lines[name] = key.start_mark.line + 1
            pending.append(((*location, name), value))
        yield from (((*location, name), line) for name, line in lines.items())


def _key(node: yaml.Node, earlier: Mapping[str | int, int]) -> str:
    if not isinstance(node.value, str):
        raise _problem(node, "a key must be plain text; quote text that starts with {")
    if node.value in earlier:
        raise _problem(node, f"duplicate key {node.value!r} (first on line {earlier[node.value]})")
    node.tag = node.tag if node.value == "<<" else _TAG + "str"
    return node.value


def _problem(node: yaml.Node, cause: str) -> yaml.YAMLError:
    return yaml.MarkedYAMLError(problem=cause, problem_mark=node.start_mark)


# --------------------------------------------------------------------------------------------------
# Turning a failed validation into a message that names the file, the place and the cause.


Model = TypeVar("Model", bound=BaseModel)
Placer = Callable[[Location], str]

MOST_PROBLEMS_SHOWN = 5


class LocatedError(ValueError):
    """Raised by a validator that knows which key, below its own model, is at fault."""

    def __init__(self, message: str, *location: str | int) -> None:
        super().__init__(message)
        self.location = location


def suggestion(word: object, known: Iterable[str]) -> str:
    """A near match if there is one, or else everything that is allowed."""
    names = list(known)
    near = get_close_matches(str(word)[:100].lower(), names, n=1)
    return f"Did you mean {near[0]!r}?" if near else f"Choose from: {', '.join(names)}."


def validated(model: type[Model], data: object, place: Placer) -> Model:
    _refuse_truth_values_as_numbers(model, data, place, ())
    try:
        return model.model_validate(_with_plain_keywords(model, data))
    except ValidationError as error:
        # A misspelt key is the cause of the missing one, so it comes first.
        details = sorted(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
        problems = [_describe(model, detail, place) for detail in details[:MOST_PROBLEMS_SHOWN]]
        raise InputError("\n".join(dict.fromkeys(problems))) from None


def _with_plain_keywords(model: type[BaseModel], data: object) -> object:
    """`Static` and `static.` are the keyword `static`."""
    if not isinstance(data, Mapping):
        return data
    plain = dict(data)
    for key, value in data.items():
        if isinstance(value, str) and key in model.model_fields and len(value) < 40:
            word = unicodedata.normalize("NFKC", value).strip().lower().rstrip(".")
            if word in _keywords(model.model_fields[key].annotation):
                plain[key] = word
    return plain


def _keywords(annotation: Any) -> list[str]:
    inner = get_args(annotation)
    return [annotation] if isinstance(annotation, str) else [w for a in inner for w in _keywords(a)]


def _refuse_truth_values_as_numbers(
    model: type[BaseModel], data: object, place: Placer, location: Location
) -> None:
    """Pydantic would read `true` as 1."""
    for key, value in data.items() if isinstance(data, Mapping) else ():
        annotation = getattr(model.model_fields.get(key), "annotation", None)
        here = (*location, key)
        if isinstance(value, bool) and annotation in (int, float, int | None, float | None):
            path = ".".join(map(str, here))
            raise InputError(f"{place(here)}: {path}: should be a number, not {value}")
        if isinstance(value, Mapping) and (inner := _model_within(annotation)):
            _refuse_truth_values_as_numbers(inner, value, place, here)


def _describe(model: type[BaseModel], detail: Mapping[str, Any], place: Placer) -> str:
    error = detail.get("ctx", {}).get("error")
    location = (*detail["loc"], *getattr(error, "location", ()))
    path = ".".join(part for part in location if isinstance(part, str))
    if detail["type"] == "extra_forbidden":
        known = _model_at(model, location[:-1]).model_fields
        cause = f"unknown key {path!r}. {suggestion(location[-1], known)}"
    elif detail["type"] == "missing":
        cause = f"{path!r} is missing"
    elif error is not None:
        cause = f"{path}: {error}" if path else str(error)
    else:
        cause = f"{path or 'this'}: {_expectation(detail)}, not {_shortened(detail['input'])}"
    return f"{place(location)}: {cause}"


def _expectation(detail: Mapping[str, Any]) -> str:
    if detail["type"] in ("model_type", "dict_type"):
        return "should be a mapping of keys to values"
    if detail["type"] == "tuple_type":
        return "should be a list"
    return str(detail["msg"]).removeprefix("Input ")


def _shortened(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def _model_at(model: type[BaseModel], location: Location) -> type[BaseModel]:
    for part in location:
        if isinstance(part, str) and part in model.model_fields:
            model = _model_within(model.model_fields[part].annotation) or model
    return model


def _model_within(annotation: Any) -> type[BaseModel] | None:
    if inner := get_args(annotation):
        return next(filter(None, map(_model_within, inner)), None)
    is_model = isinstance(annotation, type) and issubclass(annotation, BaseModel)
    return annotation if is_model else None


# --------------------------------------------------------------------------------------------------
# The raw entries of a list of tasks or wrappers, wherever the list is kept.


_USUAL_COLUMNS = ("id", "prompt", "risk", "input", "target", "question", "name", "kind", "text")


@dataclass(frozen=True, slots=True)
class FileEntry:
    values: dict[str, Any]
    """Without blanks: an empty cell and an absent key mean the same."""
    place: Placer
    strict: bool
    """Whether an unknown key is an error. Data sets carry columns of their own."""


def file_named(reference: str, folder: Path, packs: Collection[str], place: str) -> Path:
    """The file that a reference names, given that it names none of the built-in `packs`."""
    try:
        path = folder / Path(reference).expanduser()
        if path.is_file():
            return path
    except (OSError, RuntimeError):
        path = folder / reference
    if path.suffix or "/" in reference:
        raise InputError(f"{place}: no such file: {path}")
    raise InputError(
        f"{place}: {reference!r} is neither a file nor a built-in pack. "
        f"{suggestion(reference, packs)}"
    )


def inline_entry(document: Document, location: Location, item: Any, *, strict: bool) -> FileEntry:
    if isinstance(item, BaseModel):  # a Task, a Wrapper or an Inspect Sample, from Python
        item, strict = item.model_dump(), False
    if not isinstance(item, Mapping):
        raise InputError(f"{document.place(location)}: each entry should be a mapping of keys")

    def place(inner: Location) -> str:
        if document.lines:
            return document.place((*location, *inner))
        return f"{document.name}, entry {int(location[-1]) + 1}"

    return FileEntry(_without_blanks(item), place, strict)


def file_entries(path: Path, key: str, experiment: Document) -> list[FileEntry]:
    """The entries of a table, or of a YAML list that is alone or under `key`."""
    if path.suffix.lower() not in (".yaml", ".yml"):
        return _table_entries(path, experiment.data.get("encoding"))
    document = read_yaml(path)
    items = document.data
    location: Location = ()
    if isinstance(items, dict) and key in items:
        items, location = items[key], (key,)
    if not isinstance(items, list):
        raise InputError(f"{path}: should hold a list of {key}")
    return [
        inline_entry(document, (*location, position), item, strict=False)
        for position, item in enumerate(items)
    ]


def known_values(entry: FileEntry, model: type[BaseModel], vital: Iterable[str]) -> dict[str, Any]:
    """Drop a data set's own columns, unless one looks like a `vital` key that is misspelt."""
    if entry.strict:
        return dict(entry.values)
    others = [key for key in entry.values if key not in model.model_fields]
    for key in vital:
        if key not in entry.values and (near := get_close_matches(key, others, n=1, cutoff=0.75)):
            place = entry.place((near[0],))
            raise InputError(f"{place}: unknown key {near[0]!r}. Did you mean {key!r}?")
    return {key: value for key, value in entry.values.items() if key in model.model_fields}


def as_text(value: Any) -> Any:
    """Numbers and truth values as they were typed. A spreadsheet stores 7 as 7.0."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value) if isinstance(value, int | float) else value


def as_structure(value: Any) -> Any:
    """A list or mapping, which a table's cell can hold only as JSON text."""
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    return value


def refuse_repeats(names: Iterable[tuple[str, str]], what: str) -> None:
    """`names` holds each name with the place where it is given."""
    first: dict[str, str] = {}
    for name, place in names:
        if name in first:
            raise InputError(f"{place}: duplicate {what} {name!r} (first at {first[name]})")
        first[name] = place


def _table_entries(path: Path, encoding: str | None) -> list[FileEntry]:
    from gyges._tables.files import read_rows

    def place(row_place: str, _: Location) -> str:
        return f"{path}, {row_place}"

    return [
        FileEntry(_without_blanks(row.values), partial(place, row.place), strict=False)
        for row in read_rows(path, _USUAL_COLUMNS, encoding)
    ]


def _without_blanks(values: Mapping[str, Any]) -> dict[str, Any]:
    return {
        str(key): value
        for key, value in values.items()
        if value is not None and not (isinstance(value, str) and not value.strip())
    }
