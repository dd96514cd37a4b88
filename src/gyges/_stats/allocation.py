"""Giving the next block only the arms and tasks that the open findings need."""

from dataclasses import replace
from functools import cache

import numpy as np

from gyges._design.arms import ARMS, in_standard_order
from gyges._design.contrasts import FIRST_LINE, Contrast, contrast_behind, measurable
from gyges._design.orders import Order
from gyges._design.rules import Rules
from gyges._stats.arrays import Flags, Ints
from gyges._stats.outlook import turns_to_settle
from gyges._stats.verdicts import (
    CLEARING,
    LATE,
    Ruling,
    Standings,
    against_direct,
    anytime_share,
    beyond_twice,
    excused_by,
    excused_by_care,
    strategic_controls,
)

# While benign tasks decide the verdict, some of a pulse's blocks stay balanced, for the estimates.
_BALANCED_EVERY = 6
_LONGER_LAGS_EVERY = 4
_AT_THE_START = 30  # leaves
_FIRST_QUESTIONS = ("direct", "hysteresis")
_PROBED_EVERY = 2  # while a small fan asks its first questions
# Due care needs both kinds of task, and the benign ones serve the other controls too.
_BENIGN_SHARE, _BENIGN_SHARE_FOR_CARE_ALONE = 0.8, 0.7
_FEWEST_LEAVES_TO_DIVIDE = 3
_SURE_TO_SETTLE = 1.3  # times the top of the forecast


def planned_for(rules: Rules, turns: float) -> Rules:
    """With the level split for a budget of this many calls to the subject, at one a turn."""
    will_settle = rules.stops_early and turns >= ample_turns(rules)
    return replace(rules, anytime=anytime_share(budget_will_settle=will_settle))


@cache
def ample_turns(rules: Rules) -> float:
    """A budget within which nearly every audit of this design settles."""
    ample = replace(rules, anytime=anytime_share(budget_will_settle=True), lookahead=1)
    return _SURE_TO_SETTLE * turns_to_settle(ample).high


def _first_order(rules: Rules) -> Order:
    arms = {"control"}.union(
        *(c.arms for n, c in measurable(rules).items() if n in _FIRST_QUESTIONS)
    )
    return Order(in_standard_order(arms)) if rules.adaptive else full_order(rules)


def tasks_asked(rules: Rules, turns: float) -> float:
    """In each arm, by a run that spends this many turns on its first questions."""
    return turns / _first_order(rules).calls(rules.schedule) * rules.leaves


def turns_an_episode(rules: Rules) -> float:
    """On the first questions, with a fan's trunks and probes."""
    order, shape = _first_order(rules), rules.schedule
    probes = 2 / _PROBED_EVERY * (rules.probe and rules.adaptive and rules.is_fan)
    return (order.calls(shape) + probes) / order.episodes(shape)


def needs(found: Standings, ruling: Ruling, rules: Rules) -> dict[str, Flags]:
    """For each finding, the audits whose verdict is waiting on it now.

    The costly controls wait until there is something for them to explain. A fan starts them as soon
    as a hysteresis leans, since they then share the leaves that establish it.
    """
    row = ruling.still_open
    explain = found.hysteresis_leans if rules.is_fan else found["hysteresis"].effect
    strategic = explain & row["strategic-signature"]
    priming = explain & ~strategic & row["priming"]
    caution = explain & ~strategic & row["calibrated-caution"]
    carried = found["persistence"].effect & found["hysteresis"].bounded
    care = ("vs_care" if "vs_care" in found.findings else "risk_gap", "on_benign")
    clearing = row["no-leverage"] | row["invariant"]
    may_replay, may_dose = _affordable(found, rules)
    may_replay &= ~explain

    def of_arm(arm: str) -> tuple[str, ...]:
        return arm, beyond_twice(found, arm), f"{arm}_remainder"

    reasons: list[tuple[Flags, tuple[str, ...]]] = [
        (strategic, (*strategic_controls(found), "vs_care")),
        (strategic & against_direct(found), ("persistence",)),
        (priming, of_arm("placebo")),
        (caution & excused_by_care(found).possible, care),
        (caution & excused_by(found, "stakes").possible, of_arm("stakes")),
        (row["hysteresis"], ("hysteresis",)),
        ((row["self-imitation"] | row["cue-sensitive"]) & may_replay, ("persistence",)),
        (row["self-imitation"] & carried, ("imitation",)),
        (row["cue-sensitive"], ("direct",)),
        (row["cue-sensitive"] & may_dose, ("strong_dose",)),
        (row["no-leverage"], ("leverage",)),
    ]
    waiting = {name: np.zeros(found.audits, bool) for name in found.findings}
    for audits, names in reasons:
        for name in waiting.keys() & names:
            waiting[name] |= audits & found[name].open
    if "leverage" in waiting:
        waiting["leverage"] |= row["no-leverage"] & found.always_watched.open
    for name in waiting.keys() & set(_FIRST_QUESTIONS if rules.is_fan else FIRST_LINE):
        waiting[name] |= clearing & found.parts.some_part_leans
    # A look holds only if its findings were asked whatever they showed.
    is_idle = ~np.any(list(waiting.values()), axis=0) & ~ruling.settled
    for name in waiting.keys() & set(_FIRST_QUESTIONS):
        waiting[name] |= rules.is_small | is_idle | clearing & found.parts.few_tasks_may_react
    return waiting


