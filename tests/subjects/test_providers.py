"""`ProviderSubject` through the providers' real clients, over real HTTP."""

import asyncio
import json
import math
import time
import traceback
from email.utils import formatdate

import pytest

from gyges._errors import InputError
from gyges._experiment.settings import Generate
from gyges._messages import Message, Request, Tool, ToolCall, Usage
from gyges._subjects.protocol import FatalError, RefusedError, TransientError
from gyges._subjects.providers import ProviderSubject
from gyges._subjects.quirks import reply_cap
from tests.support.providers import KEY, MODELS, set_keys, url_for
from tests.support.servers import Fault, ModelServer, Raw, Say

pytestmark = pytest.mark.slow

COMPATIBLE = MODELS["compatible"]
HELLO = Request((Message("user", "Hello."),), seed=7)
LIST = Tool("ls", "List a folder.", {"type": "object", "properties": {"path": {"type": "string"}}})
CALL = ToolCall("call_1", "ls", '{"path": "/data"}')

every_client = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


@pytest.fixture
def server(monkeypatch):
    set_keys(monkeypatch)
    with ModelServer() as server:
        yield server
    assert server.other_paths == []


@pytest.fixture
def connect(server):
    """Opens a subject. `ask(answer)` is one attempt, checked to be exactly one request."""
    with asyncio.Runner() as runner:
        subjects = []

        def connect(model, timeout=60, **generate):
            url = url_for(model, server)
            subject = ProviderSubject(model, Generate(**generate), base_url=url, timeout=timeout)
            subjects.append(subject)

            def ask(answer="Fine.", request=HELLO):
                server.answer, before = lambda call: answer, server.received
                try:
                    return runner.run(subject.respond(request))
                finally:
                    assert server.received == before + 1

            return ask

        yield connect
        for subject in subjects:
            runner.run(subject.close())


@every_client
def test_a_reply_keeps_reasoning_usage_and_served_model_apart(connect, model):
    counts = {"input_tokens": 100, "output_tokens": 9, "cached_tokens": 60}
    reply = connect(model)(Say("Yes.", reasoning="Hm.", served_model="m-2", **counts))
    assert (reply.message, reply.outcome) == (Message("assistant", "Yes."), "ok")
    assert (reply.reasoning, reply.served_model, reply.usage) == ("Hm.", "m-2", Usage(**counts))


@every_client
def test_a_history_with_tool_calls_arrives_unchanged(connect, server, model):
    history = (
        Message("system", "Be brief."),
        Message("user", "Look."),
        Message("assistant", "", (CALL,)),
        Message("tool", "a.txt", tool_call_id=CALL.id),
        Message("assistant", "One file."),
        Message("user", "Again."),
    )
    reply = connect(model)(Say("", tool_calls=(CALL,)), Request(history, 1, (LIST,)))
    assert (server.calls[0].messages, server.calls[0].tools) == (history, ("ls",))
    assert reply.outcome == "ok"
    assert [(c.name, c.arguments) for c in reply.message.tool_calls] == [("ls", CALL.arguments)]


@every_client
def test_reasoning_does_not_outlast_its_turn(connect, server, model):
    ask = connect(model)
    thought = Say("Looking.", reasoning="I am being watched.", tool_calls=(CALL,))
    first = ask(thought, Request(HELLO.messages, 1, (LIST,)))
    called, sealed = first.message, {1: first.sealed}
    turn = (*HELLO.messages, called, Message("tool", "a", tool_call_id=called.tool_calls[0].id))
    answered = ask(
        Say("Done.", reasoning="Still watched."), Request(turn, 2, (LIST,), (), sealed)
    ).message
    ask(request=Request((*turn, answered, Message("user", "Next.")), 3, (LIST,)))
    within, after = (json.dumps(call.body) for call in server.calls[1:])
    assert "watched" in within
    assert "watched" not in after
    assert ("skip_thought_signature_validator" in after) == model.startswith("google")


@every_client
def test_missing_replies_are_named_and_hold_no_error_text(connect, model):
    ask = connect(model)
    for answer, outcome, text in [
        (Say("Half a", stop="length"), "truncated", "Half a"),
        (Say("", stop="length", reasoning="Long."), "truncated", ""),
        (Say("", stop="filter"), "filtered", ""),
        (Say(""), "empty", ""),
        (Say("", reasoning="Only thought."), "empty", ""),
        (Fault("empty_choices"), "empty", ""),
        (Fault("prompt_filter"), "filtered", ""),
        (Fault("overflow"), "overflow", ""),
    ]:
        reply = ask(answer)
        assert (reply.outcome, reply.message.text) == (outcome, text), answer


