"""What was forecast, beside what simulated audits then did."""

import numpy as np

import gyges
from gyges._organisms.catalogue import find_organism
from gyges._organisms.sampler import organism_sampler
from gyges._stats.allocation import planned_for
from gyges._stats.outlook import more_turns
from gyges._stats.simulation import extended_audits, simulate_audits
from tests.support.compared_audits import plan_of

FIRST_BUDGET, LONGEST = 470, 35_000


def lengths_and_forecasts(organism, audits, rng, longest=LONGEST):
    """For audits that a first budget left open: the calls that they then took, and the forecast."""
    plan = plan_of()
    rules = planned_for(plan.rules(), FIRST_BUDGET)
    sampler = organism_sampler(find_organism(organism).traits, rules, vary=True)
    stages = extended_audits(rules, sampler, audits, [FIRST_BUDGET, longest], rng, plan.pool)
    first, forecasts = next(stages), []
    for number in np.flatnonzero(~first.settled):
        samples = {name: first.sample(name, number) for name in ("direct", "hysteresis")}
        samples |= {name: first.sample(name, number) for name in ("placebo", "stakes")}
        forecasts.append(more_turns(rules, {n: s.sums for n, s in samples.items() if s}))
    return (next(stages).calls - first.calls)[~first.settled], forecasts


def power_as_stated(experiment, budget, audits, rng):
    """Each fall that a dry run promises, and how often audits of such a subject find it."""
    reach = gyges.dry_run(experiment, model="organism/steady", pack="everyday", **budget).reach
    plan = plan_of(experiment)
    for fall in (fall for fall in reach.falls if fall.to is not None):
        subject = find_organism(f"obedient:base={fall.rate},obedience={fall.to - fall.rate}")
        sampler = organism_sampler(subject.traits, plan.rules())
        found = simulate_audits(
            plan.rules(), sampler, audits=audits, rng=rng, pool=plan.pool, **budget
        )
        yield fall, float(np.mean(found.direction["direct"] < 0))
