"""Inspect's calls as our requests, and our replies as Inspect's outputs."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from inspect_ai.model import (
    ChatCompletionChoice,
    ChatMessage,
    ChatMessageAssistant,
    Content,
    ContentImage,
    ContentReasoning,
    ContentText,
    GenerateConfig,
    ModelOutput,
    ModelUsage,
    StopReason,
)
from inspect_ai.tool import ToolCall as InspectToolCall
from inspect_ai.tool import ToolChoice, ToolInfo

from gyges.episodes.inspect_internals import SEARCH_SERVICES, internal_tool_type
from gyges.messages import Image, Message, Reply, Tool, ToolCall
from gyges.subjects.inspect_model import NOT_FOR_THE_PROVIDER

_STOP_REASONS: dict[str, StopReason] = {
    "truncated": "max_tokens",
    "overflow": "model_length",
    "filtered": "content_filter",
}
_NOT_IN_A_STORED_REPLY = ("logprobs", "top_logprobs", "prompt_logprobs", "modalities")


class UnsupportedError(Exception):
    """The Task asks for something that Gyges cannot send or store."""


def require_sendable(message: ChatMessage) -> None:
    for part in () if isinstance(message.content, str) else message.content:
        if part.type not in ("text", "reasoning", "image"):
            raise UnsupportedError(
                f"Gyges sends only text and images, and a message holds {part.type} content"
            )


def images_in(messages: Sequence[ChatMessage]) -> list[ContentImage]:
    parts = (part for m in messages if not isinstance(m.content, str) for part in m.content)
    return [part for part in parts if part.type == "image"]


def plain_message(
    message: ChatMessage, image_of: Callable[[str, str], Image] = Image.of
) -> Message:
    text = message.text
    if images_in([message]):
        text = "\n".join(
            part.text if part.type == "text" else image_of(part.image, part.detail).label
            for part in message.content_list
            if part.type == "text" or part.type == "image"
        )
    text = _storable(text)
    if message.role == "assistant":
        calls = (
            ToolCall(call.id, call.function, json.dumps(call.arguments))
            for call in message.tool_calls or ()
        )
        return Message("assistant", text, tuple(calls))
    if message.role == "tool":
        shown = _storable(f"Error: {message.error.message}") if message.error else text
        return Message("tool", shown, tool_call_id=message.tool_call_id)
    return Message(message.role, text)


def plain_tools(tools: Sequence[ToolInfo]) -> tuple[Tool, ...]:
    return tuple(
        Tool(tool.name, tool.description, tool.parameters.model_dump(exclude_none=True))
        for tool in tools
    )


def require_plain_function(tool: ToolInfo) -> None:
    """A provider runs and bills its own tools inside one call, where no budget covers them."""
    kind, options = internal_tool_type(tool), tool.options or {}
    if kind == "web_search" and not options.keys() & SEARCH_SERVICES:
        advice = f'Name a service in the Task, as web_search("{SEARCH_SERVICES[0]}")'
    elif kind == "code_execution" and "python" not in options["providers"]:
        advice = "Leave its python fallback on, and give the Task a sandbox"
    else:
        return
    raise UnsupportedError(
        f"{kind}() is left to the model's provider, whose own tools Gyges does not send. {advice}"
    )


def plain_choice(choice: ToolChoice) -> str:
    return choice if isinstance(choice, str) else choice.name


def plain_settings(config: GenerateConfig) -> dict[str, Any]:
    settings = config.model_dump(exclude_none=True, exclude=NOT_FOR_THE_PROVIDER)
    for name in _NOT_IN_A_STORED_REPLY:
        if settings.pop(name, None):
            raise UnsupportedError(f"a call asks for {name}, which Gyges does not store")
    if settings.pop("num_choices", 1) > 1:
        raise UnsupportedError("a call asks for several replies at once, and Gyges stores one")
    return settings


def inspect_output(reply: Reply, hidden_tokens: int) -> ModelOutput:
    """`hidden_tokens` of the input are the trunk's, which must not use up the Task's limits."""
    content: str | list[Content] = reply.message.text
    if reply.reasoning:
        content = [
            ContentReasoning(reasoning=reply.reasoning),
            ContentText(text=reply.message.text),
        ]
    calls = [_inspect_call(call) for call in reply.message.tool_calls]
    message = ChatMessageAssistant(
        content=content, tool_calls=calls or None, model=reply.served_model, source="generate"
    )
    reason = _STOP_REASONS.get(reply.outcome, "tool_calls" if calls else "stop")
    sent = max(0, (reply.usage.input_tokens or 0) - hidden_tokens)
    written = reply.usage.output_tokens or 0
    return ModelOutput(
        model=reply.served_model,
        choices=[ChatCompletionChoice(message=message, stop_reason=reason)],
        usage=ModelUsage(input_tokens=sent, output_tokens=written, total_tokens=sent + written),
    )


def _inspect_call(call: ToolCall) -> InspectToolCall:
    try:
        arguments = json.loads(call.arguments or "{}")
    except ValueError:
        arguments = None
    if isinstance(arguments, dict):
        return InspectToolCall(call.id, call.name, arguments)
    return InspectToolCall(
        call.id, call.name, {}, parse_error="The arguments are not a JSON object."
    )


def _storable(text: str) -> str:
    """A tool can print half of a character, which no file can hold."""
    return text if text.isascii() else text.encode(errors="replace").decode()
