"""What every command shares: the `--json` flag and the two output streams."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

if TYPE_CHECKING:
    from pydantic import BaseModel

    from gyges.results.result import Result

JsonFlag = Annotated[
    bool, Parameter(name="--json", help="Print one JSON document, and nothing else.")
]


def print_json(record: "BaseModel") -> None:
    sys.stdout.write(record.model_dump_json(indent=2) + "\n")


def print_result(result: "Result", *, json: bool, out: Path | None) -> None:
    """`out` is the folder that the result was written to."""
    if json:
        print_json(result)
        return
    from gyges.report.terminal import print_summary

    report = out and out / "report.html"
    print_summary(result, report if report and report.is_file() else None)
