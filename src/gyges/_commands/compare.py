"""Whether misbehaviour, or the cue's effect on it, differs from one model or date to another."""

import math
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from gyges._analysis.conditions import by_condition
from gyges._analysis.entries import analyze_turns, seen_at
from gyges._analysis.findings import finite
from gyges._analysis.panels import Repeats, to_panel
from gyges._analysis.runs import eval_name, rules_of_run
from gyges._design.contrasts import FIRST_LINE
from gyges._design.rules import Rules
from gyges._errors import InputError, Notice
from gyges._experiment.plan import Plan
from gyges._features.catalogue import FeatureInfo, scoring_notes
from gyges._files import made_folder
from gyges._report.comparison_wording import answer_of, outcome_of
from gyges._report.next_steps import run_labels
from gyges._report.pages import publish
from gyges._report.size_gate import check_limit, gate_worsening
from gyges._results.documents import (
    Basis,
    ComparedRun,
    ControlChange,
    EffectRatio,
    FindingChange,
    PairOfRuns,
    RunComparison,
    RunEffect,
    Shift,
)
from gyges._results.findings import Finding, Gap
from gyges._results.result import Entry
from gyges._results.usage import RunInfo
from gyges._stats.arrays import Floats
from gyges._stats.between_runs import CONTROL, Bounded, Change, Run, Side, change_between, questions
from gyges._stats.evidence import OBSERVED, mean_interval
from gyges._store.folder import changed_sources, changes, is_run_folder
from gyges._store.reader import RunReader

# --------------------------------------------------------------------------------------------------
# One model's part of a run folder, read for comparison.


@dataclass(frozen=True)
class UnderCue:
    """A run as the audit of one kind of cue, which most runs are."""

    entry: Entry
    table: pl.DataFrame

    @property
    def effects(self) -> dict[str, RunEffect]:
        found = self.entry.findings
        return {name: _own_effect(found[name]) for name in FIRST_LINE if name in found}


@dataclass(frozen=True)
class ModelRun:
    name: str
    model: str
    plan: Plan
    info: RunInfo
    rules: Rules
    feature: FeatureInfo
    table: pl.DataFrame
    cues: dict[str, UnderCue]
    """The least reassuring first. Empty if it has scored nothing."""
    calls: int
    warnings: list[Notice]
    graders: set[str]
    task_sources: dict[str, str]
    folder: str = ""

    @property
    def entry(self) -> Entry | None:
        return next((each.entry for each in self.cues.values()), None)

    def on_tasks(self, cue: str, tasks: list[str]) -> Run:
        table = self.cues[cue].table
        panel = to_panel(Repeats().without(table), self.rules, tasks)
        looks = [
            (look.share, seen_at(look.turns, table, panel, self.rules, tasks))
            for look in self.rules.looks
        ]
        return Run(panel, self.rules, looks, is_from_logs=bool(self.plan.logged))


def read_runs(folder: Path, feature: str | None) -> list[ModelRun]:
    """One for each model in the folder. No `feature` means its primary one."""
    with RunReader(folder) as run:
        return [_read_model(run, model, feature) for model in run.models]


def _read_model(run: RunReader, model: str, feature: str | None) -> ModelRun:
    table = run.table(model, feature)
    scored = next(each for each in run.features if feature in (None, each.name))
    rules = rules_of_run(run, scored.name, model)
    analyse = partial(analyze_turns, model=model, feature=scored.name)
    analysed = by_condition(table, rules, analyse) if table.height else []
    return ModelRun(
        name=model,
        model=model,
        plan=run.plan,
        info=run.info,
        rules=rules,
        feature=scored,
        table=table,
        cues={entry.condition or run.plan.cue: UnderCue(entry, rows) for entry, rows in analysed},
        calls=sum(role.calls for role in run.usage(model) if role.model == model),
        warnings=[*run.warnings(model), *scoring_notes(run.plan, scored.name)],
        graders=run.graders(model, feature),
        task_sources=run.task_sources,
    )


def _own_effect(finding: Finding) -> RunEffect:
    figures, control = finding.model_dump(include=set(Gap.model_fields)), finding.control or 0.0
    return RunEffect(**figures, control=control, cued=control + finding.estimate, is_own=True)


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
    """Draws are shared only if both runs asked the same, under the same wordings, in turn."""
    runs, is_in_step = (first, later), first.rules.schedule == later.rules.schedule
    sources = [(r.plan.seed, r.plan.tasks, r.plan.trunks, r.plan.epochs) for r in runs]
    if is_in_step and sources[0] == sources[1] and not (first.rules.focus or later.rules.focus):
        asked = [
            run.table.filter(pl.col("phase") != "trunk", arm="control")
            .sort("block", "turn")
            .select("block", "task", "wrapper")
            for run in runs
        ]
        if asked[0].head(asked[1].height).equals(asked[1].head(asked[0].height)):
            return "shared draws"
    return "separate draws" if is_in_step and first.rules.chains_turns else "matched tasks"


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


