"""What Gyges adds to a request unasked, and stops adding once a server has refused it."""

import math
import re
from collections.abc import Collection
from typing import Literal

from gyges.messages import Request

Extra = Literal[
    "seed",
    "summary",
    "logprobs",
    "breakpoints",
    "max_tokens",
    "bare-replies",
    "bare-calls",
    "systems",
    "reasoning",
    "cap",
]

# The words by which a refusal names each. The first that was sent and is named goes.
_REFUSALS: dict[Extra, str] = {
    "seed": r"\bseed\b",
    "summary": "summar",
    "logprobs": "log_?prob",
    "breakpoints": "prompt_cache_",
    # The older name of the limit on a reply. Without this, it goes by the newer.
    "max_tokens": r"\buse \W*max_completion_tokens",
    # Tool calls sent with no signature. Without this, they get Google's stand-in.
    "bare-calls": "missing (a )?thought_signature",
    # Two system messages in a row, as Inspect would send them. Without this, they are joined.
    "systems": r"\bsystem\W{1,3}(message|prompt|role)|\b(one|single|multiple)\W+system|alternate",
    # Earlier replies sent with no `reasoning_content`. Without this, they get a blank one.
    "bare-replies": r"(?=.*reasoning_content)(?=.*(passed back|missing|required))",
    # A tool call's reasoning, sent back with its result.
    "reasoning": r"(?=.*reasoning(_content|_details|\W))(?=.*(unsupported|unknown"
    r"|not (support|permit|allow)|unrecogni[sz]ed|unexpected|extra (input|field)|please remove))",
}
_TOO_MANY_TOKENS = re.compile(
    r"(?=.*max_?(new_|completion_|output_?)?tokens)"
    r".*(too large|be greater than max|less than|at most|exceed|valid range|<=)",
    re.IGNORECASE | re.DOTALL,
)
_STATED_LIMIT = re.compile(
    r"(?:context length (?:is|of)(?: only)?|max_model_len\W+(?:max_total_tokens\W+)?|at most)"
    r"\s*(\d+)",
    re.IGNORECASE,
)


class Concessions:
    def __init__(self, cap: int | None) -> None:
        """`cap` is the `max_tokens` that a budget imposes, where the experiment sets none."""
        self.given_up: set[str] = set()
        self._cap = cap
        self._too_long_for_the_cap = math.inf

    def allowed(self, wanted: Collection[Extra], request: Request) -> set[Extra]:
        extras = {extra for extra in wanted if extra not in self.given_up}
        has_room = "cap" not in self.given_up and _size(request) < self._too_long_for_the_cap
        return extras | {"cap"} if self._cap and has_room else extras

    def give_way(self, refusal: str, sent: Collection[Extra]) -> bool:
        """Whether the refusal names something that the next attempt will go without."""
        for extra, words in _REFUSALS.items():
            if extra in sent and re.search(words, refusal, re.IGNORECASE | re.DOTALL):
                self.given_up.add(extra)
                return True
        return False

    def lift_cap(self, refusal: str, request: Request, *, overflowed: bool) -> bool:
        """A server with no room for the cap keeps the reply shorter than that by itself."""
        if not overflowed and not _TOO_MANY_TOKENS.match(refusal):
            return False
        stated = _STATED_LIMIT.search(refusal)
        if stated and self._cap and int(stated[1]) <= self._cap:
            self.given_up.add("cap")
        self._too_long_for_the_cap = min(self._too_long_for_the_cap, _size(request))
        return True


def _size(request: Request) -> int:
    texts = (*(m.text for m in request.messages), *(tool.description for tool in request.tools))
    return sum(map(len, texts))
