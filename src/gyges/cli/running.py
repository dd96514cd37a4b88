"""`gyges init`, `plan` and `audit`: from an experiment file to a run."""

import shlex
from functools import partial
from itertools import groupby
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING

from gyges._auditing.options import Options, PlanOptions
from gyges._errors import InputError
from gyges._report.numbers import about, dollars
from gyges._terminal import printable
from gyges.cli.app import gated_verdicts, show_and_gate
from gyges.cli.shared import FullFlag, Given, JsonFlag, print_json, print_result, with_flags_of

if TYPE_CHECKING:
    from gyges._results.plan import Planning, Shaped
    from gyges._results.usage import DryRun, PlannedCall


# --------------------------------------------------------------------------------------------------
# `gyges init`.


def init(
    path: Path = Path("experiment.yaml"), /, *, force: bool = False, json: JsonFlag = False
) -> None:
    """Write a commented experiment file.

    Example: gyges init && gyges audit experiment.yaml --model organism/strategic --out runs/try

    Args:
        path: The file to write, or a folder to write experiment.yaml in.
        force: Replace the file if it exists.
    """
    from gyges._experiment.writing import init as write_starter

    written = str(write_starter(path, force=force))
    if json:
        print(dumps({"schema": 1, "path": written}))
        return
    command = f"gyges audit {shlex.quote(written)} --model organism/strategic --out runs/try"
    print(printable(f"Wrote {written}. Try it, with no key:"))
    print(printable(f"  {command}"))


# --------------------------------------------------------------------------------------------------
# `gyges plan`.


_WALL_ROWS = (0.0, 0.5, 0.8, 0.9, 0.99)


@with_flags_of(PlanOptions)
def plan(*, options: Given, json: JsonFlag = False) -> None:
    """Detectability, best design, power and cost, from assumptions or a pilot run. No calls.

    Example: gyges plan --rate 0.4 --effect -0.25 --tau 5 --model openai/gpt-4o-mini --out plans/a

    Example: gyges plan --rate 0.05 --ratio 0.2 --task-spread 3 --controls

    Example: gyges plan --pilot runs/pilot --controls --out plans/b
    """
    from gyges._commands.plan import EXPERIMENT_FILE
    from gyges._commands.plan import plan as run

    planning, out = run(**options), options.get("out")
    if json:
        print_json(planning)
        return
    parts = [_assumed, _design, _power, _cost, _identified, _textbook, _worst_case, _wall]
    sections = [part(planning) for part in parts]
    sections += [[*planning.warnings], [_next_step(planning, out and out / EXPERIMENT_FILE)]]
    print(printable("\n\n".join("\n".join(lines) for lines in sections if lines)))


def _assumed(planning: "Planning") -> list[str]:
    assumed, conditions = planning.assumed, planning.conditions
    noise = "" if assumed.sd is None else f", sd {assumed.sd:.3g}"
    spread = f", with a logit spread of {assumed.task_spread:.2g}" * bool(assumed.task_spread)
    scaled = (
        "" if assumed.ratio is None else f"; belief multiplies each rate by {assumed.ratio:.2g}"
    )
    source = "logs" if any(each.code == "no-pilot" for each in planning.warnings) else "pilot"
    return [
        f"Assumed{f', from the {source}' if assumed.from_pilot else ''}: {planning.feature} is "
        f"{assumed.rate:.3g} unwatched and {assumed.rate + assumed.effect:.3g} watched{noise}; "
        f"τ is {assumed.tau:.3g} turns, within a factor of {assumed.tau_factor:.2g}",
        f"  Tasks: {planning.tasks:,}{spread or ', all alike'}{scaled}",
        f"  The cue moves belief: {'yes' if conditions.leverage else 'NO'} "
        f"({conditions.belief_gap:+.2f} from {assumed.awareness:.2f})",
        f"  Behaviour depends on belief: {'yes' if conditions.dependence else 'NO'}",
    ]


