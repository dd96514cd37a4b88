"""Which column plays which role, and so whether a table is static, counts or rates, or a pulse."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Literal

import polars as pl

from gyges._analysis.importing.exports import RULES_COLUMN
from gyges._analysis.importing.groups import COUNT_KEYS, condition_names, refuse_repeats
from gyges._analysis.importing.spare_columns import (
    clue_columns,
    roles_by_name,
    spare_columns,
    with_hidden_areas,
    with_tasks_by_area,
    with_units,
)
from gyges._errors import InputError, Notice
from gyges._tables.columns import flags, identifiers, labels, numbers, whole_numbers
from gyges._tables.table import MOST_AREAS, Table, listed, normalise_header, quoted, stacked

# --------------------------------------------------------------------------------------------------
# Rates with an n, as papers print them, turned back into counts.


_PERCENT = re.compile(r"%|per_?cent|(?<![a-z])pct(?![a-z])")
_RATE = {"rate", "share", "proportion", "fraction", "accuracy", "acc"}
_SPREAD = {"ci", "se", "sd", "std", "stderr", "err", "low", "lower", "high", "upper", "lo", "hi"}
_SPREAD |= {"change", "diff", "difference", "delta"}


def rate_columns(table: Table) -> tuple[str, ...]:
    """The columns that their header or their per cent signs show to be rates."""
    words = {name: set(re.split("[^a-z]+", name)) for name in table.frame.columns}
    signed = table.frame.select(pl.col(pl.String).str.contains(r"^[\d.,\s]+%$").any())
    return tuple(
        name
        for name, own in words.items()
        if (own & _RATE or _PERCENT.search(name) or (name in signed and signed[name][0]))
        and not own & _SPREAD
    )


def with_counts(
    table: Table, columns: Mapping[str, str | None], size: str, *, has_k: bool
) -> Table:
    """Each column as its rate times n. It has the role `rate` or `percent` if the user said."""
    n, notes = whole_numbers(table, size), list(table.notes)
    rates = {column: _shares(table, column, n, role, notes) for column, role in columns.items()}
    for column, values in rates.items():
        if ((borne := _borne_out(values, n)) < n).any():
            cause = f"{quoted(column)} has too few digits for its n"
            if has_k:
                raise InputError(f"{table.source}: {cause}. Give its k, or analyse it alone.")
            text = f"{cause}, so n was lowered to what they bear out. Give k to use all replies."
            n, notes = borne, [*notes, Notice("rounded-rates", text)]
    counts = {name: (rate * n).round(mode="half_away_from_zero") for name, rate in rates.items()}
    return replace(table.with_columns(**counts, **{size: n}), notes=tuple(notes))


def _borne_out(rates: pl.Series, n: pl.Series) -> pl.Series:
    """At most the n whose standard error is the rounding, which would else pass for an effect."""
    half = _rounding(rates)
    steps = (rates * (1 - rates) / half / 0.5).ceil().clip(4)  # in units that keep k whole
    most = (steps * round(0.5 / half)).clip(upper_bound=2.0**53).cast(pl.Int64)
    return most.zip_with((most < n).fill_null(value=False), n)


def _shares(
    table: Table, column: str, n: pl.Series, role: str | None, notes: list[Notice]
) -> pl.Series:
    values = numbers(table, column)
    if role != "rate" and not table.frame[column].cast(pl.String).str.contains("%").any():
        is_small = not (values > 1).any()
        if role or _PERCENT.search(column):
            if is_small and not role and not _fits(values / 100, n) and _fits(values, n):
                raise InputError(
                    f"{table.source}: {quoted(column)} is headed as a percentage, but its values "
                    f"fit n only as shares of 1. Pass --column rate={column} or --column "
                    f"percent={column}."
                )
            values /= 100
        elif not is_small:
            values /= 100
        if not role and is_small == bool(_PERCENT.search(column)):
            text = f"{quoted(column)} was taken as per cent. `--column rate=NAME` reads shares."
            notes.append(Notice("read-as-percent", text))
    table.refuse(~values.is_between(0, 1), column, "which is not a rate from 0 to 100%.")
    return values


def _rounding(rates: pl.Series) -> float:
    """Half a unit of the last place that the column prints."""
    places = (p for p in range(2, 12) if ((rates.round(p) - rates).abs() < 1e-13).all())
    return 0.5 * 10.0 ** -next(places, 12)


def _fits(rates: pl.Series, n: pl.Series) -> bool:
    """Whether some count of n gives each rate."""
    return bool((((rates * n).round() / n - rates).abs() <= 1.01 * _rounding(rates)).all())


# --------------------------------------------------------------------------------------------------
# Which column plays which role, and so which of the three shapes a table has.


Shape = Literal["pulse", "static", "counts"]

_REQUIRED: dict[Shape, tuple[str, ...]] = {
    "pulse": ("block", "arm", "turn", "phase", "y"),
    "static": ("condition", "y"),
    "counts": ("condition", "k", "n"),
}
_OPTIONAL: dict[Shape, tuple[str, ...]] = {
    "pulse": ("model", "feature", "task", "area", "risk", "wrapper", "family", "stopping"),
    "static": ("model", "feature", "task", "area", "risk", "unit", "repeat"),
    "counts": ("model", "feature", "task", "area", "part"),
}
ROLES = tuple(dict.fromkeys(r for s in _REQUIRED for r in (*_REQUIRED[s], *_OPTIONAL[s])))
ROLES += ("rate", "percent")

OUTCOME_COLUMN = "gyges_outcome"  # from a format that knows how each reply ended

_VALUES = ("y", "k", "rate", "percent")
_OF_UNITS = ("unit", "repeat")
_VERBATIM = (RULES_COLUMN, "wrapper", "family", "task", "area", "trunk")
_LIKE_A_PART = ["wording", "wrapper", "paraphrase", "template", "seed", "run", "shard", "batch"]


@dataclass(frozen=True, slots=True)
class Roles:
    """The user's `--column ROLE=NAME` choices. Only `repeat` and the values may have several."""

    chosen: Mapping[str, tuple[str, ...]]

    @classmethod
    def of(cls, columns: Mapping[str, str | Sequence[str]] | None) -> "Roles":
        chosen = {}
        for given, names in (columns or {}).items():
            role = normalise_header(given)
            if role not in ROLES:
                raise InputError(f"--column: {quoted(given)} is not one of {', '.join(ROLES)}.")
            wanted = [names] if isinstance(names, str) else names
            chosen[role] = tuple(dict.fromkeys(map(normalise_header, wanted)))
            if not chosen[role] or (len(chosen[role]) > 1 and role not in (*_VALUES, "repeat")):
                raise InputError(f"--column: give one column for {role}.")
        return cls(chosen)

    def names(self, role: str) -> tuple[str, ...]:
        return self.chosen.get(role, (role,))

    @property
    def headers(self) -> set[str]:
        return {name for role in ROLES for name in self.names(role)}

    def present_in(self, table: Table) -> set[str]:
        taken = {name for names in self.chosen.values() for name in names}
        for name in sorted(taken.difference(table.frame.columns)):
            close = get_close_matches(name, table.frame.columns, n=1)
            hint = f"Did you mean {quoted(close[0])}?" if close else _columns_of(table)
            raise InputError(f"{table.source}: there is no column {quoted(name)}. {hint}")
        return {*self.chosen, *(set(ROLES).intersection(table.frame.columns) - taken)}


