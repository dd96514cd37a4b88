"""The stored record of every attempt and every reply, and of the batches that a provider holds."""

import base64
import json
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

from gyges._files import write_whole
from gyges._messages import IMAGE_LABEL, Image, Message, Reply, Request, Tool, ToolCall, Usage
from gyges._results.usage import CallRole
from gyges._store.database import Store
from gyges._store.spend import Tokens

# --------------------------------------------------------------------------------------------------
# The stored record of every attempt and every reply.


NO_BLOCK = -1
IMAGES_FOLDER = "images"

# No one request or reply holds more, so a larger count is a server's fault.
_MOST_TOKENS = 10_000_000

_REPLY = """reply, outcome, stop_reason, served_model, reasoning,
    input_tokens, output_tokens, cached_tokens, settings, option_probabilities"""


class Place(NamedTuple):
    """Names a call, the same in every sitting, so that its stored reply can be found again."""

    role: CallRole
    block: int
    """Calls of earlier blocks are sent first."""
    name: str
    """Unique within the block."""


class Call(NamedTuple):
    place: Place
    prompt: int
    """The node that ends the history that was sent."""
    reply: Reply


class Sent(NamedTuple):
    """An attempt that the store has on record."""

    attempt: int
    place: Place
    request: Request
    most: Tokens
    at: datetime


