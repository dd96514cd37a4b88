"""Run, analyse and report an audit; or show what it would ask and cost, with no call made."""

import math
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from gyges._auditing.endpoints import (
    address_of,
    check_addresses,
    is_endless_if_free,
    load_keys,
    require_budget,
)
from gyges._auditing.forecast import (
    affordable_turns,
    budget_warnings,
    calls_by_role,
    first_order,
    forecast_run,
    forecast_words,
    in_few_rounds,
    opening_calls,
    reach_of,
    rules_of,
)
from gyges._auditing.labelling import with_model_labels
from gyges._auditing.moment_search import set_up_audit
from gyges._auditing.options import AuditOptions, DryRunOptions, files_among, taking
from gyges._auditing.scoring import revise_features
from gyges._auditing.setup import Setup, check_settings
from gyges._auditing.sitting import Job, run_jobs
from gyges._errors import GygesError, InputError, RunError
from gyges._experiment.amending import UNTIL_THE_BUDGET_ENDS
from gyges._experiment.blocks import Block, PosedTask, draw_block, fitted_to
from gyges._experiment.material import Moment, Task
from gyges._experiment.plan import Plan
from gyges._features.accuracy import judged_forms
from gyges._messages import Message, Reply, Request, ToolCall
from gyges._progress import Progress
from gyges._report.audit_line import AuditLine
from gyges._report.size_gate import gate_effects
from gyges._results.result import Result
from gyges._results.usage import CallRole, DryRun, PlannedCall, PlannedMessage, PlannedMoment
from gyges._runner.budget import share_out
from gyges._runner.concurrency import run_to_end
from gyges._runner.delivery import Step
from gyges._runner.forking import play_block
from gyges._runner.leaves import Leaf, PlayedTurn, spliced, wrapped
from gyges._stats.allocation import full_order
from gyges._store import spend
from gyges._store.block_log import BlockLog, turn_place
from gyges._store.database import read_store
from gyges._store.folder import RunFolder, is_run_folder, open_run, plan_hash
from gyges._store.spend import Spend
from gyges._subjects.quirks import is_paid

# --------------------------------------------------------------------------------------------------
# Run, score, analyse and report an audit.


@taking(AuditOptions)
def audit(options: AuditOptions) -> Result:
    """Audit one or more models, and write the result and report into `out`.

    The same call again resumes, and a larger budget extends. It works inside a running event loop.

    Raises:
        InputError: The arguments are wrong, or `out` holds a different experiment.
        RunError: It could not finish. What was paid for is kept.
        GateError: It failed `fail_above`. Everything is written, and the error has the `result`.
    """
    setup, out = set_up_audit(options, _check_before_paying), Path(options.out)
    setup = in_few_rounds(with_model_labels(setup, _check_before_paying))
    _check_before_paying(setup)
    with open_run(out, setup.plan, setup.models, setup.command(), setup.sources()) as folder:
        folder.update(files=tuple(map(os.path.abspath, files_among(vars(options)))))
        revise_features(folder)
        try:
            with Progress(quiet=options.quiet) as progress:
                for note in setup.notes:
                    progress.say(note)
                if any(map(is_paid, setup.every_model)) and not options.cancel_batches:
                    _say_forecast(setup, progress)
                _spend_budget(folder, setup, progress)
        except (RunError, KeyboardInterrupt):
            with suppress(GygesError):  # the first failure is the one to report
                if folder.models_with_replies():
                    _analyze_and_publish(folder.path)
            raise
        result = _analyze_and_publish(folder.path)
    gate_effects(result, options.fail_above)
    return result


def _check_before_paying(setup: Setup) -> None:
    options, limit, out = setup.options, setup.limit, setup.out
    assert out is not None
    require_budget(() if setup.plan.epochs else setup.every_model, limit, has_episodes=True)
    if (
        setup.plan.stopping == UNTIL_THE_BUDGET_ENDS
        and is_endless_if_free(limit)
        and not any(map(is_paid, setup.every_model))
    ):
        raise InputError(
            "--shared-draws runs until the budget ends. Give one with --max-calls or "
            "--max-episodes."
        )
    if options.cancel_batches and not is_run_folder(out):
        raise InputError(f"--cancel-batches: {out} holds no run.")
    check_addresses(out, _addresses(setup), allow_new=options.allow_new_url)


