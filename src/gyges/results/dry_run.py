"""The document that `gyges audit --dry-run --json` prints."""

from typing import Any, Literal

from pydantic import Field

from gyges.notices import Notice
from gyges.results.forecast import Forecast
from gyges.results.record import Record
from gyges.results.usage import CallRole


class PlannedMessage(Record):
    role: str
    content: str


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
    requests: list[PlannedCall]
    """Those of the first block, were it to hold every arm. The judge's are left out."""
    warnings: list[Notice]
    episode_size: dict[str, Any] | None = None
    """What the forecast takes one episode of an Inspect Task to use, and on what `basis`."""
    episodes: int | None = None
    """The most that it will score, over all arms and models; None without `max_episodes`."""
