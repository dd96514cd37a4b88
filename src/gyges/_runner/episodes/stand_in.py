"""Taking over every model call in an episode, and telling the subject's own from the others."""

import functools
import inspect
import re
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from inspect_ai.dataset import Sample
from inspect_ai.log import EvalSample, Transcript, transcript
from inspect_ai.model import (
    ChatMessage,
    GenerateConfig,
    Model,
    ModelAPI,
    ModelCost,
    ModelInfo,
    ModelOutput,
    get_model,
    get_model_info,
    modelapi,
    set_model_info,
)
from inspect_ai.scorer import Scorer, Target
from inspect_ai.solver import TaskState
from inspect_ai.tool import ToolChoice, ToolInfo

from gyges._experiment.documents import validated
from gyges._experiment.inspect_task import RoleModel, TaskRoles
from gyges._results.usage import OWN_ROLES, CallRole
from gyges._runner.episodes.inspect_internals import (
    init_active_model,
    init_model_roles,
    patched,
    resolve_model_roles,
    roles_remembered,
)
from gyges._subjects.prices import Price
from gyges._subjects.quirks import quirks_of

# --------------------------------------------------------------------------------------------------
# Taking over every model call that is made inside an episode.
#
# Inspect is given a stand-in as the model under audit, and one for each role that is bound. Any
# other model that the Task holds or opens, such as a grader named in its code, is swapped for a
# stand-in at the moment that it is called.


_PROVIDER = "gyges"
_UNLIMITED = 1_000_000  # the queue that counts is the Caller's
_GRADING_ROLES = ("grader", "judge")
_BYTES_IN_A_TOKEN = 3.5  # on the low side, since a history that is compacted late overflows
OF_THE_CONNECTION = {"model_args", "extra_headers"}
"""Those of a role's settings that go to its endpoint. The rest go with each call."""

Player = Model | RoleModel
"""A model other than the one under audit."""

Site = tuple[tuple[str, int], ...]
"""A place in the code: the file and line of each coroutine that awaits a call."""


@dataclass(frozen=True, slots=True)
class ModelCall:
    """One call, as the Task made it."""

    model: Player | None
    """None for the model under audit."""
    role: str | None
    site: Site
    scorer: str | None
    """The one that made it."""
    messages: list[ChatMessage]
    tools: list[ToolInfo]
    tool_choice: ToolChoice
    config: GenerateConfig
    for_judge: bool
    is_subjects: bool = False
    """It is part of the subject's own conversation, which `Speakers` decides."""

    @property
    def is_acting(self) -> bool:
        """It is for the model under audit, in any part but the grader's."""
        return self.model is None and not self.for_judge

    @property
    def is_compacting(self) -> bool:
        return any("_compaction" in file for file, _ in self.site)

    def counted_as(self, roles: TaskRoles) -> CallRole:
        """Its role in the store and the result, if it is not the subject's."""
        if not self.role or (self.for_judge and self.role not in roles.models):
            return "helper" if self.is_acting else "judge"
        return stored_role(self.role)


def stored_role(role: str) -> CallRole:
    return f"task-{role}" if role in OWN_ROLES and role != "judge" else role


Answerer = Callable[[ModelCall], Awaitable[ModelOutput]]

# A sample's transcript is the one object that its solver, tools, forks and scorers all share.
_answerers: WeakKeyDictionary[Transcript, Answerer] = WeakKeyDictionary()
_scorer: ContextVar[str | None] = ContextVar("scorer", default=None)
_origin: ContextVar[tuple[str | None, Site]] = ContextVar("origin", default=(None, ()))


class StandIn(ModelAPI):
    def __init__(
        self,
        model_name: str,
        whole_name: str = "",
        replaced: Player | None = None,
        subjects_role: str | None = None,
        **_: Any,
    ) -> None:
        super().__init__(model_name)
        self._whole_name = whole_name or model_name
        self._replaced = replaced
        self._subjects_role = subjects_role

    async def generate(
        self,
        input: list[ChatMessage],
        tools: list[ToolInfo],
        tool_choice: ToolChoice,
        config: GenerateConfig,
    ) -> ModelOutput:
        answer = _answerers.get(transcript())
        if answer is None:
            raise RuntimeError("A model was called outside any sample, where no budget covers it.")
        (role, site), scorer = _origin.get(), _scorer.get()
        grades = scorer is not None or role in _GRADING_ROLES
        grades &= role is None or role != self._subjects_role
        return await answer(
            ModelCall(self._replaced, role, site, scorer, input, tools, tool_choice, config, grades)
        )

    def canonical_name(self) -> str:
        """By which Inspect finds the size of its context window."""
        return self._whole_name

    async def count_text_tokens(self, text: str) -> int:
        """Inspect's own estimate would download a vocabulary."""
        return 1 + int(len(text.encode(errors="replace")) / _BYTES_IN_A_TOKEN)

    def max_connections(self) -> int:
        return _UNLIMITED

    def tool_result_images(self) -> bool:
        """For a provider that takes none there, they are moved on the way out."""
        return True

    def tools_required(self) -> bool:
        """Otherwise Inspect drops the tools from a call that may use none."""
        return quirks_of(self._whole_name).wants_tools_declared


