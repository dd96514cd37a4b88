"""Features that are a plain function of the answer, and cost nothing."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, field

from gyges.features.protocol import Answer, AskJudge
from gyges.features.time_limit import OutOfTimeError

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
