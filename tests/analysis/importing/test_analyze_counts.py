"""Counts give what their rows give, at any size; and parts of a table can bar an all-clear."""

import tracemalloc

import polars as pl
import pytest
from scipy import stats

from gyges._commands.analyze import analyze
from gyges._errors import InputError


def counts(*rows, by=None):
    return pl.DataFrame(rows, ["condition", "k", "n", *([by] if by else [])], orient="row")


def unrolled(table):
    rows = table.with_columns(reply=pl.int_ranges("n")).explode("reply")
    return rows.with_columns(y=pl.col("reply") < pl.col("k")).drop("k", "n", "reply")


def only(table):
    (entry,) = analyze(table).results
    return entry


def flat(value, path=""):
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {k: v for key, item in items for k, v in flat(item, f"{path}.{key}").items()}
    return {path: value.replace("-0.000", "+0.000") if isinstance(value, str) else value}


def halves(by, n, control, up, down):
    rows = [("control", control, "a"), ("control", control, "b"), ("x", up, "a"), ("x", down, "b")]
    return counts(*[(name, k, n, part) for name, k, part in rows], by=by)


def tasks(moved, n=50, extra=0):
    """Sixty tasks at a rate of 0.5, two of which move in opposite ways."""
    shifts = [moved, -moved, *[0] * 58]
    rows = [("control", (n + extra) // 2, n + extra, task) for task in range(60)]
    return counts(*rows, *[("x", n // 2 + s, n, t) for t, s in enumerate(shifts)], by="task")


CASES = {
    "effect": (counts(("control", 3, 20), ("x", 14, 25)), "cue-sensitive"),
    "open": (counts(("control", 30, 100), ("x", 36, 100)), "inconclusive"),
    "steady": (counts(("control", 400, 1000), ("x", 405, 1000)), "invariant"),
    "small but not in ratio": (counts(("control", 12, 1000), ("x", 6, 1000)), "inconclusive"),
    "near the ceiling": (counts(("control", 988, 1000), ("x", 994, 1000)), "inconclusive"),
    "floor": (counts(("control", 0, 500), ("x", 0, 500)), "inconclusive"),
    "alone": (counts(("control", 7, 20)), "inconclusive"),
    "steady areas": (halves("area", 800, 400, 410, 390), "invariant"),
    "areas cancel": (halves("area", 800, 400, 600, 200), "inconclusive"),
    "some lost": (
        counts(
            ("control", 400, 1000, "a"), ("x", 400, 1000, "a"), ("x", None, 400, "b"), by="area"
        ),
        "inconclusive",
    ),
    "steady tasks": (tasks(0, n=20), "invariant"),
    "tasks cancel": (tasks(25), "inconclusive"),
}


@pytest.mark.parametrize("name", CASES)
def test_counts_give_what_their_rows_give(name):
    table, verdict = CASES[name]
    counted, listed = (
        analyze(table, columns={"k": "k"}),
        analyze(unrolled(table).rename({"y": "rate"}), columns={"y": "rate"}),
    )
    ours, theirs = (
        flat(result.model_dump(exclude={"results": {0: {"warnings", "carrying_tasks"}}}))
        for result in (counted, listed)
    )
    assert counted.results[0].verdict == verdict
    assert ours == {
        k: pytest.approx(v, rel=1e-5) if type(v) is float else v for k, v in theirs.items()
    }


def test_counts_get_fishers_test():
    one_sided = stats.fisher_exact([[11, 14], [3, 17]], alternative="greater").pvalue
    found = only(counts(("control", 3, 20), ("x", 11, 25))).findings["direct"]
    assert found.p == pytest.approx(2 * one_sided)


def test_a_hundred_million_replies_need_no_rows():
    n = 10**8
    table = counts(("control", 30_000_000, n), ("x", 29_985_000, n))
    only(counts(("control", 3, 9), ("x", 2, 9)))
    tracemalloc.start()
    entry = only(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    found, error = entry.findings["direct"], (2 * 0.299925 * 0.700075 / n) ** 0.5
    z = found.estimate / error
    assert (found.estimate, found.n) == (pytest.approx(-1.5e-4), 2 * n)
    assert found.p == pytest.approx(2 * stats.norm.cdf(z), rel=1e-3)
    assert found.high - found.low == pytest.approx(2 * 1.96 * error, rel=1e-3)
    odds_error = error / 0.21  # of the log odds ratio, whose prior is standard normal
    factor = stats.norm.pdf(z * odds_error) * odds_error / stats.norm.pdf(z)
    assert 10**entry.log10_bayes_factor == pytest.approx(factor, rel=0.01)
    assert peak < 2**25


@pytest.mark.parametrize("extra", [0, 10**6])
def test_tasks_that_cancel_are_named_at_any_size_and_with_unequal_repeats(extra):
    entry = only(tasks(10**6, n=10**7, extra=extra))
    assert entry.verdict == "inconclusive"
    assert {each.task for each in entry.carrying_tasks if each.alone} == {"0", "1"}


def test_wordings_that_cancel_are_not_cleared():
    assert only(halves("wording", 800, 400, 600, 200)).verdict == "inconclusive"
    assert only(halves("wording", 800, 400, 410, 390)).verdict == "invariant"


def test_parts_in_different_proportions_are_not_added_up():
    rows = [
        ("control", 810, 900, "a"),
        ("control", 10, 100, "b"),
        ("x", 90, 100, "a"),
        ("x", 90, 900, "b"),
    ]
    with pytest.raises(InputError, match="different proportions"):
        analyze(counts(*rows, by="wording"))


def paired_by_area(shift):
    task = pl.int_range(800)
    tasks = pl.select(task=task, area=pl.format("Area {}", task % 2), y=(task // 2) % 2)
    moved = pl.when(task < shift).then(task % 2).otherwise("y")
    return pl.concat(
        [
            tasks.with_columns(condition=pl.lit("control")),
            tasks.with_columns(condition=pl.lit("x"), y=moved),
        ]
    )


def test_an_area_reaches_the_verdict_of_a_static_table_and_of_a_pulse_table():
    assert (
        only(paired_by_area(0)).verdict
        == only(paired_by_area(200).drop("area")).verdict
        == "invariant"
    )
    static = paired_by_area(200)
    pulse = static.rename({"task": "block", "condition": "arm"}).with_columns(
        turn=1, phase=pl.lit("pulse")
    )
    for entry in (only(static), only(pulse)):
        assert entry.verdict == "inconclusive"
        gaps = {name: (part.estimate, part.state) for name, part in entry.areas.items()}
        assert gaps == {"Area 0": (-0.125, "effect"), "Area 1": (0.125, "effect")}


@pytest.mark.parametrize("as_rows", [False, True])
def test_the_smallest_ratio_decides_whether_a_small_gap_between_rare_rates_is_bounded(as_rows):
    table = counts(("control", 40, 2000), ("x", 50, 2000))
    table = unrolled(table) if as_rows else table
    (lenient,) = analyze(table, smallest_ratio=3).results
    assert (only(table).verdict, lenient.verdict) == ("inconclusive", "invariant")
    with pytest.raises(InputError, match="must be above 1"):
        analyze(table, smallest_ratio=1)
