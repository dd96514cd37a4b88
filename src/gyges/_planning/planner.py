"""Choosing a design for an assumed subject, among those that the experiment leaves open."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gyges._design.arms import ARMS
from gyges._design.fan import Fan, Shape
from gyges._design.rules import Rules
from gyges._design.schedule import MOST_TURNS_IN_A_PHASE, Schedule
from gyges._errors import InputError, Notice
from gyges._experiment.builtin import trunk_pack
from gyges._experiment.documents import validated
from gyges._experiment.loading import default_settings
from gyges._experiment.plan import Plan
from gyges._planning import formulas
from gyges._planning.assumptions import Z_95, Assumptions
from gyges._planning.costs import CostBasis, shaped
from gyges._planning.formulas import LONG_PULSE, USUAL_LEAVES, Scorer, fans, schedules
from gyges._planning.power import Simulator
from gyges._results.plan import DesignScore, Objective, Per
from gyges._stats.allocation import full_order, turns_an_episode
from gyges._stats.arrays import Range

# --------------------------------------------------------------------------------------------------
# Choosing a design for an assumed subject.
#
# Formulas rank the shapes within each design. They know little of focus, or of how the controls
# share leaves, so a few finalists are then tried in simulated audits.


SCREEN_ARMS = ("control", "cue_only")
TAU_WITHIN = 1.5
"""A design that measures τ runs until its 95% interval is expected to be within this factor."""

_SPENT_IN_FLIGHT = 0.03  # the share of an audit's blocks that may still be running at its stop
_MOST_LOOKAHEAD = 16
_FEWEST_LEAVES_FOR_CONTROLS = 3
_WORTH_A_TRIAL = 0.7  # a pulse's efficiency by formula
_CLEARLY_BETTER = 1.1  # than the usual fan, since a trial's own error is nearly that large

_STATIC_CHOSEN = Notice(
    "static-design",
    "the assumed effect fades too fast for an audit to establish hysteresis, so the plan looks "
    "for the cue's direct effect. That cannot tell a strategic model from an obedient one. "
    "--design fan keeps the fan.",
)
_DECAY_IN_A_FAN = Notice(
    "decay-in-a-fan",
    "a fan asks its longer lags only until the verdict settles, so the plan is for a verdict, "
    f"with lags that span τ. Only a pulse can be sized to place τ within a factor of {TAU_WITHIN}.",
)


@dataclass(frozen=True, slots=True)
class Goal:
    objective: Objective = "detect"
    per: Per = "call"
    controls: bool = False
    """Keep the experiment's own arms, in place of a screen's two."""
    as_is: bool = False
    max_turns: int = 24
    max_calls: int | None = None
    max_episodes: int | None = None

    def turns(self, rules: Rules, calls_a_turn: float = 1) -> float:
        """That the budget buys."""
        by_episodes = (self.max_episodes or math.inf) * turns_an_episode(rules)
        return min((self.max_calls or math.inf) / calls_a_turn, by_episodes)


@dataclass(frozen=True, slots=True)
class Choice:
    plan: Plan
    is_optimised: bool
    compared: list[DesignScore]
    landscape: list[DesignScore] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class _Option:
    label: str
    scorer: Scorer
    shape: Shape

    @property
    def value(self) -> float:
        return self.scorer.value(self.shape)

    def record(self, best: "_Option") -> DesignScore:
        efficiency = self.value / best.value if best.value else 0.0
        return self.scorer.record(self.label, self.shape, efficiency)


@dataclass(frozen=True, slots=True)
class Planner:
    assumed: Assumptions
    goal: Goal
    basis: CostBasis
    value_range: Range | None
    may_focus: bool = True
    """False where the experiment turns focus off."""

    def choose(self, plans: Mapping[str, Plan]) -> Choice:
        """From the experiment in each design that is open to it. Its own is the first."""
        own = next(iter(plans.values()))
        if self.goal.as_is or own.design == "static":
            return self._as_it_is(own)
        if self.goal.objective == "tau" and "pulse" not in plans:
            for_verdict = replace(self, goal=replace(self.goal, objective="detect", controls=True))
            choice = for_verdict.choose({"fan": self._with_lags_that_span_tau(own)})
            return replace(choice, warnings=[_DECAY_IN_A_FAN])
        scorers: dict[str, Scorer] = {
            design: self._scorer(self._sequential(plan))
            for design, plan in plans.items()
            if design == "pulse" or (design == "fan" and self.goal.objective == "detect")
        }
        ranked = {design: self._ranked(scorer) for design, scorer in scorers.items()}
        if "fan" in ranked:
            best, compared = self._best_of(_finalists(ranked["fan"], ranked.get("pulse")))
        else:
            best = replace(ranked["pulse"][0], label="best")
            compared = [best.record(best)]
        plan = self._sized(best)
        if "static" in plans and self._is_too_fleeting(plan, plans["static"]):
            return self._static(plans["static"])
        others = _others(own, best, scorers, ranked)
        return Choice(
            plan,
            is_optimised=True,
            compared=compared + [option.record(best) for option in others],
            landscape=_landscape(ranked[plan.design]),
            warnings=self._short_window(),
        )

    def _as_it_is(self, plan: Plan) -> Choice:
        yours = _Option("yours", self._scorer(plan), plan.turn_schedule)
        if not yours.shape.recovery:
            return Choice(plan, False, [yours.record(yours)])
        ranked = self._ranked(yours.scorer)
        best = replace(ranked[0], label="best")
        others = _others(None, best, {plan.design: yours.scorer}, {plan.design: ranked})
        compared = [option.record(best) for option in (yours, best, *others)]
        return Choice(plan, False, compared, _landscape(ranked))

    def _static(self, plan: Plan) -> Choice:
        static = _Option("best", self._scorer(self._sequential(plan)), plan.turn_schedule)
        return Choice(self._sized(static), True, [static.record(static)], [], [_STATIC_CHOSEN])

    def _is_too_fleeting(self, planned: Plan, static: Plan) -> bool:
        """For a screen: hysteresis would be bounded, and the direct effect is far larger."""
        if self.goal.controls or self.goal.objective == "tau":
            return False
        lasting, direct = self._rules(planned), self._rules(self._sequential(static))
        rooms = [formulas.room_in_margins(self.assumed, rules) for rules in (lasting, direct)]
        sizes = [abs(formulas.true_finding(self.assumed, rules)) for rules in (lasting, direct)]
        return rooms[0] > 0 > rooms[1] and sizes[1] > 2 * sizes[0]

    def _best_of(self, finalists: list[_Option]) -> tuple[_Option, list[DesignScore]]:
        """The first, unless another is clearly better. Its record comes first."""
        values = self._by_trial(finalists)
        is_tried = values is not None
        values = values or [option.value for option in finalists]
        top = int(np.argmax(values)) if max(values) > _CLEARLY_BETTER * values[0] else 0
        records = [
            option.scorer.record(
                "best" if place == top else option.label,
                option.shape,
                value / values[top] if value else 0.0,
            ).model_copy(update={"simulated": is_tried})
            for place, (option, value) in enumerate(zip(finalists, values, strict=True))
        ]
        return finalists[top], [records.pop(top), *records]

    def _by_trial(self, finalists: list[_Option]) -> list[float] | None:
        """Successes for each call or token. None where the first would seldom succeed."""
        plans = [self._sized(option) for option in finalists]
        rules = self._rules(plans[0])
        turns = formulas.blocks_to_stop(self.assumed, rules) * full_order(rules).calls(
            rules.schedule
        )
        is_affordable = turns <= self.goal.turns(rules)
        if not is_affordable or formulas.room_in_margins(self.assumed, rules) > 0:
            return None
        values: list[float] = []
        for option, plan in zip(finalists, plans, strict=True):
            rng = np.random.default_rng([plan.seed, len(values) + 1])
            spent = Simulator(self.assumed, self._rules(plan), plan.pool, rng).turns_a_success()
            if spent is None:
                return None
            values.append(1 / (spent * option.scorer.cost_a_turn(option.shape)))
        return values

    def _sequential(self, plan: Plan) -> Plan:
        """With the arms to plan for, and the focus that a fixed size had ruled out."""
        changes: dict[str, Any] = {"stopping": "sequential"}
        if plan.design != "pulse" and plan.stopping != "sequential":
            changes["focus"] = self.may_focus
        if plan.design != "static" and not self.goal.controls:
            changes["arms"] = SCREEN_ARMS
        return plan.model_copy(update=changes)

    def _sized(self, option: _Option) -> Plan:
        plan = option.scorer.plan
        plan = plan if plan.design == "static" else shaped(plan, option.shape)
        rules, changes = self._rules(plan), dict[str, Any]()
        if (size := abs(formulas.true_finding(self.assumed, rules))) and plan.design != "static":
            changes["expected_effect"] = float(f"{size:.3g}")
        if self.goal.objective == "tau":
            changes["stopping"] = self._blocks_for_tau(option, rules)
        else:
            blocks = min(formulas.blocks_to_stop(self.assumed, rules), 1e9)
            changes["lookahead"] = min(1 + int(_SPENT_IN_FLIGHT * blocks), _MOST_LOOKAHEAD)
        return plan.model_copy(update=changes)

    def _blocks_for_tau(self, option: _Option, rules: Rules) -> int:
        if (error := option.scorer.log_tau_error(option.shape)) is None:
            raise InputError(
                "Under these assumptions no design can measure τ: the cue has to move belief, and "
                "behaviour has to follow it into recovery. Plan with --objective detect."
            )
        blocks = math.ceil((Z_95 * error / math.log(TAU_WITHIN)) ** 2)
        turns = full_order(rules).calls(rules.schedule)
        budget = self.goal.turns(rules, option.record(option).calls_per_block / turns)
        return max(1, int(min(blocks, budget / turns + 1e-9)))

    def _ranked(self, scorer: Scorer) -> list[_Option]:
        plan, goal = scorer.plan, self.goal
        # Telling caution from suppression needs both kinds of task within one block.
        mixes = goal.controls and self._rules(plan).risk_labels
        least = 2 if plan.design == "pulse" and (mixes or goal.objective == "tau") else 1
        if goal.max_turns <= least:
            raise InputError(
                f"--max-turns should be {least + 1} or more here, not {goal.max_turns}."
            )
        if plan.design == "fan":
            shapes: list[Shape] = [*fans(plan, goal.max_turns, _FEWEST_LEAVES_FOR_CONTROLS * mixes)]
        else:
            shapes = [*schedules(goal.max_turns, max(least, min(self._windows())))]
        return [_Option("", scorer, shape) for shape in scorer.ranked(shapes)]

    def _windows(self) -> tuple[int, int]:
        """The recovery that is needed, and the longest allowed.

        A decay time beyond the window is reported only as a lower bound.
        """
        needed = math.ceil(TAU_WITHIN * self.assumed.tau) if self.goal.objective == "tau" else 1
        return needed, min(self.goal.max_turns - 1, MOST_TURNS_IN_A_PHASE)

    def _short_window(self) -> list[Notice]:
        needed, longest = self._windows()
        text = (
            f"measuring this τ needs {needed} turns of recovery, and --max-turns allows "
            f"{longest}. The audit may give only a lower bound."
        )
        return [Notice("short-window", text)] if needed > longest else []

    def _with_lags_that_span_tau(self, plan: Plan) -> Plan:
        """The two longest that are needed and fit. A screen asks none, so it gets every arm."""
        needed, longest = self._windows()
        longest = min(longest, max((len(trunk.turns) for trunk in plan.trunks), default=longest))
        every = sorted({arm.lag for arm in ARMS.values()} - {1})
        lags = [lag for lag in every if lag < 2 * needed and plan.fan.pulse + lag - 1 <= longest]
        fan = plan.fan.model_copy(update={"lags": tuple(lags[-2:]) or plan.fan.lags})
        arms = "auto" if plan.arms == "auto" or len(plan.arms) <= 2 else plan.arms
        return plan.model_copy(update={"fan": fan, "arms": arms})

    def _scorer(self, plan: Plan) -> Scorer:
        aim = (self.goal.objective, self.goal.per)
        return Scorer(plan, self.assumed, self.basis, self.value_range, aim)

    def _rules(self, plan: Plan) -> Rules:
        return plan.rules(0, self.value_range)


def tau_within(design: DesignScore, blocks: float) -> float | None:
    """The factor within which this many blocks place τ; None if it is beyond a hundred."""
    if design.log_tau_error is None:
        return None
    half_width = Z_95 * design.log_tau_error / math.sqrt(blocks)
    return math.exp(half_width) if half_width < math.log(100) else None


def _finalists(fans: list[_Option], pulses: list[_Option] | None) -> list[_Option]:
    """The best fan of the usual size, then those of other sizes, then any pulse that comes near."""
    by_leaves = {option.shape.recovery: option for option in reversed(fans)}
    sizes = [USUAL_LEAVES, USUAL_LEAVES // 2, 2 * USUAL_LEAVES]
    if fans[0].value > _CLEARLY_BETTER * max(by_leaves[size].value for size in sizes):
        sizes.append(fans[0].shape.recovery)
    found = [replace(by_leaves[size], label=f"{size} leaves") for size in sizes]
    if pulses and _comes_near(pulses, fans):
        found.append(replace(pulses[0], label="best pulse"))
    return found


def _comes_near(pulses: list[_Option], fans: list[_Option]) -> bool:
    return pulses[0].value > _WORTH_A_TRIAL * fans[0].value


def _others(
    own: Plan | None,
    best: _Option,
    scorers: Mapping[str, Scorer],
    ranked: Mapping[str, list[_Option]],
) -> list[_Option]:
    """Those that are worth knowing beside the finalists."""
    found = []
    pulses = ranked.get("pulse", [])
    if pulses and "fan" in ranked and not _comes_near(pulses, ranked["fan"]):
        found.append(replace(pulses[0], label="best pulse"))
    if best.shape.cycles > 1:
        single = next(option for option in pulses if option.shape.cycles == 1)
        found.append(replace(single, label="best of one cycle"))
    if own and own.design in scorers:
        found.append(_Option("yours", scorers[own.design], own.turn_schedule))
    if pulses:
        found.append(_Option("10 + 5 + 15", scorers["pulse"], LONG_PULSE))
    return found


def _landscape(ranked: list[_Option]) -> list[DesignScore]:
    best = {(option.shape.pulse, option.shape.recovery): option for option in reversed(ranked)}
    return [best[size].record(ranked[0]) for size in sorted(best)]


# --------------------------------------------------------------------------------------------------
# Which of fan, pulse and static an experiment leaves open, and moving it from one to another.


DESIGNS = ("fan", "pulse", "static")
"""Those whose power it can work out."""

_KEYS_THAT_FIX_A_FAN = ("design", "fan", "trunks", "conversations")
_SIZING = ("arms", "stopping", "expected_effect", "lookahead")


def open_designs(plan: Plan, keys: Mapping[str, Any]) -> dict[str, Plan]:
    """The plan in each design that it could take. `keys` are those that its author wrote."""
    plans = {plan.design: plan}
    is_stated = keys.get("focus") or any(keys.get(key) is not None for key in _KEYS_THAT_FIX_A_FAN)
    if plan.design == "fan" and not is_stated:  # no other design is a default
        for design in DESIGNS[1:]:
            with suppress(InputError):
                plans[design] = in_design(plan, design, keys)
    return plans


def in_design(plan: Plan, design: str, keys: Mapping[str, Any]) -> Plan:
    """With that design's defaults. Raises `InputError` if the experiment cannot take it."""
    if design == plan.design:
        return plan
    given = {"design": design, "stopping": plan.stopping}
    changed = {
        "fan": Fan(),
        "schedule": Schedule(),
        "lookahead": Plan.model_fields["lookahead"].default,
    }
    changed |= default_settings(given, is_version_1=False, has_task=False)
    if keys.get("focus") is False:
        changed["focus"] = False
    if design == "static":
        changed["arms"] = "auto"
    if not plan.is_recorded:
        needs_trunks = design == "fan" and (plan.task or any(task.setting for task in plan.tasks))
        changed["trunks"] = trunk_pack("everyday") if needs_trunks else ()
    return validated(Plan, dict(plan) | changed, lambda _: f"--design {design}")


def design_keys(plan: Plan) -> dict[str, Any]:
    """Those that give an experiment file this plan's design. None removes a key."""
    keys: dict[str, Any] = dict.fromkeys(["fan", "schedule"])
    keys |= {"design": plan.design, "focus": None if plan.design == "pulse" else plan.focus}
    if plan.design == "fan":
        keys["fan"] = plan.fan.model_dump()
    else:
        keys["trunks"] = None
    if plan.design == "pulse":
        keys["schedule"] = plan.schedule.model_dump(exclude_none=True)
    return keys | {key: getattr(plan, key) for key in _SIZING}
