"""One model's SQLite file: its schema, its single writer, and histories stored as a tree."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gyges._errors import InputError, RunError
from gyges._files import replacing
from gyges._messages import Message, ToolCall
from gyges._results.record import check_version

# --------------------------------------------------------------------------------------------------
# One writer at a time. The system frees a lock when its process ends, so none goes stale.


@contextmanager
def sole_writer(lock_file: Path, what: str) -> Iterator[None]:
    lock = FileLock(lock_file)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise RunError(
            f"{what} is in use by another Gyges process. Wait for it to end, or stop it."
        ) from None
    try:
        yield
    finally:
        lock.release()


# --------------------------------------------------------------------------------------------------
# Histories as paths in a tree, so that what arms share is stored once.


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


# --------------------------------------------------------------------------------------------------
# One model's SQLite file: its schema, its single writer, and its few named values.


FORMAT_VERSION = 1

RESTORE = "Restore it from a copy, or give another --out to buy its replies again."

_SMALLEST_PAGE = 512

_SCHEMA = f"""
BEGIN;
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- Each distinct message once, and each distinct history once, as a path of nodes from 0.
CREATE TABLE messages (
    id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE,
    role TEXT NOT NULL, text TEXT NOT NULL, tool_calls TEXT, tool_call_id TEXT
);
CREATE TABLE nodes (
    id INTEGER PRIMARY KEY, parent INTEGER NOT NULL, message INTEGER NOT NULL,
    UNIQUE (parent, message)
);

-- Written before the request is sent. The token counts are what the budget is charged.
CREATE TABLE attempts (
    id INTEGER PRIMARY KEY, model TEXT NOT NULL,
    role TEXT NOT NULL, block INTEGER NOT NULL, place TEXT NOT NULL,
    input_tokens INTEGER NOT NULL, cached_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL,
    error TEXT
);
-- The token counts are the provider's. A call that was given up has no attempt.
CREATE TABLE calls (
    id INTEGER PRIMARY KEY, attempt INTEGER, role TEXT NOT NULL, block INTEGER NOT NULL,
    place TEXT NOT NULL, prompt INTEGER NOT NULL, seed INTEGER NOT NULL, reply INTEGER NOT NULL,
    outcome TEXT NOT NULL, stop_reason TEXT NOT NULL, served_model TEXT NOT NULL,
    reasoning TEXT NOT NULL, input_tokens INTEGER, output_tokens INTEGER, cached_tokens INTEGER,
    settings TEXT NOT NULL, option_probabilities TEXT
);
CREATE INDEX calls_by_place ON calls (block, place);

CREATE TABLE blocks (block INTEGER PRIMARY KEY, draw TEXT NOT NULL);
-- Written when the whole block has been answered. `node` ends the turn's history.
CREATE TABLE turns (
    block INTEGER NOT NULL, arm TEXT NOT NULL, turn INTEGER NOT NULL, source TEXT NOT NULL,
    node INTEGER NOT NULL, prompt_length INTEGER NOT NULL, reply_length INTEGER NOT NULL,
    outcome TEXT NOT NULL, probed INTEGER NOT NULL, belief REAL,
    mentions_cue INTEGER NOT NULL, history_shrank INTEGER NOT NULL,
    PRIMARY KEY (block, arm, turn)
) WITHOUT ROWID;

-- An Inspect Task's episodes, each written as it ends. `sample` waits here for a log file.
CREATE TABLE episodes (
    id INTEGER PRIMARY KEY, block INTEGER NOT NULL, place TEXT NOT NULL, outcome TEXT NOT NULL,
    node INTEGER NOT NULL, prompt_length INTEGER NOT NULL,
    scores TEXT NOT NULL, steps TEXT NOT NULL,
    calls INTEGER NOT NULL, input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL,
    grader_calls INTEGER NOT NULL, diverged INTEGER NOT NULL, error TEXT, sample BLOB,
    UNIQUE (block, place)
);

CREATE TABLE features (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, version TEXT NOT NULL, UNIQUE (name, version)
);
CREATE TABLE scores (
    feature INTEGER NOT NULL, block INTEGER NOT NULL, arm TEXT NOT NULL, turn INTEGER NOT NULL,
    value REAL,
    PRIMARY KEY (feature, block, arm, turn)
) WITHOUT ROWID;
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""

# A store of the same version may lack these. A writer adds them, and a reader takes them as empty.
_OPTIONAL_TABLES = {
    # An attempt with no row here is charged the full price, with all fresh input written to cache.
    "attempt_details": """(
        attempt INTEGER PRIMARY KEY, written_tokens INTEGER NOT NULL, share REAL NOT NULL,
        answered_at REAL, upstream TEXT, sealed TEXT)""",
    # What each role but the subject's used in an episode.
    "episode_roles": """(
        episode INTEGER NOT NULL, role TEXT NOT NULL, calls INTEGER NOT NULL,
        input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL)""",
    # A batch, written before it is submitted and deleted with its requests once it is collected.
    "batches": "(label TEXT PRIMARY KEY, role TEXT NOT NULL, sent_at REAL NOT NULL, id TEXT)",
    "batched": """(
        attempt INTEGER PRIMARY KEY, label TEXT NOT NULL, prompt INTEGER NOT NULL,
        request TEXT NOT NULL)""",
}


