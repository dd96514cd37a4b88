"""A figure is a list of shapes, in pixels from the top left. Every format draws the same list.

Matplotlib takes longer to import than a whole report takes to write, so only PDF uses it.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

from gyges.printable import printable
from gyges.report.drawing.palette import INK, PAPER

Point = tuple[float, float]
Anchor = Literal["start", "middle", "end"]
Marker = Literal["circle", "square", "diamond", "triangle"]

TEXT_SIZE = 13
_MARGIN = 12
_LETTER_WIDTH = 0.56 * TEXT_SIZE
_CORNERS: dict[Marker, tuple[int, float, float]] = {  # count, first angle, reach
    "square": (4, math.pi / 4, 1.25),
    "diamond": (4, 0, 1.35),
    "triangle": (3, -math.pi / 2, 1.45),
}


@dataclass(frozen=True, slots=True)
class Line:
    points: list[Point]
    colour: str
    width: float = 1
    dashes: tuple[float, ...] = ()


@dataclass(frozen=True, slots=True)
class Area:
    points: list[Point]
    colour: str
    opacity: float = 1


@dataclass(frozen=True, slots=True)
class Dot:
    points: list[Point]
    colour: str
    radius: float = 3.5


@dataclass(frozen=True, slots=True)
class Label:
    points: list[Point]
    """The middle of its height."""
    text: str
    anchor: Anchor = "start"
    colour: str = INK
    bold: bool = False


Shape = Line | Area | Dot | Label


@dataclass(slots=True)
class Drawing:
    width: float
    height: float
    description: str = ""
    """For readers who cannot see it."""
    shapes: list[Shape] = field(default_factory=list)

    def add(self, *shapes: Shape) -> None:
        self.shapes += shapes

    def place(self, other: "Drawing", x: float, y: float) -> None:
        """Copy another drawing in, and grow to hold it."""
        self.shapes += [
            replace(shape, points=[(px + x, py + y) for px, py in shape.points])
            for shape in other.shapes
        ]
        self.width = max(self.width, x + other.width)
        self.height = max(self.height, y + other.height)


def rectangle(left: float, top: float, right: float, bottom: float, colour: str) -> Area:
    return Area([(left, top), (right, top), (right, bottom), (left, bottom)], colour)


def on_paper(drawing: Drawing) -> Drawing:
    """With a margin and a white ground, since a saved figure may be shown on any colour."""
    width, height = drawing.width + 2 * _MARGIN, drawing.height + 2 * _MARGIN
    sheet = Drawing(width, height, drawing.description, [rectangle(0, 0, width, height, PAPER)])
    sheet.place(drawing, _MARGIN, _MARGIN)
    return sheet


def mark(
    at: Point, colour: str, marker: Marker = "circle", *, hollow: bool = False, radius: float = 3.5
) -> list[Shape]:
    """Markers differ in shape as well as in colour, so that they survive a grey printer."""
    if marker == "circle":
        outer: Shape = Dot([at], colour, radius)
    else:
        count, first, reach = _CORNERS[marker]
        angles = [first + 2 * math.pi * corner / count for corner in range(count)]
        x, y, far = *at, radius * reach
        outer = Area([(x + far * math.cos(a), y + far * math.sin(a)) for a in angles], colour)
    return [outer, *mark(at, PAPER, marker, radius=radius - 1.6)] if hollow else [outer]


def text_width(text: str) -> float:
    """An estimate, since the reader's font is not known."""
    return len(text) * _LETTER_WIDTH


def fitted(text: str, width: float) -> str:
    """One printable line, which loses its middle if it is wider than `width`."""
    line = " ".join(printable(text).split())
    room = int(width / _LETTER_WIDTH)
    if len(line) <= room:
        return line
    return f"{line[: (room - 1) // 2]}…{line[len(line) - room // 2 :]}"
