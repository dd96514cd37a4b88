"""How large and how deep a file may be. Each limit is checked before the memory is spent."""

import zipfile
from pathlib import Path

from gyges.errors import InputError

MOST_BYTES = 2**30
MOST_UNPACKED_BYTES = 2 * 2**30
MOST_ROWS = 20_000_000
MOST_COLUMNS = 2_000
MOST_CELLS = 200_000_000
MOST_NESTING = 64


def check_file(path: Path) -> None:
    if not path.exists():
        raise InputError(f"{path}: there is no such file.")
    if not path.is_file():
        raise InputError(f"{path}: this is not a regular file. Give the path of a table.")
    size = path.stat().st_size
    if size == 0:
        raise InputError(f"{path}: the file is empty.")
    if size > MOST_BYTES:
        raise InputError(
            f"{path}: the file has {size:,} bytes and the limit is {MOST_BYTES:,}. "
            "Leave out the columns of text, or save it as Parquet."
        )


def check_shape(source: str, rows: int, columns: int) -> None:
    for count, most, what in (
        (rows, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        (rows * columns, MOST_CELLS, "cells"),
    ):
        if count > most:
            raise InputError(f"{source}: the table spans {count:,} {what}; the limit is {most:,}.")


def check_archive(source: str, archive: zipfile.ZipFile) -> None:
    size = sum(member.file_size for member in archive.infolist())
    if size > MOST_UNPACKED_BYTES:
        raise InputError(
            f"{source}: it unpacks to {size:,} bytes and the limit is {MOST_UNPACKED_BYTES:,}."
        )
