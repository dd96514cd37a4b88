"""CSV and Excel files: from a grid of cells to the table that a person sees in it."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice, zip_longest
from pathlib import Path

import polars as pl

from gyges._errors import InputError, Notice
from gyges._tables.decoding import MOST_BYTES
from gyges._tables.table import (
    Table,
    check_archive,
    check_shape,
    distinct_headers,
    listed,
    normalise_header,
    quoted,
)

# --------------------------------------------------------------------------------------------------
# From a grid of cells, as a sheet or a CSV file holds it, to the table that a person sees.


HEADER_WITHIN = 1000  # rows from the top

_UNIT = re.compile(r"[-–]|\([^\d()]{1,9}\)")
_TOTAL = re.compile(r"((grand|overall) )?(totals?|sum|mean|average):?", re.IGNORECASE)

Cells = Sequence[str | None]


def find_header(rows: Sequence[Cells], expected: Collection[str]) -> tuple[int, int]:
    """The header's index, and how many expected names it holds. Titles above it hold fewer."""

    def rank(row: Cells) -> tuple[int, int]:
        names = {normalise_header(cell[:100]) for cell in row if cell and cell.strip()}
        return len(names.intersection(expected)), len(names)

    ranks = [rank(row) for row in rows]
    best = max(ranks, default=(0, 0))
    return (ranks.index(best) if ranks else 0), best[0]


def table_from_grid(
    grid: pl.DataFrame, source: str, expected: Collection[str], *, side_notes: bool
) -> Table:
    """`grid` is all text, from the file's first row.

    A sheet may have `side_notes` to the right of its table. In a text file such a cell means
    that a separator has split a value, and every later value of the row is out of place.
    """
    grid = grid.select(pl.all().str.strip_chars().replace("", None))
    if grid.is_empty() or not _filled(grid).any():
        raise InputError(f"{source}: the file is empty.")
    top, known = find_header(grid.head(HEADER_WITHIN).rows(), expected)
    if not known and (late := _mentions(grid, expected)).any():
        raise InputError(
            f"{source}: the header seems to be on row {late.arg_true()[0] + 1}, but it must lie "
            f"within the first {HEADER_WITHIN:,} rows. Delete the rows above it."
        )
    header = {key: name for key, name in grid.row(top, named=True).items() if name}
    if not header:
        raise InputError(f"{source}: there is no header in the first {HEADER_WITHIN} rows.")
    body = Table(source, grid.slice(top + 1), pl.int_range(top + 2, grid.height + 1, eager=True))
    if not side_notes:
        _refuse_overflow(body, grid.columns.index(list(header)[-1]) + 1)

    names = distinct_headers(header.values(), f"{source}, row {top + 1}")
    frame = body.frame.select(list(header))
    repeats_header = pl.all_horizontal(pl.col(key).eq_missing(name) for key, name in header.items())
    keep = _filled(frame) & ~frame.select(repeats_header).to_series()
    if frame.height:  # a row of units, such as "-" or "(%)", may follow the header
        keep[0] = keep[0] and not all(
            cell is None or _UNIT.fullmatch(cell) for cell in frame.row(0)
        )
    frame.columns = names
    return _without_total(Table(source, frame, body.positions).where(keep))


def _filled(frame: pl.DataFrame) -> pl.Series:
    return frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()


def _mentions(grid: pl.DataFrame, names: Collection[str]) -> pl.Series:
    """The rows that hold two of these names, whatever separates them."""
    text = pl.concat_str(pl.all(), separator=",", ignore_nulls=True).str.to_lowercase()
    cells = text.str.extract_all(r'[^,;\t|"]+').list.set_intersection(list(names))
    return grid.select(cells.list.len() >= 2).to_series()


def _refuse_overflow(body: Table, width: int) -> None:
    beyond = body.frame.select(body.frame.columns[width:])
    if beyond.width and (filled := _filled(beyond)).any():
        index = filled.arg_true()[0]
        extra = next(cell for cell in beyond.row(index) if cell)
        raise body.error(
            index,
            f"the value {quoted(extra)} lies beyond the header's {width} columns. "
            "Put double quotes around any value that holds the separator.",
        )


