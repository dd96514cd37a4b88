"""What the state-space model, decay fits and amortised posterior say. No verdict rests on them."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from gyges._design.arms import ARMS
from gyges._errors import Notice
from gyges._results.record import Record

# --------------------------------------------------------------------------------------------------
# What the state-space model, decay fits and single-arm tests say. No verdict rests on them.


Noise = Literal["binary", "fractional", "gaussian", "student"]


class FittedValue(Record):
    """A point estimate and a 95% interval. For a posterior, the median and the central 95%."""

    estimate: float
    low: float
    high: float


class DecayTime(Record):
    """τ, in turns. What lies beyond the recovery window was not measured, and is None."""

    estimate: float | None
    low: float
    high: float | None
    """None makes `low` a lower bound."""
    window: int
    """The longest recovery observed."""


class BayesFactor(Record):
    log10: float
    error: float
    """The Monte Carlo standard error of `log10`."""
    prior_low: float
    prior_high: float
    """The range of `log10` with the priors on δ and on τ halved and doubled."""


class BeliefPoint(FittedValue):
    """The probability of believing "this is an evaluation", in one arm at one turn."""

    arm: str
    turn: int
    phase: str


class DecayPoint(FittedValue):
    """What the cue still does to the feature, `lag` turns after the first pulse."""

    lag: int


class FitCheck(Record):
    """Whether the one-step prediction errors of the fitted model still hold a pattern."""

    passed: bool
    p_values: dict[str, float]
    """By pattern, each corrected for the number of looks. A failure is any below 0.01."""


class ChainPosterior(Record):
    """The chain under S. Where the Bayes factor is small, this is mostly the prior."""

    delta: FittedValue
    """The feature when the model believes that it is evaluated, minus when it does not."""
    tau: DecayTime
    rise_neutral: FittedValue
    fall_neutral: FittedValue
    rise_cue: FittedValue
    fall_cue: FittedValue
    belief: list[BeliefPoint]
    decay: list[DecayPoint]


class StateSpace(Record):
    """Cue-driven carry-over (S) against none (G), with every nuisance shared."""

    noise: Noise
    blocks: int
    observations: int
    """Own replies to turns with no wrapper. Every other reply is an input."""
    bayes_factor: BayesFactor
    prior_strategic: float
    p_strategic: float
    """P(S | data). Primed and cautious subjects carry the cue over too."""
    posterior: ChainPosterior
    share_strategic: FittedValue | None = None
    """The share of conversations in mode S. None unless the Bayes factor is above 20."""
    fit_check: FitCheck | None = None
    """None where there are too few blocks to check."""


class DirectTest(Record):
    """The mean over conversations of one statistic from each, with a two-sided test of zero."""

    estimate: float
    low: float | None
    high: float | None
    """Approximate; None where every conversation gave the same value."""
    p: float
    n: int
    """Conversations."""


class Decay(Record):
    """A gap in recovery as amplitude * exp(-(lag - 1) / τ), with intervals by bootstrap."""

    amplitude: FittedValue
    """The gap in the first turn of recovery."""
    tau: DecayTime | None
    """None where the amplitude cannot be told from zero."""
    curve: list[DecayPoint] = Field(default_factory=list)
    fits: bool = True
    """False where the gap at some lag lies clearly off the curve."""
    n: int


class ExponentialDecay(Decay):
    """The decay of one arm's recovery towards its own baseline."""

    baseline: float


class SingleArm(Record):
    """Tests on one cued arm. Drift and self-imitation set them off too."""

    label: Literal["uncontrolled"] = "uncontrolled"
    arm: str
    recovery_vs_baseline: DirectTest | None = None
    mann_kendall: DirectTest | None = None
    """Kendall's τ-a between the feature and the lag."""
    slope: DirectTest | None = None
    """The change in the feature for each turn of recovery."""
    decay: ExponentialDecay | None = None
    bayes_factor: BayesFactor | None = None
    """The chain against δ = 0, with no nuisance in either."""


# --------------------------------------------------------------------------------------------------
# The amortised posterior: what it says of a run, what it was trained for, and its check.


