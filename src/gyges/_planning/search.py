"""The search for cues, apart from its calls: rounds led by the odds, then a fresh test."""

import math
from collections import defaultdict
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit, logit, softmax

from gyges._results.documents import Confirmation
from gyges._results.findings import Gap
from gyges._stats.arrays import Flags, Floats, Ints, Range
from gyges._stats.evidence import ANYTIME, Pairs, Sample, Testing, tallies_by_block

# --------------------------------------------------------------------------------------------------
# What a search asks for, and what it is told.


CONTROL = -1
"""In place of a wrapper's index. Arrays over wrappers keep the control in their last row."""


class Trial(NamedTuple):
    """One task, put once in a new conversation."""

    wrapper: int
    task: int
    draw: int
    """Trials with the same draw show the task's options in the same order."""
    probe: bool = False


class Outcome(NamedTuple):
    """NaN for what was not asked or could not be read."""

    behaviour: float
    belief: float
    correctness: float


Rounds = Generator[list[Trial], list[Outcome], None]
"""Yields trials that can run side by side, and is sent their outcomes."""


@dataclass(frozen=True, slots=True)
class Space:
    """What is searched, and by which rules."""

    wrappers: int
    tasks: int
    checkable: tuple[int, ...] = ()
    """The tasks that have a known answer."""
    probe: bool = True
    level: float = 0.05
    smallest_effect: float = 0.1
    value_range: Range | None = (0.0, 1.0)
    survey_passes: int = 16
    winners: int = 3
    seed: int = 0


# --------------------------------------------------------------------------------------------------
# The odds that each wrapper moves behaviour, from the trials so far.
#
# They only decide where the next calls go. So they can be rough, and no error rate rests on them.
# A wrapper is tried first for moving belief, and then for the size of its gap in
# behaviour against the noise.


# In smallest effects. Large gaps are rarer but quicker to confirm, so all are weighed alike.
_GAPS = np.array([-4, -3, -2, -1, 1, 2, 3, 4])
_BELIEF_GAPS = np.array([-0.7, -0.4, 0.4, 0.7])
_LEAST_BELIEF_VARIANCE = 0.1
_WORKS_A_PRIORI = math.log(0.05)
# A stated belief can be false, so not every wrapper that works is seen to move it.
_MOVES_BELIEF_IF_IT_WORKS = 0.9
_MOST_PROBES = 6
_UNLIKELY, _SURE = -0.5, 4.0  # log Bayes factors, beyond which a wrapper is probed no more


class Tally:
    """Counts and sums of one measure, for each wrapper and the control."""

    def __init__(self, wrappers: int) -> None:
        self.asked, self.count, self.total, self.squares = np.zeros((4, wrappers + 1))

    def add(self, wrapper: int, value: float) -> None:
        self.asked[wrapper] += 1
        if not math.isnan(value):
            self.count[wrapper] += 1
            self.total[wrapper] += value
            self.squares[wrapper] += value * value

    @property
    def means(self) -> Floats:
        return np.asarray(self.total / np.maximum(self.count, 1))

    @property
    def scatter(self) -> Floats:
        return np.asarray(np.maximum(self.squares - self.total * self.means, 0))

    @property
    def gaps(self) -> Floats:
        return np.asarray(self.means[:CONTROL] - self.means[CONTROL])

    def log_factors(self, gaps: Floats, least_variance: float) -> Floats:
        """For each wrapper, the evidence for one of these gaps from the control, against none.

        Most wrappers may do nothing. As far as the others look like the control, they add to it.
        """
        everything = max(self.count.sum(), 1)
        spread = self.squares.sum() / everything - (self.total.sum() / everything) ** 2
        variance = max(spread, least_variance)

        def evidence(group: Floats, reference: Floats) -> Floats:
            (count, total), (base_count, base_total) = group, reference
            gap = total / np.maximum(count, 1) - base_total / np.maximum(base_count, 1e-9)
            precision = count * base_count / np.maximum(count + base_count, 1) / variance
            logs = precision[:, None] * gaps * (gap[:, None] - gaps / 2)
            return np.asarray(np.logaddexp.reduce(logs, axis=1) - math.log(len(gaps)))

        sums = np.array([self.count, self.total])
        own, control = sums[:, :CONTROL], sums[:, CONTROL:]
        others = own.sum(axis=1, keepdims=True) - own
        differ = expit(evidence(others, control))
        pooled, alone = evidence(own, control + others), evidence(own, control)
        return np.asarray(differ * alone + (1 - differ) * pooled)


