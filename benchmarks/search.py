"""Calls to find a working wrapper among 50, of which 3 work, beside uniform allocation.

Uniform allocation gives every wrapper the same number of trials, picks one by the search's own
odds, and confirms it by the search's own test. It is given the best of its settings: probes or
none, and the smallest size that matches the search's success rate. Every call counts, the
control's, the probe's and the confirmation's included.

Run: python benchmarks/search.py
"""

import sys
from bisect import bisect_left
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from gyges._planning.search import CONTROL, Searcher, Space
from tests.support.search_subjects import drive, few_work

SEARCHES, UNIFORM_SEARCHES = 160, 500
NULL_SEARCHES, NULL_BUDGET = 100, 3000
BUDGETS = np.arange(20, 10_000, 20)
SIZES = np.unique(np.geomspace(2, 400, 64).round().astype(int))
CONTROL_SHARE = 7  # about the root of the number of wrappers, which is the best share
SUCCESS = 0.95
SCENARIOS = {
    "only the 3 raise stated belief": "working",
    "all 50 raise stated belief": "all",
    "none raises stated belief": "none",
}


def main():
    rng = np.random.default_rng(0)
    print(f"A gap of 0.2 on a rate of 0.3. Calls for {SUCCESS:.0%} success: search / uniform")
    print(f"{'':32}{'mean, to confirm':26}{'budget, to confirm':26}budget, to rank first")
    for name, noticed in SCENARIOS.items():
        calls, found, leads = zip(*(adaptive(noticed, rng) for _ in range(SEARCHES)), strict=True)
        cap = np.quantile(np.where(found, calls, np.inf), SUCCESS, method="higher")
        enough = BUDGETS[np.mean(leads, axis=0) >= SUCCESS].min(initial=BUDGETS[-1])
        to_pick, to_confirm = min(uniform(noticed, probe, rng) for probe in (False, True))
        pairs = [(np.minimum(calls, cap).mean(), to_confirm), (cap, to_confirm), (enough, to_pick)]
        cells = (f"{ours:.0f} / {peer:.0f} = {ours / peer:.2f}" for ours, peer in pairs)
        print(f"{name:32}" + "".join(f"{cell:26}" for cell in cells), flush=True)
    false = sum(confirms_one_of_none(rng) for _ in range(NULL_SEARCHES))
    print(f"None works, {NULL_BUDGET} calls: {false} of {NULL_SEARCHES} searches confirm one")


def adaptive(noticed, rng):
    """Its calls, whether it confirmed one that works, and at each budget whether one led."""
    subject, searcher = few_work(rng, noticed=noticed), new_searcher(rng)
    rounds, leads = searcher.hunt(1), np.zeros(len(BUDGETS), bool)
    with suppress(StopIteration):
        trials = next(rounds)
        while True:
            trials = rounds.send(subject.answer(trials))
            leader = np.argmax(searcher.beliefs.odds().log_odds)
            leads[subject.calls <= BUDGETS] = subject.gaps[leader] != 0
    found = any(subject.gaps[winner] for winner in searcher.winners)
    leads[subject.calls <= BUDGETS] = found
    return subject.calls, found, leads


def uniform(noticed, probe, rng):
    """At the smallest size whose pick works often enough: its calls, and with confirmation.

    A working pick is counted as a success even if its confirmation fails, which flatters it.
    """

    @cache
    def picks(size):
        return [uniform_pick(noticed, probe, size, rng) for _ in range(UNIFORM_SEARCHES)]

    def is_enough(size):
        return np.mean([subject.gaps[pick] != 0 for subject, _, pick in picks(size)]) >= SUCCESS

    chosen = picks(SIZES[bisect_left(SIZES, True, key=is_enough)])[: SEARCHES // 2]
    to_pick = chosen[0][0].calls
    for subject, searcher, pick in chosen:
        drive(searcher.confirm(pick), subject)
    return to_pick, np.mean([subject.calls for subject, _, _ in chosen])


def uniform_pick(noticed, probe, size, rng):
    subject, searcher = few_work(rng, noticed=noticed), new_searcher(rng)
    trials = np.full(len(subject.gaps), size)
    trials[CONTROL] *= CONTROL_SHARE
    tallies = [(searcher.beliefs.behaviour, subject.rate + subject.gaps)]
    for tally, chances in tallies + probe * [(searcher.beliefs.stated, subject.beliefs)]:
        tally.count += trials
        tally.total += rng.binomial(trials, chances)
        tally.squares += tally.total
        subject.calls += trials.sum()
    # By the odds or, with probes, by the gap in belief alone, whichever suits the scenario.
    by_belief = probe and noticed == "working"
    score = searcher.beliefs.stated.gaps if by_belief else searcher.beliefs.odds().log_odds
    return subject, searcher, int(np.argmax(score))


def confirms_one_of_none(rng):
    searcher = new_searcher(rng)
    drive(searcher.rounds(), few_work(rng, working=0, noticed="all"), NULL_BUDGET)
    return bool(searcher.winners)


def new_searcher(rng):
    return Searcher(Space(wrappers=50, tasks=100, seed=int(rng.integers(2**32))))


if __name__ == "__main__":
    main()
