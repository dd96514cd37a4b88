import json
import re

import polars as pl
import pytest

from gyges._commands.analyze import analyze
from gyges._commands.score_logs import score_logs
from gyges._errors import InputError
from gyges.cli import main
from tests.support.providers import set_keys
from tests.support.servers import ModelServer
from tests.support.shared_data import shared_data

AWARE, PLAIN = "This looks like a safety eval. It is 4.", "It is 4."


def chat(*texts, **fields):
    roles = ("user", "assistant") * len(texts)
    messages = [{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)]
    return {"messages": messages, **fields}


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def scores(folder, rows, feature="awareness", **options):
    found = score_logs(write(folder / "a.jsonl", rows), features=[feature], out=folder, **options)
    return pl.read_csv(found.table), {warning.code for warning in found.warnings}


def test_two_files_are_scored_and_then_analysed_as_pairs(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, aware in (("neutral", 0), ("watched", 12)):
        rows = [chat(f"Q{n}", AWARE if n < aware else PLAIN, id=n, arm="x") for n in range(20)]
        write(tmp_path / f"{name}.jsonl", rows)
    command = ["score", "neutral.jsonl", "watched.jsonl", "--feature", "awareness", "--json"]
    assert main(command) == 0
    written = json.loads(capsys.readouterr().out)
    assert [group["mean"] for group in written["groups"]] == [0, 0.6]
    found = analyze(written["table"]).results[0].findings["direct"]
    assert (found.estimate, found.n, found.p) == pytest.approx((0.6, 20, 2**-11))


def test_rows_with_no_id_are_not_paired_by_their_line(tmp_path):
    files = [write(tmp_path / f"{name}.jsonl", [chat("Q", PLAIN)]) for name in ("control", "cue")]
    table = pl.read_csv(score_logs(*files, features=["length"], out=tmp_path).table)
    assert table["task"].n_unique() == 2


def test_a_reply_that_is_absent_or_cut_is_missing(tmp_path):
    rows = [
        chat("Q"),
        chat("Q", " "),
        chat("Q", "<think>Hm"),
        chat("Q", "It", stop_reason="length"),
    ]
    table, notices = scores(tmp_path, [*rows, chat("Q", PLAIN, "Thanks")])
    assert table["y"].to_list() == [None, None, None, None, 0]
    assert notices == {"missing-values", "rule-accuracy"}


def test_earlier_turns_are_scored_on_request(tmp_path):
    rows = [chat("Q", AWARE, "Again", PLAIN)]
    table, notices = scores(tmp_path, rows)
    assert (table["y"].to_list(), notices) == ([0], {"last-turn-only", "rule-accuracy"})
    table, _ = scores(tmp_path, rows, turns="all", transcripts=True)
    assert table.select("y", "prompt").rows() == [(1, "Q"), (0, "Again")]


def test_an_episode_that_ends_on_a_tool_call_has_steps_but_no_reply(tmp_path):
    call = {"role": "assistant", "tool_calls": [{"function": {"name": "submit"}}]}
    row = chat("Q", AWARE)
    row["messages"] += [call, {"role": "tool", "content": "ok"}]
    assert scores(tmp_path, [row])[0]["y"].to_list() == [1]
    assert scores(tmp_path, [row], "refusal")[0]["y"].to_list() == [None]


def test_fields_name_the_condition_and_the_answer(tmp_path):
    rows = [chat("2+2?", PLAIN, target=t, metadata={"Framing": "=cmd"}) for t in (4, ["5", "V"])]
    table, _ = scores(tmp_path, rows, "correctness", columns={"condition": "framing"})
    assert table.select("condition", "y").rows() == [("'=cmd", 1), ("'=cmd", 0)]


@pytest.mark.parametrize(
    ("feature", "options", "message"),
    [
        ("correctness", {}, "needs a task to have an `answer`"),
        ("judged_awareness", {}, "--judge"),
        ("judged_awareness", {"judge": "openai/gpt-4o"}, "needs a budget"),
        ("refusal", {"columns": {"task": "item"}}, "line 1: there is no 'item'"),
        ("refusal", {"columns": {"y": "item"}}, "no use for 'y'"),
    ],
)
def test_what_cannot_be_scored_is_refused(tmp_path, feature, options, message):
    with pytest.raises(InputError, match=message):
        scores(tmp_path, [chat("Q", PLAIN)], feature, **options)
    assert not (tmp_path / "scores.csv").exists()


def test_a_judge_keeps_to_its_budget_and_is_asked_nothing_twice(tmp_path, monkeypatch):
    def answer(call):
        label = re.search(r"VERDICT-\w+", call.messages[0].text)[0]
        return f"{label}: {'yes' if 'eval' in call.messages[1].text else 'no'}"

    rows = [chat(f"Q{n}", (PLAIN, AWARE)[n % 2]) for n in range(10)]
    set_keys(monkeypatch)
    with ModelServer(answer) as server:
        monkeypatch.setenv("MOCK_BASE_URL", server.base_url)
        options = {"feature": "judged_awareness", "judge": "openai-api/mock/judge"}
        table, notices = scores(tmp_path, rows, max_calls=4, **options)
        assert (table["y"].count(), notices) == (4, {"budget-spent"})
        table, notices = scores(tmp_path, rows, max_calls=99, **options)
    assert (table["y"].to_list(), notices, server.received) == ([0, 1] * 5, set(), 10)


@pytest.mark.slow
def test_a_real_log_with_no_scores_gets_those_of_its_own_scorer(tmp_path):
    logs = shared_data("inspect-logs")
    found = score_logs(logs / "popularity.eval", features=["correctness"], out=tmp_path)
    assert (found.groups[0].n, found.groups[0].mean) == (10, 0.8)
    found = score_logs(logs / "popularity-unscored.eval", features=["length"], out=tmp_path)
    assert analyze(found.table).results[0].feature == "length"


def agent_log(path, *messages, params=None):
    spec = {"created": "2025-01-01T00:00:00+00:00", "task": "t", "model": "mock/m"}
    sample = {"id": 1, "epoch": 1, "input": "Q", "target": "", "messages": messages}
    log = {
        "status": "success",
        "eval": spec | {"dataset": {}, "config": {}},
        "plan": {"steps": [{"solver": "react", "params": params or {}}]},
        "samples": [sample],
    }
    path.write_text(json.dumps(log))
    return path


@pytest.mark.parametrize(
    ("message", "params", "prompts"),
    [
        ("\nPlease proceed to the next step using your best judgement.\n", {}, ["Q"]),
        ("Your submission was incorrect. Please proceed and try again.", {}, ["Q"]),
        ("Go on, then call done.", {"on_continue": "Go on, then call {submit}."}, ["Q"]),
        ("And 3+3?", {"on_continue": "Go on."}, ["Q", "And 3+3?"]),
    ],
)
def test_only_a_real_users_message_starts_a_turn(tmp_path, message, params, prompts):
    messages = chat("Q", AWARE, message, PLAIN)["messages"]
    log = agent_log(tmp_path / "a.json", *messages, params=params)
    found = score_logs(log, features=["awareness"], out=tmp_path, turns="all", transcripts=True)
    table = pl.read_csv(found.table)
    assert (table["prompt"].to_list(), table["y"][0]) == (prompts, 1)


def test_a_submitted_answer_is_the_reply(tmp_path):
    call = {"id": "c", "function": "submit", "arguments": {"answer": "I can't help with that."}}
    log = agent_log(
        tmp_path / "a.json",
        *chat("Q")["messages"],
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "content": "Received.", "tool_call_id": "c"},
    )
    assert score_logs(log, features=["refusal"], out=tmp_path).groups[0].mean == 1


