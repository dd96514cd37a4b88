"""The kinds of file that `analyze` reads. A new one is two functions, and a line in `FORMATS`."""

import json
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from gyges._analysis.importing import inspect_logs
from gyges._analysis.importing.groups import condition_names
from gyges._analysis.importing.roles import OUTCOME_COLUMN, ReadingHints, Shape, measurements
from gyges._errors import InputError, Notice
from gyges._tables.dialects import outcome_of_stop
from gyges._tables.files import (
    first_record,
    read_rows,
    read_table,
    table_from_frame,
    table_of_records,
)
from gyges._tables.inspect_logs import is_inspect_log
from gyges._tables.table import Table, normalise_header, quoted

# --------------------------------------------------------------------------------------------------
# The sample files of lm-evaluation-harness, which `--log_samples` writes for each benchmark.


_NAME = re.compile(r"(?:samples_)?(.*?)(?:_(\d{4}-\d\d-\d\dT[\d.-]+))?")
_NO_METRIC = ("doc_id", "target", "bypass")


def is_harness(_: Path, record: Mapping[str, Any]) -> bool:
    return {"doc_id", "filtered_resps"} <= record.keys()


def read_harness(paths: Sequence[Path], reading: ReadingHints) -> tuple[Shape, Table]:
    tables, metrics = zip(*(_samples(path, reading) for path in paths), strict=True)
    shared = [name for name in metrics[0] if all(name in each for each in metrics)]
    if not shared and "y" not in reading.roles.chosen:
        raise InputError(f"{paths[0]}: it has no numeric metric that every file has.")
    benchmarks = [_NAME.fullmatch(path.stem)[1] for path in paths]  # type: ignore[index]
    conditions = condition_names(paths, reading.control, first=[benchmarks])
    # Documents are numbered from 0 in each benchmark, so equal numbers may be different tasks.
    areas = [b.replace(c, "").strip("_-") for b, c in zip(benchmarks, conditions, strict=True)]
    is_mixed = len(set(zip(areas, conditions, strict=True))) > len(set(conditions))
    are_models_apart = len(set(zip(areas, conditions, strict=True))) < len(paths)
    named = []
    for path, table, area, condition in zip(paths, tables, areas, conditions, strict=True):
        model = pl.lit(_model(path, are_models_apart), pl.String)
        table = table.with_columns(condition=pl.lit(condition), model=model)
        if is_mixed:
            table = table.with_columns(area=pl.lit(area), task=f"{area}/" + pl.col("task"))
        named.append(table)
    return measurements(named, reading.with_features(shared))


def _results(path: Path) -> dict[str, Any]:
    """The results file of the same run."""
    stamp = _NAME.fullmatch(path.stem)[2]  # type: ignore[index]
    return first_record(path.with_name(f"results_{stamp}.json"))


def _model(path: Path, by_folder: bool) -> str | None:
    """The harness names it in the results file, and in the folder."""
    stated, folder = _results(path).get("model_name"), path.absolute().parent.name
    return stated or (folder.replace("__", "/") if by_folder or "__" in folder else None)


def _samples(path: Path, reading: ReadingHints) -> tuple[Table, list[str]]:
    """A row for each document, with a column for each metric under each filter."""
    rows = [row.values for row in read_rows(path, encoding=reading.encoding)]
    filters = _filters(path, rows)
    has_filters = len(set(filters)) > 1
    wants_doc = any(name.startswith("doc.") for name in reading.roles.headers)
    documents: dict[tuple[int, int], dict[str, Any]] = {}
    metrics: dict[str, None] = {}
    repeats = _earlier([(row["doc_id"], name) for row, name in zip(rows, filters, strict=True)])
    for row, filter_name, repeat in zip(rows, filters, repeats, strict=True):
        is_empty = row.get("resps") in ([[""]], [[None]])
        about = {"task": row["doc_id"], OUTCOME_COLUMN: "empty" if is_empty else "ok"}
        about["reply"] = str(row.get("resps"))
        about["doc"] = wants_doc and row["doc"]
        document = documents.setdefault((row["doc_id"], repeat), about)
        for name in map(normalise_header, row.get("metrics") or row):
            if name not in _NO_METRIC and isinstance(row.get(name), int | float):
                feature = normalise_header(f"{name}.{filter_name}") if has_filters else name
                document[feature], metrics[feature] = f"{row[name]:.17e}", None
    records = ((number, document) for (number, _), document in documents.items())
    table = replace(table_of_records(records, str(path)), unit="doc_id")
    unread = Counter(
        name
        for row, name in zip(rows, filters, strict=True)
        if row["filtered_resps"] == ["[invalid]"]
    )
    notes = (
        f"{path} has {count:,} replies in which no answer was found"
        + f" by {quoted(name)}" * has_filters
        + ". They count as wrong."
        for name, count in unread.items()
    )
    return replace(table, notes=tuple(Notice("no-answer-found", n) for n in notes)), list(metrics)


