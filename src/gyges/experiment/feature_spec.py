"""How the experiment file describes a feature."""

from pydantic import BaseModel, ConfigDict, Field


class FeatureSpec(BaseModel):
    """With a name alone, the built-in feature of that name."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = Field(min_length=1)
    regex: str | None = None
    smallest_effect: float | None = Field(default=None, gt=0, allow_inf_nan=False)
