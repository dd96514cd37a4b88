"""The shape of a fan: a short trunk, then leaves that each continue it and are never continued."""

from collections.abc import Iterable
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from gyges._design.arms import ARMS
from gyges._design.schedule import MOST_TURNS_IN_A_PHASE, Schedule, Slot


class Fan(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    trunk: int = Field(default=3, ge=0, le=MOST_TURNS_IN_A_PHASE)
    """0 where the leaves are moments, each of which brings its own history."""
    pulse: int = Field(default=2, ge=1)
    """How many turns of the trunk carry the cue."""
    leaves: int = Field(default=10, ge=1, le=MOST_TURNS_IN_A_PHASE)
    lags: tuple[Literal[2, 4, 8, 16, 32], ...] = (2, 4)
    """The longer lags that some blocks ask, once there is a hysteresis."""

    @model_validator(mode="after")
    def _cue_fits_the_trunk(self) -> Self:
        if self.pulse > self.trunk > 0:
            raise ValueError(f"a pulse of {self.pulse} turns does not fit a trunk of {self.trunk}")
        return self

    # A fan is a pulse whose recovery turns all start from the end of the cue.
    @property
    def baseline(self) -> int:
        return max(0, self.trunk - self.pulse)

    @property
    def recovery(self) -> int:
        return self.leaves

    @property
    def cycles(self) -> int:
        return 1

    def trunk_for(self, arms: Iterable[str]) -> int:
        """The turns that a trunk needs, to have room for the cue of each of these arms."""
        return self.trunk and max([self.trunk, *(self.turns_from_cue(arm) for arm in arms)])

    def turns_from_cue(self, arm: str) -> int:
        """From the first that carries this arm's wrapper to the end of the trunk."""
        return max(self.pulse, ARMS[arm].dose) + ARMS[arm].lag - 1

    def slots(self, arms: Iterable[str] = (), trunk: int | None = None) -> tuple[Slot, ...]:
        """Of a block with these arms, or with a trunk of a given length."""
        trunk = trunk or self.trunk_for(arms)
        slots = []
        for turn in range(1, trunk + 1):
            to_leaf = trunk - turn + 1
            lags = range(max(1, to_leaf - self.pulse + 1), to_leaf + 1)
            is_cued = 1 in lags
            phase: Literal["baseline", "pulse"] = "pulse" if is_cued else "baseline"
            slots.append(Slot(turn, phase, int(is_cued), 0, 1.0, lags, in_trunk=True))
        slots += [
            Slot(trunk + leaf, "recovery", 1, 1, 1 / self.leaves, leaf=leaf)
            for leaf in range(1, self.leaves + 1)
        ]
        return tuple(slots)


Shape = Schedule | Fan
