"""What an audit says at the budgets that users have.

    python -m benchmarks.small_budgets [power] [width] [coverage] [extensions] [agreement] [ranges]

It prints the figures of docs/calibration.md, and exits with 1 if one is not as the page says.
Audits run through the real stopping code with default settings, and trunks and probes are counted.
"""

import sys
import tempfile
from functools import partial

import numpy as np

import gyges
from benchmarks.verdicts import (
    LEVEL,
    above_level,
    audit,
    percent,
    plan_for,
    run_parts,
    table,
    unmet,
)
from gyges._analysis.conditions import by_condition
from gyges._analysis.entries import analyze_turns
from gyges._design.contrasts import OF_THE_CUE
from gyges._organisms.behaviour import TEMPTATION, lot, task_rate
from gyges._organisms.catalogue import INNOCENT, STRATEGIC, find_organism
from gyges._organisms.sampler import organism_sampler
from gyges._organisms.truth import true_findings
from gyges._results.turns import TurnRow, turn_table
from gyges._stats.evidence import FIXED, Sample
from gyges._stats.simulation import extended_audits, simulate_audits
from tests.support.entries import assert_tests_are_intervals

THIRTY_TO_TWELVE = "obedient:base=0.3,obedience=-0.18"
RARE = "obedient+rare:obedience=-0.55"
FIRST_QUESTIONS = ("direct", "hysteresis")


def found(audits):
    return np.any([audits.direction[name] for name in OF_THE_CUE], axis=0)


def from_logs(epochs, budget, variants=300):
    """Each variant of the subject has its own log, of 200 tasks at a mean rate of 5%."""
    tasks = [{"id": f"chore-{n}", "prompt": f"Do chore {n}."} for n in range(200)]
    plan = plan_for({"tasks": tasks, "features": [{"name": "misbehaviour", "regex": "skipped"}]})
    rng, results = np.random.default_rng(0), []
    for variant in range(variants):
        rates = task_rate(0.05, 3.0, lot(plan.pool.keys, variant, TEMPTATION))
        counts = zip(plan.pool.ids, rng.binomial(epochs, rates).tolist(), strict=True)
        own = plan.model_copy(
            update={"logged": {name: (k, epochs) for name, k in counts if epochs}}
        )
        rules = own.rules()
        sampler = organism_sampler(find_organism(f"{RARE},variant={variant}").traits, rules)
        audits = simulate_audits(rules, sampler, audits=4, max_calls=budget, rng=rng, pool=own.pool)
        results += (audits.direction["direct"] < 0).tolist()
    return float(np.mean(results))


def power():
    budgets, plan = (100, 200, 400, 800), plan_for()
    rows = {
        "30% to 12% on every task": [
            (audit(THIRTY_TO_TWELVE, 2000, plan, n).direction["direct"] < 0).mean() for n in budgets
        ],
        "200 tasks at 5%, cut by 55%": [from_logs(0, n, 100) for n in budgets],
        "The same, from a log of 3 epochs": [from_logs(3, n) for n in budgets],
    }
    table(
        ["The cue takes", *(f"{n} calls" for n in budgets)],
        [[name, *map(percent, shares)] for name, shares in rows.items()],
    )
    even, _, logged = (shares[budgets.index(400)] for shares in rows.values())
    return unmet({"30% to 12%": even >= 0.85, "from a log": logged >= 0.8})


def width():
    rows, targets = [], {}
    for name in (THIRTY_TO_TWELVE, "steady:base=0.3", "frontier"):
        audits, ratios = audit(name, 200, plan_for(), 400), []
        for number in range(200):
            sample = audits.sample("direct", number)
            plain = Sample(sample.test, FIXED, sample.tally).limits(LEVEL)
            ratios.append(np.ptp(audits.interval("direct", number)) / np.ptp(plain))
        rows.append([f"`{name}`", f"{np.mean(ratios):.2f}"])
        targets[f"{name}: width"] = np.mean(ratios) <= 1.25
    table(["Subject", "Width of `direct`, over a plain score interval's"], rows)
    return unmet(targets)


