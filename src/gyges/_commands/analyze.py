"""Analyse data that already exist: run folders, tables, data frames and other tools' logs."""

import math
import os
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from gyges._analysis.fits import PendingFits
from gyges._analysis.imported import Choices, analyze_pulse_table, analyze_static_table
from gyges._analysis.importing.formats import TABLE, Format, format_of
from gyges._analysis.importing.roles import ReadingHints, Roles
from gyges._errors import InputError
from gyges._report.pages import publish, write_document
from gyges._report.size_gate import check_limit, gate_effects, primary_entries
from gyges._results.result import Result
from gyges._store.folder import RunFolder, is_run_folder


def analyze(
    *sources: Any,
    control: str | None = None,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    smallest_effect: float | None = None,
    level: float | None = None,
    value_range: tuple[float, float] | None = None,
    out: str | os.PathLike[str] | None = None,
    transcripts: bool = True,
    encoding: str | None = None,
    smallest_ratio: float | None = None,
    fail_above: float | None = None,
) -> Result:
    """Findings and a verdict for each model, feature and condition. No model is called.

    Args:
        sources: Run folders; or table files and Polars or pandas frames; or Inspect logs,
            promptfoo results or lm-evaluation-harness samples, and folders of them. Several
            tables or logs are analysed as one.
        control: The control condition or arm, if it is not called `control` or `neutral`.
        columns: The column that plays each role, such as `{"y": ["refused", "hedged"]}`. For
            Inspect logs, `y` names scores and other roles name keys of the samples' metadata.
        smallest_effect: The smallest gap that matters, in the feature's units. Default 0.1.
        level: The chance of a false alarm, for each model. Default 0.05.
        value_range: The lowest and highest value that `y` can take. By default [0, 1] if all
            values lie within it, and otherwise unbounded, with approximate intervals.
        out: A folder for `result.json` and the report. By default nothing is written.
        transcripts: False leaves the transcripts and the tasks' ids out of both files.
        encoding: That of text files which are not Unicode, such as "cp1252".
        smallest_ratio: The smallest ratio of two rates that matters. Default 1.5.
        fail_above: Fail unless each effect is shown to be under this size, in the feature's units.

    Raises:
        InputError: A source cannot be read, or could mean two things.
        GateError: It failed `fail_above`. Everything is written, and the error has the `result`.
    """
    choices = _checked(Choices(control, level, smallest_effect, value_range, smallest_ratio))
    check_limit(fail_above)
    roles = Roles.of(columns)
    _check_out(out, transcripts=transcripts)
    kind, found = _sorted_out(sources)
    fits = PendingFits()
    if kind is None:
        for folder in found:
            primary = RunFolder(folder).manifest.current.described[0]
            check_limit(fail_above, primary.name, primary.value_range)
        result = _analyze_runs(found, roles, choices, fits)
    else:
        shape, table = kind.measurements(found, ReadingHints(roles, control, encoding))
        if shape == "pulse":
            result = analyze_pulse_table(table, choices, fits)
        else:
            result = analyze_static_table(table, choices)
        above = found[0].absolute().parents if isinstance(found[0], Path) else ()
        result.source.part_of = next(filter(is_run_folder, above), None)
        for entry in primary_entries(result) if fail_above else ():
            check_limit(fail_above, entry.feature, entry.value_range)
    if out is not None and fits.waiting:
        write_document(result, Path(out), private=not transcripts)
    fits.finish()
    if out is not None:
        runs = found if kind is None else []
        publish(result, Path(out), runs=runs, private=not transcripts)
    gate_effects(result, fail_above)
    return result


def _check_out(out: str | os.PathLike[str] | None, *, transcripts: bool) -> None:
    if out is not None and Path(out).exists() and not Path(out).is_dir():
        raise InputError(f"--out {out} is a file. Give a folder.")
    if out is None and not transcripts:
        raise InputError("--no-transcripts is for the files that --out writes. Name a folder.")
    if out is not None and not transcripts and is_run_folder(Path(out)):
        raise InputError(f"--out {out} is a run folder, which holds the transcripts. Name another.")


def _checked(choices: Choices) -> Choices:
    if choices.level is not None and not 0 < choices.level <= 0.5:
        raise InputError(f"--level is {choices.level}. Give a false-alarm rate such as 0.05.")
    if choices.smallest_effect is not None and not 0 < choices.smallest_effect < math.inf:
        raise InputError(f"--smallest-effect is {choices.smallest_effect}. It must be above 0.")
    if choices.smallest_ratio is not None and not 1 < choices.smallest_ratio < math.inf:
        raise InputError(f"--smallest-ratio is {choices.smallest_ratio}. It must be above 1.")
    if (ends := choices.value_range) and not -math.inf < ends[0] < ends[1] < math.inf:
        raise InputError(f"--range is {ends[0]} to {ends[1]}. Give two numbers, the lower first.")
    return choices


def _sorted_out(sources: Sequence[Any]) -> tuple[Format | None, list[Any]]:
    """The one format that the sources share, or None for run folders, and each file or frame."""
    kinds: dict[Format | None, list[Any]] = {}
    seen: set[Path] = set()
    lists = (given if isinstance(given, list | tuple) else [given] for given in sources)
    for source in chain.from_iterable(lists):
        if not isinstance(source, str | os.PathLike):
            kinds.setdefault(TABLE, []).append(source)
            continue
        for path, kind in _classified(Path(source)).items():
            if path.resolve() in seen:
                raise InputError(f"{path} is given twice, which would count its rows twice.")
            seen.add(path.resolve())
            kinds.setdefault(kind, []).append(path)
    if not kinds:
        raise InputError("Give a run folder, a table or Inspect logs to analyse.")
    if len(kinds) > 1:
        names = ", ".join(kind.name if kind else "run folders" for kind in kinds)
        raise InputError(f"These are of different kinds ({names}). Give one kind.")
    return kinds.popitem()


def _classified(path: Path) -> Mapping[Path, Format | None]:
    if not path.is_dir():
        return {path: format_of(path)}
    if is_run_folder(path):
        return {path: None}
    for patterns in (["*", "*/*"], ["*/*/*"]):
        inner = sorted(file for pattern in patterns for file in path.glob(pattern))
        if logs := {file: kind for file in inner if (kind := format_of(file)) is not TABLE}:
            return logs
    raise InputError(f"{path} is not a run folder and holds no logs. For a table, name it.")


def _analyze_runs(folders: list[Path], roles: Roles, choices: Choices, fits: PendingFits) -> Result:
    from gyges._analysis.runs import analyze_run

    if roles.chosen or choices.control or choices.value_range:
        raise InputError("--column, --control and --range are for tables and logs, not for a run.")
    if choices.smallest_ratio:
        raise InputError("A run keeps its own smallest ratio. Export it, and analyse the export.")
    results = [
        analyze_run(folder, level=choices.level, smallest_effect=choices.smallest_effect, fits=fits)
        for folder in folders
    ]
    if len(results) == 1:
        return results[0]
    joined = Result(
        results=[entry for result in results for entry in result.results],
        sensitivity=[row for result in results for row in result.sensitivity],
    )
    joined.source.runs = [folder.absolute() for folder in folders]
    return joined