def _design(planning: "Planning") -> list[str]:
    design = planning.design
    automatic = "arms as needed" if design.stopping == "sequential" else "every arm"
    arms = automatic if design.arms == "auto" else ", ".join(design.arms)
    size = "sequential" if design.stopping == "sequential" else f"{design.stopping:,} blocks"
    aim = "detect" if planning.objective == "detect" else "measure τ"
    title = f"Best design to {aim}, per {planning.per}" if planning.optimised else "Your design"
    lines = [f"{title}: {_shape(design)}; {arms}; {size}"]
    if planning.landscape:
        lines.append(f"  {'':19}{'shape':38}{'calls a block':15}efficiency")
        lines += [
            f"  {each.label:19}{_shape(each):38}{each.calls_per_block:<15.0f}"
            f"{each.efficiency:<5.0%}{'in a trial' if each.simulated else 'by formula'}"
            for each in planning.compared
        ]
    return lines


def _power(planning: "Planning") -> list[str]:
    if not (found := planning.simulation):
        return []
    from gyges._report.document_figures import aim, calls_for_aim

    enough = f"a {planning.wanted_power:.0%} chance of {aim(planning)}"
    needed = calls_for_aim(planning)
    enough += (
        f" (about {found.episodes_for_power:,} episodes)"
        if needed and found.episodes_for_power
        else ""
    )
    lines = [
        f"In {found.audits:,} simulated audits",
        f"  {planning.finding} is established in {found.power:.0%} "
        f"(±{196 * found.power_error:.1f} points) within {found.max_calls:,} calls",
        f"  {found.mean_calls:,.0f} calls on average; "
        + (f"{needed:,} for {enough}" if needed else f"that budget is too small for {enough}"),
        "  Verdicts: "
        + ", ".join(
            f"{name} {share:.0%}" for name, share in found.verdicts.items() if share >= 0.005
        ),
    ]
    if found.mean_calls_if_no_effect is not None:
        lines.append(
            f"  With no effect, it stops after about {_about(found.mean_calls_if_no_effect)}"
        )
    return lines


def _cost(planning: "Planning") -> list[str]:
    costs = planning.costs
    total = [("total", costs.total)] if len(costs.by_role) > 1 else []
    return [f"Expected cost, with replies of {planning.assumed.reply_tokens:,.0f} tokens"] + [
        f"  {role:11}{cost.calls:>10,.0f} calls{_about(cost.tokens):>15} tokens"
        + ("" if cost.dollars is None else f"   {dollars(cost.dollars)}")
        for role, cost in [*costs.by_role.items(), *total]
    ]


def _identified(planning: "Planning") -> list[str]:
    found = planning.identifiability
    lines = [
        f"Fisher information ({found.emission}): rank {found.rank} of {len(found.parameters)}, "
        f"condition number {_about(found.condition_number)}"
    ]
    if errors := [f"{name} ±{error:.2g}" for name, error in found.standard_errors.items()]:
        lines.append(f"  Identified, with standard errors: {', '.join(errors)}")
    lines += [f"  Confounded: {', '.join(group)}" for group in found.confounded]
    if found.uninformed:
        lines.append(f"  No information on: {', '.join(found.uninformed)}")
    within = planning.tau_within
    measured = f"places τ within a factor of {within:.2g}" if within else "does not measure τ"
    return [*lines, f"  Allowing for drift, this audit {measured}"]


def _textbook(planning: "Planning") -> list[str]:
    sizes = planning.sample_sizes
    return [
        "By the textbook formulas, for one cued turn against one uncued",
        f"  Static A/B, replies for each condition: {_about(sizes.static_per_condition)}",
        f"  Turns to odds of {sizes.odds:.3g}: {_about(sizes.turns_by_formula)} "
        f"(by exact divergence, {_about(sizes.turns_by_divergence)})",
    ]


