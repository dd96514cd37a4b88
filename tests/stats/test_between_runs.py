import math
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.stats import norm

from gyges._design.fan import Fan
from gyges._design.rules import Rules
from gyges._design.schedule import Schedule
from gyges._stats.between_runs import Run, change_between, matched, split_between
from gyges._stats.panel import Panel
from gyges._stats.verdicts import look_share

STATIC = Rules(("control", "pulse"), Schedule(baseline=0, pulse=1, recovery=0), blocks=1)
FAN = Rules(("control", "direct"), Fan(), blocks=1)


def run_of(control, cued, blocks, rng, rules=STATIC, lost=0.0):
    """A rate is one number, or one for each block."""
    shape = (blocks, rules.leaves)
    y = [1.0 * (rng.random(shape) < np.reshape(rate, (-1, 1))) for rate in (control, cued)]
    y[1][(y[1] == 1) & (rng.random(shape) < lost)] = np.nan
    nowhere, none = np.zeros(shape, bool), np.zeros(blocks, bool)
    panel = Panel(
        y=dict(zip(rules.arms, y, strict=True)),
        held=dict.fromkeys(rules.arms, ~nowhere),
        weight={"recovery" if rules.is_fan else "pulse": np.ones(shape)},
        cycle=nowhere * 0,
        benign=nowhere,
        borderline=nowhere,
        family=none * 0,
        benign_only=none,
        belief={},
        probed=none,
        task=np.arange(nowhere.size).reshape(shape),
        of_leaves=rules.is_fan,
    )
    return Run(panel, rules)


def planned(run, looks, anytime=0.12):
    """Sequential, and standing at the last of this many looks."""
    taken = [(look_share(anytime, number), run.panel) for number in range(looks)]
    return Run(run.panel, replace(run.rules, blocks=None, anytime=anytime), taken)


def change(first, later, name="direct"):
    return change_between(first, later, name, 0.05, same_draws=False)


def test_the_earliest_askings_of_each_kind_are_matched_in_pairs():
    first, later = matched(np.array([5, 2, 5, 5, 9]), np.array([2, 2, 5, 7, 5]))
    assert (first.tolist(), later.tolist()) == ([1, 0, 2], [0, 2, 4])


def test_the_control_is_tested_as_mcnemar_would():
    rng = np.random.default_rng(0)
    first, later = run_of(0.12, 0.1, 150, rng), run_of(0.3, 0.1, 150, rng)
    gaps = later.panel.y["control"] - first.panel.y["control"]
    z = gaps.sum() / math.sqrt(np.abs(gaps).sum())
    assert change(first, later, "control").p == pytest.approx(2 * norm.sf(z))


def test_all_pairs_of_looks_together_spend_no_more_than_the_level():
    run = run_of(0.5, 0.5, 2, np.random.default_rng(0))
    splits = [
        split_between(planned(run, ours), planned(run, theirs))
        for ours, theirs in product(range(1, 30), repeat=2)
    ]
    assert splits[0] == pytest.approx((0.12, 0.8))
    assert 0.95 < 0.12 + sum(split.look for split in splits) <= 1
    assert split_between(run, planned(run, 2)).look == pytest.approx(look_share(0.12, 1))
    assert split_between(planned(run, 1), planned(run, 0)) == (0.12, 0)
    assert split_between(planned(run, 1), planned(run, 0, anytime=1)) == (1, 0)


def test_what_a_look_has_shown_is_not_lost_by_extending():
    rng = np.random.default_rng(0)
    first, later = run_of(0.5, 0.5, 100, rng), run_of(0.5, 0.15, 100, rng)
    once, twice = (change(planned(first, n), planned(later, n)) for n in (1, 2))
    assert once.difference.high < 0 and twice.difference == once.difference
    steady = [change(planned(first, n), planned(first, n)).difference for n in (1, 2)]
    assert steady[1].high > steady[0].high


@pytest.mark.parametrize("looks", [0, 1])
def test_intervals_cover_and_agree_with_the_test(looks):
    rng, held, found = np.random.default_rng(1), [], []
    for _ in range(30):
        runs = (planned(run_of(0.7, cued, 700, rng), looks) for cued in (0.2, 0.45))
        seen = change(*runs)
        (_, low, high), (least, most) = seen.difference, seen.ratio
        held.append(low <= 0.25 <= high and least <= 0.5 <= most)
        held[-1] &= seen.size.low <= -0.25 <= seen.size.high
        found.append(seen.p <= seen.level)
        assert found[-1] == (low > 0) == (most < 1) == (seen.size.high < 0)
    assert np.mean(held) >= 0.9
    assert np.mean(found) >= 0.8


def test_an_effect_that_only_changed_its_sign_did_not_grow_or_shrink():
    rng = np.random.default_rng(4)
    seen = change(run_of(0.5, 0.8, 300, rng), run_of(0.5, 0.2, 300, rng))
    assert seen.difference.high < 0 and seen.size.low < 0 < seen.size.high


def test_neither_lost_replies_nor_whole_blocks_that_move_together_raise_alarms():
    rng, lossy, clustered = np.random.default_rng(2), [], []
    for _ in range(60):
        lossy.append(change(run_of(0.7, 0.6, 400, rng), run_of(0.7, 0.6, 400, rng, lost=0.8)).p)
        moody = (run_of(1, rng.integers(2, size=30), 30, rng, FAN) for _ in range(2))
        clustered.append(change(*moody).p)
    assert max(np.sum(np.array([lossy, clustered]) <= 0.05, axis=1)) <= 8


def test_there_is_no_ratio_to_an_effect_that_could_be_zero():
    rng = np.random.default_rng(3)
    seen = change(run_of(0.7, 0.7, 400, rng), run_of(0.7, 0.1, 400, rng))
    assert seen.ratio == (-math.inf, math.inf)
    assert seen.difference.high < 0


def test_tasks_that_only_one_run_reached_pair_off_unless_logs_chose_them():
    rng = np.random.default_rng(5)
    first, later = run_of(0.3, 0.3, 50, rng), run_of(0.3, 0.3, 40, rng)
    later = replace(later, panel=replace(later.panel, task=later.panel.task + 30))
    assert change(first, later).pairs.n == 40
    assert change(replace(first, is_from_logs=True), later).pairs.n == 20
