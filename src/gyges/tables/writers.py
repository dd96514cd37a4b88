"""Tables out: CSV that is safe to open in a spreadsheet, and Parquet."""

from pathlib import Path

import polars as pl

from gyges.files import replacing
from gyges.tables.delimited import FORMULA_START


def write_csv(frame: pl.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which our reader drops."""
    text = pl.col(pl.String)
    safe = frame.with_columns(text.str.replace(f"^({FORMULA_START})", "'${1}"))
    # Excel needs the mark to read UTF-8, but some scripts trip on it, so ASCII goes without.
    marked = any(column.str.contains(r"[^\x00-\x7f]").any() for column in safe.select(text))
    with replacing(path) as draft, draft.open("wb") as stream:
        stream.write(("\ufeff" * marked + ",".join(frame.columns) + "\n").encode())
        safe.write_csv(stream, include_header=False, quote_style="non_numeric")


def write_parquet(frame: pl.DataFrame, path: Path) -> None:
    with replacing(path) as draft, draft.open("wb") as stream:
        frame.write_parquet(stream)
