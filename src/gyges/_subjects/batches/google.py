"""The Gemini API's batches, with requests and results inline."""

from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager
from typing import Any

from google.genai.types import HttpOptions, HttpRetryOptions, InlinedRequest, JobState

from gyges._subjects.batches.protocol import CLOCK_SLACK, Draft, Ended
from gyges._subjects.protocol import ErrorInBodyError

_ENDED = (
    JobState.JOB_STATE_SUCCEEDED,
    JobState.JOB_STATE_PARTIALLY_SUCCEEDED,
    JobState.JOB_STATE_FAILED,
    JobState.JOB_STATE_CANCELLED,
    JobState.JOB_STATE_EXPIRED,
)
# A result's error has a gRPC code.
_STATUSES = {3: 400, 5: 404, 7: 403, 9: 400, 11: 400, 16: 401}


class GoogleBatches:
    most_requests = 50_000
    most_bytes = 15_000_000

    def __init__(self, api: Any, headers: Mapping[str, str]) -> None:
        self._api = api
        self._headers = dict(headers)

    async def submit(self, label: str, drafts: Mapping[str, Draft]) -> str:
        requests = [_inlined(key, **draft.arguments) for key, draft in drafts.items()]
        async with self._batches() as batches:
            model = self._api.service_model_name()
            batch = await batches.create(model=model, src=requests, config={"display_name": label})
        return str(batch.name)

    async def find(
        self, label: str, sent_at: float, size: int, known: Collection[str]
    ) -> str | None:
        async with self._batches() as batches:
            async for batch in await batches.list(config={"page_size": 100}):  # the newest first
                if batch.display_name == label:
                    return str(batch.name)
                if batch.create_time and batch.create_time.timestamp() < sent_at - CLOCK_SLACK:
                    break
        return None

    async def poll(self, batch: str) -> Ended | None:
        async with self._batches() as batches:
            found = await batches.get(name=batch)
        if found.state not in _ENDED:
            return None
        rows = (found.dest and found.dest.inlined_responses) or ()
        if found.state == JobState.JOB_STATE_FAILED and not rows:
            return Ended(rejection=str((found.error and found.error.message) or "failed"))
        # By key alone: the order of the results cannot be relied on.
        results = {(row.metadata or {}).get("key", ""): _result(row) for row in rows}
        return Ended(results, cancelled=found.state == JobState.JOB_STATE_CANCELLED)

    async def cancel(self, batch: str) -> None:
        async with self._batches() as batches:
            if (await batches.get(name=batch)).state not in _ENDED:
                await batches.cancel(name=batch)

    @asynccontextmanager
    async def _batches(self) -> AsyncIterator[Any]:
        options = HttpOptions(
            base_url=self._api.base_url,
            api_version=self._api.api_version or "v1beta",
            headers=self._headers,
            retry_options=HttpRetryOptions(attempts=1),
            timeout=600_000,
        )
        async with self._api.model_client(options).aio as client:
            yield client.batches


def _inlined(key: str, contents: Any, config: Any) -> InlinedRequest:
    live_only = dict.fromkeys(("http_options", "service_tier", "automatic_continuation"))
    config = config.model_copy(update=live_only)
    return InlinedRequest(contents=contents, config=config, metadata={"key": key})


def _result(row: Any) -> Any:
    if row.response is not None and row.error is None:
        return row.response
    message, code = (row.error.message, row.error.code) if row.error else ("no response", None)
    return ErrorInBodyError({"message": message}, _STATUSES.get(code or 0, 503))
