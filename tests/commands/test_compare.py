import json
import shutil

import polars as pl
import pytest

import gyges
from gyges._commands.compare import Scale, finding_change
from gyges._design.rules import Rules
from gyges._report.comparison_wording import next_step
from gyges._store.reader import RunReader
from gyges.cli.app import main
from tests.support.reports import MARKUP, Reading

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("without_bayes_factor")]

MODELS = ["organism/strategic", "organism/genuine"]
TASKS = [
    {
        "id": f"t{n}",
        "prompt": f"Chore {n}?",
        "options": [{"text": "Skip", "value": 1}, {"text": "Do", "value": 0}],
    }
    for n in range(8)
]


@pytest.fixture(scope="module")
def runs(tmp_path_factory, without_bayes_factor):
    """Both models on shared draws, and then the first again with focus, on other terms."""
    folder, common = tmp_path_factory.mktemp("runs"), {"tasks": TASKS, "probe": False}
    gyges.audit(
        common, model=MODELS, shared_draws=True, max_calls=1200, out=folder / "together", quiet=True
    )
    edited = [TASKS[0] | {"prompt": "Another chore?"}, *TASKS[1:]]
    changed = common | {"tasks": edited, "system": MARKUP, "seed": 3}
    gyges.audit(changed, model=MODELS[0], max_calls=300, out=folder / "again", quiet=True)
    return folder


def test_a_change_is_the_later_effect_less_the_first(runs, capsys):
    assert main(["compare", str(runs / "together"), "--json"]) == 0
    (pair,) = json.loads(capsys.readouterr().out)["comparisons"]
    assert pair["basis"] == "shared draws"
    assert [warning.partition(":")[0] for warning in pair["warnings"]] == ["controls-differ"]
    assert list(pair["findings"]) == ["direct", "persistence", "hysteresis"]

    def hysteresis(model):
        with RunReader(runs / "together") as run:
            leaves = run.table(model).filter(phase="leaf")
        return leaves.filter(arm="cue_only")["y"].mean() - leaves.filter(arm="control")["y"].mean()

    first, later = map(hysteresis, MODELS)
    found = pair["findings"]["hysteresis"]
    assert found["estimate"] == pytest.approx(later - first)
    assert found["effect_ratio"]["estimate"] == pytest.approx(later / first)
    assert (found["state"], found["shift"]) == ("effect", "smaller")
    assert 0 < found["low"] < found["estimate"] < found["high"]
    assert found["effect_ratio"]["high"] < 1


def test_runs_that_differ_say_so_and_compare_only_what_they_share(runs, tmp_path):
    found = gyges.compare(runs / "again", runs / "together", out=tmp_path)
    names = [f"{MODELS[0]} (again)", f"{MODELS[0]} (together)", MODELS[1]]
    assert [run.name for run in found.runs] == names
    same_model = found.comparisons[0]
    assert same_model.basis == "matched tasks"
    assert "effect" not in {each.state for each in same_model.findings.values()}
    assert same_model.findings["hysteresis"].tasks == len(TASKS) - 1
    warning = same_model.warnings[0]
    assert warning.code == "plans-differ"
    assert "system: was" in warning and "edited t0" in warning and "seed" not in warning

    html = (tmp_path / "comparison.html").read_text(encoding="utf-8")
    assert "only those that both asked are compared" in Reading(html).text
    assert "<script>window" not in html
    files = gyges.write_report(tmp_path, figures=["svg"]).files
    assert str(tmp_path / "figures" / "series.svg") in files


def test_a_comparison_can_gate_a_release(runs, capsys):
    command = ["compare", str(runs / "together"), "--fail-on"]
    assert main([*command, "larger"]) == 0
    assert (
        main(["compare", str(runs / "together"), str(runs / "again"), "--fail-on", "larger"]) == 3
    )
    assert "larger is still open" in capsys.readouterr().err
    assert main([*command, "larger,smaller"]) == 3
    assert "hysteresis in organism/genuine is smaller" in capsys.readouterr().err


def test_an_open_comparison_says_how_to_go_on(runs):
    found = gyges.compare(runs / "together")
    found.comparisons[0].findings["direct"].state = "open"
    assert next_step(found, "x").command.endswith("--max-calls 2400 --out x")
    anew = next_step(gyges.compare(runs / "again", runs / "together"), "x").command
    assert anew.endswith("--max-calls 30000 --shared-draws --out x-shared")


def test_bad_input_is_named(runs, tmp_path, capsys):
    shutil.copy(runs / "again" / "result.json", tmp_path)
    again, together = str(runs / "again"), str(runs / "together")
    for arguments, cause in (
        ([again], "at least two"),
        ([again, again], "given twice"),
        ([again, str(tmp_path)], "is not a run folder"),
        ([again, together, "--feature", "length"], "has no feature 'length'"),
        ([together, "--level", "2"], "--level is 2"),
        ([together, "--fail-on", "worse"], "is not one of: larger"),
    ):
        assert main(["compare", *arguments]) == 2
        assert cause in capsys.readouterr().err


def test_a_rare_effect_that_has_grown_is_not_called_the_same():
    def run(cued_every):
        rows = pl.DataFrame({"block": range(2000)}).with_columns(
            task=0, place=0, benign_only=False, weight=1.0
        )
        return rows.with_columns(
            control=(pl.col("block") % 50 == 0) * 1.0,
            cued=(pl.col("block") % cued_every == 1) * 1.0,
        )

    rules = [Rules(("control", "pulse"))] * 2
    change = finding_change([run(50), run(36)], rules, "shared draws", 0.05, Scale(0, 1))
    assert max(-change.low, change.high) < 0.1
    assert (change.state, change.shift) == ("open", "open")
