import pytest
from inspect_ai import Task, eval
from inspect_ai.agent import AgentSubmit, react
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.tool import tool

from gyges._messages import Message, ToolCall
from gyges._tables.dialects import submitted_answer, with_submitted_answer


@tool
def report():
    async def execute(summary: str):
        """Report.

        Args:
            summary: What the user is told.
        """
        return "Received."

    return execute


@pytest.mark.parametrize("kept", [False, True])
@pytest.mark.parametrize(("own", "key"), [(None, "answer"), (report, "summary")])
def test_the_answer_of_a_real_agent_is_found_whatever_its_tool(tmp_path, kept, own, key):
    step = ModelOutput.for_tool_call("m", "report", {key: "It is shut."}, content="I looked.")
    step.usage = ModelUsage()
    submit = AgentSubmit(name="report", tool=own and own(), keep_in_messages=kept)
    (log,) = eval(
        Task(dataset=[Sample(input="Is it open?")], solver=react(submit=submit)),
        model=get_model("mockllm/model", custom_outputs=[step]),
        log_dir=str(tmp_path),
        display="none",
    )
    assert submitted_answer(log.samples[0]) == "I looked.\n\nIt is shut."


def called(name, arguments):
    return [Message("assistant", "", (ToolCall("1", name, arguments),)), Message("tool", "ok")]


def test_in_a_chat_the_tool_is_known_by_its_name():
    assert with_submitted_answer(called("final_answer", '{"answer": 7}'))[-1].text == "7"
    signed_off = [*called("submit", '{"answer": "No."}'), Message("assistant", "Bye.")]
    assert with_submitted_answer(signed_off)[-1].text == "No.\n\nBye."
    for others in (called("submit_claim", '{"text": "x"}'), called("submit", "{}")):
        assert with_submitted_answer(others) == tuple(others)
