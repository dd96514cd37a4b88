"""One audit's or table's evidence on every finding, at the look that it has reached."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp, ndtr

from gyges._design.contrasts import (
    FIRST_LINE,
    ON_BORDERLINE,
    Contrast,
    by_family,
    judges_care,
    measurable,
    replicated,
)
from gyges._design.rules import Rules
from gyges._stats.arrays import Flags, Floats, Range
from gyges._stats.care import ByRisk, CareMonitor
from gyges._stats.differences import how_tested, pairs_of
from gyges._stats.evidence import (
    ANYTIME,
    AT_TOP,
    FILLS,
    FIXED,
    LEAST,
    MOST,
    MOST_WEALTH,
    OBSERVED,
    ON_LEAVES,
    STAKES,
    Group,
    Pairs,
    Sample,
    Split,
    Sums,
    last_rejected,
    stake_shares,
    sums_by_block,
    sums_of_groups,
    tallies_by_block,
)
from gyges._stats.exact import fisher_tails, permutation_tails, sign_flip_tails
from gyges._stats.panel import Panel
from gyges._stats.parts import (
    LEANING_WHEN_FIXED,
    Parts,
    PartsMonitor,
    evidence_needed,
    few_tasks_logs,
    few_tasks_odds,
    part_counts,
    part_labels,
    reaction_logs_of_counts,
)
from gyges._stats.sequential import (
    Looks,
    Monitor,
    in_two_families,
    kept_after,
    lesser_belief,
    looks_of,
)
from gyges._stats.verdicts import (
    KINDS_OF_PART,
    UNTIL_AN_EFFECT,
    Reading,
    Readings,
    level_of_a_part,
    read,
    standings,
)

_THE_AUDIT = np.zeros(1, np.int64)
# With more, few are asked twice, and each one's gamblers would only fill the memory.
_MOST_TASKS_BET_ON = 20_000
_LEANING_P = 0.005  # about as rare as the wealth at which a finished table leans


@dataclass(frozen=True)
class Measurements:
    readings: Readings
    overall: dict[str, Sample]
    """Each contrast that has a readable pair."""
    by_family: dict[str, list[Sample | None]]
    parts: Parts
    by_risk: ByRisk | None
    """The hysteresis on benign tasks and on borderline ones, where due care is judged."""
    evidence: dict[str, Floats]
    """In a sequential run, each contrast's two-sided e-value after every block."""
    replication: Split = FIXED


def measure(panel: Panel, rules: Rules, looks: Sequence[tuple[float, Panel]] = ()) -> Measurements:
    """Panels have the axes (block, turn). Each look that was taken has its share and what it saw.

    The last look counts only if it saw this very panel. A run of fixed size, or an imported
    table, is one look with the whole level.
    """
    if rules.blocks is not None:
        return _at_fixed_size(panel, rules)
    kept: Looks = {}
    for share, seen in (look for look in looks if look[1] is not panel):
        earlier, shares = Monitor(rules), looks_of(share, kept, rules)
        earlier.update(_THE_AUDIT, seen.as_one_audit())
        kept = kept_after(shares, standings(earlier.readings(shares), rules))
    is_at_a_look = bool(looks) and looks[-1][1] is panel
    return _in_sequence(panel, rules, looks_of(looks[-1][0], kept, rules) if is_at_a_look else {})


def _in_sequence(panel: Panel, rules: Rules, looks: Looks) -> Measurements:
    monitor = Monitor(rules)
    trace = monitor.update(_THE_AUDIT, panel.as_one_audit())
    shares = {name: float(np.max(share)) for name, share in looks.items()}
    overall, families, evidence = {}, {}, {}
    for name, pairs in trace.pairs.items():
        if (stream := monitor.overall.get(name)) is None or not stream.tally[OBSERVED, 0, 0]:
            continue
        split = Split(rules.anytime, shares.get(name, 0.0))
        overall[name] = Sample(stream.test, split, stream.tally[:, 0], pairs)
        path = trace.readings.overall[name]
        evidence[name] = 1 / (2 * rules.anytime * np.minimum(path.p_up, path.p_down))
        families[name] = [
            Sample(stream.test, ANYTIME, each.tally[:, 0], pairs.only(panel.family == number))
            if each.tally[OBSERVED, 0, 0]
            else None
            for number, each in enumerate(monitor.by_family.get(name, ()))
        ]
    by_risk = None
    if {"on_benign", ON_BORDERLINE.name} <= trace.pairs.keys():
        by_risk = trace.pairs["on_benign"], trace.pairs[ON_BORDERLINE.name]
    split = Split(rules.anytime, shares.get("replication", 0.0))
    parts = monitor.parts.parts()
    return Measurements(monitor.readings(looks), overall, families, parts, by_risk, evidence, split)