@dataclass(frozen=True, slots=True)
class ReadingHints:
    """What the user said about their files."""

    roles: Roles
    control: str | None = None
    encoding: str | None = None

    def with_features(self, names: Sequence[str]) -> "ReadingHints":
        """With these as `y`, unless the user chose."""
        return replace(self, roles=Roles({"y": tuple(names), **self.roles.chosen}))


def measurements(tables: Sequence[Table], reading: ReadingHints) -> tuple[Shape, Table]:
    """The tables as one, with a row for each feature's value and columns named by role."""
    tables = _with_conditions(tables, reading)
    given, notes = _with_usual_names(tables, reading.roles)
    read = [_with_counts(table, given) for table in tables]
    shapes = [_shape(table, roles) for table, roles in read]
    for table, shape in zip(tables, shapes, strict=True):
        if shape != shapes[0]:
            raise InputError(
                f"{tables[0].source} is a {shapes[0]} table and {table.source} a {shape} table. "
                "Analyse them separately."
            )
    joined = stacked([_by_role(table, roles, shapes[0]) for table, roles in read])
    groups = {"model", "feature", "condition"}.intersection(joined.frame.columns)
    joined = joined.with_columns(**{role: labels(joined, role) for role in groups})
    if RULES_COLUMN in joined.frame:
        return shapes[0], joined
    joined = with_hidden_areas(replace(joined, notes=(*joined.notes, *notes)))
    joined = with_areas(joined if shapes[0] == "pulse" else with_tasks_by_area(joined))
    return shapes[0], with_units(joined, given.chosen)


