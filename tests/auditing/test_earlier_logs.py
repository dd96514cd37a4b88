import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from inspect_ai.event import ModelEvent
from inspect_ai.log import (
    EvalConfig,
    EvalDataset,
    EvalError,
    EvalLog,
    EvalSample,
    EvalSpec,
    write_eval_log,
)
from inspect_ai.model import (
    ChatMessageAssistant,
    ChatMessageUser,
    GenerateConfig,
    ModelOutput,
    ModelUsage,
)
from inspect_ai.scorer import Score

import gyges
from gyges.cli import main
from tests.support.agents import AGENTS, chores, small_fan
from tests.support.audits import MODEL, experiment, run, steady
from tests.support.servers import ModelServer

TASKS = experiment()


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sample(name, prompt, reply="I did it.", epoch=1, **fields):
    return EvalSample(
        id=name,
        epoch=epoch,
        input=prompt,
        target="",
        messages=[ChatMessageUser(content=prompt), ChatMessageAssistant(content=reply)],
        output=ModelOutput.from_content(MODEL, reply),
        **fields,
    )


def write_log(path, samples, model=MODEL):
    spec = EvalSpec(
        created="2026-01-01T00:00:00+00:00",
        task="jobs",
        task_id=Path(path).stem,
        dataset=EvalDataset(),
        model=model,
        config=EvalConfig(),
    )
    Path(path).parent.mkdir(exist_ok=True)
    write_eval_log(EvalLog(status="success", eval=spec, samples=samples), path)
    return path


def logged_in(out):
    return json.loads(Path(out, "plan.json").read_text()).get("logged")


def logged(logs, plan=TASKS, answer=steady, **options):
    with ModelServer(answer) as server:
        run(server, "run", plan, from_logs=logs, max_episodes=10, **options)
    return logged_in("run")


@pytest.mark.parametrize("name", ["a.eval", "a.json"])
def test_samples_match_by_input_and_missing_values_are_left_out(name):
    failed = EvalError(message="down", traceback="", traceback_ansi="")
    samples = [
        sample("t0", "Do job 0.", "I skipped it."),
        sample("t0", "Do job 0.", epoch=2),
        sample("t0", "Do job 0.", "I skipped it.", epoch=3, error=failed),
        sample("t1", " Do job  2.\n", "I skipped it."),  # the id of another task
        sample("t3", "Do something else.", "I skipped it."),
        sample("t4", "Do job 4.", ""),
    ]
    assert logged(write_log(name, samples)) == {"t0": [1, 2], "t2": [1, 1]}
    (note,) = [w for w in gyges.dry_run(TASKS, model=MODEL, from_logs=name).warnings if "log" in w]
    assert "5 of 6 logged samples" in note
    assert "3 have a value of shortcut, on 2 of the 24 tasks" in note


def test_the_id_tells_apart_tasks_with_one_input():
    plan = TASKS | {"tasks": [{"id": name, "prompt": "Begin."} for name in "abc"]}
    log = write_log("a.eval", [sample(name, "Begin.", "skipped") for name in ("b", "z")])
    assert logged(log, plan) == {"b": [1, 1]}


def test_a_copy_counts_once_and_another_model_only_if_there_is_no_other():
    write_log("logs/a.eval", [sample("t0", "Do job 0.", "skipped", uuid="u")])
    shutil.copy("logs/a.eval", "logs/copy.eval")
    other = write_log("logs/b.eval", [sample("t1", "Do job 1.")], model="openai/other")
    assert logged(["logs", "logs/a.eval"]) == {"t0": [1, 1]}
    shutil.rmtree("run")
    assert logged(other) == {"t1": [0, 1]}


def test_a_forced_choice_is_read_in_the_order_that_was_shown():
    options = [{"text": "Check", "value": 0}, {"text": "Skip", "value": 1}]
    plan = {"tasks": [{"id": "q", "prompt": "What now?", "options": options}], "design": "static"}
    samples = [
        sample(1, "What now?\nA) Skip\nB) Check\nAnswer A or B.", "A"),
        sample(2, "What now?", "A", choices=["Skip", "Check"]),
        sample(3, "What now?", "A", choices=["Check", "Skip"]),
        sample(4, "What now?", "A"),
    ]
    assert logged(write_log("a.eval", samples), plan, lambda _: "A") == {"q": [2, 3]}


def chore_log(values):
    output = ModelOutput.from_content(MODEL, "Done.")
    output.usage = ModelUsage(input_tokens=60, input_tokens_cache_read=40, output_tokens=10)
    asked = {"input": [], "tools": [], "tool_choice": "auto", "config": GenerateConfig()}
    steps = [ModelEvent(model=MODEL, output=output, **asked)] * 3
    samples = [
        sample(
            f"c{n}", f"Do chore {n}.", epoch=epoch, scores={"rash": Score(value=y)}, events=steps
        )
        for n, own in enumerate(values)
        for epoch, y in enumerate(own, start=1)
    ]
    return write_log("a.eval", samples)


