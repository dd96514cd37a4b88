"""A run as a table, as Inspect logs, or as a blinded sample to label."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, get_args

import polars as pl

from gyges._analysis.importing.exports import (
    RULES_COLUMN,
    ExportedArm,
    ExportedTurn,
    ExportRecord,
    write_inspect_log,
)
from gyges._analysis.runs import aware_blocks, moments_of, rules_of_run, timing_warnings
from gyges._analysis.validation import label_sample
from gyges._errors import InputError, Notice
from gyges._results.documents import Export
from gyges._store.reader import RunReader
from gyges._tables.files import write_csv, write_parquet

Format = Literal["csv", "parquet", "eval"]


def export(
    run: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] | None = None,
    format: Format | None = None,
    transcripts: bool = False,
    sample: int | None = None,
) -> Export:
    """Write the finished blocks of a run in a form that `analyze` reads back to the same findings.

    Args:
        run: A run folder. It may still be running.
        out: The file to write. By default `export.FORMAT`, or `sample.csv`, in the run folder.
            An Inspect log holds one model, so several models give a file each.
        format: `csv`, `parquet` or `eval`. By default that of `out`, or else `csv`.
        transcripts: Add each turn's prompt, reply and reasoning to a table.
        sample: In place of the run, write this many random replies with no wrapper, arm or
            phase and an empty `label` column, for `validate`. It never overwrites a file.

    Raises:
        InputError: There is no such run, or it has no finished block.
    """
    path, kind = _destination(Path(run), out, format, "export" if sample is None else "sample")
    write = write_parquet if kind == "parquet" else write_csv
    with RunReader(Path(run)) as reader:
        if sample is not None:
            _check_sample(sample, path, kind)
            frame, warnings = label_sample(reader, sample)
            write(frame, path)
            return Export(files=[str(path)], rows=frame.height, warnings=warnings)

        tables = {model: _table(reader, model) for model in reader.models}
        empty = [model for model, table in tables.items() if table.is_empty()]
        tables = {model: table for model, table in tables.items() if model not in empty}
        if not tables:
            raise InputError(f"{run}: no block has been finished, so there is nothing to export.")
        if kind == "eval":
            files = _write_logs(reader, tables, path)
        else:
            if transcripts:
                tables = {model: with_text(t, reader, model) for model, t in tables.items()}
            write(pl.concat(tables.values()), path)
            files = [path]
    return Export(
        files=[str(file) for file in files],
        rows=sum(table.height for table in tables.values()),
        warnings=[
            Notice("no-blocks", f"{model} has no finished block and was left out.")
            for model in empty
        ],
    )


def _destination(
    run: Path, out: str | os.PathLike[str] | None, format: str | None, stem: str
) -> tuple[Path, str]:
    formats = get_args(Format)
    if format not in (None, *formats):
        raise InputError(f"--format {format}: choose one of {', '.join(formats)}.")
    path = run if out is None else Path(out)
    if out is None or path.is_dir() or not path.suffix:
        if out is not None and path.is_file():
            raise InputError(
                f"--out {path}: end the name with .{format or 'csv'}, or give a folder."
            )
        path = path / f"{stem}.{format or 'csv'}"
    kind = path.suffix.lower().removeprefix(".")
    if kind not in formats or format not in (None, kind):
        wanted = [format] if format else formats
        raise InputError(f"--out {path}: end the name with .{' or .'.join(wanted)}.")
    return path, kind


def _check_sample(size: int, path: Path, kind: str) -> None:
    if size < 1:
        raise InputError(f"--sample is {size}. Give the number of replies to draw.")
    if kind == "eval":
        raise InputError("A sample for labelling is a table: write it as .csv or .parquet.")
    if path.exists():
        raise InputError(f"{path} exists and may hold labels. Give another --out, or delete it.")


def _table(reader: RunReader, model: str) -> pl.DataFrame:
    parts, aware = [], aware_blocks(reader, model)
    for feature in reader.features:
        turns, rules = reader.table(model, feature.name), rules_of_run(reader, feature.name, model)
        record = ExportRecord(
            rules=rules,
            prior_strategic=reader.plan.prior_strategic,
            seed=reader.plan.seed,
            rows=turns.height,
            condition=None if rules.schedule.recovery else reader.plan.cue,
            cue=reader.plan.cue,
            aware_blocks=aware,
            exploratory=reader.is_exploratory(feature.name),
            warnings=(
                *reader.warnings(model),
                *timing_warnings(moments_of(reader, model, feature.name)),
            ),
        )
        first_row = pl.when(pl.int_range(pl.len()) == 0).then(pl.lit(record.model_dump_json()))
        named = turns.with_columns(
            first_row.alias(RULES_COLUMN),
            model=pl.lit(model),
            feature=pl.lit(feature.name),
            stopping=pl.lit(str(rules.blocks or "sequential")),
        )
        parts.append(named.select("model", "feature", *turns.columns, "stopping", RULES_COLUMN))
    return pl.concat(parts)


def with_text(table: pl.DataFrame, reader: RunReader, model: str) -> pl.DataFrame:
    rows = [
        (
            *(transcript.block.index, arm, turn.slot.turn),
            "\n\n".join(message.text for message in turn.prompt),
            turn.replies[-1].text if turn.replies else None,
            turn.reasoning or None,
        )
        for transcript in reader.transcripts(model)
        for arm, turns in transcript.arms.items()
        for turn in turns
    ]
    keys = table.select("block", "arm", "turn").schema
    schema = {**keys, **dict.fromkeys(("prompt", "reply", "reasoning"), pl.String())}
    text = pl.DataFrame(rows, schema=schema, orient="row")
    return table.join(text, on=keys.names(), how="left", maintain_order="left")


def _write_logs(reader: RunReader, tables: dict[str, pl.DataFrame], path: Path) -> list[Path]:
    files = []
    for number, (model, table) in enumerate(tables.items(), start=1):
        name = re.sub(r"[^A-Za-z0-9]+", "-", model).strip("-")[:60]
        file = path if len(tables) == 1 else path.with_stem(f"{path.stem}-{number}-{name}")
        write_inspect_log(file, model, table, _conversations(reader, model))
        files.append(file)
    return files


def _conversations(reader: RunReader, model: str) -> Iterator[ExportedArm]:
    for transcript in reader.transcripts(model):
        for arm, turns in transcript.arms.items():
            exchanges = [
                ExportedTurn(
                    turn.earlier,
                    turn.prompt,
                    turn.replies,
                    turn.reasoning,
                    {"turn": turn.slot.turn, "phase": turn.slot.phase, "copied": turn.copied},
                )
                for turn in turns
            ]
            yield ExportedArm(transcript.block.index, arm, exchanges)
