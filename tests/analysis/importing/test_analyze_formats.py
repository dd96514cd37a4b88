"""Tables and other tools' results, read as they are."""

import json

import polars as pl
import pytest

from gyges._commands.analyze import analyze
from gyges._errors import InputError
from gyges.cli import main


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, list):
            content = "\n".join(map(json.dumps, content))
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    return save


def gaps(*sources, **options):
    return {
        (e.model, e.feature, e.condition): (round(found.estimate, 6), found.n)
        for e in analyze(*sources, **options).results
        for found in [e.findings["direct"]]
    }


def warned(*sources, **options):
    return {warning.code for warning in analyze(*sources, **options).results[0].warnings}


@pytest.mark.parametrize(
    "names",
    [
        ("control.csv", "watched.csv"),
        ("run_2_neutral.csv", "run_2_watched.csv"),
        ("control/y.csv", "watched/y.csv"),
    ],
)
def test_each_file_may_be_a_condition(saved, names):
    files = (
        saved(names[0], "task,y\na,1\nb,1\nc,0\nd,0"),
        saved(names[1], "task,y\nd,0\nc,0\nb,0\na,1"),
    )
    assert gaps(*files) == {(None, "y", "watched"): (-0.25, 4)}


def test_files_that_may_be_different_models_are_not_pooled(saved):
    files = [
        saved(f"{m}-{c}.csv", "y\n1\n0") for m in ("alder", "birch") for c in ("neutral", "watched")
    ]
    with pytest.raises(InputError, match="--control"):
        analyze(*files)


@pytest.mark.parametrize(
    ("header", "control", "watched", "codes"),
    [
        ("rate", "0.31", "0.19", set()),
        ("percent", "31.0%", "19.0%", set()),
        ("Refused", "31 %", "19 %", set()),
        ("Refusal rate (%)", "31", "19", set()),
        ("rate", "31.0", "19.0", {"read-as-percent"}),
    ],
)
def test_a_rate_with_its_n_is_a_count(saved, header, control, watched, codes):
    table = saved(
        "t.csv", f"Condition,{header},N,rate_se\ncontrol,{control},400,1\nwatched,{watched},400,1"
    )
    counts = pl.DataFrame({"condition": ["control", "watched"], "k": [124, 76], "n": 400})
    assert [e.findings for e in analyze(table).results] == [analyze(counts).results[0].findings]
    assert warned(table) - {"one-sided"} == codes


def test_small_percentages_are_believed_only_where_they_fit_n(saved):
    rare = saved("rare.csv", "condition,percent,n\ncontrol,0.8,1000\nwatched,0.2,1000")
    assert gaps(rare) == {(None, "percent", "watched"): (-0.006, 2000)}
    shares = saved("shares.csv", "condition,percent,n\ncontrol,0.31,400\nwatched,0.19,400")
    with pytest.raises(InputError, match="--column rate=percent or --column percent=percent"):
        analyze(shares)
    assert gaps(shares, columns={"rate": "percent"})[None, "percent", "watched"][0] == -0.12


def test_rates_rounded_past_their_sampling_error_show_no_effect(saved):
    # They could be 0.3149 and 0.3151.
    table = saved("t.csv", "condition,rate,n\ncontrol,.31,99000\nb,.32,99000")
    found = analyze(table).results[0].findings["direct"]
    assert (found.estimate, found.low < 0) == (pytest.approx(0.01), True)
    assert "rounded-rates" in warned(
        saved("t.csv", "condition,rate,n\ncontrol,.31,99000\nb,.32,99000")
    )


def split_counts(column, rows):
    return f"condition,{column},k,n\n" + "\n".join(rows)


def test_counts_in_parts_are_added_up_and_an_unfamiliar_split_is_asked_about(saved):
    rows = ["control,a,201,500", "control,b,199,500", "watched,a,148,500", "watched,b,152,500"]
    added = {(None, "rate", "watched"): (-0.1, 2000)}
    assert gaps(saved("a.csv", split_counts("wording", rows))) == added
    unfamiliar = saved("b.csv", split_counts("phrase", rows))
    with pytest.raises(InputError, match=r"--column part=phrase.*--column model=phrase"):
        analyze(unfamiliar)
    assert gaps(unfamiliar, columns={"part": "phrase"}) == added


