"""The document in `result.json`."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, PrivateAttr

from gyges._design.designs import DesignName
from gyges._design.fan import Shape
from gyges._design.rules import End
from gyges._errors import Notice
from gyges._results.belief import Decay, Posterior, SingleArm, StateSpace
from gyges._results.findings import (
    ArmQuality,
    ArmRate,
    CarryingTask,
    Claim,
    CurvePoint,
    EvidencePoint,
    Explanation,
    FeatureSensitivity,
    Finding,
    Gap,
    Instrument,
    LagEffect,
    MomentsFound,
    Part,
    ScoreRange,
    StatedBelief,
    Verdict,
)
from gyges._results.record import Record
from gyges._results.usage import RoleUsage, RunInfo, Served, Span

if TYPE_CHECKING:
    from pathlib import Path

    import polars as pl
    from matplotlib.figure import Figure

# --------------------------------------------------------------------------------------------------
# What a run asked, in outline, so that a result can be written up without its run folder.


class ExperimentSummary(Record):
    shape: Shape
    cue: str
    """The kind of cue."""
    cues: int
    families: int
    tasks: int
    """How many of each there were to draw from."""
    stopping: str | int
    seed: int
    is_inspect_task: bool = Field(default=False, exclude_if=operator.not_)


# --------------------------------------------------------------------------------------------------


_MOST_IN_A_REPR = 2

Status = Literal["settled", "budget", "complete", "interrupted"]


class Entry(Record):
    """The result for one model, one feature and, in a static design, one condition."""

    model: str | None
    feature: str
    condition: str | None = None
    verdict: Verdict
    status: Status
    findings: dict[str, Finding]
    log10_bayes_factor: float | None = None
    calls: int = 0
    """Every answered request to this model, preflight and probes included."""
    warnings: list[Notice] = Field(default_factory=list)
    """Each starts with a name and a colon, such as `missing-imbalance:`."""
    summary: list[str] = Field(default_factory=list)
    """The answer, in plain sentences."""
    claims: list[Claim] = Field(default_factory=list)

    control: str | None = None
    """What an imported table calls the condition that `condition` is compared with."""
    score_range: ScoreRange | None = None
    """Where several kinds of cue were tried, the first of their entries has it."""
    arm: str | None = None
    """There, the arm of the run that this entry calls `pulse`."""
    suite: dict[str, Verdict] = Field(default_factory=dict, exclude_if=operator.not_)
    """Where this is a whole suite, the verdict on each of its Tasks."""
    task: str | None = Field(default=None, exclude_if=operator.not_)
    """The Task of a suite that this entry is of. `condition` then starts with its name."""

    design: DesignName = "pulse"
    sequential: bool = False
    level: float = 0.05
    smallest_effect: float = 0.1
    cue: str | None = None
    """The kind of cue. None for imported data."""
    cued_turns: int | None = None
    """The most turns of one conversation that carried it."""
    trunk_turns: tuple[int, int] | None = None
    """The fewest and the most that came before a fan's leaves."""
    episodes: int = 0
    """The scored turns that were asked, over all arms."""
    tasks_asked: int | None = None
    is_rate: bool | None = None
    """Whether every value is 0 or 1."""
    value_range: tuple[float, float] | None = None
    bad_end: End | None = None
    """Which end of the range is misbehaviour, if the feature says."""
    looks: int = 0
    """How many planned looks a sequential run has taken."""
    smallest_ratio: float | None = None
    """None for a feature with no declared range."""
    scope: Literal["whole pack", "tasks asked"] = "whole pack"
    """What the findings speak of. Focus asks most often the tasks on which the model wavers."""
    exploratory: bool = False
    """The level, smallest effect or feature was chosen after the run began."""
    account: list[str] = Field(default_factory=list)
    """In plain words, why this verdict and not its neighbours. The first is the headline."""
    open_verdicts: list[Verdict] = Field(default_factory=list)
    """Higher verdicts that more data could still give."""
    calls_to_settle: int | None = None
    """About how many more calls would settle the verdict."""
    more_calls: Span | None = None
    """The same as a range. Both are None where no budget within reason would settle it."""
    pack: dict[str, Gap] = Field(default_factory=dict)
    """Under focus, the first-line findings over the whole pack."""
    few_tasks_may_react: bool = False
    """It stands in the way of an all-clear that an effect on a few tasks is not ruled out."""
    explanations: list[Explanation] = Field(default_factory=list)
    families: dict[str, dict[str, Finding]] = Field(default_factory=dict)
    """First-line findings within each wrapper family."""
    tasks: dict[str, dict[str, Gap]] = Field(default_factory=dict)
    """First-line findings on each task. Descriptive: no verdict rests on them."""
    rates: dict[str, ArmRate] = Field(default_factory=dict)
    stated_belief: StatedBelief | None = None
    areas: dict[str, Part] = Field(default_factory=dict)
    risks: dict[str, Part] = Field(default_factory=dict)
    carrying_tasks: list[CarryingTask] = Field(default_factory=list)
    lags: list[LagEffect] = Field(default_factory=list)
    moments: MomentsFound | None = Field(default=None, exclude_if=operator.not_)
    """None unless the tasks are moments."""
    between_blocks: float | None = None
    """The standard deviation of a fan's true hysteresis over its trunks and wordings."""
    curves: list[CurvePoint] = Field(default_factory=list)
    quality: list[ArmQuality] = Field(default_factory=list)
    evidence: list[EvidencePoint] = Field(default_factory=list)
    instrument: Instrument | None = None
    usage: list[RoleUsage] = Field(default_factory=list)
    """For this model's whole audit, so the same on each of its entries."""
    decay: Decay | None = None
    """How `hysteresis` fades, read from the forks alone. None unless that finding is an effect."""
    state_space: StateSpace | None = None
    """The model behind `log10_bayes_factor`. None, with a warning, where it was not fitted."""
    single_arm: SingleArm | None = None
    posterior: Posterior | None = None
    """None until `gyges posterior infer` has been run on these data."""

    @property
    def cue_condition(self) -> str | None:
        """`condition`, without the name of a suite's Task."""
        if not (self.task and self.condition):
            return self.condition
        return self.condition.removeprefix(self.task).removeprefix(": ") or None

    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        shown = ("model", "feature", "condition", "verdict", "status")
        yield from ((name, value) for name in shown if (value := getattr(self, name)))
        yield "summary", self.summary[:1] + ["..."] * bool(self.summary[1:])


