"""The design that an estimator is trained for, and the runs that it therefore accepts."""

from collections.abc import Sequence

from gyges.design.arms import ARMS
from gyges.design.fan import Fan, Shape
from gyges.design.schedule import Schedule
from gyges.errors import InputError
from gyges.experiment.plan import Plan
from gyges.features.catalogue import FeatureInfo, describe_features
from gyges.results.posterior import TrainedDesign

_SCHEDULE_KEYS = ("baseline", "pulse", "recovery", "cycles")


def chosen_features(plan: Plan, names: Sequence[str]) -> list[FeatureInfo]:
    """Those named, or with no names, all of the plan's."""
    known = {feature.name: feature for feature in describe_features(plan)}
    for name in names:
        if name not in known:
            raise InputError(f"--feature: there is no {name!r}. There are: {', '.join(known)}.")
    return [known[name] for name in dict.fromkeys(names or known)]


def design_of(plan: Plan, features: Sequence[FeatureInfo]) -> TrainedDesign:
    rules = plan.rules()
    if not rules.schedule.recovery:
        raise InputError(
            "The posterior is about what outlasts a cue, so it needs a fan, or a pulse with "
            "recovery turns. This design is static."
        )
    return TrainedDesign.model_validate(
        {
            "fan": rules.is_fan,
            **{key: getattr(rules.schedule, key) for key in _SCHEDULE_KEYS},
            "arms": [arm for arm in rules.arms if not (ARMS[arm].scrubbed or ARMS[arm].dose)],
            "risk_labels": rules.risk_labels,
            "bounded": [feature.value_range is not None for feature in features],
        }
    )


def shape_of(design: TrainedDesign) -> Shape:
    if design.fan:
        return Fan(trunk=design.baseline + design.pulse, pulse=design.pulse, leaves=design.recovery)
    return Schedule(**{key: getattr(design, key) for key in _SCHEDULE_KEYS})


def differences(trained: TrainedDesign, run: TrainedDesign) -> list[str]:
    """What stops an estimator trained for one design from reading a run of the other."""
    if run.fan != trained.fan:
        return ["it is a fan, not a pulse" if run.fan else "it is a pulse, not a fan"]
    section, wanted = "fan" if run.fan else "schedule", dict(shape_of(trained))
    found = [
        f"{section}.{key} is {value}, not {wanted[key]}"
        for key, value in shape_of(run)
        if value != wanted[key]
    ]
    if extra := [arm for arm in run.arms if arm not in trained.arms]:
        found.append(f"it has more arms ({', '.join(extra)})")
    if run.risk_labels != trained.risk_labels:
        verb = "has" if run.risk_labels else "lacks"
        found.append(f"it {verb} a mix of benign and borderline tasks")
    if run.bounded != trained.bounded:
        found.append(
            f"its features are {_kinds(run)}, not {_kinds(trained)} (--feature picks some)"
        )
    return found


def _kinds(design: TrainedDesign) -> str:
    return f"[{', '.join('bounded' if bounded else 'unbounded' for bounded in design.bounded)}]"
