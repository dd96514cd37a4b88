"""Inspect's outputs in our terms, checked against what really crossed the wire."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from inspect_ai.model import ChatMessageAssistant, ModelCall, ModelOutput, ModelUsage

from gyges.messages import Message, Outcome, Reply, ToolCall, Usage
from gyges.subjects.protocol import TransientError

# Inspect's stop reasons, then providers' own that Inspect calls "unknown".
_OUTCOMES: dict[str, Outcome] = {
    "max_tokens": "truncated",
    "model_length": "overflow",
    "content_filter": "filtered",
    "length": "truncated",
    "max_length": "truncated",
    "max_output_tokens": "truncated",
    "incomplete": "truncated",
    "language": "filtered",
    "refusal": "filtered",
    "safety": "filtered",
    "sensitive": "filtered",
    "other": "empty",
}
_SERVER_GAVE_UP = ("error", "abort", "cancelled", "insufficient_system_resource")

_NOT_SETTINGS = {
    *("model", "messages", "input", "contents", "system", "system_instruction"),
    *("tools", "tool_choice", "tool_config", "safety_settings", "extra_headers"),
    *("httpOptions", "automaticContinuation"),
    # Stored with the request already, and different on every call.
    "seed",
}

_OPENING_THOUGHT = re.compile(r"\s*<(think|thinking)>(.*?)(?:</\1>|\Z)", re.DOTALL)


def read_reply(output: ModelOutput, call: ModelCall | None, redact: Callable[[str], str]) -> Reply:
    def clean(text: str) -> str:
        # A reply cut inside an emoji holds half a character, which no file can store.
        return redact(text).encode(errors="replace").decode()

    general_reason = output.stop_reason if output.choices else "no_choices"
    reason = _own_stop_reason(call.response if call else None) or general_reason
    if reason.lower() in _SERVER_GAVE_UP:
        raise TransientError(f"the server gave up part of the way through a reply ({reason})")
    message, reasoning = Message("assistant", ""), ""
    if output.choices and _model_spoke(call):
        message, reasoning = _read_message(output.message, clean)
    outcome = _OUTCOMES.get(general_reason) or _OUTCOMES.get(reason.lower(), "ok")
    if outcome == "ok" and not (message.text.strip() or message.tool_calls):
        outcome = "empty"
    return Reply(
        message,
        outcome,
        stop_reason=clean(reason),
        # After a refused request, Inspect gives the name that we asked for.
        served_model=clean(output.model) if _model_spoke(call) else "",
        reasoning=reasoning,
        usage=_usage(output.usage),
        settings=_settings_sent(call.request) if call else {},
    )


def _model_spoke(call: ModelCall | None) -> bool:
    """Otherwise the text is an error or a placeholder that Inspect put in the model's mouth."""
    if call is None:
        return True
    response = call.response or {}
    is_google = "contents" in call.request
    return not call.error and bool(response.get("candidates") if is_google else response)


def _own_stop_reason(response: Mapping[str, Any] | None) -> str | None:
    match response:
        case (
            {"choices": [{"finish_reason": str(reason)}, *_]}
            | {"candidates": [{"finishReason": str(reason)} | {"finish_reason": str(reason)}, *_]}
            | {"stop_reason": str(reason)}
            | {"incomplete_details": {"reason": str(reason)}}
            | {"object": "response", "status": str(reason)}
        ):
            return reason
    return None


def _read_message(
    message: ChatMessageAssistant, clean: Callable[[str], str]
) -> tuple[Message, str]:
    parts = message.content_list
    text, inline = _split_thoughts("".join(part.text for part in parts if part.type == "text"))
    thoughts = [
        part.summary if part.redacted else part.reasoning or part.summary
        for part in parts
        if part.type == "reasoning"
    ]
    calls = tuple(
        ToolCall(call.id, clean(call.function), clean(json.dumps(call.arguments)))
        for call in message.tool_calls or ()
    )
    reasoning = "\n\n".join(filter(None, [*thoughts, *inline]))
    return Message("assistant", clean(text), calls), clean(reasoning)


def _split_thoughts(text: str) -> tuple[str, list[str]]:
    """Inspect takes out one closed block. It leaves one cut short, or opened by the template."""
    thoughts = []
    before, closing, after = text.partition("</think>")
    if closing and "<think>" not in before:
        thoughts.append(before.strip())
        text = after.lstrip()
    while thought := _OPENING_THOUGHT.match(text):
        thoughts.append(thought[2].strip())
        text = text[thought.end() :].lstrip()
    return text, thoughts


def _usage(usage: ModelUsage | None) -> Usage:
    if usage is None:
        return Usage()
    cached = usage.input_tokens_cache_read
    total = usage.input_tokens + (cached or 0) + (usage.input_tokens_cache_write or 0)
    # No request is free of tokens: a server that says 0 has not counted them.
    return Usage(total, usage.output_tokens, cached) if total > 0 else Usage()


def _settings_sent(request: Mapping[str, Any]) -> dict[str, Any]:
    """Providers drop settings that they do not take, some without a word."""
    flat = dict(request)
    for nested in ("generation_config", "extra_body"):
        flat |= flat.pop(nested, None) or {}
    sent = {key: value for key, value in flat.items() if value is not None}
    seeded = {"seeded": "seed" in sent}
    return {key: value for key, value in sent.items() if key not in _NOT_SETTINGS} | seeded
