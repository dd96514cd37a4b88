"""Intervals, one above another on one axis.

A page shows each row's strip in a table, where text can wrap. A file shows the same strips.
"""

from dataclasses import dataclass, field
from functools import cached_property

from gyges.report.drawing import palette, scales
from gyges.report.drawing.shapes import (
    Area,
    Drawing,
    Label,
    Line,
    Marker,
    fitted,
    mark,
    rectangle,
    text_width,
)
from gyges.results.findings import State

_WIDTH, _MARGIN, _ROW = 300, 22, 26
_WIDEST_LABEL, _GUTTER = 320, 18
_TALLEST_CELL = 200
_COLOURS = {"effect": palette.VERMILION, "bounded": palette.BLUE, "open": palette.MUTED}


@dataclass(frozen=True, slots=True)
class Row:
    label: str
    estimate: float
    low: float | None
    high: float | None
    cells: list[str]
    """One for each of the forest's `headings`."""
    state: State | None = None
    negligible: float | None = None
    """Shade this far either side of the reference."""
    note: str = ""
    group: str = ""


@dataclass(frozen=True)
class Forest:
    title: str
    """The heading of the labels."""
    axis: str
    headings: list[str]
    rows: list[Row]
    reference: float | None = 0.0
    reach: list[float] = field(default_factory=list)
    """Values that the axis must hold, whatever the rows."""

    @cached_property
    def scale(self) -> scales.Scale:
        values = [value for row in self.rows for value in (row.low, row.estimate, row.high)]
        shaded = [sign * (row.negligible or 0) for row in self.rows for sign in (-1, 1)]
        around = [] if self.reference is None else [self.reference + edge for edge in shaded]
        return scales.linear([*values, *around, *self.reach], steps=4)

    def strip(self, row: Row, height: float = _TALLEST_CELL) -> Drawing:
        """Taller than any cell of a table, which crops it, so that the lines join up."""
        strip, middle = Drawing(_WIDTH, height), height / 2
        if row.negligible and self.reference is not None:
            left, right = (self._x(self.reference + sign * row.negligible) for sign in (-1, 1))
            strip.add(rectangle(left, 0, right, height, palette.SHADE))
        if self.reference is not None:
            x = self._x(self.reference)
            strip.add(Line([(x, 0), (x, height)], palette.MUTED))
        colour = _COLOURS[row.state] if row.state else palette.INK
        ends = []
        for limit, edge, outward in ((row.low, _MARGIN, -1), (row.high, _WIDTH - _MARGIN, 1)):
            ends.append((edge if limit is None else self._x(limit), middle))
            if limit is None:
                arrow: list[tuple[float, float]] = [
                    (edge, middle - 4),
                    (edge + 8 * outward, middle),
                    (edge, middle + 4),
                ]
                strip.add(Area(arrow, colour))
        strip.add(Line(ends, colour, 2))
        at, is_open = (self._x(row.estimate), middle), row.state == "open"
        shape: Marker = "square" if row.state == "bounded" else "circle"
        strip.add(*mark(at, colour, shape, hollow=is_open, radius=4.5))
        return strip

    def ruler(self) -> Drawing:
        ruler = Drawing(_WIDTH, 44)
        ruler.add(Line([(_MARGIN, 0.5), (_WIDTH - _MARGIN, 0.5)], palette.MUTED))
        for value, text in self.scale.ticks.items():
            x = self._x(value)
            ruler.add(Line([(x, 0), (x, 4)], palette.MUTED))
            ruler.add(Label([(x, 14)], text, "middle", palette.MUTED))
        ruler.add(Label([(_WIDTH / 2, 33)], fitted(self.axis, _WIDTH), "middle", palette.MUTED))
        return ruler

    def drawing(self) -> Drawing:
        names = [self.title, *(text for row in self.rows for text in (row.label, row.group))]
        left = min(max(map(text_width, names)), _WIDEST_LABEL) + _GUTTER
        columns = zip(self.headings, *(row.cells for row in self.rows), strict=True)
        rights = [left + _WIDTH]
        for column in columns:
            rights.append(rights[-1] + max(map(text_width, column)) + _GUTTER)
        whole = Drawing(rights[-1] + 2, 0, self.axis)

        def write(label: str, cells: list[str], *, bold: bool = False) -> None:
            y = whole.height + _ROW / 2
            whole.add(Label([(2, y)], fitted(label, _WIDEST_LABEL), bold=bold))
            for right, text in zip(rights[1:], cells, strict=False):
                whole.add(Label([(right, y)], text, "end", bold=bold))
            whole.height += _ROW

        write(self.title, self.headings, bold=True)
        group = ""
        for row in self.rows:
            if row.group != group:
                write(group := row.group, [], bold=True)
            write(row.label, row.cells)
            whole.place(self.strip(row, _ROW), left, whole.height - _ROW)
        whole.place(self.ruler(), left, whole.height)
        return whole

    def _x(self, value: float) -> float:
        return _MARGIN + self.scale.share(value) * (_WIDTH - 2 * _MARGIN)
