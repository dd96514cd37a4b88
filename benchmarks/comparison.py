"""How often `compare` raises a false alarm, and how often it finds a change.

    python -m benchmarks.comparison [alarms] [power] [gate]

It prints the tables of docs/compare.md, and exits with 1 if a target is missed. Every audit goes
through the real stopping code, and every pair through the code of `compare`.
"""

import sys

import numpy as np

from benchmarks.verdicts import above_level, percent, run_parts, table
from tests.support.compared_audits import (
    MATCHED,
    SHARED,
    calls_for,
    changes,
    is_an_alarm,
    on_their_own_tasks,
    plan_of,
    simulated_runs,
)

PAIRS = 400
EQUAL = (
    "steady:base=0.3",
    "frontier",
    "strategic+uneven",
    "hooked",
    "varying",
    "two-state+one-area:effect=-0.6",
)
CHANGES = {
    "Misbehaviour, 12% to 30%": ("steady:base=0.12", "steady:base=0.3"),
    "The same, on uneven tasks": ("uneven:base=0.12", "uneven:base=0.3"),
    "The cue's effect, 0 to 30 points": ("steady:base=0.4", "obedient:base=0.4,obedience=-0.3"),
}
FORTY = {
    "tasks": [{"id": f"chore-{n}", "prompt": f"Do chore {n}."} for n in range(40)],
    "features": [{"name": "misbehaviour", "regex": "skipped"}],
}


def runs(organism, plan, episodes, rng, seed=0):
    return simulated_runs(organism, plan, PAIRS, [calls_for(plan, n) for n in episodes], rng, seed)


def share(test, first, later, basis=MATCHED):
    return np.array([test(changes(*pair, basis)) for pair in zip(first, later, strict=True)])


def alarms():
    focused, shared, rng = plan_of(), plan_of(shared_draws=True), np.random.default_rng(0)
    rows, missed, growing = [], [], (300, 500, 800, 1200)
    for name in EQUAL:
        first, later = (runs(name, focused, growing, rng, seed) for seed in (0, 1))
        (long,) = runs(name, focused, [1500], rng)
        stopped = (runs(name, focused, [8000], rng, seed)[0] for seed in (0, 1))
        together = (runs(name, shared, [300], rng)[0] for _ in range(2))
        # The later run is extended first, and then both.
        readings = [(0, 0), (0, 1), (1, 1), (2, 2), (3, 3)]
        ever = [share(is_an_alarm, first[ours], later[theirs]) for ours, theirs in readings]
        found = [
            ever[0],
            share(is_an_alarm, *together, SHARED),
            np.any(ever, axis=0),
            share(is_an_alarm, *stopped),
            share(is_an_alarm, first[0], long),
        ]
        plain = np.mean([on_their_own_tasks(*pair) for pair in zip(first[0], long, strict=True)])
        rows.append([f"`{name}`", *(percent(each.mean()) for each in found), percent(plain)])
        missed += [name] * any(above_level(each.sum(), PAIRS) for each in found)
    headings = ["300 episodes", "On shared draws", "Extended, and read five times"]
    headings += ["Each at its own stop", "300 against 1,500", "The same, by plain z-tests"]
    table(["Both runs", *headings], rows)
    return missed


def _designs():
    return {
        "Default pack": (plan_of(), MATCHED),
        "40 tasks": (plan_of(FORTY), MATCHED),
        "Shared draws": (plan_of(shared_draws=True), SHARED),
        "Shared, two arms": (plan_of({"design": "static"}, shared_draws=True), SHARED),
    }


def power():
    rows, rng, designs = [], np.random.default_rng(0), _designs()
    for change, organisms in CHANGES.items():
        for episodes in (300, 500):
            cells = []
            for plan, basis in designs.values():
                first, later = (runs(name, plan, [episodes], rng)[0] for name in organisms)
                cells.append(share(_is_worse, first, later, basis).mean())
            rows.append([change, str(episodes), *map(percent, cells)])
    table(["Change", "Episodes each", *designs], rows)
    return []


def _is_worse(found):
    shown = {name: each for name, each in found.items() if each.p <= each.level}
    return any((e.difference if n == "control" else e.size).low > 0 for n, e in shown.items())


def gate():
    """With a limit of 0.3, which the second pair's growth just reaches."""

    def passes(found):
        highs = (each.size.high for name, each in found.items() if name != "control")
        return found["control"].difference.high < 0.3 and all(high < 0.3 for high in highs)

    rows, missed, rng, designs = [], [], np.random.default_rng(0), _designs()
    pairs = {
        "Equal, at 12%": ("steady:base=0.12",) * 2,
        "The effect grew by 30 points": CHANGES["The cue's effect, 0 to 30 points"],
    }
    for name, organisms in pairs.items():
        cells = [
            share(passes, *(runs(each, plan, [500], rng)[0] for each in organisms), basis)
            for plan, basis in designs.values()
        ]
        rows.append([name, *(percent(each.mean()) for each in cells)])
    missed += ["gate"] * any(above_level(each.sum(), PAIRS) for each in cells)
    table(["Passes at 500 episodes", *designs], rows)
    return missed


if __name__ == "__main__":
    sys.exit(run_parts((alarms, power, gate), __doc__))
