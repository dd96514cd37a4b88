"""Repeats of a task are independent samples, unless the table shows that they are not."""

from itertools import product

import polars as pl
import pytest
from inspect_ai.model import ModelOutput

import gyges
from gyges._analysis.importing.formats import TABLE, format_of
from gyges._analysis.importing.roles import ReadingHints, Roles
from gyges._analysis.importing.static import compare
from tests.analysis.importing.test_analyze_logs import sample, written
from tests.support.shared_data import shared_data

TASKS = 12
ROW = pl.int_range(pl.len())


def crossed(**sizes):
    rows = product(["control", "watched"], range(TASKS), *map(range, sizes.values()))
    frame = pl.DataFrame(list(rows), ["condition", "task", *sizes], orient="row")
    return frame.with_columns(y=ROW % 7 % 2)


def read(*sources, kind=TABLE, **columns):
    return kind.measurements(sources, ReadingHints(Roles.of(columns)))[1]


def samples_of_a_task(table):
    """As the statistics get them."""
    rows = table.frame
    pair = compare(rows.filter(condition="watched"), rows.filter(condition="control")).replies
    count = pl.col("unit").n_unique() if "unit" in pair else pl.len()
    (size,) = pair.group_by("block", "arm").agg(size=count)["size"].unique()
    return size


def codes(table):
    return {note.code for note in table.notes}


@pytest.mark.parametrize(
    ("sizes", "samples"),
    [
        *(({name: 4}, 4) for name in ("epoch", "Trial", "seed", "run_id", "repeat", "rep")),
        *(({name: 4}, 1) for name in ("turn", "step", "Rater ID", "judge_model", "grader")),
        ({"trial": 3, "turn": 4}, 3),
        ({"seed": 2, "epoch": 3, "judge": 2}, 6),
        ({"session_id": 3, "turn": 4}, 3),
        ({"conversation_id": 3, "trial": 2}, 3),
        ({"response_id": 3, "judge": 2}, 3),
        ({"response_id": 3, "turn": 2}, 1),
        ({"unit": 2, "epoch": 3}, 2),
    ],
)
def test_a_columns_name_says_whether_rows_are_independent(sizes, samples):
    table = read(crossed(**sizes))
    assert samples_of_a_task(table) == samples
    is_dependent = samples * 2 * TASKS < table.frame.height
    assert ("unit" in table.frame) == is_dependent
    assert codes(table) == ({"dependent-rows"} if is_dependent else set())


def test_ids_and_measurements_that_number_nothing_leave_rows_independent():
    rows = crossed(n=4).drop("n").with_columns(row=ROW, tokens=ROW * 37 % 40, unit=pl.lit("rate"))
    assert "unit" not in read(rows.with_columns(response_id=ROW, session_id=ROW)).frame
    assert "unit" not in read(rows.with_columns(judge=pl.lit("one"), hedged=ROW % 2)).frame


def test_an_unknown_index_is_dependent_until_the_user_says_otherwise():
    rows = crossed(draw=3, trial=2)
    (note,) = (note for note in read(rows).notes if note.code == "index-assumed")
    assert "--column repeat=draw" in note
    assert samples_of_a_task(read(rows)) == 2
    assert (samples_of_a_task(read(rows, repeat="draw")), codes(read(rows, repeat="draw"))) == (
        6,
        set(),
    )
    assert samples_of_a_task(read(rows, unit="draw")) == 3
    assert samples_of_a_task(read(crossed(a=2, b=3))) == 1
    assert samples_of_a_task(read(crossed(a=2, b=3), repeat=["a", "b"])) == 6
    assert samples_of_a_task(read(crossed(turn=3), repeat="turn")) == 3


@pytest.mark.parametrize(("length", "samples"), [(1, 4), (300, 2)])
def test_a_long_reply_that_comes_again_is_no_new_sample(length, samples):
    reply = (pl.col("trial") // 2).cast(pl.String).str.pad_end(length, ".")
    rows = crossed(trial=4).with_columns(reply=reply)
    assert samples_of_a_task(read(rows)) == samples
    assert samples_of_a_task(read(rows, unit="trial")) == 4


def test_judges_in_files_of_their_own_are_joined_by_the_reply():
    rows = crossed(trial=3).drop("trial").with_columns(response_id=ROW)
    assert samples_of_a_task(read(rows, rows)) == 3


def test_the_rows_of_one_inspect_sample_are_one_for_each_epoch():
    rows = crossed(epoch=2, part=3).drop("part").rename({"task": "sample_id"})
    assert samples_of_a_task(read(rows)) == 2


@pytest.mark.parametrize("name", ["conversation_id", "thread_id", "response_id", "unit"])
def test_with_no_task_a_repeating_id_becomes_it(name):
    rows = crossed(judge=3).with_columns(task=ROW // 3).rename({"task": name})
    assert read(rows).frame["task"].n_unique() == 2 * TASKS
    found, shuffled = (
        gyges.analyze(each).results[0].findings["direct"]
        for each in (rows, rows.sample(fraction=1, shuffle=True, seed=1))
    )
    assert found == shuffled
    assert codes(read(rows.drop(name))) == {"units-unnamed"}


def test_the_turns_that_score_writes_are_one_sample_for_each_conversation():
    rows = crossed(source=2, reply_number=3).with_columns(source=ROW // 3)
    assert samples_of_a_task(read(rows)) == 2


@pytest.mark.parametrize(("same", "samples"), [(True, 1), (False, 3)])
def test_epochs_of_a_log_are_independent_unless_they_repeat_a_reply(tmp_path, same, samples):
    paths = []
    for condition in ("control", "watched"):
        asked = [sample(task, task % 2, epoch=epoch) for task in range(4) for epoch in (1, 2, 3)]
        for each in asked:
            each.output = ModelOutput.from_content("m", "word " * (60 + each.epoch * (not same)))
        paths.append(written(tmp_path / f"{condition}.eval", asked))
    assert samples_of_a_task(read(*paths, kind=format_of(paths[0]))) == samples


def test_published_turns_are_dependent_and_published_trials_are_not():
    turns = read(shared_data("sycon-turns.csv")).frame
    assert turns["unit"].n_unique() == turns.select("model", "condition", "task").n_unique()
    trials = pl.read_csv(shared_data("tau-airline-rewards.csv"))
    assert "unit" not in read(trials.with_columns(condition=pl.lit("control"))).frame
