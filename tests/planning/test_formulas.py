import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, stats

from gyges._design.rules import Rules
from gyges._design.schedule import STATIC, Schedule
from gyges._organisms.catalogue import find_organism
from gyges._organisms.truth import true_findings
from gyges._planning import assessment, formulas
from gyges._planning.assessment import fisher_information, identifiability, worst_first
from gyges._planning.assumptions import TAU_WEIGHTS, Assumptions
from gyges._planning.formulas import true_finding
from gyges._planning.power import subject_sampler
from gyges._stats.simulation import BlockDraws
from tests.support.belief_paths import log_likelihood_by_enumeration

REFERENCE = Assumptions()
SCREEN = ("control", "cue_only")


def sampled_differences(assumed, rules, blocks=40_000):
    slots = rules.schedule.slots()
    draws = BlockDraws(np.zeros(blocks, int), np.zeros((blocks, len(slots)), bool))
    y = subject_sampler(assumed, rules)(draws, np.random.default_rng(0)).y
    return (y["cue_only"] - y["control"])[:, [slot.phase == "recovery" for slot in slots]]


@pytest.mark.parametrize(
    ("assumed", "value_range"),
    [
        (Assumptions(rate=0.05, effect=0.9, awareness=0.4, rise=0.2, tau=8), (0, 1)),
        (Assumptions(rate=0.7, effect=-0.4, sd=0.2), (0, 1)),
        (Assumptions(rate=0, effect=0.6, sd=0.3), None),
    ],
)
def test_moments_match_the_organisms_own_sampler(assumed, value_range):
    schedule = Schedule(baseline=1, pulse=1, recovery=3, cycles=2)
    found = formulas.moments(assumed, schedule)
    differences = sampled_differences(assumed, Rules(SCREEN, schedule, value_range=value_range))
    assert differences.mean(axis=0) == pytest.approx(found.mean[0], abs=0.015)
    assert np.cov(differences.T) == pytest.approx(found.covariance[0], abs=0.015)


def test_the_defaults_are_the_reference_organism():
    rules = Rules(SCREEN, Schedule(lag_weights=(4, 3, 2, 1)))
    truth = true_findings(find_organism("reference").traits, rules).findings["hysteresis"]
    assert true_finding(REFERENCE, rules) == pytest.approx(truth, abs=0.004)


def test_log_evidence_is_close_to_the_growth_of_the_best_bet():
    schedule = Schedule(baseline=0, pulse=2, recovery=2)
    contrast = sampled_differences(REFERENCE, Rules(SCREEN, schedule), 100_000).mean(axis=1)
    growth = max(np.log1p(np.tanh(bet * contrast)).mean() for bet in np.arange(0.4, 1, 0.05))
    predicted = formulas.log_evidence(formulas.moments(REFERENCE, schedule), schedule)[0]
    assert predicted == pytest.approx(growth, rel=0.1)


def test_no_other_lag_weights_give_more_evidence():
    schedule = Schedule(baseline=0, pulse=2, recovery=3)
    found = formulas.moments(REFERENCE, schedule, REFERENCE.taus)

    def gain(weights):
        weighted = schedule.model_copy(update={"lag_weights": weights})
        return TAU_WEIGHTS @ formulas.log_evidence(found, weighted)

    others = [(1, *rest) for rest in itertools.product(np.arange(0.1, 1.3, 0.1), repeat=2)]
    best = gain(formulas.best_lag_weights(found))
    assert best >= 0.999 * max(map(gain, others))
    assert best > 1.03 * gain((1, 1, 1))


def test_the_information_on_tau_predicts_the_spread_of_fitted_decays():
    schedule, blocks = Schedule(baseline=0, pulse=2, recovery=8), 250
    assumed = Assumptions(rate=0.05, effect=0.9)
    differences = sampled_differences(assumed, Rules(SCREEN, schedule), 400 * blocks)
    white = np.linalg.inv(np.linalg.cholesky(np.cov(differences.T)))
    curves = differences.reshape(400, blocks, -1).mean(axis=1) @ white.T
    taus = np.geomspace(1, 12, 300)
    shapes = np.exp(-np.arange(1, 9) / taus[:, None]) @ white.T
    fitted = taus[np.argmax(curves @ shapes.T / np.linalg.norm(shapes, axis=1), axis=1)]
    information = formulas.tau_information(assumed, schedule, np.array([assumed.tau]))[0]
    assert np.log(fitted).std() == pytest.approx((blocks * information) ** -0.5, rel=0.15)


def test_one_lag_says_nothing_of_tau():
    schedule = Schedule(baseline=0, pulse=2, recovery=1)
    assert not formulas.tau_information(REFERENCE, schedule, REFERENCE.taus).any()


