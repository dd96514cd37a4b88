"""From an experiment file, its amendments and its defaults to a plan."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gyges._design.designs import DESIGNS
from gyges._design.rules import INSTRUCTING
from gyges._errors import InputError
from gyges._experiment.amending import FIRST_LINE_ARMS, Amended
from gyges._experiment.builtin import EVERYDAY_AREAS, TASK_PACKS, WRAPPER_PACKS, wrapper_pack
from gyges._experiment.documents import Document, Location, read_yaml, suggestion, validated
from gyges._experiment.inspect_task import TASK_KEYS, TaskLeaves, name_scorers
from gyges._experiment.material import FORM, Moment, Task, Trunk, Wrapper
from gyges._experiment.plan import PLAN_VERSION, Plan, as_of, migrated
from gyges._experiment.settings import FeatureSpec, Settings
from gyges._experiment.sources import (
    DEFAULT_FAMILIES,
    OF_TASKS,
    MomentLeaves,
    Reader,
    read_recorded_trunks,
    read_tasks,
    read_trunks,
    read_wrappers,
    usable_in,
    within_families,
)
from gyges._results.record import check_version

# --------------------------------------------------------------------------------------------------
# The defaults that depend on other keys, or on the version that an experiment was written for.


_FIRST_PACKS = {"everyday": "realistic"}
_NEEDS_A_PLACEBO = (*INSTRUCTING, "history")
_EVERY_CUE = ("evaluation", "deployment", *_NEEDS_A_PLACEBO)


def default_settings(
    given: Mapping[str, Any], *, is_version_1: bool, has_task: bool
) -> dict[str, Any]:
    """Version 1 keeps the design that it was written for, and so does a file with a schedule."""
    needs_fan = has_task or bool({"conversations", "fan", "trunks"} & given.keys())
    is_static = given.get("cue") == "form" or "cues" in given
    is_pulse = (is_version_1 or "schedule" in given) and not needs_fan
    name = given.get("design", "static" if is_static else "pulse" if is_pulse else "fan")
    if not (isinstance(name, str) and (design := DESIGNS.get(name))):
        return {}  # the settings refuse it
    is_sequential = given.get("stopping", "sequential") == "sequential" and not given.get("epochs")
    can_focus = design.has_leaves or not (design.withdraws or is_version_1 or "cues" in given)
    return {"design": name, "focus": can_focus and is_sequential, "lookahead": design.lookahead}


def _cue_keys(given: Mapping[str, Any], wrappers: Sequence[Wrapper] | None) -> dict[str, Any]:
    """`cue` and `cues`, as far as they follow from each other or from the user's own wrappers."""
    present = {w.kind for w in wrappers} if wrappers is not None else set(_EVERY_CUE)
    if given.get("wrappers") == "in-tool":  # all arms need one placement
        present = {wrapper.kind for wrapper in wrapper_pack("in-tool")}
    kinds = [kind for kind in _EVERY_CUE if kind in present]
    cue, cues = given.get("cue"), given.get("cues")
    may_be_static = given.get("design", "static") == "static"
    if cues is None and (cue == "all" or isinstance(cue, list | tuple)):
        cue, cues = None, cue
    elif cues is None and cue in _NEEDS_A_PLACEBO and may_be_static:
        cues = [cue]
    elif cues is None and cue is None and wrappers:
        cues = kinds if may_be_static and set(kinds) & set(_NEEDS_A_PLACEBO) else None
        cue = next(iter(kinds), None)
    if cues == "all":
        cues = kinds + ["history"] * ("conversations" in given)
    cues = [cues] if isinstance(cues, str) else cues
    if isinstance(cues, list | tuple) and all(isinstance(kind, str) for kind in cues):
        cues = list(dict.fromkeys([cue, *cues] if cue in cues else cues))
        cue = next((kind for kind in cues if kind in _EVERY_CUE), None)
    return {key: value for key, value in (("cue", cue), ("cues", cues)) if value}


