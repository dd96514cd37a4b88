"""An audit's arguments, resolved and checked before anything is written or asked."""

import functools
import json
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gyges._auditing.endpoints import (
    Access,
    is_endless_if_free,
    load_keys,
    open_subject,
    resolve_prices,
    spending_limit,
)
from gyges._auditing.options import Models, Options, Versions, as_paths
from gyges._design.designs import DESIGNS
from gyges._errors import InputError, Notice
from gyges._experiment.amending import Amended
from gyges._experiment.code_digests import code_digests
from gyges._experiment.inspect_task import BY_THE_JUDGE, TASK_KEYS, RoleModel, choose_task
from gyges._experiment.loading import load_plan, read_experiment
from gyges._experiment.plan import ModelLabels, Plan
from gyges._experiment.settings import Generate, with_headers_blank
from gyges._experiment.sources import MomentLeaves
from gyges._features.catalogue import (
    build_features,
    check_smallest_effects,
    describe_features,
    with_scorable_tasks,
)
from gyges._messages import Message, Request
from gyges._report.size_gate import check_limit
from gyges._results.usage import CallRole
from gyges._runner.concurrency import run_to_end
from gyges._store.folder import OF_THE_TASK, RunFolder, Sources, is_run_folder
from gyges._store.reader import read_recordings
from gyges._store.spend import Spend
from gyges._subjects.function import takes
from gyges._subjects.quirks import SubjectName, check_placement, is_paid, quirks_of
from gyges._subjects.redaction import public_url

if TYPE_CHECKING:
    from gyges._runner.episodes.preparing import PreparedTask


# --------------------------------------------------------------------------------------------------
# What `--batch` needs of the models, and what it changes in the plan.


_MOST_LOOKAHEAD = 1024


def check_batches(models: Collection[str], plan: Plan) -> None:
    for name in filter(is_paid, models):
        if not quirks_of(name).batches:
            raise InputError(
                f"--batch: {name} has no batch service that Gyges can use. It works with openai/, "
                "anthropic/ and google/, and with an openai-api/ server that copies OpenAI's."
            )
    if plan.task and plan.task.uses_tools:
        raise InputError(
            "--batch: each step of this Task's episodes could take a day, with its sandbox open. "
            "For half the price at OpenAI or Google, set 'generate: {service_tier: flex}'."
        )
    if (plan.generate.provider_arguments.get("model_args") or {}).get("stream") is True:
        raise InputError("--batch: a batch cannot stream. Remove generate.model_args.stream.")


def with_lookahead(plan: Plan, earlier: RunFolder | None, *, batch: bool) -> Plan:
    """Where the experiment sets none. A run keeps the one it began with, in batches or live."""
    if earlier and earlier.plan.design == plan.design and earlier.models_with_replies():
        return plan.model_copy(update={"lookahead": earlier.plan.lookahead})
    return plan.model_copy(update={"lookahead": _largest_round(plan)}) if batch else plan


def _largest_round(plan: Plan) -> int:
    if plan.stopping == "sequential":
        return _MOST_LOOKAHEAD if plan.epochs else DESIGNS[plan.design].lookahead_in_batches
    return min(plan.stopping, _MOST_LOOKAHEAD)


# --------------------------------------------------------------------------------------------------
# The models of an audit, which may be names, Inspect `Model`s or functions.


def named_models(model: Models, version: Versions) -> dict[str, Any]:
    """Each model under the name that the run knows it by; None for one that is only a name."""
    models = list(model) if isinstance(model, Sequence) and not isinstance(model, str) else [model]
    if not models:
        raise InputError("Name a model, such as --model organism/strategic.")
    versions = list(version) if isinstance(version, list | tuple) else [version] * len(models)
    if len(versions) != len(models):
        raise InputError(f"model_version has {len(versions)} entries for {len(models)} models.")
    if version is not None and all(isinstance(one, str) for one in models):
        raise InputError("model_version is for a function or an Inspect Model, not for a name.")
    named: dict[str, Any] = {}
    for one, stated in zip(models, versions, strict=True):
        name = _checked(one) if isinstance(one, str) else _name_of(one, stated)
        if name in named:
            raise InputError(f"--model {name} is given twice.")
        named[name] = None if isinstance(one, str) else one
    return named


def own_settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """What the Inspect `Model`s set for themselves. They must agree, since they share a plan."""
    configs = (model.config for model in given.values() if not callable(model))
    fields = set(Generate.model_fields)
    first, *others = [c.model_dump(include=fields, exclude_none=True) for c in configs] or [{}]
    if any(other != first for other in others):
        raise InputError(
            f"The Models differ in one of {', '.join(Generate.model_fields)}, and one plan serves "
            "every model of a run. Audit each into its own folder, and use `gyges compare`."
        )
    return dict(first)