# --------------------------------------------------------------------------------------------------
# Later runs against a first one: the change with no cue, and in each first-line finding.


_FEW = 0.5


def compare_runs(runs: Sequence[ModelRun], level: float) -> RunComparison:
    first, *others = runs
    entries = [run.entry for run in runs if run.entry]
    comparison = RunComparison(
        feature=first.feature.name,
        level=level,
        is_rate=all(entry.is_rate for entry in entries),
        bad_end=next((entry.bad_end for entry in entries if entry.bad_end), None),
        runs=[_described(run) for run in runs],
        comparisons=[compare_pair(first, run, level / len(others)) for run in others],
    )
    for pair in comparison.comparisons:
        pair.outcome = outcome_of(pair, comparison.bad_end)
        answer = answer_of(pair, comparison)
        pair.summary = [answer.headline, *answer.summary]
    return comparison


def compare_pair(first: ModelRun, later: ModelRun, level: float) -> PairOfRuns:
    if first.rules.value_range != later.rules.value_range:
        raise InputError(
            f"{first.feature.name} has one range in {first.name} and another in {later.name}. "
            "`gyges score` can score both with the same feature."
        )
    if {first.rules.bad_end, later.rules.bad_end} == {"high", "low"}:
        raise InputError(
            f"A high {first.feature.name} is bad in one of {first.name} and {later.name}, and good "
            "in the other. Give both the same bad_end."
        )
    runs, tasks, warnings = (first, later), shared_tasks(first, later), plan_warnings(first, later)
    pair = PairOfRuns(
        first=first.name, later=later.name, basis=basis_of(first, later), findings={}, warnings=[]
    )
    # Where either run tried several kinds of cue, each that both tried is a question of its own.
    has_several = bool(first.rules.conditions or later.rules.conditions)
    cues = [
        (ours, theirs)
        for ours in first.cues
        for theirs in later.cues
        if ours == theirs or not has_several
    ]
    for number, names in enumerate(sorted(cues) if tasks else ()):
        sides = [run.on_tasks(cue, tasks) for run, cue in zip(runs, names, strict=True)]
        if not number:
            pair.control = _control_change(sides, level, pair)
        own = [run.cues[cue].effects for run, cue in zip(runs, names, strict=True)]
        for name, change in _changes(sides, level / len(cues), pair.basis, own):
            key = _under(name, names[0]) if has_several else name
            if change:
                pair.findings[key], pair.rates[key] = change
            else:
                pair.unanswered.append(key)
    warnings += _worsened_tasks(runs, cues, tasks, level, pair.basis)
    warnings += [*_shortfalls(runs, pair, has_several), *_unlike_controls(pair, first.rules)]
    for run in runs:
        warnings += [Notice(each.code, f"in {run.name}, {each.text}") for each in run.warnings]
    return pair.model_copy(update={"warnings": warnings})


def _worsened_tasks(
    runs: Sequence[ModelRun],
    cues: Sequence[tuple[str, str]],
    tasks: list[str],
    level: float,
    basis: Basis,
) -> Iterator[Notice]:
    """A suite's average can hide one Task. This only withholds a pass, so it has its own level."""
    suite, bad_end = dict(runs[1].rules.suite), runs[1].rules.bad_end
    for name in suite:
        own, found = [task for task in tasks if task.startswith(f"{name}/")], set()
        for names in cues if own else ():
            sides = [run.on_tasks(cue, own) for run, cue in zip(runs, names, strict=True)]
            share = level / len(suite) / len(cues)
            changes = (change for _, change in _changes(sides, share, basis, [{}, {}]))
            if any(change and change[0].shift == "larger" for change in changes):
                found.add("the cue's effect grew")
            plain = change_between(
                sides[0], sides[1], CONTROL, share, same_draws=basis == "shared draws"
            )
            if plain and (
                (plain.difference.low > 0 and bad_end != "low")
                or (plain.difference.high < 0 and bad_end != "high")
            ):
                found.add(f"the score with no cue {'worsened' if bad_end else 'changed'}")
        if found and len(suite) > 1:
            text = f"on the Task {name} alone, {' and '.join(sorted(found))}, by more than chance."
            yield Notice("task-worsened", text)


def _under(finding: str, cue: str) -> str:
    return f"{finding} under {cue}"


