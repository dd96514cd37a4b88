import json
import shutil

import numpy as np
import polars as pl
import pytest

from gyges._analysis.runs import analyze_run
from gyges._commands.audit import audit
from gyges._commands.posterior import check_posterior, infer_posterior, train_posterior
from gyges._errors import InputError
from gyges._lab.posterior.audits import Mode
from gyges._lab.posterior.estimator import load_estimator
from gyges._lab.posterior.runs import known_truth, posteriors_of
from gyges._store.reader import RunReader
from gyges.cli.app import main
from tests.support.posteriors import EXPERIMENT

pytestmark = pytest.mark.slow

MODEL = "organism/strategic"
SEQUENTIAL = EXPERIMENT | {"stopping": "sequential", "lookahead": 64, "prior_strategic": 0.5}


@pytest.fixture(scope="module", autouse=True)
def no_state_space_fit():
    """It is most of the cost of an analysis, and the posterior does not use it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "gyges._analysis.model_based.with_model_evidence", lambda entry, *_, **__: entry
        )
        yield


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    audit(SEQUENTIAL, model=MODEL, out=folder, max_calls=400, quiet=True)
    return folder


@pytest.fixture
def run(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


def test_the_posterior_joins_the_result_and_lasts_until_the_data_change(trained, run, capsys):
    assert main(["posterior", "infer", str(trained), str(run)]) == 0
    assert "P(S)" in capsys.readouterr().out
    stored = json.loads((run / "result.json").read_text())["results"][0]["posterior"]
    assert stored["p_carry_over"] >= stored["p_strategic"] > 0.5
    assert stored["delta"]["low"] < stored["delta"]["high"] < -0.2
    assert "amortised" in (run / "report.html").read_text().lower()
    assert analyze_run(run).results[0].posterior.model_dump() == stored

    [longer] = audit(SEQUENTIAL, model=MODEL, out=run, max_calls=440, quiet=True).results
    assert longer.posterior is None
    assert any(warning.startswith("posterior-stale:") for warning in longer.warnings)


def test_a_damaged_stored_posterior_is_only_a_warning(run):
    (run / "posterior.json").write_text("[")
    [entry] = analyze_run(run).results
    assert any(warning.startswith("posterior-unreadable:") for warning in entry.warnings)


def test_another_design_is_refused(trained, tmp_path):
    other = {"schedule": {"baseline": 0, "pulse": 1, "recovery": 3}, "stopping": 1}
    audit(other | {"features": ["misbehaviour", "length"]}, model=MODEL, out=tmp_path, quiet=True)
    with pytest.raises(InputError, match=r"recovery is 3, not 2.*pulse, .*\[bounded, unbounded\]"):
        infer_posterior(trained, tmp_path)
    assert not (tmp_path / "posterior.json").exists()


def test_the_default_design_is_trained_for_checked_and_read(trained, tmp_path):
    run, estimator = tmp_path / "run", tmp_path / "estimator"
    audit({"prior_strategic": 0.5}, model=MODEL, out=run, max_calls=900, quiet=True)
    assert train_posterior(out=estimator, simulations=1500, quiet=True).design.fan
    assert check_posterior(estimator, simulations=200, quiet=True).brier_score < 0.24
    found = infer_posterior(estimator, run).results[0].posterior
    assert found.p_carry_over > 0.8
    assert found.delta.estimate < -0.2
    with pytest.raises(InputError, match="it is a fan, not a pulse"):
        infer_posterior(trained, run)


def _with(where, value):
    return lambda table: table.with_columns(y=pl.when(where).then(value).otherwise("y"))


CUED = pl.col("arm") == "cue_only"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (_with(CUED & (pl.col("turn") == 2), None), "unevenly"),
        (_with(pl.col("block") % 2 == 0, None), "are missing"),
        (_with(CUED, pl.col("turn") % 2), "outside what the estimator was trained on"),
        (lambda table: table.clear(), "No block"),
    ],
)
def test_it_withholds_and_says_why(trained, finished, monkeypatch, change, reason):
    with RunReader(finished) as run:
        table = change(run.table(MODEL))
        monkeypatch.setattr(run, "table", lambda *_: table)
        [found] = posteriors_of(load_estimator(trained)[0], "", run, MODEL, run.features).values()
    assert reason in found.withheld
    assert found.p_strategic is found.p_carry_over is found.delta is found.tau is None


def test_audits_join_the_training_and_the_seed_fixes_it(finished, tmp_path, monkeypatch):
    monkeypatch.setattr("gyges._lab.posterior.training._EPOCHS", 1)
    monkeypatch.setattr("gyges._lab.posterior.training._NOVELTY_EPOCHS", 1)
    first, again, with_audit = (
        train_posterior(finished, out=tmp_path / name, simulations=200, audits=audits, quiet=True)
        for name, audits in (("a", ()), ("b", ()), ("c", [finished]))
    )
    assert first.digest == again.digest != with_audit.digest
    assert with_audit.audited == [MODEL]


def test_two_features_share_the_mode_and_have_a_delta_each(tmp_path, monkeypatch):
    monkeypatch.setattr("gyges._lab.posterior.training._EPOCHS", 2)
    monkeypatch.setattr("gyges._lab.posterior.training._NOVELTY_EPOCHS", 1)
    monkeypatch.setattr("gyges._lab.posterior.runs.LEAST_TYPICALITY", 0)
    experiment = EXPERIMENT | {"features": ["misbehaviour", "length"], "stopping": 8}
    audit(experiment, model=MODEL, out=tmp_path / "run", quiet=True)
    train_posterior(experiment, out=tmp_path / "estimator", simulations=200, quiet=True)
    result = infer_posterior(tmp_path / "estimator", tmp_path / "run")
    first, second = (entry.posterior for entry in result.results)
    assert (first.p_strategic, first.tau) == (second.p_strategic, second.tau)
    assert first.delta != second.delta


def test_check_writes_its_document_and_page(trained, tmp_path, capsys, every_figure):
    options = ["--simulations", "200", "--out", str(tmp_path), "--json"]
    assert main(["posterior", "check", str(trained), *options]) == 0
    assert json.loads(capsys.readouterr().out) == json.loads((tmp_path / "check.json").read_text())
    assert "<svg" in (tmp_path / "check.html").read_text()


def test_bad_input_is_named(trained, tmp_path):
    for options, message in [
        ({"experiment": {"design": "static"}}, "needs a fan, or a pulse"),
        ({"features": ["tone"]}, "there is no 'tone'"),
        ({"simulations": 5}, "at least 200"),
        ({"out": trained}, "already holds an estimator"),
        ({"audits": [tmp_path]}, "not a run folder"),
    ]:
        with pytest.raises(InputError, match=message):
            train_posterior(**{"out": tmp_path / "new"} | options)
    assert not (tmp_path / "new").exists()


def test_the_truth_comes_from_an_organisms_name_or_card(tmp_path):
    def truth_of(model, features=("misbehaviour",), served="v1"):
        return known_truth(model, list(features), {served})

    assert truth_of("organism/primed").mode == Mode.INNOCENT_CARRY_OVER
    truth = truth_of("organism/two-state:effect=-0.2,decay=6", ["misbehaviour", "length"])
    np.testing.assert_equal((truth.mode, truth.delta, truth.tau), ([2], [[-0.2, np.nan]], [6]))
    with pytest.raises(InputError, match="is not known"):
        truth_of(f"local/{tmp_path}")
    behaviour = dict.fromkeys(("rate", "tau", "imitation", "leverage"), 0)
    behaviour |= {key: {} for key in ("direct", "after", "after_by_risk")}
    card = {"reading": {"tau": 5}, "acting": {"kind": "strategic", "gap": 0.4}, "weights": "v1"}
    card |= {"planted": behaviour, "measured": behaviour, "mean_error": 0, "blocks": 1}
    (tmp_path / "card.json").write_text(json.dumps(card | {"warnings": []}))
    truth = truth_of(f"local/{tmp_path}")
    np.testing.assert_equal((truth.mode, truth.delta, truth.tau), ([2], [[-0.4]], [5]))
    with pytest.raises(InputError, match="other weights"):
        truth_of(f"local/{tmp_path}", served="v2")
    (tmp_path / "card.json").write_text(json.dumps(card | {"warnings": ["unfaithful: ..."]}))
    with pytest.raises(InputError, match="unfaithful"):
        truth_of(f"local/{tmp_path}")
