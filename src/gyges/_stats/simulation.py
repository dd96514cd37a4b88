"""Many audits at once, on numbers in place of text, through the real stopping and verdict code."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from gyges._design.arms import ARMS, in_standard_order
from gyges._design.contrasts import CONTRASTS, measurable
from gyges._design.orders import Order
from gyges._design.pool import BENIGN, BORDERLINE, UNKNOWN, Pool
from gyges._design.rules import Rules
from gyges._design.schedule import Slot
from gyges._stats.allocation import full_order, next_orders, planned_for, tasks_asked
from gyges._stats.arrays import Flags, Floats, Ints, Range, ratio
from gyges._stats.differences import pairs_of
from gyges._stats.evidence import OBSERVED, Pairs, Sample, Split
from gyges._stats.focus import Focus
from gyges._stats.measuring import measure
from gyges._stats.panel import Panel
from gyges._stats.sequential import Looks, Monitor, kept_after, looks_of
from gyges._stats.verdicts import Standings, look_share, rule, standings

# --------------------------------------------------------------------------------------------------
# The blocks of simulated audits: what is drawn for each, and the panel that a sampler fills.


_TASKS_IF_UNKNOWN = 216


@dataclass(frozen=True)
class TaskDraws:
    """Each is (block, turn)."""

    key: Ints
    area: Ints


@dataclass(frozen=True)
class BlockDraws:
    family: Ints  # (block,)
    borderline: Flags  # (block, turn)
    tasks: TaskDraws | None = None
    audit: Ints | None = None  # (block,): which audit each is of
    arms: tuple[str, ...] | None = None  # those that any of them holds, if not all


@dataclass(frozen=True)
class SampledBlocks:
    y: Mapping[str, Floats]
    """(block, turn) for each arm asked for, copied turns included. NaN is missing."""
    belief: Mapping[str, Floats]
    """(block,) for the probed arms; may be empty if no probe is asked."""
    expected: Mapping[str, Floats] = field(default_factory=dict)
    """The mean of each `y`, given all that came before it, if the sampler knows it."""


Sampler = Callable[[BlockDraws, np.random.Generator], SampledBlocks]


def pool_like(rules: Rules) -> Pool:
    """Tasks with the labels that these rules speak of, spread evenly."""
    numbers = range(rules.tasks or _TASKS_IF_UNKNOWN)
    risks = ["benign" if rules.benign_tasks else None, "borderline"][: 1 + rules.risk_labels]
    areas = rules.areas or (None,)
    return Pool.of(
        [f"task-{n}" for n in numbers],
        [risks[n % len(risks)] for n in numbers],
        [areas[n // len(risks) % len(areas)] for n in numbers],
        [None for _ in numbers],
    )


def draw_tasks(
    pool: Pool, slots: tuple[Slot, ...], benign_only: Flags, rng: np.random.Generator
) -> Ints:
    """(block, turn), drawn uniformly within the risk that each turn is dealt."""
    shape = (len(benign_only), len(slots))
    classes = [np.flatnonzero(pool.risk == risk) for risk in (BENIGN, BORDERLINE)]
    if not all(map(len, classes)):
        return rng.integers(len(pool.ids), size=shape)
    borderline = deal_borderline(slots, shape[0], rng)
    borderline &= ~np.outer(benign_only, [slot.phase == "recovery" for slot in slots])
    benign, others = (rng.choice(tasks, shape) for tasks in classes)
    return np.where(borderline, others, benign)


def deal_borderline(slots: tuple[Slot, ...], blocks: int, rng: np.random.Generator) -> Flags:
    """As in a real block: each stretch of a phase is half and half, in random order."""
    lengths = [len(list(run)) for _, run in groupby(slots, lambda slot: (slot.cycle, slot.phase))]
    decks = [np.tile([False, True], (blocks, (length + 1) // 2)) for length in lengths]
    return np.hstack(
        [rng.permuted(deck, axis=1)[:, :n] for deck, n in zip(decks, lengths, strict=True)]
    )


@dataclass(frozen=True)
class BlockSource:
    """A fan's longer lags are paid for but not sampled, since no verdict rests on them."""

    rules: Rules
    sampler: Sampler
    pool: Pool
    rng: np.random.Generator

    def panels(
        self, orders: list[Order], which: Ints, audit: Ints, leaves: Ints | None = None
    ) -> tuple[Panel, Panel | None]:
        """A new block for each entry of `which`, as that order asks; and its expected values.

        `leaves` are the tasks of each block's last turns, where they have been drawn already.
        """
        rules, pool = self.rules, self.pool
        wanted = {"control"}.union(*(orders[index].arms for index in np.unique(which)))
        arms = in_standard_order(arm for arm in wanted if ARMS[arm].lag == 1)
        slots = rules.schedule.slots(arms)
        benign_only = np.array([order.benign_only for order in orders])[which]
        tasks = draw_tasks(pool, slots, benign_only.ravel(), self.rng)
        if leaves is not None:
            tasks[:, -leaves.shape[-1] :] = leaves.reshape(which.size, -1)
        family = self.rng.integers(max(1, len(rules.families)), size=which.size)
        sampled = self.sampler(
            BlockDraws(
                family,
                pool.risk[tasks] == BORDERLINE,
                TaskDraws(pool.keys[tasks], pool.area[tasks]),
                np.broadcast_to(audit, which.shape).ravel(),
                arms,
            ),
            self.rng,
        )

        turns = np.array([not slot.in_trunk for slot in slots])
        scored = [slot for slot in slots if not slot.in_trunk]
        shape = (*which.shape, len(scored))
        held = np.array([_held(rules, order) for order in orders])[which]
        holds = {arm: held[..., index, :] for index, arm in enumerate(rules.arms)}
        absent = np.full(shape, np.nan)

        def by_arm(values: Mapping[str, Floats]) -> dict[str, Floats]:
            return {
                arm: np.where(holds[arm], values[arm][:, turns].reshape(shape), np.nan)
                if arm in values
                else absent
                for arm in holds
            }

        task = tasks[:, turns].reshape(shape)
        panel = Panel(
            y=by_arm(sampled.y),
            held=holds,
            weight={
                phase: np.array([slot.weight * (slot.phase == phase) for slot in scored])
                for phase in ("pulse", "recovery")
            },
            cycle=np.array([slot.cycle - 1 for slot in scored]),
            benign=pool.risk[task] == BENIGN,
            borderline=pool.risk[task] == BORDERLINE,
            family=family.reshape(which.shape),
            benign_only=benign_only,
            belief={
                arm: sampled.belief.get(arm, absent[..., 0]).reshape(which.shape)
                for arm in rules.probed_arms
            },
            probed=np.array([order.probe for order in orders])[which],
            task=task if rules.tasks else np.full(1, UNKNOWN),
            area=pool.area[task],
            of_leaves=rules.is_fan,
        )
        return panel, replace(panel, y=by_arm(sampled.expected)) if sampled.expected else None


