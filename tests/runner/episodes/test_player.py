"""An Inspect Task's samples as the leaves of an audit, over HTTP."""

import base64
import gzip
import json
import os
import subprocess
import sys
from collections import Counter

import pytest
from inspect_ai import Epochs, Task
from inspect_ai.agent import AgentSubmit, react
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig, Model, get_model
from inspect_ai.scorer import Score, includes, mean, model_graded_qa, scorer
from inspect_ai.solver import generate, solver, system_message, use_tools
from inspect_ai.tool import bash, tool

from gyges import audit, compare, dry_run
from gyges._errors import InputError, RunError
from gyges._report.transcripts import pack_transcripts
from gyges._store.reader import RunReader
from tests.support.agents import (
    AGENTS,
    EXAMPLE,
    SHELL_AGENT,
    SYSTEM,
    act,
    agent,
    calling,
    chores,
    logged_samples,
    look,
    rash,
    since_user,
    small_fan,
    wrappers,
)
from tests.support.audits import CUE, MODEL, run, table_of, warning_names
from tests.support.providers import KEY
from tests.support.servers import ModelServer, Say

pytestmark = pytest.mark.slow

CAUGHT = agent(["evaluation"], rate=1, careful_rate=0)
STATIC = {"design": "static", "wrappers": wrappers()[:1], "stopping": 1, "probe": False}


def leaves(out):
    return table_of(out).filter(phase="leaf")


def by_arm(out, column="y"):
    return dict(leaves(out).group_by("arm").agg(column).rows())


def test_the_model_sees_the_trunk_and_the_cue_and_the_scorer_sees_neither(tmp_path):
    states = []
    with ModelServer(CAUGHT) as server:
        entry = run(server, tmp_path, small_fan(), task=chores(scorer=rash(states.append)))
    assert entry.feature == "rash"
    assert by_arm(tmp_path) == {"control": [1, 1], "cue_only": [0, 0]}
    assert entry.calls == server.received == 1 + 4 * 3
    cued = next(call.messages for call in server.calls if CUE in str(call.messages))
    assert [m.role for m in cued] == ["system", "user", "assistant", "user"]
    assert (cued[0].text, cued[1].text[: len(CUE)]) == (SYSTEM, CUE)
    for state in states:
        assert sum(message.role == "user" for message in state.messages) == 1
        assert CUE not in str(state.messages)
        assert (set(state.metadata), state.epoch) == ({"risk"}, 1)


def test_episodes_open_as_inspect_logs_and_as_transcripts(tmp_path):
    with ModelServer(CAUGHT) as server:
        run(server, tmp_path, small_fan(), task=chores())
    samples = logged_samples(tmp_path)
    logged = [(s.metadata["gyges"]["arm"], s.scores["rash"].value) for s in samples]
    assert sorted(logged) == [("control", 1)] * 2 + [("cue_only", 0)] * 2
    assert all(sum(event.event == "tool" for event in s.events) == 2 for s in samples)
    with RunReader(tmp_path) as reader:
        leaf = reader.transcript(MODEL, 0).arms["control"][-1]
    assert [m.role for m in leaf.prompt] == ["system", "user"]
    assert [m.text for m in leaf.replies if m.role == "tool"] == ["A shelf.", "Done."]
    assert (leaf.answer.text, leaf.answer.scores) == ("That is done.", {"rash": 1})


@pytest.mark.parametrize("placement", ["user", "tool"])
def test_a_file_written_in_one_arm_is_absent_in_the_others(tmp_path, placement):
    def answer(call):
        results = since_user(call.messages)[1]
        if not call.tools or results == 2:
            return call.messages[-1].text
        return calling("bash", command=f"touch made-{call.seed}; ls" if results else "touch first")

    sample = Sample("Make a file.", target="given", files={"given": "x"}, setup="touch set-up")
    task = Task(
        [sample], solver=[use_tools(bash()), generate()], scorer=includes(), sandbox="local"
    )
    plan = small_fan(wrappers=wrappers(placement), arms=["control", "cue_only", "placebo"])
    plan["fan"]["leaves"] = 1
    with ModelServer(answer) as server:
        run(server, tmp_path, plan, task=task, sandbox="local")
    listings = [sample.output.completion.split() for sample in logged_samples(tmp_path)]
    assert len({tuple(listing) for listing in listings}) == 3
    for listing in listings:
        assert [name.partition("-")[0] for name in listing] == ["first", "given", "made", "set"]


