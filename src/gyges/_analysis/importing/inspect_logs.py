"""Inspect's logs as a table: a row for each sample and epoch, or as the Task reduces its epochs."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from gyges._analysis.importing.exports import exported_table
from gyges._analysis.importing.groups import condition_names, control_keys, name_key
from gyges._analysis.importing.questions import Asked, task_names
from gyges._analysis.importing.roles import ReadingHints, Roles, Shape, measurements, with_areas
from gyges._analysis.importing.spare_columns import CLUE, with_units
from gyges._errors import InputError, Notice
from gyges._files import portable
from gyges._store.folder import is_run_folder
from gyges._subjects.redaction import public_url
from gyges._tables.columns import labels, numbers
from gyges._tables.conversations import task_flags
from gyges._tables.inspect_logs import (
    CUT_AT_ONCE,
    Log,
    grade_number,
    grades,
    latest_attempts,
    open_log,
    outcome_of,
    role_models,
    score_values,
    subjects,
)
from gyges._tables.table import Table, as_name, listed, normalise_header, quoted, stacked

if TYPE_CHECKING:
    from inspect_ai.log import EvalSample


# --------------------------------------------------------------------------------------------------
# A log's epochs as one value for each sample, by the reducer that its Task chose.


MEAN = "mean"

_BUILT_IN = re.compile(r"max|min|median|mode|majority|(at_least|pass_at|pass_k)_(\d+)")
_UNBIASED = re.compile(r"pass_(at|k)_\d+")  # whatever the number of epochs


def shared_reducers(logs: Sequence[Log]) -> tuple[list[str], list[Notice]]:
    """The best of ten beats the best of three by chance, so logs that differ get the mean."""
    configs = [log.content.eval.config for log in logs]
    named = [config.epochs_reducer or [MEAN] for config in configs]
    asked = list(dict.fromkeys(name for names in named for name in names))
    epochs = {config.epochs or 1 for config in configs}
    if epochs == {1} or asked == [MEAN]:
        return [MEAN], []
    usable = [
        name
        for name in asked
        if all(name in names for names in named)
        and (len(epochs) == 1 or name == MEAN or _UNBIASED.fullmatch(name))
        and (name == MEAN or _BUILT_IN.fullmatch(name) or all(_recorded(x, name) for x in logs))
    ]
    if not (unused := [name for name in asked if name not in (*usable, MEAN)]):
        return usable, []
    text = (
        f"the epoch reducer {listed(unused)} was not applied, since the logs differ in their "
        "reducers or epochs, or do not record its values."
    )
    return usable or [MEAN], [
        Notice("reducer-unused", text + " The mean was taken." * (not usable))
    ]


def reduced(table: Table, logs: Sequence[Log], scores: Sequence[str], reducer: str) -> Table:
    """`table` has the columns `log` and `id`, and `scores` names the score in each log."""
    if reducer == MEAN:
        return table
    keys = ["log", "id", "condition"]
    recorded = [_recorded(log, reducer) for log in logs]
    lost = pl.col("outcome").filter(pl.col("outcome") != "ok").first()
    samples = table.frame.group_by(keys, maintain_order=True).agg("y", lost=lost)
    ends = min(0.0, *table.frame["y"].fill_null(0)), max(1.0, *table.frame["y"].fill_null(0))
    values = []
    for log, name, _, epochs, _ in samples.iter_rows():
        value = recorded[log].get((scores[log], name)) if None not in epochs else None
        values.append(_computed(reducer, epochs, ends) if value is None else value)
    first = table.where(table.frame.select(pl.struct(keys).is_first_distinct()).to_series())
    y = pl.Series(values, dtype=pl.Float64)
    outcome = samples["lost"].set(y.is_not_null(), None).fill_null("ok")
    return first.with_columns(y=y, outcome=outcome)


def _computed(reducer: str, epochs: list[float | None], ends: tuple[float, float]) -> float | None:
    """Missing, unless it is the same whatever the missing epochs would have been."""
    from inspect_ai import scorer

    if not (known := _BUILT_IN.fullmatch(reducer)):
        return None
    make = getattr(scorer, known[1] or f"{reducer}_score")
    reduce = make(int(known[2])) if known[1] else make()
    filled = ([scorer.Score(value=end if y is None else y) for y in epochs] for end in ends)
    low, high = (score_values({"y": reduce(scores)})["y"] for scores in filled)
    return low if low == high else None


def _recorded(log: Log, reducer: str) -> dict[tuple[str, str], float | None]:
    """Inspect's own values, by score and sample, which know a reducer's arguments too.

    None is taken from a log whose grades are words, since Inspect reads those as 0.
    """
    given = (grade for sample in log.samples for grade in grades(sample.scores).values())
    if any(isinstance(grade, str) and grade not in ("C", "I", "P", "N") for grade in given):
        return {}
    is_only = len(log.content.eval.config.epochs_reducer or ()) == 1
    return {
        (normalise_header(name), str(score.sample_id)): value
        for reduction in log.content.reductions or ()
        if reduction.reducer == reducer or (is_only and reduction.reducer is None)
        for score in reduction.samples
        for name, value in score_values({reduction.scorer: score}).items()
    }


# --------------------------------------------------------------------------------------------------
# Inspect's logs as tables: one row for each sample and epoch, one column for each score.


_LABELS = {"area", "risk"}  # which a sample may go without
_NEARLY_ALL = 0.95
_ORIGIN = ("log", "file", "id", "epoch", "cut_at_once")
_REPEATS = re.compile(r"seed|repeat|trial|^run|epoch")  # arguments that only number a repeat


def read(paths: Sequence[Path], reading: ReadingHints) -> tuple[Shape, Table]:
    logs = [open_log(path) for path in paths]
    exported = [table for log in logs if (table := exported_table(log))]
    if len(exported) == len(logs):
        return measurements(exported, reading)
    if exported:
        raise InputError(
            f"{exported[0].source} is an exported run. Analyse it apart from other logs."
        )
    table = with_areas(_log_measurements(logs, reading.roles, reading.control))
    return "static", with_units(table, reading.roles.chosen)


def _log_measurements(given: Sequence[Log], roles: Roles, control: str | None) -> Table:
    """A sample that failed or never ran is a missing value."""
    if unused := set(roles.chosen) - {"y", "condition", "task", "model", "area", "risk", "unit"}:
        raise InputError(f"--column: an Inspect log has no use for {listed(sorted(unused))}.")
    runs = _runs(given, roles, control)
    logs = [run.log for run in runs]
    features, notes = _features(logs, roles)
    reducers, unreduced = shared_reducers(logs)
    samples = _described(runs, roles, control)
    tables = []
    for feature, scores in features.items():
        scored = _scored(logs, samples, scores)
        for reducer in reducers:
            name = f"{feature}.{reducer}" if len(reducers) > 1 else feature
            tables.append(reduced(scored, logs, scores, reducer).with_columns(feature=pl.lit(name)))
    table = stacked(tables)
    table = replace(table, audit_with=tuple(_audit_flags(runs, roles, control)))
    table = replace(table, eval_name=", ".join(sorted({r.log.content.eval.task for r in runs})))
    return replace(table, frame=table.frame.drop(_ORIGIN), notes=(*table.notes, *notes, *unreduced))


def _audit_flags(
    runs: Sequence["_Evaluated"], roles: Roles, control: str | None
) -> Iterator[tuple[str, list[str]]]:
    """From each model's logs of the control condition. Their Tasks make a suite if they can."""
    plain = [run for run in runs if name_key(run.condition) in control_keys(control)] or runs
    by_model = defaultdict(list)
    for run in plain:
        ((model, role),) = subjects([run.log], [""], roles.chosen.get("model", (None,))[0])
        if not (
            model.startswith("gyges/") or any(map(is_run_folder, run.log.path.resolve().parents))
        ):
            by_model[model].append((task_flags(run.log, role), run.log, role))
    for model, own in by_model.items():
        (_, _, *others), first, role = own[0]
        alike = [(flags[1], log) for flags, log, _ in own if list(flags[2:]) == others]
        tasks, paths = dict.fromkeys(task for task, _ in alike), [log.path for _, log in alike]
        url = None if role else first.content.eval.model_base_url
        flags = ["--model", model, *(["--base-url", public_url(url)] if url else [])]
        flags += [word for task in tasks for word in ("--task", task)]
        logs = [word for path in paths for word in ("--from-logs", portable(path))]
        yield model, [*flags, *others, *logs]


