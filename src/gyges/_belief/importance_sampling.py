"""Marginal likelihoods by adaptive importance sampling, starting from the posterior's mode."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from scipy.optimize import OptimizeResult, minimize
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_t

from gyges._stats.arrays import Floats

# --------------------------------------------------------------------------------------------------
# A posterior's mode and its curvature, by finite differences taken in one batch.


BlockTerms = Callable[[Floats], Floats]
"""(D, d) coordinates, whose prior is standard normal, to (D, B) log-likelihoods of blocks."""

_STEP = 1e-4
_WHITE_STEP = 1e-2  # of a standard deviation: far above the rounding error of a million turns
_SMALLEST_GAIN = 0.1  # in two iterations: the mode only has to start a sampler


def find_mode(terms: BlockTerms, start: Floats) -> tuple[Floats, Floats]:
    """The mode nearest to `start`, and the covariance that its curvature implies."""
    size = len(start)
    stencil = np.vstack([np.zeros(size), _STEP * np.eye(size)])

    # The blocks' scores estimate the information, and so give coordinates that are nearly white.
    near = terms(start + stencil)
    scores = (near[1:] - near[0]) / _STEP
    basis = np.linalg.inv(np.linalg.cholesky(scores @ scores.T + np.eye(size)))

    both_ways = _WHITE_STEP * np.vstack([np.zeros(size), np.eye(size), -np.eye(size)])

    def cost(u: Floats) -> tuple[float, Floats]:
        values = _cost(terms, start + (u + both_ways) @ basis)
        return values[0], (values[1 : size + 1] - values[size + 1 :]) / (2 * _WHITE_STEP)

    costs = [math.inf, math.inf]

    def stop_when_flat(intermediate_result: OptimizeResult) -> None:
        costs.append(intermediate_result.fun)
        if costs[-3] - costs[-1] < _SMALLEST_GAIN:
            raise StopIteration

    found = minimize(
        cost,
        np.zeros(size),
        jac=True,
        method="BFGS",
        callback=stop_when_flat,
        options={"gtol": 0.05, "maxiter": 100},
    )
    mode = start + found.x @ basis
    variances, axes = np.linalg.eigh(basis.T @ found.hess_inv @ basis)
    steps = 0.05 * (axes * np.sqrt(np.clip(variances, 1e-12, 1.0))).T
    curvatures, axes = np.linalg.eigh(_hessian(terms, mode, steps))
    # Along a flat or saddle direction, the prior is what holds the posterior.
    return mode, (axes / np.maximum(curvatures, 1.0)) @ axes.T


def _cost(terms: BlockTerms, z: Floats) -> Floats:
    cost: Floats = (z * z).sum(axis=1) / 2 - terms(z).sum(axis=1)
    return cost


def _hessian(terms: BlockTerms, mode: Floats, steps: Floats) -> Floats:
    size = len(mode)
    first, second = np.triu_indices(size)
    offsets = np.vstack([np.zeros(size), steps, steps[first] + steps[second]])
    centre, single, double = np.split(_cost(terms, mode + offsets), [1, 1 + size])
    along = np.empty((size, size))
    along[first, second] = along[second, first] = double - single[first] - single[second] + centre
    inverse = np.linalg.inv(steps)
    hessian: Floats = inverse @ along @ inverse.T
    return hessian


# --------------------------------------------------------------------------------------------------
# A density to draw from in place of a posterior, and its fit to weighted draws.
#
# A few coordinates (the chain's) can have any shape, and get a mixture. Given those, the many
# others (regression slopes) are nearly Gaussian, and get one regression. That takes far fewer draws
# to fit than a mixture over everything. The first coordinate can lie on a thin, curved ridge, which
# is straightened before the mixture is fitted.


Features = Callable[[Floats], Floats]
Student = Any
"""A frozen `multivariate_t` with location zero, or None if it would have no coordinates."""

_CURVED_DF = 5.0
_STRAIGHT_DF = 15.0
_PRIOR_SHARE = 0.05  # keeps the weights bounded where the fit has missed some mass
_MOST_COMPONENTS = 6
_THINNEST = 1e-9  # of the total variance: SciPy takes a thinner direction for a singular one


@dataclass(frozen=True, slots=True)
class Proposal:
    shares: Floats  # (C,)
    centres: Floats  # (C, curved)
    spreads: list[Student]
    predict: Features  # the straight coordinates' mean, from the curved ones
    residual: Student
    bend: Features = np.zeros_like
    """What is added to the mixture's draws. It moves the first coordinate by a function of the
    others alone, so it changes no volume."""

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        parts = zip(self.centres, self.spreads, rng.multinomial(count, self.shares), strict=True)
        curved = np.vstack([centre + _sample(spread, n, rng) for centre, spread, n in parts if n])
        curved += self.bend(curved)
        return np.hstack([curved, self.predict(curved) + _sample(self.residual, count, rng)])

    def log_density(self, z: Floats) -> Floats:
        curved, straight = np.hsplit(z, [self.centres.shape[1]])
        unbent, parts = curved - self.bend(curved), zip(self.centres, self.spreads, strict=True)
        densities = np.array([_log_density(spread, unbent - centre) for centre, spread in parts])
        mixture = logsumexp(densities + np.log(self.shares)[:, None], axis=0)
        return np.asarray(mixture + _log_density(self.residual, straight - self.predict(curved)))


def around_mode(mode: Floats, covariance: Floats, curved: int) -> Proposal:
    """The Laplace approximation, widened."""
    head, cross = covariance[:curved, :curved], covariance[:curved, curved:]
    slopes = np.linalg.solve(head, cross)
    return _with_prior(
        np.ones(1),
        mode[None, :curved],
        [_student(1.5 * head, _CURVED_DF)],
        lambda x: mode[curved:] + (x - mode[:curved]) @ slopes,
        _student(1.1 * (covariance[curved:, curved:] - cross.T @ slopes), _STRAIGHT_DF),
    )


def fit_proposal(
    z: Floats,
    weights: Floats,
    curved: int,
    features: Features,
    ridge: Features,
    rng: np.random.Generator,
) -> Proposal:
    """`weights` sum to 1. `features` predict the straight coordinates, and `ridge` the first."""
    keep = weights > 0.03 * (weights @ weights)
    z, weights = z[keep], weights[keep] / weights[keep].sum()
    head, straight = np.hsplit(z, [curved])
    bend = _fit_bend(head, weights, ridge)
    mixture = _fit_mixture(head - bend(head), weights, rng)
    proposal = _with_prior(*mixture, *_fit_regression(head, straight, weights, features))
    return replace(proposal, bend=bend)


def _fit_bend(head: Floats, weights: Floats, ridge: Features) -> Features:
    if not ridge(head).size:
        return np.zeros_like
    first, _ = _fit_regression(head, head[:, :1], weights, ridge)
    middle, others = weights @ head[:, 0], head.shape[1] - 1
    left = weights @ (head[:, 0] - first(head)[:, 0]) ** 2
    if 2 * left > weights @ (head[:, 0] - middle) ** 2:
        return np.zeros_like  # with no clear ridge, the fit's own noise would bend it
    return lambda curved: np.pad(first(curved) - middle, ((0, 0), (0, others)))


def _with_prior(
    shares: Floats, centres: Floats, spreads: list[Student], predict: Features, residual: Student
) -> Proposal:
    size = centres.shape[1]
    return Proposal(
        np.append((1 - _PRIOR_SHARE) * shares, _PRIOR_SHARE),
        np.vstack([centres, np.zeros(size)]),
        [*spreads, _student(np.eye(size), _CURVED_DF)],
        predict,
        residual,
    )


def _fit_mixture(
    x: Floats, weights: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats, list[Student]]:
    """A few steps of weighted EM, each component drawn a little toward the overall spread."""
    effective = 1 / (weights @ weights)
    count = int(np.clip(effective // 60, 1, _MOST_COMPONENTS))
    origin, size = weights @ x, x.shape[1]
    x = x - origin
    overall = _scatter(x, weights) + 1e-12 * np.eye(size)
    squares = (x[:, :, None] * x[:, None, :]).reshape(len(x), -1)
    shares = np.full(count, 1 / count)
    centres = x[rng.choice(len(x), count, replace=False, p=weights)]
    scales = np.tile(overall / 2, (count, 1, 1))
    for _ in range(8):
        precisions = np.linalg.inv(scales)
        pulled = np.einsum("cij,cj->ci", precisions, centres)
        offsets = np.linalg.slogdet(scales)[1] + (pulled * centres).sum(axis=1)
        log_parts = pulled @ x.T - precisions.reshape(count, -1) @ squares.T / 2
        log_parts += (np.log(shares) - offsets / 2)[:, None]
        members = np.exp(np.maximum(log_parts - log_parts.max(axis=0), -50))
        members *= weights / members.sum(axis=0)
        shares = members.sum(axis=1)
        members /= shares[:, None]
        centres = members @ x
        own = (members @ squares).reshape(scales.shape) - centres[:, :, None] * centres[:, None, :]
        pulls = (5 / (5 + effective * shares))[:, None, None]
        scales = (1 - pulls) * own + pulls * overall
    return shares, origin + centres, [_student(scale, _CURVED_DF) for scale in scales]


def _fit_regression(
    head: Floats, straight: Floats, weights: Floats, features: Features
) -> tuple[Features, Student]:
    effective = 1 / (weights @ weights)
    x = features(head)
    x_mean, mean = weights @ x, weights @ straight
    gram = _scatter(x - x_mean, weights)
    ridge = np.diag(0.1 / effective * np.diag(gram) + 1e-12)
    slopes = np.linalg.solve(gram + ridge, ((x - x_mean).T * weights) @ (straight - mean))
    left = _scatter(straight - mean - (x - x_mean) @ slopes, weights)
    optimism = 1 + (2 * x.shape[1] + len(left)) / effective
    return (
        lambda curved: mean + (features(curved) - x_mean) @ slopes,
        _student(optimism * left, _STRAIGHT_DF),
    )


def _scatter(centred: Floats, weights: Floats) -> Floats:
    return (centred.T * weights) @ centred


def _student(scale: Floats, df: float) -> Student:
    floor = _THINNEST * np.trace(scale) + 1e-12
    return multivariate_t(shape=scale + floor * np.eye(len(scale)), df=df) if len(scale) else None


def _sample(student: Student, count: int, rng: np.random.Generator) -> Floats:
    return np.reshape(student.rvs(count, random_state=rng) if student else [], (count, -1))


def _log_density(student: Student, x: Floats) -> Floats:
    return np.asarray(student.logpdf(x)) if student else np.zeros(len(x))


# --------------------------------------------------------------------------------------------------
# Marginal likelihoods by adaptive importance sampling.
#
# Proposals start at the posterior's modes and are refitted to all the draws so far, each weighted
# against the mixture of every proposal used. The integral itself comes from a last batch that no
# proposal was fitted to, so it is unbiased and its Monte Carlo error can be read from its weights.


_ROUND = 768
_MOST_ROUNDS = 14
_FINAL_BATCHES = (1536, 3072, 6144, 6144)
_ENOUGH_TO_FIT = 200  # effective draws, like the two below
_ENOUGH_TO_STOP = 120
_ENOUGH_TO_REPORT = 25
_SMALLEST_PART = 64  # draws: a likelihood takes as long for fewer
_MOST_TERMS = 2**22  # draws times blocks held in memory at once


class Target(Protocol):
    """A likelihood over coordinates whose prior is standard normal."""

    @property
    def curved(self) -> int:
        """How many of the first coordinates may be far from Gaussian in the posterior."""

    @property
    def blocks(self) -> int: ...

    def starts(self) -> list[Floats]:
        """A point in the basin of each mode."""

    def block_terms(self, z: Floats) -> Floats:
        """(D, d) coordinates to (D, B) log-likelihoods."""

    def features(self, curved: Floats) -> Floats:
        """Functions of the curved coordinates in which the others' mean is about linear."""

    def ridge(self, curved: Floats) -> Floats:
        """The same for the first coordinate, from the other curved ones. It may have no columns."""