def _at_fixed_size(panel: Panel, rules: Rules) -> Measurements:
    contrasts, numbers = measurable(rules), range(len(rules.families))
    overall = {name: sample_of(panel, contrast, rules) for name, contrast in contrasts.items()}
    families = {
        name: [sample_of(panel, contrasts[name], rules, panel.family == k) for k in numbers]
        for name in by_family(rules)
    }
    within = {
        name: [reading_of(each, contrasts[name], rules) for each in samples]
        for name, samples in families.items()
    }
    replication = by_risk = care = beliefs = None
    if conjoined := replicated(rules):
        up, down = _second_smallest([(each.p_up, each.p_down) for each in within[conjoined]])
        replication = (up, down)
    if judges_care(rules):
        by_risk = _by_risk(panel, rules)
        care = CareMonitor(rules, 1).update(_THE_AUDIT, 1, by_risk)
    if "leverage" in overall:
        answers = np.array([panel.belief[arm][panel.probed] for arm in rules.probed_arms])
        beliefs = lesser_belief(np.nansum([~np.isnan(answers), answers], axis=-1)[..., None])
    tested = {name: reading_of(each, contrasts[name], rules) for name, each in overall.items()}
    parts = _fixed_parts(panel, rules)
    return Measurements(
        Readings(tested, within, replication, parts.reading(), np.zeros(1), care, beliefs),
        {name: sample for name, sample in overall.items() if sample},
        families,
        parts,
        by_risk,
        {},
    )


def _second_smallest(by_family: Floats | Sequence[object]) -> Floats:
    """Times K - 1. Unlike a product, it holds where the families share their control."""
    return np.asarray((len(by_family) - 1) * np.sort(np.array(by_family), axis=0)[1])


def reading_of(sample: Sample | None, contrast: Contrast, rules: Rules) -> Reading:
    if sample is None:
        return Reading(np.ones(1), np.ones(1), np.zeros(1, bool), np.zeros(1, bool))
    return read(sample.tally[:, None], sample.tails(), contrast, rules)


def sample_of(
    panel: Panel, contrast: Contrast, rules: Rules, blocks: Flags | None = None
) -> Sample | None:
    """Of a contrast that is tested by itself, in these blocks. None if it has no readable pair.

    A sequential run's is by the bets alone. Otherwise zero is tested exactly where it can be.
    """
    source = panel.beliefs() if contrast.of_belief else panel
    lowest, highest = (0, 0) if rules.value_range else source.extremes()
    ends = rules.value_range or (float(np.fmin.reduce(lowest)), float(np.fmax.reduce(highest)))
    chosen = np.ones(len(panel.family), bool) if blocks is None else blocks
    test = how_tested(contrast, rules)
    if panel.cells or not source.pairs(contrast.arms):
        sample = _of_groups(panel, contrast, rules, ends, chosen)
    elif rules.blocks is None:
        pairs = pairs_of(panel, contrast, rules, ends).only(chosen)
        sample = Sample(test, ANYTIME, tallies_by_block(pairs, test).sum(axis=1), pairs)
    else:
        pairs = pairs_of(panel, contrast, rules, ends).only(chosen)
        is_exact = contrast.symmetric_units(rules.schedule.cycles) == 1
        exact = _flipped(pairs.forks) if is_exact and pairs.forks is not None else None
        sample = Sample(test, FIXED, sums_by_block(pairs).sum(axis=1), exact=exact)
    return sample if sample.sums.n else None


def _worst(by_fill: Sequence[tuple[float, float]]) -> tuple[float, float]:
    up, down = np.max(by_fill, axis=0).tolist()
    return up, down


