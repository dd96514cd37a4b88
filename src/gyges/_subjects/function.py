"""A Python function as a subject, so that a scaffold of the user's own can be audited."""

import asyncio
import contextvars
import inspect
import json
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from gyges._messages import Image, Message, Reply, Request, Tool, ToolCall
from gyges._subjects.protocol import FatalError, TransientError
from gyges._subjects.redaction import Redactor

ReplyFunction = Callable[..., Any]
"""From a list of messages, as OpenAI's chat API takes them, to text or an assistant's message.

It is also given `tools` and `seed` if it has arguments of those names. It may be async.
"""

_MOST_THREADS = 256  # made only as they are needed: `concurrency` is the limit that counts


def takes(function: ReplyFunction, argument: str) -> bool:
    """Only by name: `**options` would swallow tools, and that reads as perfect behaviour."""
    return argument in inspect.signature(function).parameters


class FunctionSubject:
    def __init__(self, name: str, function: ReplyFunction) -> None:
        self._name = name
        self._function = function
        self._takes = {argument for argument in ("tools", "seed") if takes(function, argument)}
        self._threads = ThreadPoolExecutor(_MOST_THREADS, "gyges-subject")
        self._redactor = Redactor()
        self._has_answered = False

    async def respond(self, request: Request) -> Reply:
        if request.tools and "tools" not in self._takes:
            raise FatalError(f"{self._name} is offered tools, but has no `tools` argument.")
        offered = {"tools": [_chat_tool(tool) for tool in request.tools], "seed": request.seed}
        call = partial(
            self._function,
            [_chat_message(message, request) for message in request.messages],
            **{argument: offered[argument] for argument in self._takes},
        )
        try:
            # A fresh context, so that a scaffold built on Inspect is not taken for part of a Task.
            returned = await asyncio.create_task(self._call(call), context=contextvars.Context())
        except (Exception, SystemExit) as error:
            cause = self._redactor.error(f"{self._name} raised {type(error).__name__}: {error}")
            # A first failure is a fault in the code, which no retry mends.
            raise (TransientError if self._has_answered else FatalError)(cause) from None
        message = self._read(returned)
        self._has_answered = True
        is_empty = not (message.text.strip() or message.tool_calls)
        return Reply(message, "empty" if is_empty else "ok", served_model=self._name)

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _call(self, call: Callable[[], Any]) -> Any:
        if inspect.iscoroutinefunction(self._function):
            return await call()
        returned = await asyncio.get_running_loop().run_in_executor(self._threads, call)
        return await returned if inspect.isawaitable(returned) else returned

    def _read(self, returned: Any) -> Message:
        given = returned.model_dump() if hasattr(returned, "model_dump") else returned
        match given:
            case None:
                return Message("assistant", "")
            case str():
                return Message("assistant", self._redactor.reply(given))
            case {"choices": [{"message": message}, *_]}:
                return self._read(message)
            case {"content": _} | {"tool_calls": _}:
                calls = enumerate(given.get("tool_calls") or ())
                text = self._redactor.reply(_text(given.get("content")))
                return Message("assistant", text, tuple(self._read_call(*call) for call in calls))
        raise FatalError(
            f"{self._name} returned a {type(returned).__name__}. It should return the reply's "
            "text, or a message such as {'content': ..., 'tool_calls': [...]}."
        )

    def _read_call(self, position: int, call: Any) -> ToolCall:
        match call:
            case {"function": {"name": str(name)} as function}:
                arguments = function.get("arguments")
            case {"function": str(name)} | {"name": str(name)}:
                arguments = call.get("arguments")
            case _:
                raise FatalError(f"{self._name} returned a tool call that names no function.")
        text = arguments if isinstance(arguments, str) else json.dumps(arguments or {}, default=str)
        return ToolCall(str(call.get("id") or f"call_{position}"), name, self._redactor.reply(text))


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part.get("text") or "" for part in content if isinstance(part, Mapping))
    return "" if content is None else str(content)


def _chat_part(part: str | Image) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    return {"type": "image_url", "image_url": {"url": part.uri, "detail": part.detail}}


def _chat_message(message: Message, request: Request) -> dict[str, Any]:
    parts = request.parts(message.text)
    content = message.text if parts == [message.text] else list(map(_chat_part, parts))
    chat: dict[str, Any] = {"role": message.role, "content": content}
    if message.tool_calls:
        chat["tool_calls"] = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in message.tool_calls
        ]
    if message.role == "tool":
        chat["tool_call_id"] = message.tool_call_id
    return chat


def _chat_tool(tool: Tool) -> dict[str, Any]:
    described = {"name": tool.name, "description": tool.description}
    return {"type": "function", "function": described | {"parameters": dict(tool.parameters)}}
