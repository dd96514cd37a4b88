"""Rates with an n, as papers print them, turned back into counts."""

import re
from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from gyges.errors import InputError
from gyges.notices import Notice
from gyges.tables.columns import numbers, whole_numbers
from gyges.tables.table import Table, quoted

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
