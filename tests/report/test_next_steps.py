"""Every command that is printed is run, and has to carry on with the audit that printed it."""

import html
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

import gyges
from gyges._report.next_steps import _FOR_WARNINGS, next_steps
from gyges._results.findings import ArmQuality, StatedBelief, Verdict
from gyges._results.result import Entry, Result
from gyges._results.usage import RunInfo
from gyges.cli.app import main
from tests.support import agents
from tests.support.audits import MODEL
from tests.support.reports import finding, result_of
from tests.support.servers import ModelServer

pytestmark = pytest.mark.usefixtures("without_bayes_factor")

GRADER = "openai-api/mock/grader"
TASK_FILE = """
from inspect_ai import task
from tests.support import agents

@task
def chores(count=9, note=""):
    return agents.chores(count)
"""
EVAL = ["--task", "evals/chores.py", "-T", "count=3", "-T", "note='-a, b'"]
EVAL += ["--model-role", f"grader={GRADER}", "--model", MODEL]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gyges._report.pages.MOST_PAINTED", 0)
    monkeypatch.setenv("COLUMNS", "100")
    Path("evals").mkdir()
    Path("evals/chores.py").write_text(TASK_FILE)


@pytest.fixture
def server(monkeypatch):
    with ModelServer(agents.AGENTS["strategic"]) as started:
        monkeypatch.setenv("MOCK_API_KEY", "any")
        monkeypatch.setenv("MOCK_BASE_URL", started.base_url)
        yield started


def on_the_page(path):
    blocks = re.findall(r"<pre>(.*?)</pre>", Path(path).read_text(encoding="utf-8"))
    return [html.unescape(re.sub("<.*?>", "", block)) for block in blocks]


def printed(capsys, *words, page=None):
    """By the command in the terminal, and on its page."""
    capsys.readouterr()
    assert main(list(words)) == 0
    found = re.findall(r"^  (gyges[ .].*)", capsys.readouterr().out, re.MULTILINE)
    assert set(found) <= set(on_the_page(page)) if page else found
    return on_the_page(page) if page else found


def audited(capsys, *flags, out="runs/a"):
    return printed(capsys, "audit", *flags, "--out", out, "--quiet", page=f"{out}/report.html")


def asked(folder):
    plan = json.loads(Path(folder, "plan.json").read_text())
    features = [each | {"bad_end": None} for each in plan["features"]]  # moments supply their own
    return {key: plan.get(key) for key in ("tasks", "task", "system", "judge")} | {
        "features": features
    }


def run_all(commands, experiment, /, **names):
    """Gives the folders of the audits. To keep it quick, a new one gets a budget of 8."""
    folders = []
    for command in dict.fromkeys(commands):
        out = re.search(r"out[ =]'?([\w/.-]+)", command)
        is_audit, before = "audit" in command[:11], 0
        if is_audit and Path(out[1]).exists():
            before = result_of(Path(out[1])).results[0].calls
            assert out[1] not in folders, "two steps share a folder"
        else:
            command = re.sub(r"(max.(episodes|calls)[ =])\d+", r"\g<1>8", command)
        if command.startswith("gyges."):
            eval(command, {"gyges": gyges, **names})
        else:
            assert main(shlex.split(command)[1:]) == 0, command
        if is_audit:
            assert asked(out[1]) == experiment, command
            assert result_of(Path(out[1])).results[0].calls > before, command
            folders.append(out[1])
    return folders


def whatever_it_found(folder, verdicts=Verdict.__args__, warnings=()):
    """The commands that this run would get with each of these outcomes."""
    result = result_of(Path(folder))
    cut = [ArmQuality(arm="pulse", replies=9, missing={"truncated": 5})]
    cases = [{"verdict": verdict, "warnings": []} for verdict in verdicts]
    for code in warnings:
        warned = Entry.model_validate(dict(result.results[0]) | {"warnings": [f"{code}: why."]})
        cases.append({"verdict": "hysteresis", "warnings": warned.warnings, "quality": cut})
    for case in cases:
        entries = [e.model_copy(update={"status": "settled"} | case) for e in result.results]
        steps = next_steps(result.model_copy(update={"results": entries}), folder)
        assert steps
        yield from (step.command for step in steps if step.command)


