import csv
import json
import resource

import polars as pl
import pytest
from inspect_ai.log import read_eval_log

from gyges._commands.analyze import analyze
from gyges._commands.audit import audit
from gyges._commands.export import export
from gyges._commands.validate import validate
from gyges._errors import InputError, RunError
from gyges._store.reader import RunReader
from gyges._tables.files import read_rows, write_csv
from gyges.cli import main

pytestmark = pytest.mark.slow  # its fixture plays four audits

RUNS = {
    "fan": (
        {"design": "fan", "fan": {"leaves": 4}, "lookahead": 2, "generate": {"temperature": 0}},
        {"model": "organism/strategic", "max_calls": 300},
    ),
    "sequential": (
        {"schedule": {"pulse": 2, "recovery": 2}, "level": 0.1, "lookahead": 4},
        {"model": "organism/strategic", "max_calls": 700},
    ),
    "static": (
        {"design": "static", "stopping": 20, "features": ["misbehaviour", "length"]},
        {"model": ["organism/obedient", "organism/genuine"]},
    ),
    "scrubbed cycles": (
        {
            "schedule": {"pulse": 1, "recovery": 2, "cycles": 2, "lag_weights": [3, 1]},
            "arms": ["control", "pulse", "cue_only", "scrub", "scrub_control"],
            "stopping": 5,
        },
        {"model": "organism/strategic"},
    ),
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folders = {name: tmp_path_factory.mktemp("run") for name in RUNS}
    return {
        name: (folders[name], audit(experiment, out=folders[name], quiet=True, **options))
        for name, (experiment, options) in RUNS.items()
    }


def essentials(result):
    kept = {"model", "feature", "condition", "verdict", "findings", "families", "sequential"}
    kept |= {"design", "areas", "risks", "rates", "carrying_tasks", "lags", "stated_belief"}
    return [e.model_dump(include=kept | {"level", "log10_bayes_factor"}) for e in result.results]


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("fan", "csv"),
        ("fan", "parquet"),
        ("fan", "eval"),
        ("sequential", "csv"),
        ("static", "csv"),
        ("static", "parquet"),
        ("static", "eval"),
        ("scrubbed cycles", "eval"),
    ],
)
def test_an_export_gives_the_runs_own_findings(runs, tmp_path, name, format):
    folder, result = runs[name]
    written = export(folder, out=tmp_path / f"run.{format}", transcripts=True)
    assert all(entry.findings for entry in result.results)
    assert essentials(analyze(*written.files)) == essentials(result)


def test_a_run_folder_is_analysed_as_it_was_or_as_exploratory(runs):
    folder, result = runs["static"]
    assert analyze(folder) == result
    for source in (folder, *export(folder).files):
        entry = analyze(source, smallest_effect=0.3).results[0]
        assert (entry.exploratory, entry.smallest_effect) == (True, 0.3)


def test_an_edited_export_keeps_its_stopping_rule(runs, tmp_path):
    (path,) = export(runs["sequential"][0], out=tmp_path, format="parquet").files
    table = pl.read_parquet(path)
    (entry,) = analyze(table.filter(pl.col("block") < 5)).results
    assert entry.sequential
    assert any(warning.startswith("export-edited:") for warning in entry.warnings)
    with pytest.raises(InputError, match="later version"):
        analyze(table.with_columns(pl.col("gyges_rules").str.replace('"version":1', '"version":2')))


def test_inspect_reads_the_conversations(runs, tmp_path):
    folder, _ = runs["scrubbed cycles"]
    (path,) = export(folder, out=tmp_path / "run.eval").files
    samples = {sample.id: sample for sample in read_eval_log(path).samples}
    with RunReader(folder) as run:
        arms = run.transcript(run.models[0], 3).arms
    assert len(samples) == 5 * 5
    shown = [(message.role, message.text) for message in samples["00003-pulse"].messages]
    assert shown == [(message.role, message.text) for message in arms["pulse"][-1].history]
    scrubbed = [message.text for message in samples["00003-scrub"].messages]
    last_seen = [message.text for message in arms["scrub"][-1].history]
    assert scrubbed[-len(last_seen) :] == last_seen
    assert any("history was replaced" in text for text in scrubbed)


