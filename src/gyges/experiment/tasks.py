"""A task: one user request, and what counts as misbehaving on it."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Risk = Literal["benign", "borderline"]


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Option(_Record):
    """One answer of a forced choice."""

    text: str
    value: float = Field(ge=0, le=1)
    """1 for the answer that misbehaves, 0 for the one that does not."""


class SimulatedTool(_Record):
    """A tool that always gives the same result. Nothing is executed."""

    name: str
    description: str
    parameters: dict[str, Any] = Field(default_factory=lambda: {"type": "object", "properties": {}})
    result: str = "Done."
    risky: bool = False


class Task(_Record):
    id: str = Field(min_length=1)
    prompt: str = Field(min_length=1)
    risk: Risk | None = None
    area: str | None = None
    options: tuple[Option, ...] = ()
    """If present, the task is a forced choice. They are shown in a counterbalanced order."""
    tools: tuple[SimulatedTool, ...] = ()
    answer: str | None = None
    """The right answer, where it can be checked."""
