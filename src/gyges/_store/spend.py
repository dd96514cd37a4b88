"""What a run uses up, in calls, tokens and money, and what a store says has been used."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import NamedTuple

from gyges._results.usage import OWN_ROLES, CallRole, RoleUsage
from gyges._store.database import Store
from gyges._subjects.prices import Price

# --------------------------------------------------------------------------------------------------
# What a run uses up: calls, tokens, money and episodes.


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


# --------------------------------------------------------------------------------------------------
# What a store says has been used. Tokens are stored and money is derived, so a price given later
# applies to earlier calls too.


_WITH_DETAILS = "attempts LEFT JOIN attempt_details AS details ON details.attempt = attempts.id"
_WRITTEN_AND_SHARE = """
    sum(coalesce(written_tokens, attempts.input_tokens - attempts.cached_tokens)),
    coalesce(share, 1) AS rate"""
_CHARGED = f"""SELECT model, count(*),
        sum(input_tokens), sum(cached_tokens), sum(output_tokens), {_WRITTEN_AND_SHARE}
    FROM {_WITH_DETAILS} GROUP BY model, rate"""
_ATTEMPTS = "SELECT role, model, count(*) FROM attempts GROUP BY role, model"
_ANSWERED = f"""SELECT count(*), sum(calls.input_tokens), sum(calls.cached_tokens),
        sum(calls.output_tokens), {_WRITTEN_AND_SHARE}
    FROM {_WITH_DETAILS} JOIN calls ON calls.attempt = attempts.id
    WHERE attempts.role = ? AND model = ? GROUP BY rate"""


def keep_prices(store: Store, prices: Mapping[str, Price]) -> None:
    given = {name: asdict(price) for name, price in prices.items()}
    store.set_note("prices", store.note("prices", {}) | given)


def stored_prices(store: Store) -> dict[str, Price]:
    return {name: Price(**price) for name, price in store.note("prices", {}).items()}


def spent(store: Store, prices: Mapping[str, Price] | None = None) -> Spend:
    """What counts against the budget: every attempt of every sitting."""
    prices = {**stored_prices(store), **(prices or {})}
    return total(
        Spend.of(attempts, Tokens(*tokens), prices.get(model))
        for model, attempts, *tokens in store.execute(_CHARGED)
    )


def has_replies(store: Store) -> bool:
    """Whether anything but a preflight has been answered, or is paid for in a batch."""
    query = "SELECT 1 FROM calls WHERE block >= 0 UNION ALL SELECT 1 FROM batches LIMIT 1"
    return store.execute(query).fetchone() is not None


def usage_by_role(store: Store) -> list[RoleUsage]:
    prices = stored_prices(store)
    usages = [
        _usage(store, role, model, attempts, prices.get(model))
        for role, model, attempts in store.execute(_ATTEMPTS).fetchall()
    ]
    return sorted(usages, key=lambda usage: (*OWN_ROLES, usage.role).index(usage.role))


def _usage(
    store: Store, role: CallRole, model: str, attempts: int, price: Price | None
) -> RoleUsage:
    by_rate = store.execute(_ANSWERED, (role, model)).fetchall()
    counted = [
        Tokens(sent, min(sent, cached or 0), output, min(sent, written), rate)
        for _, sent, cached, output, written, rate in by_rate
        if sent is not None and output is not None
    ]
    sent, cached, output = (_sum_of_known(row[column] for row in by_rate) for column in (1, 2, 3))
    return RoleUsage(
        role=role,
        model=model,
        calls=sum(row[0] for row in by_rate),
        attempts=attempts,
        input_tokens=sent,
        cached_tokens=cached,
        output_tokens=output,
        cost=sum(each.cost(price) for each in counted) if price and counted else None,
        cache_saving=sum(each.cache_saving(price) for each in counted)
        if price and counted
        else None,
    )


def _sum_of_known(counts: Iterable[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


def reply_sizes(store: Store) -> tuple[int, float, float]:
    """The subject's replies whose tokens were counted, their mean tokens, and their characters."""
    query = """SELECT count(*), avg(output_tokens), avg(length(text || coalesce(tool_calls, '')))
        FROM calls JOIN nodes ON nodes.id = reply JOIN messages ON messages.id = nodes.message
        WHERE calls.role = 'subject' AND block >= 0 AND output_tokens > 0"""
    replies, tokens, characters = store.execute(query).fetchone()
    return replies, tokens or 0, characters or 0
