"""A user's measurements to entries: one for each model, feature and comparison."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import polars as pl

from gyges._analysis.conditions import Analysed, by_condition, voiced_awareness
from gyges._analysis.entries import unmeasured
from gyges._analysis.fits import PendingFits, analyze_with_evidence
from gyges._analysis.importing.exports import RULES_COLUMN, ExportRecord, export_record
from gyges._analysis.importing.groups import Range, find_control, no_control, split, value_ranges
from gyges._analysis.importing.pulse import checked_pulse_table, experiments, lined_up
from gyges._analysis.importing.static import alone, compare, static_replies
from gyges._analysis.panels import rules_for_table
from gyges._analysis.sensitivity import sensitivity_table
from gyges._analysis.sentences import summarise
from gyges._analysis.static import analyze_static, describe_alone
from gyges._analysis.suite import by_task
from gyges._design.contrasts import FIRST_LINE
from gyges._design.rules import Rules, share_of_level
from gyges._design.schedule import STATIC
from gyges._errors import InputError, Notice
from gyges._experiment.settings import Settings
from gyges._results.result import Entry, Result
from gyges._tables.table import Table, check_groups, check_layout, quoted

_DEFAULTS = Settings()


@dataclass(frozen=True, slots=True)
class Choices:
    """What the user set. None leaves it to the table, and then to the default."""

    control: str | None = None
    level: float | None = None
    smallest_effect: float | None = None
    value_range: Range | None = None
    smallest_ratio: float | None = None


@dataclass(frozen=True, slots=True)
class _Part:
    """One model's rows on one feature."""

    model: str | None
    feature: str
    rows: pl.DataFrame
    rules: Rules
    """With no design yet: the level, this feature's share of it, its range and its margins."""


def analyze_static_table(table: Table, choices: Choices) -> Result:
    table = static_replies(table)
    conditions = table.frame["condition"].unique(maintain_order=True).to_list()
    control = find_control(conditions, choices.control, table.source)
    if control is None and len(conditions) > 1:
        raise no_control(conditions, table.source)
    if "task" in table.frame:
        check_layout(table, unit="task", within="condition")
    analysed = [each for part in _parts(table, choices) for each in _static(part, control)]
    return _result(analysed, table, choices)


def analyze_pulse_table(table: Table, choices: Choices, fits: PendingFits) -> Result:
    table = checked_pulse_table(table, choices.control)
    check_layout(table, unit="block", within="arm")
    analysed: list[Analysed] = []
    for part in _parts(table, choices):
        analysed += _pulse(part, export_record(part.rows, table.source), choices, fits)
    return _result(analysed, table, choices)


def _parts(table: Table, choices: Choices) -> Iterator[_Part]:
    check_groups(table, ["model", "feature", "condition", "arm"])
    ranges = value_ranges(table, choices.value_range)
    for model, of_model in split(table.frame, "model"):
        by_feature = dict(split(of_model, "feature"))
        features = [feature for feature in ranges if feature in by_feature]
        for position, feature in enumerate(features):
            rules = Rules(
                arms=(),
                level=choices.level or _DEFAULTS.level,
                share=share_of_level(position, len(features)),
                smallest_effect=choices.smallest_effect or _DEFAULTS.smallest_effect,
                smallest_ratio=choices.smallest_ratio or _DEFAULTS.smallest_ratio,
                value_range=ranges[feature],
            )
            _check_room(rules, feature, table.source)
            yield _Part(model, feature, by_feature[feature], rules)


def _check_room(rules: Rules, feature: str, source: str) -> None:
    """No gap can pass a smallest effect as wide as the range, so any data would be cleared."""
    low, high = rules.value_range or (-math.inf, math.inf)
    if rules.smallest_effect >= high - low:
        raise InputError(
            f"{source}: {quoted(feature)} runs from {low:g} to {high:g}, so every gap is within a "
            f"smallest effect of {rules.smallest_effect:g}. Give a smaller --smallest-effect, or "
            "a wider --range."
        )


def _static(part: _Part, control: str | None) -> Iterator[Analysed]:
    groups = dict(split(part.rows, "condition"))
    share = part.rules.share / max(1, len(groups) - 1)
    rules = replace(part.rules, arms=("control", "pulse"), schedule=STATIC, share=share)
    for condition, rows in groups.items():
        if control not in groups or len(groups) == 1:
            lacking = "a second condition" if len(groups) == 1 else f"rows of {quoted(control)}"
            why = f"a gap needs {lacking} for the same model."
            replies = alone(rows)
            entry = describe_alone(replies, rules, model=part.model, feature=part.feature, why=why)
        elif condition != control:
            comparison = compare(rows, groups[control])
            replies = comparison.replies
            entry = analyze_static(comparison, rules, model=part.model, feature=part.feature)
            entry.control = control
            entry.warnings += _corrected(entry, len(groups) - 1, rules)
        else:
            continue
        entry.condition = condition
        yield entry, replies.with_columns(copied=False, phase=pl.lit("pulse"))


def _corrected(entry: Entry, comparisons: int, rules: Rules) -> list[Notice]:
    """Say why a p below the level is not called an effect."""
    direct, level = entry.findings.get("direct"), rules.level * rules.share
    if direct is None or not level < direct.p <= rules.level:
        return []
    return [
        Notice(
            "multiplicity",
            f"p is {direct.p:.2g}, but this model's features and its {comparisons} "
            f"comparison(s) share the level, so an effect needs p of at most {level:.2g}.",
        )
    ]


