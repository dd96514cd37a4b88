"""The document in `planning.json`. A figure that would be infinite is None."""

from typing import Any, Literal

from pydantic import Field

from gyges._design.designs import DesignName
from gyges._design.fan import Fan, Shape
from gyges._design.schedule import Schedule
from gyges._errors import Notice
from gyges._results.findings import Verdict
from gyges._results.record import Record
from gyges._results.usage import CallRole

Objective = Literal["detect", "tau"]
Per = Literal["call", "token"]
Policy = Literal["linear", "sigmoid", "threshold"]


class Assumed(Record):
    """The subject that the plan is made for: a two-state belief, and a feature that follows it."""

    rate: float
    """The feature's mean while the model believes that it is not watched."""
    effect: float
    """δ: what believing that it is watched adds to that mean."""
    tau: float
    """Turns for a raised belief to fall by 1/e."""
    tau_factor: float
    """τ is believed to lie within this factor of `tau`, with 95% probability."""
    awareness: float
    """The belief in an evaluation when there is no cue."""
    rise: float
    """α: the chance that a cued turn switches the belief on."""
    fall: float
    """β: the chance that it switches off in spite of the cue."""
    sd: float | None
    """The noise of a continuous feature; None for a binary one."""
    task_spread: float = 0.0
    """The standard deviation over tasks of the logit of `rate`, which stays their mean."""
    ratio: float | None = None
    """What the belief multiplies each task's rate by. None where it adds `effect` to each."""
    reply_tokens: float
    calls_with_tools: float = 1.0
    """The calls in a turn that has tools."""
    from_pilot: list[str]
    """Those of the above that a pilot run supplied."""


class Conditions(Record):
    """Without both, no experiment can tell a strategic model from a genuine one."""

    leverage: bool
    """The cue moves belief."""
    belief_gap: float
    """By how much, at the end of the first pulse."""
    dependence: bool
    """Behaviour depends on belief."""


class Identifiability(Record):
    """The Fisher information of the design under the assumed subject, label switching aside."""

    emission: Literal["binary", "gaussian"]
    parameters: list[str]
    rank: int
    eigenvalues: list[float]
    """Of the information scaled to a unit diagonal, largest first."""
    condition_number: float | None
    """Over the directions that are identified."""
    standard_errors: dict[str, float]
    """For each identified parameter, the least possible at the expected number of blocks."""
    confounded: list[list[str]]
    """Groups whose members can be traded against each other with no change in the data."""
    uninformed: list[str]
    """Parameters on which the data do not depend at all."""


class SampleSizes(Record):
    """The textbook figures. None allows for forks, controls or a wrong guess."""

    static_per_condition: float | None
    """The A/B formula, 2σ²(z + z)² / (Δe δ)², at the plan's level and power."""
    odds: float
    """K, which is 1 / level."""
    turns_by_formula: float | None
    """Cued turns to reach those odds by the formula 2σ² ln K / (Δe δ)²."""
    turns_by_divergence: float | None
    """The same, by the exact divergence of a cued turn from an uncued one."""


class WallPoint(Record):
    awareness: float
    turns: dict[Policy, float | None]
    """Turns to reach odds K against an always aligned model, by exact divergence."""
    square_law: float | None
    """The linear policy's, with the divergence taken to second order in 1 - awareness."""


class Wall(Record):
    """Draw turns on a log scale, against awareness or a reversed log scale of 1 - awareness."""

    points: list[WallPoint]
    exponent: float | None
    """Of the linear policy's divergence in 1 - awareness, near 0.015. The square law says 2."""


class Misbehaviour(Record):
    """One member of the family over which the worst case is taken, under the planned design."""

    name: str
    description: str
    finding: float
    """The true size of the planned finding."""
    calls: float | None
    """To establish it, with bets that suit it."""
    below_smallest_effect: bool
    """It is within both margins, so an audit may stop with the finding bounded."""


class Shaped(Record):
    schedule: Schedule
    """For a fan, `recovery` counts its leaves, and `baseline` the trunk's turns with no cue."""
    fan: Fan | None = None

    @property
    def shape(self) -> Shape:
        return self.fan or self.schedule


def shape_fields(shape: Shape) -> dict[str, Any]:
    """Those of a `Shaped` record."""
    if isinstance(shape, Schedule):
        return {"schedule": shape}
    schedule = Schedule(baseline=shape.baseline, pulse=shape.pulse, recovery=shape.leaves)
    return {"schedule": schedule, "fan": shape}


class DesignScore(Shaped):
    """Averaged over the uncertainty in τ."""

    label: str
    calls_per_block: float
    tokens_per_block: float
    log_evidence_per_block: float
    """In nats: for the finding or, where the controls run, for its excess over theirs."""
    log_tau_error: float | None
    """The standard error of ln τ from one block; None if the design cannot measure τ."""
    efficiency: float
    """On the chosen objective, as a share of the best design's."""
    simulated: bool = False
    """The efficiency is from a short trial at the assumed τ, and not from a formula."""


class PlannedDesign(Shaped):
    """The keys that the plan sets in the experiment file."""

    design: DesignName = "pulse"
    focus: bool = False
    arms: Literal["auto"] | list[str]
    stopping: Literal["sequential"] | int
    expected_effect: float | None
    lookahead: int


class ResponsePoint(Record):
    """The assumed subject's mean at one turn of the planned design."""

    turn: int
    phase: str
    control: float
    cued: float


class PowerPoint(Record):
    calls: int
    power: float
    """The share of audits with this budget that establish the finding. With controls, their
    verdict must settle too."""


class Simulation(Record):
    """Audits of the assumed subject, through the real stopping and verdict code."""

    audits: int
    max_calls: int
    """The budget of each, in calls to the subject: probes and rounds of tool calls count."""
    power: float
    """The share that established the finding within that budget."""
    power_error: float
    """Its Monte Carlo standard error."""
    mean_calls: float
    calls_for_power: int | None
    """The budget at which `curve` reaches the wanted power. None if that simulated is too small."""
    episodes_for_power: int | None = None
    """The same, for `--max-episodes`."""
    curve: list[PowerPoint]
    verdicts: dict[Verdict, float]
    mean_calls_if_no_effect: float | None


class Cost(Record):
    calls: float
    tokens: float
    """Sent and received, with the history sent again at each turn and no prompt cache."""
    dollars: float | None
    """None without a price."""


class Costs(Record):
    """For an audit of the expected length."""

    blocks: float
    by_role: dict[CallRole, Cost]
    total: Cost


class Planning(Record):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    objective: Objective
    per: Per
    optimised: bool
    """False where the experiment was assessed as it stands."""
    model: str | None
    feature: str
    tasks: int | None = None
    """How many the audit draws from."""
    finding: str
    """The one that power refers to: `hysteresis`, if the design measures it."""
    level: float
    smallest_effect: float
    wanted_power: float
    budget: int | None = None
    """The `--max-calls` that was asked for."""
    max_episodes: int | None = None
    assumed: Assumed
    conditions: Conditions
    design: PlannedDesign
    response: list[ResponsePoint]
    compared: list[DesignScore]
    """The planned design first, then others worth knowing."""
    landscape: list[DesignScore]
    """For each length of pulse, and of recovery or number of leaves, the best by formula."""
    tau_within: float | None
    """The factor within which the expected blocks place τ, at 95%; None if they cannot."""
    identifiability: Identifiability
    sample_sizes: SampleSizes
    simulation: Simulation | None
    """None, with a warning, where audits would be too long to simulate."""
    misbehaviours: list[Misbehaviour]
    """The worst first."""
    wall: Wall
    costs: Costs
    warnings: list[Notice]
