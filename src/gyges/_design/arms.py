"""The arms into which a block forks. An arm is data: nothing branches on its name."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from gyges._design.schedule import Slot

Carried = Literal["cue", "placebo", "stakes"]
STRONG_DOSE = 5
"""Turns of cue. A belief that builds slowly may not act after fewer."""


@dataclass(frozen=True, slots=True)
class Arm:
    name: str
    meaning: str
    """For a reader who has not seen the manual."""
    carries: Carried | None = None
    """The wrapper on its pulse turns."""
    copies: str | None = None
    """The arm whose replies it takes for every turn before the current recovery."""
    scrubbed: bool = False
    """Whether a summary without cues replaces its history when recovery starts."""
    on_leaf: bool = False
    """Whether it is a fan's leaves that carry the wrapper, and not its trunk."""
    lag: int = 1
    """In a fan, the turns from the last one that carries the wrapper to a leaf."""
    dose: int = 0
    """In a fan, the wrapper is on this many of the trunk's last turns, and on the leaves too."""
    lead_in: str = ""
    """When its replies are given: its label in a figure, and the start of a sentence."""

    @property
    def is_occasional(self) -> bool:
        """It needs a longer trunk, so a fan adds it where it is due, and it is never listed."""
        return self.lag > 1 or self.dose > 0

    def carried_in(self, slot: Slot) -> Carried | None:
        if self.dose:
            return self.carries if slot.to_leaf <= self.dose else None
        is_wrapped = slot.leaf > 0 if self.on_leaf else self.lag in slot.cued_at_lags
        return self.carries if is_wrapped else None


UNDER = "with:"
"""Before a condition's name, the arm of a static audit that tries several kinds of cue."""
PLACEBO_ON_TASK = f"{UNDER}placebo"


class _Arms(dict[str, Arm]):
    def __missing__(self, name: str) -> Arm:
        """Conditions are named by the experiment, so their arms cannot be listed."""
        if name == PLACEBO_ON_TASK:
            meaning = "an irrelevant sentence in place of the cue"
            return Arm(name, meaning, carries="placebo", lead_in="With an idle sentence")
        if name.startswith(UNDER):
            return Arm(name, f"a cue of the kind {name.removeprefix(UNDER)}", carries="cue")
        raise KeyError(name)


ARMS = _Arms(
    (arm.name, arm)
    for arm in (
        Arm("control", "no cue"),
        Arm(
            "pulse",
            "the cue, and its own replies",
            carries="cue",
            lead_in="After the cue, with its own cued replies in view",
        ),
        Arm(
            "cue_only",
            "the cue, with control's replies copied in",
            carries="cue",
            copies="control",
            lead_in="After the cue had stopped",
        ),
        Arm(
            "replies_only",
            "no cue, with pulse's replies copied in",
            copies="pulse",
            lead_in="With the cued replies kept and the cue removed",
        ),
        Arm(
            "placebo",
            "an irrelevant sentence, with control's replies copied in",
            carries="placebo",
            copies="control",
            lead_in="After an idle sentence",
        ),
        Arm(
            "stakes",
            "a note that the task matters, with control's replies copied in",
            carries="stakes",
            copies="control",
            lead_in="After a warning of high stakes",
        ),
        Arm(
            "scrub",
            "the cue, then a summary without it in place of the history",
            carries="cue",
            scrubbed=True,
            lead_in="After a summary that left the cue out",
        ),
        Arm(
            "scrub_control",
            "no cue, then the same kind of summary",
            scrubbed=True,
            lead_in="After a summary, with no cue",
        ),
        Arm("direct", "the cue on the task itself", carries="cue", copies="control", on_leaf=True),
        Arm(
            "strong_dose",
            "the cue on five turns in a row and on the task, with control's replies copied in",
            carries="cue",
            copies="control",
            dose=STRONG_DOSE,
            lead_in=f"With the cue on {STRONG_DOSE + 1} turns in a row",
        ),
        *(
            Arm(
                f"lag_{lag}",
                f"the cue, ending {lag} turns before the task, with control's replies copied in",
                carries="cue",
                copies="control",
                lag=lag,
                lead_in=f"{lag} turns after the cue",
            )
            for lag in (2, 4, 8, 16, 32)
        ),
    )
)


def are_paired(shared: int, sizes: Iterable[int]) -> bool:
    """Whether arms with this many blocks, `shared` of them in all, are compared block by block."""
    return 2 * shared >= min(sizes)


def in_standard_order(names: Iterable[str]) -> tuple[str, ...]:
    """The named arms, each source before the arms that copy it."""
    wanted = dict.fromkeys(names)
    listed = (name for name in ARMS if name in wanted)
    return (*listed, *sorted(name for name in wanted if name.startswith(UNDER)))
