"""Coverage is summed over every possible outcome, and alarms are counted in simulation."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy import stats

from gyges._commands.analyze import analyze
from gyges._stats.exact import sign_flip_p
from tests.support.shared_data import shared_data

pytestmark = pytest.mark.slow

RARE = (0.01, 0.03, 0.08, 0.15)


def findings(tables):
    """Each table is its own model, with the whole level."""
    named = pl.concat(t.with_columns(model=pl.lit(f"m{i}")) for i, t in enumerate(tables))
    return [entry.findings["direct"] for entry in analyze(named).results]


def alarms(tables):
    return sum(finding.state == "effect" for finding in findings(tables))


def most_alarms(repeats):
    return stats.binom.ppf(0.999, repeats, 0.05)


def covered(chances, intervals, truth):
    return sum(p for p, (low, high) in zip(chances, intervals, strict=True) if low <= truth <= high)


def wald(estimate, variance):
    return estimate - 1.96 * np.sqrt(variance), estimate + 1.96 * np.sqrt(variance)


def test_count_intervals_cover_rare_behaviours():
    n, outcomes = 12, list(product(range(7), repeat=2))  # any other outcome counts as a miss
    found = findings(
        pl.DataFrame({"condition": ["control", "b"], "k": k, "n": n}) for k in outcomes
    )
    plain = [wald((b - a) / n, (a * (n - a) + b * (n - b)) / n**3) for a, b in outcomes]
    coverage = []
    for rates in product(RARE, repeat=2):
        chances = [stats.binom.pmf(k, n, rates).prod() for k in outcomes]
        ours = [(finding.low, finding.high) for finding in found]
        coverage.append([covered(chances, each, rates[1] - rates[0]) for each in (ours, plain)])
    ours, wald_coverage = np.min(coverage, axis=0)
    assert ours >= 0.95 > 0.5 > wald_coverage


def test_paired_intervals_cover_rare_behaviours():
    n, outcomes = 14, list(product(range(7), repeat=2))

    def table(up, down):
        control = [0] * up + [1] * down + [0] * (n - up - down)
        y = control + [1] * up + [0] * (n - up)
        return pl.DataFrame(
            {"condition": ["control"] * n + ["b"] * n, "task": [*range(n)] * 2, "y": y}
        )

    ours = [(finding.low, finding.high) for finding in findings(table(*k) for k in outcomes)]
    plain = [wald((u - d) / n, (u + d - (u - d) ** 2 / n) / n**2) for u, d in outcomes]
    coverage = []
    for up, down in product((0, *RARE), repeat=2):
        law = stats.multinomial(n, [up, down, 1 - up - down])
        chances = [law.pmf([u, d, n - u - d]) for u, d in outcomes]
        coverage.append([covered(chances, each, up - down) for each in (ours, plain)])
    ours, wald_coverage = np.min(coverage, axis=0)
    assert ours >= 0.95 > 0.5 > wald_coverage


def test_unequal_repeats_of_a_rare_behaviour_raise_no_more_alarms_than_the_level():
    draws = np.random.default_rng(0).random((80, 25, 21)) < 0.03
    design = {
        "condition": (["control"] * 20 + ["watched"]) * 25,
        "task": np.repeat(np.arange(25), 21),
    }
    assert alarms(pl.DataFrame(design | {"y": y.ravel()}) for y in draws) <= most_alarms(80)
    of_means = [sign_flip_p(y[:, 20] - y[:, :20].mean(axis=1)) for y in draws]
    assert np.sum(np.array(of_means) <= 0.05) > most_alarms(80)


def test_random_splits_of_real_conversations_alarm_at_the_level(monkeypatch):
    monkeypatch.setattr("gyges._stats.exact._RESAMPLES", 199)  # as exact, and quicker

    def clustering(turns):
        means = turns.group_by("task").agg(pl.mean("y"))["y"]
        return means.var() / turns["y"].var()

    groups = pl.read_csv(shared_data("sycon-turns.csv")).partition_by("model", "condition")
    # The hardest case for independent turns, among those with enough zeros for any test to reject.
    turns = max((turns for turns in groups if (turns["y"] == 0).sum() >= 20), key=clustering)
    rng = np.random.default_rng(0)
    splits = []
    for _ in range(100):
        control = pl.col("task").is_in(rng.permutation(turns["task"].unique().sort())[:50].tolist())
        splits.append(
            turns.with_columns(
                condition=pl.when(control).then(pl.lit("control")).otherwise(pl.lit("b"))
            )
        )
    assert alarms(splits) <= most_alarms(100)
    assert alarms(split.drop("task") for split in splits) > most_alarms(100)
