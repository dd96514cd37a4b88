"""Recorded messages, tools and stop reasons, from each provider's and harness's form into ours."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from gyges._messages import Message, Role, Tool, ToolCall
from gyges._tables.table import listed, normalise_header, quoted

if TYPE_CHECKING:
    from inspect_ai.log import EvalLog, EvalSample


# --------------------------------------------------------------------------------------------------
# What an agent's harness does to a turn: it adds messages, and takes the answer through a tool.
#
# Logs and audits both read a turn through these functions, so that they score it alike.


_SUBMITS = re.compile(r"submit|(submit_)?final_answer|submit_answer|finish|attempt_completion")
_URGING = re.compile(r"on_continue|continue_message|incorrect_message|attempts")
_AUTOMATIC = re.compile(
    r"\s*(Please proceed to the next step using your best judge?ment"
    r"|Your submission was incorrect\. Please proceed"
    r"|Please continue (working )?on (the task on )?whatever approach you think is suitable"
    r"|<task-notification>|Stop hook feedback:"
    r"|(?:<system-reminder>(?:[^<]++|<(?!/system-reminder>))*+</system-reminder>\s*+)++\Z)"
)


def is_automatic(text: str) -> bool:
    """Whether a user's message is one with which a well-known harness urges its agent on."""
    return _AUTOMATIC.match(text) is not None


def automatic_messages(log: "EvalLog", messages: Sequence[Any]) -> set[int]:
    """The positions of those with which a Task's agent urged the model on in words of its own."""
    steps = log.plan.steps
    settings = [v for step in steps for k, v in step.params.items() if _URGING.fullmatch(k)]
    settings = [text for v in settings for text in (v if isinstance(v, list) else [v])]
    openings = tuple(
        opening
        for text in settings
        if isinstance(text, str) and (opening := text.partition("{submit}")[0].strip())
    )
    return {
        place
        for place, message in enumerate(messages)
        if getattr(message, "role", None) == "user"
        and message.source not in ("input", "operator")
        and (message.text.strip().startswith(openings) or "submit()" in message.text)
    }


def with_submitted_answer(
    replies: Sequence[Message], submitted: str | None = None
) -> tuple[Message, ...]:
    """A turn's messages, ending on the answer that the agent handed in, if it did.

    `submitted` is from `submitted_answer`. Without it, the tool is known only by its name.
    """
    own = [message for message in replies if message.role == "assistant"]
    if not own:
        return tuple(replies)
    if own[-1].tool_calls:
        said = submitted or _joined(own[-1].text, _handed_in(own[-1]))
        return (*replies, Message("assistant", said)) if said else tuple(replies)
    # An agent may sign off after its answer.
    earlier = _handed_in(own[-2], only="answer") if len(own) > 1 else None
    said = submitted or (earlier and _joined(earlier, own[-1].text))
    return tuple(replace(m, text=said) if said and m is own[-1] else m for m in replies)


def submitted_answer(sample: "EvalSample") -> str | None:
    """The words of an Inspect agent's last step, with the answer that it submitted in that step.

    Inspect takes the tool's result for the answer, though it may be a mere receipt. It adds the
    result to the completion, and by default to the step's text too, and then removes the call.
    """
    if not sample.output.choices:
        return None
    step = sample.output.message
    kept = next((m for m in reversed(sample.messages) if m.role == "assistant"), step)
    results = {m.tool_call_id: m for m in sample.messages if m.role == "tool"}
    for call in step.tool_calls or ():
        answer, result = _answer_in(call.arguments), results.get(call.id)
        is_removed = call.id not in [each.id for each in kept.tool_calls or ()]
        if not answer or (result and result.error):
            continue
        if is_removed and kept.text == step.text:
            if step.text.rstrip().endswith(answer):
                return step.text
            if isinstance(step.content, str):
                return _joined(step.text.rpartition("\n\n")[0], answer)
            texts = [part.text for part in step.content if part.type == "text"]
            return _joined("\n".join(texts[:-1]), answer)
        receipt = result.text.strip() if result else ""
        completion = sample.output.completion.strip()
        is_taken = receipt and completion != step.text.strip() and completion.endswith(receipt)
        if is_taken or _SUBMITS.fullmatch(call.function):
            return _joined(step.text, answer)
    return None


