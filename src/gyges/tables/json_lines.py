"""JSON Lines, or one JSON array of objects."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from gyges.errors import InputError
from gyges.tables.decoding import text_chunks
from gyges.tables.limits import MOST_LOG_BYTES, MOST_NESTING, check_shape
from gyges.tables.table import Table, distinct_headers, normalise_header, quoted

_SUFFIXES = (".json", ".jsonl", ".ndjson")

# Between records: space, padding, comments, code fences, and an array's commas and brackets.
_BETWEEN = re.compile(r"(?:[\s,\[\]\ufeff\x1a]++|\0++\Z|(?://|#|```)[^\n]*+)*+")
_BATCH = 50_000


def looks_like_json(text: str) -> bool:
    start = _skip(text, 0)
    return re.match(r'\{\s*["}]', text[start : start + 200]) is not None


def json_suffix(path: Path) -> str | None:
    """Such as ".jsonl", also where ".gz" follows it."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    return suffix if suffix in _SUFFIXES else None


def first_record(path: Path) -> dict[str, Any]:
    """What a JSON file starts with, to tell which program wrote it. Empty for any other file."""
    chunks = text_chunks(path, most=MOST_LOG_BYTES) if json_suffix(path) else ()
    try:
        return dict(next(_values(chunks, str(path)))[1])
    except (InputError, ValueError, TypeError, StopIteration):
        return {}


def _values(chunks: Iterable[str], source: str) -> Iterator[tuple[int, Any, str]]:
    """Each value, with the line it starts on and its text. Little more than one is held."""
    decoder, waiting = json.JSONDecoder(), iter(chunks)
    text, line, done, has_more = "", 1, 0, True
    while (start := _skip(text, done)) < len(text) or has_more:
        at = line + text.count("\n", done, start)
        try:
            value, end = decoder.raw_decode(text, start)
        except RecursionError:
            raise _too_deep(source, at) from None
        except ValueError as error:
            # A value that is merely cut off by the chunk's end fails on its last line.
            if not has_more or text.find("\n", getattr(error, "pos", 0)) >= 0:
                cause = getattr(error, "msg", "a number is too long")
                raise InputError(
                    f"{source}, line {at}: this is not valid JSON ({cause})."
                ) from None
            parts = [text[done:]]
            wanted = 3 * len(parts[0])  # so that a long value is not parsed again for each chunk
            while wanted >= 0 and (has_more := (chunk := next(waiting, None)) is not None):
                parts.append(chunk or "")
                wanted -= len(parts[-1])
            text, done = "".join(parts), 0
            continue
        yield at, value, text[start:end]
        line, done = at + text.count("\n", start, end), end


def json_records(chunks: Iterable[str], source: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with the line it starts on, under normalised keys."""
    is_empty = True
    for line, record, text in _values(chunks, source):
        if not isinstance(record, dict):
            raise InputError(
                f"{source}, line {line}: {quoted(record)} is not a JSON object. "
                'Write one object a line, such as {"name": "value"}.'
            )
        if len(text) > 2 * MOST_NESTING and _nested_too_deep(record):
            raise _too_deep(source, line)
        if "\\ud" in text or "\\uD" in text:
            record = _without_lone_surrogates(record)
        values = {normalise_header(key): value for key, value in record.items()}
        if len(values) < len(record):
            distinct_headers(record, f"{source}, line {line}")
        if values:
            is_empty = False
            yield line, values
    if is_empty:
        raise InputError(f"{source}: the file is empty: it holds no records.")


def table_of_records(records: Iterator[tuple[int, dict[str, Any]]], source: str) -> Table:
    """Nested objects become columns with dotted names, such as `scores.refusal`."""
    batches: list[pl.DataFrame] = []
    lines: list[int] = []
    names: set[str] = set()
    while batch := list(islice(records, _BATCH)):
        lines += [line for line, _ in batch]
        rows = [_flat(record) for _, record in batch]
        keys = dict.fromkeys(key for row in rows for key in row)
        names.update(keys)
        check_shape(source, len(lines), len(names))
        columns = {key: [row.get(key) for row in rows] for key in keys}
        batches.append(pl.DataFrame(columns, schema=dict.fromkeys(keys, pl.String)))
    frame = pl.concat(batches, how="diagonal").select(pl.all().str.strip_chars().replace("", None))
    return Table(source, frame, pl.Series(lines), unit="line")


def _flat(record: dict[str, Any]) -> dict[str, str | None]:
    flat: dict[str, str | None] = {}
    for key, value in record.items():
        if isinstance(value, dict) and value:
            flat |= _flat({f"{key}.{normalise_header(name)}": v for name, v in value.items()})
        else:
            flat[key] = None if value is None else str(value)
    return flat


def _skip(text: str, position: int) -> int:
    between = _BETWEEN.match(text, position)
    return between.end() if between else position


def _nested_too_deep(record: dict[str, Any]) -> bool:
    level: list[Any] = [record]
    for _ in range(MOST_NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return False
    return True


def _too_deep(source: str, line: int) -> InputError:
    return InputError(f"{source}, line {line}: values are nested more than {MOST_NESTING} deep.")


def _without_lone_surrogates(record: dict[str, Any]) -> Any:
    """Half of an emoji, left by a cut reply, is valid JSON but cannot be stored as text."""
    return json.loads(json.dumps(record, ensure_ascii=False).encode(errors="replace"))