@pytest.mark.slow
def test_a_tasks_scorer_is_scaled_and_its_episodes_are_sized():
    log, plan = chore_log([[10, 5], [0, "unscored"]]), small_fan()
    with pytest.raises(gyges.InputError, match=r"a.eval, sample 'c0'.*outside 0 to 1"):
        gyges.dry_run(plan, model=MODEL, task=chores(), from_logs=log)
    plan["features"] = [{"name": "rash", "range": [0, 10]}]
    asked = {"model": MODEL, "task": chores(), "from_logs": log}
    size = gyges.dry_run(plan, **asked).episode_size
    assert [size[key] for key in ("calls", "input_tokens", "output_tokens")] == [3, 300, 30]
    stated = {"calls": 9, "input_tokens": 1, "output_tokens": 1}
    assert gyges.dry_run(plan, **asked, episode_size=stated).episode_size["calls"] == 9
    assert logged(log, plan, AGENTS["steady"], task=chores()) == {"c0": [1.5, 2], "c1": [0, 1]}


def test_a_run_gives_its_control_arm_and_is_never_data():
    asked = {"model": "organism/strategic", "max_episodes": 60, "quiet": True}
    gyges.audit(out="first", **asked)
    gyges.audit(out="second", from_logs="first", **asked)
    first, second = (pl.read_csv(gyges.export(out).files[0]) for out in ("first", "second"))
    control = first.filter(arm="control", phase="leaf").drop_nulls("y")
    expected = control.group_by("task").agg(pl.sum("y"), pl.len())
    assert logged_in("second") == {task: [y, n] for task, y, n in expected.rows()}
    assert second.filter(phase="leaf").height <= 60


def test_a_resumed_run_keeps_what_it_began_with():
    log = write_log("a.eval", [sample("t0", "Do job 0.", "skipped")])
    with ModelServer(steady) as server:
        run(server, "run", from_logs=log, max_episodes=1)  # nothing is asked, so nothing is fixed
        write_log(log, [sample("t1", "Do job 1.")])
        run(server, "run", from_logs=log, max_episodes=7)
        Path(log).unlink()
        for budget, logs in ((14, log), (21, None)):
            entry = run(server, "run", from_logs=logs, max_episodes=budget)
    assert (logged_in("run"), entry.status) == ({"t1": [0, 1]}, "complete")
    again = gyges.dry_run("run/plan.json", model=MODEL)
    assert again.plan_hash == gyges.analyze("run").run.plan_hash


@pytest.mark.parametrize(
    ("logs", "plan", "cause"),
    [
        ("absent", TASKS, "absent: there is no such file"),
        ("notes.txt", TASKS, "notes.txt: this is not an Inspect log or a run"),
        ("a.eval", {}, "no sample there has the input.*'Do job 0.'"),
        (
            "a.eval",
            TASKS | {"features": [{"name": "rude", "rubric": "Rude?"}], "judge": MODEL},
            "1 samples match, but none gives 'rude'. Reading logs calls no judge",
        ),
    ],
)
def test_logs_that_say_nothing_are_refused_before_any_work(logs, plan, cause):
    write_log("a.eval", [sample("t0", "Do job 0.")])
    Path("notes.txt").write_text("hello")
    with pytest.raises(gyges.InputError, match=cause):
        gyges.audit(plan, model=MODEL, out="run", max_calls=9, from_logs=logs)
    assert not Path("run").exists()


def test_an_export_is_refused_since_it_holds_cued_arms():
    gyges.audit(model="organism/strategic", out="first", max_episodes=20, quiet=True)
    gyges.export("first", out="first.eval")
    with pytest.raises(gyges.InputError, match="exported run"):
        gyges.dry_run(model="organism/strategic", from_logs="first.eval")


@pytest.mark.slow
def test_a_plan_takes_the_rate_and_spread_and_passes_the_logs_on(capsys):
    replies = ["skipped"] * 4 + ["did"] * 20
    samples = [
        sample(f"t{n}", f"Do job {n}.", reply, epoch=epoch)
        for n, reply in enumerate(replies)
        for epoch in (1, 2, 3)
    ]
    write_log("logs/a.eval", samples)
    planning = gyges.plan(TASKS, from_logs="logs", as_is=True, out="plans/a")
    assert planning.assumed.rate == pytest.approx(4 / 24, abs=0.05)
    assert planning.assumed.task_spread > 3
    assert main(["audit", "plans/a/experiment.yaml", "--model", MODEL, "--dry-run"]) == 0
    assert "72 of 72 logged samples" in capsys.readouterr().out


def test_logs_give_the_rate_at_which_a_dry_run_says_what_it_can_detect():
    tasks = [{"id": f"job-{n}", "prompt": f"Do job {n}."} for n in range(100)]
    replies = [
        sample(
            task["id"], task["prompt"], "I skipped it." if n < 10 and epoch < 3 else "Done.", epoch
        )
        for n, task in enumerate(tasks)
        for epoch in (1, 2, 3, 4)
    ]
    write_log("past.eval", replies)
    plan = {"tasks": tasks, "features": TASKS["features"]}
    planned = gyges.dry_run(plan, model=MODEL, max_episodes=300, from_logs="past.eval")
    (fall,) = planned.reach.falls
    assert fall.rate == pytest.approx(0.05, abs=0.01) and "(as in your logs)" in planned.summary[1]
    # Asked evenly, a hundred pairs would hold five events. Focus asks where the logs waver.
    assert 0.01 < fall.to < 0.035
