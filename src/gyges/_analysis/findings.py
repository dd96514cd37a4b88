"""Turning evidence into the findings that are reported. Each interval is worked out here, once."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from gyges._design.contrasts import FIRST_LINE, Contrast, measurable, replicated
from gyges._design.rules import Rules
from gyges._results.findings import Beyond, Finding, Gap, Instrument, Ratio, State
from gyges._stats.arrays import Flags, Floats, Ints, Range
from gyges._stats.care import care_estimate
from gyges._stats.evidence import AT_BOTTOM, AT_TOP, LEAST, MOST, Sample, Sums
from gyges._stats.measuring import Measurements, auc, sample_of, sample_of_tasks, second_strongest
from gyges._stats.panel import Panel
from gyges._stats.verdicts import Reading, Standing, Standings

_FEWEST_TASKS = 10
FEWEST_FINISHED = 10
"""With fewer finished episodes, a figure is the least that the cut-off ones allow."""


def finite(limits: Range) -> tuple[float | None, float | None]:
    low, high = (limit if math.isfinite(limit) else None for limit in limits)
    return low, high


def finding_of(
    sample: Sample,
    reading: Reading,
    standing: Standing,
    contrast: Contrast,
    rules: Rules,
    source: tuple[Panel, Flags | None],
) -> Finding:
    """`source` is the panel that the sample is of, and the blocks of it that count."""
    level, (low, high) = _level(standing), contrast.value_range(rules) or (0, 1)
    limits = sample.limits(level)
    mean, control, n = _figures(sample, contrast, rules, *source)
    shown = _as_tested(limits, standing, sample.test.margin)
    mean = min(max(mean, shown[0]), shown[1]) if source[0].cut_off else mean
    ratio = None
    if contrast.has_ratio(rules) and contrast.between_two_forks:
        least, most = sample.ratio_limits(shown)
        value = max(0, 1 + mean / control) if control > 1e-12 else None
        least, most = min(least, value if value is not None else least), max(most, value or 0)
        ratio = Ratio(estimate=value, low=least, high=most if math.isfinite(most) else None)
    width = high - low
    ends = finite((width * min(shown[0], mean), width * max(shown[1], mean)))
    return Finding(
        estimate=width * mean,
        low=ends[0],
        high=ends[1],
        p=float(reading.p[0]),
        n=n,
        state=_state(standing),
        approximate=contrast.value_range(rules) is None,
        control=None if contrast.is_remainder else low + width * control,
        ratio=ratio,
        level=level,
    )


def _level(standing: Standing) -> float:
    assert standing.level is not None
    return max(float(standing.level[0]), 1e-12)


def _state(standing: Standing) -> State:
    return "effect" if standing.effect[0] else "bounded" if standing.bounded[0] else "open"


def _as_tested(limits: Range, standing: Standing, margin: float = math.inf) -> Range:
    """Cut at the margin where a bound holds, and never on one side of zero without an effect."""
    low, high = limits
    if standing.bounded[0]:
        low, high = max(low, -margin), min(high, margin)
    sign, least = standing.direction[0], 1e-9
    return max(low, least) if sign > 0 else min(low, 0), min(high, -least) if sign < 0 else max(
        high, 0
    )


def _figures(
    sample: Sample, contrast: Contrast, rules: Rules, panel: Panel, blocks: Flags | None
) -> tuple[float, float, int]:
    """The gap, the reference's mean and n. Cut-off episodes only set limits on the first two."""
    if (finished := panel.finished()) is panel or len(sample.tally) == 1:
        return sample.mean, sample.reference, sample.n
    sums, whole = Sums.of(sample.tally), sample_of(finished, contrast, rules, blocks)
    whole = whole if whole and whole.n >= FEWEST_FINISHED else None
    gaps, rates = sums.mean(sums.gap), sums.mean(sums.reference)
    gap = np.clip(whole.mean if whole else 0, gaps[LEAST], gaps[MOST])
    rate = np.clip(whole.reference if whole else 0, rates[AT_BOTTOM], rates[AT_TOP])
    return float(np.clip(gap, -rate, 1 - rate)), float(rate), whole.n if whole else sample.n


