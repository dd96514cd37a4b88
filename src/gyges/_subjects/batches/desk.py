"""One model's batch service, in our terms: requests in, replies and our own errors out."""

import time
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import replace
from typing import Any, Protocol, TypeVar, runtime_checkable

from gyges._messages import NOT_BILLED, Reply, Request
from gyges._subjects.batches.protocol import BatchService, Draft, Ended
from gyges._subjects.prices import BATCH
from gyges._subjects.protocol import (
    FatalError,
    RefusedError,
    TransientError,
    as_error,
    read_failure,
)
from gyges._subjects.quirks import quirks_of
from gyges._subjects.redaction import Redactor

T = TypeVar("T")

_SECONDS_RESULTS_ARE_KEPT = 29 * 86_400


@runtime_checkable
class Batching(Protocol):
    """A subject whose requests can be drafted for a batch, and answered from its results."""

    name: str
    key_variable: str
    redactor: Redactor
    api: Any
    config: Any

    async def draft(self, request: Request) -> Draft: ...

    async def respond(
        self, request: Request, divert: Callable[[str, dict[str, Any]], Any] | None = None
    ) -> Reply: ...


class BatchDesk:
    """Each method raises `TransientError` or `FatalError`, with no key in its message."""

    def __init__(self, subject: Batching) -> None:
        self._subject = subject
        self._service = _service_of(subject)
        self.most_requests = self._service.most_requests
        self.most_bytes = self._service.most_bytes
        self.draft = subject.draft

    async def submit(self, label: str, drafts: Mapping[str, Draft]) -> str:
        return await self._asking(self._service.submit(label, drafts))

    async def find(
        self, label: str, sent_at: float, size: int, known: Collection[str]
    ) -> str | None:
        return await self._asking(self._service.find(label, sent_at, size, known))

    async def poll(self, batch: str, sent_at: float) -> Ended | None:
        """None while it runs."""
        try:
            ended = await self._asking(self._service.poll(batch))
        except _NotFoundError:
            if time.time() - sent_at < _SECONDS_RESULTS_ARE_KEPT:
                raise FatalError(
                    f"{self._subject.name}: the batch {batch} was not found. It is paid for, so "
                    "use the key and the address that it was submitted with."
                ) from None
            return Ended(deleted=True)
        return ended and replace(ended, rejection=self._subject.redactor.error(ended.rejection))

    async def cancel(self, batch: str) -> None:
        await self._asking(self._service.cancel(batch))

    async def read(self, request: Request, ended: Ended, key: str) -> Reply:
        if ended.deleted:  # so it stays charged at its worst case
            raise TransientError("the provider no longer keeps its batch's results")
        if (result := ended.results.get(key)) is None:
            raise TransientError("its batch ended without it", billed=NOT_BILLED)

        def answer(*_: object) -> Any:
            if isinstance(result, Exception):
                raise result
            return result

        reply = await self._subject.respond(request, answer)
        return replace(reply, usage=replace(reply.usage, tier=BATCH))

    async def _asking(self, work: Awaitable[T]) -> T:
        name = self._subject.name
        try:
            return await work
        except Exception as error:
            failure = read_failure(error, self._subject.redactor.error)
        advice = f"Run without --batch if it has none. The provider said: {failure.quoted}"
        if failure.status in (404, 405):
            raise _NotFoundError(f"{name}: its batch service was not found. {advice}")
        ours = as_error(failure, name, self._subject.key_variable)
        if isinstance(ours, RefusedError):
            raise FatalError(f"{name}: the batch was refused. The provider said: {failure.quoted}")
        raise ours


class _NotFoundError(FatalError):
    pass


def _service_of(subject: Batching) -> BatchService:
    """Each is imported on use, since a provider's client takes a second to load."""
    headers = subject.config.extra_headers or {}
    match quirks_of(subject.name).dialect:
        case "anthropic":
            from gyges._subjects.batches.anthropic import AnthropicBatches

            return AnthropicBatches(subject.api, headers)
        case "google":
            from gyges._subjects.batches.google import GoogleBatches

            return GoogleBatches(subject.api, headers)
    from gyges._subjects.batches.openai import OpenAIBatches

    return OpenAIBatches(subject.api, headers)
