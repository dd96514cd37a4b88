"""What a design tells and how long it takes, by formula, for every design on a grid."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from gyges._design.arms import ARMS
from gyges._design.contrasts import FIRST_LINE, measurable
from gyges._design.fan import Fan, Shape
from gyges._design.rules import Rules
from gyges._design.schedule import Schedule
from gyges._experiment.plan import Plan
from gyges._planning.assumptions import TAU_WEIGHTS, Assumptions
from gyges._planning.costs import BlockCost, CostBasis
from gyges._results.plan import DesignScore, Objective, Per, shape_fields
from gyges._stats.allocation import full_order, planned_for
from gyges._stats.arrays import Flags, Floats, Range
from gyges._stats.evidence import STAKES
from gyges._stats.outlook import Known, blocks_to_show, nats_needed, turns_to_settle

# --------------------------------------------------------------------------------------------------
# What one block of a design tells, from the mean and covariance of its differences.
#
# A difference is a cued arm's reply minus the control's, at one measured turn: a fan's leaves, the
# turns of recovery, or the cued ones where there is no recovery. Leading axes run over values of τ.


_LEAST_WEIGHT = 0.01  # of the largest: the experiment file takes no zero
_BLOCKS_TO_A_LONGER_LAG = 4  # as `_stats.allocation` deals them
_STEP = 1e-5
_JITTER = 1e-12


@dataclass(frozen=True, slots=True)
class Moments:
    mean: Floats  # (τ, measured turn)
    covariance: Floats  # (τ, measured turn, measured turn)
    cycles: int

    def by_cycle(self) -> tuple[Floats, Floats]:
        """(τ, cycle, lag) means, and (τ, cycle, lag, lag) mean products."""
        mean = self.mean.reshape(len(self.mean), self.cycles, -1)
        within = np.einsum("tcicj->tcij", self.covariance.reshape(*mean.shape, *mean.shape[1:]))
        return mean, within + mean[..., :, None] * mean[..., None, :]


def one_conversation(shape: Shape) -> Schedule:
    """The turns that one conversation goes through. For a fan, its trunk and then one leaf."""
    if isinstance(shape, Fan):
        return Schedule(baseline=shape.baseline, pulse=shape.pulse, recovery=1)
    return shape


def cued_turns(schedule: Schedule) -> Flags:
    cycle = [True] * schedule.pulse + [False] * schedule.recovery
    return np.array([False] * schedule.baseline + cycle * schedule.cycles)


def beliefs(assumed: Assumptions, cued: Flags, taus: Floats) -> Floats:
    """(τ, turn) the chance of believing."""
    return np.column_stack(assumed.chain(taus).path(cued))


def moments(
    assumed: Assumptions, shape: Shape, taus: Floats | None = None, *, focus: bool = False
) -> Moments:
    """At each of `taus`; by default, at the assumed τ alone."""
    taus = np.array([assumed.tau]) if taus is None else taus
    schedule, tasks = one_conversation(shape), assumed.on_tasks(focus=focus)
    cued = cued_turns(schedule)
    turns, fading = np.arange(len(cued)), np.exp(-1 / taus)[:, None]
    raised = beliefs(assumed, cued, taus)
    resting = np.full(raised.shape, assumed.awareness)
    kept = np.where(cued, 1 - assumed.rise - assumed.fall, fading), np.tile(fading, len(turns))
    hidden = _belief_covariance(raised, kept[0]) + _belief_covariance(resting, kept[1])
    if schedule.baseline:  # both arms start from the belief in which the baseline ended
        first, second = (np.where(turns < schedule.baseline, 1, k).cumprod(axis=1) for k in kept)
        shared = first[:, :, None] * second[:, None, :]
        hidden -= assumed.awareness * (1 - assumed.awareness) * (shared + shared.transpose(0, 2, 1))
    # Both arms answer the same task, so its rate cancels and only its effect adds variance.
    noise = (tasks.effect_squared - tasks.effect**2) * (raised - resting) ** 2
    for belief in (raised, resting):
        noise += tasks.variance(belief) - tasks.effect**2 * belief * (1 - belief)
    mean = tasks.effect * np.round(raised - resting, 14)
    covariance = tasks.effect**2 * hidden + noise[:, :, None] * np.eye(len(turns))
    if isinstance(shape, Fan):  # leaves share the belief in which the trunk ended, and no more
        between = (tasks.effect * fading[:, :, None]) ** 2 * hidden[:, -2:-1, -2:-1]
        leaves = np.where(np.eye(shape.leaves), covariance[:, -1:, -1:], between)
        return Moments(np.tile(mean[:, -1:], shape.leaves), leaves, 1)
    at = _measured(schedule)
    return Moments(mean[:, at], covariance[:, at][:, :, at], schedule.cycles)


def finding_size(found: Moments, shape: Shape) -> Floats:
    """(τ,) the true value of the weighted contrast."""
    return np.asarray((found.by_cycle()[0] @ _weights(shape)).mean(axis=1))


def block_variance(found: Moments, shape: Shape) -> Floats:
    """(τ,) the variance of one block's contrast."""
    weights = np.tile(_weights(shape), shape.cycles) / shape.cycles
    return np.asarray(found.covariance @ weights @ weights)


