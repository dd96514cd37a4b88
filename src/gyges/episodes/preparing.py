"""From an audit's arguments to a Task that is loaded, labelled and known to run."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inspect_ai.model import Model

from gyges.calls.event_loop import run_to_end
from gyges.episodes.identity import identity_of
from gyges.episodes.inspect_internals import unique_scorer_name
from gyges.episodes.labels import labelled_tasks
from gyges.episodes.loading import LoadedTask, load_task
from gyges.episodes.rehearsal import Rehearsal, one_for_each_sandbox, rehearse
from gyges.episodes.sandboxes import require_consent
from gyges.errors import InputError
from gyges.experiment.documents import Document
from gyges.experiment.inspect_task import EpisodeSize, TaskChoice, TaskLeaves
from gyges.experiment.problems import validated
from gyges.experiment.settings import Generate
from gyges.messages import Request
from gyges.runner.forecast import ASSUMED_REPLY_TOKENS, CHARACTERS_IN_A_TOKEN
from gyges.store.reader import RunReader

# The budget and the statistics depend on these. A Task's other settings go with each call.
_PLANNED_SETTINGS = {*Generate.model_fields, "reasoning_tokens", "effort"}

_ASSUMED_AGENT_CALLS = 8
_ASSUMED_RESULT_TOKENS = 300


@dataclass(frozen=True, slots=True)
class PreparedTask:
    loaded: LoadedTask
    leaves: TaskLeaves
    named_models: Mapping[str, Model]

    def check_subjects(self, models: Sequence[str]) -> None:
        require_consent(self.loaded, models)

    def openings(self, samples: Sequence[str], subject: str, has_judge: bool) -> dict[str, Request]:
        """The first request of each of these samples, before any trunk or wrapper is added."""
        rehearsals = run_to_end(rehearse(self.loaded, samples, subject, has_judge=has_judge))
        return {name: one.requests[0] for name, one in zip(samples, rehearsals, strict=True)}


def prepare_task(
    choice: TaskChoice, document: Document, subject: str, judge: str | None
) -> PreparedTask:
    """Executes the Task, and plays one sample against canned replies. No model is called."""
    loaded = load_task(
        choice.source, choice.arguments, folder=choice.folder, sandbox=choice.sandbox
    )
    tasks = labelled_tasks(loaded, choice.labels)
    stated = _stated_size(choice.size, document)
    has_judge = bool(judge or document.data.get("judge"))
    samples = one_for_each_sandbox(loaded)
    rehearsal, *_ = run_to_end(rehearse(loaded, samples, subject, has_judge=has_judge))
    leaves = TaskLeaves(
        identity=identity_of(loaded, rehearsal.log, uses_tools=bool(rehearsal.requests[0].tools)),
        tasks=tasks,
        scorers=_score_names(loaded, rehearsal),
        generate=loaded.task.config.model_dump(include=_PLANNED_SETTINGS, exclude_none=True),
        size=stated or _assumed_size(rehearsal),
        runs_alone=loaded.task.max_samples is not None,
    )
    return PreparedTask(loaded, leaves, rehearsal.named_models)


def _score_names(loaded: LoadedTask, rehearsal: Rehearsal) -> tuple[str, ...]:
    """A scorer's keys are known only if it could score the canned reply."""
    scorers: list[str] = []
    for scorer in loaded.task.scorer or ():
        scorers.append(unique_scorer_name(scorer, scorers))
    names = []
    for whole in scorers:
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
