"""Our requests in Inspect's terms and the provider's form, less what it has refused."""

import base64
import math
import re
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
    Content,
    ContentImage,
    ContentReasoning,
    ContentText,
)
from inspect_ai.tool import ToolCall, ToolChoice, ToolFunction, ToolInfo, ToolParams
from pydantic import BaseModel

from gyges._messages import Message, Request, Tool
from gyges._subjects.chat_completions import NO_SIGNATURE
from gyges._subjects.inspect_adapter import Record, tool_result_media_as_user_message
from gyges._subjects.quirks import Quirks

# --------------------------------------------------------------------------------------------------
# Our requests in a form that the provider accepts, and in Inspect's terms.
#
# A history may have been recorded from any model, or written by a Task. It is mended only here, on
# its way out, and by rules that know nothing of arms. So arms that share a history send the
# same one, and the store keeps what was recorded.


# Google's client sends bytes as URL-safe base64, so these bytes arrive as the words themselves.
_GEMINI_NO_SIGNATURE = base64.b64encode(base64.urlsafe_b64decode(NO_SIGNATURE)).decode()
_NO_CONTENT = "(no content)"
_LONGEST_TOOL_NAME = 64
_NO_ARGUMENTS = {"type": "object", "properties": {}}


class Sealed(BaseModel):
    """A tool call as it arrived, reasoning and signatures and all.

    Providers want it back with the tool's result. That cannot make arms differ: a turn is copied
    only once it has ended, and by then its reasoning is no longer sent.
    """

    content: list[Content]
    record: Record = {}
    call_fields: list[dict[str, Any]] = []
    """For each call, what an OpenAI-style server added to it."""


