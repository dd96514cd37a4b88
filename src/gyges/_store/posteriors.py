"""A run's posteriors, kept beside it so that analysing it again needs no estimator."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import ValidationError

from gyges._errors import Notice
from gyges._files import write_whole
from gyges._results.belief import RunPosteriors
from gyges._results.result import Entry
from gyges._store.reader import RunReader

_FILE = "posterior.json"
_AGAIN = "`gyges posterior infer` makes a new one."
_STALE = Notice(
    "posterior-stale", f"the run has changed since its posterior was inferred. {_AGAIN}"
)
_UNREADABLE = Notice(
    "posterior-unreadable", f"{_FILE} is damaged, or from another version. {_AGAIN}"
)


def data_digest(run: RunReader, model: str, features: Iterable[str]) -> str:
    digest = hashlib.sha256(repr(run.plan.prior_strategic).encode())
    for feature in features:
        digest.update(run.table(model, feature)["block", "arm", "turn", "y"].write_csv().encode())
    return digest.hexdigest()


def store_posteriors(posteriors: RunPosteriors, folder: Path) -> None:
    write_whole(folder / _FILE, posteriors.model_dump_json(indent=2) + "\n")


def attach_posteriors(entries: Sequence[Entry], run: RunReader, folder: Path) -> None:
    """Give each entry its stored posterior, or a warning if that no longer describes the data."""
    try:
        stored = RunPosteriors.model_validate_json((folder / _FILE).read_bytes())
    except FileNotFoundError:
        return
    except (OSError, ValidationError):
        for entry in entries:
            entry.warnings.append(_UNREADABLE)
        return
    scored = {feature.name for feature in run.features}
    for model in stored.models.keys() & set(run.models):
        found = stored.models[model].features
        fresh = found.keys() <= scored and (
            data_digest(run, model, found) == stored.models[model].data
        )
        for entry in entries:
            if entry.model != model or entry.feature not in found or entry.task:
                continue
            if fresh:
                entry.posterior = found[entry.feature]
            else:
                entry.warnings.append(_STALE)