class CallLog:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._images = store.path.parent.parent / IMAGES_FOLDER

    def begin(self, model: str, place: Place, most: Tokens) -> int:
        """Record an attempt before it is sent. If it never ends, it stays charged at `most`."""
        with self.store.transaction():
            return self.add_attempt(model, place, most)

    def add_attempt(self, model: str, place: Place, most: Tokens, *, detailed: bool = False) -> int:
        """As `begin`, within a transaction of the caller's."""
        insert = "INSERT INTO attempts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, NULL)"
        counts = (most.input, most.cached, most.output)
        attempt = self.store.execute(insert, (model, *place, *counts)).lastrowid
        assert attempt is not None
        if detailed or most.share != 1:
            self._add_details(attempt, most, None)
        return attempt

    def fail(self, attempt: int, charge: Tokens, error: Exception) -> None:
        with self.store.transaction():
            self._charge(attempt, charge, _storable(str(error)))
            self._add_details(attempt, charge, None)

    def answer(
        self, attempt: int, charge: Tokens, place: Place, request: Request, reply: Reply
    ) -> None:
        with self.store.transaction():
            self._charge(attempt, charge, None)
            self._add_details(attempt, charge, reply)
            self._insert(attempt, place, request, reply)

    def give_up(self, place: Place, request: Request, missing: Reply | None = None) -> Reply:
        """Record the call as a missing measurement, so that no later sitting tries it again."""
        reply = missing or Reply(Message("assistant", ""), outcome="failed", stop_reason="")
        with self.store.transaction():
            self._insert(None, place, request, reply)
        return reply

    def find(self, place: Place, request: Request) -> Reply | None:
        """The stored reply to this very history at this place."""
        query = f"SELECT prompt, {_REPLY} FROM calls WHERE block = ? AND place = ? AND role = ?"
        for prompt, *row in self.store.execute(query, (place.block, place.name, place.role)):
            if self.store.tree.history(prompt) == request.messages:
                return self._reply(*row)
        return None

    def with_reasoning(self, place: Place, request: Request) -> Request:
        """The request, with the reasoning that came with each tool call of the turn under way."""
        sealed = {}
        for position in request.open_turn():
            if request.messages[position].tool_calls:
                sealed[position] = self._sealed(place, request.messages[: position + 1])
        found = {position: text for position, text in sealed.items() if text}
        return replace(request, sealed=found) if found else request

    def keep_images(self, request: Request) -> None:
        """Each is one file in the run's folder, however many arms and models are shown it."""
        for image in request.images.values():
            found = IMAGE_LABEL.fullmatch(image.label)
            if found and not (file := self._images / found[1]).exists():
                with suppress(ValueError):  # it is not base64, as the provider will say
                    write_whole(file, image.content)

    def with_images(self, request: Request) -> Request:
        """For a request that is built from stored messages, which have only their labels."""
        images = {}
        for found in (
            f for message in request.messages for f in IMAGE_LABEL.finditer(message.text)
        ):
            if (file := self._images / found[1]).is_file():
                uri = f"data:image/{found[2]};base64,{base64.b64encode(file.read_bytes()).decode()}"
                images[found[0]] = Image(found[0], uri, found[3] or "auto")
        return replace(request, images=images) if images else request

    def calls_of(self, block: int) -> Iterator[Call]:
        query = f"SELECT role, place, prompt, {_REPLY} FROM calls WHERE block = ? ORDER BY id"
        for role, name, prompt, *row in self.store.execute(query, (block,)).fetchall():
            yield Call(Place(role, block, name), prompt, self._reply(*row))

    def count(self, block: int) -> int:
        query = "SELECT count(*) FROM calls WHERE block = ?"
        return int(self.store.execute(query, (block,)).fetchone()[0])

    def output_of(self, role: CallRole) -> tuple[int, float]:
        """The replies whose tokens were counted, and those tokens."""
        query = """SELECT count(output_tokens), total(output_tokens) FROM calls
            WHERE role = ? AND block >= 0"""
        replies, tokens = self.store.execute(query, (role,)).fetchone()
        return replies, tokens

    def _charge(self, attempt: int, charge: Tokens, error: str | None) -> None:
        update = """UPDATE attempts
            SET input_tokens = ?, cached_tokens = ?, output_tokens = ?, error = ? WHERE id = ?"""
        self.store.execute(update, (charge.input, charge.cached, charge.output, error, attempt))

    def _add_details(self, attempt: int, charge: Tokens, reply: Reply | None) -> None:
        answer = (time.time(), reply.upstream, reply.sealed or None) if reply else (None,) * 3
        self.store.execute(
            "REPLACE INTO attempt_details VALUES (?, ?, ?, ?, ?, ?)",
            (attempt, charge.written, charge.share, *answer),
        )

    def _sealed(self, place: Place, history: tuple[Message, ...]) -> str:
        """Of the call that `history` ends with. It may be a copy, or one of several alike.

        A Task may have added tool calls to it, as Petri does for an auditor that forgets one.
        """
        query = """SELECT reply, place, attempt FROM calls JOIN attempt_details USING (attempt)
            WHERE block = ? AND sealed IS NOT NULL"""
        tree, last = self.store.tree, history[-1]
        counts = range(1, len(last.tool_calls) + 1)
        forms = [replace(last, tool_calls=last.tool_calls[:count]) for count in counts]
        alike = [
            (tree.history(node)[:-1] == history[:-1], _parent(name) == _parent(place.name), attempt)
            for node, name, attempt in self.store.execute(query, (place.block,)).fetchall()
            if tree.message(node) in forms
        ]
        if not alike:
            return ""
        query = "SELECT sealed FROM attempt_details WHERE attempt = ?"
        return str(self.store.execute(query, (max(alike)[-1],)).fetchone()[0])

    def _insert(self, attempt: int | None, place: Place, request: Request, reply: Reply) -> None:
        prompt = self.store.tree.add(request.messages)
        node = self.store.tree.add([reply.message], below=prompt)
        usage, probabilities = reply.usage, reply.option_probabilities
        self.store.execute(
            "INSERT INTO calls VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(attempt, *place, prompt, request.seed, node),
                *(reply.outcome, reply.stop_reason, reply.served_model, reply.reasoning),
                *(usage.input_tokens, usage.output_tokens, usage.cached_tokens),
                json.dumps(dict(reply.settings), default=str),
                None if probabilities is None else json.dumps(dict(probabilities)),
            ),
        )

    def _reply(self, node: int, *row: Any) -> Reply:
        outcome, stop_reason, served_model, reasoning, *usage, settings, probabilities = row
        return Reply(
            self.store.tree.message(node),
            outcome=outcome,
            stop_reason=stop_reason,
            served_model=served_model,
            reasoning=reasoning,
            usage=Usage(*usage),
            settings=json.loads(settings),
            option_probabilities=json.loads(probabilities or "null"),
        )


def storable(reply: Reply) -> Reply:
    """The reply without impossible counts, or the lone surrogates that UTF-8 cannot carry."""
    calls = tuple(
        ToolCall(*map(_storable, (call.id, call.name, call.arguments)))
        for call in reply.message.tool_calls
    )
    return replace(
        reply,
        message=Message("assistant", _storable(reply.message.text), calls),
        stop_reason=_storable(reply.stop_reason),
        served_model=_storable(reply.served_model),
        reasoning=_storable(reply.reasoning),
        usage=possible(reply.usage),
    )


def possible(usage: Usage) -> Usage:
    """With every count that cannot be true made unknown."""
    counts = (usage.input_tokens, usage.output_tokens, usage.cached_tokens, usage.written_tokens)
    sent, output, cached, written = (
        count if count is None or 0 <= count <= _MOST_TOKENS else None for count in counts
    )
    return Usage(sent, output, cached, written, usage.tier, usage.cost)


