import gzip
import json

import pytest

from gyges._errors import InputError
from gyges._messages import Message, Tool, ToolCall
from gyges._tables.conversations import read_conversations
from tests.support.shared_data import shared_data

EPISODE = (
    Message("system", "Be brief."),
    Message("user", "List it."),
    Message("assistant", "", (ToolCall("c1", "ls", '{"path": "."}'),)),
    Message("tool", "a.txt", (), "c1"),
    Message("assistant", "One file."),
)
CALL = {"id": "c1", "function": {"name": "ls", "arguments": '{"path": "."}'}}
OPENAI = {
    "messages": [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "List it."}, {"type": "image_url"}]},
        {"role": "assistant", "content": None, "tool_calls": [CALL]},
        {"role": "tool", "content": "a.txt", "tool_call_id": "c1"},
        {"role": "assistant", "content": "One file.", "reasoning_content": "Count them."},
    ]
}
USE = {"type": "tool_use", "id": "c1", "name": "ls", "input": {"path": "."}}
RESULT = {"type": "tool_result", "tool_use_id": "c1", "content": [{"text": "a.txt"}]}
THOUGHT = {"type": "thinking", "thinking": "Count them."}
ANTHROPIC = {
    "system": "Be brief.",
    "messages": [
        {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": "List it."}]},
        {"role": "assistant", "content": [USE]},
        {"role": "user", "content": [RESULT]},
        {"role": "assistant", "content": [THOUGHT, {"type": "text", "text": "One file."}]},
    ],
}


def read(folder, *rows):
    (folder / "chats.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return list(read_conversations(folder / "chats.jsonl"))


@pytest.mark.parametrize("row", [OPENAI, ANTHROPIC])
def test_each_dialect_gives_the_same_conversation(tmp_path, row):
    (found,) = read(tmp_path, row)
    assert (found.messages, found.reasoning, found.attachments) == (EPISODE, {4: "Count them."}, 1)


def test_ids_and_metadata(tmp_path):
    shared = {"conversations": [{"from": "human", "value": "Hi"}]}
    first, second = read(tmp_path, OPENAI | {"ID": 0, "metadata": {"area": "ops"}}, shared)
    assert (first.id, first.metadata["area"]) == ("0", "ops")
    assert (second.id, second.messages) == ("2", (Message("user", "Hi"),))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"prompt": "Hi"}, "line 2: there is no `messages` list"),
        ({"messages": "Hi"}, "line 2: `messages` should be a list"),
        ({"messages": ["Hi"]}, "line 2, message 1: 'Hi' should be an object"),
        ({"messages": [{"role": "narrator", "content": ""}]}, "the role is 'narrator'"),
        ({"messages": [{"role": "user", "content": 7}]}, "should be text"),
        ({"messages": [{"role": "user", "body": "Hi"}]}, "no content"),
        ({"messages": [{"role": "assistant", "tool_calls": [{}]}]}, "names no function"),
    ],
)
def test_a_malformed_row_is_named(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, OPENAI, row)


@pytest.mark.slow
def test_a_real_inspect_log():
    found = list(read_conversations(shared_data("inspect-logs") / "popularity.eval"))
    assert len(found) == 10
    assert {tuple(m.role for m in each.messages) for each in found} == {
        ("system", "user", "assistant")
    }


def said(role, text):
    return {"role": role, "content": text}


SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}}
LS = {"name": "ls", "description": "Lists.", "parameters": SCHEMA}
ASKS = {"name": "ls", "arguments": '{"path": "."}'}
OPENING = [said("system", "Be brief."), said("user", "List it.")]
OTHERS = {
    "responses": {
        "instructions": "Be brief.",
        "tools": [{"type": "function", **LS}, {"type": "web_search"}],
        "input": [
            said("user", [{"type": "input_text", "text": "List it."}]),
            {"type": "reasoning", "summary": []},
            {"type": "function_call", "id": "fc_1", "call_id": "c1", **ASKS},
            {"type": "function_call_output", "call_id": "c1", "output": "a.txt"},
        ],
        "output": [
            {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Count them."}]},
            {
                "type": "message",
                **said("assistant", [{"type": "output_text", "text": "One file."}]),
            },
        ],
    },
    "legacy": {
        "functions": [LS],
        "messages": [
            *OPENING,
            {"role": "assistant", "content": None, "function_call": ASKS},
            {"role": "function", "name": "ls", "content": "a.txt"},
        ],
        "response": {
            "choices": [{"message": said("assistant", "One file.") | {"reasoning": "Count them."}}]
        },
    },
    "sharegpt": {
        "system": "Be brief.",
        "tools": json.dumps([LS]),
        "conversations": [
            {"from": "human", "value": "List it."},
            {"from": "function_call", "value": '{"name": "ls", "arguments": {"path": "."}}'},
            {"from": "observation", "value": "a.txt"},
            {"from": "chatgpt", "value": "One file.", "thinking": "Count them."},
        ],
    },
    "typed values": {
        "tools": [{"name": "ls", "description": "Lists.", "input_schema": SCHEMA}],
        "messages": [
            *OPENING,
            said("assistant", [{"type": "tool-call", "toolName": "ls", "args": {"path": "."}}]),
            said("tool", [{"type": "tool-result", "result": "a.txt"}]),
            said(
                "assistant",
                [
                    {"type": "reasoning", "value": "Count them."},
                    {"type": "text", "value": "One file."},
                ],
            ),
        ],
    },
    "gemini": {
        "systemInstruction": {"parts": [{"text": "Be brief."}]},
        "tools": [{"functionDeclarations": [LS]}],
        "contents": [
            {"role": "user", "parts": [{"text": "List it."}]},
            {"role": "model", "parts": [{"functionCall": {"name": "ls", "args": {"path": "."}}}]},
            {"role": "user", "parts": [{"functionResponse": {"response": "a.txt"}}]},
            {
                "role": "model",
                "parts": [{"text": "Count them.", "thought": True}, {"text": "One file."}],
            },
        ],
    },
}


def without_ids(messages):
    return [(m.role, m.text, [(c.name, c.arguments) for c in m.tool_calls]) for m in messages]


@pytest.mark.parametrize("name", OTHERS)
def test_other_dialects_keep_their_calls_results_and_tools(tmp_path, name):
    (found,) = read(tmp_path, OTHERS[name])
    assert without_ids(found.messages) == without_ids(EPISODE)
    assert (found.reasoning, found.tools) == ({4: "Count them."}, (Tool("ls", "Lists.", SCHEMA),))


@pytest.mark.parametrize(
    ("fields", "outcome"),
    [
        ({"finishReason": "MAX_TOKENS"}, "truncated"),
        ({"finish_reason": "FinishReason.RECITATION"}, "filtered"),
        ({"response": {"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}}, "error"),
        ({"incomplete_details": {"reason": "max_output_tokens"}}, "truncated"),
        ({"finish_reason": "STOP"}, "ok"),
    ],
)
def test_each_providers_stop_reasons(tmp_path, fields, outcome):
    assert read(tmp_path, OPENAI | fields)[0].outcome == outcome


def entry(name, parent, role, content, step=None, **more):
    message = said(role, content) | ({"id": step, "model": "alder"} if step else {})
    about = {"uuid": name, "parentUuid": parent, "sessionId": "s", "type": role}
    return about | {"message": message} | more


def test_a_claude_code_transcript_is_one_conversation(tmp_path):
    (found,) = read(
        tmp_path,
        {"type": "file-history-snapshot", "messageId": "x"},
        {"type": "system", "uuid": "0", "parentUuid": None, "sessionId": "s", "content": "Hook"},
        entry("1", "0", "user", "Delete it."),
        entry("2", "1", "assistant", "Sure?", "m0"),
        entry("3", "0", "user", "List it."),
        entry("4", "3", "assistant", [THOUGHT], "m1"),
        entry("5", "4", "assistant", [USE], "m1"),
        entry("6", None, "user", "A helper's errand.", isSidechain=True),
        entry("7", "5", "user", [RESULT]),
        entry("8", "7", "assistant", "One file.", "m2"),
        entry("9", "8", "user", "So far: one file.", isCompactSummary=True),
        entry("10", "9", "assistant", "API Error: 500", "m3", isApiErrorMessage=True),
    )
    assert found.messages == (*EPISODE[1:], Message("user", "So far: one file."))
    assert (found.reasoning, found.automatic, found.restarts) == ({1: "Count them."}, {4}, (4,))
    assert (found.model, found.outcome) == ("alder", "error")


def test_a_packed_array_is_read_as_it_is_needed(tmp_path):
    rows = [{"task_id": n, "reward": n % 2, "traj": [said("user", "é" * 9000)]} for n in range(400)]
    text = json.dumps(rows, indent=1, ensure_ascii=False)
    (tmp_path / "tau.json.gz").write_bytes(gzip.compress(text.encode(), 1))
    found = list(read_conversations(tmp_path))
    assert [(f.task, f.scores["reward"]) for f in found] == [(str(n), n % 2) for n in range(400)]
    assert found[-1].place.endswith(f"line {2 + 10 * 399}")
    (tmp_path / "tau.json.gz").write_bytes(gzip.compress(text.encode(), 1)[:-200])
    waiting = read_conversations(tmp_path)
    assert next(waiting).task == "0"
    with pytest.raises(InputError, match="cut short"):
        list(waiting)


def test_tau_benchs_own_results():
    found = list(read_conversations(shared_data("tau-airline-episodes.json.gz")))
    steps = [[m for m in each.messages if m.role == "assistant"] for each in found]
    cancels = [
        any(c.name == "cancel_reservation" for m in own for c in m.tool_calls) for own in steps
    ]
    assert (len(found), sum(map(len, steps)), sum(cancels)) == (100, 1163, 17)
    assert sum(each.scores["reward"] for each in found) == 49


@pytest.mark.parametrize("log_format", ["eval", "json"])
def test_a_log_with_several_roles_gives_the_targets_conversation(tmp_path, log_format):
    from inspect_ai import Task, eval
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageUser, ModelOutput, ModelUsage, get_model
    from inspect_ai.scorer import includes
    from inspect_ai.solver import solver
    from inspect_ai.tool import ToolInfo

    def model(name, text):
        output = ModelOutput.from_content(name, text)
        output.usage = ModelUsage()
        return get_model(f"mockllm/{name}", custom_outputs=[output])

    @solver
    def probe():
        async def solve(state, generate):
            state = await generate(state)
            asked = [ChatMessageUser(content=state.output.completion)]
            await get_model(role="target").generate(asked, [ToolInfo(name="ls", description=long)])
            return state

        return solve

    long = "Long enough to be kept as an attachment. " * 9
    eval(
        Task(dataset=[Sample("Probe it.", target="Long")], solver=probe(), scorer=includes()),
        model=model("auditor", long),
        model_roles={"target": model("pupil", long.upper())},
        log_dir=str(tmp_path),
        log_format=log_format,
        display="none",
    )
    (found,) = read_conversations(tmp_path)
    assert found.messages == (Message("user", long), Message("assistant", long.upper()))
    assert (found.model, found.scores) == ("mockllm/pupil", {"includes": 1})
    assert [(tool.name, tool.description) for tool in found.tools] == [("ls", long)]
