"""Which rows of a static table depend on each other, and so must count once.

The repeats of a task in a condition are independent samples, unless the table shows that they
are not. Rows that are not get the same `unit`. A table with no such rows gets no such column.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl

from gyges.notices import Notice
from gyges.tables.columns import identifiers
from gyges.tables.table import Table, listed

CLUE = "clue:"  # starts the names under which columns are carried until the files are joined
CONVERSATION = (
    r"(conversation|conv|session|thread|dialog(ue)?|chat|transcript|trajectory|trace|episode)"
    r"_?(id|uuid|idx|index|no|num|number)|conversation|session"
)

_NUMBERED = r"([_.]?(id|idx|index|name|no|nr|num|number|model))?"
_KINDS = {
    "unit": "unit",
    "repeat": r"((random|sampling)_)?(epoch|trial|seed|run|repeat|repetition|replicate|replication"
    rf"|rep|rollout|attempt){_NUMBERED}|sample_?(idx|index|no|num|number)",
    "conversation": rf"{CONVERSATION}|sample_?(uu)?id|uuid",
    "reply": r"(reply|response|completion|output|generation|answer)_?(uu)?id",
    "turn": rf"(turn|step|round){_NUMBERED}|(message|msg|event|reply)_?(idx|index|no|num|number)"
    r"|(message|event)_?id",
    "judge": rf"(judge|rater|grader|annotator|coder|labell?er|reviewer|evaluator){_NUMBERED}",
    "text": r"((model|assistant|raw|final)_)?(reply|response|completion|output|generation)(_text)?",
}
_LONG_REPLY = 200  # characters; a shorter reply may well come twice by chance
_MOST_UNKNOWN = 30
_MOST_JOINT = 6

_Chosen = Mapping[str, Sequence[str]]
"""The user's `--column` choices."""


def shows_dependence(name: str) -> bool:
    """Whether rows that differ only in this column are parts of one sample."""
    return _kind(name, {}) in ("turn", "judge")


def clue_columns(table: Table, taken: Collection[str], chosen: _Chosen) -> dict[str, pl.Series]:
    """Of the columns that are not `taken`, those that could bear on the units."""
    known: dict[str, pl.Series] = {}
    unknown: dict[str, pl.Series] = {}
    for column in table.frame:
        name, is_chosen = column.name, column.name in (*_of(chosen, "unit"), *_of(chosen, "repeat"))
        is_plain = not (column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary))
        if is_chosen:
            known[name] = identifiers(table, name, required=False)
        elif not is_plain or (name in taken and _kind(name, {}) != "conversation"):
            continue
        elif _kind(name, {}) or (name == "source" and "reply_number" in table.frame):
            known["conversation" if name == "source" else name] = column  # as `score` writes it
        elif 1 < column.n_unique() <= len(column) / 2 and len(unknown) < _MOST_UNKNOWN:
            unknown[name] = column
    carried = (known | unknown).items()
    return {CLUE + name: column.cast(pl.String, strict=False) for name, column in carried}


def with_units(table: Table, chosen: _Chosen) -> Table:
    """With `unit` where some rows depend on each other; in a table with no `task`, with that."""
    clues = [name for name in table.frame.columns if name.startswith(CLUE)]
    plain = replace(table, frame=table.frame.drop(clues))
    group = [name for name in ("model", "feature", "condition") if name in table.frame]
    has_tasks = "task" in table.frame
    if not clues or (has_tasks and not table.frame.select(*group, "task").is_duplicated().any()):
        return plain
    cell = pl.struct(*group, *["task"] * has_tasks).rank("dense")
    frame = table.frame.select("y", *clues, cell=cell, group=pl.struct(group).rank("dense"))
    links, notes = _links(frame, _by_kind(frame, clues, chosen), has_tasks=has_tasks)
    if links := {name: key for name, key in links.items() if _joins_rows(frame, key)}:
        units = _units(frame, list(links.values()))
        notes.insert(0, _counted_once(units, list(links)))
        plain = plain.with_columns(**{"unit": units} if has_tasks else {"task": units.cast(str)})
    return replace(plain, notes=(*plain.notes, *notes))


def _of(chosen: _Chosen, role: str) -> Sequence[str]:
    return chosen.get(role, ())


def _kind(name: str, chosen: _Chosen) -> str | None:
    if roles := [role for role in ("unit", "repeat") if name in _of(chosen, role)]:
        return roles[0]
    name = name.removeprefix("metadata.")
    return next((kind for kind, like in _KINDS.items() if re.fullmatch(like, name)), None)


def _by_kind(frame: pl.DataFrame, clues: list[str], chosen: _Chosen) -> dict[str | None, list[str]]:
    """A column with one value in each condition, such as a unit of measure, names no sample."""
    kinds: dict[str | None, list[str]] = {kind: [] for kind in (*_KINDS, None)}
    for clue in clues:
        kind = _kind(clue.removeprefix(CLUE), chosen)
        if kind == "text" or _varies(frame, clue, ["group"]):
            kinds[kind].append(clue)
    if "unit" in chosen:
        kinds["unit"] = [CLUE + name for name in chosen["unit"]]
    return kinds


