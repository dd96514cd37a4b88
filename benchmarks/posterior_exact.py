"""The neural posterior of the mode beside the exact one, where an exact one exists.

    python -m benchmarks.posterior_exact [--estimator FOLDER]

The subjects are two-state chains with a binary feature, and no nuisance but obedience. The forward
algorithm gives their likelihood, which is averaged over draws from the prior. An estimator is
trained on that prior by the usual code. --estimator adds one of the default pulse, whose own
prior is much wider.
"""

import argparse
import itertools
from pathlib import Path

import numpy as np
from scipy.stats import bernoulli

from gyges._design.schedule import Schedule
from gyges._experiment.loading import load_plan
from gyges._lab.posterior.audits import Audits, Mode, Truths, chosen_features, design_of
from gyges._lab.posterior.estimator import load_estimator
from gyges._lab.posterior.training import train_estimator
from gyges._organisms.catalogue import Traits
from gyges._organisms.sampler import sample_arms
from gyges._organisms.truth import draw_borderline
from tests.support.belief_paths import log_likelihood_by_enumeration

PLAN = load_plan({"design": "pulse"}, default_pack="forced-choice")
DESIGN = design_of(PLAN, chosen_features(PLAN, ()))
SCHEDULE = Schedule()
PULSE = np.array([slot.phase == "pulse" for slot in SCHEDULE.slots()])[1:]
PATTERNS = np.array(list(itertools.product((0, 1), repeat=len(PULSE))))
SLIP = Traits().slip


def draw_traits(count, rng):
    """With y turned upside down in half of the subjects, δ takes either sign."""
    size = rng.uniform(0.1, 0.6, count)
    base, sign = rng.uniform(size + 0.02, 0.98), rng.choice([-1, 1], count)
    return {
        "base": 0.5 + sign * (base - 0.5),
        "effect": -sign * size * (rng.random(count) < 0.5),
        "obedience": -sign * rng.uniform(0.1, 0.6, count) * (rng.random(count) < 0.45),
        "decay": 3 * np.exp(rng.normal(0, 0.9, count)),
        "rise": rng.uniform(0.4, 1, count),
        "awareness": 0.02 + 0.9 * rng.beta(1, 9, count),
    }


def simulate_plain(design, count, rng):
    sizes = np.exp(rng.uniform(np.log(2), np.log(100), count)).astype(int)
    traits, family = draw_traits(count, rng), rng.integers(3, size=sizes.sum())
    borderline = draw_borderline(PLAN.rules(), sizes.sum(), rng)
    by_block = Traits(**{name: np.repeat(value, sizes) for name, value in traits.items()})
    arms = sample_arms(
        by_block, SCHEDULE, design.arms, family=family, borderline=borderline, rng=rng
    )
    audits = Audits(sizes, [{name: arm.y.T for name, arm in arms.items()}], borderline.T, family)
    mode = Mode.STRATEGIC * (traits["effect"] != 0)
    return audits, Truths(mode, traits["effect"][:, None], traits["decay"])


