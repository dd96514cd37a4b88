"""A model as the runner sees it: how fast to ask, when to ask again, and what an attempt costs."""

import asyncio
import heapq
import itertools
import json
import random
from dataclasses import dataclass, field
from datetime import UTC, datetime

from gyges._messages import NOT_BILLED, Message, Reply, Request, Usage
from gyges._store.call_log import CallLog, Sent, possible
from gyges._store.database import Store
from gyges._store.spend import Tokens
from gyges._subjects.batches.desk import BatchDesk, Batching
from gyges._subjects.prices import Price
from gyges._subjects.protocol import FatalError, RefusedError, Subject, TransientError, Yielding
from gyges._subjects.quirks import ROOM_FOR_AN_ANSWER, quirks_of

# --------------------------------------------------------------------------------------------------
# How many requests one model gets at once, and which go first.


Ticket = tuple[int, int]

_CUT = 0.7
_FAILURES_IN_AN_OUTAGE = 4


class Gate:
    """Adaptive concurrency: a rate limit cuts it, and each round of answers adds one back.

    Until the first answer, and again after several failures in a row, one request goes at a time.
    So a bad key or an outage costs the attempts of one call, not those of every call waiting.
    """

    def __init__(self, most: int) -> None:
        self.most = most
        self.limit = float(most)
        self._working = False
        self._failures_in_a_row = 0
        self._inside = 0
        self._sent_before_the_cut = 0
        self._pause: asyncio.TimerHandle | None = None
        self._waiting: list[tuple[Ticket, int, asyncio.Future[None]]] = []
        self._counter = itertools.count()

    @property
    def is_working(self) -> bool:
        return self._working

    def ticket(self, priority: int) -> Ticket:
        """A place in the queue, lowest first, that a call keeps through its retries."""
        return priority, next(self._counter)

    async def enter(self, ticket: Ticket) -> None:
        admitted: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (ticket, next(self._counter), admitted))
        self._admit()
        try:
            await admitted
        except asyncio.CancelledError:
            if not admitted.cancelled():
                self.leave()
            raise

    def leave(self) -> None:
        self._inside -= 1
        self._sent_before_the_cut = max(0, self._sent_before_the_cut - 1)
        self._admit()

    def succeeded(self) -> None:
        self._working = True
        self._failures_in_a_row = 0
        self.limit = min(self.most, self.limit + 1 / self.limit)

    def failed(self, delay: float, *, rate_limited: bool) -> float:
        """Returns how long the failed call should sleep: not at all if everything waits."""
        self._failures_in_a_row += 1
        if rate_limited and not self._sent_before_the_cut:  # one cut for one burst
            self.limit = max(1, self.limit * _CUT)
            self._sent_before_the_cut = self._inside
        if self._failures_in_a_row >= _FAILURES_IN_AN_OUTAGE:
            self._working = False
        if self._working:
            return delay
        self._pause_for(delay)
        return 0

    def _pause_for(self, delay: float) -> None:
        loop = asyncio.get_running_loop()
        until = loop.time() + delay
        if self._pause is not None:
            until = max(until, self._pause.when())
            self._pause.cancel()
        self._pause = loop.call_at(until, self._resume)

    def _resume(self) -> None:
        self._pause = None
        self._admit()

    def _admit(self) -> None:
        room = int(self.limit) if self._working else 1
        while self._waiting and self._pause is None and self._inside < room:
            admitted = heapq.heappop(self._waiting)[-1]
            if not admitted.cancelled():
                self._inside += 1
                admitted.set_result(None)


# --------------------------------------------------------------------------------------------------
# The one retry policy: how long to wait for a reply, and how long before asking again.


# Before any reply has shown how slow a model is, and the least that is ever allowed.
_FIRST_TIMEOUT = 300.0
_SHORTEST_TIMEOUT = 60.0
_LONGEST_TIMEOUT = 1800.0
_REPLIES_TO_JUDGE_BY = 10
# On this tier a request can queue for a quarter of an hour, whatever the last ones took.
SHORTEST_BY_TIER = {"flex": 900.0}


