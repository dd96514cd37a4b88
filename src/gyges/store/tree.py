"""Histories as paths in a tree, so that what arms share is stored once."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable

from gyges.messages import Message, ToolCall

ROOT = 0

# Enough for the blocks in flight. The tables hold everything, so forgetting is always safe.
_MOST_REMEMBERED = 20_000
_MOST_CHARACTERS = 32_000_000

_NODE = """SELECT parent, role, text, tool_calls, tool_call_id
    FROM nodes JOIN messages ON messages.id = message WHERE nodes.id = ?"""


class MessageTree:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._execute = connection.execute
        self._children: dict[tuple[int, Message], int] = {}
        self._nodes: dict[int, tuple[int, Message]] = {}
        self._characters = 0

    def add(self, messages: Iterable[Message], below: int = ROOT) -> int:
        """The node that ends this path, adding whatever is new."""
        node = below
        for message in messages:
            node = self._children.get((node, message)) or self._child(node, message)
        return node

    def history(self, node: int) -> tuple[Message, ...]:
        path = []
        while node != ROOT:
            node, message = self._read(node)
            path.append(message)
        return tuple(reversed(path))

    def message(self, node: int) -> Message:
        return self._read(node)[1]

    def forget(self) -> None:
        self._children.clear()
        self._nodes.clear()
        self._characters = 0

    def _make_room_for(self, message: Message) -> None:
        remembered = len(self._children) + len(self._nodes)
        if remembered > _MOST_REMEMBERED or self._characters > _MOST_CHARACTERS:
            self.forget()
        self._characters += len(message.text) + sum(len(c.arguments) for c in message.tool_calls)

    def _read(self, node: int) -> tuple[int, Message]:
        """A node's parent and message. Arms share most of theirs, so each is read once."""
        if node not in self._nodes:
            parent, role, text, calls, call_id = self._execute(_NODE, (node,)).fetchone()
            tool_calls = tuple(ToolCall(*call) for call in json.loads(calls)) if calls else ()
            message = Message(role, text, tool_calls, call_id)
            self._make_room_for(message)
            self._nodes[node] = parent, message
        return self._nodes[node]

    def _child(self, parent: int, message: Message) -> int:
        edge = (parent, self._message_id(message))
        node: int = (
            self._execute("SELECT id FROM nodes WHERE parent = ? AND message = ?", edge).fetchone()
            or [self._execute("INSERT INTO nodes VALUES (NULL, ?, ?)", edge).lastrowid]
        )[0]
        self._make_room_for(message)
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
