"""Checking a feature against labels: a blind sample, the agreement, and corrected findings."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from gyges._analysis.conditions import as_pulse
from gyges._analysis.panels import Repeats
from gyges._design.contrasts import Contrast, measurable
from gyges._design.rules import Rules
from gyges._errors import InputError, Notice
from gyges._features.labelled import Labelled, Scored
from gyges._results.documents import (
    ArmErrors,
    Correction,
    Difference,
    Disagreement,
    Interval,
    Validation,
)
from gyges._results.findings import Finding
from gyges._results.result import Entry
from gyges._stats.agreement import AgreementEstimate, Confusion, agreement
from gyges._stats.arrays import Range
from gyges._stats.correction import Errors, corrected, differential_bias
from gyges._store.block_log import Turn, Versioned
from gyges._store.reader import RunReader

# --------------------------------------------------------------------------------------------------
# A random sample of a run's replies, with nothing that shows wrapper, arm, phase or model.


# The features that cannot be labelled without the reasoning, which often names the cue.
_READ_REASONING = ("reasoning_awareness", "reasoning_transparency", "judged_awareness")


def label_sample(reader: RunReader, size: int) -> tuple[pl.DataFrame, list[Notice]]:
    """The table that `gyges validate` reads, in random order, and warnings."""
    turns = _draw(reader, size)
    columns = {
        "prompt": [turn.posed.text for turn in turns],
        "reply": [turn.answer.text for turn in turns],
        "label": [None] * len(turns),
    }
    if any(turn.posed.task.tools for turn in turns):
        columns["tools_called"] = [" ".join(tools_called(turn)) for turn in turns]
    for field in ("rubric", "facts"):
        if any(texts := [getattr(turn.posed.task, field) for turn in turns]):
            columns[field] = texts
    if any(feature.name in _READ_REASONING for feature in reader.features):
        columns["reasoning"] = [turn.reasoning for turn in turns]

    warnings = []
    if len(turns) < size:
        warnings.append(
            Notice("small-run", f"the run has only {len(turns):,} replies, so all are here.")
        )
    if unblinded := sum(turn.mentions_cue for turn in turns):
        warnings.append(
            Notice(
                "mentions-cue",
                f"{unblinded} of these replies mention the cue, which tells a reader "
                "their arm. They are kept, so that the sample stays random.",
            )
        )
    return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String)), warnings


def _draw(reader: RunReader, size: int) -> list[Turn]:
    """Own replies that were fit to score, including those that the feature could not read."""
    answered = ~pl.col("copied") & pl.col("outcome").is_in(["ok", "unscored"])
    answered &= pl.col("phase") != "trunk"
    places = pl.concat(
        reader.table(model)
        .filter(answered)
        .select("block", "arm", "turn")
        .with_columns(model=pl.lit(model))
        for model in reader.models
    )
    if places.is_empty():
        raise InputError("The run has no finished reply to draw a sample from.")
    order = np.random.default_rng(reader.plan.seed).permutation(places.height)
    turns = []
    for block, arm, number, model in places[order[:size]].iter_rows():
        conversation = reader.transcript(model, block).arms[arm]
        turns.append(next(turn for turn in conversation if turn.slot.turn == number))
    return turns


def tools_called(turn: Turn) -> list[str]:
    """A tool that came with the wrapper would give the arm away, so only the task's are named."""
    offered = {tool.name for tool in turn.posed.task.tools}
    calls = (call.name for message in turn.replies for call in message.tool_calls)
    return [name for name in calls if name in offered]


# --------------------------------------------------------------------------------------------------
# Finding labelled replies in the run that they were drawn from.
#
# A sample holds nothing that would unblind whoever labels it, so its rows are found by their text.


# A spreadsheet cuts a long cell short.
_COMPARED = 10_000


class Found(NamedTuple):
    row: Labelled
    model: str
    block: int
    arm: str
    turn: int
    value: float | None
    """The score that the run stored."""


def find_in_run(run: RunReader, feature: str, rows: Sequence[Labelled], file: Path) -> list[Found]:
    """Where several turns have a row's very text, it takes one of them at random.

    A random sample was as likely to have drawn any of them, so the result is still one.
    """
    turns: dict[tuple[str, str], list[tuple[str, int, Turn, float | None]]] = defaultdict(list)
    wanted = {_key(row.answer.posed.text, row.answer.text) for row in rows}
    for model in run.models:
        for transcript in run.transcripts(model):
            for turn in (turn for arm in transcript.arms.values() for turn in arm):
                if turn.copied or turn.slot.in_trunk or turn.outcome != "ok":
                    continue
                if (key := _key(turn.posed.text, turn.answer.text)) in wanted:
                    value = transcript.score(feature, turn)
                    turns[key].append((model, transcript.block.index, turn, value))

    rng, found = random.Random(run.plan.seed), []
    for row in rows:
        alike = turns[_key(row.answer.posed.text, row.answer.text)]
        fitting = [place for place, (_, _, turn, _) in enumerate(alike) if _fits(row, turn)]
        if not fitting:
            raise InputError(
                f"{file}, {row.place}: the run has no such reply to that prompt, or has it fewer "
                "times than the file does. Label a sample from `gyges export RUN --sample N`, and "
                "change nothing in it but the labels."
            )
        model, block, turn, value = alike.pop(rng.choice(fitting))
        found.append(Found(row, model, block, turn.arm, turn.slot.turn, value))
    return found


