"""Reading a plan that an earlier release stored: in a run, in a search, or as an experiment file.

`plan_version` says which release's rules a run began under, and it keeps them when it resumes.
Version 1 had no fans: its defaults are those of `version: 1` in an experiment file, its lags have
equal weights, and its tasks have fewer fields.
"""

from collections.abc import Mapping
from typing import Any

from gyges.experiment.plan import PLAN_VERSION, Plan
from gyges.experiment.tasks import Task
from gyges.versions import check_version

_IN_EVERY_PLAN = {"schedule", "lookahead", "expected_effect", "summariser", "prior_strategic"}
_NOT_IN_VERSION_1 = {"focus", "fan", "version"}
_TASK_FIELDS_SINCE = dict.fromkeys(("setting", "test_like", "rubric", "facts", "needs_judge"), 2)


def migrated(keys: Mapping[str, Any], place: object) -> dict[str, Any]:
    """A stored plan's keys in today's form. Those of any other experiment are left as they are."""
    check_version(place, "a plan", keys.get("plan_version"), PLAN_VERSION)
    is_first = _IN_EVERY_PLAN.issubset(keys) and _NOT_IN_VERSION_1.isdisjoint(keys)
    return {"plan_version": 1, **keys} if is_first else dict(keys)


def stored_plan(keys: Mapping[str, Any], place: object) -> Plan:
    return Plan.model_validate(migrated(keys, place))


def as_of(version: int, tasks: tuple[Task, ...]) -> tuple[Task, ...]:
    """Without the fields that a plan of that version passed over."""
    later = [name for name, since in _TASK_FIELDS_SINCE.items() if since > version]
    unset = {name: Task.model_fields[name].default for name in later}
    return tuple(task.model_copy(update=unset) for task in tasks) if unset else tasks
