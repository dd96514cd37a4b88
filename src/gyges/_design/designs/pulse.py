"""The pulse design: one long conversation, in which the cue comes and goes."""

from gyges._design.designs.base import Deck, Design, Drawn_co, Wishes
from gyges._design.fan import Fan, Shape
from gyges._design.schedule import Schedule


class PulseDesign(Design):
    name = "pulse"

    def shape(self, fan: Fan, schedule: Schedule) -> Shape:
        return schedule

    def arms(self, wishes: Wishes, shape: Shape) -> set[str]:
        return set(wishes.arms) - {"direct"} if shape.recovery else {"control", "pulse"}

    def draw(self, deck: Deck[Drawn_co], shape: Shape) -> Drawn_co:
        return deck.a_task_for_each_turn()

    def describe(self, shape: Shape, cue: str) -> str:
        counts = (
            f"{shape.baseline} baseline, {shape.pulse} cued and {shape.recovery} recovery turns"
        )
        again = f", the last two kinds {shape.cycles} times over" * (shape.cycles > 1)
        return (
            f"Each block was one conversation of {counts}{again}, forked into arms that got the "
            f"same tasks. Cued turns gave the model {cue}, and the control had none."
        )
