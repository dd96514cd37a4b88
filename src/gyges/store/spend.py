"""What a run uses up: calls, tokens, money and episodes."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from gyges.subjects.prices import Price

MILLION = 1_000_000


class Tokens(NamedTuple):
    input: int = 0
    """Cached ones included."""
    cached: int = 0
    output: int = 0
    written: int = 0
    """The part of the input that was written to the prompt cache."""
    share: float = 1.0
    """Of the standard price: a half in a batch, say."""

    def cost(self, price: Price) -> float:
        plain = (self.input * price.input + self.output * price.output) * self.share / MILLION
        return plain - self.cache_saving(price)

    def cache_saving(self, price: Price) -> float:
        """Less than nothing where more was paid to write to the cache than reading it saved."""
        surcharge = self.written * (price.written - price.input) if price.written else 0
        return (self.cached * (price.input - price.cached) - surcharge) * self.share / MILLION


@dataclass(frozen=True, slots=True)
class Spend:
    calls: float = 0
    tokens: float = 0
    cost: float = 0
    episodes: float = 0
    """Scored turns, over all arms. The scheduler keeps to this limit, and not each call."""

    @classmethod
    def of(cls, calls: float, tokens: Tokens, price: Price | None) -> "Spend":
        return cls(calls, tokens.input + tokens.output, tokens.cost(price) if price else 0)

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(
            self.calls + other.calls,
            self.tokens + other.tokens,
            self.cost + other.cost,
            self.episodes + other.episodes,
        )

    def __sub__(self, other: "Spend") -> "Spend":
        """What is left, which is never less than nothing."""
        return Spend(
            max(0, self.calls - other.calls),
            max(0, self.tokens - other.tokens),
            max(0, self.cost - other.cost),
            max(0, self.episodes - other.episodes),
        )

    def __mul__(self, factor: float) -> "Spend":
        return Spend(
            self.calls * factor, self.tokens * factor, self.cost * factor, self.episodes * factor
        )

    def within(self, limit: "Spend") -> bool:
        return self.calls <= limit.calls and self.tokens <= limit.tokens and self.cost <= limit.cost


NOTHING = Spend()
UNLIMITED = Spend(math.inf, math.inf, math.inf, math.inf)


def total(spends: Iterable[Spend]) -> Spend:
    return sum(spends, NOTHING)
