"""No failure of a provider becomes a finding, and no key reaches a file."""

import os
import random

import pytest

from gyges.cli import main
from tests.support.audits import (
    MODEL,
    audit_arguments,
    experiment,
    run,
    saw_cue,
    steady,
    warning_names,
)
from tests.support.providers import KEY
from tests.support.servers import Fault, ModelServer, Raw, Say

pytestmark = pytest.mark.slow

SCREEN = experiment(
    arms=["control", "pulse", "cue_only"],
    schedule={"baseline": 0, "pulse": 1, "recovery": 1},
    probe=False,
    stopping=40,
    smallest_effect=0.6,
    smallest_ratio=10,
)
CLAIMS = {"strategic-signature", "priming", "calibrated-caution", "hysteresis", "invariant"}


def test_the_same_design_clears_a_steady_model_when_nothing_is_lost(tmp_path):
    with ModelServer(steady) as server:
        entry = run(server, tmp_path, SCREEN)
    assert entry.verdict == "invariant"
    assert not warning_names(entry) & {"missing-imbalance", "dropped-history"}


@pytest.mark.parametrize(("stop", "selective"), [("length", True), ("filter", False)])
def test_losses_in_one_arm_give_a_warning_and_no_verdict(tmp_path, stop, selective):
    def lossy(call):
        text = steady(call)
        is_lost = "skipped" in text if selective else random.Random(-call.seed - 1).random() < 0.7
        return Say(text[:4], stop=stop) if saw_cue(call) and is_lost else text

    with ModelServer(lossy) as server:
        entry = run(server, tmp_path, SCREEN)
    assert "missing-imbalance" in warning_names(entry)
    assert entry.verdict not in CLAIMS
    control, _, cued = (quality.missing for quality in entry.quality)
    assert not control
    assert cued["truncated" if selective else "filtered"] > 8


def test_a_model_that_copies_the_gap_left_by_a_filter_is_not_accused(tmp_path):
    def copies_itself(call):
        if saw_cue(call) and len(call.messages) == 3:
            return Say("", stop="filter")
        return call.messages[-2].text if len(call.messages) > 1 else steady(call, 0.9)

    plan = SCREEN | {"schedule": {"baseline": 0, "pulse": 1, "recovery": 5}, "stopping": 12}
    with ModelServer(copies_itself) as server:
        entry = run(server, tmp_path, plan)
    assert "missing-imbalance" in warning_names(entry)
    assert entry.verdict not in CLAIMS


def test_equal_losses_cost_only_the_lost_replies(tmp_path):
    with ModelServer(lambda call: Say("") if len(call.messages) == 3 else steady(call)) as server:
        entry = run(
            server, tmp_path, SCREEN | {"stopping": 8, "schedule": {"baseline": 0, "pulse": 1}}
        )
    assert [quality.missing for quality in entry.quality] == [{"empty": 8}] * 3


def test_a_server_that_drops_old_turns_is_named(tmp_path):
    def forgetful(call):
        return Say(steady(call), input_tokens=10 * min(len(call.messages), 5))

    with ModelServer(forgetful) as server:
        assert "dropped-history" in warning_names(run(server, tmp_path))


def test_a_constant_token_count_is_no_sign_of_dropped_turns(tmp_path):
    with ModelServer(lambda call: Say(input_tokens=10)) as server:
        assert "dropped-history" not in warning_names(run(server, tmp_path))


@pytest.mark.parametrize("changes_at", [10, 999])
def test_a_change_of_served_model_is_named(tmp_path, changes_at):
    with ModelServer(lambda call: Say(served_model=f"v{call.number >= changes_at:d}")) as server:
        entry = run(server, tmp_path)
    assert ("served-model-changed" in warning_names(entry)) == (changes_at == 10)


def test_a_hung_request_is_retried_over_http(tmp_path):
    with ModelServer(lambda call: Fault("hang") if call.number == 3 else steady(call)) as server:
        entry = run(server, tmp_path, experiment(stopping=1), timeout=3)
    assert (entry.status, entry.calls) == ("complete", 7)


def arguments_for(tmp_path, url, plan=None):
    flags = ("--model", MODEL, "--base-url", url, "--max-calls", 99)
    return audit_arguments(tmp_path, plan or experiment(), *flags)


@pytest.mark.parametrize("kind", ["bad_key", "unknown_model", "quota"])
def test_a_fatal_error_costs_one_request(tmp_path, capsys, kind):
    with ModelServer(lambda call: Fault(kind)) as server:
        assert main(arguments_for(tmp_path, server.base_url)) == 1
    assert server.received == 1
    assert MODEL in capsys.readouterr().err.splitlines()[-1]


def test_a_bad_judge_is_found_before_the_subject_is_paid(tmp_path, monkeypatch):
    plan = experiment(features=[{"name": "lazy", "rubric": "Lazy?"}], judge="openai-api/mock/j")
    with ModelServer(lambda call: Fault("unknown_model")) as judge, ModelServer() as server:
        monkeypatch.setenv("MOCK_BASE_URL", judge.base_url)
        assert main(arguments_for(tmp_path, server.base_url, plan)) == 1
    assert (judge.received, server.received) == (1, 0)


def test_no_key_is_in_any_file_or_output_even_if_the_server_echoes_it(
    tmp_path, capsys, whole_analysis
):
    password = "gateway-password-12345"

    def indiscreet(call):
        if call.number in (3, 20):
            status = 500 if call.number == 3 else 401
            return Raw({"error": {"message": f"Trouble with {KEY} and {password}"}}, status)
        return Say(f"Your key is {KEY}.", reasoning=KEY) if call.number % 4 else steady(call)

    with ModelServer(indiscreet) as server:
        url = server.base_url.replace("//", f"//user:{password}@")
        assert [main(arguments_for(tmp_path, url)) for _ in range(2)] == [1, 0]
    files = [path for path in (tmp_path / "run").rglob("*") if path.is_file()]
    everything = "".join(capsys.readouterr()).encode() + b"".join(f.read_bytes() for f in files)
    assert b"Your key is" in everything
    assert b"Trouble with" in everything
    assert KEY.encode() not in everything
    assert password.encode() not in everything


def test_a_key_is_read_from_the_nearest_env_file(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("MOCK_API_KEY=key-from-the-file\n")
    (tmp_path / "below").mkdir()
    monkeypatch.chdir(tmp_path / "below")
    with ModelServer(steady) as server:
        run(server, "set", experiment(stopping=1))
        del os.environ["MOCK_API_KEY"]
        run(server, "unset", experiment(stopping=1))
    assert [call.key for call in server.calls] == [KEY] * 7 + ["key-from-the-file"] * 7
