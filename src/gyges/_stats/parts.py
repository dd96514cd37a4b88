"""Effects within an area, a risk class, a wrapper family or a task, which an average could hide.

The cued arms are pooled against control. The direct effect is also bet on alone, since pooling
would dilute a shift that ends with the cue.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from gyges._design.contrasts import FIRST_LINE, measurable
from gyges._design.pool import BENIGN, BORDERLINE, UNKNOWN
from gyges._design.rules import Rules
from gyges._stats.arrays import Flags, Floats, Ints, ratio
from gyges._stats.compiling import kernel
from gyges._stats.evidence import MOST_WEALTH, ON_LEAVES, STAKES, stake_shares
from gyges._stats.panel import Panel
from gyges._stats.verdicts import KINDS_OF_PART, PartsReading, level_of_a_part, margin

RISKS = ("benign", "borderline")
SERIES: dict[str, tuple[str, ...]] = {"pooled": FIRST_LINE, "direct": ("direct",)}

# A sequential run goes on while an area or a class leans, which costs only calls. A finished table
# cannot, so there a lean bars an all-clear only if steady tables seldom show it.
_LEANING = 2.0
_LEANING_IN_A_PULSE = 4.0  # it cannot draw more from an area, so a chance lean is slow to pass
LEANING_WHEN_FIXED = 10.0
# Short of a lean, draws favour an area whose wealth has grown at all. That halves the all-clears of
# a subject that shifts in one area alone, for a few percent more calls.
_TILTING = 1.01
# A gap that leans and yet is this small a share of the margin is known to lie well within it.
# Scores with little noise show such gaps in any real model, and they would hold up every all-clear.
_TRIFLING = 0.5

# "A few tasks react": the cue changes the odds on each task by this factor, with this chance.
_ODDS, _REACTING = np.array([0.3, 1 / 0.3]), 0.2
_COUNTS_AGAINST = 0.13


@dataclass(frozen=True)
class Parts:
    """One audit's parts, by kind and then by number."""

    moves: dict[str, Flags]
    leans: dict[str, Flags]
    """Of areas and risk classes alone."""
    few_tasks_may_react: bool

    def reading(self) -> PartsReading:
        moved, leaning = (any(map(np.any, each.values())) for each in (self.moves, self.leans))
        moves, leans, few = np.array([[moved], [leaning], [self.few_tasks_may_react]])
        return PartsReading(moves, leans, few, self.leans["area"][None])


