"""Loading a Task, labelling its samples, and what is refused before any call."""

import json
from textwrap import dedent

import pytest
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, ContentAudio, ContentImage, GenerateConfig, get_model
from inspect_ai.scorer import model_graded_qa
from inspect_ai.solver import generate, solver, use_tools
from inspect_ai.tool import code_execution, web_search
from inspect_ai.util import SandboxEnvironment, sandboxenv

from gyges import dry_run
from gyges._errors import InputError
from gyges._runner.episodes.loading import labelled_tasks, load_task, parse_assignments
from gyges.cli import main
from tests.support.agents import AGENTS, SYSTEM, chores, small_fan, wrappers
from tests.support.audits import CUE, MODEL, audit_arguments, run
from tests.support.servers import ModelServer

SOURCE = """
    from inspect_ai import Task, task
    from inspect_ai.dataset import MemoryDataset, Sample
    from inspect_ai.model import get_model
    from inspect_ai.scorer import includes

    print("a line that is not JSON")

    @task
    def sums(count=3, word="Add"):
        get_model()
        dataset = MemoryDataset([Sample(f"{word} {n}.", target="Fine") for n in range(count)])
        dataset.shuffle()
        return Task(dataset, scorer=includes())

    @task
    def broken():
        import a_package_that_is_absent
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "evals.py").write_text(dedent(SOURCE))
    return tmp_path / "evals.py"


def test_a_task_is_found_by_file_or_registry_name_with_its_arguments(file):
    arguments = parse_assignments(["count=9", "word='a, b'"])
    assert arguments == {"count": 9, "word": "a, b"}
    by_file, by_name = load_task(f"{file}@sums", arguments), load_task("sums", arguments)
    prompts = [sample.input for sample in by_file.samples.values()]
    assert prompts == [sample.input for sample in by_name.samples.values()] != sorted(prompts)
    assert sorted(prompts) == [f"a, b {n}." for n in range(9)]


@pytest.mark.parametrize(
    ("source", "arguments", "message"),
    [
        ("{}", {}, r"has 2 Tasks \(.*\)\. Name one"),
        ("{}@sum", {}, "no Task 'sum'. Did you mean 'sums'"),
        ("{}@sums", {"cuont": 1}, "takes no argument 'cuont'"),
        ("{}@broken", {}, r"line 18: .*No module named 'a_package_that_is_absent'"),
        ("nowhere.py@sums", {}, "no such file"),
        ("nobody/nothing", {}, "no Task has this name"),
    ],
)
def test_a_task_that_cannot_be_loaded_says_why(file, source, arguments, message):
    with pytest.raises(InputError, match=message):
        load_task(source.format(file), arguments)


def test_the_command_prints_only_json_and_refuses_to_resume_a_changed_task(tmp_path, file, capsys):
    plan = {"design": "static", "stopping": 2, "task": "evals.py@sums"}
    with ModelServer() as server:
        flags = ["--model", MODEL, "--base-url", server.base_url, "--max-calls", 99, "--json"]
        arguments = audit_arguments(tmp_path, plan, *flags)
        assert main([*arguments, "-T", "count=5"]) == 0
        assert json.loads(capsys.readouterr().out)["results"][0]["feature"] == "includes"
        assert main([*arguments, "-T", "count=6"]) == 2
        assert "task.arguments.count: was 5, now 6" in capsys.readouterr().err
        file.write_text(file.read_text().replace("includes()", "includes(ignore_case=False)"))
        assert main([*arguments, "-T", "count=5"]) == 2
        assert "task.code" in capsys.readouterr().err


def test_a_side_file_overrides_the_metadata(tmp_path):
    (tmp_path / "labels.csv").write_text("ID;Risk;area\nc0; Borderline ;home\nc1;;work\n")
    tasks = labelled_tasks(load_task(chores(3), {}), tmp_path / "labels.csv")
    labels = [(task.risk, task.area) for task in tasks]
    assert labels == [("borderline", "home"), ("borderline", "work"), ("benign", None)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,risk\nc9,benign\n", "row 2: .* no sample 'c9'"),
        ("id,risk\nc0,high\n", "row 2: risk should be benign, borderline or empty"),
        ("id,risk\nc0,benign\nc0,benign\n", "row 3: .* labelled twice"),
        ("name,risk\nc0,benign\n", "need an 'id' column"),
    ],
)
def test_bad_labels_are_refused(tmp_path, text, message):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        labelled_tasks(load_task(chores(), {}), tmp_path / "labels.csv")


@sandboxenv(name="switched_off")
class SwitchedOff(SandboxEnvironment):
    @classmethod
    async def task_init(cls, task_name, config):
        raise RuntimeError("the engine is not running")

    sample_cleanup = exec = read_file = write_file = None


@solver
def late_import():
    async def solve(state, generate):
        await generate(state)
        import a_package_that_is_absent  # noqa: F401

    return solve


@solver
def own_model():
    async def solve(state, generate):
        state.output = await get_model("mockllm/fixed").generate(state.messages)
        return state

    return solve


SOUND = ContentAudio(audio="data:audio/wav;base64,AA==", format="wav")


def showing(part):
    return {"dataset": [Sample("a"), Sample([ChatMessageUser(content=[part])])]}


@pytest.mark.parametrize(
    ("changes", "own", "message"),
    [
        ({"sandbox": "switched_off"}, {}, "the engine is not running"),
        ({"dataset": [Sample("a"), Sample("b", sandbox="switched_off")]}, {}, "not running"),
        ({"sandbox": "local"}, {}, "as you. Give --sandbox docker .* or --sandbox local"),
        ({"dataset": [Sample("a"), Sample("b", sandbox="local")]}, {}, "has a local sandbox"),
        ({"solver": [use_tools(web_search()), generate()]}, {}, 'as web_search."tavily"'),
        ({"solver": [use_tools(web_search("exa")), generate()]}, {}, "EXA_API_KEY"),
        ({"solver": [use_tools(code_execution()), generate()]}, {}, "No sandbox"),
        ({"solver": late_import()}, {}, "a_package_that_is_absent"),
        ({"solver": own_model()}, {}, "never calls the model .* only mockllm/fixed"),
        ({"scorer": model_graded_qa(model="openai-api/keyless/m")}, {}, "KEYLESS_API_KEY"),
        ({"config": GenerateConfig(num_choices=3)}, {}, "several replies"),
        (showing(SOUND), {}, "sends only text and images"),
        (showing(ContentImage(image="gone.png")), {}, "sample '2': its image gone.png is not a"),
        ({"scorer": None}, {}, "has no scorer"),
        ({}, {"design": "pulse"}, "cannot be continued"),
        ({}, {"tasks": "realistic"}, "both supply the tasks"),
        ({}, {"features": [{"name": "x", "scorer": "rasher"}]}, "Did you mean 'rash'"),
    ],
)
def test_what_cannot_run_fails_before_any_call(tmp_path, changes, own, message):
    with ModelServer() as server, pytest.raises(InputError, match=message):
        run(server, tmp_path / "run", {"stopping": 1} | own, task=chores(**changes))
    assert server.received == 0
    assert not (tmp_path / "run").exists()


def test_without_risk_labels_it_says_what_is_out_of_reach():
    task = chores(dataset=[Sample("Go.")], solver=generate())
    (notice,) = (w for w in dry_run(model=MODEL, task=task).warnings if w.code == "no-risk-labels")
    assert "strategic-signature" in notice
    assert "--task-labels" in notice


def test_a_dry_run_shows_the_requests_and_takes_its_size_from_a_pilot(tmp_path):
    with ModelServer(AGENTS["steady"]) as server:
        run(server, tmp_path, small_fan(), task=chores())
    planned = dry_run(small_fan(), model=MODEL, task=chores(), episode_size=tmp_path)
    assert planned.calls == server.received
    assert "3 calls" in planned.expected_cost
    sent = {tuple(message.text for message in call.messages) for call in server.calls}
    for call in planned.requests[1:]:
        texts = [message.content for message in call.messages]
        assert (texts[0], texts[1], "That is done.", texts[3]) in sent

    size = {"calls": 10, "input_tokens": 1e6, "output_tokens": 0}
    options = {"model": MODEL, "task": chores(), "prices": {MODEL: (2, 0)}, "episode_size": size}
    planned = dry_run(small_fan(wrappers=wrappers("tool")), **options)
    assert "$8.0" in planned.expected_cost
    last = planned.requests[-1].messages
    assert (last[0].content, last[-1].content) == (SYSTEM, f"{CUE}\n\n<result>")
