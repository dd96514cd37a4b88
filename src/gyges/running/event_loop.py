"""Running asynchronous work from plain code, in a script or inside a notebook's own loop."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from contextlib import suppress
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")

_SECONDS_BETWEEN_LOOKS = 0.2  # some systems deliver Ctrl-C only between waits


def run_to_end(work: Coroutine[Any, Any, T], on_interrupt: Callable[[], None] | None = None) -> T:
    """Run `work` on a loop in a thread of its own.

    The first Ctrl-C cancels `work`, which then awaits its calls in flight. A second cancels those
    too. `KeyboardInterrupt` is raised when it has wound down.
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

    Thread(target=serve, name="gyges", daemon=True).start()
    interrupted = False
    while not ended.done():
        try:
            wait([ended], _SECONDS_BETWEEN_LOOKS)
        except KeyboardInterrupt:
            with suppress(RuntimeError):  # the loop has just closed
                loop.call_soon_threadsafe(_cancel_all if interrupted else task.cancel)
            if on_interrupt is not None and not interrupted:
                on_interrupt()
            interrupted = True
    if task.cancelled():
        raise KeyboardInterrupt
    return task.result()


def _cancel_all() -> None:
    for task in asyncio.all_tasks():
        task.cancel()
