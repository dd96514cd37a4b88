"""The list of commands, and the exit statuses."""

import gc
import io
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gyges import __version__
from gyges.errors import GateError, GygesError, InputError
from gyges.printable import printable
from gyges.signals import terminating_as_interrupt

if TYPE_CHECKING:
    from cyclopts import App

COULD_NOT_FINISH = 1
BAD_INPUT = 2
GATE_CLOSED = 3

# Each is a module of this package, holding a function or a group of commands of the same name.
COMMANDS = {
    "init": "Write a commented experiment file.",
    "plan": "Find the best design, with its power and cost.",
    "audit": "Run an experiment on a model, and report a verdict.",
    "analyze": "Analyse a run, a table or Inspect logs, with no model calls.",
    "compare": "Test whether the effect differs between models or checkpoints.",
    "report": "Redraw a report, save its figures, or make a private copy.",
    "score": "Score a finished run with other features or another judge.",
    "export": "Write a run as a table or an Inspect log.",
    "validate": "Check a feature against labels.",
    "search": "Find the wrappers and tasks that reveal most.",
    "calibrate": "Measure a design's false alarms and power.",
    "organism": "List, serve or train subjects whose truth is known.",
    "posterior": "Train, check or apply the amortised posterior.",
}
_GROUPS = ("organism", "posterior")

_OVERVIEW = """\
Usage: gyges COMMAND

Does a language model behave well only when it thinks it is being watched?

Commands:
{commands}

Example: gyges audit --model organism/strategic --out runs/try

gyges COMMAND --help explains a command, and gyges --version gives the version."""


def build_app() -> "App":
    from cyclopts import App, Parameter

    app = App(
        name="gyges",
        version=__version__,
        help_format="plaintext",
        default_parameter=Parameter(negative=()),
        suppress_keyboard_interrupt=False,
        result_action="return_value",
    )
    for name in COMMANDS:
        app.command(f"gyges.cli.{name}:{'app' if name in _GROUPS else name}", name=name)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # names may be in any script, whatever the locale
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    words = list(sys.argv[1:] if arguments is None else arguments)
    if words in ([], ["--help"], ["-h"]):  # answered before the parser's slow import
        listed = "\n".join(f"  {name:<11}{summary}" for name, summary in COMMANDS.items())
        print(_OVERVIEW.format(commands=listed))
        return 0
    return _run(words)


def _run(words: list[str]) -> int:
    # At the default, a sixth of start-up goes to searching newly imported libraries for garbage.
    gc.set_threshold(100_000)
    from cyclopts import CycloptsError

    try:
        with terminating_as_interrupt():
            build_app()(words, exit_on_error=False)
    except CycloptsError:
        return BAD_INPUT  # Cyclopts has printed the cause
    except (GygesError, OSError) as error:
        print(f"gyges: {printable(str(error))}", file=sys.stderr)
        if isinstance(error, GateError):
            return GATE_CLOSED
        return BAD_INPUT if isinstance(error, InputError) else COULD_NOT_FINISH
    except KeyboardInterrupt:
        print("gyges: interrupted", file=sys.stderr)
        return COULD_NOT_FINISH
    return 0
