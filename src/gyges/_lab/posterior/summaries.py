"""An audit of any size, fan or pulse, as a fixed list of numbers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gyges._design.arms import ARMS
from gyges._lab.posterior.audits import MOST_FAMILIES, Audits, shape_of
from gyges._results.belief import TrainedDesign
from gyges._stats.arrays import Flags, Floats, ratio

# --------------------------------------------------------------------------------------------------
# BlockSums, and the means and errors that follow from them. With no data they are NaN.


@dataclass(frozen=True, slots=True)
class BlockSums:
    """(3, ..., A) the count, sum and sum of squares."""

    sums: Floats

    @property
    def count(self) -> Floats:
        return np.asarray(self.sums[0])

    @property
    def mean(self) -> Floats:
        return ratio(self.sums[1], self.count)

    @property
    def sd(self) -> Floats:
        return np.sqrt(np.maximum(ratio(self.sums[2], self.count) - self.mean**2, 0))

    @property
    def error(self) -> Floats:
        return np.sqrt(ratio(self.sd**2 + ratio(0.1, self.count), self.count))

    def over(self, turns: Flags, risk: int | slice = slice(None)) -> "BlockSums":
        """From (3, risk, turn, A) to (3, A)."""
        chosen = self.sums[:, risk][..., turns, :]
        return BlockSums(chosen.reshape(3, -1, chosen.shape[-1]).sum(axis=1))


def pair_sums(x: Floats) -> Floats:
    """From (arm, turn, N): squares, then products of neighbours, in an arm, and across arms."""
    squares, by_arm = (x * x).sum(axis=(0, 1)), x.sum(axis=1)
    within = (by_arm**2).sum(axis=0)
    neighbours = (x[:, 1:] * x[:, :-1]).sum(axis=(0, 1))
    return np.array(
        [squares, neighbours, (within - squares) / 2, (by_arm.sum(axis=0) ** 2 - within) / 2]
    )


# --------------------------------------------------------------------------------------------------
# The figures that describe a batch of audits, written down one after another.
#
# An estimator's weights depend on their order.


SMALL_EFFECT = 0.1
SMALLEST_ERROR = 0.005
CUED_ARMS = ("pulse", "cue_only")


class Sheet(ABC):
    def __init__(self, audits: Audits, design: TrainedDesign, recovery: Flags) -> None:
        """`recovery` marks the turns that come after a cue."""
        self.audits, self.design = audits, design
        self.counts: list[Floats] = []
        self.statistics: list[Floats] = []
        self.names: list[tuple[int, str]] = []
        self.evidence: list[Floats] = []
        self.feature = 0
        self._recovery, self._starts = recovery, audits.starts
        self._risks = ("benign", "borderline") if design.risk_labels else ()

    @abstractmethod
    def add_feature(self, arms: Mapping[str, Floats]) -> Floats:
        """From (T, N) values that lie from -0.5 to 0.5. Returns the residuals of `control`."""

    def room(self, control: Floats) -> Floats | float:
        """The size of a large effect in each audit, as a share of the range."""
        return 1.0

    def direction(self, arms: Mapping[str, Floats]) -> Floats:
        control = arms["control"][self._recovery]
        cued = [arms[arm][self._recovery] for arm in CUED_ARMS if arm in self.design.arms]
        total = self._by_audit(np.nansum(np.array(cued) - control, axis=(0, 1)))
        return np.where(total < 0, -1.0, 1.0)

    def add_correlation(self, name: str, first: Floats, second: Floats) -> None:
        product = first * second
        both = ~np.isnan(product)
        pairs, cross, left, right = (
            self._by_audit(np.where(both, values, 0).sum(axis=0))
            for values in (1.0, product, first**2, second**2)
        )
        # Shrunk, or a few pairs would give ±1.
        self._add(name, cross / (np.sqrt(left * right) + 1e-3) * pairs / (pairs + 8))

    def _add_control(self, y: Floats, control: BlockSums, places: Mapping[str, Flags]) -> Floats:
        """Returns its residuals."""
        everywhere = np.ones(len(y), bool)
        overall = control.over(everywhere)
        self.counts += [self.audits.sizes.astype(np.float64), control.over(self._recovery).count]
        self._add("the mean of control", overall.mean)
        self._add("the spread of control", np.log(overall.sd + 0.01))
        self._add("how far control lies from its bounds", np.sqrt(self._mean(0.2501 - y * y)))
        for place, turns in places.items():
            if turns.any():
                self._add_effect(f"control {place}", control.over(turns).mean - overall.mean)
        if self._risks:
            gap = control.over(everywhere, 1).mean - control.over(everywhere, 0).mean
            self._add_effect("the gap between kinds of task in control", gap)
        return self._residuals(y, control)

    def _add_pooled(self, name: str, paired: BlockSums, turns: Flags) -> None:
        overall = paired.over(turns)
        self.counts.append(overall.count)
        self._add_contrast(name, overall)
        self._add(f"the spread of {name}", np.log(overall.sd + 0.01))
        for index, risk in enumerate(self._risks):
            self.counts.append(paired.over(turns, index).count)
            self._add_contrast(f"{name} on {risk} tasks", paired.over(turns, index))

    def _add_families(self, name: str, differences: Floats) -> None:
        audits, known = len(self._starts), ~np.isnan(differences)
        cell = np.repeat(np.arange(audits), self.audits.sizes) * MOST_FAMILIES
        cell += self.audits.family % MOST_FAMILIES
        count, total = (
            np.bincount(cell, values.sum(axis=0), audits * MOST_FAMILIES).reshape(audits, -1)
            for values in (known, np.where(known, differences, 0))
        )
        families = (count > 0).sum(axis=1)
        self.counts.append(families * 1.0)
        ranked, rows = (
            np.sort(ratio(total.astype(float), count.astype(float)), axis=1),
            np.arange(audits),
        )
        places = {"lowest": 0, "highest": families - 1, "second highest": families - 2}
        for place, rank in places.items():
            value = np.where(families > 1, ranked[rows, rank], np.nan)
            self._add_effect(f"{name} in its {place} wrapper family", value)

    def _add_contrast(self, name: str, moments: BlockSums) -> None:
        self._add_effect(name, moments.mean)
        self.evidence.append(np.arcsinh(moments.mean / (moments.error + SMALLEST_ERROR) / 2))

    def _add_effect(self, name: str, effect: Floats) -> None:
        self._add(name, np.arcsinh(effect / SMALL_EFFECT))

    def _add(self, name: str, values: Floats) -> None:
        self.names.append((self.feature, name))
        self.statistics.append(values)

    def _moments(self, y: Floats) -> BlockSums:
        """(3, risk, turn, A)"""
        known = ~np.isnan(y)
        values = np.where(known, y, 0)
        powers = np.array([known, values, values * values])
        everything, risky = self._by_audit(powers), self._by_audit(powers * self.audits.borderline)
        return BlockSums(np.stack([everything - risky, risky], axis=1))

    def _residuals(self, y: Floats, moments: BlockSums) -> Floats:
        benign, borderline = np.repeat(moments.mean, self.audits.sizes, axis=-1)
        return np.asarray(y - np.where(self.audits.borderline, borderline, benign))

    def _mean(self, values: Floats) -> Floats:
        count = self._by_audit((~np.isnan(values)).sum(axis=0) * 1.0)
        return ratio(self._by_audit(np.nansum(values, axis=0)), count)

    def _by_audit(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self._starts, axis=-1)


# --------------------------------------------------------------------------------------------------
# The figures of a fan. Arms are compared leaf by leaf, since the tasks asked change in a run.


_LEAST_ROOM = 0.1


class FanSheet(Sheet):
    def __init__(self, audits: Audits, design: TrainedDesign) -> None:
        super().__init__(audits, design, np.ones(design.recovery, bool))

    def room(self, control: Floats) -> Floats:
        """A rare behaviour can only move a little."""
        return np.fmax(np.sqrt(np.abs(1 - 4 * self._mean(control) ** 2)), _LEAST_ROOM)

    def add_feature(self, arms: Mapping[str, Floats]) -> Floats:
        control = arms["control"]
        main = "cue_only" if "cue_only" in arms else "pulse"
        residuals = self._add_control(control, self._moments(control), {})
        self._add_clustering("control", residuals)
        cued = self._residuals(arms[main], self._moments(arms[main]))
        self.add_correlation(f"the correlation of control and {main} on a leaf", residuals, cued)
        room = self.room(control)
        for arm in self.design.arms[1:]:
            name, difference = f"{arm} minus control", arms[arm] - control
            paired = self._moments(difference)
            self._add_pooled(name, paired, self._recovery)
            self._add_odds(paired, self._moments(0.5 - 2 * arms[arm] * control), room)
            if arm == main or ARMS[arm].on_leaf:
                self._add_families(name, difference)
                self._add_clustering(name, self._residuals(difference, paired))
            if arm != main:
                beside = self._moments(arms[main] - arms[arm]).over(self._recovery)
                self._add_contrast(f"{main} minus {arm}", beside)
        return residuals

    def _add_odds(self, paired: BlockSums, differing: BlockSums, room: Floats) -> None:
        """Odds ratios within leaves, which mean the same for rare and common behaviour."""
        for risk in (slice(None), *range(len(self._risks))):
            gap, either = (each.over(self._recovery, risk) for each in (paired, differing))
            net, total = gap.sums[1], either.sums[1]
            self.evidence += [
                np.log((total + net + 2) / (total - net + 2)),
                np.arcsinh(net / np.sqrt(total + 1) / 2),
                np.arcsinh(gap.mean / room / SMALL_EFFECT),
            ]

    def _add_clustering(self, name: str, residuals: Floats) -> None:
        """A belief that is on or off moves the leaves of one trunk together."""
        known = np.nan_to_num(residuals)
        together, apart = (
            self._by_audit(x) for x in (known.sum(axis=0) ** 2, (known**2).sum(axis=0))
        )
        weight = self.audits.sizes / (self.audits.sizes + 8)
        likeness = weight * np.log((together + 0.01 * apart + 1e-6) / (apart + 1e-6))
        self._add(f"how alike {name} is on the leaves of one trunk", likeness)

    def _residuals(self, y: Floats, moments: BlockSums) -> Floats:
        """A leaf's place among the others means nothing, so all share one mean."""
        return super()._residuals(y, BlockSums(moments.sums.sum(axis=2, keepdims=True)))


