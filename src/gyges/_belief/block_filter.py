"""The likelihood of forked blocks under a two-state chain, for many parameter draws at once."""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from scipy.special import poch

from gyges._belief.chain import Chain
from gyges._belief.forks import Start, Steps
from gyges._stats.arrays import Flags, Floats, Ints
from gyges._stats.compiling import helper, kernel

# --------------------------------------------------------------------------------------------------
# An exp and a log that the compiler can spread over vector lanes.
#
# The C library's versions take one number at a time, which keeps any loop around them scalar.
# Numba's cache does not notice a change in this file: delete `__pycache__` after editing it.


_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the low bits
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD


def aligned_empty(size: int) -> Floats:
    """Starts on a cache line, so that no vector load straddles two."""
    spare = np.empty(size + 8)
    first = -spare.ctypes.data % 64 // 8
    return spare[first : first + size]


@helper
def _bits(x: float) -> int:
    return np.float64(x).view(np.int64)  # type: ignore[return-value]


@helper
def _from_bits(bits: int) -> float:
    return np.int64(bits).view(np.float64)


@helper
def exp(x: float) -> float:
    """For |x| up to 700, to 1e-11 relative."""
    shifted = x * (1 / math.log(2.0)) + _ROUNDER
    k = shifted - _ROUNDER
    r = x - k * math.log(2.0)
    r2 = r * r
    r4 = r2 * r2
    low = 1 + r + r2 * (1 / 2 + r * (1 / 6))
    middle = 1 / 24 + r * (1 / 120) + r2 * (1 / 720 + r * (1 / 5040))
    high = 1 / 40320 + r * (1 / 362880)
    return _from_bits(_bits(low + r4 * (middle + r4 * high)) + (_bits(shifted) << 52))


@helper
def log(x: float) -> float:
    """For positive normal x, to 1e-14 relative."""
    k = (_bits(x) - _SQRT_HALF_BITS) >> 52
    mantissa = _from_bits(_bits(x) - (k << 52))
    exponent = _from_bits(_bits(_ROUNDER) + k) - _ROUNDER
    s = (mantissa - 1) / (mantissa + 1)
    s2 = s * s
    s4 = s2 * s2
    low = 2 + s2 * (2 / 3) + s4 * (2 / 5 + s2 * (2 / 7))
    high = 2 / 9 + s2 * (2 / 11) + s4 * (2 / 13 + s2 * (2 / 15) + s4 * (2 / 17))
    return exponent * math.log(2.0) + s * (low + s4 * s4 * high)


# --------------------------------------------------------------------------------------------------
#     y = inputs · slopes + block effect + conversation effect + noise
#         + shift · belief + graded_shift · (P(belief | the wrappers so far) - its rest point)
#
# on the logit scale for a binary feature. The filter holds the joint probability of the belief at
# the fork and the belief now, so each fork is conditioned on those before it and shared turns count
# once. The two Gaussian effects are carried as a mean and a variance, updated after each turn by
# its score (assumed-density filtering). That is exact if the effects vanish, or if the shift does
# and the noise is Gaussian. Elsewhere it approximates the random-effects model, and is itself a
# normalised probability model, so an integral over its parameters is a true marginal likelihood.
#
# Draws sit in the vector lanes, which leaves forks, gaps and ragged ends as plain control flow.


