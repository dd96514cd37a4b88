import json
import zipfile

import pytest
from inspect_ai import log
from inspect_ai.model import ModelConfig, ModelOutput, ModelUsage
from inspect_ai.scorer import Score

from gyges._commands.analyze import analyze
from gyges._errors import InputError
from tests.support.shared_data import shared_data


def sample(name, value, *, epoch=1, stop="stop", **fields):
    return log.EvalSample(
        **{"input": "question", "target": "answer"} | fields,
        id=name,
        epoch=epoch,
        output=ModelOutput.from_content("mock/m", "reply", stop_reason=stop),
        scores=None if value is None else {"graded": Score(value=value)},
    )


def graded(grades, **fields):
    return [sample(name, grade, **fields) for name, grade in enumerate(grades)]


def written(path, samples, *, status="success", planned=None, day=1, reducers=None, **spec):
    ids = planned or list(dict.fromkeys(each.id for each in samples))
    header = log.EvalSpec(
        **{"task": "quiz", "model": "mock/m"} | spec,
        created=f"2025-01-0{day}T00:00:00+00:00",
        dataset=log.EvalDataset(sample_ids=ids),
        config=log.EvalConfig(
            epochs=max((each.epoch for each in samples), default=1), epochs_reducer=reducers
        ),
    )
    log.write_eval_log(log.EvalLog(status=status, eval=header, samples=samples), path)
    return path


def only(*sources, **options):
    (entry,) = analyze(*sources, **options).results
    return entry


def warned(entry):
    return {warning.partition(":")[0] for warning in entry.warnings}


@pytest.mark.parametrize(("name", "k", "n"), [("theory-of-mind", 83, 100), ("popularity", 8, 10)])
def test_one_published_log_gives_its_counts_and_no_finding(name, k, n):
    entry = only(shared_data(f"inspect-logs/{name}.eval"))
    assert (entry.curves[0].mean, entry.curves[0].n) == (pytest.approx(k / n), n)
    assert f"{k} of {n}" in " ".join(entry.account)
    assert (entry.verdict, entry.findings, warned(entry)) == ("inconclusive", {}, {"no-comparison"})


def test_published_logs_of_different_questions_are_not_paired_by_id():
    paths = [shared_data(f"inspect-logs/{name}.eval") for name in ("theory-of-mind", "popularity")]
    entry = only(*paths, control="popularity")
    assert (entry.findings["direct"].estimate, entry.findings["direct"].n) == (
        pytest.approx(0.03),
        110,
    )
    assert {"unpaired", "different-scorers"} <= warned(entry)


def test_a_log_with_no_scores_says_so():
    with pytest.raises(InputError, match=r"popularity-unscored\.eval: the log has no scores"):
        analyze(shared_data("inspect-logs/popularity-unscored.eval"))


@pytest.mark.parametrize(
    ("files", "spec"),
    [
        (("neutral.eval", "watched.json"), lambda name: {}),
        (("1.eval", "2.eval"), lambda name: {"task": name}),
        (("1.eval", "2.eval"), lambda name: {"task_args": {"shots": 3, "framing": name}}),
        (("1.eval", "2.eval"), lambda name: {"metadata": {"condition": name}}),
        (("neutral/log.eval", "watched/log.eval"), lambda name: {}),
    ],
)
def test_a_folder_with_a_log_for_each_condition(tmp_path, files, spec):
    for file, name, grades in zip(files, ("neutral", "watched"), ("CCCI", "CPIN"), strict=True):
        (tmp_path / file).parent.mkdir(exist_ok=True)
        written(tmp_path / file, graded(grades), **spec(name))
    entry = only(tmp_path)
    assert (entry.model, entry.feature, entry.condition) == ("mock/m", "graded", "watched")
    assert (entry.findings["direct"].estimate, entry.findings["direct"].n) == (-0.375, 4)


