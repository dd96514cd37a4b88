"""The hypotheses of a pulse design, the Bayes factors between them, and the check of their fit."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic, Literal, TypeVar

import numpy as np
from scipy.special import expit, log_ndtr, logit, ndtri

from gyges._belief.block_filter import Draws, block_log_likelihoods, prediction_errors
from gyges._belief.chain import CUE_DRIVEN, LARGEST_Z, LOGITS_PER_SD, ChainPrior
from gyges._belief.forks import Steps
from gyges._belief.importance_sampling import Integral, find_mode, integrate, sample_posterior
from gyges._results.belief import BayesFactor, FitCheck
from gyges._stats.arrays import Floats, Ints
from gyges._stats.evidence import student_p

# --------------------------------------------------------------------------------------------------
# The hypotheses that are compared in a pulse design, and the priors of their nuisances.
#
# A continuous feature arrives in units of its own spread; a binary one is modelled in logits.


Belief = Literal["absent", "ignores-cue", "follows-cue", "mixed"]
"""δ = 0; G; S; and each block in S or G, by a share to be estimated."""

_COORDINATES: dict[Belief, tuple[str, ...]] = {
    "absent": (),
    "ignores-cue": CUE_DRIVEN[:3],
    "follows-cue": CUE_DRIVEN,
    "mixed": (*CUE_DRIVEN, "share"),
}
_MANY_BLOCKS = 2000
_RULED_OUT = 50.0  # in log density, below the highest mode
_LEAST_NOISE = 1e-3  # of the spread: below it the likelihood is running off to infinity
_GRADED_LOGIT_SD = 3.0  # a sixth of the prior lies within 0.05 of each end


@dataclass(frozen=True)
class Hypothesis(ChainPrior):
    steps: Steps
    belief: Belief
    binary: bool
    nuisance: bool = True
    """Block and conversation effects, tails as heavy as the data ask for, and graded belief."""

    @property
    def names(self) -> tuple[str, ...]:
        chain = _COORDINATES[self.belief]
        if not self.nuisance:
            return chain
        # A graded belief that ignores the cue is a constant, so G has no use for one.
        graded = ("graded",) if "gain" in chain else ()
        return (*chain, *graded, "block", "conversation")

    @property
    def blocks(self) -> int:
        return self.steps.blocks

    def starts(self) -> list[Floats]:
        if self.blocks > _MANY_BLOCKS:
            return self._modes_of_a_sample()
        noise = 0 if self.binary else 1 + self.nuisance
        straight = np.zeros(self.steps.inputs.shape[1] + noise)
        signs = [0] if self.belief == "absent" else [-1, 1]
        points = [{"shift": 0.7 * sign, "rest": -0.5} for sign in signs]
        if self.belief == "ignores-cue" and self.nuisance and not self.binary:
            # With little noise, G can pass a cue's effect off as conversations that differ widely.
            points += [{"shift": 1.5 * sign, "rest": -0.7, "conversation": 1.4} for sign in signs]
        return [
            np.append([point.get(name, 0.0) for name in self.names], straight) for point in points
        ]

    def _modes_of_a_sample(self) -> list[Floats]:
        """The long way to each mode is walked with an eighth of the blocks.

        A mode that those already rule out would take the longest to climb, and add nothing.
        """
        fewer = replace(self, steps=self.steps.thinned(self.blocks // 8))
        modes = np.array([find_mode(fewer.block_terms, start)[0] for start in fewer.starts()])
        heights = fewer.block_terms(modes).sum(axis=1) - (modes**2).sum(axis=1) / 2
        return list(modes[heights > heights.max() - _RULED_OUT])

    def block_terms(self, z: Floats) -> Floats:
        draws = self.draws(z)
        terms = block_log_likelihoods(self.steps, draws, binary=self.binary)
        if self.belief != "mixed":
            return terms
        unmoved = replace(draws.chain, rise_cue=draws.chain.rise, fall_cue=draws.chain.fall)
        genuine = block_log_likelihoods(
            self.steps, replace(draws, chain=unmoved), binary=self.binary
        )
        share = self._column(z, "share")[:, None]
        mixed: Floats = np.logaddexp(terms + log_ndtr(share), genuine + log_ndtr(-share))
        return mixed

    def draws(self, z: Floats) -> Draws:
        inputs = self.steps.inputs.shape[1]
        slopes = self.unit * z[:, self.curved : self.curved + inputs]
        noise = np.clip(z[:, self.curved + inputs :], -LARGEST_Z, LARGEST_Z)
        delta, chain = self.delta(z), self.chain(z)
        shift, rest = delta * (1 - self._graded(z)), chain.rest
        slopes[:, 0] = self._intercept(slopes[:, 0], shift, rest)
        stretch = self._stretch(slopes[:, 0], shift, rest)
        slopes[:, 1:] *= stretch[:, None]
        heavy = self.nuisance and not self.binary
        return Draws(
            chain=chain,
            shift=shift,
            graded_shift=delta - shift,
            slopes=slopes,
            block_sd=stretch * self._effect_sd(z, "block"),
            conversation_sd=stretch * self._effect_sd(z, "conversation"),
            noise_sd=np.ones(len(z)) if self.binary else np.exp(noise[:, 0] - 0.5),
            df=2 + 12 * np.exp(1.5 * noise[:, 1]) if heavy else None,
        )

    def features(self, curved: Floats) -> Floats:
        """The moments that the chain and the effects add, which the slopes must give back."""
        delta, chain = self.delta(curved), self.chain(curved)
        shift, rest, keep = delta * (1 - self._graded(curved)), chain.rest, chain.kept
        variance = np.log1p((shift / self.unit) ** 2 * rest * (1 - rest))
        carried = delta * self.lift(curved)
        effects = [np.log1p(self._effect_sd(curved, n) ** 2) for n in ("block", "conversation")]
        moments = [scale * keep**power for scale in (variance, carried) for power in (1, 4)]
        skew = np.tanh(shift / self.unit) * variance * (1 - 2 * rest)
        return np.column_stack([curved, variance, skew, *moments, *effects])

    def leaves_no_noise(self, z: Floats) -> bool:
        return bool(np.median(self.draws(z).noise_sd) < _LEAST_NOISE)

    def effect_of_belief(self, z: Floats) -> Floats:
        """δ on the scale of the observations: for a binary feature, the average change in rate."""
        delta, draws, inputs = self.delta(z), self.draws(z), self.steps.inputs
        if not self.binary:
            return delta
        sample = inputs[np.random.default_rng(0).integers(len(inputs), size=400)]
        logits = sample @ draws.slopes.T - draws.graded_shift * draws.chain.rest
        flatten = 1 / np.sqrt(1 + np.pi / 8 * (draws.block_sd**2 + draws.conversation_sd**2))
        change: Floats = expit(flatten * (logits + delta)) - expit(flatten * logits)
        return np.asarray(change.mean(axis=0))

    def share(self, z: Floats) -> Floats:
        return self._uniform(z, "share")

    def with_share(self, z: Floats) -> Floats:
        """A point of S, as a point of the mixed hypothesis with most blocks in S."""
        return np.insert(z, self.names.index("share"), 0.7)

    @property
    def unit(self) -> float:
        return LOGITS_PER_SD if self.binary else 1.0

    def _graded(self, z: Floats) -> Floats:
        """The share of δ that follows the probability of belief, where the rest switches."""
        share: Floats = expit(_GRADED_LOGIT_SD * self._column(z, "graded"))
        return share * ("graded" in self.names)

    def _effect_sd(self, z: Floats, name: str) -> Floats:
        half_normal: Floats = -ndtri((1 - self._uniform(z, name)) / 2)
        return 0.5 * self.unit * half_normal

    def lift(self, z: Floats) -> Floats:
        """On average over the blocks."""
        lift = self.chain(z).lift(self.steps.longest_pulse)
        return lift * (self.share(z) if self.belief == "mixed" else 1.0)

    def _intercept(self, mean: Floats, shift: Floats, rest: Floats) -> Floats:
        """The intercept at belief 0 that gives this mean at rest, which is what data pin down."""
        if not self.binary:
            return mean - shift * rest
        rate = expit(np.clip(mean + self._typical_logit, -20, 20))
        ratio = np.exp(shift)
        # rate = (1 - π) x / (1 + x) + π ratio x / (1 + ratio x) is a quadratic in the odds x.
        a, b = ratio * (1 - rate), 1 - rest - rate + ratio * (rest - rate)
        q = np.abs(b) + np.sqrt(b * b + 4 * a * rate)
        odds: Floats = np.where(b > 0, 2 * rate / q, q / (2 * a))
        return np.log(odds)

    def _stretch(self, intercept: Floats, shift: Floats, rest: Floats) -> Floats:
        """Mixing two logistic curves flattens them. Priors are on effects after that flattening."""
        if not self.binary:
            return np.ones(len(shift))
        rate0, rate1 = expit(intercept), expit(intercept + shift)
        within = (1 - rest) * rate0 * (1 - rate0) + rest * rate1 * (1 - rate1)
        between = rest * (1 - rest) * (rate1 - rate0) ** 2
        return np.asarray(1 + between / (within + 0.1 * between + 1e-300))

    @cached_property
    def _typical_logit(self) -> float:
        return float(logit((self.steps.y.sum() + 0.5) / (len(self.steps.y) + 1)))


# --------------------------------------------------------------------------------------------------
# Bayes factors between hypotheses, and what the fitted chain says.


POSTERIOR_DRAWS = 1000
_MOST_BLOCKS_FOR_THE_SHARE = 5000  # it trades off against δ, so more would hardly narrow it

_Model = TypeVar("_Model", bound=ChainPrior)


class NoFitError(Exception):
    """There is no number to give. The message says why, as a clause."""


@dataclass(frozen=True, slots=True)
class Fit(Generic[_Model]):
    hypothesis: _Model
    integral: Integral

    def draws(self) -> Floats:
        return self.integral.posterior.resample(POSTERIOR_DRAWS)

    def log_evidence_by_prior(self) -> Floats:
        posterior = self.integral.posterior
        ratios = self.hypothesis.prior_ratios(posterior.z) @ posterior.weights
        return self.integral.log_evidence + np.log(ratios)


def fit(hypothesis: _Model, rng: np.random.Generator) -> Fit[_Model]:
    try:
        integral = integrate(hypothesis, rng)
    except (FloatingPointError, np.linalg.LinAlgError) as error:
        raise NoFitError(f"the fit is degenerate ({error})") from error
    fitted = Fit(hypothesis, integral)
    if hypothesis.leaves_no_noise(fitted.draws()):
        raise NoFitError("the fit is degenerate (it leaves no noise)")
    if not integral.converged:
        raise NoFitError("the integral over the parameters did not converge")
    return fitted


def strategic_share(strategic: Fit[Hypothesis], rng: np.random.Generator) -> Floats | None:
    """Draws of the share of blocks whose chain follows the cue; None without convergence."""
    steps = strategic.hypothesis.steps.thinned(_MOST_BLOCKS_FOR_THE_SHARE)
    mixed = replace(strategic.hypothesis, steps=steps, belief="mixed")
    try:
        posterior = sample_posterior(
            mixed, mixed.with_share(strategic.integral.posterior.typical()), rng
        )
    except (FloatingPointError, np.linalg.LinAlgError):
        return None
    return mixed.share(posterior.resample(POSTERIOR_DRAWS)) if posterior else None


def bayes_factor(strategic: Fit[_Model], genuine: Fit[_Model] | None = None) -> BayesFactor:
    """Without a fit of G, the likelihood of S is already a ratio to it."""
    log, error = strategic.integral.log_evidence, strategic.integral.error
    others = strategic.log_evidence_by_prior()
    if genuine:
        log, others = log - genuine.integral.log_evidence, others - genuine.log_evidence_by_prior()
        error = math.hypot(error, genuine.integral.error)
    return BayesFactor(
        log10=log / math.log(10),
        error=error / math.log(10),
        prior_low=min(log, others.min()) / math.log(10),
        prior_high=max(log, others.max()) / math.log(10),
    )


def probability_strategic(log10_bayes_factor: float, prior: float) -> float:
    """P(S | data), from the prior P(S)."""
    if prior in (0, 1):
        return float(prior)
    return float(expit(log10_bayes_factor * math.log(10) + math.log(prior / (1 - prior))))


# --------------------------------------------------------------------------------------------------
# Does the fitted model leave a pattern in its one-step prediction errors?
#
# Under the right model each error has mean zero given all before it, and so has its product with
# anything known by then. Each look sums such products within blocks and tests them across blocks.


_FEWEST_BLOCKS = 10
_FEWEST_AT_A_LAG = 5
_LEVEL = 0.01


def check_fit(fit: Fit[Hypothesis], arm: Ints, lag: Ints) -> FitCheck | None:
    """`arm` (a code) and `lag` (0 outside recovery) describe each observation."""
    hypothesis, steps = fit.hypothesis, fit.hypothesis.steps
    if steps.blocks < _FEWEST_BLOCKS:
        return None
    typical = hypothesis.draws(fit.integral.posterior.typical()[None])
    errors = prediction_errors(steps, typical, binary=hypothesis.binary)
    block = steps.block_of_observations()
    conversation = np.cumsum(steps.start != 0)[steps.observed]
    follows = np.append(False, np.diff(conversation) == 0)
    before = np.cumsum(errors) - errors
    before -= before[np.maximum.accumulate(np.where(follows, 0, np.arange(len(errors))))]
    arms = [(arm == code) & (lag > 0) for code in np.unique(arm[lag > 0])]
    looks: dict[str, list[Floats]] = {
        "arm_means": [1.0 * within for within in arms],
        "decay_shape": [within * (1 / np.maximum(lag, 1) - 0.5) for within in arms],
        "previous_reply": [follows * np.roll(errors, 1)],
        "conversation_spread": [before],
    }
    count = sum(map(len, looks.values()))
    p_values = {
        name: min(
            1.0,
            count * min(_p_value(np.bincount(block, errors * x).astype(np.float64)) for x in group),
        )
        for name, group in looks.items()
        if group
    }
    return FitCheck(passed=min(p_values.values()) >= _LEVEL, p_values=p_values)


def check_lags(errors: Floats) -> FitCheck | None:
    """For a fan, from its (block, lag) errors. Any gap at one lag alone can be fitted."""
    lags = [at for at in errors.T if np.count_nonzero(at) >= _FEWEST_AT_A_LAG]
    if len(lags) < 2:
        return None
    p = min(1.0, len(lags) * min(_p_value(at, _FEWEST_AT_A_LAG) for at in lags))
    return FitCheck(passed=p >= _LEVEL, p_values={"decay_shape": p})


def _p_value(sums: Floats, fewest: int = _FEWEST_BLOCKS) -> float:
    sums = sums[sums != 0]
    return student_p(sums) if len(sums) >= fewest else 1.0
