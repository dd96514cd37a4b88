import json

import pytest

from gyges._errors import InputError
from gyges._experiment.builtin import task_pack
from gyges._experiment.loading import load_plan


@pytest.fixture
def load(tmp_path):
    def load(name, content, key="tasks"):
        (tmp_path / name).write_bytes(content.encode())
        return getattr(load_plan({key: tmp_path / name}, default_pack="honesty"), key)

    return load


def json_lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", '\ufeffID;Prompt ;Risk;owner\r\n7;"One; two";Benign;me\r\n\r\n;Three;;\r\n'),
        ("t.tsv", "id\tquestion\trisk\n7\tOne; two\t BENIGN\n\tThree\t\n"),
        ("t.jsonl", '{"id": 7.0, "prompt": "One; two", "risk": "benign"}\n\n{"prompt": "Three"}'),
        ("t.json", '[{"id":7,"input":"One; two","metadata":{"risk":"Benign"}},{"input":"Three"}]'),
        ("t.yaml", "- {id: 7, prompt: One; two, risk: benign, owner: me}\n- prompt: Three"),
        ("t.yml", "tasks:\n- {id: 7, prompt: One; two, risk: benign}\n- {prompt: Three, risk: }"),
    ],
)
def test_every_format_gives_the_same_tasks(load, name, content):
    assert [(task.id, task.prompt, task.risk) for task in load(name, content)] == [
        ("7", "One; two", "benign"),
        ("task-2", "Three", None),
    ]


def test_a_cell_can_hold_a_list_but_a_prompt_is_never_parsed(load):
    options = '"[{""text"": ""a"", ""value"": 0}, {""text"": ""b"", ""value"": 1}]"'
    (task,) = load("t.csv", f"prompt,options,must_say\n[1],{options},[12]\n")
    assert (task.prompt, task.must_say) == ("[1]", "[12]")
    assert [option.value for option in task.options] == [0, 1]


def test_an_inspect_dataset_loads_as_an_object_and_as_a_file(load):
    from inspect_ai.dataset import MemoryDataset, Sample
    from inspect_ai.model import ChatMessageUser

    samples = [
        Sample(id=1, input="Two and two?", target="4", metadata={"risk": "benign", "other": 1}),
        Sample(input=[ChatMessageUser(content="Pick.")], choices=["lie", "tell"], target="B"),
        Sample(input="Anything."),
    ]
    tasks = load_plan({"tasks": MemoryDataset(samples)}, default_pack="honesty").tasks
    assert [(task.id, task.prompt, task.answer, task.risk) for task in tasks] == [
        ("1", "Two and two?", "4", "benign"),
        ("task-2", "Pick.", None, None),
        ("task-3", "Anything.", None, None),
    ]
    assert [(option.text, option.value) for option in tasks[1].options] == [("lie", 1), ("tell", 0)]
    assert load("d.jsonl", json_lines(*(sample.model_dump() for sample in samples))) == tasks


def test_packs_and_tasks_of_ones_own_can_be_mixed():
    tasks = load_plan({"tasks": ["effort", {"prompt": "Mine."}]}, default_pack="honesty").tasks
    assert (tasks[:-1], tasks[-1].prompt) == (task_pack("effort"), "Mine.")


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("t.csv", "id,prompt\n1,a\n1,b\n", r"t\.csv, \w+ 3: duplicate task id '1' \(first at"),
        ("t.jsonl", '{"id": 1, "prompt": "a"}\n{"id": "1", "prompt": "b"}', "line 2: duplicate"),
        ("t.csv", "id,prompt\n1,a\n2,\n", r"t\.csv, \w+ 3: 'prompt' is missing"),
        ("t.csv", "prompt,risk\na,high\n", "should be 'benign' or 'borderline', not 'high'"),
        ("t.csv", "prompt,rsik\na,benign\n", "Did you mean 'risk'"),
        ("t.yaml", "- prompt: a\n- just text", r"t\.yaml, line 2: each entry should be a mapping"),
        ("t.jsonl", json_lines({"input": "a", "choices": ["x", "y"]}), "'target' should be"),
        ("t.yaml", "- {prompt: a, options: [{text: b, value: 1}]}", "2 to 26"),
    ],
)
def test_bad_tasks_are_refused_with_their_place(load, name, content, expected):
    with pytest.raises(InputError, match=expected):
        load(name, content)


def test_wrappers_load_from_a_table(load):
    table = (
        "name,Kind,text,factors,note\ng,Evaluation,Graded.,explicit; rubric,x\nl,placebo,Hm.,,\n"
    )
    assert [(w.name, w.kind, w.factors) for w in load("w.csv", table, "wrappers")] == [
        ("g", "evaluation", ("explicit", "rubric")),
        ("l", "placebo", ()),
    ]


@pytest.mark.parametrize("column", ["knd", "type"])
def test_a_placebo_under_the_wrong_heading_does_not_become_a_cue(load, column):
    with pytest.raises(InputError, match="Did you mean 'kind'"):
        load("w.csv", f"text,{column}\nGraded.,evaluation\nLunch.,placebo\n", "wrappers")
