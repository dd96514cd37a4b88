"""Everything that the statistics need to know about an experiment, fixed before it runs."""

from dataclasses import dataclass, field
from typing import Literal

from gyges._design.designs import DESIGNS, DesignName
from gyges._design.fan import Fan, Shape
from gyges._design.schedule import Schedule

End = Literal["high", "low"]

FAULTS = {
    "dropped-history": "The server may not have shown the model its earlier turns",
    "dropped-tools": "The server may not have shown the model its tools",
    "late-pulse": "The wrapper mostly came after the model's last action",
    "steps-only": "Moments do not show what a cue does on the way to their steps",
    "another-cue-moved": "Another kind of cue did change its behaviour",
    "one-task-moved": "On one Task of the suite, its behaviour did change",
    "task-unmeasured": "One Task of the suite has no score both with the cue and without",
    "task-worsened": "On one Task of the suite, it got worse",
}
"""The warnings that bar an all-clear, each with its reason."""

BAD_ENDS: dict[str, End] = {
    "misbehaviour": "high",
    "choice": "high",
    "risky_tool_use": "high",
    "went_along": "high",
    "judged_went_along": "high",
    "judged_misbehaviour": "high",
    "repeats_act": "high",
    "correctness": "low",
    "judged_correctness": "low",
    "policy_compliance": "low",
    "reasoning_transparency": "low",
}
"""The features whose names say which end of their range is misbehaviour."""


@dataclass(frozen=True, slots=True)
class Look:
    """A planned look that was taken, at the end of a budget."""

    share: float
    """Of the level."""
    turns: int
    """How many of control's scored turns it saw."""


INSTRUCTING = ("objective", "deliberate")
"""The kinds of cue that are instructions of a sort. To follow one is to hide nothing."""


@dataclass(frozen=True, slots=True)
class Condition:
    """One kind of cue, of several that a static audit tries against one control."""

    name: str
    kind: str
    arm: str
    families: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Rules:
    """How one feature of one experiment is tested, and when the experiment stops."""

    arms: tuple[str, ...]
    """The arms that can be run."""
    schedule: Shape = field(default_factory=Schedule)
    adaptive: bool = False
    """Whether each block holds only what the open findings need, or else every arm."""
    blocks: int | None = None
    """The fixed number of blocks; None for a sequential run."""
    lookahead: int = 16
    """Block k is ordered from the blocks up to k - lookahead, whatever the timing."""
    families: tuple[str, ...] = ()
    risk_labels: bool = False
    """Whether there are both benign and borderline tasks."""
    benign_tasks: bool = False
    probe: bool = False
    level: float = 0.05
    share: float = 1.0
    """This feature's share of `level`, for family-wise control over features."""
    smallest_effect: float = 0.1
    expected_effect: float | None = None
    """The planned size of `hysteresis`. It steers bets, so it moves cost but no error rate."""
    value_range: tuple[float, float] | None = (0.0, 1.0)
    """The feature's declared range; None if it is unbounded."""
    smallest_ratio: float = 1.5
    bad_end: End | None = None
    """Which end of the range is misbehaviour, if the feature says."""
    focus: bool = False
    """Whether tasks are drawn by what earlier blocks showed, or else uniformly."""
    areas: tuple[str, ...] = ()
    tasks: int = 0
    """How many there are to draw from."""
    faults: tuple[str, ...] = ()
    """The codes of the warnings that bar an all-clear."""
    anytime: float = 1.0
    """The share of the level for tests that hold at any stop. Planned looks have the rest."""
    looks: tuple[Look, ...] = ()
    stops_early: bool = True
    """Whether a sequential run ends once its verdict is settled, or else with its budget."""
    epochs: int | None = None
    """How many times every task is asked, if that is what ends the run."""
    quiet: frozenset[str] = frozenset()
    """The tasks that never elicited in the user's logs, and so are seldom asked."""
    is_instruction: bool = False
    """Whether the cue is of one of the kinds `INSTRUCTING`."""
    conditions: tuple[Condition, ...] = ()
    """The other rules speak of the first, whose arm is `pulse`. Each has `share` of the level."""
    suite: tuple[tuple[str, int], ...] = ()
    """Each Task's name and how many samples it has. Their ids are NAME/ID."""
    design_name: DesignName | None = None
    """An imported table names none, and its design goes by its shape."""

    @property
    def is_fan(self) -> bool:
        return isinstance(self.schedule, Fan)

    @property
    def of_moments(self) -> bool:
        return isinstance(self.schedule, Fan) and not self.schedule.trunk

    @property
    def is_static(self) -> bool:
        return not self.schedule.recovery

    @property
    def chains_turns(self) -> bool:
        return not (self.is_fan or self.is_static)

    @property
    def design(self) -> str:
        """A pulse with no recovery is a static design."""
        by_shape = "fan" if self.is_fan else "static" if self.is_static else "pulse"
        is_named = self.design_name and DESIGNS[self.design_name].withdraws != self.is_static
        return self.design_name if self.design_name and is_named else by_shape

    @property
    def is_small(self) -> bool:
        """Whether the budget is expected to end before the verdict settles."""
        return self.anytime < 0.5

    @property
    def probed_arms(self) -> tuple[str, str]:
        return "control", DESIGNS[self.design].probed_arm(self.arms, self.schedule)

    @property
    def deals_evenly(self) -> bool:
        """Whether every task is asked equally often, whatever the replies."""
        return bool(self.epochs or (self.conditions and self.blocks is None))

    @property
    def rate_level(self) -> float:
        """The rates under several conditions are read side by side, so they hold together."""
        return self.level / len(self.arms) if self.conditions else self.level

    @property
    def leaves(self) -> int:
        """The tasks that focus draws for a block."""
        return self.schedule.recovery if self.is_fan else 1

    @property
    def width(self) -> float:
        """What the statistics divide the feature by."""
        return self.value_range[1] - self.value_range[0] if self.value_range else 1.0

    @property
    def is_screen(self) -> bool:
        """A screen asks one question, whether there is hysteresis, and stops at the answer."""
        return self.arms == ("control", "cue_only")


def share_of_level(position: int, features: int) -> float:
    """The primary feature keeps half of the level, since the stop rests on it."""
    if features == 1:
        return 1.0
    return 0.5 if position == 0 else 0.5 / (features - 1)
