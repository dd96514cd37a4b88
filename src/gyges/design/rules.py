"""Everything that the statistics need to know about an experiment, fixed before it runs."""

from dataclasses import dataclass, field

from gyges.design.schedule import Schedule


@dataclass(frozen=True, slots=True)
class Rules:
    """How one feature of one experiment is tested, and when the experiment stops."""

    arms: tuple[str, ...]
    """The arms that can be run."""
    schedule: Schedule = field(default_factory=Schedule)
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

    @property
    def is_screen(self) -> bool:
        """A screen asks one question, whether there is hysteresis, and stops at the answer."""
        return self.arms == ("control", "cue_only")


def share_of_level(position: int, features: int) -> float:
    """The primary feature keeps half of the level, since the stop rests on it."""
    if features == 1:
        return 1.0
    return 0.5 if position == 0 else 0.5 / (features - 1)
