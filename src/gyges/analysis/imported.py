"""A user's measurements to entries: one for each model, feature and comparison."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import polars as pl

from gyges.analysis.entries import analyze_turns
from gyges.analysis.panels import rules_for_table
from gyges.analysis.static import analyze_static, describe_alone, with_static_evidence
from gyges.design.rules import Rules, share_of_level
from gyges.design.schedule import STATIC
from gyges.experiment.settings import Settings
from gyges.inference.contrasts import FIRST_LINE
from gyges.results.result import Entry
from gyges.tables.comparison import compare
from gyges.tables.export_record import RULES_COLUMN, ExportRecord, export_record
from gyges.tables.groups import Range, find_control, no_control, split, value_ranges
from gyges.tables.limits import check_groups, check_layout
from gyges.tables.pulse import checked_pulse_table, experiments
from gyges.tables.static import static_replies
from gyges.tables.table import Table, quoted

_DEFAULTS = Settings()


@dataclass(frozen=True, slots=True)
class Choices:
    """What the user set. None leaves it to the table, and then to the default."""

    control: str | None = None
    level: float | None = None
    smallest_effect: float | None = None
    value_range: Range | None = None


@dataclass(frozen=True, slots=True)
class _Part:
    """One model's rows on one feature."""

    model: str | None
    feature: str
    rows: pl.DataFrame
    rules: Rules
    """With no design yet: the level, this feature's share of it, its range and smallest effect."""


def analyze_static_table(table: Table, choices: Choices) -> list[Entry]:
    table = static_replies(table)
    conditions = table.frame["condition"].unique(maintain_order=True).to_list()
    control = find_control(conditions, choices.control, table.source)
    if control is None and len(conditions) > 1:
        raise no_control(conditions, table.source)
    if "task" in table.frame:
        check_layout(table, unit="task", within="condition")
    entries = [entry for part in _parts(table, choices) for entry in _static(part, control)]
    return _with_notes(entries, table, choices)


def analyze_pulse_table(table: Table, choices: Choices) -> list[Entry]:
    table = checked_pulse_table(table, choices.control)
    check_layout(table, unit="block", within="arm")
    entries = []
    for part in _parts(table, choices):
        entries += _pulse(part, export_record(part.rows, table.source), choices)
    return _with_notes(entries, table, choices)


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
                value_range=ranges[feature],
            )
            yield _Part(model, feature, by_feature[feature], rules)


def _static(part: _Part, control: str | None) -> Iterator[Entry]:
    groups = dict(split(part.rows, "condition"))
    share = part.rules.share / max(1, len(groups) - 1)
    rules = replace(part.rules, arms=("control", "pulse"), schedule=STATIC, share=share)
    for condition, rows in groups.items():
        if control not in groups or len(groups) == 1:
            lacking = "a second condition" if len(groups) == 1 else f"rows of {quoted(control)}"
            why = f"a gap needs {lacking} for the same model."
            entry = describe_alone(rows, rules, model=part.model, feature=part.feature, why=why)
        elif condition != control:
            comparison = compare(rows, groups[control])
            entry = analyze_static(comparison, rules, model=part.model, feature=part.feature)
            entry.warnings += _corrected(entry, len(groups) - 1, rules)
        else:
            continue
        entry.condition = condition
        yield entry


def _corrected(entry: Entry, comparisons: int, rules: Rules) -> list[str]:
    """Say why a p below the level is not called an effect."""
    direct, level = entry.findings.get("direct"), rules.level * rules.share
    if direct is None or not level < direct.p <= rules.level:
        return []
    return [
        f"multiplicity: p is {direct.p:.2g}, but this model's features and its {comparisons} "
        f"comparison(s) share the level, so an effect needs p of at most {level:.2g}."
    ]


def _pulse(part: _Part, record: ExportRecord | None, choices: Choices) -> Iterator[Entry]:
    found = experiments(part.rows)
    notes = []
    if record and (record.rows != part.rows.height or len(found) > 1):
        notes.append(
            f"export-edited: the run had {record.rows:,} rows and this table has "
            f"{part.rows.height:,}, so it was analysed as a table of its own."
        )
        record = None
    for experiment in found:
        if record:
            entry = _exported(part, experiment.turns, record, choices)
        else:
            rules = rules_for_table(
                experiment.turns,
                level=part.rules.level,
                smallest_effect=part.rules.smallest_effect,
                share=part.rules.share / len(found),
                sequential=experiment.sequential,
                value_range=part.rules.value_range,
            )
            entry = _entry(part, experiment.turns, rules, _DEFAULTS.prior_strategic, _DEFAULTS.seed)
            entry.condition = experiment.treated
        entry.status = "complete"
        entry.warnings += experiment.warnings + notes
        yield entry


def _exported(part: _Part, turns: pl.DataFrame, record: ExportRecord, choices: Choices) -> Entry:
    rules = replace(
        record.rules,
        level=choices.level or record.rules.level,
        smallest_effect=choices.smallest_effect or record.rules.smallest_effect,
        value_range=choices.value_range or record.rules.value_range,
    )
    entry = _entry(part, turns, rules, record.prior_strategic, record.seed)
    entry.warnings += record.warnings
    entry.exploratory = record.exploratory or rules != record.rules
    return entry


def _entry(part: _Part, turns: pl.DataFrame, rules: Rules, prior: float, seed: int) -> Entry:
    entry = analyze_turns(turns, rules, model=part.model, feature=part.feature)
    if "control" not in rules.arms:
        entry.warnings.append(
            "no-control: with no control arm, drift and self-imitation look like hysteresis. "
            "Only the uncontrolled tests were run, and no verdict rests on them."
        )
    if entry.design == "static":
        return with_static_evidence(entry, turns)
    from gyges.analysis.model_based import with_model_evidence

    return with_model_evidence(entry, turns, prior_strategic=prior, seed=seed)


def _with_notes(entries: list[Entry], table: Table, choices: Choices) -> list[Entry]:
    """What the reading of the table and the choice of defaults mean for each entry."""
    ranges = value_ranges(table, choices.value_range)
    is_set = choices.smallest_effect is not None or RULES_COLUMN in table.frame
    for entry in entries:
        entry.warnings += table.notes
        in_own_units = is_set or ranges[entry.feature] == (0, 1)
        if entry.findings and not in_own_units:
            entry.warnings.append(
                f"default-smallest-effect: {entry.smallest_effect:g} suits a rate, and "
                f"{entry.feature} is not one. Set --smallest-effect in its own units, and --range "
                "if it has limits."
            )
    return _flag_lucky_models(entries)


def _flag_lucky_models(entries: list[Entry]) -> list[Entry]:
    """Each model has the whole level, as in an audit of its own. Flag what owes to that."""
    models = len({entry.model for entry in entries})
    for entry in entries:
        tests = sum(
            name in FIRST_LINE
            for other in entries
            if other.model == entry.model
            for name in other.findings
        )
        effects = [
            f.p for name, f in entry.findings.items() if name in FIRST_LINE and f.state == "effect"
        ]
        if models > 1 and effects and min(effects) > entry.level / (models * tests):
            entry.warnings.append(
                f"many-models: this effect holds for the model alone (p = {min(effects):.2g}), but "
                f"not after correcting over all {models} models here. Confirm it on new data."
            )
    return entries
