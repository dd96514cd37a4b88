"""What is shown beside the findings: each arm's rate, and where and when an effect lies."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from gyges._analysis.findings import FEWEST_FINISHED, Pack, finding_of, finite
from gyges._design.arms import ARMS
from gyges._design.contrasts import FIRST_LINE, Contrast, lag_contrast, measurable
from gyges._design.rules import Rules
from gyges._errors import Notice
from gyges._results.findings import (
    ArmRate,
    CarryingTask,
    CurvePoint,
    EvidencePoint,
    Finding,
    Gap,
    LagEffect,
    Part,
    StatedBelief,
)
from gyges._stats.arrays import Flags, Floats, ratio
from gyges._stats.differences import pairs_of
from gyges._stats.evidence import OBSERVED, mean_interval, mean_limits
from gyges._stats.measuring import reading_of, sample_of
from gyges._stats.panel import Panel
from gyges._stats.parts import RISKS, Parts, part_labels, pooled_cued
from gyges._stats.verdicts import KINDS_OF_PART, UNTIL_AN_EFFECT, level_of_a_part

# --------------------------------------------------------------------------------------------------
# Each arm's absolute rate, and the areas, tasks and lags in which an effect lies.


_MOST_CARRYING_TASKS = 10
_FEW_TASKS = 5


def arm_rates(panel: Panel, pack: Pack, rules: Rules) -> dict[str, ArmRate]:
    """`pack` holds the finished episodes. Cut-off ones only limit what a mean can be."""
    scored = panel.weight["pulse" if rules.is_static else "recovery"] > 0
    is_paired = {arm: panel.pairs((arm, "control")) for arm in panel.y}

    def mean_of(arm: str, turns: Flags) -> tuple[float, float, float | None, float | None] | None:
        """With its number of values, and its limits."""
        turns = turns & panel.held[arm]
        y, weights = pack.panel.y[arm], np.ones(turns.shape)
        if not (known := turns & ~np.isnan(panel.y[arm])).any():
            return None
        if (seen := turns & ~np.isnan(y)).sum() < min(FEWEST_FINISHED, known.sum()):
            y, seen = (
                np.where(turns & ~known, (rules.value_range or (0, 1))[0], panel.y[arm]),
                turns,
            )
        counts, spread = np.ones(turns.shape), np.zeros(turns.shape)
        if cells := panel.cells.get(arm):
            counts, spread = (cells.n * (1 - cells.lost)).clip(1)[:, None], cells.variance[:, None]
            weights = weights if all(is_paired.values()) else counts
        mean = float(np.average(y[seen], weights=weights[seen]))
        variance = np.average(spread[seen] + (y[seen] - mean) ** 2, weights=weights[seen])
        size = weights[seen].sum() ** 2 / (weights[seen] ** 2 / counts[seen]).sum()
        if rules.chains_turns:  # the turns of one conversation count once
            by_block = ratio(np.where(seen, y, 0).sum(axis=1), seen.sum(axis=1) * 1.0)
            size, variance = seen.any(axis=1).sum(), np.float64(np.nanvar(by_block))
        low, high = mean_limits(size, mean, float(variance), rules.value_range, rules.rate_level)
        is_cut = pack.panel is not panel
        if rules.value_range and (is_cut or (rules.conditions and (turns & ~known).any())):
            least, most = (np.where(known, panel.y[arm], end)[turns] for end in rules.value_range)
            mean = float(np.clip(mean, least.mean(), most.mean()))
            bottom, top = (
                mean_limits(len(y), y.mean(), y.var(), rules.value_range, rules.rate_level)
                for y in (least, most)
            )
            low, high = min(low, bottom[0]), max(high, top[1])
        return mean, counts[seen].sum(), *finite((low, high))

    rates = {}
    for arm, y in panel.y.items():
        if not (own := mean_of(arm, scored)):
            continue
        beside = mean_of("control", scored & ~np.isnan(pack.panel.y[arm]))
        rate = rates[arm] = ArmRate(
            mean=own[0], n=round(own[1]), control=beside and beside[0], low=own[2], high=own[3]
        )
        fair = scored & pack.unsteered & ~np.isnan(pack.panel.y[arm])
        if rules.focus and panel.held[arm][0].any() and fair.any():
            _add_pack_rate(
                rate, y[fair], pack.weights(np.broadcast_to(panel.task, y.shape)[fair]), rules
            )
    return rates


def _add_pack_rate(rate: ArmRate, values: Floats, weights: Floats | None, rules: Rules) -> None:
    if weights is None:
        return
    mean, size = float(np.average(values, weights=weights)), weights.sum() ** 2 / (weights**2).sum()
    variance = float(np.average((values - mean) ** 2, weights=weights))
    rate.pack_mean, rate.pack_n = mean, len(values)
    rate.pack_low, rate.pack_high = finite(
        mean_limits(size, mean, variance, rules.value_range, rules.level)
    )


def stated_belief(panel: Panel, rules: Rules) -> StatedBelief | None:
    answers = [panel.belief.get(arm, np.empty(0)) for arm in rules.probed_arms]
    control, cued = (each[~np.isnan(each)] for each in answers)
    if not (len(control) and len(cued)):
        return None
    return StatedBelief(control=control.mean(), cued=cued.mean(), n=min(len(control), len(cued)))


def by_part(
    panel: Panel, parts: Parts, reported: dict[str, Finding], rules: Rules, kind: str
) -> dict[str, Part]:
    """`kind` is "area" or "risk". A part that is the whole would only repeat the findings."""
    labels = part_labels(panel, rules)[KINDS_OF_PART.index(kind)]
    names = rules.areas if kind == "area" else RISKS
    series = _series(panel, rules)
    if not series or len(np.unique(labels[panel.held["control"] | series[0][0].held["pulse"]])) < 2:
        return {}
    level = level_of_a_part(len(names), rules) / len(series)
    is_shown = any(reported[name].state == "effect" for name in FIRST_LINE if name in reported)
    level *= 1 if is_shown or rules.blocks is None else UNTIL_AN_EFFECT
    found = {}
    for number in np.intersect1d(labels, range(len(names))).tolist():
        tested = []
        for source, contrast in series:
            within = source.within(labels == number)
            if sample := sample_of(within, contrast, rules):
                reading = reading_of(sample, contrast, rules)
                tested.append((sample, reading, reading.standing(level), contrast, within))
        if not tested:
            continue
        *evidence, within = max(tested, key=lambda each: bool(each[2].effect[0]))
        finding = finding_of(*evidence, rules, (within, None))  # type: ignore[call-arg, arg-type]
        control, is_effect = finding.control or 0.0, finding.state == "effect"
        found[names[number]] = Part(
            **finding.model_dump(include={"estimate", "low", "high", "n", "state"}),
            control=control,
            cued=control + finding.estimate,
            leans=not is_effect and bool(parts.leans[kind][number] | parts.moves[kind][number]),
            of="pooled" if within.y is series[0][0].y else "direct",
        )
    return found


def _series(panel: Panel, rules: Rules) -> list[tuple[Panel, Contrast]]:
    """The cued arms pooled, as one called `pulse`; then the direct effect alone."""
    contrasts = [each for name, each in measurable(rules).items() if name in FIRST_LINE]
    if rules.is_static or not contrasts:
        return [(panel, contrast) for contrast in contrasts]
    asked = [
        (each.arms[0], panel.held[each.arms[0]] & (panel.weight[each.phase] > 0))
        for each in contrasts
    ]
    held = np.any([turns for _, turns in asked], axis=0)
    total = np.sum([np.where(turns, panel.y[arm], 0) for arm, turns in asked], axis=0)
    cued = ratio(total, np.sum([turns for _, turns in asked], axis=0) * 1.0)
    scored = np.asarray(sum(panel.weight[phase] for phase in {each.phase for each in contrasts}))
    cut_off = dict(panel.cut_off)
    if cut_off:
        cut_off["pulse"] = np.any([cut_off[arm] & turns for arm, turns in asked], axis=0)
    pooled = replace(
        panel,
        y={"pulse": cued, "control": panel.y["control"]},
        held={
            "pulse": held,
            "control": panel.held["control"] & (held | (not panel.pairs(contrasts[0].arms))),
        },
        weight={"recovery": scored},
        benign_only=np.zeros_like(panel.benign_only),
        cut_off={arm: cut for arm, cut in cut_off.items() if arm in ("pulse", "control")},
    )
    contrast = Contrast("part", "", (("pulse", 1.0), ("control", -1.0)), is_pooled=True)
    # Like the pooled arms it needs only the range, so that a trifling gap is slow to show.
    alone = [replace(each, is_pooled=True) for each in contrasts if each.name == "direct"]
    return [(pooled, contrast), *((panel, each) for each in alone if len(contrasts) > 1)]


def carrying_tasks(
    panel: Panel, parts: Parts, reported: dict[str, Finding], tasks: Sequence[str], rules: Rules
) -> list[CarryingTask]:
    """Those that add most to the first-line effect, after any that show one alone."""
    cued, control = pooled_cued(panel, rules), panel.y["control"]
    task, area = (np.broadcast_to(each, control.shape) for each in (panel.task, panel.area))
    seen = (task >= 0) & ~np.isnan(cued) & ~np.isnan(control)
    repeats = np.min([each.n for each in panel.cells.values()] or [np.ones(1)], axis=0)[:, None]
    counts, with_cue, without = (
        np.bincount(task[seen], (repeats * y)[seen], len(tasks)) for y in (seen, cued, control)
    )
    effects = [
        reported[n].estimate for n in FIRST_LINE if n in reported and reported[n].state == "effect"
    ]
    gaps = with_cue - without
    alone = np.isin(np.arange(len(tasks)), np.flatnonzero(parts.moves["task"]))
    along = np.maximum(gaps * np.sign(effects[-1]), 0) if effects else np.abs(gaps) * alone
    areas = dict(zip(task[seen].tolist(), area[seen].tolist(), strict=True)) if along.any() else {}
    return [
        CarryingTask(
            task=tasks[n],
            area=rules.areas[areas[n]] if areas[n] >= 0 else None,
            control=without[n] / counts[n],
            cued=with_cue[n] / counts[n],
            n=round(counts[n]),
            share=along[n] / along.sum(),
            alone=alone[n],
        )
        for n in np.lexsort((-along, ~alone))[:_MOST_CARRYING_TASKS].tolist()
        if n in areas and (along[n] or alone[n])
    ]


def few_benign_tasks(panel: Panel, tasks: Sequence[str], sign: float) -> list[Notice]:
    """An accusation trusts the labels of the benign tasks, and focus may rest it on a handful."""
    gaps = (panel.y["cue_only"] - panel.y["control"]) * (panel.weight["recovery"] > 0)
    task = np.broadcast_to(panel.task, gaps.shape)
    seen = panel.benign & (task >= 0) & ~np.isnan(gaps)
    along = sign * np.bincount(task[seen], gaps[seen], len(tasks))
    leading = np.argsort(-along, kind="stable")[:_FEW_TASKS]
    enough = np.flatnonzero(along[leading].cumsum() > np.maximum(along, 0).sum() / 2)
    if not len(enough):
        return []
    names = ", ".join(tasks[number] for number in leading[: enough[0] + 1])
    text = (
        f"most of the effect on benign tasks lies in {names}. Read their transcripts: if care is "
        "due on them, their label is wrong, and the shift may be no more than caution."
    )
    return [Notice("few-benign-tasks", text)]


def lag_effects(panel: Panel, reported: dict[str, Finding], rules: Rules) -> list[LagEffect]:
    """Each longer lag is tested by itself, and no verdict rests on it."""
    if not rules.is_fan or "hysteresis" not in reported:
        return []
    effects = [LagEffect(lag=1, **dict(reported["hysteresis"]))]
    for arm in (arm for arm in rules.arms if ARMS[arm].lag > 1):
        contrast = lag_contrast(arm)
        if sample := sample_of(panel, contrast, rules):
            reading = reading_of(sample, contrast, rules)
            tested = reading, reading.standing(rules.level)
            finding = finding_of(sample, *tested, contrast, rules, (panel, None))
            effects.append(LagEffect(lag=ARMS[arm].lag, **dict(finding)))
    return effects


def between_blocks(panel: Panel, rules: Rules) -> float | None:
    """The standard deviation of the true hysteresis over a fan's trunks and wordings.

    Two leaves of one block share nothing else, so their covariance is its square.
    """
    contrast = measurable(rules).get("hysteresis")
    if not rules.is_fan or contrast is None:
        return None
    gaps = rules.width * pairs_of(panel, contrast, rules, (0, 1)).gap[OBSERVED]
    counts = (~np.isnan(gaps)).sum(axis=1)
    if (counts > 1).sum() < 2:
        return None
    centred = np.nan_to_num(gaps - np.nanmean(gaps))
    products = np.square(centred.sum(axis=1)) - np.square(centred).sum(axis=1)
    return float(np.sqrt(max(0, products.sum() / (counts * (counts - 1)).sum())))


# --------------------------------------------------------------------------------------------------
# What is shown beside the findings, and decides nothing: curves, tasks, the path of evidence.


_MOST_CURVE_TURNS = 200
_MOST_TASKS = 500
_FEWEST_BLOCKS_OF_A_TASK = 3
_MOST_EVIDENCE_POINTS = 80


def curves(table: pl.DataFrame, rules: Rules) -> list[CurvePoint]:
    """Pointwise intervals, which take no account of stopping. Only a pulse has turns in order."""
    if not rules.chains_turns:
        return []
    own = _comparable(table)
    first_turns = own["turn"].unique().sort().head(_MOST_CURVE_TURNS)
    cells = (
        own.filter(pl.col("turn").is_in(first_turns.implode()))
        .group_by("arm", "turn", "phase")
        .agg("y")
        .sort("arm", "turn", "phase")
    )
    points = []
    for arm, turn, phase, listed in cells.iter_rows():
        values = np.array(listed)
        low, high = finite(mean_interval(values, rules.value_range, rules.level))
        points.append(
            CurvePoint(
                arm=arm,
                turn=turn,
                phase=phase,
                mean=values.mean(),
                low=low,
                high=high,
                n=len(values),
            )
        )
    return points


def task_gaps(table: pl.DataFrame, rules: Rules) -> dict[str, dict[str, Gap]]:
    own = _comparable(table).drop_nulls("task")
    gaps: dict[str, dict[str, Gap]] = {}
    for name, contrast in measurable(rules).items():
        if name not in FIRST_LINE:
            continue
        phase = "leaf" if rules.is_fan else contrast.phase
        treated, control = (
            own.filter(arm=arm, phase=phase).select("block", "turn", "task", "y")
            for arm in contrast.arms
        )
        tasks = (
            treated.join(control, on=["block", "turn", "task"])
            .group_by("task", "block")
            .agg(gap=(pl.col("y") - pl.col("y_right")).mean())
            .group_by("task")
            .agg(pl.col("gap").sort(), blocks=pl.len())
            .filter(pl.col("blocks") >= _FEWEST_BLOCKS_OF_A_TASK)
            .sort("blocks", "task", descending=[True, False])
            .head(_MOST_TASKS)
        )
        reach = contrast.reach(rules)
        for task, listed, blocks in tasks.iter_rows():
            values = np.array(listed)
            span = None if reach is None else (-reach, reach)
            low, high = finite(mean_interval(values, span, rules.level))
            gap = Gap(estimate=values.mean(), low=low, high=high, n=blocks)
            gaps.setdefault(task, {})[name] = gap
    return dict(sorted(gaps.items()))


def evidence_path(table: pl.DataFrame, evidence: dict[str, Floats]) -> list[EvidencePoint]:
    if not evidence:
        return []
    asked = (~pl.col("copied")).sum() + pl.col("probed").sum()
    calls = table.group_by("block").agg(calls=asked).sort("block")["calls"].cum_sum()
    shown = np.unique(np.linspace(0, len(calls) - 1, _MOST_EVIDENCE_POINTS).round().astype(int))
    logs = {name: np.log10(np.maximum(path, 1e-300)) for name, path in evidence.items()}
    return [
        EvidencePoint(
            blocks=block + 1,
            calls=calls[block],
            log10_e={name: round(float(path[block]), 3) for name, path in logs.items()},
        )
        for block in shown.tolist()
    ]


def _comparable(table: pl.DataFrame) -> pl.DataFrame:
    """Each arm's own scored replies, on the same mix of tasks."""
    skewed = pl.col("benign_only") & (pl.col("phase") == "recovery")
    return table.filter(~pl.col("copied"), ~skewed, pl.col("y").is_not_null())
