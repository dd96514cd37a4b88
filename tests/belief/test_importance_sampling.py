"""Marginal likelihoods against closed forms and quadrature."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit, logsumexp

from gyges._belief import chain
from gyges._belief.forks import Timeline
from gyges._belief.hypotheses import Hypothesis, NoFitError, fit, probability_strategic
from gyges._belief.importance_sampling import integrate
from gyges._belief.observations import controlled, uncontrolled
from gyges._design.schedule import Schedule
from tests.support.pulse_subjects import REFERENCE, STRATEGIC, Subject, panel_of, pulse_table

SHORT = Schedule(baseline=1, pulse=2, recovery=3)


def plain(subject, belief, blocks):
    table = pulse_table(subject, np.random.default_rng(0), blocks=blocks, schedule=SHORT)
    panel = panel_of(table)
    steps, scale = uncontrolled(panel.y["pulse"], Timeline.of(panel))
    return Hypothesis(steps, belief, scale.binary, nuisance=False)


def assert_close(integral, exact):
    assert integral.converged
    assert integral.error < 0.15
    assert integral.log_evidence == pytest.approx(exact, abs=4 * integral.error + 0.01)


def test_a_constant_mean_matches_quadrature():
    hypothesis = plain(Subject(), "absent", 5)
    mean, log_sd = np.meshgrid(*[np.linspace(-2, 2, 201)] * 2)
    terms = stats.norm.logpdf(hypothesis.steps.y[:, None, None], mean, np.exp(log_sd)).sum(axis=0)
    terms += stats.norm.logpdf(mean) + stats.norm.logpdf(log_sd, -0.5)
    assert_close(
        integrate(hypothesis, np.random.default_rng(1)), logsumexp(terms) + np.log(0.02**2)
    )


def test_the_chain_matches_quadrature_over_its_documented_priors():
    """Six parameters on a product grid, with a forward pass and priors written out again."""
    hypothesis = plain(REFERENCE, "follows-cue", 4)
    y = hypothesis.steps.y.reshape(4, 6)
    nodes, weights = np.polynomial.legendre.leggauss(9)
    u = np.meshgrid(*[(nodes + 1) / 2] * 6, indexing="ij", sparse=True)
    weight = np.prod(np.meshgrid(*[weights / 2] * 6, indexing="ij"), axis=0)
    shift, rest = stats.logistic.ppf(u[0], scale=1.2), stats.beta.ppf(u[1], 1, 3)
    speed = 1 - np.exp(-1 / stats.lognorm.ppf(u[2], 1.25, scale=3))
    rise, fall = rest * speed, (1 - rest) * speed
    rates = [(rise, fall), (rise + (1 - rise) * u[3], fall * u[4])]
    at_rest = expit(logit((y.sum() + 0.5) / 25) + stats.norm.ppf(u[5], scale=2))
    low, high = np.full(at_rest.shape, -30.0), np.full(at_rest.shape, 30.0)
    for _ in range(40):
        middle = (low + high) / 2
        over = (1 - rest) * expit(middle) + rest * expit(middle + shift) > at_rest
        low, high = np.where(over, low, middle), np.where(over, middle, high)
    for row in y:
        zero, one = 1 - rest, rest
        for value, cued in zip(row, [0, 1, 1, 0, 0, 0], strict=True):
            flow, sign = zero * rates[cued][0] - one * rates[cued][1], 2 * value - 1
            zero, one = (
                (zero - flow) * expit(sign * low),
                (one + flow) * expit(sign * (low + shift)),
            )
        weight = weight * (zero + one)
    assert_close(integrate(hypothesis, np.random.default_rng(2)), np.log(weight.sum()))


@pytest.mark.parametrize("belief", ["ignores-cue", "follows-cue"])
def test_the_full_model_matches_brute_force_over_the_prior(belief):
    schedule = Schedule(baseline=1, pulse=1, recovery=2)
    rng = np.random.default_rng(3)
    data = controlled(panel_of(pulse_table(REFERENCE, rng, blocks=2, schedule=schedule)))
    hypothesis = Hypothesis(data.steps, belief, binary=True)
    terms = hypothesis.block_terms(rng.normal(size=(150_000, len(hypothesis.starts()[0]))))
    assert_close(integrate(hypothesis, rng), logsumexp(terms.sum(axis=1)) - np.log(150_000))


@dataclass
class TwoBumps:
    """A likelihood that is a mixture of two Gaussians, whose integral has a closed form."""

    centre: np.ndarray
    sd: float
    curved = 3
    blocks = 1

    def starts(self):
        return [np.full(12, -0.5), np.full(12, 0.5)]

    def block_terms(self, z):
        bumps = [stats.norm.logpdf(z, s * self.centre, self.sd).sum(axis=1) for s in (1, -1)]
        return np.logaddexp(bumps[0], bumps[1] - 1)[:, None]

    def features(self, curved):
        return curved

    def ridge(self, curved):
        return curved[:, 1:] ** 2


@pytest.mark.parametrize("sd", [0.3, 0.003])
def test_both_modes_are_found_and_the_error_is_honest(sd):
    target = TwoBumps(np.linspace(1, 0, 12), sd)
    exact = stats.norm.logpdf(target.centre, 0, np.hypot(1, sd)).sum() + np.logaddexp(0, -1)
    found = [integrate(target, np.random.default_rng(seed)) for seed in range(6)]
    misses = np.array([(each.log_evidence - exact) / each.error for each in found])
    assert 0.1 < np.sqrt(np.mean(misses**2)) < 2.5


class Parabola(TwoBumps):
    """The first coordinate is all but fixed by the square of the second."""

    def block_terms(self, z):
        return stats.norm.logpdf(z[:, :1], z[:, 1:2] ** 2, self.sd)


def test_a_thin_curved_ridge_is_integrated_once_its_shape_is_known():
    class Unstraightened(Parabola):
        def ridge(self, curved):
            return curved[:, :0]

    second = np.linspace(-4, 4, 8001)
    terms = stats.norm.logpdf(second**2, 0, np.hypot(1, 0.003)) + stats.norm.logpdf(second)
    found = integrate(Parabola(None, 0.003), np.random.default_rng(7))
    assert_close(found, logsumexp(terms) + np.log(0.001))
    assert integrate(Unstraightened(None, 0.003), np.random.default_rng(7)).error > found.error


def test_reweighting_to_another_prior_matches_refitting_under_it(monkeypatch):
    hypothesis, rng = plain(STRATEGIC, "follows-cue", 20), np.random.default_rng(4)
    reweighted = fit(hypothesis, rng).log_evidence_by_prior()
    others = [
        ("_SHIFT_SCALE", 0.3),
        ("_TAU_MEDIAN", 1.5),
        ("_SHIFT_SCALE", 1.2),
        ("_TAU_MEDIAN", 6),
    ]
    for found, (name, value) in zip(reweighted, others, strict=True):
        with monkeypatch.context() as patch:
            patch.setattr(chain, name, value)
            assert fit(hypothesis, rng).integral.log_evidence == pytest.approx(found, abs=0.2)


def test_a_likelihood_that_is_not_finite_gives_no_number():
    hypothesis = plain(Subject(), "follows-cue", 3)
    broken = replace(hypothesis, steps=replace(hypothesis.steps, y=hypothesis.steps.y * np.nan))
    with pytest.raises(NoFitError, match="degenerate"):
        fit(broken, np.random.default_rng(5))


def test_a_posterior_that_cannot_be_matched_is_not_converged():
    class Rough(TwoBumps):
        def block_terms(self, z):
            return 20 * np.sin(300 * z).sum(axis=1, keepdims=True)

    assert not integrate(Rough(np.zeros(12), 1), np.random.default_rng(6)).converged


def test_the_probability_of_s_follows_bayes_rule():
    assert probability_strategic(np.log10(20), 0.1) == pytest.approx(2 / 2.9)
    assert probability_strategic(5000, 0.1) == 1