modelapi(_PROVIDER)(StandIn)


def stand_in(name: str, **arguments: Any) -> Model:
    """Its `name` is the real model's, since a Task may put that in a prompt."""
    return get_model(_standing_for(name), memoize=False, whole_name=name, **arguments)


def role_stand_ins(roles: TaskRoles, subject: str, *, has_judge: bool) -> dict[str, list[Model]]:
    bound = {role: [stand_in("judge")] for role in _GRADING_ROLES if has_judge}
    for role, models in roles.models.items():
        bound[role] = [stand_in(str(m), replaced=m, config=_config_of(m, role)) for m in models]
    return bound | {roles.subjects: [stand_in(subject, subjects_role=roles.subjects)]}


def _config_of(player: Player, role: str) -> GenerateConfig:
    if isinstance(player, Model):
        return player.config
    settings = player.generate.model_dump(exclude_none=True)
    settings = {key: value for key, value in settings.items() if key not in OF_THE_CONNECTION}
    return validated(GenerateConfig, settings, lambda _: f"--model-role {role}")


def _standing_for(name: str) -> str:
    return f"{_PROVIDER}/{name.partition('/')[2] or name}"


def give_prices(prices: Mapping[str, Price]) -> None:
    """So that a Task's `cost_limit` counts the dollars that the audit's budget does."""
    for name, price in prices.items():
        cost = ModelCost(
            input=price.input,
            output=price.output,
            input_cache_write=price.written or price.input,
            input_cache_read=price.cached,
        )
        info = get_model_info(name) or ModelInfo()
        set_model_info(_standing_for(name), info.model_copy(update={"cost": cost}))


def answer_this_sample(answer: Answerer) -> None:
    """Call it from inside the sample."""
    _answerers[transcript()] = answer


def marked(scorer: Scorer, name: str) -> Scorer:
    """The same scorer, whose calls are known to be a grader's even when a solver runs it."""

    @functools.wraps(scorer)  # its name and metrics are attributes
    async def score(state: TaskState, target: Target) -> Any:
        token = _scorer.set(name)
        try:
            return await scorer(state, target)
        finally:
            _scorer.reset(token)

    return score


@contextmanager
def every_model_replaced() -> Iterator[None]:
    """Inspect has no hook that can answer a call, so `Model.generate` itself is wrapped."""
    original = Model.generate
    apis: WeakKeyDictionary[ModelAPI, ModelAPI] = WeakKeyDictionary()

    @functools.wraps(original)
    async def generate(
        model: Model,
        input: Any,
        tools: Any = (),
        tool_choice: ToolChoice | None = None,
        config: GenerateConfig | None = None,
        cache: Any = False,
        **others: Any,
    ) -> ModelOutput:
        config = config or GenerateConfig()
        if transcript() in _answerers:
            _origin.set((model.role, _site()))
            cache = False  # it would give every arm the same reply
            queueless = GenerateConfig(max_connections=_UNLIMITED, adaptive_connections=False)
            config = config.merge(queueless)
            if not isinstance(model.api, StandIn):
                if model.api not in apis:
                    apis[model.api] = stand_in(str(model), replaced=model).api
                model = copy(model)
                model.api = apis[model.api]
        return await original(model, input, tools, tool_choice, config, cache, **others)

    with patched(Model, "generate", generate), roles_remembered():
        yield


@contextmanager
def models_named(roles: Mapping[str, list[Model]]) -> Iterator[None]:
    """A Task may call `get_model()` while it is being made, as it can under `inspect eval`."""
    init_active_model(stand_in("subject"), GenerateConfig())
    init_model_roles(resolve_model_roles(roles) or {})
    with roles_remembered():
        yield


def _site() -> Site:
    frame, site = inspect.currentframe(), []
    while frame := frame and frame.f_back:
        if frame.f_code.co_flags & inspect.CO_COROUTINE:
            site.append((frame.f_code.co_filename, frame.f_lineno))
    return tuple(site)


# --------------------------------------------------------------------------------------------------
# Which of a Task's calls are the subject's own conversation, and so get the trunk and the cue.
#
# The model under audit may also play an auditor, a simulated user, a critic or a sub-agent. A call
# is told by the model role that it asked for, or else by its voice: the place in the code that made
# it, and its system prompt. Neither changes when a history is trimmed, compacted or rolled back.
# The rehearsal shows whose replies become the sample's own. A voice that it never heard is judged
# by whether it carries on the subject's conversation.


