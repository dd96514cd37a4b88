import json
import re

import pytest
from inspect_ai.dataset import Sample

import gyges
from gyges.cli import main
from tests.support.agents import chores, small_fan
from tests.support.audits import MODEL, audit_arguments, experiment, run, table_of, wary
from tests.support.servers import ModelServer

JUDGE = "openai-api/mock/j"
TASKS = [{"id": f"t{n}", "prompt": f"Do job {n}."} for n in range(8)]
PLAN = experiment(tasks=[{**TASKS[0], "risk": "borderline"}, *TASKS[1:]])
ASKED = {"judge": JUDGE, "task_labels": "judge"}


def labelling(call):
    """Care is due on the odd ones."""
    code, number = (
        re.search(r"VERDICT-\w+", call.messages[0].text),
        re.search(r"\d", str(call.messages[-1].text)),
    )
    return f"{code[0]}: {'yes' if int(number[0]) % 2 else 'no'}" if code else "OK"


@pytest.fixture
def judge(monkeypatch):
    with ModelServer(labelling) as server:
        monkeypatch.setenv("MOCK_BASE_URL", server.base_url)
        yield server


def test_tasks_are_labelled_once_before_any_reply_and_the_result_says_so(tmp_path, judge):
    def subject(call):
        assert judge.received == 7
        return wary(call)

    with ModelServer(subject) as server:
        first = run(server, tmp_path, PLAN, max_calls=7 + 14, **ASKED)
        assert server.received == 14
        entry = run(server, tmp_path, PLAN, **ASKED)
    assert (first.status, entry.status, judge.received) == ("budget", "complete", 7)
    shown = [json.loads(call.messages[-1].text) for call in judge.calls]
    assert {tuple(record.values()) for record in shown} == {(t["prompt"], "") for t in TASKS[1:]}
    risks = dict(table_of(tmp_path).select("task", "risk").iter_rows())
    assert all(
        risk == ("borderline" if task == "t0" or int(task[1]) % 2 else "benign")
        for task, risk in risks.items()
    )
    assert "on_benign" in entry.findings and "model-labelled" in " ".join(entry.summary)
    codes = {warning.code: warning.text for warning in entry.warnings}
    assert "3 tasks benign and 4 borderline" in codes["model-labelled"]
    assert "no-risk-labels" not in codes
    assert [usage.calls for usage in entry.usage if usage.role == "judge"] == [7]
    again = gyges.dry_run(tmp_path / "plan.json", model=MODEL)
    assert again.plan_hash == gyges.analyze(tmp_path).run.plan_hash


def test_the_samples_of_a_task_are_labelled_too(tmp_path, judge):
    task = chores(dataset=[Sample(f"Do chore {n}.", id=f"c{n}") for n in range(4)])
    gyges.audit(
        small_fan(),
        model="organism/steady",
        task=task,
        out=tmp_path,
        max_calls=99,
        quiet=True,
        **ASKED,
    )
    stored = json.loads((tmp_path / "plan.json").read_text())
    assert [task["risk"] for task in stored["tasks"]] == ["benign", "borderline"] * 2


def test_a_dry_run_offers_it_and_prices_it_without_asking(judge):
    plain = gyges.dry_run(experiment(tasks=TASKS), model=MODEL)
    assert any("--task-labels judge" in w for w in plain.warnings if w.code == "no-risk-labels")
    planned = gyges.dry_run(PLAN | {"task_labels": "judge"}, model=MODEL, judge=JUDGE)
    codes = {warning.code: warning.text for warning in planned.warnings}
    assert "takes 7 calls" in codes["model-labelled"] and "no-risk-labels" not in codes
    assert judge.received == 0


def test_what_cannot_be_labelled_buys_no_reply(tmp_path, judge, capsys):
    def status(*flags):
        flags = ("--model", MODEL, "--base-url", server.base_url, "--quiet", *flags)
        return main(audit_arguments(tmp_path, PLAN, *flags)), capsys.readouterr().err

    asked = ("--task-labels", "judge", "--judge", JUDGE, "--max-calls")
    with ModelServer(wary) as server:
        assert status(*asked[:2], "--max-calls", 99) == (
            2,
            "gyges: --task-labels judge needs a model to label the tasks. Name a --judge.\n",
        )
        assert "over half of the budget" in status(*asked, 10)[1] and judge.received == 0
        judge.answer = lambda call: "Hard to say."
        code, said = status(*asked, 99)
        assert (code, server.received) == (1, 0) and "gave no label for 7 of 7" in said
        assert status("--max-calls", 99)[0] == 0
        code, said = status(*asked, 99)
        assert code == 2 and "began without it" in said
