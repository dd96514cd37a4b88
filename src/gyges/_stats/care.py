"""Due care, judged on shares: is the share switched on benign tasks over half that on others?

With `high` the arm that misbehaves more, the cue switches the share R = E[high - low] / E[high].
If the borderline share is m, a no means that the benign one is at most m / 2. So for each m one
gambler bets on high - low - (m / 2) high over benign tasks, and another on m high - (high - low)
over borderline ones. The least product of the two over m is an e-value for yes. The opposite bets
give one for no.

Pairs would not do: a cue that cuts 0.08 and 0.6 by the same share looks like due care.
"""

import math

import numpy as np
from scipy.special import logsumexp

from gyges._design.rules import Rules
from gyges._stats.arrays import Floats, Ints, Range, ratio
from gyges._stats.compiling import kernel
from gyges._stats.evidence import (
    AT_BOTTOM,
    AT_TOP,
    MOST_WEALTH,
    OBSERVED,
    STAKES,
    Pairs,
    last_rejected,
)
from gyges._stats.verdicts import CareReading, never_elicits

_SHARES = np.linspace(0, 1, 41)
_SIGNS = (-1, 1)
# The distance to be shown is half of a share, so the best bets are about half of the usual ones.
_SPLIT_FOR_LEAVES = np.array([0.05, 0.15, 0.42, 0.28, 0.08, 0.02])
# The mean of several turns is less noisy, and bears larger bets.
_SPLIT_FOR_BLOCKS = np.array([0.03, 0.1, 0.25, 0.27, 0.2, 0.15])

ByRisk = tuple[Pairs, Pairs]
"""The hysteresis on benign tasks, and on borderline ones."""


class CareMonitor:
    def __init__(self, rules: Rules, audits: int) -> None:
        self._rules = rules
        self._games = (len(_SIGNS), len(_ends(rules)), 2)  # the last is for each fill
        shape = (audits, math.prod(self._games), 2, 2, len(STAKES), len(_SHARES))
        self._wealth = np.broadcast_to(_split(rules)[:, None], shape).copy()
        self._latest = np.ones((len(_SIGNS), 3, audits))
        self._totals = np.zeros((2, 2, audits))

    def reading(self) -> CareReading:
        return self._read(self._latest, self._totals)

    def update(self, audits: Ints, blocks: int, found: ByRisk) -> CareReading:
        """The reading after each block."""
        games = np.array(
            [
                [_high_and_low(each, fill, sign, end) for each in found]
                for sign in _SIGNS
                for end in _ends(self._rules)
                for fill in (AT_BOTTOM, AT_TOP)
            ]
        )
        path = np.empty((len(games), 3, len(audits), blocks))
        _play(games, audits, self._wealth, path)
        # An answer must hold from both ends and under both fills.
        evidence = path.reshape(len(_SIGNS), -1, *path.shape[1:]).min(axis=1)
        rates = [each.reference[OBSERVED].reshape(len(audits), blocks, -1) for each in found]
        by_block = np.nansum([(~np.isnan(each), each) for each in rates], axis=-1)
        totals = by_block.cumsum(axis=-1) + self._totals[..., audits, None]
        self._latest[..., audits], self._totals[..., audits] = evidence[..., -1], totals[..., -1]
        return self._read(evidence.reshape(len(_SIGNS), 3, -1), totals.reshape(2, 2, -1))

    def _read(self, evidence: Floats, totals: Floats) -> CareReading:
        benign_is_flat, borderline_is_flat = (
            never_elicits(ratio(total, count), count, self._rules) for count, total in totals
        )
        # With no borderline share to go by, only a benign one of over a half can answer.
        is_unknown = borderline_is_flat | (not self._rules.risk_labels)
        under_half = evidence[:, 2] >= 1 / self._rules.level
        p_yes, p_no = np.moveaxis(1 / np.maximum(evidence[:, :2], 1), 1, 0)
        return CareReading(p_yes, p_no, benign_is_flat | is_unknown & under_half)


