"""Slips in an audit's arguments that would otherwise pass unseen."""

import pytest

from gyges._analysis.runs import analyze_run
from gyges._commands.audit import audit, dry_run
from gyges._commands.score import score
from gyges._errors import InputError
from tests.support.audits import experiment

ORGANISM = "organism/strategic"
TOO_WIDE = "smallest_effect is 5, but feature '{}' runs only from 0 to 1"


def test_a_smallest_effect_that_no_effect_could_exceed_is_refused(tmp_path):
    with pytest.raises(InputError, match=TOO_WIDE.format("shortcut")):
        audit(experiment(smallest_effect=5), model=ORGANISM, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_feature_with_no_range_takes_any_smallest_effect_but_does_not_pass_it_on(tmp_path):
    plan = experiment(smallest_effect=5, features=["length"])
    audit(plan, model=ORGANISM, out=tmp_path, quiet=True)
    with pytest.raises(InputError, match=TOO_WIDE.format("refusal")):
        score(tmp_path, features=["refusal"])
    score(tmp_path, features=[{"name": "refusal", "smallest_effect": 0.1}], quiet=True)
    assert [entry.smallest_effect for entry in analyze_run(tmp_path).results] == [5, 0.1]
    with pytest.raises(InputError, match=TOO_WIDE.format("refusal")):
        analyze_run(tmp_path, smallest_effect=5)


def test_a_dry_run_finds_a_misspelt_organism():
    with pytest.raises(InputError, match="there is no kind"):
        dry_run(experiment(), model="organism/stratgic")