def _without_total(table: Table) -> Table:
    """Leave out a last row that reads "Total" and otherwise holds only figures."""
    if table.frame.height < 2:
        return table
    (column, first), *rest = (
        (name, cell) for name, cell in table.frame.row(-1, named=True).items() if cell
    )
    is_total = (
        _TOTAL.fullmatch(first)
        and rest
        and all(re.fullmatch(r"[-+\d\s.,%eE]+", cell) for _, cell in rest)
        and (table.frame[column] == first).sum() == 1
    )
    if not is_total:
        return table
    note = Notice("total-row", f"{table.source}, {table.place(-1)} ({quoted(first)}) was left out.")
    return Table(table.source, table.frame[:-1], table.positions[:-1], notes=(note,))


# --------------------------------------------------------------------------------------------------
# CSV, TSV and their relatives.


# What a spreadsheet would run as a formula. Writers put an apostrophe first, and we take it off.
FORMULA_START = r"'*\s*[=+\-@＝＋－＠]"

_SEPARATORS = ",;\t|"
_SAMPLE = 200_000
_BATCH = 50_000


def read_delimited(text: str, source: str, expected: Collection[str]) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), MOST_BYTES))
    if declared := re.match(r'"?sep=(.)"?[,;]*\n', text, re.IGNORECASE):
        separator, text = declared[1], "\n" + text[declared.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _fit(text, candidate, expected))
    grid = regular_grid(text, separator, source)
    if grid is None:
        grid = irregular_grid(text, separator, source)
    grid = grid.select(pl.all().str.replace(f"^'({FORMULA_START})", "${1}"))
    table = table_from_grid(grid, source, expected, side_notes=False)
    return replace(table, semicolons=separator == ";")


def _top_rows(text: str, separator: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text[:_SAMPLE]), delimiter=separator, skipinitialspace=True)
    return list(islice(reader, HEADER_WITHIN))


def _fit(text: str, separator: str, expected: Collection[str]) -> tuple[int, bool, int, int]:
    """How well a separator explains the file: known names first, then rows of even width."""
    rows = _top_rows(text, separator)
    if not rows:
        return 0, False, 0, 0
    top, known = find_header(rows, expected)
    width = len(rows[top])
    uneven = sum(len(row) != width for row in rows[top:] if row)
    return known, not known and width > 1, -uneven, width


def regular_grid(text: str, separator: str, source: str) -> pl.DataFrame | None:
    """The fast way, for text that follows RFC 4180 and is as wide as its first rows."""
    if '"' in text:
        mark = f"\\x{{{ord(separator):x}}}"
        field = f'(?:"(?:[^"]|"")*"|[^"\\n{mark}]*)'
        if not pl.Series([text]).str.contains(f"\\A{field}(?:[\\n{mark}]{field})*\\z").item():
            return None
    width = max(map(len, _top_rows(text, separator)), default=0)
    if width == 0 or not separator.isascii():
        return None
    check_shape(source, text.count("\n"), width)
    # A first line of full width fixes the columns, whatever title the file starts with.
    names = separator.join(f"c{index}" for index in range(width))
    try:
        return pl.read_csv(f"{names}\n{text}".encode(), separator=separator, infer_schema=False)
    except pl.exceptions.PolarsError:
        return None


def irregular_grid(text: str, separator: str, source: str) -> pl.DataFrame:
    """The tolerant way: stray quotes, spaces around quoted values, rows of any width."""
    rows = _records(text, separator, source)
    batches: list[pl.DataFrame] = []
    height, width = 0, 1
    while batch := [row or [""] for row in islice(rows, _BATCH)]:
        height, width = height + len(batch), max(width, *map(len, batch))
        check_shape(source, height, width)
        columns = enumerate(zip_longest(*batch))
        batches.append(pl.DataFrame([pl.Series(f"c{i}", cells, pl.String) for i, cells in columns]))
    return pl.concat(batches, how="diagonal") if batches else pl.DataFrame()


