"""One batch, from the store to the provider and back. A kill at any point loses none of it."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple, TypeVar

from gyges.calls.endpoint import Endpoint
from gyges.calls.ledger import record_failure, record_reply
from gyges.errors import RunError
from gyges.messages import Reply
from gyges.store.batch_log import Batch, BatchLog
from gyges.store.call_log import CallLog, storable
from gyges.store.spend import Tokens
from gyges.subjects.batches.protocol import Draft
from gyges.subjects.protocol import FatalError, TransientError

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
