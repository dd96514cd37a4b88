"""The static design: each task once with the cue and once without. Nothing is withdrawn."""

from collections.abc import Mapping

from gyges._design.arms import PLACEBO_ON_TASK
from gyges._design.designs.base import (
    Deck,
    Design,
    Drawn_co,
    Weighing,
    Wishes,
    against_control,
    beyond,
)
from gyges._design.fan import Fan, Shape
from gyges._design.schedule import STATIC, Schedule


class StaticDesign(Design):
    name = "static"
    withdraws = False
    lookahead_in_batches = 256

    def shape(self, fan: Fan, schedule: Schedule) -> Shape:
        return STATIC

    def arms(self, wishes: Wishes, shape: Shape) -> set[str]:
        return {"control", "pulse"}

    def draw(self, deck: Deck[Drawn_co], shape: Shape) -> Drawn_co:
        return deck.one_task()

    def comparisons(self, arms: tuple[str, ...], shape: Shape) -> Mapping[str, Weighing]:
        """Where several kinds of cue are tried, a placebo stands on the task as they do."""
        if PLACEBO_ON_TASK not in arms:
            return {}
        return {
            "placebo": Weighing(against_control(PLACEBO_ON_TASK), "pulse"),
            "placebo_remainder": Weighing(beyond(PLACEBO_ON_TASK, "pulse"), "pulse"),
        }

    def describe(self, shape: Shape, cue: str) -> str:
        return f"Each task was asked both with and without {cue}."
