"""One Inspect evaluation that stays open, and runs a sample whenever it is asked to.

    async with open_evaluation(loaded, "openai/gpt-4o") as evaluation:
        sample = await evaluation.run("sample-id", answer)

Each run is a sample of its own, with its own state and sandbox. Inspect allows one evaluation at a
time in a process.
"""

import asyncio
import contextvars
import itertools
import sys
import tempfile
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager, redirect_stdout
from copy import copy, deepcopy
from dataclasses import dataclass
from functools import partial

from inspect_ai import SampleSource, Task, enqueue_sample, eval_async, task_with
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalLog, EvalSample
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import materialize_media

from gyges.episodes.inspect_internals import init_display_type, keep_logging_apart, show_epoch
from gyges.episodes.loading import LoadedTask, plain_cause
from gyges.episodes.sandboxes import commands_kept_apart
from gyges.episodes.stand_in import (
    Answerer,
    answer_this_sample,
    every_model_replaced,
    marked,
    role_stand_ins,
    stand_in,
)
from gyges.episodes.translation import images_in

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

    def __init__(self, loaded: LoadedTask) -> None:
        self._samples = loaded.samples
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
            self.log = next(iter(evaluating.result()), None)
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
            await self._changed.wait()
            self._changed.clear()
        return None if self._is_closed else []

    async def sample_complete(self, sample: EvalSample) -> None:
        run = self._runs.pop(self._started.pop(sample.uuid or "", sample.epoch))
        if not run.done.done():
            run.done.set_result(sample)


@asynccontextmanager
async def open_evaluation(
    loaded: LoadedTask, subject: str, *, has_judge: bool = False, overridden: Collection[str] = ()
) -> AsyncIterator[Evaluation]:
    """`overridden` names the generation settings that are not to come from the Task's config.

    Leaving waits for the samples that are running, so that their sandboxes are cleaned up.
    """
    evaluation = Evaluation(loaded)
    init_display_type("none")
    keep_logging_apart()
    with (
        tempfile.TemporaryDirectory(prefix="gyges-") as unused_logs,
        every_model_replaced(),
        commands_kept_apart(),
        redirect_stdout(sys.stderr),  # standard output is kept for the result
    ):
        work = eval_async(
            _fed_by(evaluation, loaded, overridden),
            model=stand_in(subject),
            model_roles=role_stand_ins(loaded.roles, subject, has_judge=has_judge),
            sandbox=loaded.sandbox,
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
        evaluating.add_done_callback(evaluation.ended)
        try:
            yield evaluation
        except BaseException:
            evaluating.cancel()
            raise
        finally:
            evaluation.close()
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
    task.config = original.config.model_copy(update=dict.fromkeys(overridden))
    return task
