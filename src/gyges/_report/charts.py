"""What a figure shows, as plain records: charts, grids of shares, and rows of intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from gyges._report.numbers import tick_text
from gyges._results.findings import State

# --------------------------------------------------------------------------------------------------
# Okabe and Ito's colours, which people with the common kinds of colour blindness tell apart.


INK = "#1d2329"
MUTED = "#5b6670"
GRID = "#e3e6e9"
SHADE = "#eef0f2"
PAPER = "#ffffff"

BLUE = "#0072b2"
VERMILION = "#d55e00"
GREEN = "#009e73"
PURPLE = "#cc79a7"
ORANGE = "#e69f00"
SKY = "#56b4e9"

SERIES = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY)


# --------------------------------------------------------------------------------------------------
# Figures with two axes, and grids of shares. Sizes are in pixels, which are points in a file.


SIZE, SMALL = (500, 330), (330, 260)


class Value(NamedTuple):
    x: float
    y: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True, slots=True)
class Style:
    """Markers and dashes differ as well as colours, so that they survive a grey printer."""

    colour: str
    marker: Literal["o", "s", "D", "^"] | None = "o"
    dashes: tuple[float, ...] = ()
    joined: bool = True


@dataclass(frozen=True, slots=True)
class Series:
    """Joined values get a band wherever both limits are known, and the others get bars."""

    values: Sequence[Value]
    style: Style
    name: str = ""
    """For the legend."""


@dataclass(frozen=True, slots=True)
class Axis:
    label: str
    limits: tuple[float, float] | None = None
    """By default, whatever holds the values."""
    ticks: Mapping[float, str] | None = None
    scale: Literal["linear", "log", "whole"] = "linear"


def turn_axis(first: int, last: int) -> Axis:
    """Half a step of margin, so that each turn owns a strip of equal width."""
    return Axis("Turn", (first - 0.5, last + 0.5), scale="whole")


def named_axis(names: Sequence[str], label: str = "") -> Axis:
    """The names stand at 0, 1, 2 and so on."""
    return Axis(label, (-0.5, len(names) - 0.5), dict(enumerate(names)))


@dataclass(slots=True)
class Chart:
    x: Axis
    y: Axis
    description: str
    """For readers who cannot see it."""
    size: tuple[int, int] = SIZE
    series: list[Series] = field(default_factory=list)
    cued: list[tuple[float, float]] = field(default_factory=list)
    """Stretches of x to shade."""
    levels: dict[float, str] = field(default_factory=dict)
    """Dotted lines to measure against, and their labels."""
    bars: Sequence[float] = ()
    """The heights of equal bins from 0 to 1."""


@dataclass(frozen=True, slots=True)
class HeatMap:
    """Each cell holds its number, so the shade is only a guide."""

    shares: Mapping[tuple[int, int], float]
    """From 0 to 1, by column and then row."""
    title: str
    across: str
    down: str

    @property
    def description(self) -> str:
        return f"{self.title}, by {self.across.lower()} and {self.down.lower()}."

    @property
    def size(self) -> tuple[int, int]:
        return SIZE[0], 110 + 26 * len({row for _, row in self.shares})


# --------------------------------------------------------------------------------------------------
# Intervals, one above another on one axis.
#
# A page shows them as a table, in which text can wrap. A file shows the same rows as one figure.


@dataclass(frozen=True, slots=True)
class ForestRow:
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
    beside: float | None = None
    """The value that this row alone is measured against."""


@dataclass(frozen=True)
class Forest:
    title: str
    """The heading of the labels."""
    axis: str
    headings: list[str]
    rows: list[ForestRow]
    reference: float | None = 0.0
    reach: list[float] = field(default_factory=list)
    """Values that the axis must hold, whatever the rows."""
    in_percent: bool = False

    @property
    def description(self) -> str:
        return self.axis

    @cached_property
    def ticks(self) -> dict[float, str]:
        """The first and the last are the ends of the axis."""
        from matplotlib.ticker import MaxNLocator

        values = [y for row in self.rows for y in (row.low, row.estimate, row.high, row.beside)]
        shaded = [sign * (row.negligible or 0) for row in self.rows for sign in (-1, 1)]
        around = [] if self.reference is None else [self.reference + edge for edge in shaded]
        known = [value for value in (*values, *around, *self.reach) if value is not None]
        locator = MaxNLocator(4, steps=[1, 2, 5, 10])
        ticks = locator.tick_values(*locator.nonsingular(min(known), max(known)))
        step = ticks[1] - ticks[0]
        if self.in_percent:
            return {float(tick): f"{tick_text(100 * tick, 100 * step)}%" for tick in ticks}
        return {float(tick): tick_text(tick, step) for tick in ticks}

    def share(self, value: float) -> float:
        """From 0 at the left end of the axis to 1 at the right."""
        low, *_, high = self.ticks
        return (value - low) / (high - low)

    def ends(self, row: ForestRow) -> tuple[float, float]:
        """An interval with no limit runs to the end of the axis."""
        low, *_, high = self.ticks
        return low if row.low is None else row.low, high if row.high is None else row.high
