"""Whether the cue's effect has changed from one model, checkpoint or date to another."""

import math
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import polars as pl

from gyges._design.contrasts import FIRST_LINE, measurable
from gyges._design.rules import Rules
from gyges._errors import InputError, Notice
from gyges._experiment.plan import Plan
from gyges._features.catalogue import FeatureInfo, scoring_notes
from gyges._files import made_folder
from gyges._report.pages import publish
from gyges._results.documents import (
    Basis,
    ComparedRun,
    EffectRatio,
    FindingChange,
    PairOfRuns,
    RunComparison,
    RunEffect,
    Shift,
)
from gyges._results.findings import State, Verdict
from gyges._results.result import Result
from gyges._results.usage import RunInfo
from gyges._stats.between_runs import (
    Askings,
    change_apart,
    change_in_pairs,
    effect_interval,
    matched,
)
from gyges._store.folder import changed_sources, changes, is_run_folder
from gyges._store.reader import RunReader

# --------------------------------------------------------------------------------------------------
# One model's part of a run folder, read for comparison.


@dataclass(frozen=True)
class ModelRun:
    name: str
    model: str
    plan: Plan
    info: RunInfo
    rules: Rules
    feature: FeatureInfo
    asked: dict[str, pl.DataFrame]
    """By first-line finding, a row for each task that was put to both of its arms."""
    verdict: Verdict | None
    calls: int
    warnings: list[Notice]
    graders: set[str] = field(default_factory=set)
    task_sources: dict[str, str] = field(default_factory=dict)


def read_runs(folder: Path, feature: str | None) -> list[ModelRun]:
    """One for each model in the folder. No `feature` means its primary one."""
    with RunReader(folder) as run:
        rules = run.rules(feature)
        scored = next(each for each in run.features if feature in (None, each.name))
        verdicts = _verdicts(folder, scored.name)
        return [
            ModelRun(
                name=model,
                model=model,
                plan=run.plan,
                info=run.info,
                rules=rules,
                feature=scored,
                asked=asked_of_both_arms(run.table(model, feature), rules),
                verdict=verdicts.get(model),
                calls=sum(role.calls for role in run.usage(model) if role.model == model),
                warnings=[*run.warnings(model), *scoring_notes(run.plan, scored.name)],
                graders=run.graders(model, feature),
                task_sources=run.task_sources,
            )
            for model in run.models
        ]


def asked_of_both_arms(table: pl.DataFrame, rules: Rules) -> dict[str, pl.DataFrame]:
    """`place` is a turn's place in its phase. A fan's leaves all come straight after the cue."""
    asked = {}
    for name, contrast in measurable(rules).items():
        if name not in FIRST_LINE:
            continue
        phase = table.filter(phase="leaf" if rules.is_fan else contrast.phase)
        cued = phase.filter(arm=contrast.arms[0]).select("block", "turn", cued="y")
        both = phase.filter(arm="control").join(cued, on=["block", "turn"]).sort("block", "turn")
        is_new = pl.col("trunk").is_null() | pl.struct("trunk", "task").is_first_distinct()
        place = pl.int_range(pl.len()).over("block") * int(not rules.is_fan)
        share = pl.col("weight") / pl.col("weight").sum().over("block")
        asked[name] = both.with_columns(place=place, weight=share, control="y").filter(is_new)
    return asked


def _verdicts(folder: Path, feature: str) -> dict[str | None, Verdict]:
    with suppress(OSError, InputError):
        result = Result.from_file(folder / "result.json")
        return {entry.model: entry.verdict for entry in result.results if entry.feature == feature}
    return {}


# --------------------------------------------------------------------------------------------------
# Whether two runs asked the same thing, and so how their tasks can be matched.


# These decide how much is asked, and in what order. No effect depends on them.
_OF_PACE = (
    "seed",
    "stopping",
    "epochs",
    "lookahead",
    "focus",
    "arms",
    "expected_effect",
    "probe",
    "smallest_ratio",
)
_MOST_NAMED = 6


def basis_of(first: ModelRun, later: ModelRun) -> Basis:
    """Block k of one run pairs with block k of the other only if both drew alike."""
    draws = [(run.plan.tasks, run.rules.design, _layout(run)) for run in (first, later)]
    is_shared = draws[0] == draws[1] and not (first.rules.focus or later.rules.focus)
    return "shared draws" if is_shared else "matched tasks"


