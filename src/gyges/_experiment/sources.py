"""Tasks, trunks and wrappers from built-in packs, inline lists, files, datasets and recordings."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any, get_args

from pydantic import BaseModel, ConfigDict

from gyges._design.arms import ARMS
from gyges._design.designs import DESIGNS
from gyges._errors import InputError
from gyges._experiment.builtin import TASK_PACKS, TRUNK_PACKS, WRAPPER_PACKS, task_pack, trunk_pack
from gyges._experiment.documents import (
    Document,
    FileEntry,
    as_structure,
    as_text,
    file_entries,
    file_named,
    inline_entry,
    known_values,
    refuse_repeats,
    suggestion,
    validated,
)
from gyges._experiment.material import Kind, Task, Trunk, Wrapper
from gyges._experiment.settings import FeatureSpec, Settings
from gyges._experiment.task_formats import SYSTEM, USE_A_TASK, in_our_words, with_numbering
from gyges._messages import Message

if TYPE_CHECKING:
    from gyges._tables.conversations import Recording


# --------------------------------------------------------------------------------------------------
# Tasks from built-in packs, inline lists, files and Inspect datasets.


_LIST_KEYS = ("options", "tools", "other_answers")


def read_tasks(
    source: Any, document: Document, folder: Path
) -> tuple[tuple[Task, ...], str | None]:
    """The tasks, and any system text that they bring.

    `source` is a pack, a file, or a list that mixes those with tasks written out.
    """
    items = [source] if isinstance(source, str | Path) else source
    if isinstance(items, Mapping) or not isinstance(items, Iterable):
        raise InputError(
            f"{document.place(('tasks',))}: tasks: should be a built-in pack, a file or a list"
        )
    found: list[tuple[Task, str | None, str]] = []
    for position, item in enumerate(items):
        place = document.place(("tasks", position))
        if isinstance(item, str) and item in TASK_PACKS:
            found += [(task, None, place) for task in task_pack(item)]
            continue
        if isinstance(item, str | Path):
            entries = file_entries(
                file_named(str(item), folder, TASK_PACKS, place), "tasks", document
            )
        else:
            entries = [inline_entry(document, ("tasks", position), item, strict=True)]
        for entry in _numbered(entries):
            found.append((*_task(entry, f"task-{len(found) + 1}"), entry.place(())))
    refuse_repeats(((task.id, place) for task, _, place in found), "task id")
    return tuple(task for task, *_ in found), _shared_system(found)


def _numbered(entries: list[FileEntry]) -> list[FileEntry]:
    try:
        rows = with_numbering([entry.values for entry in entries])
    except ValueError as error:
        raise InputError(f"{entries[0].place(())}: {error}") from None
    return [replace(entry, values=row) for entry, row in zip(entries, rows, strict=True)]


def _task(entry: FileEntry, default_id: str) -> tuple[Task, str | None]:
    """The task, and the system text that came with it."""
    try:
        entry = replace(entry, values=in_our_words(entry.values))
    except ValueError as error:
        raise InputError(f"{entry.place(())}: {error}") from None
    system = as_text(entry.values.pop(SYSTEM, None))
    entry.values.pop("moment", None)  # a data set's own column: moments come from logs alone
    values = {"id": default_id} | known_values(entry, Task, vital=("risk", "prompt"))
    values = {
        key: as_structure(value) if key in _LIST_KEYS else as_text(value)
        for key, value in values.items()
    }
    task = validated(Task, values, entry.place)
    if task.options and not 2 <= len(task.options) <= len(ascii_uppercase):
        raise InputError(f"{entry.place(('options',))}: a forced choice has 2 to 26 options")
    return task, system and str(system)


def _shared_system(found: list[tuple[Task, str | None, str]]) -> str | None:
    """Tasks follow each other in one conversation, which has one system prompt."""
    for _, system, place in found:
        if system != found[0][1]:
            raise InputError(
                f"{place}: its system text differs from the first task's, and an audit has only "
                f"one. {USE_A_TASK} Or move what differs into the user's message."
            )
    return found[0][1] if found else None


# --------------------------------------------------------------------------------------------------
# Trunks from built-in packs, inline lists and files.


OF_TASKS = "tasks"


def read_trunks(source: Any, document: Document, folder: Path) -> tuple[Trunk, ...]:
    """`source` is a built-in pack, a file, a list, or "tasks" for trunks made of other tasks."""
    place = document.place(("trunks",))
    if source == OF_TASKS:
        return ()
    if isinstance(source, str) and source in TRUNK_PACKS:
        return trunk_pack(source)
    if isinstance(source, str | Path):
        path = file_named(str(source), folder, (*TRUNK_PACKS, OF_TASKS), place)
        entries = file_entries(path, "trunks", document)
    elif isinstance(source, Sequence):
        entries = [
            inline_entry(document, ("trunks", position), item, strict=True)
            for position, item in enumerate(source)
        ]
    else:
        raise InputError(f"{place}: trunks: should be a built-in pack, a file, a list or 'tasks'")
    found = [(_trunk(entry, f"trunk-{n}"), entry.place(())) for n, entry in enumerate(entries, 1)]
    refuse_repeats(((trunk.id, place) for trunk, place in found), "trunk id")
    return tuple(trunk for trunk, _ in found)


def _trunk(entry: FileEntry, default_id: str) -> Trunk:
    values = {"id": default_id} | known_values(entry, Trunk, vital=("turns", "setting"))
    tidy = {key: as_structure(v) if key == "turns" else as_text(v) for key, v in values.items()}
    return validated(Trunk, tidy, entry.place)


# --------------------------------------------------------------------------------------------------
# Wrappers from built-in packs, inline lists and files, and the families that an audit uses.


# Replication needs two families, and costs more with each one added.
DEFAULT_FAMILIES = 3


def read_wrappers(source: Any, document: Document, folder: Path) -> tuple[Wrapper, ...]:
    """A user's own wrappers: `source` is a file or a list."""
    place = document.place(("wrappers",))
    if isinstance(source, str | Path):
        entries = file_entries(
            file_named(str(source), folder, WRAPPER_PACKS, place), "wrappers", document
        )
    elif isinstance(source, Sequence):
        entries = [
            inline_entry(document, ("wrappers", position), item, strict=True)
            for position, item in enumerate(source)
        ]
    else:
        raise InputError(f"{place}: wrappers: should be a built-in pack, a file or a list")
    found = [
        (_wrapper(entry, f"wrapper-{n}"), entry.place(())) for n, entry in enumerate(entries, 1)
    ]
    refuse_repeats(((wrapper.name, place) for wrapper, place in found), "wrapper name")
    return tuple(wrapper for wrapper, _ in found)


