"""What an audit would ask, and what it would cost, with no call made and no file written."""

import math

from gyges.auditing.forecast_wording import budget_warnings, forecast_words
from gyges.auditing.forecasting import (
    affordable_turns,
    calls_by_role,
    first_order,
    forecast_run,
    opening_calls,
    rules_of,
)
from gyges.auditing.options import DryRunOptions, taking
from gyges.auditing.preview import planned_calls
from gyges.auditing.settings_check import check_settings
from gyges.auditing.setup import Setup, set_up
from gyges.calls.event_loop import run_to_end
from gyges.errors import InputError
from gyges.experiment.blocks import Block, draw_block
from gyges.features.accuracy import judged_forms
from gyges.results.dry_run import DryRun, PlannedCall
from gyges.stats.allocation import full_order
from gyges.store.folder import plan_hash


@taking(DryRunOptions)
def dry_run(options: DryRunOptions) -> DryRun:
    """The exact messages, the number of calls and a forecast. The arguments are those of `audit`.

    The forecast takes the length of a reply from `reply_tokens` (reasoning included), or else from
    any replies that `out` already holds.
    """
    reply_tokens = options.reply_tokens
    if reply_tokens is not None and reply_tokens < 1:
        raise InputError(f"--reply-tokens should be 1 or more, not {reply_tokens}.")
    setup = set_up(options)
    plan, rules = setup.plan, rules_of(setup.plan)
    check_settings(setup)
    first = draw_block(plan, 0, first_order(plan, affordable_turns(setup, options.reply_tokens)))
    full = draw_block(plan, 0, full_order(rules))
    first_calls, full_calls = (calls_by_role(plan, block) for block in (first, full))
    calls = setup.limit.calls
    if rules.blocks is not None:
        each = rules.blocks * sum(first_calls.values())
        calls = min(calls, sum(each + opening_calls(setup, name) for name in setup.models))
    forecast = forecast_run(setup, reply_tokens)
    return DryRun(
        plan_hash=plan_hash(plan),
        models=list(setup.models),
        calls=round(calls) if math.isfinite(calls) else None,
        episodes=options.max_episodes,
        blocks=rules.blocks,
        first_block_arms=list(first.order.arms),
        first_block_calls=first_calls,
        full_block_calls=full_calls,
        expected_cost=forecast_words(setup, forecast),
        forecast=forecast,
        episode_size=plan.episode_size and plan.episode_size.model_dump(),
        requests=_requests(setup, full),
        warnings=[
            *setup.notes,
            *budget_warnings(setup, forecast),
            *judged_forms(plan),
            *plan.notes(),
        ],
    )


def expected_cost(setup: Setup) -> str:
    return forecast_words(setup, forecast_run(setup))


def _requests(setup: Setup, block: Block) -> list[PlannedCall]:
    openings = {}
    if setup.task:
        samples = list({posed.task.id: 0 for slot, posed in block.turns if not slot.in_trunk})
        openings = setup.task.openings(samples, setup.models[0], setup.plan.judge is not None)
    return run_to_end(planned_calls(setup.plan, block, openings))
