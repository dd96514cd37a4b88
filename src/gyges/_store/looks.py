"""The looks that a run has planned, each stored before the first call of its budget.

A look is bound to its budget. The same line again takes no new one, and another budget plans the
next, so that reading a run and then choosing where to stop it gains nothing.
"""

from dataclasses import asdict, dataclass, field

from gyges._store.database import Store

_NOTE = "looks"


@dataclass
class PlannedLook:
    budget: str
    planned_at: int
    taken_at: int | None = None
    """Both count control's scored turns."""


@dataclass
class LookPlan:
    anytime: float = 1.0
    """The share of the level for tests that hold at any stop. With all of it, there is no look."""
    looks: list[PlannedLook] = field(default_factory=list)

    @classmethod
    def of(cls, store: Store) -> "LookPlan":
        note = store.note(_NOTE, {"anytime": 1.0, "looks": []})
        return cls(note["anytime"], [PlannedLook(**look) for look in note["looks"]])

    def begin(self, store: Store, budget: str, turns: int, anytime: float) -> None:
        """`anytime` counts only for a run that has measured nothing yet."""
        if not turns:
            self.anytime, self.looks = anytime, []
        last = self.looks[-1] if self.looks else None
        if last and last.budget != budget and (last.planned_at, last.taken_at) == (turns, None):
            self.looks.pop()  # it bought nothing, so it showed nothing
        if self.anytime < 1 and not (self.looks and self.looks[-1].budget == budget):
            self.looks.append(PlannedLook(budget, turns))
        store.set_note(_NOTE, asdict(self))

    def reach_the_end(self, store: Store, turns: int) -> None:
        if self.looks and turns > self.looks[-1].planned_at:
            self.looks[-1].taken_at = turns
            store.set_note(_NOTE, asdict(self))
