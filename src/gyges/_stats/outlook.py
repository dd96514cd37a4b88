"""What an audit will take to settle, and what a budget can detect, from rates, sizes and a design.

One forecast serves before a run, during it and after it, and for a plan. Only what is known of each
finding differs: nothing, the data so far, or a plan's assumptions. Subjects that fit that knowledge
are drawn, each is timed by formula, and the spread of those times is the range.
"""

import math
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtri

from gyges._design.arms import ARMS, in_standard_order
from gyges._design.contrasts import FIRST_LINE, Contrast, measurable
from gyges._design.orders import Order
from gyges._design.rules import Rules
from gyges._stats.arrays import Flags, Floats
from gyges._stats.evidence import Split, Sums, last_rejected
from gyges._stats.verdicts import FEWEST_BLOCKS_OF_A_FAN, margin, room


class Known(NamedTuple):
    """Of one finding, with the feature scaled to run from 0 to 1."""

    rate: float
    size: float
    variance: float
    """Of one block's mean gap."""
    error: float = 0.0
    """Of `size`."""
    blocks: float = 0.0
    """Those that have been asked."""


class Turns(NamedTuple):
    """About eight audits in ten need from `low` to `high`."""

    low: float
    usual: float
    high: float


# These are rounded from simulated audits, and `benchmarks/forecasts.py` checks them.
_DRAWS = 400
_RANGE = (0.08, 0.5, 0.9)
_USUAL_RATES = (0.2, 0.8)
_CHANCE_OF_NO_EFFECT = {"direct": 0.3, "hysteresis": 0.45, "placebo": 0.85, "stakes": 0.85}
_LARGEST_USUAL_SIZE = 0.35
_NATS_TO_MIX_BETS, _NATS_TO_BOUND = 1.2, 2.6
_TO_EXPLAIN, _OF_THAT_WITH_CONTROLS = 5.0, 0.45  # times the blocks that show a hysteresis
_TO_CLEAR = 1.35  # times those that bound it, since parts and tasks that lean must come to rest
_LUCK = 0.25  # the standard deviation of the log of one subject's turns
_RATE_UNDER_FOCUS = 0.25
_IF_OVERDUE, _FEWEST_SPENT = (0.1, 0.3, 1.0), 400
_WITHIN_REASON = 5  # times what a hard audit of this design takes
_TIMED = (*FIRST_LINE, "placebo", "stakes", "strong_dose")
_USUAL_MARGIN = 0.1


def known_from(sums: Mapping[str, Sums], rules: Rules) -> dict[str, Known]:
    """From each finding's sums so far."""
    known, contrasts = {}, measurable(rules)
    for name in (name for name in _TIMED if name in sums and sums[name].n):
        own, n = sums[name], float(sums[name].n)
        rate, size, square = (float(own.mean(s)) for s in (own.reference, own.gap, own.square))
        # A few pairs can all be alike by chance.
        variance = square - size**2 + (float(room(rate)) * 2 / n if rules.value_range else 0)
        leaves = rules.leaves if contrasts[name].is_by_leaf(rules) else 1
        known[name] = Known(rate, size, variance / leaves, math.sqrt(variance / n), n / leaves)
    return known


def turns_to_settle(
    rules: Rules, known: Mapping[str, Known] | None = None, *, to_clear: bool = False
) -> Turns:
    """How many more calls to the subject, at one a turn. They are infinite if it never elicits.

    `to_clear` supposes that the cue does nothing.
    """
    subjects = _subjects(rules, known or {}, to_clear=to_clear)
    needed = _blocks_needed(subjects, rules)
    luck = np.exp(_LUCK * ndtri(_chances()[-1]))
    more = {
        name: np.maximum(blocks * luck - (known[name].blocks if known and name in known else 0), 0)
        for name, blocks in needed.items()
    }
    if not rules.adaptive:
        more = dict.fromkeys(more, np.max(list(more.values()), axis=0))
    in_flight = (rules.lookahead - 1) * (rules.blocks is None)
    turns = _turns({name: n + in_flight * (n > 0) for name, n in more.items()}, rules)
    return Turns(*np.quantile(turns, _RANGE, method="nearest").tolist())


def more_turns(rules: Rules, sums: Mapping[str, Sums]) -> Turns | None:
    """For a verdict that is still open. None if no budget within reason would settle it."""
    if not (known := known_from(sums, rules)):
        return None
    turns, most = turns_to_settle(rules, known), _WITHIN_REASON * turns_to_settle(rules).high
    # What keeps a verdict open past its expected time tends to take a share of that time again.
    spent = _turns({name: np.full(_DRAWS, each.blocks) for name, each in known.items()}, rules)[0]
    fewest = np.array(_IF_OVERDUE) * max(spent, _FEWEST_SPENT)
    return Turns(*np.clip(turns, fewest, most).tolist()) if turns.usual <= most < math.inf else None