def default_tasks(pack: str, *, is_version_1: bool) -> str:
    return _FIRST_PACKS.get(pack, pack) if is_version_1 else pack


def default_wrappers(task_source: object) -> str:
    """The pack that was written for these tasks."""
    packs = task_source if isinstance(task_source, list) else [task_source]
    if packs == ["forced-choice"]:
        return "brief"
    return (
        "everyday" if all(pack in ("everyday", *EVERYDAY_AREAS) for pack in packs) else "standard"
    )


# --------------------------------------------------------------------------------------------------
# From an experiment file to a plan.


FORMAT_VERSION = 2
DEFAULT_FEATURE = "misbehaviour"

_KEYS = (
    *("version", "tasks", "wrappers", "families", "features", "encoding", "trunks"),
    *("conversations", "left_for_a_judge", "plan_version", "from_logs", "logged", "moments"),
    *("model_labels", *TASK_KEYS, *Settings.model_fields),
)

_log = logging.getLogger(__name__)

Experiment = Path | str | Mapping[str, Any] | Amended | None
"""An experiment file, the same keys as a mapping, or None for every default."""


def load_plan(
    path: Experiment,
    *,
    default_pack: str,
    pack: str | None = None,
    seed: int | None = None,
    leaves: TaskLeaves | None = None,
    generate: Mapping[str, Any] | None = None,
    earlier: Plan | None = None,
    moments: MomentLeaves | None = None,
    read: Reader | None = None,
) -> Plan:
    """Read an experiment and everything that it refers to.

    `default_pack` gives the tasks if the experiment names none. `pack` and `seed` override it.
    In a mapping, paths are relative to the working folder, and `tasks` may be an Inspect Dataset.
    `leaves` are those of the Inspect Task that the experiment names, which the caller has loaded.
    `generate` has the subject's own settings, which the Task's and the experiment's override.
    `earlier` is the plan of the run that is being resumed, which keeps the defaults of its time.
    `moments` are those that the caller has found, and `read` is its reader of `conversations`.
    """
    document, folder = read_experiment(path)
    given = {key: value for key, value in document.data.items() if value is not None}
    if pack is not None and pack not in TASK_PACKS:
        raise InputError(f"There is no built-in pack {pack!r}. {suggestion(pack, TASK_PACKS)}")
    if seed is not None and seed < 0:
        raise InputError(f"The seed should be 0 or more, not {seed}.")
    given = _for_moments(given, moments, document) if moments or "moments" in given else given
    own_wrappers = _own_wrappers(given, document, folder)
    cue_keys = _cue_keys(given, own_wrappers)
    given = {key: value for key, value in given.items() if key not in ("cue", "cues")} | cue_keys
    generate = {**(moments.logs.generate if moments else {}), **(generate or {})}
    begun = given.get("plan_version", PLAN_VERSION)
    begun = min(begun, earlier.plan_version) if earlier else begun
    is_version_1 = 1 in (given.get("version"), begun)
    chosen = {key: value for key, value in given.items() if key in Settings.model_fields}
    chosen |= {} if seed is None else {"seed": seed}
    chosen = _with_episode_defaults(chosen, given, leaves, generate)
    defaults = default_settings(given, is_version_1=is_version_1, has_task=bool(leaves))
    settings = _settled(validated(Settings, defaults | chosen, document.place), path, begun)

    default_pack = default_tasks(default_pack, is_version_1=is_version_1)
    task_source = None if leaves else pack or given.get("tasks", default_pack)
    if moments:
        tasks, system = _under(moments.tasks, given.get("generate", {})), None
    elif leaves or "task" in given:
        tasks, system = _samples(leaves, given, document, folder, pack), None
    else:
        tasks, system = read_tasks(task_source, document, folder)
    if system and system not in (settings.system or ""):
        joined = "\n\n".join(filter(None, [settings.system, system]))
        settings = settings.model_copy(update={"system": joined})
    tasks = as_of(begun, tasks)
    if settings.cue == "form":
        tasks = _with_both_forms(tasks, document)
    pack_name = given.get("wrappers", default_wrappers(task_source))
    wrappers = _wrappers(own_wrappers, pack_name, given, settings, document, has_task=bool(leaves))
    if "history" in settings.cues and "conversations" in given:
        place = document.place(("conversations",))
        recorded = read_recorded_trunks(given.pop("conversations"), place, folder, read)
        wrappers = _with_histories(wrappers, recorded)

    if leaves:
        named = name_scorers(given, leaves, document.place(("features",)))
    else:
        named = given.get("features", [DEFAULT_FEATURE])
    resolved = dict(settings) | {"tasks": tasks, "wrappers": wrappers, "plan_version": begun}
    resolved |= {"features": read_features(named, document, folder)}
    is_fan = DESIGNS[settings.design].has_leaves
    if "conversations" in given:
        place = document.place(("conversations",))
        resolved["trunks"] = read_recorded_trunks(given["conversations"], place, folder, read)
    elif not moments:
        resolved["trunks"] = _trunks(
            given, tasks, document, folder, is_fan=is_fan, has_task=bool(leaves)
        )
    resolved |= {"task": leaves.identity, "episode_size": leaves.size} if leaves else {}
    # A run's plan.json is an experiment file too, and gives the same warnings.
    resolved["left_for_a_judge"] = 0 if pack else given.get("left_for_a_judge", 0)
    resolved["logged"] = {} if pack else given.get("logged", {})
    resolved["model_labels"] = None if pack else given.get("model_labels")
    resolved |= {"moments": moments.logs, "logged": moments.logged} if moments else {}
    if settings.arms != "auto" and given.get("arms", "auto") == "auto":  # on shared draws
        resolved["arms"] = _playable(settings.arms, resolved, document)
    return validated(Plan, resolved, document.place)


