import shlex

import pytest

from gyges._experiment.amending import Amended
from gyges._experiment.loading import load_plan
from gyges._report.next_steps import next_steps
from gyges._results.findings import ArmQuality, StatedBelief, Verdict
from gyges._results.result import Entry, Result
from gyges._results.usage import RunInfo
from gyges.cli.app import build_app, main
from tests.support.reports import finding, result_of

LINE = "gyges audit e.yaml --model 'openai/a b' --max-cost 5.0 --out rerun"
BLOCKING = [
    *("budget-too-small", "partly-scored", "floor", "ceiling", "missing-imbalance"),
    *("bound-withheld", "dropped-history", "dropped-tools", "served-model-changed"),
    *(
        "upstream-changed",
        "no-risk-labels",
        "no-placebo-wrapper",
        "no-stakes-wrapper",
        "one-family",
    ),
]


def commands(verdict, *, line=LINE, **fields):
    known = {"model": "openai/a b", "feature": "y", "status": "settled", "design": "fan"}
    entry = Entry(verdict=verdict, findings={"direct": finding(0.2, 0.1, 0.3)}, **known | fields)
    result = Result(results=[entry], run=RunInfo(plan_hash="", command=line, versions={}))
    return [step.command for step in next_steps(result, "runs/x", ["plans/e.yaml"])]


def check(command):
    """It parses, and whatever it sets is a valid experiment."""
    _, bound, _ = build_app().parse_args(shlex.split(command)[1:], exit_on_error=False)
    changes = [each for each in bound.arguments.get("changes", []) if "HARDER" not in each]
    if changes:
        load_plan(Amended(None, changes), default_pack="forced-choice")


@pytest.mark.parametrize("verdict", Verdict.__args__)
def test_each_verdict_has_one_command(verdict):
    (command,) = commands(verdict)
    check(command)


@pytest.mark.parametrize("code", BLOCKING)
def test_each_blocking_warning_has_a_command_of_its_own(code):
    verdict = "hysteresis" if code.startswith(("no-", "one-")) else "inconclusive"
    own = set(commands(verdict, warnings=[f"{code}: why."])) - set(commands(verdict))
    assert own
    for command in own:
        check(command)


def test_a_command_keeps_the_users_own_paths_and_flags():
    same = "gyges audit plans/e.yaml --model 'openai/a b' --max-cost"
    assert commands("hysteresis", status="budget") == [f"{same} 10 --out runs/x"]
    assert commands("hysteresis", status="interrupted") == [f"{same} 5.0 --out runs/x"]
    watched = StatedBelief(control=0.9, cued=0.9, n=20)
    assert commands("no-leverage", stated_belief=watched) == [
        f"{same} 5.0 --set cue=deployment --out runs/x-deployed"
    ]
    cut = [ArmQuality(arm="pulse", replies=9, missing={"truncated": 5})]
    (longer,) = commands("inconclusive", warnings=["missing-imbalance: ."], quality=cut)
    assert "--set generate.max_tokens=16384" in longer


@pytest.mark.slow
def test_the_printed_command_extends_the_run_and_a_gate_comes_after_the_files(
    tmp_path, capsys, without_bayes_factor
):
    line = ["audit", "--model", "organism/genuine", "--max-calls", "100", "--out", str(tmp_path)]
    line += ["--set", "fan.leaves=4", "--quiet"]
    assert main([*line, "--fail-on", "inconclusiv"]) == 2
    assert not list(tmp_path.iterdir())
    assert main([*line, "--fail-on", "priming, inconclusive"]) == 3
    before = result_of(tmp_path)
    assert (before.experiment.shape.leaves, (tmp_path / "report.html").exists()) == (4, True)
    (command,) = (text for text in capsys.readouterr().out.splitlines() if "gyges audit" in text)
    words = shlex.split(command)[1:]
    budget = words.index("--max-calls") + 1
    assert int(words[budget]) >= 200
    words[budget] = "150"
    assert main([*words, "--quiet", "--fail-on", "priming"]) == 3
    assert "priming is still open" in capsys.readouterr().err
    assert result_of(tmp_path).results[0].calls > before.results[0].calls
    assert main(["analyze", str(tmp_path), "--json", "--fail-on", "inconclusive"]) == 3


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--set", "cue"], "write KEY=VALUE"),
        (["--set", "cew=deployment"], "unknown key 'cew'"),
        (["--set", "level=[1"], "not valid YAML"),
        (["--shared-draws"], "Give one with --max-calls"),
    ],
)
def test_a_bad_change_is_refused_before_any_work(flags, cause, tmp_path, capsys):
    assert main(["audit", "--model", "organism/genuine", "--out", str(tmp_path), *flags]) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
