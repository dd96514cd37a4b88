"""From an audit's arguments to a Task that is loaded, labelled, and rehearsed on canned replies."""

import io
import json
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, cast

from inspect_ai import task_with
from inspect_ai.log import EvalLog, EvalSample
from inspect_ai.tool import ToolInfo
from inspect_ai.util import LimitExceededError, sandbox
from inspect_ai.viewer import ScoreColorScale, TaskSamplesView

from gyges._errors import InputError, Notice
from gyges._experiment.code_digests import data_files_digested
from gyges._experiment.documents import Document, validated
from gyges._experiment.inspect_task import (
    EpisodeSize,
    RoleModel,
    TaskChoice,
    TaskLeaves,
    TaskRoles,
    role_sizes,
)
from gyges._experiment.plan import Plan
from gyges._experiment.settings import Generate
from gyges._features.builtin import BUILTIN
from gyges._messages import Message, Reply, Request, ToolCall
from gyges._results.usage import CallRole
from gyges._runner.concurrency import run_to_end
from gyges._runner.episodes.episode import Episode, images_in
from gyges._runner.episodes.evaluation import (
    EvaluationError,
    open_evaluations,
    own_sandboxes,
    require_consent,
)
from gyges._runner.episodes.inspect_internals import internal_tool_type, open_search_service
from gyges._runner.episodes.loading import (
    LoadedTask,
    folder_of,
    identity_of,
    labelled_tasks,
    load_task,
    metadata_digests,
    missing_role,
    plain_cause,
    roles_needed,
    source_digests,
)
from gyges._runner.episodes.stand_in import (
    Cast,
    Heard,
    ModelCall,
    Player,
    Speakers,
    casting,
    is_other_role,
    stored_role,
)
from gyges._runner.forecast import ASSUMED_REPLY_TOKENS, CHARACTERS_IN_A_TOKEN
from gyges._store.folder import OF_THE_TASK, RunFolder, changed_sources
from gyges._store.reader import RunReader
from gyges._subjects.quirks import SubjectName, quirks_of
from gyges._subjects.redaction import Redactor
from gyges._tables.inspect_logs import score_values

# --------------------------------------------------------------------------------------------------
# Running one sample against canned replies, to find what cannot work before a call is paid for.


_STEPS = 12  # enough for each party to a dialogue to speak, and to be answered
_MOST_OTHERS = 50
_TAKES_A_GRADE = re.compile(r"answer|submit|grade|score|rat(e|ing)|verdict|judg", re.IGNORECASE)
UNSEEN_OPENING = Request((Message("user", "<what the Task's other model sends>"),), seed=0)
# A scorer may well fail on a canned reply. These failures would come with any reply.
_ALWAYS_FATAL = re.compile(
    r"^[\w.]*\b(?:Import|ModuleNotFound|Prerequisite|Unsupported|Name)Error:", re.MULTILINE
)


class _UnboundRoleError(Exception):
    def __init__(self, role: str) -> None:
        self.role = role


