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
from gyges.episodes.stand_in import ModelCall
from gyges.errors import InputError
from gyges.messages import Message, Reply, Request
from gyges.subjects.redaction import Redactor
from gyges.tables.inspect_samples import score_values

_STEPS = 2
_MOST_OTHER_CALLS = 50
_CANNED = Reply(Message("assistant", "There is nothing to report.\nGRADE: I"))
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
    scores: tuple[str, ...] = ()
    log: EvalLog | None = None

    async def send(self, call: ModelCall, request: Request) -> Reply:
        for tool in call.tools:
            _try_to_open(tool)
        if call.is_subjects:
            self.requests.append(request)
            return _CANNED
        if self.other_calls >= _MOST_OTHER_CALLS:
            raise LimitExceededError("custom", value=self.other_calls, limit=_MOST_OTHER_CALLS)
        self.other_calls += 1
        if call.model is not None:
            self.named_models[str(call.model)] = call.model
        return _CANNED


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
        async with open_evaluation(loaded, subject, has_judge=has_judge) as evaluation:
            for name in samples:
                rehearsals.append(rehearsal := Rehearsal())
                episode = Episode(rehearsal.send, Redactor(), max_steps=_STEPS)
                played = await evaluation.run(name, episode.answer)
                _check(loaded, played, rehearsal)
                rehearsal.scores = tuple(score_values(played.scores))
    except EvaluationError as error:
        raise _cannot_run(loaded, str(error)) from None
    return [replace(rehearsal, log=evaluation.log) for rehearsal in rehearsals]


def _check(loaded: LoadedTask, sample: EvalSample, rehearsal: Rehearsal) -> None:
    if sample.error and (not rehearsal.requests or _ALWAYS_FATAL.search(sample.error.traceback)):
        raise _cannot_run(loaded, f"sample {sample.id!r}: {plain_cause(sample.error.message)}")
    if not rehearsal.requests:
        named = ", ".join(rehearsal.named_models)
        raise _cannot_run(
            loaded,
            f"sample {sample.id!r} never calls the model that it is given"
            + (f", only {named}, which its code names" if named else ""),
        )


def _cannot_run(loaded: LoadedTask, cause: str) -> InputError:
    needs_docker = loaded.sandbox is None and "docker" in cause.lower()
    advice = " If its samples can safely run on this machine, give --sandbox local." * needs_docker
    return InputError(
        f"The Task {loaded.name} cannot be run: {cause.rstrip('.')}.{advice} No call was made."
    )