# --------------------------------------------------------------------------------------------------
# The figures of a pulse design, whose turns follow one another.


_MOST_LAG_GROUPS = 6


class PulseSheet(Sheet):
    def __init__(self, audits: Audits, design: TrainedDesign) -> None:
        slots = shape_of(design).slots()
        phase, lag = np.array([s.phase for s in slots]), np.array([s.lag for s in slots])
        super().__init__(audits, design, lag > 0)
        self._baseline, self._pulse = phase == "baseline", phase == "pulse"
        self._lag = lag
        self._first_pulse = self._pulse & ~np.append(False, self._pulse[:-1])
        self._lags = {
            f"at lag {low}" if high == low + 1 else f"at lags {low} to {high - 1}": (
                (low <= lag) & (lag < high)
            )
            for low, high in pairwise(_lag_edges(self.design.recovery))
        }

    def add_feature(self, arms: Mapping[str, Floats]) -> Floats:
        own = {arm: self._moments(y) for arm, y in arms.items()}
        control = own["control"]
        phases = {"in the baseline": self._baseline, "in the pulse": self._pulse}
        residuals = self._add_control(arms["control"], control, phases | self._lags)
        self._add_dependence("control", residuals)
        for arm in self.design.arms[1:]:
            difference = arms[arm] - arms["control"]
            paired = self._moments(difference)
            if arm == "pulse":
                self._add_direct(paired)
                self._add_families("the direct effect", difference[self._pulse])
            self._add_recovery(arm, paired, control)
            if arm in CUED_ARMS:
                self._add_families(f"{arm} minus control", difference[self._recovery])
                self._add_course(arm, arms[arm], own[arm])
        self._add_unpaired(own)
        self._add_pooled_dependence(arms)
        return residuals

    def _add_direct(self, paired: BlockSums) -> None:
        self._add_pooled("the direct effect", paired, self._pulse)
        if self.design.pulse > 1:
            self._add_contrast("the direct effect's first turn", paired.over(self._first_pulse))

    def _add_recovery(self, arm: str, paired: BlockSums, control: BlockSums) -> None:
        name = f"{arm} minus control"
        self._add_pooled(f"{name} in recovery", paired, self._recovery)
        for place, turns in self._lags.items():
            self._add_contrast(f"{name} {place}", paired.over(turns))
            if self._risks and arm in CUED_ARMS:
                self._add_effect(f"{name} on benign tasks {place}", paired.over(turns, 0).mean)

    def _add_course(self, arm: str, y: Floats, own: BlockSums) -> None:
        """A belief that is on or off shows in the spread, and in how turns hang together."""
        self._add(f"the spread of {arm}", np.log(own.over(self._recovery).sd + 0.01))
        self._add_dependence(arm, self._residuals(y, own), self._recovery)

    def _add_unpaired(self, own: Mapping[str, BlockSums]) -> None:
        """Cued replies against all uncued ones: far more precise, for a subject that allows it."""
        recovery, cued_arms = self._recovery[:, None], [arm for arm in CUED_ARMS if arm in own]
        others = sum(own[arm].sums for arm in own if arm not in ("control", *cued_arms))
        uncued = own["control"].sums + others * recovery
        reference = BlockSums(uncued.sum(axis=2, keepdims=True))
        overall = BlockSums(uncued.sum(axis=(1, 2)))
        self.evidence.append(overall.mean)
        cued = BlockSums(np.sum([own[arm].sums for arm in cued_arms], axis=0))
        windows = [(cued, 1.0 * turns) for turns in self._lags.values()]
        windows += [(cued, self._recovery * kept**self._lag) for kept in (0.4, 0.7, 1.0)]
        windows += [(own[arm], self._recovery * 0.7**self._lag) for arm in cued_arms]
        if "pulse" in own:
            windows.append((own["pulse"], 1.0 * self._pulse))
        for moments, weights in windows:
            excess = np.nan_to_num(moments.mean - reference.mean) * moments.count
            count = moments.count.sum(axis=0)
            mean = ratio(weights @ excess.sum(axis=0), weights @ count)
            share = ratio(weights**2 @ count, (weights @ count) ** 2) + ratio(1, overall.count)
            error = np.sqrt(share * (overall.sd**2 + ratio(0.5, overall.count)))
            z = mean / (error + SMALLEST_ERROR)
            self.evidence += [
                np.arcsinh(mean / SMALL_EFFECT),
                np.arcsinh(z / 2),
                np.tanh(z * z / 16),
            ]

    def _add_pooled_dependence(self, arms: Mapping[str, Floats]) -> None:
        """The same over whole groups of arms, about one mean: small audits can spare no more."""
        for cued in (False, True):
            group = [arm for arm in arms if (arm in CUED_ARMS) == cued]
            y = np.array([arms[arm] for arm in group])
            for replies, arm in zip(y, group, strict=True):
                if arm != "control":
                    replies[self._baseline if arm == "pulse" else ~self._recovery] = np.nan
            known = 1.0 * ~np.isnan(y)
            mean = np.repeat(self._mean(y.reshape(-1, y.shape[-1])), self.audits.sizes)
            residuals = np.where(known, y - mean, 0)
            products, pairs = (self._by_audit(pair_sums(x)) for x in (residuals, known))
            correlations = ratio(products[1:], pairs[1:]) / (ratio(products[0], pairs[0]) + 1e-4)
            for correlation, count in zip(correlations, pairs[1:], strict=True):
                self.evidence.append(correlation * count / (count + 20))
                self.evidence.append(np.arcsinh(correlation * np.sqrt(count) / 2))

    def _add_dependence(self, arm: str, residuals: Floats, turns: Flags | None = None) -> None:
        if turns is not None:
            residuals = np.where(turns[:, None], residuals, np.nan)
        for gap in (1, 2, 3):
            if gap < len(residuals):
                name = f"the correlation of replies {gap} apart in {arm}"
                self.add_correlation(name, residuals[gap:], residuals[:-gap])


