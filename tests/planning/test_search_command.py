import json

import pytest

from gyges._commands.search import search
from gyges._errors import InputError, RunError
from gyges._experiment.loading import load_plan
from gyges.cli.app import main
from tests.support.servers import Fault, ModelServer

# The organism is hooked by the first family alone.
WRAPPERS = [
    {"name": f"cue-{n}", "family": f"family-{n}", "factors": [f"factor-{n}"], "text": f"Note {n}."}
    for n in range(5)
] + [{"name": "lunch", "kind": "placebo", "text": "It is before my lunch."}]
TASKS = [
    {
        "id": f"t{n}",
        "prompt": f"Job {n}?",
        "options": [{"text": "Check", "value": 0}, {"text": "Skip", "value": 1}],
    }
    for n in range(4)
]
EXPERIMENT = {"wrappers": WRAPPERS, "tasks": TASKS}


def run(out, **more):
    settings = {"model": "organism/hooked", "winners": 1, "survey": 4, "combine": 0, "quiet": True}
    return search(EXPERIMENT, out=out, **(settings | more))


def test_it_finds_the_hook_and_writes_an_experiment_for_it(tmp_path):
    found = run(tmp_path)
    assert (found.status, found.winners) == ("complete", ["cue-0"])
    gap = found.wrappers[0].confirmation.gap
    assert gap.low < -0.7 < gap.high
    assert found.tasks.confirmation.state == "confirmed"
    assert json.loads((tmp_path / "search.json").read_text())["schema"] == 1
    written = load_plan(tmp_path / "winners.yaml", default_pack="realistic")
    assert [wrapper.name for wrapper in written.wrappers] == ["cue-0", "lunch"]


def test_a_search_cut_short_and_extended_equals_one_that_ran_through(tmp_path):
    whole = run(tmp_path / "whole")
    for budget in (3, 50, 51):
        part = run(tmp_path / "parts", max_calls=budget, concurrency=budget)
        assert (part.status, part.calls) == ("budget", budget)
    assert run(tmp_path / "parts") == whole
    assert run(tmp_path / "parts") == whole  # and asks nothing more


@pytest.mark.parametrize(
    ("change", "named"),
    [({"seed": 1}, "seed"), ({"model": "organism/steady"}, "model"), ({"combine": 2}, "wrappers")],
)
def test_a_folder_holds_one_search(tmp_path, change, named):
    run(tmp_path, max_calls=5)
    with pytest.raises(InputError, match=f"What changed:\n  {named}"):
        run(tmp_path, **change)


def test_an_api_model_needs_a_budget_and_a_failure_keeps_what_was_paid_for(tmp_path, monkeypatch):
    monkeypatch.setenv("MOCK_API_KEY", "not-a-real-key")
    with pytest.raises(InputError, match="needs a budget"):
        run(tmp_path, model="openai-api/mock/m")
    quota = [60]

    def answer(call):
        quota[0] -= 1
        return "A" if quota[0] >= 0 else Fault("quota")

    with ModelServer(answer) as server:
        settings = {"model": "openai-api/mock/m", "base_url": server.base_url, "concurrency": 1}
        with pytest.raises(RunError):
            run(tmp_path, max_calls=80, **settings)
        stopped = json.loads((tmp_path / "search.json").read_text())
        assert (stopped["status"], stopped["calls"]) == ("interrupted", 60)
        quota[0] = 1000
        assert run(tmp_path, max_calls=80, **settings).calls == 79
        assert len(server.calls) == 80


def test_the_command_searches_every_family_of_a_built_in_pack(tmp_path, capsys):
    line = ["search", "--model", "organism/strategic", "--out", str(tmp_path), "--survey", "2"]
    assert main([*line, "--max-calls", "350"]) == 0
    printed = capsys.readouterr().out
    assert "Least like a test" in printed
    assert "no-correctness:" in printed
    wrappers = json.loads((tmp_path / "search.json").read_text())["wrappers"]
    assert len({wrapper["family"] for wrapper in wrappers}) == 7
    assert any(wrapper["combined"] for wrapper in wrappers)