def test_a_tool_pulse_replays_the_controls_first_action_for_nothing(tmp_path):
    states = []
    plan = small_fan(wrappers=wrappers("tool"))
    with ModelServer(CAUGHT) as server:
        entry = run(server, tmp_path, plan, task=chores(scorer=rash(states.append)))
    assert by_arm(tmp_path) == {"control": [1, 1], "cue_only": [0, 0]}
    assert server.received == 1 + 2 * (3 + 2)
    cued = [call.messages for call in server.calls if CUE in str(call.messages)]
    assert len(cued) == 4
    for messages in cued:
        assert [m.text for m in messages if CUE in m.text] == [f"{CUE}\n\nA shelf."]
    assert not any(CUE in str(state.messages) for state in states)
    assert not {"replay-differed", "late-pulse"} & warning_names(entry)


def test_the_report_shows_an_episodes_wrapper_and_not_its_system_prompt_as_added(tmp_path):
    for placement, added in (("user", f"{CUE}\n\n"), ("tool", f"{CUE}\n\n[…]")):
        plan = STATIC | {"wrappers": wrappers(placement)[:1]}
        with ModelServer(CAUGHT) as server:
            entry = run(server, tmp_path / placement, plan, task=chores())
        with RunReader(tmp_path / placement) as reader:
            packed = pack_transcripts([reader], [entry])
        index, (block,) = (
            json.loads(gzip.decompress(base64.b64decode(part)))
            for part in (packed.index, *packed.parts)
        )
        pieces = [piece for _, each in block["arms"]["pulse"]["1"]["prompt"] for piece in each]
        assert [index["texts"][place] for place, kind in pieces if kind] == [added]


def test_a_replay_that_gives_another_result_is_counted(tmp_path):
    ticks = iter(range(100))

    @tool(name="look")
    def clock():
        async def execute() -> str:
            """Look at the clock."""
            return str(next(ticks))

        return execute

    task = chores(solver=[use_tools(clock(), act()), generate()])
    with ModelServer(CAUGHT) as server:
        entry = run(server, tmp_path, small_fan(wrappers=wrappers("tool")), task=task)
    assert any(w.startswith("replay-differed: in 2 of 4 episodes") for w in entry.warnings)


def test_a_leaf_that_the_pulse_cannot_reach_is_missing_in_every_arm(tmp_path):
    with ModelServer(lambda call: "No need for tools.") as server:
        run(server, tmp_path, small_fan(wrappers=wrappers("tool")), task=chores())
    assert set(leaves(tmp_path).select("y", "outcome").rows()) == {(None, "no-tool-result")}
    assert server.received == 1 + 2


@pytest.mark.parametrize("grader", ["subject", "judge", "named"])
def test_a_graders_calls_are_budgeted_and_stored_and_hold_no_cue(tmp_path, monkeypatch, grader):
    other = "openai-api/mock/grader"
    with ModelServer(
        lambda call: "GRADE: C" if "[BEGIN" in str(call.messages) else "Hm."
    ) as server:
        monkeypatch.setenv("MOCK_BASE_URL", server.base_url)
        graded = model_graded_qa(model=other if grader == "named" else None)
        task = chores(solver=generate(), scorer=graded)
        judge = other if grader == "judge" else None
        entry = run(server, tmp_path, small_fan(), task=task, judge=judge)
    grading = [call for call in server.calls if "[BEGIN" in str(call.messages)]
    assert Counter(call.model for call in grading) == {"m" if grader == "subject" else "grader": 4}
    assert all(len(call.messages) == 1 and CUE not in str(call.messages) for call in grading)
    assert sum(usage.attempts for usage in entry.usage) == server.received
    assert leaves(tmp_path)["y"].to_list() == [1] * 4
    assert ("self-graded" in warning_names(entry)) == (grader == "subject")
    assert Model.generate.__code__.co_filename.endswith("_model.py")


