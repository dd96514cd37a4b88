"""Every use of a name that Inspect keeps private, so that an attempt is exactly one request.

`tests/subjects/test_inspect_adapter.py` fails, naming it, when a release of Inspect moves one.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from inspect_ai._util.error import PrerequisiteError
from inspect_ai._util.registry import registry_find, registry_unqualified_name
from inspect_ai.model._assistant_internal import (
    dump_sample_assistant_internal,
    init_sample_assistant_internal,
)
from inspect_ai.model._model import tool_result_media_as_user_message

from gyges._subjects.chat_completions import (
    Mending,
    mended_request,
    mended_response,
    mended_responses_request,
)
from gyges._subjects.quirks import Quirks

__all__ = ["PrerequisiteError", "tool_result_media_as_user_message"]

Method = Callable[..., Awaitable[Any]]
Record = Mapping[str, Mapping[str, Any]]
"""Parts of a reply that Inspect keeps aside, by kind and id, to send them back word for word."""


@dataclass(frozen=True, slots=True)
class Attempt:
    mending: Mending
    tier: str = ""
    forbids_calls: bool = False
    """It has tools, but none may be called."""
    divert: Callable[[str, dict[str, Any]], Any] | None = None
    """Answers in the server's place, given the endpoint's path and the client's arguments."""


ATTEMPT: ContextVar[Attempt] = ContextVar("attempt")


def adjust(api: Any, quirks: Quirks) -> None:
    if quirks.dialect == "google":
        api._generate_with_continuations = _google(api._generate_with_continuations)
    elif hasattr(api, "client"):
        _adjust_client(api, quirks)
    elif hasattr(getattr(api, "session", None), "create_client"):
        api.session.create_client = _bedrock(api.session.create_client)
    elif quirks.dialect == "openai":  # vLLM makes its client at its first call
        initialize = api.initialize

        def initialize_and_adjust() -> None:
            initialize()
            _adjust_client(api, quirks)

        api.initialize = initialize_and_adjust
    if quirks.hides_thinking:
        api.completion_config = _showing_thinking(api.completion_config)


def is_provider(name: str) -> bool:
    return bool(
        registry_find(lambda i: i.type == "modelapi" and registry_unqualified_name(i) == name)
    )


def begin_record(quirks: Quirks, earlier: Sequence[Record]) -> None:
    """Otherwise every reasoning block and tool call would pile up in one global record."""
    if quirks.dialect in ("anthropic", "openai"):
        for record in (None, *earlier):
            contents: Any = {quirks.dialect: record}
            init_sample_assistant_internal(contents)


def new_in_record(quirks: Quirks, earlier: Sequence[Record]) -> Record:
    if quirks.dialect not in ("anthropic", "openai"):
        return {}
    whole: Any = dump_sample_assistant_internal() or {}
    return {
        kind: {key: part for key, part in parts.items() if key not in seen}
        for kind, parts in whole.get(quirks.dialect, {}).items()
        if parts and isinstance(parts, dict)
        for seen in [{key for record in earlier for key in record.get(kind, ())}]
    }


def _adjust_client(api: Any, quirks: Quirks) -> None:
    client = api.client
    if hasattr(client, "max_retries"):
        client.max_retries = 0  # not every provider passes this on from its arguments
    if quirks.dialect == "openai":
        client.timeout = None  # its ten minutes would overrule a longer wait of ours
        client.chat.completions.create = _chat(client.chat.completions.create)
        client.responses.create = _responses(client.responses.create)
    if quirks.dialect == "anthropic":
        client.messages.create = _divertible("/v1/messages", client.messages.create)
        client.messages.count_tokens = _count_nothing
        api._perform_request_and_continuations = _anthropic(api._perform_request_and_continuations)


def _divertible(path: str, create: Method) -> Method:
    async def send_or_divert(**request: Any) -> Any:
        divert = ATTEMPT.get().divert
        return divert(path, request) if divert else await create(**request)

    return send_or_divert


def _anthropic(perform: Method) -> Method:
    async def perform_as_asked(request: Any, streaming: bool, *rest: Any, **options: Any) -> Any:
        attempt = ATTEMPT.get()
        if attempt.forbids_calls:  # under a thinking budget, Inspect leaves out any choice
            request["tool_choice"] = {"type": "none"}
        return await perform(request, streaming and not attempt.divert, *rest, **options)

    return perform_as_asked


def _responses(create: Method) -> Method:
    send = _divertible("/v1/responses", create)

    async def create_mended(**request: Any) -> Any:
        return await send(**mended_responses_request(request, ATTEMPT.get().mending))

    return create_mended


def _chat(create: Method) -> Method:
    from openai.types.chat import ChatCompletion

    async def create_quickly(messages: Any, **request: Any) -> Any:
        # The client walks every message to convert types that plain JSON does not hold.
        body = {**(request.pop("extra_body", None) or {}), "messages": messages}
        if isinstance(request.get("tools"), list):
            body["tools"] = request.pop("tools")
        return await create(messages=[], extra_body=body, **request)

    send = _divertible("/v1/chat/completions", create_quickly)

    async def create_whole(**request: Any) -> Any:
        completion = await send(**mended_request(request, ATTEMPT.get().mending))
        if not isinstance(completion, ChatCompletion):
            return completion
        return ChatCompletion.construct(**mended_response(completion.to_dict(warnings=False)))

    return create_whole


async def _count_nothing(**_: Any) -> SimpleNamespace:
    """Inspect sends a second request to count thinking tokens, which the output count includes."""
    return SimpleNamespace(input_tokens=0)


def _showing_thinking(configure: Callable[..., Any]) -> Callable[..., Any]:
    """Inspect asks for a summary only if an effort is set, though the model thinks without one."""

    def configure_and_ask(*arguments: Any) -> Any:
        parameters, *rest = configure(*arguments)
        return {"thinking": {"type": "adaptive", "display": "summarized"}} | parameters, *rest

    return configure_and_ask


def _google(generate: Method) -> Method:
    from google.genai.types import FinishReason, ServiceTier

    async def generate_once(client: Any, contents: Any, config: Any, chain: Any) -> Any:
        attempt = ATTEMPT.get()
        if attempt.tier:
            config.service_tier = ServiceTier(attempt.tier)
        if attempt.divert:
            responses = [attempt.divert("", {"contents": contents, "config": config})]
            chain.add(responses[0])
        else:
            responses = await generate(client, contents, config, chain)
        for candidate in (each for response in responses for each in response.candidates or ()):
            # After a malformed tool call, Inspect adds messages of its own and asks again.
            if candidate.finish_reason == FinishReason.MALFORMED_FUNCTION_CALL:
                candidate.finish_reason = FinishReason.OTHER
            for part in (candidate.content and candidate.content.parts) or ():
                if part.function_call and part.function_call.args is None:
                    part.function_call.args = {}  # Inspect raises on a call with none
        return responses

    return generate_once


def _bedrock(create_client: Callable[..., Any]) -> Callable[..., Any]:
    def create_with_no_retries(*arguments: Any, config: Any, **options: Any) -> Any:
        config.retries = {"total_max_attempts": 1, "mode": "standard"}
        return create_client(*arguments, config=config, **options)

    return create_with_no_retries
