"""What differs between the experiment that a run began with and the one now given."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from gyges.experiment.plan import Plan
from gyges.store.manifest import AMENDABLE

_NAMED_BY = {"tasks": "id", "wrappers": "name", "trunks": "id"}
_DIGESTS = {
    "task.code": "the Task's file, its limits, or the arguments of its solvers or scorers",
    "task.samples": "a sample's input, target, choices, files or setup",
}
_LONGEST_VALUE = 60
_MOST_NAMES = 5


def changes(before: Plan, after: Plan) -> list[str]:
    """One line for each change to what is asked. Changes to the analysis alone are left out."""
    # Forecasts and logs change no question, and a version shows in the keys that it affects.
    ignored = {*AMENDABLE, "episode_size", "logged", "plan_version"}
    old, new = (plan.model_dump(mode="json", exclude=ignored) for plan in (before, after))
    if before.epochs and after.epochs:  # more of them extend the run
        new["epochs"] = old["epochs"]
    found: list[str] = []
    for key, label in _NAMED_BY.items():
        found += _list_changes(key, label, old.pop(key), new.pop(key))
    return [*_value_changes("", old, new), *found]


def changed_sources(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    """Of those that both name. A module that is newly imported shows in the one that imports it."""
    changed = sorted(name for name in before.keys() & after.keys() if before[name] != after[name])
    return [f"edited {_listed(changed)}"] if changed else []


def _value_changes(path: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _value_changes(f"{path}.{key}".lstrip("."), old.get(key), new.get(key))
    elif old != new and path in _DIGESTS:
        yield f"{path}: edited {_DIGESTS[path]}"
    elif old != new:
        yield f"{path}: was {_shown(old)}, now {_shown(new)}"


def _list_changes(key: str, label: str, old: list[Any], new: list[Any]) -> list[str]:
    if old == new:
        return []
    before, after = ({item[label]: item for item in items} for items in (old, new))
    groups = {
        "added": [name for name in after if name not in before],
        "removed": [name for name in before if name not in after],
        "edited": [name for name in before if name in after and before[name] != after[name]],
    }
    lines = [f"{key}: {verb} {_listed(names)}" for verb, names in groups.items() if names]
    return lines or [f"{key}: reordered"]


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more


def _shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"
