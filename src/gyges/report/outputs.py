"""The files that a result is handed over in: a JSON document, and a page drawn from it."""

import logging
from collections.abc import Sequence
from pathlib import Path

from gyges.errors import RunError
from gyges.files import write_whole
from gyges.report.documents import draw, kind_of
from gyges.report.pages import Page
from gyges.report.privacy import shareable
from gyges.results.record import Record
from gyges.results.result import Result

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
        page = draw(_shown(record, private), runs)
    except Exception as error:
        raise RunError(f"{path} could not be drawn ({type(error).__name__}: {error}).") from error
    write_whole(path, page.html)
    return page


def _shown(record: Record, private: bool) -> Record:
    if private and isinstance(record, Result) and not record.shared_copy:
        return shareable(record)
    return record
