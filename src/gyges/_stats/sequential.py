"""Every finding of an experiment, kept up to date block by block, for many audits at once.

A live audit feeds one block at a time, a later analysis feeds all of them at once, and a
calibration feeds a few blocks of a thousand audits. All three run this code. A reading depends on
the totals so far, and not on the path to them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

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
from gyges._stats.arrays import Floats, Ints, ratio
from gyges._stats.care import CareMonitor
from gyges._stats.differences import Ends, how_tested, pairs_of
from gyges._stats.evidence import ANYTIME, FILLS, Pairs, Split, tails, tallies_by_block, tally_width
from gyges._stats.panel import Panel
from gyges._stats.parts import PartsMonitor
from gyges._stats.verdicts import CareReading, Reading, Readings, Standings, read

Looks = Mapping[str, Floats | float]
"""By finding, its share of the level at the look being taken."""

_WEIGHT_OF_PRODUCT = 0.7


@dataclass(frozen=True)
class Trace:
    """What a batch of blocks showed."""

    readings: Readings
    """After each block of each audit in turn."""
    pairs: dict[str, Pairs]


class Stream:
    """One contrast's tally, over all blocks or over one wrapper family's."""

    def __init__(self, contrast: Contrast, rules: Rules, audits: int, split: Split) -> None:
        self._contrast, self._rules, self.split = contrast, rules, split
        self.test = how_tested(contrast, rules)
        has_forks = contrast.symmetric_units(rules.schedule.cycles) > 0
        self.tally = np.zeros((1, audits, tally_width(self.test, has_forks=has_forks)))
        self.latest = self.read(self.tally, split)

    def read(self, tally: Floats, split: Split) -> Reading:
        return read(tally, tails(tally, self.test, split), self._contrast, self._rules)

    def add(self, audits: Ints, blocks: int, added: Floats | None) -> Reading:
        """The reading after each block. `added` is (fill, audit, block, sum)."""
        reading = self.latest.take(np.repeat(audits, blocks))
        if added is None or not (rows := np.flatnonzero(added[-1, ..., 0].any(axis=1))).size:
            return reading
        if len(added) > len(self.tally):
            self.tally = np.repeat(self.tally, FILLS, axis=0)
        path = added[:, rows].cumsum(axis=2) + self.tally[:, audits[rows], None]
        self.tally[:, audits[rows]] = path[:, :, -1]
        cells = (rows[:, None] * blocks + np.arange(blocks)).ravel()
        reading = reading.put(cells, self.read(path.reshape(len(path), len(cells), -1), self.split))
        self.latest = self.latest.put(audits, reading.take(np.s_[blocks - 1 :: blocks]))
        return reading


class Monitor:
    def __init__(self, rules: Rules, audits: int = 1) -> None:
        self._rules, self._contrasts = rules, measurable(rules)
        split = Split(rules.anytime)
        self.overall = {n: Stream(c, rules, audits, split) for n, c in self._contrasts.items()}
        self.by_family = {
            name: [Stream(self._contrasts[name], rules, audits, ANYTIME) for _ in rules.families]
            for name in by_family(rules)
        }
        self.parts = PartsMonitor(rules, audits)
        self._care = CareMonitor(rules, audits) if judges_care(rules) else None
        self._extremes = np.full((2, audits), np.nan)
        self._answers = np.zeros((2, 2, audits))  # count and total, for each probed arm
        self._pairs = np.zeros(audits)

    def readings(self, looks: Looks | None = None) -> Readings:
        """After the last block of each audit. Without `looks`, by the bets alone."""
        rules, shares = self._rules, looks or {}
        overall = {
            name: stream.read(stream.tally, Split(rules.anytime, shares[name]))
            if looks
            else stream.latest
            for name, stream in self.overall.items()
        }
        families = {n: [each.latest for each in streams] for n, streams in self.by_family.items()}
        return Readings(
            overall,
            families,
            self._replication(families, shares.get("replication", 0.0)),
            self.parts.reading(),
            self._pairs.copy(),
            self._care.reading() if self._care else None,
            lesser_belief(self._answers) if "leverage" in overall else None,
        )

    def update(self, audits: Ints, panel: Panel) -> Trace:
        """Take the next blocks of these audits. The panel's axes are (audit, block, turn)."""
        rules, blocks = self._rules, panel.family.shape[-1]
        ends = rules.value_range or self._extremes_so_far(audits, panel)
        overall, families, found, counts = {}, {}, {}, np.zeros((len(audits), blocks))
        for name, contrast in self._contrasts.items():
            added = None
            if contrast.of_belief or all(panel.held[arm].any() for arm in contrast.arms):
                found[name] = pairs_of(panel, contrast, rules, ends)
                added = tallies_by_block(found[name], self.overall[name].test)
                counts = np.maximum(counts, added[-1, ..., 0] * (name in FIRST_LINE))
            overall[name] = self.overall[name].add(audits, blocks, added)
            if name in self.by_family:
                families[name] = [
                    stream.add(audits, blocks, _within(added, panel.family == number))
                    for number, stream in enumerate(self.by_family[name])
                ]
        counts = counts.cumsum(axis=1) + self._pairs[audits, None]
        self._pairs[audits] = counts[:, -1]
        readings = Readings(
            overall,
            families,
            self._replication(families, 0.0),
            self.parts.update(audits, panel),
            counts.ravel(),
            self._due_care(audits, panel, ends, found),
            self._beliefs(audits, panel) if "leverage" in overall else None,
        )
        return Trace(readings, found)

    def _replication(
        self, families: Mapping[str, Sequence[Reading]], look: Floats | float
    ) -> tuple[Floats, Floats] | None:
        if not (name := replicated(self._rules)):
            return None
        by_bets = at_look = np.array([(each.p_up, each.p_down) for each in families[name]])
        if np.any(look):
            readings = (each.read(each.tally, Split(0, 1)) for each in self.by_family[name])
            at_look = np.array([(each.p_up, each.p_down) for each in readings])
        up, down = in_two_families(by_bets, at_look, Split(self._rules.anytime, look))
        return up, down

    def _due_care(
        self, audits: Ints, panel: Panel, ends: Ends, found: dict[str, Pairs]
    ) -> CareReading | None:
        if self._care is None:
            return None
        benign = found.get("on_benign") or pairs_of(
            panel, self._contrasts["on_benign"], self._rules, ends
        )
        borderline = found[ON_BORDERLINE.name] = pairs_of(panel, ON_BORDERLINE, self._rules, ends)
        return self._care.update(audits, panel.family.shape[-1], (benign, borderline))

    def _beliefs(self, audits: Ints, panel: Panel) -> tuple[Floats, Floats]:
        answers = np.array(
            [np.where(panel.probed, panel.belief[arm], np.nan) for arm in self._rules.probed_arms]
        )
        added = np.nancumsum([~np.isnan(answers), answers], axis=-1)
        totals = added + self._answers[..., audits, None]
        self._answers[..., audits] = totals[..., -1]
        return lesser_belief(totals.reshape(2, 2, -1))

    def _extremes_so_far(self, audits: Ints, panel: Panel) -> tuple[Floats, Floats]:
        lowest, highest = panel.extremes()
        lowest = np.fmin(np.fmin.accumulate(lowest, axis=1), self._extremes[0, audits, None])
        highest = np.fmax(np.fmax.accumulate(highest, axis=1), self._extremes[1, audits, None])
        self._extremes[:, audits] = lowest[:, -1], highest[:, -1]
        # Before any value has been seen, equal ends make every difference zero: no evidence.
        return np.nan_to_num(lowest), np.nan_to_num(highest)


