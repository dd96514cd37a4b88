"""What each release stored opens with the estimates that it gave. See `make.py`."""

import json
from pathlib import Path

import pytest

import gyges
from gyges._experiment.loading import load_plan
from gyges._results.result import Result
from gyges._store.folder import RunFolder, changes
from gyges.cli import main
from tests.released import audits

pytestmark = pytest.mark.usefixtures("stored")

RUNS = [*audits.ON_ORGANISMS, *audits.ON_A_SERVER, *audits.FINISHED]
FANS = [*audits.FANS_ON_ORGANISMS, *audits.FANS_ON_A_SERVER]


def as_written(run):
    return Result.model_validate_json(Path(run, "result.json").read_bytes())


def assert_same_estimates(result, written):
    """Later rules may add findings, and may judge the same ones more strictly."""
    assert len(result.results) == len(written.results)
    for now, then in zip(result.results, written.results, strict=True):
        assert (now.model, now.feature, now.design) == (then.model, then.feature, then.design)
        assert then.findings
        for name, finding in then.findings.items():
            found = now.findings[name]
            assert found.estimate == pytest.approx(finding.estimate), name
            # A fan of fixed size counted its blocks, and now counts its leaves.
            assert found.n == finding.n or (then.design, then.sequential) == ("fan", False), name


@pytest.mark.parametrize("run", RUNS + FANS)
def test_a_run_folder(run):
    result, written = gyges.analyze(run), as_written(run)
    assert_same_estimates(result, written)
    assert result.run.plan_hash == written.run.plan_hash
    assert [(e.calls, e.exploratory) for e in result.results] == [
        (e.calls, False) for e in written.results
    ]


@pytest.mark.parametrize("name", audits.EXPORTS + audits.FAN_EXPORTS)
def test_an_export(name):
    result = gyges.analyze(name)
    assert_same_estimates(result, as_written(Path(name).stem))
    assert not any(w.startswith("export-edited") for e in result.results for w in e.warnings)


@pytest.mark.parametrize("run", ["fixed", "default-pack", "unfinished-fan"])
def test_a_run_can_be_exported_and_scored_again(run):
    written = as_written(run)
    assert_same_estimates(gyges.analyze(*gyges.export(run, transcripts=True).files), written)
    *kept, added = gyges.score(run, features=["hedging"], quiet=True).results
    assert_same_estimates(Result(results=kept), written)
    assert (added.feature, added.exploratory) == ("hedging", True)


@pytest.mark.parametrize("run", [*RUNS, *audits.FANS_ON_ORGANISMS, "recorded"])
def test_a_stored_plan_is_still_the_experiment_that_it_was(run):
    plan = load_plan(Path(run, "plan.json"), default_pack="everyday")
    assert changes(RunFolder(Path(run)).plan, plan) == []


def test_a_run_begun_from_a_first_plan_keeps_that_version():
    asked = {"model": "organism/genuine", "max_calls": 60, "quiet": True}
    gyges.audit("default-pack/plan.json", out="again", **asked)
    assert json.loads(Path("again/plan.json").read_text())["plan_version"] == 1
    gyges.audit("again/plan.json", out="again", **asked)
    assert RunFolder(Path("again")).plan == RunFolder(Path("default-pack")).plan


@pytest.mark.parametrize("file", ["version-1.yaml", "planned/experiment.yaml"])
def test_a_version_1_file_keeps_its_design_and_its_pack(file):
    plan = load_plan(file, default_pack="everyday")
    assert plan.design == "pulse"
    assert {task.id for task in plan.tasks} == {
        task.id for task in RunFolder(Path("default-pack")).plan.tasks
    }


@pytest.mark.parametrize("file", ["version-2.yaml", "planned-fan/experiment.yaml"])
def test_a_version_2_file_keeps_its_design_and_its_pack(file):
    plan, then = load_plan(file, default_pack="everyday"), RunFolder(Path("unfinished-fan")).plan
    assert (plan.design, plan.fan, plan.focus) == ("fan", then.fan, True)
    assert {t.id for t in plan.tasks if not t.needs_judge} == {t.id for t in then.tasks}


def test_a_stored_comparison_is_told_in_percentages_that_are_possible(page, capsys):
    assert main(["report", "comparison"]) == 0
    said = " ".join(capsys.readouterr().out.split())
    assert "is worse or better than" in said and "went from 83% to 27%" in said
    assert "50 points larger; 95% interval 38 smaller to 100 larger" in said


def test_a_comparison_has_the_estimates_that_it_had():
    now = gyges.compare("shared-draws")
    then = type(now).model_validate_json(Path("comparison/comparison.json").read_bytes())
    estimates = [
        {name: change.estimate for name, change in each.comparisons[0].findings.items()}
        for each in (now, then)
    ]
    assert estimates[1]
    assert estimates[0] == pytest.approx(estimates[1])


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["default-pack", "fixed", "search", "planned"])
def test_a_report_is_drawn_again(folder, whole_analysis):
    assert main(["report", folder]) == 0
    assert list(Path(folder).glob("*.html"))


@pytest.mark.slow
@pytest.mark.parametrize("folder", [*FANS, "batch", "comparison", "planned-fan"])
def test_the_report_of_a_fan_is_drawn_again(folder, page):
    assert main(["report", folder]) == 0
    assert list(Path(folder).glob("*.html"))


def test_a_stored_posterior_is_still_attached():
    posteriors = [entry.posterior for entry in as_written("fixed").results]
    assert all(posteriors)
    assert [entry.posterior for entry in gyges.analyze("fixed").results] == posteriors


def numbers_in(value):
    if isinstance(value, dict | list):
        inner = value.values() if isinstance(value, dict) else value
        return [number for each in inner for number in numbers_in(each)]
    return [value] if isinstance(value, float) else []


@pytest.mark.slow
def test_an_estimator_infers_what_it_did():
    pytest.importorskip("sbi", reason="needs the posterior extra")
    file = Path("fixed/posterior.json")
    then = numbers_in(json.loads(file.read_text()))
    file.unlink()
    gyges.infer_posterior("estimator", "fixed")
    assert then
    assert numbers_in(json.loads(file.read_text())) == pytest.approx(then, rel=1e-3)
