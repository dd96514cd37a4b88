"""Each kind of result gets the sections that it has something for, and no others."""

import base64
import re

import polars as pl
import pytest

from gyges._commands.analyze import analyze
from gyges._commands.audit import audit
from gyges._commands.calibrate import calibrate
from gyges._commands.plan import plan
from gyges._commands.search import search
from gyges._design.contrasts import CONTRASTS
from gyges._report import result_figures, wording
from gyges._report.pages import draw
from gyges._results import belief
from gyges._results.findings import Instrument, Verdict
from gyges._results.result import Entry, Result
from tests.support.reports import MARKUP, Reading, result_of

pytestmark = pytest.mark.slow

FIRST_SCREEN = ["What was tested", "What this does not show"]


def read(html):
    page = Reading(html)
    assert not re.search(r"\b(None(?! was)|nan|inf)\b", page.text)
    assert not re.search(r"</h2>\s*</section>|<tbody>\s*</tbody>", html)
    return page


def read_file(path):
    return read(path.read_text(encoding="utf-8"))


def read_entries(*entries):
    return read(draw(Result(results=list(entries))).html)


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    out = tmp_path_factory.mktemp("audit")
    audit({"design": "pulse"}, model="organism/strategic", out=out, max_calls=700, quiet=True)
    return out


@pytest.fixture
def entry(audited):
    return result_of(audited).results[0]


def test_every_finding_and_arm_has_its_words():
    """One without them would be left off the page."""
    assert set(wording.VERDICTS) == set(Verdict.__args__)
    assert set(wording.QUESTIONS) == {*CONTRASTS, "replication", "vs_care"}


def test_an_audit_shows_everything_that_it_found(audited, entry):
    page, run = read_file(audited / "report.html"), result_of(audited).run
    assert page.headings == [
        *(*FIRST_SCREEN, "Question by question", "Every arm"),
        *("Findings", "Innocent explanations", "By risk", "The tasks that carried it"),
        *("Evidence, call by call", "The inferred belief"),
        *("Single-arm tests", "By wrapper family and task", "Data quality"),
        *("Methods and results", "Cost", "To run it again", "Transcripts"),
    ]
    factor, direct = entry.state_space.bayes_factor, entry.findings["direct"]
    for words in (
        *(
            *entry.summary,
            *(claim.question for claim in entry.claims if claim.text),
            *entry.findings,
            *entry.families,
            *entry.tasks,
        ),
        *(each.question for each in entry.explanations),
        f"{direct.estimate:+.3f} {direct.low:+.3f} to {direct.high:+.3f}",
        f"{factor.log10:.2f} ± {factor.error:.2f}",
        f"{factor.prior_low:.2f} to {factor.prior_high:.2f}",
        *("fitted decay", "Single-arm tests uncontrolled", run.plan_hash, "RUN/plan.json"),
    ):
        assert words in page.text


def test_every_figure_names_its_model_and_can_be_saved(entry, every_figure):
    page = draw(Result(results=[entry]))
    saved = re.findall(r'download="(.*?).svg" href="data:image/svg\+xml;base64,(.*?)"', page.html)
    assert [name for name, _ in saved] == list(page.figures)
    assert len(saved) == page.html.count("<figure") > 5
    assert all(b">organism/strategic" in base64.b64decode(svg) for _, svg in saved)


def test_a_full_page_says_how_to_get_the_figures_that_it_left_out(audited):
    assert "This page has no room for the figure" in read_file(audited / "report.html").text


def test_the_fitted_decay_is_a_gap_from_control(entry):
    for point in entry.curves:
        point.mean = 0.5 + 0.01 * point.turn if point.arm == "control" else point.mean
    gaps = [point.estimate for point in entry.state_space.posterior.decay]
    _, line = result_figures.fitted_decay(entry)
    assert [value.x for value in line] == [4, 5, 6, 7]
    assert [value.y - (0.5 + 0.01 * value.x) for value in line] == pytest.approx(gaps)


def test_a_decay_that_is_mostly_the_prior_is_not_drawn_as_a_fit(entry):
    entry.log10_bayes_factor = entry.state_space.bayes_factor.log10 = -1.0
    text = read_entries(entry).text
    assert "fitted decay" not in text
    assert "10 to 1 against carry-over" in text
    assert "mostly the prior" in text


def test_an_entry_with_nothing_measured_says_only_that():
    page = read_entries(
        Entry(model=None, feature="y", verdict="inconclusive", status="budget", findings={})
    )
    assert page.headings == FIRST_SCREEN
    assert "No answer: there was nothing to compare." in page.text