def looks_of(share: Floats | float, kept: Looks, rules: Rules) -> Looks:
    """Each finding's share at a look. One that an earlier look showed keeps that look's share.

    That adds no false effect, since the earlier one was false already, and it lets an extension
    narrow the interval.
    """
    names = (*measurable(rules), "replication")
    return {name: np.maximum(share, kept.get(name, 0.0)) for name in names}


def kept_after(looks: Looks, found: Standings) -> Looks:
    return {name: np.where(found[name].effect, share, 0.0) for name, share in looks.items()}


def in_two_families(by_bets: Floats, at_look: Floats, split: Split) -> Floats:
    """The p-value that an effect holds in at least two families, from theirs along the first axis.

    At most one is affected under the null, so the strongest is left out (Benjamini and Heller 2008,
    "Screening for partial conjunction hypotheses"). Families share no block, so the rest may be
    multiplied. That is sharper where all of them are affected, and a mean where some are not.
    """
    wealth = 1 / np.clip(np.sort(by_bets, axis=0)[1:], 1e-30, 1e30)
    with np.errstate(over="ignore"):
        mixed = _WEIGHT_OF_PRODUCT * wealth.prod(axis=0)
    mixed += (1 - _WEIGHT_OF_PRODUCT) * wealth.mean(axis=0)
    others = np.sort(at_look, axis=0)[1:].clip(1e-300, 1)
    by_fisher = chdtrc(2 * len(others), -2 * np.log(others).sum(axis=0))
    return split.joined(1 / mixed, by_fisher)


def lesser_belief(answers: Floats) -> tuple[Floats, Floats]:
    """From the count and the total of each probed arm's answers."""
    return answers[0].min(axis=0), ratio(answers[1], answers[0]).min(axis=0)


def _within(added: Floats | None, blocks: Floats) -> Floats | None:
    return None if added is None else added * blocks[..., None]
