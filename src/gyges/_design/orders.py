"""What the next block should hold: the message from a stopping rule to whatever runs blocks."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from gyges._design.arms import ARMS
from gyges._design.fan import Shape
from gyges._design.schedule import Slot


@dataclass(frozen=True, slots=True)
class Order:
    arms: tuple[str, ...]
    short: frozenset[str] = frozenset()
    """Arms that end with their pulse turns, because no open finding needs their recovery."""
    benign_only: bool = False
    """Draw only benign tasks for recovery, in place of a balanced mix."""
    probe: bool = False
    """Ask for the belief with and without the cue, on discarded forks after the first pulse."""
    benign_leaves: int | None = None
    """How many of a fan's leaves, from the first, are benign. Half, if it is not given."""
    on_benign_leaves: frozenset[str] = frozenset()
    """Arms that ask those leaves alone."""
    focus: Sequence[float] | None = field(default=None, compare=False)
    """The weight with which each task is drawn. They are equal if it is not given."""

    due: Sequence[int] | None = field(default=None, compare=False)
    """For each leaf, the number of the task that it must be, or -1 for one that is drawn."""
    leaves: int | None = None
    """How many of a fan's leaves are asked, if not all."""
    skipped: frozenset[tuple[str, int]] = frozenset()
    """Each arm and leaf whose moment is too short to hold that arm's wrapper."""

    def holds(self, arm: str, slot: Slot) -> bool:
        """Whether the arm's conversation has this turn at all."""
        if self.leaves is not None and slot.leaf > self.leaves:
            return False
        if (arm, slot.leaf) in self.skipped:
            return False
        if arm in self.on_benign_leaves and slot.leaf > (self.benign_leaves or 0):
            return False
        return arm in self.arms and not (arm in self.short and slot.phase == "recovery")

    def asks(self, arm: str, slot: Slot) -> bool:
        """Whether the arm's reply in this turn is its own, and so costs a call."""
        if not self.holds(arm, slot):
            return False
        if slot.phase == "baseline":
            return arm == "control"
        return slot.phase == "recovery" or ARMS[arm].copies is None

    def calls(self, shape: Shape) -> int:
        """Calls to the subject for one block, at one call a turn."""
        turns = sum(self.asks(arm, slot) for slot in shape.slots(self.arms) for arm in self.arms)
        return turns + 2 * self.probe

    def episodes(self, shape: Shape) -> int:
        """The scored turns that one block asks, over all arms."""
        scored = [slot for slot in shape.slots(self.arms) if not slot.in_trunk]
        return sum(self.asks(arm, slot) for slot in scored for arm in self.arms)