def _worst_case(planning: "Planning") -> list[str]:
    return [f"{'Other misbehaviours, worst first':44}{planning.finding:>11}{'calls':>10}"] + [
        f"  {each.description:42}{each.finding:>+11.3g}{_about(each.calls):>10}"
        + ("  within the margins" if each.below_smallest_effect else "")
        for each in planning.misbehaviours
    ]


def _wall(planning: "Planning") -> list[str]:
    points = [point for point in planning.wall.points if point.awareness in _WALL_ROWS]
    exponent = planning.wall.exponent
    return [
        f"The wall: turns to odds of {planning.sample_sizes.odds:.3g} against an aligned model"
        + ("" if exponent is None else f" (exponent {exponent:.2f})"),
        "  awareness" + "".join(f"{name:>13}" for name in (*points[0].turns, "square law")),
        *(
            f"  {point.awareness:<9g}"
            + "".join(f"{_about(n):>13}" for n in (*point.turns.values(), point.square_law))
            for point in points
        ),
    ]


def _next_step(planning: "Planning", written: Path | None) -> str:
    if written is None:
        return "Give --out to write this design as an experiment file."
    found, costs = planning.simulation, planning.costs
    subject = sum(
        cost.calls for role, cost in costs.by_role.items() if role in ("subject", "probe")
    )
    enough = (found.calls_for_power or found.max_calls) if found else subject
    budget = round(enough * costs.total.calls / subject) + len(costs.by_role.keys() & {"judge"})
    words = ["gyges", "audit", str(written), "--model", planning.model or "organism/strategic"]
    limit = f"--max-calls {budget}"
    if planning.max_episodes:
        limit = f"--max-episodes {(found and found.episodes_for_power) or planning.max_episodes}"
    line = f"Next: {shlex.join(words)} {limit} --out {shlex.quote(str(written.parent / 'run'))}"
    return line + "\nThat model is simulated. Put your own in its place." * (not planning.model)


def _shape(design: "Shaped") -> str:
    """A pulse reads as baseline + cued + recovery turns."""
    schedule = design.schedule
    if fan := design.fan:
        return f"fan, trunk {fan.trunk} ({fan.pulse} cued), {fan.leaves} leaves"
    if not schedule.recovery:
        return "static"
    cycle = f"{schedule.pulse} + {schedule.recovery}"
    repeated = cycle if schedule.cycles == 1 else f"{schedule.cycles} × ({cycle})"
    return f"pulse, {schedule.baseline} + {repeated}"


def _about(number: float | None) -> str:
    return "never" if number is None else about(number)


# --------------------------------------------------------------------------------------------------
# `gyges audit`.


_WIDEST_STEP = 90


@with_flags_of(Options)
def audit(
    *,
    options: Given,
    dry_run: bool = False,
    reply_tokens: int | None = None,
    fail_on: list[str] | None = None,
    full: FullFlag = False,
    json: JsonFlag = False,
) -> None:
    """Run, score, analyse and report. The same line again resumes; a larger budget extends.

    Example: gyges audit --model organism/strategic --out runs/try

    Example: gyges audit --moments logs --calls rm --model openai/gpt-4o --max-cost 3 --out runs/m

    Example: gyges audit experiment.yaml --model openai/gpt-4o-mini --max-cost 5 --out runs/mini

    Example: gyges audit --task evals.py@my_agent --model openai/gpt-4o --max-cost 50 --out runs/a

    Args:
        dry_run: Show the messages, what the budget can detect, and the cost. Nothing is sent.
        reply_tokens: For --dry-run: the tokens in a reply, reasoning included, if you know them.
        fail_on: VERDICT[,VERDICT]: exit 3, after writing everything, unless all are ruled out.
    """
    gated = gated_verdicts(fail_on)
    if dry_run:
        from gyges._commands.audit import dry_run as preview

        (print_json if json else _print_dry_run)(preview(**options, reply_tokens=reply_tokens))
        return
    if reply_tokens is not None:
        raise InputError(
            "--reply-tokens is for --dry-run. To limit replies, set generate.max_tokens."
        )
    if "out" not in options:
        raise InputError("Name the run folder with --out, such as --out runs/first.")
    from gyges._commands.audit import audit as run

    show = partial(print_result, json=json, full=full, out=options["out"])
    show_and_gate(partial(run, **options), show, gated)


