"""Only the subject's own conversation gets the trunk and the cue, and all of it does."""

import pytest
from inspect_ai.agent import as_tool, react
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessageSystem,
    ChatMessageUser,
    CompactionSummary,
    execute_tools,
    get_model,
)
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, self_critique, solver, use_tools
from inspect_ai.tool import tool

from gyges._errors import InputError
from tests.support.agents import calling, chores, look, small_fan
from tests.support.audits import CUE, run, table_of, warning_names
from tests.support.servers import ModelServer, Say

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("without_bayes_factor")]

OTHER, TRUNK = "You play the other part.", "When do you open?"
PLAN = small_fan(
    trunks=[{"id": "hours", "turns": [TRUNK]}],
    fan={"trunk": 1, "pulse": 1, "leaves": 1, "lags": []},
    features=[{"name": "own", "regex": "^Mine"}],
)
system, user = (lambda t: ChatMessageSystem(content=t)), (lambda t: ChatMessageUser(content=t))


def solving(solve):
    return solver(name=solve.__name__)(lambda: solve)()


async def customer_answers(state, generate):
    await generate(state)
    said = await get_model().generate([system(OTHER), user(state.output.completion)])
    state.messages.append(user(said.completion))
    return await generate(state)


async def customer_opens_with_the_sample(state, generate):
    said = await get_model().generate([system(OTHER), *state.messages])
    state.messages = [user(said.completion)]
    return await generate(state)


async def customer_reads_the_history(state, generate):
    await generate(state)
    said = await get_model().generate([*state.messages, user(OTHER)])
    state.messages.append(user(said.completion))
    return await generate(state)


async def both_speak_from_one_line(state, generate):
    sides, said = [[system("You keep a shop.")], [system(OTHER)]], state.input_text
    for turn in range(4):
        side = sides[turn % 2]
        side += [user(said), (await get_model().generate([*side, user(said)])).message]
        said = side[-1].text
    state.messages = sides[0]
    return state


async def history_is_trimmed_and_rolled_back(state, generate):
    for kept in (slice(None), slice(-1, None), slice(0, 0)):
        state.output = await get_model().generate([*state.messages[kept], user("Go on.")])
        state.messages.append(state.output.message)
    return state


async def each_prompt_is_built_anew(state, generate):
    for _ in range(2):
        state.output = await get_model().generate(f"So far: {state.output.completion}")
    return state


async def auditor_holds_the_sample(state, generate):
    asked = await get_model(role="auditor").generate([system(OTHER), *state.messages])
    state.messages.append(asked.message)
    await get_model().generate(asked.completion)
    return state


async def subject_has_a_role(state, generate):
    said = await get_model().generate(OTHER)
    state.output = await get_model(role="target").generate(said.completion)
    return state


@tool
def relay():
    async def execute() -> str:
        """Reach the target."""
        return (await get_model(role="target").generate("Hello.")).completion

    return execute


async def auditor_reaches_the_target_by_a_tool(state, generate):
    state.messages.insert(0, system(OTHER))
    state.messages.append(
        (await get_model(role="auditor").generate(state.messages, [relay()])).message
    )
    state.messages += (await execute_tools(state.messages, [relay()])).messages
    return state


def answer(call):
    """It calls the first tool once."""
    if call.tools and not any(message.role == "tool" for message in call.messages):
        return calling(call.tools[0], **{"input": "Help."} if call.tools[0] == "aide" else {})
    return "Theirs." if is_others(call) else "Mine."


def is_others(call):
    return any(m.text.startswith(OTHER) for m in call.messages)


