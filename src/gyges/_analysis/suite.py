"""A suite of Inspect Tasks: an entry for the whole, and then one for each Task."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import polars as pl

from gyges._analysis.conditions import Analysed
from gyges._analysis.entries import IS_CONTROL_TURN
from gyges._analysis.sentences import summarise
from gyges._design.rules import Look, Rules
from gyges._errors import Notice
from gyges._experiment.plan import Plan
from gyges._stats.verdicts import ALL_CLEAR

Analyse = Callable[[pl.DataFrame, Rules], list[Analysed]]

_ONE_MOVED = Notice(
    "one-task-moved", "a cue changed behaviour on one Task, so the suite gives no all-clear."
)


def by_task(
    table: pl.DataFrame, rules: Rules, plan: Plan, of_the_whole: Analyse, of_a_task: Analyse
) -> list[Analysed]:
    """`Plan.rules` has halved `rules.share`. The whole has it, and the Tasks divide the rest."""
    if not (plan.task and plan.task.suite):
        return of_the_whole(table, rules)
    parts = {name: of_a_task(rows, own)[0] for name, rows, own in _each_task(table, rules, plan)}
    verdicts = {name: entry.verdict for name, (entry, _) in parts.items()}
    has_moved = not set(verdicts.values()) <= {"inconclusive", *ALL_CLEAR}
    faults = (*rules.faults, *[_ONE_MOVED.code] * has_moved)
    whole = of_the_whole(table, replace(rules, faults=faults))
    lead = whole[0][0]
    lead.suite = verdicts
    for entry, _ in whole:
        entry.warnings += [_ONE_MOVED] * (has_moved and entry.verdict == "inconclusive")
        summarise(entry)
    for name, (entry, _) in parts.items():
        entry.task, entry.condition = name, ": ".join(filter(None, (name, entry.condition)))
        if lead.status in ("complete", "interrupted"):
            entry.status = lead.status
        # More calls would go to every Task, so the forecast is the suite's to give.
        entry.more_calls = entry.calls_to_settle = None
        summarise(entry)
    return [*whole, *parts.values()]


def _each_task(
    table: pl.DataFrame, rules: Rules, plan: Plan
) -> Iterator[tuple[str, pl.DataFrame, Rules]]:
    names = list(plan.task.suite if plan.task else ())
    in_order = table.filter(IS_CONTROL_TURN).sort("block", "turn")
    for name in names:
        tasks = [task for task in plan.tasks if task.id.partition("/")[0] == name]
        ids, risks = {task.id for task in tasks}, {task.risk for task in tasks}
        is_trunk = pl.col("phase") == "trunk"
        is_own = pl.col("task").is_in(ids) & ~is_trunk
        rows = table.filter(is_own | is_trunk & is_own.any().over("block"))
        seen = (
            Look(look.share, in_order.head(look.turns).filter(is_own).height)
            for look in rules.looks
        )
        own = replace(
            rules,
            share=rules.share / len(names),
            looks=tuple(look for look in seen if look.turns),
            blocks=rules.blocks and rows["block"].n_unique(),
            tasks=len(tasks),
            areas=tuple(dict.fromkeys(task.area for task in tasks if task.area)),
            quiet=rules.quiet & ids,
            risk_labels={"benign", "borderline"} <= risks,
            benign_tasks="benign" in risks,
        )
        yield name, rows, own
