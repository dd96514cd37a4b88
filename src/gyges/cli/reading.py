"""`gyges analyze`, `compare`, `report` and `export`, which read what exists and call no model."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, get_args

from cyclopts import Parameter

from gyges._errors import GateError, InputError, RunError
from gyges._terminal import printable
from gyges.cli.app import gated_outcomes, gated_verdicts, show_and_gate, stop_at
from gyges.cli.shared import FullFlag, JsonFlag, print_json, print_result

if TYPE_CHECKING:
    from gyges._results.documents import PairOfRuns, RunComparison

# --------------------------------------------------------------------------------------------------
# `gyges analyze`


def analyze(
    *paths: Annotated[Path, Parameter(name="PATH", required=True)],
    control: str | None = None,
    column: list[str] | None = None,
    smallest_effect: float | None = None,
    smallest_ratio: float | None = None,
    level: float | None = None,
    value_range: Annotated[tuple[float, float] | None, Parameter(name="--range")] = None,
    out: Path | None = None,
    no_transcripts: bool = False,
    encoding: str | None = None,
    fail_on: list[str] | None = None,
    fail_above: float | None = None,
    full: FullFlag = False,
    json: JsonFlag = False,
) -> None:
    """Analyse a run folder, a table or logs, with no model calls.

    Logs are those of Inspect, promptfoo or lm-evaluation-harness.

    A table is CSV, TSV, JSON Lines, Parquet or xlsx, with one of these sets of columns:

      static: condition, y (and task, which pairs and clusters)

      counts: condition, k (or a rate), n

      pulse: block, arm, turn, phase, y

    Example: gyges analyze scores.csv --control plain --column y=refused --out report

    Parameters
    ----------
    paths
        Run folders, tables, or logs and folders of them. Each file may be one condition.
    control
        The control condition or arm, if it is not called control or neutral.
    column
        ROLE=NAME: the column that plays a role. Repeat y=NAME for several features.
    smallest_effect
        The smallest gap that matters, in the feature's own units (default 0.1).
    smallest_ratio
        The smallest ratio of two rates that matters (default 1.5).
    level
        The chance of a false alarm, for each model (default 0.05).
    value_range
        LOW HIGH: the limits of y (default 0 1 if the values fit, else unbounded).
    out
        A folder for result.json and report.html.
    no_transcripts
        Leave the transcripts and the tasks' ids out of both files.
    encoding
        That of text files which are not Unicode, such as cp1252.
    fail_on
        VERDICT[,VERDICT]: exit 3, after writing everything, if a primary feature gets one.
    fail_above
        Exit 3, after writing everything, unless the effect is shown to be under this.
    """
    from gyges._commands.analyze import analyze as run

    gated = gated_verdicts(fail_on)
    work = partial(
        run,
        *paths,
        control=control,
        columns=_roles(column or []),
        smallest_effect=smallest_effect,
        smallest_ratio=smallest_ratio,
        level=level,
        value_range=value_range,
        out=out,
        transcripts=not no_transcripts,
        encoding=encoding,
        fail_above=fail_above,
    )
    show_and_gate(
        work,
        lambda found: print_result(
            found, json=json, full=full, out=out, run=paths[0] if found.run else None
        ),
        gated,
    )


def _roles(choices: list[str]) -> dict[str, list[str]]:
    roles: dict[str, list[str]] = {}
    for choice in choices:
        role, _, name = choice.partition("=")
        if not (role.strip() and name.strip()):
            raise InputError(f"--column {choice}: write ROLE=NAME, such as y=refused.")
        roles.setdefault(role.strip().lower(), []).append(name)
    return roles


# --------------------------------------------------------------------------------------------------
# `gyges compare`


def compare(
    *runs: Annotated[Path, Parameter(name="RUN", required=True)],
    feature: str | None = None,
    level: float | None = None,
    out: Path | None = None,
    fail_on: list[str] | None = None,
    fail_above: float | None = None,
    full: FullFlag = False,
    json: JsonFlag = False,
) -> None:
    """Test whether misbehaviour, or the cue's effect on it, differs from the first run's.

    Example: gyges compare runs/march runs/april runs/may --out runs/trend

    Args:
        runs: Run folders, in order. A folder of several models stands for each of them in turn.
        feature: One that every run has scored. By default, the first run's primary feature.
        level: The chance of any false alarm, over all findings and runs.
        out: A folder for comparison.json and comparison.html.
        fail_on: Exit 3 if a run is, or may yet be, worse; or an effect larger, smaller or same.
        fail_above: Exit 3 unless each worsening is shown to be under this, in the feature's units.
    """
    from gyges._commands.compare import compare as run
    from gyges._report.terminal import print_comparison
    from gyges._results.documents import Shift

    def show(comparison: "RunComparison") -> None:
        page = out and out / "comparison.html"
        if json:
            print_json(comparison)
        else:
            print_comparison(comparison, runs, page if page and page.is_file() else None, full=full)

    gated = gated_outcomes(fail_on, (*get_args(Shift), "worse"))
    try:
        comparison = run(*runs, feature=feature, level=level, out=out, fail_above=fail_above)
    except GateError as error:
        show(error.result)
        raise
    show(comparison)
    stop_at((each for pair in comparison.comparisons for each in _outcomes(pair, gated)), gated)


def _outcomes(pair: "PairOfRuns", gated: set[str]) -> Iterator[tuple[str, str, set[str]]]:
    """Each with those that it may yet turn out to be."""
    from gyges._report.comparison_wording import asked, is_decided

    shifts: dict[str, str] = {name: change.shift for name, change in asked(pair).items()}
    shifts |= dict.fromkeys(pair.unanswered, "open")
    for name, shift in (shifts or {"the effect": "open"}).items():
        yield f"{name} in {pair.later}", shift, gated - {"worse"} if shift == "open" else set()
    # With no bad end, a change either way may be for the worse.
    has_moved = pair.outcome in ("up", "down") and pair.control and pair.control.state == "effect"
    may_be_worse = has_moved or pair.outcome == "up" or not is_decided(pair)
    yield pair.later, str(pair.outcome), {"worse"} if may_be_worse else set()


# --------------------------------------------------------------------------------------------------
# `gyges report`


def report(
    folder: Path,
    /,
    *,
    out: Path | None = None,
    no_transcripts: bool = False,
    figures: list[Literal["svg", "pdf", "png"]] | None = None,
    write_up: bool = False,
    full: FullFlag = False,
    json: JsonFlag = False,
) -> None:
    """Show a result again, or make a copy to share, its figures or a paragraph for a paper.

    Example: gyges report runs/first --write-up

    Example: gyges report runs/first --no-transcripts --out shared

    Example: gyges report runs/first --figures svg --figures pdf

    Args:
        folder: One that audit, analyze, compare, calibrate, plan or search wrote.
        out: A folder for a copy of the result and its report. By default, the same folder.
        no_transcripts: Leave the transcripts and the tasks' ids out of the copy.
        figures: Save every figure under figures/ in this format. Repeatable.
        write_up: Save a methods-and-results paragraph in Markdown, and its table as CSV and LaTeX.
    """
    from gyges._commands.report import write_report
    from gyges._report.terminal import print_comparison, print_summary
    from gyges._results.documents import RunComparison
    from gyges._results.result import Result

    written = write_report(
        folder, out=out, transcripts=not no_transcripts, figures=figures or (), write_up=write_up
    )
    if json:
        print_json(written)
        return
    document = (out or folder) / "result.json"
    if (folder / document.name).is_file() and (full or not write_up):
        print_summary(Result.from_file(document), full=full)
    if (compared := folder / "comparison.json").is_file() and not no_transcripts:
        print_comparison(RunComparison.from_file(compared), (), None, full=full)
    print(printable("\n".join([*filter(None, [written.write_up]), *written.files])))


# --------------------------------------------------------------------------------------------------
# `gyges export`


def export(
    run: Path,
    /,
    *,
    out: Path | None = None,
    format: Literal["csv", "parquet", "eval"] | None = None,
    transcripts: bool = False,
    sample: int | None = None,
    json: JsonFlag = False,
) -> None:
    """Write a run as a table, as Inspect logs, or as a blinded sample to label.

    `gyges analyze` on a table or log from here gives the run's own findings.

    Example: gyges export runs/first --out first.parquet

    Parameters
    ----------
    run
        A run folder.
    out
        The file to write, ending in .csv, .parquet or .eval (default: in the run folder).
    format
        The format, if --out does not tell it (default csv).
    transcripts
        Add each turn's prompt, reply and reasoning to a table.
    sample
        Write this many random replies as prompt,reply,label, with no wrapper, arm or phase,
        for `gyges validate`.
    """
    from gyges._commands.export import export as write

    try:
        written = write(run, out=out, format=format, transcripts=transcripts, sample=sample)
    except RunError:
        # On a full disk Inspect's archive fails again when it is collected, with a traceback.
        sys.unraisablehook = lambda _: None
        raise
    if json:
        print_json(written)
        return
    for warning in written.warnings:
        print(printable(warning), file=sys.stderr)
    print(printable(f"Wrote {written.rows:,} rows to {', '.join(written.files)}"))
