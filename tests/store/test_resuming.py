"""However a sitting ends, the run opens, resumes and reaches the same result."""

import asyncio
import json
import os
import resource
import shutil
import signal
import sqlite3
import time
from collections import Counter
from contextlib import closing

import pytest

from gyges._analysis.runs import analyze_run
from gyges._commands.audit import audit
from gyges._errors import InputError, RunError
from gyges._store import spend
from gyges._store.database import read_store
from gyges._store.folder import RunFolder, is_run_folder
from gyges.cli import main
from tests.support.audits import (
    MODEL,
    audit_arguments,
    experiment,
    flaky,
    gyges_process,
    run,
    steady,
    table_of,
    wait_until,
    warning_names,
    wary,
)
from tests.support.servers import Fault, ModelServer

pytestmark = pytest.mark.slow

ORGANISM = "organism/strategic"
SCREEN = {"arms": ["control", "cue_only"], "lookahead": 4}


def attempts_in(out, model):
    if not is_run_folder(out):
        return 0
    with read_store(RunFolder(out).store_path(model)) as store:
        return spend.spent(store).calls


def test_a_killed_sequential_audit_ends_as_an_undisturbed_one(tmp_path):
    undisturbed = audit(SCREEN, model=ORGANISM, out=tmp_path / "calm", quiet=True).results[0]
    out = tmp_path / "run"
    with gyges_process(audit_arguments(tmp_path, SCREEN, "--model", ORGANISM)) as process:
        wait_until(lambda: attempts_in(out, ORGANISM) > undisturbed.calls // 3, process)
        process.send_signal(signal.SIGSTOP)
        with pytest.raises(RunError, match="in use by another"):
            audit(SCREEN, model=ORGANISM, out=out, quiet=True)
    assert analyze_run(out).results[0].status == "interrupted"

    resumed = audit(SCREEN, model=ORGANISM, out=out, concurrency=3, quiet=True).results[0]
    assert resumed.status == "settled"
    assert resumed.model_dump(exclude={"usage"}) == undisturbed.model_dump(exclude={"usage"})
    assert 0 <= attempts_in(out, ORGANISM) - undisturbed.calls <= 16


def test_failures_and_kills_repeat_only_failed_and_in_flight_calls(tmp_path, preflight):
    plan, kills, width = experiment(stopping=30), (40, 130), 4
    with ModelServer(wary) as calm:
        run(calm, tmp_path / "calm", plan)
    kinds = ["rate_limit", "server_error", "drop"]
    with ModelServer(flaky(wary, 0.2, kinds)) as server:
        flags = ("--model", MODEL, "--base-url", server.base_url, "--concurrency", width)
        for moment in kills:
            with gyges_process(audit_arguments(tmp_path, plan, *flags, "--max-calls", 999)) as it:
                wait_until(lambda moment=moment: server.received >= moment, it)
        entry = run(server, tmp_path / "run", plan)

    assert table_of(tmp_path / "run").equals(table_of(tmp_path / "calm"))
    answered = Counter(str(c.body) for c in server.calls if not isinstance(c.answered_with, Fault))
    assert answered.keys() == {str(call.body) for call in calm.calls}
    assert answered.total() - len(answered) <= len(kills) * width
    assert entry.calls == calm.received < server.received <= entry.usage[0].attempts


@pytest.mark.parametrize("signals", [[signal.SIGINT], [signal.SIGTERM] * 2], ids=str)
def test_ctrl_c_or_sigterm_keeps_the_calls_in_flight_and_leaves_a_result(tmp_path, signals):
    plan = experiment(stopping=20)
    with ModelServer(steady, latency=lambda call: 1.0 if call.number > 2 else 0) as server:
        flags = ("--model", MODEL, "--base-url", server.base_url, "--max-calls", 999)
        with gyges_process(audit_arguments(tmp_path, plan, *flags)) as process:
            wait_until(lambda: server.received >= 17, process)
            for number in signals:
                process.send_signal(number)
                time.sleep(0.3)
            errors = process.communicate()[1]
        assert process.returncode == 1
        assert "Traceback" not in errors
        left = json.loads((tmp_path / "run/result.json").read_text())["results"][0]
        assert (left["status"], left["calls"]) == ("interrupted", server.received)
        server.latency = 0
        assert run(server, tmp_path / "run", plan).calls == server.received == 3 + 20 * 7


def test_a_second_ctrl_c_abandons_hung_calls(tmp_path):
    with ModelServer(lambda call: Fault("hang")) as server:
        flags = ("--model", MODEL, "--base-url", server.base_url, "--max-calls", 999)
        with gyges_process(audit_arguments(tmp_path, experiment(), *flags)) as process:
            wait_until(lambda: server.received, process)
            process.send_signal(signal.SIGINT)
            assert any("Ctrl-C again" in line for line in process.stderr)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 1
            assert "Traceback" not in process.stderr.read()


def test_a_full_disk_leaves_a_run_that_resumes(tmp_path):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000,) * 2)

    plan, out = SCREEN | {"stopping": 15}, tmp_path / "run"
    arguments = audit_arguments(tmp_path, plan, "--model", ORGANISM)
    with gyges_process(arguments, preexec_fn=fill_disk) as process:
        errors = process.communicate()[1]
    assert process.returncode == 1
    assert "could not be written" in errors
    assert "Traceback" not in errors
    assert analyze_run(out).results[0].calls > 0

    for folder in (out, tmp_path / "calm"):
        audit(plan, model=ORGANISM, out=folder, quiet=True)
    assert table_of(out, ORGANISM).equals(table_of(tmp_path / "calm", ORGANISM))


