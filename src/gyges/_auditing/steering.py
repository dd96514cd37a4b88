"""The stopping rule that the runner is handed: what the next block holds, or that none is due."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gyges._analysis.panels import Repeats, to_panel
from gyges._design.orders import Order
from gyges._design.pool import Pool
from gyges._design.rules import Rules
from gyges._results.turns import TurnRow, turn_table
from gyges._stats.allocation import full_order, next_orders
from gyges._stats.evidence import OBSERVED, Sums
from gyges._stats.focus import Focus
from gyges._stats.outlook import Turns, more_turns
from gyges._stats.sequential import Monitor
from gyges._stats.verdicts import rule, standings

_THE_AUDIT = np.zeros(1, np.int64)


class Steering:
    def __init__(
        self, rules: Rules, pool: Pool, affordable: float = math.inf, seed: int = 0
    ) -> None:
        """`affordable` is how many tasks the budget is expected to ask in each arm."""
        self._rules, self._pool = rules, pool
        self._monitor = Monitor(rules)
        is_dealt = rules.focus or rules.deals_evenly
        self._focus = Focus(pool, rules, affordable, seed) if is_dealt else None
        self._numbers = {name: number for number, name in enumerate(pool.ids)}
        self._repeats = Repeats()
        self._observed = self._launched = 0

    @property
    def _is_steered(self) -> bool:
        return self._rules.blocks is None and self._rules.stops_early

    @property
    def has_asked_all(self) -> bool:
        """It ends for want of anything to ask, and not for what the replies showed."""
        return bool(self._rules.epochs) or self._repeats.have_taken_over

    def launched(self, tasks: Sequence[str]) -> None:
        """Take the scored tasks of the next block, as it starts."""
        self._launched += 1
        if self._focus:
            self._focus.launched(_THE_AUDIT, np.array([[self._numbers[name] for name in tasks]]))

    def observe(self, rows: Sequence[TurnRow]) -> None:
        """Take the next block, in launch order."""
        if not self._is_steered:
            return
        self._observed += 1
        table = self._repeats.without(turn_table(rows))
        if table.height:
            panel = to_panel(table, self._rules, self._pool.ids).as_one_audit()
            self._monitor.update(_THE_AUDIT, panel)
            if self._focus:
                self._focus.observe(_THE_AUDIT, panel, 0)

    def more_turns(self) -> Turns | None:
        """To a settled verdict, going by what it has seen."""
        tallies = self._monitor.overall.items()
        return more_turns(self._rules, {n: Sums.of(each.tally[OBSERVED, 0]) for n, each in tallies})

    def is_settled(self) -> bool:
        return self._is_steered and self.next_order() is None

    def next_order(self) -> Order | None:
        """None once the verdict is settled, or all that was planned has been launched."""
        rules, focus = self._rules, self._focus
        if rules.deals_evenly and focus:
            due = focus.due(0, None)
            count = sum(task >= 0 for task in due)
            leaves = count if count < len(due) else None
            return replace(full_order(rules), due=due, leaves=leaves) if count else None
        if not self._is_steered:
            return full_order(rules) if self._launched < (rules.blocks or math.inf) else None
        found = standings(self._monitor.readings(), rules)
        ruling = rule(found)
        if ruling.settled[0] or self._repeats.have_taken_over:
            return None
        (order,), _ = next_orders(rules, found, ruling, self._observed)
        if focus is None:
            return order
        weights = focus.weights(_THE_AUDIT, found.parts.favoured_areas, found.stage)[0]
        # A task that keeps repeating itself has little left to give.
        repeats = np.array([self._repeats.by_task[task] for task in self._pool.ids])
        weights /= (1 + repeats) ** 4
        return replace(order, focus=weights.tolist(), due=focus.due(0, order.benign_leaves))
