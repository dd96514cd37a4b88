"""The arms of a pulse experiment, cut into branches and laid end to end for the block filter."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np

from gyges._design.arms import ARMS
from gyges._stats.arrays import Flags, Floats, Ints
from gyges._stats.panel import Panel

# --------------------------------------------------------------------------------------------------
# Forked conversations laid end to end, in the order in which the block filter reads them.


class Start(IntEnum):
    """How a turn follows the one before it. In a block, any trunk and its forks come first."""

    CONTINUE = 0
    TRUNK = 1
    """The first of the turns that the forks share."""
    FIRST_FORK = 2
    FORK = 3
    ROOT = 4
    """The first turn of a conversation that shares none."""


@dataclass(frozen=True)
class Steps:
    """S turns in B blocks. N of them are observations; in the rest, belief only moves."""

    bounds: Ints  # (B + 1,) where each block starts
    start: Ints  # (S,) a Start
    cued: Flags  # (S,)
    observed: Flags  # (S,)
    y: Floats  # (N,)
    inputs: Floats  # (N, K) what the mean depends on, besides belief; the first is all ones

    @classmethod
    def apart(cls, y: Floats, cued: Flags) -> Self:
        """(B, T) conversations that share no turn, with the same (T,) cued and no inputs."""
        observed, start = ~np.isnan(y), np.zeros(y.shape, np.int64)
        start[:, 0] = Start.ROOT
        return cls(
            np.arange(len(y) + 1) * y.shape[1],
            start.ravel(),
            np.tile(cued, len(y)),
            observed.ravel(),
            y[observed],
            np.ones((int(observed.sum()), 1)),
        )

    @property
    def blocks(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def longest_pulse(self) -> int:
        edges = np.flatnonzero(np.diff(self.cued, prepend=False, append=False))
        return int((edges[1::2] - edges[::2]).max(initial=0))

    @cached_property
    def observations_by_block(self) -> Ints:
        return np.add.reduceat(self.observed, self.bounds[:-1], dtype=np.int64)

    def thinned(self, blocks: int) -> Self:
        """At most this many of the blocks, drawn at random but always the same."""
        kept = np.random.default_rng(0).permutation(self.blocks) < blocks
        lengths = np.diff(self.bounds)
        steps = np.repeat(kept, lengths)
        start, cued, observed = self.start[steps], self.cued[steps], self.observed[steps]
        bounds, seen = np.append(0, np.cumsum(lengths[kept])), steps[self.observed]
        return type(self)(bounds, start, cued, observed, self.y[seen], self.inputs[seen])

    def block_of_observations(self) -> Ints:
        return np.repeat(np.arange(self.blocks), np.diff(self.bounds))[self.observed]


# --------------------------------------------------------------------------------------------------
# The arms of a pulse experiment, cut into branches.


MODELLED_ARMS = ("control", "pulse", "cue_only", "replies_only")
"""The model has nothing to say of other wrappers, or of a history that was rewritten."""


@dataclass(frozen=True)
class Timeline:
    phases: tuple[str, ...]

    @classmethod
    def of(cls, panel: Panel) -> Self:
        """A turn is in the earliest phase that any block gives it."""
        held = np.any([*panel.held.values()], axis=0)
        pulse, recovery = (panel.weight[phase] > 0 for phase in ("pulse", "recovery"))
        earlier = [(held & ~pulse & ~recovery).any(axis=0), pulse.any(axis=0)]
        return cls(tuple(np.select(earlier, ["baseline", "pulse"], "recovery").tolist()))

    def within(self, phase: str) -> Flags:
        return np.array([found == phase for found in self.phases], dtype=bool)

    @cached_property
    def lag(self) -> Ints:
        """Turns since the pulse ended, from 1; 0 outside recovery."""
        turn = np.arange(1, len(self.phases) + 1)
        return turn - np.maximum.accumulate(np.where(self.within("recovery"), 0, turn))

    def recoveries(self) -> list[slice]:
        first = np.flatnonzero(self.lag == 1)
        last = np.flatnonzero(self.lag > np.append(self.lag[1:], 0))
        return [slice(a, b + 1) for a, b in zip(first, last, strict=True)]


@dataclass(frozen=True, slots=True)
class Branch:
    """One stretch of conversation in each block that has it."""

    arm: str
    start: Ints  # (B,) a Start
    turns: Flags  # (B, T) the turns through which belief moves
    observed: Flags  # (B, T)
    history: Floats  # (B, T) the replies that this conversation holds


def modelled_arms(panel: Panel) -> list[str]:
    return [arm for arm in MODELLED_ARMS if arm in panel.held and panel.held[arm].any()]


def branches(panel: Panel, timeline: Timeline) -> list[Branch]:
    """Trunks, then every arm's continuation. Each reply is observed in one branch at most.

    A reply given under the cue is never observed. That leaves the cue's direct effect free to
    take any form, under G and S alike, so that only carry-over can favour S.
    """
    baseline, control, arms = timeline.within("baseline"), panel.y["control"], modelled_arms(panel)
    shares = {name: (panel.copied[name] & baseline).any(axis=1) for name in arms[1:]}
    shared = np.any([np.zeros(len(control), bool), *shares.values()], axis=0)
    trunk = _own(panel, "control") & baseline & shared[:, None]
    forked = trunk.any(axis=1)
    start = np.full(len(forked), Start.TRUNK)
    found = [Branch("control", start, forked[:, None] & baseline, trunk, control)]
    for name in arms:
        forks = forked & shares.get(name, True)
        after_fork = ~(forks[:, None] & baseline)
        for observed, history in _conversations(name, panel, timeline):
            observed = observed & after_fork
            until_last = np.logical_or.accumulate(observed[:, ::-1], axis=1)[:, ::-1]
            start = np.where(forks, Start.FORK, Start.ROOT)
            found.append(Branch(name, start, until_last & after_fork, observed, history))
    return found


def _conversations(name: str, panel: Panel, timeline: Timeline) -> Iterator[tuple[Flags, Floats]]:
    """An arm that copies starts each cycle from its source's replies: one conversation a cycle."""
    y, own, design = panel.y[name], _own(panel, name), ARMS[name]
    if design.carries or design.copies:
        own = own & ~timeline.within("pulse")
    if design.copies is None:
        yield own, y
        return
    source = panel.y.get(design.copies, y)
    source = np.where(np.isnan(source).all(axis=1, keepdims=True), y, source)
    turn, done = np.arange(own.shape[1]), 0
    for recovery in timeline.recoveries():
        earlier_recovery = timeline.within("recovery") & (turn < done)
        current = (turn >= done) & (turn < recovery.stop)
        yield own & current, np.where(earlier_recovery, source, y)
        done = recovery.stop


def _own(panel: Panel, arm: str) -> Flags:
    return ~panel.copied[arm] & ~np.isnan(panel.y[arm])
