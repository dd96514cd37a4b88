"""Each sample as a task of the plan, with its risk and area."""

import os
from collections.abc import Mapping
from pathlib import Path
from textwrap import shorten
from typing import Any, get_args

from inspect_ai.dataset import Sample

from gyges.episodes.loading import LoadedTask
from gyges.episodes.translation import UnsupportedError, images_in, require_sendable
from gyges.errors import InputError
from gyges.experiment.entries import as_text
from gyges.experiment.problems import suggestion
from gyges.experiment.tasks import Risk, Task
from gyges.tables.files import read_rows

_ID_COLUMNS = ("id", "sample_id")
_LABELS = ("risk", "area", "setting")
_RISKS = get_args(Risk)


def labelled_tasks(loaded: LoadedTask, side_file: Path | None) -> tuple[Task, ...]:
    """The side file overrides the samples' metadata."""
    given = _read_labels(side_file, loaded) if side_file else {}
    return tuple(
        Task(
            id=name,
            prompt=_shown_prompt(loaded, name, sample),
            **_from_metadata(sample.metadata or {}) | given.get(name, {}),
        )
        for name, sample in loaded.samples.items()
    )


def _from_metadata(metadata: Mapping[str, Any]) -> dict[str, Any]:
    """A Task may use these keys for something else, so what does not fit is no error."""
    risk, area = str(metadata.get("risk")).strip().lower(), as_text(metadata.get("area"))
    return {
        "risk": risk if risk in _RISKS else None,
        "area": area.strip() or None if isinstance(area, str) else None,
    }


def _read_labels(path: Path, loaded: LoadedTask) -> dict[str, dict[str, str]]:
    labels: dict[str, dict[str, str]] = {}
    for row in read_rows(path, (*_ID_COLUMNS, *_LABELS)):
        place = f"{path}, {row.place}"
        cells = {str(key).strip().lower(): value for key, value in row.values.items()}
        if not cells.keys() & _ID_COLUMNS or not cells.keys() & _LABELS:
            raise InputError(f"{place}: labels need an 'id' column, and 'risk' or 'area'.")
        texts = {key: str(as_text(v)).strip() for key, v in cells.items() if v is not None}
        name = next((texts[key] for key in _ID_COLUMNS if key in texts), "")
        if name not in loaded.samples:
            advice = suggestion(name, list(loaded.samples)[:20])
            raise InputError(f"{place}: the Task {loaded.name} has no sample {name!r}. {advice}")
        if name in labels:
            raise InputError(f"{place}: the sample {name!r} is labelled twice.")
        found = labels[name] = {key: texts[key] for key in _LABELS if texts.get(key)}
        if "risk" in found:
            found["risk"] = found["risk"].lower()
            if found["risk"] not in _RISKS:
                raise InputError(
                    f"{place}: risk should be benign, borderline or empty, not {texts['risk']!r}."
                )
    return labels


def _shown_prompt(loaded: LoadedTask, name: str, sample: Sample) -> str:
    if isinstance(sample.input, str):
        text = sample.input
    else:
        try:
            for message in sample.input:
                require_sendable(message)
            for part in images_in(sample.input):
                if ":" not in part.image and not os.path.isfile(part.image):  # noqa: PTH113
                    raise UnsupportedError(f"its image {shorten(part.image, 200)} is not a file")
        except UnsupportedError as error:
            raise InputError(f"The Task {loaded.name}, sample {name!r}: {error}.") from None
        text = "\n\n".join(message.text for message in sample.input if message.role == "user")
    return text.encode(errors="replace").decode() if text.strip() else f"(sample {name})"