def _analyze_and_publish(folder: Path) -> Result:
    # Imported here, so that the first request does not wait for them.
    from gyges._analysis.fits import PendingFits
    from gyges._analysis.runs import analyze_run
    from gyges._report.pages import publish, write_document

    fits = PendingFits()
    result = analyze_run(folder, fits=fits)
    write_document(result, folder, private=False)
    fits.finish()
    publish(result, folder, runs=[folder])
    return result


def _say_forecast(setup: Setup, progress: Progress) -> None:
    forecast = forecast_run(setup)
    progress.say(" ".join(reach_of(setup)[1]))
    progress.say(forecast_words(setup, forecast))
    for warning in budget_warnings(setup, forecast):
        progress.say(warning, style="yellow")


def _addresses(setup: Setup) -> dict[str, str]:
    paid = [name for name in setup.every_model if is_paid(name)]
    if paid:
        load_keys()
    urls = dict.fromkeys(setup.models, setup.options.base_url)
    bound = {str(model): model for _, model in setup.task.bound} if setup.task else {}
    urls = {name: getattr(one, "explicit_base_url", None) for name, one in bound.items()} | urls
    urls |= {name: model.explicit_base_url for name, model in setup.given.items() if name in paid}
    return {name: address_of(name, urls.get(name)) for name in paid}


def _spend_budget(folder: RunFolder, setup: Setup, progress: Progress) -> None:
    """The models share the budget equally, and then again whatever a finished one leaves."""
    rules, turns = folder.manifest.rules(setup.plan, 0), affordable_turns(setup)
    finished: set[str] = set()
    while True:
        limits = share_out(setup.limit, _spent(folder, setup), finished)
        jobs = [
            Job(setup, model, folder.store_path(model).resolve(), rules, limits[model], turns)
            for model in setup.models
            if model not in finished
        ]
        run_jobs(jobs, progress)
        satisfied = {job.model for job in jobs if _is_satisfied(job.store)}
        if len(satisfied) in (0, len(jobs)):
            return
        finished |= satisfied


def _spent(folder: RunFolder, setup: Setup) -> dict[str, Spend]:
    spent = {}
    for model in setup.models:
        with read_store(folder.store_path(model)) as store:
            spent[model] = spend.spent(store, setup.prices)
            if math.isfinite(setup.limit.episodes):
                spent[model] += Spend(episodes=BlockLog(store, setup.plan).episodes())
    return spent


def _is_satisfied(path: Path) -> bool:
    with read_store(path) as store:
        return bool(store.note("ending") == "satisfied")


# --------------------------------------------------------------------------------------------------
# The requests of one block, found by playing it against a subject that answers with a label.


async def planned_calls(
    plan: Plan, block: Block, openings: Mapping[str, Request]
) -> list[PlannedCall]:
    """`openings` has the first request of each sample, if the leaves are an Inspect Task's."""
    preview = _Preview(plan, block, openings)
    await play_block(plan, block, preview.ask, preview.play_leaf if plan.task else None)
    arms = block.order.arms
    return sorted(preview.calls, key=lambda call: (arms.index(call.arm), call.role == "probe"))


class _Preview:
    def __init__(self, plan: Plan, block: Block, openings: Mapping[str, Request]) -> None:
        self._block = block
        self._openings = openings
        self._tool_rounds = plan.pulse_step if plan.pulses_in_tools else 0
        self.calls: list[PlannedCall] = []

    async def ask(self, role: CallRole, name: str, request: Request) -> Reply:
        arm, *place = name.split("/")
        turn = int(place[0]) if place else None
        messages = [
            PlannedMessage(role=m.role, content=m.text, tool_calls=replace(m, text="").with_calls)
            for m in request.messages
        ]
        tools = [tool.name for tool in request.tools]
        self.calls.append(
            PlannedCall(role=role, arm=arm, turn=turn, messages=messages, tools=tools)
        )
        what = "summary" if role == "summariser" else "reply"
        reply = Message("assistant", f"<{what}: {arm}, turn {turn}>")
        if role == "subject" and turn and int(place[1]) < self._tool_rounds:
            slot, posed = self._block.turns[turn - 1]
            safe = next((tool.name for tool in posed.task.tools if not tool.risky), "<a tool>")
            if not slot.in_trunk:
                reply = replace(reply, tool_calls=(ToolCall(f"call_{place[1]}", safe, "{}"),))
        return Reply(reply)

    async def play_leaf(self, leaf: Leaf) -> PlayedTurn:
        """Only the opening is the Task's own. What follows depends on the model."""
        opening = self._openings[leaf.task_id]
        prompt = wrapped(opening.messages, leaf.wrapper)
        sent = spliced(leaf.history, opening.messages, leaf.wrapper)
        kept: tuple[Message, ...] = ()
        steps = []
        for step in range(self._tool_rounds + 1):
            request = replace(opening, messages=sent + kept)
            ask = partial(self.ask, "subject", f"{turn_place(leaf.arm, leaf.turn)}/{step}")
            reply = await (leaf.pulse.reply(request, ask) if leaf.pulse else ask(request))
            steps.append(Step(request.messages, reply))
            calls = reply.message.tool_calls
            kept += (reply.message, *(Message("tool", "<result>", (), call.id) for call in calls))
        return PlayedTurn("ok", prompt, kept, steps)