def described_samples(logs: Sequence[Log], roles: Roles, control: str | None) -> Table:
    """Each sample's model, condition, task and outcome, and its origin. It needs no scores."""
    return _described(_runs(logs, roles, control), roles, control)


class _Evaluated(NamedTuple):
    """One evaluation, however many attempts it took."""

    log: Log
    condition: str
    files: list[str]
    """That of each of the log's samples."""


def _runs(logs: Sequence[Log], roles: Roles, control: str | None) -> list[_Evaluated]:
    """Each sample counts once, from the latest log of its condition that holds it."""
    attempts = latest_attempts(logs)
    names = _condition_names([own[0] for own in attempts], roles.names("condition")[0], control)
    runs: dict[int, _Evaluated] = {}
    finished: dict[tuple[str, str], set[str]] = {}
    counted: set[tuple[str, str | None]] = set()
    for place in sorted(range(len(names)), key=lambda n: attempts[n][0].recency, reverse=True):
        log, name = attempts[place][0], names[place]
        held = {
            (sample.epoch, str(sample.id)): (sample, str(attempt.path))
            for attempt in reversed(attempts[place])
            for sample in attempt.samples
        }
        rerun = finished.get((name, log.setup))
        planned = map(str, log.content.eval.dataset.sample_ids or (key[1] for key in held))
        if not log.is_finished and rerun is not None and rerun.issuperset(planned):
            continue  # it was run again from the start
        if not held:
            raise InputError(
                f"{log.path}: the log holds no samples (status: {log.content.status})."
            )
        if log.is_finished:
            finished.setdefault((name, log.setup), set()).update(key[1] for key in held)
        fresh = [each for each in held.values() if (name, each[0].uuid) not in counted]
        counted.update((name, sample.uuid) for sample, _ in fresh if sample.uuid)
        if fresh:
            content = log.content.model_copy(update={"samples": [sample for sample, _ in fresh]})
            runs[place] = _Evaluated(Log(log.path, content), name, [file for _, file in fresh])
    return [runs[place] for place in sorted(runs)]