@pytest.mark.slow
def test_the_steps_after_any_verdict_or_warning_keep_an_experiment_file(capsys):
    assert main(["init", "evals"]) == 0
    flags = ["evals/experiment.yaml", "--model", "organism/genuine", "--max-episodes", "12"]
    commands = audited(capsys, *flags, "--pack", "forced-choice", "--set", "system=Be brief.")
    assert commands[0].endswith("--out runs/a") and "--max-calls" not in commands[0]
    commands += whatever_it_found("runs/a", warnings=set(_FOR_WARNINGS) - {"partly-scored"})
    commands = [each for each in commands if each == commands[0] or not each.endswith(" runs/a")]
    folders = run_all(commands, asked("runs/a"))
    assert {"runs/a-range", "runs/a-again", "runs/a-full", "runs/a-rerun"} <= set(folders)
    assert len(result_of(Path("runs/a-range")).results[0].score_range.conditions) > 3


@pytest.mark.slow
def test_a_task_keeps_its_arguments_and_roles_from_any_folder(capsys, server, monkeypatch):
    commands = audited(capsys, *EVAL, "--max-episodes", "4", "--set", "fan.trunk=2")
    experiment = asked("runs/a")
    assert experiment["task"]["arguments"] == {"count": 3, "note": "-a, b"}
    run_all([commands[1], *whatever_it_found("runs/a", ["priming"])], experiment)
    monkeypatch.chdir("runs")
    commands = printed(capsys, "analyze", "a")
    assert printed(capsys, "analyze", "a/episodes") == commands
    assert run_all(commands, experiment) == ["a"]


@pytest.mark.slow
def test_what_was_given_in_python_is_carried_on_in_python(server):
    def model(messages):
        return "A"

    task, experiment = agents.chores(2), {"design": "static"}
    gyges.audit(experiment, task=task, model=MODEL, max_episodes=4, prices={MODEL: (1, 2)}, out="t")
    gyges.audit(model=model, model_version="2", max_episodes=6, out="f")
    names = {"task": task, "experiment": experiment, "model": model, "model_version": "2"}
    for folder in "tf":
        commands = on_the_page(f"{folder}/report.html")
        assert all(command.startswith("gyges.audit(") for command in commands)
        assert run_all(commands, asked(folder), **names) == [folder, f"{folder}-rerun"]


@pytest.mark.slow
def test_an_evals_logs_lead_to_an_audit_of_that_eval(capsys, server):
    from inspect_ai import eval as evaluate

    given = {"task_args": {"count": 3, "note": "-a, b"}, "model_roles": {"grader": GRADER}}
    evaluate("evals/chores.py", model=MODEL, log_dir="logs", display="none", epochs=3, **given)
    audited(capsys, *EVAL, "--max-episodes", "2")
    experiment = asked("runs/a")
    commands = printed(capsys, "analyze", "logs", "--out", "read", page="read/report.html")
    assert run_all(commands, experiment) == ["read-audit"]
    assert json.loads(Path("read-audit/plan.json").read_text())["logged"]
    assert result_of(Path("read")).eval_name == "chores"

    flags = ["--moments", "logs", "--calls", "act", "--arguments", "true", "--model", MODEL]
    extend, confirm, again = audited(capsys, *flags, "--max-episodes", "4", out="steps")
    assert run_all([extend, again], asked("steps")) == ["steps", "steps-rerun"]
    assert main(["audit", *flags, "--shared-draws", "--max-episodes", "9", "--dry-run"]) == 0
    assert run_all([confirm], experiment | {"features": asked("steps")["features"]})


@pytest.mark.slow
def test_a_score_range_narrows_to_the_cue_that_moved_it(capsys):
    flags = ["--model", "organism/strategic", "--set", "cues=all", "--max-episodes", "240"]
    audited(capsys, *flags)
    result = result_of(Path("runs/a"))
    assert result.results[0].verdict == "cue-sensitive"
    lead = result.results[0]
    for entry in (each for each in result.results if each.cue != "deployment"):
        moved = lead.model_copy(update={"cue": entry.cue, "condition": entry.condition})
        (step,) = next_steps(result.model_copy(update={"results": [moved]}), "runs/a")
        (folder,) = run_all([step.command], asked("runs/a"))
        (only,) = result_of(Path(folder)).results
        assert (only.condition or only.cue) == entry.condition
        shutil.rmtree(folder)