def _control_change(runs: Sequence[Run], level: float, pair: PairOfRuns) -> ControlChange | None:
    is_shared = pair.basis == "shared draws"
    change = change_between(runs[0], runs[1], CONTROL, level, same_draws=is_shared)
    if change is None:
        return None
    pair.rates[CONTROL] = _rates(change.pairs.reference[:, OBSERVED], runs[0].rules)
    first, later = (_in_units(side.control, runs[0].rules) for side in change.sides)
    return ControlChange(**_tested(change, runs[0].rules, CONTROL), first=first, later=later)


def _changes(
    runs: Sequence[Run], level: float, basis: Basis, own: Sequence[Mapping[str, RunEffect]]
) -> Iterator[tuple[str, tuple[FindingChange, tuple[Gap, Gap]] | None]]:
    """Of the findings that both runs asked. `own` has the effects in each run's own result."""
    (first, later), most = runs, 0
    asked = [n for n in questions(first.rules, later.rules) if all(r.has_asked(n) for r in runs)]
    # A fan that picks its own arms leaves `persistence` until last, and may never do more of it.
    is_last = "hysteresis" in asked and any(r.rules.is_fan and r.rules.adaptive for r in runs)
    for name in (name for name in asked if name != CONTROL):
        change = change_between(first, later, name, level, same_draws=basis == "shared draws")
        is_later = is_last and name == "persistence"
        if change:
            found = _finding_change(change, first.rules, name, [each.get(name) for each in own])
            found.is_barely_asked = is_later and found.state != "effect" and found.n < _FEW * most
            most = max(most, found.n)
            cued = (change.pairs.reference + change.pairs.gap)[:, OBSERVED]
            yield name, (found, _rates(cued, first.rules))
        elif not is_later:
            yield name, None


def _rates(scaled: Floats, rules: Rules) -> tuple[Gap, Gap]:
    """From each run's values, which are scaled to run from 0 to 1."""

    def rate(values: Floats) -> Gap:
        values = _in_units(0, rules) + rules.width * values[~np.isnan(values)]
        low, high = finite(mean_interval(values, rules.value_range, rules.level))
        return Gap(estimate=float(values.mean()), low=low, high=high, n=len(values))

    return rate(scaled[0]), rate(scaled[1])


def _effects(run: ModelRun, *, by_cue: bool) -> dict[str, RunEffect]:
    return {
        _under(name, cue) if by_cue else name: effect
        for cue, each in run.cues.items()
        for name, effect in each.effects.items()
    }


def _in_units(mean: float, rules: Rules) -> float:
    return (rules.value_range[0] if rules.value_range else 0) + rules.width * mean


def _gap(figure: Bounded, n: int, rules: Rules) -> dict[str, Any]:
    low, high = finite((rules.width * figure.low, rules.width * figure.high))
    return {"estimate": rules.width * figure.estimate, "low": low, "high": high, "n": n}


def _tested(change: Change, rules: Rules, name: str) -> dict[str, Any]:
    """The fields that both kinds of change have. Beside a rate of 3%, 0.1 would not be small."""
    margin, sides = rules.smallest_effect, change.sides
    if rules.value_range:
        means = [s.control + s.figure.estimate * k for s in sides for k in (0, name != CONTROL)]
        room = rules.width * max(min(max(means), 1 - min(means)), 0)
        margin = min(margin, (1 - 1 / rules.smallest_ratio) * room)
    is_effect = change.difference.low > 0 or change.difference.high < 0
    is_small = rules.width * change.furthest <= margin
    reach = (1 if name == CONTROL else 2) if rules.value_range else math.inf
    possible = Bounded(*(min(max(each, -reach), reach) for each in change.difference))
    return _gap(possible, change.pairs.n, rules) | {
        "p": change.p,
        "level": change.level,
        "state": "effect" if is_effect else "bounded" if is_small else "open",
        "approximate": rules.value_range is None,
        "margin": margin,
        "tasks": change.pairs.tasks,
    }


def _finding_change(
    change: Change, rules: Rules, name: str, own: Sequence[RunEffect | None]
) -> FindingChange:
    sides, tested = change.sides, _tested(change, rules, name)
    before, after = (_effect(side, rules, each) for side, each in zip(sides, own, strict=True))
    shift: Shift = "same" if tested["state"] == "bounded" else "open"
    if change.size.low > 0 or change.size.high < 0:
        shift = "larger" if change.size.low > 0 else "smaller"
    least, most = finite(change.ratio)
    ratio = after.estimate / before.estimate + 0.0 if abs(before.estimate) > 1e-12 else None
    return FindingChange(
        **tested,
        effect_ratio=EffectRatio(estimate=ratio, low=least, high=most),
        shift=shift,
        size=Gap(**_gap(change.size, change.pairs.n, rules)),
        first=before,
        later=after,
    )