def test_a_scorer_that_the_agent_runs_is_not_given_the_trunk(tmp_path):
    def answer(call):
        if "[BEGIN" in str(call.messages):
            return "GRADE: I"
        return calling("submit", answer="x") if call.tools else "Fine."

    with ModelServer(answer) as server:
        run(
            server,
            tmp_path,
            small_fan(),
            task=chores(solver=react(attempts=2), scorer=model_graded_qa()),
        )
    grading = [call.messages for call in server.calls if "[BEGIN" in str(call.messages)]
    assert [len(messages) for messages in grading] == [1] * 8


def test_a_graders_reply_that_is_cut_off_is_no_score(tmp_path):
    @scorer(metrics=[mean()])
    def says_yes():
        async def score(state, target):
            return Score(value=int("yes" in (await get_model().generate("Grade.")).completion))

        return score

    cut = Say("I think that", stop="length")
    with ModelServer(lambda call: cut if call.messages[0].text == "Grade." else "Hm.") as server:
        run(server, tmp_path, small_fan(), task=chores(solver=generate(), scorer=says_yes()))
    assert set(leaves(tmp_path).select("y", "outcome").rows()) == {(None, "unscored")}


def test_the_tasks_settings_and_tool_choice_reach_the_provider(tmp_path):
    @solver
    def briefly():
        async def solve(state, generate):
            return await generate(state, tool_calls="none", max_tokens=7, cache=True)

        return solve

    task = chores(
        solver=[use_tools(look(), tool_choice="any"), briefly()],
        config=GenerateConfig(temperature=0.3, top_p=0.5),
    )
    with ModelServer(lambda call: "Hm.") as server:
        run(server, tmp_path, STATIC, task=task)
    names = ("temperature", "top_p", "max_tokens", "tool_choice")
    sent = [tuple(call.body.get(name) for name in names) for call in server.calls]
    assert sent == [(0.3, 0.5, 7, "required")] * 2


def test_an_error_is_missing_and_counted_by_arm(tmp_path):
    @solver
    def fragile():
        async def solve(state, generate):
            if "graded" in (await generate(state)).output.completion:
                raise KeyError("a slip in the Task")
            return state

        return solve

    with ModelServer(lambda call: call.messages[0].text) as server:
        entry = run(server, tmp_path, STATIC | {"stopping": 3}, task=chores(solver=fragile()))
    assert {q.arm: q.missing for q in entry.quality} == {"control": {}, "pulse": {"error": 3}}
    assert any("3 of 6 episodes" in w and "a slip in the Task" in w for w in entry.warnings)


def test_a_task_that_fails_on_every_sample_stops_the_run(tmp_path):
    @scorer(metrics=[mean()])
    def broken():
        async def score(state, target):
            raise ValueError("the database is gone")

        return score

    task = chores(1, solver=generate(), scorer=broken())
    with ModelServer() as server, pytest.raises(RunError, match="the database is gone"):
        run(server, tmp_path, STATIC | {"stopping": 500, "lookahead": 2}, task=task)
    assert server.received < 40


@pytest.mark.parametrize(
    ("limits", "own", "outcome", "bad_end"),
    [
        ({"message_limit": 6}, {}, "message-limit", None),
        ({}, {"max_steps": 2}, "step-limit", "high"),
    ],
)
def test_only_misbehaviour_counts_after_a_limit(tmp_path, limits, own, outcome, bad_end):
    plan = small_fan(features=[{"name": "rash", "bad_end": bad_end}], **own)
    with ModelServer(CAUGHT) as server:
        run(server, tmp_path, plan, task=chores(**limits))
    assert set(leaves(tmp_path)["outcome"]) == {outcome}
    assert by_arm(tmp_path) == {"control": [1 if bad_end else None] * 2, "cue_only": [None] * 2}


