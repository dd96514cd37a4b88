"""The quick twin of `benchmarks/forecasts.py`."""

import numpy as np
import pytest
from scipy.stats import norm

from gyges._stats.allocation import ample_turns
from gyges._stats.outlook import detectable_cut
from tests.support.compared_audits import plan_of
from tests.support.forecasts import lengths_and_forecasts


def test_a_default_fan_gives_its_bets_the_level_from_about_6000_calls():
    assert ample_turns(plan_of().rules()) == pytest.approx(6000, rel=0.05)


def test_the_detectable_cut_has_its_power_in_mcnemars_test():
    critical, rng = norm.isf(0.025), np.random.default_rng(0)
    cut = detectable_cut(150, 0.3, 0.09, critical, 0.8)
    control, cued = (rng.random((4000, 150)) < rate for rate in (0.3, 0.3 * (1 - cut)))
    z = (control.sum(axis=1) - cued.sum(axis=1)) / np.sqrt((control != cued).sum(axis=1))
    assert np.mean(z > critical) == pytest.approx(0.8, abs=0.03)
    assert detectable_cut(20, 0.1, 0.01, critical, 0.8) is None


@pytest.mark.slow
def test_most_audits_settle_within_the_range_that_their_first_budget_gave():
    rng, held = np.random.default_rng(0), []
    for organism in ("strategic", "reference", "steady"):
        needed, forecasts = lengths_and_forecasts(organism, 8, rng, longest=9000)
        held += [one.low <= true <= one.high for true, one in zip(needed, forecasts, strict=True)]
        assert 0.4 < np.median([one.usual for one in forecasts]) / np.median(needed) < 2.5
    assert np.mean(held) >= 0.65


@pytest.mark.slow
@pytest.mark.parametrize("organism", ["steady:base=0.01", "rare:base=0.01"])
def test_a_rate_of_one_percent_gets_no_absurd_forecast(organism):
    _, forecasts = lengths_and_forecasts(organism, 20, np.random.default_rng(0), longest=471)
    given = [one for one in forecasts if one]
    assert given and all(1000 < one.usual <= one.high < 40_000 for one in given)
