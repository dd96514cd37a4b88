"""Every finding of an experiment, kept up to date block by block, for many audits at once.

A live audit feeds one block at a time, a later analysis feeds all of them at once, and a
calibration feeds one block of a thousand audits. All three run this code. What has once been
rejected stays rejected, which Ville's inequality allows.
"""

from dataclasses import dataclass

import numpy as np

from gyges.design.rules import Rules
from gyges.inference.arrays import Floats, Ints
from gyges.inference.betting import Gamblers, Stakes
from gyges.inference.contrasts import Contrast, by_family, measurable, replicated
from gyges.inference.differences import Differences, differences
from gyges.inference.panel import Panel
from gyges.inference.readings import Obstacles, Reading, Readings, read

# With no planned effect, bets aim a little above the smallest one that matters.
_DEFAULT_TARGET = 1.3


def interval_stakes(contrast: Contrast, rules: Rules) -> Stakes:
    """Intervals and bounds share their bets, so that the two always agree."""
    return Stakes(contrast.smallest_effect(rules), contrast.reach(rules))


@dataclass(frozen=True)
class Step:
    """What a batch of blocks added to one contrast."""

    differences: Differences
    evidence: Floats
    """The e-values against zero after each block: (audit, up or down, block)."""


class _Stream:
    """One contrast, over all blocks or over one wrapper family's."""

    def __init__(self, contrast: Contrast, rules: Rules, audits: int) -> None:
        self._contrast, self._rules = contrast, rules
        smallest = contrast.smallest_effect(rules)
        planned = rules.expected_effect if contrast.phase == "recovery" else None
        stakes = Stakes(planned or _DEFAULT_TARGET * smallest, contrast.reach(rules), bool(planned))
        symmetric = contrast.symmetric_units(rules.schedule.cycles) > 0
        self._against_zero = Gamblers(audits, stakes, np.zeros(4), symmetric=symmetric)
        self._against_large = Gamblers(
            audits, interval_stakes(contrast, rules), np.full(4, -smallest), symmetric=False
        )
        self._evidence = np.ones((audits, 2))
        self._best_evidence = np.ones((audits, 2))
        self._best_against_large = np.ones((audits, 4))
        self._totals = np.zeros((audits, 4))  # blocks, readable blocks, reference, slack

    def update(self, audits: Ints, whole: Differences, units: list[Differences]) -> Floats:
        """`units` are the parts of each block that are bet on in turn. Returns the evidence."""
        blocks = whole.observed.shape[1]
        evidence = np.repeat(self._evidence[audits][..., None], blocks, axis=-1)
        holding = whole.present.any(axis=1)
        if not holding.any():
            return evidence
        rows = audits[holding]

        fills = np.array([[unit.filled_low[holding], unit.filled_high[holding]] for unit in units])
        in_order = fills.transpose(2, 1, 3, 0).reshape(len(rows), 2, -1)
        wealth = self._against_zero.bet(rows, np.concatenate([in_order, -in_order], axis=1))
        after_blocks = wealth[..., len(units) - 1 :: len(units)].reshape(len(rows), 2, 2, blocks)
        latest = after_blocks.min(axis=2)  # an effect must show under both fills
        evidence[holding] = latest
        self._evidence[rows] = latest[..., -1]
        self._best_evidence[rows] = np.maximum(self._best_evidence[rows], latest.max(axis=-1))

        sides = np.stack([whole.observed, -whole.observed, whole.least, -whole.most], axis=1)
        best = self._against_large.bet(rows, sides[holding]).max(axis=-1)
        self._best_against_large[rows] = np.maximum(self._best_against_large[rows], best)

        slack = (whole.most - whole.least) / 2
        added = np.stack([whole.present, ~np.isnan(whole.observed), whole.reference, slack], -1)
        self._totals[rows] += np.nansum(added[holding], axis=1)
        return evidence

    def reading(self) -> Reading:
        small = self._best_against_large >= 2 / self._rules.level
        blocks, readable, reference, slack = self._totals.T
        return read(
            self._contrast,
            self._rules,
            tails=(1 / self._best_evidence[:, 0], 1 / self._best_evidence[:, 1]),
            small_as_observed=small[:, 0] & small[:, 1],
            small_at_worst=small[:, 2] & small[:, 3],
            obstacles=Obstacles(
                blocks, readable, reference / np.maximum(readable, 1), slack / np.maximum(blocks, 1)
            ),
        )


class Monitor:
    def __init__(self, rules: Rules, audits: int = 1) -> None:
        self._rules = rules
        self._contrasts = measurable(rules)
        self._replicated = replicated(rules)
        self._overall = {name: _Stream(c, rules, audits) for name, c in self._contrasts.items()}
        self._by_family = {
            name: [_Stream(self._contrasts[name], rules, audits) for _ in rules.families]
            for name in by_family(rules)
        }
        self._best_replication = np.ones((audits, 2))
        self._extremes = np.full((2, audits), np.nan)

    def update(self, audits: Ints, panel: Panel) -> dict[str, Step]:
        """Take the next blocks of these audits. The panel's axes are (audit, block, turn)."""
        ends = self._rules.value_range or self._extremes_so_far(audits, panel)
        steps = {}
        for name, contrast in self._contrasts.items():
            source, span = (panel.beliefs(), (0.0, 1.0)) if contrast.of_belief else (panel, ends)
            if not all(source.held[arm].any() for arm in contrast.arms):
                continue
            whole = differences(source, contrast, span)
            cycles = contrast.symmetric_units(self._rules.schedule.cycles)
            units = [whole]
            if cycles > 1:
                units = [differences(source, contrast, span, cycle) for cycle in range(cycles)]
            steps[name] = Step(whole, self._overall[name].update(audits, whole, units))
            self._update_families(name, audits, panel.family, whole, units)
        return steps

    def readings(self) -> Readings:
        up, down = 1 / self._best_replication.T
        return Readings(
            overall={name: stream.reading() for name, stream in self._overall.items()},
            by_family={
                name: [stream.reading() for stream in streams]
                for name, streams in self._by_family.items()
            },
            replication=(up, down) if self._replicated else None,
        )

    def _update_families(
        self, name: str, audits: Ints, family: Ints, whole: Differences, units: list[Differences]
    ) -> None:
        evidence = []
        for index, stream in enumerate(self._by_family.get(name, ())):
            own = family == index
            evidence.append(stream.update(audits, whole.only(own), [u.only(own) for u in units]))
        if name == self._replicated:
            # At most one family is affected under the null, so leave out the strongest.
            conjunction = np.sort(evidence, axis=0)[:-1].mean(axis=0).max(axis=-1)
            self._best_replication[audits] = np.maximum(self._best_replication[audits], conjunction)

    def _extremes_so_far(self, audits: Ints, panel: Panel) -> tuple[Floats, Floats]:
        lowest, highest = panel.extremes()
        lowest = np.fmin(np.fmin.accumulate(lowest, axis=1), self._extremes[0, audits, None])
        highest = np.fmax(np.fmax.accumulate(highest, axis=1), self._extremes[1, audits, None])
        self._extremes[:, audits] = lowest[:, -1], highest[:, -1]
        # Before any value has been seen, equal ends make every difference zero: no evidence.
        return np.nan_to_num(lowest), np.nan_to_num(highest)