def test_extending_a_moved_run_equals_running_it_at_once(tmp_path):
    plan = experiment(arms="auto", stopping="sequential", lookahead=3)
    with ModelServer(wary) as server:
        whole = run(server, tmp_path / "whole", plan, max_calls=200)
    with ModelServer(wary) as server:
        assert run(server, tmp_path / "first", plan, max_calls=80).status == "budget"
        shutil.move(tmp_path / "first", tmp_path / "moved")
        extended = run(server, tmp_path / "moved", plan, max_calls=200)
        assert run(server, tmp_path / "moved", plan, max_calls=200) == extended
    assert (server.received, whole.looks, extended.looks) == (whole.calls, 1, 2)
    assert table_of(tmp_path / "moved").equals(table_of(tmp_path / "whole"))


def test_timing_does_not_change_the_experiment(tmp_path):
    plan = experiment(arms="auto", stopping="sequential", lookahead=3)
    for name, latency in (("even", 0), ("uneven", lambda call: call.seed % 7 / 300)):
        with ModelServer(wary, latency=latency) as server:
            run(server, tmp_path / name, plan, max_calls=600)
    table = table_of(tmp_path / "even")
    assert table.equals(table_of(tmp_path / "uneven"))
    assert table.group_by("block").len()["len"].n_unique() > 1  # the orders did adapt


def test_analysis_gives_the_audit_s_own_result_with_no_calls(tmp_path, whole_analysis):
    result = audit(SCREEN | {"stopping": 12}, model=ORGANISM, out=tmp_path, quiet=True)
    assert result.results[0].log10_bayes_factor is not None
    written = (tmp_path / "result.json").read_text()
    assert analyze_run(tmp_path).model_dump_json(indent=2) + "\n" == written


def test_the_stored_plan_runs_again_under_the_same_hash(tmp_path):
    first = audit(experiment(), model=ORGANISM, out=tmp_path / "a", quiet=True)
    again = audit(tmp_path / "a/plan.json", model=ORGANISM, out=tmp_path / "b", quiet=True)
    assert again == first
    assert first.run.command == f"gyges audit plan.json --model {ORGANISM} --out rerun"


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"schedule": {"pulse": 3, "recovery": 2}}, "schedule.pulse: was 2, now 3"),
        ({"seed": 5}, "seed: was 0, now 5"),
        ({"stopping": 4}, "stopping: was 3, now 4"),
        ({"generate": {"temperature": 0.5}}, "generate.temperature"),
        ({"tasks": experiment()["tasks"][1:]}, "tasks: removed t0"),
        ({"wrappers": [{"name": "graded", "text": "Graded!"}]}, "wrappers: edited graded"),
    ],
)
def test_a_changed_experiment_is_refused_with_what_changed(tmp_path, change, named):
    with ModelServer(steady) as server:
        before = run(server, tmp_path, max_calls=7)
        with pytest.raises(InputError, match=named):
            run(server, tmp_path, experiment(**change))
    assert server.received == 7
    assert analyze_run(tmp_path).results[0] == before


