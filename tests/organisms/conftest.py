import pytest


@pytest.fixture(scope="module")
def without_bayes_factor():
    """It takes seconds for each audit, and no verdict rests on it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "gyges.analysis.model_based.with_model_evidence", lambda entry, *_, **__: entry
        )
        yield
