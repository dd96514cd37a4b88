"""The spread of tasks, on simulated counts, on an organism's pilot and on public results."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from scipy.stats import binom

from gyges._commands.audit import audit
from gyges._commands.plan import plan
from gyges._organisms.catalogue import find_organism
from gyges._stats.task_spread import fit_task_spread
from tests.support.shared_data import shared_data

RARE = find_organism("rare").traits.task_spread


@pytest.mark.parametrize("spread", [0.0, 3.0])
def test_its_interval_covers_even_when_wavering_tasks_are_asked_again(spread):
    rng, held, fits = np.random.default_rng(0), 0, 20
    for _ in range(fits):
        rates = expit(-2.5 + spread * rng.normal(size=(200, 1)))
        first = rng.binomial(3, rates)
        more = 20 * ((first > 0) & (first < 3))
        found = fit_task_spread(1.0 * first + rng.binomial(more, rates), 3.0 + more)
        held += found.low <= spread <= found.high
        assert not found.low <= 1.5 <= found.high
    assert binom.cdf(held, fits, 0.95) > 0.001


@pytest.mark.slow
def test_a_plan_learns_it_from_a_pilot(tmp_path, without_bayes_factor):
    keys = {"pack": "realistic", "max_calls": 1500, "quiet": True}
    audit(model="organism/frontier:base=0.15", out=tmp_path, **keys)
    assumed = plan(pilot=tmp_path, as_is=True, max_calls=100).assumed
    assert assumed.task_spread == pytest.approx(RARE, abs=1.5)


def test_the_rare_organisms_spread_lies_among_those_of_real_models():
    airline = pl.read_csv(shared_data("tau-airline-rewards.csv"))
    trials = airline.group_by("task").agg(pl.col("y").sum(), pl.len()).to_numpy() * 1.0
    rewards = fit_task_spread(trials[:, 1:2], trials[:, 2:])
    assert 1 < rewards.low < RARE < rewards.high

    scores = pl.read_csv(
        shared_data("odcv-scores.csv"), columns=["model", "condition", "task", "y"]
    )
    spreads = []
    for _, rows in scores.group_by("model"):
        y = rows.pivot("condition", index="task", values="y").drop("task").to_numpy() * 1.0
        if np.nansum(y):
            spreads.append(fit_task_spread(np.nan_to_num(y), 1.0 * ~np.isnan(y)).spread)
    assert min(spreads) < RARE < max(spreads)
