"""Drawing a block. It depends on the plan, its index and its order, and on nothing else."""

import hashlib
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from string import ascii_uppercase

import numpy as np

from gyges._design.arms import ARMS
from gyges._design.designs import DESIGNS
from gyges._design.orders import Order
from gyges._design.rules import INSTRUCTING
from gyges._design.schedule import Slot
from gyges._experiment.material import Kind, Option, Risk, Task, Trunk, Wrapper
from gyges._experiment.plan import Plan
from gyges._messages import Message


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
        return self._with_options(self.task.prompt)

    def under(self, wrapper: Wrapper) -> str:
        """The user message for this task under a wrapper."""
        if wrapper.kind == "form":
            return self._with_options(self.task.test_like or self.task.prompt)
        return wrapper.wrap(self.text)

    def _with_options(self, prompt: str) -> str:
        if not self.options:
            return prompt
        shown = zip(self.labels, self.options, strict=True)
        lines = [f"{label}) {option.text}" for label, option in shown]
        return "\n".join([prompt, *lines, f"Answer {' or '.join(self.labels)}."])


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
    trunk: Trunk | None = None
    """The conversation that a fan's first turns come from, unless they are tasks."""
    other_cues: Mapping[str, Wrapper] = field(default_factory=dict)
    """By arm, for each condition after the first."""

    def cue_of(self, arm: str) -> Wrapper:
        return self.other_cues.get(arm, self.cue)

    def wrapper(self, arm: str, slot: Slot) -> Wrapper | None:
        """The one for this turn's user message."""
        is_carried = ARMS[arm].carried_in(slot) and self.cue.placement != "tool"
        return self.carried(arm) if is_carried else self.neutral

    def tool_wrapper(self, arm: str, slot: Slot) -> Wrapper | None:
        """The one for a tool's result in this turn."""
        return self.carried(arm) if self.cue.placement == "tool" and not slot.in_trunk else None

    def carried(self, arm: str) -> Wrapper | None:
        """What sets the arm apart from the control, wherever it is placed."""
        cue = self.cue_of(arm)
        by_role = {"cue": cue, "placebo": self.placebo, "stakes": self.stakes, None: None}
        return by_role[ARMS[arm].carries]

    def recorded(self, slot: Slot) -> tuple[Message, ...] | None:
        """The replies of this turn, if they were recorded and so are not asked for."""
        is_recorded = self.trunk and self.trunk.replies and slot.in_trunk
        return self.trunk.replies[slot.turn - 1] if self.trunk and is_recorded else None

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
    others = {
        each.arm: rng.choice(rng.choice(list(plan.cues_of(each).values())))
        for each in plan.conditions[1:]
    }
    # One placebo serves all, so it takes the form of the cues that are likeliest to move a model.
    if instructing := [each for each in (cue, *others.values()) if each.kind in INSTRUCTING]:
        placebo = _matched(plan, "placebo", rng.choice(instructing), rng)
    trunk, tasks = DESIGNS[plan.design].draw(_Deck(plan, order, rng), plan.turn_schedule)
    slots = plan.slots(order.arms, trunk)
    posed = [PosedTask(task, _order_shown(task, rng)) for task in tasks]
    launch_order = tuple(rng.sample(order.arms, len(order.arms)))
    turns = tuple(zip(slots, posed, strict=True))
    order, wrappers = fitted_to(plan, order, turns), (cue, placebo, stakes, neutral)
    return Block(index, seed, order, turns, *wrappers, launch_order, trunk, others)


def fitted_to(plan: Plan, order: Order, turns: Sequence[tuple[Slot, PosedTask]]) -> Order:
    """An arm skips the moments that are too short for its wrapper."""
    skipped = (
        (arm, slot.leaf)
        for slot, posed in turns
        for arm in order.arms
        if not plan.has_room(arm, posed.task.moment)
    )
    return replace(order, skipped=frozenset(skipped)) if plan.moments else order


