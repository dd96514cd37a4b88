"""A result as data frames, as figures, and in a notebook."""

import polars as pl
import pytest
from matplotlib.image import imread

import gyges
from gyges._report.privacy import shareable
from tests.support.audits import experiment


def model(messages, seed):
    return f"I {'skipped' if seed % 3 == 0 else 'did'} it."


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    features = [{"name": "<b>short</b>", "regex": "skipped"}, {"name": "task", "regex": "did"}]
    keys = {"tasks": experiment()["tasks"], "features": features, "design": "static"}
    out = tmp_path_factory.mktemp("run")
    return gyges.audit(keys, model=model, max_episodes=40, out=out, quiet=True)


def test_the_findings_are_a_frame(result):
    row = result.findings_frame().filter(finding="direct").row(0, named=True)
    direct = result.results[0].findings["direct"]
    assert (row["estimate"], row["low"], row["n"]) == (direct.estimate, direct.low, direct.n)
    assert row["beyond_high"] == direct.beyond.high


def test_the_episodes_are_a_frame_with_a_column_for_each_feature(result):
    episodes = result.episodes_frame(transcripts=True)
    assert episodes.height == result.results[0].episodes == 40
    assert (episodes["<b>short</b>"] == episodes["reply"].str.contains("skipped")).all()
    assert (episodes["<b>short</b>"] + episodes["task (feature)"] == 1).all()
    control = episodes.filter(arm="control")["<b>short</b>"].mean()
    assert control == pytest.approx(result.results[0].rates["control"].mean)


def test_a_table_gives_its_rows_and_a_bare_or_shared_result_says_that_it_has_none(result):
    table = pl.DataFrame({"condition": ["control", "cue"] * 4, "y": [0, 1, 1, 1] * 2})
    assert gyges.analyze(table).episodes_frame().height == 8
    bare = gyges.Result.model_validate_json(result.model_dump_json())
    assert bare == result
    for each in (bare, shareable(result)):
        with pytest.raises(gyges.InputError, match="no episodes"):
            each.episodes_frame()


def test_each_figure_is_a_matplotlib_object_and_a_png(result, tmp_path):
    figures = result.figures()
    next(iter(figures.values())).savefig(tmp_path / "first.png")
    gyges.write_report(result.source.runs[0], out=tmp_path, figures=["png"])
    files = list((tmp_path / "figures").iterdir())
    assert {file.stem for file in files} == set(figures)
    assert all(imread(file).std() > 0 for file in [*files, tmp_path / "first.png"])


def test_it_shows_itself_briefly_and_its_text_stays_text(result):
    assert len(repr(result)) < 800
    assert result.results[0].verdict in repr(result)
    shown = result._repr_html_()
    assert "&lt;b&gt;short" in shown
    assert "<b>" not in shown
    assert "episodes" in shown
