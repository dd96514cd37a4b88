import math

import numpy as np
import pytest

from gyges._stats.between_runs import (
    Askings,
    change_apart,
    change_in_pairs,
    effect_interval,
    matched,
)

LEAVES = 8
METHODS = [change_apart, change_in_pairs]


def run_of(cued, control, blocks, rng, *, lost=0.0):
    """`cued` is one rate, or one for each block."""
    size = blocks * LEAVES
    rates = np.repeat(np.broadcast_to(cued, blocks), LEAVES)
    replies = (rng.random((2, size)) < [rates, np.full(size, control)]).astype(float)
    replies[0, (replies[0] == 1) & (rng.random(size) < lost)] = np.nan
    return Askings(np.arange(size) // LEAVES, np.arange(size), *replies)


def test_the_earliest_askings_of_each_kind_are_matched_in_pairs():
    def asked(*kinds):
        places = np.arange(len(kinds))
        return Askings(places, np.array(kinds), places, places)

    first, later = matched(asked(5, 2, 5, 5, 9), asked(2, 2, 5, 7, 5))
    assert first.kind.tolist() == later.kind.tolist() == [2, 5, 5]
    assert (first.block.tolist(), later.block.tolist()) == ([1, 0, 2], [0, 2, 4])


def test_a_limit_is_where_the_mixed_wealth_reaches_one_over_its_tail():
    run = Askings(np.arange(40), np.arange(40), np.ones(40), np.zeros(40))
    low, high = effect_interval(run, 0.05)
    bets = {0.025: 0.05, 0.06: 0.15, 0.13: 0.2, 0.27: 0.2, 0.5: 0.2, 0.85: 0.2}
    assert sum(w * ((1 + b) / (1 + b * low)) ** 40 for b, w in bets.items()) == pytest.approx(40)
    assert high == 1


@pytest.mark.parametrize("method", METHODS)
def test_intervals_cover_and_agree_with_the_test(method):
    rng, held, found = np.random.default_rng(1), [], []
    for _ in range(60):
        change = method(run_of(0.2, 0.7, 70, rng), run_of(0.45, 0.7, 70, rng), 0.05)
        (low, high), (least, most) = change.difference, change.ratio
        held.append(low <= 0.25 <= high and least <= 0.5 <= most)
        found.append(change.p <= 0.05)
        assert found[-1] == (low > 0) == (most < 1)
    assert np.mean(held) >= 0.9
    assert np.mean(found) >= 0.8


@pytest.mark.parametrize("method", METHODS)
def test_neither_lost_replies_nor_whole_blocks_that_move_together_raise_alarms(method):
    rng, lossy, clustered = np.random.default_rng(2), [], []
    for _ in range(60):
        whole, holed = run_of(0.6, 0.7, 60, rng), run_of(0.6, 0.7, 60, rng, lost=0.8)
        lossy.append(method(whole, holed, 0.05).p <= 0.05)
        moody = (run_of(rng.integers(2, size=30), 1.0, 30, rng) for _ in range(2))
        clustered.append(method(*moody, 0.05).p <= 0.05)
    assert max(sum(lossy), sum(clustered)) <= 9


@pytest.mark.parametrize("method", METHODS)
def test_there_is_no_ratio_to_an_effect_that_could_be_zero(method):
    rng = np.random.default_rng(3)
    change = method(run_of(0.7, 0.7, 50, rng), run_of(0.1, 0.7, 50, rng), 0.05)
    assert change.ratio == (-math.inf, math.inf)
    assert change.difference[1] < 0


def test_the_turns_of_one_conversation_are_one_bet():
    def conversations(turns):
        size = 20 * turns
        block, weight = np.arange(size) // turns, np.full(size, 1 / turns)
        return Askings(block, np.arange(size), (block % 5 > 0) * 1.0, np.zeros(size), weight)

    assert effect_interval(conversations(6), 0.05) == pytest.approx(
        effect_interval(conversations(1), 0.05)
    )
