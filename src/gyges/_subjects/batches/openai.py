"""OpenAI's Batch API, which some other OpenAI-style servers copy."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from openai.types.chat import ChatCompletion
from openai.types.responses import Response

from gyges._subjects.batches.protocol import CLOCK_SLACK, Draft, Ended
from gyges._subjects.protocol import ErrorInBodyError


class OpenAIBatches:
    most_requests = 50_000
    most_bytes = 150_000_000

    def __init__(self, api: Any, headers: Mapping[str, str]) -> None:
        self._client = api.client.with_options(default_headers=headers, timeout=600)

    async def submit(self, label: str, drafts: Mapping[str, Draft]) -> str:
        lines = (
            json.dumps({"custom_id": key, "method": "POST", "url": draft.path, "body": draft.body})
            for key, draft in drafts.items()
        )
        content = "".join(f"{line}\n" for line in lines).encode()
        file = await self._client.files.create(file=(f"{label}.jsonl", content), purpose="batch")
        batch = await self._client.batches.create(
            input_file_id=file.id,
            endpoint=next(iter(drafts.values())).path,
            completion_window="24h",
            metadata={"gyges": label},
        )
        return str(batch.id)

    async def find(
        self, label: str, sent_at: float, size: int, known: Collection[str]
    ) -> str | None:
        async for batch in self._client.batches.list(limit=100):  # the newest first
            if (batch.metadata or {}).get("gyges") == label:
                return str(batch.id)
            if batch.created_at < sent_at - CLOCK_SLACK:
                break
        return None

    async def poll(self, batch: str) -> Ended | None:
        found = await self._client.batches.retrieve(batch)
        if found.status not in ("completed", "expired", "cancelled", "failed"):
            return None
        files = [file for file in (found.output_file_id, found.error_file_id) if file]
        if found.status == "failed" and not files:
            errors = (found.errors and found.errors.data) or ()
            return Ended(rejection=" ".join(f"{e.code}: {e.message}" for e in errors) or "failed")
        if found.status == "completed" and not files:
            return None  # they can appear a moment after the status
        results = {}
        for file in files:
            for line in (await self._client.files.content(file)).content.splitlines():
                if line.strip():
                    row = json.loads(line)
                    results[row["custom_id"]] = _result(row)
        return Ended(results, cancelled=found.status == "cancelled")

    async def cancel(self, batch: str) -> None:
        if (await self._client.batches.retrieve(batch)).status in ("validating", "in_progress"):
            await self._client.batches.cancel(batch)


def _result(row: Mapping[str, Any]) -> Any:
    match row:
        case {"response": {"status_code": int(status), "body": body}} if status >= 400:
            return ErrorInBodyError(body, status)
        case {"response": {"body": {"output": _} as body}}:
            return Response.construct(**body)
        case {"response": {"body": dict(body)}}:
            return ChatCompletion.construct(**body)
    return ErrorInBodyError(row.get("error"), 503)
