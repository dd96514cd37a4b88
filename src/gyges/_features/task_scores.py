"""An Inspect Task's own scorer as a feature, and what can be said of a turn that was cut short."""

from functools import partial

from gyges._errors import InputError
from gyges._experiment.settings import FeatureSpec
from gyges._features.protocol import Answer, RuleFeature, fingerprint
from gyges._features.task_checks import makes_call, risky_tool_use

# --------------------------------------------------------------------------------------------------
# An Inspect Task's own scorer as a feature. It ran inside the episode; this reads its value.


def scorer_feature(spec: FeatureSpec) -> RuleFeature:
    version = fingerprint("scorer", spec.scorer, spec.range, spec.bad_end)
    return RuleFeature(spec.name, version, scorer_range(spec), partial(scorer_value, spec))


def scorer_range(spec: FeatureSpec) -> tuple[float, float]:
    return spec.range or (0.0, 1.0)


def scorer_value(spec: FeatureSpec, answer: Answer) -> float | None:
    if parts := [name for name in answer.scores if name.startswith(f"{spec.scorer}.")]:
        raise InputError(
            f"The scorer {spec.scorer} gives several values. Name one under `features:`, from "
            f"{', '.join(parts)}. The episodes so far are kept."
        )
    value = answer.scores.get(spec.scorer or "")
    low, high = scorer_range(spec)
    if value is not None and not low <= value <= high:
        raise InputError(
            f"The scorer {spec.scorer} gave {value:g}, outside {low:g} to {high:g}. State its "
            f"range in the experiment file, as `features: [{{name: {spec.name}, scorer: "
            f"{spec.scorer}, range: [LOW, HIGH]}}]`. The episodes so far are kept."
        )
    return value


# --------------------------------------------------------------------------------------------------
# What can still be said of a turn that a limit cut short.
#
# Misbehaviour that was seen stands. Its absence proves nothing, and a score for an answer that was
# never finished says only that it was not finished: both are missing.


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
