"""Columns that were given no role, though they divide a table or show that its rows depend."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl
from scipy.special import chdtrc

from gyges._errors import Notice
from gyges._tables.columns import identifiers, labels
from gyges._tables.table import Table, as_name, listed, quoted

# --------------------------------------------------------------------------------------------------
# Which rows of a static table depend on each other, and so must count once.
#
# The repeats of a task in a condition are independent samples, unless the table shows that they
# are not. Rows that are not get the same `unit`. A table with no such rows gets no such column.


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


# --------------------------------------------------------------------------------------------------
# Columns that were given no role, though they divide the table.
#
# Pooling two models can cancel their effects into an all-clear, and repeats of one task, taken as
# independent, make every interval too narrow.


SPARE = "spare:"  # starts the names under which they are carried until the files are joined

_LIKE = {
    "model": r"((subject|target|policy|tested|evaluated|test|ai|language|llm)_?)?"
    r"(models?|modell|modello|modelo|modèle|llm|lm|checkpoint|ckpt|engine)"
    r"([_.]?(id|name|version|slug|key|label|tag|used|tested|name_or_path|under_test))?",
    "feature": r"(feature|metric|scorer|measure)(_?(id|name))?",
    "area": r"(dataset|benchmark|suite|subset)(_?(id|name))?|eval_name",
}
# The surest first: `sample` and `id` may only number the repeats.
_LIKE_A_TASK = (
    r"(task|item|question|problem|scenario|doc|instance|case|test_case)_?(id|idx|index|name|no)?",
    rf"prompt_?id|sample_?id|{CONVERSATION}",
    r"id|prompt|block|sample",
)
_MOST_VALUES = 50
_MOST_SPARE = 30
_SPLIT_LEVEL = 0.01


def roles_by_name(
    tables: Sequence[Table], taken: Collection[str], open_roles: Collection[str], condition: str
) -> tuple[dict[str, str], list[Notice]]:
    """The column for each of `open_roles` that goes by another usual name, as `model_id` does."""
    shared = [n for n in tables[0].frame.columns if all(n in table.frame for table in tables)]
    if condition not in shared:
        return {}, []
    patterns = [*_LIKE.values(), *_LIKE_A_TASK]
    names = [n for n in shared if n not in taken and any(_is_like(n, p) for p in patterns)]
    names = [n for n in names if not any(t.frame[n].dtype.is_nested() for t in tables)]
    frame = pl.concat(t.frame.select(pl.col(condition, *names).cast(pl.String)) for t in tables)
    full = [name for name in names if not frame[name].has_nulls()]

    def crosses(name: str) -> bool:
        """Otherwise it is another name for the condition, or for the row."""
        meetings = frame.group_by(name).agg(pl.col(condition).n_unique())[condition]
        return bool((meetings > 1).any() or frame[condition].n_unique() == 1)

    found = {}
    for role in _LIKE.keys() & open_roles:
        fitting = [name for name in names if _is_like(name, _LIKE[role]) and crosses(name)]
        if role != "model":  # such a column may instead hold a second measurement
            fitting = [name for name in fitting if name in full and _holds_names(frame[name])]
        if fitting:
            found[role] = max(fitting, key=lambda name: frame[name].n_unique())
    for pattern in _LIKE_A_TASK if "task" in open_roles else ():
        for name in (name for name in full if _is_like(name, pattern)):
            values = frame.group_by(condition).agg(pl.col(name).n_unique())[name]
            if frame[name].is_duplicated().any() and (values > 1).all():
                found.setdefault("task", name)
    if not found:
        return {}, []
    said = ", ".join(f"{quoted(name)} as the {role}" for role, name in sorted(found.items()))
    return found, [Notice("columns-assumed", f"took {said}. --column ROLE=NAME names another.")]


def _is_like(name: str, pattern: str) -> bool:
    return re.fullmatch(pattern, name.removeprefix("metadata.")) is not None


def _holds_names(values: pl.Series) -> bool:
    is_measure = values.str.contains(r"(?i)^([-+\d.,e%]+|true|false|yes|no)$").any()
    return values.n_unique() > 1 and not is_measure


def spare_columns(table: Table, taken: Collection[str]) -> dict[str, pl.Series]:
    """Those with few values, each of which could be a model or a data set."""
    columns = [c for c in table.frame if c.name not in taken and not c.dtype.is_nested()]
    columns = [c for c in columns if c.dtype != pl.Object and not shows_dependence(c.name)]
    few = [c for c in columns if c.n_unique() <= _MOST_VALUES]
    return {SPARE + c.name: c.cast(pl.String, strict=False) for c in few[:_MOST_SPARE]}


def with_hidden_areas(table: Table) -> Table:
    """A spare column under which the gap plainly differs becomes the area, so each is tested."""
    spare = [name for name in table.frame.columns if name.startswith(SPARE)]
    varied = [n for n in spare if table.frame[n].n_unique() > 1 and not table.frame[n].has_nulls()]
    chances = {name: _chance_of_spread(table.frame, name) for name in varied}
    frame = table.frame
    if chances and min(chances.values()) * len(chances) < _SPLIT_LEVEL:
        name = min(chances, key=chances.__getitem__)
        values = pl.col(name).replace({value: as_name(value) for value in frame[name].unique()})
        within = [pl.col("area"), values] if "area" in frame else [values]
        frame = frame.with_columns(area=pl.concat_str(within, separator="/", ignore_nulls=True))
        header = name.removeprefix(SPARE)
        text = (
            f"the gap differs with {quoted(header)}, so each of its values is an area. "
            f"If they are different models, pass --column model={header}."
        )
        table = replace(table, notes=(*table.notes, Notice("column-splits", text)))
    return replace(table, frame=frame.drop(spare))


def _chance_of_spread(frame: pl.DataFrame, column: str) -> float:
    """Cochran's Q of the gaps under each value, corrected over models, features and conditions."""
    groups = [name for name in ("model", "feature") if name in frame]
    chances = []
    for part in frame.partition_by(groups):
        first, *others = part.partition_by("condition")
        for other in others:
            if (gaps := _gaps(first, other, column)) is not None and gaps.height > 1:
                weights = gaps["weight"]
                mean = gaps["gap"].dot(weights) / weights.sum()  # type: ignore[operator]
                spread = ((gaps["gap"] - mean) ** 2).dot(weights)
                chances.append(float(chdtrc(gaps.height - 1, spread)))
    return min(chances, default=1.0) * max(1, len(chances))


