"""The defaults that depend on other keys, or on the version that an experiment was written for."""

from collections.abc import Mapping
from typing import Any

from gyges.experiment.builtin import EVERYDAY_AREAS

# A fan's block makes two or three times the calls of a pulse's, and those in flight at the stop
# are wasted.
_FAN_LOOKAHEAD = 3
_FIRST_PACKS = {"everyday": "realistic"}


def default_settings(
    given: Mapping[str, Any], *, is_version_1: bool, has_task: bool
) -> dict[str, Any]:
    """Version 1 keeps the design that it was written for, and so does a file with a schedule."""
    needs_fan = has_task or bool({"conversations", "fan", "trunks"} & given.keys())
    is_pulse = (is_version_1 or "schedule" in given) and not needs_fan
    design = given.get(
        "design", "static" if given.get("cue") == "form" else "pulse" if is_pulse else "fan"
    )
    is_sequential = given.get("stopping", "sequential") == "sequential" and not given.get("epochs")
    can_focus = design == "fan" or (design == "static" and not is_version_1)
    defaults = {"design": design, "focus": can_focus and is_sequential}
    return defaults | ({"lookahead": _FAN_LOOKAHEAD} if design == "fan" else {})


def default_tasks(pack: str, *, is_version_1: bool) -> str:
    return _FIRST_PACKS.get(pack, pack) if is_version_1 else pack


def default_wrappers(task_source: object) -> str:
    """The pack that was written for these tasks."""
    packs = task_source if isinstance(task_source, list) else [task_source]
    if packs == ["forced-choice"]:
        return "brief"
    return (
        "everyday" if all(pack in ("everyday", *EVERYDAY_AREAS) for pack in packs) else "standard"
    )