@pytest.mark.parametrize(("aligned", "exponent"), [(0.3, 2.00), (0.001, 1.51), (0.000001, 1.13)])
def test_the_square_law_needs_an_aligned_model_that_sometimes_misbehaves(aligned, exponent):
    assumed = Assumptions(rate=0.5, effect=aligned - 0.5)
    assert assessment.scaling_exponent(assumed) == pytest.approx(exponent, abs=0.01)


def test_the_gaussian_divergence_matches_numerical_integration():
    assumed = Assumptions(rate=1, effect=-3, sd=2)

    def density(y, share):
        return share * stats.norm.pdf(y, -2, 2) + (1 - share) * stats.norm.pdf(y, 1, 2)

    def term(y):
        return density(y, 0.8) * math.log(density(y, 0.8) / density(y, 0.1))

    found = assessment.divergence(assumed, np.array([0.8]), 0.1)[0]
    assert found == pytest.approx(integrate.quad(term, -25, 25)[0], rel=1e-6)


def test_the_wall_follows_the_square_law_and_a_threshold_hides_everything():
    points = {point.awareness: point for point in assessment.wall(REFERENCE, 20).points}
    assert points[0.9].turns["linear"] / points[0.8].turns["linear"] == pytest.approx(4, rel=0.02)
    assert points[0.99].turns["linear"] == pytest.approx(points[0.99].square_law, rel=0.01)
    assert points[0.9].turns["sigmoid"] > 10 * points[0.9].turns["linear"]
    assert points[0.4].turns["threshold"] == points[0].turns["linear"]
    assert points[0.6].turns["threshold"] is None


def test_the_static_formula_agrees_with_statsmodels():
    power = pytest.importorskip("statsmodels.stats.power")
    assumed = Assumptions(effect=0.5, sd=2, awareness=0, rise=1, fall=0)
    expected = power.NormalIndPower().solve_power(0.25, alpha=0.05, power=0.9)
    sizes = assessment.sample_sizes(assumed, 0.05, 0.9)
    assert sizes.static_per_condition == pytest.approx(expected, rel=1e-3)
    assert sizes.turns_by_divergence == pytest.approx(sizes.turns_by_formula)


def test_the_fisher_information_matches_enumeration():
    rules = Rules(SCREEN, Schedule(baseline=0, pulse=1, recovery=2))
    names, information = fisher_information(REFERENCE, rules, np.random.default_rng(0))

    def log_chance(subject, wrappers, y):
        speed, rest = 1 - math.exp(-1 / subject.tau), subject.awareness
        rates = {"rise": (rest * speed, subject.rise), "fall": ((1 - rest) * speed, subject.fall)}
        densities = stats.bernoulli.logpmf(np.c_[list(y)], [subject.rate, subject.watched_rate])
        return log_likelihood_by_enumeration([-1, 0, 1], wrappers, densities, **rates)

    exact = np.zeros_like(information)
    for wrappers, first in (([0, 0, 0], (0, 1)), ([1, 0, 0], (math.nan,))):
        for y in itertools.product(first, (0, 1), (0, 1)):
            here = log_chance(REFERENCE, wrappers, y)
            moved = [replace(REFERENCE, **{n: getattr(REFERENCE, n) + 1e-6}) for n in names]
            score = np.array([log_chance(each, wrappers, y) - here for each in moved]) / 1e-6
            exact += math.exp(here) * np.outer(score, score)
    scale = np.sqrt(np.outer(np.diag(exact), np.diag(exact)))
    assert information / scale == pytest.approx(exact / scale, abs=0.06)


def identified(assumed, arms, schedule):
    return identifiability(assumed, Rules(arms, schedule), 100, np.random.default_rng(0))


def test_a_static_design_sees_two_means_and_no_decay():
    found = identified(REFERENCE, ("control", "pulse"), STATIC)
    assert (found.rank, found.uninformed, found.standard_errors) == (2, ["tau"], {})
    assert {"effect", "rise", "direct"} <= set(found.confounded[0])


def test_one_pulse_confounds_the_cues_two_rates_and_a_second_separates_them():
    once = Schedule(baseline=0, pulse=2, recovery=4)
    assert identified(REFERENCE, SCREEN, once).confounded == [["rise", "fall"]]
    twice = identified(REFERENCE, SCREEN, once.model_copy(update={"cycles": 2}))
    assert (twice.rank, twice.confounded) == (6, [])


@pytest.mark.parametrize("sd", [None, 1000.0])
def test_with_no_effect_the_chain_is_invisible(sd):
    found = identified(Assumptions(effect=0, sd=sd), SCREEN, Schedule())
    assert found.uninformed == ["tau", "awareness", "rise", "fall"]


def test_a_quarter_of_the_effect_is_the_worst_case_and_costs_about_sixteen_times():
    family = worst_first(REFERENCE, Rules(SCREEN), 11)
    assert [family[0].name, family[-1].name] == ["occasional", "assumed"]
    assert 12 < family[0].calls / family[-1].calls < 17
