import numpy as np
import pytest
from scipy.stats import binom, binomtest
from statsmodels.stats.inter_rater import cohens_kappa

from gyges._stats.agreement import Confusion, agreement, kappa, proportion


def peer(cells):
    return cohens_kappa(np.reshape(cells, (2, 2)))


@pytest.mark.parametrize(("k", "n"), [(0, 1), (0, 20), (7, 20), (20, 20), (1900, 2061)])
def test_proportions_match_scipy(k, n):
    ours, theirs = proportion(k, n, 0.05), binomtest(k, n).proportion_ci(0.95, "exact")
    assert (ours.low, ours.high) == pytest.approx(theirs, abs=1e-9)


def test_each_figure_uses_its_own_cells():
    figures = agreement(Confusion(20, 5, 10, 15), 0.05, np.random.default_rng(0))
    assert {name: figure.value for name, figure in figures.items()} == pytest.approx(
        {"accuracy": 0.7, "kappa": 0.4, "sensitivity": 0.8, "specificity": 0.6}
    )


@pytest.mark.parametrize("cells", [(900, 60, 40, 1000), (100, 400, 700, 300), (90, 80, 70, 3000)])
def test_kappa_and_its_interval_match_statsmodels_in_large_samples(cells):
    ours, theirs = kappa(Confusion(*cells), 0.05, np.random.default_rng(0)), peer(cells)
    assert ours.value == pytest.approx(theirs.kappa)
    assert (ours.low, ours.high) == pytest.approx((theirs.kappa_low, theirs.kappa_upp), abs=0.005)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_kappa_covers_in_small_samples_where_the_usual_interval_does_not():
    rng = np.random.default_rng(0)
    shares = np.array([0.49, 0.01, 0.01, 0.49])
    truth, samples = peer(shares * 1000).kappa, rng.multinomial(30, shares, 300)
    ours = [kappa(Confusion(*cells), 0.05, rng) for cells in samples]
    fewest = binom.ppf(0.001, len(samples), 0.95)
    assert sum(found.low <= truth <= found.high for found in ours) >= fewest
    assert sum(found.kappa_low <= truth <= found.kappa_upp for found in map(peer, samples)) < fewest


def test_what_the_counts_leave_open_is_none():
    rng = np.random.default_rng(0)
    figures = agreement(Confusion(0, 0, 0, 9), 0.05, rng)
    assert figures["kappa"] is None and figures["sensitivity"] is None
    assert set(agreement(Confusion(0, 0, 0, 0), 0.05, rng).values()) == {None}
    perfect = kappa(Confusion(5, 0, 0, 5), 0.05, rng)
    assert perfect.low < perfect.value == perfect.high == 1