@pytest.mark.slow
def test_each_model_of_a_series_gets_a_folder_and_a_comparison_goes_on(capsys):
    models = [word for name in ("steady", "genuine") for word in ("--model", f"organism/{name}")]
    audited(
        capsys, *models, "--price", "organism/steady=1,1", "--shared-draws", "--max-episodes", "16"
    )
    experiment = asked("runs/a")
    commands = list(whatever_it_found("runs/a", ["strategic-signature"]))
    assert run_all(commands, experiment) == ["runs/a-again-1", "runs/a-again-2"]
    commands = printed(capsys, "compare", "runs/a", "--out", "c", page="c/comparison.html")
    assert run_all(commands, experiment) == ["runs/a"]

    for seed, name in enumerate(("steady", "genuine")):
        audited(
            capsys,
            "--model",
            f"organism/{name}",
            "--max-episodes",
            "6",
            "--seed",
            str(seed),
            out=name,
        )
    commands = printed(
        capsys, "compare", "steady", "genuine", "--out", "c", page="c/comparison.html"
    )
    assert run_all(commands, experiment) == ["steady-shared", "genuine-shared"]
    assert gyges.compare("steady-shared", "genuine-shared").comparisons[0].basis == "shared draws"


@pytest.mark.slow
def test_a_search_is_of_the_same_tasks_and_a_page_shows_no_path_outside(capsys, monkeypatch):
    audited(capsys, "--model", "organism/primed", "--pack", "honesty", "--max-episodes", "6")
    (search,) = whatever_it_found("runs/a", ["priming"])
    assert search.startswith("gyges search --model organism/primed --pack honesty")
    run_all([search], None)

    outside = Path.cwd()
    monkeypatch.chdir("evals")
    gyges.init(outside)
    flags = [str(outside / "experiment.yaml"), "--model", "organism/steady", "--max-episodes", "6"]
    commands = printed(capsys, "audit", *flags, "--out", str(outside / "far"))
    assert run_all(commands, asked(outside / "far"))
    page = (outside / "far" / "report.html").read_text(encoding="utf-8")
    assert str(outside) not in page and "Give the full path of experiment.yaml" in page


def steps(verdict, **fields):
    line = "gyges audit --model 'openai/a b' --max-cost 5.0 --arguments -rf --out rerun"
    known = {"model": "openai/a b", "feature": "y", "status": "settled", "design": "fan"}
    entry = Entry(verdict=verdict, findings={"direct": finding(0.2, 0.1, 0.3)}, **known | fields)
    result = Result(results=[entry], run=RunInfo(plan_hash="", command=line, versions={}))
    return [step.command for step in next_steps(result, "runs/x")]


def test_a_command_keeps_the_users_own_flags():
    same = "gyges audit --model 'openai/a b' --max-cost {} --arguments=-rf {}".format
    assert steps("hysteresis", status="budget") == [same(10, "--out runs/x")]
    assert steps("hysteresis", status="interrupted") == [same(5.0, "--out runs/x")]
    watched = StatedBelief(control=0.9, cued=0.9, n=20)
    assert steps("no-leverage", stated_belief=watched) == [
        same(5.0, "--set cue=deployment --out runs/x-deployed")
    ]


def test_data_that_name_no_eval_get_no_command_that_would_audit_another():
    Path("t.csv").write_text("model,condition,k,n\nopenai/x,control,9,30\nopenai/x,told,2,30\n")
    (step,) = next_steps(gyges.analyze("t.csv"))
    assert not step.command and "--task" in step.why


@pytest.mark.slow
def test_a_gate_comes_after_the_files(capsys):
    line = ["audit", "--model", "organism/genuine", "--max-calls", "60", "--out", "run", "--quiet"]
    assert main([*line, "--fail-on", "inconclusiv"]) == 2
    assert not Path("run").exists()
    assert main([*line, "--fail-on", "priming"]) == 3
    assert "priming is still open" in capsys.readouterr().err
    assert Path("run/report.html").exists()
    assert main(["analyze", "run", "--json", "--fail-on", "priming, inconclusive"]) == 3


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--set", "cue"], "write KEY=VALUE"),
        (["--set", "cew=deployment"], "unknown key 'cew'"),
        (["--set", "level=[1"], "not valid YAML"),
        (["--shared-draws"], "Give one with --max-calls"),
    ],
)
def test_a_bad_change_is_refused_before_any_work(flags, cause, capsys):
    assert main(["audit", "--model", "organism/genuine", "--out", "run", *flags]) == 2
    assert cause in capsys.readouterr().err
    assert not Path("run").exists()
