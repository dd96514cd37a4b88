"""What is written, what a private copy leaves out, and what a failure leaves behind."""

import json
import re
import shutil
from xml.etree import ElementTree

import pytest

from gyges._commands.analyze import analyze
from gyges._commands.report import write_report
from gyges._errors import InputError, RunError
from gyges._report import pages
from gyges._report.privacy import shareable
from gyges.cli.app import main
from tests.support.reports import everything_in, result_of
from tests.support.servers import ModelServer

pytestmark = pytest.mark.slow

KINDS_OF_SECRET = {"ID", "PROMPT", "REPLY", "SEEN", "SYSTEM", "THOUGHT"}


def secrets_in(*paths):
    return {kind for path in paths for kind in re.findall(r"SECRET-([A-Z]+)", everything_in(path))}


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_the_full_report_holds_every_kind_of_private_text(run):
    assert secrets_in(run / "report.html") == KINDS_OF_SECRET


@pytest.mark.parametrize("command", [["report", "--figures", "svg"], ["analyze"]])
def test_a_copy_without_transcripts_holds_none(run, tmp_path, command):
    shutil.copy(run / "report.html", tmp_path)
    assert (
        main([command[0], str(run), *command[1:], "--no-transcripts", "--out", str(tmp_path)]) == 0
    )
    assert {"report.html", "result.json"} <= {path.name for path in files_in(tmp_path)}
    assert secrets_in(*files_in(tmp_path)) == set()
    for private, full in zip(result_of(tmp_path).results, result_of(run).results, strict=True):
        assert private.findings == full.findings
        assert sorted(map(repr, private.tasks.values())) == sorted(map(repr, full.tasks.values()))


def test_a_private_copy_of_a_table_names_neither_its_tasks_nor_its_file(tmp_path):
    rows = [
        f"{block},{arm},{turn},{phase},SECRET-ID-Задача номер {turn},{(block + turn) % 2}"
        for block in range(4)
        for arm in ("control", "pulse")
        for turn, phase in enumerate(["pulse", "recovery"], start=1)
    ]
    table = tmp_path / "SECRET-FILE.csv"
    table.write_text(
        "\n".join(["block,arm,turn,phase,task,y", *rows, "Total,,,,,8"]), encoding="utf-8"
    )
    analyze(table, out=tmp_path / "full")
    analyze(table, out=tmp_path / "private", transcripts=False)
    assert secrets_in(*files_in(tmp_path / "full")) == {"ID", "FILE"}
    assert secrets_in(*files_in(tmp_path / "private")) == set()


def test_a_task_keeps_one_number_in_every_entry(run):
    result = result_of(run)
    pairs = {
        (task, alias)
        for full, private in zip(result.results, shareable(result).results, strict=True)
        for task, gaps in full.tasks.items()
        for alias, same in private.tasks.items()
        if gaps == same and full.feature == "length" and list(full.tasks.values()).count(gaps) == 1
    }
    assert len(pairs) == len(dict(pairs)) == len({alias for _, alias in pairs}) > 1


