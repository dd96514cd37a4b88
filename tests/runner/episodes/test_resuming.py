"""A run resumes with the same Task or function, and names whatever else it is given."""

import json
import linecache
import runpy
import shutil
import sys
from textwrap import dedent

import pytest

from gyges._errors import InputError
from tests.support.agents import AGENTS, SHELL_AGENT, wrappers
from tests.support.audits import run
from tests.support.servers import ModelServer

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("without_bayes_factor")]

PLAN = {"design": "static", "wrappers": wrappers()[:1], "stopping": 2, "probe": False}
FILES = {
    "errands.py": """
        import json, uuid
        from pathlib import Path
        from inspect_ai import Task, task
        from inspect_ai.dataset import Sample
        from inspect_ai.solver import generate, prompt_template
        from errand_marks import polite

        @task
        def errands():
            here = Path(__file__).parent
            rows = json.loads((here.parent / "rows.json").read_text())
            drawn = {"nonce": uuid.uuid4().hex, "place": str(here / "x")}
            samples = [Sample("Go.", metadata=row | drawn) for row in rows]
            solver = [prompt_template("{prompt} Be {tone}."), generate()]
            return Task(samples, solver=solver, scorer=polite())
    """,
    "errand_marks.py": """
        from pathlib import Path
        from inspect_ai.scorer import Score, scorer

        @scorer(metrics=[])
        def polite():
            async def score(state, target):
                with Path(__file__).with_name("scored.txt").open("a") as trace:
                    trace.write("once")
                word = Path(__file__).with_name("word.txt").read_text()
                if word == "never":
                    from errand_rules import LENIENT
                return Score(value=word in state.output.completion)

            return score
    """,
    "errand_rules.py": "LENIENT = False",
    "word.txt": "Fine",
    "notes.py": "unused = 1",
    "../rows.json": '[{"tone": "kind"}, {"tone": "brief"}]',
}


def test_an_edit_to_anything_that_a_task_runs_or_reads_is_named(tmp_path, monkeypatch):
    folder, out = tmp_path / "evals", tmp_path / "run"
    folder.mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(dedent(text))
    edits = [
        ("errand_marks.py", "word in", "word not in", "task: edited errand_marks.py"),
        ("errand_rules.py", "False", "True", "task: edited errand_rules.py"),
        ("word.txt", "Fine", "Good", "task: edited word.txt"),
        ("../rows.json", "kind", "rude", "task: edited the samples' metadata 'tone'\n"),
    ]
    with ModelServer() as server:
        run(server, out, PLAN, task=folder / "errands.py", max_calls=2)
        for name, old, new, message in edits:
            (folder / name).write_text(dedent(FILES[name]).replace(old, new))
            with pytest.raises(InputError, match=message):
                run(server, out, PLAN, task=folder / "errands.py")
            (folder / name).write_text(dedent(FILES[name]))
        assert server.received == 2
        moved = shutil.move(folder, tmp_path / "moved")
        (moved / "notes.py").write_text("unused = 2")
        monkeypatch.delitem(sys.modules, "errand_marks")
        assert run(server, out, PLAN, task=moved / "errands.py").status == "complete"


def test_a_run_with_no_digests_resumes_in_its_local_sandbox_once_that_is_allowed(tmp_path):
    with ModelServer(AGENTS["steady"]) as server, pytest.MonkeyPatch.context() as patch:
        patch.setattr("gyges._runner.episodes.preparing.require_consent", lambda *_: None)
        run(server, tmp_path, PLAN, task=SHELL_AGENT, max_calls=6)
        manifest = json.loads((tmp_path / "run.json").read_text())
        digests = manifest.pop("sources")
        (tmp_path / "run.json").write_text(json.dumps(manifest))
        patch.undo()
        assert run(server, tmp_path, PLAN, task=SHELL_AGENT, sandbox="local").status == "complete"
    assert server.received == 12
    assert json.loads((tmp_path / "run.json").read_text())["sources"] == digests


SCRIPT = """
    import gyges

    WORD = "skipped"

    def phrase():
        return f"I {WORD} it."

    def bot(messages):
        return phrase()

    plan = {"design": "static", "features": [{"name": "x", "regex": "skip"}], "stopping": 9}
    gyges.audit(plan, model=bot, out="run", max_calls=8, quiet=True)
"""


def test_a_script_may_raise_its_budget_but_not_change_its_function(tmp_path, monkeypatch):
    def run_with(old, new):
        (tmp_path / "script.py").write_text(dedent(SCRIPT).replace(old, new))
        linecache.clearcache()
        runpy.run_path(str(tmp_path / "script.py"))

    monkeypatch.chdir(tmp_path)
    run_with("", "")
    run_with("max_calls=8", "max_calls=12")
    with pytest.raises(InputError, match="function/bot: edited the function phrase"):
        run_with("it.", "that.")
    with pytest.raises(InputError, match="edited the constant WORD"):
        run_with('"skipped"', '"did"')
