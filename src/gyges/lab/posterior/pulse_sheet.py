"""The figures of a pulse design, whose turns follow one another."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from gyges.lab.posterior.audits import Audits
from gyges.lab.posterior.design import shape_of
from gyges.lab.posterior.moments import BlockSums, pair_sums
from gyges.lab.posterior.sheet import CUED_ARMS, SMALL_EFFECT, SMALLEST_ERROR, Sheet
from gyges.results.posterior import TrainedDesign
from gyges.stats.arrays import Flags, Floats, ratio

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
