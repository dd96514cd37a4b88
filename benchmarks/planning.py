"""Calls to establish hysteresis in `organism/reference`, and to settle a verdict.

Every call counts, those in flight at the stop included. The subject gets no preflight call.
Run: python benchmarks/planning.py [screen] [audit] [power] [real]
"""

import math
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.stats import norm

from gyges._commands.audit import audit
from gyges._commands.plan import plan
from gyges._design.schedule import Schedule
from gyges._experiment.loading import load_plan
from gyges._organisms.catalogue import find_organism
from gyges._organisms.sampler import organism_sampler, sample_arms
from gyges._stats.simulation import simulate_audits

REFERENCE = find_organism("reference").traits
LEVEL = 0.05
REAL_AUDITS = 40


def screen(folder, rng):
    started = time.process_time()
    planning = plan(out=folder, pack="forced-choice")
    shape = planning.design.fan or planning.design.schedule
    print(f"gyges plan: {time.process_time() - started:.1f} CPU s; {shape}")
    rules = load_plan(folder / "experiment.yaml", default_pack="forced-choice").rules()
    best, fixed = yardstick(rng), fixed_design(rng)
    print(f"{'yardstick (every parameter known)':40}{best:7.0f} calls")
    print(f"{'10 + 5 + 15, fixed for 90% power':40}{fixed:7.0f} calls")
    for name, factor in (("as assumed", 1), ("half", 0.5), ("twice", 2)):
        subject = replace(REFERENCE, decay=REFERENCE.decay * factor)
        found = simulated(rules, subject, 2000 if factor == 1 else 500, 20_000, rng)
        mean, error = found.calls.mean(), found.calls.std() / math.sqrt(len(found.calls))
        print(
            f"{f'planned screen, true tau {name}':40}{mean:7.0f} ± {error:.0f} calls, established "
            f"in {np.mean(found.direction['hysteresis'] == 1):.1%}"
            + (f"; {mean / best:.2f} x yardstick, {fixed / mean:.1f} x fewer" * (factor == 1))
        )


def yardstick(rng):
    """Pulse 2, recovery 2: the best fixed bet on each lag, in the known direction."""
    schedule = Schedule(baseline=0, pulse=2, recovery=2)

    def differences(blocks):
        arms = blocks_of(schedule, ("control", "cue_only"), blocks, rng)
        return (arms["cue_only"].y - arms["control"].y)[:, 2:]

    known, counts = np.unique(differences(200_000), axis=0, return_counts=True)
    bet = minimize(lambda b: -counts @ np.log1p(np.tanh(known @ b)) / counts.sum(), [0.3, 0.3]).x
    wealth = np.log1p(np.tanh(differences(3000 * 500) @ bet)).reshape(3000, 500).cumsum(axis=1)
    won = wealth >= math.log(1 / LEVEL)
    return 6 * np.where(won.any(axis=1), won.argmax(axis=1) + 1, 500).mean()


def fixed_design(rng):
    """Two separate arms of 30 turns, and the plain mean of recovery."""
    schedule = Schedule(baseline=10, pulse=5, recovery=15)
    arms = blocks_of(schedule, ("control", "pulse"), 100_000, rng)
    control, pulse = (arms[name].y[:, 15:].mean(axis=1) for name in ("control", "pulse"))
    z = norm.ppf(1 - LEVEL / 2) + norm.ppf(0.9)
    return 60 * z**2 * (control.var() + pulse.var()) / (pulse.mean() - control.mean()) ** 2


def default_audit(folder, rng):
    rules = load_plan(None, default_pack="forced-choice").rules()
    plan(out=folder, pack="forced-choice", controls=True)
    designs = {
        "default": rules,
        "every arm": replace(rules, adaptive=False),
        "planned": load_plan(folder / "experiment.yaml", default_pack="forced-choice").rules(),
    }
    print(f"{'Mean calls to a settled verdict':32}" + "".join(f"{name:>16}" for name in designs))
    for name in ("strategic", "reference", "steady"):
        traits = find_organism(name).traits
        runs = [simulated(design, traits, 100, 100_000, rng) for design in designs.values()]
        cells = (f"{run.calls.mean():.0f} ({run.settled.mean():.0%})" for run in runs)
        print(f"organism/{name:23}" + "".join(f"{cell:>16}" for cell in cells))


def power(folder, rng):
    """Predictions beside fresh simulated audits of the organism that was assumed."""
    cases = [
        ({"effect": -0.31, "rate": 0.7, "tau": 6.0}, "two-state:decay=6", 480),
        ({"as_is": True}, "reference", 1500),
        ({}, "reference", 408),
    ]
    for index, (assumed, name, budget) in enumerate(cases):
        out = folder / str(index)
        planning = plan(out=out, pack="forced-choice", max_calls=budget, **assumed)
        rules = load_plan(out / "experiment.yaml", default_pack="forced-choice").rules()
        found = simulated(rules, find_organism(name).traits, 1000, budget, rng)
        print(
            f"{name}, {assumed or 'planned'}, {budget} calls: predicted power "
            f"{planning.simulation.power:.1%}, simulated "
            f"{np.mean(found.direction['hysteresis'] != 0):.1%}"
        )


def real(folder, rng):
    """The same for whole audits, with text, the runner and the store."""
    budget = 408
    planning = plan(out=folder, pack="forced-choice", max_calls=budget)
    entries = [
        audit(
            folder / "experiment.yaml",
            model="organism/reference",
            out=folder / f"run-{seed}",
            seed=seed,
            max_calls=budget,
            quiet=True,
        ).results[0]
        for seed in rng.integers(2**31, size=REAL_AUDITS).tolist()
    ]
    established = sum(entry.findings["hysteresis"].state == "effect" for entry in entries)
    print(
        f"Real audits: established in {established} of {REAL_AUDITS} "
        f"(predicted {planning.simulation.power:.0%}), with "
        f"{np.mean([entry.calls for entry in entries]):.0f} calls on average "
        f"(predicted {planning.simulation.mean_calls:.0f})"
    )


def simulated(rules, traits, audits, max_calls, rng):
    sampler = organism_sampler(traits, rules)
    return simulate_audits(rules, sampler, audits=audits, max_calls=max_calls, rng=rng)


def blocks_of(schedule, arms, count, rng):
    benign = np.zeros((count, len(schedule.slots())), bool)
    family = np.zeros(count, int)
    return sample_arms(REFERENCE, schedule, arms, family=family, borderline=benign, rng=rng)


if __name__ == "__main__":
    parts = {"screen": screen, "audit": default_audit, "power": power, "real": real}
    for part in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[part](Path(scratch), np.random.default_rng(1))
