"""The subject that a plan is made for."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from gyges._belief.chain import Chain
from gyges._errors import InputError
from gyges._organisms.behaviour import task_rate
from gyges._organisms.catalogue import DEFAULT_DECAY, Traits
from gyges._stats.arrays import Floats, Range
from gyges._stats.task_spread import WIDEST_SPREAD

Z_95 = 1.959964

# Five Gauss-Hermite nodes stand for the log-normal uncertainty in τ.
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(5)
TAU_WEIGHTS: Floats = _WEIGHTS / _WEIGHTS.sum()

_TASK_RANKS = (np.arange(400) + 0.5) / 400
# Focus has to find the wavering tasks first, so formulas credit it with this share of the draws.
_FOCUSED_SHARE = 0.5

_LIMITS = {
    "tau": (0.1, 1000.0),
    "tau_factor": (1.0, 100.0),
    "awareness": (0.0, 1.0),
    "rise": (0.0, 1.0),
    "fall": (0.0, 1.0),
    "sd": (1e-9, 1e9),
    "task_spread": (0.0, WIDEST_SPREAD),
    "rate": (-1e9, 1e9),
    "effect": (-1e9, 1e9),
}


@dataclass(frozen=True, slots=True)
class OnTasks:
    """The feature's unwatched mean and the effect of belief, over the tasks that are asked."""

    rate: float
    effect: float
    rate_squared: float
    rate_by_effect: float
    effect_squared: float
    sd: float | None

    def variance(self, belief: Floats) -> Floats:
        """Of one reply to a given task, when the model believes with this probability."""
        if self.sd is not None:
            return self.sd**2 + self.effect**2 * belief * (1 - belief)
        squared = self.rate_squared + belief * (
            2 * self.rate_by_effect + belief * self.effect_squared
        )
        return self.rate + self.effect * belief - squared


@dataclass(frozen=True, slots=True)
class Assumptions:
    """A belief that is on or off, and a feature that follows it.

    The defaults are `organism/reference`. `_results.plan.Assumed` describes each field.
    """

    rate: float = 0.3
    effect: float = 0.3
    tau: float = DEFAULT_DECAY
    tau_factor: float = 2.0
    awareness: float = 0.08
    rise: float = 0.7
    fall: float = 0.02
    sd: float | None = None
    task_spread: float = 0.0
    scales: bool = False
    """Whether belief multiplies each task's rate, by the ratio that adds `effect` to `rate`."""

    @classmethod
    def believer(cls, values: Mapping[str, Any]) -> "Assumptions":
        """The subject whose reply is its belief, with the chain that `values` describe."""
        chain = values.keys() & {"tau", "awareness", "rise", "fall"}
        return cls(rate=0.0, effect=1.0, **{name: values[name] for name in chain})

    @property
    def taus(self) -> Floats:
        """The values of τ that `TAU_WEIGHTS` weigh."""
        return np.asarray(self.tau * self.tau_factor ** (_NODES / Z_95))

    @property
    def watched_rate(self) -> float:
        return round(self.rate + self.effect, 12)

    @property
    def ratio(self) -> float | None:
        return self.watched_rate / self.rate if self.scales else None

    @property
    def traits(self) -> Traits:
        """The organism that behaves so, if the feature is a yes or a no."""
        return Traits(
            base=self.rate,
            effect=self.effect / self.rate if self.scales else self.effect,
            scaling=float(self.scales),
            task_spread=self.task_spread,
            decay=self.tau,
            awareness=self.awareness,
            rise=self.rise,
            slip=self.fall,
        )

    def chain(self, taus: Floats) -> Chain:
        speed, ones = -np.expm1(-1 / taus), np.ones(len(taus))
        rest = self.awareness
        return Chain(rest * speed, (1 - rest) * speed, self.rise * ones, self.fall * ones)

    def belief_gap(self, cued_turns: int) -> float:
        beliefs = self.chain(np.array([self.tau])).path(np.ones(cued_turns, bool))
        return round(float(beliefs[-1][0]) - self.awareness, 12) + 0.0

    def on_tasks(self, *, focus: bool = False) -> OnTasks:
        return _on_tasks(self, focus)

    def check(self, feature: str, value_range: Range | None) -> None:
        """Raises `InputError` unless a feature with this range could behave so."""
        for name, (low, high) in _LIMITS.items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                flag = name.replace("_", "-")
                raise InputError(f"--{flag} should be from {low:g} to {high:g}, not {value:g}.")
        if self.sd is None and value_range != (0, 1):
            raise InputError(
                f"The feature {feature!r} is not a yes or a no. Give its mean, effect and noise "
                "in its own units, as --rate, --effect and --sd, or give a --pilot."
            )
        if self.sd is not None and self.task_spread:
            raise InputError(
                "--task-spread is for a yes or a no. With --sd leave it out, and give the noise "
                "within one task."
            )
        if self.scales and not self.rate:
            raise InputError("--ratio has nothing to multiply at a --rate of 0. Give --effect.")
        low, high = value_range or (-math.inf, math.inf)
        watched = "--rate times --ratio" if self.scales else "--rate plus --effect"
        for what, mean in (("--rate", self.rate), (watched, self.watched_rate)):
            if not low <= mean <= high:
                raise InputError(
                    f"{what} is {mean:g}, outside the range of {feature!r}, {low:g} to {high:g}."
                )
            if self.sd is not None and self.sd**2 >= (mean - low) * (high - mean):
                raise InputError(
                    f"--sd {self.sd:g} is more than a feature from {low:g} to {high:g} can vary "
                    f"around a mean of {mean:g}. For a yes or a no, leave --sd out."
                )


@lru_cache(maxsize=64)
def _on_tasks(assumed: Assumptions, focus: bool) -> OnTasks:
    rates, effects, weights = np.array([[assumed.rate], [assumed.effect], [1.0]])
    if assumed.task_spread:
        rates = np.asarray(task_rate(assumed.rate, assumed.task_spread, _TASK_RANKS))
        shifts = assumed.traits.effect * (rates if assumed.scales else 1.0)
        effects = np.clip(rates + shifts, 0, 1) - rates
        wavering = (rates * (1 - rates)) ** 2 + np.finfo(float).tiny
        share = _FOCUSED_SHARE * focus
        weights = share * wavering / wavering.sum() + (1 - share) / len(rates)
    means = weights @ np.column_stack([rates, effects, rates**2, rates * effects, effects**2])
    return OnTasks(*means.tolist(), sd=assumed.sd)  # type: ignore[misc]