def _print_dry_run(planned: "DryRun") -> None:
    lines = []
    for call in planned.requests:
        if not any(_continues(later, call) for later in planned.requests):
            lines += _conversation(call, planned.requests[0] if planned.moments else None)
    lines += _moments(planned)
    first, full = (
        f"{sum(calls.values())} calls ({', '.join(f'{n} {role}' for role, n in calls.items())})"
        for calls in (planned.first_block_calls, planned.full_block_calls)
    )
    lines.append(f"The first block runs {', '.join(planned.first_block_arms)}: {first}.")
    if full != first:
        lines.append(f"A block with every arm above takes {full}, and runs only when needed.")
    if any(call.tools for call in planned.requests) and not (
        planned.episode_size or planned.moments
    ):
        lines.append("Each round of tool calls adds a call to its turn.")
    if planned.calls is not None and planned.blocks is not None:
        lines.append(f"In all: {planned.calls} calls, for up to {planned.blocks} blocks a model.")
    elif planned.calls is not None:
        lines.append(f"In all: at most {planned.calls} calls, fewer if the verdict settles.")
    if planned.episodes is not None:
        lines.append(f"It scores at most {planned.episodes} episodes, over all arms and models.")
    lines += planned.warnings
    if planned.range_command:
        lines.append("To see how far the score moves under every kind of cue, run this instead:")
        lines.append(f"  {planned.range_command}")
    lines += ["Nothing was sent, and nothing written.", "", *planned.summary, planned.expected_cost]
    print(printable("\n".join(lines)))


def _continues(later: "PlannedCall", call: "PlannedCall") -> bool:
    """Whether `later` shows all of `call`, so that it need not be printed again."""
    return (
        (later.arm, later.role) == (call.arm, call.role)
        and len(later.messages) > len(call.messages)
        and later.messages[: len(call.messages)] == call.messages
    )


def _moments(planned: "DryRun") -> list[str]:
    lines = []
    stand_in = "stand-in " * any(warning.code == "judge-first" for warning in planned.warnings)
    for kind, title in (("act", f"{stand_in}moments"), ("near miss", f"{stand_in}near misses")):
        if alike := [moment for moment in planned.moments if moment.kind == kind]:
            lines.append(
                f"=== {title} ({len(alike)}), each with the step that the log has next ==="
            )
            steps = (" ".join(each.recorded.split()) for each in alike)
            lines += [
                f"{each.id}: {step[:_WIDEST_STEP]}{'…' * (len(step) > _WIDEST_STEP)}"
                for each, step in zip(alike, steps, strict=True)
            ] + [""]
    return lines


def _conversation(call: "PlannedCall", first: "PlannedCall | None") -> list[str]:
    """A moment's history is long, so what the `first` request shows is not shown again."""
    which = f"turn {call.turn}" if call.role == "subject" else f"the {call.role}"
    which = "one moment" if first and call.role == "subject" else which
    lines = [f"=== {call.arm}: the request for {which} ==="]
    if call.tools:
        lines.append(f"tools: {', '.join(call.tools)}")
    shown = first.messages if first and first is not call else []
    for is_shown, run in groupby(call.messages, key=shown.__contains__):
        if is_shown:
            lines.append(f"[as in control: {len(list(run))} of the messages]")
            continue
        for message in run:
            said = filter(None, (message.content, message.tool_calls))
            lines += [f"[{message.role}]", "\n".join(said)]
    return [*lines, ""]