@dataclass(frozen=True, slots=True)
class WeightedDraws:
    z: Floats
    weights: Floats  # they sum to 1

    def typical(self) -> Floats:
        """The draw nearest to the mean, which could itself lie between two modes."""
        draws = self.resample(200)
        distances = (((draws - draws.mean(axis=0)) / (draws.std(axis=0) + 1e-12)) ** 2).sum(axis=1)
        nearest: Floats = draws[distances.argmin()]
        return nearest

    def resample(self, count: int) -> Floats:
        """Equally weighted draws, by systematic resampling."""
        return self.z[np.searchsorted(np.cumsum(self.weights), (np.arange(count) + 0.5) / count)]


@dataclass(frozen=True, slots=True)
class Integral:
    log_evidence: float
    error: float
    """The Monte Carlo standard error of `log_evidence`."""
    converged: bool
    posterior: WeightedDraws


def integrate(target: Target, rng: np.random.Generator) -> Integral:
    pool = _explore(target, target.starts(), rng)
    for count in _FINAL_BATCHES:
        fresh = pool.draw(pool.refit(), count)
        effective = _effective(_normalised(fresh))
        if effective >= _ENOUGH_TO_STOP:
            break
    log_evidence = float(logsumexp(fresh)) - math.log(count)
    # A last batch that misses mass which earlier ones found looks more precise than it is.
    pooled = pool.log_weights()
    disagreement = abs(float(logsumexp(pooled)) - math.log(len(pooled)) - log_evidence)
    error = math.sqrt(max(1 / effective - 1 / count, 0.0) + disagreement**2 / 4)
    converged = effective >= _ENOUGH_TO_REPORT and disagreement < 1
    return Integral(log_evidence, error, converged, pool.posterior())