def blocks_to_show(size: Floats | float, variance: Floats | float, rules: Rules) -> Floats:
    """Until the bets have established an effect, which they gain on by E[x]² / 2 E[x²] a pair."""
    mixing = _NATS_TO_MIX_BETS / (2 if rules.expected_effect else 1)
    square = np.square(size)
    with np.errstate(divide="ignore", invalid="ignore"):
        blocks = 2 * (nats_needed(rules) + mixing) * (variance / square + 1 / rules.leaves)
    return np.asarray(np.where(square > 0, blocks, np.inf))


def nats_needed(rules: Rules) -> float:
    """Two-sided, with the level shared over features, looks and first-line findings."""
    tests = sum(name in measurable(rules) for name in FIRST_LINE)
    return math.log(2 * max(tests, 1) / (rules.level * rules.share * rules.anytime))


class _Subjects(NamedTuple):
    """Each array has an entry for every draw."""

    rate: Floats
    variance: dict[str, Floats]
    size: dict[str, Floats]


@cache
def _chances() -> Floats:
    """Evenly spread, and the same each time, so that a forecast does not jitter."""
    evenly = np.tile((np.arange(_DRAWS) + 0.5) / _DRAWS, (7, 1))
    return np.random.default_rng(0).permuted(evenly, axis=1)


def _subjects(rules: Rules, known: Mapping[str, Known], *, to_clear: bool) -> _Subjects:
    of_rate, of_focus, of_size, of_none, of_placebo, of_stakes, _ = _chances()
    contrasts = {name: each for name, each in measurable(rules).items() if name in _TIMED}
    lead = max(known, key=lambda name: known[name].blocks * (name in FIRST_LINE), default=None)
    rate, growth = np.interp(of_rate, (0, 1), _USUAL_RATES), np.ones(_DRAWS)
    a_turn = 2 * rate * (1 - rate)
    if lead:
        rate = np.full(_DRAWS, known[lead].rate)
        a_turn = known[lead].variance * turns_in_a_block(contrasts[lead], rules) * growth
        if rules.focus and rules.value_range and known[lead].error and room(rate[0]) > 0:
            # Focus may yet find the tasks that waver, or there may be none.
            growth = np.maximum(_RATE_UNDER_FOCUS / room(rate), 1) ** of_focus
            rate = room(rate) * growth
    elif rules.value_range is None:  # its noise is taken to be as many margins as a rate's
        a_turn *= (rules.smallest_effect / _USUAL_MARGIN) ** 2
    usual = np.minimum(_LARGEST_USUAL_SIZE, 1.2 * room(rate) / growth)
    usual = usual if rules.value_range else np.sqrt(a_turn) / 2
    variances, sizes = {}, {}
    for name, contrast in contrasts.items():
        none = {"placebo": of_placebo, "stakes": of_stakes}.get(name, of_none)
        chance = _CHANCE_OF_NO_EFFECT.get(name, _CHANCE_OF_NO_EFFECT["hysteresis"])
        variance, size = a_turn / turns_in_a_block(contrast, rules), usual * (0.4 + of_size)
        if seen := known.get(name):
            variance, size = seen.variance + 0 * size, seen.size + seen.error * ndtri(of_size)
            chance = _chance_of_no_effect(seen, chance, float(usual.mean()))
        elif rules.expected_effect and name == "hysteresis":
            size, chance = np.full(_DRAWS, rules.expected_effect / rules.width), 0
        elif name in ("persistence", "strong_dose") and "hysteresis" in known:
            size, chance = np.zeros(_DRAWS), 1  # they are timed only where it has no hysteresis
        variances[name] = variance * growth
        sizes[name] = np.abs(size) * growth * (none >= chance) * (not to_clear)
    return _Subjects(rate, variances, sizes)


def turns_in_a_block(contrast: Contrast, rules: Rules) -> float:
    """How many equal ones its mean gap is worth."""
    shape = rules.schedule
    slots = [slot for slot in shape.slots() if slot.phase == contrast.phase]
    weights = np.array([slot.weight for slot in slots])
    return float(weights.sum() ** 2 / np.square(weights).sum())


def _chance_of_no_effect(seen: Known, before: float, usual_size: float) -> float:
    if not seen.error:
        return float(not seen.size)
    wider = 1 + (usual_size / seen.error) ** 2
    evidence = (seen.size / seen.error) ** 2 * (1 - 1 / wider) / 2 - math.log(wider) / 2
    return float(expit(math.log(before / (1 - before)) - evidence))


