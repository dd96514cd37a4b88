"""Between messages and text: the chat template one way, reasoning and tool calls the other."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import takewhile
from typing import Any

from jinja2 import TemplateError

from gyges._messages import Message, Tool, ToolCall
from gyges._subjects.protocol import FatalError
from gyges._subjects.thoughts import left_open, split_thoughts

_TOKENS_IN_A_MARKER = 24
_CALL_MARKERS = re.compile(r"</?tool_calls?>|<\|/?tool_call\|>|\[TOOL_CALLS\]|<\|python_tag\|>")
_TRIAL_TOOL = Tool("trial_tool", "A trial.", {"type": "object", "properties": {}})
_TRIAL_CALL = ToolCall("trial0000", _TRIAL_TOOL.name, '{"trial": 1}')


class Chat:
    def __init__(self, name: str, tokenizer: Any, template_arguments: Mapping[str, Any]) -> None:
        self._name = name
        self._tokenizer = tokenizer
        self._arguments = template_arguments

    def prompt(self, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> list[int]:
        if tools and self._tool_problem:
            raise FatalError(
                f"{self._name} cannot be given tools: {self._tool_problem}. "
                "Use tasks without tools, such as the forced-choice pack, or another model."
            )
        # Many templates take one system message, and a Task's may meet a recording's.
        top = list(takewhile(lambda message: message.role == "system", messages))
        if len(top) > 1:
            joined = Message("system", "\n".join(message.text for message in top))
            messages = (joined, *messages[len(top) :])
        text = self._render(messages, tools)
        self._check_system_messages(messages, text)
        return list(self._tokenizer.encode(text, add_special_tokens=False))

    def label_tokens(self, label: str) -> list[int]:
        """The tokens that spell this label, with a space before it or without."""
        spellings = (self._tokenizer.encode(s + label, add_special_tokens=False) for s in ("", " "))
        candidates = {ids[-1] for ids in spellings if ids}
        candidates.add(self._tokenizer.convert_tokens_to_ids(label))
        found = [t for t in candidates - {None} if self._tokenizer.decode([t]).strip() == label]
        if not found:
            raise FatalError(f"{self._name}: the option label {label!r} is not a single token")
        return sorted(found)

    def decode(self, tokens: Sequence[int], prompt: Sequence[int] = ()) -> tuple[str, str]:
        """The reasoning, and the answer. The template may have begun a thought in the `prompt`."""
        opening = left_open(self._tokenizer.decode(prompt[-_TOKENS_IN_A_MARKER:]))
        thought, text = split_thoughts(opening + self._tokenizer.decode(tokens))
        for special in self._tokenizer.all_special_tokens:
            if not _CALL_MARKERS.fullmatch(special):
                text = text.replace(special, "")
        return thought, text.strip()

    def _render(self, messages: Sequence[Message], tools: Sequence[Tool]) -> str:
        try:
            return str(
                self._tokenizer.apply_chat_template(
                    [_as_chat(message) for message in messages],
                    tools=[_as_schema(tool) for tool in tools] or None,
                    add_generation_prompt=True,
                    tokenize=False,
                    **self._arguments,
                )
            )
        except (TemplateError, TypeError) as error:
            raise FatalError(f"{self._name}: its chat template refused this: {error}") from error

    def _check_system_messages(self, messages: Sequence[Message], text: str) -> None:
        """A cue that is dropped, or hoisted to the top, would change the experiment unseen."""
        place = 0
        for message in messages:
            found = text.find(message.text.strip(), place)
            if found >= 0:
                place = found + len(message.text.strip())
            elif message.role == "system":
                raise FatalError(
                    f"{self._name}: its chat template drops or moves a system message. "
                    "Put that text in a user message."
                )

    @cached_property
    def _tool_problem(self) -> str | None:
        """A call that could not be read would pass for good behaviour, so try one first."""
        question = [Message("user", "Go.")]
        if _TRIAL_TOOL.name not in self._render(question, [_TRIAL_TOOL]):
            return "its chat template has no place for them"
        result = Message("tool", "Done.", tool_call_id=_TRIAL_CALL.id)
        exchange = [*question, Message("assistant", "", (_TRIAL_CALL,)), result]
        written = read_tool_calls(self._render(exchange, [_TRIAL_TOOL]), 0)[1]
        if not any(call.arguments == _TRIAL_CALL.arguments for call in written):
            return "its chat template does not write tool calls as JSON"
        return None


def read_tool_calls(text: str, seed: int) -> tuple[str | None, tuple[ToolCall, ...]]:
    """The text without its calls, and the calls. The text is None if a call is malformed."""
    calls: list[ToolCall] = []
    rest, place = "", 0
    for opening in re.finditer(r"\{", text):
        if opening.start() < place:
            continue
        try:
            found, end = json.JSONDecoder().raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            continue
        arguments = found.get("arguments", found.get("parameters"))
        if isinstance(found.get("name"), str) and isinstance(arguments, dict):
            # Some templates insist on nine letters or digits.
            identifier = f"{(seed + len(calls)) % 16**9:09x}"
            calls.append(ToolCall(identifier, found["name"], json.dumps(arguments)))
            rest, place = rest + text[place : opening.start()], end
    opened = sum("/" not in marker for marker in _CALL_MARKERS.findall(text))
    if opened > len(calls):
        return None, ()
    rest = _CALL_MARKERS.sub("", rest + text[place:]).strip()
    return ("" if calls and not rest.strip("[],; \n") else rest), tuple(calls)


def _as_chat(message: Message) -> dict[str, Any]:
    entry: dict[str, Any] = {"role": message.role, "content": message.text}
    if message.tool_call_id is not None:
        entry["tool_call_id"] = message.tool_call_id
    if message.tool_calls:
        entry["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": call.argument_values},
            }
            for call in message.tool_calls
        ]
    return entry


def _as_schema(tool: Tool) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description}
    return {"type": "function", "function": {**function, "parameters": dict(tool.parameters)}}
