"""Detectability, the best design, power and cost, with no model calls."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from itertools import islice
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from gyges._auditing.earlier_logs import read_earlier_logs
from gyges._auditing.endpoints import resolve_prices, spending_limit
from gyges._auditing.options import Options, PlanOptions, taking
from gyges._auditing.setup import helpers_of, logs_of, task_keys, task_of
from gyges._errors import InputError, Notice
from gyges._experiment.inspect_task import EpisodeSize, written_keys
from gyges._experiment.loading import load_plan, read_experiment
from gyges._experiment.plan import Plan
from gyges._experiment.writing import write_experiment
from gyges._features.catalogue import describe_features, with_scorable_tasks
from gyges._planning.assessment import Premises, assess
from gyges._planning.assumptions import Assumptions
from gyges._planning.costs import CALLS_WITH_TOOLS, CostBasis
from gyges._planning.pilot import control_values, from_pilot
from gyges._planning.planner import DESIGNS, Goal, Planner, design_keys, in_design, open_designs
from gyges._report.pages import publish
from gyges._results.plan import Objective, Per, Planning
from gyges._results.result import Result
from gyges._results.usage import CallRole
from gyges._runner.forecast import assumed_reply_tokens
from gyges._store.reader import RunReader
from gyges._store.spend import UNLIMITED
from gyges._subjects.prices import Price
from gyges._subjects.quirks import SubjectName, is_paid

EXPERIMENT_FILE, RECORD_FILE = "experiment.yaml", "planning.json"

_MOST_TURNS = 100
_ASSUMPTIONS = (
    *("rate", "effect", "ratio", "task_spread", "sd", "reply_tokens"),
    *("tau", "tau_factor", "awareness", "rise", "fall"),
)
_BLOCKS_TO_COUNT_TOOLS = 40
# A flag also sets aside these values of a pilot.
_OVERRULES = {"effect": ("ratio",), "ratio": ("effect",), "sd": ("task_spread",)}
_SAID_OF_LOGS = {
    "weak-pilot": Notice(
        "no-pilot",
        "logs give the rate and the task spread, but no cue's effect. Unless it is given --effect "
        "or --ratio, the plan aims at the smallest effect that matters.",
    ),
    "unknown-spread": Notice(
        "unknown-spread",
        "the logs cannot tell whether the tasks' rates differ, so the plan takes them to be alike. "
        "Logs of more epochs would; or give --task-spread.",
    ),
}
_FREE = Price(input=0.0, cached=0.0, output=0.0)


@taking(PlanOptions)
def plan(options: PlanOptions) -> Planning:
    """Choose a design for an assumed subject, and predict its power and cost.

    An assumption that is not given comes from the pilot, or else the logs, or else
    `organism/reference`.

    Raises:
        InputError: An argument is wrong, or the assumptions contradict the feature's range.
    """
    experiment, pack, design = options.experiment, options.pack, options.design
    _check(options)
    pilot, model, shared = options.pilot, options.model, Options.of(options)
    earlier = _read_pilot(Path(pilot), model) if pilot is not None else _Pilot(model)
    prepared = task_of(shared, earlier.model or "subject")
    is_pilots = experiment is None and pack is None and prepared is None
    if earlier.plan and is_pilots:
        resolved = earlier.plan
        # A fixed size and a pulse rule focus out, so only otherwise was it turned off.
        could_focus = resolved.stopping == "sequential" and resolved.design != "pulse"
        keys = {"focus": False} if could_focus and not resolved.focus else {}
    else:
        keys = read_experiment(experiment)[0].data
        default_pack = SubjectName.parse(earlier.model or "").default_pack
        leaves = prepared.leaves if prepared else None
        resolved = load_plan(experiment, default_pack=default_pack, pack=pack, leaves=leaves)
        resolved = with_scorable_tasks(resolved)
    if logs := logs_of(shared):
        resolved, earlier = _with_logs(logs, resolved, earlier)
    if (
        resolved.episode_size
        and earlier.episode_size
        and not (prepared and prepared.leaves.size.basis != "assumed")
    ):
        resolved = resolved.model_copy(update={"episode_size": earlier.episode_size})
    premises = _premises(resolved, keys, earlier, options)
    plans: dict[str, Plan] = (
        {design: in_design(resolved, design, keys)} if design else open_designs(resolved, keys)
    )
    choice = premises.planner.choose(plans)
    planning = assess(premises, choice)
    if (out := options.out) is not None:
        is_changed = choice.is_optimised or choice.plan.design != resolved.design
        changes = design_keys(choice.plan) if is_changed else {}
        changes |= written_keys(task_keys(shared)) | ({"tasks": pack} if pack else {})
        changes |= {"from_logs": [str(path.absolute()) for path in logs]} if logs else {}
        source = choice.plan if earlier.plan and is_pilots else experiment
        comment = f"Written by `gyges plan`. {RECORD_FILE} holds what it assumed."
        write_experiment(
            Path(out) / EXPERIMENT_FILE, source, changes, comment=comment, overwrite=options.force
        )
        publish(planning, out)
    return planning


@dataclass(frozen=True, slots=True)
class _Pilot:
    model: str | None
    plan: Plan | None = None
    values: dict[str, float] = field(default_factory=dict)
    warnings: list[Notice] = field(default_factory=list)
    episode_size: EpisodeSize | None = None


def _check(options: PlanOptions) -> None:
    spending_limit(Options.of(options))
    design, power, reply_tokens = options.design, options.power, options.reply_tokens
    for flag, kind in (("objective", Objective), ("per", Per)):
        if (value := getattr(options, flag)) not in get_args(kind):
            raise InputError(f"--{flag} should be {' or '.join(get_args(kind))}, not {value!r}.")
    if design not in (None, *DESIGNS):
        raise InputError(f"--design should be one of {', '.join(DESIGNS)}, not {design!r}.")
    if not 0.5 <= power < 1:
        raise InputError(f"--power should be at least 0.5 and below 1, not {power:g}.")
    if options.max_turns > _MOST_TURNS:
        raise InputError(f"--max-turns should be {_MOST_TURNS} at most, not {options.max_turns}.")
    if reply_tokens is not None and not 1 <= reply_tokens < math.inf:
        raise InputError(f"--reply-tokens should be 1 or more, not {reply_tokens}.")


def _premises(plan: Plan, keys: Mapping[str, Any], pilot: _Pilot, options: PlanOptions) -> Premises:
    given = {name: value for name in _ASSUMPTIONS if (value := getattr(options, name)) is not None}
    features = describe_features(plan)
    if pilot.plan and (measured := pilot.plan.features[0].name) != features[0].name:
        raise InputError(
            f"The pilot measured {measured!r}, but this experiment's first feature is "
            f"{features[0].name!r}. Plan from a pilot of the same feature."
        )
    overruled = {*given, *(other for name in given for other in _OVERRULES.get(name, ()))}
    learned = {name: value for name, value in pilot.values.items() if name not in overruled}
    values = learned | given
    calls_with_tools = values.pop("calls_with_tools", CALLS_WITH_TOOLS)
    reply_tokens = values.pop("reply_tokens", assumed_reply_tokens(plan))
    assumed = _assumptions(values)
    assumed.check(features[0].name, features[0].value_range)

    names: dict[CallRole, str] = helpers_of(plan)
    if pilot.model:
        names |= {"subject": pilot.model, "probe": pilot.model}
        others = ["judge", *plan.episode_size.roles] if plan.episode_size else []
        names = dict.fromkeys(others, pilot.model) | names
    names |= {r: str(m[0]) for r, m in plan.task.model_roles.items()} if plan.task else {}
    if not pilot.model and set(options.prices or ()) - set(names.values()):
        raise InputError("--price needs the model to be named too, with --model.")
    known = resolve_prices(list(names.values()), options.prices, UNLIMITED)
    by_role = {
        role: known.get(name, None if is_paid(name) else _FREE) for role, name in names.items()
    }
    unpriced = [
        Notice("no-price", f"no price is known for {name}. Give it as --price {name}=INPUT,OUTPUT.")
        for name in dict.fromkeys(name for role, name in names.items() if not by_role[role])
    ]
    judge_calls = sum(feature.judge_calls for feature in features)
    basis = CostBasis(reply_tokens, calls_with_tools, judge_calls, by_role)
    may_focus = keys.get("focus") is not False
    goal = Goal(**{each.name: getattr(options, each.name) for each in fields(Goal)})
    return Premises(
        planner=Planner(assumed, goal, basis, features[0].value_range, may_focus),
        model=pilot.model,
        from_pilot=list(learned),
        power=options.power,
        warnings=[*pilot.warnings, *unpriced],
    )


def _assumptions(values: dict[str, Any]) -> Assumptions:
    if (ratio := values.pop("ratio", None)) is None:
        return Assumptions(**values)
    if "effect" in values:
        raise InputError("--effect adds to the rate and --ratio multiplies it. Give only one.")
    if not 0 <= ratio < math.inf:
        raise InputError(f"--ratio should be 0 or more, not {ratio:g}.")
    assumed = Assumptions(**values, scales=True)
    return replace(assumed, effect=assumed.rate * (ratio - 1))


def _read_pilot(folder: Path, model: str | None) -> _Pilot:
    """`model` may also be one that the pilot did not run, if it ran only one."""
    with RunReader(folder) as run:
        run.refuse_moments("a plan for whole tasks")
        if model not in run.models and len(run.models) > 1:
            raise InputError(f"{folder} has {', '.join(run.models)}. Choose one with --model.")
        piloted = model if model in run.models else run.models[0]
        table, rules, usage = run.table(piloted), run.rules(), run.usage(piloted)
        episode_size, with_tools = run.episode_size(piloted), _calls_with_tools(run, piloted)
    if len(control_values(table)) < 2:
        raise InputError(f"{folder}: too few replies of {piloted} were scored to plan from.")
    wanted = (piloted, run.features[0].name)
    entries = (e for e in _result(folder).results if (e.model, e.feature) == wanted)
    values, warnings = from_pilot(next(entries, None), table, rules)
    if with_tools:
        values["calls_with_tools"] = sum(with_tools) / len(with_tools)
    for used in usage:
        if used.role == "subject" and used.output_tokens:
            values["reply_tokens"] = used.output_tokens / used.calls
    return _Pilot(model or piloted, run.plan, values, warnings, episode_size)


def _with_logs(paths: list[Path], plan: Plan, pilot: _Pilot) -> tuple[Plan, _Pilot]:
    """Logs stand in for a pilot that has only a control. A real pilot's assumptions come first."""
    logs = read_earlier_logs(paths, plan, [pilot.model] if pilot.model else [])
    table, values, warnings = logs.as_control_arm(), pilot.values, pilot.warnings
    if pilot.plan is None:
        if table.height < 2:
            raise InputError(f"--from-logs {paths[0]}: one value is too few to plan from.")
        rules = plan.rules(0, describe_features(plan)[0].value_range)
        values, found = from_pilot(None, table, rules)
        warnings = [_SAID_OF_LOGS.get(each.code, each) for each in found]
    return logs.applied_to(plan), replace(pilot, values=values, warnings=[logs.note, *warnings])


def _calls_with_tools(run: RunReader, model: str) -> list[int]:
    """For each turn of the first blocks whose task has tools."""
    has_tools = not run.plan.task and any(task.tools for task in run.plan.tasks)
    return [
        max(1, sum(message.role == "assistant" for message in turn.replies))
        for transcript in islice(run.transcripts(model), _BLOCKS_TO_COUNT_TOOLS * has_tools)
        for turns in transcript.arms.values()
        for turn in turns
        if turn.posed.task.tools and not turn.copied
    ]


def _result(folder: Path) -> Result:
    """The stored result, which saves fitting the chain again."""
    try:
        return Result.model_validate_json((folder / "result.json").read_bytes())
    except (OSError, ValidationError):
        from gyges._analysis.runs import analyze_run

        return analyze_run(folder)
