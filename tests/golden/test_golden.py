"""No result and no request changes unless someone means it to. See `record.py`."""

import math

import pytest

from tests.golden.cases import CASES
from tests.golden.record import FOLDER, observed, recorded

MOST_SHOWN = 25


def differences(path, then, now):
    """Numbers may differ in their last digits, as they do between machines."""
    if isinstance(then, list) and isinstance(now, list):
        then, now = dict(enumerate(then)), dict(enumerate(now))
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then | now:
            yield from differences(f"{path}.{key}", then.get(key), now.get(key))
    elif isinstance(then, float) and isinstance(now, float):
        is_near_zero = abs(then - now) < 1e-9 and not path.endswith(".p")
        if not (math.isclose(then, now, rel_tol=1e-5) or is_near_zero):
            yield f"{path}: {then} is now {now}"
    elif then != now:
        yield f"{path}: {then!r} is now {now!r}"


@pytest.mark.parametrize("name", CASES)
def test_the_result_and_the_requests_are_as_recorded(name):
    if found := list(differences(name, recorded(name), observed(name))):
        advice = f"{len(found)} differences. If they are meant: python -m tests.golden.record"
        pytest.fail("\n".join([*found[:MOST_SHOWN], advice]), pytrace=False)


def test_every_record_has_its_case():
    assert {file.stem for file in FOLDER.iterdir()} == set(CASES)


@pytest.mark.parametrize(
    ("then", "now", "count"),
    [
        ({"low": 0.25, "gap": 0.0}, {"low": 0.2500001, "gap": 1e-17}, 0),
        ({"low": 0.25}, {"low": 0.2501}, 1),
        ({"p": 1e-20}, {"p": 1e-19}, 1),
        ({"said": ["a"]}, {"said": ["b", "c"], "new": 0}, 3),
    ],
)
def test_only_rounding_passes_for_the_same(then, now, count):
    assert len(list(differences("case", then, now))) == count