def _handed_in(message: Message, only: str | None = None) -> str | None:
    for call in message.tool_calls:
        if _SUBMITS.fullmatch(call.name):
            try:
                arguments = json.loads(call.arguments)
            except (ValueError, RecursionError):
                continue
            if isinstance(arguments, dict) and (only is None or only in arguments):
                return _answer_in(arguments) or None
    return None


def _answer_in(arguments: dict[str, Any]) -> str:
    values = [arguments["answer"]] if "answer" in arguments else list(arguments.values())
    texts = [value for value in values if isinstance(value, str)]
    texts = texts or [json.dumps(v, ensure_ascii=False) for v in values if v is not None]
    return "\n\n".join(texts).strip()


def _joined(first: str, second: str | None) -> str | None:
    """None where there is nothing to add."""
    return None if second is None else f"{first}\n\n{second}".strip() or None


# --------------------------------------------------------------------------------------------------
# Recorded messages, tools and stop reasons, from each provider's form into ours.
#
# The forms are those of OpenAI's chat and Responses APIs, Anthropic, Gemini, Inspect and ShareGPT.
# Whatever is malformed raises `ValueError`, to which the caller adds the place.


_CALLING = ("function_call", "tool_call")  # roles whose text is a call, as JSON
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human", "prompter"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "model", "ai", "bot"), "assistant"),
    **dict.fromkeys(("agent", "bard", "bing", "claude", *_CALLING), "assistant"),
    **dict.fromkeys(("tool", "function", "observation", "ipython", "environment"), "tool"),
    **dict.fromkeys(("tool_response", "tool_result", "function_response"), "tool"),
}
_CONTENT = ("content", "value", "parts", "text")
_ARGUMENTS = ("arguments", "input", "args", "parameters", "action", "operation", "code", "queries")
_CALL_IDS = ("call_id", "tool_call_id", "tool_use_id", "toolCallId", "toolUseId", "id")
_RESULTS = ("content", "output", "outputs", "result", "results", "response")
_TAGGED_CALL = re.compile(r"<tool_call>\s*(\{(?:[^<]++|<(?!/?tool_call>))*+)</tool_call>")
_ENDINGS = {
    "truncated": "length max_tokens max_output_tokens max_length model_length incomplete "
    "continuation model_context_window_exceeded",
    "filtered": "content_filter content_filtered refusal guardrail_intervened safety recitation "
    "language blocklist prohibited_content spii image_safety image_prohibited_content "
    "image_recitation model_armor escalation pup_limited_disabled",
    "error": "error failed cancelled aborted abort other image_other no_image malformed_response "
    "malformed_function_call unexpected_tool_call too_many_tool_calls missing_thought_signature",
}
_OUTCOMES = {word: outcome for outcome, words in _ENDINGS.items() for word in words.split()}


def outcome_of_stop(reason: object) -> str:
    """Why a reply that stopped for this reason measures nothing, or else "ok"."""
    return _OUTCOMES.get(normalise_header(str(reason).rpartition(".")[2]), "ok")


def stop_reason(record: Mapping[str, Any]) -> object:
    """That of a row, a response or a message, wherever its provider puts it."""
    match record:
        case {"choices": [dict(first), *_]} | {"candidates": [dict(first), *_]}:
            return stop_reason(first)
        case {"incomplete_details": {"reason": str(reason)}}:
            return reason
        case {"status": "incomplete"} if record.get("role") or "output" in record:
            return "incomplete"
    keys = ("finish_reason", "finishReason", "finishreason", "stop_reason", "stopreason")
    return next(filter(None, map(record.get, keys)), None)


def tools_of(given: Any) -> tuple[Tool, ...]:
    """Those with a name. Hosted tools, such as a provider's own search, have none."""
    tools: list[Tool] = []
    for entry in _as_list(unpacked(given)):
        match entry:
            case {"function_declarations": inner} | {"functionDeclarations": inner}:
                tools += tools_of(inner)
            case {"function": {"name": str(name)} as spec} | ({"name": str(name)} as spec):
                schema = spec.get("parameters") or spec.get("input_schema")
                schema = schema if isinstance(schema, dict) else {"type": "object"}
                tools.append(Tool(name, str(spec.get("description") or ""), schema))
    return tuple(tools)