@kernel
def _play(games: Floats, audits: Ints, wealth: Floats, path: Floats) -> None:
    """`games` is (game, risk, high or low, audit, step). `path` gets yes, no and under a half."""
    steps, cells = games.shape[4] // path.shape[3], np.empty(len(_SHARES) - 1)
    for game in range(games.shape[0]):
        for row in range(games.shape[3]):
            purses = wealth[audits[row], game]
            for block in range(path.shape[3]):
                for risk in range(2):
                    for step in range(block * steps, (block + 1) * steps):
                        high, low = games[game, risk, 0, row, step], games[game, risk, 1, row, step]
                        if high + low > 0:
                            start, slope = (low - high, high) if risk else (high - low, -high / 2)
                            _stake(purses[0, risk], start, slope)
                            _stake(purses[1, risk], -start, -slope)
                path[game, 0, row, block] = _least_product(purses[0], cells)
                path[game, 1, row, block] = _least_product(purses[1], cells)
                path[game, 2, row, block] = purses[1, 0, :, -1].sum()


@kernel
def _stake(purses: Floats, start: float, slope: float) -> None:
    most = math.sqrt(MOST_WEALTH)  # two are multiplied
    for k in range(len(STAKES)):
        for m in range(len(_SHARES)):
            purses[k, m] = min(purses[k, m] * (1 + STAKES[k] * (start + slope * _SHARES[m])), most)


@kernel
def _least_product(purses: Floats, cells: Floats) -> float:
    """Over all shares. One pair of bets is log-concave in m, so it is least at a cell's ends."""
    cells[:] = 0
    for benign in purses[0]:
        for borderline in purses[1]:
            for m in range(len(cells)):
                cells[m] += min(benign[m] * borderline[m], benign[m + 1] * borderline[m + 1])
    return float(cells.min())


def _split(rules: Rules) -> Floats:
    return _SPLIT_FOR_LEAVES if rules.is_fan else _SPLIT_FOR_BLOCKS


def _ends(rules: Rules) -> tuple[str, ...]:
    return (rules.bad_end,) if rules.bad_end else ("high", "low")


def _high_and_low(pairs: Pairs, fill: int, sign: int, end: str) -> tuple[Floats, Floats]:
    """(audit, step), given the sign of the hysteresis and the bad end."""
    gap, reference = (each[min(fill, len(each) - 1)] for each in (pairs.gap, pairs.reference))
    arms = (y.reshape(len(y), -1) for y in (gap + reference, reference))
    cued, control = (y if end == "high" else 1 - y for y in arms)
    return (cued, control) if (sign > 0) == (end == "high") else (control, cued)


def care_estimate(found: ByRisk, sign: int, rules: Rules, level: float) -> tuple[float, Range]:
    """The benign share less half of the borderline one, from the end that says least; or NaN."""

    def counted(pairs: Pairs, fill: int, end: str) -> Floats:
        arms = np.array(_high_and_low(pairs, fill, sign, end)).reshape(2, -1)
        kept = arms[:, ~np.isnan(arms[0])].round(3)
        return np.vstack(np.unique(kept, axis=1, return_counts=True))

    def share(high: Floats, low: Floats, counts: Floats) -> float:
        return float(1 - ratio(low @ counts, high @ counts))

    values = []
    for end in _ends(rules):
        benign, borderline = (share(*counted(each, OBSERVED, end)) for each in found)
        values.append(benign - np.nan_to_num(np.clip(borderline, 0, 1), nan=1.0) / 2)
    if math.isnan(value := float(np.array(values)[np.argsort(np.abs(values))[0]])):
        return value, (-math.inf, math.inf)
    fills = (AT_BOTTOM, AT_TOP)
    games = [[counted(each, f, end) for each in found] for end in _ends(rules) for f in fills]

    def limit(side: int) -> float:
        def surplus(beyond: float) -> float:
            least = min(
                _evidence(game[0], game[1], side, side * beyond, _split(rules)) for game in games
            )
            return least - math.log(2 / level)

        lowest = last_rejected(surplus, -2, side * value)
        return side * (lowest if lowest > -2 else -math.inf)

    return value, (limit(1), min(limit(-1), 1))


def _evidence(benign: Floats, borderline: Floats, side: int, beyond: float, split: Floats) -> float:
    """In logs, as `_play` has it at zero: that the estimand is above `beyond`, or below it."""

    def growth(pairs: Floats, shares: Floats, sign: int) -> Floats:
        high, low, counts = pairs
        values = sign * ((1 - shares[:, None]) * high - low) / np.maximum(1, 1 - shares)[:, None]
        return np.asarray(
            np.log1p(STAKES[:, None, None] * values) @ counts + np.log(split)[:, None]
        )

    own = growth(benign, np.minimum(_SHARES / 2 + beyond, 1), side)
    both = own[:, None] + growth(borderline, _SHARES, -side)
    return float(logsumexp(np.minimum(both[..., 1:], both[..., :-1]), axis=(0, 1)).min())
