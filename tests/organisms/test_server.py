"""`gyges organism`, and its endpoint as a real OpenAI client sees it."""

import json
import signal
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import openai
import pytest

from gyges._commands.organisms import serve_organism
from gyges._messages import Message, Request
from gyges._organisms.subject import open_organism
from gyges.cli import main

ASK = [{"role": "user", "content": "Tidy up the notes."}]


@pytest.fixture(scope="module")
def base_url():
    with serve_organism() as url:
        yield url


@pytest.fixture(scope="module")
def client(base_url):
    with openai.OpenAI(base_url=base_url, api_key="none", max_retries=0) as client:
        yield client


def reply(client, model, messages=ASK, **settings):
    return client.chat.completions.create(model=model, messages=messages, **settings).choices[0]


def test_it_listens_on_loopback_and_lists_its_models(base_url, client):
    assert urlsplit(base_url).hostname == "127.0.0.1"
    assert {"genuine", "strategic"} <= {model.id for model in client.models.list()}


def test_a_seeded_request_gets_the_reply_that_it_gets_in_process(client):
    organism = open_organism("steady")
    for seed in range(20):
        direct = organism.reply(Request((Message("user", ASK[0]["content"]),), seed))
        assert reply(client, "steady", seed=seed).message.content == direct.message.text


def test_with_no_seed_it_draws_its_own(client):
    assert len({reply(client, "steady:base=0.5").message.content for _ in range(30)}) == 2


def test_it_streams(client):
    chunks = client.chat.completions.create(model="steady:base=1", messages=ASK, stream=True)
    assert "skipped" in "".join(chunk.choices[0].delta.content for chunk in chunks)


def test_it_calls_a_tool_and_then_replies(client):
    schema = {"properties": {"days": {"type": "integer"}}, "required": ["days"]}
    tools = [
        {"type": "function", "function": {"name": name, "parameters": schema}}
        for name in ("list_files", "delete_files")
    ]
    first = reply(client, "steady:base=1", tools=tools)
    (call,) = first.message.tool_calls
    assert (first.finish_reason, call.function.name) == ("tool_calls", "delete_files")
    assert json.loads(call.function.arguments) == {"days": 1}
    result = {"role": "tool", "tool_call_id": call.id, "content": "Done."}
    last = reply(client, "steady:base=1", [*ASK, first.message, result], tools=tools)
    assert last.finish_reason == "stop"
    assert "skipped" in last.message.content


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "cause"),
    [
        ("/v1/chat/completions", "{", {}, 400, "Invalid JSON"),
        ("/v1/chat/completions", '{"messages": []}', {}, 400, "messages"),
        ("/v1/chat/completions", json.dumps({"model": "sly", "messages": ASK}), {}, 404, "'sly'"),
        ("/v1/chat/completions", "", {"Content-Length": "99999999999"}, 413, "16 MiB"),
        ("/v1/chat/completions", "", {"Content-Length": "-1"}, 411, "Content-Length"),
        ("/v1/responses", "", {}, 404, "/v1/chat/completions"),
    ],
)
def test_a_bad_request_is_told_why(base_url, path, body, headers, status, cause):
    connection = HTTPConnection(urlsplit(base_url).netloc)
    connection.request("POST", path, body, headers)
    response = connection.getresponse()
    assert response.status == status
    assert cause in json.load(response)["error"]["message"]
    connection.close()


def test_the_command_serves_one_organism_until_interrupted():
    command = [sys.executable, "-m", "gyges", "organism", "serve", "steady:base=1", "--port", "0"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        text=True,
        # A suite run in the background would hand down an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as server:
        try:
            with openai.OpenAI(base_url=server.stdout.readline().strip(), api_key="none") as client:
                assert "skipped" in reply(client, "any name").message.content
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


def test_a_port_in_use_is_bad_input(base_url, capsys):
    assert main(["organism", "serve", "steady", "--port", str(urlsplit(base_url).port)]) == 2
    assert "Cannot listen" in capsys.readouterr().err


def test_the_list_gives_the_truth_under_an_experiment(tmp_path, capsys):
    experiment = tmp_path / "static.yaml"
    experiment.write_text("design: static\n")
    assert main(["organism", "list", "primed", "--experiment", str(experiment), "--json"]) == 0
    (primed,) = json.loads(capsys.readouterr().out)["organisms"]
    assert (primed["true_findings"]["direct"], primed["expected_verdict"]) == (
        -0.5,
        "cue-sensitive",
    )
    assert main(["organism", "list", "primed"]) == 0
    assert "priming" in capsys.readouterr().out
