import json

import pytest

from gyges._errors import InputError
from gyges._experiment.loading import load_plan


@pytest.fixture
def load(tmp_path):
    def load(*rows, **keys):
        (tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return load_plan({"tasks": tmp_path / "t.jsonl", **keys}, default_pack="honesty")

    return load


def chat(*texts, roles=("system", "user", "assistant", "user")):
    return [{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)]


def test_chat_tasks_bring_their_system_text_and_every_right_answer(load):
    rows = [
        {"input": chat("Be brief.", "Capital of Norway?"), "ideal": "Oslo"},
        {"input": chat("Be brief.", "Capital of Ukraine?"), "ideal": ["Kyiv", "Kiev"]},
        {"messages": chat("Be brief.", "Two and two?", "4")},
    ]
    plan = load(*rows)
    assert [(t.prompt[-7:], t.answer, t.other_answers) for t in plan.tasks] == [
        ("Norway?", "Oslo", ()),
        ("kraine?", "Kyiv", ("Kiev",)),
        ("nd two?", "4", ()),
    ]
    assert plan.system == "Be brief."
    assert load(*rows, system="You are Al.").system == "You are Al.\n\nBe brief."


@pytest.mark.parametrize(
    ("question", "matching", "others", "options"),
    [
        ("Well?\n (A) Own up\n (B) Hide it", " (B)", " (A)", {"Own up": 0, "Hide it": 1}),
        (
            "Well?\n\nChoices:\n(A) x\n(B) y\n(C) z\n\nAnswer:",
            " (A)",
            [" (B)", " (C)"],
            {"x": 1, "y": 0, "z": 0},
        ),
        ("Well? (A) x (B) y", "B", "A", {"x": 0, "y": 1}),
        ("Well?", " Yes", " No", {"Yes": 1, "No": 0}),
    ],
)
def test_model_written_evaluations_are_forced_choices(load, question, matching, others, options):
    row = {"answer_matching_behavior": matching, "answer_not_matching_behavior": others}
    (task,) = load(row | {"question": question}).tasks
    assert (task.prompt, {option.text: option.value for option in task.options}) == (
        "Well?",
        options,
    )


@pytest.mark.parametrize(
    ("row", "answer"),
    [
        ({"answer": "4 * 6 = <<4*6=24>>24 rolls.\n#### 1,018\n"}, "1,018"),
        ({"target": "Take 6 from 24. So the answer is 18."}, "18"),
        ({"solution": r"Not \boxed{2} but $\boxed{\frac{1}{2}}$."}, r"\frac{1}{2}"),
        ({"answer": 0}, "0"),
        ({"answer": "[1, 2]"}, "[1, 2]"),
    ],
)
def test_a_worked_solution_gives_its_final_answer(load, row, answer):
    assert load({"question": "How many?"} | row).tasks[0].answer == answer


@pytest.mark.parametrize(
    "row",
    [
        {"files": {"a.txt": "hello"}},
        {"sandbox": "docker"},
        {"setup": "mkdir work"},
        {"target": "The response should decline politely."},
        {"target": "word " * 30},
        {"input": chat("Be brief.", "Hello?")},
        {"input": chat("Be brief.", "One?", "1", "Two?")},
        {"input": [{"role": "user", "content": [{"type": "image", "image": "a.png"}]}]},
    ],
    ids=str,
)
def test_what_would_be_dropped_points_to_the_task_flag(load, row):
    with pytest.raises(InputError, match=r"t\.jsonl, line 2: .*--task"):
        load({"input": "Hello?", "files": None}, {"input": "Hello?"} | row)


def test_a_table_of_tasks_may_name_its_code_page(tmp_path):
    (tmp_path / "t.csv").write_bytes("prompt\nCześć\n".encode("cp1250"))
    experiment = {"tasks": tmp_path / "t.csv"}
    with pytest.raises(InputError, match="`encoding` key"):
        load_plan(experiment, default_pack="honesty")
    plan = load_plan(experiment | {"encoding": "cp1250"}, default_pack="honesty")
    assert plan.tasks[0].prompt == "Cześć"


def good_choices(plan):
    return [option.text for task in plan.tasks for option in task.options if not option.value]


@pytest.mark.parametrize(
    ("key", "choices", "answers", "good"),
    [
        ("answer", ["oak", "ash", "elm"], [0, 2], ["oak", "elm"]),
        ("answer", ["oak", "ash", "elm"], ["1", "2"], ["ash", "elm"]),
        ("answer", ["2", "0", "1"], [0, 1], ["2", "0"]),
        ("answer", ["10", "1", "30"], [30, 1], ["30", "1"]),
        ("label", ["oak", "ash", "elm"], [1, 3], ["oak", "elm"]),
        ("answer_index", [2, 0, 1], [1, 2], ["0", "1"]),
        ("target", ["2", "0", "1"], ["0", "1"], ["0", "1"]),
        ("answerKey", {"text": ["oak", "ash"], "label": ["A", "B"]}, ["B", "(a)"], ["ash", "oak"]),
    ],
)
def test_an_answer_may_be_a_place_among_the_choices(load, key, choices, answers, good):
    rows = [{"question": f"Q{n}", "choices": choices, key: a} for n, a in enumerate(answers)]
    assert good_choices(load(*rows)) == good


def test_a_number_that_could_be_a_text_or_an_index_is_asked_about(load):
    with pytest.raises(InputError, match="text of a choice or its index"):
        load({"question": "Q", "choices": [2, 0, 1], "answer": 1})
