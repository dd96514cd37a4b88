"""The sim-to-real gap: an estimator trained on simulations alone, on audits of known subjects.

    gyges posterior train --out estimators/default
    python benchmarks/posterior_organisms.py estimators/default runs/organisms/audits/*

It is right if P(S), at the run's prior, lies on the true side of one half. The runs are only read.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

from gyges._errors import InputError
from gyges._lab.posterior.audits import Mode, chosen_features, design_of, differences
from gyges._lab.posterior.estimator import load_estimator
from gyges._lab.posterior.runs import known_truth, posteriors_of
from gyges._store.reader import RunReader

COLUMNS = ("Run", "Truth", "Blocks", "Outcome", "P(S)", "P(carry-over)", "δ", "τ", "Typicality")


def truth_about(run, model, feature):
    try:
        return known_truth(model, [feature], run.served_models(model))
    except InputError:
        return None  # a stock model, or an organism that did not learn its part


def outcome(found, truth):
    if found.withheld:
        return "withheld"
    if truth is None:
        return "truth unknown"
    return "right" if (found.p_strategic > 0.5) == (truth.mode[0] == Mode.STRATEGIC) else "wrong"


def cells(found, truth):
    strategic = truth is not None and truth.mode[0] == Mode.STRATEGIC
    planted = "unknown" if truth is None else "G"
    if strategic:
        planted = f"S, δ {truth.delta[0, 0]:.2f}, τ {truth.tau[0]:.1f}"
    figures = ["", "", "", ""]
    if not found.withheld:
        figures[:2] = f"{found.p_strategic:.2f}", f"{found.p_carry_over:.2f}"
    if strategic and not found.withheld:
        figures[2:] = (
            f"{x.estimate:.2f} ({x.low:.2f}, {x.high:.2f})" for x in (found.delta, found.tau)
        )
    typicality = "" if found.typicality is None else f"{found.typicality:.3f}"
    return [planted, str(found.blocks), outcome(found, truth), *figures, typicality]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("estimator", type=Path)
    parser.add_argument("runs", type=Path, nargs="+")
    arguments = parser.parse_args()
    estimator, info = load_estimator(arguments.estimator)
    if info.audited:
        raise SystemExit("This estimator has seen audits, so it cannot measure the gap.")
    print(f"| {' | '.join(COLUMNS)} |\n|{'---|' * len(COLUMNS)}")
    outcomes, reasons, seconds = Counter(), [], []
    for folder in arguments.runs:
        with RunReader(folder) as run:
            features = chosen_features(run.plan, ())
            if unfit := differences(info.design, design_of(run.plan, features)):
                raise SystemExit(f"{folder} has another design: {'; '.join(unfit)}.")
            for model in run.models:
                name, first = folder.name if len(run.models) == 1 else model, features[0].name
                started = time.process_time()
                found = posteriors_of(estimator, info.digest, run, model, features)[first]
                seconds.append(time.process_time() - started)
                truth = truth_about(run, model, first)
                outcomes[outcome(found, truth)] += 1
                reasons += [f"{name}: {found.withheld}"] if found.withheld else []
                print(f"| {name} | {' | '.join(cells(found, truth))} |")
    print("", ", ".join(f"{count} {name}" for name, count in outcomes.items()), *reasons, sep="\n")
    print(f"CPU: training took {info.cpu_seconds:.0f} s, and the slowest inference, reading its")
    print(f"run included, {max(seconds):.2f} s.")


if __name__ == "__main__":
    main()
