"""The groups of a table: its conditions and their control, its features, and rows that repeat."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from gyges._errors import InputError
from gyges._tables.table import Table, listed, normalise_header, quoted

# --------------------------------------------------------------------------------------------------
# What the shapes share: the control, the range of a feature, and rows that must not repeat.


Range = tuple[float, float]

COUNT_KEYS = ("condition", "task", "area", "part")
"""What tells apart the rows of a table of counts, within a model and a feature."""


def name_key(name: str) -> str:
    return normalise_header(name).rstrip(".")


def control_keys(control: str | None) -> set[str]:
    return {"control", "neutral"} if control is None else {name_key(control)}


def find_control(names: Sequence[str], control: str | None, source: str) -> str | None:
    """The control among `names`, as it is spelled there. None if there is no usual one."""
    wanted = control_keys(control)
    found = [control] if control in names else [n for n in names if name_key(n) in wanted]
    if len(found) > 1:
        raise InputError(f"{source}: {listed(found)} could each be the control. Pass --control.")
    if not found and control is not None:
        raise InputError(f"{source}: --control {quoted(control)} is not among {listed(names)}.")
    return found[0] if found else None


def no_control(names: Sequence[str], source: str) -> InputError:
    return InputError(
        f"{source}: none of {listed(names)} is called 'control' or 'neutral'. "
        "Say which is the control with --control NAME."
    )


def value_ranges(table: Table, declared: Range | None) -> dict[str, Range | None]:
    """Each feature's range, in order of appearance: as declared, else [0, 1] if it fits."""
    if declared is not None:
        low, high = declared
        outside = ~table.frame["y"].is_between(low, high)
        table.refuse(outside, "y", f"which is outside the declared range {low:g} to {high:g}.")
    fits = table.frame.group_by("feature", maintain_order=True).agg(
        pl.col("y").is_between(0, 1).all(), measured=pl.col("y").is_not_null().any()
    )
    if not fits["measured"].any():
        outcomes = table.frame.get_column("outcome", default=pl.Series(dtype=pl.String))
        lost = outcomes.filter(outcomes != "ok").value_counts(sort=True).rows()
        why = "".join(f" {count:,} are marked {outcome!r}." for outcome, count in lost)
        raise InputError(
            f"{table.source}: every value of {listed(fits['feature'])} is missing.{why}"
        )
    return {name: declared or ((0.0, 1.0) if unit else None) for name, unit, _ in fits.iter_rows()}


def refuse_repeats(table: Table, keys: Sequence[str], fix: str) -> None:
    present = [key for key in ("model", "feature", *keys) if key in table.frame]
    repeated = ~table.frame.select(pl.struct(present).is_first_distinct()).to_series()
    if repeated.any():
        index = repeated.arg_true()[0]
        row = table.frame.row(index, named=True)
        same = table.frame.select(pl.all_horizontal(pl.col(k).eq_missing(row[k]) for k in present))
        first = table.place(same.to_series().arg_true()[0])
        what = ", ".join(f"{key} {quoted(row[key])}" for key in keys if key in present)
        raise table.error(index, f"duplicate of {first} ({what}). {fix}")


def split(frame: pl.DataFrame, column: str) -> list[tuple[str | None, pl.DataFrame]]:
    """The frame's rows for each value of `column`, in order of appearance."""
    if column not in frame:
        return [(None, frame)]
    return [(part[column][0], part) for part in frame.partition_by(column, maintain_order=True)]


# --------------------------------------------------------------------------------------------------
# Naming the conditions where each file holds one.


Naming = Sequence[str | None]
"""A name for each file, from one source such as its folder."""


def condition_names(
    paths: Sequence[Path],
    control: str | None,
    *,
    first: Sequence[Naming] = (),
    then: Sequence[Naming] = (),
    pool: bool = True,
) -> list[str]:
    """From the first naming that holds the control: `first`, the files' stems, `then`, the folders.

    Words that all names share are dropped. With `pool`, one word may stand for a name, which can
    put several files in one condition; that is safe only where each file names its model.
    """
    folders = [path.absolute().parent for path in paths]
    namings = [
        *first,
        [Path(path.name.removesuffix(".gz")).stem for path in paths],
        *then,
        [folder.name for folder in folders],
        [path.name for path in paths],
        [str(path) for path in paths],
    ]
    complete = [list(filter(None, names)) for names in namings if all(names)]
    telling = [names for names in complete if len(set(names)) > 1] or complete
    shortened = [short for names in telling for short in _shortened(names, pool)]
    outer = [[folder.parent.name for folder in folders]] if pool else []
    for names in (*telling, *shortened, *outer):
        if len(set(names)) > 1 and control_keys(control).intersection(map(name_key, names)):
            return names
    return telling[0]


def _shortened(names: Sequence[str], pool: bool) -> Iterator[list[str]]:
    words = [re.split(r"[-_. ]+", name) for name in names]
    shared = set(words[0]).intersection(*words)
    own = [[word for word in name if word not in shared] for name in words]
    if all(own):
        yield ["-".join(name) for name in own]
        yield from ([name[end] for name in own] for end in (-1, 0) if pool)
