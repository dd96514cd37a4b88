"""Adjustments to one provider object, so that an attempt is exactly one tolerant request."""

import json
from collections.abc import Awaitable, Callable
from types import SimpleNamespace
from typing import Any

from inspect_ai.model import ModelAPI

from gyges.subjects.failures import ErrorInBodyError

Method = Callable[..., Awaitable[Any]]


def sdk_of(api: ModelAPI) -> str:
    """The package of the provider's client, such as "openai"; "builtins" if it keeps none."""
    return type(getattr(api, "client", None)).__module__.partition(".")[0]


def adjust_client(api: Any) -> None:
    client: Any = getattr(api, "client", None)
    if hasattr(client, "max_retries"):
        # Not every provider passes this on from its arguments.
        client.max_retries = 0
    if sdk_of(api) == "openai":
        client.timeout = None  # its ten minutes would overrule a longer wait of ours
        client.chat.completions.create = _filling_gaps(client.chat.completions.create)
    if sdk_of(api) == "anthropic":
        client.messages.count_tokens = _count_nothing
    if hasattr(api, "_generate_with_continuations"):
        api._generate_with_continuations = _without_coaching(api._generate_with_continuations)


async def _count_nothing(**_: Any) -> SimpleNamespace:
    """Inspect sends a second request to count thinking tokens, which the output count includes."""
    return SimpleNamespace(input_tokens=0)


def _without_coaching(generate: Method) -> Method:
    """After Gemini's malformed tool calls Inspect adds messages of its own, and asks again."""
    from google.genai.types import FinishReason

    async def generate_once(*arguments: Any, **options: Any) -> Any:
        responses = await generate(*arguments, **options)
        for response in responses:
            for candidate in response.candidates or ():
                if candidate.finish_reason == FinishReason.MALFORMED_FUNCTION_CALL:
                    candidate.finish_reason = FinishReason.OTHER
                for part in (candidate.content and candidate.content.parts) or ():
                    if part.function_call and part.function_call.args is None:
                        part.function_call.args = {}  # Inspect raises on a call with none
        return responses

    return generate_once


def _filling_gaps(create: Method) -> Method:
    """Small OpenAI-style servers leave out fields that Inspect takes for granted."""
    from openai.types.chat import ChatCompletion

    async def create_whole(**request: Any) -> Any:
        completion = await create(**request)
        if not isinstance(completion, ChatCompletion):
            return completion
        if not completion.choices and (error := getattr(completion, "error", None)):
            raise ErrorInBodyError(error)
        if completion.choices is None:
            raise ErrorInBodyError("the response is not a chat completion: it has no 'choices'")
        return ChatCompletion.construct(**_whole(completion.to_dict(warnings=False)))

    return create_whole


def _whole(body: dict[str, Any]) -> dict[str, Any]:
    usage = None
    match body.get("usage"):
        case {"prompt_tokens": int(tokens_in), "completion_tokens": int(tokens_out)}:
            usage = body["usage"] | {"total_tokens": tokens_in + tokens_out}
    return body | {
        "id": str(body.get("id") or ""),
        "model": str(body.get("model") or ""),
        "usage": usage,
        "choices": [
            choice | {"index": 0, "logprobs": None, "message": _whole_message(choice)}
            for choice in body["choices"][:1]
        ],
    }


def _whole_message(choice: dict[str, Any]) -> dict[str, Any]:
    message: dict[str, Any] = choice.get("message") or {"content": choice.get("text")}
    if isinstance(parts := message.get("content"), list):
        message["content"] = "".join(part.get("text") or "" for part in parts)
    for position, call in enumerate(message.get("tool_calls") or ()):
        call |= {"id": str(call.get("id") or f"call_{position}"), "type": "function"}
        if not isinstance(arguments := call["function"].get("arguments") or "{}", str):
            arguments = json.dumps(arguments)
        call["function"]["arguments"] = arguments
    return message | {"role": "assistant"}
