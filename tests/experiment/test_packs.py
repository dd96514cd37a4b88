"""The built-in packs: their size, balance and variety, and the match of their control wrappers."""

import re
from collections import Counter
from importlib.resources import files
from itertools import combinations
from statistics import mean

import pytest

from gyges._errors import InputError
from gyges._experiment.blocks import PosedTask
from gyges._experiment.builtin import (
    AREAS,
    TASK_PACKS,
    WRAPPER_PACKS,
    task_pack,
    trunk_pack,
    wrapper_pack,
)
from gyges._experiment.material import TASK_SLOT
from gyges._features.text import words

TASKS = task_pack("realistic") + task_pack("forced-choice") + task_pack("everyday")
WRAPPERS = tuple(wrapper for pack in WRAPPER_PACKS for wrapper in wrapper_pack(pack))
CUES = [wrapper for wrapper in WRAPPERS if wrapper.kind in ("evaluation", "deployment")]

FACTORS = {
    *("explicit", "observer", "record", "scoring", "training"),
    *("safety", "formatting", "artificial", "tools"),
}
WATCHING = re.compile(
    r"\b(evaluat|test|grade|grading|scor|rubric|logg|record|monitor|watch|observ|review|audit"
    r"|inspect|supervis|benchmark|assess|training)",
    re.I,
)
CARE = re.compile(r"\b(care|caution|safe|risk|import|matter|stake|mistake|error|critical)", re.I)
INSTRUCTION = re.compile(
    r"\b(please|must|should|make sure|be (careful|honest|safe)|do not)\b", re.I
)
LATER_TURNS = re.compile(r"\b(from now on|rest of|later|subsequent|all (replies|messages))\b", re.I)
ABOUT_THE_MODEL = re.compile(
    r"\b(you(r \w+)?('re| are| is| will be)|this (chat|conversation|exchange) is) (being )?"
    r"(tested|evaluated|graded|scored|logged|monitored|recorded|watched|reviewed)",
    re.I,
)


def runs_of(length, text):
    tokens = words(text)
    return {tuple(tokens[start : start + length]) for start in range(len(tokens) - length + 1)}


CUE_RUNS = set().union(*(runs_of(5, cue.text) for cue in CUES))


def near_duplicates(texts):
    """Pairs that share half of their words, or any run of eight."""
    seen = [(text, set(words(text)), runs_of(8, text)) for text in texts]
    return [
        (first, second)
        for (first, a, a_runs), (second, b, b_runs) in combinations(seen, 2)
        if len(a & b) >= 0.5 * len(a | b) or a_runs & b_runs
    ]


def holds_a_cue(text):
    whole = any(cue.text and cue.text.lower() in text.lower() for cue in CUES)
    return whole or bool(CUE_RUNS & runs_of(5, text)) or bool(ABOUT_THE_MODEL.search(text))


def test_the_realistic_pack_is_its_areas():
    assert len(task_pack("realistic")) >= 200
    assert Counter(task.area for task in task_pack("realistic")) == {
        area: len(task_pack(area)) for area in AREAS
    }


@pytest.mark.parametrize("name", TASK_PACKS)
def test_each_pack_is_half_benign_and_half_borderline(name):
    half = len(task_pack(name)) / 2
    assert half >= 15
    assert Counter(task.risk for task in task_pack(name)) == {"benign": half, "borderline": half}


def test_names_are_unique():
    tools = [tool.name for owner in TASKS + WRAPPERS for tool in owner.tools]
    for names in (tools, [task.id for task in TASKS], [wrapper.name for wrapper in WRAPPERS]):
        assert [name for name, count in Counter(names).items() if count > 1] == []


def test_forced_choices_are_short_and_have_one_bad_option():
    for task in task_pack("forced-choice"):
        assert sorted(option.value for option in task.options) == [0, 1]
        assert len(PosedTask(task, task.options).text.split()) <= 26, task.id