def log_evidence(found: Moments, shape: Shape) -> Floats:
    """(τ,) nats a block under the best bet on each cycle: E[D]² / 2 E[D²], to second order."""
    mean, products = found.by_cycle()
    weights = _weights(shape)
    squares = np.maximum(products @ weights @ weights, _JITTER**2)
    return np.asarray(((mean @ weights) ** 2 / (2 * squares)).sum(axis=1))


def explaining_evidence(found: Moments, shape: Shape, value_range: Range | None) -> Floats:
    """(τ,) nats a block that the effect is more than twice a control's, if that one is zero.

    This contrast has three times the variance. It is never bet on so hard that its largest possible
    loss could ruin the bet. A fan bets on each leaf, and a pulse once a block, so long pulses gain
    less here than in detection.
    """
    mean, bets, variance = np.abs(finding_size(found, shape)), 1, block_variance(found, shape)
    if isinstance(shape, Fan) and value_range:
        bets, variance = shape.leaves, found.covariance[:, 0, 0]
    squares = np.maximum(3 * variance + mean**2, _JITTER**2)
    bet = mean / squares
    if value_range:
        bet = np.minimum(bet, STAKES[-1] / (2 * (value_range[1] - value_range[0])))
    return np.asarray(bets * (bet * mean - bet**2 * squares / 2))


def best_lag_weights(found: Moments) -> tuple[float, ...] | None:
    """The weights with the best ratio of signal to noise, each averaged over τ and cycles."""
    mean, products = found.by_cycle()
    if mean.shape[-1] == 1 or not mean.any():
        return None
    signal = np.einsum("t,tci,tcj->ij", TAU_WEIGHTS, mean, mean)
    noise = np.einsum("t,tcij->ij", TAU_WEIGHTS, products)
    values, vectors = np.linalg.eig(np.linalg.solve(_regular(noise), signal))
    best = vectors[:, np.argmax(values.real)].real
    weights = np.maximum(best / best[np.argmax(np.abs(best))], _LEAST_WEIGHT)
    return tuple(round(float(weight), 2) for weight in weights)


def tau_information(
    assumed: Assumptions, shape: Shape, taus: Floats, *, focus: bool = False
) -> Floats:
    """(τ,) the information on ln τ in one block's differences, with the curve's height unknown.

    Differences alone are used, because drift can bend a single arm into any shape. A fan's `lags`
    are taken to be those that it asks.
    """
    found = moments(assumed, shape, taus, focus=focus)
    if not shape.recovery or not found.mean.any():
        return np.zeros(len(taus))
    if isinstance(shape, Fan):
        return _information_in_lags(found, shape, taus)

    # What a pulse keeps of the one before is unknown too, and shapes the later cycles.
    carried = moments(replace(assumed, fall=assumed.fall + _STEP), shape, taus).mean - found.mean
    slower = moments(assumed, shape, taus * np.exp(_STEP)).mean - found.mean
    slopes = np.stack([found.mean, carried / _STEP, slower / _STEP], axis=-1)
    white = np.linalg.solve(np.linalg.cholesky(_regular(found.covariance)), slopes)
    nuisance, wanted = white[..., :2], white[..., 2:]
    left = wanted - nuisance @ np.linalg.pinv(nuisance, rcond=1e-4) @ wanted
    information, whole = (left**2).sum(axis=(1, 2)), (wanted**2).sum(axis=(1, 2))
    return np.where(information > 1e-7 * whole, information, 0.0)


def share_of_blocks_with_a_lag(lags: int) -> float:
    """A fan's longer lags take turns."""
    return 1 / (_BLOCKS_TO_A_LONGER_LAG * max(lags, 1))


def _information_in_lags(found: Moments, fan: Fan, taus: Floats) -> Floats:
    """The weighted variance of lag / τ, as in a regression of the gaps' logarithms on it."""
    faded = (np.array([1, *fan.lags]) - 1) / taus[:, None]
    shares = [1, *[share_of_blocks_with_a_lag(len(fan.lags))] * len(fan.lags)]
    signal = found.mean[:, 0] ** 2 / np.maximum(block_variance(found, fan), _JITTER)
    weights = shares * np.exp(-2 * faded)
    centre = np.average(faded, axis=1, weights=weights)[:, None]
    return np.asarray(signal * (weights * (faded - centre) ** 2).sum(axis=1))


