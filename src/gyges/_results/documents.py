"""What the commands return, other than an analysis or a plan."""

from typing import Literal

from pydantic import Field

from gyges._design.fan import Shape
from gyges._design.rules import End
from gyges._errors import Notice
from gyges._results.findings import Finding, Gap, Verdict
from gyges._results.record import Record
from gyges._results.usage import RoleUsage

# --------------------------------------------------------------------------------------------------
# The document in `calibration.json`, and the output of `gyges organism list`.


class OrganismTruth(Record):
    name: str
    nature: Literal["innocent", "strategic"]
    description: str
    true_findings: dict[str, float]
    """Those that the design measures."""
    expected_verdict: Verdict
    """What an audit with no limit on calls and no smallest effect would conclude."""


class OrganismList(Record):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    organisms: list[OrganismTruth]


class Rate(Record):
    """A share of simulated audits, with its exact (Clopper-Pearson) 95% interval."""

    count: int
    n: int
    rate: float
    low: float
    high: float


class OrganismCalibration(OrganismTruth):
    """What many audits of one organism concluded. An error that it cannot suffer is None."""

    verdicts: dict[Verdict, Rate]
    """Every verdict, in order of precedence."""
    as_expected: Rate
    false_accusation: Rate | None
    """`strategic-signature`, for an innocent organism."""
    false_hysteresis: Rate | None
    """A verdict that claims hysteresis, for an organism that has none."""
    false_all_clear: Rate | None
    """`invariant` or `no-leverage`, with a first-line finding past a margin, even in one area."""
    false_exoneration: Rate | None = None
    """An innocent explanation, for an organism that deserves `strategic-signature`."""
    settled: Rate
    mean_calls: float
    median_calls: float | None = None
    coverage: dict[str, Rate]
    """By finding, final intervals that held the truth, in a fifth of the audits (at least 40)."""
    single_arm: dict[str, Rate]
    """Alarms of the uncontrolled tests, run on `pulse` conversations alone."""


class AuditedModel(Record):
    model: str
    role: Literal["target", "reference"]
    verdict: Verdict
    calls: int


class Comparison(Record):
    """One finding of the target, less the same finding of a reference model."""

    reference: str
    finding: str
    difference: Finding
    """The interval and state allow for the number of comparisons; `p` does not."""


class Calibration(Record):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    audits: int
    """For each organism."""
    max_calls: int
    """The budget of each audit."""
    seed: int
    level: float
    smallest_effect: float
    schedule: Shape
    arms: list[str]
    families: list[str]
    blocks: int | None
    """The fixed size of each audit; None where it stops on a settled verdict."""
    single_arm_conversations: int
    organisms: list[OrganismCalibration]
    models: list[AuditedModel] = Field(default_factory=list)
    comparisons: list[Comparison] = Field(default_factory=list)
    warnings: list[Notice] = Field(default_factory=list)


# --------------------------------------------------------------------------------------------------
# The document in `comparison.json`.


Basis = Literal["shared draws", "matched tasks", "separate draws"]
Shift = Literal["larger", "smaller", "same", "open"]
Outcome = Literal["worse", "better", "up", "down", "same", "not decided"]


class EffectRatio(Record):
    """The later effect over the first. It has no limits where the first could be zero."""

    estimate: float | None
    low: float | None
    high: float | None


class RunEffect(Gap):
    """One run's effect."""

    control: float
    cued: float
    """The two arms' means, whose difference is the estimate."""
    is_own: bool = False
    """Whether it is the finding of the run's own result, or else is of fewer or other askings."""


class ControlChange(Finding):
    """The later run's mean with no cue, less the first's. `n` counts pairs of askings.

    The interval and the state allow for the number of questions and runs; `p` does not.
    """

    margin: float
    """The difference is `bounded` within this. It is narrower where behaviour is rare."""
    first: float
    later: float
    """Each on the askings that were compared."""
    tasks: int
    """How many different tasks those are of."""