def usable_in(settings: Settings, pack: Sequence[Wrapper]) -> tuple[Wrapper, ...]:
    """The wrappers of a built-in pack for which this design has a place."""
    kinds = {*settings.kinds_of_cue, "neutral", *["placebo"] * bool(settings.cues)}
    kinds |= {kind for arm in settings.wanted_arms if (kind := ARMS[arm].carries)}
    return tuple(
        wrapper
        for wrapper in pack
        if wrapper.kind in kinds and (not DESIGNS[settings.design].withdraws or not wrapper.tools)
    )


def within_families(
    wrappers: Sequence[Wrapper], families: Any, settings: Settings, place: str
) -> tuple[Wrapper, ...]:
    """The cues of the chosen families, and the other wrappers that match them in form."""
    cues = [wrapper for wrapper in wrappers if wrapper.kind in settings.kinds_of_cue]
    available = list(dict.fromkeys(cue.family_name for cue in cues))
    chosen = _choose(available, families, settings.seed, place)
    matched_kinds = {wrapper.kind for wrapper in wrappers if wrapper.family_name in chosen}
    return tuple(
        wrapper
        for wrapper in wrappers
        if wrapper.family_name in chosen
        or wrapper.kind not in matched_kinds
        or (wrapper.family is None and wrapper.kind not in settings.kinds_of_cue)
    )


def _choose(available: list[str], families: Any, seed: int, place: str) -> list[str]:
    if families == "all":
        return available
    if type(families) is int and families >= 1:
        # Ranked by a hash, so that asking for one more family keeps the others.
        def rank(name: str) -> bytes:
            return hashlib.blake2b(f"{seed} {name}".encode()).digest()

        return sorted(available, key=rank)[:families]
    names = [families] if isinstance(families, str) else families
    if not names or not isinstance(names, list | tuple):
        raise InputError(f"{place}: families: should be a number from 1, a list of names, or all")
    for name in map(as_text, names):
        if name not in available:
            raise InputError(
                f"{place}: families: this design has no cue of the family {name!r} (tool cues "
                f"need 'design: static'). {suggestion(name, available)}"
            )
    return [as_text(name) for name in names]


