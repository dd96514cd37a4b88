"""Figures as SVG or PDF, through Matplotlib. Import this module only when one is wanted.

Margins are fixed, since a layout engine would double the time that a figure takes.
"""

import io
import math
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import groupby
from typing import Any

import matplotlib
from markupsafe import escape
from matplotlib.axes import Axes
from matplotlib.axis import Axis as DrawnAxis
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from gyges._report.charts import (
    BLUE,
    GRID,
    INK,
    MUTED,
    PAPER,
    SHADE,
    SKY,
    VERMILION,
    Axis,
    Chart,
    Forest,
    ForestRow,
    HeatMap,
    Series,
)
from gyges._report.numbers import power_of_ten
from gyges._terminal import printable

_DPI = 72
_LETTER = 7.0  # a generous width, since the reader's font is not known
_MARGIN, _LINE, _ROW = 10, 18, 24
_STRIP, _WIDEST_LABEL = 280, 320
_MOST_MARKED = 30
_STATES: dict[str | None, dict[str, Any]] = {
    None: {"color": INK, "marker": "o"},
    "effect": {"color": VERMILION, "marker": "o"},
    "bounded": {"color": BLUE, "marker": "s"},
    "open": {"color": MUTED, "marker": "o", "markerfacecolor": PAPER},
}
_SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "gyges",  # so that the same result gives the same bytes
    "pdf.fonttype": 42,
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 12,
    "text.color": INK,
    "text.hinting": "no_hinting",
    "axes.edgecolor": MUTED,
    "axes.labelcolor": MUTED,
    "axes.titley": 1,
    "axes.axisbelow": True,
    "axes.unicode_minus": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "ytick.left": False,
    "grid.color": GRID,
    "lines.linewidth": 2,
}


_STAMPS = {
    "pdf": ["CreationDate"],
    "png": ["Software"],
    "svg": ["Date", "Creator", "Format", "Type"],
}
_DOTS_TO_AN_INCH = 216


@contextmanager
def _own_style() -> Iterator[None]:
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()  # a user's own settings could hand the text to TeX
        matplotlib.rcParams.update(_SETTINGS)
        warnings.filterwarnings("ignore", message="Glyph .* missing|Matplotlib currently does not")
        yield


@_own_style()
def paint(plot: Chart | HeatMap | Forest, subject: str, file_format: str) -> bytes:
    """The figure's file, headed by whose figure it is."""
    file, unstamped = io.BytesIO(), dict.fromkeys(_STAMPS[file_format])
    dpi = _DOTS_TO_AN_INCH if file_format == "png" else "figure"
    figure_of(plot, subject).savefig(file, format=file_format, dpi=dpi, metadata=unstamped)
    return _embeddable(file.getvalue(), plot) if file_format == "svg" else file.getvalue()


@_own_style()
def figure_of(plot: Chart | HeatMap | Forest, subject: str = "") -> Figure:
    match plot:
        case Chart():
            figure = _chart(plot)
        case HeatMap():
            figure = _heat_map(plot)
        case Forest():
            figure = _forest(plot)
    _write(figure, _MARGIN, 14, _fitted(subject, figure.bbox.width - 2 * _MARGIN), color=MUTED)
    return figure


def _embeddable(svg: bytes, plot: Chart | HeatMap | Forest) -> bytes:
    """The same text serves as a file and inside a page, where ids must not repeat."""
    label = escape(_fitted(plot.description, math.inf))
    body = re.sub(rb'<g id="\w+">', b"<g>", svg.partition(b"<svg ")[2])
    return f'<svg role="img" aria-label="{label}" '.encode() + re.sub(rb"\n *", b" ", body)


def _fitted(text: str, width: float) -> str:
    """One printable line, which loses its middle if it is wider than `width`."""
    line = " ".join(re.sub("[\ufffe\uffff]", "\ufffd", printable(text)).split())
    if len(line) * _LETTER <= width:
        return line
    room = max(3, int(width / _LETTER))
    return f"{line[: (room - 1) // 2]}…{line[len(line) - room // 2 :]}"


def _widest(texts: Iterable[str]) -> float:
    return _LETTER * max(map(len, texts), default=0)


