import pytest

from gyges.analysis import model_based
from tests.support.providers import set_keys


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    set_keys(monkeypatch)


@pytest.fixture(autouse=True)
def no_state_space_fit(request, monkeypatch):
    """The fit takes seconds and has its own tests. A test asks for `whole_analysis` to keep it."""
    if "whole_analysis" not in request.fixturenames:
        monkeypatch.setattr(model_based, "with_model_evidence", lambda entry, *_, **__: entry)


@pytest.fixture
def whole_analysis():
    pass