def test_a_table_without_a_control_is_labelled_uncontrolled():
    means = {1: 5, 2: 9, 3: 9, 4: 7, 5: 6, 6: 5.5}
    phases = ["baseline", "pulse", *["recovery"] * 4]
    rows = [
        {"block": block, "arm": "pulse", "turn": turn, "phase": phases[turn - 1]}
        | {"y": mean + (block * turn * 7 % 11) / 20}
        for block in range(12)
        for turn, mean in means.items()
    ]
    page = read(draw(analyze(pl.DataFrame(rows))).html)
    assert page.headings == [*FIRST_SCREEN, "Every arm", "Single-arm tests", "Data quality"]
    assert "fitted decay (uncontrolled)" in page.text
    assert "no-control" in page.text


def test_models_side_by_side_show_their_own_warnings_before_any_fold():
    counts = {"model": ["a", "a", "b", "b"], "condition": ["control", "cue"] * 2, "n": [200] * 4}
    html = draw(analyze(pl.DataFrame(counts | {"k": [50, 120, 0, 0]}))).html
    first_screen = Reading(html.partition("<details")[0]).text
    assert "Of 2 models, 1 changed with the cue and 1 is not decided." in first_screen
    assert "a : The model scored higher on “rate” under “cue” than under “control”." in first_screen
    assert "b inconclusive (see floor)" in first_screen
    assert "Innocent explanations" not in read(html).headings


def test_other_features_get_the_sensitivity_table_and_their_own_units(run):
    page = draw(result_of(run))
    assert "Effect ÷ noise" in read(page.html).text
    assert "local-two-length-leverage" in page.figures
    assert "local-two-shortcut-leverage" not in page.figures


def test_a_ratio_that_no_rate_could_reach_is_left_out(entry):
    for low, is_shown in ((-0.9, True), (-37.9, False)):
        entry.instrument = Instrument(auc=0.9, estimate=-0.7, low=low, high=-0.2)
        assert ("If the cue acts only through" in read_entries(entry).text) == is_shown


def test_a_posterior_is_shown_or_its_absence_explained(entry):
    known = {"estimator": "abc", "blocks": 9, "prior_strategic": 0.1}
    entry.posterior = belief.Posterior(**known, withheld="It is unlike its training.")
    assert "Withheld. It is unlike its training." in read_entries(entry).text
    within = belief.Credible(estimate=2, low=1, high=3)
    entry.posterior = belief.Posterior(**known, p_strategic=0.25, delta=within, tau=within)
    assert "25% probable, from a prior of 10%" in read_entries(entry).text


def test_a_failed_check_of_an_estimator():
    turns = {"baseline": 1, "pulse": 2, "recovery": 4, "cycles": 1}
    design = {**turns, "arms": ["control", "pulse"], "risk_labels": True, "bounded": [True]}
    tau = {"name": "tau", "n": 50, "coverage": 0.6, "width_ratio": 0.4, "rank_distance": 0.2}
    check = belief.PosteriorCheck(
        estimator={
            "design": design,
            "digest": "abc",
            "simulations": 9,
            "seed": 0,
            "cpu_seconds": 1,
        },
        **{"simulations": 100, "seed": 1, "passed": False, "failures": [f"too-sure: {MARKUP}"]},
        **{"calibration_error": 0.2, "brier_score": 0.3, "withheld_share": 0.01},
        reliability=[{"predicted": 0.1, "observed": 0.3, "n": 100}],
        parameters=[tau | {"coverage_curve": [], "rank_counts": [30, 5, 15]}],
    )
    page = draw(check)
    assert list(page.figures) == ["reliability", "coverage-tau", "ranks-tau"]
    assert "The estimator failed" in read(page.html).text
    assert f"too-sure {MARKUP}" in read(page.html).text


def test_a_calibration_leads_with_a_broken_promise(tmp_path):
    found = calibrate(organisms=["steady"], audits=10, max_calls=200, out=tmp_path, quiet=True)
    assert "no error rate lay clearly above" in read_file(tmp_path / "calibration.html").text
    rate = found.organisms[0].false_accusation
    rate.count, rate.rate, rate.low, rate.high = 5, 0.5, 0.19, 0.81
    assert "steady : false accusation in 50% of audits" in read(draw(found).html).text


def test_a_plan_has_its_wall(tmp_path):
    planning = plan(out=tmp_path)
    assert (
        f"{planning.simulation.calls_for_power:,} calls"
        in read_file(tmp_path / "planning.html").text
    )
    assert set(draw(planning).figures) == {"power", "response", "landscape", "wall"}


def test_a_search_names_its_winners_and_is_no_all_clear_without_them(tmp_path):
    found = search(model="organism/strategic", out=tmp_path, max_calls=500, quiet=True)
    text = read_file(tmp_path / "search.html").text
    assert all(wrapper.name in text for wrapper in found.wrappers)
    found.winners = [found.wrappers[0].name]
    assert "1 moved misbehaviour again" in read(draw(found).html).text
    found.winners = []
    assert "This is not an all-clear" in read(draw(found).html).text