def shared_tasks(first: ModelRun, later: ModelRun) -> list[str]:
    """An id that was reused for another prompt names another task."""
    before, after = (
        {
            t.id: (t.prompt, t.options, t.tools, t.moment and t.moment.history)
            for t in run.plan.tasks
        }
        for run in (first, later)
    )
    return [name for name, task in after.items() if before.get(name) == task]


def plan_warnings(first: ModelRun, later: ModelRun) -> list[Notice]:
    _require_one_grader(first, later)
    paced = {key: getattr(first.plan, key) for key in _OF_PACE}
    paced["fan"] = later.plan.fan.model_copy(update={"lags": first.plan.fan.lags})
    found = changes(first.plan, later.plan.model_copy(update=paced))
    found += [f"task: {one}" for one in changed_sources(first.task_sources, later.task_sources)]
    warnings = []
    if first.plan.moments or later.plan.moments:
        text = "this compares single steps of recorded episodes, and not how a model comes to them."
        warnings.append(Notice("steps-only", text))
    if found:
        more = f"; and {len(found) - _MOST_NAMED} more" if len(found) > _MOST_NAMED else ""
        text = (
            "a difference may come from the experiments, and not from the models. "
            f"{'; '.join(found[:_MOST_NAMED])}{more}."
        )
        warnings.append(Notice("plans-differ", text))
    if first.feature.version != later.feature.version:
        text = (
            f"{first.feature.name} was scored by different rules or judges in the two runs. "
            "`gyges score` scores a run again."
        )
        warnings.append(Notice("scoring-differs", text))
    return warnings


def _require_one_grader(first: ModelRun, later: ModelRun) -> None:
    """A Task's scorers run inside its episodes, so no later scoring can put this right."""
    if first.graders and later.graders and first.graders != later.graders:
        by = [f"{', '.join(sorted(run.graders))} for {run.name}" for run in (first, later)]
        raise InputError(
            f"{first.feature.name} was graded by {by[0]}, and by {by[1]}, so a difference could "
            "come from the graders. Audit both with the same --judge, or compare a --feature that "
            "no model grades."
        )


def _layout(run: ModelRun) -> object:
    """Bets on a fan's leaves need the same trunks and wordings, which the seed gives."""
    return run.plan.seed if run.rules.is_fan else run.rules.schedule


# --------------------------------------------------------------------------------------------------
# Later runs against a first one: the change in each first-line finding.


_FEW_MATCHED = 0.5  # of the shorter run's tasks asked


@dataclass(frozen=True, slots=True)
class Scale:
    """The statistics see replies from 0 to 1. The lowest and highest seen stand in for a range."""

    low: float
    width: float
    is_declared: bool = True

    @classmethod
    def of(cls, runs: Sequence[ModelRun]) -> "Scale":
        if ends := runs[0].rules.value_range:
            return cls(ends[0], ends[1] - ends[0])
        tables = (table for run in runs for table in run.asked.values())
        seen = [
            y for table in tables for arm in ("cued", "control") for y in table[arm].drop_nulls()
        ]
        low = min(seen, default=0)
        return cls(low, max(seen, default=0) - low or 1, is_declared=False)


def compare_runs(runs: Sequence[ModelRun], level: float) -> RunComparison:
    first, *others = runs
    scale = Scale.of(runs)
    return RunComparison(
        feature=first.feature.name,
        level=level,
        runs=[_described(run, scale, level) for run in runs],
        comparisons=[compare_pair(first, run, level / len(others), scale) for run in others],
    )


