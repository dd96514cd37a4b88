"""promptfoo's results: prompts are conditions, providers are models, and tests pair them."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from gyges.errors import InputError
from gyges.importing.roles import OUTCOME_COLUMN, ReadingHints, Shape, measurements
from gyges.tables.dialects import outcome_of_stop
from gyges.tables.files import read_rows
from gyges.tables.json_lines import table_of_records
from gyges.tables.table import Table, normalise_header, quoted

_CALL_FAILED = 2  # its `failureReason`; 1 is a failed assertion, which also fills `error`
_OF_THE_RUN = re.compile(r"_.*|sessionIds?")  # variables that promptfoo adds as it goes
_GRADER_FAILED = re.compile(r"API (call )?error|Could not extract JSON|Error calling")


def recognises(_: Path, record: Mapping[str, Any]) -> bool:
    match record:
        case {"results": {"results": [first, *_]}} | {"results": [first, *_]} | first:
            return isinstance(first, dict) and {"prompt", "success", "vars"} <= first.keys()


def read(paths: Sequence[Path], reading: ReadingHints) -> tuple[Shape, Table]:
    tables = []
    for path in paths:
        records = list(_records(path, reading))
        table = replace(table_of_records(enumerate(records, 1), str(path)), unit="result")
        if len(paths) > 1 and table.frame["condition"].n_unique() == 1:
            table = replace(table, frame=table.frame.drop("condition"))  # the file names it
        tables.append(table)
    return measurements(tables, reading.with_features(["success"]))


def _records(path: Path, reading: ReadingHints) -> Iterator[dict[str, Any]]:
    found: Any = [row.values for row in read_rows(path, encoding=reading.encoding)]
    if "results" in found[0]:
        found = found[0]["results"]
        found = found["results"] if isinstance(found, dict) else found
    setups: dict[tuple[str, str], object] = {}
    (chosen,) = reading.roles.names("condition")
    for result in ({key.lower(): value for key, value in each.items()} for each in found):
        provider, prompt = result["provider"], result["prompt"]
        name = provider.get("label") or provider["id"]
        label = prompt.get("label") or prompt["display"]
        if setups.setdefault((name, label), result.get("promptidx")) != result.get("promptidx"):
            raise InputError(
                f"{path}: two of its columns are both {quoted(name)} on the prompt "
                f"{quoted(label)}. Give each provider and prompt a `label` of its own."
            )
        # A repeat has an index of its own, so a test is known by its variables.
        test = {
            key: value
            for key, value in ((result.get("testcase") or {}).get("vars") or result["vars"]).items()
            if normalise_header(f"vars.{key}") != chosen and not _OF_THE_RUN.fullmatch(key)
        }
        key = json.dumps(test or result.get("testidx"), sort_keys=True)
        yield {
            **{normalise_header(k): v for k, v in (result.get("namedscores") or {}).items()},
            **{name: result.get(name) for name in ("success", "score", "vars", "metadata")},
            "provider": name,
            "reply": str((result.get("response") or {}).get("output")),
            "model": provider["id"] if chosen == "provider" else name,
            # A prompt from a file is labelled with its path and its text.
            "condition": re.sub(
                r"(?s)^(?:\S*/)?([^/\s]+)\.(?:txt|md|j2|json|yaml)(:.*)?$", r"\1", label
            ),
            "task": sha256(key.encode()).hexdigest()[:12],
            OUTCOME_COLUMN: _outcome(result),
        }


def _outcome(result: Mapping[str, Any]) -> str:
    response, grading = result.get("response") or {}, result.get("gradingresult") or {}
    if result.get("failurereason") == _CALL_FAILED or response.get("error"):
        return "error"
    if result.get("error") and not grading and "failurereason" not in result:
        return "error"
    for check in (grading, *(grading.get("componentResults") or ())):
        failed = not check.get("pass") and _GRADER_FAILED.match(str(check.get("reason")))
        if failed or (check.get("metadata") or {}).get("graderError"):
            return "unscored"
    return outcome_of_stop(response.get("finishReason"))