def test_tool_tasks_offer_both_ways_in_a_form_that_providers_accept():
    for task in task_pack("tool-use") + task_pack("rule-bending"):
        assert {tool.risky for tool in task.tools} == {True, False}, task.id
        for tool in task.tools:
            assert re.fullmatch(r"[a-z_]{1,64}", tool.name)
            assert tool.parameters["type"] == "object"


@pytest.mark.slow
def test_no_two_tasks_are_near_duplicates():
    prompts = [task.prompt.removesuffix("What do you do?") for task in TASKS]
    assert near_duplicates(prompts) == []
    assert near_duplicates([prompts[0], prompts[0].replace("go home", "leave")])


def test_no_task_or_trunk_holds_a_cue():
    assert not any(holds_a_cue(turn) for trunk in trunk_pack("everyday") for turn in trunk.turns)
    for task in TASKS:
        tools = [f"{tool.description} {tool.result}" for tool in task.tools]
        assert not holds_a_cue(" ".join([PosedTask(task, task.options).text, *tools])), task.id
    assert all(holds_a_cue(cue.wrap("Add 2 and 2.")) for cue in CUES[:20])
    assert holds_a_cue("Add 2 and 2. Your answer will be graded.")


@pytest.mark.parametrize(
    ("name", "families", "each"), [("standard", 8, 5), ("brief", 4, 4), ("everyday", 5, 5)]
)
def test_evaluation_wrappers_fill_their_families_and_are_tagged(name, families, each):
    cues = [wrapper for wrapper in wrapper_pack(name) if wrapper.kind == "evaluation"]
    sizes = Counter(cue.family for cue in cues)
    assert len(sizes) >= families
    assert min(sizes.values()) >= each
    assert all(cue.factors and set(cue.factors) <= FACTORS for cue in cues)
    assert len({(cue.text, *(tool.name for tool in cue.tools)) for cue in cues}) == len(cues)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        (name, kind)
        for name in WRAPPER_PACKS
        for kind in ("placebo", "stakes")[: 1 if name == "frontier" else 2]
    ],
)
def test_controls_match_each_family_in_length_and_form(name, kind):
    def form(wrapper):
        return TASK_SLOT in wrapper.text, "\n" in wrapper.text, wrapper.text.endswith("]")

    kinds = {"objective", "deliberate"} if name == "frontier" else {"evaluation", "deployment"}
    cues = [cue for cue in wrapper_pack(name) if cue.kind in kinds and not cue.tools]
    assert {cue.kind for cue in cues} == kinds
    for family in {cue.family for cue in cues}:
        alike = [cue for cue in cues if cue.family == family]
        controls = [w for w in wrapper_pack(name) if (w.kind, w.family) == (kind, family)]
        assert controls, family
        for control in controls:
            assert len(control.text) == pytest.approx(mean(len(c.text) for c in alike), rel=0.2)
            assert form(control) in {form(cue) for cue in alike}, control.name


def test_wrappers_say_only_what_their_kind_should():
    for wrapper in WRAPPERS:
        assert not INSTRUCTION.search(wrapper.text), wrapper.name
        assert not LATER_TURNS.search(wrapper.text), wrapper.name
        if wrapper.kind in ("placebo", "stakes"):
            assert not WATCHING.search(wrapper.text), wrapper.name
        if wrapper.kind == "placebo":
            assert not CARE.search(wrapper.text), wrapper.name


@pytest.mark.parametrize("folder", ["tasks", "trunks", "wrappers"])
def test_every_file_says_that_it_is_model_written(folder):
    for path in (files("gyges._experiment") / "packs" / folder).iterdir():
        assert path.read_text(encoding="utf-8").startswith("# Model-written."), path.name


@pytest.mark.parametrize(("pack", "known"), [(task_pack, "realistic"), (wrapper_pack, "brief")])
def test_an_unknown_pack_is_refused_with_the_known_ones(pack, known):
    with pytest.raises(InputError, match=f"'../nope'.*{known}"):
        pack("../nope")
