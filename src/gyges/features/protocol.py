"""What a feature is given, and what it gives back."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from gyges.experiment.blocks import PosedTask
from gyges.features.text import is_foreign
from gyges.messages import Message, Reply
from gyges.subjects.thoughts import split_thoughts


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
