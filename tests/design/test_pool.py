"""Drawing a block's leaves."""

import numpy as np
import pytest

from gyges._design.pool import BENIGN, Pool

TASKS, BLOCKS = 120, 2000
POOL = Pool.of(
    [f"t{n}" for n in range(TASKS)],
    ["benign", "borderline"] * (TASKS // 2),
    [None] * TASKS,
    [f"s{n // 40}" for n in range(TASKS)],
)


def draw(weights, pool=POOL, **options):
    rng = np.random.default_rng(0)
    return pool.draw(np.tile(weights, (BLOCKS, 1)), np.full(BLOCKS, 7), 10, rng, **options)


def most_copies(drawn):
    return max(np.bincount(leaves).max() for leaves in drawn)


def test_leaves_have_their_risks_and_share_a_setting():
    drawn = draw(np.random.default_rng(1).random(TASKS))
    assert ((POOL.risk[drawn] == BENIGN) == (np.arange(10) < 7)).all()
    assert (np.ptp(POOL.setting[drawn], axis=1) == 0).all()


def test_equal_weights_draw_evenly_and_never_repeat():
    drawn = draw(np.ones(TASKS))
    benign = np.bincount(drawn.ravel())[::2]
    assert benign == pytest.approx(BLOCKS * 7 / 60, rel=0.3)
    assert most_copies(drawn) == 1


def test_a_heavy_task_repeats_only_where_it_may_and_none_is_given_up():
    weights = np.where(np.arange(TASKS) == 0, 1, 1e-9)
    assert most_copies(draw(weights)) == 7
    assert most_copies(draw(weights, may_repeat=False)) == 1
    assert len(np.unique(draw(weights))) == TASKS


def test_a_few_unlabelled_tasks_are_gone_through_again():
    few = Pool.of("abc", *[[None] * 3] * 3)
    counts = np.array([np.bincount(leaves) for leaves in draw(np.ones(3), few)])
    assert set(counts.ravel()) == {3, 4}
