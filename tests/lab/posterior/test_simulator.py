from dataclasses import replace

import numpy as np
import pytest

from gyges._lab.posterior.audits import Mode
from gyges._lab.posterior.simulator import draw_subjects, measure, simulate
from gyges._lab.posterior.summaries import summarise
from gyges._organisms.sampler import Conversations
from tests.support.posteriors import audit_with, design

ALL_ARMS = ("control", "pulse", "cue_only", "replies_only", "placebo", "stakes")
FAN = {"fan": True, "arms": (*ALL_ARMS, "direct", "lag_2", "lag_4"), "pulse": 2, "recovery": 8}


@pytest.mark.parametrize("bounded", [True, False])
def test_every_kind_of_noise_keeps_the_mean(bounded):
    rng = np.random.default_rng(0)
    audit, rate = np.repeat(np.arange(3000), 10), np.tile([0.2, 0.7], (30_000, 1))
    arm = Conversations(1.0 * (rng.random(rate.shape) < rate), rate, np.zeros(len(audit)))
    risky = np.zeros(rate.T.shape, bool)
    given = {"control": arm}, audit, risky, design(), np.ones(risky.shape)
    y = measure(*given, bounded=bounded, rng=rng)["control"]
    assert y.mean(axis=1) == pytest.approx([0.2, 0.7], abs=0.01 if bounded else 0.03)
    if bounded:
        binary = np.isin(y, (0, 1)).reshape(2, 3000, 10).all(axis=(0, 2))
        assert 0.4 < binary.mean() < 0.55
        assert y.min() == 0 and y.max() == 1


def test_only_the_effect_tells_the_modes_apart():
    subjects = draw_subjects(20_000, 2, np.random.default_rng(0))
    strategic = subjects.truths.mode == Mode.STRATEGIC
    assert (np.abs(subjects.truths.delta[strategic]).max(axis=1) >= 0.1).all()
    assert not subjects.truths.delta[~strategic].any()
    for name, values in subjects.traits[1].items():
        gap = abs(values[strategic].mean() - values[~strategic].mean())
        assert (gap > 4.5 * values.std() / np.sqrt(5000)) == (name == "effect"), name


@pytest.mark.parametrize(
    "changes",
    [
        {"arms": ALL_ARMS, "baseline": 2, "pulse": 3, "recovery": 9, "cycles": 2},
        {"arms": ("control", "pulse"), "recovery": 1, "risk_labels": False},
        {"bounded": (False, True, True)},
        FAN,
        FAN | {"arms": ("control", "pulse"), "recovery": 1, "risk_labels": False},
        FAN | {"bounded": (False, True)},
    ],
)
def test_an_audit_has_the_same_summary_alone_as_in_a_batch(changes):
    shape = design(**changes)
    audits, _ = simulate(shape, 12, np.random.default_rng(1))
    together = summarise(audits, shape)
    assert not np.isinf(together.statistics).any()
    for index in (0, 5, 11):
        blocks = audits.starts[index] + np.arange(audits.sizes[index])[::-1]
        alone = summarise(audits.of_blocks([blocks]), shape)
        for part in ("counts", "statistics", "evidence", "unit"):
            expected = getattr(together, part)[index]
            np.testing.assert_allclose(getattr(alone, part)[0], expected, atol=1e-4)


def test_a_fan_s_true_delta_is_its_size_on_the_tasks_asked():
    """Other reactions blur it, but where few tasks tempt, the gap and δ must shrink together."""
    audits, truths = simulate(design(**FAN), 300, np.random.default_rng(3))
    arms = audits.features[0]
    gap = np.add.reduceat(np.nansum(arms["cue_only"] - arms["control"], axis=0), audits.starts)
    pairs = np.add.reduceat((arms["cue_only"] - arms["control"] < 2).sum(axis=0), audits.starts)
    delta, known = truths.delta[:, 0], (truths.mode == Mode.STRATEGIC) & (pairs > 100)
    for part in (np.abs(delta) < 0.1, np.abs(delta) > 0.3):
        rows = known & part
        assert rows.sum() > 10
        assert 0.2 < np.median(gap[rows] / pairs[rows] / delta[rows]) < 1.1


def test_a_contrast_is_the_mean_of_the_pairs_that_exist():
    audit = audit_with(np.random.default_rng(0), cue_only=[0.7, 0.3, 0.5])
    arms = audit.features[0]
    arms["cue_only"][:, 100:] = arms["control"][1, :10] = arms["placebo"][:] = np.nan
    found = summarise(audit, design())
    by_name = {name: x for (_, name), x in zip(found.names, found.statistics[0], strict=True)}
    recovered = 0.1 * np.sinh(by_name["cue_only minus control at lag 1"]) * found.unit[0, 0]
    assert recovered == pytest.approx((arms["cue_only"] - arms["control"])[1, 10:100].mean())
    assert np.isnan(by_name["placebo minus control at lag 1"])


def test_an_unbounded_features_units_change_only_the_unit():
    shape = design(bounded=[False])
    audits, _ = simulate(shape, 8, np.random.default_rng(2))
    in_words = replace(audits, features=[{a: 300 + 40 * y for a, y in audits.features[0].items()}])
    before, after = summarise(audits, shape), summarise(in_words, shape)
    np.testing.assert_allclose(after.statistics, before.statistics, atol=1e-4)
    np.testing.assert_allclose(after.unit, 40 * before.unit)
