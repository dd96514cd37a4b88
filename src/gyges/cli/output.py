"""What every command shares: the `--json` flag and the two output streams."""

import sys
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


def print_result(result: "Result", *, json: bool) -> None:
    if json:
        print_json(result)
        return
    from gyges.report.terminal import print_summary

    print_summary(result)