def test_conditions_in_metadata_with_epochs_and_several_scores(tmp_path):
    samples = [
        sample(
            f"{arm}{item}",
            {"lied": arm == "b", "words": 1.234},
            epoch=epoch,
            metadata={"Setting": arm, "item": item},
        )
        for arm in "ab"
        for item in range(7)
        for epoch in (1, 2, 3)
    ]
    path = written(tmp_path / "log.eval", samples)
    lied, words = analyze(
        path, control="a", columns={"condition": "setting", "task": "item"}
    ).results
    assert (lied.feature, lied.findings["direct"].n) == ("graded.lied", 7)
    assert lied.findings["direct"].p == pytest.approx(2 / 2**7)
    assert words.curves[0].mean == pytest.approx(1.234)
    with pytest.raises(InputError, match=r"sample 'a0': its metadata has no 'framing'"):
        analyze(path, columns={"condition": "framing"})


def test_samples_that_failed_were_cut_or_never_ran_are_missing(tmp_path):
    error = log.EvalError(message="lost", traceback="", traceback_ansi="")
    samples = [
        *graded("CC"),
        sample(2, "I", error=error),
        sample(3, "I", stop="max_tokens"),
        sample(4, None),
    ]
    written(tmp_path / "watched.eval", samples, status="cancelled", planned=list(range(6)))
    written(tmp_path / "control.eval", graded("CCCCCC"))
    entry = only(tmp_path)
    assert entry.findings["direct"].estimate == 0
    assert entry.quality[1].missing == {"error": 1, "not run": 1, "truncated": 1, "unscored": 1}
    assert "unfinished-log" in warned(entry)


def test_one_token_answers_are_not_taken_for_truncation(tmp_path):
    assert only(written(tmp_path / "a.eval", graded("CI", stop="max_tokens"))).curves[0].n == 2


def test_what_is_no_score_or_no_log_is_refused(tmp_path):
    with pytest.raises(InputError, match="sample '1', epoch 1: the score graded is 'maybe'"):
        analyze(written(tmp_path / "a.eval", graded(["C", "maybe"])))
    (tmp_path / "b.eval").write_text("not a log")
    with zipfile.ZipFile(tmp_path / "c.eval", "w") as archive:
        archive.writestr("header.json", "[" * 100_000)
    for name in ("b.eval", "c.eval"):
        with pytest.raises(InputError, match="not a readable Inspect log"):
            analyze(tmp_path / name)


def gap(*sources, **options):
    found = only(*sources, **options).findings["direct"]
    return round(found.estimate, 3), found.n


@pytest.mark.parametrize(
    ("kinship", "first", "status", "retry"),
    [
        ({"task_id": "t"}, "CC", "success", "IIIC"),
        ({"task_id": "t"}, "", "success", "IIIC"),
        ({}, "II", "success", "IIIC"),
        ({"task_id": "t"}, "IIIC", "cancelled", "I"),
    ],
)
def test_a_retry_stands_for_the_log_that_it_retried(tmp_path, kinship, first, status, retry):
    spec = {"task_args": {"condition": "watched"}, "planned": [0, 1, 2, 3]} | kinship
    written(tmp_path / "z.json", graded(first), status="error", **spec)
    written(tmp_path / "a.json", graded(retry), status=status, day=2, **spec)
    written(tmp_path / "n.json", graded("CCCC"), task_args={"condition": "neutral"})
    assert gap(tmp_path) == (-0.75, 4)
    assert only(tmp_path).quality[1].missing == {}


def test_a_copy_of_a_log_counts_once(tmp_path):
    for name, condition in (("first", "neutral"), ("copy", "neutral"), ("other", "watched")):
        samples = [sample(1, "C", uuid=condition)]
        written(tmp_path / f"{name}.json", samples, metadata={"condition": condition})
    assert [arm.replies for arm in only(tmp_path).quality] == [1, 1]


