"""The two-state chain of belief: its prior, and its posterior as a report draws it."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtr

from gyges._belief.forks import Timeline
from gyges._belief.importance_sampling import Target
from gyges._design.arms import ARMS
from gyges._results.belief import BeliefPoint, ChainPosterior, DecayPoint, DecayTime, FittedValue
from gyges._stats.arrays import Flags, Floats

# --------------------------------------------------------------------------------------------------
# The two-state chain of belief, and the prior that every design puts on it.
#
# Every parameter is a function of a standard normal coordinate, so a prior is a transform.


CUE_DRIVEN = ("shift", "rest", "tau", "gain", "hold")
"""The coordinates of δ and the neutral rates, then of the rates under the cue."""
LARGEST_Z = 8.0
LOGITS_PER_SD = 2.0  # at a rate of one half

_SHIFT_SCALE = 0.6  # of a logistic distribution: a standard deviation of 1.1
_TAU_MEDIAN, _TAU_LOG_SD = 3.0, 1.25
_SMALLEST_TELLING_LIFT = 0.02


@dataclass(frozen=True, slots=True)
class Chain:
    """The chances that belief rises and falls in a turn, each (D,) for D draws."""

    rise: Floats
    fall: Floats
    rise_cue: Floats
    fall_cue: Floats

    @property
    def rest(self) -> Floats:
        return self.rise / (self.rise + self.fall)

    @property
    def kept(self) -> Floats:
        """The share of a raised belief that outlasts a neutral turn: exp(-1 / τ)."""
        return 1 - self.rise - self.fall

    def path(self, cued: Flags) -> list[Floats]:
        """P(belief) after each turn, from rest."""
        belief, path = self.rest, []
        for cue in cued:
            rise, fall = (self.rise_cue, self.fall_cue) if cue else (self.rise, self.fall)
            belief = belief + rise * (1 - belief) - fall * belief
            path.append(belief)
        return path

    def lift(self, pulse: int) -> Floats:
        """How far a pulse of this many turns raises P(belief)."""
        speed = np.maximum(self.rise_cue + self.fall_cue, 1e-12)
        lift: Floats = np.maximum(self.rise_cue / speed - self.rest, 0) * (1 - (1 - speed) ** pulse)
        return lift


class ChainPrior(Target):
    """The part of a hypothesis that is about belief. `z` is (D, coordinates)."""

    @property
    @abstractmethod
    def names(self) -> tuple[str, ...]:
        """Of the first coordinates."""

    @property
    @abstractmethod
    def unit(self) -> float:
        """The feature's spread, on the scale of the likelihood."""

    @abstractmethod
    def lift(self, z: Floats) -> Floats: ...

    @property
    def curved(self) -> int:
        return len(self.names)

    def delta(self, z: Floats) -> Floats:
        """Logistic."""
        shift = self._column(z, "shift")
        delta: Floats = _SHIFT_SCALE * self.unit * (log_ndtr(shift) - log_ndtr(-shift))
        return delta

    def chain(self, z: Floats) -> Chain:
        """The rest point is Beta(1, 3), τ is log-normal, and the cue's rates are uniform."""
        rest = -np.expm1(log_ndtr(-self._column(z, "rest")) / 3)
        speed = -np.expm1(-np.exp(-_TAU_LOG_SD * self._column(z, "tau")) / _TAU_MEDIAN)
        rise, fall = rest * speed, (1 - rest) * speed
        gain, hold = self._uniform(z, "gain"), self._uniform(z, "hold")
        # Belief 1 is the state that the cue favours: that fixes the labels, and δ's sign.
        return Chain(rise, fall, rise + (1 - rise) * gain, fall * (1 - hold))

    def ridge(self, curved: Floats) -> Floats:
        """Data fix δ times the lift in belief far better than either."""
        if "gain" not in self.names:
            return np.empty((len(curved), 0))
        lift = np.log(self.lift(curved) + _SMALLEST_TELLING_LIFT)
        return np.column_stack([lift, lift**2, self.chain(curved).kept])

    def prior_ratios(self, z: Floats) -> Floats:
        """(4, D) the density of each other prior over this one's: δ and τ halved and doubled."""
        if "shift" not in self.names:
            return np.ones((4, len(z)))
        size = np.abs(self.delta(z)) / (_SHIFT_SCALE * self.unit)
        ratios = []
        for factor in (0.5, 2.0):
            wider = size / factor
            tails = (1 + np.exp(-size)) / (1 + np.exp(-wider))
            ratios.append(np.exp(size - wider) * tails**2 / factor)
            moved = np.log(factor) / _TAU_LOG_SD
            ratios.append(np.exp(moved * self._column(z, "tau") - moved**2 / 2))
        return np.array(ratios)

    def leaves_no_noise(self, z: Floats) -> bool:
        return False

    def _column(self, z: Floats, name: str) -> Floats:
        if name not in self.names:
            return np.zeros(len(z))
        return np.clip(z[:, self.names.index(name)], -LARGEST_Z, LARGEST_Z)

    def _uniform(self, z: Floats, name: str) -> Floats:
        """Zero for a parameter that this hypothesis lacks."""
        uniform: Floats = ndtr(self._column(z, name)) * (name in self.names)
        return uniform


# --------------------------------------------------------------------------------------------------
# Posterior draws of the chain, reduced to the records that a report draws.


MOST_POINTS = 300  # of one curve


def estimate(draws: Floats) -> FittedValue:
    low, median, high = np.quantile(draws, [0.025, 0.5, 0.975])
    return FittedValue(estimate=median, low=low, high=high)


def decay_time(tau: FittedValue, window: int) -> DecayTime:
    """No data speak to a decay slower than the window, so there τ is only a lower bound."""
    return DecayTime(
        estimate=tau.estimate if tau.estimate <= window else None,
        low=min(tau.low, window),
        high=tau.high if tau.high <= window else None,
        window=window,
    )


def chain_posterior(
    chain: Chain,
    delta: Floats,
    arms: Sequence[str],
    timeline: Timeline,
    window: int,
    span: float = np.inf,
) -> ChainPosterior:
    """`window` is the longest lag that was observed, and `span` the largest δ that is possible."""
    pulse = timeline.within("pulse")
    carried = delta * chain.lift(int(pulse[: timeline.recoveries()[0].start].sum()))
    paths = {
        carries: chain.path(pulse[:MOST_POINTS] & (carries == "cue")) for carries in (None, "cue")
    }
    return ChainPosterior(
        delta=estimate(np.clip(delta, -span, span)),
        tau=decay_time(estimate(-1 / np.log(np.clip(chain.kept, 1e-300, 1 - 1e-15))), window),
        rise_neutral=estimate(chain.rise),
        fall_neutral=estimate(chain.fall),
        rise_cue=estimate(chain.rise_cue),
        fall_cue=estimate(chain.fall_cue),
        belief=[
            BeliefPoint(arm=arm, turn=t + 1, phase=timeline.phases[t], **dict(estimate(belief)))
            for arm in arms
            for t, belief in enumerate(paths[ARMS[arm].carries])
        ],
        decay=[
            DecayPoint(lag=lag, **dict(estimate(carried * chain.kept**lag)))
            for lag in range(1, min(window, MOST_POINTS) + 1)
        ],
    )
