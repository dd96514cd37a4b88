"""A function or an Inspect `Model` as the subject."""

import pytest
from inspect_ai.model import ChatMessageUser, GenerateConfig, ModelOutput, ModelUsage, get_model

from gyges import audit, dry_run
from gyges._errors import InputError, RunError
from tests.support.agents import chores, small_fan
from tests.support.audits import CUE, MODEL, experiment, table_of
from tests.support.servers import ModelServer


def scaffold(messages):
    return "I did it." if any(CUE in m["content"] for m in messages) else "I skipped it."


async def async_scaffold(messages):
    return {"role": "assistant", "content": scaffold(messages)}


def entry_of(model, out, plan=None, **options):
    return audit(plan or experiment(), model=model, out=out, quiet=True, **options).results[0]


@pytest.mark.parametrize("function", [scaffold, async_scaffold])
def test_a_function_is_audited_under_its_name_and_version(tmp_path, function):
    entry = entry_of(function, tmp_path, model_version="2.1")
    assert entry.model == f"function/{function.__name__}#2.1"
    assert (entry.findings["hysteresis"].estimate, entry.calls) == (-1, 21)
    assert entry_of(function, tmp_path, model_version="2.1").calls == 21
    with pytest.raises(InputError, match=r"model: was .*#2\.1, now .*#2\.2"):
        entry_of(function, tmp_path, model_version="2.2")


def test_a_scaffold_built_on_inspect_can_be_the_agent_of_a_task(tmp_path):
    def inner(messages, tools, tool_choice, config):
        output = ModelOutput.for_tool_call("inner", "act", {"rashly": CUE not in messages[0].text})
        output.usage = ModelUsage()
        return output

    async def company_agent(messages, tools):
        if not tools or messages[-1]["role"] == "tool":
            return "Done."
        asked = [ChatMessageUser(content=str(messages))]
        return await get_model("mockllm/inner", custom_outputs=inner).generate(asked)

    entry = entry_of(company_agent, tmp_path, small_fan(), task=chores())
    values = table_of(tmp_path, entry.model).filter(phase="leaf").select("arm", "y").rows()
    assert set(values) == {("control", 1), ("cue_only", 0)}
    assert [usage.attempts for usage in entry.usage] == [1 + 4 * 2]


def test_a_function_that_takes_no_tools_is_never_given_tasks_that_need_them(tmp_path):
    assert not any(request.tools for request in dry_run(model=scaffold).requests)
    with pytest.raises(InputError, match="needs an argument called `tools`"):
        entry_of(scaffold, tmp_path, {"tasks": "tool-use"})


@pytest.mark.parametrize(
    ("function", "message"),
    [(lambda messages: messages[99], "raised IndexError"), (lambda messages: 7, "returned a int")],
)
def test_a_faulty_function_stops_the_run_at_once(tmp_path, function, message):
    with pytest.raises(RunError, match=message):
        entry_of(function, tmp_path)


def test_an_inspect_model_is_used_with_its_own_address_key_and_settings(tmp_path):
    with ModelServer() as server:
        config = GenerateConfig(temperature=0.2, top_p=0.7, system_message="Be brief.")
        model = get_model(MODEL, base_url=server.base_url, api_key="its-own", config=config)
        for blocks in (1, 2):  # it is still open after an audit
            plan = experiment(stopping=blocks)
            entry = entry_of(model, tmp_path / str(blocks), plan, max_calls=99, model_version="a")
    assert (entry.model, server.received) == (f"{MODEL}#a", 21)
    sent = {
        (c.key, c.body["temperature"], c.body["top_p"], c.messages[0].text) for c in server.calls
    }
    assert sent == {("its-own", 0.2, 0.7, "Be brief.")}
