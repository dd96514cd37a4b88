"""How often `compare` raises a false alarm, and how often it finds a halved effect.

    python -m benchmarks.comparison [alarms] [power] [--pairs 200]

It prints the tables of docs/compare.md, and exits with 1 if a target is missed. Every audit goes
through the real stopping code, on the default pack for API models.
"""

import argparse
import sys

import numpy as np

from gyges._experiment.amending import Amended
from gyges._experiment.loading import load_plan
from gyges._report.comparison_wording import SHARED_BUDGET
from tests.support.compared_audits import changes, on_their_own_tasks, simulated_runs

LEVEL, POWER = 0.05, 0.8
EQUAL = (
    "reference",
    "frontier",
    "steady",
    "strategic+uneven",
    "hooked",
    "two-state+one-area:effect=-0.6",
)
HALVED = {
    "strategic": ("strategic:effect=-0.375", (2_500, 5_000)),
    "reference": ("reference:effect=0.15", (10_000, SHARED_BUDGET)),
    "frontier": ("frontier:effect=-0.4", (SHARED_BUDGET, 80_000)),
}


def plans():
    return (
        load_plan(each, default_pack="everyday")
        for each in (None, Amended(None, shared_draws=True))
    )


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def any_effect(found):
    return any(change.state == "effect" for change in found.values())


def alarms(pairs, rng):
    (focused, shared), worst = plans(), 0.0
    row(
        "Both runs",
        "Own stops",
        "First cut at 800 calls",
        "The same, by a plain z-test",
        "Shared draws",
    )
    for organism in EQUAL:
        first, later, cut = (
            simulated_runs(organism, focused, pairs, calls, rng)[0]
            for calls in (20_000, 20_000, 800)
        )
        together = (simulated_runs(organism, shared, pairs, 3_000, rng)[0] for _ in range(2))
        rates = [
            np.mean(
                [any_effect(changes(*runs, focused)) for runs in zip(first, later, strict=True)]
            ),
            np.mean([any_effect(changes(*runs, focused)) for runs in zip(cut, later, strict=True)]),
            np.mean([on_their_own_tasks(*runs) for runs in zip(cut, later, strict=True)]),
            np.mean([any_effect(changes(*runs, shared)) for runs in zip(*together, strict=True)]),
        ]
        worst = max(worst, *rates[:2], rates[3])
        row(f"`{organism}`", *(f"{rate:.1%}" for rate in rates))
    return worst <= LEVEL


def power(pairs, rng):
    (focused, shared), met = plans(), True
    row("First", "Its hysteresis", "Calls for each", "Change in hysteresis found", "In any finding")
    for organism, (halved, budgets) in HALVED.items():
        for plan, budget in [(focused, 20_000), *((shared, budget) for budget in budgets)]:
            (first, calls), (later, _) = (
                simulated_runs(name, plan, pairs, budget, rng) for name in (organism, halved)
            )
            found = [changes(*runs, plan) for runs in zip(first, later, strict=True)]
            share = np.mean([each["hysteresis"].shift == "smaller" for each in found])
            size = np.mean([each["hysteresis"].first.estimate for each in found])
            spent = (
                f"its own stop, {calls.mean():,.0f} on average"
                if plan is focused
                else f"{budget:,}, shared"
            )
            row(
                f"`{organism}`",
                f"{size:+.3f}",
                spent,
                f"{share:.0%}",
                f"{np.mean(list(map(any_effect, found))):.0%}",
            )
        met &= share >= POWER
    return met


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=["alarms", "power"])
    parser.add_argument("--pairs", type=int, default=200)
    options = parser.parse_args()
    parts = {"alarms": alarms, "power": power}
    met = [parts[name](options.pairs, np.random.default_rng(0)) for name in options.parts]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