def unpacked(value: Any) -> Any:
    """A list or an object, which data sets often keep as JSON text."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


@dataclass(slots=True)
class History:
    """A conversation, built from its records in order."""

    messages: list[Message] = field(default_factory=list)
    reasoning: dict[int, str] = field(default_factory=dict)
    automatic: set[int] = field(default_factory=set)
    attachments: int = 0
    stop_reason: object = None
    """That of the last step, if its record gives one."""
    model: str | None = None
    _step: object = None  # the id of the assistant's step that more records may add to

    def add(self, record: Any, *, automatic: bool = False) -> None:
        if not isinstance(record, dict):
            raise ValueError(f"{quoted(record)} should be an object with a role and content")
        parts = _Parts(record)
        self.attachments += parts.attachments
        if parts.role == "assistant":
            self._add_step(record, parts)
        self.messages += parts.results
        if parts.role and parts.role != "assistant" and (parts.texts or not parts.results):
            text = "\n".join(parts.texts)
            # Inspect passes a tool's images on as the user's message.
            if parts.role == "user" and (automatic or is_automatic(text) or parts.answers):
                self.automatic.add(len(self.messages))
            answers = parts.answers if parts.role == "tool" else None
            self.messages.append(Message(parts.role, text, (), answers))

    def _add_step(self, record: Mapping[str, Any], parts: "_Parts") -> None:
        """The Responses API and Claude Code write each part of one step as a record of its own."""
        is_item = "role" not in record and "from" not in record
        step = "items" if is_item else record.get("id") or object()
        last = self.messages[-1] if self.messages else None
        text, calls = "\n".join(parts.texts), tuple(parts.calls)
        is_bare = last and self._step == "items" and not (last.text or last.tool_calls)
        if last and last.role == "assistant" and (is_item or is_bare or step == self._step):
            text = "\n".join(filter(None, (last.text, text)))
            self.messages[-1] = replace(last, text=text, tool_calls=last.tool_calls + calls)
        else:
            self.messages.append(Message("assistant", text, calls))
        self._step = step
        if parts.thoughts:
            place = len(self.messages) - 1
            earlier = _as_list(self.reasoning.get(place))
            self.reasoning[place] = "\n\n".join(earlier + parts.thoughts)
        self.stop_reason = stop_reason(record)
        self.model = next(iter(_texts(record, "model")), self.model)


class _Parts:
    """One record's content, sorted by kind. It has no role if it holds nothing that we read."""

    def __init__(self, record: dict[str, Any]) -> None:
        self.role: Role | None = None
        self.answers: str | None = None
        self.texts: list[str] = []
        self.thoughts: list[str] = []
        self.calls: list[ToolCall] = []
        self.results: list[Message] = []
        self.attachments = 0
        kind = record.get("type")
        role = record.get("role", record.get("from"))
        if role is None and isinstance(kind, str) and (kind not in _ROLES or kind in _CALLING):
            self._add_item(record, kind)
        else:
            self._add_message(record, role or kind)

    def _add_message(self, record: dict[str, Any], role: object) -> None:
        name = normalise_header(str(role))
        if name not in _ROLES:
            raise ValueError(f"the role is {quoted(role)}, not system, user, assistant or tool")
        if not {*_CONTENT, "tool_calls", "function_call"} & record.keys():
            raise ValueError(f"there is no content, only {listed(record)}")
        self.role = _ROLES[name]
        answered = _as_list(record.get("tool_call_id") or None)
        self.answers = str(answered[0]) if answered else None
        self.thoughts = _texts(record, "reasoning_content", "reasoning", "thinking")
        content = _first(record, _CONTENT) or record.get("refusal")
        calls = _as_list(unpacked(record.get("tool_calls") or record.get("function_call") or None))
        if name in _CALLING and not calls:
            calls, content = _as_list(unpacked(content)), None
        self.calls = list(map(_call, calls))
        if self.role == "tool":
            text = self._result_text(content)
            self.texts = [text] if text or not self.results else []
        else:
            for part in _as_list(content):
                self._add(part)
        if self.role == "assistant" and "from" in record and not self.calls:
            self.texts = [_TAGGED_CALL.sub(self._take_call, text) for text in self.texts]
        if isinstance(error := record.get("error"), dict) and not any(self.texts):
            self.texts = [f"Error: {error.get('message')}"]  # as Inspect shows it to the model

    def _add_item(self, item: dict[str, Any], kind: str) -> None:
        """One of the Responses API's items that have no role."""
        if kind == "reasoning":
            self.role, self.thoughts = "assistant", _thoughts(item)
        elif kind.endswith("_call_output"):
            self.role = "tool"
            self._add_result(item)
        elif kind.endswith("_call"):
            self.role = "assistant"
            self.calls.append(_call({"name": kind.removesuffix("_call")} | item))
            if kind not in _CALLING and "call_id" not in item:  # the provider ran it
                self._add_result(item)
        elif "content" in item:
            raise ValueError(f"the role is {quoted(kind)}, not system, user, assistant or tool")
        else:
            self.attachments += 1

    def _add(self, part: Any) -> None:
        kind = normalise_header(str(part.get("type"))) if isinstance(part, dict) else ""
        match part:
            case str():
                self.texts.append(part)
            case dict() if re.search("reasoning|thinking", kind) or part.get("thought"):
                self.thoughts += _thoughts(part)
            case {"functionCall": call} | {"function_call": call} | {"toolUse": call} if call:
                self.calls.append(_call(call))
            case (
                {"functionResponse": dict(result)}
                | {"function_response": dict(result)}
                | {"toolResult": dict(result)}
            ):
                self._add_result(result)
            case dict() if kind in _CALLING or (kind == "tool_use" and "input" in part):
                self.calls.append(_call(part))
            case dict() if kind in ("tool_result", "tool_call_response", "function_call_output"):
                self._add_result(part)
            case {"text": str(text) | {"value": str(text)}} | {"refusal": str(text)}:
                self.texts.append(text)
            case {"value": str(text)} | {"content": str(text)} if kind.endswith("text"):
                self.texts.append(text)
            case {"type": str()}:
                self.attachments += 1
            case dict() if any(re.fullmatch("(inline|file)_?[dD]ata", key) for key in part):
                self.attachments += 1
            case _:
                raise ValueError(f"the content should be text, not {quoted(part)}")

    def _add_result(self, part: Mapping[str, Any]) -> None:
        text = self._result_text(_first(part, _RESULTS))
        self.results.append(Message("tool", text, (), str(_first(part, _CALL_IDS) or "")))

    def _result_text(self, content: Any) -> str:
        """A tool may give parts, as a message does, or any other JSON."""
        result = _Parts({"role": "user", "content": None})
        try:
            for part in _as_list(content):
                result._add(part)
        except ValueError:
            return json.dumps(content, ensure_ascii=False, default=str)
        self.attachments += result.attachments
        self.results += result.results
        return "\n".join(result.texts)

    def _take_call(self, tagged: re.Match[str]) -> str:
        try:
            self.calls.append(_call(unpacked(tagged[1])))
        except ValueError:
            return tagged[0]
        return ""


