"""Filling a template to make one page that needs no other file."""

import base64
import hashlib
import re
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from gyges import __version__
from gyges.printable import printable
from gyges.report import numbers, wording
from gyges.report.drawing.forest import Forest
from gyges.report.drawing.shapes import Drawing, on_paper
from gyges.report.drawing.svg import to_svg

_LONGEST_FILE_NAME = 120


@dataclass(slots=True)
class Page:
    html: str = ""
    figures: dict[str, Drawing] = field(default_factory=dict)
    """Every figure that the page shows, by a name that is safe for a file."""

    def keep(self, figure: Drawing | Forest, *name_parts: str) -> tuple[str, str]:
        """Record a figure. Gives its file name, and an address that holds the file."""
        stem = "-".join(re.findall("[a-z0-9]+", " ".join(name_parts).lower()))[-_LONGEST_FILE_NAME:]
        name, copies = stem, 1
        while name in self.figures:
            copies += 1
            name = f"{stem}-{copies}"
        self.figures[name] = on_paper(figure.drawing() if isinstance(figure, Forest) else figure)
        data = base64.b64encode(to_svg(self.figures[name]).encode()).decode()
        return f"{name}.svg", f"data:image/svg+xml;base64,{data}"


def render(template: str, **context: Any) -> Page:
    page = Page()
    page.html = _templates().get_template(template).render(page=page, **context)
    return page


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("gyges.report"),
        extensions=["jinja2.ext.do"],
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script = _asset("report.js")
    templates.globals |= {
        "style": _asset("report.css"),
        "script": script,
        "script_digest": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "version": __version__,
        "wording": wording,
    }
    templates.filters |= {name: getattr(numbers, name) for name in numbers.__all__}
    templates.filters["svg"] = to_svg
    return templates


def _asset(name: str) -> Markup:
    return Markup((files("gyges.report") / "templates" / name).read_text(encoding="utf-8"))


def _as_text(value: object) -> object:
    """Escaping stops markup. This stops the control codes that reorder or hide text."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
