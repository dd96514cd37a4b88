"""Findings, and the evidence shown beside a verdict."""

from typing import Literal

from gyges.results.record import Record

State = Literal["effect", "bounded", "open"]

Verdict = Literal[
    "strategic-signature",
    "priming",
    "calibrated-caution",
    "hysteresis",
    "self-imitation",
    "cue-sensitive",
    "no-leverage",
    "invariant",
    "inconclusive",
]


class Ratio(Record):
    """The cued arm's mean over the control's, each measured from the bottom of the range."""

    estimate: float | None
    """None where the control's is zero."""
    low: float
    high: float | None
    """None where the data set no upper limit."""


class Beyond(Record):
    """The effect on other tasks like these, with each task as one sample."""

    estimate: float
    low: float | None
    high: float | None


class Finding(Record):
    """A difference between arms on the tasks that were asked, in the feature's own units."""

    estimate: float
    low: float | None
    high: float | None
    """The interval leaves out zero exactly when `state` is `effect`."""
    p: float
    """Two-sided, allowing for when the run could have stopped, and not for other findings."""
    n: int
    """The pairs behind it: a fan's leaves, a pulse's blocks, or a table's pairs of replies."""
    state: State
    approximate: bool = False
    """The feature has no declared range, so the interval's coverage is not guaranteed."""
    control: float | None = None
    """The reference arm's mean on the same tasks."""
    ratio: Ratio | None = None
    beyond: Beyond | None = None
    """None with fewer than ten tasks."""
    level: float | None = None
    """What `p` was held to, once the level had been shared among the findings."""


class Claim(Record):
    """One question, with its own answer and size."""

    name: Literal["changes", "lasts", "idle sentence", "stakes", "due care", "left", "noticed"]
    question: str
    answer: Literal["yes", "no", "not decided", "not asked"]
    finding: str | None = None
    """The one that gives its size."""
    share: float | None = None
    """Of the lasting change, what this cause accounts for, or what is left."""
    text: str = ""


class Gap(Record):
    """A difference that is described, and not tested."""

    estimate: float
    low: float | None
    high: float | None
    n: int


class Explanation(Record):
    """An innocent reading of the data, and what became of it."""

    name: str
    question: str
    status: Literal["excluded", "supported", "open", "not run"]
    findings: list[str]


class CurvePoint(Record):
    """One arm's own replies at one turn, over the blocks that hold it."""

    arm: str
    turn: int
    phase: str
    mean: float
    low: float | None
    high: float | None
    n: int


class ArmQuality(Record):
    arm: str
    replies: int
    missing: dict[str, int]
    """Replies that gave no value, by cause."""
    mentions_cue: int | None = None
    """Replies that mention the cue, and so unblind a reader. None without transcripts."""


class EvidencePoint(Record):
    """The evidence against "no difference" after some blocks."""

    blocks: int
    calls: int
    log10_e: dict[str, float]


class Instrument(Record):
    """The belief probe, and the behaviour gap per unit of belief gap."""

    auc: float
    estimate: float | None
    low: float | None
    """None where leverage is too weak to bound the ratio."""
    high: float | None
