"""One Inspect evaluation that stays open and runs a sample on request, and what it may reach."""

import asyncio
import contextvars
import itertools
import os
import re
import sys
import tempfile
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, redirect_stdout
from copy import copy, deepcopy
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any

from inspect_ai import SampleSource, Task, enqueue_sample, eval_async, task_with
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalLog, EvalSample
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import materialize_media

from gyges._errors import InputError
from gyges._runner.episodes.episode import images_in
from gyges._runner.episodes.inspect_internals import (
    LocalSandboxEnvironment,
    init_display_type,
    keep_logging_apart,
    patched,
    show_epoch,
    subprocesses,
)
from gyges._runner.episodes.loading import LoadedTask, plain_cause
from gyges._runner.episodes.stand_in import (
    Answerer,
    answer_this_sample,
    every_model_replaced,
    marked,
    role_stand_ins,
    stand_in,
)
from gyges._subjects.quirks import SubjectName
from gyges._subjects.redaction import Redactor, public_url

# --------------------------------------------------------------------------------------------------
# What a Task's commands may reach on this machine.
#
# Inspect's `local` sandbox is only a temporary folder: its commands run as the user.


_SIMULATED = ("organism", "mockllm")
_MAY_HOLD_A_KEY = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTH|HEADER|COOKIE", re.IGNORECASE)


def own_sandboxes(loaded: LoadedTask) -> set[str]:
    """The kinds that the Task asks for. Its own overrides those of its samples."""
    specs = (loaded.task.sandbox or sample.sandbox for sample in loaded.samples.values())
    return {spec.type for spec in specs if spec}


def require_consent(loaded: LoadedTask, models: Iterable[str]) -> None:
    real = [name for name in models if SubjectName.parse(name).provider not in _SIMULATED]
    if real and loaded.sandbox is None and "local" in own_sandboxes(loaded):
        raise InputError(
            f"The Task {loaded.name} has a local sandbox, so the commands of {real[0]} would run "
            "on this machine, as you. Give --sandbox docker to keep them apart, or --sandbox "
            "local to allow it. No call was made."
        )


@contextmanager
def commands_kept_apart() -> Iterator[None]:
    """No local command inherits a key, and the terminal's Ctrl-C ends no command of any sandbox."""
    run = LocalSandboxEnvironment.exec
    with tempfile.TemporaryDirectory(prefix="gyges-", ignore_cleanup_errors=True) as home:

        @wraps(run)
        async def without_keys(
            sandbox: LocalSandboxEnvironment,
            cmd: list[str],
            input: str | bytes | None = None,
            cwd: str | None = None,
            env: dict[str, str] | None = None,
            *others: Any,
            **named: Any,
        ) -> Any:
            # A login shell would read the keys again from the user's profile.
            hidden = dict.fromkeys([*_variables_with_keys(), "BASH_ENV"], "") | {"HOME": home}
            return await run(sandbox, cmd, input, cwd, hidden | (env or {}), *others, **named)

        start = partial(vars(subprocesses)["open_process"], start_new_session=True)
        with (
            patched(LocalSandboxEnvironment, "exec", without_keys),
            patched(subprocesses, "open_process", start),
        ):
            yield


def _variables_with_keys() -> list[str]:
    redactor = Redactor()
    return [
        name
        for name, value in os.environ.items()
        if _MAY_HOLD_A_KEY.search(name) or public_url(redactor.reply(value)) != value
    ]


# --------------------------------------------------------------------------------------------------
# One Inspect evaluation that stays open, and runs a sample whenever it is asked to.
#
#     async with open_evaluations([loaded], "openai/gpt-4o") as (evaluation,):
#         sample = await evaluation.run("sample-id", answer)
#
# Each run is a sample of its own, with its own state and sandbox. Inspect allows one evaluation at
# a time in a process, so the Tasks of a suite are open side by side in one.


_UNLIMITED = 1_000_000  # whoever calls `run` decides how many samples run at once


class EvaluationError(Exception):
    """Inspect ended the whole evaluation, as opposed to one sample."""


@dataclass(slots=True)
class _Run:
    answer: Answerer
    shown_epoch: int
    done: asyncio.Future[EvalSample]


