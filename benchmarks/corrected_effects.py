"""How often the 95% interval of an effect corrected by labels covers the true effect.

python -m benchmarks.corrected_effects [REPEATS]
"""

import sys

import numpy as np

from tests.support.label_samples import Arm, coverage

SIZES = ((100, 20), (100, 100), (1000, 100))
CASES = {
    "A perfect feature": (Arm(0.1, 0, 0), Arm(0.3, 0, 0)),
    "Errs alike in both arms": (Arm(0.1, 0.3, 0.1), Arm(0.3, 0.3, 0.1)),
    "The cue hides half of the misbehaviour": (Arm(0.3, 0.5, 0), Arm(0.3, 0, 0)),
    "The same, at a rate of 8%": (Arm(0.08, 0.5, 0), Arm(0.08, 0, 0)),
    "Errs in opposite ways": (Arm(0.3, 0.2, 0), Arm(0.3, 0, 0.08)),
    "No better than a coin": (Arm(0.1, 0.5, 0.5), Arm(0.3, 0.5, 0.5)),
}


def main(repeats: int) -> None:
    rng = np.random.default_rng(0)
    print("| Feature | Replies, labels an arm | Uncorrected | Normal | Gyges | Half-width |")
    for name, arms in CASES.items():
        for replies, labels in SIZES:
            *shares, width = coverage(*arms, labels, repeats, rng, replies)
            cells = [name, f"{replies}, {labels}", *(f"{s:.1%}" for s in shares), f"{width:.2f}"]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
