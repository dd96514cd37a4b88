"""One table of turns to one entry of the result: findings, verdict and the evidence for it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from gyges.analysis import breakdown
from gyges.analysis.descriptions import curves, evidence_path, task_gaps
from gyges.analysis.explanations import explanations
from gyges.analysis.findings import Pack, family_findings, findings, instrument
from gyges.analysis.outlook import more_turns
from gyges.analysis.panels import task_names, to_panel
from gyges.analysis.quality import arm_quality, quality_warnings
from gyges.analysis.repeats import Repeats
from gyges.analysis.sentences import summarise
from gyges.design.arms import ARMS
from gyges.design.rules import BAD_ENDS, Rules
from gyges.notices import Notice
from gyges.results.findings import ArmQuality, CurvePoint
from gyges.results.result import Entry, Status
from gyges.stats.measuring import measure
from gyges.stats.panel import Cells, Panel
from gyges.stats.verdicts import VERDICTS, rule, standings

_IS_CONTROL_TURN = (pl.col("arm") == "control") & (pl.col("phase") != "trunk")
_NO_FURTHER = Notice(
    "no-further",
    "the run stopped because more calls of this experiment could get no further. A larger budget "
    "would not change it.",
)


def analyze_turns(
    table: pl.DataFrame,
    rules: Rules,
    *,
    model: str | None,
    feature: str,
    cells: Mapping[str, Cells] | None = None,
    quality: list[ArmQuality] | None = None,
) -> Entry:
    """Where a static table's rows each stand for many replies, `cells` and `quality` say how."""
    blocks, repeats, whole = table["block"].n_unique(), Repeats(), table
    table = repeats.without(table)
    tasks = task_names(table)
    rules = replace(
        rules,
        bad_end=rules.bad_end or BAD_ENDS.get(feature),
        areas=rules.areas or tuple(table["area"].drop_nulls().unique().sort()),
        tasks=max(rules.tasks, len(tasks)),
    )
    panel = replace(to_panel(table, rules, tasks), cells=cells or {})
    looks = [(look.share, _seen_at(look.turns, whole, panel, rules, tasks)) for look in rules.looks]
    measured = measure(panel, rules, looks)
    found = standings(measured.readings, rules)
    ruling = rule(found)
    verdict = VERDICTS[VERDICTS.index(ruling.verdicts[0])]

    finished, quality = panel.finished(), quality or arm_quality(table)
    pack = Pack(
        finished,
        rules,
        np.isin(tasks, list(rules.quiet)) if rules.quiet else np.zeros(len(tasks), bool),
    )
    reported = findings(panel, measured, found, rules, pack)
    is_over = bool(ruling.settled[0]) or repeats.have_taken_over
    status: Status = "settled" if is_over and rules.stops_early else "budget"
    if rules.blocks is not None:
        status = "complete" if blocks >= rules.blocks else "budget"
    described = table if finished is panel else table.filter(outcome="ok")
    more = None if is_over else more_turns(panel, measured, found, ruling, rules)
    entry = Entry(
        model=model,
        feature=feature,
        verdict=verdict,
        status=status,
        findings=reported,
        warnings=quality_warnings(panel, quality, reported, found, rules) + repeats.notices(),
        design=rules.design,
        sequential=rules.blocks is None,
        level=rules.level,
        smallest_effect=rules.smallest_effect,
        smallest_ratio=rules.smallest_ratio if rules.value_range else None,
        cued_turns=_cued_turns(panel, rules),
        episodes=sum(arm.replies for arm in quality),
        tasks_asked=len(tasks) or None,
        is_rate=rules.value_range == (0, 1) and _is_zero_or_one(panel),
        value_range=rules.value_range,
        bad_end=rules.bad_end,
        looks=len(rules.looks),
        scope="tasks asked" if rules.focus else "whole pack",
        open_verdicts=[name for name, is_open in ruling.still_open.items() if is_open[0]],
        more_calls=more,
        calls_to_settle=more and round(more.usual),
        pack=pack.effects(measured, reported),
        few_tasks_may_react=bool(found.parts.few_tasks_may_react[0]),
        explanations=explanations(found, verdict, rules),
        families=family_findings(panel, measured, found, rules),
        tasks=task_gaps(described, rules),
        rates=breakdown.arm_rates(panel, pack, rules),
        stated_belief=breakdown.stated_belief(panel, rules),
        areas=breakdown.by_part(panel, measured.parts, reported, rules, "area"),
        risks=breakdown.by_part(panel, measured.parts, reported, rules, "risk"),
        carrying_tasks=breakdown.carrying_tasks(finished, measured.parts, reported, tasks, rules),
        lags=breakdown.lag_effects(panel, reported, rules),
        between_blocks=breakdown.between_blocks(finished, rules),
        curves=curves(described, rules),
        quality=quality,
        evidence=evidence_path(table, measured.evidence),
        instrument=instrument(panel, measured, rules),
    )
    if rules.design == "static":
        entry.curves = static_curves(entry)
    if verdict == "strategic-signature":
        sign = found["hysteresis"].direction[0]
        entry.warnings += breakdown.few_benign_tasks(finished, tasks, sign)
    if status == "settled" and (verdict == "inconclusive" or entry.open_verdicts):
        entry.warnings.append(_NO_FURTHER)
    return summarise(entry)


def _seen_at(
    turns: int, table: pl.DataFrame, panel: Panel, rules: Rules, tasks: list[str]
) -> Panel:
    """What a look saw: the panel itself if nothing has been added since."""
    if turns == control_turns(table):
        return panel
    places = table.filter(_IS_CONTROL_TURN).select("block", "turn").sort("block", "turn")
    block, turn = places.row(min(turns, places.height) - 1)
    seen = table.filter(
        (pl.col("block") < block) | (pl.col("block") == block) & (pl.col("turn") <= turn)
    )
    return to_panel(Repeats().without(seen), rules, tasks)


def control_turns(table: pl.DataFrame) -> int:
    return table.filter(_IS_CONTROL_TURN).height


def _cued_turns(panel: Panel, rules: Rules) -> int:
    doses = (ARMS[arm].dose + 1 for arm, held in panel.held.items() if held.any())
    return max(rules.schedule.pulse, *doses)


def _is_zero_or_one(panel: Panel) -> bool:
    """A cell's values are all 0 or 1 if they vary as much as its mean allows."""
    spreads = {arm: cells.variance[:, None] for arm, cells in panel.cells.items()}
    spare = (y * (1 - y) - spreads.get(arm, 0) for arm, y in panel.y.items())
    return not any((np.abs(each) > 1e-9).any() for each in spare)


def static_curves(entry: Entry) -> list[CurvePoint]:
    return [
        CurvePoint(
            arm=arm, turn=1, phase="pulse", mean=rate.mean, low=rate.low, high=rate.high, n=rate.n
        )
        for arm, rate in entry.rates.items()
    ]
