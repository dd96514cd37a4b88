"""What the commands share: flags made from a function's options, `--json`, and printing."""

import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

from cyclopts import Parameter

from gyges._auditing.options import Flag, declared, flag_names

if TYPE_CHECKING:
    from pydantic import BaseModel

    from gyges._results.result import Result


# --------------------------------------------------------------------------------------------------
# What every command shares: the `--json` flag and the two output streams.


JsonFlag = Annotated[
    bool, Parameter(name="--json", help="Print one JSON document, and nothing else.")
]
FullFlag = Annotated[
    bool, Parameter(name="--full", help="Print every finding and warning, after the summary.")
]


def print_json(record: "BaseModel") -> None:
    sys.stdout.write(record.model_dump_json(indent=2) + "\n")


def print_result(
    result: "Result",
    *,
    json: bool,
    full: bool,
    out: Path | None,
    run: Path | None = None,
) -> None:
    """`out` is the folder that the result was written to, and `run` the run's own, if another."""
    if json:
        print_json(result)
        return
    from gyges._report.next_steps import next_steps
    from gyges._report.terminal import print_summary

    steps = next_steps(result, str(run or out or "") or None)
    report = out and out / "report.html"
    print_summary(result, report if report and report.is_file() else None, steps, full=full)


# --------------------------------------------------------------------------------------------------
# A command's flags, from the declaration of its function's options.


Command = Callable[..., None]
Given = dict[str, Any]
"""The options that were typed, as keyword arguments of the function."""

_LAST = ("quiet", "full", "json")


def with_flags_of(record: Callable[..., object]) -> Callable[[Command], Command]:
    """The command's parameter `options` stands for the flags of the record's fields."""
    shared = [(each, option.help, option.flag) for each, option in declared(record) if option.flag]
    flags = [_as_flag(*each) for each in shared]

    def decorate(command: Command) -> Command:
        own = inspect.signature(command).parameters.values()
        listed = [flag for each in own for flag in (flags if each.name == "options" else [each])]
        signature = inspect.Signature(sorted(listed, key=lambda p: (p.kind, p.name in _LAST)))

        def run(*args: Any, **keywords: Any) -> None:
            bound, options = signature.bind(*args, **keywords), {}
            for argument, _, flag in shared:
                if (value := bound.arguments.pop(argument.name, None)) is not None:
                    options[argument.name] = flag.read(value) if flag.read else value
            command(*bound.args, **bound.kwargs, options=options)

        run.__name__, run.__doc__ = command.__name__, command.__doc__
        run.__annotations__ = {each.name: each.annotation for each in listed}
        vars(run)["__signature__"] = signature
        return run

    return decorate


def _as_flag(argument: inspect.Parameter, text: str, flag: Flag) -> inspect.Parameter:
    is_required = argument.default is argument.empty
    kind: Any = flag.kind or (Path if Path in get_args(argument.annotation) else None)
    if kind is None:
        kind = argument.annotation
    elif not is_required:
        kind, argument = kind | None, argument.replace(default=None)
    if argument.kind is argument.KEYWORD_ONLY:
        shown = Parameter(flag_names(argument.name, flag), help=flag.help or text)
    else:
        argument = argument.replace(kind=argument.POSITIONAL_ONLY)
        shown = Parameter(help=flag.help or text)
    return argument.replace(annotation=Annotated[kind, shown, Parameter(required=is_required)])