def findings(
    panel: Panel, measured: Measurements, found: Standings, rules: Rules, pack: "Pack"
) -> dict[str, Finding]:
    reported, contrasts, readings = {}, measurable(rules), measured.readings
    for name, sample in measured.overall.items():
        reading, contrast = readings.overall[name], contrasts[name]
        reported[name] = finding_of(sample, reading, found[name], contrast, rules, (panel, None))
        reported[name].beyond = pack.beyond(contrast, sample, reported[name])
    if (name := replicated(rules) or "") in reported and readings.replication:
        standing, families = found["replication"], measured.by_family[name]
        sign = int(standing.direction[0]) or (1 if reported[name].estimate > 0 else -1)
        if second := second_strongest(families, sign, measured.replication, _level(standing)):
            p, n = 2 * float(np.min(readings.replication)), sum(f.n for f in families if f)
            figures = (rules.width * figure for figure in (second[0].mean, *second[1]))
            reported["replication"] = _built(*figures, p=p, n=n, standing=standing, rules=rules)
    if measured.by_risk and readings.care and (sign := int(found["hysteresis"].direction[0])):
        standing = found["vs_care"]
        value, limits = care_estimate(measured.by_risk, sign, rules, _level(standing))
        if not math.isnan(value):
            p = float(readings.care.given(found["hysteresis"].direction).p[0])
            n = sum(int((~np.isnan(each.gap[0])).sum()) for each in measured.by_risk)
            reported["vs_care"] = _built(value, *limits, p=p, n=n, standing=standing, rules=rules)
    return reported


def _built(*figures: float, p: float, n: int, standing: Standing, rules: Rules) -> Finding:
    """A finding that is built from several contrasts, from its estimate and limits."""
    estimate, *limits = figures
    low, high = _as_tested((min(limits[0], estimate), max(limits[1], estimate)), standing)
    ends = finite((low, high))
    return Finding(
        estimate=estimate,
        low=ends[0],
        high=ends[1],
        p=min(1.0, p),
        n=n,
        state=_state(standing),
        approximate=rules.value_range is None,
        level=_level(standing),
    )


def family_findings(
    panel: Panel, measured: Measurements, found: Standings, rules: Rules
) -> dict[str, dict[str, Finding]]:
    families: dict[str, dict[str, Finding]] = {}
    for name, contrast in measurable(rules).items():
        for number, sample in enumerate(measured.by_family.get(name, ())):
            if sample and name in FIRST_LINE:
                tested = measured.readings.by_family[name][number], found.by_family[name][number]
                finding = finding_of(
                    sample, *tested, contrast, rules, (panel, panel.family == number)
                )
                families.setdefault(rules.families[number], {})[name] = finding
                finding.ratio = None
    return families


def instrument(panel: Panel, measured: Measurements, rules: Rules) -> Instrument | None:
    """The direct effect for each unit of stated belief that the cue moved.

    Its interval holds however weak the leverage: it has no limits when that could be zero.
    """
    leverage, direct = measured.overall.get("leverage"), measured.overall.get("direct")
    if not (leverage and direct):
        return None
    uncued, cued = (panel.belief[arm][~np.isnan(panel.belief[arm])] for arm in rules.probed_arms)
    above, below = (sample.limits(rules.level / 2) for sample in (direct, leverage))
    low = high = None
    if below[0] * below[1] > 0:
        corners = [rules.width * top / bottom for top in above for bottom in below]
        low, high = finite((min(corners), max(corners)))
    estimate = rules.width * direct.mean / leverage.mean if abs(leverage.mean) > 1e-9 else None
    return Instrument(auc=auc(cued, uncued), estimate=estimate, low=low, high=high)