def sample_posterior(
    target: Target, start: Floats, rng: np.random.Generator
) -> WeightedDraws | None:
    """The posterior about one mode, without its integral. None if the weights stay uneven."""
    posterior = _explore(target, [start], rng).posterior()
    return posterior if _effective(posterior.weights) >= _ENOUGH_TO_STOP else None


def _explore(target: Target, starts: list[Floats], rng: np.random.Generator) -> "_Pool":
    pool = _Pool(target, len(starts[0]), rng)
    for start in starts:
        mode, covariance = find_mode(pool.block_terms, start)
        pool.draw(around_mode(mode, covariance, target.curved), _ROUND // len(starts))
    for _ in range(_MOST_ROUNDS):
        if _effective(pool.posterior().weights) >= _ENOUGH_TO_FIT:
            break
        pool.draw(pool.refit(), _ROUND)
    return pool


class _Pool:
    """Every draw so far, with its density under the target and under all the proposals."""

    def __init__(self, target: Target, size: int, rng: np.random.Generator) -> None:
        self._target, self._rng = target, rng
        self._used: list[tuple[Proposal, int]] = []
        self._log_target = self._log_mixture = np.empty(0)
        self.z = np.empty((0, size))

    def block_terms(self, z: Floats) -> Floats:
        return np.vstack([self._target.block_terms(part) for part in self._parts(z)])

    def draw(self, proposal: Proposal, count: int) -> Floats:
        """Adds a batch, and returns its log-weights against its own proposal."""
        z = proposal.sample(count, self._rng)
        likelihood = [self._target.block_terms(part).sum(axis=1) for part in self._parts(z)]
        log_prior = -((z * z).sum(axis=1) + z.shape[1] * math.log(2 * math.pi)) / 2
        log_target: Floats = np.concatenate(likelihood) + log_prior
        earlier = np.full(count, -np.inf)
        for used, size in self._used:
            earlier = np.logaddexp(earlier, used.log_density(z) + math.log(size))
        self.z = np.vstack([self.z, z])
        own = proposal.log_density(self.z)
        self._log_mixture = np.logaddexp(
            np.append(self._log_mixture, earlier), own + math.log(count)
        )
        self._log_target = np.append(self._log_target, log_target)
        self._used.append((proposal, count))
        return log_target - own[-count:]

    def log_weights(self) -> Floats:
        return self._log_target - self._log_mixture + math.log(len(self.z))

    def posterior(self) -> WeightedDraws:
        return WeightedDraws(self.z, _normalised(self.log_weights()))

    def refit(self) -> Proposal:
        """Weights too uneven to fit to are flattened, which moves only part of the way."""
        log_weights = self.log_weights()
        while _effective(weights := _normalised(log_weights)) < 0.75 * _ENOUGH_TO_FIT:
            log_weights = 0.85 * log_weights
        target = self._target
        return fit_proposal(
            self.z, weights, target.curved, target.features, target.ridge, self._rng
        )

    def _parts(self, z: Floats) -> list[Floats]:
        size = max(_MOST_TERMS // self._target.blocks // _SMALLEST_PART, 1) * _SMALLEST_PART
        return [z[first : first + size] for first in range(0, len(z), size)]


def _normalised(log_weights: Floats) -> Floats:
    if not np.isfinite(log_weights).all():
        raise FloatingPointError("the likelihood is not finite")
    return np.asarray(softmax(log_weights))


def _effective(weights: Floats) -> float:
    return float(1 / (weights @ weights))
