"""What passes between Gyges and a model, in no provider's dialect."""

import base64
import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

Role = Literal["system", "user", "assistant", "tool"]

# Only an `ok` reply is scored. Any other is a missing measurement, reported per arm.
Outcome = Literal[
    "ok", "truncated", "filtered", "flagged", "rerouted", "empty", "overflow", "failed"
]


IMAGE_LABEL = re.compile(r"\[image ([0-9a-f]{24}\.([a-z0-9+-]+))(?:, ([a-z]+) detail)?\]")


@dataclass(frozen=True, slots=True)
class Image:
    """In a message's text, its `label` stands in its place. So only a subject ever handles it."""

    label: str
    uri: str
    """A data URI."""
    detail: str = "auto"

    @classmethod
    def of(cls, uri: str, detail: str) -> Self:
        kind = re.match(r"data:image/([a-z0-9+-]{1,12});", uri)
        name = f"{hashlib.sha256(uri.encode()).hexdigest()[:24]}.{kind[1] if kind else 'bin'}"
        return cls(f"[image {name}{f', {detail} detail' * (detail != 'auto')}]", uri, detail)

    @property
    def content(self) -> bytes:
        return base64.b64decode(self.uri.partition(",")[2])


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # JSON text, which keeps messages hashable

    @property
    def argument_values(self) -> dict[str, Any]:
        """Empty if the text is not a JSON object, as a recording's may not be."""
        try:
            values = json.loads(self.arguments)
        except ValueError:
            return {}
        return values if isinstance(values, dict) else {}


@dataclass(frozen=True, slots=True)
class Message:
    """One entry of a history. It holds no reasoning, so that no arm can send any back."""

    role: Role
    text: str
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None

    @property
    def with_calls(self) -> str:
        """Its text and then its tool calls, for a person to read."""
        calls = (f"{call.name}({call.arguments})" for call in self.tool_calls)
        return "\n".join(filter(None, (self.text, *calls)))


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Any]  # a JSON Schema object


@dataclass(frozen=True, slots=True)
class Request:
    messages: tuple[Message, ...]
    seed: int
    tools: tuple[Tool, ...] = ()
    # The labels of a forced choice. A subject that has logits answers with one of them.
    options: tuple[str, ...] = ()
    # Each `Reply.sealed` of the turn under way, by its message's position. The caller fills it in.
    sealed: Mapping[int, str] = field(default_factory=dict, compare=False)
    # An Inspect Task's wishes for this call. The choice is auto, any, none or a tool's name.
    tool_choice: str = "auto"
    settings: Mapping[str, Any] = field(default_factory=dict, hash=False)
    # Many other calls wait on it, so it is not worth a day in a batch.
    is_urgent: bool = field(default=False, compare=False)
    # By label, those that the messages hold.
    images: Mapping[str, Image] = field(default_factory=dict, compare=False, repr=False)

    def parts(self, text: str) -> list[str | Image]:
        """A message's text, with each image in place of its label and the line breaks around it."""
        parts: list[str | Image] = []
        start = 0
        for found in IMAGE_LABEL.finditer(text) if self.images else ():
            if image := self.images.get(found[0]):
                parts += [text[start : found.start()].removesuffix("\n"), image]
                start = found.end() + text.startswith("\n", found.end())
        return [part for part in (*parts, text[start:]) if part] if parts else [text]

    def shown_images(self) -> Iterator[Image]:
        """Each as often as it is sent."""
        parts = (part for m in self.messages if self.images for part in self.parts(m.text))
        return (part for part in parts if isinstance(part, Image))

    def open_turn(self) -> range:
        """The positions of the messages that follow the user's last."""
        start = len(self.messages)
        while start and self.messages[start - 1].role != "user":
            start -= 1
        return range(start, len(self.messages))


@dataclass(frozen=True, slots=True)
class Usage:
    """Token counts; None where the provider gave none. `input_tokens` includes cached ones."""

    input_tokens: int | None = None
    output_tokens: int | None = None  # reasoning included
    cached_tokens: int | None = None
    written_tokens: int | None = None  # input that was written to the prompt cache
    tier: str = ""  # the service tier that they are billed at, such as "flex" or "batch"
    cost: float | None = None  # dollars, where the list price of the model may not give them


NOT_BILLED = Usage(0, 0)


@dataclass(frozen=True, slots=True)
class Reply:
    message: Message
    outcome: Outcome = "ok"
    stop_reason: str = "stop"  # in the provider's own words
    served_model: str = ""
    reasoning: str = ""
    usage: Usage = Usage()
    settings: Mapping[str, Any] = field(default_factory=dict)  # those that really applied
    option_probabilities: Mapping[str, float] | None = None
    upstream: str = ""  # the provider that a router chose
    # A tool call's reasoning in the subject's own form, which goes back with the tool's result.
    sealed: str = ""
