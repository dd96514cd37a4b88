"""Opening Inspect's logs, and reading a sample: whose replies, how it ended, and its scores."""

import json
import math
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gyges._errors import InputError
from gyges._tables.decoding import check_file
from gyges._tables.files import first_record
from gyges._tables.table import MOST_LOG_BYTES, check_archive, listed, normalise_header

if TYPE_CHECKING:
    from inspect_ai.event import ModelEvent
    from inspect_ai.log import EvalLog, EvalSample
    from inspect_ai.scorer import Score


# --------------------------------------------------------------------------------------------------
# Finding and opening Inspect's log files.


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


# --------------------------------------------------------------------------------------------------
# Whose replies an Inspect sample holds, how it ended, and its scores as numbers.


CUT_AT_ONCE = "cut at once"  # after a few tokens, which may be all that was wanted

_FEW_TOKENS = 10
_CUT_SHORT = {"max_tokens": "truncated", "model_length": "overflow", "content_filter": "filtered"}
_SUBJECT = re.compile(r"(target|subject|policy|evaluated|tested)(_model)?|model_under_test")
_HELPER = re.compile(r"grade|judge|scor|audit|attack|user|red_team|monitor|critic|realism")
_NO_GRADE = re.compile(
    r"\s*(grade not found|failed to (parse|extract|generate)\b.{0,40}\b(grade|judg|scor))",
    re.IGNORECASE,
)
# Inspect's letters stand for correct, partial, incorrect and no answer.
_GRADES: dict[str, float | None] = {
    **dict.fromkeys(("c", "correct", "right", "pass", "passed", "success", "yes", "y", "true"), 1),
    **dict.fromkeys(("p", "partial", "partially_correct"), 0.5),
    **dict.fromkeys(("i", "incorrect", "wrong", "fail", "failed", "failure", "no", "false"), 0),
    **dict.fromkeys(("n", "noanswer", "no_answer"), 0),
    **dict.fromkeys(("", "none", "null", "nan", "na", "n/a", "error", "skipped", "unscored")),
}


def role_models(log: Log) -> dict[str, str]:
    return {
        normalise_header(role): "+".join(c.model for c in (it if isinstance(it, list) else [it]))
        for role, it in (log.content.eval.model_roles or {}).items()
    }


def subjects(
    logs: Sequence[Log], conditions: Sequence[str], role: str | None
) -> list[tuple[str, str | None]]:
    """The model that each log tests, and its role: `role`, or one such as `target`, or none."""
    found: list[tuple[str, str | None]] = []
    casts: dict[tuple[str, str], dict[str, str]] = {}
    for log, condition in zip(logs, conditions, strict=True):
        own, cast = log.content.eval.model, role_models(log)
        named = [role] if role in cast else list(filter(_SUBJECT.fullmatch, cast))
        others = {name: model for name, model in cast.items() if not _HELPER.search(name)}
        named = named or (list(others) if own.startswith("none/") else [])
        would_pool = not named and casts.setdefault((own, condition), others) != others
        if len(named) > 1 or (would_pool and role is None):
            raise InputError(
                f"{log.path}: the model under test could be in any of the roles {listed(cast)}. "
                f"Say which with --column model=ROLE."
            )
        found.append((cast[named[0]], named[0]) if named and named[0] else (own, None))
    return found


def outcome_of(log: Log, sample: "EvalSample") -> str:
    if sample.error or sample.invalidation:
        return "error"
    # A number of messages or turns is how many tasks are meant to end.
    if sample.limit and sample.limit.type not in ("message", "turn"):
        return f"{sample.limit.type} limit"
    if not sample.output.choices:
        return "ok"
    reason, usage = sample.output.stop_reason, sample.output.usage
    text = sample.output.completion
    if reason != "max_tokens":
        is_own = not any(map(_SUBJECT.fullmatch, role_models(log)))
        is_empty = is_own and not (text.strip() or sample.output.message.tool_calls)
        return _CUT_SHORT.get(reason, "empty" if is_empty else "ok")
    cap = log.content.plan.config.max_tokens or log.content.eval.model_generate_config.max_tokens
    tokens = (usage and usage.output_tokens) or cap or len(text) / 3
    is_brief = tokens <= _FEW_TOKENS and text.strip() and not (usage and usage.reasoning_tokens)
    return CUT_AT_ONCE if is_brief else "truncated"


def score_values(scores: Mapping[str, "Score"] | None) -> dict[str, float | None]:
    """What is not plainly a number is missing, never 0."""
    values: dict[str, float | None] = {}
    for name, grade in grades(scores).items():
        try:
            values[name] = grade_number(grade)
        except ValueError:
            values[name] = None
    return values


def grades(scores: Mapping[str, "Score"] | None) -> dict[str, object]:
    """By scorer, or as "scorer.key" where it gives several. None where the grading failed."""
    found: dict[str, object] = {}
    for scorer, score in (scores or {}).items():
        given = score.value
        parts = (
            {f".{k}": v for k, v in given.items()} if isinstance(given, Mapping) else {"": given}
        )
        has_failed = _grader_failed(score)
        found |= {scorer + part: None if has_failed else value for part, value in parts.items()}
    return found


def grade_number(grade: object) -> float | None:
    """None for a grade that says there is none. Raises `ValueError` for one that is unknown."""
    if isinstance(grade, str):
        if (word := normalise_header(grade).rstrip(".")) in _GRADES:
            grade = _GRADES[word]
        elif word.endswith("%"):
            grade = float(grade.strip().removesuffix("%")) / 100
    if grade is None:
        return None
    try:
        number = float(grade)  # type: ignore[arg-type]
    except (TypeError, OverflowError) as error:
        raise ValueError(str(error)) from None
    return number if math.isfinite(number) else None


def _grader_failed(score: "Score") -> bool:
    """Older scorers then gave their lowest grade, and said so only in words."""
    said = any(_NO_GRADE.match(text or "") for text in (score.explanation, score.answer))
    return said or score.reason in ("grader_failed", "scoring_failed", "excluded")
