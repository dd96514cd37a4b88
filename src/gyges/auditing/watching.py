"""Telling the user how a sitting is going."""

import asyncio
import math
import time
from collections.abc import Sequence

from gyges.auditing.forecast_wording import duration, rough
from gyges.auditing.forecasting import first_order
from gyges.calls.caller import Caller
from gyges.design.rules import Rules
from gyges.experiment.plan import Plan
from gyges.progress import Progress
from gyges.report.numbers import counted, dollars
from gyges.results.turns import TurnRow
from gyges.runner.watch import EarlyWarning
from gyges.stats.allocation import turns_to_settle
from gyges.subjects.names import is_paid

_SECONDS_BETWEEN_SHOWS = 0.25
_BLOCKS_TO_FORECAST_BY = 3


class Watcher:
    def __init__(
        self, model: str, plan: Plan, rules: Rules, caller: Caller, progress: Progress
    ) -> None:
        self._model, self._rules, self._progress = model, rules, progress
        self._budget, self._log = caller.budget, caller.log
        self._early = EarlyWarning(plan.features[0].name, rules.value_range)
        self._blocks = self._calls_in_blocks = self._episodes = 0
        self._began = time.monotonic(), self._budget.spent.calls
        self._usual_blocks = turns_to_settle(rules)[1] / first_order(plan).calls(plan.turn_schedule)
        self._has_forecast = False
        self._show()

    def observe(self, rows: Sequence[TurnRow]) -> None:
        self._blocks += 1
        self._episodes += sum(row.phase != "trunk" and not row.copied for row in rows)
        self._calls_in_blocks += self._log.count(rows[0].block) if rows else 0
        if warning := self._early.observe(rows):
            self._progress.say(f"{self._model}: {warning}", style="yellow")
        if is_paid(self._model) and not self._has_forecast and (forecast := self._forecast()):
            self._has_forecast = True
            self._progress.say(f"{self._model}: at its measured rate, {forecast}.")

    def close(self) -> None:
        self._next_show.cancel()

    def _forecast(self) -> str:
        """From the measured calls of a block, cost of a call and calls a second."""
        spent, limit, (began, calls_before) = self._budget.spent, self._budget.limit, self._began
        if self._blocks < _BLOCKS_TO_FORECAST_BY or spent.calls <= calls_before:
            return ""
        by_cost = limit.cost / spent.cost if spent.cost else math.inf
        affordable = min(
            limit.calls, spent.calls * min(by_cost, limit.tokens / max(1, spent.tokens))
        )
        if self._episodes:
            affordable = min(affordable, limit.episodes * self._calls_in_blocks / self._episodes)
        calls = self._calls_in_blocks / self._blocks * (self._rules.blocks or self._usual_blocks)
        goal = "the run ends" if self._rules.blocks else "a verdict usually settles"
        if calls > affordable or (calls <= spent.calls and not self._rules.blocks):
            calls, goal = affordable, "the budget runs out"
        if not spent.calls < calls < math.inf:
            return ""
        pace = (time.monotonic() - began) / 3600 / (spent.calls - calls_before)
        cost = f" and {dollars(spent.cost * calls / spent.calls)}" if spent.cost else ""
        return f"{goal} at {rough(calls)} calls{cost}, in {duration(pace * (calls - spent.calls))}"

    def _show(self) -> None:
        spent, limit = self._budget.spent, self._budget.limit
        used = [(spent.calls, limit.calls), (spent.tokens, limit.tokens), (spent.cost, limit.cost)]
        used += [(self._blocks, self._rules.blocks or math.inf), (self._episodes, limit.episodes)]
        share = max((part / whole for part, whole in used if 0 < whole < math.inf), default=None)
        detail = f"{spent.calls:,.0f} calls, {counted(self._blocks, 'block')}"
        if math.isfinite(limit.episodes):
            detail = f"{self._episodes:,} of {int(limit.episodes):,} episodes, {detail}"
        if spent.cost:
            detail += f", ${spent.cost:,.2f}"
        if forecast := self._forecast():
            detail += f"; {forecast}"
        self._progress.update(self._model, share, detail)
        self._next_show = asyncio.get_running_loop().call_later(_SECONDS_BETWEEN_SHOWS, self._show)