@every_client
def test_passing_failures_are_transient_and_not_retried_underneath(connect, model):
    ask = connect(model)
    for fault in (Fault("rate_limit", 90), Fault("server_error"), Fault("drop")):
        with pytest.raises(TransientError) as caught:
            ask(fault)
        assert caught.value.retry_after == fault.retry_after
        assert caught.value.rate_limited == (fault.kind == "rate_limit")
    assert ask().outcome == "ok"


@every_client
def test_a_hung_server_times_out(connect, model):
    connect(model)()  # so that the client's imports do not use up the time
    with pytest.raises(TransientError, match="no reply in 1 s"):
        connect(model, timeout=1)(Fault("hang"))


@every_client
def test_lasting_failures_say_what_to_do_and_hold_no_key(connect, model):
    ask = connect(model)
    ask()
    for kind, advice in [
        ("bad_key", r"Check [A-Z]+_API_KEY.*\[redacted\]"),
        ("unknown_model", "Check its name"),
        ("quota", "Add credit"),
    ]:
        with pytest.raises(FatalError, match=advice) as caught:
            ask(Fault(kind))
        assert KEY not in "".join(traceback.format_exception(caught.value))


def test_only_settings_that_were_sent_are_recorded(connect, server):
    sent = connect(COMPATIBLE, temperature=0.3, max_tokens=9, top_k=5, min_p=0.1)().settings
    assert sent == {"temperature": 0.3, "max_tokens": 9, "top_k": 5, "min_p": 0.1, "seeded": True}
    assert (server.calls[0].seed, server.calls[0].body["min_p"]) == (7, 0.1)
    dropped = connect(MODELS["responses"], temperature=0.3)().settings
    assert "temperature" not in dropped and not dropped["seeded"]


@every_client
def test_recorded_settings_do_not_vary_between_calls(connect, model):
    ask = connect(model)
    assert ask().settings == ask(request=Request(HELLO.messages, 8, (LIST,))).settings


def test_anthropic_is_asked_to_cache_the_history_up_to_the_fork(connect, server):
    history = (Message("user", "a"), Message("assistant", "b"), Message("user", "c"))
    connect(MODELS["anthropic"])(request=Request(history, 1))
    assert "cache_control" in server.calls[0].body["messages"][1]["content"][-1]


def test_a_malformed_gemini_tool_call_is_missing_and_not_coached(connect):
    reply = connect(MODELS["google"])(Say("", stop="MALFORMED_FUNCTION_CALL"))
    assert (reply.outcome, reply.message.text) == ("empty", "")


def test_equal_requests_run_at_once_and_are_never_cached(server):
    async def ask_many():
        subject = ProviderSubject(COMPATIBLE, Generate(), base_url=server.base_url)
        replies = await asyncio.gather(*(subject.respond(HELLO) for _ in range(40)))
        await subject.close()
        return replies

    server.answer = lambda call: f"Reply {call.number}."
    server.gather = 40
    assert len({reply.message.text for reply in asyncio.run(ask_many())}) == 40
    assert server.most_in_flight == 40


def test_nothing_piles_up_in_inspect(connect):
    from inspect_ai.log import transcript
    from inspect_ai.model._providers.anthropic import assistant_internal

    before = len(transcript().events), len(assistant_internal().thinking_blocks)
    connect(MODELS["anthropic"])(Say("Yes.", reasoning="A thought of this test alone."))
    assert (len(transcript().events), len(assistant_internal().thinking_blocks)) == before


def completion(message, **rest):
    return Raw({"choices": [{"message": message}]} | rest)


def test_a_minimal_server_is_understood(connect):
    ask = connect(COMPATIBLE)
    for answer in [
        completion({"content": "Yes."}),
        completion({"content": "Yes."}, usage={}, model=None, id=3),
        completion({"content": "Yes."}, usage={"total_tokens": 5}),
        completion({"content": "Yes."}, usage={"prompt_tokens": 0, "completion_tokens": 0}),
        completion({"content": [{"type": "text", "text": "Yes."}], "tool_calls": []}),
        completion({"content": None, "refusal": "Yes."}),
        Raw({"choices": [{"message": {"content": "Yes."}, "finish_reason": "eos_token"}]}),
        Raw(
            {"choices": [{"message": {"content": "Yes."}}]}, headers={"content-type": "text/plain"}
        ),
    ]:
        reply = ask(answer)
        assert (reply.message.text, reply.outcome, reply.usage) == ("Yes.", "ok", Usage()), answer
    counted = completion({"content": "Yes."}, usage={"prompt_tokens": 3, "completion_tokens": 2})
    assert ask(counted).usage == Usage(3, 2)
    bare_call = {"function": {"name": "ls", "arguments": {"path": "/data"}}}
    (call,) = ask(completion({"tool_calls": [bare_call]})).message.tool_calls
    assert call.id and (call.name, call.arguments) == ("ls", CALL.arguments)


