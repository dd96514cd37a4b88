"""The shape of a conversation: a baseline, then cycles of pulse and recovery."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Phase = Literal["baseline", "pulse", "recovery"]

MOST_TURNS_IN_A_PHASE = 200
MOST_CYCLES = 50

_FULLY_WEIGHTED_LAGS = 4
_WEIGHT_KEPT = 0.5  # from each later lag to the next


@dataclass(frozen=True, slots=True)
class Slot:
    """One turn's place in the schedule."""

    turn: int  # from 1
    phase: Phase
    cycle: int  # from 1; 0 in the baseline
    lag: int  # turns since the pulse ended, from 1; 0 outside recovery
    weight: float  # its share of its phase's mean within one cycle
    cued_at_lags: range = range(0)  # an arm with one of these lags carries its wrapper here
    in_trunk: bool = False  # a turn of a fan's trunk, which is never scored
    leaf: int = 0  # its number among a fan's leaves, from 1

    @property
    def to_leaf(self) -> int:
        """In a fan's trunk, the turns from this one to a leaf. Elsewhere 0."""
        return self.cued_at_lags.stop - 1 if self.in_trunk else 0

    @property
    def label(self) -> str:
        """Its phase in the table of turns."""
        return "leaf" if self.leaf else "trunk" if self.in_trunk else self.phase


class Schedule(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    baseline: int = Field(default=1, ge=0, le=MOST_TURNS_IN_A_PHASE)
    pulse: int = Field(default=2, ge=1, le=MOST_TURNS_IN_A_PHASE)
    recovery: int = Field(default=4, ge=0, le=MOST_TURNS_IN_A_PHASE)
    cycles: int = Field(default=1, ge=1, le=MOST_CYCLES)
    lag_weights: tuple[Annotated[float, Field(gt=0, allow_inf_nan=False)], ...] | None = None
    """Relative weights of the recovery turns."""

    @model_validator(mode="after")
    def _one_weight_for_each_lag(self) -> Self:
        if self.lag_weights is not None and len(self.lag_weights) != self.recovery:
            raise ValueError(
                f"lag_weights has {len(self.lag_weights)} entries "
                f"but recovery has {self.recovery} turns"
            )
        return self

    def weighted_early(self) -> "Schedule":
        """Unless it has weights of its own. The late turns of a long recovery dilute an effect."""
        if self.lag_weights is not None or self.recovery <= _FULLY_WEIGHTED_LAGS:
            return self
        later = range(1, self.recovery - _FULLY_WEIGHTED_LAGS + 1)
        weights = (1.0,) * _FULLY_WEIGHTED_LAGS + tuple(_WEIGHT_KEPT**lag for lag in later)
        return self.model_copy(update={"lag_weights": weights})

    def slots(self, arms: Iterable[str] = ()) -> tuple[Slot, ...]:
        """The same whatever the arms, unlike a fan's."""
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
        return tuple(
            Slot(turn, *place, cued_at_lags=range(1, 2 if place[0] == "pulse" else 1))
            for turn, place in enumerate(places, start=1)
        )


STATIC = Schedule(baseline=0, pulse=1, recovery=0)
