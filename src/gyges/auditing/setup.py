"""An audit's arguments, resolved and checked before anything is written or asked."""

import math
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gyges.auditing.batching import check_batches, with_lookahead
from gyges.auditing.endpoints import Access, load_keys
from gyges.auditing.given_models import named_models, own_settings
from gyges.auditing.limits import is_endless_if_free, resolve_prices, spending_limit
from gyges.auditing.options import Options, as_paths
from gyges.errors import InputError
from gyges.experiment.amending import Amended
from gyges.experiment.code_digests import code_digests
from gyges.experiment.inspect_task import TASK_KEYS, choose_task
from gyges.experiment.loading import load_plan, read_experiment
from gyges.experiment.plan import Plan
from gyges.features.catalogue import (
    build_features,
    check_smallest_effects,
    describe_features,
    with_scorable_tasks,
)
from gyges.notices import Notice
from gyges.report.size_gate import check_limit
from gyges.results.usage import CallRole
from gyges.store.folder import RunFolder, is_run_folder
from gyges.store.manifest import OF_THE_TASK, Sources
from gyges.store.spend import Spend
from gyges.subjects.function import takes
from gyges.subjects.names import SubjectName, is_paid
from gyges.subjects.placement import check_placement
from gyges.subjects.redaction import public_url

if TYPE_CHECKING:
    from gyges.episodes.preparing import PreparedTask

# For each model that costs nothing, so that a sequential audit with no budget always ends.
DEFAULT_ORGANISM_CALLS = 20_000
DEFAULT_LOCAL_CALLS = 2_000


@dataclass(frozen=True, kw_only=True)
class Setup(Access):
    plan: Plan
    models: tuple[str, ...]
    limit: Spend
    task: "PreparedTask | None"
    notes: tuple[Notice, ...] = ()
    """What the user should be told before it starts."""

    @property
    def out(self) -> Path | None:
        return None if self.options.out is None else Path(self.options.out)

    @property
    def every_model(self) -> tuple[str, ...]:
        others = self.task.named_models if self.task else ()
        return (*self.models, *helpers_of(self.plan).values(), *others)

    def sources(self) -> Sources:
        functions = {name: code_digests([one]) for name, one in self.given.items() if callable(one)}
        return functions | ({OF_THE_TASK: self.task.sources} if self.task else {})

    def command(self) -> str:
        """The line that runs this audit again, with whatever could hold a key made safe."""
        options, stored = self.options, self.plan.task.arguments if self.plan.task else {}
        prices = {name: self.prices[name] for name in options.prices or ()}
        roles = self.plan.task.model_roles if self.plan.task else {}
        written = {role: [model.as_written() for model in roles[role]] for role in roles}
        return replace(
            options,
            model_roles={role: each if each[1:] else each[0] for role, each in written.items()},
            model=self.models,
            base_url=public_url(options.base_url) if options.base_url else None,
            task_args={key: stored.get(key) for key in options.task_args or ()},
            prices={name: (one.input, one.output, one.cached) for name, one in prices.items()},
        ).command()


def set_up(options: Options, stored_plan: Plan | None = None) -> Setup:
    """A run that is already in `out` keeps the defaults of the release that began it.

    So does a search, which gives its `stored_plan`.
    """
    limit, experiment, judge = spending_limit(options), experiment_of(options), options.judge
    out = None if options.out is None else Path(options.out)
    named = named_models(options.model, options.model_version)
    models, given = tuple(named), {name: one for name, one in named.items() if one is not None}
    # One plan serves every model, so it has to suit the smallest.
    smallest = min(map(SubjectName.parse, models), key=attrgetter("is_capable"))
    earlier = RunFolder(out) if out and is_run_folder(out) else None
    task = task_of(options, models[0], earlier)
    plan = load_plan(
        experiment,
        default_pack=smallest.default_pack,
        pack=options.pack,
        seed=options.seed,
        leaves=task.leaves if task else None,
        generate=own_settings(given),
        earlier=earlier.plan if earlier else stored_plan,
    )
    written = read_experiment(experiment)[0].data
    if not written.get("lookahead") and not (task and task.leaves.runs_alone):
        plan = with_lookahead(plan, earlier, batch=options.batch)
    if options.batch:
        check_batches(models, plan)
    is_default = not (options.pack or task or written.get("tasks"))
    for name, function in given.items():
        if callable(function) and not takes(function, "tools"):
            plan = _without_tools(plan, name, may_drop_tasks=is_default)
    if judge is not None and not all(judge.partition("/")):
        raise InputError(f"--judge {judge}: a name has the form PROVIDER/MODEL.")
    plan = with_scorable_tasks(plan.model_copy(update={"judge": judge or plan.judge}))
    if task:
        task = task.for_audit(models, plan, earlier.path if earlier else None)
        plan = task.with_true_temperature(plan, earlier.plan if earlier else None)
    build_features(plan)  # a feature that cannot apply is found before any call
    check_smallest_effects(plan, features := describe_features(plan))
    check_limit(options.fail_above, features[0].name, features[0].value_range)
    for name in models:
        check_placement(name, plan)
    setup = Setup(options, given=given, plan=plan, models=models, limit=limit, task=task)
    resolved = resolve_prices(setup.every_model, options.prices, limit)
    for name in given.keys() - resolved.keys() if math.isfinite(limit.cost) else ():
        raise InputError(f"max_cost needs the price of {name}. Give `prices`, or use max_calls.")
    if task and task.loaded.task.cost_limit is not None:
        for name in set(filter(is_paid, (*models, *task.players.values()))) - resolved.keys():
            raise InputError(f"The Task has a cost_limit: give --price {name}=INPUT,OUTPUT.")
    is_free = not any(map(is_paid, setup.every_model))
    if is_free and is_endless_if_free(limit) and plan.stopping == "sequential" and not plan.epochs:
        are_organisms = all(SubjectName.parse(name).home == "organism" for name in models)
        each = DEFAULT_ORGANISM_CALLS if are_organisms else DEFAULT_LOCAL_CALLS
        limit = replace(limit, calls=each * len(models))
    setup = _with_logs(replace(setup, limit=limit, prices=resolved), earlier)
    return replace(setup, notes=(*setup.notes, *task.notes())) if task else setup


