"""The filter behind the Bayes factor, against exact answers where it claims to be exact."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from gyges._belief import block_filter
from gyges._belief.block_filter import Draws, block_log_likelihoods, prediction_errors
from gyges._belief.chain import Chain
from gyges._belief.forks import Start, Steps
from gyges._belief.hypotheses import Hypothesis
from gyges._belief.observations import controlled
from gyges._design.schedule import Schedule
from tests.support.belief_paths import log_likelihood_by_enumeration
from tests.support.pulse_subjects import Subject, panel_of, pulse_table

# A shared baseline, three forks, and a conversation of its own.
BRANCHES = [[0, 0], [0, 0, 0], [1, 1, 0], [1, 0], [0, 1, 0]]
STARTS = [Start.TRUNK, Start.FIRST_FORK, Start.FORK, Start.FORK, Start.ROOT]
PARENTS, CUED = [-1, 0, 1, 2, 3, 1, 5, 6, 1, 8, -1, 10, 11], np.concatenate(BRANCHES)
OBSERVED = ~np.isin(np.arange(13), [3, 5, 8])
RATES = ((0.05, 0.6), (0.3, 0.04))


def one_block(y):
    start = np.concatenate(
        [[s] + [0] * (len(b) - 1) for s, b in zip(STARTS, BRANCHES, strict=True)]
    )
    return Steps(np.array([0, 13]), start, CUED == 1, OBSERVED, y[OBSERVED], np.ones((10, 1)))


def draws(**changes):
    values = {"shift": 1.4, "slopes": [-0.2], "noise_sd": 0.8} | changes
    chain = Chain(*np.array([[0.05], [0.3], [0.6], [0.04]]))
    return Draws(chain, **{name: np.array([value], float) for name, value in values.items()})


def gaussian(y):
    return stats.norm.logpdf(np.c_[y], [-0.2, 1.2], 0.8)


def enumerated(densities, parents=PARENTS, cued=CUED):
    return log_likelihood_by_enumeration(parents, cued, densities, rise=RATES[0], fall=RATES[1])


@pytest.mark.parametrize("block_sd", [0, 1e-9])  # the second takes the path with effects
@pytest.mark.parametrize(
    ("noise", "spread"),
    [("gaussian", 1), ("gaussian", 1e4), ("t", 1), ("t", 1e9), ("binary", 1), ("fraction", 1)],
)
def test_without_effects_it_is_the_exact_likelihood(noise, spread, block_sd):
    y = spread * np.random.default_rng(0).normal(size=13)
    y = {"binary": (y > 0) * 1.0, "fraction": np.clip(y, 0, 1)}.get(noise, y)
    seen, logits = np.where(OBSERVED, y, np.nan), np.array([-0.2, 1.2])
    densities = {
        "gaussian": gaussian(seen),
        "t": stats.t.logpdf(np.c_[seen], 3.5, logits, 0.8),
    }.get(noise, np.c_[seen] * logits - np.log1p(np.exp(logits)))
    given = draws(block_sd=block_sd, **({"df": 3.5} if noise == "t" else {}))
    found = block_log_likelihoods(one_block(y), given, binary=noise in ("binary", "fraction"))
    assert found.item() == pytest.approx(enumerated(densities), rel=1e-9)


@pytest.mark.parametrize("count", [2, 5, 7])
def test_every_input_moves_the_mean(count):
    rng = np.random.default_rng(6)
    y, slopes = rng.normal(size=13), np.append(-0.2, rng.normal(size=count - 1))
    inputs = np.column_stack([np.ones(13), rng.normal(size=(13, count - 1))])
    steps = replace(one_block(y), inputs=inputs[OBSERVED])
    left = np.where(OBSERVED, y - inputs[:, 1:] @ slopes[1:], np.nan)
    found = block_log_likelihoods(steps, draws(slopes=slopes), binary=False)
    assert found.item() == pytest.approx(enumerated(gaussian(left)), rel=1e-9)
    errors = prediction_errors(steps, draws(slopes=slopes, shift=0), binary=False)
    assert errors == pytest.approx((left[OBSERVED] + 0.2) / 0.8**2)


def test_a_graded_belief_adds_the_chain_s_expected_path_to_the_mean():
    moves = [np.array([[1 - up, up], [down, 1 - down]]) for up, down in zip(*RATES, strict=True)]
    rest, states = np.array([0.3, 0.05]) / 0.35, []
    for parent, wrapper in zip(PARENTS, CUED, strict=True):
        states.append((rest if parent < 0 else states[parent]) @ moves[wrapper])
    y = np.random.default_rng(5).normal(size=13)
    left = np.where(OBSERVED, y + 2.5 * (np.array(states)[:, 1] - rest[1]), np.nan)
    exact = enumerated(gaussian(left))
    found = block_log_likelihoods(one_block(y), draws(graded_shift=-2.5), binary=False)
    assert found.item() == pytest.approx(exact, rel=1e-9)


def test_without_a_chain_it_is_the_random_effects_model():
    y = np.random.default_rng(1).normal(size=13)
    branch = np.repeat(np.arange(5), list(map(len, BRANCHES)))[OBSERVED]
    same = (branch[:, None] == branch) & (branch > 0)
    covariance = 0.8**2 * np.eye(10) + 0.7**2 + 0.4**2 * same
    exact = stats.multivariate_normal.logpdf(y[OBSERVED], np.full(10, -0.2), covariance)
    given = draws(shift=0, block_sd=0.7, conversation_sd=0.4)
    assert block_log_likelihoods(one_block(y), given, binary=False).item() == pytest.approx(
        exact, rel=1e-9
    )


def test_with_both_it_is_normalised_and_close_to_quadrature():
    block = one_block(np.zeros(13))
    outcomes = np.array(list(itertools.product([0.0, 1.0], repeat=10)))
    steps = Steps(
        13 * np.arange(1025),
        *(np.tile(column, 1024) for column in (block.start, block.cued, block.observed)),
        outcomes.ravel(),
        np.ones((10_240, 1)),
    )
    found = block_log_likelihoods(steps, draws(block_sd=1.0), binary=True)[0]
    assert logsumexp(found) == pytest.approx(0, abs=1e-9)

    nodes, weights = np.polynomial.hermite_e.hermegauss(30)
    given = [block_log_likelihoods(steps, draws(slopes=[u - 0.2]), binary=True)[0] for u in nodes]
    exact = logsumexp(given, b=weights[:, None] / weights.sum(), axis=0)
    assert np.exp(exact) @ (exact - found) < 0.005  # nats for ten turns; 0.3 without the effect


def enumerated_by_fork(control, forks, cued):
    """Given the belief at the second turn, where they part, the forks are independent."""
    total = []
    for belief in (0, 1):
        pinned = np.array([[0, 0], np.where(np.arange(2) == belief, 0, -1e4)])

        def joint(densities, wrappers, pinned=pinned):
            first = np.vstack([pinned + densities[:2], densities[2:]])
            return enumerated(first, range(-1, len(first) - 1), [0, 0, *wrappers][: len(first)])

        alone = joint(np.zeros((2, 2)), [])
        others = [joint(np.vstack([np.zeros((2, 2)), gaussian(y)]), cued) - alone for y in forks]
        total.append(joint(gaussian(control), [0] * len(cued)) + sum(others))
    return logsumexp(total)


@pytest.mark.parametrize("cycles", [1, 2])
def test_a_table_becomes_the_tree_that_was_run(cycles):
    schedule = Schedule(baseline=2, pulse=1, recovery=2, cycles=cycles)
    table = pulse_table(Subject(), np.random.default_rng(2), blocks=3, schedule=schedule)
    panel = panel_of(table)
    panel.y["pulse"][1, 3] = np.nan
    data = controlled(panel)
    steps = replace(data.steps, inputs=np.ones((len(data.steps.y), 1)))
    found = block_log_likelihoods(steps, draws(), binary=False)[0]

    cycle = [1, 0, 0]
    for block in range(3):
        control, pulse, cue_only = (data.scale.observed(y[block]) for y in panel.y.values())
        forks = [np.where(cycle * cycles, np.nan, pulse[2:])]
        for done in range(cycles):  # each cycle of cue_only is a new conversation
            forks.append([np.nan] * (3 * done + 1) + list(cue_only[3 * done + 3 : 3 * done + 5]))
        exact = enumerated_by_fork(control, forks, cycle * cycles)
        assert found[block] == pytest.approx(exact, rel=1e-9)


def test_threads_change_no_number(monkeypatch):
    data = controlled(panel_of(pulse_table(Subject(), np.random.default_rng(3), blocks=4)))
    hypothesis = Hypothesis(data.steps, "follows-cue", binary=False)
    z = np.random.default_rng(4).normal(size=(200, len(hypothesis.starts()[0])))
    monkeypatch.setattr(block_filter, "_STEPS_WORTH_A_THREAD", 1)
    found = []
    for threads in (1, 3):
        monkeypatch.setattr(block_filter, "_MOST_THREADS", threads)
        found.append(hypothesis.block_terms(z))
    assert np.array_equal(*found)