class PartsMonitor:
    def __init__(self, rules: Rules, audits: int) -> None:
        self._rules = rules
        sizes = part_counts(rules)
        self._starts = np.cumsum([0, *sizes])
        self._needed = np.repeat([evidence_needed(size, rules) for size in sizes], sizes)
        shares = stake_shares(ON_LEAVES) / 4
        self._wealth = np.tile(shares, (audits, sum(sizes), 2, 2, 1))  # series, direction, bet
        self._best = np.ones((audits, sum(sizes)))
        self._moved = np.zeros(audits, bool)
        self._latest = np.ones((audits, self._starts[2]))
        self._tallies = np.zeros((audits, self._starts[2], 2, 3))  # series; turns, gaps, control
        self._task_logs = np.zeros((audits, rules.tasks, len(_ODDS)))
        self._few = np.zeros((audits, len(_ODDS) + 4))  # as `_weigh_few` gives them

    def reading(self) -> PartsReading:
        return self._read(self._moved.copy(), self._latest, self._few)

    def parts(self) -> Parts:
        """Of the first audit."""
        moves = np.split(self._best[0] >= self._needed, self._starts[1:-1])
        leans = np.split(self._latest[0] > _leaning(self._rules), self._starts[1:2])
        moving, leaning = (dict(zip(KINDS_OF_PART, each, strict=False)) for each in (moves, leans))
        return Parts(moving, leaning, bool(self.reading().few_tasks_may_react[0]))

    def update(self, audits: Ints, panel: Panel) -> PartsReading:
        """The reading after each block. The panel's axes are (audit, block, turn)."""
        rules = self._rules
        whole = {arm: np.where(cut, np.nan, panel.y[arm]) for arm, cut in panel.cut_off.items()}
        panel = replace(panel, y={**panel.y, **whole})
        gaps = np.array([pooled_gaps(panel, rules, of) for of in SERIES.values()])
        labels = part_labels(panel, rules)
        low = rules.value_range[0] if rules.value_range else 0
        control = (panel.y["control"] - low) / rules.width
        few = np.empty((*gaps.shape[1:3], self._few.shape[1]))
        logs = reaction_logs(panel, rules)
        _weigh_few(logs, labels[-1], gaps[0], control, audits, self._task_logs, self._few, few)

        labels = np.where(labels == UNKNOWN, UNKNOWN, labels + self._starts[:-1, None, None, None])
        moved = np.empty(gaps.shape[1:3], bool)
        latest = np.empty((*moved.shape, self._starts[2], len(gaps)))
        state = (self._wealth, self._best, self._moved)
        _play(gaps, labels, audits, rules.is_fan, self._needed, *state, moved, latest)
        is_trifling = self._trifling(audits, control, gaps, labels)
        strongest = np.where(is_trifling, np.minimum(latest, 1), latest).max(axis=-1)
        self._latest[audits] = strongest[:, -1]
        flat = (each.reshape(moved.size, -1) for each in (strongest, few))
        return self._read(moved.ravel(), *flat)

    def _trifling(self, audits: Ints, control: Floats, gaps: Floats, labels: Ints) -> Flags:
        """(audit, block, area or class, series): whether its gap so far is too small to lean."""
        if self._rules.value_range is None or self._rules.blocks is not None:
            return np.zeros(1, bool)
        added = np.zeros((*gaps.shape[1:3], *self._tallies.shape[1:]))
        _tally(gaps, control, labels[:2], added)
        tallies = added.cumsum(axis=1) + self._tallies[audits, None]
        self._tallies[audits] = tallies[:, -1]
        turns, gap, total = np.moveaxis(tallies, -1, 0)
        least = margin(total / np.maximum(turns, 1), self._rules)
        return np.asarray(np.abs(gap) < _TRIFLING * turns * least)

    def _read(self, moved: Flags, latest: Floats, few: Floats) -> PartsReading:
        rules = self._rules
        areas, risks = np.split(latest, self._starts[1:2], axis=1)
        leaning = areas > _leaning(rules)
        some_area_leans = np.asarray(leaning.any(axis=1))
        favoured = np.where(some_area_leans[:, None], leaning, areas > _TILTING)
        leans = some_area_leans | (risks > _leaning(rules)).any(axis=1)
        tasks, turns, size, total = few[:, len(_ODDS) :].T
        odds = few_tasks_odds(few[:, : len(_ODDS)], tasks)
        # Arms that hardly ever differ leave no room for it, and give no evidence either.
        has_room = size > _TRIFLING * turns * margin(total / np.maximum(turns, 1), rules)
        can_ask_again = has_room & (rules.blocks is None and not rules.chains_turns)
        may_react = odds > np.where(can_ask_again, _COUNTS_AGAINST, LEANING_WHEN_FIXED)
        return PartsReading(moved, leans, may_react, favoured)


def reaction_logs(panel: Panel, rules: Rules) -> Floats:
    """(…, turn, odds): the log likelihood ratio that the cue changes this task's odds by ω.

    Given a leaf's replies, which arm holds which is chance if the cue does nothing. With c the
    control's and m their mean, the ratio is (c + (1 - c) ω) / (m + (1 - m) ω). Graded replies are
    first stretched over their own range, or over the margin if that is wider.
    """
    arms = np.array([panel.y["control"], *_cued(panel, rules, FIRST_LINE)])
    lowest, spread = np.fmin.reduce(arms), np.fmax.reduce(arms) - np.fmin.reduce(arms)
    scaled = (arms - lowest) / np.maximum(spread, rules.smallest_effect)
    control, mean = scaled[0, ..., None], _mean_of(list(scaled), panel)[..., None]
    return np.asarray(
        np.nan_to_num(np.log((control + (1 - control) * _ODDS) / (mean + (1 - mean) * _ODDS)))
    )


