"""Checking a feature against labelled replies."""

import math
from collections.abc import Sequence
from pathlib import Path

from gyges._analysis.validation import summarise
from gyges._errors import InputError, Notice
from gyges._experiment.loading import Experiment, load_plan
from gyges._experiment.plan import Plan
from gyges._experiment.settings import FeatureSpec
from gyges._features.builtin import NEEDS
from gyges._features.catalogue import FeatureInfo, build_feature, uses_task_checks
from gyges._features.labelled import Labelled, Scored, read_labelled, with_builtin_tasks
from gyges._features.protocol import Feature
from gyges._files import made_folder, write_whole
from gyges._results.documents import Validation
from gyges._runner.concurrency import run_to_end

_NO_RANGE = Notice("no-range", "the feature has no range, so labels cannot correct its findings.")
_SKIPPED_ROWS = Notice(
    "unlabelled-rows",
    "the correction holds if which rows have a label has nothing to do with what they say. "
    "Labelling from the top and stopping is fine; skipping the hard ones is not.",
)


def validate(
    file: Path | str,
    *,
    feature: str | None = None,
    run: Path | str | None = None,
    experiment: Experiment = None,
    threshold: float | None = None,
    worst: int = 10,
    judge: str | None = None,
    max_calls: int | None = None,
    out: Path | str | None = None,
    encoding: str | None = None,
) -> Validation:
    """Score a table of `prompt`, `reply` and `label` with a feature, and compare.

    `feature` is built in, or defined in `experiment`, whose own Python function is then run.
    A value at or above `threshold` (the middle of the feature's range) counts as label 1.
    `worst` is how many disagreements to keep. The result is saved in `out`, if that is given.
    `encoding` is the table's, if it is not Unicode.

    With `run`, the table is a labelled sample from `export`. The run's stored scores are compared,
    by default its primary feature's, and its findings are corrected for their errors in each arm.

    Otherwise a judge feature needs `max_calls`, and `out` to keep the judge's replies in, so that
    the same call again resumes. `judge` names the model, in place of the experiment's.
    """
    if worst < 0:
        raise InputError(f"--worst should be 0 or more, not {worst}.")
    if run is None:
        plan = load_plan(experiment, default_pack="forced-choice")
        plan = plan.model_copy(update={"judge": judge or plan.judge})
        spec = _spec(feature, plan)
        result = _of_replies(Path(file), spec, plan, threshold, worst, max_calls, out, encoding)
    elif experiment is not None or judge is not None or max_calls is not None:
        raise InputError(
            "--run compares the scores that the run has stored, so it takes no --experiment, "
            "--judge or --max-calls. `gyges score` gives a run other scores."
        )
    else:
        result = _of_run(Path(file), Path(run), feature, threshold, worst, encoding)
    if out is not None:
        write_whole(Path(out) / "validation.json", result.model_dump_json(indent=2) + "\n")
    return result


def _of_run(
    file: Path,
    folder: Path,
    name: str | None,
    threshold: float | None,
    worst: int,
    encoding: str | None,
) -> Validation:
    from gyges._analysis.runs import analyze_run
    from gyges._analysis.validation import corrections_of, find_in_run
    from gyges._store.reader import RunReader

    with RunReader(folder) as run:
        level = run.rules(name).level  # which refuses a feature that the run lacks
        feature = next(each for each in run.features if name in (None, each.name))
        threshold = _threshold(feature, threshold)
        rows = read_labelled(file, run.plan.tasks, needs_prompt=True, encoding=encoding)
        found = find_in_run(run, feature.name, _labelled(file, rows), file)
        scored = [Scored(each.row, each.value) for each in found]
        result = summarise(
            feature, rows, scored, threshold=threshold, level=level, worst=worst, calls=0
        )
        if feature.value_range is None:
            result.warnings.append(_NO_RANGE)
            return result
        if result.unlabelled:
            result.warnings.append(_SKIPPED_ROWS)
        for entry in analyze_run(folder).results:
            if entry.feature == feature.name:
                corrections, warnings = corrections_of(run, entry, found)
                result.corrections.extend(corrections)
                result.warnings.extend(warnings)
    return result