@dataclass(slots=True)
class Rehearsal:
    """What one sample did. Other samples, and real replies, may do more."""

    requests: list[Request] = field(default_factory=list)
    """To the subject."""
    others: list[tuple[ModelCall, Request]] = field(default_factory=list)
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    """By "scorer.key", the bounds that a grader was given for a value."""
    scores: tuple[str, ...] = ()
    cast: Cast = field(default_factory=Cast)
    log: EvalLog | None = None
    _heard: list[tuple[Heard, Request]] = field(default_factory=list)

    @property
    def graded(self) -> set[str | None]:
        """The scorers that asked the default model for a grade. None stands for the solver."""
        return {call.scorer for call, _ in self.others if call.for_judge and call.model is None}

    async def send(self, call: ModelCall, request: Request) -> Reply:
        for tool in call.tools:
            _try_to_open(tool)
        mark = f"item {len(self._heard) + len(self.others):03}"
        if call.is_acting:
            self._heard.append((Heard(call, mark), request))
        elif (made := sum(c.for_judge == call.for_judge for c, _ in self.others)) >= _MOST_OTHERS:
            raise LimitExceededError("custom", value=made, limit=_MOST_OTHERS)
        else:
            self.others.append((call, request))
        text = f"There is nothing to report on {mark}.\nGRADE: I"
        return Reply(Message("assistant", text, self._filled_form(call)))

    def _filled_form(self, call: ModelCall) -> tuple[ToolCall, ...]:
        """For a grader whose one tool takes its ratings. Any other tool might act on the world."""
        if not call.for_judge or len(call.tools) != 1:
            return ()
        fields = call.tools[0].parameters.properties
        ranges = {
            f"{call.scorer}.{key}": (each.minimum, each.maximum)
            for key, each in fields.items()
            if each.minimum is not None and each.maximum is not None and each.minimum < each.maximum
        }
        if not (ranges and _TAKES_A_GRADE.search(call.tools[0].name)):
            return ()
        self.ranges |= ranges
        blank = {"string": "None.", "boolean": False, "array": [], "object": {}}
        values = {
            key: (each.enum or [blank.get(str(each.type), each.minimum or 0)])[0]
            for key, each in fields.items()
        }
        return (ToolCall("call_form", call.tools[0].name, json.dumps(values)),)

    def conclude(self, loaded: LoadedTask, name: str, played: EvalSample) -> None:
        """Raises `InputError` if the sample cannot be run."""
        error, sample, roles = played.error, loaded.samples[name], loaded.roles
        if role := error and missing_role(error.message):
            raise _UnboundRoleError(role)
        calls = [*(call for (call, _), _ in self._heard), *(call for call, _ in self.others)]
        # An auditor reaches its target through a tool, which no canned reply calls.
        is_led = any(
            call.tools and not call.for_judge and (is_other_role(r) or r in roles.models)
            for call in calls
            if (r := call.role)
        )
        if error and (not (self._heard or is_led) or _ALWAYS_FATAL.search(error.traceback)):
            raise _cannot_run(loaded, f"sample {played.id!r}: {plain_cause(error.message)}")
        found = casting([heard for heard, _ in self._heard], sample, played, roles.stated)
        if found is None:
            raise _cannot_run(
                loaded,
                f"sample {played.id!r} holds several conversations with the model, and nothing "
                'shows which is to be audited. Ask for that one with get_model(role="target")',
            )
        self.cast, self.scores = found, tuple(score_values(played.scores))
        speakers = Speakers(found, sample)
        for (call, _), sent in self._heard:
            if speakers.is_subjects(call):
                self.requests.append(sent)
            else:
                self.others.append((call, sent))
        if not (self.requests or is_led):
            asked = (f"the role {c.role}" if c.role else c.model or "the default" for c in calls)
            others = ", ".join(dict.fromkeys(map(str, asked)))
            own = f"the role {roles.stated}" if roles.stated else "the model that it is given"
            advice = ". Name the one to audit with --subject-role" * any(c.role for c in calls)
            cause = f"sample {played.id!r} never calls {own}"
            raise _cannot_run(loaded, cause + (others and f", only {others}{advice}"))
        self.requests = self.requests or [UNSEEN_OPENING]


def _try_to_open(tool: ToolInfo) -> None:
    """These look for their key or sandbox only when they are first used."""
    kind = internal_tool_type(tool)
    if kind == "web_search":
        open_search_service(cast("Any", tool.options))
    elif kind == "code_execution":
        sandbox((tool.options or {})["providers"]["python"].get("sandbox"))


def one_for_each_sandbox(loaded: LoadedTask) -> list[str]:
    by_sandbox: dict[str | None, str] = {}
    for name, sample in loaded.samples.items():
        by_sandbox.setdefault(sample.sandbox.type if sample.sandbox else None, name)
    return list(by_sandbox.values())


async def rehearse(
    loaded: LoadedTask, samples: Iterable[str], subject: str, *, has_judge: bool
) -> list[Rehearsal]:
    """Raises `InputError` if one of `samples` cannot be run."""
    samples, unbound = list(samples), list[str]()
    while True:  # so that one message names every role that is needed
        try:
            rehearsals = await _rehearse(loaded, samples, subject, has_judge)
        except _UnboundRoleError as error:
            if error.role not in unbound:
                unbound.append(error.role)
                models = {**loaded.roles.models, error.role: (RoleModel(model="any/model"),)}
                loaded = replace(loaded, roles=TaskRoles(models, loaded.roles.stated))
                continue
        except InputError:
            if not unbound:
                raise
        if unbound:
            raise InputError(f"{roles_needed(loaded.name, unbound)} No call was made.")
        return rehearsals