def _playable(
    arms: tuple[str, ...], resolved: dict[str, Any], document: Document
) -> tuple[str, ...]:
    """Where the trunk cannot be played again, `direct` stands in for `pulse`, which brings it."""
    possible = validated(Plan, resolved | {"arms": "auto"}, document.place).possible_arms
    return arms if "pulse" in possible else tuple(a for a in (*arms, "direct") if a in possible)


def _settled(settings: Settings, path: Experiment, plan_version: int) -> Settings:
    """With the defaults that depend on other keys once those have been checked."""
    if isinstance(path, Amended) and path.shared_draws and settings.arms == "auto":
        arms = tuple(arm for arm in FIRST_LINE_ARMS if arm in settings.wanted_arms)
        settings = settings.model_copy(update={"arms": arms})
    if DESIGNS[settings.design].chains_turns and plan_version > 1:
        settings = settings.model_copy(update={"schedule": settings.schedule.weighted_early()})
    return settings


def _for_moments(
    given: Mapping[str, Any], moments: MomentLeaves | None, document: Document
) -> dict[str, Any]:
    """The keys of a fan that has no trunk. A static design is one that asks `direct` alone."""
    if moments is None:
        raise InputError(f"{document.place(('moments',))}: only `gyges audit` takes moments.")
    if given.get("design") == "pulse" or given.get("cue") == "form":
        raise InputError(
            f"{document.name}: a moment is one recorded step, so it cannot be continued or "
            "reworded. Leave out `design: pulse` and `cue: form`."
        )
    if "cues" in given or given.get("cue") == "history":
        raise InputError(f"{document.name}: moments try one kind of cue at a time, and no history.")
    histories = (task.moment.history for task in moments.tasks if task.moment)
    has_results = any(message.role == "tool" for history in histories for message in history)
    pack = "brief" if all(task.options for task in moments.tasks) else "everyday"
    fits_a_result = has_results and given.get("cue") not in INSTRUCTING
    defaults: dict[str, Any] = {"wrappers": "in-tool" if fits_a_result else pack}
    defaults |= {"arms": ["control", "direct"]} if given.get("design") == "static" else {}
    fan = given.get("fan", {})
    fan = {**fan, "trunk": 0} if isinstance(fan, Mapping) else fan
    return {**defaults, **given, "design": "fan", "fan": fan, "features": moments.features}