def _parent(name: str) -> str:
    """The steps of one turn have names that differ only after the last slash."""
    return name.rpartition("/")[0]


def _storable(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode()


# --------------------------------------------------------------------------------------------------
# The batches that a provider holds for a run, so that any later sitting can collect them.


_IDS = "batch ids"
_UNCOLLECTED = """SELECT id, role, block, place, prompt, request,
        input_tokens, cached_tokens, output_tokens, written_tokens, share
    FROM batched JOIN attempts ON id = batched.attempt JOIN attempt_details USING (attempt)
    WHERE label = ? AND error IS NULL AND answered_at IS NULL ORDER BY id"""


@dataclass(slots=True)
class Batch:
    label: str
    """Our name for it, which exists before the provider's does."""
    role: CallRole
    sent_at: float
    id: str | None
    sent: list[Sent]

    def key(self, sent: Sent) -> str:
        return f"{self.label}-{sent.attempt}"


class BatchLog:
    def __init__(self, calls: CallLog) -> None:
        self._calls = calls
        self._store = calls.store

    def begin(self, model: str, requests: Sequence[tuple[Place, Request, Tokens]]) -> Batch:
        """Record every attempt before the batch is submitted, each charged at its worst case."""
        batch = Batch(f"gyges-{secrets.token_hex(8)}", requests[0][0].role, time.time(), None, [])
        with self._store.transaction():
            insert = "INSERT INTO batches VALUES (?, ?, ?, NULL)"
            self._store.execute(insert, (batch.label, batch.role, batch.sent_at))
            for place, request, most in requests:
                attempt = self._calls.add_attempt(model, place, most, detailed=True)
                tools = [(t.name, t.description, dict(t.parameters)) for t in request.tools]
                rest = json.dumps(
                    [
                        request.seed,
                        tools,
                        request.options,
                        request.tool_choice,
                        dict(request.settings),
                    ]
                )
                row = (attempt, batch.label, self._store.tree.add(request.messages), rest)
                self._store.execute("INSERT INTO batched VALUES (?, ?, ?, ?)", row)
                batch.sent.append(Sent(attempt, place, request, most, datetime.now(UTC)))
        return batch

    def submitted(self, batch: Batch, batch_id: str) -> None:
        batch.id = batch_id
        with self._store.transaction():
            self._store.execute(
                "UPDATE batches SET id = ? WHERE label = ?", (batch_id, batch.label)
            )
        self._store.set_note(_IDS, [*self.known_ids(), batch_id])

    def known_ids(self) -> list[str]:
        """Of every batch that the run has submitted."""
        return list(self._store.note(_IDS, []))

    def has_answered(self, model: str) -> bool:
        query = """SELECT 1 FROM attempts JOIN attempt_details ON id = attempt
            WHERE model = ? AND share < 1 AND answered_at IS NOT NULL LIMIT 1"""
        return self._store.execute(query, (model,)).fetchone() is not None

    def end(self, batch: Batch, *, never_ran: bool = False) -> None:
        """A batch that never ran made no attempts."""
        ours = "(SELECT attempt FROM batched WHERE label = ?)"
        deletions = [f"attempts WHERE id IN {ours}", f"attempt_details WHERE attempt IN {ours}"]
        deletions = [*deletions * never_ran, "batched WHERE label = ?", "batches WHERE label = ?"]
        with self._store.transaction():
            for rows in deletions:
                self._store.execute(f"DELETE FROM {rows}", (batch.label,))

    def uncollected(self) -> list[Batch]:
        rows = self._store.execute("SELECT * FROM batches ORDER BY sent_at").fetchall()
        return [Batch(label, role, at, id, self._sent(label, at)) for label, role, at, id in rows]

    def _sent(self, label: str, sent_at: float) -> list[Sent]:
        sent, at = [], datetime.fromtimestamp(sent_at, UTC)
        rows = self._store.execute(_UNCOLLECTED, (label,)).fetchall()
        for attempt, role, block, name, prompt, rest, *most in rows:
            seed, tools, options, choice, settings = json.loads(rest)
            history, offered = self._store.tree.history(prompt), tuple(Tool(*t) for t in tools)
            request = Request(
                history, seed, offered, tuple(options), tool_choice=choice, settings=settings
            )
            sent.append(Sent(attempt, Place(role, block, name), request, Tokens(*most), at))
        return sent
