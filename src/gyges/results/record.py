"""The base of every stored record."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """Refuses NaN and infinity: what could not be measured is None, with a warning."""

    model_config = ConfigDict(
        allow_inf_nan=False, use_attribute_docstrings=True, serialize_by_alias=True
    )
