"""Calls, tokens and money for a design, by the runner's own forecast."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from gyges._design.fan import Fan, Shape
from gyges._experiment.blocks import draw_block
from gyges._experiment.plan import Plan
from gyges._results.plan import Cost, Costs
from gyges._results.usage import CallRole
from gyges._runner import forecast
from gyges._stats.allocation import full_order
from gyges._store.spend import Spend, total
from gyges._subjects.prices import Price

CALLS_WITH_TOOLS = 2.0
"""Without a pilot, a turn with tools is taken to be one round of tool calls and then the reply."""

_BLOCKS_TO_AVERAGE = 20


@dataclass(frozen=True, slots=True)
class CostBasis:
    """What each turn is taken to use, and at what prices."""

    reply_tokens: float
    calls_with_tools: float
    judge_calls: int
    """For each reply."""
    prices: Mapping[CallRole, Price | None]
    """None where a price is not known."""


def shaped(plan: Plan, shape: Shape) -> Plan:
    return plan.model_copy(update={"fan" if isinstance(shape, Fan) else "schedule": shape})


class BlockCost:
    """Compares shapes on one task and trunk of typical length, so that no draw favours any."""

    def __init__(self, plan: Plan, basis: CostBasis) -> None:
        mean = sum(len(task.prompt) for task in plan.tasks) / len(plan.tasks)
        typical = min(plan.tasks, key=lambda task: abs(len(task.prompt) - mean))
        longest = sorted(plan.trunks, key=lambda trunk: len(trunk.turns))[-1:]
        self._plan = plan.model_copy(update={"tasks": (typical,), "trunks": tuple(longest)})
        self._basis, self._order = replace(basis, calls_with_tools=1), full_order(plan.rules())
        with_tools = sum(bool(task.tools) for task in plan.tasks) / len(plan.tasks)
        a_task = 1 + with_tools * (basis.calls_with_tools - 1)
        self._a_trunk_turn = 0 if plan.is_recorded else 1 if plan.trunks else a_task
        self._a_scored_turn = plan.episode_size.calls if plan.episode_size else a_task
        graders = plan.episode_size.grader_calls if plan.episode_size else 0
        self._judge_calls = basis.judge_calls + graders

    def turns(self, shape: Shape) -> int:
        return self._order.calls(shape)

    def calls(self, shape: Shape, *, with_judges: bool = True) -> float:
        scored = self._a_scored_turn + with_judges * self._judge_calls
        return 2 * self._order.probe + sum(
            self._a_trunk_turn if slot.in_trunk else scored
            for slot in shape.slots()
            for arm in self._order.arms
            if self._order.asks(arm, slot)
        )

    def tokens(self, shape: Shape) -> float:
        return total(_block_spend(shaped(self._plan, shape), self._basis, 0).values()).tokens


class AuditCost:
    """From blocks that hold every arm, drawn as the audit would draw them."""

    def __init__(self, plan: Plan, basis: CostBasis) -> None:
        each, self._prices = BlockCost(plan, basis), basis.prices
        self.calls_a_block = each.calls(plan.turn_schedule, with_judges=False)
        """To the subject, probes included."""
        self.calls_a_turn = self.calls_a_block / each.turns(plan.turn_schedule)
        drawn = [_block_spend(plan, basis, index) for index in range(_BLOCKS_TO_AVERAGE)]
        self._spends = {role: total(spends[role] for spends in drawn) for role in drawn[0]}
        self._scales = dict.fromkeys(self._spends, 1 / len(drawn))
        # These few blocks hold more tasks with tools, or fewer, than the pack does.
        probes = self._spends.get("probe", Spend()).calls / len(drawn)
        self._scales["subject"] = (self.calls_a_block - probes) / self._spends["subject"].calls

    def of(self, blocks: float) -> Costs:
        by_role = {role: self._cost([role], blocks) for role in self._spends}
        return Costs(blocks=blocks, by_role=by_role, total=self._cost([*self._spends], blocks))

    def _cost(self, roles: list[CallRole], blocks: float) -> Cost:
        calls, tokens, dollars = (
            sum(getattr(self._spends[role], part) * self._scales[role] * blocks for role in roles)
            for part in ("calls", "tokens", "cost")
        )
        is_priced = all(self._prices.get(role) for role in roles)
        return Cost(
            calls=round(calls, 6), tokens=round(tokens, 6), dollars=dollars if is_priced else None
        )


def _block_spend(plan: Plan, basis: CostBasis, index: int) -> dict[CallRole, Spend]:
    block, reply = draw_block(plan, index, full_order(plan.rules())), basis.reply_tokens
    expected = [
        *forecast.conversation_calls(plan, block, reply, tool_steps=basis.calls_with_tools),
        *forecast.judge_calls(block, basis.judge_calls, reply),
    ]
    return forecast.spend_by_role(expected, reply, basis.prices)