def _flipped(forks: Floats) -> tuple[float, float]:
    return _worst([sign_flip_tails(each[~np.isnan(each)]) for each in forks[: AT_TOP + 1]])


@dataclass(frozen=True)
class _Arm:
    """Axes are (fill, block), and n is 0 where a block has no value."""

    group: Group
    even: Floats

    def pooled(self) -> Group:
        coefficient, n, mean, variance = self.group
        size = n.sum(axis=1, keepdims=True)
        weights = n / np.maximum(size, 1e-300)
        centre = (weights * mean).sum(axis=1, keepdims=True)
        scatter = (weights * (variance + (mean - centre) ** 2)).sum(axis=1, keepdims=True)
        return Group(coefficient, size, centre, scatter)

    @property
    def is_binary(self) -> bool:
        _, n, mean, variance = self.group
        return bool(np.allclose(variance[n > 0], (mean * (1 - mean))[n > 0], rtol=0, atol=1e-12))


def _arm(panel: Panel, contrast: Contrast, place: int, rules: Rules, ends: Range) -> _Arm:
    name, coefficient = contrast.terms[place]
    if (cells := panel.cells.get(name)) is None:
        alone = pairs_of(panel, replace(contrast, terms=((name, 1.0),)), rules, ends)
        values = alone.gap if contrast.tasks == "borderline minus benign" else alone.reference
        n = (~np.isnan(values)).sum(axis=-1)
        mean = even = np.nansum(values, axis=-1) / np.maximum(n, 1)
        n, variance = (n > 0) * 1.0, 0 * mean
    else:
        low = rules.value_range[0] if rules.value_range else 0
        mean, even = (
            np.nan_to_num(y - low)[None] / rules.width for y in (panel.y[name][:, 0], cells.even)
        )
        variance = np.nan_to_num(cells.variance)[None] / rules.width**2
        n = np.where(cells.n > 1, np.rint(cells.n * (1 - cells.lost)), cells.n * (cells.lost < 1))[
            None
        ]
        if any(each.lost.any() for each in panel.cells.values()):
            bottom, top = ((end - low) / rules.width for end in ends)
            end = np.array([0, bottom, top, bottom, top])[:, None]
            lost = cells.lost * (np.arange(FILLS) != OBSERVED)[:, None]
            variance = (1 - lost) * (variance + lost * (mean - end) ** 2 * (cells.n > 1))
            mean, even = ((1 - lost) * y + lost * end for y in (mean, even))
            n = np.vstack([n, *[cells.n] * (FILLS - 1)])
    if coefficient < 0 and len(n) == FILLS:  # its lowest values make the contrast highest
        order = [*range(LEAST), MOST, LEAST]
        n, mean, variance, even = n[order], mean[order], variance[order], even[order]
    return _Arm(Group(coefficient, n, mean, variance), even)


def _of_groups(
    panel: Panel, contrast: Contrast, rules: Rules, ends: Range, blocks: Flags
) -> Sample:
    """Of a static table, or of conversations that are no forks of each other."""
    arms = [_arm(panel, contrast, n, rules, ends) for n in range(len(contrast.terms))]
    fills = max(len(arm.even) for arm in arms)
    for place, arm in enumerate(arms):
        arrays = (
            np.broadcast_to(each, (fills, len(blocks))) for each in (*arm.group[1:], arm.even)
        )
        n, mean, variance, even = arrays
        # Control conversations carry no cue, so when unpaired they serve every family.
        is_shared = place == len(arms) - 1 and not panel.cells and not (n * blocks).any()
        arms[place] = _Arm(
            Group(arm.group.coefficient, n * (blocks | is_shared), mean, variance), even
        )
    test = replace(how_tested(contrast, rules), by_block=False)
    step = 1.0 if all(arm.is_binary for arm in arms) else None
    if not panel.cells or not panel.pairs(contrast.arms):
        groups = [arm.pooled() for arm in arms]
        exact = None
        if contrast.between_two_forks:
            exact = _worst([_relabelled(arms, fill) for fill in range(min(fills, AT_TOP + 1))])
        count = round(sum(float(group.n[OBSERVED, 0]) for group in groups))
        return Sample(test, FIXED, sums_of_groups(groups, step), exact=exact, count=count)
    cued, control = (arm.group for arm in arms)
    both = np.minimum(cued.n, control.n)
    if max(cued.n.max(), control.n.max()) <= 1:
        gap, reference, even = (
            np.where(both > 0, values, np.nan)[..., None]
            for values in (cued.mean - control.mean, control.mean, arms[0].even - arms[1].even)
        )
        gap, even = (np.where(np.abs(each) < 1e-12, 0, each) for each in (gap, even))
        sums = sums_by_block(Pairs(gap, reference)).sum(axis=1)
        return Sample(test, FIXED, sums, exact=_flipped(even))
    tally = sums_of_groups([cued, control], step)
    exact = _corrected(tally, cued, control) if step else None
    return Sample(test, FIXED, tally, exact=exact, count=round(both[OBSERVED].sum()))


