"""Models behind an API, through Inspect's providers or a user's own Inspect `Model`."""

import asyncio
import contextvars
import json
import re
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import Any

from inspect_ai.model import GenerateConfig, Model, ModelAPI, ModelCall, ModelOutput

from gyges._errors import InputError
from gyges._experiment.settings import Generate, header_secrets
from gyges._messages import NOT_BILLED, Message, Reply, Request
from gyges._subjects import inspect_adapter
from gyges._subjects.batches.protocol import Draft
from gyges._subjects.chat_completions import Mending, added_to_calls
from gyges._subjects.prices import is_another_model, is_same_model, known_price
from gyges._subjects.protocol import (
    Failure,
    FatalError,
    RefusedError,
    TransientError,
    as_error,
    missing_reply,
    read_failure,
)
from gyges._subjects.provider_replies import MOST_ALTERNATIVES, ReplyReader
from gyges._subjects.provider_requests import Concessions, Extra, Outgoing, Sealed
from gyges._subjects.provider_setup import (
    ServerDefaults,
    check_address,
    key_variable,
    open_provider,
)
from gyges._subjects.quirks import SubjectName, keeps_cache_long, quirks_of, service_tier
from gyges._subjects.redaction import Redactor

# --------------------------------------------------------------------------------------------------
# Models behind an API, through Inspect's providers.
#
# Each attempt goes straight to the provider's `ModelAPI.generate`. Inspect's `Model.generate` wraps
# that in retries, a response cache, a connection limit and a transcript that grows with every call.
# The runner has its own of each, so leaving them out is both safer and cheaper.


# A last resort: the runner gives up on a silent request sooner, going by the model's pace.
ATTEMPT_SECONDS = 3600.0

Divert = Callable[[str, dict[str, Any]], Any]


