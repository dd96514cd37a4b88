import os

import pytest

from tests.support.browser import CHROMIUM, chromium
from tests.support.reports import FAN, MODELS, audit_with_markup


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """Tests read this folder, and copy it before they change anything."""
    return audit_with_markup(tmp_path_factory.mktemp("report") / "run")


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright is open, its event loop is the running one."""
    if CHROMIUM is None:
        if os.environ.get("CI"):
            pytest.fail("CI needs `chromium` on the PATH.")
        pytest.skip("`chromium` is not on the PATH.")
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="session")
def fan_run(tmp_path_factory):
    return audit_with_markup(
        tmp_path_factory.mktemp("fan") / "run", FAN, MODELS[:1], max_calls=8000
    )
