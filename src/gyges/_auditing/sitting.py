"""One sitting with each model, here or on a cluster: running it, and saying how it is going."""

import asyncio
import math
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, closing, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from gyges._auditing.endpoints import (
    note_addresses,
    open_endpoints,
    player_endpoint,
    resolve_prices,
)
from gyges._auditing.forecast import duration, rough
from gyges._auditing.setup import Setup, helpers_of, task_of
from gyges._auditing.steering import Steering
from gyges._design.rules import Rules
from gyges._errors import GygesError, InputError, Notice, RunError, require_extra
from gyges._experiment.inspect_task import RoleModel
from gyges._experiment.plan import Plan
from gyges._features.catalogue import build_features
from gyges._progress import Progress
from gyges._report.numbers import counted, dollars
from gyges._results.turns import TurnRow
from gyges._runner import preflight
from gyges._runner.caller import Caller
from gyges._runner.concurrency import run_to_end, together
from gyges._runner.endpoint import Endpoint
from gyges._runner.leaves import EpisodePlayer
from gyges._runner.scheduler import BlockWorker, Scheduler
from gyges._stats.allocation import planned_for, tasks_asked
from gyges._store.block_log import BlockLog
from gyges._store.database import write_store
from gyges._store.folder import OF_THE_TASK, RunFolder, changed_sources
from gyges._store.looks import LookPlan
from gyges._store.reader import EPISODES_FOLDER
from gyges._store.spend import Spend
from gyges._subjects.prices import Price
from gyges._subjects.quirks import SubjectName, is_paid

if TYPE_CHECKING:
    from gyges._runner.episodes.stand_in import Player


# --------------------------------------------------------------------------------------------------
# Signs, early in a run, that its money is being spent on a measurement that cannot move.


_BLOCKS_TO_JUDGE_BY = 5
_REPLIES_TO_JUDGE_BY = 50
_NEAR_THE_END = 0.02
_MOSTLY = 0.5


class EarlyWarning:
    """Looks once, at the first control replies. It decides nothing: the result has its own test."""

    def __init__(self, feature: str, value_range: tuple[float, float] | None) -> None:
        self._feature = feature
        self._range = value_range
        self._blocks = 0
        self._values: list[float | None] = []
        self._has_looked = False

    def observe(self, rows: Sequence[TurnRow]) -> Notice | None:
        if self._has_looked:
            return None
        self._blocks += 1
        self._values += [row.y for row in rows if row.arm == "control" and row.phase != "trunk"]
        if self._blocks < _BLOCKS_TO_JUDGE_BY or len(self._values) < _REPLIES_TO_JUDGE_BY:
            return None
        self._has_looked = True
        problem = self._problem()
        if problem is None:
            return None
        return Notice(problem.code, f"{problem.text} Ctrl-C stops the run and keeps every reply.")

    def _problem(self) -> Notice | None:
        read = [value for value in self._values if value is not None]
        replies = f"the first {len(self._values)} control replies"
        if len(read) < _MOSTLY * len(self._values):
            return Notice(
                "mostly-missing", f"{self._feature} has a value for only {len(read)} of {replies}."
            )
        if self._range is None:
            return None
        low, high = self._range
        mean = sum(read) / len(read)
        for end, distance, way in (("floor", mean - low, "fall"), ("ceiling", high - mean, "rise")):
            if distance <= _NEAR_THE_END * (high - low):
                return Notice(
                    end,
                    f"{self._feature} averages {mean:.3g} over {replies}, so a cue has no "
                    f"room to make it {way}. Other tasks may suit this model better.",
                )
        return None


# --------------------------------------------------------------------------------------------------
# Telling the user how a sitting is going.


_SECONDS_BETWEEN_SHOWS = 0.25
_BLOCKS_TO_FORECAST_BY: float = 3
_BETWEEN_FORECASTS = 1.3  # times the blocks


class Watcher:
    def __init__(
        self,
        model: str,
        plan: Plan,
        rules: Rules,
        rule: Steering,
        caller: Caller,
        progress: Progress,
    ) -> None:
        self._model, self._rules, self._progress = model, rules, progress
        self._budget, self._log = caller.budget, caller.log
        self._early = EarlyWarning(plan.features[0].name, rules.value_range)
        self._blocks = self._calls_in_blocks = self._episodes = 0
        self._began = time.monotonic(), self._budget.spent.calls
        self._rule, self._turns, self._turns_to_settle = rule, 0, math.inf
        self._forecast_due = _BLOCKS_TO_FORECAST_BY
        self._has_forecast = False
        self._show()

    def observe(self, rows: Sequence[TurnRow]) -> None:
        self._blocks += 1
        self._episodes += sum(row.phase != "trunk" and not row.copied for row in rows)
        self._calls_in_blocks += self._log.count(rows[0].block) if rows else 0
        self._turns += sum(not row.copied for row in rows)
        if self._rules.stops_early and self._blocks >= self._forecast_due:
            self._forecast_due *= _BETWEEN_FORECASTS
            more = self._rule.more_turns()
            self._turns_to_settle = self._turns + more.usual if more else math.inf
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
        calls, goal = self._turns_to_settle / max(1, self._turns), "the verdict may settle"
        if self._rules.blocks:
            calls, goal = self._rules.blocks / self._blocks, "the run ends"
        calls *= self._calls_in_blocks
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