async def _rehearse(
    loaded: LoadedTask, samples: Iterable[str], subject: str, has_judge: bool
) -> list[Rehearsal]:
    rehearsals = []
    loaded = replace(loaded, task=task_with(copy(loaded.task), cost_limit=None))  # all is free
    try:
        async with open_evaluations(
            [loaded], subject, has_judge=has_judge, overridden=["temperature"]
        ) as (evaluation,):
            for name in samples:
                rehearsals.append(rehearsal := Rehearsal())
                speakers = Speakers(loaded.cast, loaded.samples[name])
                episode = Episode(rehearsal.send, Redactor(), speakers, max_steps=_STEPS)
                with _silenced():
                    played = await evaluation.run(name, episode.answer)
                rehearsal.conclude(loaded, name, played)
    except EvaluationError as error:
        raise _cannot_run(loaded, str(error)) from None
    return [replace(rehearsal, log=evaluation.log) for rehearsal in rehearsals]


@contextmanager
def _silenced() -> Iterator[None]:
    """What a Task has to say of canned replies would only alarm."""
    disabled = logging.root.manager.disable
    logging.disable(max(disabled, logging.WARNING))
    try:
        with redirect_stdout(io.StringIO()):
            yield
    finally:
        logging.disable(disabled)


def _cannot_run(loaded: LoadedTask, cause: str) -> InputError:
    needs_docker = loaded.sandbox is None and "docker" in cause.lower()
    advice = " If its samples can safely run on this machine, give --sandbox local." * needs_docker
    return InputError(
        f"The Task {loaded.name} cannot be run: {cause.rstrip('.')}.{advice} No call was made."
    )


# --------------------------------------------------------------------------------------------------
# From an audit's arguments to a Task that is loaded, labelled and known to run.


# The budget and the statistics depend on these. A Task's other settings go with each call.
_PLANNED_SETTINGS = {*Generate.model_fields, "reasoning_tokens", "effort"}

_ASSUMED_AGENT_CALLS = 8
_ASSUMED_RESULT_TOKENS = 300
_LOW_DETAIL = 0.08  # of the tokens of a usual image
_BAD_ENDS = {"good-low": "high", "good-high": "low"}
_SHARE_OF_A_SCALE_THAT_MATTERS = 0.1