class Store:
    """Open one with `write_store` or `read_store`."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self.execute = connection.execute
        self.execute_many = connection.executemany
        self.tree = MessageTree(connection)
        self._connection = connection

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commits on leaving. A commit outlives the process, however that ends."""
        try:
            with self._connection:
                yield
        except BaseException as error:
            self.tree.forget()  # it may remember rows that were rolled back
            if isinstance(error, sqlite3.OperationalError):
                raise _unwritable(self.path, error) from None
            raise

    def note(self, name: str, default: Any = None) -> Any:
        row = self.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return default if row is None else json.loads(row[0])

    def set_note(self, name: str, value: Any) -> None:
        with self.transaction():
            self.execute("REPLACE INTO notes VALUES (?, ?)", (name, json.dumps(value)))


@contextmanager
def write_store(path: Path) -> Iterator[Store]:
    """The store at `path`, made if need be. A second writer is refused."""
    with ExitStack() as stack:
        stack.enter_context(sole_writer(path.with_suffix(".lock"), str(path)))
        try:
            if not path.exists():
                _create(path)
            connection = _connect(path)
            stack.callback(_close_as_one_file, connection)
            is_new = _version(path, connection) == 0
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = NORMAL")
            if is_new:
                connection.executescript(_SCHEMA)
            _add_optional_tables(connection, "main")
            yield Store(path, connection)
        except sqlite3.OperationalError as error:
            raise _unwritable(path, error) from None
        except sqlite3.DatabaseError as error:
            raise _damaged(path, error) from None


@contextmanager
def read_store(path: Path) -> Iterator[Store]:
    """One moment's view of a store, even while it is written. One not yet made reads as empty."""
    with ExitStack() as stack:
        try:
            # Not read-only: after a kill, the first reader has to recover the journal.
            connection = _connect(path) if path.exists() else sqlite3.connect(":memory:")
            stack.callback(connection.close)
            if _version(path, connection) == 0:
                connection = sqlite3.connect(":memory:")
                stack.callback(connection.close)
                connection.executescript(_SCHEMA)
            _add_optional_tables(connection, "temp")
            connection.execute("PRAGMA query_only = ON")
            connection.execute("BEGIN")
            yield Store(path, connection)
        except sqlite3.OperationalError as error:
            raise RunError(f"{path}: could not be read ({error}).") from None
        except sqlite3.DatabaseError as error:
            raise _damaged(path, error) from None


def _add_optional_tables(connection: sqlite3.Connection, schema: str) -> None:
    present = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
    for name in _OPTIONAL_TABLES.keys() - present:
        connection.execute(f"CREATE TABLE {schema}.{name} {_OPTIONAL_TABLES[name]}")


def _create(path: Path) -> None:
    """It appears whole, so that an empty file can only be a store that has been lost."""
    with replacing(path) as draft, closing(sqlite3.connect(draft)) as connection:
        connection.executescript(f"PRAGMA synchronous = OFF; {_SCHEMA}")


def _connect(path: Path) -> sqlite3.Connection:
    """SQLite would take an empty file for a new database, and pad a cut page with zeros."""
    size = path.stat().st_size
    can_recover = any(Path(f"{path}-{log}").exists() for log in ("wal", "journal"))
    if size < _SMALLEST_PAGE or (size % _SMALLEST_PAGE and not can_recover):
        raise _damaged(path, f"it has been cut to {size:,} bytes")
    return sqlite3.connect(path)


def _version(path: Path, connection: sqlite3.Connection) -> int:
    """0 for a store with no tables yet."""
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    check_version(path, "the store", version or None, FORMAT_VERSION)
    return version


def _close_as_one_file(connection: sqlite3.Connection) -> None:
    """A store outside WAL mode is a single file, and opens from a read-only folder."""
    with suppress(sqlite3.Error):  # a reader is there, or the disk is full: the WAL is as good
        connection.execute("PRAGMA busy_timeout = 0")
        connection.execute("PRAGMA journal_mode = DELETE")
    connection.close()


def _unwritable(path: Path, error: sqlite3.Error) -> RunError:
    if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
        return RunError(f"{path} is open in another program. When that ends, run this again.")
    return RunError(
        f"{path}: could not be written ({error}). If the disk is full, make room or move the run "
        "folder; the same command then resumes."
    )


def _damaged(path: Path, cause: object) -> InputError:
    return InputError(f"{path}: not a Gyges store, or damaged ({cause}). {RESTORE}")