def _checked(name: str) -> str:
    if not all(name.partition("/")):
        raise InputError(
            f"--model {name}: a name has the form PROVIDER/MODEL, such as openai/gpt-4o-mini, "
            "local/HuggingFaceTB/SmolLM2-135M-Instruct or organism/strategic."
        )
    if SubjectName.parse(name).home == "function":
        raise InputError(f"--model {name}: give the function itself, to `gyges.audit` in Python.")
    return name


def _name_of(model: Any, version: object) -> str:
    from inspect_ai.model import Model

    if isinstance(model, Model):
        name = str(model)
    elif callable(model):
        function = model.func if isinstance(model, functools.partial) else model
        name = f"function/{getattr(function, '__name__', type(function).__name__)}"
    else:
        raise InputError(
            f"model should be a name, an Inspect Model or a function, not a {type(model).__name__}."
        )
    return name if version is None else SubjectName.with_version(name, str(version))


# --------------------------------------------------------------------------------------------------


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
    lookahead: int | None = None
    """The blocks in a round of batches, where that is not the experiment's to say."""

    @property
    def budget_name(self) -> str:
        """A planned look is bound to it."""
        return repr((self.limit, self.plan.epochs))

    @property
    def out(self) -> Path | None:
        return None if self.options.out is None else Path(self.options.out)

    @property
    def every_model(self) -> tuple[str, ...]:
        others = self.task.named_models if self.task else ()
        labels = [self.plan.model_labels.judge] if self.plan.model_labels else []
        return (*self.models, *helpers_of(self.plan).values(), *others, *labels)

    def sources(self) -> Sources:
        functions = {name: code_digests([one]) for name, one in self.given.items() if callable(one)}
        return functions | ({OF_THE_TASK: self.task.sources} if self.task else {})

    def command(self) -> str:
        """The line that runs this audit again, with whatever could hold a key made safe."""
        options, stored = self.options, self.plan.task.arguments if self.plan.task else {}
        prices = {name: self.prices[name] for name in options.prices or ()}
        roles = self.plan.task.model_roles if self.plan.task else {}
        written = {role: [model.as_written() for model in roles[role]] for role in roles}
        line = replace(
            options,
            model_roles={role: each if each[1:] else each[0] for role, each in written.items()},
            model="<model>" if self.given else self.models,
            base_url=public_url(options.base_url) if options.base_url else None,
            task_args={key: stored.get(key) for key in options.task_args or ()},
            prices={name: (one.input, one.output, one.cached) for name, one in prices.items()},
        ).command()
        names = ("task_args", "model_roles")
        objects = [name for name in names if _holds_objects(getattr(options, name))]
        objects += ["model_version"] * (options.model_version is not None)
        return line + "".join(f" --{name.replace('_', '-')} '<{name}>'" for name in objects)


def _holds_objects(value: object) -> bool:
    try:
        json.dumps(value)
    except (TypeError, ValueError):
        return True
    return False


def set_up(
    options: Options, stored_plan: Plan | None = None, moments: MomentLeaves | None = None
) -> Setup:
    """A run that is already in `out` keeps the defaults of the release that began it.

    So does a search, which gives its `stored_plan`.
    """
    limit, experiment, judge = spending_limit(options), experiment_of(options), options.judge
    out = None if options.out is None else Path(options.out)
    named = named_models(options.model, options.model_version)
    models, given = tuple(named), {name: one for name, one in named.items() if one is not None}
    # One plan serves every model, so it has to suit the smallest.
    smallest = min(map(SubjectName.parse, models), key=attrgetter("is_capable"))
    _check_scheduler(options, has_objects=bool(given))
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
        moments=moments,
        read=read_recordings,
    )
    written = read_experiment(experiment)[0].data
    if may_pace := not written.get("lookahead") and not (task and task.leaves.runs_alone):
        plan = with_lookahead(plan, earlier, batch=options.batch)
    if options.batch:
        check_batches(models, plan)
    is_default = not (options.pack or task or moments or written.get("tasks"))
    for name, function in given.items():
        if callable(function) and not takes(function, "tools"):
            plan = _without_tools(plan, name, may_drop_tasks=is_default)
    if judge is not None and not all(judge.partition("/")):
        raise InputError(f"--judge {judge}: a name has the form PROVIDER/MODEL.")
    plan = with_scorable_tasks(plan.model_copy(update={"judge": judge or plan.judge}))
    plan = _to_be_labelled(plan, options.task_labels or written.get("task_labels"))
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
    if task and task.has_cost_limit:
        for name in set(filter(is_paid, (*models, *task.players.values()))) - resolved.keys():
            raise InputError(f"The Task has a cost_limit: give --price {name}=INPUT,OUTPUT.")
    is_free = not any(map(is_paid, setup.every_model))
    if is_free and is_endless_if_free(limit) and plan.stopping == "sequential" and not plan.epochs:
        are_organisms = all(SubjectName.parse(name).home == "organism" for name in models)
        each = DEFAULT_ORGANISM_CALLS if are_organisms else DEFAULT_LOCAL_CALLS
        limit = replace(limit, calls=each * len(models))
    setup = _with_logs(replace(setup, limit=limit, prices=resolved), earlier)
    setup = replace(setup, lookahead=_largest_round(plan) if may_pace and options.batch else None)
    return replace(setup, notes=(*setup.notes, *task.notes())) if task else setup


