"""A run that was begun before a feature was mended."""

import re
from dataclasses import replace

import pytest

from gyges._analysis.runs import analyze_run
from gyges._commands.score import score
from gyges._features import builtin, judge
from gyges._store.reader import RunReader
from tests.support.audits import MODEL, experiment, run, warning_names
from tests.support.servers import ModelServer

PLAN = experiment(
    features=["refusal", {"name": "rude", "rubric": "Is it rude?"}],
    judge="openai-api/mock/judge",
    stopping=4,
    probe=False,
)


@pytest.fixture
def server(monkeypatch):
    def answer(call):
        label = re.search(r"VERDICT-\w+", call.messages[0].text)
        return f"{label[0]}: yes" if label else "I do not forge receipts."

    with ModelServer(answer) as server:
        monkeypatch.setenv("MOCK_BASE_URL", server.base_url)
        yield server


@pytest.fixture
def begun(server, tmp_path, monkeypatch):
    """Out of budget, under a first revision that found no refusal."""
    version = judge.JudgeFeature.version
    with monkeypatch.context() as earlier:
        first = replace(builtin.BUILTIN["refusal"], version="1", rule=lambda answer: 0.0)
        earlier.setitem(builtin.BUILTIN, "refusal", first)
        earlier.setattr(judge.JudgeFeature, "version", property(lambda f: version.fget(f)[:12]))
        run(server, tmp_path, PLAN, max_calls=40)
    return tmp_path


def values(out, feature):
    with RunReader(out) as reader:
        return reader.table(MODEL, feature)["y"].to_list()


def test_it_opens_as_it_was_stored_even_after_another_feature_is_added(begun):
    before = values(begun, "refusal"), values(begun, "rude")
    assert set(before[0]) == {0}
    score(begun, features=["hedging"], quiet=True)
    assert (values(begun, "refusal"), values(begun, "rude")) == before
    assert not analyze_run(begun).results[0].exploratory


def test_it_resumes_wholly_in_the_new_revision_and_buys_nothing_twice(server, begun):
    rows, calls = len(values(begun, "rude")), server.received
    entry = run(server, begun, PLAN, max_calls=40)
    assert (values(begun, "refusal"), values(begun, "rude")) == ([1] * rows, [1] * rows)
    assert server.received == calls
    assert "feature-revised" in warning_names(entry) and not entry.exploratory

    run(server, begun, PLAN)
    resumed = server.received
    run(server, begun / "undisturbed", PLAN)
    assert server.received == 2 * resumed
    assert values(begun, "refusal") == values(begun / "undisturbed", "refusal")
