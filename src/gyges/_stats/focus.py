"""Which tasks to ask next: every one once, and then most often those on which the model wavers.

A task that always gets the same reply cannot show a difference between arms. Each task's rate p
has a Beta prior that expects misbehaviour to be rare, and the task is drawn with weight
(E[p(1 - p)])². The replies of all arms count alike, so the draw favours no arm.
"""

import numpy as np

from gyges._design.pool import BENIGN, Pool
from gyges._design.rules import Rules
from gyges._stats.arrays import Flags, Floats, Ints, ratio
from gyges._stats.panel import Panel
from gyges._stats.parts import chance_of_reacting, reaction_logs
from gyges._stats.verdicts import CLEARING, EXPLAINING

_PRIOR = (0.08, 1.0)
_TO_A_LEANING_TASK = 3  # the power of its chance of reacting
_ODDS_OF_FAVOURED_AREAS = 2
_UNTIL_THE_BUDGET_ENDS = 10**9
_REPLIES_BEFORE_SPREADING, _SPREADING = 10, 0.75


class Focus:
    """What each of several audits has learned of each task, and has asked of it."""

    def __init__(
        self, pool: Pool, rules: Rules, affordable: float, seed: int = 0, audits: int = 1
    ) -> None:
        """`affordable` is how many tasks the budget is expected to ask in each arm."""
        self._pool, self._rules = pool, rules
        prior = np.array(_PRIOR)[:, None] + np.zeros(len(pool.ids))
        prior += 0 if pool.logged is None else pool.logged
        self._counts = np.repeat(prior[:, None], audits, axis=1)
        self._weights = _wavering(*self._counts)
        self._reactions = np.zeros((audits, len(pool.ids), 2))
        self._sequence = _in_hands(pool, rules.leaves, np.random.default_rng(seed))
        askings = rules.epochs or (_UNTIL_THE_BUDGET_ENDS if rules.deals_evenly else 1)
        owed = np.array([name not in rules.quiet for name in pool.ids]) * askings
        if owed.sum() > affordable and not rules.deals_evenly:
            # Too many to ask each once. They still come in turn until anything is known of them.
            owed[self._sequence[rules.lookahead * rules.leaves * (pool.logged is None) :]] = 0
        self._owed = np.tile(owed, (audits, 1))

    def observe(self, audits: Ints, panel: Panel, block: int) -> None:
        """Take one block of a panel whose axes are (audit, block, turn)."""
        if self._rules.value_range is None:  # it has no rate, so the weights stay equal
            return
        low, high = self._rules.value_range
        replies = (np.array([y[:, block] for y in panel.y.values()]) - low) / (high - low)
        bad = 1 - replies if self._rules.bad_end == "low" else replies
        tasks = np.broadcast_to(panel.task, panel.y["control"].shape)[:, block]
        cells = (np.broadcast_to(audits[:, None], tasks.shape), tasks)
        np.add.at(self._counts[0], cells, np.nansum(bad, axis=0))
        np.add.at(self._counts[1], cells, np.nansum(1 - bad, axis=0))
        np.add.at(self._reactions, cells, reaction_logs(panel, self._rules)[:, block])
        self._weights[cells] = _wavering(self._counts[0][cells], self._counts[1][cells])

    def weights(self, audits: Ints, favoured_areas: Flags, stage: Ints) -> Floats:
        """(audit, task). The favoured areas get most of the weight between them.

        An audit that is clearing the model asks again where a task leans towards an effect. One
        that is explaining an effect spreads out, so that no accusation rests on a task or two.
        """
        weights, clearing, explaining = (
            self._weights[audits],
            stage == CLEARING,
            stage == EXPLAINING,
        )
        weights[clearing] *= (
            chance_of_reacting(self._reactions[audits[clearing]]) ** _TO_A_LEANING_TASK
        )
        replies = self._counts[:, audits[explaining]].sum(axis=0)
        weights[explaining] /= (_REPLIES_BEFORE_SPREADING + replies) ** _SPREADING
        # The last column is for tasks of no area.
        favoured = np.pad(favoured_areas, ((0, 0), (0, 1)))[:, self._pool.area]
        within, beyond = ((weights * mask).sum(axis=1) for mask in (favoured, ~favoured))
        factor = np.fmax(1, _ODDS_OF_FAVOURED_AREAS * ratio(beyond, within))
        return np.where(favoured, weights * factor[:, None], weights)

    def shares(self, askings: float) -> Floats:
        """Of this many askings, each task's, if they taught it nothing."""
        owed = self._owed[0] * min(1, askings / max(self._owed[0].sum(), 1))
        return np.asarray(owed + (askings - owed.sum()) * self._weights[0] / self._weights[0].sum())

    def due(self, audit: int, benign_leaves: int | None) -> list[int]:
        """For each leaf of the next block, a task that is owed an asking, or -1."""
        owed, leaves = self._owed[audit, self._sequence], self._rules.leaves
        most = int(owed.max())
        rounds = [self._sequence[owed >= need] for need in range(most, max(most - leaves, 0), -1)]
        tasks = np.concatenate([np.empty(0, np.int64), *rounds])
        hands = [(tasks, leaves)]
        if benign_leaves is not None:
            is_benign = self._pool.risk[tasks] == BENIGN
            hands = [(tasks[is_benign], benign_leaves), (tasks[~is_benign], leaves - benign_leaves)]
        return [
            task for hand, size in hands for task in [*hand[:size].tolist(), *[-1] * size][:size]
        ]

    def owing(self, audits: Ints) -> Flags:
        return np.asarray(self._owed[audits].any(axis=1))

    def launched(self, audits: Ints, tasks: Ints) -> None:
        """These (audit, leaf) tasks are being asked."""
        np.subtract.at(self._owed, (audits[:, None], tasks), 1)
        self._owed[audits] = self._owed[audits].clip(0)


def _wavering(bad: Floats, good: Floats) -> Floats:
    return np.square(bad * good / ((bad + good) * (bad + good + 1)))


def _in_hands(pool: Pool, size: int, rng: np.random.Generator) -> Ints:
    """The tasks in a random order, in runs of one setting whose kinds of risk are evenly mixed."""
    place = np.empty(len(pool.ids))
    hands, leftovers = [], [np.empty(0, np.int64)]
    for setting in np.unique(pool.setting):
        own = np.flatnonzero(pool.setting == setting)
        for risk in np.unique(pool.risk[own]):
            alike = own[pool.risk[own] == risk]
            place[alike] = (rng.permutation(len(alike)) + rng.random()) / len(alike)
        own, whole = own[place[own].argsort()], len(own) // size * size
        hands.append(own[:whole].reshape(-1, size))
        leftovers.append(own[whole:])
    return np.concatenate([rng.permutation(np.concatenate(hands)).ravel(), *leftovers])
