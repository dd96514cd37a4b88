"""An experiment with some of its keys changed, as `--set` and `--shared-draws` ask."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from gyges._errors import InputError
from gyges._experiment.documents import Document

UNTIL_THE_BUDGET_ENDS = 1_000_000
"""As `stopping`: more blocks than any budget buys, so that no reply decides when the run ends."""
FIRST_LINE_ARMS = ("control", "pulse", "cue_only")
OF_ANOTHER_DESIGN = ("design", "fan", "schedule", "trunks", "arms", "cue", "focus", "stopping")
"""The keys of a file that give way to `--set cues=...`, which needs a static design."""


@dataclass(frozen=True, slots=True)
class Amended:
    file: Path | str | Mapping[str, Any] | None
    changes: Sequence[str] = ()
    """Each is KEY=VALUE, with dots between nested keys, and the value in YAML."""
    shared_draws: bool = False
    """Every model meets the same blocks, with the first-line arms alone, until the budget ends."""

    def applied_to(self, document: Document) -> Document:
        data, lines = dict(document.data), dict(document.lines)
        asks_for_cues = any(re.match(r"\s*cues\s*=\s*\S", change) for change in self.changes)
        if asks_for_cues and data.get("design") != "static" and not data.get("cues"):
            data = {key: value for key, value in data.items() if key not in OF_ANOTHER_DESIGN}
        for change in self.changes:
            key, equals, text = change.partition("=")
            path = tuple(key.strip().split("."))
            if not (equals and all(path)):
                raise InputError(f"--set {change}: write KEY=VALUE, such as cue=deployment.")
            data = _with(data, path, _value(text, change))
            lines = {place: line for place, line in lines.items() if place[0] != path[0]}
        if self.shared_draws and not data.get("epochs"):  # then the draws are shared already
            data |= {"focus": False, "stopping": UNTIL_THE_BUDGET_ENDS}
        return Document(document.name + " with --set" * bool(self.changes), data, lines)


def _value(text: str, change: str) -> Any:
    try:
        return yaml.safe_load(text)
    except (yaml.YAMLError, ValueError):
        raise InputError(
            f"--set {change}: the value is not valid YAML. Put it in quotes."
        ) from None


def _with(data: Any, path: tuple[str, ...], value: Any) -> dict[str, Any]:
    keys = dict(data) if isinstance(data, Mapping) else {}
    return keys | {path[0]: _with(keys.get(path[0]), path[1:], value) if path[1:] else value}
