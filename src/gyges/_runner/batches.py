"""Gathering calls into rounds of batches, each taken to the provider and back with no loss."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from gyges._errors import RunError
from gyges._messages import Reply, Request
from gyges._results.usage import CallRole
from gyges._runner.budget import Budget, Hold
from gyges._runner.concurrency import together
from gyges._runner.endpoint import Endpoint, record_failure, record_reply
from gyges._store.call_log import Batch, BatchLog, CallLog, Place, storable
from gyges._store.spend import NOTHING, Spend, Tokens, spent
from gyges._subjects.batches.protocol import Draft
from gyges._subjects.prices import BATCH
from gyges._subjects.protocol import FatalError, RefusedError, TransientError

# --------------------------------------------------------------------------------------------------
# One batch, from the store to the provider and back. A kill at any point loses none of it.


T = TypeVar("T")

FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 60.0
_FAILURES_IN_A_ROW = 20  # about ten minutes of them


class Collected(NamedTuple):
    outcome: Reply | TransientError | FatalError
    charge: Tokens


class NeverRanError(Exception):
    """The batch is gone from the store, and nothing was billed."""

    def __init__(self, cause: Exception) -> None:
        self.cause = cause


async def submit(
    log: CallLog, endpoint: Endpoint, batch: Batch, drafts: Mapping[str, Draft]
) -> None:
    try:
        BatchLog(log).submitted(batch, await endpoint.desk().submit(batch.label, drafts))
    except FatalError as error:
        BatchLog(log).end(batch, never_ran=True)
        raise NeverRanError(error) from None
    except TransientError as error:  # it may have arrived all the same
        await _recover_id(log, endpoint, batch, error)


async def collect(
    log: CallLog, endpoint: Endpoint, batch: Batch, *, cancel: bool = False
) -> list[Collected]:
    """Wait for the batch to end, and store what became of each of its requests."""
    desk = endpoint.desk()
    batch_id = batch.id or await _recover_id(log, endpoint, batch, TransientError("cut off"))
    if cancel:
        await _patiently(lambda: desk.cancel(batch_id))
    pause = FIRST_PAUSE
    while (ended := await _patiently(lambda: desk.poll(batch_id, batch.sent_at))) is None:
        await asyncio.sleep(pause)
        pause = min(_LONGEST_PAUSE, 1.5 * pause)
    if ended.rejection:
        BatchLog(log).end(batch, never_ran=True)
        message = f"{endpoint.name}: the batch {batch_id} was rejected: {ended.rejection}"
        is_too_large = "limit" in ended.rejection.lower() and len(batch.sent) > 1
        raise NeverRanError(
            TransientError(message, crowded=True) if is_too_large else FatalError(message)
        )
    collected = []
    for sent in batch.sent:
        try:
            reply = storable(await desk.read(sent.request, ended, batch.key(sent)))
        except (TransientError, FatalError) as error:
            collected.append(Collected(error, record_failure(log, endpoint, sent, error)))
        else:
            collected.append(Collected(reply, record_reply(log, endpoint, sent, reply)))
    BatchLog(log).end(batch)
    if ended.cancelled and not cancel:
        kept = sum(isinstance(each.outcome, Reply) for each in collected)
        raise RunError(
            f"{endpoint.name}: the batch {batch_id} was cancelled, so nothing more is sent. The "
            f"{kept:,} finished replies are kept, and the same command asks for the rest."
        )
    return collected


async def _recover_id(log: CallLog, endpoint: Endpoint, batch: Batch, cause: TransientError) -> str:
    desk = endpoint.desk()
    found = await _patiently(
        lambda: desk.find(batch.label, batch.sent_at, len(batch.sent), BatchLog(log).known_ids())
    )
    if found is None:
        BatchLog(log).end(batch, never_ran=True)
        raise NeverRanError(cause)
    BatchLog(log).submitted(batch, found)
    return found


async def _patiently(ask: Callable[[], Awaitable[T]]) -> T:
    for failures in range(_FAILURES_IN_A_ROW):
        try:
            return await ask()
        except TransientError as error:
            last = error
            await asyncio.sleep(min(_LONGEST_PAUSE, FIRST_PAUSE * 1.5**failures))
    raise RunError(
        f"The batch service keeps failing: {str(last).rstrip('.')}. Its batches are on record; "
        "the same command collects them."
    )


# --------------------------------------------------------------------------------------------------
# Gathering calls into rounds of batches.
#
# A round goes out once nothing else in the sitting can move, and its replies are handed back
# together. So the blocks in flight stay in step, and each round is as large as it can be.


# Counted in ticks, not by the clock, so that a long computation does not pass for quiet.
TICK = 0.05
_QUIET_TICKS = 20

_BATCHES_FOR_ONE_CALL = 3
_SUBMISSIONS_IN_A_ROW = 12
# Each step of a turn with tools would cost a round, and so would the last few calls of a budget.
# They go live, up to this many for each call in a batch. With a fan's trunks, that keeps the bill
# within 60% of the full price.
_LIVE_FOR_A_BATCHED_CALL = 0.12
_REFUSALS_THAT_ARE_NO_CHANCE = 5


@dataclass(eq=False, slots=True)
class _Waiting:
    place: Place
    request: Request
    most: Tokens
    taken: Spend
    outcome: asyncio.Future[Reply | TransientError | None] = field(default_factory=asyncio.Future)
    """None sends the call live."""


class Rounds:
    def __init__(
        self,
        log: CallLog,
        budget: Budget,
        endpoints: Mapping[CallRole, Endpoint],
        is_busy: Callable[[], bool],
    ) -> None:
        """`is_busy` says whether a live call is under way, after which more calls may come."""
        self.say: Callable[[str], None] = lambda _: None
        self.is_ending = False
        """The budget has no room for another whole block."""
        self._log, self._budget, self._endpoints = log, budget, endpoints
        self._is_busy = is_busy
        self._waiting: list[_Waiting] = []
        self._worker: asyncio.Task[None] | None = None
        self._submitting: asyncio.Task[None] | None = None
        self._live_allowed = 0.0
        self._most = math.inf
        self._failures = 0

    async def collect_earlier(self) -> None:
        """Store the results of every batch that an earlier sitting left with a provider."""
        for batch in BatchLog(self._log).uncollected():
            if batch.role in self._endpoints:
                self.say(f"collecting the {len(batch.sent):,} requests of an earlier batch.")
                with suppress(NeverRanError):
                    await collect(self._log, self._endpoints[batch.role], batch)
                    self._live_allowed += _LIVE_FOR_A_BATCHED_CALL * len(batch.sent)
                self._budget.spent = spent(self._log.store)

    async def cancel_earlier(self) -> None:
        """Stop those batches instead, and store what they had finished, which is paid for."""
        waiting = [b for b in BatchLog(self._log).uncollected() if b.role in self._endpoints]

        async def cancel(batch: Batch) -> None:
            self.say(f"cancelling a batch of {len(batch.sent):,} requests, which can take minutes.")
            with suppress(NeverRanError):
                await collect(self._log, self._endpoints[batch.role], batch, cancel=True)

        await together(map(cancel, waiting))
        self.say("no batch is waiting now. Without --cancel-batches, the same command resumes.")

    async def ask(self, place: Place, request: Request, hold: Hold | None) -> Reply | None:
        """None if the call had better be sent live."""
        endpoint = self._endpoints[place.role]
        for _ in range(_BATCHES_FOR_ONE_CALL):
            most = endpoint.worst_case(request, BATCH)
            waiting = _Waiting(place, request, most, Spend.of(1, most, endpoint.price))
            while not self._budget.take(waiting.taken, hold):
                await self._budget.wait_for_room(hold)
            # Otherwise later blocks would have to leave room for this call twice over.
            set_aside = hold.give_up_one_call() if hold else NOTHING
            self._waiting.append(waiting)
            if self._worker is None or self._worker.done():
                self._worker = asyncio.create_task(self._work())
            outcome = await waiting.outcome
            if isinstance(outcome, Reply):
                return outcome
            if hold:
                hold.remaining += set_aside
            if outcome is None or isinstance(outcome, RefusedError):
                break
        return None

    async def close(self) -> None:
        """Waits for no batch, but only for the id of one that is being submitted."""
        if self._worker:
            self._worker.cancel()
        tasks = filter(None, (self._worker, self._submitting))
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _work(self) -> None:
        while self._waiting:
            await self._until_quiet()
            self._waiting.sort(key=lambda waiting: waiting.place.block)
            size = int(min(self._most, len(self._waiting)))
            calls, self._waiting = self._waiting[:size], self._waiting[size:]
            try:
                outcomes = await self._play(calls)
            except Exception as error:
                for waiting in (*calls, *self._waiting):
                    if not waiting.outcome.done():
                        waiting.outcome.set_exception(error)
                return
            for waiting in calls:
                if waiting not in outcomes:
                    self._waiting.append(waiting)
                elif not waiting.outcome.done():
                    waiting.outcome.set_result(outcomes[waiting])

    async def _until_quiet(self) -> None:
        quiet = 0
        while quiet < _QUIET_TICKS:
            before = len(self._waiting)
            await asyncio.sleep(TICK)
            quiet = 0 if self._is_busy() or len(self._waiting) > before else quiet + 1

    async def _play(self, calls: list[_Waiting]) -> dict[_Waiting, Reply | TransientError | None]:
        """Leaves out the calls whose batch never ran."""
        follow_tools = all(waiting.request.messages[-1].role == "tool" for waiting in calls)
        if (follow_tools or self.is_ending) and len(calls) <= self._live_allowed:
            self._live_allowed -= len(calls)
            for waiting in calls:
                self._budget.settle(waiting.taken, NOTHING)
            return dict.fromkeys(calls)
        submitted = []
        for group in self._groups(calls):
            with self._unless_it_never_ran(group):
                submitted.append((await self._submit(group), group))
        if submitted:
            self.say(
                f"waiting for {sum(len(group) for _, group in submitted):,} requests in "
                f"{', '.join(str(batch.id) for batch, _ in submitted)}, which can take a day. "
                "You can stop here: the same command collects them, or with --cancel-batches "
                "cancels them."
            )
        parts = await together(self._collect(*each) for each in submitted)
        outcomes = {waiting: outcome for part in parts for waiting, outcome in part.items()}
        if len(outcomes) < len(calls):
            await asyncio.sleep(min(60, FIRST_PAUSE * 2**self._failures))
        return outcomes

    def _groups(self, calls: list[_Waiting]) -> Iterator[list[_Waiting]]:
        """One for each model, or more where its service takes no batch so large."""
        for endpoint in {id(end): end for end in self._endpoints.values()}.values():
            group: list[_Waiting] = []
            size = 0
            for waiting in (w for w in calls if self._endpoints[w.place.role] is endpoint):
                desk = endpoint.desk()
                # The worst case is a count of bytes, and JSON can spend three on each.
                size += 3 * waiting.most.input
                if group and (size > desk.most_bytes or len(group) == desk.most_requests):
                    yield group
                    group, size = [], 3 * waiting.most.input
                group.append(waiting)
            if group:
                yield group

    async def _submit(self, group: list[_Waiting]) -> Batch:
        endpoint = self._endpoints[group[0].place.role]
        drafts = [await endpoint.desk().draft(waiting.request) for waiting in group]
        batch = BatchLog(self._log).begin(
            endpoint.name, [(w.place, w.request, w.most) for w in group]
        )
        by_key = dict(zip(map(batch.key, batch.sent), drafts, strict=True))
        self._submitting = asyncio.create_task(submit(self._log, endpoint, batch, by_key))
        await asyncio.shield(self._submitting)
        return batch

    async def _collect(
        self, batch: Batch, group: list[_Waiting]
    ) -> dict[_Waiting, Reply | TransientError | None]:
        endpoint = self._endpoints[batch.role]
        outcomes: dict[_Waiting, Reply | TransientError | None] = {}
        with self._unless_it_never_ran(group):
            collected = await collect(self._log, endpoint, batch)
            self._failures = 0
            self._live_allowed += _LIVE_FOR_A_BATCHED_CALL * len(group)
            for waiting, (outcome, charge) in zip(group, collected, strict=True):
                if isinstance(outcome, FatalError):
                    raise outcome
                self._budget.settle(waiting.taken, Spend.of(1, charge, endpoint.price))
                outcomes[waiting] = outcome
        # Sending them all live would double the bill unasked.
        is_first = not BatchLog(self._log).has_answered(endpoint.name)
        refusals = [each for each in outcomes.values() if isinstance(each, RefusedError)]
        if len(refusals) == len(group) >= _REFUSALS_THAT_ARE_NO_CHANCE and is_first:
            raise FatalError(f"Every request of a batch failed. {refusals[0]}")
        return outcomes

    @contextmanager
    def _unless_it_never_ran(self, group: list[_Waiting]) -> Iterator[None]:
        try:
            yield
        except NeverRanError as never:
            cause, self._failures = never.cause, self._failures + 1
            if not isinstance(cause, TransientError):
                raise cause from None
            if self._failures >= _SUBMISSIONS_IN_A_ROW:
                raise RunError(
                    f"{cause} No batch was accepted; the same command resumes."
                ) from None
            if cause.crowded or cause.rate_limited:  # an account may queue only so many tokens
                self._most = max(1, len(group) // 2)
