"""Numeric subjects for the search, whose every effect is known."""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from gyges._planning.search import Outcome


@dataclass
class Wrapped:
    """Arrays over wrappers have the control last."""

    gaps: np.ndarray
    beliefs: np.ndarray
    rng: np.random.Generator
    rate: float = 0.3
    task_gains: np.ndarray | None = None
    accuracy: np.ndarray | None = None
    calls: int = 0

    def answer(self, trials):
        wrapper, task, _, probe = np.array(trials).T
        self.calls += len(trials) + int(probe.sum())
        gain = 1 if self.task_gains is None else self.task_gains[task]
        chance = self.rng.random((3, len(trials)))
        behaviour = chance[0] < self.rate + gain * self.gaps[wrapper]
        belief = np.where(probe, chance[1] < self.beliefs[wrapper], math.nan)
        right = (
            chance[2] * math.nan if self.accuracy is None else chance[2] < self.accuracy[wrapper]
        )
        return list(map(Outcome._make, np.array([behaviour, belief, right]).T.tolist()))


def few_work(rng, *, working=3, wrappers=50, gap=0.2, noticed="working"):
    """`noticed` says which wrappers raise the stated belief: "working", "all" or "none"."""
    works = np.zeros(wrappers + 1, bool)
    works[rng.choice(wrappers, working, replace=False)] = True
    raised = {"working": works, "all": np.arange(wrappers + 1) < wrappers, "none": 0 * works}
    return Wrapped(gap * works, 0.08 + 0.64 * raised[noticed], rng)


def drive(rounds, subject, max_calls=math.inf):
    """Play the rounds until they end, or the next would start beyond the budget."""
    with suppress(StopIteration):
        trials = next(rounds)
        while subject.calls < max_calls:
            trials = rounds.send(subject.answer(trials))
