"""Text and tables for the terminal. Every string becomes `Text`, so none is read as markup."""

from collections.abc import Iterable, Sequence

from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

from gyges._terminal import printable

_WIDEST = 100


def show(*parts: RenderableType, wrap: bool = True) -> None:
    """Print each part on lines of its own. A path or command to copy should not `wrap`."""
    console = Console(highlight=False)
    console.width = min(console.width, _WIDEST)
    for part in parts:
        console.print(as_text(part) if isinstance(part, str) else part, soft_wrap=not wrap)


def as_table(
    headings: Sequence[str], rows: Iterable[Sequence[str | Text]], words: int = 1
) -> Table:
    """The first `words` columns hold text, and the rest numbers."""
    columns = (
        Column(as_text(heading), justify="left" if place < words else "right", overflow="fold")
        for place, heading in enumerate(headings)
    )
    table = Table(*columns, box=None, pad_edge=False, header_style="dim")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else as_text(cell) for cell in row))
    return table


def as_text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)
