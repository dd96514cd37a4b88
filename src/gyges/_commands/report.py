"""Draw a report again from its JSON document: to share it, or to save its figures."""

import os
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Literal, get_args

from gyges._errors import InputError
from gyges._files import write_whole
from gyges._report.pages import KINDS, DocumentKind, write_document, write_page
from gyges._report.privacy import shareable
from gyges._report.write_up import as_markdown, write_files
from gyges._results.documents import Written
from gyges._results.record import Record
from gyges._results.result import Result
from gyges._store.folder import is_run_folder

FigureFormat = Literal["svg", "pdf", "png"]
FIGURE_FOLDER = "figures"


def write_report(
    folder: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] | None = None,
    transcripts: bool = True,
    figures: Sequence[FigureFormat] = (),
    write_up: bool = False,
) -> Written:
    """Draw the page of each result in a folder again. Nothing is analysed, and no model called.

    Args:
        folder: One that `audit`, `analyze`, `compare`, `calibrate`, `plan`, `search` or a check
            wrote.
        out: A folder for a copy of the JSON document and the page. By default, `folder` itself.
        transcripts: False leaves the transcripts and the tasks' ids out of the copy.
        figures: The formats in which to save every figure, under `figures/`.
        write_up: Also write `write-up.md`, `findings.csv` and `findings.tex` from the result.

    Raises:
        InputError: The folder holds no result, or a private copy has no folder of its own.
    """
    source, target = Path(folder), Path(folder if out is None else out)
    formats = _checked([figures] if isinstance(figures, str) else figures)
    records = _records(source, private=not transcripts)
    is_copy = target.resolve() != source.resolve()
    if not (transcripts or is_copy):
        raise InputError("--no-transcripts makes a copy. Name another folder for it with --out.")
    if is_copy and is_run_folder(target):
        raise InputError(f"--out {target} holds another run. Name a new folder.")
    result = next((record for record in records.values() if isinstance(record, Result)), None)
    if write_up and result is None:
        raise InputError(f"--write-up needs a result.json, and {source} holds none.")
    files = []
    for kind, record in records.items():
        if is_copy:
            write_document(record, target, private=not transcripts)
            files.append(target / kind.document)
        runs = [source] if is_run_folder(source) else []
        page = write_page(record, target, runs=runs, private=not transcripts)
        files.append(target / kind.page)
        for (name, figure), each in product(page.figures.items(), formats):
            files.append(target / FIGURE_FOLDER / f"{name}.{each}")
            write_whole(files[-1], figure.painted(each))
    markdown = None
    if write_up and result:
        result = result if transcripts else shareable(result)
        files += write_files(result, target)
        markdown = as_markdown(result)
    return Written(files=list(map(str, files)), write_up=markdown)


def _checked(formats: Sequence[str]) -> list[str]:
    if unknown := set(formats) - set(get_args(FigureFormat)):
        raise InputError(f"Figures are saved as svg, pdf or png, not as {min(unknown)!r}.")
    return list(dict.fromkeys(formats))


def _records(folder: Path, *, private: bool) -> dict[DocumentKind, Record]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name the one that holds the result.")
    # Only a result has a private form. A search, for one, is about its tasks.
    kinds = [kind for kind in KINDS if kind.record is Result or not private]
    found = {
        kind: kind.record.from_file(folder / kind.document)
        for kind in kinds
        if (folder / kind.document).is_file()
    }
    if not found:
        advice = f" Run: gyges analyze {folder} --out {folder}" if is_run_folder(folder) else ""
        raise InputError(f"{folder} holds no {' or '.join(k.document for k in kinds)}.{advice}")
    return found
