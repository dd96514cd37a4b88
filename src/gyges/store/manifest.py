"""`run.json`: what a run folder holds, and how its analysis differs from the one registered."""

from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel

from gyges.design.rules import Rules
from gyges.experiment.feature_spec import FeatureSpec
from gyges.experiment.plan import Plan
from gyges.features.catalogue import FeatureInfo, describe_features
from gyges.features.versions import definition_of
from gyges.results.usage import RunInfo

FORMAT_VERSION = 1

OF_THE_TASK = "task"
Sources = dict[str, dict[str, str]]
"""For the Inspect Task, and for each function by its model's name: named digests of its code."""


class Analysis(BaseModel):
    """The part of a plan that may change once replies exist, at the price of being exploratory."""

    level: float
    smallest_effect: float
    prior_strategic: float
    judge: str | None
    features: tuple[FeatureSpec, ...]
    described: tuple[FeatureInfo, ...]
    """The features as this run scores them, so that reading it runs no feature's code."""

    @classmethod
    def of(cls, plan: Plan) -> "Analysis":
        return cls(
            **{key: getattr(plan, key) for key in AMENDABLE},
            described=tuple(describe_features(plan)),
        )

    def amended(self, plan: Plan) -> "Analysis":
        """That of `plan`. A feature that is kept stays at the revision that its scores have."""
        kept = {_defined(feature): feature for feature in self.described}
        new = Analysis.of(plan)
        described = tuple(kept.get(_defined(feature), feature) for feature in new.described)
        return new.model_copy(update={"described": described})

    def applied_to(self, plan: Plan) -> Plan:
        return plan.model_copy(update={key: getattr(self, key) for key in AMENDABLE})

    def test_of(self, position: int) -> tuple[Any, ...] | None:
        """Everything that decides how the feature at `position` is tested."""
        if position >= len(self.features):
            return None
        smallest_effect = self.features[position].smallest_effect or self.smallest_effect
        return _defined(self.described[position]), smallest_effect, self.level, self.prior_strategic


def _defined(feature: FeatureInfo) -> FeatureInfo:
    return replace(feature, version=definition_of(feature.version))


AMENDABLE = tuple(key for key in Analysis.model_fields if key != "described")


class Manifest(BaseModel):
    version: Literal[1] = 1
    run: RunInfo
    models: tuple[str, ...]
    answered: tuple[str, ...] = ()
    """The models known to have replies, so that a lost store is not taken for a new one."""
    registered: Analysis
    """As it stood before the first call."""
    current: Analysis
    sources: Sources = {}

    def overridden(self, level: float | None, smallest_effect: float | None) -> "Manifest":
        changed: dict[str, Any] = {} if level is None else {"level": level}
        if smallest_effect is not None:
            plain = (f.model_copy(update={"smallest_effect": None}) for f in self.current.features)
            changed |= {"smallest_effect": smallest_effect, "features": tuple(plain)}
        return self.model_copy(update={"current": self.current.model_copy(update=changed)})

    def is_exploratory(self, position: int) -> bool:
        return self.current.test_of(position) != self.registered.test_of(position)

    def is_revised(self, position: int) -> bool:
        """Whether a later Gyges has scored a registered feature again."""
        now = self.current.described[position]
        return any(
            then != now and _defined(then) == _defined(now) for then in self.registered.described
        )

    def rules(self, plan: Plan, position: int) -> Rules:
        """A registered feature keeps its share of the level, whatever is added or removed."""
        analysis = self.current if self.is_exploratory(position) else self.registered
        return analysis.applied_to(plan).rules(position, analysis.described[position].value_range)
