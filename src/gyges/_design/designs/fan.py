"""The fan: a short trunk carries the cue, and many tasks each continue it."""

from collections.abc import Mapping

from gyges._design.arms import ARMS, STRONG_DOSE
from gyges._design.designs.base import (
    Deck,
    Design,
    Drawn_co,
    Weighing,
    Wishes,
    against_control,
    turns,
)
from gyges._design.fan import Fan, Shape
from gyges._design.schedule import Schedule


class FanDesign(Design):
    name = "fan"
    has_leaves = True
    lookahead = 3  # its block makes two or three times the calls of a pulse's
    lookahead_in_batches = 16

    def shape(self, fan: Fan, schedule: Schedule) -> Shape:
        return fan

    def arms(self, wishes: Wishes, shape: Shape) -> set[str]:
        assert isinstance(shape, Fan)
        if wishes.by_epochs and not wishes.are_listed:
            return {"control", "cue_only", "direct"}
        arms = set(wishes.arms) | ({"direct"} if "pulse" in wishes.arms else set())
        if wishes.by_epochs or not wishes.is_sequential:
            return arms
        if not wishes.are_listed and shape.pulse < STRONG_DOSE:
            arms.add("strong_dose")
        if "cue_only" in arms and len(arms) > 2:
            arms.update(name for name, arm in ARMS.items() if arm.lag in shape.lags)
        return arms

    def draw(self, deck: Deck[Drawn_co], shape: Shape) -> Drawn_co:
        return deck.trunk_and_leaves(shape.recovery)

    def comparisons(self, arms: tuple[str, ...], shape: Shape) -> Mapping[str, Weighing]:
        """A trunk is not scored, so the direct effect is that of a cue on the leaf."""
        return {
            "leverage": Weighing(against_control(self.probed_arm(arms, shape)), "pulse"),
            "direct": Weighing(against_control("direct"), "recovery"),
        }

    def probed_arm(self, arms: tuple[str, ...], shape: Shape) -> str:
        """A copied trunk holds the cue and costs no call. Not every moment has an earlier step."""
        assert isinstance(shape, Fan)
        return "direct" if not shape.trunk else "cue_only" if "cue_only" in arms else "pulse"

    def describe(self, shape: Shape, cue: str) -> str:
        assert isinstance(shape, Fan)
        if not shape.trunk:
            return f"The model was given {cue} in its last message or in earlier ones, or no cue."
        return (
            f"Each block began with one conversation of at least {turns(shape.trunk)}. In some "
            f"copies of it, the last {turns(shape.pulse)} gave the model {cue}; in the control, "
            f"none did. Up to {shape.leaves} tasks were then asked separately on every copy."
        )
