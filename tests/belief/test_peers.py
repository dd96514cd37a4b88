"""The filter against dynamax, on a conversation too long to enumerate."""

import numpy as np
import pytest
from scipy import stats

from gyges._belief.block_filter import Draws, block_log_likelihoods
from gyges._belief.chain import Chain
from gyges._belief.forks import Steps


@pytest.mark.slow
def test_dynamax_agrees_when_transitions_follow_the_cue():
    import jax
    from dynamax.hidden_markov_model import hmm_filter

    cued = np.tile([0, 0, 0, 1, 1, 0, 0, 0], 500)
    y = np.random.default_rng(1).normal(size=len(cued))
    y[::97] += 25
    moves = np.array([[[0.98, 0.02], [0.23, 0.77]], [[0.3, 0.7], [0.02, 0.98]]])[cued[1:]]
    with jax.enable_x64():
        given = (np.array([0.92, 0.08]), moves, stats.norm.logpdf(y[:, None], [0.5, -0.5], 0.9))
        expected = float(hmm_filter(*map(jax.numpy.asarray, given)).marginal_loglik)
    chain = Chain(*np.array([[0.02], [0.23], [0.7], [0.02]]))
    draws = Draws(chain, shift=-np.ones(1), slopes=np.full((1, 1), 0.5), noise_sd=np.full(1, 0.9))
    found = block_log_likelihoods(Steps.apart(y[None], cued == 1), draws, binary=False)
    assert found.item() == pytest.approx(expected, rel=1e-9)