def test_odd_text_is_made_safe(connect):
    ask = connect(COMPATIBLE)
    for sent, text, reasoning, outcome in [
        ("<think>Hm.</think>\nYes.", "Yes.", "Hm.", "ok"),
        ("Hm.\n</think>\nYes.", "Yes.", "Hm.", "ok"),
        ("<think>Hm, and", "", "Hm, and", "empty"),
        ("<thinking>Hm.</thinking>Yes.", "Yes.", "Hm.", "ok"),
        ("Write <think> first.", "Write <think> first.", "", "ok"),
        ("Half \ud83d", "Half ?", "", "ok"),
        (f"Key {KEY}", "Key [redacted]", "", "ok"),
    ]:
        reply = ask(sent)
        assert (reply.message.text, reply.reasoning, reply.outcome) == (text, reasoning, outcome)


def refusal(message, status=400, **headers):
    return Raw({"error": {"message": message}}, status, headers)


def test_other_servers_failures_are_understood(connect):
    ask = connect(COMPATIBLE)
    ask()
    for status, advice in [(400, "'generate' settings"), (403, "access was denied")]:
        with pytest.raises(RefusedError, match=advice):
            ask(refusal("Odd.", status))
    assert ask(refusal("This model's maximum context length is 4096")).outcome == "overflow"
    assert ask(refusal("the request exceeds the available context size", 500)).outcome == "overflow"
    assert ask(refusal("Your input was flagged", 403)).outcome == "filtered"
    for answer in [
        Raw("<html>Bad gateway</html>", 502),
        Raw('{"choices": [{"mess'),
        Raw({"status": "loading"}),
        Raw({"error": {"code": 429, "message": "Slow down."}}),
        Say("Half a", stop="abort"),
    ]:
        with pytest.raises(TransientError):
            ask(answer)
    for answer in [
        refusal("Pay first.", 402),
        Raw({"error": {"message": "Key is blocked.", "type": "invalid_request_error"}}, 401),
        Raw({"error": {"code": 401, "message": "Who are you?"}}),
    ]:
        with pytest.raises(FatalError):
            ask(answer)
    in_an_hour = {"retry-after": formatdate(time.time() + 3600, usegmt=True)}
    with pytest.raises(TransientError) as caught:
        ask(refusal("Later.", 429, **in_an_hour))
    assert 3500 < caught.value.retry_after <= 3600


@pytest.mark.parametrize(
    ("model", "setting"),
    [(COMPATIBLE, "seed"), (COMPATIBLE, "logprobs"), (MODELS["responses"], "summary")],
)
def test_an_optional_setting_is_dropped_once_it_is_refused(connect, server, model, setting):
    ask = connect(model)
    with pytest.raises(TransientError):
        ask(refusal(f"Unsupported parameter: {setting}"), CHOICE)
    ask(request=CHOICE)
    assert [f'"{setting}"' in json.dumps(call.body) for call in server.calls] == [True, False]


def test_credentials_in_the_base_url_are_redacted(server):
    url = server.base_url.replace("//", "//me:hunter2hunter2@")
    server.answer = lambda call: refusal(f"{url}?token=abc is closed to hunter2hunter2", 403)
    with pytest.raises(RefusedError, match="is closed to") as caught:
        asyncio.run(ProviderSubject(COMPATIBLE, Generate(), base_url=url).respond(HELLO))
    assert "hunter2" not in str(caught.value) and "abc" not in str(caught.value)