class ProviderSubject:
    """Any model that Inspect can name. Raises `InputError` if it cannot be opened."""

    def __init__(
        self,
        name: str,
        generate: Generate,
        *,
        base_url: str | None = None,
        timeout: float = ATTEMPT_SECONDS,
        cap: int | None = None,
        key: str | None = None,
        borrowed: ModelAPI | None = None,
    ) -> None:
        """`cap` limits replies for a budget's sake. `key` stands in for the environment's."""
        check_address(name, base_url)
        self.name = name
        self.key_variable = key_variable(name)
        self.redactor = Redactor(base_url, header_secrets(generate.provider_arguments))
        self.api, self.config = open_provider(
            name, generate, base_url, self.redactor, key, borrowed
        )
        self.keeps_cache_long = keeps_cache_long(generate.provider_arguments)
        self._is_borrowed = borrowed is not None
        self._quirks = quirks_of(name)
        self._timeout = timeout
        self._tier = service_tier(name, generate)
        self._reader = ReplyReader(self.redactor.reply, self._tier if self._quirks.tiers else None)
        self._defaults = ServerDefaults(self.api)
        is_shorter = cap is not None and cap < (self.config.max_tokens or cap + 1)
        self._cap = cap if is_shorter else None
        self._concessions = Concessions(self._cap)
        self.given_up = self._concessions.given_up
        if self._quirks.wants_reasoning_field:
            self.given_up.add("bare-replies")
        if "max_completion_tokens" in (*generate.provider_arguments, *_body_of(generate)):
            self.given_up.add("max_tokens")
        self.answered_as: set[str] = set()
        self._has_answered = False

    async def respond(self, request: Request, divert: Divert | None = None) -> Reply:
        """`divert` answers in the server's place, as a batch's results do."""
        extras = self._concessions.allowed(self._wanted(request), request)
        try:
            async with asyncio.timeout(self._timeout):
                # A fresh context, so that nothing is kept between calls or shared with an Inspect
                # evaluation that is running around us.
                attempt = self._attempt(request, extras, divert)
                reply = await asyncio.create_task(attempt, context=contextvars.Context())
        except TimeoutError:
            raise TransientError(f"{self.name}: no reply in {self._timeout:g} s") from None
        except TransientError as error:
            raise TransientError(f"{self.name}: {error}", billed=error.billed) from None
        except inspect_adapter.PrerequisiteError as error:
            raise FatalError(f"{self.name}: {self.redactor.error(str(error))}") from None
        except Exception as error:
            failure = read_failure(error, self.redactor.error)
        else:
            return self._attributed(reply)
        # Outside the handler, so that the client's error and its key are not chained to ours.
        # A batch's request may have gone out with extras that have been given up since.
        return self._after(failure, request, {*extras, *(self._wanted(request) if divert else ())})

    async def draft(self, request: Request) -> Draft:
        """The request as the client would send it. Nothing is sent."""

        def keep(path: str, arguments: dict[str, Any]) -> None:
            raise _DraftedError(Draft(path, arguments))

        attempt = self._attempt(
            request, self._concessions.allowed(self._wanted(request), request), keep
        )
        try:
            await asyncio.create_task(attempt, context=contextvars.Context())
        except _DraftedError as drafted:
            return drafted.draft
        except inspect_adapter.PrerequisiteError as error:
            raise InputError(f"{self.name}: {self.redactor.error(str(error))}") from None
        raise AssertionError("the request was not diverted")

    async def close(self) -> None:
        if not self._is_borrowed:
            await self.api.aclose()

    def _wanted(self, request: Request) -> list[Extra]:
        config, is_responses = self.config, getattr(self.api, "responses_api", False)
        has_logprobs = self._quirks.gives_logprobs and (
            not is_responses or config.reasoning_effort == "none"
        )
        has_replies = any(message.role == "assistant" for message in request.messages)
        is_chat = self._quirks.dialect == "openai" and not is_responses
        wanted: dict[Extra, object] = {
            "seed": not is_responses,  # OpenAI's Responses API takes none, and Inspect warns
            "summary": config.reasoning_summary == "auto",
            "logprobs": request.options and has_logprobs and config.logprobs is None,
            "bare-replies": has_replies and self._quirks.dialect == "openai",
            "bare-calls": is_chat and any(message.tool_calls for message in request.messages),
            "reasoning": is_chat and request.sealed,
            "max_tokens": is_chat,
            "systems": any(a.role == b.role == "system" for a, b in pairwise(request.messages)),
            "breakpoints": self._quirks.wants_breakpoints,
        }
        return [extra for extra, is_wanted in wanted.items() if is_wanted]

    def _config_for(self, request: Request, extras: set[Extra]) -> GenerateConfig:
        changes: dict[str, Any] = {"seed": request.seed if "seed" in extras else None}
        if "summary" in self.given_up:
            changes["reasoning_summary"] = "none"
        if "logprobs" in extras:
            changes |= {"logprobs": True, "top_logprobs": MOST_ALTERNATIVES}
        elif self.config.logprobs is False:  # which some servers refuse as they would True
            changes["logprobs"] = None
        if "cap" in extras:
            changes["max_tokens"] = self._cap
        config = self.config.model_copy(update=changes)
        return config.merge(GenerateConfig(**request.settings)) if request.settings else config

    async def _attempt(self, request: Request, extras: set[Extra], divert: Divert | None) -> Reply:
        sent_back = {} if "reasoning" in self.given_up else request.sealed
        sealed = {at: Sealed.model_validate(json.loads(text)) for at, text in sent_back.items()}
        records = [each.record for each in sealed.values()]
        inspect_adapter.begin_record(self._quirks, records)
        joined, in_results = self._joined_roles(), self.api.tool_result_images()
        outgoing = Outgoing(request, sealed, self._quirks, joined, results_hold_images=in_results)
        config, choice = self._config_for(request, extras), outgoing.tool_choice
        mending = self._mending(request, outgoing, config, extras)
        forbids_calls = bool(outgoing.tools) and choice == "none"
        inspect_adapter.ATTEMPT.set(
            inspect_adapter.Attempt(mending, self._tier, forbids_calls, divert)
        )
        result = await self.api.generate(outgoing.messages, outgoing.tools, choice, config)
        output, call = result if isinstance(result, tuple) else (result, None)
        if isinstance(output, Exception):
            raise output
        if call and call.error and output.stop_reason == "model_length":
            raise _OverflowError(output.completion)
        reply = self._reader.read(output, call, request.options)
        return replace(
            reply,
            message=outgoing.with_own_names(reply.message),
            settings={**await self._defaults.given(call), **mending.body, **reply.settings},
            sealed=self._seal(output, call, records) if reply.message.tool_calls else "",
        )

    def _joined_roles(self) -> set[str]:
        api, takes_turns = self.api, self._quirks.takes_turns
        joins = {
            "user": takes_turns or api.collapse_user_messages(),
            "assistant": takes_turns or api.collapse_assistant_messages(),
            "system": "systems" in self.given_up or api.collapse_system_messages(),
        }
        return {role for role, is_joined in joins.items() if is_joined}

    def _mending(
        self, request: Request, outgoing: Outgoing, config: GenerateConfig, extras: set[Extra]
    ) -> Mending:
        mending = Mending(
            blank_reasoning="bare-replies" in self.given_up and bool(request.tools),
            sign_calls="bare-calls" in self.given_up,
            call_fields=outgoing.call_fields,
            limits_completion="max_tokens" in self.given_up,
            body=config.extra_body or {} if getattr(self.api, "responses_api", False) else {},
        )
        if "breakpoints" not in extras:
            return mending
        if config.cache_prompt is False:
            return replace(mending, cache="nothing")
        # A write costs extra, and nothing follows a leaf that cannot call a tool.
        return replace(mending, cache="all" if request.tools or request.is_urgent else "history")

    def _seal(
        self, output: ModelOutput, call: ModelCall | None, records: list[inspect_adapter.Record]
    ) -> str:
        """Empty where the bare calls can be sent back as they are."""
        message = output.message
        content = message.content if isinstance(message.content, list) else []
        record = inspect_adapter.new_in_record(self._quirks, records) if content else {}
        if not (record or any(part.type != "text" or part.internal for part in content)):
            content = []
        fields = added_to_calls((call and call.response) or {})
        usual_ids = (re.fullmatch(self._quirks.call_id, c.id) for c in message.tool_calls or ())
        if not (content or any(fields)) and all(usual_ids):
            return ""
        sealed = Sealed(content=content, record=record, call_fields=fields)
        return self.redactor.reply(json.dumps(sealed.model_dump()))

    def _attributed(self, reply: Reply) -> Reply:
        """Another model's reply is no measurement of this one."""
        served = reply.served_model
        is_a_server = self._quirks.dialect or self._quirks.biller  # a mock may give any name
        if is_a_server and served and not is_same_model(self.name, served):
            # A server that never goes by the name that it is asked for says nothing by another.
            goes_by_name = any(is_same_model(self.name, name) for name in self.answered_as)
            if goes_by_name or (self._quirks.biller and is_another_model(self.name, served)):
                return self._rerouted(reply, is_exception=goes_by_name)
        self._has_answered = True
        self.answered_as.add(served)
        return reply

    def _rerouted(self, reply: Reply, *, is_exception: bool) -> Reply:
        other = f"{SubjectName.parse(self.name).provider}/{reply.served_model}"
        usage = reply.usage
        if usage.cost is None and (price := known_price(other)):
            usage = replace(usage, cost=price.of(usage))
        missing = Reply(
            Message("assistant", ""), "rerouted", reply.stop_reason, reply.served_model, usage=usage
        )
        if is_exception:
            return missing
        raise RefusedError(
            f"{self.name}: the provider answers with another model, {reply.served_model}. To "
            f"audit that one, name it as {other}.",
            missing,
        )

    def _after(self, failure: Failure, request: Request, extras: set[Extra]) -> Reply:
        missing = missing_reply(failure)
        overflowed = missing is not None and missing.outcome == "overflow"
        # llama.cpp answers 500 where a chat template raises.
        if failure.status in (400, 403, 422, 500) and (
            (not missing and self._concessions.give_way(failure.text, extras))
            or (
                "cap" in extras
                and failure.status != 500
                and self.config.max_tokens is None
                and self._concessions.lift_cap(failure.text, request, overflowed=overflowed)
            )
        ):
            raise TransientError(
                f"{self.name}: {failure.quoted}", retry_after=0, billed=NOT_BILLED
            ) from None
        if overflowed and not self._has_answered:
            raise RefusedError(
                f"{self.name}: even a short request does not fit its context window. Lower "
                f"generate.max_tokens, or leave it out. The provider said: {failure.quoted}",
                missing,
            ) from None
        if missing:
            return missing
        # The provider's own error may quote the key, so no traceback may show it.
        raise as_error(failure, self.name, self.key_variable) from None