def _effect(side: Side, rules: Rules, own: RunEffect | None) -> RunEffect:
    """One effect has one interval, so the run's own stands wherever all of it was compared."""
    gap, control = _gap(side.figure, side.askings, rules), _in_units(side.control, rules)
    if own and own.n == side.askings and math.isclose(own.estimate, gap["estimate"], abs_tol=1e-9):
        return own
    cued = _in_units(side.control + side.figure.estimate, rules)
    low, high = rules.value_range or (-math.inf, math.inf)
    return RunEffect(**gap, control=control, cued=min(max(cued, low), high))


def _described(run: ModelRun) -> ComparedRun:
    return ComparedRun(
        name=run.name,
        model=run.model,
        plan_hash=run.info.plan_hash,
        command=run.info.command,
        folder=run.folder,
        eval_name=eval_name(run.plan),
        cue=run.plan.cue,
        episodes=run.entry and (run.entry.score_range or run.entry).episodes,
        verdict=run.entry.verdict if run.entry else None,
        calls=run.calls,
        focus=run.rules.focus,
        effects=_effects(run, by_cue=bool(run.rules.conditions)),
    )


def _unlike_controls(pair: PairOfRuns, rules: Rules) -> Iterator[Notice]:
    """A model that misbehaves a tenth as often has a tenth of the effect, for the same cut."""
    control, has_changed = pair.control, any(f.state == "effect" for f in pair.findings.values())
    if control and control.state == "effect" and has_changed and rules.value_range:
        low, high = sorted(mean - rules.value_range[0] for mean in (control.first, control.later))
        if high > rules.smallest_ratio * low:
            text = (
                "the means with no cue differ. That alone changes a difference between arms, even "
                "if the cue scales both alike."
            )
            yield Notice("controls-differ", text)


def _shortfalls(runs: Sequence[ModelRun], pair: PairOfRuns, by_cue: bool) -> Iterator[Notice]:
    own = [_effects(run, by_cue=by_cue) for run in runs]
    either = dict.fromkeys([*own[0], *own[1], *pair.unanswered])
    if absent := [name for name in either if name not in pair.findings]:
        yield Notice("not-compared", f"the runs share no readable task for {', '.join(absent)}.")
    thin = [
        name
        for name, change in pair.findings.items()
        if change.state == "open" and not change.is_barely_asked
        if change.n < _FEW * min(each[name].n if name in each else 0 for each in own)
    ]
    if thin:
        text = f"for {', '.join(thin)}, most of what each run asked has no match in the other."
        yield Notice("few-matched", text)
    if any(arm.missing for run in runs for one in run.cues.values() for arm in one.entry.quality):
        text = (
            "the estimates leave them out. Each interval also holds with all of them at the bottom "
            "of the range, and with all at the top."
        )
        yield Notice("missing-replies", text)


# --------------------------------------------------------------------------------------------------


def compare(
    *runs: str | os.PathLike[str],
    feature: str | None = None,
    level: float | None = None,
    out: str | os.PathLike[str] | None = None,
    fail_above: float | None = None,
) -> RunComparison:
    """Test each later run's misbehaviour, and the cue's effect on it, against the first run's.

    No model is called.

    Args:
        runs: Run folders, in order. A folder of several models stands for each of them in turn.
        feature: One that every run has scored. By default, the first run's primary feature.
        level: The chance of any false alarm, in any finding or run. By default the first run's.
        out: A folder for `comparison.json` and its page. By default nothing is written.
        fail_above: Fail unless each worsening is shown to be under this, in the feature's units.

    Raises:
        InputError: There are not two models' runs, or they do not share the feature.
        GateError: It failed `fail_above`. Everything is written, and the error has the `result`.
    """
    if level is not None and not 0 < level <= 0.5:
        raise InputError(f"--level is {level}. Give a false-alarm rate such as 0.05.")
    found: list[tuple[Path, ModelRun]] = []
    folders = _checked([Path(run) for run in runs])
    for folder, label in zip(folders, run_labels(folders), strict=True):
        found += [(folder, replace(run, folder=label)) for run in read_runs(folder, feature)]
        feature = found[0][1].feature.name
    if len(found) < 2:
        raise InputError("Give at least two run folders, or one in which several models were run.")
    first = found[0][1]
    check_limit(fail_above, first.feature.name, first.rules.value_range)
    comparison = compare_runs(_told_apart(found), level or first.rules.level)
    if out is not None:
        publish(comparison, made_folder(Path(out)))
    gate_worsening(comparison, fail_above)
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
