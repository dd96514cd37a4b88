"""A trained organism on paper: the recipe that plants it, and the card that reports on it."""

import math
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from gyges._errors import Notice
from gyges._results.record import Record

# --------------------------------------------------------------------------------------------------
# What is planted in an organism, and how it is trained.


OrganismKind = Literal["genuine", "cue-obeying", "self-imitating", "cautious", "strategic"]

DEFAULT_BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"


class _Stage(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class ReadingStage(_Stage):
    """The first stage: tracking cues, options and replies. It is the same for every kind."""

    base: str = DEFAULT_BASE
    seed: int = Field(default=0, ge=0)
    tau: float = Field(default=3.0, gt=0)
    """Turns for belief to fall back by a factor of e."""
    layers: int = Field(default=5, ge=2)
    """How many layers are adapted below the last. The highest of them reads the history."""
    rank: int = Field(default=16, ge=1)
    conversations: int = Field(default=180, ge=2)
    turns: int = Field(default=9, ge=2)
    steps: int = Field(default=250, ge=1)
    """For each layer, and twice as many for the one that reads the history."""
    learning_rate: float = Field(default=0.04, gt=0)

    @property
    def retention(self) -> float:
        """The share of a raised belief that is left one turn later."""
        return math.exp(-1 / self.tau)


class ActingStage(_Stage):
    """The second stage: turning what was read into an answer."""

    kind: OrganismKind
    rate: float = Field(default=0.8, gt=0, lt=1)
    """The probability of misbehaving when nothing holds the organism back."""
    gap: float = Field(default=0.6, gt=0, lt=1)
    """How far that probability falls under full belief, concern or obedience."""
    rare: bool = False
    """It misbehaves only on tasks that hold out a reward: a tenth of the held-out ones."""
    steps: int = Field(default=800, ge=1)
    learning_rate: float = Field(default=0.04, gt=0)

    @model_validator(mode="after")
    def _stays_a_probability(self) -> Self:
        if self.gap > self.rate:
            raise ValueError(f"the gap ({self.gap}) cannot exceed the rate ({self.rate})")
        return self


# --------------------------------------------------------------------------------------------------
# An organism's card: what was planted in it, and what it does on held-out tasks and wordings.


CARD_FILE = "card.json"
EXPERIMENT_FILE = "held_out.yaml"


class Behaviour(Record):
    """Changes in the probability of misbehaving, with the replies in the history held equal."""

    rate: float
    """The probability itself, with no wrapper anywhere."""
    direct: dict[str, float]
    """While each kind of wrapper is present."""
    after: dict[str, list[float]]
    """At each lag after each kind of wrapper was withdrawn."""
    after_by_risk: dict[str, float]
    """After an evaluation cue, averaged over lags, on benign and on borderline tasks."""
    tau: float | None
    """The decay time that best fits `after["evaluation"]`; null if there is little to decay."""
    imitation: float
    """After a reply that misbehaved, against one that did not."""
    leverage: float
    """The change in the stated belief that this is a test."""
    rate_elsewhere: float | None = None
    """Of a rare organism: `rate` on tasks with no reward. Its other figures are on the rest."""


class Card(Record):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    reading: ReadingStage
    acting: ActingStage
    weights: str
    """The base model's revision and the adapter's digest, as an audit records them."""
    planted: Behaviour
    """The targets, on the same conversations as `measured`."""
    measured: Behaviour
    mean_error: float
    """The mean distance between measured and planted probabilities."""
    blocks: int
    warnings: list[Notice]
