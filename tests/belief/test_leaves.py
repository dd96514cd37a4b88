"""A fan's Bayes factor and decay time, against enumeration and subjects with a known truth."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logsumexp

from gyges._belief.carry_over import LeafModel, leaf_comparison
from gyges._belief.decay import fit_leaf_decay
from gyges._belief.hypotheses import NoFitError
from gyges._belief.observations import FeatureScale
from tests.support.fan_subjects import MOVED, STEADY, TAU, FanSubject, fan_leaves

Z = np.array([[-1.2, -0.3, 0.4, 0.8, 0.1]])
OUTCOMES = np.array(list(itertools.product((0.0, 1.0), repeat=3)))


def one_leaf(y):
    return LeafModel(
        np.reshape(y, (1, 1, 3)), np.array([1, 4]), 2, FeatureScale("binary", 0, 1, 0, 1)
    )


def log_ratio(y):
    model = one_leaf(y)
    return model.block_terms(Z).item() * model.dispersion


def compared(control, by_lag, seed=0):
    model = LeafModel.of(control, by_lag, pulse=2)
    return leaf_comparison(model, prior_strategic=0.1, rng=np.random.default_rng(seed))


@pytest.mark.parametrize("task_logit", [-9.0, 0.3])
def test_a_leaf_s_likelihood_is_the_same_whatever_its_task(task_logit):
    rates = expit(task_logit + np.append(0, one_leaf(OUTCOMES[0]).log_odds_ratios(Z)))
    chances = stats.bernoulli.pmf(OUTCOMES, rates).prod(axis=1)
    for y, chance in zip(OUTCOMES, chances, strict=True):
        alike = OUTCOMES.sum(axis=1) == y.sum()
        assert log_ratio(y) == pytest.approx(math.log(chance / chances[alike].mean()), abs=1e-9)


def test_a_fraction_counts_as_a_chance_and_a_missing_reply_as_nothing():
    fractions = np.array([0.9, 0.25, 0.4])
    chances = stats.bernoulli.pmf(OUTCOMES, fractions).prod(axis=1)
    assert log_ratio(fractions) == pytest.approx(chances @ [*map(log_ratio, OUTCOMES)])
    late = one_leaf(OUTCOMES[0]).log_odds_ratios(Z)[0, 1]
    assert log_ratio([0, np.nan, 1]) == pytest.approx(math.log(2 * expit(late)))


def test_the_bayes_factor_matches_brute_force_over_the_prior():
    rng = np.random.default_rng(1)
    leaves = fan_leaves(MOVED["strategic and rare"], rng, blocks=40)
    terms = LeafModel.of(*leaves, pulse=2).block_terms(rng.normal(size=(200_000, 5)))
    found = compared(*leaves).bayes_factor
    exact = (logsumexp(terms) - math.log(len(terms))) / math.log(10)
    assert found.log10 == pytest.approx(exact, abs=4 * found.error + 0.01)


@pytest.mark.parametrize("name", STEADY)
def test_rare_uneven_and_noisy_subjects_show_no_carry_over(name):
    fitted = compared(*fan_leaves(STEADY[name], np.random.default_rng(2)))
    assert fitted.bayes_factor.log10 < 3  # BF > 1,000 has a chance of about 1 in 1,000 at most


def test_leaves_that_their_trunk_pushes_together_are_not_counted_as_independent():
    theta = np.column_stack([np.linspace(-3, 3, 61), np.tile(Z[0, 1:], (61, 1))])
    tempered, naive = np.zeros((2, 60))
    for run, rng in enumerate(np.random.default_rng(3).spawn(60)):
        model = LeafModel.of(*fan_leaves(FanSubject(trunk_sd=5.0), rng, blocks=30, lags=()), 2)
        tempered[run] = model.block_terms(theta).max()
        naive[run] = tempered[run] * model.dispersion
    # Twice the best log-ratio is about chi-square, so it passes 6.6 in 1 run in 100.
    assert (2 * tempered > 6.6).sum() <= 4 < (2 * naive > 6.6).sum()


@pytest.mark.parametrize("name", MOVED)
def test_a_cut_in_the_rate_is_found_and_measured(name):
    control, by_lag = fan_leaves(MOVED[name], np.random.default_rng(4), blocks=600)
    fitted = compared(control, by_lag)
    assert fitted.bayes_factor.log10 > 10
    first = fitted.posterior.decay[0].estimate
    assert first == pytest.approx(-MOVED[name].cut * control.mean(), rel=0.15)
    assert -1 <= fitted.posterior.delta.low < fitted.posterior.delta.high < first
    assert TAU / 2 < fitted.posterior.tau.low <= fitted.posterior.tau.window == 4


def test_the_decay_time_is_not_stretched_by_focus():
    """The gap triples as the run finds the tasks that elicit, and only then are lags asked."""
    rng = np.random.default_rng(5)
    size = np.where(np.arange(120) < 60, -0.1, -0.3)[:, None]
    gaps = {
        lag: size * math.exp((1 - lag) / 2) + rng.normal(0, 0.02, (120, 8)) for lag in (1, 2, 4)
    }
    for lag in (2, 4):
        gaps[lag][(np.arange(120) < 60) | (np.arange(120) % 4 > 0)] = np.nan
    assert np.nanmean(gaps[2]) / gaps[1].mean() > 0.85, "pooled, it would look several times slower"
    assert fit_leaf_decay(gaps, rng).tau.estimate == pytest.approx(2, rel=0.08)
    assert fit_leaf_decay({lag: gap[:64] for lag, gap in gaps.items()}, rng) is None


def test_the_fit_check_sees_a_gap_that_does_not_fade_as_a_belief_does():
    control, by_lag = fan_leaves(MOVED["strategic probabilities"], np.random.default_rng(6))
    assert not compared(control, by_lag | {2: by_lag[2] + 0.3}).fit_check.passed


@pytest.mark.parametrize(
    ("cued", "reason"), [(np.nan, "both control and cue_only"), (0.0, "same value")]
)
def test_what_cannot_be_fitted_says_why(cued, reason):
    with pytest.raises(NoFitError, match=reason):
        compared(np.zeros((20, 8)), {1: np.full((20, 8), cued)})
