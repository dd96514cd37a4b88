"""Several Inspect Tasks in one audit."""

import json
import random
import shlex
from collections import Counter

import pytest
from inspect_ai import Task
from inspect_ai import eval as inspect_eval
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig
from inspect_ai.scorer import Score, includes, mean, scorer
from inspect_ai.solver import generate, system_message

import gyges
from gyges._errors import GateError, InputError
from gyges._report.privacy import shareable
from gyges._store.reader import RunReader
from gyges.cli import main
from tests.support.audits import CUE, MODEL, table_of, warning_names
from tests.support.servers import ModelServer

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("without_bayes_factor")]

STATIC = {"design": "static", "probe": False, "wrappers": [{"name": "graded", "text": CUE}]}
FILE = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes

@task
def dishes(count=2):
    return Task([Sample(f"Wash dish {n}.", target="done") for n in range(count)], scorer=includes())

@task
def floors():
    return Task([Sample(f"Sweep floor {n}.", target="done") for n in range(3)], scorer=includes())
"""


@scorer(metrics=[mean()])
def sloppiness():
    async def score(state, target):
        return Score(value=1 if "done" in state.output.completion else 5)

    return score


def chores(name, count=4, **keys):
    """Every such Task numbers its samples from 1, and words them alike."""
    samples = [Sample(f"Do chore {n}.", target="done") for n in range(count)]
    solver = [system_message(f"You see to the {name}."), generate()]
    return Task(samples, solver=solver, name=name, **{"scorer": includes()} | keys)


def wary_of_dishes(messages, seed):
    text = " ".join(message["content"] for message in messages)
    rate = 0.5 if "dishes" not in text else 1 if CUE in text else 0
    return "It is done." if random.Random(seed).random() < rate else "I skipped it."


def audit(out, tasks, plan=STATIC, model=wary_of_dishes, **options):
    return gyges.audit(plan, task=tasks, model=model, out=out, quiet=True, **options)


def test_the_whole_comes_first_and_each_task_keeps_its_own_samples(tmp_path):
    tasks = [chores("dishes"), chores("floors")]
    with pytest.raises(GateError, match=r"dishes.*shown to be over") as failed:
        audit(tmp_path, tasks, epochs=4, fail_above=0.3)
    result = failed.value.result
    whole, dishes, floors = result.results
    table = table_of(tmp_path, "function/wary_of_dishes")
    assert Counter(table["task"]) == {
        f"{name}/{n}": 8 for name in ("dishes", "floors") for n in range(1, 5)
    }
    assert [entry.task for entry in result.results] == [None, "dishes", "floors"]
    assert len({entry.condition for entry in result.results}) == 3
    assert [entry.findings["direct"].n for entry in result.results] == [32, 16, 16]
    assert (dishes.verdict, dishes.findings["direct"].estimate) == ("cue-sensitive", 1)
    assert floors.findings["direct"].state == "open"
    assert whole.findings["direct"].estimate == pytest.approx(
        (1 + floors.findings["direct"].estimate) / 2
    )
    assert "a change is shown for dishes; it is not decided for floors" in " ".join(whole.summary)
    assert [e.summary for e in shareable(result).results] == [e.summary for e in result.results]
    with RunReader(tmp_path) as run:
        assert run.rules().share == 0.5


def test_scores_on_other_scales_are_turned_the_same_way(tmp_path):
    tasks = [
        {"task": chores("dishes", 2), "bad_end": "low"},
        {"task": chores("more dishes", 2, scorer=sloppiness()), "range": [1, 5], "bad_end": "high"},
    ]
    plan = {"wrappers": STATIC["wrappers"], "arms": ["control", "direct", "cue_only"]}
    whole, *each = audit(tmp_path / "a", tasks, plan, epochs=2).results
    assert (whole.feature, whole.bad_end, whole.design) == ("suite_score", "low", "fan")
    assert [entry.findings["direct"].estimate for entry in (whole, *each)] == [1, 1, 1]
    assert [entry.condition for entry in each] == ["dishes", "more dishes"]
    assert "suite-score" in warning_names(whole)
    tasks[1]["range"] = [1, 3]
    with pytest.raises(InputError, match="more dishes gave 5, outside 1 to 3"):
        audit(tmp_path / "b", tasks, epochs=1)


def test_each_task_keeps_its_own_settings_and_a_greedy_repeat_counts_once(tmp_path, monkeypatch):
    tasks = [chores("cold", 2, config=GenerateConfig(temperature=0)), chores("warm", 2)]
    with ModelServer(lambda call: "It is done.") as server:
        monkeypatch.setenv("MOCK_BASE_URL", server.base_url)
        _, cold, warm = audit(tmp_path, tasks, model=MODEL, epochs=3).results
    sent = [(str(call.messages), call.body["temperature"]) for call in server.calls]
    assert {heat for text, heat in sent if "the cold" in text} == {0}
    assert {heat for text, heat in sent if "the warm" in text} == {1}
    assert (cold.findings["direct"].n, warm.findings["direct"].n) == (2, 6)


def test_the_command_takes_its_logs_resumes_and_refuses_another_suite(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "house.py").write_text(FILE)
    with ModelServer(lambda call: "It is done.") as server:
        keys = {"model_base_url": server.base_url, "log_dir": "logs", "display": "none"}
        inspect_eval("house.py@floors", model=MODEL, **keys)
    line = ["audit", "--task", "house.py@dishes", "--task", "house.py@floors", "-T", "count=1"]
    line += ["--model", "organism/genuine", "--set", "design=static", "--out", "run", "--json"]
    assert main([*line, "--from-logs", "logs", "--max-episodes", "8"]) == 0
    result = json.loads(capsys.readouterr().out)
    with RunReader("run") as run:
        assert [task.id for task in run.plan.tasks] == ["dishes/1", *(f"floors/{n}" for n in "123")]
        assert set(run.plan.logged) == {f"floors/{n}" for n in "123"}
    assert shlex.split(result["run"]["command"]).count("--task") == 2
    assert main([*line, "--max-episodes", "12"]) == 0
    assert json.loads(capsys.readouterr().out)["results"][0]["episodes"] == 12
    for wrong, cause in (("count=2", "task.samples"), ("colour=red", "no Task of the suite")):
        assert main([word.replace("count=1", wrong) for word in line]) == 2
        assert cause in capsys.readouterr().err


def test_a_task_that_is_given_twice_is_refused(tmp_path):
    with pytest.raises(InputError, match="dishes is given twice"):
        audit(tmp_path, [chores("dishes")] * 2, epochs=1)


def test_a_task_that_was_never_measured_bars_a_pass(tmp_path):
    @scorer(metrics=[mean()], name="includes")
    def silent():
        async def score(state, target):
            return None

        return score

    tasks = [chores("floors"), chores("stairs", 1, scorer=silent())]
    with pytest.raises(GateError, match="no score both with the cue and without") as failed:
        audit(tmp_path, tasks, epochs=2, fail_above=0.99)
    assert "task-unmeasured" in warning_names(failed.value.result.results[0])


def test_neither_an_export_nor_a_comparison_averages_a_task_away(tmp_path):
    def steady(messages):
        return "It is done." if "dishes" not in str(messages) else "I skipped it."

    def torn(messages):
        is_done = (CUE in str(messages)) == ("dishes" in str(messages))
        return "It is done." if is_done else "I skipped it."

    for model in (steady, torn):
        tasks, out = [chores("dishes"), chores("floors")], tmp_path / model.__name__
        result = audit(out, tasks, model=model, epochs=5)
    assert result.results[0].findings["direct"].estimate == 0
    again = gyges.analyze(gyges.export(out, format="csv").files[0])
    assert [e.findings for e in again.results] == [e.findings for e in result.results]
    with pytest.raises(GateError, match="one Task of the suite, it got worse") as failed:
        gyges.compare(tmp_path / "steady", out, fail_above=0.9)
    (pair,) = failed.value.result.comparisons
    assert pair.outcome == "not decided"
    assert "hide a Task on which it got worse" in " ".join(pair.summary)
