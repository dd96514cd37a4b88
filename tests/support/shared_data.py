"""Public data sets, which are kept beside the repository and not in it."""

from pathlib import Path

import pytest

_DATA = Path(__file__).parents[2].parent / "shared" / "data"


def shared_data(name):
    if not (_DATA / name).exists():
        pytest.skip(f"../shared/data/{name} is absent")
    return _DATA / name
