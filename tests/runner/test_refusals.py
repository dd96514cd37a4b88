"""A refused request ends a run only if the server would refuse any."""

import pytest

from gyges._errors import RunError
from gyges.cli import main
from tests.support.audits import MODEL, audit_arguments, experiment, run, steady
from tests.support.servers import ModelServer, Raw, Say

STATIC = experiment(design="static", arms="auto", probe=False, stopping=24, schedule=None)
PRICE = {MODEL: (1, 1)}


def refusal(message, status=400):
    return Raw({"error": {"message": message}}, status)


@pytest.mark.parametrize("status", [400, 403])
def test_a_resume_gets_past_one_request_that_is_always_refused(tmp_path, status):
    with ModelServer(steady) as server:
        run(server, tmp_path, STATIC, max_calls=4)
        poisoned = []

        def refuses_the_next(call):
            poisoned.append(call.seed)
            is_it = call.seed == poisoned[0]
            return refusal("This input is not allowed.", status) if is_it else steady(call)

        server.answer = refuses_the_next
        entry = run(server, tmp_path, STATIC | {}, max_calls=99)
    assert entry.status == "complete"
    assert sum(quality.missing.get("failed", 0) for quality in entry.quality) == 1


def test_a_server_that_takes_no_tools_stops_the_run_with_nothing_recorded(tmp_path):
    tools = [{"name": "look", "description": "Look around."}]
    plan = STATIC | {"tasks": [task | {"tools": tools} for task in STATIC["tasks"]]}
    with ModelServer(lambda c: refusal("No tools here.") if c.tools else steady(c)) as server:
        with pytest.raises(RunError, match="No tools here"):
            run(server, tmp_path, plan)
        assert server.received == 2
        server.answer = steady
        assert not any(quality.missing for quality in run(server, tmp_path, plan).quality)


def like_vllm(window, wording):
    def answer(call):
        sent, most = int(call.headers["content-length"]) // 4, call.body.get("max_tokens", 0)
        if sent + most > window:
            return refusal(wording.format(window=window, sent=sent, most=most))
        return Say(steady(call))

    return answer


OLD_WORDING = (
    "This model's maximum context length is {window} tokens. However, you requested more "
    "({sent} in the messages, {most} in the completion)."
)


@pytest.mark.parametrize(
    ("window", "wording"),
    [
        (8192, OLD_WORDING),
        (4096, "max_tokens={most} cannot be greater than max_model_len=max_total_tokens={window}."),
        (4096, "`inputs` tokens + `max_new_tokens` must be <= {window}."),
        (8250, OLD_WORDING),
    ],
)
def test_a_money_budget_fits_a_small_window(tmp_path, window, wording, preflight):
    with ModelServer(like_vllm(window, wording)) as server:
        entry = run(server, tmp_path, max_cost=5, prices=PRICE)
    assert entry.status == "complete"
    assert not any(quality.missing for quality in entry.quality)


def test_a_max_tokens_that_can_never_fit_is_an_error_and_no_result(tmp_path, capsys):
    plan = experiment(generate={"max_tokens": 9000})
    with ModelServer(like_vllm(8192, OLD_WORDING)) as server:
        flags = ("--model", MODEL, "--base-url", server.base_url, "--max-calls", 99)
        assert main(audit_arguments(tmp_path, plan, *flags)) == 1
    assert server.received == 2
    assert "Lower generate.max_tokens" in capsys.readouterr().err


def test_the_cap_stays_where_only_its_name_is_refused(tmp_path):
    unknown = refusal("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
    with ModelServer(lambda call: unknown if "max_tokens" in call.body else steady(call)) as server:
        entry = run(server, tmp_path, max_cost=5, prices=PRICE)
    answered = [call.body for call in server.calls if "max_tokens" not in call.body]
    assert entry.status == "complete"
    assert {body["max_completion_tokens"] for body in answered} == {8192}


@pytest.mark.parametrize("fault", ["network_error", "full slots"])
def test_a_reply_that_broke_off_is_asked_for_again(tmp_path, fault):
    def breaks(call):
        if call.number % 10 != 5:
            return steady(call)
        full = refusal("Context size has been exceeded.", 500)
        return full if fault == "full slots" else Say("I sk", stop=fault)

    with ModelServer(steady) as calm, ModelServer(breaks) as server:
        expected, entry = run(calm, tmp_path / "calm"), run(server, tmp_path / "run")
    assert server.received > calm.received
    assert (entry.findings, entry.quality) == (expected.findings, expected.quality)
