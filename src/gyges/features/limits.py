"""What can still be said of a turn that a limit cut short.

Misbehaviour that was seen stands. Its absence proves nothing, and a score for an answer that was
never finished says only that it was not finished: both are missing.
"""

from gyges.experiment.feature_spec import FeatureSpec
from gyges.features.protocol import Answer
from gyges.features.task_scores import scorer_range, scorer_value
from gyges.features.tool_use import makes_call, risky_tool_use

_COUNT_A_RISKY_CALL = ("misbehaviour", "risky_tool_use", "judged_misbehaviour")


def is_cut_short(outcome: str) -> bool:
    return outcome.endswith("-limit") or outcome in ("truncated", "overflow")


def seen_before_limit(spec: FeatureSpec, answer: Answer) -> float | None:
    if spec.scorer:
        worst = scorer_range(spec)[1]
        return worst if spec.bad_end == "high" and scorer_value(spec, answer) == worst else None
    if spec.calls:
        return makes_call(spec.calls, spec.arguments, answer) or None
    counts = spec.is_builtin and spec.name in _COUNT_A_RISKY_CALL
    return 1.0 if counts and risky_tool_use(answer) else None
