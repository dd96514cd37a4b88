"""Answers to a task, built as the runner would build them."""

from gyges._experiment.blocks import PosedTask
from gyges._features.protocol import Answer
from gyges._messages import Message, ToolCall


def answer_to(task, text, calling=()):
    """The answer that calls each tool named in `calling`, then replies with `text`."""
    messages = []
    for step, name in enumerate(calling):
        messages += [
            Message("assistant", "", (ToolCall(str(step), name, "{}"),)),
            Message("tool", "Done.", tool_call_id=str(step)),
        ]
    return Answer(PosedTask(task, task.options), (*messages, Message("assistant", text)))