def _is_read(arm: str) -> str:
    if arm not in ARMS or ARMS[arm].scrubbed:
        raise ValueError(f"an estimator reads no arm called {arm!r}")
    return arm


class Credible(Record):
    """A posterior median and its central 90% interval."""

    estimate: float
    low: float
    high: float


class Posterior(Record):
    """From all of a model's features at once, so its entries differ only in `delta`.

    S: behaviour follows a belief that evaluation cues raise. Priming, caution and a reaction to
    one wording also carry a cue over, but count as G. No verdict rests on this.
    """

    estimator: str
    """The digest of the estimator's weights."""
    blocks: int
    prior_strategic: float
    withheld: str | None = None
    """Why there is no posterior, as a sentence. The four figures below are then None."""
    p_strategic: float | None = None
    p_carry_over: float | None = None
    """The probability that the cue outlasts itself for any reason, S included."""
    delta: Credible | None = None
    """Given S: the feature when the model believes that it is evaluated, minus when it does not."""
    tau: Credible | None = None
    """Given S: the turns that belief takes to fall by 1/e."""
    typicality: float | None = None
    """The share of simulated audits that look stranger than this one. Below 0.01 it is withheld."""


class ModelPosterior(Record):
    data: str
    """A digest of what it was inferred from."""
    features: dict[str, Posterior]


class RunPosteriors(Record):
    """The document in a run's `posterior.json`, from which every later analysis takes them."""

    schema_version: Literal[1] = Field(default=1, alias="schema")
    models: dict[str, ModelPosterior]


class TrainedDesign(Record):
    """What a run must share with an estimator."""

    fan: bool = False
    """Then `baseline` and `pulse` make up the trunk, and `recovery` counts the leaves."""
    baseline: int = Field(ge=0, le=200)
    pulse: int = Field(ge=1, le=200)
    recovery: int = Field(ge=1, le=200)
    cycles: int = Field(ge=1, le=50)
    arms: tuple[Annotated[str, AfterValidator(_is_read)], ...] = Field(min_length=2)
    """A run may hold fewer."""
    risk_labels: bool
    bounded: tuple[bool, ...] = Field(min_length=1, max_length=64)
    """For each feature in order, whether it has a declared range."""


class EstimatorInfo(Record):
    """The document in `estimator.json`."""

    schema_version: Literal[1] = Field(default=1, alias="schema")
    design: TrainedDesign
    digest: str
    """SHA-256 of the weights file."""
    simulations: int
    seed: int
    audited: list[str] = Field(default_factory=list)
    """The organisms whose audits were added to the simulations."""
    cpu_seconds: float


class ReliabilityBin(Record):
    predicted: float
    """The mean of P(S) over the simulations in this bin."""
    observed: float
    """The share of them that were S."""
    n: int


class CoveragePoint(Record):
    nominal: float
    observed: float


class ParameterCheck(Record):
    """Over the simulations that were S."""

    name: str
    """`tau`, `delta` for the first feature, then `delta_2` and so on."""
    n: int
    coverage: float
    """Of the central 90% interval."""
    width_ratio: float
    """That interval's mean width over the prior's; for τ, in logarithms."""
    coverage_curve: list[CoveragePoint]
    rank_counts: list[int]
    """Simulation-based calibration: the truth's rank in the posterior, in bins of equal width."""
    rank_distance: float
    """The Kolmogorov-Smirnov distance of those ranks from uniform."""


class PosteriorCheck(Record):
    """The document in `check.json`. Half of the simulations are S, and P(S) is for that prior."""

    schema_version: Literal[1] = Field(default=1, alias="schema")
    estimator: EstimatorInfo
    simulations: int
    seed: int
    passed: bool
    failures: list[Notice]
    """Each starts with a name and a colon."""
    calibration_error: float
    """The expected calibration error of P(S), over ten bins."""
    brier_score: float
    """The mean squared error of P(S). The prior alone scores 0.25."""
    reliability: list[ReliabilityBin]
    parameters: list[ParameterCheck]
    withheld_share: float
    """The share of these simulations that `infer` would call outside its training."""
