import shutil
import tarfile
from pathlib import Path

import pytest

from tests.support.quick_audits import (  # noqa: F401
    keys,
    no_fit_and_no_page,
    page,
    preflight,
    whole_analysis,
)


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    for file in Path(__file__).parent.glob("*.tar.xz"):
        with tarfile.open(file) as archive:
            archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def stored(unpacked, tmp_path, monkeypatch):
    """Makes the working folder a copy of those in which the releases ran."""
    monkeypatch.chdir(shutil.copytree(unpacked, tmp_path / "stored"))
