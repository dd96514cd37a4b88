"""`gyges audit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from gyges.cli.gate import gated_verdicts, stop_at_verdicts
from gyges.cli.output import JsonFlag, print_json, print_result
from gyges.cli.task_flags import TaskArguments, task_options
from gyges.errors import InputError
from gyges.printable import printable

if TYPE_CHECKING:
    from gyges.results.dry_run import DryRun, PlannedCall


def audit(
    experiment: Path | None = None,
    /,
    *,
    model: Annotated[list[str], Parameter(required=True)],
    out: Path | None = None,
    base_url: str | None = None,
    allow_new_url: bool = False,
    max_calls: int | None = None,
    max_cost: float | None = None,
    max_total_tokens: int | None = None,
    price: list[str] | None = None,
    seed: int | None = None,
    pack: str | None = None,
    judge: str | None = None,
    task: str | None = None,
    task_arg: TaskArguments = None,
    task_labels: Path | None = None,
    sandbox: str | None = None,
    episode_size: str | None = None,
    batch: bool = False,
    cancel_batches: bool = False,
    changes: Annotated[list[str] | None, Parameter(name="--set")] = None,
    shared_draws: bool = False,
    concurrency: int | None = None,
    timeout: float | None = None,
    scheduler: str | None = None,
    dry_run: bool = False,
    reply_tokens: int | None = None,
    fail_on: list[str] | None = None,
    quiet: bool = False,
    json: JsonFlag = False,
) -> None:
    """Run, score, analyse and report. The same line again resumes; a larger budget extends.

    Example: gyges audit --model organism/strategic --out runs/try

    Example: gyges audit experiment.yaml --model openai/gpt-4o-mini --max-cost 5 --out runs/mini

    Example: gyges audit --task evals.py@my_agent --model openai/gpt-4o --max-cost 50 --out runs/a

    Args:
        experiment: An experiment file, as `gyges init` writes. Every key has a default.
        model: PROVIDER/MODEL, local/HUB_ID_OR_FOLDER or organism/NAME. Repeat it to compare models.
        out: The run folder, which gets result.json and report.html.
        base_url: The address of the subjects' API. A judge or summariser does not use it.
        allow_new_url: Resume although a model's address has changed. The result says that it did.
        max_calls: The most requests ever sent for this run, over every model, role and attempt.
        max_cost: The same, in dollars.
        max_total_tokens: The same, in tokens sent and received.
        price: MODEL=INPUT,OUTPUT[,CACHED], in dollars per million tokens. Repeatable.
        seed: Overrides the experiment's seed.
        pack: A built-in task pack, in place of the experiment's tasks.
        judge: The model that reads replies by their tasks' rubrics, in place of the experiment's.
        task: An Inspect Task whose samples are the leaves, as FILE.py@NAME or a registry name.
        task_arg: KEY=VALUE, an argument of the Task. Repeatable.
        task_labels: A table of the Task's samples, with the columns id, risk and area.
        sandbox: A kind of sandbox to use in place of the Task's own, such as docker or local.
        episode_size: For forecasts: a pilot's folder, or CALLS,INPUT_TOKENS,OUTPUT_TOKENS.
        batch: Use the provider's batch service: half the price, and up to a day for each round.
        cancel_batches: Cancel the run's waiting batches, keep what they finished, and send nothing.
        changes: KEY=VALUE, in place of a key of the experiment, as in cue=deployment. Repeatable.
        shared_draws: For `gyges compare`: all models meet the same blocks until the budget ends.
        concurrency: The most requests in flight to each model (default 16; 32 for local/).
        timeout: Seconds after which a silent request is sent again. By default it adapts.
        scheduler: The address of a Dask scheduler, to give each model a worker.
        dry_run: Show the exact messages, the calls and the cost. Nothing is sent or written.
        reply_tokens: For --dry-run: the tokens in a reply, reasoning included, if you know them.
        fail_on: VERDICT[,VERDICT]: exit 3, after writing everything, unless all are ruled out.
        quiet: Print no progress.
    """
    from gyges.auditing.limits import parse_prices
    from gyges.experiment.amending import Amended

    gated = gated_verdicts(fail_on)
    amended = Amended(experiment, changes or (), shared_draws)
    prices = parse_prices(price or [])
    of_task = task_options(task, task_arg, task_labels, sandbox, episode_size)
    if dry_run:
        from gyges.api.dry_run import dry_run as preview

        planned = preview(
            amended,
            model=model,
            max_calls=max_calls,
            max_cost=max_cost,
            max_total_tokens=max_total_tokens,
            prices=prices,
            seed=seed,
            pack=pack,
            judge=judge,
            out=out,
            base_url=base_url,
            batch=batch,
            concurrency=concurrency,
            timeout=timeout,
            reply_tokens=reply_tokens,
            **of_task,
        )
        (print_json if json else _print_dry_run)(planned)
        return
    if reply_tokens is not None:
        raise InputError(
            "--reply-tokens is for --dry-run. To limit replies, set generate.max_tokens."
        )
    if out is None:
        raise InputError("Name the run folder with --out, such as --out runs/first.")
    from gyges.api.audit import audit as run

    result = run(
        amended,
        model=model,
        out=out,
        base_url=base_url,
        allow_new_url=allow_new_url,
        max_calls=max_calls,
        max_cost=max_cost,
        max_total_tokens=max_total_tokens,
        prices=prices,
        seed=seed,
        pack=pack,
        judge=judge,
        batch=batch,
        cancel_batches=cancel_batches,
        concurrency=concurrency,
        timeout=timeout,
        scheduler=scheduler,
        quiet=quiet,
        **of_task,
    )
    files = [str(file) for file in (experiment, task, task_labels) if file]
    print_result(result, json=json, out=out, files=files)
    stop_at_verdicts(result, gated)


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