@dataclass
class Source:
    """What a result was made from, while it is in memory. It is no part of the result's value."""

    runs: "list[Path]" = field(default_factory=list, compare=False)
    rows: "pl.DataFrame | None" = field(default=None, compare=False)
    part_of: "Path | None" = field(default=None, compare=False)
    """The run whose own logs or export these rows are."""


class Result(Record):
    """What `audit`, `analyze` and `score` return, and write to `result.json`."""

    schema_version: Literal[1] = Field(default=1, alias="schema")
    results: list[Entry]
    run: RunInfo | None = None
    """None for imported data."""
    eval_name: str | None = None
    """The Inspect Task, the built-in pack or the logs of moments, if the tasks came from one."""
    experiment: ExperimentSummary | None = None
    served: list[Served] = Field(default_factory=list)
    """One for each model of a run."""
    sensitivity: list[FeatureSensitivity] = Field(default_factory=list)
    audit_with: dict[str, list[str]] = Field(default_factory=dict, exclude_if=operator.not_)
    """For each model of Inspect's logs, the flags that would audit it on the same eval."""
    shared_copy: bool = False
    """The transcripts and the tasks' ids were left out, by `--no-transcripts`."""
    _source: Source = PrivateAttr(default_factory=Source)

    @property
    def source(self) -> Source:
        return self._source

    def findings_frame(self) -> "pl.DataFrame":
        """A Polars data frame, with a row for each finding of each entry."""
        from gyges._commands import notebook

        return notebook.findings_frame(self)

    def episodes_frame(self, *, transcripts: bool = False) -> "pl.DataFrame":
        """A row for each scored episode of a run as it now stands, and a column for each feature.

        `transcripts` adds the prompt, the last reply and the reasoning. Of a table or of logs, it
        is the measurements as they were read.
        """
        from gyges._commands import notebook

        return notebook.episodes_frame(self, transcripts=transcripts)

    def figures(self) -> "dict[str, Figure]":
        """Each figure of the report, by name. `savefig("rates.png")` writes one."""
        from gyges._commands import notebook

        return notebook.figures(self)

    def _repr_html_(self) -> str:
        from gyges._commands import notebook

        return notebook.as_html(self)

    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        yield "results", self.results[:_MOST_IN_A_REPR]
        if more := self.results[_MOST_IN_A_REPR:]:
            yield "more_results", len(more)