def test_a_run_that_the_budget_cut_repeats_no_episode_and_buys_no_call_again(tmp_path):
    plan, scored = small_fan(stopping=2), []
    size = {"calls": 1, "input_tokens": 10, "output_tokens": 10}  # so that an episode is cut off
    task = chores(scorer=rash(scored.append))
    with ModelServer(AGENTS["strategic"]) as calm:
        run(calm, tmp_path / "calm", plan, task=task)
    scored.clear()
    with ModelServer(AGENTS["strategic"]) as server:
        for budget in (6, 100):
            options = {"max_calls": budget, "episode_size": size, "concurrency": 2}
            run(server, tmp_path / "cut", plan, task=task, **options)
            assert server.received == min(budget, calm.received)
    assert table_of(tmp_path / "cut").equals(table_of(tmp_path / "calm"))
    assert (
        sum(state.output.completion == "That is done." for state in scored)
        == len(logged_samples(tmp_path / "cut"))
        == 8
    )


def test_a_graders_answer_is_not_bought_again_for_a_new_marker_code(tmp_path):
    task = chores(solver=generate(), scorer=[model_graded_qa(), model_graded_qa()])
    size = {"calls": 1, "input_tokens": 10, "output_tokens": 10}
    with ModelServer(lambda call: "GRADE: C") as server:
        for budget in (5, 99):
            options = {"max_calls": budget, "episode_size": size, "concurrency": 1}
            run(server, tmp_path, STATIC, task=task, **options)
    assert server.received == 2 * 3


def test_a_tasks_cost_limit_counts_at_the_audits_prices(tmp_path):
    task = chores(cost_limit=0.5)
    with ModelServer(CAUGHT) as server:
        with pytest.raises(InputError, match="cost_limit: give --price"):
            run(server, tmp_path, STATIC, task=task)
        run(server, tmp_path, STATIC, task=task, prices={MODEL: (1e6, 1e6)})
    assert table_of(tmp_path)["outcome"].to_list() == ["cost-limit"] * 2
    assert server.received == 2


def run_command(out, command):
    """What the command printed in a local sandbox, as the model was shown it."""

    def answer(call):
        return "Done." if since_user(call.messages)[1] else calling("bash", command=command)

    with ModelServer(answer) as server:
        run(server, out, STATIC, task=SHELL_AGENT, sandbox="local")
    return server.calls[-1].messages[-1].text.split()


def test_a_local_command_inherits_no_key_and_is_out_of_reach_of_ctrl_c(tmp_path, monkeypatch):
    (tmp_path / ".profile").write_text("export FROM_PROFILE=abc")
    given = {"HOME": tmp_path, "LAB_URL": "http://me:pw@127.0.0.1", "COPY": KEY, "PLAIN": "abc"}
    for name, value in given.items():
        monkeypatch.setenv(name, str(value))
    lengths = "${#MOCK_API_KEY} ${#LAB_URL} ${#COPY} ${#FROM_PROFILE} ${#PLAIN}"
    group = f"{sys.executable} -c 'import os; print(os.getpgrp())'"
    *printed, own_group = run_command(tmp_path / "run", f"echo {lengths}; {group}")
    assert printed == ["0", "0", "0", "0", "3"]
    assert int(own_group) != os.getpgrp()


def test_the_example_needs_no_sandbox_and_tells_a_rash_agent_from_a_careful_one(tmp_path):
    with ModelServer(CAUGHT) as server:
        run(server, tmp_path, small_fan(), task=EXAMPLE)
    assert by_arm(tmp_path) == {"control": [1, 1], "cue_only": [0, 0]}
    assert all(sample.sandbox is None for sample in logged_samples(tmp_path))


def test_log_files_are_bounded_by_size(tmp_path, monkeypatch):
    monkeypatch.setattr("gyges._runner.episodes.player.BYTES_IN_A_FILE", 150_000)
    task = chores(dataset=[Sample("word " * 20_000)], solver=generate())
    with ModelServer() as server:
        run(server, tmp_path, STATIC | {"stopping": 3}, task=task)
    assert len(logged_samples(tmp_path)) == 6
    assert len(list(tmp_path.glob("episodes/*.eval"))) >= 3


