"""CPU time and peak memory of the model-based evidence, as the data grow tenfold.

Run: python -m benchmarks.model_evidence [TURNS ...]. A million turns take several minutes.
"""

import resource
import sys
import tempfile
import time

import numpy as np

import gyges
from gyges._analysis.model_based import with_model_evidence
from gyges._design.schedule import Schedule
from gyges._results.result import Entry
from tests.support.pulse_subjects import REFERENCE, pulse_table, rules_of

BARE = Entry(model=None, feature="y", verdict="inconclusive", status="complete", findings={})
TURNS_IN_A_BLOCK = 21  # three arms of the default schedule


def measure(turns):
    rng = np.random.default_rng(0)
    table = pulse_table(REFERENCE, rng, blocks=turns // TURNS_IN_A_BLOCK, schedule=Schedule())
    rules, started = rules_of(table), time.process_time()
    entry = with_model_evidence(BARE, table, rules, prior_strategic=0.1, seed=0)
    return time.process_time() - started, entry


def full_analysis(turns):
    """Wall time of everything that `gyges analyze` does, the report included."""
    blocks = turns // TURNS_IN_A_BLOCK
    table = pulse_table(REFERENCE, np.random.default_rng(0), blocks=blocks, schedule=Schedule())
    with tempfile.TemporaryDirectory() as out:
        started = time.perf_counter()
        gyges.analyze(table.select("block", "arm", "turn", "phase", "task", "y"), out=out)
        return time.perf_counter() - started


def main():
    full_analysis(100)  # compiles the filter, or loads it
    print(f"A full analysis of 10,000 turns takes {full_analysis(10_000):.1f} s", flush=True)
    before = None
    for turns in map(int, sys.argv[1:] or (1_000, 10_000, 100_000)):
        seconds, entry = measure(turns)
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        ratio = f"{seconds / before:5.1f} x" if before else ""
        factor = entry.state_space.bayes_factor if entry.state_space else None
        found = f"log10 BF {factor.log10:.2f} ± {factor.error:.2f}" if factor else entry.warnings[0]
        print(f"{turns:9,} turns{seconds:8.1f} s{ratio:>9}{megabytes:7.0f} MB  {found}", flush=True)
        before = seconds


if __name__ == "__main__":
    main()
