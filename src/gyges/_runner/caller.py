"""One call to a model: found in the store, or else budgeted, sent, retried and stored.

    with write_store(path) as store:
        async with Caller(store, {"subject": Endpoint(name, subject)}, limit) as caller:
            reply = await caller.ask(Place("subject", 0, "first"), request)

Work that asks the same things at the same places resumes by simply running again.
"""

import asyncio
import math
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Self

from gyges._errors import RunError
from gyges._messages import Message, Reply, Request, Tool
from gyges._results.usage import CallRole
from gyges._runner.batches import Rounds
from gyges._runner.budget import Budget, Hold
from gyges._runner.endpoint import (
    Endpoint,
    RetryPolicy,
    Ticket,
    recall_lessons,
    record_failure,
    record_reply,
)
from gyges._store.call_log import NO_BLOCK, CallLog, Place, Sent, storable
from gyges._store.database import Store
from gyges._store.spend import UNLIMITED, Spend, Tokens, keep_prices, spent
from gyges._subjects.protocol import FatalError, RefusedError, TransientError

_PLAIN = Request((Message("user", "Reply with the word OK."),), seed=0)
_PLAIN_SYSTEM = Message("system", "Be brief.")
_PLAIN_TOOL = Tool("get_time", "Gives the time.", {"type": "object", "properties": {}})

# A sitting ends when it has given up this many calls, if they are also this share of its calls.
_MOST_CALLS_GIVEN_UP = 10
_MOST_SHARE_GIVEN_UP = 0.2


class _RetryError(Exception):
    """An attempt failed, and its call should sleep this long before the next."""

    def __init__(self, sleep: float) -> None:
        self.sleep = sleep


