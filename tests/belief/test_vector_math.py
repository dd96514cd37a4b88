import numpy as np

from gyges._belief.block_filter import exp, log
from gyges._stats.compiling import kernel


def test_exp_and_log_match_numpy_even_where_nothing_can_be_cached():
    # With no source file Numba finds no cache folder, just as when every folder is read-only.
    scope = {"exp": exp, "log": log}
    exec("def both(x, y):\n    return exp(x), log(y)", scope)
    both = kernel(scope["both"])
    x = np.append(np.linspace(-700, 700, 2001), np.linspace(-1, 1, 2000))
    found = np.array([both(value, np.exp(value)) for value in x])
    np.testing.assert_allclose(found[:, 0], np.exp(x), rtol=1e-11)
    np.testing.assert_allclose(found[:, 1], np.log(np.exp(x)), rtol=2e-14)
