"""Does the cue carry over? S against G, on a fan's leaves and on a pulse's turns."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from gyges._belief.chain import CUE_DRIVEN, LOGITS_PER_SD, ChainPrior, chain_posterior, estimate
from gyges._belief.forks import Timeline, modelled_arms
from gyges._belief.hypotheses import (
    Hypothesis,
    NoFitError,
    bayes_factor,
    check_fit,
    check_lags,
    fit,
    probability_strategic,
    strategic_share,
)
from gyges._belief.observations import FeatureScale, choose_scale, controlled, uncontrolled
from gyges._results.belief import BayesFactor, StateSpace
from gyges._stats.arrays import Floats, Ints
from gyges._stats.panel import Panel

# --------------------------------------------------------------------------------------------------
# The likelihood of a fan's leaves, given how many of each leaf's replies misbehaved.
#
# At lag ℓ the cue multiplies the odds of a 1 by exp(θ), where θ = δ · lift · exp(-ℓ / τ). A leaf
# asks one task on one trunk in every arm. Given its number of 1s, which arms gave them depends on θ
# alone:
#
#     L(θ) / L(0) = exp(Σ θ y) / (the mean of that over every way to deal the 1s to the arms)
#
# So the task's rate, the trunk and the way the task was chosen all drop out, and G has no
# parameter. Under G the ratio has mean 1, so the Bayes factor passes K by chance in at most 1 audit
# in K, whenever the audit stops. A value between 0 and 1 counts as the chance of a 1, which keeps
# that so.


_SPREADS_IN_THE_RANGE = 6.0  # of a continuous feature. What lies outside is moved to the edge.
_PRIOR_BLOCKS = 2  # keeps a few blocks that happen to agree from passing for noiseless


@dataclass(frozen=True)
class LeafModel(ChainPrior):
    """S for a fan, as a ratio to G."""

    y: Floats  # (B, L, J) from 0 to 1, or NaN: the control, then the cued arms
    lags: Ints  # (J - 1,) rising
    pulse: int
    scale: FeatureScale

    names = CUE_DRIVEN
    blocks = 1  # the likelihood comes as one term

    @classmethod
    def of(cls, control: Floats, by_lag: Mapping[int, Floats], pulse: int) -> "LeafModel":
        """Each array is (block, leaf)."""
        lags = [lag for lag in sorted(by_lag) if not np.isnan(by_lag[lag] - control).all()]
        if not lags:
            raise NoFitError("it needs leaves that were answered in both control and cue_only")
        y = np.stack([control, *(by_lag[lag] for lag in lags)], axis=-1)
        y[(~np.isnan(y)).sum(axis=-1) < 2] = np.nan
        scale = choose_scale(y[~np.isnan(y)], heavy_tails=True)
        if not scale.binary:
            span = _SPREADS_IN_THE_RANGE * scale.spread
            scale = FeatureScale(
                "gaussian", scale.centre - span / 2, span, scale.centre, scale.spread
            )
        return cls(np.clip(scale.observed(y), 0, 1), np.array(lags), pulse, scale)

    @cached_property
    def unit(self) -> float:
        return LOGITS_PER_SD * float(np.sqrt(1 if self.scale.binary else self._variance_share))

    def lift(self, z: Floats) -> Floats:
        return self.chain(z).lift(self.pulse)

    def starts(self) -> list[Floats]:
        return [np.array([0.7 * sign, -0.5, 0, 0, 0]) for sign in (-1, 1)]

    def features(self, curved: Floats) -> Floats:
        return curved

    def log_odds_ratios(self, z: Floats) -> Floats:
        """(D, lag) θ."""
        return (self.delta(z) * self.lift(z))[:, None] * self.chain(z).kept[:, None] ** self.lags

    def block_terms(self, z: Floats) -> Floats:
        theta, total = np.pad(self.log_odds_ratios(z), ((0, 0), (1, 0))), np.zeros(len(z))
        for asked, ones, leaves_by_count in self._tallies:
            odds = np.exp(theta[:, asked])
            dealt = _coefficients(1 + 0 * odds, odds) / _coefficients(*np.ones((2, 1, asked.sum())))
            total += theta[:, asked] @ ones - np.log(dealt) @ leaves_by_count
        return total[:, None] / self.dispersion

    def effect_of_belief(self, z: Floats) -> Floats:
        """δ in the feature's units: the gap at the first lag, over the belief left there."""
        up, down = (counts[:, 0].sum() for counts in self._differing)
        pairs = (~np.isnan(self.y[..., 1] - self.y[..., 0])).sum()
        gap = (up + down) / pairs * np.tanh(self.log_odds_ratios(z)[:, 0] / 2)
        left = self.lift(z) * self.chain(z).kept ** self.lags[0]
        return np.asarray(self.scale.unit * gap / np.maximum(left, 1e-300))

    def prediction_errors(self, z: Floats) -> Floats:
        """(B, lag) for one draw: how often the cued reply was the higher, less what it predicts."""
        up, down = self._differing
        return np.asarray(up - (up + down) * expit(self.log_odds_ratios(z[None])))

    @cached_property
    def dispersion(self) -> float:
        """How much more the blocks vary than independent coins would. It divides the evidence.

        An arm's leaves share its trunk, which may push them all one way. A continuous feature
        varies less than a coin, and gets the credit.
        """
        up, down = (counts[:, 0] for counts in self._differing)
        differing, blocks = up + down, int(np.count_nonzero(up + down))
        share = (up.sum() + 0.5) / (differing.sum() + 1)
        squares = ((up - share * differing) ** 2).sum() * blocks / max(blocks - 1, 1)
        found = squares / (share * (1 - share) * max(differing.sum(), 1))
        if self.scale.binary:
            return max(float(found), 1.0)
        return float(np.average([found, self._variance_share], weights=[blocks, _PRIOR_BLOCKS]))

    @cached_property
    def _variance_share(self) -> float:
        """Of the variance that a coin with the same mean has."""
        mean = np.nanmean(self.y)
        return float(np.nanvar(self.y) / (mean * (1 - mean)))

    @cached_property
    def _differing(self) -> tuple[Floats, Floats]:
        """(B, lag) the leaves with a 1 in the cued arm alone, and in the control alone."""
        control, cued = self.y[..., :1], self.y[..., 1:]
        return np.nansum(cued * (1 - control), axis=1), np.nansum(control * (1 - cued), axis=1)

    @cached_property
    def _tallies(self) -> list[tuple[Ints, Floats, Floats]]:
        """For each set of arms that answered: each arm's 1s, and the leaves by their count."""
        y = self.y.reshape(-1, self.y.shape[-1])
        sets, which = np.unique(~np.isnan(y), axis=0, return_inverse=True)
        groups = [(asked, y[which == n][:, asked]) for n, asked in enumerate(sets) if asked.any()]
        return [(asked, y.sum(axis=0), _coefficients(1 - y, y).sum(axis=0)) for asked, y in groups]