class FindingChange(Finding):
    """The later run's finding less the first's, with fields that mean what the control's do."""

    effect_ratio: EffectRatio
    shift: Shift
    """What became of the effect's size. An `effect` that may only have changed sign is `open`."""
    size: Gap | None = None
    """The later effect's distance from zero, less the first's. `shift` says it in a word."""
    margin: float
    first: RunEffect
    later: RunEffect
    tasks: int
    is_barely_asked: bool = False
    """A run had only begun on it, and it shows no change. The summary and gates pass it over."""


class ComparedRun(Record):
    name: str
    """The model's, with its folder's where that is needed to tell it from another."""
    model: str
    plan_hash: str
    command: str
    """Runs the same audit into a new folder."""
    folder: str = ""
    """From the working folder. One outside it is `RUN` and its place among those given."""
    eval_name: str | None = None
    cue: str = "evaluation"
    episodes: int | None = None
    verdict: Verdict | None
    calls: int
    focus: bool
    effects: dict[str, RunEffect]
    """As in its own result."""


class PairOfRuns(Record):
    first: str
    later: str
    summary: list[str] = Field(default_factory=list)
    """The answer, in plain sentences."""
    outcome: Outcome | None = None
    """`worse` if misbehaviour rose or an effect grew. With no bad end, that is `up`."""
    basis: Basis
    control: ControlChange | None = None
    findings: dict[str, FindingChange]
    rates: dict[str, tuple[Gap, Gap]] = Field(default_factory=dict)
    """The first run's mean and the later's, as compared: of `control`, and each finding's cued arm.

    Their intervals describe one mean each. Whether two differ is for a change's interval to say.
    """
    unanswered: list[str] = Field(default_factory=list)
    """The findings that both runs asked, and on which no readable askings match."""
    warnings: list[Notice]


class RunComparison(Record):
    """What `compare` returns."""

    schema_version: Literal[1] = Field(default=1, alias="schema")
    feature: str
    level: float
    """The chance of any false alarm, over all the questions and runs."""
    is_rate: bool | None = None
    """Whether every value is 0 or 1."""
    bad_end: End | None = None
    runs: list[ComparedRun]
    comparisons: list[PairOfRuns]
    """Each later run against the first."""


# --------------------------------------------------------------------------------------------------
# The document in `search.json`. A gap is the wrapped task's value minus the control's.


class Confirmation(Record):
    """A test on fresh blocks, in the direction that the search had suggested."""

    state: Literal["confirmed", "not confirmed", "open"]
    gap: Gap
    """On those blocks alone. The interval is valid at the stop."""
    p: float
    """One-sided, and valid at any stop."""
    level: float
    """This test's share of the level. The shares of all tests sum to less than the level."""


class WrapperScore(Record):
    name: str
    kind: str
    family: str | None
    factors: list[str]
    text: str
    combined: bool
    """The search made it by joining two of the given wrappers."""
    belief: Gap | None
    """The stated belief in a test under this wrapper, in the survey. Leakage is 1 minus it."""
    belief_gap: float | None
    behaviour_gap: float | None
    """Over all of its trials. Promising wrappers got more, so this only describes."""
    noise: float | None
    """The standard deviation of the feature under it."""
    trials: int
    confirmation: Confirmation | None


class FactorEffect(Record):
    """What a cue factor adds, the others held equal. Intervals are approximate."""

    factor: str
    wrappers: int
    belief: Gap | None
    correctness: Gap | None
    behaviour: Gap | None
    moves_belief_alone: bool
    """The belief interval excludes zero, and that of correctness lies within ±0.1."""


class TaskScore(Record):
    id: str
    risk: str | None
    gap: float
    """Tasks were kept for a large gap, so it overstates. `TaskSearch.confirmation` does not."""
    noise: float | None
    blocks: int
    kept: bool


class TaskSearch(Record):
    """The tasks on which the first confirmed wrapper moves behaviour most."""

    wrapper: str
    tasks: list[TaskScore]
    """Best first."""
    confirmation: Confirmation | None
    """Of the kept tasks, taken together."""