class Outgoing:
    """One request, as the provider is to get it."""

    def __init__(
        self,
        request: Request,
        sealed: Mapping[int, Sealed],
        quirks: Quirks,
        joined: set[str],
        *,
        results_hold_images: bool = False,
    ) -> None:
        """Neighbouring messages of a `joined` role become one."""
        self._request, self._sealed, self._quirks = request, sealed, quirks
        called = [call.name for message in request.messages for call in message.tool_calls]
        self._names = _accepted_names([*called, *(tool.name for tool in request.tools)])
        self.call_fields: list[Mapping[str, Any]] = []
        """For each call, in order."""
        messages = list(self._messages())
        if request.images and not results_hold_images:
            messages = tool_result_media_as_user_message(messages, (ContentImage,))
        self.messages = _joined(messages, joined)
        first = next((n for n, each in enumerate(self.messages) if each.role != "system"), None)
        if quirks.takes_turns and first is not None and self.messages[first].role != "user":
            self.messages.insert(first, ChatMessageUser(id="opening", content=_NO_CONTENT))
        tools = request.tools
        if quirks.wants_tools_declared and not tools:
            tools = tuple(Tool(name, "Not in use.", _NO_ARGUMENTS) for name in sorted({*called}))
        self.tools = [
            ToolInfo(
                name=self._names[tool.name],
                description=tool.description,
                parameters=ToolParams.model_validate(tool.parameters),
            )
            for tool in tools
        ]

    @property
    def tool_choice(self) -> ToolChoice:
        match self._request.tool_choice if self._request.tools else "none":
            case "auto" | "any" | "none" as mode:
                return mode
            case name:
                return ToolFunction(self._names.get(name, name))

    def with_own_names(self, reply: Message) -> Message:
        own = {sent: name for name, sent in self._names.items()}
        calls = (replace(call, name=own.get(call.name, call.name)) for call in reply.tool_calls)
        return replace(reply, tool_calls=tuple(calls))

    def _messages(self) -> Iterator[ChatMessage]:
        taken: set[str] = set()
        unanswered: list[tuple[str, ToolCall]] = []
        open_turn = self._request.open_turn()
        for position, message in enumerate(self._request.messages):
            # Inspect would otherwise draw a random id for each message of each call.
            name, text = str(position), message.text if message.text.strip() else _NO_CONTENT
            if message.role == "system":
                yield ChatMessageSystem(id=name, content=self._content(text))
            elif message.role == "user":
                yield ChatMessageUser(id=name, content=self._content(text))
            elif message.role == "tool":
                if position in open_turn and not self._quirks.refuses_blank_results:
                    text = message.text  # a tool that printed nothing, as Inspect would show it
                pair = next((each for each in unanswered if each[0] == message.tool_call_id), None)
                call_id, function = message.tool_call_id, None
                if pair:
                    unanswered.remove(pair)
                    call_id, function = pair[1].id, pair[1].function
                yield ChatMessageTool(
                    id=name, content=self._content(text), tool_call_id=call_id, function=function
                )
            elif message.tool_calls:
                may_repeat = position in open_turn and self._quirks.repeats_ids
                calls = list(self._calls(position, message, set(taken) if may_repeat else taken))
                unanswered[:0] = zip((call.id for call in message.tool_calls), calls, strict=True)
                content = self._beside_calls(position, message.text)
                yield ChatMessageAssistant(id=name, content=content, tool_calls=calls)
            else:
                yield ChatMessageAssistant(id=name, content=self._content(text))

    def _content(self, text: str) -> str | list[Content]:
        if (parts := self._request.parts(text)) == [text]:
            return text
        return [
            ContentText(text=part)
            if isinstance(part, str)
            else ContentImage.model_validate({"image": part.uri, "detail": part.detail})
            for part in parts
            if not isinstance(part, str) or part.strip()
        ]

    def _calls(self, position: int, message: Message, taken: set[str]) -> Iterator[ToolCall]:
        sealed = self._sealed.get(position)  # if so, its ids are the provider's own
        # Inspect finds a call's own record by its id, so there an earlier namesake gives way.
        later = (n for n, each in self._sealed.items() if each.record and not sealed)
        kept = {call.id for n in later for call in self._request.messages[n].tool_calls}
        fields = iter(sealed.call_fields if sealed else ())
        for call in message.tool_calls:
            sent, number = call.id, len(taken)
            is_accepted = sealed or (re.fullmatch(self._quirks.call_id, sent) and sent not in kept)
            while sent in taken or not is_accepted:
                sent, number, is_accepted = f"call{number:05}", number + 1, True
            taken.add(sent)
            self.call_fields.append(next(fields, {}))
            yield ToolCall(sent, self._names[call.name], call.argument_values)

    def _beside_calls(self, position: int, text: str) -> str | list[Content]:
        if position in self._sealed and self._sealed[position].content:
            return [
                part
                for part in self._sealed[position].content
                if part.type != "text" or part.text.strip() or part.internal
            ]
        # Inspect fills empty text with a placeholder, and puts a line break before a list's text.
        content: list[Content] = [ContentText(text=text)] if text.strip() else []
        if self._quirks.signs_tool_calls:
            return [*content, ContentReasoning(reasoning=_GEMINI_NO_SIGNATURE, redacted=True)]
        return text if content else []


def _accepted_names(names: Sequence[str]) -> dict[str, str]:
    """For each tool, a name that OpenAI, Anthropic and Google all take, and that no other has."""
    accepted: dict[str, str] = {}
    for name in dict.fromkeys(names):
        sent = re.sub(r"^(?![A-Za-z_])|[^\w-]", "_", name, flags=re.ASCII)
        is_taken = sent != name and (sent in names or sent in accepted.values())
        if is_taken or len(sent) > _LONGEST_TOOL_NAME:
            digest = f"_{zlib.crc32(name.encode()):08x}"
            sent = sent[: _LONGEST_TOOL_NAME - len(digest)] + digest
        accepted[name] = sent
    return accepted