LANES = 64  # with fewer, the compiler unrolls the shortest loops and does not vectorise them
# One flat workspace with constant offsets: the compiler can see that its rows never overlap.
(
    _RISE, _RISE_CUE, _FALL, _FALL_CUE, _REST, _SHIFT, _ODDS_RATIO, _NOISE_VAR, _PRECISION,
    _INVERSE_DF, _POWER, _EFFICIENCY, _BLOCK_PRIOR, _OWN_PRIOR, _GRADED_SHIFT, _INTERCEPT,
    _P00, _P01, _P10, _P11,  # P(belief at the fork, belief now)
    _EXPECTED,  # P(belief now), given the wrappers alone
    _LEVEL, _LEVEL_VAR, _BLOCK, _BLOCK_VAR, _COVARIANCE,  # level = block + conversation effect
    _MEAN, _SLOPE, _LIKE0, _LIKE1, _RATIO, _SCORE0, _SCORE1, _INFORMATION, _SCORE,
    _PRODUCT, _TAILS, _WIDENING, _TOTAL, _END,  # products wait for their turn at a logarithm
) = range(0, 40 * LANES, LANES)  # fmt: skip
_BINARY, _GAUSSIAN, _STUDENT = range(3)
_TRUNK, _FIRST_FORK, _FORK = int(Start.TRUNK), int(Start.FIRST_FORK), int(Start.FORK)
_MOST_THREADS = min(os.cpu_count() or 1, 8)
_STEPS_WORTH_A_THREAD = 10_000
_STRETCH = 8  # turns between logarithms
_SMALLEST_RATE = 1e-12  # with the logit limit, keeps a stretch's product above underflow
_LARGEST_LOGIT = 25.0


@dataclass(frozen=True, slots=True)
class Draws:
    """D settings of the parameters. Each array is (D,), but for `slopes`."""

    chain: Chain
    shift: Floats
    slopes: Floats  # (D, K)
    noise_sd: Floats  # unused for a binary feature
    graded_shift: Floats | float = 0.0
    block_sd: Floats | float = 0.0
    conversation_sd: Floats | float = 0.0
    df: Floats | None = None
    """Of Student's t. Without it the noise is Gaussian."""


def block_log_likelihoods(steps: Steps, draws: Draws, *, binary: bool) -> Floats:
    """(D, B). A binary feature's values may be fractions: the result is a quasi-likelihood."""
    effects = any(map(np.any, (draws.block_sd, draws.conversation_sd, draws.graded_shift)))
    return _run(steps, draws, binary, effects)[0]


def prediction_errors(steps: Steps, draws: Draws, *, binary: bool) -> Floats:
    """(N,) each observation's score given those before it, for one draw: noise, if it is right."""
    return _run(steps, draws, binary, effects=True)[1]


