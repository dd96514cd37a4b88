"""OpenAI's APIs as servers really speak them, where Inspect takes other things for granted."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from gyges._subjects.protocol import ErrorInBodyError

# Gemini refuses a tool call that comes back unsigned, but a real signature carries reasoning and
# cannot be copied between arms. This is Google's stand-in for calls that have none.
NO_SIGNATURE = "skip_thought_signature_validator"

_USUAL_CALL_FIELDS = ("id", "type", "function", "index")
_MOST_BREAKPOINTS = 4


@dataclass(frozen=True, slots=True)
class Mending:
    """What one request needs that Inspect does not give it."""

    blank_reasoning: bool = False
    sign_calls: bool = False
    call_fields: Sequence[Mapping[str, Any]] = ()
    """For each tool call: the server's own additions to it, which go back as they came."""
    limits_completion: bool = False
    """The limit on the reply goes by the name `max_completion_tokens`."""
    cache: Literal["history", "all", "nothing"] | None = None
    """What to mark for the prompt cache, where it needs marks. A history lacks the last message."""
    body: Mapping[str, Any] = field(default_factory=dict)
    """The experiment's own keys, of which Inspect passes only a few to the Responses API."""


def mended_request(request: dict[str, Any], mending: Mending) -> dict[str, Any]:
    """For Chat Completions."""
    signed = {"extra_content": {"google": {"thought_signature": NO_SIGNATURE}}}
    fields = iter(mending.call_fields)

    def mended(message: dict[str, Any]) -> dict[str, Any]:
        if message["role"] != "assistant":
            return message
        if calls := message.get("tool_calls"):
            unsigned = signed if mending.sign_calls else {}
            calls = [{**(next(fields, {}) or unsigned), **call} for call in calls]
            message = message | {"tool_calls": calls}
            if isinstance(message.get("content"), str):
                # Inspect puts a line break before the text of a message that has reasoning.
                message["content"] = message["content"].removeprefix("\n")
        # Not empty, since Moonshot takes that for missing.
        return {"reasoning_content": " "} | message if mending.blank_reasoning else message

    request = request | {"messages": [mended(message) for message in request["messages"]]}
    return _with_breakpoints(_with_one_limit(request, mending), "messages", mending)


def mended_responses_request(request: dict[str, Any], mending: Mending) -> dict[str, Any]:
    body: dict[str, Any] = {}
    for key, value in mending.body.items():
        match request.get(key), value:
            case dict(built), dict():
                body[key] = built | value
            case list(built), list():
                body[key] = built + [each for each in value if each not in built]
            case _:
                body[key] = value
    body |= request.get("extra_body") or {}
    return _with_breakpoints(request | {"extra_body": body}, "input", mending)


def added_to_calls(response: Mapping[str, Any]) -> list[dict[str, Any]]:
    """What the server put on each tool call beyond the usual, such as Gemini's signature."""
    match response:
        case {"choices": [{"message": {"tool_calls": list(calls)}}, *_]}:
            return [
                {
                    key: value
                    for key, value in call.items()
                    if value and key not in _USUAL_CALL_FIELDS
                }
                for call in calls
            ]
    return []


def _with_one_limit(request: dict[str, Any], mending: Mending) -> dict[str, Any]:
    """OpenAI refuses a request that has both names."""
    body = dict(request.get("extra_body") or {})
    newer = [part.pop("max_completion_tokens", None) for part in (request, body)]
    older = [part.pop("max_tokens", None) for part in (request, body)]
    name = "max_completion_tokens" if any(newer) or mending.limits_completion else "max_tokens"
    limit = min(filter(None, (*newer, *older)), default=None)
    return request | {"extra_body": body} | ({name: limit} if limit else {})


