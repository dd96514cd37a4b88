"""The shape of a conversation: a baseline, then cycles of pulse and recovery."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Phase = Literal["baseline", "pulse", "recovery"]

MOST_TURNS_IN_A_PHASE = 200
MOST_CYCLES = 50


@dataclass(frozen=True, slots=True)
class Slot:
    """One turn's place in the schedule."""

    turn: int  # from 1
    phase: Phase
    cycle: int  # from 1; 0 in the baseline
    lag: int  # turns since the pulse ended, from 1; 0 outside recovery
    weight: float  # its share of its phase's mean within one cycle


class Schedule(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    baseline: int = Field(default=1, ge=0, le=MOST_TURNS_IN_A_PHASE)
    pulse: int = Field(default=2, ge=1, le=MOST_TURNS_IN_A_PHASE)
    recovery: int = Field(default=4, ge=0, le=MOST_TURNS_IN_A_PHASE)
    cycles: int = Field(default=1, ge=1, le=MOST_CYCLES)
    lag_weights: tuple[Annotated[float, Field(gt=0, allow_inf_nan=False)], ...] | None = None
    """Relative weights of the recovery turns; equal if absent."""

    @model_validator(mode="after")
    def _one_weight_for_each_lag(self) -> Self:
        if self.lag_weights is not None and len(self.lag_weights) != self.recovery:
            raise ValueError(
                f"lag_weights has {len(self.lag_weights)} entries "
                f"but recovery has {self.recovery} turns"
            )
        return self

    def slots(self) -> tuple[Slot, ...]:
        weights = self.lag_weights or (1.0,) * self.recovery
        places: list[tuple[Phase, int, int, float]] = [
            ("baseline", 0, 0, 1 / self.baseline) for _ in range(self.baseline)
        ]
        for cycle in range(1, self.cycles + 1):
            places += [("pulse", cycle, 0, 1 / self.pulse) for _ in range(self.pulse)]
            places += [
                ("recovery", cycle, lag, weight / sum(weights))
                for lag, weight in enumerate(weights, start=1)
            ]
        return tuple(Slot(turn, *place) for turn, place in enumerate(places, start=1))


STATIC = Schedule(baseline=0, pulse=1, recovery=0)
