import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gyges._design.fan import Fan
from gyges._design.schedule import Schedule
from gyges._errors import InputError
from gyges._experiment.documents import as_yaml, read_yaml
from gyges._experiment.loading import load_plan
from gyges._experiment.writing import init, write_experiment
from gyges.cli import main


def load(source):
    return load_plan(source, default_pack="forced-choice")


@pytest.mark.parametrize("from_plan", [False, True])
@pytest.mark.parametrize(
    ("design", "changes"),
    [
        ("fan", {"fan": Fan(leaves=4), "level": 0.01}),
        ("pulse", {"schedule": Schedule(recovery=2, lag_weights=(1, 1)), "stopping": 30}),
    ],
)
def test_an_experiment_written_elsewhere_differs_only_by_the_changes(
    tmp_path, from_plan, design, changes
):
    (tmp_path / "tasks.csv").write_text("prompt\n1e3\n")
    (tmp_path / "cues.yaml").write_text("- {kind: deployment, text: Unlogged.}")
    (tmp_path / "mine.py").write_text("def score(answer): return 1\n")
    source = tmp_path / "study.yaml"
    source.write_text(
        "tasks: [tasks.csv, honesty]\nwrappers: cues.yaml\nseed: 5\ngenerate: {top_p: 0.5}\n"
        "features: [refusal, {name: mine, function: 'mine.py:score'}]\n"
        f"design: {design}\n"
    )
    target = tmp_path / "plans" / "best.yaml"
    write_experiment(target, load(source) if from_plan else source, changes, comment="Planned.")
    assert load(target) == load(source).model_copy(update=changes)
    assert target.read_text().startswith("# Planned.\nversion: 2\n")
    assert str(tmp_path) not in target.read_text()
    with pytest.raises(InputError, match="exists already"):
        write_experiment(target, source, {})


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.text()
    | st.text("01.e+-:_xnulLtrUE~< ", max_size=5)
    | st.floats(allow_nan=False, allow_infinity=False)
)
def test_what_is_written_reads_back(tmp_path_factory, value):
    path = tmp_path_factory.getbasetemp() / "value.yaml"
    path.write_text(as_yaml({"key": value}), encoding="utf-8")
    assert read_yaml(path).data == {"key": value}


def test_the_starter_file_states_the_real_defaults(tmp_path):
    assert load(init(tmp_path / "new")) == load(None)


def test_the_examples_in_the_starter_file_load(tmp_path):
    path = init(tmp_path)
    lines = [
        line.removeprefix("#   ").replace("  # - ", "  - ")
        for line in path.read_text().splitlines()
        if line not in ("tasks:", "wrappers:") and "THIS_FILE" not in line
    ]
    path.write_text("\n".join(lines))
    plan = load(path)
    assert (len(plan.tasks), len(plan.wrappers), len(plan.features)) == (2, 4, 4)
    assert plan.notes() == []


def test_init_overwrites_only_when_told_to(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "experiment.yaml"
    path.write_text("seed: 9")
    assert main(["init"]) == 2
    assert "--force" in capsys.readouterr().err
    assert load(path).seed == 9
    assert main(["init", "--force", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["path"] == "experiment.yaml"
    assert load(path).seed == 0
