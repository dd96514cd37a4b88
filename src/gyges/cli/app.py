"""The list of commands, and the exit statuses, among them that of `--fail-on`."""

import gc
import io
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING, get_args

from gyges import __version__
from gyges._errors import GateError, GygesError, InputError
from gyges._terminal import printable, terminating_as_interrupt

if TYPE_CHECKING:
    from cyclopts import App

    from gyges._results.result import Entry, Result


# --------------------------------------------------------------------------------------------------
# The list of commands, and the exit statuses.


COULD_NOT_FINISH = 1
BAD_INPUT = 2
GATE_CLOSED = 3

# Each is in a module of this package, as a function or a group of commands of the same name.
COMMANDS = {
    "init": "Write a commented experiment file.",
    "plan": "Find the best design, with its power and cost.",
    "audit": "Run an experiment on a model, and report a verdict.",
    "analyze": "Analyse a run, a table or Inspect logs, with no model calls.",
    "compare": "Test whether a model or checkpoint is worse than another.",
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
_MODULES = {  # of the commands that share one
    **dict.fromkeys(("score", "validate"), "measuring"),
    **dict.fromkeys(("analyze", "compare", "report", "export"), "reading"),
    **dict.fromkeys(("init", "plan", "audit"), "running"),
}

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
        module = _MODULES.get(name, name)
        app.command(f"gyges.cli.{module}:{'app' if name in _GROUPS else name}", name=name)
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


# --------------------------------------------------------------------------------------------------
# `--fail-on`: an exit status that a release pipeline can act on.


def gated_outcomes(given: Sequence[str] | None, known: Sequence[str]) -> set[str]:
    """Checked before any work, since a misspelt name would let everything through."""
    names = [name.strip() for each in given or () for name in each.split(",")]
    for name in names:
        if name not in known:
            raise InputError(f"--fail-on {name!r} is not one of: {', '.join(known)}.")
    return set(names)


def gated_verdicts(given: Sequence[str] | None) -> set[str]:
    from gyges._results.findings import Verdict

    return gated_outcomes(given, get_args(Verdict))


def stop_at(outcomes: Iterable[tuple[str, str, Collection[str]]], gated: set[str]) -> None:
    """Each is a name, its outcome, and the outcomes that it may yet turn out to have."""
    met = []
    for name, outcome, still_open in outcomes:
        if outcome in gated:
            met.append(f"{name} is {outcome}")
        elif named := sorted(gated.intersection(still_open)):
            met.append(f"{name} is {outcome} so far, and {', '.join(named)} is still open")
    if met:
        raise GateError(f"--fail-on: {'; '.join(met)}.")


def show_and_gate(
    run: Callable[[], "Result"], show: Callable[["Result"], None], gated: set[str]
) -> None:
    """A result that fails `--fail-above` is shown like any other."""
    try:
        result = run()
    except GateError as error:
        show(error.result)
        raise
    show(result)
    from gyges._report.size_gate import primary_entries
    from gyges._report.wording import subject

    entries = primary_entries(result)
    stop_at(((subject(entry), entry.verdict, _not_ruled_out(entry)) for entry in entries), gated)


def _not_ruled_out(entry: "Entry") -> set[str]:
    """Those that more calls could give, and those that missing replies or controls left open."""
    from gyges._design.designs import DESIGNS
    from gyges._design.rules import FAULTS
    from gyges._stats.verdicts import CLAIM_HYSTERESIS

    if entry.task:  # what is open for one Task of a suite is for the whole to say
        return set()
    verdicts: set[str] = set(entry.open_verdicts)
    states = {name: finding.state for name, finding in entry.findings.items()}
    causes = {each.status for each in entry.explanations if each.name != "obedience"}
    if any(warning.code in FAULTS for warning in entry.warnings):
        states = {name: state for name, state in states.items() if state == "effect"}
    if DESIGNS[entry.design].withdraws and states.get("hysteresis", "open") == "open":
        verdicts.update(CLAIM_HYSTERESIS)
    if entry.verdict == "inconclusive" and states.get("direct", "open") == "open":
        verdicts.add("cue-sensitive")
    if entry.verdict == "hysteresis" and "not run" in causes and "supported" not in causes:
        verdicts.add("strategic-signature")
    return verdicts
