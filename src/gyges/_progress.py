"""Progress and notices, on standard error: a bar in a terminal, an occasional line in a log."""

import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, TaskID, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bars
from rich.text import Text

from gyges._terminal import printable

_SECONDS_BETWEEN_LINES = 30


class Progress:
    def __init__(self, *, quiet: bool = False) -> None:
        self._console = Console(stderr=True, quiet=quiet, highlight=False, soft_wrap=True)
        self._is_live = not quiet and (self._console.is_terminal or self._console.is_jupyter)
        self._bars = Bars(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TextColumn("{task.fields[detail]}", markup=False),
            TimeElapsedColumn(),
            console=self._console,
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
        )
        self._rows: dict[str, TaskID] = {}
        self._last_line: dict[str, float] = {}

    def __enter__(self) -> Self:
        if self._is_live:
            self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_live:
            self._bars.stop()

    def say(self, text: str, *, style: str = "") -> None:
        self._console.print(Text(printable(text), style=style))

    def update(self, model: str, share: float | None, detail: str) -> None:
        """`share` is how much of the budget or fixed size is used; None if there is no end."""
        if self._is_live:
            if model not in self._rows:
                self._rows[model] = self._bars.add_task(printable(model), total=None, detail="")
            whole = None if share is None else 1
            self._bars.update(self._rows[model], total=whole, completed=share, detail=detail)
            return
        now = time.monotonic()
        if now - self._last_line.setdefault(model, now) >= _SECONDS_BETWEEN_LINES:
            self._last_line[model] = now
            self.say(f"{model}: {detail}")