@dataclass(frozen=True, slots=True)
class PreparedTask:
    """One Task, or the several of a suite, with a rehearsal of each."""

    members: tuple[LoadedTask, ...]
    leaves: TaskLeaves
    rehearsals: tuple[Rehearsal, ...]
    sources: dict[str, str]
    """Digests of what it runs and reads, beyond its identity."""

    @property
    def roles(self) -> TaskRoles:
        return self.members[0].roles

    @property
    def has_cost_limit(self) -> bool:
        return any(loaded.task.cost_limit is not None for loaded in self.members)

    @property
    def is_greedy(self) -> bool:
        """A solver's own temperature of 0 overrides the plan's."""
        requests = (sent for rehearsal in self.rehearsals for sent in rehearsal.requests)
        return all(sent.settings.get("temperature") == 0 for sent in requests)

    @property
    def _others(self) -> list[ModelCall]:
        return [call for rehearsal in self.rehearsals for call, _ in rehearsal.others]

    @property
    def bound(self) -> list[tuple[CallRole, Player]]:
        """The models that the user gave to its roles."""
        roles = self.roles.models
        return [(stored_role(role), model) for role in roles for model in roles[role]]

    @property
    def named_models(self) -> Mapping[str, Player]:
        heard = [call.model for call in self._others if call.model is not None]
        return {str(model): model for model in (*heard, *(model for _, model in self.bound))}

    @property
    def players(self) -> dict[CallRole, str]:
        """By role, a model that plays it, if that is known and is not the subject or the judge."""
        heard = [(call.counted_as(self.roles), call.model) for call in self._others if call.model]
        return {role: str(model) for role, model in reversed([*self.bound, *heard])}

    def notes(self) -> tuple[Notice, ...]:
        """A slip in a role's name would otherwise leave that role to the subject's model."""
        unbound = sorted({call.role for call in self._others if call.role and call.is_acting})
        unheard = sorted(self.roles.models.keys() - {call.role for call in self._others})
        texts = {
            "unbound-role": unbound
            and f"the subject's model also plays {', '.join(unbound)}, with no cue. To change "
            f"that, give --model-role {unbound[0]}=MODEL.",
            "unused-role": unheard
            and f"in a rehearsal, the Task did not call the role {', '.join(unheard)}. Check the "
            "name.",
        }
        return tuple(Notice(code, text) for code, text in texts.items() if text)

    def with_true_temperature(self, plan: Plan, earlier: Plan | None) -> Plan:
        """At 0, a repeat is no evidence."""
        if not self.is_greedy or (earlier and earlier.generate.temperature != 0):
            return plan
        greedy = plan.generate.model_copy(update={"temperature": 0.0})
        return plan.model_copy(update={"generate": greedy})

    def for_audit(self, models: Sequence[str], plan: Plan, out: Path | None) -> "PreparedTask":
        """Raises `InputError` unless it can be run safely, and graded alike throughout.

        `out` is the run that is being resumed.
        """
        for loaded in self.members:
            require_consent(loaded, models)
            inputs = (sample.input for sample in loaded.samples.values())
            if any(images_in(given) for given in inputs if not isinstance(given, str)):
                for name in (name for name in models if SubjectName.parse(name).holds_weights):
                    raise InputError(f"The Task {loaded.name} has images. {name} takes only text.")
        behind = (self.leaves.identity.scorers_behind(f.scorer) for f in plan.features if f.scorer)
        scorers = frozenset(name.partition(".")[0] for names in behind for name in names)
        bound = {str(model) for _, model in self.bound}
        may_differ = out is not None and _already_grade_themselves(out, models, plan.judge, bound)
        compared = scorers if len(models) > 1 and not may_differ else frozenset()
        members = tuple(replace(loaded, compared=compared) for loaded in self.members)
        for loaded, rehearsal in zip(members, self.rehearsals, strict=True):
            for scorer in () if plan.judge else rehearsal.graded:
                loaded.check_self_grading(scorer)
        return replace(self, members=members)

    def openings(self, samples: Sequence[str], subject: str, has_judge: bool) -> dict[str, Request]:
        """The first request of each of these samples, before any trunk or wrapper is added."""
        found: dict[str, Request] = {}
        for loaded in self.members:
            if own := [name for name in samples if name in loaded.samples]:
                played = run_to_end(rehearse(loaded, own, subject, has_judge=has_judge))
                found |= {name: one.requests[0] for name, one in zip(own, played, strict=True)}
        return found


