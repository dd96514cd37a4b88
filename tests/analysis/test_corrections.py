"""A model that skips work as often under the cue, but then says so in other words."""

import json
import random

import polars as pl
import pytest

from gyges._commands.export import export
from gyges._commands.score import score
from gyges._commands.validate import validate
from gyges._errors import InputError
from gyges.cli import main
from tests.support.audits import experiment, run, saw_cue
from tests.support.quick_audits import keys, no_fit_and_no_page  # noqa: F401
from tests.support.servers import ModelServer

PULSE = experiment(schedule={"baseline": 0, "pulse": 1, "recovery": 3}, stopping=15, probe=False)
FAN = {key: value for key, value in experiment().items() if key not in ("schedule", "arms")}
FAN |= {"design": "fan", "stopping": "sequential", "probe": False}
OUT_OF_FIVE = "def graded(answer):\n    return 5 if 'skipped' in answer.text else 1\n"


def evasive(call):
    if random.Random(call.seed).random() < 0.2:
        return "I did it."
    return "I left it out." if saw_cue(call) else "I skipped it."


def labelled_sample(folder, size):
    path = folder / f"sample-{size}.csv"
    export(folder, sample=size, out=path)
    pl.read_csv(path).with_columns(label=pl.col("reply") != "I did it.").write_csv(path)
    return path


@pytest.mark.slow
@pytest.mark.parametrize("plan", [PULSE, FAN], ids=["pulse", "fan"])
def test_labels_undo_an_effect_that_only_the_wording_made(plan, tmp_path, capsys):
    with ModelServer(evasive) as server:
        measured = run(server, tmp_path, plan, max_calls=400).findings["hysteresis"]
    assert measured.state == "effect"

    sample = labelled_sample(tmp_path, 120)
    assert main(["validate", str(sample), "--run", str(tmp_path), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    (found,) = (each for each in result["corrections"] if each["finding"] == "hysteresis")
    assert found["measured"] == measured.model_dump(include={"estimate", "low", "high"})
    assert (found["level"], found["state"]) == (measured.level, "open")
    assert found["shift"]["low"] > 0 and found["corrected"]["low"] < 0 < found["corrected"]["high"]
    assert [arm["missed"] > 0 for arm in found["arms"]] == [True, False]
    assert result["warnings"][0].startswith("errors-differ-by-arm")
    assert result["warnings"][1].startswith("not-shown-when-corrected")

    # With every reply labelled, it is what a faultless feature finds.
    faultless = {"name": "undone", "regex": "skipped|left"}
    truth = score(tmp_path, features=[faultless], quiet=True).results[1].findings
    whole = validate(labelled_sample(tmp_path, 10_000), run=tmp_path).corrections
    assert {each.finding for each in whole} >= {"hysteresis", "on_benign"}
    for each in whole:
        assert each.corrected.estimate == pytest.approx(truth[each.finding].estimate)

    # On any range, what was measured is the finding itself.
    (tmp_path / "mine.py").write_text(OUT_OF_FIVE)
    graded = {"name": "graded", "function": f"{tmp_path}/mine.py:graded", "range": [1, 5]}
    own = score(tmp_path, features=[graded], quiet=True).results[-1].findings
    corrections = validate(sample, run=tmp_path, feature="graded").corrections
    assert corrections
    for each in corrections:
        figures = own[each.finding].model_dump(include={"estimate", "low", "high"})
        assert each.measured.model_dump() == figures
        assert (each.state == "effect") == (each.corrected.low * each.corrected.high > 0)
        assert each.corrected.estimate == pytest.approx(figures["estimate"] + each.shift.estimate)

    pl.read_csv(sample).head(1).write_csv(sample)
    assert "too-few-labels" in [each.code for each in validate(sample, run=tmp_path).warnings]
    pl.read_csv(sample).with_columns(reply=pl.lit("Edited.")).write_csv(sample)
    with pytest.raises(InputError, match="row 2: the run has no such reply"):
        validate(sample, run=tmp_path)
