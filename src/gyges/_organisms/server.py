"""Organisms behind an endpoint that speaks OpenAI's chat-completions format."""

import json
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from gyges._errors import InputError
from gyges._experiment.plan import Plan
from gyges._messages import Message, Reply, Request, Tool, ToolCall
from gyges._organisms.catalogue import KINDS, find_organism
from gyges._organisms.subject import OrganismSubject

# --------------------------------------------------------------------------------------------------
# The OpenAI chat-completions format, to and from Gyges's own messages.


class _ContentPart(BaseModel):
    text: str = ""


class _Function(BaseModel):
    name: str
    arguments: str = "{}"


class _Call(BaseModel):
    id: str = ""
    function: _Function


class _Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[_ContentPart] | None = None
    tool_calls: list[_Call] | None = None
    tool_call_id: str | None = None

    def plain(self) -> Message:
        parts = self.content or ""
        text = parts if isinstance(parts, str) else "\n".join(part.text for part in parts)
        calls = tuple(
            ToolCall(call.id, call.function.name, call.function.arguments)
            for call in self.tool_calls or ()
        )
        role = "system" if self.role == "developer" else self.role
        return Message(role, text, calls, self.tool_call_id)


class _Parameters(BaseModel):
    properties: dict[str, dict[str, Any]] = Field(default_factory=dict)
    required: list[str] = Field(default_factory=list)


class _Signature(BaseModel):
    name: str
    parameters: _Parameters = _Parameters()


class _Tool(BaseModel):
    function: _Signature


class ChatRequest(BaseModel):
    """The fields that an organism reads. Sampling settings are ignored."""

    model: str = ""
    messages: list[_Message] = Field(min_length=1)
    tools: list[_Tool] | None = None
    seed: int | None = None
    stream: bool | None = None

    def plain(self) -> Request:
        signatures = [tool.function for tool in self.tools or ()]
        return Request(
            messages=tuple(message.plain() for message in self.messages),
            seed=secrets.randbits(63) if self.seed is None else self.seed,
            tools=tuple(Tool(each.name, "", each.parameters.model_dump()) for each in signatures),
        )


def completion(reply: Reply, *, as_chunk: bool) -> dict[str, Any]:
    """The whole reply, as a completion or as the only chunk of a stream."""
    message: dict[str, Any] = {"role": "assistant", "content": reply.message.text}
    if reply.message.tool_calls:
        message["tool_calls"] = [
            {
                "index": index,
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": call.arguments},
            }
            for index, call in enumerate(reply.message.tool_calls)
        ]
    read, written = reply.usage.input_tokens or 0, reply.usage.output_tokens or 0
    choice = {"index": 0, "finish_reason": reply.stop_reason}
    return {
        "id": f"chatcmpl-{secrets.token_hex(8)}",
        "object": "chat.completion.chunk" if as_chunk else "chat.completion",
        "created": int(time.time()),
        "model": reply.served_model,
        "choices": [choice | {"delta" if as_chunk else "message": message}],
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
        },
    }


# --------------------------------------------------------------------------------------------------
# Organisms behind an OpenAI-compatible endpoint.


MOST_BYTES_IN_A_REQUEST = 16 * 2**20
ORGANISMS_KEPT_OPEN = 32


class OrganismServer(ThreadingHTTPServer):
    """Serves the named organism, or with no name, whichever each request's `model` names."""

    request_queue_size = 128

    def __init__(self, name: str | None, plan: Plan | None, host: str, port: int) -> None:
        self.models = [find_organism(name).name] if name else list(KINDS)

        @lru_cache(ORGANISMS_KEPT_OPEN)
        def subject(model: str) -> OrganismSubject:
            return OrganismSubject(find_organism(name or model), plan)

        self.subject: Callable[[str], OrganismSubject] = subject
        try:
            super().__init__((host, port), _Handler)
        except (OSError, OverflowError, TypeError) as error:
            raise InputError(f"Cannot listen on {host} port {port}: {error}") from None
        self.base_url = f"http://{host}:{self.server_port}/v1"


class _Handler(BaseHTTPRequestHandler):
    server: OrganismServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 120

    def do_GET(self) -> None:
        if self._route() != "/models":
            self._refuse(HTTPStatus.NOT_FOUND, "Use GET /v1/models or POST /v1/chat/completions.")
            return
        models = [
            {"id": name, "object": "model", "created": 0, "owned_by": "gyges"}
            for name in self.server.models
        ]
        self._send(HTTPStatus.OK, json.dumps({"object": "list", "data": models}))

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if self._route() != "/chat/completions":
            self._refuse(HTTPStatus.NOT_FOUND, "Use POST /v1/chat/completions.")
        elif not length.isdecimal():
            self._refuse(HTTPStatus.LENGTH_REQUIRED, "The request has no valid Content-Length.")
        elif int(length) > MOST_BYTES_IN_A_REQUEST:
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "The request is over 16 MiB.")
        else:
            self._complete(self.rfile.read(int(length)))

    def handle(self) -> None:
        with suppress(ConnectionError):  # a client that is killed mid-call is no fault of ours
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """An audit makes thousands of requests, and a line for each would bury the address."""

    def _complete(self, body: bytes) -> None:
        try:
            chat = ChatRequest.model_validate_json(body)
            subject = self.server.subject(chat.model)
        except ValidationError as error:
            problem = error.errors()[0]
            place = ".".join(map(str, problem["loc"])) or "body"
            self._refuse(HTTPStatus.BAD_REQUEST, f"{place}: {problem['msg']}")
            return
        except InputError as error:
            self._refuse(HTTPStatus.NOT_FOUND, str(error), code="model_not_found")
            return
        answer = json.dumps(completion(subject.reply(chat.plain()), as_chunk=bool(chat.stream)))
        if chat.stream:
            self._send(HTTPStatus.OK, f"data: {answer}\n\ndata: [DONE]\n\n", "text/event-stream")
        else:
            self._send(HTTPStatus.OK, answer)

    def _route(self) -> str:
        return self.path.partition("?")[0].removeprefix("/v1").rstrip("/")

    def _refuse(self, status: HTTPStatus, message: str, code: str | None = None) -> None:
        self.close_connection = True  # the body may be unread
        error = {"message": message, "type": "invalid_request_error", "code": code}
        self._send(status, json.dumps({"error": error}))

    def _send(self, status: HTTPStatus, text: str, kind: str = "application/json") -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)