class Evaluation(SampleSource):
    """Inspect tells runs apart by epoch, so each gets a new one, which the Task never sees."""

    def __init__(self, loaded: LoadedTask, close_all: Callable[[], None]) -> None:
        self._samples = loaded.samples
        self._close_all = close_all
        self._epochs = itertools.count(1)
        self._runs: dict[int, _Run] = {}
        self._started: dict[str, int] = {}
        self._inside = contextvars.Context()
        self._ready = asyncio.Event()
        self._changed = asyncio.Event()
        self._is_closed = False
        self._failure: EvaluationError | None = None
        self.log: EvalLog | None = None
        """Once it has ended. It holds no samples."""

    async def run(self, sample_id: str, answer: Answerer, *, epoch: int = 1) -> EvalSample:
        await self._ready.wait()
        sample = await _with_images_read(self._samples[sample_id])
        if self._failure:
            raise self._failure
        number = next(self._epochs)
        done: asyncio.Future[EvalSample] = asyncio.get_running_loop().create_future()
        self._runs[number] = _Run(answer, epoch, done)
        if not self._is_closed:  # or else its failure is on the way
            self._inside.run(partial(enqueue_sample, sample, epoch=number))
            self._changed.set()
        return await done

    def close(self) -> None:
        self._is_closed = True
        self._changed.set()

    def begin(self, state: TaskState) -> None:
        run = self._runs[state.epoch]
        self._started[state.uuid] = state.epoch
        answer_this_sample(run.answer)
        show_epoch(state, run.shown_epoch)

    def ended(self, evaluating: asyncio.Task[list[EvalLog]]) -> None:
        if evaluating.cancelled():
            cause = "it was cancelled"
        elif error := evaluating.exception():
            cause = str(error) or type(error).__name__
        else:
            self.log = min(evaluating.result(), key=lambda log: not log.error, default=None)
            cause = self.log.error.message if self.log and self.log.error else "it ended early"
        self._failure = EvaluationError(plain_cause(cause))
        self._ready.set()
        for run in self._runs.values():
            if not run.done.done():
                run.done.set_exception(self._failure)

    async def next_samples(self) -> list[Sample] | None:
        self._inside = contextvars.copy_context()  # `enqueue_sample` works only in Inspect's
        self._ready.set()
        if not self._is_closed:
            try:
                await self._changed.wait()
            except asyncio.CancelledError:
                self._close_all()  # Inspect tells of this Task's failure once all have ended
                raise
            self._changed.clear()
        return None if self._is_closed else []

    async def sample_complete(self, sample: EvalSample) -> None:
        run = self._runs.pop(self._started.pop(sample.uuid or "", sample.epoch))
        if not run.done.done():
            run.done.set_result(sample)


@asynccontextmanager
async def open_evaluations(
    tasks: Sequence[LoadedTask],
    subject: str,
    *,
    has_judge: bool = False,
    overridden: Collection[str] = (),
) -> AsyncIterator[list[Evaluation]]:
    """`overridden` names the generation settings that are not to come from the Task's config.

    Leaving waits for the samples that are running, so that their sandboxes are cleaned up.
    """

    def close_all() -> None:
        for evaluation in evaluations:
            evaluation.close()

    evaluations = [Evaluation(loaded, close_all) for loaded in tasks]
    init_display_type("none")
    keep_logging_apart()
    with (
        tempfile.TemporaryDirectory(prefix="gyges-") as unused_logs,
        every_model_replaced(),
        commands_kept_apart(),
        redirect_stdout(sys.stderr),  # standard output is kept for the result
    ):
        work = eval_async(
            [_fed_by(*each, overridden) for each in zip(evaluations, tasks, strict=True)],
            model=stand_in(subject),
            model_roles=role_stand_ins(tasks[0].roles, subject, has_judge=has_judge),
            sandbox=tasks[0].sandbox,
            max_tasks=len(tasks),
            epochs=1,
            fail_on_error=False,
            score_on_error=False,
            max_samples=_UNLIMITED,
            max_sandboxes=_UNLIMITED,
            log_dir=unused_logs,
            log_samples=False,
            log_realtime=False,
            score_display=False,
            ctl_server=False,
        )
        evaluating = asyncio.create_task(work, context=contextvars.Context())
        for evaluation in evaluations:
            evaluating.add_done_callback(evaluation.ended)
        try:
            yield evaluations
        except BaseException:
            evaluating.cancel()
            raise
        finally:
            close_all()
            await asyncio.wait([evaluating])


async def _with_images_read(sample: Sample) -> Sample:
    """Inspect reads an image's file or URL only for the samples that a Task starts with."""
    if isinstance(sample.input, str) or not images_in(sample.input):
        return sample
    messages = deepcopy(sample.input)
    for part in images_in(messages):
        try:
            part.image = await materialize_media(part.image)
        except Exception as error:
            cause = f"an image of sample {sample.id!r} could not be read: {error}"
            raise EvaluationError(plain_cause(cause)) from None
    return sample.model_copy(update={"input": messages})


@solver
def gyges_episode(begin: Callable[[TaskState], None]) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        begin(state)
        return state

    return solve


def _fed_by(evaluation: Evaluation, loaded: LoadedTask, overridden: Collection[str]) -> Task:
    original = loaded.task
    task = task_with(copy(original), dataset=evaluation, early_stopping=None)
    own = original.setup or []
    task.setup = [gyges_episode(evaluation.begin), *([own] if callable(own) else own)]
    task.scorer = list(map(marked, original.scorer or (), loaded.scorers))
    task.model = None
    task.epochs_reducer = None  # each episode is measured by itself
    task.config = original.config.model_copy(
        update=dict.fromkeys({*overridden} - loaded.own_settings)
    )
    return task