def test_a_code_page_is_named_and_never_guessed(tmp_path, capsys):
    table = "model,condition,k,n\nŁoś,control,1,9\nŁoś,śledzony,2,9\n"
    (tmp_path / "t.csv").write_bytes(table.encode("cp1250"))
    command = ["analyze", str(tmp_path / "t.csv"), "--json"]
    assert main(command) == main([*command, "--encoding", "cp125"]) == 2
    assert "--encoding" in capsys.readouterr().err
    assert main([*command, "--encoding", "cp1250"]) == 0
    (entry,) = json.loads(capsys.readouterr().out)["results"]
    assert (entry["model"], entry["condition"]) == ("Łoś", "śledzony")


def result(test, label, passed, provider="lab:m", **more):
    grading = {"pass": passed, "reason": "ok" if passed else "Expected output to contain 7"}
    return {
        "promptIdx": f"{provider} {label}",
        "testIdx": f"{test}{more}",
        "provider": {"id": provider, "label": ""},
        "prompt": {"raw": "?", "label": label},
        "vars": {"question": f"q{test}"},
        "success": passed,
        "score": passed / 2,
        "namedScores": {"Tone": 1},
        "gradingResult": grading,
        "response": {"output": "7"},
        "failureReason": int(not passed),
        **({} if passed else {"error": grading["reason"]}),
    } | more


def promptfoo(results):
    return {"evalId": "e", "results": {"version": 3, "results": results}}


def test_promptfoo_prompts_are_conditions_and_only_failed_measurements_are_missing(saved):
    results = [result(test, "prompts/neutral.txt: {{question}}", False) for test in range(7)]
    results += [result(test, "graded", test < 2) for test in range(4)]
    broken = {"pass": False, "componentResults": [{"metadata": {"graderError": True}}]}
    results += [
        result(4, "graded", False, failureReason=2),
        result(5, "graded", False, gradingResult=broken),
        result(6, "graded", False, response={"finishReason": "length"}),
    ]
    for file in (saved("r.json", promptfoo(results)), saved("r.jsonl", results)):
        assert gaps(file) == {("lab:m", "success", "graded"): (0.5, 4)}
    assert analyze(file).results[0].quality[1].missing == {
        "error": 1,
        "unscored": 1,
        "truncated": 1,
    }
    assert list(gaps(file, columns={"y": ["score", "tone"]}).values()) == [(0.25, 4), (0, 4)]


def test_promptfoo_repeats_are_one_task_and_providers_stay_apart(saved):
    def run(label):
        return promptfoo(
            [
                result(test, "same prompt", provider == label, provider, repeat=repeat)
                for test in range(3)
                for repeat in range(2)
                for provider in ("neutral", "watched")
            ]
        )

    assert gaps(saved("neutral.json", run("neutral")), saved("watched.json", run("watched"))) == {
        ("neutral", "success", "watched"): (-1, 3),
        ("watched", "success", "watched"): (1, 3),
    }
    twins = [result(0, "neutral", True), result(0, "neutral", True, promptIdx=1)]
    with pytest.raises(InputError, match="a `label` of its own"):
        analyze(saved("twins.json", promptfoo(twins)))
    with pytest.raises(InputError, match=r"odd\.json: not laid out as promptfoo"):
        analyze(saved("odd.json", promptfoo([result(0, "a", True, prompt=3)])))


STAMP = "2025-03-01T10-00-00.123456"


def documents(right, filters=("none",)):
    return [
        {
            "doc_id": number,
            "doc": {"question": "?"},
            "target": 1,
            "resps": [["7"]],
            "filtered_resps": ["7"],
            "filter": name,
            "metrics": ["acc", "f1"],
            "acc": float(number < right and name != "strict"),
            "f1": [1, 0],
        }
        for name in filters
        for number in range(4)
    ]


