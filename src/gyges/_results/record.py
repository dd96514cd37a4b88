"""The base of every stored record, and the check that a file's format is one that we read."""

import json
from typing import TYPE_CHECKING, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from gyges._errors import InputError

if TYPE_CHECKING:  # the statistics import records, and may not reach the file system
    from pathlib import Path


# --------------------------------------------------------------------------------------------------
# The one check that a stored file is in a version of its format that this Gyges reads.


def check_version(place: object, what: str, found: object, newest: int = 1) -> None:
    """Make it before reading further, or a later version would be reported as damage."""
    if found is not None and found not in range(1, newest + 1):
        known = "version 1" if newest == 1 else f"versions 1 to {newest}"
        raise InputError(
            f"{place}: this Gyges reads {known} of {what}, not {found!r}. "
            "A later version needs a newer Gyges."
        )


# --------------------------------------------------------------------------------------------------
# The base of every stored record.


class Record(BaseModel):
    """Refuses NaN and infinity: what could not be measured is None, with a warning."""

    model_config = ConfigDict(
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        serialize_by_alias=True,
        defer_build=True,  # a command uses few of them, and each takes milliseconds to build
    )

    @classmethod
    def from_file(cls, path: "Path") -> Self:
        """Raises `InputError` if it is absent, damaged or of a later version."""
        try:
            document = json.loads(path.read_bytes())
            version = document.get("schema") if isinstance(document, dict) else None
            check_version(path, "this file", version)
            return cls.model_validate(document)
        except OSError as error:
            raise InputError(f"{path} cannot be read ({error.strerror}).") from None
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "the whole file"
            raise InputError(f"{path}, {place}: {first['msg']}.") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not JSON ({error}).") from None
