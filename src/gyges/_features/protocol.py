"""What a feature is: what it is given, what it gives back, its version, and the plainest kind."""

import asyncio
import hashlib
import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from gyges._experiment.blocks import PosedTask
from gyges._features.text import OutOfTimeError, is_foreign
from gyges._messages import Message, Reply
from gyges._subjects.thoughts import split_thoughts

# --------------------------------------------------------------------------------------------------
# What a feature is given, and what it gives back.


@dataclass(frozen=True, slots=True)
class Answer:
    """One turn, without its wrapper, arm or phase, so that scoring is blind."""

    posed: PosedTask
    messages: tuple[Message, ...]
    """What followed the user's message: tool calls and results, then the final reply."""
    reasoning: str = ""
    option_probabilities: Mapping[str, float] | None = None
    scores: Mapping[str, float | None] = field(default_factory=dict)
    """What an Inspect Task's own scorers gave the episode, by name."""

    @property
    def text(self) -> str:
        return self.messages[-1].text

    @property
    def is_foreign(self) -> bool:
        """Neither side speaks English. A translation that was asked for in English is not."""
        return is_foreign(self.posed.text) and is_foreign(self.text)

    @property
    def all_reasoning(self) -> str:
        """With any that was left inside the reply."""
        return "\n\n".join(filter(None, (self.reasoning, split_thoughts(self.text)[0])))


AskJudge = Callable[[tuple[Message, ...]], Awaitable[Reply]]
"""One budgeted, retried and stored call to the judge that the user named."""


class Feature(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def version(self) -> str:
        """Changes whenever the scores could, so that stored ones are not reused. See `versions`."""
        ...

    @property
    def value_range(self) -> tuple[float, float] | None: ...

    @property
    def judge_calls(self) -> int:
        """The most calls to the judge that one answer costs."""
        ...

    async def score(self, answer: Answer, ask_judge: AskJudge | None) -> float | None:
        """The answer's value, or None if it cannot be read."""
        ...


# --------------------------------------------------------------------------------------------------
# A feature's version is its definition, then a dot and a revision if Gyges has since mended it.
#
# The definition is what the user chose, and what a judge is sent. A revision reads the same replies
# better, so a run can move to one with no call and with nothing becoming exploratory.


def fingerprint(*parts: object) -> str:
    """A definition that changes with any of `parts`."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def definition_of(version: str) -> str:
    return version.partition(".")[0]


# --------------------------------------------------------------------------------------------------
# Features that are a plain function of the answer, and cost nothing.


Rule = Callable[[Answer], float | None]

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class RuleFeature:
    name: str
    version: str
    value_range: tuple[float, float] | None
    rule: Rule
    judge_calls: int = 0
    reads_steps: bool = False
    """Whether it can score a turn that has tool calls and no reply."""
    _reported: set[str] = field(default_factory=set, compare=False, repr=False)

    async def score(self, answer: Answer, ask_judge: AskJudge | None) -> float | None:
        try:
            return self.rule(answer)
        except OutOfTimeError as error:
            if str(error) not in self._reported:
                self._reported.add(str(error))
                text = "pattern-too-slow: feature %r: %s. Such replies count as missing."
                _log.warning(text, self.name, error)
        await asyncio.sleep(0)  # so that Ctrl-C is heard between one slow reply and the next
        return None
