"""A drawing as SVG, which is the same text in a page and in a file of its own."""

import re

from markupsafe import Markup, escape

from gyges.printable import printable
from gyges.report.drawing.shapes import TEXT_SIZE, Area, Dot, Drawing, Label, Line, Shape

_NOT_XML = re.compile("[\ufffe\uffff]")


def to_svg(drawing: Drawing) -> Markup:
    width, height = f"{drawing.width:.0f}", f"{drawing.height:.0f}"
    label = _text(drawing.description)
    role = f'role="img" aria-label="{label}"' if label else 'aria-hidden="true"'
    return Markup(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-size="{TEXT_SIZE}" '
        'font-family="system-ui, Helvetica, Arial, sans-serif" stroke-linejoin="round" '
        f"{role}>{''.join(map(_element, drawing.shapes))}</svg>"
    )


def _element(shape: Shape) -> str:
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in shape.points)
    x, y = shape.points[0]
    match shape:
        case Line(_, colour, width, dashes):
            dashed = f' stroke-dasharray="{" ".join(map(str, dashes))}"' if dashes else ""
            stroke = f'stroke="{colour}" stroke-width="{width:g}"{dashed}'
            return f'<polyline points="{points}" fill="none" {stroke}/>'
        case Area(_, colour, opacity):
            return f'<polygon points="{points}" fill="{colour}" fill-opacity="{opacity:g}"/>'
        case Dot(_, colour, radius):
            return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:.1f}" fill="{colour}"/>'
        case Label(_, text, anchor, colour, bold):
            weight = ' font-weight="600"' if bold else ""
            place = f'x="{x:.1f}" y="{y + 0.35 * TEXT_SIZE:.1f}" text-anchor="{anchor}"'
            return f'<text {place} fill="{colour}"{weight}>{_text(text)}</text>'


def _text(text: str) -> str:
    return escape(_NOT_XML.sub("\ufffd", printable(text)))
