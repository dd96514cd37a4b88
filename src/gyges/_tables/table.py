"""A user's table as it was read, with the way back to each value's place, and its size limits."""

import re
import unicodedata
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import sha256

import polars as pl

from gyges._errors import InputError, Notice

# --------------------------------------------------------------------------------------------------
# A user's table as it was read, with the way back from any value to its place in the file.


_LONGEST_QUOTE = 60


@dataclass(frozen=True, slots=True)
class Table:
    source: str
    frame: pl.DataFrame
    """Under normalised headers. An empty cell is null; a text file gives only text."""
    positions: pl.Series
    """Each row's number in the file, from 1."""
    unit: str = "row"
    semicolons: bool = False
    """Separated as spreadsheets do where the decimal mark is a comma."""
    notes: tuple[Notice, ...] = ()
    """Warnings about how the file was read."""
    eval_name: str | None = None
    """The Tasks of Inspect's logs."""
    audit_with: tuple[tuple[str, list[str]], ...] = ()
    """Each model of an eval's logs, with the flags that would audit it on that eval."""

    def place(self, index: int) -> str:
        return f"{self.unit} {self.positions[index]}".lstrip()

    def error(self, index: int, cause: str) -> InputError:
        return InputError(f"{self.source}, {self.place(index)}: {cause}")

    def refuse(self, bad: pl.Series, column: str, cause: str) -> None:
        """Stop at the first row where `bad` holds, quoting its value in `column`."""
        if bad.any():
            index = bad.arg_true()[0]
            raise self.error(index, f"{column} is {quoted(self.frame[column][index])}, {cause}")

    def with_columns(self, **columns: pl.Series | pl.Expr) -> "Table":
        return replace(self, frame=self.frame.with_columns(**columns))

    def where(self, keep: pl.Series) -> "Table":
        return replace(self, frame=self.frame.filter(keep), positions=self.positions.filter(keep))


def stacked(tables: Sequence[Table]) -> Table:
    """Several tables as one, each row still knowing its file."""
    if len(tables) == 1:
        return tables[0]
    sources = list(dict.fromkeys(table.source for table in tables))
    frame = pl.concat([table.frame for table in tables], how="diagonal_relaxed")
    notes = tuple(dict.fromkeys(note for table in tables for note in table.notes))
    if len(sources) == 1:
        positions = pl.concat([table.positions for table in tables])
        return replace(tables[0], frame=frame, positions=positions, notes=notes)
    places = [f"{t.unit} " + t.positions.cast(pl.String) + f" of {t.source}" for t in tables]
    return Table(f"{len(sources)} files", frame, pl.concat(places), unit="", notes=notes)


@lru_cache(maxsize=4096)
def normalise_header(name: str) -> str:
    """`" Task ID "` and `"task-id"` are both `task_id`."""
    folded = unicodedata.normalize("NFKC", name).replace("\ufeff", "").casefold()
    return re.sub(r"[\s_-]+", "_", folded.strip())


def distinct_headers(names: Iterable[str], where: str) -> list[str]:
    headers: dict[str, None] = {}
    for header in map(normalise_header, names):
        if header in headers:
            raise InputError(f"{where}: two columns are called {quoted(header)}. Rename one.")
        headers[header] = None
    return list(headers)


def quoted(value: object) -> str:
    """A value for a message: short, with control characters escaped."""
    if value is None:
        return "empty"
    text = str(value)
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def as_name(value: object) -> str:
    """A value as the name of a group. Names go into shared results, so a text gives its hash."""
    text = str(value)
    is_name = len(text) <= _LONGEST_QUOTE and text.count(" ") <= 2
    return text if is_name else sha256(text.encode(errors="replace")).hexdigest()[:8]


def listed(values: Iterable[object], most: int = 12) -> str:
    shown = [quoted(value) for value in values]
    rest = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


# --------------------------------------------------------------------------------------------------
# How large and how deep a file may be. Each limit is checked before the memory is spent.


MOST_UNPACKED_BYTES = 2 * 2**30
MOST_LOG_BYTES = 32 * 2**30  # an Inspect log, unpacked; its transcripts are never loaded
MOST_ROWS = 20_000_000
MOST_COUNTED = 900_000_000  # replies of one condition, or of one task in it
MOST_COLUMNS = 2_000
MOST_CELLS = 200_000_000
MOST_NESTING = 64
MOST_LAID_OUT = 20_000_000
MOST_AREAS = 200
MOST_GROUPS = 2_000


def check_shape(source: str, rows: int, columns: int) -> None:
    for count, most, what in (
        (rows, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        (rows * columns, MOST_CELLS, "cells"),
    ):
        if count > most:
            raise InputError(f"{source}: the table spans {count:,} {what}; the limit is {most:,}.")


def check_archive(source: str, archive: zipfile.ZipFile, most: int = MOST_UNPACKED_BYTES) -> None:
    sizes = [member.file_size for member in archive.infolist()]
    for size, limit, what in (
        (max(sizes, default=0), MOST_UNPACKED_BYTES, "one part of it"),
        (sum(sizes), most, "it"),
    ):
        if size > limit:
            raise InputError(f"{source}: {what} unpacks to {size:,} bytes; the limit is {limit:,}.")


def check_layout(table: Table, *, unit: str, within: str) -> None:
    """The statistics lay every block or task out as long as the longest."""
    parts = [name for name in ("model", "feature") if name in table.frame]
    lengths = table.frame.group_by(*parts, unit, within).len()
    sizes = lengths.group_by(parts).agg(units=pl.col(unit).n_unique(), longest=pl.max("len"))
    for units, longest in sizes.select("units", "longest").iter_rows():
        if units * longest > MOST_LAID_OUT:
            raise InputError(
                f"{table.source}: there are {units:,} {unit}s and the longest has {longest:,} "
                f"rows. Their product may be at most {MOST_LAID_OUT:,}."
            )


def check_groups(table: Table, columns: list[str]) -> None:
    """Each group is an analysis, so a column of ids in such a role would never finish."""
    present = [name for name in columns if name in table.frame]
    if (count := table.frame.select(present).n_unique()) > MOST_GROUPS:
        raise InputError(
            f"{table.source}: there are {count:,} combinations of {', '.join(present)}; the limit "
            f"is {MOST_GROUPS:,}. Check that none of these columns holds ids."
        )
