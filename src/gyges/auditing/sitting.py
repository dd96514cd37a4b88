"""One sitting with one model: its store, its share of the budget and its stopping rule."""

import asyncio
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, closing, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from gyges.auditing import server_checks
from gyges.auditing.addresses import note_addresses
from gyges.auditing.cluster import spread
from gyges.auditing.endpoints import open_endpoints, player_endpoint
from gyges.auditing.limits import resolve_prices
from gyges.auditing.setup import Setup, helpers_of
from gyges.auditing.steering import Steering
from gyges.auditing.watching import Watcher
from gyges.calls.caller import Caller
from gyges.calls.endpoint import Endpoint
from gyges.calls.event_loop import run_to_end
from gyges.calls.together import together
from gyges.design.rules import Rules
from gyges.errors import InputError, RunError
from gyges.experiment.inspect_task import RoleModel
from gyges.features.catalogue import build_features
from gyges.notices import Notice
from gyges.progress import Progress
from gyges.runner.block_worker import BlockWorker
from gyges.runner.leaves import EpisodePlayer
from gyges.runner.scheduler import Scheduler
from gyges.stats.allocation import planned_for, tasks_asked
from gyges.store.block_log import BlockLog
from gyges.store.database import write_store
from gyges.store.looks import LookPlan
from gyges.store.spend import Spend
from gyges.subjects.names import SubjectName
from gyges.subjects.prices import Price

if TYPE_CHECKING:
    from gyges.episodes.stand_in import Player

EPISODES_FOLDER = "episodes"

WAITING = (
    "Stopping; the same command resumes. Waiting for the calls in flight, which are paid for. "
    "Ctrl-C again abandons them."
)
_FINISHING = (
    "Stopping; the same command resumes. The running episodes are being finished, and no more will "
    "start. Ctrl-C again abandons them."
)


@dataclass(frozen=True, slots=True)
class Job:
    setup: Setup
    model: str
    store: Path
    rules: Rules
    """The primary feature's."""
    limit: Spend
    """This model's share."""
    turns: float
    """How many the whole budget is expected to buy of each model."""


def run_jobs(jobs: Sequence[Job], progress: Progress) -> None:
    """Side by side, here or on a Dask cluster whose workers share this file system."""
    setup = jobs[0].setup
    if setup.options.scheduler is None:
        waiting = _FINISHING if setup.task else WAITING
        run_to_end(_run_all(jobs, progress), lambda: progress.say(waiting))
    elif setup.task or setup.given:
        raise InputError("--scheduler cannot send a Task, a function or a Model to its workers.")
    else:
        spread(_run_on_worker, jobs, setup.options.scheduler)


def _run_on_worker(job: Job) -> None:
    if not job.store.parent.is_dir():
        raise RunError(f"A Dask worker cannot see {job.store.parent}. Put --out on a shared disk.")
    run_to_end(_run(job, Progress(quiet=True)))


async def _run_all(jobs: Sequence[Job], progress: Progress) -> None:
    one_at_a_time = asyncio.Lock()  # only one set of weights fits, and Inspect runs one evaluation

    async def run(job: Job) -> None:
        goes_alone = job.setup.task or SubjectName.parse(job.model).holds_weights
        async with one_at_a_time if goes_alone else nullcontext():
            await _run(job, progress)

    await together(run(job) for job in jobs)


async def _run(job: Job, progress: Progress) -> None:
    plan = job.setup.plan
    features = build_features(plan)
    names = {"subject": job.model, **helpers_of(plan)}
    async with open_endpoints(names, plan, job.setup) as endpoints:
        with write_store(job.store) as store:
            if job.setup.options.cancel_batches:
                async with Caller(store, endpoints, job.limit) as caller:
                    caller.rounds.say = lambda text: progress.say(f"{job.model}: {text}")
                    await caller.rounds.cancel_earlier()
                return
            store.set_note("ending", "interrupted")  # until it is known to be otherwise
            async with (
                AsyncExitStack() as graders,
                Caller(store, endpoints, job.limit) as caller,
                _episodes(job, caller, graders) as episodes,
            ):
                caller.rounds.say = lambda text: progress.say(f"{job.model}: {text}")
                note_addresses(store, (end for _, end in caller.helpers), endpoints["subject"])
                await caller.rounds.collect_earlier()
                server_checks.check_server_first(caller, plan, partial(_warn, job, progress))
                looks, measured = LookPlan.of(store), BlockLog(store, plan).control_turns
                budget = repr((job.setup.limit, plan.epochs))
                looks.begin(
                    store, budget, measured(features[0]), planned_for(job.rules, job.turns).anytime
                )
                rules = replace(job.rules, anytime=looks.anytime, epochs=plan.epochs)
                rule = Steering(rules, plan.pool, tasks_asked(rules, job.turns), plan.seed)
                worker, satisfied = BlockWorker(plan, features, caller, episodes), None
                with closing(Watcher(job.model, plan, rules, caller, progress)) as watcher:
                    scheduler = Scheduler(worker, rule, watcher.observe, job.limit.episodes)
                    try:
                        satisfied = await scheduler.run()
                    finally:
                        await worker.count_finished_episodes(may_judge=satisfied is not None)
            if scheduler.ran_out or rule.has_asked_all:
                looks.reach_the_end(store, measured(features[0]))
            store.set_note("ending", "satisfied" if satisfied else "budget")


def _episodes(
    job: Job, caller: Caller, graders: AsyncExitStack
) -> AbstractAsyncContextManager[EpisodePlayer | None]:
    """`graders` closes the Task's other models, once their last calls have ended."""
    setup = job.setup
    if setup.task is None:
        return nullcontext()
    from gyges.episodes.player import open_player
    from gyges.episodes.stand_in import give_prices

    if setup.task.loaded.task.cost_limit is not None:
        give_prices({job.model: Price(0, 0, 0), **setup.prices})

    opened: dict[tuple[str, str | None], Endpoint] = {}

    def endpoint_of(model: "Player") -> Endpoint:
        name = str(model)
        reached = repr(model) if isinstance(model, RoleModel) else model.explicit_base_url
        if (key := (name, reached)) not in opened:
            prices = setup.prices
            if name not in prices:  # the rehearsal did not meet it
                prices = resolve_prices([name], None, job.limit)
            opened[key] = player_endpoint(model, setup.plan, replace(setup, prices=prices))
            graders.push_async_callback(opened[key].subject.close)
            caller.admit(opened[key])
        return opened[key]

    caller.helpers += [(role, endpoint_of(model)) for role, model in setup.task.bound]
    logs = job.store.parents[1] / EPISODES_FOLDER / job.store.stem
    return open_player(setup.task.loaded, setup.plan, caller, endpoint_of, logs)


def _warn(job: Job, progress: Progress, warning: Notice) -> None:
    progress.say(f"{job.model}: {warning}", style="yellow")