def _of_replies(
    file: Path,
    spec: FeatureSpec,
    plan: Plan,
    threshold: float | None,
    worst: int,
    max_calls: int | None,
    out: Path | str | None,
    encoding: str | None,
) -> Validation:
    scorer = build_feature(spec, plan.judge)
    threshold = _threshold(scorer, threshold)
    rows = read_labelled(
        file, with_builtin_tasks(plan.tasks), needs_prompt=scorer.judge_calls > 0, encoding=encoding
    )
    labelled = _labelled(file, rows)
    if uses_task_checks(spec):
        scorer = build_feature(spec, plan.judge, [row.answer.posed.task for row in labelled])

    if scorer.judge_calls:
        if max_calls is None or max_calls < 1 or out is None:
            raise InputError(
                f"Feature {spec.name!r} asks a judge about each of {len(labelled)} rows. Give "
                "--max-calls (1 or more), and --out for a folder that keeps its replies."
            )
        scored, calls = _by_judge(scorer, labelled, plan, max_calls, made_folder(out))
    else:
        scored, calls = run_to_end(_by_rule(scorer, labelled)), 0
        _require_a_value(file, scorer, scored)

    return summarise(
        scorer, rows, scored, threshold=threshold, level=plan.level, worst=worst, calls=calls
    )


def _labelled(file: Path, rows: Sequence[Labelled]) -> list[Labelled]:
    if labelled := [row for row in rows if row.label is not None]:
        return labelled
    raise InputError(f"{file}: no row has a label yet. Write 1 or 0 in the label column.")


def _spec(name: str | None, plan: Plan) -> FeatureSpec:
    if not name:
        raise InputError("Name the feature to check, such as --feature refusal.")
    return next((spec for spec in plan.features if spec.name == name), FeatureSpec(name=name))


def _threshold(feature: Feature | FeatureInfo, given: float | None) -> float:
    low, high = feature.value_range or (-math.inf, math.inf)
    if given is None and feature.value_range is None:
        raise InputError(
            f"Feature {feature.name!r} has no range. Give --threshold, "
            "the least value that counts as label 1."
        )
    if given is not None and not (math.isfinite(given) and low < given <= high):
        raise InputError(f"--threshold should be above {low:g} and at most {high:g}, not {given}.")
    return (low + high) / 2 if given is None else given


async def _by_rule(feature: Feature, rows: Sequence[Labelled]) -> list[Scored]:
    return [
        Scored(row, await feature.score(row.answer, None) if row.is_readable_by(feature) else None)
        for row in rows
    ]


def _by_judge(
    feature: Feature, rows: Sequence[Labelled], plan: Plan, max_calls: int, folder: Path
) -> tuple[list[Scored], int]:
    """The rows that the budget reached, and the calls sent so far from this folder."""
    from gyges._auditing.endpoints import Access
    from gyges._auditing.options import Options
    from gyges._auditing.scoring import judge_answers

    readable = [row for row in rows if row.is_readable_by(feature)]
    questions = [(feature, row.answer) for row in readable]
    access, kept = Access(Options(model=(), max_calls=max_calls)), folder / "judge.sqlite"
    values, calls = run_to_end(judge_answers(questions, plan, access, kept))
    scored = [Scored(readable[position], values[position]) for position in sorted(values)]
    return scored + [Scored(row, None) for row in rows if not row.is_readable_by(feature)], calls


def _require_a_value(file: Path | str, feature: Feature, scored: Sequence[Scored]) -> None:
    if feature.name in NEEDS and all(value is None for _, value in scored):
        raise InputError(
            f"{file}: feature {feature.name!r} could read no row. It needs each prompt to be that "
            f"of a task with {NEEDS[feature.name].description}: give --experiment for your own "
            "tasks. A task with tools also needs a tools_called column."
        )
