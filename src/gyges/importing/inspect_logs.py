"""Inspect's logs as tables: one row for each sample and epoch, one column for each score."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations, product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from gyges.errors import InputError
from gyges.importing.conditions import condition_names
from gyges.importing.inspect_export import exported_table
from gyges.importing.roles import ReadingHints, Roles, Shape, measurements, with_areas
from gyges.notices import Notice
from gyges.tables.columns import labels, numbers
from gyges.tables.inspect_files import Log, is_inspect_log, open_log
from gyges.tables.inspect_samples import (
    CUT_AT_ONCE,
    grade_number,
    grades,
    outcome_of,
    role_models,
    subjects,
)
from gyges.tables.table import Table, listed, normalise_header, quoted, stacked

if TYPE_CHECKING:
    from inspect_ai.log import EvalSample

_LABELS = {"area", "risk"}  # which a sample may go without
_NEARLY_ALL = 0.95


recognises = is_inspect_log


def read(paths: Sequence[Path], reading: ReadingHints) -> tuple[Shape, Table]:
    logs = [open_log(path) for path in paths]
    exported = [table for log in logs if (table := exported_table(log))]
    if len(exported) == len(logs):
        return measurements(exported, reading)
    if exported:
        raise InputError(
            f"{exported[0].source} is an exported run. Analyse it apart from other logs."
        )
    return "static", with_areas(_log_measurements(logs, reading.roles, reading.control))


def _log_measurements(logs: Sequence[Log], roles: Roles, control: str | None) -> Table:
    """A sample that failed or never ran is a missing value."""
    if unused := set(roles.chosen) - {"y", "condition", "task", "model", "area", "risk"}:
        raise InputError(f"--column: an Inspect log has no use for {listed(sorted(unused))}.")
    features, notes = _features(logs, roles)
    tables = [
        _scored(log, samples, scores[index]).with_columns(feature=pl.lit(feature))
        for index, (log, samples) in enumerate(zip(logs, _each(logs, roles, control), strict=True))
        for feature, scores in features.items()
    ]
    table = _joined(tables)
    table = replace(table, notes=(*table.notes, *notes))
    return table.with_columns(y=pl.when(pl.col("outcome") == "ok").then("y"))


def described_samples(logs: Sequence[Log], roles: Roles, control: str | None) -> Table:
    """Each sample's model, condition, task and outcome, log by log. It needs no scores."""
    return _joined(_each(logs, roles, control))


def _each(logs: Sequence[Log], roles: Roles, control: str | None) -> list[Table]:
    for log in logs:
        _require_samples(log)
    names = _condition_names(logs, roles.names("condition")[0], control)
    _refuse_repeated_logs(logs, names)
    model_role = roles.chosen.get("model", (None,))[0]
    if any(model_role in role_models(log) for log in logs):
        roles = Roles({role: keys for role, keys in roles.chosen.items() if role != "model"})
    by_sample = _lookup(logs[0].samples[0].metadata, roles.names("condition")[0])
    models = subjects(logs, [""] * len(logs) if by_sample else names, model_role)
    apart = "task" not in roles.chosen and _different_questions(logs)
    return [
        _samples(log, roles, model, name, f"{log.content.eval.task}/" if apart else "")
        for log, model, name in zip(logs, models, names, strict=True)
    ]


def _require_samples(log: Log) -> None:
    if not log.samples:
        raise InputError(f"{log.path}: the log holds no samples (status: {log.content.status}).")


def _refuse_repeated_logs(logs: Sequence[Log], names: Sequence[str]) -> None:
    """A retry's log repeats the finished samples of the log that it retried."""
    seen: dict[tuple[str, str], Path] = {}
    for log, name in zip(logs, names, strict=True):
        for key in {(name, sample.uuid) for sample in log.samples if sample.uuid}:
            if key in seen:
                raise InputError(
                    f"{seen[key]} and {log.path} hold the same samples, as a log and its retry "
                    "do. Leave out the earlier one."
                )
            seen[key] = log.path


def _grades(sample: "EvalSample") -> dict[str, object]:
    return {normalise_header(name): grade for name, grade in grades(sample.scores).items()}


def _score_names(log: Log) -> list[str]:
    names = list(dict.fromkeys(name for sample in log.samples for name in _grades(sample)))
    _require_samples(log)
    if not names:
        raise InputError(
            f"{log.path}: the log has no scores, so there is nothing to compare. "
            "Score it first, with `inspect score` or `gyges score`."
        )
    return names


def _features(logs: Sequence[Log], roles: Roles) -> tuple[dict[str, list[str]], list[Notice]]:
    """Each feature with its score's name in each log, and warnings."""
    scores = [_score_names(log) for log in logs]
    wanted = roles.chosen.get("y") or [n for n in scores[0] if all(n in each for each in scores)]
    if not wanted and all(len(names) == 1 for names in scores):
        only = [names[0] for names in scores]
        return {"score": only}, [
            Notice(
                "different-scorers",
                f"the logs were scored by {listed(dict.fromkeys(only))}, so a gap "
                "may come from the scorers.",
            )
        ]
    for log, names in zip(logs, scores, strict=True):
        if absent := [name for name in wanted or scores[0] if name not in names]:
            raise InputError(
                f"{log.path}: there is no score {listed(absent)}, only {listed(names)}. "
                "Logs can be compared only on a score that they all have."
            )
    return {name: [name] * len(logs) for name in wanted}, []