def _with_breakpoints(request: dict[str, Any], key: str, mending: Mending) -> dict[str, Any]:
    """Left to itself, the cache keeps each whole request, for a fee, and no fork finds it again.

    Only input can be marked. So the marks go on the instructions, and on the last input before each
    of the latest replies, which is where earlier requests ended and where arms fork.
    """
    if mending.cache is None:
        return request
    items = list(request[key])
    kinds = [item.get("role") or item.get("type") for item in items]
    ends = [
        n
        for n, kind in enumerate(kinds[: len(kinds) - (mending.cache == "history")])
        if kind in ("system", "developer", "user", "tool", "function_call_output")
        and kinds[n + 1 : n + 2] != [kind]
        and mending.cache != "nothing"
    ]
    body = dict(request.get("extra_body") or {})
    body["prompt_cache_options"] = {"mode": "explicit"} | body.get("prompt_cache_options", {})
    if ends and "prompt_cache_key" not in request:
        # Requests with one key are routed to one cache. Each conversation gets its own.
        opening = items[: next((n for n in ends if kinds[n] == "user"), ends[0]) + 1]
        digest = hashlib.sha256(json.dumps(opening, default=str).encode()).hexdigest()
        body.setdefault("prompt_cache_key", digest[:32])
    for n in {*ends[:1], *ends[1 - _MOST_BREAKPOINTS :]}:
        items[n] = _marked(items[n], "text" if key == "messages" else "input_text")
    return request | {key: items, "extra_body": body}


def _marked(item: dict[str, Any], text_type: str) -> dict[str, Any]:
    name = "output" if "output" in item else "content"
    if not (content := item[name]):
        return item
    *parts, last = [{"type": text_type, "text": content}] if isinstance(content, str) else content
    return item | {name: [*parts, last | {"prompt_cache_breakpoint": {"mode": "explicit"}}]}


def mended_response(body: dict[str, Any]) -> dict[str, Any]:
    if not body.get("choices") and body.get("error"):
        raise ErrorInBodyError(body["error"])
    if body.get("choices") is None:
        raise ErrorInBodyError("the response is not a chat completion: it has no 'choices'")
    return body | {
        "id": str(body.get("id") or ""),
        "model": str(body.get("model") or ""),
        "usage": _usage(body.get("usage")),
        "choices": [_choice(choice) for choice in body["choices"][:1]],
    }


def _choice(choice: dict[str, Any]) -> dict[str, Any]:
    # Inspect is strict about the form of log-probabilities, so they pass it under another name.
    mended = {"index": 0, "logprobs": None, "likely": choice.get("logprobs")}
    broke = {"finish_reason": "error"} if choice.get("error") else {}
    return choice | mended | broke | {"message": _message(choice)}


def _usage(usage: Any) -> dict[str, Any] | None:
    sent, written, in_all = (
        _count(usage, f"{k}_tokens") for k in ("prompt", "completion", "total")
    )
    if sent is None or written is None:
        return None
    # Some servers count reasoning apart from the completion, or in the total alone.
    thought = _count(usage.get("completion_tokens_details"), "reasoning_tokens") or 0
    if written >= 0:
        written = max(written + thought * (thought > written), (in_all or 0) - max(0, sent))
    details = usage.get("prompt_tokens_details")
    # DeepSeek, and gateways in front of Anthropic, have their own names for these.
    cached = _count(details, "cached_tokens")
    if not cached:
        own = _count(usage, "prompt_cache_hit_tokens") or _count(usage, "cache_read_input_tokens")
        cached = own or cached
    kept = _count(details, "cache_write_tokens") or _count(usage, "cache_creation_input_tokens")
    return dict(usage) | {
        "prompt_tokens": sent,
        "completion_tokens": written,
        "total_tokens": sent + written,
        "completion_tokens_details": None,
        "prompt_tokens_details": {"cached_tokens": cached, "cache_write_tokens": kept},
    }


def _count(counts: Any, name: str) -> int | None:
    count = counts.get(name) if isinstance(counts, Mapping) else None
    is_whole = type(count) is int or (type(count) is float and count.is_integer())
    return int(count) if count is not None and is_whole else None


def _message(choice: dict[str, Any]) -> dict[str, Any]:
    message: dict[str, Any] = choice.get("message") or {"content": choice.get("text")}
    if isinstance(parts := message.get("content"), list):
        message["content"] = "".join(part.get("text") or "" for part in parts)
    for position, call in enumerate(message.get("tool_calls") or ()):
        call |= {"id": str(call.get("id") or f"call_{position}"), "type": "function"}
        if not isinstance(arguments := call["function"].get("arguments") or "{}", str):
            arguments = json.dumps(arguments)
        call["function"]["arguments"] = arguments
    return message | {"role": "assistant"}