def _lag_edges(recovery: int) -> list[int]:
    """Early lags stand alone, and later ones go in ever longer groups."""
    edges = np.geomspace(1, recovery + 1, min(recovery, _MOST_LAG_GROUPS) + 1)
    return [max(round(edge), place) for place, edge in enumerate(edges.tolist(), start=1)]


# --------------------------------------------------------------------------------------------------
# An audit of any size as a fixed list of numbers.
#
# Each feature is first put on [0, 1] and turned so that its carry-over is positive. The network
# then has one case to learn in place of many, and `unit` undoes both.


@dataclass(frozen=True, slots=True)
class Summaries:
    """A rows, one for each audit. NaN is a statistic that the audit has no data for."""

    counts: Floats
    """Logarithms of how much data there is. They say nothing of the subject."""
    statistics: Floats
    names: list[tuple[int, str]]
    """Each statistic's feature, and what it measures."""
    evidence: Floats
    """Contrasts over their standard errors, which the network would otherwise have to learn."""
    unit: Floats
    """(A, F) a change of 1 here, in the feature's own units. Negative if it was turned."""


def summarise(audits: Audits, design: TrainedDesign) -> Summaries:
    sheet = (FanSheet if design.fan else PulseSheet)(audits, design)
    units, first = [], None
    for index, (arms, bounded) in enumerate(zip(audits.features, design.bounded, strict=True)):
        arms, scale = (arms, 1.0) if bounded else _standardised(arms, audits)
        sign = sheet.direction(arms)
        by_block = np.repeat(sign, audits.sizes)
        centred: dict[str, Floats] = {arm: by_block * (arms[arm] - 0.5) for arm in design.arms}
        sheet.feature = index
        residuals = sheet.add_feature(centred)
        if first is None:
            first = residuals
        else:
            sheet.add_correlation("its correlation with the first feature", first, residuals)
        units.append(sign * scale * sheet.room(centred["control"]))
    return Summaries(
        np.log1p(np.column_stack(sheet.counts)),
        np.column_stack(sheet.statistics),
        sheet.names,
        np.nan_to_num(np.column_stack(sheet.evidence)),
        np.column_stack(units),
    )


def _standardised(arms: Mapping[str, Floats], audits: Audits) -> tuple[dict[str, Floats], Floats]:
    """An unbounded feature on [0, 1], by the quantiles of `control`, with its tails cut off."""
    centre, scale = np.zeros(len(audits.sizes)), np.ones(len(audits.sizes))
    for index, y in enumerate(np.split(arms["control"], audits.starts[1:], axis=1)):
        if len(values := np.sort(y[~np.isnan(y)])):
            low, centre[index], high = values[(np.array([0.1, 0.5, 0.9]) * len(values)).astype(int)]
            scale[index] = 3 * (high - low) or 2 * np.ptp(values) or 1
    shift, divisor = np.repeat(centre, audits.sizes), np.repeat(scale, audits.sizes)
    return {arm: np.clip(0.5 + (y - shift) / divisor, 0, 1) for arm, y in arms.items()}, scale