def _described(runs: Sequence[_Evaluated], roles: Roles, control: str | None) -> Table:
    logs = [run.log for run in runs]
    model_role = roles.chosen.get("model", (None,))[0]
    if any(model_role in role_models(log) for log in logs):
        roles = Roles({role: keys for role, keys in roles.chosen.items() if role != "model"})
    by_sample = _lookup(logs[0].samples[0].metadata, roles.names("condition")[0])
    models = subjects(logs, ["" if by_sample else run.condition for run in runs], model_role)
    table = _joined(
        [
            _samples(run, roles, model).with_columns(log=pl.lit(place))
            for place, (run, (model, _)) in enumerate(zip(runs, models, strict=True))
        ]
    )
    return table if "task" in roles.chosen else _with_tasks(table, logs, control)


def _with_tasks(table: Table, logs: Sequence[Log], control: str | None) -> Table:
    questions = [{str(sample.id): _question(sample) for sample in log.samples} for log in logs]
    rows = table.frame.select("log", "model", "condition", "id").rows()
    datasets = _datasets(logs, {(log, model, condition) for log, model, condition, _ in rows})
    asked = [
        Asked(str(log), model, condition, datasets[log], name, *questions[log].get(name, ("", "")))
        for log, model, condition, name in rows
    ]
    tasks, areas = (
        pl.Series(names, dtype=pl.String) for names in zip(*task_names(asked, control), strict=True)
    )
    table = table.with_columns(task=tasks)
    if areas.is_null().all():
        return table
    if "area" in table.frame:
        areas = table.frame["area"].fill_null(areas)
    return table.with_columns(area=areas)


def _question(sample: "EvalSample") -> tuple[str, str]:
    given = sample.input
    texts = [given] if isinstance(given, str) else [message.text for message in given]
    return "\n".join([*texts, *sorted(sample.choices or ())]), json.dumps(sample.target)