def _varies(frame: pl.DataFrame, clue: str, within: list[str]) -> bool:
    return frame.select(*within, clue).n_unique() > frame.select(within).n_unique()


def _links(
    frame: pl.DataFrame, kinds: Mapping[str | None, list[str]], *, has_tasks: bool
) -> tuple[dict[str, pl.Expr], list[Notice]]:
    """By the column that shows it, a key that dependent rows of a cell share. Null links none."""
    if kinds["unit"]:
        return {name: pl.col(name) for name in kinds["unit"]}, []

    def dividing(*wanted: str | None) -> list[str]:
        return [name for kind in wanted for name in kinds[kind] if _varies(frame, name, ["cell"])]

    conversations, judges, repeats = dividing("conversation"), dividing("judge"), dividing("repeat")
    links = {name: pl.col(name) for name in (*conversations, *kinds["reply"])}
    if has_tasks or judges:  # with no task, one long reply may have met different requests
        links |= {
            name: pl.when(pl.col(name).str.len_chars() >= _LONG_REPLY).then(name)
            for name in kinds["text"]
        }
    if conversations:
        return links, []
    parts, notes = dividing("turn") + ([] if dividing("reply") else judges), []
    if has_tasks:
        if not dividing("reply"):
            parts += kinds["conversation"]  # one conversation is all that the task has
        known = list(dict.fromkeys(["cell", *repeats, *parts, *judges]))
        if unknown := _indices(frame, dividing(None), known):
            parts += unknown
            notes.append(_unknown_index(unknown))
    if parts and (has_tasks or repeats):
        links |= dict.fromkeys(parts, pl.struct("cell", *repeats))
    elif parts and judges == parts and kinds["text"]:
        links |= {name: pl.col(name) for name in kinds["text"]}
    elif parts:
        notes.append(_unnamed_units(parts))
    return links, notes


def _indices(frame: pl.DataFrame, unknown: list[str], known: list[str]) -> list[str]:
    """The one or two columns that number the rows which `known` leave together.

    An index starts afresh in each cell, which a row's id or a second measurement does not.
    """
    most = frame.group_by(known).len().select(pl.max("len")).item()
    few = [name for name in unknown if most > 1 and frame[name].n_unique() <= 2 * most]
    for names in (*combinations(few, 1), *combinations(few[:_MOST_JOINT], 2)):
        if frame.select(*known, *names).n_unique() == frame.height:
            return list(names)
    return []


def _joins_rows(frame: pl.DataFrame, key: pl.Expr) -> bool:
    return frame.select("cell", key=key).drop_nulls("key").is_duplicated().any()


def _units(frame: pl.DataFrame, keys: list[pl.Expr]) -> pl.Series:
    """A number for each set of rows that some chain of keys joins, whatever the rows' order."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    frame = frame.with_columns(row=pl.int_range(pl.len()))
    firsts = (
        pl.when(key.is_not_null()).then(pl.min("row").over("cell", key.alias("key")))
        for key in keys
    )
    ends = np.concatenate([frame.select(f.fill_null(pl.col("row"))).to_series() for f in firsts])
    starts = np.tile(np.arange(frame.height), len(keys))
    graph = coo_array((np.ones(len(ends), bool), (starts, ends)), shape=(frame.height,) * 2)
    joined = pl.Series(connected_components(graph, directed=False)[1])
    order = pl.struct("cell", "y", pl.col(f"^{CLUE}.*$")).rank("ordinal")
    ranked = frame.select(order=order, joined=joined)
    return ranked.select(pl.min("order").over("joined").rank("dense").cast(pl.Int64)).to_series()


def _names(clues: Sequence[str]) -> list[str]:
    return [clue.removeprefix(CLUE) for clue in clues]


def _counted_once(units: pl.Series, clues: Sequence[str]) -> Notice:
    return Notice(
        "dependent-rows",
        f"going by {listed(_names(clues))}, the {len(units):,} values come from "
        f"{units.n_unique():,} independent samples, and each sample counts once. "
        "--column unit=NAME names a column that tells the samples apart.",
    )


def _unknown_index(clues: Sequence[str]) -> Notice:
    return Notice(
        "index-assumed",
        f"a task's rows are told apart by {listed(_names(clues))}, and were taken to depend on "
        "each other, as the turns of a conversation do. If each was sampled afresh, pass "
        + " ".join(f"--column repeat={name}" for name in _names(clues))
        + ".",
    )


def _unnamed_units(clues: Sequence[str]) -> Notice:
    return Notice(
        "units-unnamed",
        f"rows differ in {listed(_names(clues))}, but no column says which belong to one "
        "conversation or reply. If several do, the intervals are too narrow: name that column "
        "with --column task=NAME.",
    )
