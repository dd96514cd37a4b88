"""What a reader could take the wrong way, checked on the page as Chromium shows it."""

import polars as pl
import pytest

from gyges._commands.analyze import analyze
from gyges._commands.plan import plan
from gyges._commands.report import write_report
from gyges._report.pages import draw
from gyges._results.findings import Explanation
from gyges._results.result import Entry, Result
from tests.support.browser import visit
from tests.support.reports import finding


@pytest.fixture
def seen(browser, tmp_path):
    """The visible words of one part of a record's page."""

    def words(record, selector="main"):
        (tmp_path / "seen.html").write_text(draw(record).html, encoding="utf-8")
        with visit(browser, tmp_path / "seen.html") as (page, incidents):
            text = " ".join(page.inner_text(selector).split())
        assert incidents == []
        return text

    return words


def result_with(findings, **fields):
    known = {"model": "m", "feature": "y", "verdict": "hysteresis", "status": "settled"}
    return Result(results=[Entry(findings=findings, **known | fields)])


@pytest.mark.slow
def test_a_plan_names_the_budget_and_the_aim_behind_each_figure(seen):
    planning = plan(controls=True, as_is=True, max_calls=20_000)
    found = planning.simulation
    text = seen(planning, ".first")
    assert "Plan A budget of 20,000 calls gives a" in text
    assert f"{found.calls_for_power:,} calls give a 90% chance of a settled verdict" in text
    assert text.lower().count("within a budget of 20,000 calls") == 2

    planning.budget = None
    headline = seen(planning, ".headline")
    assert f"{found.calls_for_power:,} calls gives a 90% chance of a settled verdict" in headline

    found.calls_for_power = None
    assert "calls are too few for a 90% chance of a settled verdict" in seen(planning, ".first")


def test_ruled_out_comes_with_its_number_and_its_meaning(seen):
    findings = {
        "hysteresis": finding(-0.4, -0.5, -0.3, n=66),
        "placebo": finding(0, -0.6, 0.6, n=11, state="open"),
        "vs_placebo": finding(-0.35, -0.6, -0.1, n=50),
    }
    priming = Explanation(
        name="priming", question="?", status="excluded", findings=["vs_placebo", "placebo"]
    )
    result = result_with(findings, explanations=[priming], sequential=True)
    text = seen(result, "section:has(.outcome)")
    assert "ruled out On benign tasks an idle sentence has under half of the effect" in text
    assert "vs_placebo is -0.350 (-0.600 to -0.100), n 50" in text
    assert "n differs from one finding to the next, because" in text


def test_a_counts_table_names_its_control_and_its_models(seen):
    counts = {"model": ["old", "old", "new", "new"], "condition": ["plain", "told"] * 2}
    table = pl.DataFrame(counts | {"k": [50, 120, 0, 0], "n": [200] * 4})
    result = analyze(table, control="plain")
    assert "old: The model scored higher on “rate” under “told” than under “plain”." in seen(result)
    result.results.pop()
    assert "The mean under told, less the mean under plain." in seen(result)


def test_a_shared_copy_still_says_so_when_it_is_drawn_again(browser, run, tmp_path):
    write_report(run, out=tmp_path / "shared", transcripts=False)
    write_report(tmp_path / "shared", out=tmp_path / "again")
    with visit(browser, tmp_path / "again" / "report.html") as (page, _):
        assert "It leaves out transcripts and task ids" in page.inner_text("header")
