"""Each test and interval, against enumeration, a peer, a closed form or a simulated error rate."""

import itertools

import numpy as np
import pytest
from scipy import optimize, stats

from gyges._stats import evidence
from gyges._stats.evidence import ANYTIME, FIXED, Group, Pairs, Sample, Split, Sums
from gyges._stats.verdicts import anytime_share, look_share

RATE = evidence.Testing(reach=1.0, margin=0.1, ratio=1.5)


def sample(cued, control, split=FIXED, test=RATE, forks=True):
    gap, reference = (
        np.reshape(y, (1, -1, 1)) * 1.0 for y in (np.subtract(cued, control), control)
    )
    pairs = Pairs(gap, reference, gap if forks else None)
    return Sample(test, split, evidence.tallies_by_block(pairs, test).sum(axis=1), pairs)


def counted(up, down, both, neither, **options):
    cued, control = np.repeat([[1, 0, 1, 0], [0, 1, 1, 0]], [up, down, both, neither], axis=1)
    return sample(cued, control, **options)


def most_errors(trials, rate=0.05):
    return stats.binom.ppf(0.999, trials, rate)


@pytest.mark.parametrize(("up", "down", "n"), [(3, 14, 60), (0, 5, 30), (0, 0, 40), (9, 9, 25)])
def test_on_zeros_and_ones_the_limits_are_tangos(up, down, n):
    """Here the constrained likelihood is maximised by search, and not by his closed form."""

    def score(gap):
        def misfit(q):
            return -stats.multinomial.logpmf(
                [up, down, n - up - down], n, [q + gap, q, 1 - 2 * q - gap]
            )

        ends = (max(0, -gap) + 1e-12, (1 - gap) / 2 - 1e-12)
        q = optimize.minimize_scalar(misfit, bounds=ends, options={"xatol": 1e-11}).x
        return (up - down - n * gap) / np.sqrt(n * (2 * q + gap * (1 - gap)))

    low, high = counted(up, down, 0, n - up - down).limits(0.05)
    assert (score(low), score(high)) == pytest.approx((1.96, -1.96), abs=2e-3)


@pytest.mark.parametrize(("up", "down"), [(0.08, 0.26), (0.2, 0.2), (0.01, 0.06)])
def test_coverage_by_enumeration(up, down):
    n, held = 40, 0.0
    for ups, downs in itertools.product(range(21), repeat=2):
        chance = stats.multinomial.pmf([ups, downs, n - ups - downs], n, [up, down, 1 - up - down])
        if chance > 1e-4:
            low, high = counted(ups, downs, 0, n - ups - downs).limits(0.05)
            held += chance * (low <= up - down <= high)
    assert 0.935 < held < 0.99


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.normal(-0.05, 0.15, n).clip(-1, 1),
        lambda rng, n: rng.normal(0, 0.01, n) - 0.9 * (rng.random(n) < 0.05 / 0.9),
    ],
    ids=["normal", "a rare large gap"],
)
def test_graded_gaps_are_covered(draw):
    rng = np.random.default_rng(0)
    limits = np.array([sample(draw(rng, 40), np.zeros(40)).limits(0.05) for _ in range(300)])
    assert np.sum((limits[:, 0] > -0.05) | (limits[:, 1] < -0.05)) <= most_errors(300)


def test_students_interval_would_miss_that_rare_gap():
    rng = np.random.default_rng(0)
    gaps = rng.normal(0, 0.01, (300, 40)) - 0.9 * (rng.random((300, 40)) < 0.05 / 0.9)
    assert np.sum(stats.ttest_1samp(gaps, -0.05, axis=1).pvalue < 0.05) > most_errors(300)


@pytest.mark.parametrize("split", [FIXED, ANYTIME, Split(0.12, 0.8)])
@pytest.mark.parametrize("test", [RATE, evidence.Testing(None, 0.1)])
def test_the_interval_leaves_out_zero_exactly_when_zero_is_rejected(split, test):
    rng = np.random.default_rng(0)
    effects = 0
    for _ in range(60):
        n, rates = rng.integers(2, 150), rng.random((2, 1))
        found = sample(*rng.binomial(rng.choice([1, 4]), rates, (2, n)) / 4, split, test)
        low, high = found.limits(0.05)
        up, down = found.tails().zero[:, 0] <= 0.025
        assert (low > 0, high < 0) == (up, down)
        assert low <= found.mean <= high
        if test.ratio:
            least, most = found.ratio_limits((low, high))
            assert (least > 1, most < 1) == (up, down)
        effects += up or down
    assert 10 < effects < 55


@pytest.mark.parametrize("forks", [True, False])
def test_the_bets_are_fair_by_enumeration(forks):
    """Over every sequence of six gaps whose means differ and average zero."""
    means, spread, total = [0.3, -0.1, -0.2, 0.1, 0.1, -0.2], 0.5, 0.0
    for gaps in itertools.product((1, 0, -1), repeat=6):
        chances = [
            (spread + x * m) / 2 if x else 1 - spread for x, m in zip(gaps, means, strict=True)
        ]
        found = sample(gaps, np.zeros(6), ANYTIME, forks=forks)
        total += np.prod(chances) / found.tails().zero[0, 0]
    assert 0.9 < total <= 1


