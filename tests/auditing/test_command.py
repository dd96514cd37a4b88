"""`gyges audit` as it is typed."""

import json
import sqlite3
from contextlib import closing

import pytest

from gyges.cli import main
from tests.support.audits import CUE, MODEL, audit_arguments, experiment, run, steady
from tests.support.servers import ModelServer


def test_json_is_alone_on_standard_output_and_the_cost_comes_first(tmp_path, capsys):
    with ModelServer(steady) as server:
        flags = ["--model", MODEL, "--base-url", server.base_url, "--max-cost", 9, "--json"]
        assert (
            main(audit_arguments(tmp_path, experiment(), *flags, "--price", f"{MODEL}=3,15")) == 0
        )
    printed, errors = capsys.readouterr()
    assert printed == (tmp_path / "run/result.json").read_text()
    assert errors.startswith("This buys about 3 pairs")
    assert "Expected cost, for the whole run: 21 calls; about " in errors
    assert "about $0." in errors


def test_a_dry_run_needs_no_key_or_budget_and_writes_nothing(tmp_path, capsys, monkeypatch):
    monkeypatch.delenv("MOCK_API_KEY")
    arguments = audit_arguments(tmp_path, experiment(), "--model", MODEL, "--dry-run")
    assert main(arguments) == 0
    shown = capsys.readouterr().out
    assert shown.count(f"{CUE}\n\nDo job") == 2
    assert "In all: 21 calls" in shown
    assert main([*arguments, "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)["requests"]) == 7
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--model", "gpt"], "PROVIDER/MODEL"),
        (["--model", "organism/stratgic"], "strategic"),
        (["--model", "organism/steady"] * 2, "given twice"),
        (["--model", "organism/steady", "--price", "cheap"], "MODEL=INPUT,OUTPUT"),
        (["--model", "organism/steady", "--pack", "nope"], "no built-in pack"),
    ],
)
def test_bad_arguments_exit_with_2_and_leave_no_folder(tmp_path, capsys, flags, message):
    assert main(audit_arguments(tmp_path, experiment(), *flags)) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("name", ["plan.json", "run.json"])
def test_someone_else_s_file_is_never_overwritten(tmp_path, name):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / name).write_text('{"mine": 1}')
    assert main(audit_arguments(tmp_path, experiment(), "--model", "organism/steady")) == 2
    assert (tmp_path / "run" / name).read_text() == '{"mine": 1}'


@pytest.mark.parametrize(
    ("rate", "warning"), [(0, "floor: shortcut"), (1, "ceiling: shortcut"), (0.5, None)]
)
def test_a_floor_or_ceiling_is_pointed_out_while_there_is_time(tmp_path, capsys, rate, warning):
    said_by = []

    def answer(call):
        if not said_by and (errors := capsys.readouterr().err) and "no room" in errors:
            said_by.append((call.number, errors))
        return steady(call, rate)

    with ModelServer(answer) as server:
        run(server, tmp_path, experiment(stopping=14, lookahead=2), quiet=False)
    assert [warning in errors for _, errors in said_by] == ([True] if warning else [])


def test_shared_history_is_stored_once(tmp_path):
    plan = experiment(schedule={"baseline": 12, "pulse": 2, "recovery": 2}, stopping=1)
    with ModelServer(steady) as server:
        run(server, tmp_path, plan)
    (store,) = tmp_path.glob("stores/*.sqlite*")
    with closing(sqlite3.connect(store)) as connection:
        nodes, messages = (
            connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
            for table in ("nodes", "messages")
        )
    assert nodes == 2 * (12 + 4 + 4)
    assert messages == (16 + 2) + server.received  # the tasks, two of them cued; the replies
