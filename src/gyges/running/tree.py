"""Histories as paths in a tree, so that what arms share is stored once."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable

from gyges.messages import Message, ToolCall

ROOT = 0

# Enough for the blocks in flight. The tables hold everything, so forgetting is always safe.
_MOST_REMEMBERED = 10_000

_PATH = """
WITH RECURSIVE path (parent, message, depth) AS (
    SELECT parent, message, 0 FROM nodes WHERE id = ?
    UNION ALL
    SELECT nodes.parent, nodes.message, depth + 1 FROM nodes JOIN path ON nodes.id = path.parent
)
SELECT role, text, tool_calls, tool_call_id
FROM path JOIN messages ON messages.id = path.message ORDER BY depth DESC
"""


class MessageTree:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._execute = connection.execute
        self._children: dict[tuple[int, Message], int] = {}

    def add(self, messages: Iterable[Message], below: int = ROOT) -> int:
        """The node that ends this path, adding whatever is new."""
        if len(self._children) > _MOST_REMEMBERED:
            self.forget()
        node = below
        for message in messages:
            node = self._children.get((node, message)) or self._child(node, message)
        return node

    def history(self, node: int) -> tuple[Message, ...]:
        return tuple(_decode(*row) for row in self._execute(_PATH, (node,)))

    def message(self, node: int) -> Message:
        query = """SELECT role, text, tool_calls, tool_call_id
            FROM nodes JOIN messages ON messages.id = message WHERE nodes.id = ?"""
        return _decode(*self._execute(query, (node,)).fetchone())

    def forget(self) -> None:
        self._children.clear()

    def _child(self, parent: int, message: Message) -> int:
        edge = (parent, self._message_id(message))
        node: int = (
            self._execute("SELECT id FROM nodes WHERE parent = ? AND message = ?", edge).fetchone()
            or [self._execute("INSERT INTO nodes VALUES (NULL, ?, ?)", edge).lastrowid]
        )[0]
        self._children[parent, message] = node
        return node

    def _message_id(self, message: Message) -> int:
        calls = [[call.id, call.name, call.arguments] for call in message.tool_calls]
        row = (message.role, message.text, json.dumps(calls) if calls else None)
        fields = (*row, message.tool_call_id)
        digest = hashlib.blake2b(json.dumps(fields).encode(), digest_size=16).digest()
        insert = "INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?)"
        found: int = (
            self._execute("SELECT id FROM messages WHERE digest = ?", (digest,)).fetchone()
            or [self._execute(insert, (digest, *fields)).lastrowid]
        )[0]
        return found


def _decode(role: str, text: str, tool_calls: str | None, tool_call_id: str | None) -> Message:
    calls = tuple(ToolCall(*call) for call in json.loads(tool_calls or "[]"))
    return Message(role, text, calls, tool_call_id)  # type: ignore[arg-type]
