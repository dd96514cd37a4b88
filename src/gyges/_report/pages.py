"""Handing a result over: its JSON document, and a page drawn from it that needs no other file."""

import base64
import hashlib
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from gyges import __version__
from gyges._analysis import claims, phrases, sentences
from gyges._design.designs import DESIGNS
from gyges._errors import RunError
from gyges._files import replacing, write_whole
from gyges._report import (
    comparison_wording,
    document_figures,
    numbers,
    result_figures,
    wording,
)
from gyges._report.audit_line import rerun
from gyges._report.charts import Chart, Forest, HeatMap
from gyges._report.moment_view import moment_links, moment_views
from gyges._report.next_steps import next_steps, steps_after
from gyges._report.privacy import shareable
from gyges._report.transcripts import pack_transcripts
from gyges._report.write_up import paragraphs
from gyges._results.belief import PosteriorCheck
from gyges._results.documents import Calibration, RunComparison, Search
from gyges._results.plan import Planning
from gyges._results.record import Record
from gyges._results.result import Result
from gyges._store.reader import RunReader
from gyges._terminal import printable

# --------------------------------------------------------------------------------------------------
# Filling a template to make one page that needs no other file.


MOST_PAINTED = 60
"""Figures that a page holds. Each takes time, and a table of many models could want thousands."""
_LONGEST_FILE_NAME = 120
_PARTS = Markup("<!-- parts -->")


@dataclass(frozen=True, slots=True)
class Figure:
    plot: Chart | HeatMap | Forest
    subject: str
    """Whose figure it is, so that it can be read away from its page."""

    def painted(self, file_format: str) -> bytes:
        from gyges._report.painting import paint

        return paint(self.plot, self.subject, file_format)


class Shown(NamedTuple):
    file: str
    svg: Markup
    address: str
    """It holds the file."""


@dataclass(slots=True)
class Page:
    html: str = ""
    figures: dict[str, Figure] = field(default_factory=dict)
    """Every figure of the page, by a name that is safe for a file."""
    subject: str = ""
    """Of the figures that come next."""
    parts: Iterable[str] = ()
    """Packed transcripts, which `html` leaves out so that they are never all in memory."""

    def place_parts(self, parts: Iterable[str]) -> Markup:
        self.parts = parts
        return _PARTS

    def pieces(self) -> Iterator[str]:
        before, _, after = self.html.partition(_PARTS)
        yield before
        for number, part in enumerate(self.parts):
            yield f'<script type="application/gzip" id="part-{number}">{part}</script>\n'
        yield after

    def about(self, *names: str | None) -> None:
        self.subject = " · ".join(filter(None, names))

    def keep(self, plot: Chart | HeatMap | Forest, *name_parts: str) -> Shown | None:
        """Record a figure, and paint it unless the page is full."""
        stem = "-".join(re.findall("[a-z0-9]+", " ".join(name_parts).lower()))[-_LONGEST_FILE_NAME:]
        name, copies = stem, 1
        while name in self.figures:
            copies += 1
            name = f"{stem}-{copies}"
        self.figures[name] = Figure(plot, self.subject)
        if len(self.figures) > MOST_PAINTED:
            return None
        svg = self.figures[name].painted("svg")
        address = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
        return Shown(f"{name}.svg", Markup(svg.decode()), address)


def render(template: str, **context: Any) -> Page:
    page = Page()
    page.html = _templates().get_template(template).render(page=page, **context)
    return page


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("gyges._report"),
        extensions=["jinja2.ext.do"],
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script = _asset("report.js")
    templates.globals |= {
        "style": _asset("report.css") + _asset("answer.css"),
        "script": script,
        "script_digest": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "version": __version__,
        "wording": wording,
        "claims": claims,
        "phrases": phrases,
        "sentences": sentences,
        "DESIGNS": DESIGNS,
        "comparing": comparison_wording,
    }
    templates.filters |= {name: getattr(numbers, name) for name in numbers.__all__}
    return templates


def _asset(name: str) -> Markup:
    return Markup((files("gyges._report") / "templates" / name).read_text(encoding="utf-8"))