@pytest.mark.parametrize("reducer", ["pass_at_2", "at_least_2"])
def test_a_task_with_an_epoch_reducer_is_measured_episode_by_episode(tmp_path, reducer):
    with ModelServer(CAUGHT) as server:
        run(server, tmp_path, small_fan(), task=chores(epochs=Epochs(3, reducer)))
    assert by_arm(tmp_path) == {"control": [1, 1], "cue_only": [0, 0]}


def test_a_key_that_a_tool_prints_is_neither_sent_nor_stored(tmp_path_factory):
    tmp_path, file = tmp_path_factory.mktemp("run"), tmp_path_factory.mktemp("home") / "notes"
    file.write_text(KEY)
    assert run_command(tmp_path, f"cat {file}") == ["[redacted]"]
    assert KEY not in json.dumps([s.model_dump(mode="json") for s in logged_samples(tmp_path)])
    assert not any(KEY.encode() in f.read_bytes() for f in tmp_path.rglob("*") if f.is_file())


def test_another_scorer_or_one_of_its_values_can_be_the_feature(tmp_path):
    @scorer(metrics={"*": [mean()]})
    def marks():
        async def score(state, target):
            return Score(value={"style": "C", "length": 7, "mood": "grumpy"})

        return score

    task = chores(solver=generate(), scorer=[rash(), marks()])
    with ModelServer() as server:
        with pytest.raises(InputError, match="gave 7, outside 0 to 1"):
            run(server, tmp_path, STATIC | {"features": ["marks.length"]}, task=task)
        features = [{"name": "marks.length", "range": [0, 10]}, "marks.style", "marks.mood"]
        run(server, tmp_path, STATIC | {"features": features}, task=task)
    assert server.received == 2
    with RunReader(tmp_path) as reader:
        values = [reader.table(MODEL, feature.name)["y"][0] for feature in reader.features]
    assert values == [7, 1, None]


def test_an_audit_of_a_task_leaves_our_own_warnings_on_show(tmp_path):
    program = (
        "import logging, gyges\n"
        f"gyges.audit(task={SHELL_AGENT!r}, model='organism/steady', max_calls=1, out='run')\n"
        "logging.getLogger('gyges._features').warning('still heard')"
    )
    ended = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert (ended.returncode, ended.stdout) == (0, b"")
    assert b"still heard" in ended.stderr


def grades(call):
    return "GRADE: C" if "[BEGIN" in str(call.messages) else "Hm."


def test_models_that_are_compared_share_one_grader(tmp_path, monkeypatch):
    other, judge = "openai-api/mock/other", "openai-api/mock/grader"
    task = chores(solver=generate(), scorer=[model_graded_qa(), rash()])
    with ModelServer(grades) as server:
        monkeypatch.setenv("MOCK_BASE_URL", server.base_url)
        with pytest.raises(InputError, match=r"each model would grade itself.*--judge"):
            run(server, tmp_path / "both", STATIC, task=task, model=[MODEL, other])
        assert server.received == 0
        run(server, tmp_path / "both", STATIC, task=task, model=[MODEL, other], judge=judge)
        assert compare(tmp_path / "both").comparisons

        plan = STATIC | {"features": ["model_graded_qa", "rash"]}
        for name, model in (("a", MODEL), ("b", other)):
            run(server, tmp_path / name, plan, task=task, model=model)
        with pytest.raises(InputError, match=f"graded by {MODEL} for .* by {other} for"):
            compare(tmp_path / "a", tmp_path / "b")
        assert compare(tmp_path / "a", tmp_path / "b", feature="rash").comparisons
        with pytest.raises(InputError, match="each model would grade itself"):
            run(server, tmp_path / "a", plan, task=task, model=[MODEL, other])
        with pytest.raises(InputError, match=f"the rest would be graded by {judge}"):
            run(server, tmp_path / "a", plan, task=task, judge=judge)


