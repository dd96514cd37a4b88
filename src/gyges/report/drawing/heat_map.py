"""A grid of shares from 0 to 1. Each cell holds its number, so the shade is only a guide."""

from collections.abc import Mapping

from gyges.report.drawing.chart import SIZE
from gyges.report.drawing.palette import BLUE, INK, MUTED, PAPER
from gyges.report.drawing.shapes import Area, Drawing, Label, rectangle

_LEFT, _TOP, _ROW = 34, 46, 26
_DARK = 0.75


def heat_map(
    shares: Mapping[tuple[int, int], float], *, title: str, across: str, down: str
) -> Drawing:
    """`shares` is keyed by column, and then row."""
    columns, rows = (sorted(set(keys)) for keys in zip(*shares, strict=True))
    width, bottom = (SIZE[0] - _LEFT) / len(columns), _TOP + _ROW * len(rows)
    lefts = {column: _LEFT + width * place for place, column in enumerate(columns)}
    tops = {row: _TOP + _ROW * place for place, row in enumerate(reversed(rows))}
    grid = Drawing(SIZE[0], bottom + 44, f"{title}, by {across.lower()} and {down.lower()}.")
    grid.add(Label([(0, 10)], title, bold=True), Label([(0, _TOP - 12)], down, colour=MUTED))
    grid.add(Label([((_LEFT + SIZE[0]) / 2, bottom + 32)], across, "middle", MUTED))
    for column, left in lefts.items():
        grid.add(Label([(left + width / 2, bottom + 12)], str(column), "middle", MUTED))
    for row, top in tops.items():
        grid.add(Label([(_LEFT - 8, top + _ROW / 2)], str(row), "end", MUTED))
    for (column, row), share in shares.items():
        left, top = lefts[column], tops[row]
        cell = rectangle(left + 1, top + 1, left + width - 1, top + _ROW - 1, BLUE)
        grid.add(Area(cell.points, BLUE, round(min(max(share, 0.02), 1), 2)))
        middle, ink = (left + width / 2, top + _ROW / 2), PAPER if share > _DARK else INK
        grid.add(Label([middle], f"{100 * share:.0f}", "middle", ink))
    return grid
