"""Anthropic's Message Batches."""

from collections.abc import Collection, Mapping
from typing import Any

from gyges._subjects.batches.protocol import CLOCK_SLACK, Draft, Ended
from gyges._subjects.protocol import ErrorInBodyError

_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
}
_COUNTED = ("processing", "succeeded", "errored", "canceled", "expired")


class AnthropicBatches:
    most_requests = 100_000
    most_bytes = 200_000_000

    def __init__(self, api: Any, headers: Mapping[str, str]) -> None:
        self._batches = api.client.with_options(default_headers=headers).messages.batches

    async def submit(self, label: str, drafts: Mapping[str, Draft]) -> str:
        requests = [{"custom_id": key, "params": draft.body} for key, draft in drafts.items()]
        headers = next(iter(drafts.values())).headers  # they name the betas that requests use
        return str((await self._batches.create(requests=requests, extra_headers=headers)).id)

    async def find(
        self, label: str, sent_at: float, size: int, known: Collection[str]
    ) -> str | None:
        """These have no label, so it takes the one of that size that was made nearest that time.

        Another's batch would do no harm, since none of its results has one of our keys.
        """
        alike = {}
        async for batch in self._batches.list(limit=100):  # the newest first
            later = batch.created_at.timestamp() - sent_at
            if later < -CLOCK_SLACK:
                break
            counted = sum(getattr(batch.request_counts, state) for state in _COUNTED)
            if counted == size and batch.id not in known:
                alike[str(batch.id)] = abs(later)
        return min(alike, key=alike.__getitem__, default=None)

    async def poll(self, batch: str) -> Ended | None:
        found = await self._batches.retrieve(batch)
        if found.processing_status != "ended":
            return None
        rows = await self._batches.results(batch)
        results = {row.custom_id: _result(row.result) async for row in rows}
        return Ended(results, cancelled=bool(found.request_counts.canceled))

    async def cancel(self, batch: str) -> None:
        if (await self._batches.retrieve(batch)).processing_status == "in_progress":
            await self._batches.cancel(batch)


def _result(result: Any) -> Any:
    if result.type == "succeeded":
        return result.message
    if result.type == "errored":
        error = result.error.error
        return ErrorInBodyError(error.to_dict(), _STATUSES.get(error.type, 500))
    return ErrorInBodyError(f"the request was {result.type} in its batch", 503)