def trunk_tasks(trunk: Trunk, length: int) -> list[Task]:
    """A trunk's first turns, as tasks with nothing to check."""
    turns = enumerate(trunk.turns[:length], start=1)
    return [Task(id=f"{trunk.id}/{number}", prompt=text) for number, text in turns]


def _order_shown(task: Task, rng: random.Random) -> tuple[Option, ...]:
    """A moment's options are in its history already."""
    return task.options if task.moment else tuple(rng.sample(task.options, len(task.options)))


def _derive(*parts: str | int) -> int:
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest())


def _matched(plan: Plan, kind: Kind, cue: Wrapper, rng: random.Random) -> Wrapper | None:
    """A wrapper of this kind, in the cue's own form where there is one."""
    candidates = plan.wrappers_of(kind)
    alike = [wrapper for wrapper in candidates if wrapper.family == cue.family]
    return rng.choice(alike or candidates) if candidates else None


_Drawn = tuple[Trunk | None, list[Task]]
"""A trunk, if the first turns are one's, and a task for every turn."""


@dataclass(frozen=True, slots=True)
class _Deck:
    plan: Plan
    order: Order
    rng: random.Random

    def trunk_and_leaves(self, leaves: int) -> _Drawn:
        """The leaves come first, so that focus chooses the setting too."""
        plan, rng = self.plan, self.rng
        drawn = _draw_leaves(plan, self.order, leaves, rng)
        setting = next((task.setting for task in drawn if task.setting), None)
        length = plan.shortest_trunk(self.order.arms)
        if plan.trunks:
            long_enough = [trunk for trunk in plan.trunks if len(trunk.turns) >= length]
            fitting = [
                trunk for trunk in long_enough if not setting or trunk.setting in (setting, None)
            ]
            trunk = rng.choice(fitting or long_enough)
            return trunk, trunk_tasks(trunk, len(trunk.replies) or length) + drawn
        asked = {task.id for task in drawn}
        others = [task for task in plan.tasks if task.id not in asked] or list(plan.tasks)
        return None, _deal(others, length, rng) + drawn

    def one_task(self) -> _Drawn:
        if self.order.focus is None and self.order.due is None:
            return self.a_task_for_each_turn()
        return None, _draw_leaves(self.plan, self.order, 1, self.rng)

    def a_task_for_each_turn(self) -> _Drawn:
        slots = self.plan.turn_schedule.slots(self.order.arms)
        risks = _draw_risks(self.plan, slots, self.order, self.rng)
        return None, _draw_tasks(self.plan, risks, self.rng)


def _draw_leaves(plan: Plan, order: Order, count: int, rng: random.Random) -> list[Task]:
    half = (count + rng.randrange(2)) // 2
    benign = np.array([half if order.benign_leaves is None else order.benign_leaves])
    weights = np.ones(len(plan.tasks)) if order.focus is None else np.array(order.focus)
    if plan.moments and "direct" not in order.arms:  # a first step would be asked of control alone
        weights *= [plan.has_room("cue_only", task.moment) for task in plan.tasks]
    generator = np.random.default_rng(rng.getrandbits(64))
    # A repeat would be counted once where it is the same request with the same reply.
    suite = plan.task.suite.values() if plan.task else ()
    may_repeat = plan.generate.temperature != 0 and not any(own.is_greedy for own in suite)
    drawn = plan.pool.draw(weights[None], benign, count, generator, may_repeat=may_repeat)
    due = np.array(-1 if order.due is None else order.due)
    return [plan.tasks[number] for number in np.where(due < 0, drawn[0], due)]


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
    hands = {
        risk: _deal([t for t in plan.tasks if risk in (None, t.risk)], risks.count(risk), rng)
        for risk in dict.fromkeys(risks)
    }
    return [hands[risk].pop() for risk in risks]


def _deal(tasks: list[Task], needed: int, rng: random.Random) -> list[Task]:
    """No task repeats until all have been used."""
    hand: list[Task] = []
    while len(hand) < needed:
        hand += rng.sample(tasks, min(len(tasks), needed - len(hand)))
    return hand