def test_the_bets_hold_at_any_stop_and_the_score_test_does_not():
    rng = np.random.default_rng(0)
    cued, control = 1.0 * (rng.random((2, 1, 400, 300, 1)) < 0.3)
    path = evidence.tallies_by_block(Pairs(cued - control, control, cued - control), RATE).cumsum(
        axis=2
    )

    def alarms(split):
        return (evidence.tails(path, RATE, split).zero <= 0.025).any(axis=(0, 2)).sum()

    assert alarms(ANYTIME) <= most_errors(400) < alarms(FIXED)


@pytest.mark.parametrize("split", [FIXED, ANYTIME])
@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("rates", [(0.1, 0.15), (0.15, 0.1), (0.9, 0.85), (0.85, 0.9)])
def test_a_ratio_at_the_margin_is_seldom_called_within_it(rates, nested, split):
    chances = np.random.default_rng(0).random((2, 1, 1000, 1, 200))
    cued, control = 1.0 * (chances[[0, 1 - nested]] < np.reshape(rates, (2, 1, 1, 1, 1)))
    tally = evidence.tallies_by_block(Pairs(cued - control, control), RATE)[:, :, 0]
    assert np.sum(evidence.tails(tally, RATE, split).within_ratio <= 0.05) <= most_errors(1000)


def test_with_no_event_under_the_cue_the_ratio_has_the_score_limit_of_a_poisson_count():
    found = counted(0, 12, 0, 100)
    assert found.ratio_limits(found.limits(0.05)) == pytest.approx((0, 1.96**2 / 12), rel=1e-3)


def test_leaves_that_lean_together_raise_no_alarm_only_if_blocks_are_allowed_for():
    rng = np.random.default_rng(0)
    rates = rng.choice([0.15, 0.85], (2, 1, 1000, 12, 1))
    cued, control = 1.0 * (rng.random((2, 1, 1000, 12, 10)) < rates)
    tally = evidence.sums_by_block(Pairs(cued - control, control)).sum(axis=2)

    def alarms(by_block):
        test = evidence.Testing(1.0, 0.1, by_block=by_block)
        return (evidence.tails(tally, test, FIXED).zero <= 0.025).any(axis=0).sum()

    assert alarms(True) <= most_errors(1000) < alarms(False)


def test_groups_of_equal_size_give_the_mean_square_over_all_pairings():
    cued, control = np.array([[1, 1, 0, 0], [1, 0, 0, 0]]), np.array([[1, 1, 1, 0], [0, 0, 0, 0]])
    groups = [
        Group(sign, np.full((1, 2), 4.0), y.mean(axis=1)[None], y.var(axis=1)[None])
        for sign, y in ((1, cued), (-1, control))
    ]
    sums, gaps = (
        Sums.of(evidence.sums_of_groups(groups, 1.0)[0]),
        cued[:, :, None] - control[:, None],
    )
    assert (sums.n, sums.gap) == pytest.approx((8, 8 * gaps.mean()))
    assert 8 * (gaps**2).mean() <= sums.square <= 8 * (gaps**2).mean() * 1.15


@pytest.mark.parametrize(("k", "n"), [(0, 20), (3, 20), (20, 20), (407, 2025)])
def test_one_arms_limits_are_clopper_and_pearsons(k, n):
    limits = evidence.mean_limits(n, k / n, k / n * (1 - k / n), (0, 1), 0.05)
    assert limits == pytest.approx(stats.binomtest(k, n).proportion_ci(), abs=1e-9)


def test_without_a_range_one_arms_limits_are_students():
    values = np.random.default_rng(0).normal(3, 2, 15)
    peer = stats.ttest_1samp(values, 0)
    assert evidence.mean_interval(values, None, 0.05) == pytest.approx(peer.confidence_interval())
    assert evidence.student_p(values) == pytest.approx(peer.pvalue)


def test_many_small_gaps_show_no_effect_against_their_mean():
    found = sample([1.0] * 188 + [0.0] * 12, [0.95] * 200, ANYTIME)
    low, high = found.limits(0.05)
    assert low < found.mean < 0 < high
    assert found.tails().zero.min() > 0.025


@pytest.mark.parametrize(("usual", "rare", "chance"), [(1, 0, 0.9), (0.2, -0.5, 0.9)])
def test_the_nearer_limit_holds_for_lopsided_gaps(usual, rare, chance):
    """Exactly, over the counts of the usual gap in 100 pairs."""
    truth, control = chance * usual + (1 - chance) * rare, np.full(100, -rare)

    def misses(k):
        gaps = np.repeat([usual, rare], [k, 100 - k])
        return sample(control + gaps, control, Split(0.12, 0.8)).limits(0.05)[0] > truth

    assert sum(stats.binom.pmf(k, 100, chance) * misses(k) for k in range(80, 101)) <= 0.025


def test_a_small_fans_shares_add_up_however_often_it_is_extended():
    bets = anytime_share(budget_will_settle=False)
    added_late = 0.07 + 0.03  # the weights of persistence and strong_dose
    assert bets * (1 + added_late) + sum(look_share(bets, k) for k in range(100)) <= 1
