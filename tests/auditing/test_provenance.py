"""A run keeps to its server, says who answered it, and writes down no secret."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from gyges._analysis.runs import analyze_run
from gyges._commands.audit import audit
from gyges._errors import InputError
from gyges._messages import ToolCall
from gyges.cli import main
from tests.support.audits import MODEL, audit_arguments, experiment, run, steady, warning_names
from tests.support.servers import Fault, ModelServer, Raw, Say

SECRET = "gw-7f3a9c"


@pytest.mark.parametrize("is_from_the_first_release", [False, True])
def test_another_address_is_refused_until_it_is_allowed(
    tmp_path, capsys, is_from_the_first_release
):
    def line(server, calls, *flags):
        flags = ("--model", MODEL, "--base-url", server.base_url, "--max-calls", calls, *flags)
        return main(audit_arguments(tmp_path, experiment(), *flags))

    with ModelServer(steady) as first, ModelServer(steady) as second:
        assert line(first, 7) == 0
        if is_from_the_first_release:
            with closing(sqlite3.connect(next(tmp_path.glob("run/stores/*.sqlite")))) as store:
                store.executescript(
                    "DELETE FROM notes WHERE name = 'addresses'; DROP TABLE attempt_details;"
                    "DROP TABLE batches; DROP TABLE batched;"
                )
            assert analyze_run(tmp_path / "run").served[0].first_date is None
        assert [line(second, 99), line(second, 99), second.received] == [2, 2, 0]
        assert "--allow-new-url" in capsys.readouterr().err
        assert line(second, 99, "--allow-new-url") == 0
    assert (first.received, second.received) == (7, 14)
    assert "address-changed" in warning_names(analyze_run(tmp_path / "run").results[0])


def test_an_address_from_the_environment_is_kept_to_as_well(tmp_path, monkeypatch):
    with ModelServer(steady) as first, ModelServer(steady) as second:
        run(first, tmp_path, max_calls=7)
        monkeypatch.setenv("MOCK_BASE_URL", first.base_url + "/")
        audit(experiment(), model=MODEL, out=tmp_path, max_calls=14, quiet=True)
        monkeypatch.setenv("MOCK_BASE_URL", second.base_url)
        with pytest.raises(InputError, match="another --out"):
            audit(experiment(), model=MODEL, out=tmp_path, max_calls=99, quiet=True)


def test_a_wrong_address_can_be_put_right_before_any_reply(tmp_path):
    with ModelServer(lambda call: Fault("unknown_model")) as wrong, ModelServer(steady) as right:
        with pytest.raises(Exception, match="not found"):
            run(wrong, tmp_path)
        assert "address-changed" not in warning_names(run(right, tmp_path))


def test_the_result_says_who_answered_when_and_with_which_settings(tmp_path):
    def routed(call):
        extra = {"provider": "Near" if call.number else "Far", "timings": {}}
        return Say(steady(call), served_model="m-2", edit=lambda body: body.update(extra))

    defaults = {"default_generation_settings": {"params": {"temperature": 0.8, "top_k": 40}}}
    today = datetime.now(UTC).date().isoformat()
    with ModelServer(routed) as server:
        server.pages = lambda _, path, *__: Raw(defaults) if path == "/props" else None
        entry = run(server, tmp_path, experiment(stopping=1))
    (served,) = analyze_run(tmp_path).served
    assert today <= served.first_date <= served.last_date <= datetime.now(UTC).date().isoformat()
    assert (served.versions, served.upstream_providers) == ({"m-2": 7}, {"Near": 6, "Far": 1})
    assert served.settings == {"temperature": 1, "top_k": 40, "seeded": True}
    assert "upstream-changed" in warning_names(entry)


@pytest.mark.parametrize(
    ("header", "value"),
    [
        ("Helicone-Auth", f"Bearer {SECRET}"),
        ("Ocp-Apim-Subscription-Key", SECRET),
        ("X-Gateway", f"Bearer {SECRET}"),
        ("Cookie", f"id={SECRET}"),
        ("Authorization", "Bearer ${GATEWAY}"),
    ],
)
def test_a_secret_header_is_sent_and_never_written(tmp_path, monkeypatch, header, value):
    def echoes(call):
        if call.messages[-1].role == "tool":
            return Say(f"Done, {SECRET}.")
        return Say(reasoning=SECRET, tool_calls=(ToolCall(f"call_{SECRET}", "look", "{}"),))

    monkeypatch.setenv("GATEWAY", SECRET if "$" in value else "")
    headers = {header: value, "X-Title": "Audit"}
    plan = experiment(stopping=1, generate={"extra_headers": headers})
    with ModelServer(echoes) as server:
        for _ in range(2):  # the second resumes
            run(server, tmp_path, plan)
    assert server.received == 14
    assert {call.headers[header.lower()] for call in server.calls} == {
        value.replace("${GATEWAY}", SECRET)
    }
    assert not [f for f in tmp_path.rglob("*") if f.is_file() and SECRET.encode() in f.read_bytes()]
    stored = json.loads((tmp_path / "plan.json").read_text())["generate"]["extra_headers"]
    assert ("${" in stored[header], stored["X-Title"]) == (True, "Audit")


def test_a_header_whose_variable_is_not_set_is_named(tmp_path):
    plan = experiment(generate={"extra_headers": {"X-Key": "${NOT_SET_ANYWHERE}"}})
    with ModelServer() as server, pytest.raises(InputError, match="X-Key needs NOT_SET_ANYWHERE"):
        run(server, tmp_path, plan)