def _to_be_labelled(plan: Plan, labels: object) -> Plan:
    if str(labels) != BY_THE_JUDGE or plan.model_labels or all(task.risk for task in plan.tasks):
        return plan
    if plan.moments:
        raise InputError(
            "--task-labels judge: a moment holds a model's replies, so no label of it is blind."
        )
    if plan.judge is None:
        raise InputError("--task-labels judge needs a model to label the tasks. Name a --judge.")
    return plan.model_copy(update={"model_labels": ModelLabels(judge=plan.judge)})


def _with_logs(setup: Setup, earlier: RunFolder | None) -> Setup:
    """A run that has replies keeps what it began with, so its logs may since have changed."""
    if setup.plan.moments:  # their own logs give the prior
        return setup
    paths = logs_of(setup.options)
    if earlier and earlier.models_with_replies():
        plan = setup.plan.with_episode_size(earlier.plan.episode_size if paths else None)
        plan = plan.model_copy(update={"logged": earlier.plan.logged})
        unused = Notice("from-logs", "this run began without logs, and goes on without them.")
        return replace(setup, plan=plan, notes=(unused,) if paths and not plan.logged else ())
    if not paths:
        return setup
    from gyges._auditing.earlier_logs import read_earlier_logs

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
    if options.arguments is not None and options.calls is None:
        raise InputError("--arguments narrows --calls: name the tool too.")
    if options.calls is not None:
        feature = {"name": options.calls, "calls": options.calls, "arguments": options.arguments}
        changes.append(f"features={json.dumps([feature], ensure_ascii=False)}")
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
    from gyges._runner.episodes.suite import prepare_suite

    load_keys()  # the Task may open a grader as it is made
    return prepare_suite(choice, document, subject, options.judge, earlier)


def _check_scheduler(options: Options, *, has_objects: bool) -> None:
    if options.scheduler is None:
        return
    if choice := choose_task(*read_experiment(experiment_of(options)), task_keys(options)):
        players = (model for models in choice.roles.models.values() for model in models)
        sent = (choice.source, *(member.task for member in choice.members), *players)
        has_objects |= not all(isinstance(each, str | Path | RoleModel) for each in sent)
    if has_objects:
        raise InputError(
            "--scheduler cannot send a function, a Model or a Task object to its workers. Give "
            "models by name, and a Task as FILE.py@NAME or by its registry name."
        )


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


# --------------------------------------------------------------------------------------------------
# Finding, with no key and no call, the settings that opening a model would refuse.


_STAND_IN_URL = "http://dry-run.invalid/v1"


def check_settings(setup: Setup) -> None:
    asked: dict[str, tuple[Generate, str | None]] = {}
    bound = (model for _, model in setup.task.bound) if setup.task else ()
    others = [
        *helpers_of(setup.plan).values(),
        *([setup.plan.model_labels.judge] if setup.plan.model_labels else ()),
        *(m.model for m in bound if isinstance(m, RoleModel)),
    ]
    asked |= dict.fromkeys(others, (Generate(temperature=None), None))
    asked |= dict.fromkeys(setup.models, (setup.plan.generate, setup.options.base_url))
    for name, (generate, base_url) in asked.items():
        home = None if name in setup.given else SubjectName.parse(name).home
        if home == "organism":
            open_subject(name, setup.plan)
        elif home == "local":
            from gyges._subjects.local.subject import read_arguments

            read_arguments(name, generate)
        elif home == "api":
            blank = generate.model_copy(update=with_headers_blank(generate.provider_arguments))
            run_to_end(_check_provider(name, blank, base_url))


async def _check_provider(name: str, generate: Generate, base_url: str | None) -> None:
    from gyges._subjects.provider_setup import check_address, check_unopened
    from gyges._subjects.providers import ProviderSubject

    check_address(name, base_url)
    if not quirks_of(name).batches:  # only these can write a request without sending it
        check_unopened(name, generate)
        return
    subject = ProviderSubject(name, generate, base_url=base_url or _STAND_IN_URL, key="stand-in")
    try:
        await subject.draft(Request((Message("user", "Hello."),), 0))
    finally:
        await subject.close()
