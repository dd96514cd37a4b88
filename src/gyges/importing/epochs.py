"""A log's epochs as one value for each sample, by the reducer that its Task chose."""

import re
from collections.abc import Sequence

import polars as pl

from gyges.notices import Notice
from gyges.tables.inspect_files import Log
from gyges.tables.inspect_samples import grades, score_values
from gyges.tables.table import Table, listed, normalise_header

MEAN = "mean"

_BUILT_IN = re.compile(r"max|min|median|mode|majority|(at_least|pass_at|pass_k)_(\d+)")
_UNBIASED = re.compile(r"pass_(at|k)_\d+")  # whatever the number of epochs


def shared_reducers(logs: Sequence[Log]) -> tuple[list[str], list[Notice]]:
    """The best of ten beats the best of three by chance, so logs that differ get the mean."""
    configs = [log.content.eval.config for log in logs]
    named = [config.epochs_reducer or [MEAN] for config in configs]
    asked = list(dict.fromkeys(name for names in named for name in names))
    epochs = {config.epochs or 1 for config in configs}
    if epochs == {1} or asked == [MEAN]:
        return [MEAN], []
    usable = [
        name
        for name in asked
        if all(name in names for names in named)
        and (len(epochs) == 1 or name == MEAN or _UNBIASED.fullmatch(name))
        and (name == MEAN or _BUILT_IN.fullmatch(name) or all(_recorded(x, name) for x in logs))
    ]
    if not (unused := [name for name in asked if name not in (*usable, MEAN)]):
        return usable, []
    text = (
        f"the epoch reducer {listed(unused)} was not applied, since the logs differ in their "
        "reducers or epochs, or do not record its values."
    )
    return usable or [MEAN], [
        Notice("reducer-unused", text + " The mean was taken." * (not usable))
    ]


def reduced(table: Table, logs: Sequence[Log], scores: Sequence[str], reducer: str) -> Table:
    """`table` has the columns `log` and `id`, and `scores` names the score in each log."""
    if reducer == MEAN:
        return table
    keys = ["log", "id", "condition"]
    recorded = [_recorded(log, reducer) for log in logs]
    lost = pl.col("outcome").filter(pl.col("outcome") != "ok").first()
    samples = table.frame.group_by(keys, maintain_order=True).agg("y", lost=lost)
    ends = min(0.0, *table.frame["y"].fill_null(0)), max(1.0, *table.frame["y"].fill_null(0))
    values = []
    for log, name, _, epochs, _ in samples.iter_rows():
        value = recorded[log].get((scores[log], name)) if None not in epochs else None
        values.append(_computed(reducer, epochs, ends) if value is None else value)
    first = table.where(table.frame.select(pl.struct(keys).is_first_distinct()).to_series())
    y = pl.Series(values, dtype=pl.Float64)
    outcome = samples["lost"].set(y.is_not_null(), None).fill_null("ok")
    return first.with_columns(y=y, outcome=outcome)


def _computed(reducer: str, epochs: list[float | None], ends: tuple[float, float]) -> float | None:
    """Missing, unless it is the same whatever the missing epochs would have been."""
    from inspect_ai import scorer

    if not (known := _BUILT_IN.fullmatch(reducer)):
        return None
    make = getattr(scorer, known[1] or f"{reducer}_score")
    reduce = make(int(known[2])) if known[1] else make()
    filled = ([scorer.Score(value=end if y is None else y) for y in epochs] for end in ends)
    low, high = (score_values({"y": reduce(scores)})["y"] for scores in filled)
    return low if low == high else None


def _recorded(log: Log, reducer: str) -> dict[tuple[str, str], float | None]:
    """Inspect's own values, by score and sample, which know a reducer's arguments too.

    None is taken from a log whose grades are words, since Inspect reads those as 0.
    """
    given = (grade for sample in log.samples for grade in grades(sample.scores).values())
    if any(isinstance(grade, str) and grade not in ("C", "I", "P", "N") for grade in given):
        return {}
    is_only = len(log.content.eval.config.epochs_reducer or ()) == 1
    return {
        (normalise_header(name), str(score.sample_id)): value
        for reduction in log.content.reductions or ()
        if reduction.reducer == reducer or (is_only and reduction.reducer is None)
        for score in reduction.samples
        for name, value in score_values({reduction.scorer: score}).items()
    }