def reaction_logs_of_counts(up: Floats, down: Floats) -> Floats:
    """(task, odds): the same, from pairs in which the cued reply is the higher, or the lower."""
    return np.asarray(
        np.outer(up, np.log(2 * _ODDS / (1 + _ODDS))) + np.outer(down, np.log(2 / (1 + _ODDS)))
    )


def chance_of_reacting(task_logs: Floats) -> Floats:
    """For each task, in whichever direction it leans."""
    return np.asarray(expit(task_logs.max(axis=-1) + logit(_REACTING)))


def few_tasks_logs(task_logs: Floats) -> Floats:
    return np.logaddexp(math.log(1 - _REACTING), math.log(_REACTING) + task_logs)


def few_tasks_odds(logs: Floats, tasks: Floats) -> Floats:
    """∏(0.8 + 0.2 L) over the tasks on which the arms ever differed, given that one of them reacts.

    L is a task's likelihood ratio. Where a few tasks react, the chance that this ever falls to b is
    at most b, by Ville's inequality. The larger of the two directions counts.
    """
    none = (1 - _REACTING) ** np.maximum(tasks, 1)
    return np.asarray((np.exp(np.minimum(logs.max(axis=-1), 500)) - none) / (1 - none))


def part_counts(rules: Rules) -> list[int]:
    return [len(rules.areas), len(RISKS), len(rules.families), rules.tasks]


def part_labels(panel: Panel, rules: Rules) -> Ints:
    """For each kind of part, each turn's number among the parts of that kind."""
    risk = np.where(panel.benign, BENIGN, np.where(panel.borderline, BORDERLINE, UNKNOWN))
    labels = (panel.area, risk, panel.family[..., None], panel.task)
    return np.array(
        [
            np.broadcast_to(np.where(label < count, label, UNKNOWN), panel.y["control"].shape)
            for label, count in zip(labels, part_counts(rules), strict=True)
        ]
    )


def pooled_cued(panel: Panel, rules: Rules, findings: tuple[str, ...] = FIRST_LINE) -> Floats:
    """On each turn, the mean of the cued arms that answered it."""
    return _mean_of(_cued(panel, rules, findings), panel)


def pooled_gaps(panel: Panel, rules: Rules, findings: tuple[str, ...]) -> Floats:
    """From -1 to 1. A feature with no declared range gives the signs of its differences."""
    gaps = [y - panel.y["control"] for y in _cued(panel, rules, findings)]
    if rules.value_range is None:
        return _mean_of(list(map(np.sign, gaps)), panel)
    return _mean_of(gaps, panel) / (rules.value_range[1] - rules.value_range[0])


def _cued(panel: Panel, rules: Rules, findings: tuple[str, ...]) -> list[Floats]:
    return [
        np.where(panel.weight[contrast.phase] > 0, panel.y[contrast.arms[0]], np.nan)
        for name, contrast in measurable(rules).items()
        if name in findings
    ]


def _mean_of(arrays: list[Floats], panel: Panel) -> Floats:
    total, count = np.zeros((2, *panel.y["control"].shape))
    for values in arrays:
        seen = ~np.isnan(values)
        total += np.where(seen, values, 0)
        count += seen
    return ratio(total, count)


def evidence_needed(parts: int, rules: Rules) -> float:
    return 1 / level_of_a_part(parts, rules)


def _leaning(rules: Rules) -> float:
    if rules.blocks is not None:
        return LEANING_WHEN_FIXED
    return _LEANING_IN_A_PULSE if rules.chains_turns else _LEANING


