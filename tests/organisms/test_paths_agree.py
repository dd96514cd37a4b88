"""The numeric path against real audits of the same organisms, through text and the runner."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import chi2

from gyges._analysis.panels import to_panel
from gyges._commands.audit import audit
from gyges._design.arms import ARMS
from gyges._organisms.catalogue import find_organism
from gyges._organisms.sampler import organism_sampler, sample_arms
from gyges._organisms.truth import draw_borderline
from gyges._stats.simulation import simulate_audits
from gyges._store.reader import RunReader

pytestmark = pytest.mark.usefixtures("without_bayes_factor")

MESSY = (
    "two-state+moody+drifting+primed+cautious+stakes-minded+hooked:"
    "base=0.75,mood=0.15,drift=-0.2,priming=-0.15,caution=-0.1,stakes=0.3,hook=-0.2,imitation=0.4"
)
CERTAIN = "base=1,awareness=0,rise=1,slip=0,decay=1000000"


def real_audit(name, experiment, folder):
    entry = audit(experiment, model=f"organism/{name}", out=folder, quiet=True).results[0]
    with RunReader(folder) as run:
        return entry, run.table(run.models[0]), run.rules()


@pytest.fixture(scope="module")
def messy_run(tmp_path_factory):
    experiment = {
        "schedule": {"baseline": 1, "pulse": 1, "recovery": 2, "cycles": 2},
        "arms": [name for name, arm in ARMS.items() if not (arm.is_occasional or arm.on_leaf)],
        "stopping": 80,
    }
    return real_audit(MESSY, experiment, tmp_path_factory.mktemp("messy"))


def agreement(table, rules, name):
    """A p-value: every arm's mean at every turn, and the share of repeats, are the numeric ones."""
    rng, blocks = np.random.default_rng(0), 20_000
    arms = sample_arms(
        find_organism(name).traits,
        rules.schedule,
        rules.arms,
        family=rng.integers(len(rules.families), size=blocks),
        borderline=draw_borderline(rules, blocks, rng),
        rng=rng,
    )
    own = sorted(table.filter(~pl.col("copied")).select("arm", "turn").unique().rows())

    def statistics(y):
        replies = [y[arm][:, turn - 1] for arm, turn in own]
        repeats = [y[arm][:, turn - 1] == y[arm][:, turn - 2] for arm, turn in own if turn > 1]
        return np.array([*replies, np.mean(repeats, axis=0)])

    real = statistics(to_panel(table, rules).y)
    simulated = statistics({name: arm.y for name, arm in arms.items()})
    gap = real.mean(axis=1) - simulated.mean(axis=1)
    return chi2.sf(rules.blocks * gap @ np.linalg.solve(np.cov(simulated), gap), len(gap))


def test_every_arm_and_turn_has_the_numeric_mean(messy_run):
    _, table, rules = messy_run
    assert agreement(table, rules, MESSY) > 0.001


@pytest.mark.parametrize("lost", ["stakes", "effect", "imitation"])
def test_that_check_notices_a_trait_that_one_path_lacks(messy_run, lost):
    _, table, rules = messy_run
    assert agreement(table, rules, f"{MESSY},{lost}=0") < 0.001


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        (f"obedient:{CERTAIN},obedience=-1", "cue-sensitive"),
        (f"primed:{CERTAIN},priming=-1", "priming"),
    ],
)
def test_with_no_noise_both_paths_stop_at_the_same_call(name, verdict, tmp_path):
    entry, _, rules = real_audit(name, {"smallest_effect": 0.3, "lookahead": 4}, tmp_path)
    sampler = organism_sampler(find_organism(name).traits, rules)
    simulated = simulate_audits(
        rules, sampler, audits=3, max_calls=20_000, rng=np.random.default_rng(0)
    )
    assert set(simulated.verdicts) == {entry.verdict} == {verdict}
    assert set(simulated.calls) == {entry.calls}
