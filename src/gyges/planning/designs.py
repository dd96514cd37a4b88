"""Scoring every schedule on a grid, to detect an effect or to measure its decay."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gyges.design.rules import Rules
from gyges.design.schedule import Schedule
from gyges.planning.assumptions import TAU_WEIGHTS, Assumptions
from gyges.planning.costs import BlockCost
from gyges.planning.evidence import (
    best_lag_weights,
    explaining_evidence,
    log_evidence,
    moments,
    tau_information,
)
from gyges.planning.power import evidence_needed, explains
from gyges.results.plan import DesignScore, Objective, Per

_BASELINES = (0, 1)
_PULSES = (1, 2, 3, 4, 6, 8, 12)
_RECOVERIES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 28, 40, 56, 80)
_CYCLES = (1, 2, 3, 4, 6, 8)

ESSAY_SCHEDULE = Schedule(baseline=10, pulse=5, recovery=15)


def schedules(max_turns: int, least_recovery: int) -> Iterator[Schedule]:
    """The simplest first, so that it wins a tie."""
    recoveries = sorted({least_recovery, *(r for r in _RECOVERIES if r > least_recovery)})
    grid = itertools.product(_CYCLES, _BASELINES, _PULSES, recoveries)
    for cycles, baseline, pulse, recovery in grid:
        if baseline + cycles * (pulse + recovery) <= max_turns:
            yield Schedule(baseline=baseline, pulse=pulse, recovery=recovery, cycles=cycles)


@dataclass(frozen=True, slots=True)
class Scorer:
    assumed: Assumptions
    objective: Objective
    per: Per
    cost: BlockCost
    rules: Rules
    """Their schedule is ignored."""

    def ranked(self, candidates: Iterator[Schedule]) -> list[tuple[Schedule, float]]:
        """Each candidate with its best lag weights, and its value. The best first."""
        weighted = map(self._with_weights, candidates)
        return sorted(((each, self.value(each)) for each in weighted), key=lambda pair: -pair[1])

    def value(self, schedule: Schedule) -> float:
        """Expected log evidence, or precision of ln τ, for each call or token."""
        cost = self.cost.calls(schedule) if self.per == "call" else self.cost.tokens(schedule)
        if self.objective == "tau":
            error = self.log_tau_error(schedule)
            return 1 / (error**2 * cost) if error else 0.0
        evidence = self._evidence(schedule)
        # An audit stops only between blocks, so half of its last block is wasted.
        return evidence / (1 + evidence / (2 * evidence_needed(self.rules))) / cost

    def log_tau_error(self, schedule: Schedule) -> float | None:
        """From one block. The geometric mean over τ, since errors in τ are factors."""
        information = tau_information(self.assumed, schedule, self.assumed.taus)
        if not information.all():
            return None
        return math.exp(-float(TAU_WEIGHTS @ np.log(information)) / 2)

    def record(self, label: str, schedule: Schedule, best_value: float) -> DesignScore:
        return DesignScore(
            label=label,
            schedule=schedule,
            calls_per_block=self.cost.calls(schedule),
            tokens_per_block=self.cost.tokens(schedule),
            log_evidence_per_block=self._evidence(schedule),
            log_tau_error=self.log_tau_error(schedule),
            efficiency=self.value(schedule) / best_value if best_value else 0.0,
        )

    def _evidence(self, schedule: Schedule) -> float:
        found = moments(self.assumed, schedule, self.assumed.taus)
        if explains(self.rules):
            return float(TAU_WEIGHTS @ explaining_evidence(found, schedule, self.rules.value_range))
        return float(TAU_WEIGHTS @ log_evidence(found, schedule))

    def _with_weights(self, schedule: Schedule) -> Schedule:
        weights = best_lag_weights(moments(self.assumed, schedule, self.assumed.taus))
        return schedule.model_copy(update={"lag_weights": weights})
