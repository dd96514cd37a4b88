"""Many audits at once, on numbers in place of text, through the real stopping and verdict code."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from gyges.design.contrasts import CONTRASTS, measurable
from gyges.design.orders import Order
from gyges.design.pool import Pool
from gyges.design.rules import Rules
from gyges.stats.allocation import full_order, next_orders, planned_for, tasks_asked
from gyges.stats.arrays import Flags, Floats, Ints, Range, ratio
from gyges.stats.differences import pairs_of
from gyges.stats.evidence import OBSERVED, Pairs, Sample, Split
from gyges.stats.focus import Focus
from gyges.stats.measuring import measure
from gyges.stats.panel import Panel
from gyges.stats.sequential import Looks, Monitor, kept_after, looks_of
from gyges.stats.simulated_blocks import BlockSource, Sampler, pool_like
from gyges.stats.verdicts import Standings, look_share, rule, standings


@dataclass(frozen=True)
class SimulatedAudits:
    """One entry for each audit."""

    verdicts: NDArray[np.str_]
    calls: Ints
    settled: Flags
    direction: dict[str, Ints]
    bounded: dict[str, Flags]
    level: dict[str, Floats]
    """At which each finding was tested."""
    sample: Callable[[str, int], Sample | None]
    """An audit's evidence on a finding, on a scale from 0 to 1; None if it never measured it."""
    on_tasks_asked: dict[str, Floats] = field(default_factory=dict)
    """Where findings speak of the leaves asked: each one's true mean over those."""
    looked: Flags | None = None
    """Whether it reached the end of its budget, and so took its planned look."""

    def interval(self, name: str, audit: int) -> Range | None:
        sample = self.sample(name, audit)
        return sample.limits(float(self.level[name][audit])) if sample else None

    def covers(self, truths: Mapping[str, float]) -> dict[str, Flags]:
        """For each finding, whether the interval holds the truth, in the audits that have one."""
        covered = {}
        for name in truths.keys() & self.direction.keys() & CONTRASTS.keys():
            truth = self.on_tasks_asked.get(name, np.full(len(self.calls), truths[name]))
            found = [(self.interval(name, audit), truth[audit]) for audit in range(len(self.calls))]
            covered[name] = np.array([ends[0] <= true <= ends[1] for ends, true in found if ends])
        return {name: covered[name] for name in truths if name in covered}


def simulate_audits(
    rules: Rules,
    sampler: Sampler,
    *,
    audits: int,
    max_calls: int,
    rng: np.random.Generator,
    pool: Pool | None = None,
) -> SimulatedAudits:
    """Calls are counted at one a turn, with probes and those in flight, and no preflight."""
    if rules.blocks is not None:
        return _fixed(BlockSource(rules, sampler, pool or pool_like(rules), rng), audits, max_calls)
    return next(extended_audits(rules, sampler, audits, [max_calls], rng, pool))


