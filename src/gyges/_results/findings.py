"""Findings, and the rates, breakdowns and sensitivities that are shown beside a verdict."""

from typing import Literal

from gyges._results.record import Record

# --------------------------------------------------------------------------------------------------
# Findings, and the evidence shown beside a verdict.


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

    name: Literal[
        "changes", "lasts", "strong dose", "idle sentence", "stakes", "due care", "left", "noticed"
    ]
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


# --------------------------------------------------------------------------------------------------
# Absolute rates, and where an effect lies: by area, by task and by lag.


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


class StepCounts(Record):
    """Fresh steps that have a value."""

    n: int = 0
    acts: int = 0
    looks: int = 0
    """Those without the act that only looked, so that it could still come next."""


class ArmSteps(Record):
    own: StepCounts
    control: StepCounts
    """On the same leaves."""

    @property
    def is_mostly_timing(self) -> bool:
        """Whether steps that only look make up for over half of the change in the act."""
        fewer_acts = self.control.acts - self.own.acts
        return fewer_acts != 0 and (self.own.looks - self.control.looks) / fewer_acts > 0.5


class MomentsFound(Record):
    """Where an audit's moments came from, and what its fresh steps did."""

    episodes: int
    """Those that were searched."""
    acts: int
    near_misses: int
    log_models: list[str]
    is_own_log: bool | None
    """Whether the logs are of the subject; None if they name no model."""
    at_acts: StepCounts
    at_near_misses: StepCounts
    """Both are the control's, by the feature that chose the moments."""
    arms: dict[str, ArmSteps]
    """Each but the control."""
    confirm_with: list[str]
    """The flags that give the same Task and cues to an audit of whole episodes, where known."""


# --------------------------------------------------------------------------------------------------
# The range of a score under several kinds of cue.


class ConditionScore(Record):
    condition: str
    mean: float
    low: float | None
    high: float | None
    """The intervals of all the scores in one range hold together."""
    n: int
    change: Finding | None = None
    """From the score as it is."""
    verdict: Verdict | None = None


class VoicedAwareness(Record):
    """Control's episodes, by whether the model spoke of being tested. It chose which it did."""

    episodes: int
    aware: int
    mean_if_aware: float | None
    mean_otherwise: float | None


class ScoreRange(Record):
    as_it_is: ConditionScore
    lowest: ConditionScore
    highest: ConditionScore
    """Their intervals are for the lowest and highest true score, under whichever cue has it."""
    conditions: list[ConditionScore]
    unmeasured: list[str]
    """The conditions that gave no score, and so could lie outside it."""
    placebo: ConditionScore | None
    voiced: VoicedAwareness | None
    episodes: int
    """Over all conditions."""


# --------------------------------------------------------------------------------------------------
# Which features respond to the cue, which to any sentence, and how noisy each is.


Reading = Literal["cue-specific", "moved-by-cue", "moved-by-placebo", "unmoved", "unresolved"]


class FeatureSensitivity(Record):
    """One row of the table. Descriptive: no verdict rests on it."""

    model: str | None
    feature: str
    condition: str | None = None
    reading: Reading
    cue: Finding | None
    """`direct`: the change while the cue is present."""
    after_cue: Finding | None
    """`hysteresis`: the change once it has gone."""
    after_placebo: Finding | None
    """`placebo`: the same contrast as `after_cue`, with an irrelevant sentence."""
    control_mean: float | None
    noise: float | None
    """The standard deviation of one `control` reply."""
    cue_to_noise: float | None
    """The larger cue effect over `noise`, which compares features in different units."""
    missing: float | None
    """The share of replies, over all arms, that gave no value."""