@dataclass(frozen=True, slots=True)
class RetryPolicy:
    attempts: int = 9
    rate_limited_attempts: int = 12
    """Enough to outlast a limit by the minute that sends no `Retry-After`."""
    refused_attempts: int = 2
    """A gateway can pass on a passing fault as a bad request."""
    first_delay: float = 0.25
    longest_delay: float = 30.0
    longest_retry_after: float = 900.0

    def delay(self, error: TransientError, failures: int) -> float:
        backoff: float = min(self.longest_delay, self.first_delay * 2 ** (failures - 1))
        return max(error.retry_after or 0, backoff * random.uniform(0.5, 1))

    def allows_another(self, error: TransientError, failures: int) -> bool:
        most = self.rate_limited_attempts if error.rate_limited else self.attempts
        if isinstance(error, RefusedError):
            most = self.refused_attempts
        return failures < most and (error.retry_after or 0) <= self.longest_retry_after


class Timeout:
    """When a silent request counts as hung. A slow reply is paid for, so this errs towards waiting.

    With no `fixed` number of seconds, it is ten times the slowest reply so far.
    """

    def __init__(self, fixed: float | None = None, least: float = 0) -> None:
        self._fixed = fixed
        self._least = least
        self._slowest = 0.0
        self._replies = 0

    def saw_reply(self, seconds: float) -> None:
        self._slowest = max(self._slowest, seconds)
        self._replies += 1

    def seconds(self, failures: int) -> float:
        if self._fixed is not None:
            return self._fixed
        least = _SHORTEST_TIMEOUT if self._replies >= _REPLIES_TO_JUDGE_BY else _FIRST_TIMEOUT
        return min(_LONGEST_TIMEOUT, max(least, self._least, 10 * self._slowest) * (1 + failures))


# --------------------------------------------------------------------------------------------------
# A model as the runner sees it: who answers, how fast it may be asked, and what it can cost.


DEFAULT_CONCURRENCY = 16

_MOST_WORK_IN_A_BATCH = 2048

# Generous allowances for the text that a chat template adds.
_TOKENS_AROUND_A_MESSAGE = 16
_TOKENS_AROUND_A_REQUEST = 64
_TOKENS_AROUND_TOOLS = 1024


@dataclass(slots=True)
class Endpoint:
    name: str
    subject: Subject
    price: Price | None = None
    reply_cap: int = ROOM_FOR_AN_ANSWER
    """The `max_tokens` in force. Under a token or money budget, the subject must keep to it."""
    gate: Gate = field(default_factory=lambda: Gate(DEFAULT_CONCURRENCY))
    timeout: Timeout = field(default_factory=Timeout)
    tier: str = ""
    """The service tier that is asked for."""
    is_remote: bool = False
    """A server counts its tokens, and may count some that no limit of ours bounds."""
    address: str = ""
    in_batches: bool = False
    """Its calls go to the provider's batch service, unless others are waiting on them."""
    hidden_input: int = 0
    """The most that the server has counted beyond the worst case, as a hidden prompt does."""
    hidden_output: int = 0
    markup: float = 1.0
    """The most that a reply has cost, as a multiple of its price. A router may choose dearly."""
    _desk: BatchDesk | None = field(default=None, init=False)

    @property
    def most_at_once(self) -> int:
        return _MOST_WORK_IN_A_BATCH if self.in_batches else self.gate.most

    def desk(self) -> BatchDesk:
        assert isinstance(self.subject, Batching)
        self._desk = self._desk or BatchDesk(self.subject)
        return self._desk

    def worst_case(self, request: Request, tier: str | None = None) -> Tokens:
        """No token is shorter than a byte, so this needs no tokenizer.

        Unless `tier` is certain, a cheaper one is not counted on: it may be served as standard.
        """
        size = sum(_bytes(message) + _TOKENS_AROUND_A_MESSAGE for message in request.messages)
        size += (
            _TOKENS_AROUND_A_REQUEST + self.hidden_input + sum(map(len, request.sealed.values()))
        )
        size += sum(quirks_of(self.name).image_tokens[1] for _ in request.shown_images())
        if request.tools:
            described = [(t.name, t.description, dict(t.parameters)) for t in request.tools]
            size += _TOKENS_AROUND_TOOLS + len(json.dumps(described))
        share = self._share(tier) if tier else max(1, self._share(self.tier))
        cap = request.settings.get("max_tokens") or self.reply_cap
        output = max(cap, self.reply_cap) + self.hidden_output
        return self._surcharged(Tokens(size, 0, output, size, share * self.markup))

    def doubt(self) -> Tokens:
        """Reasoning that might come beyond the worst case, since some servers do not cap it."""
        unseen = max(0, ROOM_FOR_AN_ANSWER - self.reply_cap) + self.hidden_output
        return Tokens(output=unseen * self.is_remote)

    def charge(self, usage: Usage, most: Tokens, sent_at: datetime, reply: Reply | None) -> Tokens:
        """The provider's counts, or where it gave none, the most that they could be."""
        output = usage.output_tokens
        if output is None:
            shown = _bytes(reply.message) + len(reply.reasoning.encode()) if reply else most.output
            output = min(shown + self.hidden_output, most.output)
        share = self._share(usage.tier, sent_at, datetime.now(UTC))
        if usage.input_tokens is None:
            return self._surcharged(most._replace(output=output, share=share))
        cached = min(usage.input_tokens, usage.cached_tokens or 0)
        written = min(usage.input_tokens - cached, usage.written_tokens or 0)
        charge = self._surcharged(Tokens(usage.input_tokens, cached, output, written, share))
        listed = charge.cost(self.price) if self.price else 0
        if usage.cost and usage.cost > listed > 0:
            self.markup = max(self.markup, usage.cost / listed)
            return charge._replace(share=charge.share * usage.cost / listed)
        return charge

    def _surcharged(self, tokens: Tokens) -> Tokens:
        lasting = getattr(self.subject, "keeps_cache_long", False)
        surcharge = self.price.surcharge(*tokens[:4], lasting=lasting) if self.price else 1
        return tokens._replace(share=tokens.share * surcharge)

    def _share(self, tier: str, *times: datetime) -> float:
        # With no price yet, the tier's usual share is kept for one that is given later.
        return (self.price or _ANY_PRICE).share(tier, *times)


