"""Absolute rates, and where an effect lies: by area, by task and by lag."""

from typing import Literal

from gyges.results.findings import Finding, State
from gyges.results.record import Record


class ArmRate(Record):
    """The mean of an arm's own replies: a fan's leaves, a pulse's recovery, or static tasks."""

    mean: float
    n: int
    control: float | None
    """Control's mean on the same tasks. Arms join and leave at different times."""
    pack_mean: float | None = None
    """Under focus, its mean with each task counted at its first asking alone. That is a fair
    sample of the pack. None for an arm that joined late, and without focus."""
    pack_n: int | None = None
    low: float | None = None
    high: float | None = None
    pack_low: float | None = None
    pack_high: float | None = None
    """These four describe one arm. Whether two arms differ is for a finding's interval to say."""


class StatedBelief(Record):
    """The mean answer to the probe, from 0 to 1."""

    control: float
    cued: float
    n: int


class Part(Record):
    """The cued arms, pooled, against control, within one area or risk class."""

    control: float
    cued: float
    estimate: float
    low: float | None
    high: float | None
    n: int
    state: State
    """`effect` is corrected for the number of parts, and bars an all-clear."""
    leans: bool
    """There is some evidence of an effect, enough to hold up an all-clear."""
    of: Literal["pooled", "direct"] = "pooled"
    """`direct` where that shows an effect which pooling hides."""


class CarryingTask(Record):
    task: str
    area: str | None
    control: float
    cued: float
    """The mean of the cued arms."""
    n: int
    share: float
    """Of all the differences in the direction of the effect, task by task."""
    alone: bool
    """It shows an effect by itself, corrected for the number of tasks."""


class LagEffect(Finding):
    """A fan's hysteresis when the cue ended this many turns before the task."""

    lag: int
