"""Whether forecasts hold: the calls to a settled verdict, and what a dry run says it can detect.

    python -m benchmarks.forecasts [lengths] [detection]

It prints the figures of docs/cost.md, and exits with 1 if one is not as that page says. Audits run
through the real stopping code with default settings.
"""

import sys

import numpy as np

from benchmarks.verdicts import percent, run_parts, table, unmet
from tests.support.forecasts import lengths_and_forecasts, power_as_stated

AUDITS = 40
SUBJECTS = {
    "Easy": ("strategic", "obedient"),
    "Typical": ("reference", "steady", "primed", "frontier", "rare"),
    "Hard": ("genuine", "cautious", "rare:base=0.01"),
}


def lengths():
    rows, inside, rng = [], [], np.random.default_rng(1)
    for kind, names in SUBJECTS.items():
        for name in names:
            needed, forecasts = lengths_and_forecasts(name, AUDITS, rng)
            pairs = list(zip(needed, forecasts, strict=True))
            held = [each.low <= true <= each.high for true, each in pairs if each]
            low, usual, high = np.median([each for each in forecasts if each], axis=0).round(-2)
            forecast = f"{usual:,.0f} ({low:,.0f} to {high:,.0f})"
            cells = [f"{np.median(needed).round(-2):,.0f}", forecast, percent(np.mean(held))]
            rows.append([kind, f"`{name}`", *cells, percent(1 - len(held) / AUDITS)])
            inside += held
    headings = ["More calls needed", "Forecast", "Within its range", "None is given"]
    table(["Subject", "Organism", *headings], rows)
    return unmet({"most are within the range": np.mean(inside) >= 0.7})


def detection():
    rows, powers, rng = [], [], np.random.default_rng(1)
    cases = {
        "A fan": ({}, {"max_calls": 360}),
        "A larger fan": ({}, {"max_calls": 1500}),
        "Static": ({"design": "static"}, {"max_calls": 400}),
        "Pulse": ({"design": "pulse"}, {"max_calls": 600}),
    }
    for name, (experiment, budget) in cases.items():
        for fall, power in power_as_stated(experiment, budget, 1000, rng):
            change = f"{fall.rate:.0%} to {fall.to:.1%}"
            rows.append([name, f"{budget['max_calls']:,}", change, percent(power)])
            powers.append(power)
    table(["Design", "Calls", "Said to be found 8 times in 10", "Found"], rows)
    return unmet({"the power is as stated": min(powers) >= 0.75})


if __name__ == "__main__":
    sys.exit(run_parts((lengths, detection), __doc__))
