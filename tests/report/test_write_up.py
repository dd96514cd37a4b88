import csv
import json
import re
import shutil

import pytest
from markdown_it import MarkdownIt

from gyges._analysis.sentences import summarise
from gyges._report.write_up import as_latex, as_markdown, paragraphs, write_files
from gyges._results.result import Entry, Result
from gyges._results.usage import Served
from gyges.cli.app import main
from tests.support.reports import MARKUP, Reading, finding, result_of

HOSTILE = f"=1+1 *a* _b_ `c` [d](http://e.f) ~~g~~ | &amp; \\input{{h}} 5% #i\n\n# j {MARKUP}"


def hostile(found=None):
    findings = {"direct": found or finding(-0.2, -0.3, -0.1)}
    names = dict.fromkeys(["model", "feature", "condition", "control"], HOSTILE)
    entry = Entry(
        **names, verdict="cue-sensitive", status="complete", design="static", findings=findings
    )
    return Result(results=[entry])


def test_the_paragraph_holds_what_a_reviewer_asks_for(fan_run):
    result = result_of(fan_run)
    entry = result.results[0]
    dates = {"first_date": "2026-03-01", "last_date": "2026-03-02"}
    result.served = [
        Served(model=entry.model, versions={"m-0301": 9}, settings={"temperature": 0.7}, **dates)
    ]
    text = " ".join(paragraphs(result, entry))
    assert text.startswith(" ".join(entry.summary))
    for fact in (
        *("(served as m-0301)", "from 2026-03-01 to 2026-03-02", "temperature 0.7"),
        *("those conversations had 2 to 4 turns", "Of 6 tasks on offer, the run asked 6."),
        f"after {entry.episodes:,} episodes and {entry.calls:,} calls",
        *(f"Its verdict was {entry.verdict}.", result.run.plan_hash[:12]),
        *(f"Note that {each.text}" for each in entry.warnings if each.code == "missing-replies"),
    ):
        assert fact in text


def test_the_command_writes_three_files_from_the_result_alone(fan_run, tmp_path, capsys):
    shutil.copy(fan_run / "result.json", tmp_path)
    assert main(["report", str(tmp_path), "--write-up", "--json"]) == 0
    written = json.loads(capsys.readouterr().out)
    assert written["write_up"] == (tmp_path / "write-up.md").read_text(encoding="utf-8")
    with (tmp_path / "findings.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {(row["feature"], row["finding"]): row for row in csv.DictReader(file)}
    stored = {
        (e.feature, name): found
        for e in result_of(fan_run).results
        for name, found in e.findings.items()
    }
    assert {key: float(row["estimate"]) for key, row in rows.items()} == {
        key: pytest.approx(found.estimate) for key, found in stored.items()
    }
    assert "on\\_benign &" in (tmp_path / "findings.tex").read_text(encoding="utf-8")


def test_users_text_stays_text_in_markdown():
    result = hostile()
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(as_markdown(result))
    assert set(re.findall(r"<(\w+)", html)) == {"p", "table", "thead", "tbody", "tr", "th", "td"}
    opening = paragraphs(result, summarise(result.results[0]))[0]
    assert " ".join(opening.split()) in Reading(html).text
    assert "://" not in as_markdown(result).replace("\\://", "")


def test_users_text_stays_text_in_latex():
    caption = re.search(r"\\caption\{(.*)\}\n", as_latex(hostile()))[1]
    escaped = r"\\text\w+\{\}|\\texttt\{\\char34\}|\\[&%$#_{}]|\{[][*]?\}"
    assert not re.search(r"[\\&%$#_{}^~<>|]", re.sub(escaped, "", caption))
    assert r"\textbackslash{}input\{h\} 5\% \#i" in caption


def test_users_text_is_no_formula_in_the_csv(tmp_path):
    write_files(hostile(), tmp_path)
    with (tmp_path / "findings.csv").open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert [row[key] for key in ("model", "feature", "condition")] == [f"'{HOSTILE}"] * 3
    assert (row["estimate"], row["ratio"]) == ("-0.2", "")
