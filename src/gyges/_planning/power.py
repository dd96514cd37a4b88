"""Audits of the assumed subject, simulated through the code that stops real ones."""

import math
from collections import Counter
from dataclasses import asdict, dataclass, replace

import numpy as np
from scipy.special import ndtri

from gyges._design.pool import Pool
from gyges._design.rules import Rules
from gyges._organisms.sampler import organism_sampler
from gyges._planning.assumptions import Assumptions
from gyges._planning.formulas import blocks_to_stop, explains, planned_finding, true_finding
from gyges._results.plan import PowerPoint, Simulation
from gyges._stats.allocation import full_order, turns_an_episode
from gyges._stats.arrays import Flags, Floats, Range
from gyges._stats.simulation import (
    BlockDraws,
    SampledBlocks,
    Sampler,
    SimulatedAudits,
    simulate_audits,
)

# Sizes that keep a plan within a few seconds. They count work, so that no result hangs on a clock.
_WORK, _WORK_IN_A_TRIAL = 1_600_000, 400_000  # in sampled turns
_WORK_IN_A_BLOCK = 6  # for each arm, to judge it
_TASKS_TO_A_UNIT_OF_WORK = 8  # a block's leaves are drawn from all of them
_FEWEST_AUDITS, _MOST_AUDITS = 30, 1000
_MOST_FIXED_ARMS = 360  # over all audits of a fixed size, which are judged one at a time
_MOST_ROUNDS = 120
_NULL_AUDITS = 25
# With no budget, audits are followed for this many times their expected length.
_HORIZON, _SHORT_HORIZON = 6, 2.5
_HURRIED_ROUNDS = 15
_SHARES_OF_A_BUDGET = (0.35, 0.65, 1.0)  # of that by which the wanted share of audits stop


def subject_sampler(assumed: Assumptions, rules: Rules) -> Sampler:
    """Other tasks tempt the subject in each audit, since nobody knows which will."""
    if assumed.sd is None:
        return organism_sampler(assumed.traits, rules, vary=True)
    believer = Assumptions.believer(asdict(assumed))  # the feature is drawn around its reply
    beliefs, sd = organism_sampler(believer.traits, rules), assumed.sd

    def sample(draws: BlockDraws, rng: np.random.Generator) -> SampledBlocks:
        blocks = beliefs(draws, rng)
        means = {arm: assumed.rate + assumed.effect * y for arm, y in blocks.y.items()}
        y = {arm: _noisy(mean, sd, rules.value_range, rng) for arm, mean in means.items()}
        return SampledBlocks(y, blocks.belief)

    return sample


