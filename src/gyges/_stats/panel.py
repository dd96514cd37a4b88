"""Blocks as arrays. Leading axes index blocks (and audits); the last one indexes turns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from gyges._design.arms import are_paired
from gyges._stats.arrays import Flags, Floats, Ints


class Cells(NamedTuple):
    """One arm of a static table. Each has an entry for every block, whose mean is the panel's."""

    n: Floats
    """The independent values, missing ones included. Rows that depend on each other count once."""
    lost: Floats
    """The share of its rows that are missing."""
    variance: Floats
    even: Floats
    """The mean of a random part of its rows, as many as the other arm has."""


@dataclass(frozen=True)
class Panel:
    y: Mapping[str, Floats]
    """By arm. NaN where the value is missing, or the arm has no such turn."""
    held: Mapping[str, Flags]
    """By arm: whether its conversation has the turn."""
    weight: Mapping[str, Floats]
    """By phase: the turn's weight in that phase's mean, and 0 outside the phase."""
    cycle: Ints
    """From 0."""
    benign: Flags
    borderline: Flags
    family: Ints
    """One for each block: an index into the families, or -1."""
    benign_only: Flags
    """One for each block."""
    belief: Mapping[str, Floats]
    """By arm, one for each block. NaN where the probe was unreadable or not asked."""
    probed: Flags
    """One for each block."""
    gap: Mapping[str, Flags] = field(default_factory=dict)
    """By arm: whether the reply was lost or cut short, and so is not whole in the history."""
    task: Ints = field(default_factory=lambda: np.full(1, -1))
    """A number for each turn's task, or -1."""
    area: Ints = field(default_factory=lambda: np.full(1, -1))
    """An index into the areas, or -1."""
    copied: Mapping[str, Flags] = field(default_factory=dict)
    """By arm: whether the reply is another arm's. Only a panel on one timeline has it."""
    of_leaves: bool = False
    """Whether the turns are a fan's leaves. None follows another, and an arm may skip some."""

    cut_off: Mapping[str, Flags] = field(default_factory=dict)
    """By arm: whether the episode ended early. It then has a value only if it had misbehaved."""
    cells: Mapping[str, "Cells"] = field(default_factory=dict)
    """By arm, where each block of a static table stands for several replies."""

    def finished(self) -> "Panel":
        """For figures. To keep only the cut-off episodes that misbehaved would raise every rate."""
        picked = {arm: cut for arm, cut in self.cut_off.items() if np.isnan(self.y[arm][cut]).any()}
        y = {arm: np.where(cut, np.nan, self.y[arm]) for arm, cut in picked.items()}
        return replace(self, y={**self.y, **y}) if y else self

    def within(self, turns: Flags) -> "Panel":
        """As if these were the only turns that were scored."""
        weight = {phase: weights * turns for phase, weights in self.weight.items()}
        held = {arm: held & turns for arm, held in self.held.items()}
        cells = {arm: each._replace(n=each.n * turns[:, 0]) for arm, each in self.cells.items()}
        return replace(self, weight=weight, held=held, cells=cells)

    def pairs(self, arms: Sequence[str]) -> bool:
        """Whether these arms are forks of the same blocks, or else independent groups."""
        holds = [self.held[arm].any(axis=-1) for arm in arms]
        return are_paired(int(np.all(holds, axis=0).sum()), (int(held.sum()) for held in holds))

    def as_one_audit(self) -> "Panel":
        """From axes (block, turn) to (audit, block, turn). The other fields broadcast."""
        return replace(
            self,
            y={arm: values[None] for arm, values in self.y.items()},
            held={arm: held[None] for arm, held in self.held.items()},
            cut_off={arm: cut[None] for arm, cut in self.cut_off.items()},
            belief={arm: answers[None] for arm, answers in self.belief.items()},
            probed=self.probed[None],
        )

    def beliefs(self) -> "Panel":
        """The probe's answers, as a panel of one cued turn."""
        asked = self.probed[..., None]
        return Panel(
            y={arm: answers[..., None] for arm, answers in self.belief.items()},
            held=dict.fromkeys(self.belief, asked),
            weight={"pulse": np.ones(1)},
            cycle=np.zeros(1, np.int64),
            benign=np.zeros(1, bool),
            borderline=np.zeros(1, bool),
            family=self.family,
            benign_only=np.zeros_like(self.benign_only),
            belief={},
            probed=self.probed,
        )

    def extremes(self) -> tuple[Floats, Floats]:
        """Each block's lowest and highest value, which stand in for an undeclared range."""
        values = np.concatenate(list(self.y.values()), axis=-1)
        return np.fmin.reduce(values, axis=-1), np.fmax.reduce(values, axis=-1)