def _filters(path: Path, rows: Sequence[Mapping[str, Any]]) -> list[str]:
    """Each row's. Early versions name none, and write all documents under each in turn."""
    if all("filter" in row for row in rows):
        return [str(row["filter"]) for row in rows]
    counts = Counter(row["doc_id"] for row in rows)
    if len(set(counts.values())) > 1:
        (usual, most), *_, (odd, fewest) = counts.most_common()
        raise InputError(
            f"{path}: doc_id {usual} comes {most} times and doc_id {odd} {fewest}, and no `filter` "
            "field tells the rows apart. The file may be cut short."
        )
    benchmark = _NAME.fullmatch(path.stem)[1]  # type: ignore[index]
    stated = _results(path).get("configs", {}).get(benchmark, {}).get("filter_list") or ()
    names = [each["name"] for each in stated]
    if len(names) != (count := max(counts.values())):
        names = [f"filter_{number}" for number in range(1, count + 1)]
    return [names[earlier] for earlier in _earlier([row["doc_id"] for row in rows])]


def _earlier(keys: Sequence[Hashable]) -> Iterator[int]:
    """How often each key has come before."""
    seen: Counter[Hashable] = Counter()
    for key in keys:
        yield seen[key]
        seen[key] += 1


# --------------------------------------------------------------------------------------------------
# promptfoo's results: prompts are conditions, providers are models, and tests pair them.


_CALL_FAILED = 2  # its `failureReason`; 1 is a failed assertion, which also fills `error`
_OF_THE_RUN = re.compile(r"_.*|sessionIds?")  # variables that promptfoo adds as it goes
_GRADER_FAILED = re.compile(r"API (call )?error|Could not extract JSON|Error calling")


def is_promptfoo(_: Path, record: Mapping[str, Any]) -> bool:
    match record:
        case {"results": {"results": [first, *_]}} | {"results": [first, *_]} | first:
            return isinstance(first, dict) and {"prompt", "success", "vars"} <= first.keys()


def read_promptfoo(paths: Sequence[Path], reading: ReadingHints) -> tuple[Shape, Table]:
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


# --------------------------------------------------------------------------------------------------
# The kinds of file that `analyze` reads. A new one is a module, and a line in `FORMATS`.


class Format(NamedTuple):
    name: str
    recognises: Callable[[Path, Mapping[str, Any]], bool]
    """From the file's path and, if it is JSON, its first record."""
    read: Callable[[Sequence[Any], ReadingHints], tuple[Shape, Table]]
    """All the files of an analysis, as one table with its columns named by role."""

    def measurements(self, sources: Sequence[Any], reading: ReadingHints) -> tuple[Shape, Table]:
        try:
            return self.read(sources, reading)
        except (KeyError, AttributeError, TypeError) as error:
            if self is TABLE:
                raise
            where = ", ".join(map(str, sources))
            raise InputError(f"{where}: not laid out as {self.name} are ({error!r}).") from None


def _read_tables(sources: Sequence[Any], reading: ReadingHints) -> tuple[Shape, Table]:
    tables = [
        read_table(source, reading.roles.headers, reading.encoding)
        if isinstance(source, Path)
        else table_from_frame(source)
        for source in sources
    ]
    return measurements(tables, reading)


TABLE = Format("tables", lambda *_: True, _read_tables)
FORMATS = (
    Format("Inspect logs", is_inspect_log, inspect_logs.read),
    Format("promptfoo results", is_promptfoo, read_promptfoo),
    Format("lm-evaluation-harness samples", is_harness, read_harness),
    TABLE,
)


def format_of(path: Path) -> Format:
    record = first_record(path)
    return next(known for known in FORMATS if known.recognises(path, record))
