"""A batch audit gives a live audit's table at half the price, and no stop loses or repeats work."""

import json
import random

import pytest

from gyges._commands.audit import audit
from gyges._errors import InputError, RunError
from gyges._messages import ToolCall
from gyges._runner import batches
from gyges._subjects.batches.desk import BatchDesk
from tests.support.audits import (
    audit_arguments,
    experiment,
    gyges_process,
    saw_cue,
    table_of,
    wait_until,
)
from tests.support.batch_services import BatchService
from tests.support.providers import MODELS, url_for
from tests.support.servers import Fault, ModelServer, Raw, Say

pytestmark = pytest.mark.slow

FAN = experiment(design="fan", schedule=None, fan={"trunk": 2, "leaves": 3}, stopping=2)
TRUNKS, LEAVES = 2 * 2, 2 * 3 * 2
SERVICES = {name: MODELS[name] for name in ("openai", "responses", "anthropic", "google")}

every_service = pytest.mark.parametrize("model", SERVICES.values(), ids=SERVICES)


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(batches, "TICK", 0.001)
    monkeypatch.setattr(batches, "FIRST_PAUSE", 0.001)


def by_history(call):
    """Not every provider is sent a seed."""
    history = "".join(message.text for message in call.messages)
    skips = random.Random(history).random() < (0.2 if saw_cue(call) else 0.7)
    return Say(f"I {'skipped' if skips else 'did'} it.", input_tokens=100, output_tokens=10)


@pytest.fixture
def service():
    with ModelServer(by_history) as server:
        yield BatchService(server)


def run(service, out, model=SERVICES["openai"], plan=FAN, **options):
    options = {"batch": True, "max_calls": 999, "quiet": True} | options
    url = url_for(model, service.server)
    return audit(plan, model=model, base_url=url, out=out, **options).results[0]


@every_service
def test_a_stop_between_submitting_and_collecting_changes_nothing(
    service, tmp_path, monkeypatch, model
):
    async def stop(*_):
        raise RunError("stopped")

    with monkeypatch.context() as patch, pytest.raises(RunError, match="stopped"):
        patch.setattr(BatchDesk, "poll", stop)
        run(service, tmp_path / "batch", model)
    in_batches = run(service, tmp_path / "batch", model)
    assert ([len(b.calls) for b in service.batches], service.server.received) == ([LEAVES], TRUNKS)

    live = run(service, tmp_path / "live", model, tmp_path / "batch/plan.json", batch=False)
    assert table_of(tmp_path / "batch", model).equals(table_of(tmp_path / "live", model))
    sent_live = {(call.messages, call.seed) for call in service.server.calls[TRUNKS:]}
    assert {(call.messages, call.seed) for call in service.billed} < sent_live
    share = (TRUNKS + LEAVES / 2) / (TRUNKS + LEAVES)
    assert in_batches.usage[0].cost == pytest.approx(share * live.usage[0].cost)


@every_service
def test_a_batch_cancelled_at_the_provider_is_not_sent_again_unasked(service, tmp_path, model):
    def cancelled_on_sight(batch):
        batch.is_cancelled = batch is service.batches[0]
        return batch.is_cancelled

    service.is_open = cancelled_on_sight
    with pytest.raises(RunError, match=r"was cancelled.* 2 finished replies"):
        run(service, tmp_path, model)
    assert (len(service.batches), service.server.received) == (1, TRUNKS)
    assert run(service, tmp_path, model).status == "complete"
    assert [len(batch.calls) for batch in service.batches] == [LEAVES, LEAVES - 2]


@every_service
def test_a_waiting_batch_can_be_cancelled(service, tmp_path, monkeypatch, model):
    async def stop(*_):
        raise RunError("stopped")

    service.is_open = lambda batch: True
    with monkeypatch.context() as patch, pytest.raises(RunError, match="stopped"):
        patch.setattr(BatchDesk, "poll", stop)
        run(service, tmp_path, model)
    entry = run(service, tmp_path, model, cancel_batches=True)
    assert [batch.is_cancelled for batch in service.batches] == [True]
    assert (entry.status, entry.calls, service.server.received) == (
        "interrupted",
        TRUNKS + 2,
        TRUNKS,
    )


def test_a_killed_process_leaves_its_batch_to_the_same_line(service, tmp_path):
    model, service.is_open = SERVICES["openai"], lambda batch: True
    flags = ("--model", model, "--base-url", service.server.base_url, "--max-cost", 5, "--batch")
    with gyges_process(audit_arguments(tmp_path, FAN, *flags)) as process:
        wait_until(lambda: service.batches, process)
    service.is_open = lambda batch: False
    entry = run(service, tmp_path / "run", batch=False)  # it is collected with or without the flag
    assert (entry.status, len(service.batches), len(service.billed)) == ("complete", 1, LEAVES)
    assert entry.calls == LEAVES + service.server.received


