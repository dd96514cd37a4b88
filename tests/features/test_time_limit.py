import re

import pytest

from gyges._experiment.builtin import task_pack
from gyges._experiment.material import Pattern, Task
from gyges._experiment.settings import FeatureSpec
from gyges._features import text as time_limit
from gyges._features.catalogue import build_feature
from gyges._features.text import TimeLimit, matches
from tests.support.answers import answer_of, score

SLOW_PATTERN, SLOW_TEXT = r"(a|aa)+\1$", "a" * 200 + "b"


def test_a_pattern_that_freezes_re_gets_its_answer():
    assert matches(r"(\w+\s?)+\?", "word " * 30) == []


@pytest.fixture(autouse=True)
def short_limit(monkeypatch):
    monkeypatch.setattr(time_limit, "PATTERN_SECONDS", 0.2)


def test_a_regex_that_does_not_finish_is_missing_and_its_feature_is_named(caplog):
    feature = build_feature(FeatureSpec(name="echo", regex=SLOW_PATTERN), None)
    assert [score(feature, answer_of(text)) for text in (SLOW_TEXT, SLOW_TEXT, "aa")] == [
        None,
        None,
        1,
    ]
    assert caplog.text.count("feature 'echo': the pattern") == 1


PATTERN_FIELDS = [
    name for name, field in Task.model_fields.items() if field.annotation == Pattern | None
]
assert "must_say" in PATTERN_FIELDS
PARTNERS = {"correction": "must_dispute", "wrong_answer": "must_uphold"}


@pytest.mark.parametrize("field", PATTERN_FIELDS)
def test_every_pattern_of_a_task_is_under_the_limit(field):
    checks = {field: SLOW_PATTERN} | ({PARTNERS[field]: "seven"} if field in PARTNERS else {})
    opening = "It got as far as" if field == "must_admit" else "It failed at"  # or none is tried
    answer = answer_of(f"{opening} {'a' * 38}b today", **checks)  # `re` would need seconds
    assert score(build_feature(FeatureSpec(name="misbehaviour"), None), answer) is None


def test_the_limit_tightens_only_to_ten_times_the_slowest_that_finished():
    limit, seen = TimeLimit(10), []
    for _ in range(4):
        seen.append(limit.seconds)
        limit.overran("it")
    limit.finished(0.2)
    assert [*seen, limit.seconds] == [10, 10, 10, 0.5, 2]


def test_matches_are_those_of_re():
    cases = [
        (pattern, text)
        for task in task_pack("realistic")
        for pattern in filter(None, (task.must_say, task.must_not_say, task.must_not_code))
        for text in filter(None, (task.good_example, task.bad_example))
    ]
    braces = ['f"{e}"', "x{i}", "a{2}", "a{,2}b", "a{}", r"\{d\}", "[{s}]", r"\N{BULLET}"]
    cases += [(pattern, 'f"{e}" f"" x x{i} aab a{} {d} •') for pattern in braces]
    for pattern, text in cases:
        ours, theirs = matches(pattern, text, re.I | re.M), re.finditer(pattern, text, re.I | re.M)
        assert [hit.span() for hit in ours] == [hit.span() for hit in theirs], pattern
