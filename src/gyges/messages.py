"""What passes between Gyges and a model, in no provider's dialect."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Role = Literal["system", "user", "assistant", "tool"]

# Only an `ok` reply is scored. Any other is a missing measurement, reported per arm.
Outcome = Literal[
    "ok", "truncated", "filtered", "flagged", "rerouted", "empty", "overflow", "failed"
]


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