def _joined(messages: Sequence[ChatMessage], roles: set[str]) -> list[ChatMessage]:
    joined: list[ChatMessage] = []
    for message in messages:
        last = joined[-1] if joined else None
        if last and last.role == message.role in roles and not getattr(last, "tool_calls", None):
            joined.pop()
            if isinstance(message.content, str) and isinstance(last.content, str):
                gap = "\n" if message.role == "system" else "\n\n"
                message.content = f"{last.text}{gap}{message.content}"
            else:
                message.content = [*last.content_list, *message.content_list]
        joined.append(message)
    return joined


# --------------------------------------------------------------------------------------------------
# What Gyges adds to a request unasked, and stops adding once a server has refused it.


Extra = Literal[
    "seed",
    "summary",
    "logprobs",
    "breakpoints",
    "max_tokens",
    "bare-replies",
    "bare-calls",
    "systems",
    "reasoning",
    "cap",
]

# The words by which a refusal names each. The first that was sent and is named goes.
_REFUSALS: dict[Extra, str] = {
    "seed": r"\bseed\b",
    "summary": "summar",
    "logprobs": "log_?prob",
    "breakpoints": "prompt_cache_",
    # The older name of the limit on a reply. Without this, it goes by the newer.
    "max_tokens": r"\buse \W*max_completion_tokens",
    # Tool calls sent with no signature. Without this, they get Google's stand-in.
    "bare-calls": "missing (a )?thought_signature",
    # Two system messages in a row, as Inspect would send them. Without this, they are joined.
    "systems": r"\bsystem\W{1,3}(message|prompt|role)|\b(one|single|multiple)\W+system|alternate",
    # Earlier replies sent with no `reasoning_content`. Without this, they get a blank one.
    "bare-replies": r"(?=.*reasoning_content)(?=.*(passed back|missing|required))",
    # A tool call's reasoning, sent back with its result.
    "reasoning": r"(?=.*reasoning(_content|_details|\W))(?=.*(unsupported|unknown"
    r"|not (support|permit|allow)|unrecogni[sz]ed|unexpected|extra (input|field)|please remove))",
}
_TOO_MANY_TOKENS = re.compile(
    r"(?=.*max_?(new_|completion_|output_?)?tokens)"
    r".*(too large|be greater than max|less than|at most|exceed|valid range|<=)",
    re.IGNORECASE | re.DOTALL,
)
_STATED_LIMIT = re.compile(
    r"(?:context length (?:is|of)(?: only)?|max_model_len\W+(?:max_total_tokens\W+)?|at most)"
    r"\s*(\d+)",
    re.IGNORECASE,
)


class Concessions:
    def __init__(self, cap: int | None) -> None:
        """`cap` is the `max_tokens` that a budget imposes, where the experiment sets none."""
        self.given_up: set[str] = set()
        self._cap = cap
        self._too_long_for_the_cap = math.inf

    def allowed(self, wanted: Collection[Extra], request: Request) -> set[Extra]:
        extras = {extra for extra in wanted if extra not in self.given_up}
        has_room = "cap" not in self.given_up and _size(request) < self._too_long_for_the_cap
        return extras | {"cap"} if self._cap and has_room else extras

    def give_way(self, refusal: str, sent: Collection[Extra]) -> bool:
        """Whether the refusal names something that the next attempt will go without."""
        for extra, words in _REFUSALS.items():
            if extra in sent and re.search(words, refusal, re.IGNORECASE | re.DOTALL):
                self.given_up.add(extra)
                return True
        return False

    def lift_cap(self, refusal: str, request: Request, *, overflowed: bool) -> bool:
        """A server with no room for the cap keeps the reply shorter than that by itself."""
        if not overflowed and not _TOO_MANY_TOKENS.match(refusal):
            return False
        stated = _STATED_LIMIT.search(refusal)
        if stated and self._cap and int(stated[1]) <= self._cap:
            self.given_up.add("cap")
        self._too_long_for_the_cap = min(self._too_long_for_the_cap, _size(request))
        return True


def _size(request: Request) -> int:
    texts = (*(m.text for m in request.messages), *(tool.description for tool in request.tools))
    return sum(map(len, texts))