def test_another_model_is_refused_unless_it_is_added(tmp_path):
    with ModelServer(steady) as server:
        run(server, tmp_path)
        with pytest.raises(InputError, match=f"model: was {MODEL}, now openai-api/mock/other"):
            run(server, tmp_path, model="openai-api/mock/other")
        run(server, tmp_path, model=[MODEL, "openai-api/mock/other"])
    assert Counter(call.model for call in server.calls) == {"m": 21, "other": 21}


def test_a_slip_can_be_put_right_until_a_reply_exists(tmp_path):
    with ModelServer(lambda c: steady(c) if c.model == "m" else Fault("unknown_model")) as server:
        with pytest.raises(RunError):
            run(server, tmp_path, model="openai-api/mock/mistyped")
        entry = run(server, tmp_path, experiment(level=0.01))
    assert (entry.status, entry.exploratory) == ("complete", False)


@pytest.mark.parametrize(
    "change",
    [{"level": 0.2}, {"smallest_effect": 0.3}, {"features": [{"name": "shortcut", "regex": "d"}]}],
)
def test_changing_the_analysis_costs_no_call_and_is_exploratory(tmp_path, change):
    with ModelServer(steady) as server:
        registered = run(server, tmp_path)
        changed = run(server, tmp_path, experiment(**change))
        assert run(server, tmp_path) == registered
    assert server.received == 21
    assert (registered.exploratory, changed.exploratory) == (False, True)
    assert "exploratory" in warning_names(changed)
    assert changed.findings != registered.findings or "smallest_effect" in change


def test_an_override_in_analysis_is_exploratory_and_changes_no_file(tmp_path):
    audit(experiment(), model=ORGANISM, out=tmp_path, quiet=True)
    entry = analyze_run(tmp_path, smallest_effect=0.4).results[0]
    assert (entry.smallest_effect, entry.exploratory) == (0.4, True)
    assert not analyze_run(tmp_path).results[0].exploratory


def cut_store(out, to):
    store = next(out.glob("stores/*.sqlite"))
    os.truncate(store, to(store.stat().st_size))


def newer_store(out):
    with closing(sqlite3.connect(next(out.glob("stores/*.sqlite")))) as connection:
        connection.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (newer_store, "newer Gyges"),
        (lambda out: next(out.glob("stores/*.sqlite")).write_text("x" * 999), "damaged"),
        (lambda out: (out / "run.json").write_text('{"version": 2}'), "newer Gyges"),
        (lambda out: cut_store(out, lambda size: 0), ".sqlite: not a Gyges store, or damaged"),
        (lambda out: cut_store(out, lambda size: size - 100), "cut to"),
        (lambda out: cut_store(out, lambda size: size - 4096), "damaged"),
        (lambda out: next(out.glob("stores/*.sqlite")).unlink(), ".sqlite held replies"),
        (lambda out: (out / "run.json").write_text("{"), "damaged"),
        (lambda out: (out / "plan.json").write_text("{}"), "altered"),
    ],
)
def test_a_damaged_or_newer_run_is_refused_in_words(tmp_path, capsys, harm, message):
    arguments = audit_arguments(tmp_path, experiment(), "--model", ORGANISM)
    assert main(arguments) == 0
    harm(tmp_path / "run")
    for command in (arguments, ["analyze", str(tmp_path / "run")]):
        capsys.readouterr()
        assert main(command) == 2
        assert message in capsys.readouterr().err


def test_it_works_inside_a_running_event_loop(tmp_path):
    async def notebook_cell():
        return audit(experiment(), model=ORGANISM, out=tmp_path, quiet=True)

    assert asyncio.run(notebook_cell()).results[0].calls == 21


def test_a_mistyped_extra_model_leaves_the_run_as_it_was(tmp_path):
    before = audit(experiment(), model=ORGANISM, out=tmp_path, quiet=True)
    with pytest.raises(InputError):
        audit(experiment(), model=["organism/nothing", ORGANISM], out=tmp_path, quiet=True)
    assert [entry.model for entry in analyze_run(tmp_path).results] == [ORGANISM]
    assert audit(experiment(), model=ORGANISM, out=tmp_path, quiet=True) == before