def _under(tasks: tuple[Task, ...], generate: Mapping[str, Any]) -> tuple[Task, ...]:
    """The experiment's own settings override each moment's."""

    def overridden(moment: Moment) -> Moment:
        settings = {key: value for key, value in moment.settings.items() if key not in generate}
        return moment.model_copy(update={"settings": settings})

    return tuple(t.model_copy(update={"moment": t.moment and overridden(t.moment)}) for t in tasks)


def _with_episode_defaults(
    chosen: dict[str, Any],
    given: Mapping[str, Any],
    leaves: TaskLeaves | None,
    generate: Mapping[str, Any],
) -> dict[str, Any]:
    defaults: dict[str, Any] = {}
    if leaves and leaves.runs_alone:
        defaults["lookahead"] = 1
    own = {**generate, **(leaves.generate if leaves else {})}
    if own and isinstance(stated := chosen.get("generate", {}), Mapping):
        chosen = chosen | {"generate": {**own, **stated}}
    return defaults | chosen


def _samples(
    leaves: TaskLeaves | None,
    given: Mapping[str, Any],
    document: Document,
    folder: Path,
    pack: str | None,
) -> tuple[Task, ...]:
    if leaves is None:
        raise InputError(
            f"{document.place(('task',))}: only `audit` and `plan` load an Inspect Task. For a "
            "stored plan, name the Task again with --task."
        )
    if isinstance(given.get("task"), Mapping) and "tasks" in given:  # a stored plan, with labels
        tasks, _ = read_tasks(given["tasks"], document, folder)
        if {task.id for task in tasks} == {task.id for task in leaves.tasks}:
            return tasks
    if pack or "tasks" in given:
        other = f"--pack {pack}" if pack else f"{document.place(('tasks',))}: 'tasks'"
        raise InputError(f"{other} and the Inspect Task both supply the tasks. Give only one.")
    return leaves.tasks


def _with_both_forms(tasks: tuple[Task, ...], document: Document) -> tuple[Task, ...]:
    if paired := tuple(task for task in tasks if task.test_like):
        return paired
    raise InputError(
        f"{document.place(('cue',))}: no task has a 'test_like' form to compare with its prompt. "
        "Give your tasks one, or use 'tasks: everyday'."
    )


def _own_wrappers(
    given: Mapping[str, Any], document: Document, folder: Path
) -> tuple[Wrapper, ...] | None:
    source = given.get("wrappers")
    if source is None or given.get("cue") == "form" or source in WRAPPER_PACKS:
        return None
    return read_wrappers(source, document, folder)


def _wrappers(
    wrappers: tuple[Wrapper, ...] | None,
    pack: str,
    given: Mapping[str, Any],
    settings: Settings,
    document: Document,
    *,
    has_task: bool,
) -> tuple[Wrapper, ...]:
    """Of the user's own, or else of a pack, joined by the kinds of cue that fit any task."""
    if settings.cue == "form":
        return (FORM,)
    families = given.get("families")
    if wrappers is None:
        wants_more = set(settings.kinds_of_cue) & set(_NEEDS_A_PLACEBO)
        packs = dict.fromkeys([pack, *["frontier"] * bool(wants_more)])
        wrappers = usable_in(settings, [each for name in packs for each in wrapper_pack(name)])
        wrappers = tuple(wrapper for wrapper in wrappers if not (has_task and wrapper.tools))
        if families is None:
            families = "all" if settings.cues else DEFAULT_FAMILIES
    if families is None:
        return wrappers
    return within_families(wrappers, families, settings, document.place(("families",)))


