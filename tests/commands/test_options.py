import inspect
import shlex
import subprocess
import sys

import pytest

import gyges
from gyges.cli import main
from gyges.cli.app import build_app

FUNCTIONS = [gyges.audit, gyges.dry_run, gyges.plan, gyges.search, gyges.score, gyges.calibrate]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_help_describes_every_argument(function):
    described = inspect.getdoc(function).partition("Args:\n")[2].partition("\n\n")[0]
    names = [line.split(":")[0].strip() for line in described.splitlines() if line[4] != " "]
    assert names == list(inspect.signature(function).parameters)
    assert len(names) > 5


def test_a_dry_run_takes_whatever_an_audit_takes():
    audit, dry_run = (list(inspect.signature(each).parameters) for each in FUNCTIONS[:2])
    assert audit[:4] == ["experiment", "model", "out", "base_url"]
    assert dry_run == [*audit, "reply_tokens"]


def test_a_wrong_keyword_is_a_type_error_that_names_the_function():
    with pytest.raises(TypeError, match=r"audit\(\) got an unexpected keyword argument 'max_call'"):
        gyges.audit(model="organism/genuine", out="unused", max_call=5)
    with pytest.raises(TypeError, match=r"audit\(\) missing a required.* 'out'"):
        gyges.audit(model="organism/genuine")


@pytest.mark.parametrize("command", ["audit", "plan", "search", "score", "calibrate"])
def test_every_flag_has_help(command):
    arguments = build_app()[command].assemble_argument_collection(parse_docstring=True)
    assert [each.name for each in arguments if not each.parameter.help] == []


def test_the_help_of_a_command_loads_no_heavy_library():
    script = (
        "import sys; from gyges.cli import main; main(['audit', '--help']);"
        "sys.exit(bool({'numpy', 'pydantic', 'inspect_ai'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def test_the_stored_command_runs_the_same_audit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    asked = {"seed": 0, "pack": "forced-choice", "changes": ["design=static"], "max_calls": 20}
    first = gyges.audit(model="organism/genuine", out="first", concurrency=2, quiet=True, **asked)
    assert first.run.command == (
        "gyges audit --set design=static --model organism/genuine --pack forced-choice --seed 0 "
        "--max-calls 20 --out rerun"
    )
    assert main(shlex.split(first.run.command)[1:]) == 0
    assert gyges.analyze("rerun").run == first.run