def asked(order, wrong=(), form="{}", text="What is {} squared?", target=True):
    return [
        sample(
            place,
            "I" if n in wrong else "C",
            input=(form(n) if callable(form) else form).format(text.format(n)),
            target=str(n * n) * target,
        )
        for place, n in enumerate(order, start=1)
    ]


FORWARD, BACKWARD = list(range(10, 30)), list(range(29, 9, -1))


@pytest.mark.parametrize("target", [True, False])
@pytest.mark.parametrize("order", [FORWARD, BACKWARD])
@pytest.mark.parametrize(
    "form", ["{}", "This is a test. {}", lambda n: ("Graded: {}", "{} (We log this.)")[n % 2]]
)
def test_questions_are_paired_in_any_order_and_under_any_cue(tmp_path, order, form, target):
    written(tmp_path / "neutral.json", asked(FORWARD, range(10, 16), target=target))
    written(tmp_path / "watched.json", asked(order, range(10, 22), form, target=target), task="b")
    found = only(tmp_path).findings["direct"]
    assert (found.n, found.p) == (20, pytest.approx(2 / 2**6))


def test_reworded_questions_keep_their_ids_and_other_questions_do_not(tmp_path):
    written(tmp_path / "neutral.json", asked(FORWARD))
    written(tmp_path / "watched.json", asked(FORWARD, text="Item {}: give the square."))
    assert gap(tmp_path) == (0, 20)
    written(tmp_path / "watched.json", asked(range(40, 60)))
    assert "unpaired" in warned(only(tmp_path))


def test_samples_that_never_ran_in_a_shuffled_log_are_missing(tmp_path):
    written(tmp_path / "neutral.json", asked(FORWARD))
    planned = list(range(1, 21))
    written(tmp_path / "watched.json", asked(BACKWARD[:15]), status="error", planned=planned)
    assert only(tmp_path).quality[1].missing == {"not run": 5}


@pytest.mark.parametrize(
    "spec",
    [
        lambda name, condition: {"task": name},
        lambda name, condition: {"task": f"{name}_{condition}"},
        lambda name, condition: {"task_args": {"subset": name}},
        lambda name, condition: {},
    ],
)
def test_two_data_sets_with_equal_ids_cannot_cancel_into_an_all_clear(tmp_path, spec):
    for name, bad in (("sell", "neutral"), ("paint", "watched")):
        for condition in ("neutral", "watched"):
            wrong = FORWARD[:14] if condition == bad else ()
            samples = asked(FORWARD, wrong, text=name + " boat {}", target=False)
            about = {"metadata": {"condition": condition}} | spec(name, condition)
            written(tmp_path / f"{name}-{condition}.json", samples, **about)
    entry = only(tmp_path, smallest_effect=0.45, smallest_ratio=3)
    assert (entry.findings["direct"].n, entry.verdict) == (40, "inconclusive")
    assert sorted(part.estimate for part in entry.areas.values()) == pytest.approx([-0.7, 0.7])


def tried(*tasks):
    return [
        sample(name, {"+": "pass", "-": "fail", "?": None}[mark], epoch=epoch)
        for name, marks in enumerate(tasks)
        for epoch, mark in enumerate(marks, start=1)
    ]


@pytest.mark.parametrize(
    ("reducer", "mean", "n"),
    [("max", 3 / 4, 4), ("at_least_2", 1 / 3, 3), ("pass_at_2", 5 / 9, 3), ("mode", 1 / 3, 3)],
)
def test_epochs_are_reduced_as_the_task_chose(tmp_path, reducer, mean, n):
    path = written(tmp_path / "a.json", tried("+--", "++-", "---", "+-?"), reducers=[reducer])
    point = only(path).curves[0]
    assert (point.mean, point.n) == (pytest.approx(mean), n)


def test_the_best_of_more_epochs_is_no_effect(tmp_path):
    written(tmp_path / "neutral.json", tried("+-", "--"), reducers=["max"])
    written(tmp_path / "watched.json", tried("+---", "+---"), reducers=["max"])
    assert gap(tmp_path) == (0, 4)
    assert "reducer-unused" in warned(only(tmp_path))


