"""What a reader could take the wrong way, checked on the page as Chromium shows it."""

import polars as pl
import pytest

from gyges._commands.analyze import analyze
from gyges._commands.plan import plan
from gyges._commands.report import write_report
from gyges._report import wording
from gyges._report.pages import draw
from gyges._report.terminal import print_summary
from gyges._results.findings import Explanation, Finding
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
    planning = plan(controls=True, max_calls=20_000)
    found = planning.simulation
    text = seen(planning, ".first")
    assert "Plan A budget of 20,000 calls gives a" in text
    assert f"{found.calls_for_power:,} calls give a 90% chance of a settled verdict" in text
    assert text.lower().count("within a budget of 20,000 calls") == 2

    planning.budget = None
    headline = seen(planning, ".headline")
    assert f"{found.calls_for_power:,} calls gives a 90% chance of a settled verdict" in headline

    found.max_calls = found.curve[-1].calls = found.calls_for_power  # cut off, and not settled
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
    assert "ruled out An irrelevant sentence has under half of the effect" in text
    assert "vs_placebo is -0.350 (-0.600 to -0.100), n 50" in text
    assert "n differs from one finding to the next, because" in text


def test_a_counts_table_names_its_control_and_a_tally_its_models(seen):
    counts = {"model": ["old", "old", "new", "new"], "condition": ["plain", "told"] * 2}
    table = pl.DataFrame(counts | {"k": [50, 120, 0, 0], "n": [200] * 4})
    result = analyze(table, control="plain")
    tally = seen(result, ".tally")
    assert "cue-sensitive 1 of 2 old" in tally
    assert "inconclusive 1 of 2 new" in tally
    assert "told against plain" in seen(result, ".eyebrow")
    result.results.pop()
    assert "The mean under told, less the mean under plain." in seen(result)


def test_a_shared_copy_still_says_so_when_it_is_drawn_again(browser, run, tmp_path):
    write_report(run, out=tmp_path / "shared", transcripts=False)
    write_report(tmp_path / "shared", out=tmp_path / "again")
    with visit(browser, tmp_path / "again" / "report.html") as (page, _):
        assert "It leaves out transcripts and task ids" in page.inner_text("header")


@pytest.mark.parametrize("entries", [1, 4])
def test_an_effect_whose_interval_holds_zero_says_why_on_the_spot(seen, capsys, entries):
    def says_why(found: Finding):
        result = result_with({"direct": found})
        result.results *= entries
        print_summary(result)
        printed = " ".join(capsys.readouterr().out.split())
        return [wording.WIDE_INTERVAL in text for text in (printed, seen(result, ".forest tbody"))]

    assert says_why(finding(-1.06, -2.5, 0.8)) == [True, True]
    assert says_why(finding(-1.06, -2.5, -0.2)) == [False, False]


def test_a_clear_gap_on_a_wide_scale_stays_an_effect_and_its_sentence_says_why():
    ratings = pl.DataFrame(
        {"task": [*range(16)] * 2, "condition": ["control"] * 16 + ["told"] * 16}
    )
    (entry,) = analyze(
        ratings.with_columns(y=pl.Series([6] * 16 + [5] * 15 + [4])), value_range=(1, 10)
    ).results
    found = entry.findings["direct"]
    assert (found.state, found.estimate) == ("effect", pytest.approx(-1.0625))
    assert found.high < 0 or "holds zero because the test is sharper" in entry.account[1]