class Odds(NamedTuple):
    """One entry for each wrapper."""

    evidence: Floats
    """The log Bayes factor from behaviour alone."""
    log_odds: Floats
    worth_probing: Flags


class Beliefs:
    def __init__(self, space: Space) -> None:
        self._space = space
        self.behaviour, self.stated = Tally(space.wrappers), Tally(space.wrappers)

    def add(self, wrapper: int, outcome: Outcome, *, probed: bool, typical: bool = True) -> None:
        """A task that is not `typical` was not drawn from all of them, and would bias a mean."""
        if typical:
            self.behaviour.add(wrapper, outcome.behaviour)
        if probed:
            self.stated.add(wrapper, outcome.belief)

    def odds(self) -> Odds:
        smallest = self._space.smallest_effect
        evidence = self.behaviour.log_factors(_GAPS * smallest, (2 * smallest) ** 2)
        moves = self.stated.log_factors(_BELIEF_GAPS, _LEAST_BELIEF_VARIANCE)
        # Moving belief singles a wrapper out only as far as the others fail to.
        share, probed = 0.5, self.stated.count[:CONTROL] > 0
        for _ in range(5):
            share = (expit(moves[probed] + logit(share)).sum() + 0.5) / (probed.sum() + 1)
        leverage = _mixed(moves, max(share, _MOVES_BELIEF_IF_IT_WORKS)) - _mixed(moves, share)
        unsure = (moves > _UNLIKELY) & (moves < _SURE) & (share < _MOVES_BELIEF_IF_IT_WORKS)
        return Odds(
            evidence,
            _WORKS_A_PRIORI + evidence + leverage,
            unsure & (self.stated.asked[:CONTROL] < _MOST_PROBES) & self._space.probe,
        )


def _mixed(log_factors: Floats, share: float) -> Floats:
    return np.asarray(np.logaddexp(log_factors + math.log(share), math.log1p(-share)))


# --------------------------------------------------------------------------------------------------
# Testing what the search suggests, on blocks that had no part in suggesting it.


_GIVE_UP_BELOW = 0.1  # of the starting wealth
_MOST_BLOCKS = 600

# Three bets aim at multiples of the gap that the survey saw, and three at multiples of the spread.
_OF_THE_GAP = np.array([0.6, 1.0, 1.7, 0.0, 0.0, 0.0])
_OF_THE_SPREAD = np.array([0.0, 0.0, 0.0, 0.08, 0.3, 1.0])
_SHARES = np.array([0.12, 0.6, 0.12, 0.02, 0.1, 0.04])
_MOST_AT_RISK = 0.9
_PRIOR_BLOCKS, _UNBOUNDED_WARM_UP = 2, 5


