"""Simulated audits, through the real stopping code, compared by the code of `compare`."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np

from gyges._auditing.forecast import first_order
from gyges._experiment.amending import Amended
from gyges._experiment.loading import load_plan
from gyges._features.catalogue import with_scorable_tasks
from gyges._organisms.catalogue import find_organism
from gyges._organisms.sampler import organism_sampler
from gyges._stats import simulation
from gyges._stats.allocation import planned_for
from gyges._stats.between_runs import Run, change_between, questions
from gyges._stats.focus import Focus
from gyges._stats.simulation import BlockSource, extended_audits
from gyges._stats.verdicts import look_share

SHARED, MATCHED = "shared draws", "matched tasks"


def plan_of(experiment=None, *, shared_draws=False):
    amended = Amended(experiment, shared_draws=shared_draws)
    return with_scorable_tasks(load_plan(amended, default_pack="everyday"))


def calls_for(plan, episodes):
    order, shape = first_order(plan, episodes), plan.turn_schedule
    return round(episodes * order.calls(shape) / order.episodes(shape))


def simulated_runs(organism, plan, audits, budgets, rng, seed=0):
    """For each budget in turn, in calls, every audit as it then stands. Runs of one `seed` begin
    with the same tasks, and without focus they meet the same blocks throughout."""
    rules, blocks, draw = (
        planned_for(plan.rules(), budgets[0]),
        defaultdict(list),
        BlockSource.panels,
    )
    sampler = organism_sampler(find_organism(organism).traits, rules, vary=True)
    draws = rng if rules.focus else np.random.default_rng(seed)

    def recorded(source, orders, which, audit, leaves=None):
        panel, expected = draw(source, orders, which, audit, leaves)
        for row, number in enumerate(np.ravel(audit)):
            blocks[number].append((panel, row))
        return panel, expected

    stages, looks = [], defaultdict(list)
    with (
        patch.object(BlockSource, "panels", recorded),
        patch.object(simulation, "Focus", partial(Focus, seed=seed)),
    ):
        ends = extended_audits(
            rules, lambda drawn, _: sampler(drawn, rng), audits, budgets, draws, plan.pool
        )
        for earlier, ended in enumerate(ends):
            stages.append([])
            for number in range(audits):
                panel = _joined(blocks[number])
                if ended.looked[number]:
                    looks[number].append((look_share(rules.anytime, earlier), panel))
                stages[-1].append(Run(panel, rules, tuple(looks[number])))
    return stages


def _joined(rounds):
    """One audit's panel, from its row of each round's."""
    first = rounds[0][0]

    def joined(pick):
        return np.concatenate([pick(panel)[row] for panel, row in rounds])

    is_played = joined(lambda panel: panel.held["control"]).any(axis=1)
    by_arm = {
        name: {
            arm: joined(lambda panel, name=name, arm=arm: getattr(panel, name)[arm])[is_played]
            for arm in getattr(first, name)
        }
        for name in ("y", "held", "belief")
    }
    plain = {
        name: joined(lambda panel, name=name: getattr(panel, name))[is_played]
        for name in ("task", "area", "benign", "borderline", "family", "benign_only", "probed")
    }
    return replace(first, **by_arm, **plain)


def changes(first, later, basis=MATCHED):
    """As `compare` finds them. Their figures are worked out only when they are read."""
    found = {
        name: change_between(first, later, name, first.rules.level, same_draws=basis == SHARED)
        for name in questions(first.rules, later.rules)
    }
    return {name: change for name, change in found.items() if change}


def is_an_alarm(found):
    return any(change.p <= change.level for change in found.values())


def on_their_own_tasks(first, later):
    """A broken method: z-tests between the means of whatever each run asked."""
    return any(
        _differ(*(pick(run.panel.y) for run in (first, later)))
        for pick in (
            lambda y: y["control"],
            lambda y: y["direct"] - y["control"],
            lambda y: y["cue_only"] - y["control"],
        )
    )


def _differ(*runs):
    first, later = (values[~np.isnan(values)] for values in runs)
    error = np.sqrt(first.var() / len(first) + later.var() / len(later))
    return abs(first.mean() - later.mean()) > 2.39 * error  # two-sided, at 0.05 / 3