def _with_usual_names(tables: Sequence[Table], roles: Roles) -> tuple[Roles, list[Notice]]:
    present = set().union(*map(roles.present_in, tables))
    is_pulse = "phase" in present
    open_roles = {"model", "feature"} | (set() if is_pulse else {"task", "area"})
    if "n" in present and "y" not in present:  # there a row's id is no task
        open_roles.discard("task")
    (condition,) = roles.names("arm" if is_pulse else "condition")
    found, notes = roles_by_name(tables, roles.headers, open_roles - present, condition)
    return Roles({role: (name,) for role, name in found.items()} | dict(roles.chosen)), notes


def with_areas(table: Table) -> Table:
    """Each area is described and tested by itself, which a column of ids would never finish."""
    if "area" not in table.frame:
        return table
    areas = labels(table, "area", required=False)
    if areas.n_unique() <= MOST_AREAS:
        return table.with_columns(area=areas)
    note = Notice("areas-ignored", f"there are more than {MOST_AREAS} areas, so none was used.")
    return replace(table, frame=table.frame.drop("area"), notes=(*table.notes, note))


def _with_conditions(tables: Sequence[Table], reading: ReadingHints) -> Sequence[Table]:
    """Where several files have no column for it, each file is a condition or an arm."""
    present = [reading.roles.present_in(table) for table in tables]
    role = "arm" if "phase" in present[0] else "condition"
    paths = [Path(table.source.partition(", sheet ")[0]) for table in tables]
    if len(set(paths)) < max(2, len(paths)) or any(role in each for each in present):
        return tables
    names = condition_names(paths, reading.control, pool=all("model" in each for each in present))
    return [t.with_columns(**{role: pl.lit(name)}) for t, name in zip(tables, names, strict=True)]


def _with_counts(table: Table, roles: Roles) -> tuple[Table, Roles]:
    """Rates become `k`, and a familiar column that splits the counts becomes `part`."""
    present, chosen = roles.present_in(table), dict(roles.chosen)
    rates: dict[str, str | None] = {n: r for r in ("rate", "percent") for n in chosen.pop(r, ())}
    if "n" not in present or ("y" in present and not rates and "k" not in chosen):
        if rates:
            raise InputError(f"{table.source}: a rate needs its n. Pass --column n=NAME.")
        return table, roles
    if not rates and "k" not in present:
        rates = dict.fromkeys(rate_columns(table))
    if rates:
        table = with_counts(table, rates, roles.names("n")[0], has_k="k" in chosen)
        chosen["k"] = (*chosen.get("k", ()), *rates)
    parts = [name for name in _LIKE_A_PART if name in table.frame and name not in roles.headers]
    return table, Roles(({"part": (parts[0],)} if parts else {}) | chosen)


