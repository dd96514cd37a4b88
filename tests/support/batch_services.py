"""The batch services of OpenAI, Anthropic and Google, on a `ModelServer`, with their rules.

service = BatchService(server)   # a batch's requests go to `server.answer`
service.batches                  # every batch that was accepted
"""

import json
import re
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

from tests.support.servers import Fault
from tests.support.wire import Call, Raw, Say, dialect_of, failure, success


@dataclass
class Batch:
    id: str
    label: str
    calls: dict  # by key
    created: float = field(default_factory=time.time)
    results: dict | None = None  # by key, a `Raw`; a request that expired has none
    rejection: str = ""
    is_cancelled: bool = False  # it then ends at once, with its first two requests answered

    @property
    def has_expired(self):
        return len(self.results) < len(self.calls)


class BatchService:
    def __init__(self, server):
        self.server, server.pages = server, self._route
        self.batches = []
        self.is_open = lambda batch: False  # whether it is still running
        self.expires = lambda batch, call: False
        self.rejects = lambda batch: ""
        self.drops_receipt = lambda batch: False  # accept the batch, and cut the connection
        self._files = {}

    @property
    def billed(self):
        """The calls that a batch answered."""
        answered = (
            (b.calls[key], raw) for b in self.batches for key, raw in (b.results or {}).items()
        )
        return [call for call, raw in answered if raw.status == 200]

    def _route(self, method, path, headers, content):
        line = f"{method} {path.partition('?')[0]}"
        for pattern, handle in [
            ("POST /v1/files", self._upload),
            ("POST /v1/batches/(.+)/cancel", lambda _, name: self._cancel(name, self._openai)),
            (
                "POST /v1/messages/batches/(.+)/cancel",
                lambda _, n: self._cancel(n, self._anthropic),
            ),
            ("POST /v1beta/batches/(.+):cancel", lambda _, name: self._cancel(name, lambda _: {})),
            (r"GET /v1/files/(.+)/content", lambda _, file: Raw(self._files[file])),
            ("POST /v1/batches", self._create_openai),
            ("GET /v1/batches", lambda _: self._page("data", self._openai)),
            ("GET /v1/batches/(.+)", lambda _, name: self._show(name, self._openai)),
            ("POST /v1/messages/batches", self._create_anthropic),
            ("GET /v1/messages/batches", lambda _: self._page("data", self._anthropic)),
            ("GET /v1/messages/batches/(.+)/results", self._anthropic_results),
            ("GET /v1/messages/batches/(.+)", lambda _, name: self._show(name, self._anthropic)),
            ("POST /v1beta/models/(.+):batchGenerateContent", self._create_google),
            ("GET /v1beta/batches", lambda _: self._page("operations", self._google)),
            ("GET /v1beta/batches/(.+)", lambda _, name: self._show(name, self._google)),
        ]:
            if found := re.fullmatch(pattern, line):
                return handle((headers, content), *found.groups())
        return None

    def _accept(self, label, path, headers, bodies, describe):
        keys = [key for key, _ in bodies]
        assert len(set(keys)) == len(keys)
        assert all(re.fullmatch(r"[\w-]{1,64}", key) for key in keys)
        calls = {}
        for key, body in bodies:
            assert not body.keys() & {"stream", "extra_body", "extra_headers", "timeout"}
            sized = headers | {"content-length": len(json.dumps(body, separators=(",", ":")))}
            calls[key] = Call(dialect_of(path), path, sized, body, len(calls))
        self.batches.append(batch := Batch(f"batch{len(self.batches)}", label, calls))
        return Fault("drop") if self.drops_receipt(batch) else Raw(describe(batch))

    def _show(self, name, describe):
        batch = next((batch for batch in self.batches if batch.id == name), None)
        if batch is None:
            return Raw({"error": {"message": "No such batch."}}, 404)
        if batch.results is None and batch.is_cancelled:
            batch.results = {key: self._run(call) for key, call in [*batch.calls.items()][:2]}
        if batch.results is None and not self.is_open(batch):
            batch.rejection = self.rejects(batch)
            ran = () if batch.rejection else reversed(batch.calls.items())  # order is not kept
            batch.results = {k: self._run(c) for k, c in ran if not self.expires(batch, c)}
        return Raw(describe(batch))

    def _cancel(self, name, describe):
        batch = next(batch for batch in self.batches if batch.id == name)
        assert batch.results is None
        batch.is_cancelled = True
        return Raw(describe(batch))

    def _run(self, call):
        match answer := self.server.answer(call):
            case Fault(kind):
                return failure(call, kind, None)
            case Raw():
                return answer
        call.answered_with = answer
        return success(call, Say(answer) if isinstance(answer, str) else answer)

    def _page(self, key, describe):
        return Raw({key: [describe(batch) for batch in reversed(self.batches)], "has_more": False})

    def _upload(self, request):
        assert b'name="purpose"\r\n\r\nbatch' in request[1]
        name = f"file{len(self._files)}"
        self._files[name] = re.search(rb'\.jsonl".*?\r\n\r\n(.*?)\r\n--', request[1], re.S)[1]
        return Raw({"id": name, "object": "file"})

    def _create_openai(self, request):
        asked = json.loads(request[1])
        lines = [json.loads(line) for line in self._files[asked["input_file_id"]].splitlines()]
        assert asked["completion_window"] == "24h"
        assert {(line["method"], line["url"]) for line in lines} == {("POST", asked["endpoint"])}
        bodies = [(line["custom_id"], line["body"]) for line in lines]
        return self._accept(asked["metadata"], asked["endpoint"], request[0], bodies, self._openai)

    def _openai(self, batch):
        shown = {"id": batch.id, "created_at": int(batch.created), "metadata": batch.label}
        if batch.results is None:
            return shown | {"status": "in_progress"}
        if batch.rejection:
            errors = {"data": [{"code": batch.rejection, "message": "Rejected."}]}
            return shown | {"status": "failed", "errors": errors}
        rows = {"output_file_id": [], "error_file_id": []}
        for key in reversed(batch.calls):
            raw = batch.results.get(key)
            response = raw and {"status_code": raw.status, "body": raw.body}
            error = None if raw else {"code": "batch_expired", "message": "Not executed in time."}
            file = "output_file_id" if raw and raw.status == 200 else "error_file_id"
            rows[file].append(json.dumps({"custom_id": key, "response": response, "error": error}))
        self._files |= {f"{batch.id}-{file}": "\n".join(lines) for file, lines in rows.items()}
        files = {file: f"{batch.id}-{file}" for file, lines in rows.items() if lines}
        status = "expired" if batch.has_expired else "completed"
        return shown | files | {"status": "cancelled" if batch.is_cancelled else status}

    def _create_anthropic(self, request):
        bodies = [(r["custom_id"], r["params"]) for r in json.loads(request[1])["requests"]]
        return self._accept("", "/v1/messages", request[0], bodies, self._anthropic)

    def _anthropic(self, batch):
        counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
        ended = batch.results is not None
        counts["canceled"] = len(batch.calls) - 2 if ended and batch.is_cancelled else 0
        others = {"succeeded" if ended else "processing": len(batch.calls) - counts["canceled"]}
        address = f"{self.server.base_url}/messages/batches/{batch.id}/results"
        return {
            "id": batch.id,
            "created_at": datetime.fromtimestamp(batch.created, UTC).isoformat(),
            "processing_status": "ended" if ended else "in_progress",
            "request_counts": counts | others,
            "results_url": address if ended else None,
        }

    def _anthropic_results(self, _, name):
        batch = next(batch for batch in self.batches if batch.id == name)
        results = {
            key: {"type": "canceled" if batch.is_cancelled else "expired"}
            for key in reversed(batch.calls)
        }
        for key, raw in batch.results.items():
            kind, field = ("succeeded", "message") if raw.status == 200 else ("errored", "error")
            results[key] = {"type": kind, field: raw.body}
        return Raw("\n".join(json.dumps({"custom_id": k, "result": r}) for k, r in results.items()))

    def _create_google(self, request, model):
        assert len(request[1]) < 20_000_000
        asked = json.loads(request[1])["batch"]
        rows = asked["inputConfig"]["requests"]["requests"]
        bodies = [(row["metadata"]["key"], row["request"]) for row in rows]
        path = f"/v1beta/models/{model}:generateContent"
        return self._accept(asked["displayName"], path, request[0], bodies, self._google)

    def _google(self, batch):
        created = datetime.fromtimestamp(batch.created, UTC).isoformat()
        shown = {"displayName": batch.label, "createTime": created, "state": "BATCH_STATE_RUNNING"}
        if batch.results is not None:
            rows = [
                {"metadata": {"key": key}}
                | (
                    {"response": raw.body}
                    if raw.status == 200
                    else {"error": {"code": 3 if raw.status == 400 else 14, "message": "Failed."}}
                )
                for key, raw in batch.results.items()
            ]
            state = "FAILED" if batch.rejection else "EXPIRED" if batch.has_expired else "SUCCEEDED"
            shown["state"] = f"BATCH_STATE_{'CANCELLED' if batch.is_cancelled else state}"
            shown |= {"output": {"inlinedResponses": {"inlinedResponses": rows}}} if rows else {}
        return {"name": f"batches/{batch.id}", "metadata": shown}
