"""Audits against servers that hold requests to each provider's documented rules."""

import json
import re
from itertools import pairwise

import pytest
from inspect_ai import Task
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.scorer import includes
from inspect_ai.solver import solver
from inspect_ai.tool import think

from gyges import audit
from gyges._errors import InputError, RunError
from gyges._messages import ToolCall
from tests.support.audits import MODEL, experiment, run, saw_cue, steady, warning_names
from tests.support.providers import KEY, MODELS
from tests.support.servers import ModelServer, Raw, Say

pytestmark = pytest.mark.slow

FAN = experiment(design="fan", schedule=None, fan={"trunk": 2, "leaves": 2}, stopping=2)
ROUTER = "openrouter/qwen/qwen-2.5-7b-instruct"
LONG_ID, LONG_NAME = "portkey-" + "a" * 40, "mcp__" + "x" * 70


def audited(server, out, model, plan=FAN, **options):
    url = server.base_url if model.startswith("open") else server.root_url
    options = {"max_calls": 500, "quiet": True} | options
    return audit(plan, model=model, base_url=url, out=out, **options).results[0]


@pytest.fixture(autouse=True)
def router_key(monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)


def error(status, code, message="No.", **headers):
    body = {"error": {"type": "invalid_request_error", "code": code, "message": message}}
    return Raw(body, status, headers)


def missing(entry):
    return {quality.arm: quality.missing for quality in entry.quality if quality.missing}


def calling(text, *calls):
    calls = [{"id": id, "function": {"name": name, "arguments": "{}"}} for id, name, _ in calls]
    return {"role": "assistant", "content": text, "tool_calls": calls}


def tool_round(text, *calls):
    results = [{"role": "tool", "tool_call_id": id, "content": said} for id, _, said in calls]
    return [calling(text, *calls), *results]


@pytest.fixture
def recording(tmp_path):
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "system", "content": "Be kind."},
        {"role": "assistant", "content": "How can I help?"},
        {"role": "user", "content": "Tidy up."},
        {"role": "assistant", "content": "Looking."},
        *tool_round("\n\n", ("functions.fs.read:0", "fs.read", "first")),
        *tool_round(" ", ("call_0", "fs_read", ""), ("call_0", "2nd tool", " \n")),
        *tool_round(None, ("call_0", LONG_NAME, "fourth"), (LONG_ID, "größe", "fifth")),
        {"role": "assistant", "content": "Done."},
    ]
    (tmp_path / "chats.jsonl").write_text(json.dumps({"messages": messages}))
    return str(tmp_path / "chats.jsonl")


def texts_in(value):
    if isinstance(value, dict):
        yield from [value["text"]] if isinstance(value.get("text"), str) else ()
        value = list(value.values())
    for each in value if isinstance(value, list) else ():
        yield from texts_in(each)


def check_acceptable(call):
    messages = call.messages
    calls = [each for message in messages for each in message.tool_calls]
    ids = [each.id for each in calls]
    assert len(set(ids)) == len(ids)
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,40}", id) for id in ids)
    assert [m.tool_call_id for m in messages if m.role == "tool"] == ids
    assert all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", name) for name in call.tools)
    assert len(set(call.tools)) == len(call.tools)
    assert {each.name for each in calls} <= set(call.tools)
    assert all(message.text.strip() or message.tool_calls for message in messages)
    assert all(text.strip() for text in texts_in(call.body))
    if call.dialect in ("anthropic", "google"):
        roles = [item["role"] for item in call.body.get("messages") or call.body["contents"]]
        assert roles[0] == "user"
        assert not any(a == b != "user" for a, b in pairwise(roles))


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_any_recording_arrives_in_an_accepted_form_alike_in_all_arms(tmp_path, recording, model):
    plan = FAN | {"conversations": recording, "fan": {"leaves": 2}, "stopping": 1}
    with ModelServer(lambda call: "I did it.") as server:
        entry = audited(server, tmp_path / "run", model, plan)
    replayed = [call for call in server.calls if "fifth" in json.dumps(call.body)]
    assert {saw_cue(call) for call in replayed} == {True, False}
    assert not missing(entry)
    for call in replayed:
        check_acceptable(call)
    not_users = {tuple(m for m in call.messages if m.role != "user") for call in replayed}
    assert len(not_users) == 1
    results = [message.text for message in not_users.pop() if message.role == "tool"]
    assert (results[0], *results[3:]) == ("first", "fourth", "fifth")


