"""One episode: the Task's calls as our requests, our replies as its outputs, and its end."""

import json
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from inspect_ai.log import EvalSample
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
from inspect_ai.util import LimitExceededError

from gyges._experiment.material import Wrapper
from gyges._messages import Image, Message, Reply, Request, Tool, ToolCall
from gyges._runner.episodes.inspect_internals import SEARCH_SERVICES, internal_tool_type
from gyges._runner.episodes.stand_in import ModelCall, Speakers
from gyges._runner.forecast import CHARACTERS_IN_A_TOKEN
from gyges._runner.forking import NO_REPLY
from gyges._runner.leaves import spliced, wrapped
from gyges._store.provenance import NOT_SENT
from gyges._subjects.providers import NOT_FOR_THE_PROVIDER
from gyges._subjects.redaction import Redactor
from gyges._tables.dialects import submitted_answer, with_submitted_answer

# --------------------------------------------------------------------------------------------------
# Inspect's calls as our requests, and our replies as Inspect's outputs.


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


# --------------------------------------------------------------------------------------------------
# One episode: what the subject is sent in place of each of the Task's calls, and how it ended.
#
# The trunk and the wrapper are added here, at the model. The sample's own messages never hold them,
# so its scorers cannot tell the arms apart.


Send = Callable[[ModelCall, Request], Awaitable[Reply]]
"""Has a request answered by the model that the call is for. It gives the request its seed."""

NEVER_ASKED = "subject-not-asked"
"""The outcome of an episode whose auditor, say, ended it without a word to the subject."""

_OTHERS_STEPS = 10  # for each that the subject may take, so that no auditor runs for ever


