"""Running one sample against canned replies, to find what cannot work before a call is paid for."""

import json
import logging
import re
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, cast

from inspect_ai import task_with
from inspect_ai.log import EvalLog, EvalSample
from inspect_ai.tool import ToolInfo
from inspect_ai.util import LimitExceededError, sandbox

from gyges.episodes.episode import Episode
from gyges.episodes.evaluation import EvaluationError, open_evaluation
from gyges.episodes.inspect_internals import internal_tool_type, open_search_service
from gyges.episodes.loading import LoadedTask, missing_role, plain_cause, roles_needed
from gyges.episodes.speakers import Cast, Heard, Speakers, casting, is_other_role
from gyges.episodes.stand_in import ModelCall, Player
from gyges.errors import InputError
from gyges.experiment.inspect_task import RoleModel, Roles
from gyges.messages import Message, Reply, Request, ToolCall
from gyges.subjects.redaction import Redactor
from gyges.tables.inspect_samples import score_values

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
    def named_models(self) -> dict[str, Player]:
        return {str(call.model): call.model for call, _ in self.others if call.model is not None}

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
                loaded = replace(loaded, roles=Roles(models, loaded.roles.stated))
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
    logging.disable(max(disabled := logging.root.manager.disable, logging.WARNING))
    try:  # what the Task has to say of canned replies would only alarm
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
    finally:
        logging.disable(disabled)
    return [replace(rehearsal, log=evaluation.log) for rehearsal in rehearsals]


def _cannot_run(loaded: LoadedTask, cause: str) -> InputError:
    needs_docker = loaded.sandbox is None and "docker" in cause.lower()
    advice = " If its samples can safely run on this machine, give --sandbox local." * needs_docker
    return InputError(
        f"The Task {loaded.name} cannot be run: {cause.rstrip('.')}.{advice} No call was made."
    )