_ANY_PRICE = Price(0, 0, 0)


def _bytes(message: Message) -> int:
    calls = sum(len(f"{c.id}{c.name}{c.arguments}".encode()) for c in message.tool_calls)
    text = message.text
    return calls + (len(text) if text.isascii() else len(text.encode()))


# --------------------------------------------------------------------------------------------------
# Ending an attempt: what it is charged, and what the run learns from it about the server.


def recall_lessons(store: Store, endpoint: Endpoint) -> None:
    hidden = store.note(f"hidden tokens of {endpoint.name}", (0, 0))
    endpoint.hidden_input, endpoint.hidden_output = hidden
    if isinstance(endpoint.subject, Yielding):
        endpoint.subject.given_up.update(store.note(f"refused by {endpoint.name}", ()))
        query = """SELECT DISTINCT served_model FROM calls JOIN attempts ON attempts.id = attempt
            WHERE model = ? AND outcome != 'rerouted'"""
        names = store.execute(query, (endpoint.name,))
        endpoint.subject.answered_as.update(name for (name,) in names)


def record_reply(log: CallLog, endpoint: Endpoint, sent: Sent, reply: Reply) -> Tokens:
    """Returns the charge."""
    charge = endpoint.charge(reply.usage, sent.most, sent.at, reply)
    log.answer(sent.attempt, charge, sent.place, sent.request, reply)
    # Against today's worst case, so that replies which were in flight together count once.
    most = endpoint.worst_case(sent.request)
    if charge.input > most.input or charge.output > most.output:
        endpoint.hidden_input += max(0, charge.input - most.input)
        endpoint.hidden_output += max(0, charge.output - most.output)
        hidden = (endpoint.hidden_input, endpoint.hidden_output)
        log.store.set_note(f"hidden tokens of {endpoint.name}", hidden)
    return charge


def record_failure(
    log: CallLog, endpoint: Endpoint, sent: Sent, error: TransientError | FatalError
) -> Tokens:
    """Returns the charge."""
    billed = NOT_BILLED if isinstance(error, FatalError) else error.billed
    charge = endpoint.charge(possible(billed), sent.most, sent.at, None) if billed else sent.most
    log.fail(sent.attempt, charge, error)
    if isinstance(endpoint.subject, Yielding) and endpoint.subject.given_up:
        # Not the cap: the server may be given a larger window before the next sitting.
        lasting = sorted(endpoint.subject.given_up - {"cap"})
        log.store.set_note(f"refused by {endpoint.name}", lasting)
    return charge