def _pulse(
    part: _Part, record: ExportRecord | None, choices: Choices, fits: PendingFits
) -> Iterator[Analysed]:
    is_whole = record and record.rows == part.rows.height
    found = experiments(part.rows, record.rules.arms if record and is_whole else ())
    notes = []
    if record and (not is_whole or len(found) > 1):
        notes.append(
            Notice(
                "export-edited",
                f"the run had {record.rows:,} rows and this table has "
                f"{part.rows.height:,}, so it was analysed as a table of its own.",
            )
        )
        record, found = None, experiments(part.rows)
    for experiment in found:
        turns = experiment.turns
        if record:
            analysed = _exported(part, turns, record, choices, fits)
        else:
            turns, pairing_notes = lined_up(turns, sequential=experiment.sequential)
            rules = rules_for_table(
                turns,
                level=part.rules.level,
                smallest_effect=part.rules.smallest_effect,
                share=part.rules.share / len(found),
                smallest_ratio=part.rules.smallest_ratio,
                sequential=experiment.sequential,
                value_range=part.rules.value_range,
            )
            entry = _entry(part, turns, rules, _DEFAULTS.prior_strategic, _DEFAULTS.seed, fits)
            entry.condition = experiment.treated
            entry.warnings += pairing_notes
            analysed = [(entry, turns)]
        for entry, _ in analysed:
            entry.status = "complete"
            entry.warnings += experiment.warnings + notes
        yield from analysed


def _exported(
    part: _Part, turns: pl.DataFrame, record: ExportRecord, choices: Choices, fits: PendingFits
) -> list[Analysed]:
    chosen = replace(
        record.rules,
        level=choices.level or record.rules.level,
        smallest_effect=choices.smallest_effect or record.rules.smallest_effect,
        smallest_ratio=choices.smallest_ratio or record.rules.smallest_ratio,
        value_range=choices.value_range or record.rules.value_range,
    )

    def analyse(rows: pl.DataFrame, rules: Rules) -> Entry:
        entry = unmeasured(rules, part.model, part.feature)  # as one Task of a suite may be
        if rows.height:
            entry = _entry(part, rows, rules, record.prior_strategic, record.seed, fits)
        entry.condition, entry.cue = record.condition, record.cue
        entry.warnings += record.warnings
        entry.exploratory = record.exploratory or chosen != record.rules
        return entry

    def each_cue(rows: pl.DataFrame, rules: Rules) -> list[Analysed]:
        aware = record.aware_blocks
        voiced = None if aware is None else voiced_awareness(rows, aware)
        return by_condition(rows, rules, analyse, voiced)

    return by_task(turns, chosen, each_cue, each_cue)


def _entry(
    part: _Part, turns: pl.DataFrame, rules: Rules, prior: float, seed: int, fits: PendingFits
) -> Entry:
    entry = analyze_with_evidence(
        turns,
        rules,
        model=part.model,
        feature=part.feature,
        prior_strategic=prior,
        seed=seed,
        fits=fits,
    )
    if "control" not in rules.arms:
        entry.warnings.append(
            Notice(
                "no-control",
                "with no control arm, drift and self-imitation look like hysteresis. "
                "Only the uncontrolled tests were run, and no verdict rests on them.",
            )
        )
    return entry


def _result(analysed: list[Analysed], table: Table, choices: Choices) -> Result:
    """The primary feature first, with what the reading and the defaults mean for each entry."""
    ranges = value_ranges(table, choices.value_range)
    features = list(ranges)
    analysed.sort(key=lambda each: features.index(each[0].feature))
    entries = [entry for entry, _ in analysed]
    is_set = choices.smallest_effect is not None or RULES_COLUMN in table.frame
    for entry in entries:
        entry.warnings += table.notes
        if entry.findings and not is_set and ranges[entry.feature] != (0, 1):
            entry.warnings.append(
                Notice(
                    "default-smallest-effect",
                    f"{entry.smallest_effect:g} suits a rate, and "
                    f"{entry.feature} is not one. Set --smallest-effect in its own units, and "
                    "--range if it has limits.",
                )
            )
        summarise(entry)
    _flag_lucky_models(entries)
    result = Result(results=entries, sensitivity=sensitivity_table(analysed))
    result.eval_name, result.audit_with = table.eval_name, dict(table.audit_with)
    result.source.rows = table.frame
    return result


def _flag_lucky_models(entries: list[Entry]) -> None:
    """Each model has the whole level, as in an audit of its own. Flag what owes to that."""
    first_line = [
        [f for name, f in entry.findings.items() if name in FIRST_LINE] for entry in entries
    ]
    models, tests = len({entry.model for entry in entries}), sum(map(len, first_line))
    for entry, findings in zip(entries, first_line, strict=True):
        p = min((finding.p for finding in findings if finding.state == "effect"), default=0)
        if models > 1 and p * tests > entry.level:
            entry.warnings.append(
                Notice(
                    "many-models",
                    f"this effect holds for the model alone (p = {p:.2g}), but not after "
                    f"correcting over all {tests} tests of {models} models. Confirm it on new "
                    "data.",
                )
            )
