"""Columns that were given no role, though they divide the table.

Pooling two models can cancel their effects into an all-clear, and repeats of one task, taken as
independent, make every interval too narrow.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import polars as pl
from scipy.special import chdtrc

from gyges.importing.units import CONVERSATION, shows_dependence
from gyges.notices import Notice
from gyges.tables.columns import labels
from gyges.tables.table import Table, as_name, quoted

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
