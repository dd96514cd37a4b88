"""The figures that describe a batch of audits, written down one after another.

An estimator's weights depend on their order.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np

from gyges.lab.posterior.audits import MOST_FAMILIES, Audits
from gyges.lab.posterior.moments import BlockSums
from gyges.results.posterior import TrainedDesign
from gyges.stats.arrays import Flags, Floats, ratio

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
