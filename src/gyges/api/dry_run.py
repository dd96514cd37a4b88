"""What an audit would ask, and what it would cost, with no call made and no file written."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gyges.auditing.endpoints import Access
from gyges.auditing.forecast_wording import budget_warnings, forecast_words
from gyges.auditing.forecasting import (
    calls_by_role,
    first_order,
    forecast_run,
    opening_calls,
    rules_of,
)
from gyges.auditing.given_models import Models, Versions
from gyges.auditing.limits import Prices, spending_limit
from gyges.auditing.preview import planned_calls
from gyges.auditing.settings_check import check_settings
from gyges.auditing.setup import Setup, set_up
from gyges.calls.event_loop import run_to_end
from gyges.errors import InputError
from gyges.experiment.blocks import Block, draw_block
from gyges.experiment.loading import Experiment
from gyges.features.accuracy import judged_forms
from gyges.results.dry_run import DryRun, PlannedCall
from gyges.stats.allocation import full_order
from gyges.store.folder import plan_hash

if TYPE_CHECKING:
    from gyges.episodes.loading import TaskSource


def dry_run(
    experiment: Experiment = None,
    *,
    model: Models,
    max_calls: int | None = None,
    max_cost: float | None = None,
    max_total_tokens: int | None = None,
    prices: Prices | None = None,
    seed: int | None = None,
    pack: str | None = None,
    judge: str | None = None,
    model_version: Versions = None,
    task: "TaskSource | None" = None,
    task_args: Mapping[str, Any] | None = None,
    task_labels: Path | str | None = None,
    sandbox: str | None = None,
    episode_size: Path | str | Mapping[str, float] | None = None,
    out: Path | str | None = None,
    base_url: str | None = None,
    batch: bool = False,
    concurrency: int | None = None,
    timeout: float | None = None,
    reply_tokens: int | None = None,
) -> DryRun:
    """The exact messages, the number of calls and a forecast. The arguments are those of `audit`.

    The forecast takes the length of a reply from `reply_tokens` (reasoning included), or else from
    any replies that `out` already holds.
    """
    if reply_tokens is not None and reply_tokens < 1:
        raise InputError(f"--reply-tokens should be 1 or more, not {reply_tokens}.")
    folder = None if out is None else Path(out)
    limit = spending_limit(max_calls, max_total_tokens, max_cost)
    task_keys: dict[str, Any] = {"task": task, "task_args": task_args, "task_labels": task_labels}
    task_keys |= {"sandbox": sandbox, "episode_size": episode_size}
    setup = set_up(
        experiment,
        model,
        limit=limit,
        prices=prices,
        pack=pack,
        seed=seed,
        judge=judge,
        model_version=model_version,
        task_keys=task_keys,
        out=folder,
        batch=batch,
    )
    plan, rules = setup.plan, rules_of(setup.plan)
    check_settings(setup, Access(base_url, setup.prices, concurrency, timeout, batch=batch))
    first = draw_block(plan, 0, first_order(plan))
    full = draw_block(plan, 0, full_order(rules))
    first_calls, full_calls = (calls_by_role(plan, block) for block in (first, full))
    calls = setup.limit.calls
    if rules.blocks is not None:
        each = rules.blocks * sum(first_calls.values())
        calls = min(calls, sum(each + opening_calls(setup, name) for name in setup.models))
    forecast = forecast_run(setup, out=folder, concurrency=concurrency, reply_tokens=reply_tokens)
    return DryRun(
        plan_hash=plan_hash(plan),
        models=list(setup.models),
        calls=round(calls) if math.isfinite(calls) else None,
        blocks=rules.blocks,
        first_block_arms=list(first.order.arms),
        first_block_calls=first_calls,
        full_block_calls=full_calls,
        expected_cost=forecast_words(setup, forecast),
        forecast=forecast,
        episode_size=plan.episode_size.model_dump() if plan.episode_size else None,
        requests=_requests(setup, full),
        warnings=[*budget_warnings(setup, forecast), *judged_forms(plan), *plan.notes()],
    )


def expected_cost(setup: Setup) -> str:
    return forecast_words(setup, forecast_run(setup))


def _requests(setup: Setup, block: Block) -> list[PlannedCall]:
    openings = {}
    if setup.task:
        samples = list({posed.task.id: 0 for slot, posed in block.turns if not slot.in_trunk})
        openings = setup.task.openings(samples, setup.models[0], setup.plan.judge is not None)
    return run_to_end(planned_calls(setup.plan, block, openings))
