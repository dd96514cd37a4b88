"""A pair of axes, with lines, bands and a legend."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from gyges.report.drawing.palette import GRID, MUTED, SHADE
from gyges.report.drawing.scales import Scale
from gyges.report.drawing.shapes import (
    Area,
    Drawing,
    Label,
    Line,
    Marker,
    Point,
    fitted,
    mark,
    rectangle,
    text_width,
)

SIZE, SMALL = (500, 310), (330, 240)
_ROW = 20
_KEY = 30
_MOST_MARKED = 30


class Value(NamedTuple):
    x: float
    y: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True, slots=True)
class Style:
    colour: str
    marker: Marker | None = "circle"
    dashes: tuple[float, ...] = ()
    joined: bool = True


class Chart:
    """Draw in any order. `drawing` puts bands behind lines, and the legend underneath."""

    def __init__(
        self, x: Scale, y: Scale, *, x_label: str, y_label: str, size: tuple[float, float] = SIZE
    ) -> None:
        width, height = size
        self._x, self._y = x, y
        self._labels = x_label, y_label
        self._left = 12 + max(map(text_width, y.ticks.values()), default=0)
        self._right, self._top, self._bottom = width - 18, 40.0, height - 44
        self._shading, self._bands, self._lines = (Drawing(width, height) for _ in range(3))
        self._legend: dict[str, Style] = {}

    def series(self, values: Sequence[Value], style: Style, name: str | None = None) -> None:
        """A band is drawn wherever both limits are known. A name puts it in the legend."""
        if not values:
            return
        for bounded, stretch in groupby(values, lambda value: None not in value):
            if bounded:
                self._band(list(stretch), style)
        points = [self._at(value.x, value.y) for value in values]
        if style.joined:
            self._lines.add(Line(points, style.colour, 2, style.dashes))
        if style.marker and (len(points) <= _MOST_MARKED or not style.joined):
            for point in points:
                self._lines.add(*mark(point, style.colour, style.marker))
        if name is not None:
            self._legend[name] = style

    def bar(self, start: float, end: float, height: float, colour: str) -> None:
        (left, top), (right, bottom) = self._at(start, height), self._at(end, 0)
        self._bands.add(rectangle(left + 0.5, top, right - 0.5, bottom, colour))

    def annotate(self, x: float, y: float, text: str) -> None:
        """Beside a point, on whichever side has room."""
        left, middle = self._at(x, y)
        if left + 10 + text_width(text) < self._lines.width:
            self._lines.add(Label([(left + 10, middle)], text))
        else:
            self._lines.add(Label([(left - 10, middle)], text, "end"))

    def shade(self, start: float, end: float, text: str = "") -> None:
        left, right = self._at(start, self._y.low)[0], self._at(end, self._y.low)[0]
        self._shading.add(rectangle(left, self._top, right, self._bottom, SHADE))
        if text and text_width(text) < right - left:
            self._lines.add(Label([((left + right) / 2, self._top - 9)], text, "middle", MUTED))

    def level(self, y: float, text: str = "") -> None:
        """A dotted line to measure against."""
        left, right = self._at(self._x.low, y), self._at(self._x.high, y)
        self._bands.add(Line([left, right], MUTED, 1, (2, 3)))
        if text:
            above = right[1] - self._top > _ROW
            at = right[0], right[1] + (-10 if above else 10)
            self._lines.add(Label([at], text, "end", MUTED))

    def drawing(self, description: str) -> Drawing:
        whole = Drawing(self._lines.width, self._lines.height, description)
        whole.add(*self._shading.shapes)
        self._axes(whole)
        whole.add(*self._bands.shapes, *self._lines.shapes)
        if self._legend:
            whole.place(legend(self._legend, whole.width), 0, whole.height)
        return whole

    def _at(self, x: float, y: float) -> Point:
        return (
            self._left + self._x.share(x) * (self._right - self._left),
            self._bottom - self._y.share(y) * (self._bottom - self._top),
        )

    def _band(self, values: list[Value], style: Style) -> None:
        lows = [self._at(value.x, value.low or 0) for value in values]
        highs = [self._at(value.x, value.high or 0) for value in values]
        if style.joined and len(values) > 1:
            self._bands.add(Area(lows + highs[::-1], style.colour, 0.13))
        else:
            self._bands.add(
                *(Line(list(ends), style.colour) for ends in zip(lows, highs, strict=True))
            )

    def _axes(self, whole: Drawing) -> None:
        for value, text in self._y.ticks.items():
            _, y = self._at(self._x.low, value)
            whole.add(Line([(self._left, y), (self._right, y)], GRID))
            whole.add(Label([(self._left - 7, y)], text, "end", MUTED))
        whole.add(Line([(self._left, self._bottom), (self._right, self._bottom)], MUTED))
        for value, text in self._x.ticks.items():
            x, y = self._at(value, self._y.low)
            whole.add(
                Line([(x, y), (x, y + 4)], MUTED), Label([(x, y + 14)], text, "middle", MUTED)
            )
        x_label, y_label = (fitted(text, whole.width) for text in self._labels)
        middle = (self._left + self._right) / 2
        whole.add(Label([(middle, self._bottom + 32)], x_label, "middle", MUTED))
        whole.add(Label([(0, 10)], y_label, bold=True))


def legend(styles: dict[str, Style], width: float) -> Drawing:
    keys = Drawing(width, _ROW + 4)
    x = 0.0
    for name, style in styles.items():
        text = fitted(name, width - _KEY)
        if x and x + _KEY + text_width(text) > width:
            x, keys.height = 0, keys.height + _ROW
        y = keys.height - _ROW / 2
        if style.joined:
            keys.add(Line([(x, y), (x + _KEY - 6, y)], style.colour, 2, style.dashes))
        if style.marker:
            keys.add(*mark((x + _KEY / 2 - 3, y), style.colour, style.marker))
        keys.add(Label([(x + _KEY, y)], text))
        x += _KEY + text_width(text) + 16
    return keys
