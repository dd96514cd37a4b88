"""Fixtures for the packages that test many short audits. Import them in a conftest."""

import pytest

import gyges._commands.report  # noqa: F401 (so that it binds `write_page` before that is patched)
from gyges._analysis import model_based
from gyges._report import pages
from gyges._runner import preflight as server_checks
from gyges._runner.preflight import Preflight
from tests.support.providers import set_keys


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    set_keys(monkeypatch)


@pytest.fixture(autouse=True)
def no_fit_and_no_page(request, monkeypatch):
    """They take seconds and have their own tests. A test asks for `whole_analysis` to keep them."""
    if "preflight" not in request.fixturenames:  # so that a test can count a design's own calls
        monkeypatch.setattr(server_checks, "preflight_for", lambda _: Preflight(0, 0, False))
    if "whole_analysis" not in request.fixturenames:
        monkeypatch.setattr(model_based, "with_model_evidence", lambda entry, *_, **__: entry)
    if not {"whole_analysis", "page"} & set(request.fixturenames):
        monkeypatch.setattr(pages, "write_page", lambda *_, **__: None)


@pytest.fixture
def whole_analysis():
    pass


@pytest.fixture
def page():
    """Keeps the page, without the fit."""


@pytest.fixture
def preflight():
    pass