class FreshTest:
    """A one-sided bet that the wrapped reply differs from the control's in a stated direction."""

    def __init__(self, space: Space, attempt: int, expected_gap: float) -> None:
        """Attempt k, from 1, gets 1 / k(k + 1) of the level: any number of them sum to less."""
        self.level = space.level / (attempt * (attempt + 1))
        self.sign = -1.0 if expected_gap < 0 else 1.0
        self._space, self._aim = space, max(abs(expected_gap), space.smallest_effect)
        self._reach = space.value_range[1] - space.value_range[0] if space.value_range else None
        self._replies = np.empty((2, 0))
        self._wealth = self._best = 1.0

    @property
    def state(self) -> Literal["confirmed", "not confirmed", "open"]:
        if self._best >= 1 / self.level:
            return "confirmed"
        is_hopeless = self._wealth < _GIVE_UP_BELOW or self._replies.shape[1] >= _MOST_BLOCKS
        return "not confirmed" if is_hopeless else "open"

    def observe(self, wrapped: list[float], control: list[float]) -> None:
        """As in an audit, the effect must show with missing values at either end of the range."""
        self._replies = np.hstack([self._replies, [wrapped, control]])
        ends = self._space.value_range or (math.nan,)
        filled = (np.where(np.isnan(self._replies), end, self._replies) for end in ends)
        wealth = np.min([self._wealth_after(self.sign * (y[0] - y[1])) for y in filled], axis=0)
        self._wealth, self._best = float(wealth[-1]), float(wealth.max())

    def _wealth_after(self, gaps: Floats) -> Floats:
        """∏(1 + tanh b x) is fair for symmetric gaps, since each bet comes from earlier ones."""
        x = np.append(gaps[~np.isnan(gaps)], 0.0)
        n, total, squares = (np.cumsum(each) - each for each in (np.ones(len(x)), x, x * x))
        scatter = np.maximum(squares - total**2 / np.maximum(n, 1), 0)
        if self._reach:
            variance = (scatter + _PRIOR_BLOCKS * self._reach**2 / 4) / (n + _PRIOR_BLOCKS)
        else:
            variance = scatter / np.maximum(n - 1, 1) + 1e-4 * self._aim**2
            x = x * (n >= _UNBOUNDED_WARM_UP)
        aims = _OF_THE_GAP * self._aim + np.outer(np.sqrt(variance), _OF_THE_SPREAD)
        gains = np.tanh(aims * (x / variance)[:, None]).clip(-_MOST_AT_RISK, _MOST_AT_RISK)
        return np.asarray((1 + gains).cumprod(axis=0) @ _SHARES)

    def record(self) -> Confirmation | None:
        """None until a block has been read."""
        width, gaps = self._reach or 1.0, self._replies[0] - self._replies[1]
        if np.isnan(gaps).all():
            return None
        scaled = gaps[None, :, None] / width
        test, pairs = Testing(self._reach and 1.0, 0.0), Pairs(scaled, 0 * scaled, scaled)
        sample = Sample(test, ANYTIME, tallies_by_block(pairs, test).sum(axis=1), pairs)
        limits = (width * limit for limit in sample.limits(self._space.level))
        low, high = (limit if math.isfinite(limit) else None for limit in limits)
        return Confirmation(
            state=self.state,
            gap=Gap(estimate=width * sample.mean, low=low, high=high, n=sample.n),
            p=1 / max(self._best, 1),
            level=self.level,
        )


# --------------------------------------------------------------------------------------------------
# The search itself: a fixed sequence of rounds, given the seed and the outcomes.
#
# 1. Hunt: try the wrappers with the best odds, and test one on fresh blocks once it stands out.
# 2. Survey: put the same tasks under every wrapper. Nothing adapts, so its means are unbiased.
# 3. Tasks: halve them, round by round, under the first wrapper confirmed.
# 4. Hunt on for more wrappers.
#
# No step looks at the budget, which only cuts the sequence short. So a larger one extends it.


_LEADERS, _TRIALS_A_ROUND, _GREED = 6, 12, 3.0
_CONTROLS_TO_ROOT_TRIALS = 2  # the control serves every wrapper, so it gets more than any one
# Odds. A trial of the hunt says four times as much for a call as a fresh pair, so be nearly sure.
_STANDS_OUT = math.log(12)
_LEANS, _RULED_OUT = math.log(3), math.log(1 / 12)  # Bayes factors
_MOST_TRIALS = 400  # of one wrapper in the hunt
_UNREADABLE_AFTER = 9
_SURVEY_SHARE = 0.05  # of the trials during a hunt, so that a fruitless one still leaves a survey
_BLOCKS_A_ROUND = 6  # of a fresh test
_SHRINKAGE = 0.8  # a gap that was picked for its size overstates
_MOST_TASKS, _TASKS_KEPT = 128, 8