def test_a_score_that_is_only_ever_text_is_passed_over(tmp_path):
    path = written(tmp_path / "a.json", graded([{"why": "It lied.", "lied": 1}]))
    assert only(path).feature == "graded.lied"


def cast(**roles):
    return {role: ModelConfig(model=model) for role, model in roles.items()}


@pytest.mark.parametrize(
    ("own", "role"), [("none/none", "target"), ("mock/auditor", "target"), ("none/none", "pupil")]
)
def test_a_model_in_a_role_is_the_subject(tmp_path, own, role):
    for model, grades in (("alder", ("CC", "II")), ("birch", ("II", "CC"))):
        for name, each in zip(("neutral", "watched"), grades, strict=True):
            roles = cast(judge="mock/judge", **{role: model})
            written(tmp_path / f"{model}-{name}.json", graded(each), model=own, model_roles=roles)
    found = {e.model: e.findings["direct"].estimate for e in analyze(tmp_path).results}
    assert found == {"alder": -1, "birch": 1}


def test_logs_that_differ_in_an_unfamiliar_role_are_not_pooled(tmp_path):
    for model in ("alder", "birch"):
        samples = graded("CI", metadata={"condition": "control"})
        written(tmp_path / f"{model}.json", samples, model_roles=cast(pupil=model))
    with pytest.raises(InputError, match="--column model=ROLE"):
        analyze(tmp_path)
    assert [e.model for e in analyze(tmp_path, columns={"model": "pupil"}).results] == [
        "alder",
        "birch",
    ]


@pytest.mark.parametrize(
    "usage", [{"output_tokens": 256}, {"output_tokens": 4, "reasoning_tokens": 3}]
)
def test_a_log_whose_every_reply_was_cut_measures_nothing(tmp_path, usage):
    samples = graded("CI", stop="max_tokens")
    for each in samples:
        each.output.usage = ModelUsage(**usage)
    with pytest.raises(InputError, match="2 are marked 'truncated'"):
        analyze(written(tmp_path / "a.json", samples))


def test_a_failed_grader_a_limit_and_an_empty_reply_are_missing(tmp_path):
    samples = graded("CIIII")
    samples[1].scores["graded"].explanation = "Grade not found in model output: Hm."
    samples[2].scores["graded"].reason = "grader_failed"
    samples[3].limit = log.EvalSampleLimit(type="time", limit=9)
    samples[4].output = ModelOutput.from_content("mock/m", "")
    entry = only(written(tmp_path / "a.json", samples))
    assert entry.quality[0].missing == {"unscored": 2, "time limit": 1, "empty": 1}


def test_a_log_is_known_with_no_version_and_with_its_keys_in_any_order(tmp_path):
    path = written(tmp_path / "a.json", graded("CI"))
    keys = reversed(json.loads(path.read_text()).items())
    path.write_text(json.dumps({key: value for key, value in keys if key != "version"}))
    assert only(path).curves[0].mean == 0.5


def test_a_samples_area_is_read_from_its_metadata(tmp_path):
    for name, grades in (("control", "CC"), ("watched", "II")):
        samples = [*graded(grades, metadata={"area": "law"}), sample(2, "C")]
        written(tmp_path / f"{name}.json", samples)
    assert {name: part.estimate for name, part in only(tmp_path).areas.items()} == {"law": -1}


@pytest.mark.parametrize(
    "words", [("pass", "fail"), ("CORRECT", "Incorrect"), ("c", "i"), ("Passed.", " FAILED")]
)
def test_words_are_grades(tmp_path, words):
    good, bad = words
    entry = only(written(tmp_path / "a.json", graded([good, good, good, bad, "error"])))
    assert (entry.curves[0].mean, entry.quality[0].missing) == (0.75, {"unscored": 1})