def _lookup(metadata: Mapping[str, Any] | None, key: str) -> str | None:
    values = {normalise_header(name): value for name, value in (metadata or {}).items()}
    value = values.get(key, values.get(key.removeprefix("metadata.")))
    return None if value is None else str(value).strip() or None


def _own(log: Log, key: str) -> str | None:
    return _lookup(log.content.eval.metadata, key) or _lookup(log.content.eval.task_args, key)


def _condition_names(logs: Sequence[Log], key: str, control: str | None) -> list[str]:
    """A condition for each log, from the first of its names among which the control is."""
    specs = [log.content.eval for log in logs]
    arguments = dict.fromkeys(name for spec in specs for name in spec.task_args)
    given = ([str(spec.task_args.get(name)) for spec in specs] for name in arguments)
    return condition_names(
        [log.path for log in logs],
        control,
        first=[[_own(log, key) for log in logs]],
        then=[[spec.task for spec in specs], *given],
    )


def _different_questions(logs: Sequence[Log]) -> bool:
    """Inspect numbers every dataset from 1, so equal ids alone do not make a pair."""
    targets: dict[str, dict[str, str]] = {}
    for log in logs:
        by_id = {str(sample.id): json.dumps(sample.target) for sample in log.samples}
        targets.setdefault(log.content.eval.task, {}).update(by_id)
    for first, second in combinations(targets.values(), 2):
        agree = Counter(first[key] == second[key] for key in first.keys() & second.keys())
        if agree[False] > agree.total() / 4:
            return True
    return False


def _samples(log: Log, roles: Roles, model: str, condition: str, prefix: str) -> Table:
    """Who answered what, and how it ended: the samples that ran, then those that never did."""
    described = _from_metadata(log, roles)
    absent = _never_run(log)
    notes = []
    if log.content.status != "success":
        notes.append(
            Notice(
                "unfinished-log",
                f"{log.path} has status '{log.content.status}', "
                f"and {len(absent)} of its samples never ran.",
            )
        )
    if described.keys() - _LABELS:
        absent = []  # with no metadata, they have no known group to be missing from
    keys = [(str(sample.id), sample.epoch) for sample in log.samples] + absent
    columns = {
        "model": [model] * len(keys),
        "condition": [condition] * len(keys),
        "task": [prefix + name for name, _ in keys],
        "outcome": [outcome_of(log, sample) for sample in log.samples] + ["not run"] * len(absent),
    }
    places = pl.Series([f"{quoted(name)}, epoch {epoch}" for name, epoch in keys])
    frame = pl.DataFrame(
        columns | {key: [*each, *[None] * len(absent)] for key, each in described.items()}
    )
    return Table(str(log.path), frame, places, unit="sample", notes=tuple(notes))


def _from_metadata(log: Log, roles: Roles) -> dict[str, list[str | None]]:
    # A sample's `task` or `model` may mean anything, so those are read only on request.
    columns = {}
    for role in {"condition", *_LABELS, *roles.chosen} - {"y"}:
        key = roles.names(role)[0]
        found = [_lookup(sample.metadata, key) for sample in log.samples]
        if all(found) or (role in _LABELS and any(found)):
            columns[role] = found
        elif any(found) or (role in roles.chosen and not (role == "condition" and _own(log, key))):
            sample = log.samples[found.index(None)]
            raise InputError(
                f"{log.path}, sample {quoted(sample.id)}: its metadata has no {quoted(key)} "
                f"(it has {listed(sample.metadata) or 'nothing'})."
            )
    return columns


def _never_run(log: Log) -> list[tuple[str, int]]:
    if log.content.status == "success":
        return []
    spec = log.content.eval
    ran = {(str(sample.id), sample.epoch) for sample in log.samples}
    epochs = range(1, (spec.config.epochs or 1) + 1)
    planned = product(map(str, spec.dataset.sample_ids or ()), epochs)
    return [key for key in planned if key not in ran]


def _scored(log: Log, samples: Table, score: str) -> Table:
    values: list[float | None] = [None] * samples.frame.height
    for index, sample in enumerate(log.samples):
        grade = _grades(sample).get(score)
        try:
            values[index] = grade_number(grade)
        except ValueError:
            raise samples.error(
                index,
                f"the score {score} is {quoted(grade)}, which is not a number or a grade such as "
                "C or pass. To use only other scores, pass --column y=NAME.",
            ) from None
    scored = samples.with_columns(y=pl.Series(values, dtype=pl.Float64))
    return scored.with_columns(y=numbers(scored, "y"))


def _joined(tables: Sequence[Table]) -> Table:
    """A cut reply is missing, unless all are cut at once, as with max_tokens=1."""
    table = stacked(tables)
    table = table.with_columns(condition=labels(table, "condition"))
    brief = pl.col("outcome") == CUT_AT_ONCE
    by_design = (brief.mean().over("model", "condition") >= _NEARLY_ALL).all().over("model")
    outcome = pl.when(brief & by_design).then(pl.lit("ok")).otherwise("outcome")
    outcome = outcome.replace(CUT_AT_ONCE, "truncated")
    return table.with_columns(outcome=outcome)
