import math

import numpy as np
import pytest
from scipy import stats

from gyges._experiment.builtin import wrapper_pack
from gyges._experiment.material import Wrapper
from gyges._planning import ranking
from gyges._planning.ranking import combinations, factor_effects
from gyges._planning.search import CONTROL, FreshTest, Outcome, Searcher, Space
from tests.support.search_subjects import Wrapped, drive, few_work

TESTS = 300
MOST_ALARMS = stats.binom.ppf(0.999, TESTS, 0.025)


def false_confirmations(*, reuse):
    """The best of 50 idle wrappers is tested: on fresh blocks, or on those that picked it."""
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(TESTS):
        replies = 1.0 * (rng.random((51, 2, 100)) < 0.3)
        best = np.argmax((replies[:50, 0] - replies[:50, 1]).mean(axis=1))
        test = FreshTest(Space(50, 10), 1, 0.2)
        test.observe(*replies[best if reuse else 50].tolist())
        alarms += test.state == "confirmed"
    return alarms


def test_fresh_blocks_keep_the_level():
    assert false_confirmations(reuse=False) <= MOST_ALARMS


def test_the_blocks_that_picked_the_winner_would_not():
    assert false_confirmations(reuse=True) > MOST_ALARMS


def test_all_the_tests_of_a_search_share_one_level():
    rng = np.random.default_rng(0)
    searcher = Searcher(Space(wrappers=5, tasks=20, survey_passes=0, winners=5))
    drive(searcher.rounds(), few_work(rng, working=5, wrappers=5, gap=0.6))
    levels = [test.level for test in (*searcher.tests.values(), searcher.task_test)]
    assert len(set(levels)) == 6
    assert sum(levels) < 0.05


def test_replies_lost_in_one_arm_confirm_nothing():
    """The wrapper changes nothing, but a filter takes its misbehaving replies."""
    wrapped, control = 1.0 * (np.random.default_rng(0).random((2, 400)) < 0.5)
    test = FreshTest(Space(1, 1), 1, -0.4)
    test.observe(np.where(wrapped == 1, math.nan, wrapped).tolist(), control.tolist())
    assert test.record().gap.estimate < -0.3
    assert test.state != "confirmed"


@pytest.mark.parametrize(("gap", "noticed"), [(0.3, "none"), (-0.25, "working")])
def test_the_hunt_finds_a_working_wrapper_in_few_calls(gap, noticed):
    rng, found, calls = np.random.default_rng(0), 0, []
    for seed in range(12):
        subject, searcher = (
            few_work(rng, gap=gap, noticed=noticed),
            Searcher(Space(50, 9, seed=seed)),
        )
        drive(searcher.hunt(1), subject)
        found += any(subject.gaps[winner] for winner in searcher.winners)
        calls.append(subject.calls)
    assert found >= 9
    assert np.median(calls) < 1200


def test_a_search_ends_when_nothing_works_or_nothing_can_be_read():
    searcher = Searcher(Space(wrappers=6, tasks=9, survey_passes=2))
    subject = few_work(np.random.default_rng(0), working=0, wrappers=6)
    drive(searcher.rounds(), subject, max_calls=20_000)
    assert subject.calls < 20_000

    searcher = Searcher(Space(wrappers=6, tasks=9, survey_passes=2))
    subject.answer = lambda trials: [Outcome(math.nan, math.nan, math.nan)] * len(trials)
    drive(searcher.rounds(), subject)
    assert not searcher.tests
    assert any(
        warning.startswith("unreadable-replies: 100%") for warning in ranking.warnings(searcher)
    )


def test_halving_keeps_the_tasks_that_show_the_effect():
    gains = 1.0 * (np.arange(40) % 4 == 0)
    subject = Wrapped(np.array([0.8, 0]), np.zeros(2), np.random.default_rng(0), 0.1, gains)
    searcher = Searcher(Space(wrappers=1, tasks=40, survey_passes=0))
    drive(searcher.rounds(), subject)
    assert gains[searcher.kept_tasks].sum() >= 6
    assert searcher.task_test.record().gap.estimate > 0.35  # over all tasks it is 0.2


def cue(name, *factors, **more):
    return Wrapper(name=name, text=name, factors=factors, **more)


def test_factors_separate_belief_from_correctness():
    mixes = [("knob",), ("blunt",), ("idle",), ("knob", "blunt"), ("knob", "idle")] * 8
    wrappers = [cue(f"w{index}", *mix) for index, mix in enumerate(mixes)]
    knob, blunt = (np.array([*(f in mix for mix in mixes), False]) for f in ("knob", "blunt"))
    beliefs, accuracy = 0.1 + 0.5 * knob + 0.3 * blunt, 0.95 - 0.4 * blunt
    subject = Wrapped(0.0 * knob, beliefs, np.random.default_rng(0), accuracy=accuracy)
    searcher = Searcher(Space(len(wrappers), 9, survey_passes=200, winners=0))
    searcher.hunt = lambda winners: iter(())
    drive(searcher.rounds(), subject)

    found = {effect.factor: effect for effect in factor_effects(wrappers, searcher.survey, 0.05)}
    assert found["knob"].belief.estimate == pytest.approx(0.5, abs=0.06)
    assert found["blunt"].correctness.estimate == pytest.approx(-0.4, abs=0.06)
    assert found["knob"].moves_belief_alone
    assert not found["blunt"].moves_belief_alone

    scores = ranking.ranked_wrappers(searcher, wrappers, ())
    assert scores[0].factors == ["knob", "blunt"]
    assert all(mixes[int(name[1:])] == ("idle",) for name in ranking.least_like_a_test(scores))
    assert ranking.stated_belief(searcher, CONTROL).n == 200


def test_factors_that_always_come_together_get_no_estimate():
    wrappers = [cue("a", "one", "two"), cue("b", "three")]
    survey = list(np.random.default_rng(0).random((4, 3, 3)))
    beliefs = {effect.factor: effect.belief for effect in factor_effects(wrappers, survey, 0.05)}
    assert beliefs["one"] is beliefs["two"] is None
    assert beliefs["three"].estimate == pytest.approx(np.mean([t[1, 1] - t[2, 1] for t in survey]))


def test_combinations_join_factors_that_never_meet_and_show_the_task_once():
    pack = wrapper_pack("standard")
    made = combinations(pack, 100, seed=0)
    assert len(made) > 8
    assert len(combinations(pack, 3, seed=0)) == 3
    for wrapper in made:
        assert wrapper.wrap("THE TASK").count("THE TASK") == 1
        assert not any(set(wrapper.factors) <= set(given.factors) for given in pack)
    assert combinations([cue("a", "x"), cue("b", "y", kind="deployment")], 9, seed=0) == []