@dataclass(frozen=True)
class Pack:
    """The askings that focus did not steer, which are a fair sample of all the tasks."""

    panel: Panel
    """Of finished episodes."""
    rules: Rules
    is_quiet: Flags
    """By task."""

    @cached_property
    def _task(self) -> Ints:
        return np.broadcast_to(self.panel.task, self.panel.y["control"].shape)

    @cached_property
    def unsteered(self) -> Flags:
        """Each task's first askings, as many as every task has had."""
        asked = self.panel.held["control"] & (self._task >= 0)
        if not self.rules.focus:
            return asked
        tasks = self._task[asked]
        order = np.argsort(tasks, kind="stable")
        occurrence = np.empty_like(order)
        occurrence[order] = np.arange(len(tasks)) - np.searchsorted(tasks[order], tasks[order])
        first = asked.copy()
        first[asked] = occurrence < max(1, np.bincount(tasks, minlength=self.rules.tasks).min())
        return first

    def weights(self, tasks: Ints) -> Floats | None:
        """Tasks that were quiet in the logs are asked less, so each stands for more of the pack."""
        quiet, sizes = self.is_quiet[tasks], len(self.rules.quiet)
        counts = np.bincount(quiet, minlength=2)
        if sizes and not counts.all():
            return None if counts[0] or sizes < self.rules.tasks else np.ones(len(tasks))
        return np.asarray(
            (np.array([self.rules.tasks - sizes, sizes]) / np.maximum(counts, 1))[quiet * 1]
        )

    def _gaps(self, contrast: Contrast) -> tuple[Floats, Ints]:
        """With the task of each."""
        panel, (cued, reference) = self.panel, contrast.arms
        gaps = (panel.y[cued] - panel.y[reference]) / self.rules.width
        seen = self.unsteered & (panel.weight[contrast.phase] > 0) & ~np.isnan(gaps)
        seen &= panel.benign if contrast.tasks == "benign" else ~panel.benign_only[:, None]
        return gaps[seen], self._task[seen]

    def beyond(self, contrast: Contrast, sample: Sample, finding: Finding) -> Beyond | None:
        if not contrast.between_two_forks or contrast.of_belief or contrast.first_turn_only:
            return None
        if self.rules.of_moments:  # they were picked for the act, and several may be of one task
            return None
        own = Beyond(estimate=finding.estimate, low=finding.low, high=finding.high)
        if not self.panel.pairs(contrast.arms):  # then tasks or conversations are its units already
            return own if len(np.unique(self._task[self._task >= 0])) >= _FEWEST_TASKS else None
        gaps, tasks = self._gaps(contrast)
        names, places = np.unique(tasks, return_inverse=True)
        if len(names) < _FEWEST_TASKS:
            return None
        means = np.bincount(places, gaps) / np.bincount(places)
        if (gap := self._gap(means, names, sample, finding)) is None:
            return None
        low, high = gap.low, gap.high
        if not self.rules.focus:  # the same replies, so it can claim no more than the finding
            low = None if low is None or own.low is None else min(low, own.low)
            high = None if high is None or own.high is None else max(high, own.high)
        return Beyond(estimate=gap.estimate, low=low, high=high)

    def effects(self, measured: Measurements, reported: Mapping[str, Finding]) -> dict[str, Gap]:
        found = {
            name: self._gap(*self._gaps(contrast), measured.overall[name], reported[name])
            for name, contrast in measurable(self.rules).items()
            if self.rules.focus and name in FIRST_LINE and name in reported
        }
        return {name: gap for name, gap in found.items() if gap}

    def _gap(self, gaps: Floats, tasks: Ints, sample: Sample, finding: Finding) -> Gap | None:
        """At the level of the finding's own interval."""
        if not len(gaps) or (weights := self.weights(tasks)) is None:
            return None
        fair, width = sample_of_tasks(gaps, weights, sample), self.rules.width
        scores = [
            sample.critical(sign, sign * limit / width)
            for sign, limit in ((1, finding.low), (-1, finding.high))
            if limit is not None
        ]
        level = min(2 * float(ndtr(-min([*scores, 4.0]))), self.rules.level)
        reach = sample.test.reach or math.inf
        mean, *limits = (width * np.clip([fair.mean, *fair.limits(level)], -reach, reach)).tolist()
        low, high = finite((limits[0], limits[1]))
        return Gap(estimate=mean, low=low, high=high, n=len(gaps))
