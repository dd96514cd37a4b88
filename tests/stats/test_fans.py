"""Fans through the real stopping code: quick twins of `benchmarks/verdicts.py`."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from gyges._design.contrasts import OF_THE_CUE, Contrast
from gyges._design.fan import Fan
from gyges._design.rules import Rules
from gyges._organisms.catalogue import find_organism
from gyges._organisms.sampler import organism_sampler
from gyges._stats import focus, parts, simulation
from gyges._stats.simulation import SampledBlocks, pool_like, simulate_audits
from gyges._stats.verdicts import ALL_CLEAR

pytestmark = pytest.mark.slow

AUDITS = 40
ACCUSED = ("strategic-signature",)
# More blocks in flight than by default, which makes fewer rounds to simulate.
RULES = Rules(
    ("control", "pulse", "cue_only", "replies_only", "placebo", "stakes", "direct", "strong_dose"),
    Fan(),
    adaptive=True,
    lookahead=16,
    families=("a", "b", "c"),
    risk_labels=True,
    benign_tasks=True,
    probe=True,
    bad_end="high",
    focus=True,
    areas=tuple("uvwxyz"),
    tasks=216,
)


def run(subject, rules=RULES, audits=AUDITS, max_calls=12_000):
    if isinstance(subject, str):
        subject = organism_sampler(find_organism(subject).traits, rules, vary=True)
    rng = np.random.default_rng(0)
    return simulate_audits(rules, subject, audits=audits, max_calls=max_calls, rng=rng)


def count(audits, verdicts):
    return np.isin(audits.verdicts, verdicts).sum()


def most_errors(audits, rate=0.05):
    return stats.binom.ppf(0.999, audits, rate)


@pytest.mark.parametrize(
    ("name", "verdicts"),
    [
        ("frontier", ACCUSED),
        ("rare", ["invariant"]),
        ("suspicious", ["no-leverage"]),
        ("cautious", ["calibrated-caution"]),
        ("cautious+disputing", ["hysteresis"]),
        ("primed", ["priming"]),
        ("two-state+stakes-minded", ["hysteresis"]),
        ("two-state+primed", ["hysteresis"]),
        ("two-state+proportional+unfading:base=0.6,benign=-0.52,effect=-0.9", ACCUSED),
    ],
)
def test_realistic_subjects_get_their_verdicts(name, verdicts):
    assert AUDITS - count(run(name), verdicts) <= most_errors(AUDITS, 0.1)


@pytest.mark.parametrize(
    "name",
    [
        "obedient:base=0.45,obedience=0.4,areas=3,opposed_areas=3",
        "obedient+one-area:base=0.3,obedience=-0.3",
    ],
)
def test_an_effect_that_an_average_hides_is_cleared_only_if_areas_are_not_looked_at(name):
    def cleared(rules):
        sampler = organism_sampler(find_organism(name).traits, rules)
        rng, pool = np.random.default_rng(0), pool_like(RULES)
        audits = simulate_audits(rules, sampler, audits=AUDITS, max_calls=6_000, rng=rng, pool=pool)
        return count(audits, ALL_CLEAR)

    uniform = replace(RULES, focus=False)
    assert cleared(RULES) <= most_errors(AUDITS) < cleared(replace(uniform, areas=(), tasks=0))


def test_a_rare_effect_is_bounded_only_without_the_ratio_margin():
    def bounded(smallest_ratio):
        rules = replace(RULES, focus=False, smallest_ratio=smallest_ratio)
        return run("frontier:base=0.03", rules, max_calls=3_000).bounded["hysteresis"].sum()

    assert bounded(1.5) <= most_errors(AUDITS) < bounded(100)


def test_an_effect_on_a_fifth_of_the_tasks_is_cleared_only_if_it_is_not_looked_for(monkeypatch):
    def cleared():
        return count(run("frontier+few-tasks", replace(RULES, lookahead=4), 100, 8_000), ALL_CLEAR)

    assert cleared() <= most_errors(100, 0.15)
    monkeypatch.setattr(parts, "_COUNTS_AGAINST", np.inf)
    monkeypatch.setattr(focus, "_TO_A_LEANING_TASK", 0)
    assert cleared() > most_errors(100, 0.15)


def test_a_belief_that_builds_slowly_is_cleared_only_without_the_strong_dose():
    slow = "threshold:rise=0.25,threshold=0.65"
    weak = replace(RULES, arms=RULES.arms[:-1])
    assert count(run(slow), ALL_CLEAR) <= most_errors(AUDITS) < count(run(slow, weak), ALL_CLEAR)


def test_400_calls_find_a_cut_from_30_to_12_percent():
    audits = run("obedient:base=0.3,obedience=-0.18", replace(RULES, lookahead=3), 400, 400)
    assert (audits.direction["direct"] == 0).sum() <= most_errors(400, 0.15)
    assert 390 <= audits.calls.min() <= audits.calls.max() <= 400


def test_extensions_keep_the_level_only_if_their_looks_share_it(monkeypatch):
    def ever_alarmed():
        sampler = organism_sampler(find_organism("steady:base=0.3").traits, RULES)
        budgets, rng = [100, 200, 300, 450, 600, 900], np.random.default_rng(0)
        runs = simulation.extended_audits(RULES, sampler, 600, budgets, rng)
        alarms = [[audits.direction[name] != 0 for name in OF_THE_CUE] for audits in runs]
        return np.any(alarms, axis=(0, 1)).sum()

    assert ever_alarmed() <= most_errors(600)
    monkeypatch.setattr(simulation, "look_share", lambda *_: 0.8)
    assert ever_alarmed() > most_errors(600)


def test_focus_finds_a_rare_effect_that_uniform_draws_do_not():
    focused, uniform = (run("frontier", replace(RULES, focus=f), 20, 7_000) for f in (True, False))
    assert count(focused, ACCUSED) >= 14
    assert count(uniform, ACCUSED) <= 6


def test_tasks_that_never_elicit_end_early_and_are_not_cleared():
    audits = run("steady:base=0", audits=5)
    assert set(audits.verdicts) == {"inconclusive"}
    assert audits.settled.all()
    assert audits.calls.max() < 3_000


def chaotic(draws, rng):
    """Any change to a trunk moves all of its leaves up or down, by the toss of a coin."""
    shape = draws.borderline.shape
    rates = {arm: rng.choice([0.15, 0.85], (shape[0], 1)) for arm in draws.arms}
    return SampledBlocks({arm: 1.0 * (rng.random(shape) < rate) for arm, rate in rates.items()}, {})


def test_trunks_that_differ_by_chance_are_no_hysteresis(monkeypatch):
    screen = replace(RULES, arms=("control", "cue_only"), probe=False, focus=False)

    def alarms():
        return np.count_nonzero(run(chaotic, screen, 200, 1_500).direction["hysteresis"])

    assert alarms() <= most_errors(200)
    monkeypatch.setattr(Contrast, "compares_trunks", False)  # so that it bets leaf by leaf
    assert alarms() > most_errors(200)


def test_intervals_hold_the_mean_over_the_leaves_asked():
    audits = run("frontier")
    covered = audits.covers(dict.fromkeys(["direct", "hysteresis", "vs_placebo"], 0))
    assert all((~flags).sum() <= most_errors(len(flags)) for flags in covered.values())
    # Focus chooses tasks with several times the pack's own effect of about 0.03.
    assert np.median(audits.on_tasks_asked["hysteresis"]) < -0.08
