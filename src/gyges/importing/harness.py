"""The sample files of lm-evaluation-harness, which `--log_samples` writes for each benchmark."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from gyges.errors import InputError
from gyges.importing.conditions import condition_names
from gyges.importing.roles import OUTCOME_COLUMN, ReadingHints, Shape, measurements
from gyges.notices import Notice
from gyges.tables.files import read_rows
from gyges.tables.json_lines import first_record, table_of_records
from gyges.tables.table import Table, normalise_header, quoted

_NAME = re.compile(r"(?:samples_)?(.*?)(?:_(\d{4}-\d\d-\d\dT[\d.-]+))?")
_NO_METRIC = ("doc_id", "target", "bypass")


def recognises(_: Path, record: Mapping[str, Any]) -> bool:
    return {"doc_id", "filtered_resps"} <= record.keys()


def read(paths: Sequence[Path], reading: ReadingHints) -> tuple[Shape, Table]:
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