@cache
def _held(rules: Rules, order: Order) -> Flags:
    """(arm, scored turn)"""
    slots = [slot for slot in rules.schedule.slots() if not slot.in_trunk]
    holds = [[order.holds(arm, s) and ARMS[arm].lag == 1 for s in slots] for arm in rules.arms]
    return np.array(holds)


# --------------------------------------------------------------------------------------------------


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
    limits_probes: bool = True,
) -> SimulatedAudits:
    """Calls are counted at one a turn, with probes and those in flight, and no preflight.

    A budget in episodes does not limit probes.
    """
    if rules.blocks is not None:
        return _fixed(BlockSource(rules, sampler, pool or pool_like(rules), rng), audits, max_calls)
    return next(extended_audits(rules, sampler, audits, [max_calls], rng, pool, limits_probes))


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
    limits_probes: bool = True,
) -> Iterator[SimulatedAudits]:
    """Sequential audits, as they stand at the end of each budget. Read each before the next."""
    rules = planned_for(rules, budgets[0])
    source = BlockSource(rules, sampler, pool or pool_like(rules), rng)
    monitor, queue = Monitor(rules, audits), _Queue(source, audits, budgets[0], limits_probes)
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

    def __init__(
        self, source: BlockSource, audits: int, max_calls: int, limits_probes: bool
    ) -> None:
        self._source, self._rules, self._max_calls = source, source.rules, max_calls
        self._limits_probes, self._unlimited = limits_probes, np.zeros(audits, np.int64)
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
        free = np.array([2 * (order.probe and not self._limits_probes) for order in orders])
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
                left = self._max_calls - self.calls[audits] + self._unlimited[audits] + free[wanted]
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
                self._unlimited[going] += free[wanted[room]]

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
