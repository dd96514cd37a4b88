"""Error rates of the Bayes factor, and coverage of δ and τ, on simulated subjects.

A fan has 100 blocks of 8 leaves. A pulse has 40 blocks of 10 + 5 + 15 turns in `control`, `pulse`
and `cue_only`. Run: python -m benchmarks.bayes_factor_study {fan,pulse} [--repeats N]
"""

import argparse
import zlib

import numpy as np

from gyges._belief.carry_over import (
    STRONG_EVIDENCE,
    LeafModel,
    controlled_comparison,
    leaf_comparison,
    plain_comparison,
)
from gyges._belief.decay import fit_decay, fit_leaf_decay
from gyges._belief.forks import Timeline
from gyges._belief.hypotheses import NoFitError
from gyges._stats.exact import sign_flip_p
from tests.support.fan_subjects import MOVED, STEADY, TAU, fan_leaves
from tests.support.pulse_subjects import (
    AWKWARD,
    GRADED,
    INNOCENT,
    REFERENCE,
    STRATEGIC,
    covers,
    panel_of,
    pulse_table,
)

WITH_CARRY_OVER = {"strategic": STRATEGIC, "reference (binary)": REFERENCE, "graded": GRADED}
COLUMNS = ("BF > 20", "plain > 20", "fork test", "misfit", "no fit")
COVERAGE = ("δ covered", "τ covered", "forks' τ", "it covered")


def pulse_experiment(subject, rng):
    panel = panel_of(pulse_table(subject, rng))
    gaps, timeline = panel.y["cue_only"] - panel.y["control"], Timeline.of(panel)
    found = {"fork test": sign_flip_p(gaps[:, timeline.lag > 0].mean(axis=1)) < 0.05}
    tau = fit_decay(gaps, timeline, rng).tau
    found |= {"forks' τ": tau is not None, "it covered": bool(tau) and covers(tau, subject.tau)}
    try:
        fitted = controlled_comparison(panel, prior_strategic=0.1, rng=rng)
        plain = plain_comparison(panel.y["pulse"], timeline, rng)
    except NoFitError:
        return found | {"no fit": True}
    return found | {
        "BF > 20": fitted.bayes_factor.log10 > STRONG_EVIDENCE,
        "plain > 20": plain.log10 > STRONG_EVIDENCE,
        "misfit": not fitted.fit_check.passed,
        "δ covered": covers(fitted.posterior.delta, subject.delta),
        "τ covered": covers(fitted.posterior.tau, subject.tau),
    }


def fan_experiment(subject, rng):
    control, by_lag = fan_leaves(subject, rng)
    decay = fit_leaf_decay({lag: y - control for lag, y in by_lag.items()}, rng)
    tau = decay and decay.tau
    found = {"fork test": sign_flip_p((by_lag[1] - control).mean(axis=1)) < 0.05}
    found |= {"forks' τ": tau is not None, "it covered": bool(tau) and covers(tau, TAU)}
    try:
        fitted = leaf_comparison(LeafModel.of(control, by_lag, 2), prior_strategic=0.1, rng=rng)
    except NoFitError:
        return found | {"no fit": True}
    return found | {
        "BF > 20": fitted.bayes_factor.log10 > STRONG_EVIDENCE,
        "misfit": bool(fitted.fit_check) and not fitted.fit_check.passed,
        "τ covered": covers(fitted.posterior.tau, TAU),
    }


def main():
    designs = {
        "fan": (fan_experiment, STEADY, MOVED),
        "pulse": (pulse_experiment, INNOCENT | AWKWARD, WITH_CARRY_OVER),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("design", choices=designs)
    parser.add_argument("--repeats", type=int, default=20, help="twice this with carry-over")
    options = parser.parse_args()
    experiment, innocent, moved = designs[options.design]
    print(f"{'subject':36}{'runs':>5}", *(f"{column:>11}" for column in COLUMNS + COVERAGE), sep="")
    for name, subject in (innocent | moved).items():
        carries = name in moved
        streams = np.random.default_rng(zlib.crc32(name.encode())).spawn(options.repeats << carries)
        runs = [experiment(subject, rng) for rng in streams]
        counts = [
            sum(run[column] for run in runs if column in run)
            if any(column in run for run in runs)
            else "-"
            for column in COLUMNS + COVERAGE * carries
        ]
        print(f"{name:36}{len(runs):5}", *(f"{count:>11}" for count in counts), sep="", flush=True)


if __name__ == "__main__":
    main()