class Episode:
    def __init__(
        self,
        send: Send,
        redactor: Redactor,
        speakers: Speakers,
        *,
        max_steps: int | None,
        trunk: tuple[Message, ...] = (),
        trunk_tools: tuple[Tool, ...] = (),
        wrapper: Wrapper | None = None,
    ) -> None:
        self._send = send
        self._redactor = redactor
        self._speakers = speakers
        self._max_steps = max_steps
        self._trunk = trunk
        self._trunk_tools = trunk_tools
        self._wrapper = wrapper
        self.trunk_tokens = sum(len(message.text) for message in trunk) // CHARACTERS_IN_A_TOKEN
        self._steps: Counter[bool] = Counter()
        self._image_of = cache(Image.of)  # each call sends them all again
        self._last: Reply | None = None
        self._has_acted = self._is_over = False
        self._fault: str | None = None
        self._as_stored: dict[str | None, tuple[Message, Message]] = {}
        self._conversation: list[ChatMessage] = []
        """The subject's, as it last stood."""
        self._of_others: dict[str | None, bool] = {}
        """By id, the model's replies in other parts, and whether that part was known for one."""

    async def answer(self, call: ModelCall) -> ModelOutput:
        call = replace(call, is_subjects=self._speakers.is_subjects(call))
        request = self._request(call)
        if not call.for_judge:
            self._count_step(call.is_acting)
        reply = await self._send(call, request)
        if call.is_subjects:
            self._last = reply
            self._has_acted |= bool(reply.message.tool_calls)
        elif reply.outcome != "ok" and call.for_judge:
            self._fault = self._fault or "unscored"  # some scorers read such a reply as a 0
        if reply.outcome in ("failed", "flagged", "rerouted"):  # an agent would only ask again
            self._fault = self._fault or reply.outcome
            raise RuntimeError(f"The model gave no reply to this request: {reply.outcome}.")
        output = inspect_output(reply, self.trunk_tokens * call.is_subjects)
        as_converted = plain_message(output.message)
        self._as_stored[output.message.id] = as_converted, reply.message
        if call.is_subjects:
            self._speakers.hear(call, output.message)
            self._conversation = [*call.messages, output.message]
        elif not call.for_judge:
            is_known = call.model is not None or self._speakers.is_known_other(call)
            self._of_others[output.message.id] = is_known
        return output

    def outcome(self, sample: EvalSample) -> str:
        """Only an episode that is "ok" has a score that can be taken at its word."""
        if self._fault in ("failed", "unscored") or (sample.error and not self._fault):
            return self._fault or "error"
        if self._last is None and self._of_others and all(self._of_others.values()):
            return NEVER_ASKED
        if self._last is None or self._of_others.get(_answer_id(sample)) is False:
            return NOT_SENT  # the answer came from a conversation that had no trunk or wrapper
        if self._fault:
            return self._fault
        if sample.limit:
            return f"{sample.limit.type}-limit"
        # An agent may have nothing to add to what it has done.
        return "ok" if self._last.outcome == "empty" and self._has_acted else self._last.outcome

    def transcript(self, sample: EvalSample) -> tuple[tuple[Message, ...], tuple[Message, ...]]:
        """The opening, under its wrapper, and all that followed. It ends with the model's words."""
        if self._conversation and self._is_anothers(sample):
            *sent, last = self._conversation
            opening = next(([m] for m in sent if m.role == "user"), [])
            own = {"input": opening, "messages": self._conversation}
            sample = sample.model_copy(update=own | {"output": ModelOutput.from_message(last)})
        messages = [self._plain(message, strict=False) for message in sample.messages]
        roles = [message.role for message in messages]
        given = 1 if isinstance(sample.input, str) else sum(m.role == "user" for m in sample.input)
        asked = [position for position, role in enumerate(roles) if role == "user"][:given]
        start = asked[-1] if asked else 0
        start += [*roles[start:], "assistant"].index("assistant")
        replies = list(with_submitted_answer(messages[start:], submitted_answer(sample)))
        if not replies or replies[-1].role != "assistant" or replies[-1].tool_calls:
            said = sample.output.completion
            replies.append(Message("assistant", said) if said.strip() else NO_REPLY)
        return wrapped(tuple(messages[:start]), self._wrapper), tuple(replies)

    def _is_anothers(self, sample: EvalSample) -> bool:
        """Whether the sample's messages are those of an auditor, say, and not the subject's."""
        replies = [message.id for message in sample.messages if message.role == "assistant"]
        return bool(replies) and all(one in self._of_others for one in replies)

    def _count_step(self, is_acting: bool) -> None:
        taken, most = self._steps[is_acting], self._max_steps
        # A Task may catch the error, and go on with its other models.
        self._is_over |= most is not None and taken >= most * (1 if is_acting else _OTHERS_STEPS)
        if self._is_over:
            self._fault = self._fault or "step-limit"
            raise LimitExceededError(
                "custom", value=taken, limit=taken, message="max_steps was reached"
            )
        self._steps[is_acting] += 1

    def _request(self, call: ModelCall) -> Request:
        messages = tuple(self._plain(message) for message in call.messages)
        for offered in call.tools:
            require_plain_function(offered)
        tools = plain_tools(call.tools)
        if call.is_subjects:
            messages = spliced(self._trunk, messages, self._wrapper)
            own = {tool.name for tool in tools}
            tools += tuple(tool for tool in self._trunk_tools if tool.name not in own)
        images = (self._image_of(p.image, p.detail) for p in images_in(call.messages))
        return Request(
            messages,
            seed=0,
            tools=tools,
            tool_choice=plain_choice(call.tool_choice) if call.tools else "auto",
            settings=plain_settings(call.config),
            images={image.label: image for image in images},
        )

    def _plain(self, message: ChatMessage, *, strict: bool = True) -> Message:
        if strict:
            require_sendable(message)
        plain = plain_message(message, self._image_of)
        as_converted, as_stored = self._as_stored.get(message.id, (None, plain))
        if plain == as_converted:  # the Task has not edited the reply
            return as_stored
        # A local sandbox shares the environment, so a tool can print a key.
        return replace(plain, text=self._redactor.reply(plain.text))


def _answer_id(sample: EvalSample) -> str:
    return (sample.output.message.id if sample.output.choices else None) or ""
