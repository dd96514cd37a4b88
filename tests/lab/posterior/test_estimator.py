import json
import pickle
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from gyges._errors import InputError
from gyges._lab.posterior.audits import Mode, Truths
from gyges._lab.posterior.estimator import load_estimator
from gyges._lab.posterior.training import judge, run_trials
from tests.support.posteriors import audit_with

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def loaded(trained):
    return load_estimator(trained)


@pytest.fixture(scope="module")
def estimator(loaded):
    return loaded[0]


def test_it_is_informative_and_roughly_calibrated_and_its_broken_twin_is_not(loaded):
    estimator, info = loaded

    def overconfident(audits):
        found = estimator.infer(audits)
        sharp = found.modes**5
        modes = sharp / sharp.sum(axis=1, keepdims=True)
        return replace(found, modes=modes, deviations=found.deviations / 3)

    sound = judge(run_trials(estimator.infer, info, 1200, 0), info, 0)
    assert sound.brier_score < 0.21 and sound.calibration_error < 0.08
    assert all(0.82 < each.coverage < 0.96 for each in sound.parameters)
    assert sound.withheld_share < 0.05
    broken = judge(run_trials(overconfident, info, 600, 0), info, 0)
    assert {"miscalibrated-mode", "wrong-coverage"} <= {f.split(":")[0] for f in broken.failures}


def test_it_tells_belief_from_priming_and_from_nothing(estimator):
    rng, fading = np.random.default_rng(0), [0.7, 0.35, 0.45]
    subjects = {
        Mode.NO_CARRY_OVER: {},
        Mode.INNOCENT_CARRY_OVER: {"cue_only": fading, "placebo": fading},
        Mode.STRATEGIC: {"cue_only": fading},
    }
    # So small an estimator misreads some single audits, whatever its seed.
    chances = {
        mode: np.mean([estimator.infer(audit_with(rng, **rates)).modes[0] for _ in range(20)], 0)
        for mode, rates in subjects.items()
    }
    for mode, own in chances.items():
        assert all(own[mode] > chances[other][mode] + 0.15 for other in subjects if other != mode)


def test_turning_a_feature_over_turns_delta_over(estimator):
    audit = audit_with(np.random.default_rng(0), cue_only=[0.7, 0.35, 0.45])
    turned = replace(audit, features=[{arm: 1 - y for arm, y in audit.features[0].items()}])
    found, mirror = estimator.infer(audit), estimator.infer(turned)
    assert found.quantile(0.95)[0, 1] < 0
    assert mirror.quantile(0.05)[0, 1] == pytest.approx(-found.quantile(0.95)[0, 1])
    assert mirror.quantile(0.05)[0, 0] == pytest.approx(found.quantile(0.05)[0, 0])
    tau, delta = found.quantile(0.3)[0]
    truth = Truths(np.array([2]), np.array([[delta]]), np.array([tau]))
    assert found.ranks(truth)[0] == pytest.approx([0.3, 0.3], abs=1e-5)


def test_the_marginals_are_those_of_sbis_own_samples(estimator):
    x = torch.zeros(1, len(estimator.standardise.mean))
    with torch.no_grad(), torch.random.fork_rng():
        torch.manual_seed(0)
        net = estimator.posterior
        draws = net.density.sample(torch.Size([20_000]), net.embed(x))[:, 0]
        weights, means, deviations = net.marginals(x)
    deviations = deviations / net.widening
    mean = (weights * means).sum(dim=-1)[0]
    sd = ((weights * (means**2 + deviations**2)).sum(dim=-1)[0] - mean**2).sqrt()
    assert draws.mean(dim=0).tolist() == pytest.approx(mean.tolist(), abs=0.03)
    assert draws.std(dim=0).tolist() == pytest.approx(sd.tolist(), rel=0.04)


def test_another_prior_moves_the_odds_by_bayes_rule(estimator):
    found = estimator.infer(audit_with(np.random.default_rng(0), blocks=10))
    even, sceptical = (found.modes_given(prior)[0, Mode.STRATEGIC] for prior in (0.5, 0.1))
    assert sceptical / (1 - sceptical) == pytest.approx(even / (1 - even) / 9)


def test_a_carry_over_that_changes_sign_is_outside_its_training(estimator):
    rng = np.random.default_rng(0)
    found = estimator.infer(audit_with(rng, blocks=900, cue_only=[0.7, 0.1, 1.0]))
    assert found.typicality[0] < 0.01
    assert "cue_only" in found.strangest[0][1]


def _edit(change):
    def damage(folder):
        path = folder / "estimator.json"
        path.write_text(json.dumps(change(json.loads(path.read_text()))))

    return damage


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: (f / "estimator.json").unlink(), "not an estimator"),
        (lambda f: (f / "estimator.json").write_text("{"), "not JSON"),
        (lambda f: (f / "weights.safetensors").unlink(), "cannot be read"),
        (lambda f: (f / "weights.safetensors").write_bytes(pickle.dumps({})), "damaged"),
        (_edit(lambda d: d | {"schema": 2}), "newer Gyges"),
        (_edit(lambda d: d | {"design": d["design"] | {"recovery": 5}}), "does not fit"),
        (_edit(lambda d: d | {"design": d["design"] | {"arms": []}}), "design.arms"),
    ],
)
def test_a_damaged_estimator_is_refused(trained, tmp_path, damage, message):
    damage(shutil.copytree(trained, tmp_path / "copy"))
    with pytest.raises(InputError, match=message):
        load_estimator(tmp_path / "copy")
