"""Running asynchronous work from a script or a notebook, so that it fails with one error."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from concurrent.futures import Future, wait
from contextlib import asynccontextmanager, suppress
from threading import Thread
from typing import Any, TypeVar

from gyges._runner.budget import BudgetSpentError
from gyges._terminal import terminating_as_interrupt

# --------------------------------------------------------------------------------------------------
# Running asynchronous work from plain code, in a script or inside a notebook's own loop.


T = TypeVar("T")

_SECONDS_BETWEEN_LOOKS = 0.2  # some systems deliver Ctrl-C only between waits
_LOOKS_BEFORE_LEAVING = 25


@terminating_as_interrupt()
def run_to_end(work: Coroutine[Any, Any, T], on_interrupt: Callable[[], None] | None = None) -> T:
    """Run `work` on a loop in a thread of its own.

    The first Ctrl-C, or SIGTERM, cancels `work`, which then awaits its calls in flight and its
    running episodes. A second cancels those too. `KeyboardInterrupt` is raised when it has wound
    down, or five seconds after the second if something blocks the loop.
    """
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    ended: Future[None] = Future()

    def serve() -> None:
        try:
            # The runner is for its tidying up. The outcome is read from the task.
            with asyncio.Runner(loop_factory=lambda: loop) as runner, suppress(BaseException):
                runner.get_loop().run_until_complete(task)
        finally:
            ended.set_result(None)

    def cancel_all() -> None:
        if not task.done():  # after that, only the runner's tidying up is left
            for pending in asyncio.all_tasks():
                pending.cancel()

    def tell_loop(action: Callable[[], object]) -> None:
        with suppress(RuntimeError):  # the loop has just closed
            loop.call_soon_threadsafe(action)

    Thread(target=serve, name="gyges", daemon=True).start()
    interrupts, announced, looks_left = 0, False, _LOOKS_BEFORE_LEAVING
    while looks_left and not ended.done():
        # All of it is inside the `try`, since the second Ctrl-C can come at any moment.
        try:
            if interrupts > 1:
                tell_loop(cancel_all)  # at every look: a client can swallow one cancellation
                looks_left -= 1
            elif interrupts and not announced:
                announced = True
                tell_loop(task.cancel)
                if on_interrupt is not None:
                    on_interrupt()
            wait([ended], _SECONDS_BETWEEN_LOOKS)
        except KeyboardInterrupt:
            interrupts += 1
    if task.cancelled() or not task.done():
        raise KeyboardInterrupt
    return task.result()


# --------------------------------------------------------------------------------------------------
# Concurrent work that fails with one plain error.


@asynccontextmanager
async def task_group() -> AsyncIterator[asyncio.TaskGroup]:
    """A `TaskGroup` that raises its first error bare. A spent budget hides no other."""
    try:
        async with asyncio.TaskGroup() as group:
            yield group
    except ExceptionGroup as errors:
        first = min(errors.exceptions, key=lambda error: isinstance(error, BudgetSpentError))
    else:
        return
    raise first


async def together(work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Start each in order, and cancel the rest if one fails."""
    async with task_group() as group:
        tasks = [group.create_task(coroutine) for coroutine in work]
    return [task.result() for task in tasks]