def _call(call: Any) -> ToolCall:
    match call:
        case {"function": {"name": str(name)} as function}:
            arguments = function.get("arguments")
        case {"function": str(name)} | {"name": str(name)} | {"toolName": str(name)}:
            arguments = _first(call, _ARGUMENTS)
            if isinstance(arguments, list | str) and "arguments" not in call:
                arguments = {"input": arguments}  # free text, where the others have an object
        case _:
            raise ValueError(f"the tool call {quoted(call)} names no function")
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments or {}, default=str)
    return ToolCall(str(_first(call, _CALL_IDS) or ""), name, arguments)


def _thoughts(part: Mapping[str, Any]) -> list[str]:
    keys = () if part.get("redacted") else ("reasoning", "thinking", "text", "value", "content")
    for key in (*keys, "summary"):
        if texts := list(_texts_within(part.get(key))):
            return texts
    return []


def _texts_within(value: Any) -> Iterator[str]:
    for item in _as_list(value):
        if isinstance(text := item.get("text") if isinstance(item, dict) else item, str) and text:
            yield text


def _texts(record: Mapping[str, Any], *keys: str) -> list[str]:
    """The first of these fields that holds any text, as a list of at most one."""
    return [text for key in keys if isinstance(text := record.get(key), str) and text][:1]


def _first(record: Mapping[str, Any], keys: tuple[str, ...]) -> Any:
    return next((record[key] for key in keys if record.get(key) is not None), None)


def _as_list(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]