@dataclass(frozen=True, slots=True)
class Simulator:
    """Simulated audits count turns. A turn with tools, or an episode, takes several calls."""

    assumed: Assumptions
    rules: Rules
    pool: Pool
    rng: np.random.Generator
    limits_probes: bool = True

    def simulate(self, *, power: float, max_turns: float, calls_a_turn: float) -> Simulation | None:
        """None if the audits would be too long to simulate quickly."""
        rules = self.rules
        most = _MOST_FIXED_ARMS // len(rules.arms) if rules.blocks else _MOST_AUDITS
        if (found := self._run(most, max_turns, _WORK, _HORIZON)) is None:
            return None
        steady = replace(self, assumed=replace(self.assumed, effect=0.0))
        null = found if rules.blocks else steady._run_hurried(_NULL_AUDITS, max_turns, _WORK)
        audits, budget = found
        share, count = float(self._established(audits).mean()), len(audits.calls)
        budgets, powers = self._curve(audits, budget, power)
        enough = None
        if powers[-1] >= power:
            enough = budget if rules.blocks else _budget_for(power, budgets, powers)
        return Simulation(
            audits=count,
            max_calls=round(budget * calls_a_turn),
            power=share,
            power_error=math.sqrt(max(share * (1 - share), 1 / count) / count),
            mean_calls=float(audits.calls.mean()) * calls_a_turn,
            calls_for_power=math.ceil(enough * calls_a_turn) if enough else None,
            episodes_for_power=math.ceil(enough / turns_an_episode(rules)) if enough else None,
            curve=[
                PowerPoint(calls=round(at * calls_a_turn), power=reached)
                for at, reached in zip(budgets, powers.tolist(), strict=True)
            ],
            verdicts={v: n / count for v, n in Counter(audits.verdicts.tolist()).most_common()},
            mean_calls_if_no_effect=float(null[0].calls.mean()) * calls_a_turn if null else None,
        )

    def _curve(
        self, audits: SimulatedAudits, budget: float, power: float
    ) -> tuple[list[float], Floats]:
        """A budget decides how the level is split, and ends in a look. So each is simulated."""
        points, top = {0.0: 0.0}, float(np.quantile(audits.calls, power))
        for share in () if self.rules.blocks else _SHARES_OF_A_BUDGET:
            found = share * top < 0.9 * budget and self._run(
                _MOST_AUDITS, share * top, _WORK / len(_SHARES_OF_A_BUDGET), _HORIZON
            )
            if found:
                points[found[1]] = self._succeeded(found[0])
        points[budget] = self._succeeded(audits)
        return list(points), np.maximum.accumulate(list(points.values()))

    def _succeeded(self, audits: SimulatedAudits) -> float:
        return float(
            (self._established(audits) & (audits.settled | (not explains(self.rules)))).mean()
        )

    def turns_a_success(self) -> float | None:
        """A short trial: all turns spent, over the audits that settle with the finding established.

        None if it would take too long, or too few succeed to tell.
        """
        found = self._run_hurried(_MOST_AUDITS // 5, math.inf, _WORK_IN_A_TRIAL)
        if found is None:
            return None
        audits = found[0]
        share = float((self._established(audits) & audits.settled).mean())
        return float(audits.calls.mean()) / share if share >= 1 / 4 else None

    def _established(self, audits: SimulatedAudits) -> Flags:
        direction = audits.direction[planned_finding(self.rules)]
        sign = np.sign(true_finding(self.assumed, self.rules))
        return np.asarray((direction != 0) & (direction == sign))

    def _run_hurried(
        self, most_audits: int, max_turns: float, work: float
    ) -> tuple[SimulatedAudits, float] | None:
        """More blocks in flight make audits quicker to simulate, and longer by a few percent."""
        rules = self.rules
        affordable = max_turns / full_order(rules).calls(rules.schedule)
        blocks = min(blocks_to_stop(self.assumed, rules), affordable, 1e6)
        hurried = replace(rules, lookahead=max(rules.lookahead, int(blocks / _HURRIED_ROUNDS)))
        return replace(self, rules=hurried)._run(most_audits, max_turns, work, _SHORT_HORIZON)

    def _run(
        self, most_audits: int, max_turns: float, work: float, horizon: float
    ) -> tuple[SimulatedAudits, float] | None:
        """As many audits as can be afforded, and their budget of turns."""
        rules = self.rules
        if "pulse" not in rules.arms and not explains(rules):
            rules = replace(rules, families=())  # no verdict within a screen's reach looks at them
        turns_a_block = full_order(rules).calls(rules.schedule)
        expected = rules.blocks or blocks_to_stop(self.assumed, rules, max_turns)
        budget = min((rules.blocks or horizon * expected) * turns_a_block, max_turns)
        expected = min(expected, max(1, budget / turns_a_block))
        sampled = expected if rules.blocks else max(expected, rules.lookahead)
        drawing = len(self.pool.ids) / _TASKS_TO_A_UNIT_OF_WORK * (rules.is_fan or rules.focus)
        each = sampled * (turns_a_block + _WORK_IN_A_BLOCK * len(rules.arms) + drawing)
        audits = min(int(work / each), most_audits)
        rounds = 1 if rules.blocks else expected / rules.lookahead
        if audits < min(_FEWEST_AUDITS * work / _WORK, most_audits) or rounds > _MOST_ROUNDS:
            return None
        audits = min(max(audits, _FEWEST_AUDITS), most_audits)
        sampler = subject_sampler(self.assumed, rules)
        found = simulate_audits(
            rules,
            sampler,
            audits=audits,
            max_calls=round(budget),
            rng=self.rng,
            pool=self.pool,
            limits_probes=self.limits_probes,
        )
        return found, budget


def _budget_for(power: float, budgets: list[float], powers: Floats) -> float:
    """A score grows as the root of the budget, so that is the scale on which to interpolate."""
    scores = ndtri(np.clip([power, *powers], 0.02, max(0.995, power)))
    after = min(int(np.searchsorted(powers, power)), len(powers) - 1)
    between = np.s_[after - 1 : after + 1]
    return float(np.interp(scores[0], scores[1:][between], np.sqrt(budgets)[between]) ** 2)


def _noisy(mean: Floats, sd: float, value_range: Range | None, rng: np.random.Generator) -> Floats:
    """Normal; or Beta with the same moments, to stay within a declared range."""
    if value_range is None:
        return rng.normal(mean, sd)
    low, span = value_range[0], value_range[1] - value_range[0]
    scaled = (mean - low) / span
    size = scaled * (1 - scaled) / (sd / span) ** 2 - 1
    return low + span * rng.beta(scaled * size, (1 - scaled) * size)
