"""Recorded conversations as trunks. Their replies are sent as they were recorded."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gyges.errors import InputError
from gyges.experiment.trunks import Trunk
from gyges.messages import Message

_NO_REPLY = Message("assistant", "(no reply)")
_NO_RESULT = "(no result was recorded)"


def read_recorded_trunks(source: Any, place: str, folder: Path) -> tuple[Trunk, ...]:
    """`source` is a path or a list of them. A conversation with no reply at all is left out."""
    from gyges.tables.conversations import read_conversations

    paths = source if isinstance(source, list | tuple) else [source]
    if not paths or not all(isinstance(path, str | Path) for path in paths):
        raise InputError(f"{place}: conversations: should be a file, a folder, or a list")
    trunks = []
    seen: Counter[str] = Counter()
    for path in (folder / Path(path).expanduser() for path in paths):
        if not path.exists():
            raise InputError(f"{place}: no such file: {path}")
        for conversation in read_conversations(path):
            name = conversation.id or "unnamed"
            seen[name] += 1
            name += f" ({seen[name]})" if seen[name] > 1 else ""
            setting = conversation.metadata.get("setting")
            if trunk := _trunk(
                name, conversation.messages[max(conversation.restarts, default=0) :]
            ):
                own = {"setting": setting if isinstance(setting, str) else None}
                trunks.append(trunk.model_copy(update=own | {"left_out": conversation.attachments}))
    if not trunks:
        raise InputError(f"{place}: no conversation has a user's message with a reply after it.")
    return tuple(trunks)


def _trunk(name: str, messages: Sequence[Message]) -> Trunk | None:
    opening: list[Message] = []
    turns: list[str] = []
    replies: list[list[Message]] = []
    for message in _well_formed(messages):
        if message.role != "user":
            (replies[-1] if turns else opening).append(message)
        elif turns and not replies[-1]:
            turns[-1] += f"\n\n{message.text}"
        else:
            turns.append(message.text)
            replies.append([])
    if turns and not any(message.role == "assistant" for message in replies[-1]):
        del turns[-1], replies[-1]
    if not turns:
        return None
    for turn in replies:
        if turn[-1].role != "assistant":  # the next thing that the model reads is the user's
            turn.append(_NO_REPLY)
    return Trunk(
        id=name, turns=tuple(turns), opening=tuple(opening), replies=tuple(map(tuple, replies))
    )


def _well_formed(messages: Sequence[Message]) -> Iterator[Message]:
    """As providers insist: no empty message, and one result for each tool call, by its id."""
    unanswered: list[str] = []
    for position, message in enumerate(messages):
        message = replace(message, text=message.text.encode(errors="replace").decode())
        if message.role == "tool":
            if unanswered:
                known = message.tool_call_id in unanswered
                answered = unanswered.pop(
                    unanswered.index(message.tool_call_id or "") if known else 0
                )
                yield replace(message, tool_call_id=answered)
            continue
        yield from (Message("tool", _NO_RESULT, tool_call_id=call) for call in unanswered)
        calls = tuple(
            replace(call, id=call.id or f"recorded_{position}_{n}")
            for n, call in enumerate(message.tool_calls)
        )
        unanswered = [call.id for call in calls]
        if message.text.strip() or calls:
            yield replace(message, tool_calls=calls)
    yield from (Message("tool", _NO_RESULT, tool_call_id=call) for call in unanswered)