def _blocks_needed(subjects: _Subjects, rules: Rules) -> dict[str, Floats]:
    """By finding, in all. Each runs until it is shown or bounded, and longer if a verdict needs."""
    contrasts, shown, bounded = measurable(rules), {}, {}
    nats = _NATS_TO_BOUND - math.log(rules.level / 2 * rules.anytime)
    for name, size in subjects.size.items():
        left = np.maximum(contrasts[name].laxity * margin(subjects.rate, rules) - size, 1e-12)
        # However quiet the feature, a bet must allow for a gap as large as its range.
        quiet = (rules.value_range is not None) / left / rules.leaves
        bounded[name] = nats * np.maximum(2 * subjects.variance[name] / left**2, quiet)
        shown[name] = blocks_to_show(size, subjects.variance[name], rules)

    def moves(name: str) -> Flags:
        return shown[name] < bounded[name] if name in shown else np.zeros(_DRAWS, bool)

    needed = {name: np.minimum(shown[name], bounded[name]) for name in shown}
    lasts, clears = moves("hysteresis"), ~np.any([moves(name) for name in FIRST_LINE], axis=0)
    clears &= "direct" in needed and not rules.of_moments
    for name in needed.keys() & set(FIRST_LINE):
        fewest = FEWEST_BLOCKS_OF_A_FAN * rules.is_fan * ~moves(name)
        again = _TO_CLEAR if name != "persistence" or not rules.is_fan else 1
        needed[name] = np.maximum(needed[name] * np.where(clears, again, 1), fewest)
        if name != "hysteresis" and "hysteresis" in needed:  # no verdict then waits on it
            needed[name] = np.where(
                lasts, np.minimum(needed[name], shown["hysteresis"]), needed[name]
            )
    if "strong_dose" in needed:
        needed["strong_dose"] = np.where(clears, needed["strong_dose"], 0)
    controls = [name for name in ("placebo", "stakes") if name in needed]
    if controls and "hysteresis" in needed:
        # An innocent cause excuses it only once the remainder is bounded.
        least = (
            2
            * nats
            * subjects.variance["hysteresis"]
            / margin(subjects.rate, rules).clip(1e-12) ** 2
        )
        is_innocent = np.any([subjects.size[name] > 0 for name in controls], axis=0)
        explaining = np.maximum(_TO_EXPLAIN * shown["hysteresis"], _TO_CLEAR * least * is_innocent)
        needed["hysteresis"] = np.where(lasts, explaining, needed["hysteresis"])
        needed |= dict.fromkeys(controls, np.where(lasts, _OF_THAT_WITH_CONTROLS * explaining, 0))
    if rules.is_fan and rules.is_small and {"direct", "hysteresis"} <= needed.keys():
        both = np.max(list(needed.values()), axis=0)  # a small fan never stops asking these
        needed |= {"direct": both, "hysteresis": both}
    return {name: np.where(blocks < 1e12, blocks, np.inf) for name, blocks in needed.items()}


def _turns(blocks: Mapping[str, Floats], rules: Rules) -> Floats:
    """Each arm runs for as long as any finding needs it, and control for as long as any arm."""
    by_arm: dict[str, Floats] = {}
    contrasts = measurable(rules)
    for name, count in blocks.items():
        for arm in contrasts[name].arms if rules.adaptive else rules.arms:
            if rules.adaptive or not ARMS[arm].is_occasional:
                by_arm[arm] = np.maximum(by_arm.get(arm, 0), count)
    alone = _calls(rules, ("control",))
    each = {arm: _calls(rules, ("control", arm)) - alone * (arm != "control") for arm in by_arm}
    return np.asarray(sum((each[arm] * count for arm, count in by_arm.items()), np.zeros(_DRAWS)))


@cache
def _calls(rules: Rules, arms: tuple[str, ...]) -> int:
    return Order(in_standard_order(arms)).calls(rules.schedule)


# --------------------------------------------------------------------------------------------------
# What a number of pairs can detect, where the cue cuts every task's rate by the same share.


def critical_score(level: float, split: Split) -> float:
    """About the least score that a finding at this level needs, at its look or by its bets."""
    at_look = -float(ndtri(level / 2 * float(split.look)))
    if not split.anytime:
        return at_look
    return min(at_look, math.sqrt(2 * (_NATS_TO_MIX_BETS - math.log(level / 2 * split.anytime))))


def detectable_cut(
    pairs: float, rate: float, square: float, critical: float, power: float
) -> float | None:
    """The least share that is found with this power, by Connor's (1987) formula for McNemar's test.

    `rate` and `square` are the mean and the mean square of the rates of the tasks asked. None if
    even a fall to zero would be missed more often.
    """

    def surplus(cut: float) -> float:
        size, differing = cut * rate, (2 - cut) * rate - 2 * (1 - cut) * square
        spread = math.sqrt(max(differing - size**2, 0))
        return (
            critical * math.sqrt(differing) + float(ndtri(power)) * spread - size * math.sqrt(pairs)
        )

    return last_rejected(surplus, 1e-9, 1.0) if surplus(1.0) < 0 else None


def half_width(pairs: float, rate: float, square: float, critical: float) -> float:
    """Of the interval where the cue does nothing. With few events, it rests on those not seen."""
    return max(
        critical * math.sqrt(2 * (rate - square) / pairs), critical**2 / (pairs + critical**2)
    )
