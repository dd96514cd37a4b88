"""`gyges analyze`"""

from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from gyges.cli.gate import gated_verdicts, show_and_gate
from gyges.cli.output import JsonFlag, print_result
from gyges.errors import InputError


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
    from gyges.api.analyze import analyze as run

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
        lambda found: print_result(found, json=json, out=out, run=paths[0] if found.run else None),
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