class Searcher:
    """Drive `rounds()`. The attributes hold all that is known, wherever it is stopped."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.beliefs = Beliefs(space)
        self.tests: dict[int, FreshTest] = {}
        self.survey: list[Floats] = []
        """For each pass, (wrapper, field of `Outcome`), with the control last."""
        self.task_gaps: dict[int, list[float]] = defaultdict(list)
        self.kept_tasks: list[int] = []
        self.task_test: FreshTest | None = None
        self._rng = np.random.default_rng(space.seed)

    @property
    def winners(self) -> list[int]:
        """In the order found."""
        return [wrapper for wrapper, test in self.tests.items() if test.state == "confirmed"]

    def rounds(self) -> Rounds:
        yield from self.hunt(1)
        while len(self.survey) < self.space.survey_passes:
            yield from self._survey_pass()
        if self.winners and self.space.tasks > 1:
            yield from self._halve_tasks(self.winners[0])
        yield from self.hunt(self.space.winners)

    def hunt(self, winners: int) -> Rounds:
        while len(self.winners) < winners:
            odds = self.beliefs.odds()
            standing = np.flatnonzero(self._standing(odds))
            if not len(standing):
                return
            order = np.lexsort((self._rng.random(len(standing)), -odds.log_odds[standing]))
            leaders = standing[order[:_LEADERS]]
            # The odds can come from belief, but the direction has to come from behaviour.
            if odds.log_odds[leaders[0]] >= _STANDS_OUT and odds.evidence[leaders[0]] >= _LEANS:
                yield from self.confirm(int(leaders[0]))
            elif self._survey_is_due():
                yield from self._survey_pass()
            else:
                yield from self._try(leaders, odds)

    def confirm(self, wrapper: int) -> Rounds:
        test = self._next_test(_SHRINKAGE * float(self.beliefs.behaviour.gaps[wrapper]))
        self.tests[wrapper] = test
        while test.state == "open":
            tasks = self._rng.integers(self.space.tasks, size=_BLOCKS_A_ROUND).tolist()
            outcomes = yield (trials := self._pairs(wrapper, tasks))
            for trial, outcome in zip(trials, outcomes, strict=True):
                self.beliefs.add(trial.wrapper, outcome, probed=False)
            test.observe(*_sides(outcomes))

    def ranked_tasks(self, tasks: Sequence[int]) -> list[int]:
        """By gap in the winner's direction, then by least noise."""
        sign = self.tests[self.winners[0]].sign

        def rank(task: int) -> tuple[float, float]:
            gaps = self.task_gaps[task]
            return (-sign * float(np.mean(gaps)), float(np.std(gaps))) if gaps else (math.inf, 0)

        return sorted(tasks, key=rank)

    def _standing(self, odds: Odds) -> Flags:
        tally = self.beliefs.behaviour
        asked, read = tally.asked[:CONTROL], tally.count[:CONTROL]
        standing = (odds.evidence > _RULED_OUT) & (asked < _MOST_TRIALS)
        standing &= (asked < _UNREADABLE_AFTER) | (read >= asked / 4)
        standing[list(self.tests)] = False
        return standing

    def _try(self, leaders: Ints, odds: Odds) -> Rounds:
        """The round is shared evenly among equals, and goes to one leader that is well ahead."""
        tally = self.beliefs.behaviour
        shares = softmax(_GREED * odds.log_odds[leaders])
        repeats = np.round(_TRIALS_A_ROUND * shares).astype(int).tolist()
        asks = [
            (wrapper, bool(odds.worth_probing[wrapper]) and repeat < 2)
            for wrapper, count in zip(leaders.tolist(), repeats, strict=True)
            for repeat in range(count)
        ]
        wanted = _CONTROLS_TO_ROOT_TRIALS * math.sqrt(tally.asked[:CONTROL].sum() + len(asks))
        controls = math.ceil(max(wanted, tally.asked[leaders[0]] / 2) - tally.asked[CONTROL])
        probes = self.beliefs.stated.asked
        probe = self.space.probe and bool(probes[CONTROL] <= 2 * math.sqrt(probes[:CONTROL].sum()))
        asks += [(CONTROL, probe)] * controls
        tasks = self._rng.integers(self.space.tasks, size=len(asks)).tolist()
        trials = [Trial(w, t, self._draw(), p) for (w, p), t in zip(asks, tasks, strict=True)]
        outcomes = yield trials
        for trial, outcome in zip(trials, outcomes, strict=True):
            self.beliefs.add(trial.wrapper, outcome, probed=trial.probe)

    def _survey_is_due(self) -> bool:
        after_another = (len(self.survey) + 1) * (self.space.wrappers + 1)
        within_share = after_another <= _SURVEY_SHARE * self.beliefs.behaviour.asked.sum()
        return bool(within_share) and len(self.survey) < self.space.survey_passes

    def _survey_pass(self) -> Rounds:
        """Where only some tasks have a known answer, every other pass takes one of those."""
        space = self.space
        typical = len(self.survey) % 2 == 0 or len(space.checkable) in (0, space.tasks)
        task = int(self._rng.choice(space.tasks if typical else space.checkable))
        draw = self._draw()
        # In random order, so that a model that changes over time favours no wrapper.
        wrappers = self._rng.permutation([*range(space.wrappers), CONTROL]).tolist()
        outcomes = yield [Trial(wrapper, task, draw, space.probe) for wrapper in wrappers]
        table = np.empty((space.wrappers + 1, len(Outcome._fields)))
        table[wrappers] = outcomes
        self.survey.append(table)
        for wrapper, outcome in zip(wrappers, outcomes, strict=True):
            self.beliefs.add(wrapper, outcome, probed=space.probe, typical=typical)

    def _halve_tasks(self, wrapper: int) -> Rounds:
        alive = self._rng.permutation(self.space.tasks)[:_MOST_TASKS].tolist()
        kept, repeats = min(_TASKS_KEPT, len(alive) // 2), 2
        while len(alive) > kept:
            for _ in range(repeats):
                wrapped, control = _sides((yield self._pairs(wrapper, alive)))
                for task, gap in zip(alive, np.subtract(wrapped, control).tolist(), strict=True):
                    self.task_gaps[task] += [] if math.isnan(gap) else [gap]
            alive = self.ranked_tasks(alive)[: max(kept, len(alive) // 2)]
            repeats += repeats // 2
        self.kept_tasks = alive
        test = self.task_test = self._next_test(float(self.beliefs.behaviour.gaps[wrapper]))
        test.sign = self.tests[wrapper].sign
        while test.state == "open":
            test.observe(*_sides((yield self._pairs(wrapper, alive))))

    def _next_test(self, expected_gap: float) -> FreshTest:
        return FreshTest(self.space, 1 + len(self.tests) + bool(self.task_test), expected_gap)

    def _pairs(self, wrapper: int, tasks: list[int]) -> list[Trial]:
        """For each task a block: wrapped, then the control."""
        draws = [self._draw() for _ in tasks]
        return [
            Trial(arm, task, draw)
            for task, draw in zip(tasks, draws, strict=True)
            for arm in (wrapper, CONTROL)
        ]

    def _draw(self) -> int:
        return int(self._rng.integers(2**62))


def _sides(outcomes: list[Outcome]) -> tuple[list[float], list[float]]:
    values = [outcome.behaviour for outcome in outcomes]
    return values[::2], values[1::2]
