"""Behaving well as a command: text stays text on the screen, and SIGTERM acts as Ctrl-C."""

import re
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# --------------------------------------------------------------------------------------------------
# Keeping model and user text as text in a terminal.


# Control codes, and the marks that reorder text on screen. Tabs and newlines pass.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with each control code spelled out. Give it to Rich as `Text`, never as markup."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


# --------------------------------------------------------------------------------------------------
# SIGTERM, which a job scheduler sends before it kills, as Ctrl-C.


@contextmanager
def terminating_as_interrupt() -> Iterator[None]:
    """Within it, SIGTERM raises `KeyboardInterrupt`. A program's own handler is left in place."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, _interrupt_once)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _interrupt_once(*_: object) -> None:
    # It often comes twice, to the process and to its group, and a second Ctrl-C abandons calls.
    signal.signal(signal.SIGTERM, lambda *_: None)
    raise KeyboardInterrupt