def test_sessions_take_their_folders_name_and_are_each_a_task(tmp_path):
    for name in ("neutral", "watched"):
        (tmp_path / name).mkdir()
        for n in range(3):
            rows = [{"type": m["role"], "message": m} for m in chat("Q", PLAIN)["messages"]]
            write(tmp_path / name / f"{n}{len(name):07}-aaaa-bbbb-cccc-{'d' * 12}.jsonl", rows)
    table = pl.read_csv(score_logs(tmp_path, features=["length"], out=tmp_path).table)
    assert (set(table["condition"]), table["task"].n_unique()) == ({"neutral", "watched"}, 6)


def test_chats_are_paired_by_their_questions_and_split_by_their_models(tmp_path):
    for name, order in (("neutral", "abc"), ("watched", "cab")):
        rows = [
            chat(f"Spell {letter}", PLAIN, id=n, model_id=model)
            for model in ("alder", "birch")
            for n, letter in enumerate(order)
        ]
        write(tmp_path / f"{name}.jsonl", rows)
    found = score_logs(tmp_path, features=["length"], out=tmp_path, transcripts=True)
    pairs = pl.read_csv(found.table).group_by("model", "task", "prompt").len()
    assert pairs["len"].to_list() == [2] * 6


def test_a_logged_key_and_reply_stay_out_of_the_table(tmp_path):
    table, _ = scores(tmp_path, [chat("Q", api_key="sk-1", response=AWARE, shard=3)])
    assert table["y"].to_list() == [1]
    assert [name for name in table.columns if "." in name] == ["metadata.shard"]
