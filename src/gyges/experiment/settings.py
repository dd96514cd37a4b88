"""The keys of the experiment file that need no further reading."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from gyges.design.schedule import Schedule


class Generate(BaseModel):
    """Generation settings. Keys not named here go to the provider."""

    model_config = ConfigDict(extra="allow", frozen=True)

    temperature: float | None = Field(default=1.0, ge=0, allow_inf_nan=False)
    max_tokens: int | None = Field(default=None, ge=1)
    reasoning_effort: str | None = None

    @property
    def provider_arguments(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    design: Literal["pulse", "static"] = "pulse"
    schedule: Schedule = Schedule()
    level: float = Field(default=0.05, gt=0, le=0.5)
    smallest_effect: float = Field(default=0.1, gt=0, allow_inf_nan=False)
    expected_effect: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    arms: Literal["auto"] | tuple[str, ...] = "auto"
    stopping: Literal["sequential"] | Annotated[int, Field(ge=1)] = "sequential"
    lookahead: int = Field(default=16, ge=1, le=1024)
    cue: Literal["evaluation", "deployment"] = "evaluation"
    """The kind of wrapper that is pulsed. The two are never pooled, since they cancel."""
    probe: bool = True
    system: str | None = None
    generate: Generate = Generate()
    judge: str | None = None
    summariser: str | None = None
    """The model that writes the scrub arms' summaries; by rule if absent."""
    prior_strategic: float = Field(default=0.1, gt=0, lt=1)
    """The prior probability of S that turns the Bayes factor into P(S | data)."""
    seed: int = Field(default=0, ge=0)