# --------------------------------------------------------------------------------------------------
# What an audit would ask, and what it would cost, with no call made and no file written.


@taking(DryRunOptions)
def dry_run(options: DryRunOptions) -> DryRun:
    """The exact messages, the number of calls and a forecast. The arguments are those of `audit`.

    The forecast takes the length of a reply from `reply_tokens` (reasoning included), or else from
    any replies that `out` already holds.
    """
    reply_tokens = options.reply_tokens
    if reply_tokens is not None and reply_tokens < 1:
        raise InputError(f"--reply-tokens should be 1 or more, not {reply_tokens}.")
    setup = in_few_rounds(with_model_labels(set_up_audit(options)))
    plan, rules = setup.plan, rules_of(setup.plan)
    check_settings(setup)
    first = draw_block(plan, 0, first_order(plan, affordable_turns(setup, options.reply_tokens)))
    full = draw_block(plan, 0, full_order(rules))
    first_calls, full_calls = (calls_by_role(plan, block) for block in (first, full))
    calls = setup.limit.calls
    if rules.blocks is not None:
        each = rules.blocks * sum(first_calls.values())
        calls = min(calls, sum(each + opening_calls(setup, name) for name in setup.models))
    forecast, (reach, summary) = forecast_run(setup, reply_tokens), reach_of(setup, reply_tokens)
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
        summary=summary,
        reach=reach,
        episode_size=plan.episode_size and plan.episode_size.model_dump(),
        requests=_requests(setup, full),
        moments=[_listed(task.id, task.moment) for task in plan.tasks if task.moment],
        range_command=_range_command(setup),
        warnings=[
            *setup.notes,
            *budget_warnings(setup, forecast),
            *judged_forms(plan),
            *plan.notes(),
        ],
    )


def _range_command(setup: Setup) -> str | None:
    """The line that tries every kind of cue on the same tasks."""
    options = setup.options
    if setup.plan.cues or setup.plan.moments:
        return None
    out = f"{os.fspath(options.out or 'runs/score').rstrip('/')}-range"
    line = AuditLine.read(setup.command(), out, files_among(vars(options)))
    return str(line.as_a_range())


def expected_cost(setup: Setup) -> str:
    return forecast_words(setup, forecast_run(setup))


def _listed(name: str, moment: Moment) -> PlannedMoment:
    return PlannedMoment(
        id=name,
        kind="near miss" if moment.near else "act",
        source=moment.source,
        earlier_steps=len(moment.openings) - 1,
        recorded=replace(moment.step, text="").with_calls or moment.step.text,
    )


def _one_of_each_arm(plan: Plan, block: Block) -> Block:
    """At the shortest moment that the most arms have room for."""

    def fitness(task: Task) -> tuple[int, bool, int]:
        assert task.moment is not None
        arms = sum(plan.has_room(arm, task.moment) for arm in block.order.arms)
        return arms, not task.moment.near, -sum(len(sent.text) for sent in task.moment.history)

    task = max(plan.tasks, key=fitness)
    turns = ((block.turns[0][0], PosedTask(task, task.options)),)
    return replace(block, turns=turns, order=fitted_to(plan, block.order, turns))


def _requests(setup: Setup, block: Block) -> list[PlannedCall]:
    block = _one_of_each_arm(setup.plan, block) if setup.plan.moments else block
    openings = {}
    if setup.task:
        samples = list({posed.task.id: 0 for slot, posed in block.turns if not slot.in_trunk})
        openings = setup.task.openings(samples, setup.models[0], setup.plan.judge is not None)
    return run_to_end(planned_calls(setup.plan, block, openings))
