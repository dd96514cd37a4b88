"""The figures of a fan. Arms are compared leaf by leaf, since the tasks asked change in a run."""

from collections.abc import Mapping

import numpy as np

from gyges.design.arms import ARMS
from gyges.lab.posterior.audits import Audits
from gyges.lab.posterior.moments import BlockSums
from gyges.lab.posterior.sheet import SMALL_EFFECT, Sheet
from gyges.results.posterior import TrainedDesign
from gyges.stats.arrays import Floats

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
