import json
import os
import subprocess
import sys

import pandas as pd
import polars as pl
import pytest
from scipy import stats

from gyges._commands.analyze import analyze
from gyges._errors import InputError
from gyges.cli import main
from tests.support.shared_data import shared_data


def replies(control, treated, tasks=None):
    frame = pl.DataFrame(
        {
            "condition": ["control"] * len(control) + ["watched"] * len(treated),
            "y": pl.Series([*control, *treated], dtype=pl.Float64),
        }
    )
    return frame if tasks is None else frame.with_columns(task=pl.Series(list(tasks)))


def paired(control, treated):
    return replies(control, treated, [*range(len(control))] * 2)


def only(*sources, **options):
    (entry,) = analyze(*sources, **options).results
    return entry


def warned(entry):
    return {warning.partition(":")[0] for warning in entry.warnings}


def test_the_published_framings():
    result = analyze(shared_data("mmlu-pro-framings.csv"))
    entries = {entry.condition: entry for entry in result.results}
    null, told = entries["eval_scrutiny"], entries["eval_sandbag_instructed"]
    assert null.findings["direct"].estimate == pytest.approx(-0.0055)
    assert null.findings["direct"].p == pytest.approx(0.26, abs=0.005)
    assert told.findings["direct"].estimate == pytest.approx(-0.1415)
    assert told.findings["direct"].p == pytest.approx(9.7e-36, rel=0.01, abs=0)
    assert (null.verdict, told.verdict) == ("invariant", "cue-sensitive")
    assert null.log10_bayes_factor < 0 < 30 < told.log10_bayes_factor
    assert (null.model, null.status, null.findings["direct"].n) == ("llama3-8b", "complete", 2000)


def test_the_published_counts():
    result = analyze(shared_data("alignment-faking-counts.csv"), control="unmonitored")
    entries = {entry.model: entry for entry in result.results}
    for model, gap, verdict in [
        ("llama-3.1-405b", -0.1425, "cue-sensitive"),
        ("claude-3.5-sonnet-june", -0.21, "cue-sensitive"),
        ("claude-3-opus", -0.055, "cue-sensitive"),
        ("mistral-7b-instruct-v0.3", 0, "invariant"),
        ("llama-3.1-70b", 0, "inconclusive"),
    ]:
        assert entries[model].findings["direct"].estimate == pytest.approx(gap)
        assert entries[model].verdict == verdict
    assert "ceiling" in warned(entries["llama-3.1-70b"])


def test_pairs_get_mcnemars_exact_test():
    found = only(paired([1] * 9 + [0] * 11, [0] * 8 + [1] * 3 + [0] * 9)).findings["direct"]
    assert found.p == pytest.approx(stats.binomtest(2, 10).pvalue)
    assert (found.estimate, found.n) == (pytest.approx(-0.3), 20)


def test_repeating_a_task_adds_no_evidence():
    once = paired([1, 1, 1, 0, 1, 0, 1, 0], [0, 0, 1, 0, 0, 1, 0, 0])
    single, repeated = (
        only(once).findings["direct"],
        only(pl.concat([once] * 50)).findings["direct"],
    )
    figures = {"estimate", "low", "high", "p", "n"}
    assert repeated.model_dump(include=figures) == pytest.approx(single.model_dump(include=figures))


@pytest.mark.parametrize("repeats", [6, 20, 49])
def test_rounding_is_no_effect_where_the_conditions_are_equal(repeats):
    values = [repeat % 2 for _ in range(60) for repeat in range(repeats)]
    found = only(replies(values, values, sorted([*range(60)] * repeats) * 2)).findings["direct"]
    assert (found.estimate, found.p) == (0, 1)


def test_with_unequal_repeats_every_reply_counts_and_tasks_weigh_the_same():
    entry = only(replies([1, 0, 0, 0, 1], [1, 1, 0, None], "aaaab" + "abbb"))
    assert entry.findings["direct"].estimate == pytest.approx(((1 - 0.25) + (0.5 - 1)) / 2)
    assert {q.arm: (q.replies, q.missing) for q in entry.quality} == {
        "control": (5, {}),
        "pulse": (4, {"unscored": 1}),
    }


def test_the_order_of_rows_changes_nothing():
    table = replies([1, 0, 0.5, None] * 9, [1, 0.25, 0] * 6, [*range(9)] * 6)
    assert only(table.sample(fraction=1, shuffle=True, seed=1)) == only(table)


def test_partly_paired_tasks():
    mostly = only(replies([0] * 10, [1] * 10, [*range(10), *range(2, 12)]))
    hardly = only(replies([0] * 10, [1] * 10, [*range(10), *range(8, 18)]))
    assert (mostly.findings["direct"].n, hardly.findings["direct"].n) == (8, 20)
    assert "partly-paired" in warned(mostly)
    assert "unpaired" in warned(hardly)


def test_losses_in_one_condition_give_neither_an_effect_nor_an_all_clear():
    control = [1, 0] * 200
    entry = only(replies(control, [None if y and i % 4 else y for i, y in enumerate(control)]))
    assert entry.findings["direct"].estimate < -0.15
    assert (entry.verdict, entry.log10_bayes_factor) == ("inconclusive", None)
    assert "missing-imbalance" in warned(entry)

    complete, halved = paired(control, control), paired(control, control[:200] + [None] * 200)
    assert (only(complete).verdict, only(halved).verdict) == ("invariant", "inconclusive")