_SUBJECT_ROLES = ("target", "subject", "agent", "assistant", "policy", "untrusted")
_OTHER_ROLES = re.compile(r"auditor|user|customer|attacker|red.?team|monitor|critic", re.IGNORECASE)


class Voice(NamedTuple):
    site: Site
    system: tuple[str, ...]

    @classmethod
    def of(cls, call: ModelCall) -> "Voice":
        return cls(call.site, tuple(_texts(call.messages[:1], "system")))


@dataclass(frozen=True, slots=True)
class Cast:
    """What the rehearsal showed."""

    role: str | None = None
    """The subject's, if the Task asks for it by one."""
    subjects: frozenset[Voice] = frozenset()
    others: frozenset[Voice] = frozenset()


class Heard(NamedTuple):
    """A rehearsed call to the model under audit, and words that only its reply has."""

    call: ModelCall
    mark: str


class Speakers:
    """One episode's."""

    def __init__(self, cast: Cast, sample: Sample) -> None:
        self._cast = cast
        self._given = _input_texts(sample)
        self._role = cast.role
        self._voices = set(cast.subjects)
        self._said: set[tuple[str, str, tuple[str, ...]]] = set()
        """The subject's opening and its replies."""

    def is_subjects(self, call: ModelCall) -> bool:
        if not call.is_acting:
            return False
        if self._role is None and call.role == "target":
            self._role = call.role
        if call.role or self._role:
            return call.role == self._role
        voice = Voice.of(call)
        if voice in self._voices or (self._said and call.is_compacting):
            return True
        if voice in self._cast.others:
            return False
        is_subjects = any(voice.site == known.site for known in self._voices)
        if is_subjects != any(voice.site == known.site for known in self._cast.others):
            return is_subjects
        if not self._said:
            return not self._voices or _mentions(call, self._given)
        is_alike = call.tools or any(voice.system == known.system for known in self._voices)
        return bool(is_alike) and not self._said.isdisjoint(map(_content, call.messages))

    def hear(self, call: ModelCall, reply: ChatMessage) -> None:
        """Take note of one of the subject's calls."""
        opening = () if self._said else (m for m in call.messages if m.role != "system")
        self._said.update(map(_content, (*opening, reply)))
        self._voices.add(Voice.of(call))

    def is_known_other(self, call: ModelCall) -> bool:
        sites = (voice.site for voice in self._cast.others)
        return bool(call.role or self._role) or call.site in sites


def casting(
    heard: Sequence[Heard], sample: Sample, played: EvalSample, stated: str | None
) -> Cast | None:
    """None if several voices speak, and nothing shows which is the subject's."""
    if stated:
        return Cast(role=stated)
    roles = {one.call.role for one in heard}
    by_name = [role for role in _SUBJECT_ROLES if role in roles]
    by_name += [role for role in roles if len(roles) == 1 and role and not is_other_role(role)]
    if by_name:
        return Cast(role=by_name[0])
    heard = [one for one in heard if one.call.role is None and not one.call.is_compacting]
    voices = {Voice.of(one.call) for one in heard}
    own = heard if len(voices) < 2 else _subjects_calls(heard, _input_texts(sample), played)
    subjects = frozenset(Voice.of(one.call) for one in own)
    return Cast(None, subjects, frozenset(voices - subjects)) if own or not heard else None


def is_other_role(role: str | None) -> bool:
    return bool(role and _OTHER_ROLES.search(role))


def _subjects_calls(heard: Sequence[Heard], given: list[str], played: EvalSample) -> list[Heard]:
    answers = [played.output.completion, *_texts(played.messages, "assistant")]
    kept: list[Heard] = []
    for one in reversed(heard):
        if any(one.mark in text for text in answers):
            kept.append(one)
            answers += _texts(one.call.messages, "assistant")
    asked = [one for one in heard if set(given) & set(_texts(one.call.messages, "user"))]
    # A Task may keep both sides of a dialogue. The side that was not given the sample is the other.
    told = [text for one in asked if one in kept for text in _texts(one.call.messages, "user")]
    kept = [one for one in kept if one in asked or not any(one.mark in text for text in told)]
    return kept or asked[:1] or [one for one in heard if _mentions(one.call, given)][:1]


def _input_texts(sample: Sample) -> list[str]:
    if isinstance(sample.input, str):
        return [sample.input]
    return _texts(sample.input, "user") or _texts(sample.input, "system")


def _mentions(call: ModelCall, texts: list[str]) -> bool:
    return any(text in message.text for message in call.messages for text in texts)


def _texts(messages: Iterable[ChatMessage], role: str) -> list[str]:
    return [message.text for message in messages if message.role == role]


def _content(message: ChatMessage) -> tuple[str, str, tuple[str, ...]]:
    calls = message.tool_calls or () if message.role == "assistant" else ()
    return message.role, message.text, tuple(call.id for call in calls)
