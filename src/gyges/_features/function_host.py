"""The process in which a user's function runs. This is the only module that executes their code.

It reads pickled `(seconds, request)` pairs: first the file's source, then one `Answer` at a time.
Each gets a reply and the time that it took. If one outlasts its seconds, the process exits with 1.
"""

import faulthandler
import inspect
import os
import pickle
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, SupportsFloat

Function = Callable[[Any], object]


def serve() -> None:
    # The parent winds down on these, and needs its scores until then.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(2, 1)  # a stray print must not spoil the replies, or --json
    function: Function | None = None
    while requests.peek(1):
        seconds, request = pickle.load(requests)
        # A watchdog in C, which needs no help from code that never yields.
        faulthandler.dump_traceback_later(seconds, file=nowhere, exit=True)
        start = time.monotonic()
        if function is None:
            function, reply = _load(*request)
        else:
            reply = _call(function, request)
        faulthandler.cancel_dump_traceback_later()
        pickle.dump((reply, time.monotonic() - start), replies)
        replies.flush()


def _load(source: bytes, file: str, name: str) -> tuple[Function | None, Any]:
    """The function, or why there is none. It runs the very bytes that were fingerprinted."""
    module = sys.modules["gyges_feature"] = ModuleType("gyges_feature")
    module.__file__ = file
    sys.path.append(str(Path(file).parent))  # so that it can import its neighbours
    try:
        exec(compile(source, file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        return None, f"failed to load: {type(error).__name__}: {error}"
    function = getattr(module, name, None)
    if not callable(function):
        return None, f"has no function called {name!r}."
    if inspect.iscoroutinefunction(function) or not _takes_one_argument(function):
        return None, f"should define it as `def {name}(answer):`."
    return function, None


def _takes_one_argument(function: Function) -> bool:
    try:
        inspect.signature(function).bind(None)
    except (TypeError, ValueError):
        return False
    return True


def _call(function: Function, answer: object) -> float | str | None:
    """The value, or what went wrong."""
    try:
        given = function(answer)
        if given is None:
            return None
        if isinstance(given, str) or not isinstance(given, SupportsFloat):
            return f"returned a {type(given).__name__}, not a number"
        return float(given)
    except (Exception, SystemExit) as error:
        return f"raised {error!r}"


if __name__ == "__main__":
    serve()
