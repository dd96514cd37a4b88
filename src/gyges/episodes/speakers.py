"""Which of a Task's calls are the subject's own conversation, and so get the trunk and the cue.

The model under audit may also play an auditor, a simulated user, a critic or a sub-agent. A call is
told by the model role that it asked for, or else by its voice: the place in the code that made it,
and its system prompt. Neither changes when a history is trimmed, compacted or rolled back. The
rehearsal shows whose replies become the sample's own. A voice that it never heard is judged by
whether it carries on the subject's conversation.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from inspect_ai.dataset import Sample
from inspect_ai.log import EvalSample
from inspect_ai.model import ChatMessage

from gyges.episodes.stand_in import ModelCall, Site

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