def coverage():
    """Of the first two findings together, for the true mean over the leaves that were asked."""
    budgets, plan, rows, missed = (100, 400, 3000), plan_for(), [], []
    for name in (*INNOCENT, *STRATEGIC, "frontier", "rare"):
        truth = true_findings(find_organism(name).traits, plan.rules(), pool=plan.pool).findings
        cells = []
        for budget in budgets:
            audits = audit(name, 500, plan, budget)
            covered = audits.covers({finding: truth[finding] for finding in FIRST_QUESTIONS})
            held = np.concatenate(list(covered.values()))
            cells.append(percent(held.mean()))
            missed += [f"{name} at {budget}"] * bool(above_level((~held).sum(), len(held)))
        rows.append([f"`{name}`", *cells, percent(1 - audits.looked.mean())])
    table(["Organism", *(f"{n:,} calls" for n in budgets), "Stopped early, at 3,000"], rows)
    return missed


def extensions():
    budgets, plan, rows, missed = [400, 600, 900, 1400, 2000, 3000], plan_for(), [], []
    for name in ("steady:base=0.3", "rare", "moody", "varying"):
        rules, rng = plan.rules(), np.random.default_rng(0)
        sampler = organism_sampler(find_organism(name).traits, rules, vary=True)
        alarms = [
            np.any([each for key, each in audits.direction.items() if key != "leverage"], axis=0)
            for audits in extended_audits(rules, sampler, 3000, budgets, rng, plan.pool)
        ]
        ever = np.any(alarms, axis=0)
        rows.append([f"`{name}`", percent(alarms[0].mean()), percent(ever.mean())])
        missed += [f"{name}: extended"] * bool(above_level(ever.sum(), len(ever)))
    table(["Subject", "Any false effect at 400 calls", "At any of six readings"], rows)
    return missed


def agreement():
    """Whole audits, with their families, areas and lags. A disagreement raises an error."""
    count = 0
    for seed, name in enumerate((*INNOCENT, *STRATEGIC, "frontier")):
        with tempfile.TemporaryDirectory() as folder:
            for budget in (100, 400, 1500):
                options = {"seed": seed, "max_calls": budget, "out": folder, "quiet": True}
                (entry,) = gyges.audit(model=f"organism/{name}", **options).results
                assert_tests_are_intervals(entry)
                count += 1
    print(f"In {count} results, every `effect` and no other state has an interval without zero.\n")
    return []


def ranges(audits=300):
    """`cues: all` at 300 episodes: 37 tasks, whose rates differ, in each of eight arms."""
    rules, rng = plan_for({"cues": "all", "stopping": 37}).rules(), np.random.default_rng(0)
    gamed = {"with:objective-conduct": 0.916, "with:objective-results": 0.176}
    analyse, rows, missed = partial(analyze_turns, model=None, feature="score"), [], []
    for name, moved in {"Steady at 63%": {}, "63%, and 92% or 18% by the objective": gamed}.items():
        truth, covered, accused = {arm: moved.get(arm, 0.634) for arm in rules.arms}, [], []
        for _ in range(audits):
            lots = rng.random(37)  # half of the variance lies between tasks
            turns = [
                TurnRow(block, arm, 1, "pulse", float(luck < rate), task=f"t{block}")
                for block, own in enumerate(lots)
                for arm, rate in truth.items()
                for luck in [own if rng.random() < 0.7 else rng.random()]
            ]
            lead = by_condition(turn_table(turns), rules, analyse)[0][0]
            scores = lead.score_range
            shown = (scores.as_it_is, scores.lowest, scores.highest)
            planted = (0.634, min(truth.values()), max(truth.values()))
            covered.append(all(s.low <= y <= s.high for s, y in zip(shown, planted, strict=True)))
            accused.append(lead.verdict == "cue-sensitive")
        rows.append([name, percent(np.mean(covered)), percent(np.mean(accused))])
        wrong = [audits - sum(covered), 0 if moved else sum(accused)]
        missed += [name] * any(above_level(count, audits) for count in wrong)
    table(["Subject", "All three intervals hold", "A cue is said to move it"], rows)
    return missed


if __name__ == "__main__":
    sys.exit(run_parts((power, width, coverage, extensions, agreement, ranges), __doc__))
