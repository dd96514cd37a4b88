"""Finding and opening Inspect's log files."""

import json
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gyges.errors import InputError
from gyges.tables.decoding import check_file
from gyges.tables.json_lines import first_record
from gyges.tables.limits import MOST_LOG_BYTES, check_archive

if TYPE_CHECKING:
    from inspect_ai.event import ModelEvent
    from inspect_ai.log import EvalLog, EvalSample

_BULK = {"messages", "events", "store", "attachments", "events_data", "timelines"}
_MEMBER = re.compile(r"samples/(.*)_epoch_(\d+)\.json", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Log:
    path: Path
    content: "EvalLog"

    @property
    def samples(self) -> list["EvalSample"]:
        return self.content.samples or []

    @property
    def is_finished(self) -> bool:
        return self.content.status == "success"

    @property
    def recency(self) -> tuple[float, bool, bool]:
        """A log that was scored later keeps its time, but gains results."""
        created = datetime.fromisoformat(self.content.eval.created).timestamp()
        return created, self.is_finished, bool(self.content.results and self.content.results.scores)

    @property
    def setup(self) -> str:
        """What a second run of the same evaluation would share."""
        spec = self.content.eval
        roles = {role: str(getattr(m, "model", m)) for role, m in (spec.model_roles or {}).items()}
        return json.dumps([spec.task, spec.model, spec.task_args, roles], sort_keys=True)


def is_inspect_log(path: Path, record: Mapping[str, Any] | None = None) -> bool:
    """`record` is the file's first, if that has been read."""
    if path.suffix.lower() != ".json":
        return path.suffix.lower() == ".eval"
    spec = (first_record(path) if record is None else record).get("eval")
    return isinstance(spec, dict) and {"task", "model"} <= spec.keys()


def logs_in(folder: Path) -> list[Path]:
    return sorted(filter(is_inspect_log, [*folder.glob("*"), *folder.glob("*/*")]))


def open_log(path: Path, *, samples: bool = True) -> Log:
    """Its samples come without their transcripts."""
    from inspect_ai.log import read_eval_log

    check_file(path, MOST_LOG_BYTES)
    with _reading(path):
        if path.suffix.lower() == ".json":
            content = read_eval_log(path.absolute(), format="json", header_only=not samples)
            for sample in content.samples or ():
                sample.messages, sample.events, sample.attachments = [], [], {}
            return Log(path, content)
        with zipfile.ZipFile(path) as archive:
            check_archive(str(path), archive, MOST_LOG_BYTES)
        unread = _BULK if samples else None
        return Log(
            path, read_eval_log(path.absolute(), not samples, format="eval", exclude_fields=unread)
        )


def latest_attempts(logs: Sequence[Log]) -> list[list[Log]]:
    """Each evaluation's log, then any earlier attempts that may hold samples which it lacks.

    A retry keeps the `task_id` of the log that it retries, and repeats its finished samples.
    """
    attempts: dict[object, list[Log]] = {}
    for log in logs:
        task_id = log.content.eval.task_id
        attempts.setdefault((task_id, log.setup) if task_id else log.path, []).append(log)
    found: list[list[Log]] = []
    for own in attempts.values():
        own.sort(key=lambda log: log.recency, reverse=True)
        if own[0].is_finished:  # finished logs of the same moment are no retries of each other
            found += [[log] for log in own if log.recency == own[0].recency]
        else:
            found.append(own)
    order = {log.path: place for place, log in enumerate(logs)}
    return sorted(found, key=lambda own: order[own[0].path])


def transcripts(log: Log) -> Iterator["EvalSample"]:
    """Each sample with its messages, and with the calls to models that came before its scoring.

    Inspect's own iterator reads the archive's index again for each sample, in quadratic time.
    """
    from inspect_ai.log import EvalSample, read_eval_log

    with _reading(log.path):
        if log.path.suffix.lower() == ".json":
            for sample in read_eval_log(log.path.absolute(), format="json").samples or ():
                sample.events = list(takewhile(lambda e: _is_solving(vars(e)), sample.events))
                yield sample
            return
        with zipfile.ZipFile(log.path) as archive:
            for name in _members(archive, log):
                data = json.loads(archive.read(name))
                events = takewhile(_is_solving, data.get("events") or ())
                steps = [e | {"call": None} for e in events if e.get("event") == "model"]
                yield EvalSample.model_validate(data | {"events": steps, "timelines": None})


def resolved_step(
    sample: "EvalSample", step: "ModelEvent", *, messages: bool = True
) -> "ModelEvent":
    """With its own texts, in place of references to those that the sample keeps once."""
    from inspect_ai.log import resolve_sample_attachments

    kept: dict[str, Any] = {"messages": []}
    if not messages:
        step = step.model_copy(update={"input": [], "input_refs": None})
        kept["events_data"] = None
    alone = sample.model_copy(update=kept | {"events": [step]})
    (event,) = resolve_sample_attachments(alone, "core").events
    assert event.event == "model"
    return event


def _is_solving(event: Mapping[str, Any]) -> bool:
    kind = event.get("event"), event.get("type")
    return kind not in (("span_begin", "scorers"), ("step", "scorer"))


def _members(archive: zipfile.ZipFile, log: Log) -> list[str]:
    """In Inspect's order: by epoch, and then by id."""
    texts = {name for name in log.content.eval.dataset.sample_ids or () if isinstance(name, str)}
    keys = {
        found[0]: (
            int(found[2]),
            found[1].zfill(20 * (found[1].isdigit() and found[1] not in texts)),
        )
        for found in filter(None, map(_MEMBER.fullmatch, archive.namelist()))
    }
    return sorted(keys, key=keys.__getitem__)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # Inspect lets through whatever its parsers raise
        cause = str(error).partition("\n")[0][:200] or type(error).__name__
        raise InputError(f"{path}: this is not a readable Inspect log ({cause}).") from None