class _DraftedError(Exception):
    def __init__(self, draft: Draft) -> None:
        self.draft = draft


def _body_of(generate: Generate) -> dict[str, Any]:
    return generate.provider_arguments.get("extra_body") or {}


class _OverflowError(Exception):
    """A refusal that Inspect turned into a reply, made a refusal again."""

    status_code = 400

    def __init__(self, message: str) -> None:
        self.body = {"message": message, "code": "context_length_exceeded"}


# --------------------------------------------------------------------------------------------------
# An Inspect `Model` as a subject. The user's object is neither changed nor closed.


# Inspect applies these around a provider, or Gyges has its own way to do their job.
NOT_FOR_THE_PROVIDER = {
    *("system_message", "max_tool_output", "reasoning_history", "fail_on_refusal"),
    *("max_retries", "timeout", "attempt_timeout", "stream_idle_timeout", "max_connections"),
    *("adaptive_connections", "batch", "cache", "fallback_models", "seed"),
}


class ModelSubject(ProviderSubject):
    def __init__(self, model: Model, generate: Generate | None, cap: int | None = None) -> None:
        """With no `generate`, each request brings all of its settings, as a Task's grader's do."""
        name = str(model)
        own = model.config.model_dump(exclude_none=True, exclude=NOT_FOR_THE_PROVIDER)
        settings = own | generate.model_dump(exclude_none=True) if generate else {}
        self._system = model.config.system_message if generate else None
        # Gyges adapts the clients that it knows, so it opens its own. Any other is used as it is.
        is_known = quirks_of(name).dialect is not None
        settings |= {"model_args": model.model_args} if is_known else {}
        super().__init__(
            name,
            Generate(temperature=None).model_copy(update=settings),
            base_url=model.explicit_base_url,
            cap=cap,
            key=model.api.api_key,
            borrowed=None if is_known else model.api,
        )

    async def respond(self, request: Request, divert: Divert | None = None) -> Reply:
        return await super().respond(self._with_system(request), divert)

    async def draft(self, request: Request) -> Draft:
        return await super().draft(self._with_system(request))

    def _with_system(self, request: Request) -> Request:
        if self._system:
            messages = (Message("system", self._system), *request.messages)
            sealed = {position + 1: text for position, text in request.sealed.items()}
            request = replace(request, messages=messages, sealed=sealed)
        return request