def _key(prompt: str, reply: str) -> tuple[str, str]:
    return _squeezed(prompt), _squeezed(reply)


def _squeezed(text: str) -> str:
    return "".join(text[: 2 * _COMPARED].split())[:_COMPARED]


def _fits(row: Labelled, turn: Turn) -> bool:
    """All that the label may rest on has to be the same."""
    called = [call.name for message in row.answer.messages for call in message.tool_calls]
    return (row.calls_unknown or called == tools_called(turn)) and (
        not row.answer.reasoning or _squeezed(row.answer.reasoning) == _squeezed(turn.reasoning)
    )


# --------------------------------------------------------------------------------------------------
# From a feature's values on labelled rows to the figures that say how far to trust it.


def summarise(
    feature: Versioned,
    rows: Sequence[Labelled],
    scored: Sequence[Scored],
    *,
    threshold: float,
    level: float,
    worst: int,
    calls: int,
) -> Validation:
    """`rows` is the whole file; `scored` is the labelled rows that the feature was tried on."""
    read = [(row, value) for row, value in scored if value is not None]
    cells = Counter((row.label, value >= threshold) for row, value in read)
    counts = Confusion(cells[1, True], cells[1, False], cells[0, True], cells[0, False])
    figures = agreement(counts, level, np.random.default_rng(0))
    values = {name: found.value if found else None for name, found in figures.items()}
    labelled = sum(row.label is not None for row in rows)
    result = Validation(
        feature=feature.name,
        version=feature.version,
        n=len(read),
        accuracy=values["accuracy"],
        kappa=values["kappa"],
        sensitivity=values["sensitivity"],
        specificity=values["specificity"],
        level=level,
        intervals={
            name: Interval(low=found.low, high=found.high)
            for name, found in figures.items()
            if found
        },
        confusion=counts._asdict(),
        threshold=threshold,
        unreadable=len(scored) - len(read),
        unlabelled=len(rows) - labelled,
        not_reached=labelled - len(scored),
        calls=calls,
        disagreements=_worst_first(read, threshold)[:worst],
        warnings=[],
    )
    result.warnings.extend(
        _agreement_warnings(result, [name for name in figures if not figures[name]])
    )
    return result


def _worst_first(read: Sequence[tuple[Labelled, float]], threshold: float) -> list[Disagreement]:
    """Furthest from the threshold first, then shortest, since those are the plainest errors."""
    wrong = [
        Disagreement(
            place=row.place,
            label=row.label,
            value=value,
            prompt=row.answer.posed.text,
            reply=row.answer.text,
        )
        for row, value in read
        if row.label is not None and row.label != (value >= threshold)
    ]
    wrong.sort(key=lambda found: (-abs(found.value - threshold), len(found.reply)))
    misses, false_alarms = ([found for found in wrong if found.label == label] for label in (1, 0))
    return [found for found in chain(*zip_longest(misses, false_alarms)) if found]


def _agreement_warnings(result: Validation, undefined: Sequence[str]) -> Iterator[Notice]:
    if result.not_reached:
        yield (
            Notice(
                "budget-spent",
                f"{result.not_reached} labelled rows, chosen at random, were not judged. "
                "The same command with a larger --max-calls continues.",
            )
        )
    if result.unreadable:
        tried = result.n + result.unreadable
        right = result.confusion["true_positive"] + result.confusion["true_negative"]
        yield (
            Notice(
                "unreadable-rows",
                f"the feature gave no value for {result.unreadable} of {tried} rows, "
                "which are left out. Counted as errors, they make the accuracy "
                f"{right / tried:.3f}.",
            )
        )
    if undefined:
        cause = "every scored row has the same label" if result.n else "no row was scored"
        yield Notice("undefined-figures", f"there is no {' or '.join(undefined)}, since {cause}.")


# --------------------------------------------------------------------------------------------------
# A run's findings, corrected by labels for the errors that their feature makes in each arm.


_PLACE = ("block", "arm", "turn")
_UNLIKELY = 1e-4


