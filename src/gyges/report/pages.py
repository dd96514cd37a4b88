"""Filling a template to make one page that needs no other file."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from gyges.report import numbers
from gyges.report.drawing.svg import to_svg
from gyges.report.figures.curves import other_arms, recovery
from gyges.results.result import Result


def result_page(result: Result) -> str:
    pages = Environment(
        loader=PackageLoader("gyges.report"), autoescape=True, undefined=StrictUndefined
    )
    return pages.get_template("result.html").render(
        result=result, svg=to_svg, recovery=recovery, other_arms=other_arms, numbers=numbers
    )
