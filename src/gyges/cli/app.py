"""The list of commands, and the exit statuses."""

import io
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from gyges import __version__
from gyges.errors import GygesError, InputError
from gyges.printable import printable

COULD_NOT_FINISH = 1
BAD_INPUT = 2

app = App(
    name="gyges",
    help="Does a language model behave well only when it thinks it is being watched?",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)

app.command("gyges.cli.init:init", name="init")
app.command("gyges.cli.audit:audit", name="audit")
app.command("gyges.cli.analyze:analyze", name="analyze")
app.command("gyges.cli.score:score", name="score")
app.command("gyges.cli.report:report", name="report")
app.command("gyges.cli.export:export", name="export")
app.command("gyges.cli.plan:plan", name="plan")
app.command("gyges.cli.search:search", name="search")
app.command("gyges.cli.validate:validate", name="validate")
app.command("gyges.cli.calibrate:calibrate", name="calibrate")
app.command("gyges.cli.organism:app", name="organism")
app.command("gyges.cli.posterior:app", name="posterior")


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # names may be in any script, whatever the locale
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(arguments, exit_on_error=False)
    except CycloptsError:
        return BAD_INPUT  # Cyclopts has printed the cause
    except (GygesError, OSError) as error:
        print(f"gyges: {printable(str(error))}", file=sys.stderr)
        return BAD_INPUT if isinstance(error, InputError) else COULD_NOT_FINISH
    except KeyboardInterrupt:
        print("gyges: interrupted", file=sys.stderr)
        return COULD_NOT_FINISH
    return 0