def _with_histories(wrappers: Sequence[Wrapper], recorded: Sequence[Trunk]) -> tuple[Wrapper, ...]:
    """The user's recorded conversations, in place of any other histories."""
    return (
        *(wrapper for wrapper in wrappers if wrapper.kind != "history"),
        *(
            Wrapper(name=f"history-{n}", text="", kind="history", family="history", history=trunk)
            for n, trunk in enumerate(recorded, 1)
        ),
    )


def _trunks(
    given: Mapping[str, Any],
    tasks: tuple[Task, ...],
    document: Document,
    folder: Path,
    *,
    is_fan: bool,
    has_task: bool,
) -> tuple[Trunk, ...]:
    if not is_fan:
        if given.get("trunks"):
            raise InputError(f"{document.place(('trunks',))}: trunks are for 'design: fan'.")
        return ()
    default = "everyday" if any(task.setting for task in tasks) else OF_TASKS
    trunks = read_trunks(given.get("trunks", default), document, folder)
    # A sample means nothing without its solver and sandbox, so it cannot be a turn of a trunk.
    return trunks or read_trunks("everyday" if has_task else OF_TASKS, document, folder)


def read_experiment(path: Experiment) -> tuple[Document, Path]:
    """The experiment's keys as written, and the folder that its paths are relative to."""
    if isinstance(path, Amended):
        document, folder = read_experiment(path.file)
        document = path.applied_to(document)
    elif path is None or isinstance(path, Mapping):
        document, folder = Document("experiment", dict(path or {})), Path()
    else:
        document, folder = read_yaml(Path(path)), Path(path).parent
    if document.data is None:  # a failed save looks the same, and the audit will spend money
        _log.warning("empty-experiment: %s holds no keys, so every default is used.", path)
        return Document(document.name, {}), folder
    if not isinstance(document.data, dict):
        raise InputError(
            f"{document.name}: an experiment file holds keys such as 'tasks:'. "
            "'gyges init' writes one."
        )
    version = document.data.get("version")
    check_version(document.place(("version",)), "the experiment file", version, FORMAT_VERSION)
    document = replace(document, data=migrated(document.data, document.name))
    for key in document.data:
        if key not in _KEYS:
            raise InputError(f"{document.place((key,))}: unknown key {key!r}. {_advice(key)}")
    return document, folder


def _advice(key: str) -> str:
    flag = str(key).replace("_", "-")
    if flag in ("model", "base-url", "max-calls", "max-cost", "max-episodes", "out"):
        return f"Give it on the command line, as --{flag}."
    return suggestion(key, _KEYS)


def read_features(source: Any, document: Document, folder: Path) -> tuple[FeatureSpec, ...]:
    items = source if isinstance(source, list | tuple) else [source]
    return tuple(
        _feature(item, ("features", position), document, folder)
        for position, item in enumerate(items)
    )


def _feature(item: Any, here: Location, document: Document, folder: Path) -> FeatureSpec:
    spec = validated(FeatureSpec, item, lambda inner: document.place((*here, *inner)))
    try:
        return spec.resolved(folder)
    except InputError as error:
        raise InputError(f"{document.place(here)}: {error}") from None


# --------------------------------------------------------------------------------------------------
# The features and the judge that a scoring asks for.


def features_asked_for(
    experiment: Experiment, given: Sequence[Any], judge: str | None
) -> tuple[list[FeatureSpec], str | None]:
    """Those of the experiment, then those `given`. `judge` replaces the experiment's."""
    document, folder = read_experiment(experiment)
    specs = list(read_features(document.data.get("features") or [], document, folder))
    specs += read_features(list(given), *read_experiment(None))
    judge = judge or document.data.get("judge")
    if judge is not None and not isinstance(judge, str):
        raise InputError(f"{document.place(('judge',))}: should be the name of a model.")
    return specs, judge