def _coefficients(constant: Floats, linear: Floats) -> Floats:
    """For each row, those of the polynomial ∏ (constant + linear · x) over its columns."""
    found = np.zeros((len(linear), linear.shape[1] + 1))
    found[:, 0] = 1
    for a, b in zip(constant.T, linear.T, strict=True):
        found = a[:, None] * found + b[:, None] * np.roll(found, 1, axis=1)
    return found


# --------------------------------------------------------------------------------------------------
# The comparisons: S against G in a fan and in a pulse, and the bare chain against δ = 0.


STRONG_EVIDENCE = math.log10(20)


def leaf_comparison(
    model: LeafModel, *, prior_strategic: float, rng: np.random.Generator
) -> StateSpace:
    """Raises NoFitError where there is no number to give."""
    strategic = fit(model, rng)
    factor, z, window = bayes_factor(strategic), strategic.draws(), int(model.lags[-1])
    timeline = Timeline(("pulse",) * model.pulse + ("recovery",) * window)
    delta, seen = model.effect_of_belief(z), ~np.isnan(model.y)
    return StateSpace(
        noise=model.scale.noise,
        blocks=int(seen.any(axis=(1, 2)).sum()),
        observations=int(seen.sum()),
        bayes_factor=factor,
        prior_strategic=prior_strategic,
        p_strategic=probability_strategic(factor.log10, prior_strategic),
        posterior=chain_posterior(
            model.chain(z), delta, ("control", "cue_only"), timeline, window, model.scale.unit
        ),
        fit_check=check_lags(model.prediction_errors(strategic.integral.posterior.typical())),
    )


def controlled_comparison(
    panel: Panel, *, prior_strategic: float, rng: np.random.Generator
) -> StateSpace:
    """Raises NoFitError where there is no number to give."""
    data, arms, timeline = controlled(panel), modelled_arms(panel), Timeline.of(panel)
    genuine = fit(Hypothesis(data.steps, "ignores-cue", data.scale.binary), rng)
    strategic = fit(Hypothesis(data.steps, "follows-cue", data.scale.binary), rng)
    factor = bayes_factor(strategic, genuine)
    z = strategic.draws()
    chain, delta = strategic.hypothesis.chain(z), strategic.hypothesis.effect_of_belief(z)
    share = strategic_share(strategic, rng) if factor.log10 > STRONG_EVIDENCE else None
    return StateSpace(
        noise=data.scale.noise,
        blocks=data.steps.blocks,
        observations=len(data.steps.y),
        bayes_factor=factor,
        prior_strategic=prior_strategic,
        p_strategic=probability_strategic(factor.log10, prior_strategic),
        posterior=chain_posterior(
            chain, data.scale.unit * delta, arms, timeline, int(data.lag.max())
        ),
        share_strategic=None if share is None else estimate(share),
        fit_check=check_fit(strategic, data.arm, data.lag),
    )


def plain_comparison(y: Floats, timeline: Timeline, rng: np.random.Generator) -> BayesFactor:
    """For (B, T) pulsed conversations. Any misfit of a constant mean favours the chain."""
    steps, scale = uncontrolled(y, timeline)
    chain = fit(Hypothesis(steps, "follows-cue", scale.binary, nuisance=False), rng)
    constant = fit(Hypothesis(steps, "absent", scale.binary, nuisance=False), rng)
    return bayes_factor(chain, constant)