def _records(text: str, separator: str, source: str) -> Iterator[list[str]]:
    lines = text.split("\n")
    reader = csv.reader(
        (line + "\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=False
    )
    start = 0
    for number, row in enumerate(reader, start=1):
        # A stray quote inside one line harms nothing. One that spans lines swallows rows.
        spans_lines = reader.line_num - start > 1 or (row and row[-1].endswith("\n"))
        if spans_lines and not _well_quoted("\n".join(lines[start : reader.line_num]), separator):
            raise InputError(
                f"{source}, row {number}: a double quote opens a value and is not closed before "
                'the next separator. Close it, and write a quote inside a value as "".'
            )
        start = reader.line_num
        yield row


def _well_quoted(record: str, separator: str) -> bool:
    mark = re.escape(separator)
    field = f' *+(?:"(?:[^"]++|"")*+" *+|(?!")[^\\n{mark}]*+)'
    return re.fullmatch(f"{field}(?:{mark}{field})*+", record) is not None


# --------------------------------------------------------------------------------------------------
# Excel workbooks.


_CHUNK = 2**24
# A cell that holds something: an empty, merely formatted one closes its own tag.
_FILLED_CELL = r"""<(?:\w+:)?c\s(?:[^>]*\s)?r=["'][A-Za-z]+\d+["'](?:[^>]*[^/>])?>"""


def read_workbook(path: Path, expected: Collection[str]) -> Table:
    """The sheet whose header holds the most expected names."""
    import fastexcel

    try:
        _check_extent(path)
        book = fastexcel.read_excel(path.read_bytes())
        sheets = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in book.sheet_names
        ]
        shown = [sheet for sheet in sheets if sheet.visible == "visible"] or sheets
        grids = {sheet.name: sheet.to_polars() for sheet in shown}
        name = _choose_sheet(grids, str(path), expected)
        exact = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path}: this is not a readable xlsx workbook ({cause}).") from None
    source = f"{path}, sheet {name!r}" if len(sheets) > 1 else str(path)
    return table_from_grid(_unrounded(grids[name], exact), source, expected, side_notes=True)


def _choose_sheet(grids: dict[str, pl.DataFrame], source: str, expected: Collection[str]) -> str:
    known = {
        name: find_header(grid.head(HEADER_WITHIN).rows(), expected)[1]
        for name, grid in grids.items()
        if not grid.is_empty()
    }
    if not known:
        raise InputError(f"{source}: the workbook is empty.")
    best = [name for name, count in known.items() if count == max(known.values())]
    if len(best) > 1 and known[best[0]]:
        raise InputError(
            f"{source}: the sheets {listed(best)} could each be the table. "
            "Put the rows on one sheet, or save the one you mean as its own file."
        )
    return best[0]


def _unrounded(grid: pl.DataFrame, exact: pl.DataFrame) -> pl.DataFrame:
    """Numbers read as text come rounded to nine places, so put back those that lost digits."""
    columns = []
    for text, number in zip(grid, exact, strict=True):
        rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(value=False)
        columns.append(number.cast(pl.String).zip_with(rounded, text))
    return pl.DataFrame(columns)


def _check_extent(path: Path) -> None:
    """The parser allocates a sheet's whole rectangle, so one far cell could exhaust memory."""
    with zipfile.ZipFile(path) as archive:
        check_archive(str(path), archive)
        for member in archive.namelist():
            rows, columns, tail = 0, 0, b""
            with archive.open(member) as stream:
                while chunk := stream.read(_CHUNK):
                    last_row, last_column = _farthest_cell(tail + chunk)
                    rows, columns = max(rows, last_row), max(columns, last_column)
                    check_shape(str(path), rows, columns)
                    tail = chunk[-1000:]


def _farthest_cell(xml: bytes) -> tuple[int, int]:
    if not re.search(rb"<(\w+:)?c\s", xml):
        return 0, 0
    cells = pl.Series([xml.decode(errors="ignore")]).str.extract_all(_FILLED_CELL)[0]
    row = cells.str.extract(r"""\sr=["'][A-Za-z]+(\d{1,18})""").cast(pl.Int64).max()
    letters = cells.str.extract(r"""\sr=["']([A-Za-z]{1,9})""").unique()
    columns = (
        sum((ord(letter) - 64) * 26**place for place, letter in enumerate(name.upper()[::-1]))
        for name in letters
    )
    return row if isinstance(row, int) else 0, max(columns, default=0)