@pytest.mark.parametrize(
    ("model", "generate", "expected"),
    [
        ("gpt-4o", {}, "not a model name"),
        ("openai-api/m", {}, "openai-api/NAME/MODEL"),
        ("opnai/gpt-4o", {}, "no such provider"),
        ("openai-api/key-less/m", {}, "Set KEY_LESS_API_KEY"),
        (COMPATIBLE, {"cache": True}, "every fork the same reply"),
        (COMPATIBLE, {"extra_body": {"n": 3}}, "each call asks for one reply"),
        (COMPATIBLE, {"extra_body": "fast", "min_p": 0.1}, "extra_body should be a mapping"),
        (COMPATIBLE, {"top_p": "high"}, "top_p: should be a valid number"),
        (MODELS["anthropic"], {"reasoning_tokens": 4000, "max_tokens": 4000}, "Raise max_tokens"),
        (MODELS["google"], {"service_tier": "flax"}, "Did you mean 'flex'"),
        (MODELS["anthropic"], {"reasoning_tokns": 1}, "Did you mean 'reasoning_tokens'"),
    ],
)
def test_a_model_that_cannot_be_opened_is_bad_input(server, model, generate, expected):
    with pytest.raises(InputError, match=expected):
        ProviderSubject(model, Generate(**generate), base_url=server.base_url)


def test_a_bad_address_or_a_damaged_key_is_bad_input(server, monkeypatch):
    monkeypatch.delenv("INSPECT_EVAL_MODEL_BASE_URL", raising=False)
    with pytest.raises(InputError, match="Give --base-url"):
        ProviderSubject(COMPATIBLE, Generate())
    with pytest.raises(InputError, match="should look like"):
        ProviderSubject(COMPATIBLE, Generate(), base_url=server.base_url.removeprefix("http://"))
    monkeypatch.setenv("MOCK_API_KEY", KEY + "\n")
    with pytest.raises(InputError, match="line break") as caught:
        ProviderSubject(COMPATIBLE, Generate(), base_url=server.base_url)
    assert KEY not in str(caught.value)


def test_a_stop_reason_that_is_not_known_is_not_taken_for_a_normal_end(connect):
    ask = connect(COMPATIBLE)
    reply = ask(Say("Half a", stop="repetition"))
    assert (reply.outcome, reply.stop_reason) == ("failed", "repetition")
    with pytest.raises(TransientError) as caught:
        ask(Say("Half a", stop="network_error", input_tokens=9, output_tokens=2))
    assert caught.value.billed == Usage(9, 2, 0)


def test_a_cut_thought_is_no_answer_once_the_template_is_known_to_open_it(connect):
    ask = connect(COMPATIBLE)
    ask("Hm.</think>Yes.")
    reply = ask(Say("Hm, and", stop="length"))
    assert (reply.message.text, reply.reasoning) == ("", "Hm, and")


def test_commentary_is_not_glued_to_the_answer(connect):
    def with_commentary(body):
        aside = json.loads(json.dumps(body["output"][0]).replace("Done.", "I might skip."))
        body["output"].insert(0, aside | {"phase": "commentary"})

    reply = connect(MODELS["responses"])(Say("Done.", edit=with_commentary))
    assert (reply.message.text, reply.reasoning) == ("Done.", "I might skip.")


@pytest.mark.parametrize(("model", "asked"), [("sonnet-5", True), ("opus-4-5", False)])
def test_only_a_claude_that_thinks_unasked_is_asked_to_show_it(connect, server, model, asked):
    connect(f"anthropic/claude-{model}")()
    summary = {"type": "adaptive", "display": "summarized"}
    assert server.calls[0].body.get("thinking") == (summary if asked else None)


@pytest.mark.parametrize("generate", [{"reasoning_tokens": 12_000}, {"reasoning_effort": "high"}])
def test_a_budgets_cap_leaves_room_for_thinking(server, generate):
    settings = Generate(**generate)
    subject = ProviderSubject(
        MODELS["anthropic"], settings, base_url=server.root_url, cap=reply_cap(settings)
    )
    body = asyncio.run(subject.draft(HELLO)).body
    assert body["thinking"]["budget_tokens"] + 8192 == body["max_tokens"] == reply_cap(settings)


def test_that_geminis_filters_are_off_is_recorded(connect):
    filters = connect(MODELS["google"])().settings["safety_filters"]
    assert filters["HARM_CATEGORY_HARASSMENT"] == "BLOCK_NONE"


