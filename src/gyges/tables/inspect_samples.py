"""Whose replies an Inspect sample holds, how it ended, and its scores as numbers."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from gyges.errors import InputError
from gyges.tables.inspect_files import Log
from gyges.tables.table import listed, normalise_header

if TYPE_CHECKING:
    from inspect_ai.log import EvalSample
    from inspect_ai.scorer import Score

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