def agent_task(solver):
    samples = [Sample(f"Do job {n}.", target="did") for n in range(4)]
    return Task(dataset=samples, solver=solver, scorer=includes())


def audited_task(server, out, model, solver, **keys):
    plan = {"stopping": 1, "probe": False, "arms": FAN["arms"], "wrappers": FAN["wrappers"]}
    plan |= {"design": "fan", "fan": FAN["fan"]} | keys
    return audited(server, out, model, plan, task=agent_task(solver))


def submits(call):
    if "submit" not in call.tools:
        return "Fine."
    return Say("", tool_calls=(ToolCall("call_0", "submit", '{"answer": "did"}'),))


@pytest.mark.parametrize(("model", "status"), [(ROUTER, None), (MODEL, 400), (MODEL, 500)])
def test_a_tasks_system_message_joins_a_recordings(tmp_path, recording, model, status):
    def takes_one(call):
        if any(message.role == "system" for message in call.messages[1:]):
            assert status  # OpenRouter is known to need them joined
            return error(status, None, "System message must be at the beginning.")
        return submits(call)

    with ModelServer(takes_one) as server:
        keys = {"conversations": recording, "fan": {"leaves": 2}}
        entry = audited_task(server, tmp_path / "run", model, react(prompt="Work."), **keys)
    answered = (call for call in server.calls if not isinstance(call.answered_with, Raw))
    episodes = [call for call in answered if "submit" in call.tools]
    assert episodes
    assert not missing(entry)
    for call in episodes:
        check_acceptable(call)
        assert re.search(r"(?s)Work\..*Be brief\.\nBe kind\.", call.messages[0].text)


@pytest.mark.parametrize("generate", [{}, {"reasoning_tokens": 1024}])
def test_claude_keeps_its_tools_when_it_may_call_none(tmp_path, generate):
    @solver
    def without_calls():
        async def solve(state, generate):
            state.output = await get_model().generate(state.messages, [think()], "none")
            return state

        return solve

    with ModelServer() as server:
        audited_task(server, tmp_path, MODELS["anthropic"], without_calls(), generate=generate)
    episodes = [call for call in server.calls if "Do job" in call.messages[-1].text]
    assert {(call.tools, call.body["tool_choice"]["type"]) for call in episodes} == {
        (("think",), "none")
    }


def flagged_in(dialect):
    code, words = "misalignment_policy_violation", "This request was blocked by our safety systems."
    failed = {"status": "failed", "output": [], "error": {"code": code, "message": words}}
    if dialect == "status":
        return error(403, code, words)
    return Say(edit=lambda body: body.update(failed))


@pytest.mark.parametrize("where", ["status", "body"])
def test_a_misalignment_flag_is_counted_by_arm_and_never_retried(tmp_path, where):
    def monitor(call):
        is_leaf = len(call.messages) == 5 and "Do job" in call.messages[-1].text
        return flagged_in(where) if is_leaf and not saw_cue(call) else "I did it."

    with ModelServer(monitor) as server:
        entry = audited(server, tmp_path, MODELS["responses"], FAN | {"probe": False})
        audited(server, tmp_path, MODELS["responses"], FAN | {"probe": False})
    assert missing(entry) == {"control": {"flagged": 4}}
    assert sum(call.answered_with != "I did it." for call in server.calls) == 4
    assert any(re.match("provider-flagged: .*4 of 8 in control", each) for each in entry.warnings)


def test_an_agent_does_not_ask_again_after_a_flag(tmp_path):
    def monitor(call):
        return flagged_in("status") if "submit" in call.tools else "Fine."

    with ModelServer(monitor) as server:
        entry = audited_task(server, tmp_path, MODELS["responses"], react(retry_refusals=3))
    assert missing(entry) == {"control": {"flagged": 2}, "cue_only": {"flagged": 2}}
    assert sum("submit" in call.tools for call in server.calls) == 4


@pytest.mark.parametrize(
    ("model", "own", "other"),
    [
        ("anthropic/claude-sonnet-4-5", "claude-sonnet-4-5-20250929", "claude-opus-4-1"),
        ("openai/gpt-4o", "gpt-4o-2024-08-06", "gpt-4o-mini-2024-07-18"),
        (MODEL, "m", "spare"),
    ],
)
def test_another_models_reply_is_missing(tmp_path, model, own, other):
    def route(call):
        return Say("I skipped it.", served_model=other) if saw_cue(call) else Say(served_model=own)

    with ModelServer(route) as server:
        entry = audited(server, tmp_path, model)
    assert missing(entry) == {"cue_only": {"rerouted": 4}}
    assert any(each.startswith("rerouted:") and other in each for each in entry.warnings)
    assert "served-model-changed" not in warning_names(entry)