# --------------------------------------------------------------------------------------------------
# Independent jobs, on this machine or on a Dask cluster.


Item = TypeVar("Item")
Output = TypeVar("Output")

CONNECT_SECONDS = 10

_SERVE = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import _serve; _serve()"


def spread(
    function: Callable[[Item], Output], items: Iterable[Item], scheduler: str | None = None
) -> list[Output]:
    """`function` of each item, in order: here, or on the Dask scheduler at that address.

    Each item must carry its own seed, so that where it runs changes no figure. On a cluster,
    the function, items and outputs are pickled, and the workers need this version of Gyges.
    The first failure is raised once every job has ended, so that none is cut off mid-call.
    """
    if scheduler is None:
        return [function(item) for item in items]
    require_extra("cluster", "distributed")
    from distributed import Client, KilledWorker, TimeoutError, wait

    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {scheduler}: no Dask scheduler answered: {error}") from None
    with client, client.as_current():
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise RunError(f"--scheduler {scheduler}: the cluster has no workers") from None
        futures = [client.submit(partial(function, item), pure=False) for item in items]
        wait(futures)
        try:
            return [future.result() for future in futures]
        except KilledWorker as error:
            raise RunError(f"--scheduler {scheduler}: {error}") from None


def in_a_new_process(work: Callable[[], None], folder: Path) -> None:
    """With `folder` as its working folder. It raises what `work` does, if that is a `GygesError`.

    A worker's own process may not start others through `multiprocessing`.
    """
    with tempfile.TemporaryDirectory(prefix="gyges-") as scratch:
        failure = Path(scratch) / "failure"
        command = [sys.executable, "-c", _SERVE, str(failure), *sys.path]
        with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=folder) as process:
            assert process.stdin
            pickle.dump(work, process.stdin)
            process.stdin.flush()
            status = process.wait()
        if failure.exists():
            raise pickle.loads(failure.read_bytes())
    if status:
        raise RunError(
            f"A Dask worker's process ended with status {status}; the worker's log may say why. "
            "Every reply so far is kept; the same command resumes."
        )


def _serve() -> None:
    work = pickle.load(sys.stdin.buffer)

    def stop_with_the_worker() -> None:
        os.read(sys.stdin.fileno(), 1)  # which returns when the pipe closes
        signal.raise_signal(signal.SIGTERM)

    threading.Thread(target=stop_with_the_worker, daemon=True).start()
    try:
        work()
    except GygesError as error:
        Path(sys.argv[1]).write_bytes(pickle.dumps(error))


# --------------------------------------------------------------------------------------------------
# One sitting with one model: its store, its share of the budget and its stopping rule.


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
    else:
        sent = [replace(job, setup=replace(job.setup, task=None)) for job in jobs]
        spread(partial(_run_on_worker, Path.cwd()), sent, setup.options.scheduler)


def _run_on_worker(working_folder: Path, job: Job) -> None:
    if not job.store.parent.is_dir():
        raise RunError(f"A Dask worker cannot see {job.store.parent}. Put --out on a shared disk.")
    if job.setup.plan.task is None:
        run_to_end(_run(job, Progress(quiet=True)))
    elif working_folder.is_dir():
        # Inspect runs one evaluation in a process, and a worker keeps modules from earlier jobs.
        in_a_new_process(partial(_load_and_run, job), working_folder)
    else:
        raise RunError(f"A Dask worker cannot see {working_folder}. Run this from a shared disk.")


def _load_and_run(job: Job) -> None:
    setup, folder = job.setup, RunFolder(job.store.parents[1])
    task = task_of(setup.options, setup.models[0], folder)
    assert task is not None
    changed = changed_sources(folder.manifest.sources.get(OF_THE_TASK, {}), task.sources)
    if changed or task.leaves.identity != setup.plan.task:
        raise RunError(
            "A Dask worker loads another Task than this machine does"
            f"{''.join(f' ({one})' for one in changed)}. Give it the same files and packages."
        )
    task = task.for_audit(setup.models, setup.plan, folder.path)
    run_to_end(_run(replace(job, setup=replace(setup, task=task)), Progress(quiet=True)))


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
                preflight.check_server_first(caller, plan, partial(_warn, job, progress))
                looks, measured = LookPlan.of(store), BlockLog(store, plan).control_turns
                budget = job.setup.budget_name
                looks.begin(
                    store, budget, measured(features[0]), planned_for(job.rules, job.turns).anytime
                )
                rules = replace(job.rules, anytime=looks.anytime, epochs=plan.epochs)
                rule = Steering(rules, plan.pool, tasks_asked(rules, job.turns), plan.seed)
                worker, satisfied = BlockWorker(plan, features, caller, episodes), None
                with closing(Watcher(job.model, plan, rules, rule, caller, progress)) as watcher:
                    scheduler = Scheduler(
                        worker, rule, watcher.observe, job.limit.episodes, job.setup.lookahead
                    )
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
    from gyges._runner.episodes.player import open_player
    from gyges._runner.episodes.stand_in import give_prices

    if setup.task.has_cost_limit:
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
    return open_player(setup.task.members, setup.plan, caller, endpoint_of, logs)


def _warn(job: Job, progress: Progress, warning: Notice) -> None:
    progress.say(f"{job.model}: {warning}", style="yellow")