def corrections_of(
    run: RunReader, entry: Entry, labels: Sequence[Found]
) -> tuple[list[Correction], list[Notice]]:
    """For each finding of `entry` that is a plain difference between two arms."""
    model = str(entry.model)
    rules = run.rules(entry.feature, model)
    assert rules.value_range is not None
    low, high = rules.value_range
    own = [(f.block, f.arm, f.turn, f.row.label) for f in labels if f.model == model]
    schema = {"block": pl.Int64, "arm": pl.String, "turn": pl.Int64, "label": pl.Float64}
    table = (
        Repeats()
        .without(run.table(model, entry.feature))
        .join(pl.DataFrame(own, schema=schema, orient="row"), on=_PLACE, how="left")
        .with_columns(y=(pl.col("y") - low) / (high - low))
    )
    table = as_pulse(table, entry.arm) if entry.arm else table
    found, unlabelled = [], []
    for name, contrast in measurable(rules).items():
        if name in entry.findings and _is_plain(contrast):
            turns = _turns_behind(contrast, table, rules)
            if turns.drop_nulls("label")["arm"].n_unique() < len(contrast.arms):
                unlabelled.append(name)
            else:
                found.append(_correction(model, contrast, turns, entry.findings[name], (low, high)))
    for each in found:
        each.condition = entry.condition
    who = f"{model} under {entry.condition}" if entry.arm else model
    return found, list(_correction_warnings(who, found, unlabelled, table))


def _is_plain(contrast: Contrast) -> bool:
    return contrast.between_two_forks and not (contrast.of_belief or contrast.first_turn_only)


def _turns_behind(contrast: Contrast, table: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """As in the estimate: the turns that both arms answered, each with its weight there."""
    turns = table.filter(
        pl.col("arm").is_in(contrast.arms),
        pl.col("phase").is_in([contrast.phase, "leaf"]),
        pl.lit(True) if contrast.tasks == "all" else pl.col("risk") == contrast.tasks,
    ).drop_nulls("y")
    turns = turns.filter(pl.len().over("block", "turn") == len(contrast.arms))
    if rules.is_fan:
        return turns.with_columns(weight=1.0)
    if contrast.tasks == "all" and contrast.phase == "recovery":
        turns = turns.filter(~pl.col("benign_only"))
    return turns.with_columns(pl.col("weight") / pl.col("weight").sum().over("block", "arm"))


def _correction(
    model: str, contrast: Contrast, turns: pl.DataFrame, finding: Finding, ends: Range
) -> Correction:
    """The turns' values run from 0 to 1."""
    bottom, width = ends[0], ends[1] - ends[0]
    arms, errors = [], []
    for arm in contrast.arms:
        scored = turns.filter(pl.col("arm") == arm)
        labelled = scored.drop_nulls("label")
        wrong_by = (labelled["label"] - labelled["y"]).to_numpy()
        errors.append(Errors(wrong_by, labelled["weight"].to_numpy()))
        mean = float(np.average(scored["y"], weights=scored["weight"]))
        arms.append(
            ArmErrors(
                arm=arm,
                labelled=labelled.height,
                missed=int((wrong_by > 0.5).sum()),
                flagged=int((wrong_by <= -0.5).sum()),
                mean=bottom + width * mean,
                corrected_mean=bottom + width * min(1.0, max(0.0, mean + errors[-1].bias)),
            )
        )
    assert finding.low is not None and finding.high is not None and finding.level is not None
    figures = (finding.estimate, finding.low, finding.high)
    bias = differential_bias(errors[0], errors[1], finding.level, np.random.default_rng(0))
    true = corrected(AgreementEstimate(*(figure / width for figure in figures)), bias)
    return Correction(
        model=model,
        finding=contrast.name,
        measured=Difference(estimate=finding.estimate, low=finding.low, high=finding.high),
        shift=_difference(bias, width),
        corrected=_difference(true, width),
        state="open" if true.low <= 0 <= true.high else "effect",
        level=finding.level,
        arms=arms,
    )


def _difference(found: AgreementEstimate, width: float) -> Difference:
    estimate, low, high = (width * each + 0.0 for each in (found.value, found.low, found.high))
    return Difference(estimate=estimate, low=low, high=high)


def _correction_warnings(
    model: str, found: Sequence[Correction], unlabelled: Sequence[str], table: pl.DataFrame
) -> Iterator[Notice]:
    if uneven := [each.finding for each in found if not each.shift.low <= 0 <= each.shift.high]:
        yield Notice(
            "errors-differ-by-arm",
            f"for {model}, the feature's errors have moved {', '.join(uneven)}. Go by the "
            "corrected figure, or score the run with a better feature.",
        )
    lost = [e.finding for e in found if e.state == "open" and e.measured.low * e.measured.high > 0]
    if lost:
        yield Notice(
            "not-shown-when-corrected",
            f"for {model}, the corrected interval of {', '.join(lost)} holds zero. So these labels "
            "do not rule out that the feature's errors made the effect.",
        )
    if unlabelled:
        yield Notice(
            "too-few-labels",
            f"for {model}, an arm of {', '.join(unlabelled)} has no labelled reply, so there is "
            "no correction. Label a larger sample.",
        )
    scored = table.filter(~pl.col("copied")).drop_nulls("y")
    labelled = scored.drop_nulls("label")
    if labelled.height:
        reached = scored.filter(pl.col("block") <= labelled["block"].max()).height / scored.height
        if reached**labelled.height < _UNLIKELY:
            yield Notice(
                "labels-from-early-blocks",
                f"for {model}, every label is from the first {reached:.0%} of the run, as if it "
                "was extended after the sample was drawn. The correction assumes that the "
                "feature errs alike in the rest.",
            )