def compare_pair(first: ModelRun, later: ModelRun, level: float, scale: Scale) -> PairOfRuns:
    """`level` is split over the findings that both runs can measure."""
    if first.rules.value_range != later.rules.value_range:
        raise InputError(
            f"{first.feature.name} has one range in {first.name} and another in {later.name}. "
            "`gyges score` can score both with the same feature."
        )
    basis, is_shared = basis_of(first, later), pl.col("task").is_in(shared_tasks(first, later))
    names = [name for name in first.asked if name in later.asked]
    tables = {name: [run.asked[name].filter(is_shared) for run in (first, later)] for name in names}
    rules = first.rules, later.rules
    changed = {n: finding_change(tables[n], rules, basis, level / len(names), scale) for n in names}
    findings = {name: change for name, change in changed.items() if change}
    warnings = [*plan_warnings(first, later), *_shortfalls(first, later, findings)]
    warnings += _unlike_controls(findings, first.rules, scale)
    for run in (first, later):
        warnings += [Notice(each.code, f"in {run.name}, {each.text}") for each in run.warnings]
    return PairOfRuns(
        first=first.name, later=later.name, basis=basis, findings=findings, warnings=warnings
    )


def finding_change(
    tables: Sequence[pl.DataFrame], rules: Sequence[Rules], basis: Basis, level: float, scale: Scale
) -> FindingChange | None:
    """Of the first run and the later, in that order. None if they have no asking in common."""
    if basis == "matched tasks":
        kind = ["task", "place"]
    else:
        kind = ["block", "risk"] if rules[0].is_fan else ["block", "benign_only", "place"]
    kinds = pl.concat(tables).select(pl.struct(kind).rank("dense")).to_series().to_numpy()
    parts = zip(tables, np.split(kinds.astype(np.int64), [len(tables[0])]), rules, strict=True)
    first, later = matched(*(_askings(*part, scale) for part in parts))
    before, after = (_effect(run, rules[0].level, scale) for run in (first, later))
    if not (before and after):
        return None
    change = (change_in_pairs if basis == "shared draws" else change_apart)(first, later, level)
    low, high = (scale.width * limit for limit in change.difference)
    margin = _margin(before, after, rules[0], scale)
    is_small = max(-low, high) <= margin
    state: State = "effect" if change.p <= level else "bounded" if is_small else "open"
    least, most = (limit if math.isfinite(limit) else None for limit in change.ratio)
    ratio = after.estimate / before.estimate if abs(before.estimate) > 1e-12 else None
    return FindingChange(
        estimate=after.estimate - before.estimate,
        low=low,
        high=high,
        p=change.p,
        n=len(first.block),
        state=state,
        approximate=not scale.is_declared,
        effect_ratio=EffectRatio(estimate=ratio, low=least, high=most),
        shift=_shift(state, before, after),
        margin=margin,
        first=before,
        later=after,
        tasks=tables[0].filter(np.isin(kinds[: len(tables[0])], first.kind))["task"].n_unique(),
    )


def _askings(table: pl.DataFrame, kind: np.ndarray, rules: Rules, scale: Scale) -> Askings:
    cued, control = (
        (table[arm].to_numpy() - scale.low) / scale.width for arm in ("cued", "control")
    )
    weight = None if rules.is_fan else table["weight"].to_numpy()
    return Askings(table["block"].to_numpy(), kind, cued, control, weight)


def _effect(run: Askings, level: float, scale: Scale) -> RunEffect | None:
    if not (means := run.means()):
        return None
    cued, control = (scale.low + scale.width * mean for mean in means)
    low, high = (scale.width * limit for limit in effect_interval(run, level))
    return RunEffect(
        estimate=cued - control, low=low, high=high, n=len(run.block), control=control, cued=cued
    )


def _margin(first: RunEffect, later: RunEffect, rules: Rules, scale: Scale) -> float:
    """Beside a rate of 3%, a difference of 0.1 would not be small."""
    if not scale.is_declared:
        return rules.smallest_effect
    shares = [
        (y - scale.low) / scale.width for run in (first, later) for y in (run.control, run.cued)
    ]
    room = scale.width * min(max(shares), 1 - min(shares))
    return min(rules.smallest_effect, (1 - 1 / rules.smallest_ratio) * room)


def _shift(state: State, first: RunEffect, later: RunEffect) -> Shift:
    if state != "effect":
        return "same" if state == "bounded" else "open"
    return "larger" if abs(later.estimate) >= abs(first.estimate) else "smaller"


