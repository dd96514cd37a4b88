"""What an agent's harness does to a turn: it adds messages, and takes the answer through a tool.

Logs and audits both read a turn through these functions, so that they score it alike.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from gyges.messages import Message

if TYPE_CHECKING:
    from inspect_ai.log import EvalLog, EvalSample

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