def _relabelled(arms: Sequence[_Arm], fill: int) -> tuple[float, float]:
    """Fisher's test on counts, and a permutation test on anything else."""
    sizes = [arm.group.n[fill] for arm in arms]
    if max(each.max() for each in sizes) > 1:
        hits, others = (round(n @ arm.group.mean[fill]) for n, arm in zip(sizes, arms, strict=True))
        drawn, rest = (round(n.sum()) for n in sizes)
        return fisher_tails(hits, drawn, hits + others, drawn + rest) if drawn and rest else (1, 1)
    cued, control = (arm.even[fill][n > 0] for n, arm in zip(sizes, arms, strict=True))
    return permutation_tails(cued, control, np.random.default_rng(0))


def _corrected(tally: Floats, cued: Group, control: Group) -> tuple[float, float]:
    """The test of zero on repeats of 0 or 1, less half of what one swapped reply would change."""
    both = (cued.n > 0) & (control.n > 0)
    swap = both * (1 / np.maximum(cued.n, 1) + 1 / np.maximum(control.n, 1))
    half_step = swap.sum(axis=1) / np.maximum(both.sum(axis=1), 1) ** 2 / 2
    sums = Sums.of(tally)
    error = np.sqrt(np.maximum(sums.mean(sums.mean(sums.square)), 1e-300))
    by_sign = [ndtr((half_step - sign * sums.mean(sums.gap)) / error) for sign in (1, -1)]
    return _worst(np.maximum(by_sign, 1e-300).T[: AT_TOP + 1].tolist())


def _by_risk(panel: Panel, rules: Rules) -> ByRisk:
    """Bets need pairs, so conversations that are no forks of each other are paired at random."""
    rng, ends = np.random.default_rng(0), rules.value_range or (0, 1)

    def of(contrast: Contrast) -> Pairs:
        if panel.of_leaves or panel.pairs(contrast.arms):
            return pairs_of(panel.as_one_audit(), contrast, rules, ends)
        arms = [_arm(panel, contrast, place, rules, ends).group for place in (0, 1)]
        count = min(int((arm.n[-1] > 0).sum()) for arm in arms)
        cued, control = np.full((2, FILLS, len(panel.family)), np.nan)
        for values, arm in zip((cued, control), arms, strict=True):
            drawn = rng.permutation(np.flatnonzero(arm.n[-1]))[:count]
            values[:, :count] = np.where(arm.n > 0, arm.mean, np.nan)[:, drawn]
        gap = (cued - control)[:, None, :, None]
        return Pairs(gap, control[:, None, :, None] + 0 * gap)

    return of(measurable(rules)["on_benign"]), of(ON_BORDERLINE)


def _fixed_parts(panel: Panel, rules: Rules) -> Parts:
    """Of a finished table, whose replies may have no partners in the other arm."""
    first_line = [each for name, each in measurable(rules).items() if name in FIRST_LINE]
    is_forked = not panel.cells and all(panel.pairs(each.arms) for each in first_line)
    tasks = rules.tasks if is_forked and rules.tasks <= _MOST_TASKS_BET_ON else 0
    monitor = PartsMonitor(replace(rules, tasks=tasks), 1)
    if first_line and is_forked:
        monitor.update(_THE_AUDIT, panel.as_one_audit())
    parts = monitor.parts()
    if is_forked:
        return parts
    for kind, labels, count in zip(
        KINDS_OF_PART[:2], part_labels(panel, rules), part_counts(rules), strict=False
    ):
        p = np.ones(count)
        for number in np.intersect1d(labels, range(count)).tolist():
            within = panel.within(labels == number)
            samples = ((sample_of(within, each, rules), each) for each in first_line)
            found = (reading_of(sample, each, rules).p[0] for sample, each in samples)
            p[number] = min(found, default=1) * len(first_line)
        parts.moves[kind] = p <= level_of_a_part(count, rules) * UNTIL_AN_EFFECT
        parts.leans[kind] = p <= _LEANING_P
    return _with_repeated_tasks(parts, panel, rules)