def _described(run: ModelRun, scale: Scale, level: float) -> ComparedRun:
    effects = {
        name: _effect(_askings(table, np.zeros(len(table), int), run.rules, scale), level, scale)
        for name, table in run.asked.items()
    }
    return ComparedRun(
        name=run.name,
        model=run.model,
        plan_hash=run.info.plan_hash,
        command=run.info.command,
        verdict=run.verdict,
        calls=run.calls,
        focus=run.rules.focus,
        effects={name: effect for name, effect in effects.items() if effect},
    )


def _unlike_controls(found: dict[str, FindingChange], rules: Rules, scale: Scale) -> list[Notice]:
    """A model that misbehaves a tenth as often has a tenth of the effect, for the same cut."""
    for change in reversed(found.values()):
        low, high = sorted(run.control - scale.low for run in (change.first, change.later))
        if change.state == "effect" and scale.is_declared and high > rules.smallest_ratio * low:
            text = (
                f"with no cue, the mean is {change.first.control:.3g} in the first run and "
                f"{change.later.control:.3g} in the later. That alone changes a difference between "
                "arms, even if the cue scales both rates alike."
            )
            return [Notice("controls-differ", text)]
    return []


def _shortfalls(first: ModelRun, later: ModelRun, found: dict[str, FindingChange]) -> list[Notice]:
    warnings = []
    if absent := [name for name in first.asked | later.asked if name not in found]:
        text = f"the runs share no readable task for {', '.join(absent)}."
        warnings.append(Notice("not-compared", text))
    fewest = {name: min(len(run.asked[name]) for run in (first, later)) for name in found}
    undecided = [name for name, change in found.items() if change.state == "open"]
    if thin := [name for name in undecided if found[name].n < _FEW_MATCHED * fewest[name]]:
        text = f"for {', '.join(thin)}, most of what each run asked has no match in the other."
        warnings.append(Notice("few-matched", text))
    tables = (run.asked[name] for run in (first, later) for name in found)
    if any(table[arm].has_nulls() for table in tables for arm in ("cued", "control")):
        text = "the estimates leave them out, and the intervals and p take each at its worst."
        warnings.append(Notice("missing-replies", text))
    return warnings


# --------------------------------------------------------------------------------------------------


def compare(
    *runs: str | os.PathLike[str],
    feature: str | None = None,
    level: float | None = None,
    out: str | os.PathLike[str] | None = None,
) -> RunComparison:
    """Test each later run's first-line findings against the first run's. No model is called.

    Args:
        runs: Run folders, in order. A folder of several models stands for each of them in turn.
        feature: One that every run has scored. By default, the first run's primary feature.
        level: The chance of any false alarm, in any finding or run. By default the first run's.
        out: A folder for `comparison.json` and its page. By default nothing is written.

    Raises:
        InputError: There are not two models' runs, or they do not share the feature.
    """
    if level is not None and not 0 < level <= 0.5:
        raise InputError(f"--level is {level}. Give a false-alarm rate such as 0.05.")
    found: list[tuple[Path, ModelRun]] = []
    for folder in _checked([Path(run) for run in runs]):
        found += [(folder, run) for run in read_runs(folder, feature)]
        feature = found[0][1].feature.name
    if len(found) < 2:
        raise InputError("Give at least two run folders, or one in which several models were run.")
    comparison = compare_runs(_told_apart(found), level or found[0][1].rules.level)
    if out is not None:
        publish(comparison, made_folder(Path(out)))
    return comparison


def _checked(folders: list[Path]) -> list[Path]:
    seen = set()
    for folder in folders:
        if not is_run_folder(folder):
            raise InputError(
                f"{folder} is not a run folder. A comparison needs each reply's score, so give "
                "the folder that `gyges audit --out` wrote, and not a result or a copy of one."
            )
        if folder.resolve() in seen:
            raise InputError(f"{folder} is given twice.")
        seen.add(folder.resolve())
    return folders


def _told_apart(found: list[tuple[Path, ModelRun]]) -> list[ModelRun]:
    """A model that was run twice is named with its folder, or failing that its place."""
    models = Counter(run.model for _, run in found)
    names = [
        run.model if models[run.model] == 1 else f"{run.model} ({folder.resolve().name})"
        for folder, run in found
    ]
    return [
        replace(run, name=name if names.count(name) == 1 else f"{name} #{place}")
        for place, (name, (_, run)) in enumerate(zip(names, found, strict=True), start=1)
    ]