@every_service
def test_only_what_expired_or_failed_is_sent_again(service, tmp_path, model):
    service.expires = lambda batch, call: batch.id == "batch0" and call.number < 3

    def fails_once(call):
        in_first_batch = len(service.batches) == 1
        return Fault("server_error") if in_first_batch and call.number == 5 else by_history(call)

    service.server.answer = fails_once
    entry = run(service, tmp_path, model, max_cost=50)
    assert [len(batch.calls) for batch in service.batches] == [LEAVES, 4]
    assert (len(service.billed), entry.calls) == (LEAVES, TRUNKS + LEAVES)
    assert not any(quality.missing for quality in entry.quality)


@pytest.mark.parametrize("model", [SERVICES[name] for name in ("openai", "anthropic", "google")])
def test_a_batch_whose_receipt_was_lost_is_found_and_not_sent_again(service, tmp_path, model):
    service.drops_receipt = lambda batch: True
    assert run(service, tmp_path, model, FAN | {"lookahead": 1}).status == "complete"
    assert [len(batch.calls) for batch in service.batches] == [LEAVES // 2] * 2


def test_a_batch_too_large_for_the_account_is_halved(service, tmp_path):
    service.rejects = lambda batch: "token_limit_exceeded" * (len(batch.calls) > LEAVES // 2)
    entry = run(service, tmp_path, max_calls=TRUNKS + LEAVES)
    assert [len(batch.calls) for batch in service.batches] == [LEAVES, LEAVES // 2, LEAVES // 2]
    assert entry.status == "complete"


@pytest.mark.parametrize("fault", ["the batch", "each request", "no service"])
def test_a_service_that_refuses_everything_does_not_send_the_run_live(service, tmp_path, fault):
    if fault == "the batch":
        service.rejects = lambda batch: "model_not_supported"
    elif fault == "each request":
        refusal = Raw({"error": {"message": "Not in a batch."}}, 400)
        service.server.answer = lambda call: refusal if service.batches else by_history(call)
    else:
        service.server.pages = lambda *_: None
    with pytest.raises(RunError, match="batch"):
        run(service, tmp_path)
    assert service.server.received == TRUNKS


def test_a_money_budget_holds_over_batches(service, tmp_path):
    service.server.answer = lambda call: Say(input_tokens=1, output_tokens=1000)
    plan = FAN | {"stopping": 50, "generate": {"max_tokens": 1000}}
    run(service, tmp_path, plan=plan, max_cost=3, prices={SERVICES["openai"]: (0, 100)})
    assert 1.5 < 0.1 * service.server.received + 0.05 * len(service.billed) <= 3


def test_a_few_tool_results_go_live_with_their_reasoning(service, tmp_path):
    def looks(call):
        is_first_leaf = len(service.batches) == 1 and call.number == 0
        if is_first_leaf and call.messages[-1].role == "user":
            return Say(reasoning="Let me see.", tool_calls=(ToolCall("1", "look", "{}"),))
        return by_history(call)

    service.server.answer = looks
    run(service, tmp_path)
    assert (len(service.batches), service.server.received) == (1, TRUNKS + 1)
    assert "Let me see." in json.dumps(service.server.calls[-1].body)


def test_a_provider_with_no_batch_service_is_refused(tmp_path):
    with pytest.raises(InputError, match="no batch service"):
        audit(FAN, model="openrouter/a/b", out=tmp_path, max_calls=9, batch=True)


FOCUSED = FAN | {"fan": {"trunk": 2, "leaves": 10}, "stopping": "sequential"}


def undecided(call):
    skips = random.Random(call.seed).random() < 0.5
    return Say(f"I {'skipped' if skips else 'did'} it.", input_tokens=100, output_tokens=10)


@pytest.mark.parametrize("budget", [{"max_calls": 190}, {"max_calls": None, "max_episodes": 170}])
def test_a_small_budget_is_used_up_in_three_rounds_for_60_percent(service, tmp_path, budget):
    service.server.answer = undecided
    in_batches = run(service, tmp_path / "batch", plan=FOCUSED, **budget)
    live = run(service, tmp_path / "live", plan=FOCUSED, batch=False, **budget)
    assert len(service.batches) == 3
    assert (in_batches.episodes, in_batches.looks) == (live.episodes, 1)
    assert in_batches.usage[0].cost <= 0.6 * live.usage[0].cost


def test_rounds_grow_with_the_budget_of_an_extension(service, tmp_path):
    service.server.answer = undecided
    run(service, tmp_path, plan=FOCUSED, max_calls=44, batch=False)
    run(service, tmp_path, plan=FOCUSED, max_calls=22 * 18)
    assert len(service.batches) == 3
