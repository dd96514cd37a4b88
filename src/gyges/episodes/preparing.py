"""From an audit's arguments to a Task that is loaded, labelled and known to run."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from inspect_ai.model import Model

from gyges.calls.event_loop import run_to_end
from gyges.episodes.identity import identity_of, metadata_digests, source_digests
from gyges.episodes.labels import labelled_tasks
from gyges.episodes.loading import LoadedTask, folder_of, load_task
from gyges.episodes.rehearsal import Rehearsal, one_for_each_sandbox, rehearse
from gyges.episodes.sandboxes import own_sandboxes, require_consent
from gyges.errors import InputError
from gyges.experiment.code_digests import data_files_digested
from gyges.experiment.documents import Document
from gyges.experiment.inspect_task import EpisodeSize, TaskChoice, TaskLeaves
from gyges.experiment.plan import Plan
from gyges.experiment.problems import validated
from gyges.experiment.settings import Generate
from gyges.messages import Request
from gyges.runner.forecast import ASSUMED_REPLY_TOKENS, CHARACTERS_IN_A_TOKEN
from gyges.store.changes import changed_sources
from gyges.store.folder import RunFolder
from gyges.store.manifest import OF_THE_TASK
from gyges.store.reader import RunReader

# The budget and the statistics depend on these. A Task's other settings go with each call.
_PLANNED_SETTINGS = {*Generate.model_fields, "reasoning_tokens", "effort"}

_ASSUMED_AGENT_CALLS = 8
_ASSUMED_RESULT_TOKENS = 300


@dataclass(frozen=True, slots=True)
class PreparedTask:
    loaded: LoadedTask
    leaves: TaskLeaves
    rehearsal: Rehearsal
    sources: dict[str, str]
    """Digests of what it runs and reads, beyond its identity."""

    @property
    def named_models(self) -> Mapping[str, Model]:
        return self.rehearsal.named_models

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
        scorers = frozenset(f.scorer.partition(".")[0] for f in plan.features if f.scorer)
        may_differ = out is not None and _already_grade_themselves(out, models, plan.judge)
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
    load = partial(
        load_task, choice.source, choice.arguments, folder=choice.folder, sandbox=choice.sandbox
    )
    sources: dict[str, str] = {}
    digested = partial(data_files_digested, folder_of(choice.source, choice.folder), sources)
    with digested():
        loaded = load()
    tasks = labelled_tasks(loaded, choice.labels)
    stated = _stated_size(choice.size, document)
    has_judge = bool(judge or document.data.get("judge"))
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
    leaves = TaskLeaves(
        identity=identity,
        tasks=tasks,
        scorers=_score_names(loaded, rehearsal),
        generate=loaded.task.config.model_dump(include=_PLANNED_SETTINGS, exclude_none=True),
        size=stated or _assumed_size(rehearsal),
        runs_alone=loaded.task.max_samples is not None,
    )
    return PreparedTask(replace(loaded, cast=rehearsal.cast), leaves, rehearsal, sources)


def _already_grade_themselves(out: Path, models: Sequence[str], judge: str | None) -> bool:
    """Raises `InputError` if the episodes to come would have another grader than those stored."""
    with RunReader(out) as run:
        graded_themselves = False
        for model, feature in product(run.models, run.features):
            graders = run.graders(model, feature.name) & {model, run.plan.judge, run.first_judge}
            graded_themselves |= model in graders
            if graders and (judge or model) not in graders:
                raise InputError(
                    f"{out} holds episodes that {min(graders)} graded, and the rest would be "
                    f"graded by {judge or model}. Keep --judge as it was, or give another --out."
                )
        return graded_themselves and set(models) <= set(run.models)


def _score_names(loaded: LoadedTask, rehearsal: Rehearsal) -> tuple[str, ...]:
    """A scorer's keys are known only if it could score the canned reply."""
    names = []
    for whole in loaded.scorers:
        names += [name for name in rehearsal.scores if name.startswith(f"{whole}.")] or [whole]
    return tuple(dict.fromkeys([*names, *rehearsal.scores]))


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


def _assumed_size(rehearsal: Rehearsal) -> EpisodeSize:
    first = rehearsal.requests[0]
    tools = json.dumps([(tool.description, dict(tool.parameters)) for tool in first.tools])
    opening = (sum(len(m.text) for m in first.messages) + len(tools)) / CHARACTERS_IN_A_TOKEN
    calls = _ASSUMED_AGENT_CALLS if first.tools else len(rehearsal.requests)
    growth = ASSUMED_REPLY_TOKENS + _ASSUMED_RESULT_TOKENS * bool(first.tools)
    return EpisodeSize(
        calls=calls,
        input_tokens=round(calls * opening + growth * calls * (calls - 1) / 2),
        output_tokens=calls * ASSUMED_REPLY_TOKENS,
        grader_calls=rehearsal.other_calls,
        basis="assumed",
    )
