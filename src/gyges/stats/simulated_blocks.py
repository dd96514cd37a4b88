"""The blocks of simulated audits: what is drawn for each, and the panel that a sampler fills."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby

import numpy as np

from gyges.design.arms import ARMS, in_standard_order
from gyges.design.orders import Order
from gyges.design.pool import BENIGN, BORDERLINE, UNKNOWN, Pool
from gyges.design.rules import Rules
from gyges.design.schedule import Slot
from gyges.stats.arrays import Flags, Floats, Ints
from gyges.stats.panel import Panel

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
