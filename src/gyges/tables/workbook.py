"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path

import polars as pl

from gyges.errors import InputError
from gyges.tables.grid import HEADER_WITHIN, find_header, table_from_grid
from gyges.tables.limits import check_archive, check_shape
from gyges.tables.table import Table, listed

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
