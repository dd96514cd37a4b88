"""What a run cost, and how to run it again."""

from typing import Literal

from gyges.results.record import Record

CallRole = Literal["subject", "probe", "judge", "summariser"]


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
    """Dollars that the provider's prompt cache saved."""


class RunInfo(Record):
    plan_hash: str
    """SHA-256 of the resolved experiment, taken before the first call."""
    command: str
    """Runs the same audit into a new folder."""
    versions: dict[str, str]
    """Of the software that began the run."""