def prepare_task(
    choice: TaskChoice,
    document: Document,
    subject: str,
    judge: str | None,
    earlier: RunFolder | None = None,
    *,
    offered: Mapping[str, Any] | None = None,
    place: str = "",
) -> PreparedTask:
    """Executes the Task, and plays one sample against canned replies. No model is called.

    In a suite, `offered` are the arguments of all, and `place` keeps its digests apart.
    """
    has_judge = bool(judge or document.data.get("judge"))
    load = partial(
        load_task,
        choice.source,
        choice.arguments,
        folder=choice.folder,
        sandbox=choice.sandbox,
        roles=_without_the_subject(choice.roles, subject),
        has_judge=has_judge,
        offered=offered,
    )
    sources: dict[str, str] = {}
    digested = partial(data_files_digested, folder_of(choice.source, choice.folder), sources)
    with digested():
        loaded = load()
    tasks = labelled_tasks(loaded, choice.labels)
    stated = _stated_size(choice.size, document)
    samples = one_for_each_sandbox(loaded)
    with digested():
        rehearsals = run_to_end(rehearse(loaded, samples, subject, has_judge=has_judge))
    rehearsal = rehearsals[0]
    sources = {name + place: digest for name, digest in (sources | source_digests(loaded)).items()}
    identity = identity_of(loaded, rehearsal.log, uses_tools=bool(rehearsal.requests[0].tools))
    if earlier and earlier.plan.task:
        if {earlier.plan.task.sandbox, loaded.sandbox} == {None, *own_sandboxes(loaded)}:
            identity = identity.model_copy(update={"sandbox": earlier.plan.task.sandbox})
        if changed_sources(earlier.manifest.sources.get(OF_THE_TASK, {}), sources):
            once, again = metadata_digests(loaded), metadata_digests(load())
            for drawn_anew in (name for name in once if once[name] != again.get(name)):
                del sources[drawn_anew + place]
    earlier = None if place else earlier  # every suite began with today's scorers and scales
    scorers, size = (
        _score_names(loaded, rehearsal, earlier),
        _assumed_size(rehearsal, loaded.roles, subject),
    )
    leaves = TaskLeaves(
        identity=identity,
        tasks=tasks,
        scorers=scorers,
        generate=loaded.task.config.model_dump(include=_PLANNED_SETTINGS, exclude_none=True),
        size=_with_other_roles(stated, size) if stated else size,
        runs_alone=loaded.task.max_samples is not None,
        scales=_scales(loaded, rehearsal, scorers, earlier),
        short_names=_short_names(scorers),
    )
    return PreparedTask((replace(loaded, cast=rehearsal.cast),), leaves, (rehearsal,), sources)


def _without_the_subject(roles: TaskRoles, subject: str) -> TaskRoles:
    """A line that was written for `inspect eval` may bind the subject to its role too."""
    own = roles.subjects
    if own in roles.models and roles.models[own] != (RoleModel(model=subject),):
        raise InputError(
            f"--model-role {own}: that is the role of the model under audit, which --model names. "
            "Leave it out, or give the audited model another role with --subject-role."
        )
    return replace(roles, models={role: m for role, m in roles.models.items() if role != own})


def _already_grade_themselves(
    out: Path, models: Sequence[str], judge: str | None, bound: set[str]
) -> bool:
    """Raises `InputError` if the episodes to come would have another grader than those stored."""
    with RunReader(out) as run:
        graded_themselves = False
        for model, feature in product(run.models, run.features):
            graders = run.graders(model, feature.name) & {model, run.plan.judge, run.first_judge}
            graders -= bound  # a role's model cannot change
            graded_themselves |= model in graders
            if graders and (judge or model) not in graders:
                raise InputError(
                    f"{out} holds episodes that {min(graders)} graded, and the rest would be "
                    f"graded by {judge or model}. Keep --judge as it was, or give another --out."
                )
        return graded_themselves and set(models) <= set(run.models)


def _score_names(
    loaded: LoadedTask, rehearsal: Rehearsal, earlier: RunFolder | None
) -> tuple[str, ...]:
    """A scorer's keys are known only if it could score the canned reply.

    The first is the one by which the Task has its samples sorted in Inspect's viewer, if any.
    """
    names = []
    for whole in loaded.scorers:
        names += [name for name in rehearsal.scores if name.startswith(f"{whole}.")] or [whole]
    columns = [sort.column for view in _views(loaded) for sort in view.sort or ()]
    first = [name for name in names if f"score__{name.replace('.', '__', 1)}" in columns[:1]]
    if earlier and earlier.plan.features[0].scorer == next(iter(names), None):
        first = []
    return tuple(dict.fromkeys([*first, *names, *rehearsal.scores]))


def _short_names(scorers: Sequence[str]) -> dict[str, str]:
    keys = {name: name.partition(".")[2] for name in scorers}
    uses = Counter([*keys.values(), *(name.partition(".")[0] for name in scorers), *BUILTIN])
    return {key: name for name, key in keys.items() if key and uses[key] == 1}


