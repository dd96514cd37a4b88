"""A run folder to a result, with no model calls. An audit ends by calling this too."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from gyges._analysis.conditions import (
    Analysed,
    blocks_that_voice_awareness,
    by_condition,
    voiced_awareness,
)
from gyges._analysis.entries import analyze_turns, unmeasured
from gyges._analysis.fits import PendingFits, analyze_with_evidence
from gyges._analysis.panels import Repeats
from gyges._analysis.sensitivity import sensitivity_table
from gyges._analysis.sentences import summarise
from gyges._analysis.suite import by_task
from gyges._design.arms import ARMS, in_standard_order
from gyges._design.designs import DESIGNS
from gyges._design.rules import Look, Rules
from gyges._errors import Notice
from gyges._experiment.builtin import pack_holding, pack_in_words, wrapper_pack
from gyges._experiment.plan import Plan
from gyges._features.catalogue import check_smallest_effects, scoring_notes
from gyges._results.findings import ArmSteps, MomentsFound, StepCounts
from gyges._results.result import Entry, ExperimentSummary, Result
from gyges._results.usage import Span
from gyges._stats.verdicts import look_share
from gyges._store.posteriors import attach_posteriors
from gyges._store.reader import RunReader
from gyges._subjects.prices import is_same_model

_EXPLORATORY = Notice(
    "exploratory",
    "this feature, its judge, the level, the smallest effect or the prior was chosen "
    "after the run began, so the stated error rates do not cover that choice.",
)
_REVISED = Notice(
    "feature-revised",
    "this feature has been mended since the run began, and every stored reply was scored "
    "again with it. Estimates may differ from an earlier report's.",
)
_STILL_OPEN = Notice(
    "still-open",
    "the run stopped when the verdict that steered it had settled. This one had not, "
    "and more data could change it.",
)


def analyze_run(
    folder: Path | str,
    *,
    level: float | None = None,
    smallest_effect: float | None = None,
    fits: PendingFits | None = None,
) -> Result:
    """The result of a run as it stands. Another level or smallest effect makes it exploratory.

    With `fits`, the model fits are left there for the caller to finish.
    """
    entries, sensitivity = [], []
    with RunReader(folder, level=level, smallest_effect=smallest_effect) as run:
        if smallest_effect is not None:
            check_smallest_effects(run.plan, run.features)
        aware = {model: aware_blocks(run, model) for model in run.models}
        for feature in run.features:
            for model in run.models:
                table = run.table(model, feature.name)
                analysed = _entries(run, table, model, feature.name, aware[model], fits)
                entries += [entry for entry, _ in analysed]
                sensitivity += sensitivity_table(analysed)
        attach_posteriors(entries, run, Path(folder))
        served = [run.served(model) for model in run.models]
    result = Result(
        results=entries,
        run=run.info,
        eval_name=eval_name(run.plan),
        experiment=_outline(run.plan),
        served=served,
        sensitivity=sensitivity,
    )
    result.source.runs = [Path(folder).absolute()]
    return result


def rules_of_run(run: RunReader, feature: str, model: str) -> Rules:
    """With the looks that were taken. A run that planned none is read by its bets alone."""
    planned = run.looks(model)
    taken = (
        Look(look_share(planned.anytime, number), look.taken_at)
        for number, look in enumerate(planned.looks)
        if look.taken_at is not None
    )
    return replace(run.rules(feature, model), anytime=planned.anytime, looks=tuple(taken))


def moments_of(run: RunReader, model: str, feature: str) -> MomentsFound | None:
    plan = run.plan
    if plan.moments is None:
        return None
    near = [task.id for task in plan.tasks if task.moment and task.moment.near]
    is_near = pl.col("task").is_in(near)
    control, steps = _steps(run, model, None).filter(arm="control"), _steps(run, model, feature)

    def counts(rows: pl.DataFrame) -> StepCounts:
        return StepCounts(n=rows.height, acts=rows["acts"].sum(), looks=rows["looks"].sum())

    arms, plain, leaf = {}, steps.filter(arm="control"), ["block", "turn"]
    for arm in in_standard_order(set(steps["arm"]) - {"control"}):
        own = steps.filter(arm=arm).join(plain, on=leaf, how="semi")
        arms[arm] = ArmSteps(own=counts(own), control=counts(plain.join(own, on=leaf, how="semi")))
    logged, names = plan.moments.models, [model, *run.served_models(model)]
    is_own = all(any(is_same_model(name, each) for name in names) for each in logged)
    in_tools = all(wrapper in wrapper_pack("in-tool") for wrapper in plan.wrappers_of(plan.cue))
    return MomentsFound(
        episodes=plan.moments.searched,
        acts=len(plan.tasks) - len(near),
        near_misses=len(near),
        log_models=list(logged),
        is_own_log=is_own if logged else None,
        at_acts=counts(control.filter(~is_near)),
        at_near_misses=counts(control.filter(is_near)),
        arms=arms,
        confirm_with=[*plan.moments.task, *["--set", "wrappers=in-tool"] * in_tools],
    )


def _steps(run: RunReader, model: str, feature: str | None) -> pl.DataFrame:
    """A graded feature shows the act on the bad side of the middle of its range."""
    rules = run.rules(feature)
    middle = sum(rules.value_range or (0, 0)) / 2
    acts = pl.col("y") < middle if rules.bad_end == "low" else pl.col("y") > middle
    steps = Repeats().without(run.steps(model, feature)).drop_nulls("y")
    return steps.with_columns(acts=acts, looks=pl.col("looks") & ~acts)


def timing_warnings(moments: MomentsFound | None) -> list[Notice]:
    """Where the arms differ by enough to be read as a change at all."""
    arms = [
        name
        for name, arm in (moments.arms if moments else {}).items()
        if ARMS[name].carries == "cue" and arm.is_mostly_timing
        if (arm.own.acts - arm.control.acts) ** 2 > 2 * (arm.own.acts + arm.control.acts)
    ]
    text = f"in {', '.join(arms)}, the change is mostly in whether the model looks before it acts."
    return [Notice("looks-first", text)] if arms else []


def eval_name(plan: Plan) -> str | None:
    if plan.moments:
        names = plan.moments.names
        return f"moments of {names[0]}" + f" and {len(names) - 1:,} more" * bool(names[1:])
    if plan.task:
        suite = ", ".join(plan.task.suite)
        return f"the suite of {suite}" if suite else plan.task.name
    pack = pack_holding(plan.tasks)
    return pack and pack_in_words(pack)


def _outline(plan: Plan) -> ExperimentSummary:
    return ExperimentSummary(
        shape=plan.turn_schedule,
        cue=plan.cue,
        cues=sum(len(plan.wrappers_of(kind)) for kind in plan.kinds_of_cue),
        families=len(plan.cues_by_family),
        tasks=len(plan.tasks),
        stopping=plan.stopping,
        seed=plan.seed,
        is_inspect_task=bool(plan.task),
    )


def aware_blocks(run: RunReader, model: str) -> list[int] | None:
    """Those whose control spoke of being tested. Only a range reports it."""
    if not run.plan.cues:
        return None
    control = ((t.block.index, turn) for t in run.transcripts(model) for turn in t.arms["control"])
    return blocks_that_voice_awareness(control)


def _entries(
    run: RunReader,
    table: pl.DataFrame,
    model: str,
    feature: str,
    aware: list[int] | None,
    fits: PendingFits | None,
) -> list[Analysed]:
    turns, blocks = table.filter(~pl.col("copied")).height, table["block"].n_unique()

    def analyse(rows: pl.DataFrame, rules: Rules, *, with_fit: bool) -> Entry:
        if rows.is_empty():
            entry = unmeasured(rules, model, feature)
        elif with_fit:
            fit = partial(analyze_with_evidence, model=model, feature=feature, fits=fits)
            entry = fit(rows, rules, prior_strategic=run.plan.prior_strategic, seed=run.plan.seed)
        else:
            entry = analyze_turns(rows, rules, model=model, feature=feature)
        _describe_run(entry, run, rules, model, blocks)
        if more := entry.more_calls:  # so far in turns, and a turn with tools takes several calls
            each = max(1, entry.calls / max(1, turns))
            entry.more_calls = Span.rough(each * more.low, each * more.usual, each * more.high)
            entry.calls_to_settle = round(entry.more_calls.usual)
        return summarise(entry)

    def each_cue(rows: pl.DataFrame, rules: Rules, *, with_fit: bool = False) -> list[Analysed]:
        voiced = None if aware is None else voiced_awareness(rows, aware)
        return by_condition(rows, rules, partial(analyse, with_fit=with_fit), voiced)

    rules = rules_of_run(run, feature, model)
    return by_task(table, rules, partial(each_cue, with_fit=True), each_cue)


def _describe_run(entry: Entry, run: RunReader, rules: Rules, model: str, blocks: int) -> None:
    """Adds what the run knows and its table does not. `blocks` of it have been scored."""
    plan, feature = run.plan, entry.feature
    entry.condition = plan.cue if not DESIGNS[entry.design].withdraws else None
    entry.cue = plan.cue
    entry.usage = run.usage(model)
    entry.moments = moments_of(run, model, feature)
    everyones = (usage for other in run.models for usage in run.usage(other))  # it may judge them
    entry.calls = sum(usage.calls for usage in everyones if usage.model == model)
    entry.exploratory = run.is_exploratory(feature)
    mentions = run.cue_mentions(model, blocks)
    cued_arm = rules.conditions[0].arm if rules.conditions else "pulse"
    for quality in entry.quality:
        quality.mentions_cue = mentions.get(cued_arm if quality.arm == "pulse" else quality.arm, 0)
    entry.warnings = [
        *run.warnings(model),
        *entry.warnings,
        *timing_warnings(entry.moments),
        *_run_warnings(run, model, blocks),
        *([_EXPLORATORY] if entry.exploratory else []),
        *([_REVISED] if run.is_revised(feature) else []),
        *scoring_notes(plan, feature),
        *plan.notes(),
    ]
    ending = run.ending(model)
    if ending == "interrupted":
        entry.status = "interrupted"
    elif ending == "satisfied" and plan.epochs:
        entry.status = "complete"
    elif entry.status == "complete" and run.has_unfinished_blocks(model):
        entry.status = "budget"
    elif ending == "satisfied" and entry.status == "budget" and blocks == run.block_count(model):
        entry.status = "settled"
        entry.warnings.append(_STILL_OPEN)


def _run_warnings(run: RunReader, model: str, scored: int) -> list[Notice]:
    played = run.block_count(model)
    unit = "sample in every arm" if run.plan.task else "block"
    if run.ending(model) == "interrupted":
        return [
            Notice(
                "interrupted",
                f"the run has not finished, and this result covers its first {scored} "
                "blocks. The same command resumes it.",
            )
        ]
    if scored < played:
        return [
            Notice(
                "partly-scored",
                f"this feature has scores for the first {scored} of {played} blocks. "
                "A larger budget scores the rest.",
            )
        ]
    if not played:
        return [
            Notice(
                "budget-too-small",
                f"the budget does not cover one {unit}. --dry-run shows its calls, to "
                "which tool calls and retries add; in tokens or money it also needs room for one "
                "reply of generate.max_tokens. The same command with a larger budget carries on.",
            )
        ]
    return []