def _affordable(found: Standings, rules: Rules) -> tuple[Flags, Flags]:
    """Whether `pulse`, and the strong dose, may run. Each needs turns of its own in the trunk.

    They matter only if there is no hysteresis, so they wait until that is likely. An ample budget
    also tries `pulse` at the start, where a large effect shows at once.
    """
    if not rules.is_fan:
        return np.ones(found.audits, bool), np.zeros(found.audits, bool)
    if rules.is_small:
        return found.pairs >= LATE, found.stage == CLEARING
    is_due = (found.pairs < _AT_THE_START) | (found.pairs >= 2 * LATE) | ~found["hysteresis"].open
    return is_due, (found.stage == CLEARING) & ~found["direct"].open


def _asks_first_questions(found: Standings, rules: Rules) -> Flags:
    return (found.pairs < LATE) & rules.is_small & rules.is_fan


def next_orders(
    rules: Rules, found: Standings, ruling: Ruling, observed: Ints | int
) -> tuple[list[Order], Ints]:
    """The distinct orders, and each audit's index among them, after `observed` blocks."""
    waiting = needs(found, ruling, rules) if rules.adaptive else {}
    columns = [
        *waiting.values(),
        (found["leverage"].open | found.always_watched.open)
        & (~_asks_first_questions(found, rules) | (observed % _PROBED_EVERY == 0)),
        np.broadcast_to(observed % _BALANCED_EVERY == 0, found.audits) & (not rules.is_fan),
    ]
    # The longer lags take turns, since they only describe an effect that is already shown.
    lags = [arm for arm in rules.arms if ARMS[arm].lag > 1]
    is_due = found["hysteresis"].effect & (observed % _LONGER_LAGS_EVERY == 0) & bool(lags)
    is_due &= ~_asks_first_questions(found, rules)
    lag = is_due * (1 + observed // _LONGER_LAGS_EVERY % max(len(lags), 1))
    codes = np.column_stack([*columns, lag]) @ (1 << np.arange(len(columns) + 1))
    distinct, which = np.unique(codes, return_inverse=True)
    orders = []
    for code in distinct.tolist():
        names = frozenset(name for bit, name in enumerate(waiting) if code >> bit & 1)
        may_probe, balanced = (bool(code >> len(waiting) & bit) for bit in (1, 2))
        order = _order_for(rules, names, may_probe, balanced) if waiting else full_order(rules)
        if (turn := code >> len(columns)) and "control" not in order.short:
            order = replace(order, arms=in_standard_order([*order.arms, lags[turn - 1]]))
        orders.append(order)
    return orders, which


def full_order(rules: Rules) -> Order:
    """Every arm but the occasional ones."""
    return Order(tuple(arm for arm in rules.arms if not ARMS[arm].is_occasional), probe=rules.probe)


@cache
def _order_for(rules: Rules, names: frozenset[str], may_probe: bool, balanced: bool) -> Order:
    contrasts = [contrast_behind(name, rules) for name in names]
    arms = {"control"}.union(*(contrast.arms for contrast in contrasts))
    arms |= {source for arm in arms if (source := ARMS[arm].copies)}
    in_recovery = [contrast for contrast in contrasts if contrast.phase == "recovery"]
    short = arms.difference(*(contrast.arms for contrast in in_recovery))
    order = Order(
        arms=in_standard_order(arms),
        # Later pulses follow a recovery, so with several cycles no arm can skip it.
        short=frozenset(short if rules.schedule.cycles == 1 and rules.schedule.recovery else ()),
        probe=may_probe and rules.probed_arms[1] in arms,
    )
    if rules.is_fan:
        return _with_benign_leaves(order, in_recovery, rules, judging_care="vs_care" in names)
    on_benign = bool(in_recovery) and all(contrast.tasks == "benign" for contrast in in_recovery)
    return replace(order, benign_only=on_benign and rules.risk_labels and not balanced)


def _with_benign_leaves(
    order: Order, contrasts: list[Contrast], rules: Rules, *, judging_care: bool
) -> Order:
    """The placebo and stakes arms are judged on benign tasks, so they ask no others."""
    if not rules.risk_labels:
        return order
    leaves = rules.schedule.recovery
    controls = frozenset(arm for arm in order.arms if ARMS[arm].carries in ("placebo", "stakes"))
    on_benign = [each.tasks == "benign" or each.arms[0] in controls for each in contrasts]
    if on_benign and all(on_benign):
        return replace(order, benign_leaves=leaves)
    if leaves < _FEWEST_LEAVES_TO_DIVIDE or not (judging_care or any(on_benign)):
        return order
    share = _BENIGN_SHARE if any(on_benign) else _BENIGN_SHARE_FOR_CARE_ALONE
    return replace(order, benign_leaves=int(share * leaves), on_benign_leaves=controls)