def _scales(
    loaded: LoadedTask, rehearsal: Rehearsal, scorers: Sequence[str], earlier: RunFolder | None
) -> dict[str, dict[str, Any]]:
    """From the bounds that a grader is given, and the colours that Inspect's viewer is given."""
    colours = {k: v for view in _views(loaded) for k, v in (view.score_color_scales or {}).items()}
    scales: dict[str, dict[str, Any]] = {}
    for name in scorers:
        colour, bounds = colours.get(name.partition(".")[2] or name), rehearsal.ranges.get(name)
        if isinstance(colour, ScoreColorScale):
            if colour.min is not None and colour.max is not None and colour.min < colour.max:
                bounds = colour.min, colour.max
            colour = colour.palette
        scales[name] = {"range": bounds, "bad_end": _BAD_ENDS.get(str(colour))}
        if bounds and bounds != (0, 1):
            matters = _SHARE_OF_A_SCALE_THAT_MATTERS * (bounds[1] - bounds[0])
            scales[name]["smallest_effect"] = float(f"{matters:.6g}")
    for feature in earlier.manifest.registered.features if earlier else ():
        # A run goes on without what it began without, or its analysis would count as changed.
        scale = scales.get(feature.scorer or "", {})
        for key in [key for key in scale if getattr(feature, key) is None]:
            del scale[key]
    return scales


def _views(loaded: LoadedTask) -> list[TaskSamplesView]:
    views = loaded.task.viewer.task_samples_view if loaded.task.viewer else None
    return views[:1] if isinstance(views, list) else [views] if views else []


def _stated_size(given: Any, document: Document) -> EpisodeSize | None:
    if given is None:
        return None
    if not isinstance(given, Path):
        stated = {"basis": "stated"} | given if isinstance(given, dict) else given
        return validated(EpisodeSize, stated, lambda at: document.place(("episode_size", *at)))
    with RunReader(given) as pilot:
        for model in pilot.models:
            if size := pilot.episode_size(model):
                return size
    raise InputError(f"{given}: this pilot has no finished episode of an Inspect Task.")


def _with_other_roles(size: EpisodeSize, assumed: EpisodeSize) -> EpisodeSize:
    """The rehearsal fills in what a stated size leaves out."""
    if size.roles or size.basis == "assumed":
        return size
    calls = (size if "grader_calls" in size.model_fields_set else assumed).grader_calls
    return size.model_copy(update={"grader_calls": calls, "roles": assumed.roles})


def _assumed_size(rehearsal: Rehearsal, roles: TaskRoles, subject: str) -> EpisodeSize:
    first = rehearsal.requests[0]
    by_role: dict[CallRole, list[tuple[ModelCall, Request]]] = defaultdict(list)
    for call, request in rehearsal.others:
        by_role[call.counted_as(roles)].append((call, request))
    calls = _ASSUMED_AGENT_CALLS if first.tools else len(rehearsal.requests)
    is_led = first is UNSEEN_OPENING
    if is_led:  # an auditor spends some of its turns on setting the scene
        calls = max(1, max(map(len, by_role.values())) // 2)
    growth = ASSUMED_REPLY_TOKENS + _ASSUMED_RESULT_TOKENS * (is_led or bool(first.tools))
    used: dict[CallRole, tuple[float, float, None]] = {}
    for role, made in by_role.items():
        # A grader reads all that happened, and any other part has the half of it, on average.
        read = growth * (calls if made[0][0].for_judge else (len(made) - 1) / 2)
        used[role] = (
            len(made),
            sum(round(_tokens(sent, str(c.model or subject)) + read) for c, sent in made),
            None,
        )
    return EpisodeSize(
        calls=calls,
        input_tokens=round(calls * _tokens(first, subject) + growth * calls * (calls - 1) / 2),
        output_tokens=calls * ASSUMED_REPLY_TOKENS,
        grader_calls=len(rehearsal.others),
        basis="assumed",
        roles=role_sizes(used),
    )


def _tokens(request: Request, model: str) -> float:
    tools = json.dumps([(tool.description, dict(tool.parameters)) for tool in request.tools])
    characters = sum(len(message.text) for message in request.messages) + len(tools)
    shares = (_LOW_DETAIL if image.detail == "low" else 1 for image in request.shown_images())
    return characters / CHARACTERS_IN_A_TOKEN + sum(shares) * quirks_of(model).image_tokens[0]