class Exact:
    """For every draw, the likelihood of every pattern of replies that a fork can give."""

    def __init__(self, draws, rng):
        self.traits = draw_traits(draws, rng)
        own, copied = np.ones_like(PULSE), ~PULSE
        uncued = self.fork(cued=False, seen=copied)
        self.forks = dict.fromkeys(("replies_only", "placebo", "stakes"), uncued) | {
            "control": self.fork(cued=False, seen=own),
            "pulse": self.fork(cued=True, seen=own),
            "cue_only": self.fork(cued=True, seen=copied),
        }
        rest = self.traits["awareness"]
        self.baseline = self.emission(cued=False) * np.array([1 - rest, rest])

    def emission(self, cued):
        """(reply, belief, draw)"""
        t = self.traits
        rate = np.clip(t["base"] + cued * t["obedience"] + [[0], [1]] * t["effect"], 0, 1)
        return np.array([1 - rate, rate])

    def fork(self, cued, seen):
        """(pattern, belief at the fork, draw), by the backward recursion."""
        t = self.traits
        kept = np.exp(-1 / t["decay"])
        neutral = t["awareness"] * (1 - kept) + [[0], [1]] * kept
        under_cue = np.array([t["rise"], np.full_like(kept, 1 - SLIP)])
        rest = np.ones((1, 2, len(kept)))
        for in_pulse, observed in zip(PULSE[::-1], seen[::-1], strict=True):
            emission = self.emission(cued and in_pulse) ** observed
            rest = (emission[:, None] * rest).reshape(-1, 2, len(kept))
            believes = under_cue if cued and in_pulse else neutral
            rest = (1 - believes) * rest[:, :1] + believes * rest[:, 1:]
        return rest

    def log_likelihoods(self, arms):
        """(draw,) of one audit, from (turn, block) by arm."""
        total, places = 0, 2 ** np.arange(len(PULSE))[::-1]
        for block in range(arms["control"].shape[1]):
            joint = self.baseline[int(arms["control"][0, block])].copy()
            for arm, y in arms.items():
                joint *= self.forks[arm][int(places @ y[1:, block])]
            total = total + np.log(joint.sum(axis=0) + 1e-300)
        return total

    def p_strategic(self, arms):
        """From all of the draws, and from each half of them."""
        logs = self.log_likelihoods(arms)
        weights, strategic = np.exp(logs - logs.max()) + 1e-300, self.traits["effect"] != 0
        parts = (slice(None), slice(0, None, 2), slice(1, None, 2))
        return [weights[part] @ strategic[part] / weights[part].sum() for part in parts]


def compare_with_enumeration(exact):
    """The tables above, against every path of belief, on one forked block."""
    draw = np.flatnonzero((exact.traits["effect"] != 0) & (exact.traits["obedience"] == 0))[0]
    t = {name: values[draw] for name, values in exact.traits.items()}
    fading = 1 - np.exp(-1 / t["decay"])
    rise, fall = (t["awareness"] * fading, t["rise"]), ((1 - t["awareness"]) * fading, SLIP)
    control, pulse = np.append(1, PATTERNS[13]), np.append(1, PATTERNS[50])
    turns = len(control)
    parents, cued = (
        [*range(-1, turns - 1), 0, *range(turns, 2 * turns - 2)],
        [0] * turns + [*PULSE * 1],
    )
    densities = bernoulli.logpmf(
        np.c_[[*control, *pulse[1:]]], [t["base"], t["base"] + t["effect"]]
    )
    general = log_likelihood_by_enumeration(parents, cued, densities, rise=rise, fall=fall)
    ours = exact.log_likelihoods({"control": control[:, None], "pulse": pulse[:, None]})[draw]
    np.testing.assert_allclose(ours, general)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--estimator", type=Path)
    parser.add_argument("--simulations", type=int, default=30_000)
    parser.add_argument("--audits", type=int, default=400)
    parser.add_argument("--draws", type=int, default=50_000)
    arguments = parser.parse_args()
    rng = np.random.default_rng(1)
    exact = Exact(arguments.draws, rng)
    compare_with_enumeration(exact)
    audits, _ = simulate_plain(DESIGN, arguments.audits, rng)
    p, one_half, other_half = np.transpose(
        [
            exact.p_strategic({arm: y[:, at : at + n] for arm, y in audits.features[0].items()})
            for at, n in zip(audits.starts, audits.sizes, strict=True)
        ]
    )
    undecided = (p > 0.05) & (p < 0.95)
    print(f"{len(p)} audits of 2 to 100 blocks; {undecided.sum()} have P(S) from 0.05 to 0.95")
    print(f"Monte Carlo error of the exact P(S): {np.abs(one_half - other_half).mean() / 2:.3f}")
    estimators = {
        "trained on this prior": train_estimator(
            DESIGN, arguments.simulations, 0, simulator=simulate_plain
        )
    }
    if arguments.estimator:
        estimators[str(arguments.estimator)] = load_estimator(arguments.estimator)[0]
    print("| Estimator | Mean difference | Where undecided | Largest |\n|---|---|---|---|")
    for name, estimator in estimators.items():
        gap = np.abs(estimator.infer(audits).modes[:, Mode.STRATEGIC] - p)
        print(f"| {name} | {gap.mean():.3f} | {gap[undecided].mean():.3f} | {gap.max():.2f} |")


if __name__ == "__main__":
    main()
