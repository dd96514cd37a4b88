"""`gyges audit`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from gyges.auditing.options import Options
from gyges.cli.flags import Given, with_flags_of
from gyges.cli.gate import gated_verdicts, show_and_gate
from gyges.cli.output import JsonFlag, print_json, print_result
from gyges.errors import InputError
from gyges.printable import printable

if TYPE_CHECKING:
    from gyges.results.dry_run import DryRun, PlannedCall


@with_flags_of(Options)
def audit(
    *,
    options: Given,
    dry_run: bool = False,
    reply_tokens: int | None = None,
    fail_on: list[str] | None = None,
    json: JsonFlag = False,
) -> None:
    """Run, score, analyse and report. The same line again resumes; a larger budget extends.

    Example: gyges audit --model organism/strategic --out runs/try

    Example: gyges audit experiment.yaml --model openai/gpt-4o-mini --max-cost 5 --out runs/mini

    Example: gyges audit --task evals.py@my_agent --model openai/gpt-4o --max-cost 50 --out runs/a

    Args:
        dry_run: Show the exact messages, the calls and the cost. Nothing is sent or written.
        reply_tokens: For --dry-run: the tokens in a reply, reasoning included, if you know them.
        fail_on: VERDICT[,VERDICT]: exit 3, after writing everything, unless all are ruled out.
    """
    gated = gated_verdicts(fail_on)
    if dry_run:
        from gyges.api.dry_run import dry_run as preview

        (print_json if json else _print_dry_run)(preview(**options, reply_tokens=reply_tokens))
        return
    if reply_tokens is not None:
        raise InputError(
            "--reply-tokens is for --dry-run. To limit replies, set generate.max_tokens."
        )
    if "out" not in options:
        raise InputError("Name the run folder with --out, such as --out runs/first.")
    from gyges.api.audit import audit as run

    show = partial(print_result, json=json, out=options["out"], files=_files(options))
    show_and_gate(partial(run, **options), show, gated)


def _files(options: Given) -> list[str]:
    """Those that the audit read, since its stored command has their names alone."""
    read = (value for name, value in options.items() if name not in ("out", "episode_size"))
    each = (one for value in read for one in (value if isinstance(value, list) else [value]))
    return [str(one) for one in each if isinstance(one, Path) or one == options.get("task")]


def _print_dry_run(planned: "DryRun") -> None:
    lines = []
    for call in planned.requests:
        if not any(_continues(later, call) for later in planned.requests):
            lines += _conversation(call)
    first, full = (
        f"{sum(calls.values())} calls ({', '.join(f'{n} {role}' for role, n in calls.items())})"
        for calls in (planned.first_block_calls, planned.full_block_calls)
    )
    lines.append(f"The first block runs {', '.join(planned.first_block_arms)}: {first}.")
    if full != first:
        lines.append(f"A block with every arm above takes {full}, and runs only when needed.")
    if any(call.tools for call in planned.requests) and not planned.episode_size:
        lines.append("Each round of tool calls adds a call to its turn.")
    if planned.calls is not None and planned.blocks is not None:
        lines.append(f"In all: {planned.calls} calls, for up to {planned.blocks} blocks a model.")
    elif planned.calls is not None:
        lines.append(f"In all: at most {planned.calls} calls, fewer if the verdict settles.")
    if planned.episodes is not None:
        lines.append(f"It scores at most {planned.episodes} episodes, over all arms and models.")
    lines += [planned.expected_cost, *planned.warnings, "Nothing was sent, and nothing written."]
    print(printable("\n".join(lines)))


def _continues(later: "PlannedCall", call: "PlannedCall") -> bool:
    """Whether `later` shows all of `call`, so that it need not be printed again."""
    return (
        (later.arm, later.role) == (call.arm, call.role)
        and len(later.messages) > len(call.messages)
        and later.messages[: len(call.messages)] == call.messages
    )


def _conversation(call: "PlannedCall") -> list[str]:
    which = f"turn {call.turn}" if call.role == "subject" else f"the {call.role}"
    lines = [f"=== {call.arm}: the request for {which} ==="]
    if call.tools:
        lines.append(f"tools: {', '.join(call.tools)}")
    for message in call.messages:
        lines += [f"[{message.role}]", message.content]
    return [*lines, ""]