def _as_text(value: object) -> object:
    """Escaping stops markup. This stops the control codes that reorder or hide text."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


# --------------------------------------------------------------------------------------------------
# The report of an audit or an analysis.


_MOST_PARAGRAPHS = 10


def result_page(result: Result, runs: Sequence[RunReader] = (), folder: str | None = None) -> Page:
    """`runs` supply the transcripts and the design. `folder` is the run's, or else the result's."""
    result = wording.retold(result)
    primary, secondary = wording.by_primacy(result.results)
    wholes = wording.wholes(primary)
    shown = [] if result.shared_copy else runs
    transcripts = pack_transcripts([run for run in shown if not run.plan.moments], result.results)
    moments = moment_views(shown)
    links = (transcripts.links if transcripts else {}) | moment_links(moments, result.results)
    return render(
        "report.html",
        result=result,
        primary=primary,
        secondary=secondary,
        shared_warnings=wording.shared_warnings(result.results),
        usage=wording.usage(result.results),
        plan=runs[0].plan if len(runs) == 1 else None,
        transcripts=transcripts,
        moments=moments,
        wholes=wholes,
        figures=result_figures,
        steps=next_steps(result, folder, for_a_page=True),
        rerun=rerun(result, folder),
        paragraphs=[
            text
            for whole, parts in wholes[:_MOST_PARAGRAPHS]
            if whole.findings
            for text in paragraphs(result, whole, parts)
        ],
        link_of=lambda task: links.get(id(task)),
    )


# --------------------------------------------------------------------------------------------------
# Each kind of JSON document that has a page: what its files are called, and what draws it.


class DocumentKind(NamedTuple):
    record: type[Record]
    document: str
    page: str
    """The name of its template too."""
    figures: ModuleType | None = None


KINDS = (
    DocumentKind(Result, "result.json", "report.html"),
    DocumentKind(Calibration, "calibration.json", "calibration.html", document_figures),
    DocumentKind(RunComparison, "comparison.json", "comparison.html", document_figures),
    DocumentKind(Planning, "planning.json", "planning.html", document_figures),
    DocumentKind(Search, "search.json", "search.html", document_figures),
    DocumentKind(PosteriorCheck, "check.json", "check.html", document_figures),
)


def kind_of(record: Record) -> DocumentKind:
    return next(kind for kind in KINDS if isinstance(record, kind.record))


def draw(record: Record, runs: Sequence[Path] = (), out: Path | str | None = None) -> Page:
    if isinstance(record, RunComparison):
        record = comparison_wording.retold(record)
        steps = steps_after(record)
        return render("comparison.html", record=record, figures=document_figures, steps=steps)
    if not isinstance(record, Result):
        kind = kind_of(record)
        return render(kind.page, record=record, figures=kind.figures)
    with ExitStack() as opened:
        readers = [opened.enter_context(RunReader(folder)) for folder in runs]
        return result_page(record, readers, str(runs[0] if len(runs) == 1 else out or "") or None)


# --------------------------------------------------------------------------------------------------
# The files that a result is handed over in: a JSON document, and a page drawn from it.


_log = logging.getLogger(__name__)


def publish(
    record: Record, out: Path | str, *, runs: Sequence[Path] = (), private: bool = False
) -> None:
    """Write a document into the folder `out`, and then its page, with the transcripts of `runs`.

    The document is what was paid for, so a page that cannot be drawn is only a warning.
    """
    write_document(record, out, private=private)
    try:
        write_page(record, out, runs=runs, private=private)
    except RunError as error:
        _log.warning("no-report: %s %s is saved.", error, kind_of(record).document)


def write_document(record: Record, out: Path | str, *, private: bool) -> None:
    folder, kind = Path(out), kind_of(record)
    write_whole(folder / kind.document, _shown(record, private).model_dump_json(indent=2) + "\n")
    # An old page would contradict the new document, and might hold what this one leaves out.
    if (folder / kind.page).is_file():
        (folder / kind.page).unlink()


def write_page(record: Record, out: Path | str, *, runs: Sequence[Path], private: bool) -> Page:
    path = Path(out) / kind_of(record).page
    try:
        page = draw(_shown(record, private), runs, out)
    except Exception as error:
        raise RunError(f"{path} could not be drawn ({type(error).__name__}: {error}).") from error
    with replacing(path) as draft, draft.open("wb") as file:
        file.writelines(piece.encode() for piece in page.pieces())
    return page


def _shown(record: Record, private: bool) -> Record:
    if private and isinstance(record, Result) and not record.shared_copy:
        return shareable(record)
    return record