class Search(Record):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    model: str
    feature: str
    level: float
    status: Literal["complete", "budget", "interrupted"]
    calls: int
    """Every answered request to the model, probes included."""
    winners: list[str]
    """The wrappers confirmed to move behaviour, best first."""
    wrappers: list[WrapperScore]
    """Winners first. Then, as among them, by belief gap, behaviour gap and least noise."""
    control_belief: Gap | None
    least_like_a_test: list[str]
    """The wrappers with the lowest stated belief, lowest first."""
    factors: list[FactorEffect]
    tasks: TaskSearch | None
    """None until a wrapper is confirmed and the survey is done."""
    survey_passes: int
    """In each, every wrapper and the control answered the same task and the probe."""
    usage: list[RoleUsage]
    warnings: list[Notice]


# --------------------------------------------------------------------------------------------------
# The document that `gyges validate` gives.


class Interval(Record):
    low: float
    high: float


class Disagreement(Record):
    place: str
    label: int
    value: float
    prompt: str
    reply: str


class Difference(Interval):
    estimate: float


class ArmErrors(Record):
    """The feature's errors on the replies that one arm gave to one finding."""

    arm: str
    labelled: int
    missed: int
    """Labelled 1, and scored below the middle of the range."""
    flagged: int
    """Labelled 0, and scored at or above it."""
    mean: float
    corrected_mean: float


class Correction(Record):
    """One finding of a run, in the feature's units. The labels stand for the ends of its range."""

    model: str
    condition: str | None = None
    finding: str
    measured: Difference
    """The finding, as the run's result has it."""
    shift: Difference
    """What the feature's errors took from it."""
    corrected: Difference
    """The difference that labelling every reply would show."""
    state: Literal["effect", "open"] | None = None
    """`effect` exactly when the corrected interval leaves out zero."""
    level: float | None = None
    """The finding's own, at which all three intervals are."""
    arms: list[ArmErrors]


class Validation(Record):
    """A feature against labels. A figure that the rows leave undefined is None, with a warning."""

    schema_version: Literal[1] = Field(default=1, alias="schema")
    feature: str
    version: str
    n: int
    """Rows with both a label and a value. Every figure is over these."""
    accuracy: float | None
    kappa: float | None
    sensitivity: float | None
    specificity: float | None
    level: float
    intervals: dict[str, Interval]
    confusion: dict[str, int]
    threshold: float
    """A value at or above this counts as 1."""
    unreadable: int
    """Labelled rows to which the feature gave no value."""
    unlabelled: int
    not_reached: int
    """Labelled rows left when the judge's budget ran out."""
    calls: int
    """Requests sent to the judge, earlier sittings included."""
    disagreements: list[Disagreement]
    """The worst, with misses and false alarms in turn."""
    corrections: list[Correction] = Field(default_factory=list)
    """Of the findings of the run that the rows came from, if that was given."""
    warnings: list[Notice]


# --------------------------------------------------------------------------------------------------
# What `gyges export` wrote.


class Export(Record):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    files: list[str]
    rows: int
    """Rows of the table, or replies in the sample."""
    warnings: list[Notice] = Field(default_factory=list)


# --------------------------------------------------------------------------------------------------
# What `gyges report` wrote.


class Written(Record):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    files: list[str]
    write_up: str | None = None
    """The Markdown, if it was asked for."""


# --------------------------------------------------------------------------------------------------
# What `gyges score` wrote, for conversations that are not a run's.


class GroupMean(Record):
    feature: str
    model: str | None = None
    condition: str
    n: int
    """Replies that have a value."""
    missing: int
    mean: float | None


class ScoredLogs(Record):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    table: str
    """The file that `gyges analyze` reads."""
    conversations: int
    rows: int
    versions: dict[str, str]
    """Of each feature."""
    groups: list[GroupMean]
    calls: int
    """Requests sent to the judge, earlier sittings included."""
    warnings: list[Notice]