def _sheet(
    width: float, height: float, *, left: float, top: float, right: float, bottom: float
) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width / _DPI, height / _DPI), dpi=_DPI)
    box = left / width, bottom / height, 1 - (left + right) / width, 1 - (top + bottom) / height
    axes = figure.add_axes(box)
    axes.xaxis.set_label_coords(0.5, -26 / axes.bbox.height)
    axes.yaxis.set_label_coords(-32 / axes.bbox.width, 0.5)
    return figure, axes


def _write(figure: Figure, x: float, y: float, text: str, **style: Any) -> None:
    """`y` runs down from the top, to the middle of the text."""
    box = figure.bbox
    figure.text(x / box.width, 1 - (y + 4) / box.height, text, **style)


def _chart(chart: Chart) -> Figure:
    width, height = chart.size
    names = {
        _fitted(each.name, width - 60): each for each in chart.series if each.name and each.values
    }
    columns = max(1, min(len(names), int((width - _MARGIN) // (_widest(names) + 44))))
    if sum(_LETTER * len(name) + 44 for name in names) < width:
        columns = max(1, len(names))
    legend = _LINE * math.ceil(len(names) / columns)
    figure, axes = _sheet(width, height + legend, left=56, top=62, right=20, bottom=46 + legend)
    _write(figure, _MARGIN, 34, _fitted(chart.y.label, 0.9 * width), weight="bold")
    for start, end in chart.cued:
        axes.axvspan(start, end, color=SHADE, linewidth=0, zorder=0)
    for start, end in chart.cued[:1]:
        over = axes.get_xaxis_transform()
        axes.text((start + end) / 2, 1.02, "cued", color=MUTED, ha="center", transform=over)
    if bins := len(chart.bars):
        axes.stairs(chart.bars, [edge / bins for edge in range(bins + 1)], fill=True, color=SKY)
    for level, text in chart.levels.items():
        axes.axhline(level, color=MUTED, linewidth=1, dashes=(2, 3))
        axes.text(0.01, level, text, color=MUTED, va="bottom", transform=axes.get_yaxis_transform())
    lines = {id(each): _series(axes, each) for each in chart.series if each.values}
    axes.set_xlabel(_fitted(chart.x.label, width - 60))
    axes.grid(axis="y")
    for name, axis, room in (("x", chart.x, width - 76), ("y", chart.y, math.inf)):
        axes.set(**{f"{name}scale": "log"} if axis.scale == "log" else {})
        _ticks(getattr(axes, f"{name}axis"), axis, room)
        axes.set(**{f"{name}lim": axis.limits} if axis.limits else {})
    if names:
        handles = [lines[id(each)] for each in names.values()]
        figure.legend(
            handles,
            list(names),
            loc="lower left",
            ncols=columns,
            frameon=False,
            borderaxespad=0.2,
            labelspacing=0.4,
            columnspacing=1,
            handletextpad=0.5,
        )
    return figure


def _series(axes: Axes, series: Series) -> Line2D:
    style = series.style
    for bounded, stretch in groupby(series.values, lambda value: None not in value):
        xs, _, lows, highs = zip(*stretch, strict=True)
        if bounded and style.joined and len(xs) > 1:
            axes.fill_between(xs, lows, highs, color=style.colour, alpha=0.13, linewidth=0)
        elif bounded:
            axes.vlines(xs, lows, highs, color=style.colour, linewidth=1.5)
    xs, ys, *_ = zip(*series.values, strict=True)
    dashes = (0, [length / 2 for length in style.dashes]) if style.dashes else "solid"
    marker = style.marker if len(xs) <= _MOST_MARKED or not style.joined else None
    (line,) = axes.plot(
        xs,
        ys,
        color=style.colour,
        marker=marker,
        linestyle=dashes if style.joined else "none",
        clip_on=False,
    )
    return line


def _ticks(drawn: DrawnAxis, axis: Axis, room: float) -> None:
    drawn.set_minor_locator(NullLocator())
    if axis.ticks is not None:
        drawn.set_ticks(
            list(axis.ticks),
            [_fitted(text, room / len(axis.ticks)) for text in axis.ticks.values()],
        )
    elif axis.scale == "log":
        drawn.set_major_formatter(FuncFormatter(lambda at, _: power_of_ten(math.log10(at))))
    else:
        whole = axis.scale == "whole"
        drawn.set_major_locator(
            MaxNLocator(10 if whole else 5, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1)
        )
        drawn.set_major_formatter(FuncFormatter(lambda at, _: f"{at:,g}"))


def _heat_map(grid: HeatMap) -> Figure:
    columns, rows = (sorted(set(keys)) for keys in zip(*grid.shares, strict=True))
    figure, axes = _sheet(*grid.size, left=56, top=56, right=_MARGIN, bottom=46)
    _write(figure, _MARGIN, 34, grid.title, weight="bold")
    cells = [[grid.shares.get((column, row), math.nan) for column in columns] for row in rows]
    blues = LinearSegmentedColormap.from_list("blues", [PAPER, BLUE])
    axes.pcolormesh(cells, cmap=blues, vmin=0, vmax=1, edgecolors=PAPER)
    for (column, row), share in grid.shares.items():
        middle = columns.index(column) + 0.5, rows.index(row) + 0.5
        ink = PAPER if share > 0.75 else INK
        axes.text(*middle, f"{100 * share:.0f}", color=ink, ha="center", va="center")
    for drawn, keys in ((axes.xaxis, columns), (axes.yaxis, rows)):
        drawn.set_ticks([place + 0.5 for place in range(len(keys))], list(map(str, keys)))
    axes.set(xlabel=grid.across, ylabel=grid.down)
    return figure


def _forest(forest: Forest) -> Figure:
    lines: list[tuple[str, list[str], ForestRow | None]] = [(forest.title, forest.headings, None)]
    for group, rows in groupby(forest.rows, lambda row: row.group):
        lines += [(group, [], None)] * bool(group) + [(row.label, row.cells, row) for row in rows]
    left = min(1.1 * _widest(label for label, _, _ in lines), _WIDEST_LABEL) + 3 * _MARGIN
    rights = [left + _STRIP + _MARGIN]
    for column in zip(forest.headings, *(row.cells for row in forest.rows), strict=True):
        rights.append(rights[-1] + _widest(column) + 22)
    width, top = rights[-1] + _MARGIN, 28
    foot, below = top + _ROW * len(lines), 46
    figure, axes = _sheet(
        width, foot + below, left=left, top=top + _ROW, right=width - left - _STRIP, bottom=below
    )
    for place, (label, cells, row) in enumerate(lines):
        y, weight = top + _ROW * (place + 0.5), "normal" if row else "bold"
        _write(figure, _MARGIN, y, _fitted(label, _WIDEST_LABEL), weight=weight)
        for right, cell in zip(rights[1:], cells, strict=False):
            _write(figure, right, y, cell, ha="right", weight=weight)
    _intervals(axes, forest, {place: row for place, (_, _, row) in enumerate(lines) if row})
    axes.set(xlim=(min(forest.ticks), max(forest.ticks)), ylim=(len(lines) - 0.5, 0.5), yticks=[])
    axes.set_xticks(list(forest.ticks), list(forest.ticks.values()))
    axes.set_xlabel(_fitted(forest.axis, _STRIP + left))
    return figure


def _intervals(axes: Axes, forest: Forest, rows: Mapping[int, ForestRow]) -> None:
    if (middle := forest.reference) is not None:
        axes.axvline(middle, color=MUTED, linewidth=1)
        for half, alike in groupby(rows, lambda place: rows[place].negligible):
            if half:
                places = list(alike)
                span = [places[0] - 0.5, places[-1] + 0.5]
                axes.fill_betweenx(span, middle - half, middle + half, color=SHADE, linewidth=0)
    for place, row in rows.items():
        style, (low, high) = _STATES[row.state], forest.ends(row)
        axes.add_line(
            Line2D([low, row.estimate, high], [place] * 3, markevery=[1], clip_on=False, **style)
        )
        if row.beside is not None:
            axes.plot(row.beside, place, color=INK, marker="|", markersize=14, clip_on=False)
        for limit, end, arrow in ((row.low, low, "<"), (row.high, high, ">")):
            if limit is None:
                axes.plot(end, place, color=style["color"], marker=arrow, clip_on=False)