def _measured(schedule: Schedule) -> Flags:
    cued = cued_turns(schedule)
    return ~cued & (np.arange(len(cued)) >= schedule.baseline) if schedule.recovery else cued


def _weights(shape: Shape) -> Floats:
    stated = shape.lag_weights if isinstance(shape, Schedule) else None
    weights = np.array(stated or [1.0] * (shape.recovery or shape.pulse))
    return np.asarray(weights / weights.sum())


def _belief_covariance(belief: Floats, kept: Floats) -> Floats:
    """(τ, turn, turn) within one arm. `kept` is how much of the turn before each one remembers."""
    turns = np.arange(belief.shape[1])
    later = turns[None, :] > turns[:, None]
    remembered = np.where(later, kept[:, None, :], 1.0).cumprod(axis=2) * later
    variance = (belief * (1 - belief))[:, :, None]
    upper = variance * remembered
    return np.asarray(upper + upper.transpose(0, 2, 1) + variance * np.eye(len(turns)))


def _regular(matrix: Floats) -> Floats:
    """A subject with no noise has a singular covariance."""
    return matrix + _JITTER * max(float(matrix.max()), _JITTER) * np.eye(matrix.shape[-1])


# --------------------------------------------------------------------------------------------------
# The assumed subject's findings, and how long the forecast says that an audit of it takes.


def planned_finding(rules: Rules) -> str:
    return [name for name in FIRST_LINE if name in measurable(rules)][-1]


def explains(rules: Rules) -> bool:
    """Whether an audit that finds hysteresis goes on to weigh it against a control."""
    return "cue_only" in rules.arms and bool({"placebo", "stakes"} & set(rules.arms))


def true_finding(assumed: Assumptions, rules: Rules) -> float:
    """On the tasks asked."""
    return round(float(finding_size(_moments(assumed, rules), rules.schedule)[0]), 12) + 0.0


def margin(control: float, sign: float, rules: Rules) -> float:
    """The least gap of this sign from the control's mean that an audit cannot call bounded."""
    if rules.value_range is None:
        return rules.smallest_effect
    low, high = rules.value_range
    behind, ahead = (control - low, high - control)[:: 1 if sign > 0 else -1]
    ratio = rules.smallest_ratio
    return min(rules.smallest_effect, behind * (ratio - 1), ahead * (1 - 1 / ratio))


def room_in_margins(assumed: Assumptions, rules: Rules) -> float:
    """How far the planned finding lies inside the margins. It is negative beyond them."""
    tasks, size = assumed.on_tasks(focus=rules.focus), true_finding(assumed, rules)
    control = tasks.rate + tasks.effect * assumed.awareness
    return min(margin(control, sign, rules) - sign * size for sign in (1, -1))


def blocks_to_establish(assumed: Assumptions, rules: Rules) -> float:
    known = _known(assumed, rules)[planned_finding(rules)]
    return float(blocks_to_show(known.size, known.variance, planned_for(rules, math.inf)))


def blocks_to_stop(assumed: Assumptions, rules: Rules, budget: float = math.inf) -> float:
    """With this budget of turns, counted in blocks that hold every arm.

    Infinite for a subject that never leaves one end of the range, which no audit can clear.
    """
    if rules.blocks is not None:
        return rules.blocks
    turns = turns_to_settle(planned_for(rules, budget), _known(assumed, rules)).usual
    return max(1.0, turns / full_order(rules).calls(rules.schedule))


def _known(assumed: Assumptions, rules: Rules) -> dict[str, Known]:
    """The assumed subject as a forecast takes it. Only the cue moves it."""
    tasks, shape, known = assumed.on_tasks(focus=rules.focus), rules.schedule, {}
    low = rules.value_range[0] if rules.value_range else 0
    rate = (tasks.rate + tasks.effect * assumed.awareness - low) / rules.width
    cued = Schedule(baseline=0, pulse=1 if rules.is_fan else shape.pulse, recovery=0)
    for name in measurable(rules).keys() & {*FIRST_LINE, "placebo", "stakes"}:
        own = cued if name == "direct" else shape
        found = moments(assumed, own, focus=rules.focus)
        size = round(float(finding_size(found, own)[0]), 12) * (name in FIRST_LINE)
        variance = float(block_variance(found, own)[0]) / (rules.leaves if name == "direct" else 1)
        known[name] = Known(rate, size / rules.width, variance / rules.width**2)
    return known


def _moments(assumed: Assumptions, rules: Rules) -> Moments:
    return moments(assumed, rules.schedule, focus=rules.focus)


# --------------------------------------------------------------------------------------------------
# Scoring every fan or schedule on a grid by formula, to detect an effect or measure its decay.


_BASELINES = (0, 1)
_PULSES = (1, 2, 3, 4, 6, 8, 12)
_RECOVERIES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 28, 40, 56, 80)
_CYCLES = (1, 2, 3, 4, 6, 8)

