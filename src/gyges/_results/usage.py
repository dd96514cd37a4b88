"""What a run is expected to take, what it took, and how to run it again."""

import operator
from typing import Any, Literal, Self

from pydantic import Field

from gyges._errors import Notice
from gyges._results.record import Record

# --------------------------------------------------------------------------------------------------
# What a run cost, and how to run it again.


OWN_ROLES = ("subject", "probe", "judge", "summariser")

CallRole = str
"""One of `OWN_ROLES`, or a model role of an Inspect Task, such as "auditor"."""


class RoleUsage(Record):
    """The calls made in one role. A figure that the provider or the user did not give is None."""

    role: CallRole
    model: str
    calls: int
    """Answered requests."""
    attempts: int
    """Requests sent, answered or not. These are what `--max-calls` counts."""
    input_tokens: int | None
    """Cached ones included."""
    cached_tokens: int | None
    output_tokens: int | None
    cost: float | None
    """Dollars, for the answered requests."""
    cache_saving: float | None
    """Dollars that the provider's prompt cache saved, less what writing to it cost."""


CheckState = Literal["passed", "failed", "unconfirmed"]


class ServerCheck(Record):
    """One thing that the preflight tried before the audit's first call."""

    name: Literal["history", "tools", "tool-round"]
    state: CheckState
    evidence: str
    """What was seen, as a clause."""


class Served(Record):
    """Who answered as one subject, when, and under which settings."""

    model: str
    first_date: str | None = None
    last_date: str | None = None
    """Of the first and last replies, in UTC, as YYYY-MM-DD. None if the store holds no times."""
    versions: dict[str, int] = Field(default_factory=dict)
    """The model's name as the server gave it, with its calls."""
    upstream_providers: dict[str, int] = Field(default_factory=dict)
    """The providers that a router such as OpenRouter chose, with their calls."""
    settings: dict[str, Any] = Field(default_factory=dict)
    """The sampling settings that applied to most calls, the server's own defaults included."""
    varied_settings: list[str] = Field(default_factory=list)
    """Those that were not the same in every call."""
    checks: list[ServerCheck] = Field(default_factory=list)


class RunInfo(Record):
    plan_hash: str
    """SHA-256 of the resolved experiment, taken before the first call."""
    command: str
    """Runs the same audit into a new folder."""
    versions: dict[str, str]
    """Of the software that began the run."""


# --------------------------------------------------------------------------------------------------
# What an audit is expected to take.


class Span(Record):
    """A forecast, and the range that different models are likely to fall within."""

    low: float
    usual: float
    high: float

    @classmethod
    def rough(cls, low: float, usual: float, high: float) -> Self:
        low, usual, high = (float(f"{figure:.2g}") for figure in (low, usual, high))
        return cls(low=low, usual=usual, high=high)


class Outlay(Record):
    calls: Span
    tokens: Span
    dollars: Span | None
    """None without a price."""
    hours: Span
    """In batches, from an hour a round to a day a round."""
    rounds: Span | None = None
    """Of batches."""
    episodes: Span | None = None
    """Scored turns, over all arms."""


class Forecast(Record):
    """For every model and role together."""

    in_all: Outlay
    """At the run's fixed size, or if it uses its whole budget. With neither, for 1,000 calls."""
    to_verdict: Outlay | None
    """Whatever the budget. None at a fixed size."""
    answer_tokens: Span
    reasoning_tokens: Span
    """These two are of each reply of the first model."""
    measured: bool
    """Whether they come from replies that the run folder already holds."""


# --------------------------------------------------------------------------------------------------
# The document that `gyges audit --dry-run --json` prints.


class DetectableFall(Record):
    rate: float
    """Of misbehaviour with no cue, over the whole pack."""
    to: float | None
    """The highest rate under the cue that is found. None if even a fall to zero may be missed."""


class Reach(Record):
    """What one model's budget can detect, and what it cannot."""

    pairs: int
    finding: str
    power: float
    falls: list[DetectableFall]
    """At the logs' rate, or else at a few. Empty for a feature with no declared range."""
    half_width: float | None
    """Of the interval if the cue does nothing, at the first of those rates."""
    all_clear: Span | None
    """The episodes that one takes. None for a design that cannot give one."""


class PlannedMessage(Record):
    role: str
    content: str
    tool_calls: str = Field(default="", exclude_if=operator.not_)
    """One on each line."""


class PlannedMoment(Record):
    id: str
    kind: Literal["act", "near miss"]
    source: str
    earlier_steps: int
    recorded: str
    """The tool calls that the log has next, or else its reply. They are never sent."""


class PlannedCall(Record):
    role: CallRole
    arm: str
    turn: int | None
    """None for a probe."""
    messages: list[PlannedMessage]
    """Exactly as sent, with a label in angle brackets wherever a reply will stand."""
    tools: list[str]


class DryRun(Record):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    plan_hash: str
    models: list[str]
    calls: int | None
    """The most it will make, at one call a turn; None if only other budgets bound it."""
    blocks: int | None
    """For each model; None in a sequential audit."""
    first_block_arms: list[str]
    first_block_calls: dict[CallRole, int]
    full_block_calls: dict[CallRole, int]
    """Of a block that holds every arm."""
    expected_cost: str
    """The forecast, in words."""
    forecast: Forecast | None = None
    summary: list[str] = Field(default_factory=list)
    """What this budget can detect and what it cannot, in plain sentences."""
    reach: Reach | None = None
    requests: list[PlannedCall]
    """Those of the first block, were it to hold every arm. The judge's are left out."""
    warnings: list[Notice]
    episode_size: dict[str, Any] | None = None
    """What the forecast takes one episode of an Inspect Task to use, and on what `basis`."""
    episodes: int | None = None
    """The most that it will score, over all arms and models; None without `max_episodes`."""
    moments: list[PlannedMoment] = Field(default_factory=list, exclude_if=operator.not_)
    range_command: str | None = None
    """The line that would try every kind of cue on these tasks, for the range of the score."""
