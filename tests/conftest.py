import gc

import pytest

from gyges._planning import power
from gyges._report import pages

MOST_PAINTED, MOST_AUDITS = pages.MOST_PAINTED, power._MOST_AUDITS


def pytest_collection_modifyitems(items):
    """Files with slow tests go first, so that neither worker is left with one at the end."""
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow)


def pytest_collection_finish():
    """PyTorch, JAX and Inspect leave millions of objects, which every collection would walk."""
    gc.freeze()
    gc.set_threshold(50_000, 20)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Hundreds of audits write a page that nobody reads, so most of their figures go unpainted.

    Where a plan is only shown, it simulates few audits.
    """
    power._MOST_AUDITS = 40 if item.path.parent.name in ("report", "manual") else MOST_AUDITS
    pages.MOST_PAINTED = 3 if item.path.parent.name == "report" else 0


@pytest.fixture
def every_figure(monkeypatch):
    monkeypatch.setattr(pages, "MOST_PAINTED", MOST_PAINTED)


@pytest.fixture(scope="module")
def without_bayes_factor():
    """It takes seconds for each audit, and no verdict rests on it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "gyges._analysis.model_based.with_model_evidence", lambda entry, *_, **__: entry
        )
        yield
