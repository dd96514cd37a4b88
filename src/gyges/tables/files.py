"""The one way in for a table: CSV, TSV, JSON Lines, Parquet, xlsx or a data frame.

The content decides the format, since files are often misnamed. Headers are normalised, and
titles, blank rows and repeated headers are passed over. Values are left for `tables.columns`.
"""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from gyges.errors import InputError
from gyges.tables.decoding import MOST_BYTES, check_file, read_text, text_chunks
from gyges.tables.delimited import read_delimited
from gyges.tables.json_lines import json_records, json_suffix, looks_like_json, table_of_records
from gyges.tables.limits import check_shape
from gyges.tables.table import Table, distinct_headers, normalise_header
from gyges.tables.workbook import read_workbook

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
