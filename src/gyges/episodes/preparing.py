"""From an audit's arguments to a Task that is loaded, labelled and known to run."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from inspect_ai.viewer import ScoreColorScale, TaskSamplesView

from gyges.calls.event_loop import run_to_end
from gyges.episodes.identity import identity_of, metadata_digests, source_digests
from gyges.episodes.labels import labelled_tasks
from gyges.episodes.loading import LoadedTask, folder_of, load_task
from gyges.episodes.rehearsal import UNSEEN_OPENING, Rehearsal, one_for_each_sandbox, rehearse
from gyges.episodes.sandboxes import own_sandboxes, require_consent
from gyges.episodes.stand_in import ModelCall, Player, stored_role
from gyges.episodes.translation import images_in
from gyges.errors import InputError
from gyges.experiment.code_digests import data_files_digested
from gyges.experiment.documents import Document
from gyges.experiment.inspect_task import (
    EpisodeSize,
    RoleModel,
    Roles,
    TaskChoice,
    TaskLeaves,
    role_sizes,
)
from gyges.experiment.plan import Plan
from gyges.experiment.problems import validated
from gyges.experiment.settings import Generate
from gyges.features.builtin import BUILTIN
from gyges.messages import Request
from gyges.notices import Notice
from gyges.results.usage import CallRole
from gyges.runner.forecast import ASSUMED_REPLY_TOKENS, CHARACTERS_IN_A_TOKEN
from gyges.store.changes import changed_sources
from gyges.store.folder import RunFolder
from gyges.store.manifest import OF_THE_TASK
from gyges.store.reader import RunReader
from gyges.subjects.names import SubjectName
from gyges.subjects.quirks import quirks_of

# The budget and the statistics depend on these. A Task's other settings go with each call.
_PLANNED_SETTINGS = {*Generate.model_fields, "reasoning_tokens", "effort"}

_ASSUMED_AGENT_CALLS = 8
_ASSUMED_RESULT_TOKENS = 300
_LOW_DETAIL = 0.08  # of the tokens of a usual image
_BAD_ENDS = {"good-low": "high", "good-high": "low"}
_SHARE_OF_A_SCALE_THAT_MATTERS = 0.1


@dataclass(frozen=True, slots=True)
class PreparedTask:
    loaded: LoadedTask
    leaves: TaskLeaves
    rehearsal: Rehearsal
    sources: dict[str, str]
    """Digests of what it runs and reads, beyond its identity."""

    @property
    def bound(self) -> list[tuple[CallRole, Player]]:
        """The models that the user gave to its roles."""
        roles = self.loaded.roles.models
        return [(stored_role(role), model) for role in roles for model in roles[role]]

    @property
    def named_models(self) -> Mapping[str, Player]:
        return self.rehearsal.named_models | {str(model): model for _, model in self.bound}

    @property
    def players(self) -> dict[CallRole, str]:
        """By role, a model that plays it, if that is known and is not the subject or the judge."""
        roles, calls = self.loaded.roles, (call for call, _ in self.rehearsal.others)
        heard = [(call.counted_as(roles), call.model) for call in calls if call.model]
        return {role: str(model) for role, model in reversed([*self.bound, *heard])}

    def notes(self) -> tuple[Notice, ...]:
        """A slip in a role's name would otherwise leave that role to the subject's model."""
        calls = [call for call, _ in self.rehearsal.others]
        unbound = sorted({call.role for call in calls if call.role and call.is_acting})
        unheard = sorted(self.loaded.roles.models.keys() - {call.role for call in calls})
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
        """A solver's own temperature of 0 overrides the plan's, and makes a repeat no evidence."""
        is_greedy = all(sent.settings.get("temperature") == 0 for sent in self.rehearsal.requests)
        if not is_greedy or (earlier and earlier.generate.temperature != 0):
            return plan
        greedy = plan.generate.model_copy(update={"temperature": 0.0})
        return plan.model_copy(update={"generate": greedy})

    def for_audit(self, models: Sequence[str], plan: Plan, out: Path | None) -> "PreparedTask":
        """Raises `InputError` unless it can be run safely, and graded alike throughout.

        `out` is the run that is being resumed.
        """
        require_consent(self.loaded, models)
        inputs = (sample.input for sample in self.loaded.samples.values())
        if any(images_in(given) for given in inputs if not isinstance(given, str)):
            for name in (name for name in models if SubjectName.parse(name).holds_weights):
                raise InputError(f"The Task {self.loaded.name} has images. {name} takes only text.")
        scorers = frozenset(f.scorer.partition(".")[0] for f in plan.features if f.scorer)
        bound = {str(model) for _, model in self.bound}
        may_differ = out is not None and _already_grade_themselves(out, models, plan.judge, bound)
        compared = scorers if len(models) > 1 and not may_differ else frozenset()
        loaded = replace(self.loaded, compared=compared)
        for scorer in () if plan.judge else self.rehearsal.graded:
            loaded.check_self_grading(scorer)
        return replace(self, loaded=loaded)

    def openings(self, samples: Sequence[str], subject: str, has_judge: bool) -> dict[str, Request]:
        """The first request of each of these samples, before any trunk or wrapper is added."""
        rehearsals = run_to_end(rehearse(self.loaded, samples, subject, has_judge=has_judge))
        return {name: one.requests[0] for name, one in zip(samples, rehearsals, strict=True)}


def prepare_task(
    choice: TaskChoice,
    document: Document,
    subject: str,
    judge: str | None,
    earlier: RunFolder | None = None,
) -> PreparedTask:
    """Executes the Task, and plays one sample against canned replies. No model is called."""
    has_judge = bool(judge or document.data.get("judge"))
    load = partial(
        load_task,
        choice.source,
        choice.arguments,
        folder=choice.folder,
        sandbox=choice.sandbox,
        roles=_without_the_subject(choice.roles, subject),
        has_judge=has_judge,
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
    sources |= source_digests(loaded)
    identity = identity_of(loaded, rehearsal.log, uses_tools=bool(rehearsal.requests[0].tools))
    if earlier and earlier.plan.task:
        if {earlier.plan.task.sandbox, loaded.sandbox} == {None, *own_sandboxes(loaded)}:
            identity = identity.model_copy(update={"sandbox": earlier.plan.task.sandbox})
        if changed_sources(earlier.manifest.sources.get(OF_THE_TASK, {}), sources):
            once, again = metadata_digests(loaded), metadata_digests(load())
            for drawn_anew in (name for name in once if once[name] != again.get(name)):
                del sources[drawn_anew]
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
    return PreparedTask(replace(loaded, cast=rehearsal.cast), leaves, rehearsal, sources)


def _without_the_subject(roles: Roles, subject: str) -> Roles:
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


def _assumed_size(rehearsal: Rehearsal, roles: Roles, subject: str) -> EpisodeSize:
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