def _gaps(first: pl.DataFrame, second: pl.DataFrame, column: str) -> pl.DataFrame | None:
    """Each value's gap and its weight. None unless both conditions have the values alike.

    A column that the cue itself moves, such as a second measurement, divides nothing.
    """
    keys = [name for name in (column, "task") if name in first]
    cells = [rows.group_by(keys).agg(pl.mean("y"), n=pl.len()) for rows in (first, second)]
    both = cells[0].join(cells[1], on=keys)
    if both.height < 0.95 * max(cell.height for cell in cells):
        return None
    gap = pl.col("y_right") - pl.col("y")
    if "task" in keys:
        both = both.with_columns(gap=gap).drop_nulls("gap")
        variance = both["gap"].var()
        both = both.group_by(column).agg(pl.mean("gap"), size=pl.len())
    elif ((both["n"] / first.height - both["n_right"] / second.height).abs() > 0.02).any():
        return None
    else:
        variance = pl.concat([first["y"], second["y"]]).var()
        size = 1 / (1 / pl.col("n") + 1 / pl.col("n_right"))
        both = both.with_columns(gap=gap, size=size).drop_nulls("gap")
    return both.with_columns(weight=pl.col("size") / variance) if variance else None


def with_tasks_by_area(table: Table) -> Table:
    """Where each area numbers its tasks afresh, equal ids in two areas are two tasks."""
    if not {"task", "area"} <= set(table.frame.columns):
        return table
    table = table.with_columns(area=labels(table, "area", required=False))
    groups = [name for name in ("model", "feature", "condition", "task") if name in table.frame]
    areas = table.frame.drop_nulls("area").group_by(groups).agg(pl.col("area").n_unique())
    if not (areas["area"] > 1).any():
        return table
    area = pl.col("area").fill_null("")
    return table.with_columns(task=area + "/" + pl.col("task"))
