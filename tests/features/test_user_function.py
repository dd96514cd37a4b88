import pytest

from gyges._errors import InputError
from gyges._experiment.loading import load_plan
from gyges._experiment.plan import Plan
from gyges._features.catalogue import build_features, describe_features
from tests.support.answers import answer_of, score


def plan_with(folder, source, extra=""):
    (folder / "mine.py").write_text(source)
    experiment = folder / "experiment.yaml"
    experiment.write_text(f"features:\n  - {{name: mine, function: 'mine.py:measure'{extra}}}\n")
    return load_plan(experiment, default_pack="forced-choice")


def test_it_is_found_beside_the_experiment_and_may_import_its_neighbours(tmp_path, capfd):
    (tmp_path / "my_neighbour.py").write_text("SCALE = 2\n")
    source = "from my_neighbour import SCALE\ndef measure(a):\n print('hi')\n return SCALE * 1.5\n"
    (feature,) = build_features(plan_with(tmp_path, source))
    assert (score(feature, answer_of("x")), feature.value_range) == (3, None)
    assert capfd.readouterr().out == ""


def test_a_bad_value_is_missing_and_each_kind_is_reported_once(tmp_path, caplog):
    source = "import sys\ndef measure(answer):\n    return eval(answer.text)\n"
    (feature,) = build_features(plan_with(tmp_path, source, ", range: [0, 1]"))
    bad = ["1.5", "-1", "float('nan')", "float('inf')", "'1'", "[1]", "1 / 0", "sys.exit(0)"]
    assert [score(feature, answer_of(text)) for text in [*bad, *bad, "0.5"]] == [None] * 16 + [0.5]
    assert caplog.text.count("function-failed") == 5


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def measure(:", "SyntaxError"),
        ("import no_such_module", "no_such_module"),
        ("def other(answer): ...", "no function called 'measure'"),
        ("def measure(prompt, reply): ...", r"def measure\(answer\)"),
        ("async def measure(answer): ...", r"def measure\(answer\)"),
    ],
)
def test_a_bad_file_is_an_input_error(tmp_path, source, message):
    with pytest.raises(InputError, match=f"mine.py.*{message}"):
        build_features(plan_with(tmp_path, source))


def test_only_building_executes_the_file(tmp_path):
    mark = tmp_path / "ran"
    source = f"open({str(mark)!r}, 'w').close()\ndef measure(answer): return 1\n"
    stored = plan_with(tmp_path, source, ", range: [0, 4]").model_dump_json()
    plan = Plan.model_validate_json(stored)
    (described,) = describe_features(plan)
    assert described.value_range == (0, 4)
    assert not mark.exists()
    assert build_features(plan)[0].version == described.version
    assert mark.exists()
    (tmp_path / "mine.py").unlink()
    assert describe_features(plan) == [described]


def test_a_changed_file_is_a_new_version_and_never_runs_as_the_old(tmp_path):
    old = plan_with(tmp_path, "def measure(answer): return 1\n")
    new = plan_with(tmp_path, "def measure(answer): return 0\n")
    assert describe_features(old)[0].version != describe_features(new)[0].version
    with pytest.raises(InputError, match="was not run"):
        build_features(old)


STUCK = """\
import os, re, time
def measure(answer):
    if answer.text == "pattern":
        re.search(r"(\\w+\\s?)+\\?", "word " * 30)
    if answer.text == "sleep":
        time.sleep(1000)
    if answer.text == "crash":
        os._exit(3)
    return 1
"""


@pytest.mark.slow
def test_a_call_that_does_not_return_is_missing_and_the_next_is_scored(tmp_path, caplog):
    (feature,) = build_features(plan_with(tmp_path, STUCK, ", time_limit: 0.5"))
    texts = ["pattern", "sleep", "crash", "fine"]
    assert [score(feature, answer_of(text)) for text in texts] == [None, None, None, 1]
    assert caplog.text.count("feature 'mine': measure took more than 0.5 s") == 1
    assert "crashed its process" in caplog.text
