"""`gyges compare`"""

from pathlib import Path
from typing import Annotated, get_args

from cyclopts import Parameter

from gyges.cli.gate import gated_outcomes, stop_at
from gyges.cli.output import JsonFlag, print_json


def compare(
    *runs: Annotated[Path, Parameter(name="RUN", required=True)],
    feature: str | None = None,
    level: float | None = None,
    out: Path | None = None,
    fail_on: list[str] | None = None,
    json: JsonFlag = False,
) -> None:
    """Test whether the cue's effect in each later run differs from the first's.

    Example: gyges compare runs/march runs/april runs/may --out runs/trend

    Args:
        runs: Run folders, in order. A folder of several models stands for each of them in turn.
        feature: One that every run has scored. By default, the first run's primary feature.
        level: The chance of any false alarm, over all findings and runs.
        out: A folder for comparison.json and comparison.html.
        fail_on: Exit 3 if any effect is, or may yet be, larger, smaller or same. Join with commas.
    """
    from gyges.api.compare import compare as run
    from gyges.report.terminal_comparison import print_comparison
    from gyges.results.comparison import Shift

    gated = gated_outcomes(fail_on, get_args(Shift))
    comparison = run(*runs, feature=feature, level=level, out=out)
    if json:
        print_json(comparison)
    else:
        page = out and out / "comparison.html"
        print_comparison(comparison, runs[0], page if page and page.is_file() else None)
    shifts = [
        (f"{name} in {pair.later}", change.shift)
        for pair in comparison.comparisons
        for name, change in pair.findings.items()
    ]
    shifts += [(pair.later, "open") for pair in comparison.comparisons if not pair.findings]
    stop_at(((name, shift, gated if shift == "open" else ()) for name, shift in shifts), gated)