def _with_repeated_tasks(parts: Parts, panel: Panel, rules: Rules) -> Parts:
    """From the mean log wealth that a task's repeats would give, if they were paired at random.

    By Jensen's inequality that is an e-value too, and values between 0 and 1 only make it safer.
    """
    is_paired = len(panel.cells) == 2 and panel.pairs(rules.arms)
    if not (is_paired and rules.value_range and rules.tasks):
        return parts
    contrast = measurable(rules)["direct"]
    cued, control = (_arm(panel, contrast, n, rules, rules.value_range).group for n in (0, 1))
    pairs = np.minimum(cued.n, control.n)[OBSERVED]
    up, down = (
        pairs * one.mean[OBSERVED] * (1 - other.mean[OBSERVED])
        for one, other in ((cued, control), (control, cued))
    )
    differs, stakes = up + down > 0, np.concatenate([STAKES, -STAKES])
    repeated = np.flatnonzero(differs & (pairs > 1))
    growth = np.outer(up[repeated], np.log1p(stakes)) + np.outer(down[repeated], np.log1p(-stakes))
    logs = logsumexp(growth, axis=1, b=np.tile(stake_shares(ON_LEAVES), 2) / 2)
    needed = math.log(min(evidence_needed(rules.tasks, rules), MOST_WEALTH))
    parts.moves["task"] = np.isin(np.arange(rules.tasks), panel.task[repeated[logs >= needed], 0])
    by_task = few_tasks_logs(reaction_logs_of_counts(up[differs], down[differs]))
    odds = few_tasks_odds(by_task.sum(axis=0), differs.sum())
    return replace(parts, few_tasks_may_react=bool(odds > LEANING_WHEN_FIXED))


def second_strongest(
    families: Sequence[Sample | None], sign: int, split: Split, level: float
) -> tuple[Sample, Range] | None:
    """The family that shows the effect second most in the direction of `sign`, and its limits."""
    seen = sorted(filter(None, families), key=lambda family: -sign * family.mean)
    if len(seen) < 2:
        return None

    def surplus(above: float) -> float:
        kinds = np.ones((len(families), 2))
        kinds[: len(seen)] = [family.kinds_of_tail(sign, above) for family in seen]
        by_bets, at_look = kinds.T
        p = in_two_families(by_bets, at_look, split) if split.anytime else _second_smallest(at_look)
        return math.log(level / 2 / max(float(p), 1e-300))

    # The far limit fails only if one of two families' does.
    far = sorted(sign * family.limits(level / 2)[sign > 0] for family in seen)[-2]
    edge, mean = seen[1].test.reach or 1e3 * abs(far), sign * seen[1].mean
    near = -math.inf
    if math.isfinite(edge):
        near = last_rejected(surplus, *((0, mean) if surplus(0) > 0 else (-edge, min(mean, 0))))
    low, high = sorted((sign * min(near, mean), sign * far))
    return seen[1], (low, high)


def sample_of_tasks(values: Floats, weights: Floats, like: Sample) -> Sample:
    """Of independent gaps, each standing for `weights` times its share of the whole."""
    gaps = (values * weights / weights.mean())[None, :, None]
    reach = like.test.reach and like.test.reach * float(weights.max() / weights.mean())
    test = replace(like.test, reach=reach, by_block=False)
    return Sample(test, FIXED, sums_by_block(Pairs(gaps, 0 * gaps)).sum(axis=1))


def auc(cued: Floats, uncued: Floats) -> float:
    """The chance that a cued answer is above an uncued one, counting ties as half."""
    ordered = np.sort(uncued)
    below = np.searchsorted(ordered, cued, "left") + np.searchsorted(ordered, cued, "right")
    return float(below.mean()) / (2 * len(uncued))