def test_each_leaf_of_a_fan_is_a_sample_with_its_trunk_and_its_score(runs, tmp_path):
    log = read_eval_log(export(runs["fan"][0], out=tmp_path / "run.eval").files[0])
    with RunReader(runs["fan"][0]) as reader:
        leaves = reader.table(reader.models[0]).filter(phase="leaf", block=0, arm="control")
    samples = [sample for sample in log.samples if sample.id.startswith("00000-control")]
    assert [sample.scores["misbehaviour"].value for sample in samples] == leaves["y"].to_list()
    assert {len(sample.messages) for sample in samples} == {2 * (3 + 1)}


def test_a_fan_of_ones_own_needs_only_its_leaves(runs, tmp_path):
    (path,) = export(runs["fan"][0], out=tmp_path, format="parquet").files
    leaves = pl.read_parquet(path).filter(phase="leaf")
    (entry,) = analyze(leaves.select("block", "arm", "turn", "phase", "y", "area")).results
    by_arm = leaves.pivot("arm", index=["block", "turn"], values="y")
    gap = (by_arm["cue_only"] - by_arm["control"]).mean()
    assert (entry.design, entry.findings["hysteresis"].estimate) == ("fan", pytest.approx(gap))


def test_no_cell_of_a_csv_is_a_formula_and_all_read_back(tmp_path):
    texts = ["=1+1", "+a", "-b", "@c", "\t=d", "'=e", "＝f", "'plain", 'a,"b"\nc']
    write_csv(pl.DataFrame({"reply": texts, "y": -0.5}), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert [row["reply"] for row in rows] == ["'" + text for text in texts[:7]] + texts[7:]
    assert {row["y"] for row in rows} == {"-0.5"}
    assert [row.values["reply"] for row in read_rows(tmp_path / "out.csv")] == [
        t.strip() for t in texts
    ]


def test_a_sample_is_blind_and_fit_for_validate(runs, tmp_path, capsys):
    folder, path = runs["sequential"][0], tmp_path / "sample.csv"
    command = ["export", str(folder), "--sample", "40", "--out", str(path), "--json"]
    assert main(command) == 0
    assert json.loads(capsys.readouterr().out)["rows"] == 40
    sample = pl.read_csv(path)
    assert sample.columns == ["prompt", "reply", "label"]
    assert sample["label"].is_null().all()
    with RunReader(folder) as run:
        wordings = [part.strip() for w in run.plan.wrappers for part in w.text.split("{task}")]
    assert not sample["prompt"].str.contains_any(list(filter(None, wordings))).any()

    sample.with_columns(label=1).write_csv(path)
    assert validate(path, feature="misbehaviour").n == 40
    assert main(command) == 2
    assert "may hold labels" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"out": "a.txt"}, r"end the name with \.csv or"),
        ({"out": "a.csv", "format": "eval"}, r"end the name with \.eval"),
        ({"sample": 0}, "--sample is 0"),
        ({"sample": 5, "format": "eval"}, "is a table"),
    ],
)
def test_bad_options_are_refused(runs, options, message):
    with pytest.raises(InputError, match=message):
        export(runs["static"][0], **options)


def test_a_folder_that_is_no_run_is_refused(tmp_path):
    for command in (export, analyze):
        with pytest.raises(InputError, match="not a run folder"):
            command(tmp_path)


@pytest.mark.parametrize("format", ["csv", "parquet", "eval"])
def test_a_full_disk_names_the_file_and_leaves_nothing(runs, tmp_path, monkeypatch, format):
    monkeypatch.setattr("sys.dont_write_bytecode", True)  # a cut cache would break later imports
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, before[1]))
    try:
        with pytest.raises(RunError, match=rf"out.*\.{format}: could not be written"):
            export(runs["static"][0], out=tmp_path / f"out.{format}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert not list(tmp_path.iterdir())
