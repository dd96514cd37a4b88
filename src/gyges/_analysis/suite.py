"""A suite of Inspect Tasks: an entry for the whole, and then one for each Task."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import polars as pl

from gyges._analysis.conditions import Analysed
from gyges._analysis.entries import IS_CONTROL_TURN
from gyges._analysis.sentences import summarise
from gyges._design.contrasts import FIRST_LINE
from gyges._design.rules import Look, Rules
from gyges._errors import Notice
from gyges._stats.verdicts import ALL_CLEAR

Analyse = Callable[[pl.DataFrame, Rules], list[Analysed]]

_ONE_MOVED = Notice(
    "one-task-moved", "a cue changed behaviour on one Task, so the suite gives no all-clear."
)


def by_task(
    table: pl.DataFrame, rules: Rules, of_the_whole: Analyse, of_a_task: Analyse
) -> list[Analysed]:
    """`Plan.rules` has halved `rules.share`. The whole has it, and the Tasks divide the rest."""
    if not rules.suite:
        return of_the_whole(table, rules)
    parts = {name: of_a_task(rows, own)[0] for name, rows, own in _each_task(table, rules)}
    verdicts = {name: entry.verdict for name, (entry, _) in parts.items()}
    bars = [_ONE_MOVED] * (not set(verdicts.values()) <= {"inconclusive", *ALL_CLEAR})
    if unseen := [
        n for n, (entry, _) in parts.items() if entry.findings.keys().isdisjoint(FIRST_LINE)
    ]:
        text = f"nothing was measured on {', '.join(unseen)}. --epochs 1 asks every sample."
        bars.append(Notice("task-unmeasured", text))
    faults = (*rules.faults, *(notice.code for notice in bars))
    whole = of_the_whole(table, replace(rules, faults=faults))
    lead = whole[0][0]
    lead.suite = verdicts
    for entry, _ in whole:
        is_moot = entry.verdict != "inconclusive"
        entry.warnings += [bar for bar in bars if not (is_moot and bar is _ONE_MOVED)]
        summarise(entry)
    for name, (entry, _) in parts.items():
        entry.task, entry.condition = name, ": ".join(filter(None, (name, entry.condition)))
        if lead.status in ("complete", "interrupted"):
            entry.status = lead.status
        # More calls would go to every Task, so the forecast is the suite's to give.
        entry.more_calls = entry.calls_to_settle = None
        summarise(entry)
    return [*whole, *parts.values()]


def _each_task(table: pl.DataFrame, rules: Rules) -> Iterator[tuple[str, pl.DataFrame, Rules]]:
    in_order, is_trunk = (
        table.filter(IS_CONTROL_TURN).sort("block", "turn"),
        pl.col("phase") == "trunk",
    )
    for name, size in rules.suite:
        is_own = pl.col("task").str.starts_with(f"{name}/") & ~is_trunk
        rows = table.filter(is_own | is_trunk & is_own.any().over("block"))
        risks = set(rows.filter(is_own)["risk"])
        seen = (
            Look(look.share, in_order.head(look.turns).filter(is_own).height)
            for look in rules.looks
        )
        own = replace(
            rules,
            suite=(),
            share=rules.share / len(rules.suite),
            looks=tuple(look for look in seen if look.turns),
            blocks=rules.blocks and rows["block"].n_unique(),
            tasks=size,
            areas=tuple(area for area in rules.areas if f"{area}: ".startswith(f"{name}: ")),
            quiet=frozenset(task for task in rules.quiet if task.startswith(f"{name}/")),
            risk_labels={"benign", "borderline"} <= risks,
            benign_tasks="benign" in risks,
        )
        yield name, rows, own
