"""Tables in and out: any file by its content, or a data frame; and safe CSV, and Parquet."""

import io
import json
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from gyges._errors import InputError
from gyges._files import write_whole
from gyges._tables.decoding import MOST_BYTES, check_file, read_text, text_chunks
from gyges._tables.sheets import FORMULA_START, read_delimited, read_workbook
from gyges._tables.table import (
    MOST_LOG_BYTES,
    MOST_NESTING,
    Table,
    check_shape,
    distinct_headers,
    normalise_header,
    quoted,
)

# --------------------------------------------------------------------------------------------------
# JSON Lines, or one JSON array of objects.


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


# --------------------------------------------------------------------------------------------------
# The one way in for a table: CSV, TSV, JSON Lines, Parquet, xlsx or a data frame.
#
# The content decides the format, since files are often misnamed. Headers are normalised, and
# titles, blank rows and repeated headers are passed over. Values are left for `_tables.columns`.


_USUAL_NAMES = ("id", "prompt", "reply", "label", "risk", "input", "target")
_PARQUET, _ZIP = b"PAR1", b"PK\x03\x04"
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file. Save it as xlsx or CSV",
    b"%PDF": "a PDF, not a table",
    b"SQLite format": "a database, not a table. For a run, give its folder",
}


class Row(NamedTuple):
    place: str
    """Such as "row 7" or "line 7"."""
    values: dict[str, Any]
    """By normalised header. Cells are text, or None if empty; JSON and Parquet keep their types."""


def read_rows(
    path: Path, expected: Collection[str] = _USUAL_NAMES, encoding: str | None = None
) -> list[Row]:
    """Every row of a table file. `expected` names help to tell the header from a title."""
    return list(stream_rows(path, expected, encoding))


def stream_rows(
    path: Path, expected: Collection[str], encoding: str | None, most: int = MOST_BYTES
) -> Iterator[Row]:
    """At least one. Those of JSON are read as they are asked for, from up to `most` bytes."""
    content = _content(path, expected, encoding, most)
    if isinstance(content, Table):
        rows = enumerate(content.frame.iter_rows(named=True))
        return (Row(content.place(index), row) for index, row in rows)
    return (Row(f"line {line}", values) for line, values in json_records(content, str(path)))


def read_table(
    path: Path, expected: Collection[str] = _USUAL_NAMES, encoding: str | None = None
) -> Table:
    """A table file, column by column. It has at least one row."""
    content = _content(path, expected, encoding)
    if isinstance(content, Table):
        return content
    return table_of_records(json_records(content, str(path)), str(path))


def table_from_frame(frame: Any, source: str = "the data frame") -> Table:
    """A Polars or pandas frame as a table whose rows count from 1."""
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, pl.DataFrame):
        frame = _from_pandas(frame, source)
    frame = frame.rename(
        dict(zip(frame.columns, distinct_headers(frame.columns, source), strict=True))
    )
    frame = frame.with_columns(pl.col(pl.String).str.strip_chars().replace("", None))
    table = Table(source, frame, pl.int_range(1, frame.height + 1, eager=True))
    if frame.width:
        table = table.where(frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series())
    return _with_rows(table)


def _content(
    path: Path, expected: Collection[str], encoding: str | None, most: int = MOST_BYTES
) -> Table | Iterator[str]:
    """The table, or the text of a JSON file."""
    names = {normalise_header(name) for name in expected}
    try:
        check_file(path, most if json_suffix(path) else MOST_BYTES)
        with path.open("rb") as stream:
            start = stream.read(16)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    if start.startswith(_PARQUET):
        return _read_parquet(path)
    if start.startswith(_ZIP):
        return _with_rows(read_workbook(path, names))
    for mark, what in _UNREADABLE.items():
        if start.startswith(mark):
            raise InputError(f"{path}: this is {what}.")
    if json_suffix(path):
        return text_chunks(path, encoding, most)
    if looks_like_json(text := read_text(path, encoding)):
        return iter([text])
    return _with_rows(read_delimited(text, str(path), names))


def _with_rows(table: Table) -> Table:
    if table.frame.is_empty():
        raise InputError(f"{table.source}: there is a header but no rows.")
    return table


def _read_parquet(path: Path) -> Table:
    try:
        scan = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
        check_shape(str(path), scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        return table_from_frame(scan.collect(), str(path))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path}: this is not a readable Parquet file ({cause}).") from None


def _from_pandas(frame: Any, source: str) -> pl.DataFrame:
    """Column by column, which needs no Arrow and accepts a column of mixed types."""
    if not hasattr(frame, "reset_index") or not hasattr(frame, "columns"):
        raise InputError(f"Give a path or a Polars or pandas frame, not {type(frame).__name__}.")
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    columns = []
    for header, (_, column) in zip(
        distinct_headers(map(str, frame.columns), source), frame.items(), strict=True
    ):
        values = column.to_numpy()
        if values.dtype.kind in "biuf":
            columns.append(pl.Series(header, values, nan_to_null=True))
        else:
            cells = zip(values, column.isna(), strict=True)
            columns.append(
                pl.Series(header, [None if na else str(v) for v, na in cells], pl.String)
            )
    return pl.DataFrame(columns)


# --------------------------------------------------------------------------------------------------
# Tables out: CSV that is safe to open in a spreadsheet, and Parquet.


def write_csv(frame: pl.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which our reader drops."""
    text = pl.col(pl.String)
    safe = frame.with_columns(
        text.str.replace(f"^({FORMULA_START})", "'${1}").str.replace_all("\0", "␀")
    )
    # Excel needs the mark to read UTF-8, but some scripts trip on it, so ASCII goes without.
    marked = any(column.str.contains(r"[^\x00-\x7f]").any() for column in safe.select(text))
    header = "\ufeff" * marked + ",".join(frame.columns) + "\n"
    rows = safe.write_csv(include_header=False, quote_style="non_numeric")
    write_whole(path, header + rows)


def write_parquet(frame: pl.DataFrame, path: Path) -> None:
    # Through memory, since Polars reports a full disk as an error of its own with no cause.
    frame.write_parquet(content := io.BytesIO())
    write_whole(path, content.getvalue())
