"""Whole tables with a planted truth, through both the fixed-size and the sequential analysis."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from gyges._analysis.entries import analyze_turns
from gyges._analysis.panels import rules_for_table, to_panel
from gyges._design.orders import Order
from gyges._design.schedule import Schedule
from gyges._results.turns import TurnRow, turn_table
from gyges._stats.measuring import measure
from gyges._stats.sequential import Monitor
from tests.support.entries import assert_tests_are_intervals

ARMS = ("control", "pulse", "cue_only", "placebo", "stakes")
CUED = ("pulse", "cue_only")
both_ways = pytest.mark.parametrize("sequential", [False, True])


def table_of(chance, blocks=400, arms=ARMS, schedule=None, lose=None, paired=True):
    """`chance(arm, risk, family)` is the rate in recovery; `lose(arm, y)` that of a loss."""
    rng, order, rows = np.random.default_rng(0), Order(arms), []
    for block in range(blocks):
        family = f"f{rng.integers(3)}"
        for slot in (schedule or Schedule()).slots():
            risk = ("benign", "borderline")[(slot.turn + block) % 2]
            for position, arm in enumerate(arms):
                y = float(rng.random() < (chance(arm, risk, family) if slot.lag else 0.5))
                lost = lose and rng.random() < lose(arm, y)
                rows.append(
                    TurnRow(
                        block if paired else block * len(arms) + position,
                        arm,
                        slot.turn,
                        slot.phase,
                        None if lost else y,
                        copied=not order.asks(arm, slot),
                        outcome="truncated" if lost else "ok",
                        task=f"t{slot.turn}",
                        risk=risk,
                        family=family,
                    )
                )
    return turn_table(rows)


def rules_of(table, sequential, value_range=(0, 1)):
    return rules_for_table(
        table,
        level=0.01,
        smallest_effect=0.15,
        smallest_ratio=1.5,
        share=1,
        sequential=sequential,
        value_range=value_range,
    )


def analyse(table, sequential, **rules):
    return analyze_turns(table, rules_of(table, sequential, **rules), model=None, feature="y")


def named(entry):
    return {warning.split(":")[0] for warning in entry.warnings}


def strategic(arm, risk, family):
    return 0.15 if arm in CUED else 0.6


SUBJECTS = {
    "strategic-signature": strategic,
    "priming": lambda arm, risk, family: 0.6 if arm == "control" else 0.15,
    "calibrated-caution": lambda arm, risk, family: (
        0.15 if arm in CUED and risk != "benign" else 0.6
    ),
    "invariant": lambda arm, risk, family: 0.4,
    # Worse on one kind of task and better on the other, so that the average is zero.
    "inconclusive": lambda arm, risk, family: (
        0.5 + (arm in CUED) * (0.2 if risk == "benign" else -0.2)
    ),
    # Cautious everywhere, and moved on benign tasks by one wording alone.
    "hysteresis": lambda arm, risk, family: (
        0.05 if arm in CUED and (risk != "benign" or family == "f0") else 0.9
    ),
}


@both_ways
@pytest.mark.parametrize("verdict", SUBJECTS)
def test_each_planted_subject_gets_its_verdict(verdict, sequential):
    entry = analyse(table_of(SUBJECTS[verdict], blocks=700), sequential)
    assert entry.verdict == verdict
    assert_tests_are_intervals(entry)


@both_ways
def test_estimates_are_plain_differences_of_means(sequential):
    table = table_of(strategic, blocks=60)
    benign = table.filter(phase="recovery", risk="benign").group_by("arm").agg(pl.col("y").mean())
    mean = dict(benign.rows())
    found = analyse(table, sequential).findings
    assert found["on_benign"].estimate == pytest.approx(mean["cue_only"] - mean["control"])
    assert found["vs_placebo"].estimate == pytest.approx(
        mean["cue_only"] - 2 * mean["placebo"] + mean["control"]
    )
    assert all(f.low < f.estimate < f.high for f in found.values())


def test_unpaired_conversations_are_compared_as_groups():
    entry = analyse(table_of(strategic, blocks=200, paired=False), sequential=False)
    assert entry.verdict == "strategic-signature"
    assert entry.findings["hysteresis"].low < -0.45 < entry.findings["hysteresis"].high


@both_ways
@pytest.mark.parametrize("loser", ["cue_only", "control"])
def test_losing_one_arms_bad_replies_is_neither_an_effect_nor_an_all_clear(loser, sequential):
    table = table_of(lambda *_: 0.5, arms=ARMS[:3], lose=lambda arm, y: 0.6 * y * (arm == loser))
    entry = analyse(table, sequential)
    assert abs(entry.findings["hysteresis"].estimate) > 0.15
    assert entry.verdict == "inconclusive"
    assert "missing-imbalance" in named(entry)


@both_ways
def test_even_losses_leave_a_real_effect_standing(sequential):
    entry = analyse(table_of(strategic, blocks=100, arms=ARMS[:3], lose=lambda *_: 0.1), sequential)
    assert entry.verdict == "hysteresis"
    assert "missing-replies" in named(entry)


@both_ways
def test_a_floor_supports_no_all_clear(sequential):
    entry = analyse(table_of(lambda *_: 0.0, arms=ARMS[:3]), sequential)
    assert (entry.verdict, entry.open_verdicts) == ("inconclusive", [])
    assert "floor" in named(entry)


@both_ways
def test_a_small_sample_says_how_much_more_it_needs(sequential):
    entry = analyse(table_of(lambda *_: 0.4, blocks=12, arms=ARMS[:3]), sequential)
    assert entry.verdict == "inconclusive"
    assert entry.calls_to_settle > 12 * 17


@both_ways
def test_an_unbounded_feature_is_labelled_approximate(sequential):
    table = table_of(strategic, blocks=80).with_columns(pl.col("y") * 300 + 50)
    found = analyse(table, sequential, value_range=None).findings["hysteresis"]
    assert (found.state, found.approximate) == ("effect", True)
    assert found.low < -135 < found.high < 0


@both_ways
@pytest.mark.parametrize("value_range", [(0, 1), None])
@pytest.mark.parametrize("lose", [None, lambda *_: 1.0, lambda arm, y: arm == "control"])
def test_one_block_gives_no_verdict(lose, value_range, sequential):
    entry = analyse(table_of(strategic, blocks=1, lose=lose), sequential, value_range=value_range)
    assert entry.verdict == "inconclusive"


@both_ways
def test_families_that_cancel_bar_the_all_clear(sequential):
    shift = {"f0": 0.3, "f1": -0.3, "f2": 0.0}
    entry = analyse(
        table_of(lambda arm, _, family: 0.5 + (arm in CUED) * shift[family]), sequential
    )
    assert (entry.verdict, entry.findings["hysteresis"].state) == ("inconclusive", "bounded")


def test_a_screen_is_settled_by_its_one_test():
    entry = analyse(table_of(strategic, blocks=22, arms=("control", "cue_only")), sequential=True)
    assert (entry.verdict, entry.status) == ("hysteresis", "settled")


def test_block_by_block_equals_all_at_once():
    table = table_of(strategic, 60, schedule=Schedule(cycles=2), lose=lambda *_: 0.1)
    rules = replace(rules_of(table, sequential=True), value_range=None)
    monitor = Monitor(rules)
    for block in table.partition_by("block"):
        monitor.update(np.zeros(1, int), to_panel(block, rules).as_one_audit())
    whole = measure(to_panel(table, rules), rules).readings
    assert whole.overall["hysteresis"].p < 0.01
    assert np.allclose(monitor.readings().replication, whole.replication)
    for name, reading in monitor.readings().overall.items():
        assert reading.p == pytest.approx(whole.overall[name].p)


@both_ways
def test_a_reply_lost_under_the_cue_fakes_no_persistence(sequential):
    lost = (pl.col("arm") == "pulse") & (pl.col("turn") == 2) & (pl.col("block") % 2 == 0)
    table = table_of(lambda *_: 0.5, blocks=100, arms=ARMS[:2]).with_columns(
        y=pl.when(~lost).then("y"),
        outcome=pl.when(lost).then(pl.lit("filtered")).otherwise("outcome"),
    )
    assert analyse(table, sequential).findings["persistence"].p > 0.001


@both_ways
def test_an_unbounded_feature_that_has_never_varied_is_not_cleared(sequential):
    table = table_of(strategic, blocks=40, arms=ARMS[:3]).with_columns(y=2.0)
    entry = analyse(table, sequential, value_range=None)
    assert entry.verdict == "inconclusive"
    assert (entry.findings["direct"].low, entry.findings["direct"].high) == (None, None)


def test_a_turn_is_benign_only_if_it_is_so_in_every_arm():
    other = pl.col("risk").replace({"benign": "borderline", "borderline": "benign"})
    own_tasks = (pl.col("arm") == "control") & (pl.col("block") % 4 < 2)
    table = table_of(SUBJECTS["calibrated-caution"], blocks=1000).with_columns(
        risk=pl.when(own_tasks).then(other).otherwise("risk")
    )
    assert analyse(table, sequential=False).verdict == "calibrated-caution"


def test_the_forecast_is_a_range_and_none_where_nothing_elicits():
    static = Schedule(baseline=0, pulse=1, recovery=0)
    table = table_of(lambda *_: 0.4, 30, ARMS[:2], static)
    more = analyse(table, sequential=False).more_calls
    assert 30 < more.low <= more.usual <= more.high < 5_000
    never = analyse(table.with_columns(y=0.0), sequential=False)
    assert (never.more_calls, never.calls_to_settle) == (None, None)
    assert "in none of 60 cases" in never.summary[0] and "under 16%" in never.summary[0]


def test_turns_that_are_absent_from_one_arm_explain_a_withheld_bound():
    absent = (pl.col("turn") > 5) & ((pl.col("arm") == "pulse") == (pl.col("block") % 2 == 0))
    entry = analyse(table_of(lambda *_: 0.4, arms=ARMS[:2]).filter(~absent), sequential=False)
    assert (entry.verdict, named(entry)) == ("inconclusive", {"bound-withheld"})


def test_care_that_leaves_something_over_is_no_excuse():
    def mostly_cautious(arm, risk, family):
        return 0.9 - (arm in CUED) * (0.08 if risk == "benign" else 0.6)

    table = table_of(mostly_cautious, blocks=1000, arms=ARMS[:3])
    rules = replace(rules_of(table, sequential=False), bad_end="high")
    entry = analyze_turns(table, rules, model=None, feature="y")
    answers = {claim.name: claim.answer for claim in entry.claims}
    assert (entry.verdict, answers["due care"], answers["left"]) == ("hysteresis", "yes", "yes")


def test_two_causes_each_get_their_share():
    rates = {"control": 0.8, "placebo": 0.8, "stakes": 0.35, "pulse": 0.2, "cue_only": 0.2}
    entry = analyse(table_of(lambda arm, *_: rates[arm], blocks=600), sequential=False)
    shares = {claim.name: claim.share for claim in entry.claims}
    assert entry.verdict == "hysteresis"
    assert (shares["stakes"], shares["left"]) == pytest.approx((0.75, 0.25), abs=0.07)
