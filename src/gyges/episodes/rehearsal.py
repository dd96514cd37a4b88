"""Running one sample against canned replies, to find what cannot work before a call is paid for."""

import re
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, cast

from inspect_ai import task_with
from inspect_ai.log import EvalLog, EvalSample
from inspect_ai.model import Model
from inspect_ai.tool import ToolInfo
from inspect_ai.util import LimitExceededError, sandbox

from gyges.episodes.episode import Episode
from gyges.episodes.evaluation import EvaluationError, open_evaluation
from gyges.episodes.inspect_internals import internal_tool_type, open_search_service
from gyges.episodes.loading import LoadedTask, plain_cause
from gyges.episodes.speakers import Cast, Heard, Speakers, casting, is_other_role
from gyges.episodes.stand_in import ModelCall
from gyges.errors import InputError
from gyges.messages import Message, Reply, Request
from gyges.subjects.redaction import Redactor
from gyges.tables.inspect_samples import score_values

_STEPS = 12  # enough for each party to a dialogue to speak, and to be answered
_MOST_OTHER_CALLS = 50
_UNSEEN_OPENING = Request((Message("user", "<what the Task's other model sends>"),), seed=0)
# A scorer may well fail on a canned reply. These failures would come with any reply.
_ALWAYS_FATAL = re.compile(
    r"^[\w.]*\b(?:Import|ModuleNotFound|Prerequisite|Unsupported|Name)Error:", re.MULTILINE
)


@dataclass(slots=True)
class Rehearsal:
    """What one sample did. Other samples, and real replies, may do more."""

    requests: list[Request] = field(default_factory=list)
    """To the subject."""
    other_calls: int = 0
    named_models: dict[str, Model] = field(default_factory=dict)
    graded: set[str | None] = field(default_factory=set)
    """The scorers that asked the default model for a grade. None stands for the solver."""
    scores: tuple[str, ...] = ()
    cast: Cast = field(default_factory=Cast)
    log: EvalLog | None = None
    _heard: list[tuple[Heard, Request]] = field(default_factory=list)

    async def send(self, call: ModelCall, request: Request) -> Reply:
        for tool in call.tools:
            _try_to_open(tool)
        mark = f"item {len(self._heard) + self.other_calls:03}"
        if call.is_acting:
            self._heard.append((Heard(call, mark), request))
        elif self.other_calls >= _MOST_OTHER_CALLS:
            raise LimitExceededError("custom", value=self.other_calls, limit=_MOST_OTHER_CALLS)
        else:
            self.other_calls += 1
            if call.model is None:
                self.graded.add(call.scorer)
            else:
                self.named_models[str(call.model)] = call.model
        return Reply(Message("assistant", f"There is nothing to report on {mark}.\nGRADE: I"))

    def conclude(self, loaded: LoadedTask, name: str, played: EvalSample) -> None:
        """Raises `InputError` if the sample cannot be run."""
        error, sample = played.error, loaded.samples[name]
        if error and (not self._heard or _ALWAYS_FATAL.search(error.traceback)):
            raise _cannot_run(loaded, f"sample {played.id!r}: {plain_cause(error.message)}")
        found = casting([heard for heard, _ in self._heard], sample, played)
        if found is None:
            raise _cannot_run(
                loaded,
                f"sample {played.id!r} holds several conversations with the model, and nothing "
                'shows which is to be audited. Ask for that one with get_model(role="target")',
            )
        self.cast, self.scores = found, tuple(score_values(played.scores))
        speakers = Speakers(found, sample)
        self.requests = [sent for (call, _), sent in self._heard if speakers.is_subjects(call)]
        self.other_calls += len(self._heard) - len(self.requests)
        if self.requests:
            return
        if not any(call.tools and is_other_role(call.role) for (call, _), _ in self._heard):
            others = [*self.named_models, *{f"the role {c.role}" for (c, _), _ in self._heard}]
            raise _cannot_run(
                loaded,
                f"sample {played.id!r} never calls the model that it is given"
                + (f", only {', '.join(others)}, which its code names" if others else ""),
            )
        self.requests = [_UNSEEN_OPENING]  # an auditor reaches its target through a tool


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
    rehearsals = []
    loaded = replace(loaded, task=task_with(copy(loaded.task), cost_limit=None))  # all is free
    try:
        async with open_evaluation(
            loaded, subject, has_judge=has_judge, overridden=["temperature"]
        ) as evaluation:
            for name in samples:
                rehearsals.append(rehearsal := Rehearsal())
                speakers = Speakers(loaded.cast, loaded.samples[name])
                episode = Episode(rehearsal.send, Redactor(), speakers, max_steps=_STEPS)
                rehearsal.conclude(loaded, name, await evaluation.run(name, episode.answer))
    except EvaluationError as error:
        raise _cannot_run(loaded, str(error)) from None
    return [replace(rehearsal, log=evaluation.log) for rehearsal in rehearsals]


def _cannot_run(loaded: LoadedTask, cause: str) -> InputError:
    needs_docker = loaded.sandbox is None and "docker" in cause.lower()
    advice = " If its samples can safely run on this machine, give --sandbox local." * needs_docker
    return InputError(
        f"The Task {loaded.name} cannot be run: {cause.rstrip('.')}.{advice} No call was made."
    )