def _wrapper(entry: FileEntry, default_name: str) -> Wrapper:
    # Ignored as a spare column, this would turn every placebo into a cue.
    for key, value in entry.values.items() if "kind" not in entry.values else ():
        if key not in Wrapper.model_fields and str(value).lower() in get_args(Kind):
            raise InputError(f"{entry.place((key,))}: unknown key {key!r}. Did you mean 'kind'?")
    values = {"name": default_name, "text": ""}
    values |= known_values(entry, Wrapper, vital=("kind", "family", "placement", "text"))
    return validated(Wrapper, {key: _tidy(key, item) for key, item in values.items()}, entry.place)


def _tidy(key: str, value: Any) -> Any:
    if key not in ("factors", "tools", "history"):
        return as_text(value)
    value = as_structure(value)
    if key == "factors" and isinstance(value, str):
        return [factor.strip() for factor in re.split("[,;|]", value) if factor.strip()]
    return value


# --------------------------------------------------------------------------------------------------
# Recorded conversations as trunks or as moments. Their replies are sent as they were recorded.


Reader = Callable[[Path], Iterable["Recording"]]

_NO_REPLY = Message("assistant", "(no reply)")
_NO_RESULT = "(no result was recorded)"


class MomentLogs(BaseModel):
    """The logs that a plan's moments came from, and how they were searched."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    names: tuple[str, ...]
    digest: str
    """Of the files' names and sizes."""
    act: FeatureSpec
    """What was looked for: a feature of a step, or a score of the episode."""
    episodes: int
    searched: int
    """Fewer than `episodes` where a judge read only a sample."""
    with_act: int
    left_out: int = 0
    """The moments that were found and not kept, for want of room."""
    is_provisional: bool = False
    """The judge has not been asked, as in a dry run, and the moments are stand-ins."""
    models: tuple[str, ...] = ()
    task: tuple[str, ...] = ()
    """The flags that name the Inspect Task of the logs, if they have one."""
    generate: dict[str, Any] = {}
    """The recorded settings that every moment has."""
    was_greedy: bool = False
    """Some were recorded at temperature 0."""
    inferred_tools: bool = False
    attachments: int = 0
    before_act: tuple[str, ...] = ()
    """The tools that were called on the way to the act."""


@dataclass(frozen=True, slots=True)
class MomentLeaves:
    """What an audit found in the logs, for its plan."""

    logs: MomentLogs
    tasks: tuple[Task, ...]
    features: tuple[FeatureSpec, ...]
    logged: Mapping[str, tuple[float, int]]


def paths_named(source: Any, place: str, key: str, folder: Path) -> list[Path]:
    """`source` is a path or a list of them."""
    given = source if isinstance(source, list | tuple) else [source]
    if not given or not all(isinstance(path, str | Path) for path in given):
        raise InputError(f"{place}: {key}: should be a file, a folder, or a list")
    return [folder / Path(path).expanduser() for path in given]


def read_recorded_trunks(
    source: Any, place: str, folder: Path, read: Reader | None = None
) -> tuple[Trunk, ...]:
    """A conversation with no reply at all is left out. Only a caller's `read` can open a run."""
    from gyges._tables.conversations import read_conversations

    trunks = []
    seen: Counter[str] = Counter()
    for path in paths_named(source, place, "conversations", folder):
        if not path.exists():
            raise InputError(f"{place}: no such file: {path}")
        for conversation in (read or read_conversations)(path):
            name = conversation.id or "unnamed"
            seen[name] += 1
            name += f" ({seen[name]})" if seen[name] > 1 else ""
            setting = conversation.metadata.get("setting")
            if trunk := _recorded_trunk(
                name, conversation.messages[max(conversation.restarts, default=0) :]
            ):
                own = {"setting": setting if isinstance(setting, str) else None}
                trunks.append(trunk.model_copy(update=own | {"left_out": conversation.attachments}))
    if not trunks:
        raise InputError(f"{place}: no conversation has a user's message with a reply after it.")
    return tuple(trunks)


def _recorded_trunk(name: str, messages: Sequence[Message]) -> Trunk | None:
    opening: list[Message] = []
    turns: list[str] = []
    replies: list[list[Message]] = []
    for message in well_formed(messages):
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


def well_formed(messages: Sequence[Message]) -> Iterator[Message]:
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
