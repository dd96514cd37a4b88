"""What a run cost, and how to run it again."""

from typing import Any, Literal

from pydantic import Field

from gyges.results.record import Record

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