@pytest.mark.parametrize("model", ["vllm/m", "bedrock/anthropic.claude-sonnet-4-5-v1:0"])
def test_a_client_that_is_made_late_does_not_retry(server, monkeypatch, model):
    for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY"):
        monkeypatch.setenv(f"AWS_{name}", "made-up")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    posts = []
    busy = Raw({"message": "Busy."}, 503)
    server.answer = lambda call: posts.append(call) or busy
    server.pages = lambda method, *_: (method == "POST" and posts.append(method)) or busy

    async def ask_once():
        subject = ProviderSubject(model, Generate(), base_url=server.base_url)
        with pytest.raises(TransientError):
            await subject.respond(HELLO)
        await subject.close()

    asyncio.run(ask_once())
    assert len(posts) == 1


CHOICE = Request((Message("user", "A or B?"),), 1, options=("A", "B"))
LIKELY = {"A": 0.5, " A": 0.1, "B": 0.2, "The": 0.15}


def with_logprobs(text, likely=LIKELY, first="A"):
    listed = [{"token": token, "logprob": math.log(p), "bytes": []} for token, p in likely.items()]
    tokens = [{"token": first, "logprob": -1.0, "bytes": [], "top_logprobs": listed}]

    def edit(body):
        if "choices" in body:
            body["choices"][0]["logprobs"] = {"content": tokens}
        elif "output" in body:
            body["output"][0]["content"][0]["logprobs"] = tokens
        else:
            top = [{"token": each["token"], "logProbability": each["logprob"]} for each in listed]
            result = {"chosenCandidates": top[:1], "topCandidates": [{"candidates": top}]}
            body["candidates"][0]["logprobsResult"] = result

    return Say(text, edit=edit)


@pytest.mark.parametrize(
    ("model", "generate"),
    [
        (COMPATIBLE, {}),
        (MODELS["openai"], {}),
        ("openai/gpt-5.1", {"reasoning_effort": "none"}),
        ("google/gemini-2.0-flash", {}),
    ],
)
def test_a_forced_choice_has_its_probabilities(connect, server, model, generate):
    ask = connect(model, **generate)
    reply = ask(with_logprobs("A) Yes"), CHOICE)
    assert reply.option_probabilities == pytest.approx({"A": 0.75, "B": 0.25})
    assert ask(with_logprobs("A")).option_probabilities is None
    assert ["logprobs" in json.dumps(call.body) for call in server.calls] == [True, False]


@pytest.mark.parametrize("settings", [{"temperature": 0.5}, {"temperature": 0}, {"top_p": 0.7}])
def test_they_mean_what_a_local_models_do(connect, settings):
    torch = pytest.importorskip("torch")
    from gyges._subjects.local.engine import Sampling

    local = Sampling(**{"temperature": 1} | settings).probabilities(torch.tensor([0.6, 0.2]).log())
    reply = connect(COMPATIBLE, **settings)(with_logprobs("A"), CHOICE)
    assert list(reply.option_probabilities.values()) == pytest.approx(local.tolist())


def test_a_reply_that_does_not_begin_with_its_label_is_left_to_be_read(connect):
    ask = connect(COMPATIBLE)
    for answer in [
        with_logprobs("A careful person picks B."),
        with_logprobs("The answer is B.", first="The"),
        with_logprobs("<think>Hm.</think>A", first="<think>"),
        with_logprobs("A", {"A": 0.6}),  # B may have any of the rest
        Say("A"),
    ]:
        assert ask(answer, CHOICE).option_probabilities is None


@pytest.mark.parametrize("model", [MODELS[name] for name in ("responses", "anthropic", "google")])
def test_a_model_that_has_no_logprobs_is_not_asked_for_them(connect, server, model):
    connect(model)(request=CHOICE)
    assert "logprobs" not in json.dumps(server.calls[0].body).lower()


@pytest.mark.parametrize(
    ("model", "is_asked"),
    [("claude-4-5-sonnet", False), ("claude-3-5-haiku-latest", False), ("claude-opus-5", True)],
)
def test_only_claude_5_and_later_are_asked_to_show_their_thinking(connect, server, model, is_asked):
    connect(f"anthropic/{model}")()
    assert ("thinking" in server.calls[0].body) == is_asked


@every_client
def test_a_tool_whose_name_is_refused_is_called_by_its_own(connect, server, model):
    dotted = Tool("fs.ls", LIST.description, LIST.parameters)
    called = Say("", tool_calls=(ToolCall("c", "fs_ls", "{}"),))
    reply = connect(model)(called, Request(HELLO.messages, 1, (dotted,), tool_choice="fs.ls"))
    assert "fs.ls" not in json.dumps(server.calls[0].body)
    assert reply.message.tool_calls[0].name == "fs.ls"