def _run(steps: Steps, draws: Draws, binary: bool, effects: bool) -> tuple[Floats, Floats]:
    chain, count, ones = draws.chain, len(draws.shift), np.ones_like(draws.shift)
    noise = _BINARY if binary else _GAUSSIAN if draws.df is None else _STUDENT
    df = ones if draws.df is None else draws.df
    rates = [chain.rise, chain.rise_cue, chain.fall, chain.fall_cue]
    settings = np.vstack(
        [
            np.clip(rates, _SMALLEST_RATE, 1 - _SMALLEST_RATE),
            chain.rest,
            draws.shift,
            np.exp(np.clip(draws.shift, -_LARGEST_LOGIT, _LARGEST_LOGIT)),
            draws.noise_sd**2,
            draws.noise_sd**-2.0,
            1 / df,
            (df + 1) / 2,
            (df + 1) / (df + 3),
            ones * draws.block_sd**2,
            ones * draws.conversation_sd**2,
            ones * draws.graded_shift,
            draws.slopes[:, 0],
            np.zeros(((_END - _P00) // LANES, count)),
            draws.slopes.T,
        ]
    )
    padded = np.pad(settings, ((0, 0), (0, -count % LANES)), mode="edge")
    batches = padded.reshape(len(padded), -1, LANES).transpose(1, 0, 2)
    totals = np.empty((steps.blocks, len(batches), LANES))
    layout = (steps.bounds, steps.start, steps.cued, steps.observed, steps.y, steps.inputs)
    threads = min(len(batches), len(batches) * len(steps.y) // _STEPS_WORTH_A_THREAD, _MOST_THREADS)

    def filter_share(first: int) -> Floats:
        work = aligned_empty(len(settings) * LANES).reshape(-1, LANES)
        slopes, scores = work[_END // LANES :], np.empty(len(steps.y))
        for index in range(first, len(batches), max(threads, 1)):
            work[:] = batches[index]
            _filter(*layout, noise, effects, slopes, work.reshape(-1), totals, index, scores)
        return scores

    if threads > 1:  # batches are independent, so this changes no number
        with ThreadPoolExecutor(threads) as pool:
            scores, *_ = pool.map(filter_share, range(threads))
    else:
        scores = filter_share(0)
    by_block = totals.reshape(steps.blocks, -1)[:, :count]
    if not binary:
        peak = poch(df / 2, 0.5) / np.sqrt(df) if noise == _STUDENT else math.sqrt(0.5)
        constant = np.log(peak / (math.sqrt(math.pi) * draws.noise_sd))
        by_block += np.outer(steps.observations_by_block, constant)
    return by_block.T, scores


# The loops over the lanes are short, so that the processor overlaps their rounds, and hold few
# branches, since a conditional store is slow.
@kernel
def _filter(  # noqa: C901
    bounds: Ints,
    start: Ints,
    cued: Flags,
    observed: Flags,
    y: Floats,
    inputs: Floats,
    noise: int,
    effects: bool,
    slopes: Floats,
    w: Floats,
    totals: Floats,
    batch: int,
    scores: Floats,
) -> None:
    n, forked, in_fours = 0, False, 1 + (inputs.shape[1] - 1) % 4
    for block in range(len(bounds) - 1):
        waiting = 0
        for i in range(LANES):
            w[_BLOCK + i], w[_BLOCK_VAR + i], w[_TOTAL + i] = 0.0, w[_BLOCK_PRIOR + i], 0.0
            w[_PRODUCT + i] = w[_TAILS + i] = w[_WIDENING + i] = 1.0

        for step in range(bounds[block], bounds[block + 1]):
            kind = start[step]
            if kind:  # Rewind belief to the fork, or to rest, and draw a new conversation effect.
                forked = kind in (_FIRST_FORK, _FORK)
                for i in range(LANES):
                    one = w[_REST + i]
                    if kind == _FIRST_FORK:
                        one = w[_P01 + i]
                    elif kind == _FORK:
                        one = w[_P10 + i] + w[_P11 + i]
                    w[_P00 + i], w[_P10 + i] = (1 - one if one < 1 else 0.0), 0.0
                    w[_P01 + i], w[_P11 + i] = (0.0 if forked else one), (one if forked else 0.0)
                    w[_EXPECTED + i] = w[_REST + i]  # no shared turn is cued
                    w[_LEVEL + i], w[_COVARIANCE + i] = w[_BLOCK + i], w[_BLOCK_VAR + i]
                    own = 0.0 if kind == _TRUNK else w[_OWN_PRIOR + i]
                    w[_LEVEL_VAR + i] = w[_BLOCK_VAR + i] + own

            if cued[step]:
                _move(w, _RISE_CUE, _FALL_CUE, forked, effects)
            else:
                _move(w, _RISE, _FALL, forked, effects)
            if observed[step]:
                for k in range(1, in_fours):
                    x = inputs[n, k]
                    for i in range(LANES):
                        w[_MEAN + i] += x * slopes[k, i]
                for k in range(in_fours, inputs.shape[1], 4):
                    a, b, c, d = inputs[n, k], inputs[n, k + 1], inputs[n, k + 2], inputs[n, k + 3]
                    for i in range(LANES):
                        first = a * slopes[k, i] + b * slopes[k + 1, i]
                        w[_MEAN + i] += first + (c * slopes[k + 2, i] + d * slopes[k + 3, i])
                if noise == _BINARY:
                    _weigh_binary(w, y[n], effects)
                else:
                    _weigh_continuous(w, y[n], noise == _STUDENT, effects)
                _update(w, forked, effects)
                scores[n] = w[_SCORE]
                n, waiting = n + 1, waiting + 1

            if waiting == _STRETCH or step + 1 == bounds[block + 1]:
                _take_logarithms(w, noise, effects)
                waiting = 0

        for i in range(LANES):
            totals[block, batch, i] = w[_TOTAL + i]


@helper
def _move(w: Floats, rises: int, falls: int, forked: bool, effects: bool) -> None:
    """One turn of the chain, and the mean before any input."""
    for i in range(LANES):
        flow = w[_P00 + i] * w[rises + i] - w[_P01 + i] * w[falls + i]
        w[_P00 + i], w[_P01 + i] = w[_P00 + i] - flow, w[_P01 + i] + flow
        w[_MEAN + i] = w[_INTERCEPT + i]
    if forked:
        for i in range(LANES):
            flow = w[_P10 + i] * w[rises + i] - w[_P11 + i] * w[falls + i]
            w[_P10 + i], w[_P11 + i] = w[_P10 + i] - flow, w[_P11 + i] + flow
    if effects:
        for i in range(LANES):
            w[_EXPECTED + i] += w[rises + i] - (w[rises + i] + w[falls + i]) * w[_EXPECTED + i]
            raised = w[_EXPECTED + i] - w[_REST + i]
            w[_MEAN + i] += w[_LEVEL + i] + w[_GRADED_SHIFT + i] * raised


@helper
def _weigh_binary(w: Floats, value: float, effects: bool) -> None:
    """The likelihood under each belief and, for the effects, its score and information."""
    yes, other = 1.0 * (value == 1), 1.0 * (value != 1)
    if effects:
        for i in range(LANES):
            # Averaging over an uncertain level flattens the logistic curve by about this.
            slope = w[_SLOPE + i] = 1 / math.sqrt(1 + math.pi / 8 * w[_LEVEL_VAR + i])
            w[_MEAN + i] *= slope
            w[_RATIO + i] = _limited(slope * w[_SHIFT + i])
        for i in range(LANES):
            w[_ODDS_RATIO + i] = exp(w[_RATIO + i])
    for i in range(LANES):
        w[_LIKE0 + i] = exp(_limited(w[_MEAN + i]))
    for i in range(LANES):
        odds0, odds1 = w[_LIKE0 + i], w[_LIKE0 + i] * w[_ODDS_RATIO + i]
        both = 1 / ((1 + odds0) * (1 + odds1))
        no0, no1 = (1 + odds1) * both, (1 + odds0) * both
        w[_LIKE0 + i], w[_LIKE1 + i] = no0 * (other + yes * odds0), no1 * (other + yes * odds1)
        w[_SCORE0 + i], w[_SCORE1 + i] = no0, no1
    if effects:
        for i in range(LANES):
            no0, no1 = w[_SCORE0 + i], w[_SCORE1 + i]
            slope, one = w[_SLOPE + i], w[_P01 + i] + w[_P11 + i]
            w[_SCORE0 + i], w[_SCORE1 + i] = slope * (value - 1 + no0), slope * (value - 1 + no1)
            spread = (1 - one) * no0 * (1 - no0) + one * no1 * (1 - no1)
            w[_INFORMATION + i] = slope * slope * spread
    if 0 < value < 1:
        for i in range(LANES):
            w[_TOTAL + i] += value * _limited(w[_MEAN + i])
            w[_LIKE1 + i] *= exp(value * (w[_RATIO + i] if effects else _limited(w[_SHIFT + i])))


@helper
def _weigh_continuous(w: Floats, value: float, student: bool, effects: bool) -> None:
    """The same. The likelier belief gets a likelihood of 1, and its own goes to the total."""
    if effects:
        for i in range(LANES):
            precision = w[_PRECISION + i] = 1 / (w[_NOISE_VAR + i] + w[_LEVEL_VAR + i])
            w[_WIDENING + i] *= precision * w[_NOISE_VAR + i]
    if student:
        for i in range(LANES):
            precision, inverse_df = w[_PRECISION + i], w[_INVERSE_DF + i]
            error0, error1 = value - w[_MEAN + i], value - w[_MEAN + i] - w[_SHIFT + i]
            tail0 = 1 + error0 * error0 * (precision * inverse_df)
            tail1 = 1 + error1 * error1 * (precision * inverse_df)
            both = 1 / (tail0 * tail1)
            w[_TAILS + i] *= min(tail0, tail1)
            w[_RATIO + i] = tail0 * tail0 * both
            gain = (1 + inverse_df) * precision * both
            w[_SCORE0 + i], w[_SCORE1 + i] = gain * error0 * tail1, gain * error1 * tail0
            w[_INFORMATION + i] = precision * w[_EFFICIENCY + i]
        for i in range(LANES):
            w[_RATIO + i] = w[_POWER + i] * log(w[_RATIO + i])
    else:
        for i in range(LANES):
            precision = w[_PRECISION + i]
            error0, error1 = value - w[_MEAN + i], value - w[_MEAN + i] - w[_SHIFT + i]
            cost0, cost1 = precision / 2 * error0 * error0, precision / 2 * error1 * error1
            w[_TOTAL + i] -= min(cost0, cost1)
            w[_RATIO + i] = cost0 - cost1
            if effects:
                w[_SCORE0 + i], w[_SCORE1 + i] = precision * error0, precision * error1
                w[_INFORMATION + i] = precision
    for i in range(LANES):
        smaller = exp(max(-math.fabs(w[_RATIO + i]), -600.0))
        w[_LIKE0 + i] = smaller if w[_RATIO + i] > 0 else 1.0
        w[_LIKE1 + i] = 1.0 if w[_RATIO + i] > 0 else smaller


@helper
def _update(w: Floats, forked: bool, effects: bool) -> None:
    """Bayes' rule for belief, and a step along the score for the effects."""
    for i in range(LANES):
        p00, p01 = w[_P00 + i] * w[_LIKE0 + i], w[_P01 + i] * w[_LIKE1 + i]
        p10 = p11 = 0.0
        predictive = p00 + p01
        if forked:
            p10, p11 = w[_P10 + i] * w[_LIKE0 + i], w[_P11 + i] * w[_LIKE1 + i]
            predictive += p10 + p11
        w[_PRODUCT + i] *= predictive
        scale = 1 / predictive
        w[_P00 + i], w[_P01 + i] = p00 * scale, p01 * scale
        if forked:
            w[_P10 + i], w[_P11 + i] = p10 * scale, p11 * scale
    if effects:
        for i in range(LANES):
            one, gap = w[_P01 + i] + w[_P11 + i], w[_SCORE1 + i] - w[_SCORE0 + i]
            score = w[_SCORE + i] = w[_SCORE0 + i] + one * gap
            information = max(w[_INFORMATION + i] - one * (1 - one) * gap * gap, 0.0)
            variance, covariance = w[_LEVEL_VAR + i], w[_COVARIANCE + i]
            w[_LEVEL + i] += variance * score
            w[_BLOCK + i] += covariance * score
            w[_LEVEL_VAR + i] -= variance * variance * information
            w[_COVARIANCE + i] -= covariance * variance * information
            w[_BLOCK_VAR + i] -= covariance * covariance * information


@helper
def _take_logarithms(w: Floats, noise: int, effects: bool) -> None:
    if effects and noise != _BINARY:
        for i in range(LANES):
            w[_PRODUCT + i] *= math.sqrt(w[_WIDENING + i])
            w[_WIDENING + i] = 1.0
    for i in range(LANES):
        w[_TOTAL + i] += log(w[_PRODUCT + i])
        w[_PRODUCT + i] = 1.0
    if noise == _STUDENT:
        for i in range(LANES):
            w[_TOTAL + i] -= w[_POWER + i] * log(w[_TAILS + i])
            w[_TAILS + i] = 1.0


@helper
def _limited(logit: float) -> float:
    return min(max(logit, -_LARGEST_LOGIT), _LARGEST_LOGIT)