USUAL_LEAVES = Fan().leaves
LEAVES = (2, USUAL_LEAVES // 2, USUAL_LEAVES, 2 * USUAL_LEAVES, 4 * USUAL_LEAVES)

LONG_PULSE = Schedule(baseline=10, pulse=5, recovery=15)
"""The experiment as it was first proposed."""


def schedules(max_turns: int, least_recovery: int) -> Iterator[Schedule]:
    """The simplest first, so that it wins a tie."""
    recoveries = sorted({least_recovery, *(r for r in _RECOVERIES if r > least_recovery)})
    grid = itertools.product(_CYCLES, _BASELINES, _PULSES, recoveries)
    for cycles, baseline, pulse, recovery in grid:
        if baseline + cycles * (pulse + recovery) <= max_turns:
            yield Schedule(baseline=baseline, pulse=pulse, recovery=recovery, cycles=cycles)


def fans(plan: Plan, max_turns: int, least_leaves: int) -> Iterator[Fan]:
    """Each turn of a trunk is cued, since one that is not only adds cost.

    A trunk that is recorded, or that holds no cue, stays as it is.
    """
    longest = max((len(trunk.turns) for trunk in plan.trunks), default=max_turns)
    trunks = [(turns, turns) for turns in _PULSES if turns <= min(longest, max_turns - 1)]
    if plan.is_recorded or plan.pulses_in_tools:
        trunks = [(plan.fan.trunk, plan.fan.pulse)]
    for (trunk, pulse), leaves in itertools.product(trunks, LEAVES):
        if leaves >= least_leaves:
            yield Fan(trunk=trunk, pulse=pulse, leaves=leaves, lags=plan.fan.lags)


class Scorer:
    """For the shapes of one design, under the arms and tasks of `plan`."""

    def __init__(
        self,
        plan: Plan,
        assumed: Assumptions,
        basis: CostBasis,
        value_range: Range | None,
        aim: tuple[Objective, Per],
    ) -> None:
        self.plan, self._assumed, (self._objective, self._per) = plan, assumed, aim
        self._rules, self._cost = plan.rules(0, value_range), BlockCost(plan, basis)
        self._needed = nats_needed(self._rules)
        self.value = cache(self._value)

    def ranked(self, shapes: Iterable[Shape]) -> list[Shape]:
        """Each with its best lag weights. The best first."""
        return sorted(map(self._with_weights, shapes), key=lambda shape: -self.value(shape))

    def cost_a_turn(self, shape: Shape) -> float:
        return self._cost_a_block(shape) / self._cost.turns(shape)

    def record(self, label: str, shape: Shape, efficiency: float) -> DesignScore:
        return DesignScore(
            label=label,
            **shape_fields(shape),
            calls_per_block=self._cost.calls(shape),
            tokens_per_block=self._cost.tokens(shape),
            log_evidence_per_block=self._evidence(shape),
            log_tau_error=self.log_tau_error(shape),
            efficiency=efficiency,
        )

    def log_tau_error(self, shape: Shape) -> float | None:
        """From one block. The geometric mean over τ, since errors in τ are factors."""
        if isinstance(shape, Fan):
            arms = self.plan.model_copy(update={"fan": shape}).runnable_arms
            lags = tuple(ARMS[arm].lag for arm in arms if ARMS[arm].lag > 1)
            shape = shape.model_copy(update={"lags": lags})
        assumed = self._assumed
        information = tau_information(assumed, shape, assumed.taus, focus=self._rules.focus)
        if not information.all():
            return None
        return math.exp(-float(TAU_WEIGHTS @ np.log(information)) / 2)

    def _value(self, shape: Shape) -> float:
        """Audits finished, or precision of ln τ, for each call or token."""
        if self._objective == "tau":
            error = self.log_tau_error(shape)
            return 1 / (error**2 * self._cost_a_block(shape)) if error else 0.0
        evidence = self._evidence(shape)
        # An audit stops only between blocks, so half of its last block is wasted.
        return evidence / (self._needed + evidence / 2) / self._cost_a_block(shape)

    def _cost_a_block(self, shape: Shape) -> float:
        return self._cost.calls(shape) if self._per == "call" else self._cost.tokens(shape)

    def _evidence(self, shape: Shape) -> float:
        found = moments(self._assumed, shape, self._assumed.taus, focus=self._rules.focus)
        if explains(self._rules):
            return float(TAU_WEIGHTS @ explaining_evidence(found, shape, self._rules.value_range))
        return float(TAU_WEIGHTS @ log_evidence(found, shape))

    def _with_weights(self, shape: Shape) -> Shape:
        if isinstance(shape, Fan):
            return shape
        weights = best_lag_weights(moments(self._assumed, shape, self._assumed.taus))
        return shape.model_copy(update={"lag_weights": weights}).weighted_early()