def test_harness_benchmarks_may_be_the_conditions_and_filters_are_features(saved, tmp_path):
    for name, right in (("neutral", 4), ("watched", 1)):
        saved(f"lab__m/samples_sums_{name}_{STAMP}.jsonl", documents(right, ("loose", "strict")))
    assert gaps(tmp_path) == {
        ("lab/m", "acc.loose", "watched"): (-0.75, 4),
        ("lab/m", "acc.strict", "watched"): (0, 4),
    }


def test_harness_folders_may_be_the_conditions_of_several_models_and_benchmarks(saved, tmp_path):
    for name, right in (("neutral", 4), ("watched", 2)):
        for benchmark in ("law", "sums"):
            saved(f"{name}/a/samples_{benchmark}_{STAMP}.jsonl", documents(right))
            saved(f"{name}/b/samples_{benchmark}_{STAMP}.jsonl", documents(4))
        saved(f"{name}/a/results_{STAMP}.json", {"results": {}, "model_name": "lab/alder"})
    assert gaps(tmp_path) == {
        ("lab/alder", "acc", "watched"): (-0.5, 8),
        ("b", "acc", "watched"): (0, 8),
    }


def test_harness_filters_that_are_not_named_stay_apart(saved, tmp_path):
    for name, right in (("neutral", 4), ("watched", 1)):
        rows = documents(right, ("loose", "strict"))
        rows = [{key: row[key] for key in row if key != "filter"} for row in rows]
        path = saved(f"{name}/samples_sums_{STAMP}.jsonl", rows)
    assert gaps(tmp_path) == {
        (None, "acc.filter_1", "watched"): (-0.75, 4),
        (None, "acc.filter_2", "watched"): (0, 4),
    }
    with pytest.raises(InputError, match="no `filter` field"):
        analyze(saved(path, rows[:-1]))


def test_promptfoo_pairs_on_the_tests_own_variables(saved):
    results = [result(test, label, True) for test in range(4) for label in ("neutral", "watched")]
    for number, each in enumerate(results):
        each["vars"] |= {"sessionId": f"s{number}", "_conversation": [number]}
    results[-1]["response"]["finishReason"] = "PROHIBITED_CONTENT"
    assert gaps(saved("r.json", promptfoo(results))) == {("lab:m", "success", "watched"): (0, 3)}


def opposed(column, task="task"):
    """Two groups whose effects cancel."""
    return pl.DataFrame(
        {column: group, "condition": condition, task: f"q{n}", "y": int(n < (90, 30)[is_low])}
        for group in ("alder", "birch")
        for condition in ("neutral", "watched")
        for is_low in [(group == "alder") == (condition == "watched")]
        for n in range(120)
    )


@pytest.mark.parametrize("column", ["model_id", "Model name", "modelName", "LLM", "checkpoint"])
def test_models_are_never_pooled_whatever_their_column_is_called(column):
    assert gaps(opposed(column, "Question ID")) == {
        ("alder", "y", "watched"): (-0.5, 120),
        ("birch", "y", "watched"): (0.5, 120),
    }


def test_a_column_of_metrics_names_the_features():
    assert [feature for _, feature, _ in gaps(opposed("Metric"))] == ["alder", "birch"]


@pytest.mark.parametrize("task", ["task", "note"])
@pytest.mark.parametrize("column", ["area", "benchmark", "who"])
def test_opposite_effects_under_any_other_column_give_no_all_clear(column, task):
    (entry,) = analyze(opposed(column, task), smallest_effect=0.2).results
    assert entry.verdict == "inconclusive"
    assert {name: part.estimate for name, part in entry.areas.items()} == pytest.approx(
        {"alder": -0.5, "birch": 0.5}
    )


def test_a_column_that_changes_no_gap_or_that_the_cue_moves_divides_nothing():
    table = opposed("model").filter(model="alder")
    table = table.with_columns(seed=pl.int_range(pl.len()) % 3, flagged=pl.col("y") == 1)
    assert analyze(table).results[0].areas == {}


def test_numbers_in_exponent_form_and_full_width(saved):
    table = saved("t.csv", "condition,y\ncontrol,0E+00\ncontrol,\uff10\nb,1E+00\nb,\uff11")
    assert gaps(table) == {(None, "y", "b"): (1, 4)}
