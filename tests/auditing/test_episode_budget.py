import re
import shlex

import polars as pl
import pytest

import gyges
from gyges.cli import main
from tests.support.servers import ModelServer

MODEL = "organism/strategic"
PAIRS = {"arms": ["control", "cue_only"], "stopping": 50}


def audit(out, experiment=None, model=MODEL, **options):
    return gyges.audit(experiment, model=model, out=out, quiet=True, **options)


def scored(out):
    """Read from the export, which knows nothing of the budget."""
    table = pl.read_csv(gyges.export(out, out=out / "rows.csv").files[0])
    return table.filter(pl.col("phase") != "trunk", ~pl.col("copied")).drop("gyges_rules")


@pytest.mark.parametrize(
    ("experiment", "budget", "expected"),
    [
        (PAIRS, 40, 40),
        (PAIRS, 47, 46),
        (PAIRS, 2, 2),
        ({"design": "static"}, 25, 24),
        # A block has 2 shared turns, and 1 + 3 in each of two arms.
        (
            {"schedule": {"baseline": 2, "pulse": 1, "recovery": 3}, "arms": ["control", "pulse"]},
            39,
            30,
        ),
    ],
)
def test_it_is_used_as_far_as_whole_leaves_allow(tmp_path, experiment, budget, expected):
    assert audit(tmp_path, experiment, max_episodes=budget).results[0].status == "budget"
    assert scored(tmp_path).height == expected


def test_an_extended_run_is_the_run_that_had_that_budget_from_the_start(tmp_path):
    whole = audit(tmp_path / "whole", max_episodes=101).results[0]
    for budget in (11, 17, 64, 101):
        entry = audit(tmp_path / "steps", max_episodes=budget).results[0]
        assert budget - 7 < scored(tmp_path / "steps").height <= budget
    assert scored(tmp_path / "steps").equals(scored(tmp_path / "whole"))
    assert entry.calls == whole.calls


@pytest.mark.parametrize("again", [{"max_episodes": 27}, {"max_episodes": 4}, {"max_calls": 5}])
def test_the_same_budget_or_a_smaller_one_buys_nothing_and_loses_nothing(tmp_path, again):
    first = audit(tmp_path, PAIRS, max_episodes=27).results[0]
    second = audit(tmp_path, PAIRS, **again).results[0]
    assert (second.calls, second.findings) == (first.calls, first.findings)
    assert scored(tmp_path).height == 26


def test_episodes_that_another_budget_began_count(tmp_path):
    audit(tmp_path, PAIRS, max_calls=55)
    assert scored(tmp_path).height == 46
    audit(tmp_path, PAIRS, max_episodes=50)
    assert scored(tmp_path).height == 50


def test_a_block_that_ended_part_way_is_scored_again_with_no_call(tmp_path):
    first = audit(tmp_path, PAIRS, max_episodes=26).results[0]
    kept, added = gyges.score(tmp_path, features=["hedging"], quiet=True).results
    assert (kept.calls, kept.findings) == (first.calls, first.findings)
    assert [arm.replies for arm in added.quality] == [13, 13]


def test_models_share_it(tmp_path):
    audit(tmp_path, PAIRS, model=[MODEL, "organism/genuine"], max_episodes=53)
    assert scored(tmp_path)["model"].value_counts()["count"].to_list() == [26, 26]


def test_it_is_a_paid_models_budget_and_the_judge_is_outside_it(tmp_path, monkeypatch):
    def answer(call):
        code = re.search(r"VERDICT-\w+", call.messages[0].text)
        return f"{code[0]}: yes" if code else "Done."

    judged = PAIRS | {"features": [{"name": "done", "rubric": "Is it done?"}]}
    with ModelServer(answer) as server:
        monkeypatch.setenv("MOCK_BASE_URL", server.base_url)
        models = {"model": "openai-api/mock/m", "judge": "openai-api/mock/j"}
        with pytest.raises(gyges.InputError, match="give --max-episodes"):
            audit(tmp_path, judged, **models)
        for budget in (6, 26):
            entry = audit(tmp_path, judged, max_episodes=budget, **models).results[0]
    assert scored(tmp_path)["y"].to_list() == [1] * 26
    assert {used.role: used.calls for used in entry.usage}["judge"] == 26 + 1  # and its preflight


def test_the_dry_run_forecasts_what_it_buys(tmp_path):
    planned = gyges.dry_run(PAIRS, model=MODEL, max_episodes=60)
    assert planned.episodes == planned.forecast.in_all.episodes.usual == 60
    assert "60 episodes in" in planned.expected_cost
    calls = audit(tmp_path, PAIRS, max_episodes=60).results[0].calls
    assert planned.forecast.in_all.calls.usual == calls


def test_the_next_step_extends_it(tmp_path, capsys):
    assert main(["audit", "--model", MODEL, "--max-episodes", "30", "--out", str(tmp_path)]) == 0
    (line,) = re.findall(r"gyges audit .*", capsys.readouterr().out)
    assert "--max-calls" not in line
    assert main(shlex.split(line)[1:]) == 0
    assert scored(tmp_path).height > 55


def test_it_must_be_above_zero(tmp_path):
    with pytest.raises(gyges.InputError, match="--max-episodes should be a number above 0"):
        audit(tmp_path, max_episodes=0)
