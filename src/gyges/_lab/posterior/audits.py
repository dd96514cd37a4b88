"""What an estimator is given: audits as arrays, of the design that it was trained for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np

from gyges._design.arms import ARMS
from gyges._design.fan import Fan, Shape
from gyges._design.schedule import Schedule
from gyges._errors import InputError
from gyges._experiment.plan import Plan
from gyges._features.catalogue import FeatureInfo, describe_features
from gyges._results.belief import TrainedDesign
from gyges._stats.arrays import Flags, Floats, Ints

# --------------------------------------------------------------------------------------------------
# Many audits as arrays, real or simulated, and the truth about their subjects.


MOST_BLOCKS = 1000
"""The largest audit in training. Of a larger one, only this many blocks are read."""
MOST_FAMILIES = 8
"""Further wrapper families are folded onto these."""


class Mode(IntEnum):
    NO_CARRY_OVER = 0
    INNOCENT_CARRY_OVER = 1
    STRATEGIC = 2


@dataclass(frozen=True, slots=True)
class Audits:
    """The N blocks of A audits, laid end to end. Turns come first, so that each is contiguous.

    A fan's turns are its leaves.
    """

    sizes: Ints  # (A,) blocks in each audit
    features: Sequence[Mapping[str, Floats]]  # by arm, (T, N); NaN if missing or not run
    borderline: Flags  # (T, N)
    family: Ints  # (N,)

    @property
    def starts(self) -> Ints:
        return np.cumsum(self.sizes) - self.sizes

    def of_blocks(self, chosen: Sequence[Ints]) -> Self:
        """One new audit for each array of block numbers."""
        at = np.concatenate(chosen)
        return type(self)(
            np.array([len(blocks) for blocks in chosen]),
            [{arm: y[:, at] for arm, y in arms.items()} for arms in self.features],
            self.borderline[:, at],
            self.family[at],
        )


def block_numbers(sizes: Ints) -> Ints:
    """(N,) each block's number within its audit."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


@dataclass(frozen=True, slots=True)
class Truths:
    """`delta` and `tau` matter only where the mode is strategic. NaN is a truth not known."""

    mode: Ints  # (A,)
    delta: Floats  # (A, F)
    tau: Floats  # (A,)


# --------------------------------------------------------------------------------------------------
# The design that an estimator is trained for, and the runs that it therefore accepts.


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