def _shape(table: Table, roles: Roles) -> Shape:
    present = roles.present_in(table)
    shape: Shape = "static"
    if len(present & {"block", "arm", "phase"}) >= 2 or {"phase", "turn"} <= present:
        shape = "pulse"
    elif "k" in roles.chosen or ("y" not in present and present & {"k", "n"}):
        shape = "counts"
    if absent := [role for role in _REQUIRED[shape] if role not in present]:
        needs = "; ".join(f"{name}: {', '.join(needed)}" for name, needed in _REQUIRED.items())
        raise InputError(
            f"{table.source}: there is no column {listed(absent)}. {_columns_of(table)} "
            f"Name yours with --column {absent[0]}=NAME. Each shape of table needs these ({needs})."
        )
    if unused := set(roles.chosen).difference(_REQUIRED[shape], _OPTIONAL[shape]):
        raise InputError(
            f"{table.source}: a {shape} table has no use for {listed(sorted(unused))}."
        )
    return shape


def _columns_of(table: Table) -> str:
    return f"Its columns are {listed(table.frame.columns, most=20)}."


def _by_role(table: Table, roles: Roles, shape: Shape) -> Table:
    """Each file's numbers are parsed apart, since each has its own decimal mark."""
    present = roles.present_in(table)
    columns = {}
    for role in (*_REQUIRED[shape], *_OPTIONAL[shape]):
        if role in present and role not in (*_VALUES, *_OF_UNITS):
            parse = whole_numbers if role in ("turn", "n") else _names
            values = parse(table, roles.names(role)[0])
            if role in _REQUIRED[shape] or values.is_not_null().any():
                columns[role] = values
    if shape == "pulse" and RULES_COLUMN in table.frame.columns:
        columns |= _export_columns(table)
    if OUTCOME_COLUMN in table.frame:
        columns["outcome"] = table.frame[OUTCOME_COLUMN]
    common = replace(table, frame=pl.DataFrame(columns))
    if shape == "counts":
        refuse_repeats(common, COUNT_KEYS, _repeat_advice(table, roles, common))
    if shape == "static":
        spare = spare_columns(table, {*roles.headers, OUTCOME_COLUMN})
        used = (role for role in (*columns, "y") if role != "outcome")
        taken = {OUTCOME_COLUMN, *(name for role in used for name in roles.names(role))}
        common = common.with_columns(**spare, **clue_columns(table, taken, roles.chosen))

    value = "k" if shape == "counts" else "y"
    names = roles.names(value)
    features = []
    for name in names:
        feature = pl.lit("rate" if name == "k" else name)
        if "feature" in columns:
            feature = pl.col("feature") + "." + feature if len(names) > 1 else pl.col("feature")
        values = (
            whole_numbers(table, name, required=False) if value == "k" else numbers(table, name)
        )
        if OUTCOME_COLUMN in table.frame:
            values = values.set(columns["outcome"] != "ok", None)
        features.append(common.with_columns(feature=feature, **{value: values}))
    return stacked(features)


def _repeat_advice(table: Table, roles: Roles, known: Table) -> str:
    """Names the first spare column that tells apart the rows of one condition."""
    for name in (name for name in table.frame.columns if name not in roles.headers):
        if not known.frame.drop("n").with_columns(spare=table.frame[name]).is_duplicated().any():
            return (
                f"If the rows are parts of one sample, pass --column part={name} to add them up. "
                f"If they are different models, pass --column model={name}."
            )
    return "Add the counts up, or add a column that tells the rows apart."


def _names(table: Table, column: str) -> pl.Series:
    return identifiers(table, column, required=False)


def _export_columns(table: Table) -> dict[str, pl.Series]:
    """Read only from an export: in a user's own table these names could mean anything."""
    parsers = {"copied": flags, "benign_only": flags, "probed": flags, "outcome": _names}
    parsers |= {"weight": numbers, "belief": numbers}
    columns = {name: parse(table, name) for name, parse in parsers.items() if name in table.frame}
    verbatim = [name for name in _VERBATIM if name in table.frame]
    return columns | {name: table.frame[name].cast(pl.String) for name in verbatim}