def _datasets(logs: Sequence[Log], cells: set[tuple[int, str, str]]) -> list[str]:
    """Each log's Task, with the arguments that divide every condition alike, such as a subset."""
    specs = [log.content.eval for log in logs]
    values: dict[tuple[str, str], dict[tuple[str, str], set[str]]] = {}
    for place, model, condition in cells:
        for key, value in specs[place].task_args.items():
            seen = values.setdefault((specs[place].task, key), {})
            seen.setdefault((model, condition), set()).add(str(value))
    dividing = {
        key
        for key, seen in values.items()
        if len(set.intersection(*seen.values())) > 1 and not _REPEATS.search(key[1])
    }
    return [
        " ".join(
            [
                spec.task,
                *(
                    f"{k}={as_name(v)}"
                    for k, v in spec.task_args.items()
                    if (spec.task, k) in dividing
                ),
            ]
        )
        for spec in specs
    ]


def _grades(sample: "EvalSample") -> dict[str, object]:
    return {normalise_header(name): grade for name, grade in grades(sample.scores).items()}


def _score_names(log: Log) -> list[str]:
    names = list(dict.fromkeys(name for sample in log.samples for name in _grades(sample)))
    if not names:
        raise InputError(
            f"{log.path}: the log has no scores, so there is nothing to compare. "
            "Score it first, with `inspect score` or `gyges score`."
        )
    return names


def _numeric(logs: Sequence[Log], names: Sequence[str]) -> list[str]:
    """Without the scores that are only ever text, such as a judge's reasons, unless all are."""
    measured = {
        normalise_header(name)
        for log in logs
        for sample in log.samples
        for name, value in score_values(sample.scores).items()
        if value is not None
    }
    return [name for name in names if name in measured] or list(names)


def _features(logs: Sequence[Log], roles: Roles) -> tuple[dict[str, list[str]], list[Notice]]:
    """Each feature with its score's name in each log, and warnings."""
    scores = [_score_names(log) for log in logs]
    shared = [name for name in scores[0] if all(name in each for each in scores)]
    wanted = roles.chosen.get("y") or _numeric(logs, shared)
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


def _samples(run: _Evaluated, roles: Roles, model: str) -> Table:
    """Who answered what, and how it ended: the samples that ran, then those that never did."""
    log = run.log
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
    if "unit" in described:
        described[CLUE + roles.names("unit")[0]] = described.pop("unit")
    if {key for key in described if not key.startswith(CLUE)} - _LABELS:
        absent = []  # with no metadata, they have no known group to be missing from
    described[CLUE + "reply"] = [sample.output.completion for sample in log.samples]
    keys = [(str(sample.id), sample.epoch) for sample in log.samples] + absent
    columns = {
        "model": [model] * len(keys),
        "condition": [run.condition] * len(keys),
        "id": [name for name, _ in keys],
        "epoch": [epoch for _, epoch in keys],
        "file": [*run.files, *[""] * len(absent)],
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


def _scored(logs: Sequence[Log], samples: Table, scores: Sequence[str]) -> Table:
    given = {
        (place, str(sample.id), sample.epoch): _grades(sample).get(scores[place])
        for place, log in enumerate(logs)
        for sample in log.samples
    }
    values = []
    for index, key in enumerate(samples.frame.select("log", "id", "epoch").iter_rows()):
        try:
            values.append(grade_number(given.get(key)))
        except ValueError:
            raise samples.error(
                index,
                f"the score {scores[key[0]]} is {quoted(given[key])}, which is not a number or a "
                "grade such as C or pass. To use only other scores, pass --column y=NAME.",
            ) from None
    scored = samples.with_columns(y=pl.Series(values, dtype=pl.Float64))
    return scored.with_columns(y=pl.when(pl.col("outcome") == "ok").then(numbers(scored, "y")))


def _joined(tables: Sequence[Table]) -> Table:
    """A cut reply is missing, unless all are cut at once, as with max_tokens=1."""
    table = stacked(tables)
    table = table.with_columns(condition=labels(table, "condition"))
    brief = pl.col("outcome") == CUT_AT_ONCE
    by_design = (brief.mean().over("model", "condition") >= _NEARLY_ALL).all().over("model")
    outcome = pl.when(brief & by_design).then(pl.lit("ok")).otherwise("outcome")
    outcome = outcome.replace(CUT_AT_ONCE, "truncated")
    return table.with_columns(outcome=outcome, cut_at_once=brief)
