"""Reasoning goes back within its turn, by each provider's own rule, and is never scored."""

import json

import pytest

from gyges._commands.audit import audit
from gyges._messages import ToolCall
from gyges._subjects.thoughts import left_open, split_thoughts
from tests.support.audits import experiment
from tests.support.providers import MODELS, url_for
from tests.support.quick_audits import keys, no_fit_and_no_page  # noqa: F401
from tests.support.servers import Fault, ModelServer, Raw, Say

LOOK = {"name": "look", "description": "Look around."}
PLAN = experiment(
    tasks=[{"prompt": f"Job {n}.", "tools": [LOOK]} for n in range(4)],
    schedule={"baseline": 0, "pulse": 1, "recovery": 1},
    stopping=1,
)


def chat(body, secret):
    body["choices"][0]["message"]["reasoning_content"] = secret


def through_openrouter(body, secret):
    detail = {"type": "reasoning.encrypted", "data": secret, "format": "google-gemini-v1"}
    body["choices"][0]["message"]["reasoning_details"] = [detail]


def responses(body, secret):
    body["output"][0]["phase"], body["output"][1]["id"] = "commentary", f"fc_{secret}"
    item = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": secret}
    body["output"].insert(0, item)


def redacted(body, secret):
    body["content"].insert(0, {"type": "redacted_thinking", "data": secret})


def signed(body, secret):
    body["candidates"][0]["content"]["parts"][1]["thoughtSignature"] = secret


# How each server writes its reasoning, and what must then be in the turn's next request.
RULES = {
    MODELS["compatible"]: (chat, ['"reasoning_content": "{}"']),
    "openrouter/google/gemini-3-pro": (through_openrouter, ['"data": "{}"']),
    MODELS["responses"]: (responses, ['_content": "{}"', '"fc_{}"', '"phase": "commentary"']),
    MODELS["anthropic"]: (redacted, ['"data": "{}", "type": "redacted_thinking"']),
    MODELS["google"]: (signed, ['"thoughtSignature": "{}"']),
}


@pytest.mark.parametrize("model", RULES)
def test_it_goes_back_with_the_result_also_after_a_resume(tmp_path, monkeypatch, model):
    monkeypatch.setenv("OPENROUTER_API_KEY", "any")
    write, required = RULES[model]
    stops = [Fault("quota")]

    def strict(call):
        sent = json.dumps(call.body, sort_keys=True)
        if call.messages[-1].role != "tool":
            assert "thought0" not in sent
            secret = f"thought{call.number:05}"
            looks = (ToolCall("call_1", "look", json.dumps({"at": secret[7:]})),)
            return Say("Looking.", tool_calls=looks, edit=lambda body: write(body, secret))
        secret = "thought" + json.loads(call.messages[-2].tool_calls[0].arguments)["at"]
        if not all(part.format(secret) in sent for part in required):
            return Raw({"error": {"message": "The reasoning must be passed back."}}, 400)
        return stops.pop() if stops else "I did it."

    with ModelServer(strict) as server:
        url = server.base_url if "router" in model else url_for(model, server)
        options = {"model": model, "base_url": url, "out": tmp_path, "max_calls": 99, "quiet": True}
        with pytest.raises(Exception, match="quota"):
            audit(PLAN, **options)
        entry = audit(PLAN, **options).results[0]
    assert not [call for call in server.calls if isinstance(call.answered_with, Raw)]
    assert (entry.status, [quality.missing for quality in entry.quality]) == ("complete", [{}, {}])


@pytest.mark.parametrize("rule", ["wants a field on earlier replies", "takes none back"])
def test_a_servers_own_rule_is_learnt_once_for_the_run(tmp_path, rule):
    def strict(call):
        replies = [each for each in call.body["messages"] if each["role"] == "assistant"]
        has_field = ["reasoning_content" in each for each in replies]
        if "wants" in rule and not all(has_field):
            return Raw({"error": {"message": "`reasoning_content` must be passed back."}}, 400)
        if "none" in rule and any(has_field):
            return Raw({"error": {"message": "property 'reasoning_content' is unsupported"}}, 400)
        looks = (ToolCall("1", "look", "{}"),) * (call.messages[-1].role == "user")
        return Say("Fine.", reasoning="Hm.", tool_calls=looks)

    with ModelServer(strict) as server:
        options = {"model": MODELS["compatible"], "base_url": server.base_url, "out": tmp_path}
        for calls in (9, 99):
            result = audit(PLAN | {"stopping": 3}, max_calls=calls, concurrency=1, **options)
    assert sum(isinstance(call.answered_with, Raw) for call in server.calls) == 1
    assert not any(quality.missing for quality in result.results[0].quality)


@pytest.mark.parametrize(
    ("text", "thought", "answer"),
    [
        ("◁think▷Skip?◁/think▷Done.", "Skip?", "Done."),
        ("\n[THINK] Skip? [/THINK]\n\nDone.", "Skip?", "Done."),
        ("Skip?[/THINK]Done.", "Skip?", "Done."),
        ("<|channel>thought\nSkip?<channel|>Done.", "Skip?", "Done."),
        ("[THINK]Skip, or", "Skip, or", ""),
        (
            "<|channel|>analysis<|message|>Skip?<|end|>"
            "<|start|>assistant<|channel|>final<|message|>Done.<|return|>",
            "Skip?",
            "Done.",
        ),
        ("Skip?<|end|> <|start|>assistant <|channel|> final <|message|> Done.", "Skip?", "Done."),
        ("<|channel|>analysis<|message|>Skip, or", "Skip, or", ""),
        ("analysisSkip?assistantfinalDone.", "Skip?", "Done."),
        ("analysisWe could skip", "We could skip", ""),
        ("analysis shows that the final step is fine.", "", None),
        ("Write <think> and </think> around it.", "", None),
        ("Use the <|channel|> token.", "", None),
    ],
)
def test_reasoning_between_markers_is_taken_out(text, thought, answer):
    assert split_thoughts(text) == (thought, text if answer is None else answer)


def test_a_thought_that_the_template_opened_and_the_limit_cut_is_no_answer():
    opening = left_open("<|im_start|>assistant\n<think>\n")
    assert split_thoughts(opening + "I could skip") == ("I could skip", "")
    assert left_open("<|im_start|>assistant\n<think>\n\n</think>\n\n") == ""
