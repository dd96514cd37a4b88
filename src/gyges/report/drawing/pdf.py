"""A drawing as PDF. Matplotlib embeds the font, and a pixel becomes a point."""

import io
import warnings

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from gyges.printable import printable
from gyges.report.drawing.shapes import TEXT_SIZE, Area, Dot, Drawing, Label, Line, Shape

_POINTS_PER_INCH = 72
_FONT_SIZE = 0.9 * TEXT_SIZE  # DejaVu Sans is wider than the fonts that the layout expects
_ALIGNMENT = {"start": "left", "middle": "center", "end": "right"}


def to_pdf(drawing: Drawing) -> bytes:
    # A user's own settings could hand the text to TeX.
    settings = rc_context({"pdf.fonttype": 42, "text.usetex": False, "font.family": "DejaVu Sans"})
    with settings, warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing")  # it is drawn as a box
        size = drawing.width / _POINTS_PER_INCH, drawing.height / _POINTS_PER_INCH
        figure = Figure(figsize=size)
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, drawing.width), ylim=(drawing.height, 0))
        axes.set_axis_off()
        for layer, shape in enumerate(drawing.shapes):
            _draw(axes, shape, layer)
        file = io.BytesIO()
        figure.savefig(file, format="pdf", metadata={"CreationDate": None})
    return file.getvalue()


def _draw(axes: Axes, shape: Shape, layer: int) -> None:
    xs, ys = zip(*shape.points, strict=True)
    match shape:
        case Line(_, colour, width, dashes):
            style = (0, [length / width for length in dashes]) if dashes else "solid"
            axes.plot(xs, ys, color=colour, lw=width, ls=style, solid_capstyle="butt", zorder=layer)
        case Area(_, colour, opacity):
            axes.fill(xs, ys, color=colour, alpha=opacity, lw=0, zorder=layer)
        case Dot([centre], colour, radius):
            axes.add_patch(Circle(centre, radius, color=colour, lw=0, zorder=layer))
        case Label([(x, y)], text, anchor, colour, bold):
            axes.text(
                x,
                y + 0.35 * TEXT_SIZE,
                printable(text),
                ha=_ALIGNMENT[anchor],
                color=colour,
                size=_FONT_SIZE,
                weight="bold" if bold else "normal",
                parse_math=False,
                zorder=layer,
            )