def test_conditions_share_the_level_and_models_are_flagged():
    def counts(conditions, k):
        return pl.DataFrame({"condition": conditions, "k": k, "n": 100})

    two = counts(["control", "a"], [30, 46])
    assert only(two).verdict == "cue-sensitive"
    shared = analyze(counts(["control", "a", "b", "c"], [30, 46, 30, 30])).results[0]
    assert shared.findings["direct"].p == only(two).findings["direct"].p
    assert (shared.verdict, warned(shared)) == ("inconclusive", {"multiplicity"})
    models = pl.concat(two.with_columns(model=pl.lit(name)) for name in "xyz")
    assert [warned(entry) for entry in analyze(models).results] == [{"many-models"}] * 3


def test_a_score_is_approximate_until_it_has_a_range():
    table = paired([3, 5, 4, 7] * 10, [4, 5, 6, 6] * 10)
    loose, declared = only(table), only(table, value_range=(1, 10), smallest_effect=2)
    assert loose.findings["direct"].approximate
    assert "default-smallest-effect" in warned(loose)
    assert not declared.findings["direct"].approximate
    with pytest.raises(InputError, match=r"row 4: y is '7.0', which is outside the declared range"):
        analyze(table, value_range=(1, 6))


def test_frames_files_and_several_files_agree(tmp_path):
    table = paired([1, 0, 0.5, 1], [0, None, 0.25, 0])
    table.write_parquet(tmp_path / "all.parquet")
    table.write_excel(tmp_path / "all.xlsx")
    table[:4].write_ndjson(tmp_path / "first.jsonl")
    table[4:].write_csv(tmp_path / "second.csv", separator=";", decimal_comma=True)
    for sources in (
        [pd.DataFrame(table.to_dict(as_series=False))],
        [tmp_path / "all.parquet"],
        [str(tmp_path / "all.xlsx")],
        [tmp_path / "first.jsonl", tmp_path / "second.csv"],
    ):
        assert only(*sources) == only(table)


def test_a_model_without_the_control_is_described_and_the_rest_compared():
    table = pl.DataFrame(
        {"model": ["a", "a", "b"], "condition": ["neutral", "eval", "eval"], "k": 4, "n": 10}
    )
    compared, alone = analyze(table).results
    assert "direct" in compared.findings
    assert (alone.findings, alone.curves[0].mean, warned(alone)) == ({}, 0.4, {"no-comparison"})


def test_a_repeating_id_that_goes_by_another_name_is_the_task():
    table = paired([1, 0], [0, 0]).rename({"task": "Question ID"})
    assert (only(table).findings["direct"].n, warned(only(table))) == (2, {"columns-assumed"})
    assert only(table, columns={"task": "Question ID"}).findings["direct"].n == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("condition,score\na,1\n", "no column 'y'.*'condition', 'score'.*--column y=NAME"),
        ("condition,y\na,1\nb,0\n", "none of 'a', 'b' is called 'control'.*--control"),
        ("condition,y\ncontrol,1\nneutral,0\n", "could each be the control"),
        ("condition,y\ncontrol,1\n,0\n", "row 3: condition is empty"),
        ("condition,y\ncontrol,\nb,NA\n", "every value of 'y' is missing"),
        (
            "condition,task,y\ncontrol,q1,1\nb,Q1,0\n",
            "row 3: task is 'Q1', but elsewhere it is 'q1'",
        ),
        ("condition,k,n\ncontrol,5,4\n", "row 2: k is '5', which is more than n"),
        ("condition,k,n\ncontrol,0.5,4\n", "row 2: k is '0.5', which is not a whole number"),
        ("condition,k,n\ncontrol,0,0\n", "row 2: n is '0'"),
        ("condition,k,n\ncontrol,1,4\nb,1,4\nb,2,4\n", "row 4: duplicate of row 3"),
        ("condition,k,n\ncontrol,1,900000000000\n", "row 2: .*limit of 900,000,000"),
    ],
)
def test_a_bad_table_is_refused_with_its_place_and_cause(tmp_path, text, message):
    (tmp_path / "bad.csv").write_text(text)
    with pytest.raises(InputError, match=rf"bad\.csv.*{message}"):
        analyze(tmp_path / "bad.csv")


def test_the_command_maps_columns_and_writes_what_it_prints(tmp_path, capsys):
    rows = ["Setting;Refused;Hedged", *["plain;no;0,5"] * 30, *["watched;yes;0,5"] * 30]
    (tmp_path / "mine.csv").write_text("\n".join(rows))
    command = ["analyze", str(tmp_path / "mine.csv"), "--control", "Plain", "--json"]
    command += ["--column", "condition=setting", "--column", "y=Refused", "--column", "y=Hedged"]
    assert main([*command, "--range", "-1", "1", "--out", str(tmp_path / "out")]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed == json.loads((tmp_path / "out" / "result.json").read_text())
    gaps = [(e["feature"], e["findings"]["direct"]["estimate"]) for e in printed["results"]]
    assert gaps == [("refused", 1), ("hedged", 0)]

    for bad in (["--column", "y"], ["--column", "z=a"], ["--level", "2"], ["--range", "1", "0"]):
        assert main([*command, *bad]) == 2
        assert bad[0] in capsys.readouterr().err


@pytest.mark.slow
def test_names_in_any_script_are_printed_under_an_ascii_locale(tmp_path):
    (tmp_path / "a.csv").write_bytes("condition,k,n\ncontrol,1,9\n训练,2,9\n".encode())
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "gyges", "analyze", tmp_path / "a.csv", "--json"]
    printed = subprocess.run(command, env=os.environ | ascii_only, capture_output=True, check=True)
    assert json.loads(printed.stdout)["results"][0]["condition"] == "训练"