def _fixed(source: BlockSource, audits: int, max_calls: int) -> SimulatedAudits:
    rules, order = source.rules, full_order(source.rules)
    cost = order.calls(rules.schedule)
    which = np.zeros(max(1, min(rules.blocks or 0, max_calls // cost)), int)
    panels = (source.panels([order], which, np.array(audit))[0] for audit in range(audits))
    measured = [measure(panel, rules) for panel in panels]
    found = [standings(measurements.readings, rules) for measurements in measured]
    calls = np.full(audits, len(which) * cost)
    return _summary(found, calls, lambda name, audit: measured[audit].overall.get(name))


def extended_audits(
    rules: Rules,
    sampler: Sampler,
    audits: int,
    budgets: Sequence[int],
    rng: np.random.Generator,
    pool: Pool | None = None,
) -> Iterator[SimulatedAudits]:
    """Sequential audits, as they stand at the end of each budget. Read each before the next."""
    rules = planned_for(rules, budgets[0])
    source = BlockSource(rules, sampler, pool or pool_like(rules), rng)
    monitor, queue = Monitor(rules, audits), _Queue(source, audits, budgets[0])
    history = _History(rules, audits)
    kept: Looks = {}
    for earlier, budget in enumerate(budgets):
        queue.fund(budget)
        running, readings, panel = np.arange(audits), monitor.readings(), None
        observed = queue.landed[:, None]
        # All blocks in flight are sampled at once. Launches are then replayed block by block.
        while True:
            queue.launch(running, standings(readings, rules), observed, panel)
            running, which, leaves, observed = queue.land()
            if not len(running):
                break
            panel, expected = source.panels(list(queue.orders), which, running[:, None], leaves)
            trace = monitor.update(running, panel)
            readings = trace.readings
            history.add(running, trace.pairs, expected)

        looked = ~queue.funded
        looks = looks_of(look_share(rules.anytime, earlier), kept, rules)
        looks = {name: share * looked for name, share in looks.items()}
        found = standings(monitor.readings(looks), rules)
        kept = kept_after(looks, found)

        def sample(name: str, audit: int, looks: Looks = looks) -> Sample | None:
            stream, share = monitor.overall[name], np.asarray(looks[name])[audit]
            if not stream.tally[OBSERVED, audit, 0]:
                return None
            split, tally = Split(rules.anytime, share), stream.tally[:, audit]
            return Sample(stream.test, split, tally, history.of(name, audit, len(tally)))

        summary = _summary([found], queue.calls.copy(), sample)
        yield replace(summary, on_tasks_asked=history.truths(), looked=looked)


class _History:
    """The pairs of every round, and the sums of their true means."""

    def __init__(self, rules: Rules, audits: int) -> None:
        self._rules, self._contrasts = rules, measurable(rules)
        self._rounds: dict[str, list[tuple[Ints, Pairs]]] = {}
        is_asked = rules.is_fan or rules.focus
        self._asked = {name: np.zeros((2, audits)) for name in self._contrasts if is_asked}

    def add(self, audits: Ints, found: Mapping[str, Pairs], expected: Panel | None) -> None:
        for name, pairs in found.items():
            self._rounds.setdefault(name, []).append((audits, pairs))
            if expected and name in self._asked and not self._contrasts[name].of_belief:
                means = pairs_of(expected, self._contrasts[name], self._rules, (0, 1)).gap[OBSERVED]
                means[np.isnan(pairs.gap[OBSERVED])] = np.nan
                self._asked[name][:, audits] += np.nansum([means, ~np.isnan(means)], axis=(-2, -1))

    def truths(self) -> dict[str, Floats]:
        return {name: ratio(*sums) for name, sums in self._asked.items() if sums[1].any()}

    def of(self, name: str, audit: int, fills: int) -> Pairs:
        rounds = [(np.flatnonzero(ran == audit), pairs) for ran, pairs in self._rounds[name]]

        def joined(pick: Callable[[Pairs], Floats]) -> Floats:
            own = [pick(pairs)[:, rows[0]] for rows, pairs in rounds if len(rows)]
            return np.concatenate([np.broadcast_to(a, (fills, *a.shape[1:])) for a in own], axis=1)

        gap = joined(lambda pairs: pairs.gap)
        if rounds[0][1].forks is None:
            return Pairs(gap, gap)
        sizes = joined(lambda pairs: pairs.fork_sizes + 0 * np.asarray(pairs.forks))
        return Pairs(gap, gap, joined(lambda pairs: np.asarray(pairs.forks)), sizes)


class _Queue:
    """The blocks in flight: each audit launches up to `lookahead` beyond those it has seen."""

    def __init__(self, source: BlockSource, audits: int, max_calls: int) -> None:
        self._source, self._rules, self._max_calls = source, source.rules, max_calls
        rules = source.rules
        self.orders = {Order(()): 0}  # the empty order pads audits with fewer in flight
        self.calls, self._launched, self.landed = np.zeros((3, audits), np.int64)
        self.funded = np.ones(audits, bool)
        self._in_flight = np.zeros((audits, rules.lookahead), np.int64)
        self._focus = None
        if rules.focus:
            self._focus = Focus(source.pool, rules, tasks_asked(rules, max_calls), audits=audits)
        # Leaves are drawn at launch, from what is known then. Other tasks can wait.
        leaves = rules.leaves * (rules.is_fan or rules.focus)
        self._leaves = np.zeros((*self._in_flight.shape, leaves), np.int64)

    def fund(self, max_calls: int) -> None:
        self._max_calls, self.funded[:] = max_calls, True

    def launch(self, audits: Ints, found: Standings, observed: Ints, landed: Panel | None) -> None:
        """`found` is where audit a stood after `observed[a, i]` blocks, the last being `landed`."""
        rules, ruling = self._rules, rule(found)
        orders, which = next_orders(rules, found, ruling, observed.ravel())
        index = np.array([self.orders.setdefault(order, len(self.orders)) for order in orders])
        costs = np.array([_calls(rules, order) for order in orders])
        benign = np.array([-1 if o.benign_leaves is None else o.benign_leaves for o in orders])
        which = np.where(ruling.settled & rules.stops_early, -1, which).reshape(observed.shape)
        areas = found.parts.favoured_areas.reshape(*observed.shape, -1)
        stage = found.stage.reshape(observed.shape)
        for step, (wanted, seen) in enumerate(zip(which.T, observed.T, strict=True)):
            if self._focus and landed:
                self._focus.observe(audits, landed, step)
            while True:
                room = (wanted >= 0) & (self._launched[audits] < seen + rules.lookahead)
                room &= self.funded[audits]
                chosen, cost = index[wanted], costs[wanted]
                left = self._max_calls - self.calls[audits]
                for row in np.flatnonzero(room & (cost > left)).tolist():
                    self.funded[audits[row]] = False
                    part = _within(rules, orders[wanted[row]], int(left[row]))
                    room[row], cost[row] = bool(part.arms), _calls(rules, part)
                    chosen[row] = self.orders.setdefault(part, len(self.orders))
                if not room.any():
                    break
                going = audits[room]
                place = self._launched[going] - self.landed[going]
                self._in_flight[going, place] = chosen[room]
                if self._leaves.size:
                    self._leaves[going, place] = self._draw(
                        going, benign[wanted[room]], areas[room, step], stage[room, step]
                    )
                self._launched[going] += 1
                self.calls[going] += cost[room]

    def land(self) -> tuple[Ints, Ints, Ints | None, Ints]:
        """The audits with blocks in flight, their orders and leaves, and the count after each."""
        running = np.flatnonzero(self._launched > self.landed)
        counts = self.landed[running, None] + np.arange(1, self._rules.lookahead + 1)
        which = self._in_flight[running]
        self._in_flight[running], self.landed = 0, self._launched.copy()
        leaves = self._leaves[running] if self._leaves.size else None
        return running, which, leaves, np.minimum(counts, self._launched[running, None])

    def _draw(self, audits: Ints, benign: Ints, favoured: Flags, stage: Ints) -> Ints:
        pool, rng, leaves = self._source.pool, self._source.rng, self._leaves.shape[-1]
        uniform = np.ones((len(audits), len(pool.ids)))
        weights = self._focus.weights(audits, favoured, stage) if self._focus else uniform
        half = (leaves + rng.integers(2, size=len(audits))) // 2
        drawn = pool.draw(weights, np.where(benign < 0, half, benign), leaves, rng)
        if self._focus:
            for row in np.flatnonzero(self._focus.owing(audits)).tolist():
                due = np.array(
                    self._focus.due(audits[row], None if benign[row] < 0 else benign[row])
                )
                drawn[row] = np.where(due < 0, drawn[row], due)
            self._focus.launched(audits, drawn)
        return drawn


@cache
def _calls(rules: Rules, order: Order) -> int:
    return order.calls(rules.schedule)


@cache
def _within(rules: Rules, order: Order, calls: int) -> Order:
    """As much of a fan's block as these calls can finish, which may be nothing."""
    shorter = (replace(order, leaves=leaves) for leaves in range(rules.leaves - 1, 0, -1))
    return next((each for each in shorter if _calls(rules, each) <= calls), Order(()))


def _summary(
    found: list[Standings], calls: Ints, sample: Callable[[str, int], Sample | None]
) -> SimulatedAudits:
    rulings = [rule(each) for each in found]
    direction, bounded, level = (
        {
            name: np.concatenate([getattr(each[name], key) for each in found])
            for name in found[0].findings
        }
        for key in ("direction", "bounded", "level")
    )
    verdicts = np.concatenate([ruling.verdicts for ruling in rulings])
    settled = np.concatenate([ruling.settled for ruling in rulings])
    return SimulatedAudits(verdicts, calls, settled, direction, bounded, level, sample)