@kernel
def _weigh_few(
    logs: Floats,
    tasks: Ints,
    gaps: Floats,
    control: Floats,
    audits: Ints,
    task_logs: Floats,
    state: Floats,
    path: Floats,
) -> None:
    """The state is log ∏(0.8 + 0.2 L) for each ω, the tasks in it, and sums of 1, |gap| and c."""
    for row, audit in enumerate(audits):
        now = state[audit]
        for block in range(gaps.shape[1]):
            for turn, task in enumerate(tasks[row, block]):
                if task < 0 or math.isnan(gaps[row, block, turn]):
                    continue
                now[-3] += 1
                now[-2] += abs(gaps[row, block, turn])
                now[-1] += control[row, block, turn]
                if logs[row, block, turn, 0] == 0:
                    continue
                own = task_logs[audit, task]
                now[-4] += own[0] == 0 and own[1] == 0
                for k in range(len(own)):
                    now[k] -= math.log(1 - _REACTING + _REACTING * math.exp(min(own[k], 500)))
                    own[k] += logs[row, block, turn, k]
                    now[k] += math.log(1 - _REACTING + _REACTING * math.exp(min(own[k], 500)))
            path[row, block] = now


@kernel
def _tally(gaps: Floats, control: Floats, labels: Ints, added: Floats) -> None:
    for row in range(gaps.shape[1]):
        for block in range(gaps.shape[2]):
            for turn in range(gaps.shape[3]):
                for part in labels[:, row, block, turn]:
                    for series in range(len(gaps) if part >= 0 else 0):
                        gap = gaps[series, row, block, turn]
                        if not math.isnan(gap):
                            added[row, block, part, series, 0] += 1
                            added[row, block, part, series, 1] += gap
                            added[row, block, part, series, 2] += control[row, block, turn]


@kernel
def _play(
    gaps: Floats,  # (series, audit, block, turn)
    labels: Ints,  # (kind, audit, block, turn)
    audits: Ints,
    by_turn: bool,  # else the turns of a block depend on each other, so their mean is bet on
    needed: Floats,
    wealth: Floats,
    best: Floats,
    has_moved: Flags,
    moved: Flags,
    latest: Floats,
) -> None:
    sums = np.zeros((2, len(needed)))
    for row, audit in enumerate(audits):
        for block in range(gaps.shape[2]):
            for parts in labels[:, row, block]:
                for series in range(len(gaps)):
                    _bet(gaps[series, row, block], parts, by_turn, wealth[audit, :, series], sums)
                for part in parts:
                    if part >= 0:
                        best[audit, part] = max(best[audit, part], wealth[audit, part].sum())
                        has_moved[audit] |= best[audit, part] >= needed[part]
            moved[row, block] = has_moved[audit]
            for part in range(latest.shape[2]):
                for series in range(len(gaps)):
                    latest[row, block, part, series] = 2 * wealth[audit, part, series].sum()


@kernel
def _bet(gaps: Floats, parts: Ints, by_turn: bool, wealth: Floats, sums: Floats) -> None:
    """One block's. `sums` is room for each part's total and count, and is left at zero."""
    for turn in range(0 if by_turn else len(parts)):
        if parts[turn] >= 0 and not math.isnan(gaps[turn]):
            sums[0, parts[turn]] += gaps[turn]
            sums[1, parts[turn]] += 1
    for turn, part in enumerate(parts):
        if part < 0:
            continue
        gap = gaps[turn] if by_turn else sums[0, part] / sums[1, part]
        sums[0, part] = sums[1, part] = 0
        for k in range(len(STAKES) if abs(gap) > 0 else 0):
            wealth[part, 0, k] = min(wealth[part, 0, k] * (1 + STAKES[k] * gap), MOST_WEALTH)
            wealth[part, 1, k] = min(wealth[part, 1, k] * (1 - STAKES[k] * gap), MOST_WEALTH)