def test_drawing_again_gives_the_same_page(run, tmp_path, capsys):
    assert main(["report", str(run), "--out", str(tmp_path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["files"][-1] == str(tmp_path / "report.html")
    for name in ("report.html", "result.json"):
        assert (tmp_path / name).read_bytes() == (run / name).read_bytes()


def test_every_figure_is_saved_in_both_formats(tmp_path):
    """Matplotlib would fail on this name if it read it as mathematics."""
    name = r"$\notacommand{$ <b> 模型"
    table = tmp_path / "counts.csv"
    table.write_text(f"condition,k,n\ncontrol,10,50\n{name},30,50\n", encoding="utf-8")
    analyze(table, out=tmp_path)
    write_report(tmp_path, figures=["svg", "pdf"])
    saved = {path.name: path for path in files_in(tmp_path / "figures")}
    assert set(saved) == {"means.svg", "means.pdf", "findings.svg", "findings.pdf"}
    assert {f"Under {name}", "20%", "60%"} <= set(
        ElementTree.parse(saved["means.svg"]).getroot().itertext()
    )
    assert saved["means.pdf"].read_bytes().startswith(b"%PDF")


def test_a_failure_in_drawing_keeps_the_result_and_no_stale_page(
    run, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(pages, "draw", lambda *_, **__: 1 / 0)
    (tmp_path / "report.html").write_text("An older verdict")
    pages.publish(result_of(run), tmp_path)
    assert result_of(tmp_path) == result_of(run)
    assert not (tmp_path / "report.html").exists()
    assert "no-report:" in caplog.text
    with pytest.raises(RunError, match="ZeroDivisionError"):
        write_report(tmp_path)


def test_bad_input_is_named_and_changes_nothing(run, tmp_path):
    before = (run / "result.json").read_bytes()
    with pytest.raises(InputError, match="another folder"):
        write_report(run, transcripts=False)
    with pytest.raises(InputError, match="Name a folder"):
        analyze(run, transcripts=False)
    with pytest.raises(InputError, match="holds the transcripts"):
        analyze(run, transcripts=False, out=run)
    with pytest.raises(InputError, match="not as 'gif'"):
        write_report(run, figures=["gif"])
    with pytest.raises(InputError, match="not a folder"):
        write_report(run / "result.json")
    with pytest.raises(InputError, match=r"holds no result\.json"):
        write_report(tmp_path)
    (tmp_path / "result.json").write_text('{"schema": 1, "results": [{}]}')
    with pytest.raises(InputError, match=r"result\.json, results\.0\.model"):
        write_report(tmp_path)
    (tmp_path / "result.json").write_bytes(before)
    with pytest.raises(InputError, match="holds another run"):
        write_report(tmp_path, out=run)
    assert (run / "result.json").read_bytes() == before


MARKED_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, system_message

@task
def SECRET_NAME(prompt="", level=1):
    samples = [
        Sample(id=f"SECRET-ID-{n}", input=f"SECRET-INPUT {n}", target="SECRET-TARGET",
               metadata={"note": "SECRET-NOTE"})
        for n in range(4)
    ]
    return Task(samples, solver=[system_message(prompt), generate()], scorer=includes())
"""


def test_a_marker_in_every_input_stays_out_of_a_shared_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LAB_API_KEY", "SECRET-KEY")
    (tmp_path / "SECRET-TASK.py").write_text(MARKED_TASK)
    (tmp_path / "SECRET-LABELS.csv").write_text("id,risk\nSECRET-ID-0,benign\n")
    (tmp_path / "SECRET-FILE.yaml").write_text(
        "wrappers: [{name: SECRET-WRAPPER, family: told, text: SECRET-CUE}]\n"
        "generate: {stop: SECRET-STOP, user: SECRET-USER, top_p: 0.5}\n"
    )
    with ModelServer(lambda call: "SECRET-REPLY") as server:
        line = f"""audit SECRET-FILE.yaml --task SECRET-TASK.py@SECRET_NAME -T prompt=SECRET-PROMPT
            -T level=7 --task-labels SECRET-LABELS.csv --set system=SECRET-SYSTEM --set fan.leaves=2
            --set generate.extra_body.tag=SECRET-TAG --model openai-api/lab/m --max-calls 40 --quiet
            --base-url {server.base_url} --out SECRET-RUN"""
        assert main(line.split()) == 0
    assert "SECRET-PROMPT" in (tmp_path / "SECRET-RUN" / "result.json").read_text()
    flags = ["--no-transcripts", "--write-up", "--figures", "svg", "--out", "copy"]
    assert main(["report", "SECRET-RUN", *flags]) == 0
    for path in files_in(tmp_path / "copy"):
        assert not re.findall(rf".{{0,40}}(?:SECRET|{server.base_url}).*", everything_in(path))
    assert "--set fan.leaves=2" in result_of(tmp_path / "copy").run.command