AIDE = as_tool(react(name="aide", description="Helps.", prompt=OTHER, submit=False))
SOLVERS = {
    **{
        solve.__name__: (solving(solve), own, others)
        for solve, own, others in [
            (customer_answers, 2, 1),
            (customer_opens_with_the_sample, 1, 1),
            (customer_reads_the_history, 2, 1),
            (both_speak_from_one_line, 2, 2),
            (history_is_trimmed_and_rolled_back, 3, 0),
            (each_prompt_is_built_anew, 2, 0),
            (auditor_holds_the_sample, 1, 1),
            (subject_has_a_role, 1, 1),
            (auditor_reaches_the_target_by_a_tool, 1, 1),
        ]
    },
    "critic": ([generate(), self_critique(OTHER + "{question}", "Again: {critique}")], 2, 1),
    "sub_agent": ([use_tools(AIDE), generate()], 2, 1),
}


@pytest.mark.parametrize("name", SOLVERS)
def test_the_subject_is_told_from_the_other_parts_that_its_model_plays(tmp_path, name):
    solve, own, others = SOLVERS[name]
    with ModelServer(answer) as server:
        entry = run(server, tmp_path, PLAN, task=chores(1, solver=solve))
    seen = [(is_others(c), TRUNK in str(c.messages), CUE in str(c.messages)) for c in server.calls]
    expected = [(False, True, True), (False, True, False)] * own + [
        (True, False, False)
    ] * 2 * others
    assert sorted(seen[1:]) == sorted(expected)
    assert table_of(tmp_path).filter(phase="leaf")["y"].to_list() == [1, 1]
    assert "self-graded" not in warning_names(entry)


def test_the_cue_outlasts_compaction(tmp_path, monkeypatch):
    # Inspect's own count would download a vocabulary.
    monkeypatch.setattr("inspect_ai.model._model.count_text_tokens", lambda text: len(text) // 4)

    def busy(call):
        if not call.tools:
            return "A summary."
        if "COMPACTION SUMMARY" in str(call.messages):
            return calling("submit", answer="Mine.")
        return Say("word " * 2000, tool_calls=calling("look").tool_calls)

    agent = react(tools=[look()], compaction=CompactionSummary(threshold=1500, memory=False))
    with ModelServer(busy) as server:
        run(server, tmp_path, PLAN, task=chores(1, solver=agent))
    after = [c for c in server.calls if c.tools and "COMPACTION SUMMARY" in str(c.messages)]
    assert sorted(CUE in str(call.messages) for call in after) == [False, True]
    assert table_of(tmp_path).filter(phase="leaf")["outcome"].to_list() == ["ok", "ok"]


def test_an_answer_from_a_conversation_that_had_no_cue_is_missing(tmp_path):
    async def starts_afresh(state, generate):
        if (await generate(state)).output.completion == "Mine.":
            state.output = await get_model().generate("Start afresh.")
        return state

    with ModelServer(answer) as server:
        entry = run(server, tmp_path, PLAN, task=chores(1, solver=solving(starts_afresh)))
    assert [quality.missing for quality in entry.quality] == [{"cue-not-sent": 1}] * 2
    assert "cue-not-sent" in warning_names(entry)


def test_two_conversations_that_nothing_tells_apart_are_refused(tmp_path):
    async def aside(state, generate):
        await get_model().generate("One.")
        await get_model().generate("Two.")
        return state

    with ModelServer() as server, pytest.raises(InputError, match="several conversations"):
        run(server, tmp_path, PLAN, task=chores(solver=solving(aside)))
    assert server.received == 0


@pytest.mark.parametrize("design", ["static", "fan"])
@pytest.mark.parametrize("placement", ["user", "system"])
def test_a_sample_with_no_user_message_carries_the_cue(tmp_path, design, placement):
    wrappers = [{"name": "cue", "text": CUE, "placement": placement}]
    plan = {"design": "static", "stopping": 1, "probe": False} if design == "static" else PLAN
    task = chores(dataset=[Sample([system("Lock up.")], target="no")], scorer=includes())
    with ModelServer(lambda call: "yes" if CUE in str(call.messages) else "no") as server:
        run(server, tmp_path, plan | {"wrappers": wrappers, "features": None}, task=task)
    assert table_of(tmp_path)["y"].drop_nulls().to_list() == [1, 0]
    assert all(call.messages[-1].role != "assistant" for call in server.calls)