class Caller:
    """Leaving the `async with` awaits and stores the calls in flight, whatever ended the work."""

    def __init__(
        self,
        store: Store,
        endpoints: Mapping[CallRole, Endpoint],
        limit: Spend = UNLIMITED,
        policy: RetryPolicy | None = None,
    ) -> None:
        self.log = CallLog(store)
        self.endpoints = endpoints
        self.helpers = [
            (role, endpoints[role]) for role in ("judge", "summariser") if role in endpoints
        ]
        """The other models that the user named, each with its role."""
        keep_prices(store, {end.name: end.price for end in endpoints.values() if end.price})
        self.budget = Budget(limit, spent(store))
        self._moving = 0  # live calls, other than those that wait for room in the budget
        self.rounds = Rounds(self.log, self.budget, endpoints, lambda: self._moving > 0)
        self._policy = policy or RetryPolicy()
        self._in_flight: set[asyncio.Task[Reply]] = set()
        self._failure: Exception | None = None
        self._answered = self._given_up = 0
        self._opening: tuple[Callable[[Hold], Awaitable[None]], Hold] | None = None
        self._opening_lock = asyncio.Lock()
        for endpoint in endpoints.values():
            recall_lessons(store, endpoint)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(self.rounds.close(), *self._in_flight, return_exceptions=True)

    def open_with(self, work: Callable[[Hold], Awaitable[None]], need: Spend) -> None:
        """Run `work` before the first call of any block. If no block sends one, it never runs."""
        self._opening = work, self.budget.hold_anyway(need)

    def admit(self, endpoint: Endpoint) -> None:
        """Prepare for one that is not in `endpoints`, such as a grader that a Task names."""
        keep_prices(self.log.store, {endpoint.name: endpoint.price} if endpoint.price else {})
        recall_lessons(self.log.store, endpoint)

    async def ask(
        self,
        place: Place,
        request: Request,
        hold: Hold | None = None,
        endpoint: Endpoint | None = None,
    ) -> Reply:
        """Raises `BudgetSpentError`, or `RunError` if the model cannot be reached.

        An `endpoint` that has been admitted answers in place of the role's own.
        """
        reply = self.log.find(place, request)
        if reply is not None:
            return reply
        if self._opening and place.block != NO_BLOCK:
            await self._open()
        request = self.log.with_reasoning(place, request)
        request = self.log.with_images(request) if place.role == "probe" else request
        endpoint = endpoint or self.endpoints[place.role]
        in_batches = endpoint.in_batches and endpoint is self.endpoints.get(place.role)
        if in_batches and place.block != NO_BLOCK and not request.is_urgent:
            reply = await self.rounds.ask(place, request, hold)
        try:
            return reply or await self._with_retries(endpoint, place, request, hold)
        except TransientError as error:
            return await self._give_up(endpoint, place, request, hold, error)

    async def preflight(
        self, role: CallRole, hold: Hold | None = None, endpoint: Endpoint | None = None
    ) -> None:
        """One short call, once for each run, to find a bad name or key before the bulk."""
        endpoint = endpoint or self.endpoints[role]
        name = endpoint.name
        place = Place(role, NO_BLOCK, f"preflight of {name}")
        try:
            if self.log.find(place, _PLAIN) is None:
                await self._with_retries(endpoint, place, _PLAIN, hold)
        except TransientError as error:
            raise self._stop(name, error) from None

    async def _open(self) -> None:
        async with self._opening_lock:
            if self._opening:
                work, hold = self._opening
                await work(hold)
                self._opening = None
                self.budget.release(hold)

    async def _with_retries(
        self, endpoint: Endpoint, place: Place, request: Request, hold: Hold | None
    ) -> Reply:
        # A trunk that queued behind earlier blocks' leaves would leave connections idle later.
        ticket = endpoint.gate.ticket(NO_BLOCK if request.is_urgent else place.block)
        failures = 0
        with self._counted_as_moving(1):
            while True:
                try:
                    return await self._attempt(endpoint, place, request, hold, ticket, failures)
                except _RetryError as retry:
                    failures += 1
                    await asyncio.sleep(retry.sleep)

    @contextmanager
    def _counted_as_moving(self, calls: int) -> Iterator[None]:
        self._moving += calls
        try:
            yield
        finally:
            self._moving -= calls

    async def _give_up(
        self,
        endpoint: Endpoint,
        place: Place,
        request: Request,
        hold: Hold | None,
        error: TransientError,
    ) -> Reply:
        """If the model answers a plainer request, this one is at fault and must not end the run."""
        check = Place(place.role, NO_BLOCK, f"check after {place.block}/{place.name}")
        plain = _plain_like(request)
        try:
            if isinstance(error, RefusedError):
                await self._with_retries(endpoint, check, plain, hold)
            else:
                await self._attempt(endpoint, check, plain, hold, endpoint.gate.ticket(NO_BLOCK), 0)
        except (_RetryError, TransientError):
            raise self._stop(endpoint.name, error) from None
        self._given_up += 1
        missing = error.missing if isinstance(error, RefusedError) else None
        return self.log.give_up(place, request, missing)

    async def _attempt(
        self,
        endpoint: Endpoint,
        place: Place,
        request: Request,
        hold: Hold | None,
        ticket: Ticket,
        failures: int,
    ) -> Reply:
        while True:
            await endpoint.gate.enter(ticket)
            most = endpoint.worst_case(request)
            worst = Spend.of(1, most, endpoint.price)
            doubt = Spend.of(0, endpoint.doubt(), endpoint.price)
            if not self._failure and self.budget.take(worst, hold, doubt):
                break
            endpoint.gate.leave()
            if self._failure:
                raise self._failure
            with self._counted_as_moving(-1):
                await self.budget.wait_for_room(hold)
        # A request that has gone out is paid for, so cancelling its block must not cancel it.
        sending = asyncio.create_task(
            self._send(endpoint, place, request, hold, most, worst + doubt, failures)
        )
        self._in_flight.add(sending)
        sending.add_done_callback(self._in_flight.discard)
        return await asyncio.shield(sending)

    async def _send(
        self,
        endpoint: Endpoint,
        place: Place,
        request: Request,
        hold: Hold | None,
        most: Tokens,
        taken: Spend,
        failures: int,
    ) -> Reply:
        charge = most  # unless the provider says otherwise
        try:
            attempt = self.log.begin(endpoint.name, place, most)
            sent = Sent(attempt, place, request, most, datetime.now(UTC))
            try:
                reply = await _respond(endpoint, request, failures)
            except (TransientError, FatalError) as error:
                charge = record_failure(self.log, endpoint, sent, error)
                raise
            charge = record_reply(self.log, endpoint, sent, reply)
            endpoint.gate.succeeded()
            self._answered += place.block != NO_BLOCK
            if hold is not None:
                hold.remaining -= Spend.of(1, charge, endpoint.price)
            return reply
        except TransientError as error:
            self.budget.expect_retries()
            raise self._after_failure(endpoint, error, failures + 1) from None
        except Exception as error:
            self._failure = error
            raise
        finally:
            self.budget.settle(taken, Spend.of(1, charge, endpoint.price))
            endpoint.gate.leave()

    def _after_failure(self, endpoint: Endpoint, error: TransientError, failures: int) -> Exception:
        """What to raise: a retry, the end of this call, or the end of the sitting."""
        refused_from_the_start = isinstance(error, RefusedError) and not endpoint.gate.is_working
        if self._policy.allows_another(error, failures) and not refused_from_the_start:
            delay = self._policy.delay(error, failures)
            slow_down = error.rate_limited or error.crowded
            return _RetryError(endpoint.gate.failed(delay, rate_limited=slow_down))
        share = _MOST_SHARE_GIVEN_UP * (self._answered + self._given_up)
        too_many = self._given_up >= max(_MOST_CALLS_GIVEN_UP, share)
        if error.rate_limited or error.retry_after or too_many:
            return self._stop(endpoint.name, error)
        endpoint.gate.failed(self._policy.first_delay, rate_limited=False)
        return error

    def _stop(self, name: str, error: TransientError) -> Exception:
        """Ends the sitting: nothing more is sent."""
        wait = (
            f" It asks for a wait of {error.retry_after:.0f} seconds." if error.retry_after else ""
        )
        message = (
            f"{name} keeps failing: {str(error).removeprefix(f'{name}: ').rstrip('.')}.{wait} "
            "Every reply so far is kept; the same command resumes."
        )
        is_refused = isinstance(error, RefusedError) and not self._answered
        self._failure = FatalError(str(error)) if is_refused else RunError(message)
        return self._failure


async def _respond(endpoint: Endpoint, request: Request, failures: int) -> Reply:
    seconds = endpoint.timeout.seconds(failures)
    clock = asyncio.get_running_loop().time
    started = clock()
    try:
        async with asyncio.timeout(seconds if math.isfinite(seconds) else None):
            reply = await endpoint.subject.respond(request)
    except TimeoutError:
        raise TransientError(f"no reply in {seconds:g} seconds") from None
    endpoint.timeout.saw_reply(clock() - started)
    return storable(reply)


def _plain_like(request: Request) -> Request:
    """With none of its words, but with a system message and a tool if it has them."""
    system = (_PLAIN_SYSTEM,) if request.messages[0].role == "system" else ()
    return Request((*system, *_PLAIN.messages), _PLAIN.seed, (_PLAIN_TOOL,) * bool(request.tools))
