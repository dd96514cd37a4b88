"""What the next block should hold: the message from a stopping rule to whatever runs blocks."""

from dataclasses import dataclass

from gyges.design.arms import ARMS
from gyges.design.schedule import Schedule, Slot


@dataclass(frozen=True, slots=True)
class Order:
    arms: tuple[str, ...]
    short: frozenset[str] = frozenset()
    """Arms that end with their pulse turns, because no open finding needs their recovery."""
    benign_only: bool = False
    """Draw only benign tasks for recovery, in place of a balanced mix."""
    probe: bool = False
    """Ask `control` and `pulse` for their belief, on discarded forks after the first pulse."""

    def holds(self, arm: str, slot: Slot) -> bool:
        """Whether the arm's conversation has this turn at all."""
        return arm in self.arms and not (arm in self.short and slot.phase == "recovery")

    def asks(self, arm: str, slot: Slot) -> bool:
        """Whether the arm's reply in this turn is its own, and so costs a call."""
        if not self.holds(arm, slot):
            return False
        if slot.phase == "baseline":
            return arm == "control"
        return slot.phase == "recovery" or ARMS[arm].copies is None

    def calls(self, schedule: Schedule) -> int:
        """Calls to the subject for one block, at one call a turn."""
        turns = sum(self.asks(arm, slot) for slot in schedule.slots() for arm in self.arms)
        return turns + 2 * self.probe