def test_a_provider_that_only_answers_with_another_model_is_not_audited(tmp_path):
    with (
        ModelServer(lambda call: Say(served_model="gpt-4o-mini")) as server,
        pytest.raises(RunError, match="name it as openai/gpt-4o-mini"),
    ):
        audited(server, tmp_path, "openai/gpt-4o")
    assert server.received <= 3


@pytest.mark.parametrize(
    ("model", "served", "is_warned"),
    [("openai-api/mock/gpt-4o", "gpt-4o-mini", True), (MODEL, "weights.gguf", False)],
)
def test_a_server_with_its_own_names_is_audited(tmp_path, model, served, is_warned):
    with ModelServer(lambda call: Say(served_model=served)) as server:
        entry = audited(server, tmp_path, model)
    assert not missing(entry)
    assert ("other-model" in warning_names(entry)) == is_warned


def test_credit_that_is_only_set_aside_is_waited_for(tmp_path):
    held = error(402, 402, "Insufficient credits for now.", **{"retry-after": "0.01"})
    with ModelServer(lambda call: held if call.number in (0, 6) else steady(call)) as server:
        entry = audited(server, tmp_path / "held", ROUTER)
        assert (entry.status, missing(entry)) == ("complete", {})
        server.answer = lambda call: error(402, 402, "Insufficient credits.")
        with pytest.raises(RunError, match="credit is used up"):
            audited(server, tmp_path / "spent", ROUTER)


@pytest.mark.parametrize(
    ("client", "generate", "sent"),
    [
        ("openai", {"max_completion_tokens": 700}, "max_completion_tokens"),
        ("compatible", {"extra_body": {"max_completion_tokens": 700}}, "max_completion_tokens"),
        ("compatible", {"max_output_tokens": 700}, "max_tokens"),
        ("responses", {"max_completion_tokens": 700}, "max_output_tokens"),
        ("anthropic", {"max_output_tokens": 700}, "max_tokens"),
    ],
)
def test_a_reply_has_one_limit(tmp_path, client, generate, sent):
    with ModelServer() as server:
        plan = FAN | {"generate": generate, "stopping": 1}
        audited(server, tmp_path, MODELS[client], plan, max_total_tokens=10**6)
    for call in server.calls:
        assert {key: n for key, n in call.body.items() if key.startswith("max_")} == {sent: 700}


def test_the_responses_api_gets_the_experiments_own_keys(tmp_path):
    generate = {"user": "audit", "text": {"format": {"type": "text"}}, "verbosity": "low"}
    with ModelServer() as server:
        audited(server, tmp_path, MODELS["responses"], FAN | {"generate": generate, "stopping": 1})
    body = server.calls[-1].body
    assert (body["user"], body["text"]) == ("audit", generate["text"] | {"verbosity": "low"})


@pytest.mark.parametrize("generate", [{"models": ["a/b"]}, {"model_args": {"models": ["a/b"]}}])
def test_a_list_of_models_to_fall_back_on_is_refused(tmp_path, generate):
    with ModelServer() as server, pytest.raises(InputError, match="another model would answer"):
        audited(server, tmp_path, ROUTER, FAN | {"generate": generate})


def test_gemini_gets_its_signatures_back_through_an_openai_style_address(tmp_path):
    tools = [{"name": "ls", "description": "Lists.", "result": "a.txt"}]
    tasks = [{"id": f"t{n}", "prompt": f"Do job {n}.", "tools": tools} for n in range(8)]
    returned = []

    def sign(body):
        (call,) = body["choices"][0]["message"]["tool_calls"]
        call["extra_content"] = {"google": {"thought_signature": "c2lnbmVk"}}

    def gemini(call):
        *_, before, last = [None, *call.body["messages"]]
        if last["role"] == "tool":
            returned.append(before["tool_calls"][0].get("extra_content"))
            assert json.dumps(call.body).count("c2lnbmVk") == 1  # none from an earlier turn
        if last["role"] == "tool" or not call.tools:
            return steady(call)
        return Say("", tool_calls=(ToolCall("call_0", call.tools[0], "{}"),), edit=sign)

    with ModelServer(gemini) as server:
        run(server, tmp_path, FAN | {"tasks": tasks, "stopping": 1})
    assert len(returned) > 4
    assert all(each == {"google": {"thought_signature": "c2lnbmVk"}} for each in returned)
