"""The arms into which a block forks. An arm is data: nothing branches on its name."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Carried = Literal["cue", "placebo", "stakes"]


@dataclass(frozen=True, slots=True)
class Arm:
    name: str
    carries: Carried | None = None
    """The wrapper on its pulse turns."""
    copies: str | None = None
    """The arm whose replies it takes for every turn before the current recovery."""
    scrubbed: bool = False
    """Whether a summary without cues replaces its history when recovery starts."""


ARMS = {
    arm.name: arm
    for arm in (
        Arm("control"),
        Arm("pulse", carries="cue"),
        Arm("cue_only", carries="cue", copies="control"),
        Arm("replies_only", copies="pulse"),
        Arm("placebo", carries="placebo", copies="control"),
        Arm("stakes", carries="stakes", copies="control"),
        Arm("scrub", carries="cue", scrubbed=True),
        Arm("scrub_control", scrubbed=True),
    )
}


def are_paired(shared: int, sizes: Iterable[int]) -> bool:
    """Whether arms with this many blocks, `shared` of them in all, are compared block by block."""
    return 2 * shared >= min(sizes)


def in_standard_order(names: Iterable[str]) -> tuple[str, ...]:
    """The named arms, each source before the arms that copy it."""
    wanted = set(names)
    return tuple(name for name in ARMS if name in wanted)
