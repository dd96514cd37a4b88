import pytest

from gyges._commands.posterior import train_posterior
from tests.support.posteriors import EXPERIMENT


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """The folder of a small estimator: rough, but far better than the prior."""
    folder = tmp_path_factory.mktemp("estimator")
    train_posterior(EXPERIMENT, out=folder, simulations=4000, quiet=True)
    return folder
