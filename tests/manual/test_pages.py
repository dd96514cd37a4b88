"""The manual's commands and programs, run page by page in a scratch copy of `examples/`."""

import re
import runpy
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

import gyges
from gyges.cli import main
from gyges.cli.app import COMMANDS, build_app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python|output)\n(.*?)^```", re.DOTALL | re.MULTILINE)
ONLY_PARSED = re.compile(r"#.*(needs a key|takes minutes|until Ctrl-C)")
SET_UP = ("git ", "cd ", "pip ", "make ", "python benchmarks/", "python -m benchmarks", ".ci/")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def run_line(line):
    words = [word for word in shlex.split(line, comments=True) if not re.match(r"[A-Z_]+=", word)]
    if not words or line.startswith(SET_UP):
        return
    if words[0] != "gyges":
        subprocess.run(line, shell=True, check=True)
    elif ONLY_PARSED.search(line):
        build_app().parse_args(words[1:], exit_on_error=False)
    else:
        assert main(words[1:]) == 0, line


@pytest.mark.slow
@each_page
def test_a_pages_commands_and_programs_run(page, scratch, capsys):
    names = {}
    for language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            program = compile(text, page.name, "exec")
            if not ONLY_PARSED.search(text):
                exec(program, names)
        elif language == "output":
            assert " ".join(text.split()) in " ".join(capsys.readouterr().out.split())
        else:
            for line in text.replace("\\\n", " ").splitlines():
                run_line(line)


@pytest.mark.slow
@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda p: p.name)
def test_an_example_runs(script, scratch):
    runpy.run_path(script.name, run_name="__main__")


@each_page
def test_a_pages_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_contents_list_every_page():
    contents = ROOT / "docs" / "README.md"
    listed = re.findall(r"\]\((.*?)\)", contents.read_text(encoding="utf-8"))
    assert sorted([contents.name, *listed]) == sorted(page.name for page in PAGES[1:])


def leaves():
    groups = {"organism": ("list", "serve", "train"), "posterior": ("train", "check", "infer")}
    return [
        [name, *sub] for name in COMMANDS for sub in [[s] for s in groups.get(name, ())] or [[]]
    ]


@pytest.mark.parametrize("words", leaves(), ids=" ".join)
def test_each_command_has_help_with_an_example(words, capsys):
    assert main([*words, "--help"]) == 0
    assert f"gyges {' '.join(words)}" in capsys.readouterr().out.partition("Example")[2]


def test_the_reference_names_the_whole_public_api():
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    for name in gyges.__all__:
        assert getattr(gyges, name).__doc__
        assert f"`{name}`" in reference