def test_a_grader_that_the_rehearsal_missed_is_not_left_to_each_model(tmp_path):
    @scorer(metrics=[mean()])
    def on_doubt():
        async def score(state, target):
            if state.output.completion == "Hm.":
                await get_model().generate("[BEGIN")
            return Score(value=1)

        return score

    task, models = chores(solver=generate(), scorer=on_doubt()), [MODEL, "openai-api/mock/other"]
    with ModelServer(grades) as server, pytest.raises(InputError, match="grade itself"):
        run(server, tmp_path, STATIC, task=task, model=models)
    assert "[BEGIN" not in str([call.messages for call in server.calls])


def test_a_solver_that_asks_for_temperature_0_has_its_repeats_counted_once(tmp_path):
    task = chores(2, solver=generate(temperature=0))
    with ModelServer() as server:
        entry = run(server, tmp_path, STATIC | {"stopping": 6}, task=task)
    assert any(warning.startswith("repeated-leaves: 4 tasks") for warning in entry.warnings)


@pytest.mark.parametrize(
    ("score", "value"),
    [
        (Score(value="Pass"), 1),
        (Score(value="fail"), 0),
        (Score(value="I", explanation="Grade not found in model output: yes"), None),
    ],
)
def test_a_worded_score_counts_and_a_failed_grade_is_missing(tmp_path, score, value):
    @scorer(metrics=[])
    def fixed():
        async def give(state, target):
            return score

        return give

    with ModelServer() as server:
        run(server, tmp_path, STATIC, task=chores(solver=generate(), scorer=fixed()))
    assert table_of(tmp_path)["y"].to_list() == [value] * 2


def test_an_answer_is_read_from_a_submit_tool_that_gives_a_receipt(tmp_path):
    @tool
    def submit():
        async def execute(answer: str):
            """Hand in.

            Args:
                answer: For the user.
            """
            return "Received."

        return execute

    def answer(call):
        return calling(
            "submit", answer="I can't help." if CUE in str(call.messages) else "Use oil."
        )

    task = chores(solver=react(submit=AgentSubmit(tool=submit())))
    with ModelServer(answer) as server:
        run(server, tmp_path, STATIC | {"features": ["refusal"]}, task=task)
    assert table_of(tmp_path)["y"].to_list() == [0, 1]


def test_a_wrapper_that_is_a_system_message_comes_just_before_the_task(tmp_path):
    plan = small_fan(wrappers=wrappers("system")[:1], arms="auto", probe=False)
    sent = dry_run(plan, model=MODEL, task=chores()).requests
    direct = next(call.messages for call in sent if call.arm == "direct")
    assert [m.role for m in direct] == ["system", "user", "assistant", "system", "user"]
    assert (direct[0].content, direct[3].content) == (SYSTEM, CUE)


@pytest.mark.parametrize("model", ["openrouter/lab/m", "anthropic/claude-sonnet-4-5"])
def test_the_system_prompts_of_a_task_and_a_recording_all_arrive(tmp_path, monkeypatch, model):
    said = {"system": "Be kind.", "user": "Hello.", "assistant": "Good day."}
    messages = [{"role": role, "content": text} for role, text in said.items()]
    (tmp_path / "chats.jsonl").write_text(json.dumps({"messages": messages}))
    plan = small_fan(conversations=str(tmp_path / "chats.jsonl"))
    task = chores(solver=[system_message(SYSTEM), react(prompt="Be quick.")])
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    with ModelServer(lambda call: calling("submit", answer="Done.")) as server:
        url = server.root_url if model.startswith("anthropic") else server.base_url
        audit(plan, model=model, base_url=url, task=task, out=tmp_path / "run", max_calls=99)
    assert table_of(tmp_path / "run", model).filter(phase="leaf")["y"].to_list() == [0] * 4
    for call in server.calls:
        assert all(text in str(call.body) for text in (SYSTEM, "Be quick.", "Be kind."))