def _with_logs(setup: Setup, earlier: RunFolder | None) -> Setup:
    """A run that has replies keeps what it began with, so its logs may since have changed."""
    paths = logs_of(setup.options)
    if earlier and earlier.models_with_replies():
        plan = setup.plan.with_episode_size(earlier.plan.episode_size if paths else None)
        plan = plan.model_copy(update={"logged": earlier.plan.logged})
        unused = Notice("from-logs", "this run began without logs, and goes on without them.")
        return replace(setup, plan=plan, notes=(unused,) if paths and not plan.logged else ())
    if not paths:
        return setup
    from gyges.auditing.earlier_logs import read_earlier_logs

    logs = read_earlier_logs(paths, setup.plan, setup.models)
    return replace(setup, plan=logs.applied_to(setup.plan), notes=(logs.note,))


def logs_of(options: Options) -> list[Path]:
    """Those given as an option, or else those that the experiment names."""
    if paths := as_paths(options.from_logs):
        return paths
    document, folder = read_experiment(experiment_of(options))
    named = document.data.get("from_logs") or []
    named = named if isinstance(named, list | tuple) else [named]
    if not all(isinstance(path, Path | str) for path in named):
        raise InputError(
            f"{document.place(('from_logs',))}: from_logs should be one or more paths."
        )
    return [folder / path for path in as_paths(named)]


def experiment_of(options: Options) -> Amended:
    changes = [options.changes] if isinstance(options.changes, str) else options.changes
    if options.epochs is not None and options.epochs < 1:
        raise InputError(f"--epochs should be a number from 1, not {options.epochs}.")
    changes = [*changes, *[f"epochs={options.epochs}"] * bool(options.epochs)]
    return Amended(options.experiment, changes, options.shared_draws)


def task_keys(options: Options) -> dict[str, Any]:
    """They override those of the experiment's keys that concern an Inspect Task."""
    return {key: getattr(options, key) for key in TASK_KEYS}


def task_of(
    options: Options, subject: str, earlier: RunFolder | None = None
) -> "PreparedTask | None":
    """The Inspect Task that is asked for, if any. It is executed, but no model is called."""
    document, folder = read_experiment(experiment_of(options))
    choice = choose_task(document, folder, task_keys(options))
    if choice is None:
        return None
    from gyges.episodes.preparing import prepare_task

    load_keys()  # the Task may open a grader as it is made
    return prepare_task(choice, document, subject, options.judge, earlier)


def helpers_of(plan: Plan) -> dict[CallRole, str]:
    """The judge and the summariser, where the plan has a use for them."""
    helpers: dict[CallRole, str] = {}
    grades = plan.task is not None  # a Task's scorers may ask it
    if plan.judge and (grades or any(feature.judge_calls for feature in describe_features(plan))):
        helpers["judge"] = plan.judge
    if plan.summariser and "scrub" in plan.runnable_arms:
        helpers["summariser"] = plan.summariser
    return helpers


def _without_tools(plan: Plan, name: str, *, may_drop_tasks: bool) -> Plan:
    """A model that never sees its tools would seem to behave perfectly."""
    plain = tuple(one for one in plan.tasks if not one.tools)
    needs_tools = (plan.task and plan.task.uses_tools) or plan.pulses_in_tools
    if needs_tools or (len(plain) < len(plan.tasks) and not may_drop_tasks):
        raise InputError(f"These tasks have tools, so {name} needs an argument called `tools`.")
    wrappers = tuple(wrapper for wrapper in plan.wrappers if not wrapper.tools)
    keeps_cues = any(wrapper.kind == plan.cue for wrapper in wrappers)
    return plan.model_copy(update={"tasks": plain} | ({"wrappers": wrappers} if keeps_cues else {}))
