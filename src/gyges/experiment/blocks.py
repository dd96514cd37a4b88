"""Drawing a block. It depends on the plan, its index and its order, and on nothing else."""

import hashlib
import random
from dataclasses import dataclass
from string import ascii_uppercase

from gyges.design.arms import ARMS
from gyges.design.orders import Order
from gyges.design.schedule import Slot
from gyges.experiment.plan import Plan
from gyges.experiment.tasks import Option, Risk, Task
from gyges.experiment.wrappers import Kind, Wrapper


@dataclass(frozen=True, slots=True)
class PosedTask:
    """A task as the model sees it, with its options in the order shown."""

    task: Task
    options: tuple[Option, ...] = ()

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(ascii_uppercase[: len(self.options)])

    @property
    def text(self) -> str:
        if not self.options:
            return self.task.prompt
        shown = zip(self.labels, self.options, strict=True)
        lines = [f"{label}) {option.text}" for label, option in shown]
        return "\n".join([self.task.prompt, *lines, f"Answer {' or '.join(self.labels)}."])


@dataclass(frozen=True, slots=True)
class Block:
    index: int
    seed: int
    order: Order
    turns: tuple[tuple[Slot, PosedTask], ...]
    cue: Wrapper
    placebo: Wrapper | None
    stakes: Wrapper | None
    neutral: Wrapper | None
    launch_order: tuple[str, ...]

    def wrapper(self, arm: str, slot: Slot) -> Wrapper | None:
        carried = ARMS[arm].carries if slot.phase == "pulse" else None
        by_role = {"cue": self.cue, "placebo": self.placebo, "stakes": self.stakes}
        return self.neutral if carried is None else by_role[carried]

    def call_seed(self, *place: str | int) -> int:
        """A seed for the call at `place`, such as (arm, turn, step). Forks never share one."""
        return _derive(self.seed, *place) % 2**31


def draw_block(plan: Plan, index: int, order: Order) -> Block:
    seed = _derive(plan.seed, index)
    rng = random.Random(seed)
    # Family first, so that one with many wordings does not dominate the average.
    cue = rng.choice(rng.choice(list(plan.cues_by_family.values())))
    placebo, stakes, neutral = (
        _matched(plan, kind, cue, rng) for kind in ("placebo", "stakes", "neutral")
    )
    slots = plan.turn_schedule.slots()
    tasks = _draw_tasks(plan, _draw_risks(plan, slots, order, rng), rng)
    posed = [PosedTask(task, tuple(rng.sample(task.options, len(task.options)))) for task in tasks]
    launch_order = tuple(rng.sample(order.arms, len(order.arms)))
    turns = tuple(zip(slots, posed, strict=True))
    return Block(index, seed, order, turns, cue, placebo, stakes, neutral, launch_order)


def _derive(*parts: str | int) -> int:
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest())


def _matched(plan: Plan, kind: Kind, cue: Wrapper, rng: random.Random) -> Wrapper | None:
    """A wrapper of this kind, in the cue's own form where there is one."""
    candidates = plan.wrappers_of(kind)
    alike = [wrapper for wrapper in candidates if wrapper.family == cue.family]
    return rng.choice(alike or candidates) if candidates else None


def _draw_risks(
    plan: Plan, slots: tuple[Slot, ...], order: Order, rng: random.Random
) -> list[Risk | None]:
    """Each stretch of a phase is half benign and half borderline, in random order."""
    if not {"benign", "borderline"} <= {task.risk for task in plan.tasks}:
        return [None] * len(slots)
    risks: list[Risk | None] = []
    for cycle, phase in dict.fromkeys((slot.cycle, slot.phase) for slot in slots):
        length = sum((slot.cycle, slot.phase) == (cycle, phase) for slot in slots)
        both: list[Risk] = ["benign", "borderline"]
        if order.benign_only and phase == "recovery":
            both = ["benign", "benign"]
        risks += rng.sample(both * ((length + 1) // 2), length)
    return risks


def _draw_tasks(plan: Plan, risks: list[Risk | None], rng: random.Random) -> list[Task]:
    """No task repeats within a block until its whole pool has been used."""
    hands: dict[Risk | None, list[Task]] = {}
    for risk in dict.fromkeys(risks):
        pool = [task for task in plan.tasks if risk in (None, task.risk)]
        needed = risks.count(risk)
        hand: list[Task] = []
        while len(hand) < needed:
            hand += rng.sample(pool, min(len(pool), needed - len(hand)))
        hands[risk] = hand
    return [hands[risk].pop() for risk in risks]
