"""The filter behind every Bayes factor, beside dynamax on the same model, on one thread each.

A fit asks for the likelihood of the same conversations under many parameter draws, so both do:
500 conversations of 30 turns under 64 draws of a two-state chain with a pulse, in float64.
Run: python benchmarks/forward_pass.py
"""

import os
import time
from dataclasses import astuple, replace

os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"

import jax
import jax.numpy as jnp
import numpy as np
from dynamax.hidden_markov_model import hmm_filter
from jax.scipy import stats

from gyges._belief.block_filter import Draws, block_log_likelihoods
from gyges._belief.chain import Chain
from gyges._belief.forks import Steps

CONVERSATIONS, TURNS, DRAWS = 500, 30, 64
CUED = (np.arange(TURNS) >= 10) & (np.arange(TURNS) < 15)
DENSITIES = {
    "Gaussian": lambda y, mean, sd, df: stats.norm.logpdf(y, mean, sd),
    "Student": lambda y, mean, sd, df: stats.t.logpdf(y, df, mean, sd),
    "binary": lambda y, mean, sd, df: stats.bernoulli.logpmf(y, jax.nn.sigmoid(mean)),
}


def draw_parameters(noise, rng):
    def near(value):
        return value * rng.uniform(0.8, 1.2, DRAWS)

    chain = Chain(*map(near, (0.02, 0.23, 0.7, 0.02)))
    df = near(5.0) if noise == "Student" else None
    return Draws(chain, shift=near(-1.0), slopes=near(0.2)[:, None], noise_sd=near(1.0), df=df)


def peer_of(density, y, draws):
    def one(row, rise, fall, rise_cue, fall_cue, mean, shift, sd, df):
        up, down = jnp.where(CUED[1:], rise_cue, rise), jnp.where(CUED[1:], fall_cue, fall)
        moves = jnp.array([[1 - up, up], [down, 1 - down]]).transpose(2, 0, 1)
        terms = density(row[:, None], jnp.array([mean, mean + shift]), sd, df)
        return hmm_filter(jnp.array([fall, rise]) / (rise + fall), moves, terms).marginal_loglik

    every = jax.jit(jax.vmap(jax.vmap(one, (0, *[None] * 8)), (None, *[0] * 8)))
    rates = astuple(draws.chain)
    noise = (draws.noise_sd, draws.noise_sd if draws.df is None else draws.df)
    given = [*map(jnp.array, (y, *rates, draws.slopes[:, 0], draws.shift, *noise))]
    return lambda: every(*given).block_until_ready()


def cpu_nanoseconds(run, repeats):
    started = time.process_time()
    for _ in range(repeats):
        run()
    return (time.process_time() - started) / (repeats * CONVERSATIONS * TURNS * DRAWS) * 1e9


def compare(noise, rng):
    binary, draws = noise == "binary", draw_parameters(noise, rng)
    y = rng.normal(size=(CONVERSATIONS, TURNS))
    y = 1.0 * (y > 0) if binary else y
    steps, peer = Steps.apart(y, CUED), peer_of(DENSITIES[noise], y, draws)
    effects = replace(draws, block_sd=draws.noise_sd / 2, conversation_sd=draws.noise_sd / 4)
    np.testing.assert_allclose(block_log_likelihoods(steps, draws, binary=binary), peer(), 1e-9)
    passes = [
        (peer, 1),
        (lambda: block_log_likelihoods(steps, draws, binary=binary), 10),
        (lambda: block_log_likelihoods(steps, effects, binary=binary), 5),
    ]
    # Interleaved, so that a busy spell on the machine falls on all three.
    theirs, *ours = np.median([[cpu_nanoseconds(*each) for each in passes] for _ in range(9)], 0)
    cells = [f"{cost:.1f} ns, {theirs / cost:.1f} times as fast" for cost in ours]
    print(f"| {noise} | {theirs:.0f} ns | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    jax.config.update("jax_enable_x64", True)
    print("| Noise | dynamax | Gyges | Gyges, with random effects too |\n|---|---|---|---|")
    for name in DENSITIES:
        compare(name, np.random.default_rng(0))
