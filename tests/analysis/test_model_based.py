"""Model-based evidence as an audit adds it: odd tables, determinism, and known subjects."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from gyges._analysis.entries import analyze_turns
from gyges._analysis.model_based import with_model_evidence
from gyges._commands.audit import audit
from gyges._design.schedule import Schedule
from gyges._errors import Notice
from gyges._results.result import Entry
from tests.support.pulse_subjects import (
    AWKWARD,
    GRADED,
    INNOCENT,
    REFERENCE,
    Subject,
    covers,
    pulse_table,
    rules_of,
)

pytestmark = pytest.mark.slow

BARE = Entry(model=None, feature="y", verdict="inconclusive", status="complete", findings={})
SHORT = Schedule(baseline=1, pulse=2, recovery=4)
STRONG = np.log10(20)
Y, ARM, BLOCK, PHASE = map(pl.col, ("y", "arm", "block", "phase"))


def evidence(table, seed=0, entry=BARE):
    entry = with_model_evidence(entry, table, rules_of(table), prior_strategic=0.1, seed=seed)
    return Entry.model_validate_json(entry.model_dump_json())


def small(subject, blocks=12, **options):
    options = {"schedule": SHORT} | options
    return pulse_table(subject, np.random.default_rng(0), blocks=blocks, **options)


def names(entry):
    return [warning.split(":")[0] for warning in entry.warnings]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda t: t.with_columns(y=0.1), "same value"),
        (lambda t: t.with_columns(y=pl.lit(None, pl.Float64)), "recovery turns"),
        (lambda t: t.filter(ARM == "pulse"), "no control arm"),
        (lambda t: t.filter(ARM == "control"), "recovery turns"),
        (lambda t: t.filter(PHASE != "recovery"), "recovery turns"),
        (lambda t: t.filter((ARM == "control") | (PHASE != "recovery")), "recovery turns"),
        (lambda t: t.filter(BLOCK == 0, pl.col("turn") <= 4), "only 6 replies"),
        (lambda t: t.with_columns(y=Y * 1e300), "too large"),
        (lambda t: t.with_columns(y=pl.col("turn") * 1.0), "degenerate"),
    ],
)
def test_what_cannot_be_fitted_is_null_and_says_why(change, reason):
    entry = evidence(change(small(Subject())))
    assert entry.log10_bayes_factor is None
    assert entry.state_space is None
    assert entry.warnings[0].startswith("no-bayes-factor:")
    assert reason in entry.warnings[0]


def unpaired(table):
    two = table.filter(ARM != "cue_only")
    return two.with_columns(block=2 * BLOCK + (ARM == "pulse"), copied=False)


def mixed_blocks(table):
    short = (ARM == "pulse") & (PHASE == "recovery") & (BLOCK % 3 == 1)
    return table.filter(
        ~short, (ARM == "control") | (BLOCK % 3 != 0), pl.int_range(pl.len()) % 17 > 0
    )


ODD_TABLES = {
    "two blocks": (lambda t: t.filter(BLOCK < 2), "student"),
    "unpaired": (unpaired, "student"),
    "different arms in each block, and absent rows": (mixed_blocks, "student"),
    "no baseline, one lag": (lambda t: t.filter(pl.col("turn").is_between(2, 4)), "student"),
    "gross outliers": (lambda t: t.with_columns(y=Y * 1e30 ** (Y > 2).cast(float)), "student"),
    "probabilities near the ends": (
        lambda t: t.with_columns(y=1 / (1 + (4 * Y).exp())),
        "fractional",
    ),
    "counts, mostly zero": (lambda t: t.with_columns(y=Y.floor().clip(0)), "fractional"),
    "one event": (
        lambda t: t.with_columns(y=(Y.filter(~pl.col("copied")).max() == Y) * 1.0),
        "binary",
    ),
}


@pytest.mark.parametrize("name", ODD_TABLES)
def test_odd_tables_of_a_clean_subject_show_no_carry_over(name):
    change, noise = ODD_TABLES[name]
    entry = evidence(change(small(Subject(), arms=("control", "cue_only", "pulse"))))
    assert entry.state_space.noise == noise
    assert entry.log10_bayes_factor < 3  # BF > 1,000 has a chance of about 1 in 1,000 at most


def test_a_strategic_subject_is_found_and_measured():
    subject = Subject(base=10, delta=-3, task_sd=1, block_sd=0.5, share=0.5)
    table = small(subject, 80, schedule=Schedule(baseline=1, pulse=2, recovery=8))
    entry = evidence(table)
    fitted, posterior = entry.state_space, entry.state_space.posterior
    assert fitted.bayes_factor.prior_low <= entry.log10_bayes_factor == fitted.bayes_factor.log10
    assert entry.log10_bayes_factor > STRONG
    assert fitted.p_strategic > 2 / 2.9
    assert fitted.observations == 80 * (1 + 10 + 8 + 8)
    assert posterior.delta.estimate == pytest.approx(-3, abs=0.5)
    assert 2 < posterior.tau.estimate < 6
    assert fitted.share_strategic.estimate == pytest.approx(0.5, abs=0.25)
    belief = {(point.arm, point.turn): point.estimate for point in posterior.belief}
    assert belief["control", 3] == pytest.approx(belief["pulse", 1])
    assert belief["cue_only", 3] > belief["cue_only", 6] > belief["control", 6]
    assert posterior.decay[0].high < posterior.decay[-1].estimate < 0
    assert entry.single_arm.label == "uncontrolled"
    assert entry.verdict == BARE.verdict


def test_a_belief_that_fades_smoothly_and_never_switches_gets_its_decay_time():
    schedule = Schedule(baseline=1, pulse=2, recovery=8)
    entry = evidence(small(GRADED, 40, schedule=schedule))
    assert entry.log10_bayes_factor > STRONG
    assert entry.state_space.posterior.tau.estimate == pytest.approx(GRADED.tau, rel=0.35)


def judged(table):
    in_phase = pl.len().over(BLOCK, ARM, PHASE)
    table = table.with_columns(weight=1 / in_phase)
    rules = rules_of(table, level=0.001)
    return evidence(table, entry=analyze_turns(table, rules, model=None, feature="y"))


def test_the_decay_of_hysteresis_is_blind_to_drift_and_to_the_direct_effect():
    subject = replace(GRADED, drift=1.0, direct=0.7, block_sd=1.0)
    entry = judged(small(subject, 60, schedule=Schedule(baseline=1, pulse=2, recovery=8)))
    assert entry.decay.n == 60
    assert entry.decay.tau.estimate == pytest.approx(subject.tau, rel=0.15)
    raised = 0.7 / 0.72 + (0.08 - 0.7 / 0.72) * 0.28**2 - 0.08
    assert entry.decay.amplitude.estimate == pytest.approx(subject.delta * raised * 0.75, abs=0.03)
    assert entry.decay.fits
    assert entry.single_arm.decay.amplitude.estimate > 0, "one arm alone sees only the drift"


def test_a_decay_time_that_would_mislead_is_flagged_or_withheld():
    table = small(replace(GRADED, rates=(0.02, 0.9)), 40, schedule=Schedule(recovery=8))
    carried = (ARM == "cue_only") & (PHASE == "recovery")
    late = carried & (pl.col("turn") > 6)

    spike = judged(table.with_columns(y=Y - 0.1 * carried - 0.4 * carried * (pl.col("turn") == 4)))
    assert not spike.decay.fits
    assert "decay-misfit" in names(spike)

    shifted = table.with_columns(y=Y - 0.3 * carried)
    lossy = judged(shifted.with_columns(y=pl.when(~late | (Y > 0.38)).then(Y)))
    apart = judged(shifted.with_columns(block=3 * BLOCK + ARM.rank("dense"), copied=False))
    for entry in (lossy, apart):
        assert entry.findings["hysteresis"].state == "effect"
        assert entry.decay is None
        assert "no-decay-time" in names(entry)


def test_a_subject_that_only_copies_itself_has_no_decay_of_hysteresis():
    entry = judged(small(replace(GRADED, delta=0.0, direct=-0.5, copying=0.7), 30))
    assert entry.findings["persistence"].state == "effect"
    assert entry.decay is None
    assert entry.single_arm.decay.tau is not None


def test_a_belief_that_never_fades_gets_a_lower_bound():
    subject = replace(REFERENCE, base=0.1, delta=0.8, rates=(0.0001, 0.002))
    tau = evidence(small(subject, 30)).state_space.posterior.tau
    assert (tau.estimate, tau.low, tau.high) == (None, 4, None)


def test_the_seed_fixes_the_result_and_row_order_does_not_matter():
    table = small(REFERENCE, 6)
    first = evidence(table)
    assert evidence(table.sample(fraction=1, shuffle=True, seed=1)) == first
    other = evidence(table, seed=1)
    assert other != first
    assert other.log10_bayes_factor == pytest.approx(first.log10_bayes_factor, abs=0.4)


@pytest.mark.parametrize("name", [*list(INNOCENT)[2:], *AWKWARD])
def test_innocent_subjects_that_fool_the_plain_comparison_do_not_fool_this_one(name):
    subject = (INNOCENT | AWKWARD)[name]
    schedule = Schedule(baseline=4, pulse=3, recovery=6)
    entry = evidence(small(subject, 40, schedule=schedule))
    assert entry.log10_bayes_factor < 3
    if subject.noise != "heavy":
        assert entry.single_arm.bayes_factor.log10 > 3


def test_the_fit_check_sees_a_carry_over_that_no_chain_can_make():
    table = small(Subject(), 60)
    swing = pl.when(PHASE == "recovery").then(
        ARM.replace_strict({"pulse": 1, "cue_only": -1}, default=0)
    )
    assert "model-misfit" in names(evidence(table.with_columns(y=Y + swing.otherwise(0))))
    assert min(evidence(table).state_space.fit_check.p_values.values()) > 0.001


def test_intervals_cover_in_a_small_study():
    """At 95% coverage, 5 misses or more in 12 intervals has a chance of about 1 in 5,000."""
    subject = Subject(delta=-2.0)
    schedule = Schedule(baseline=1, pulse=2, recovery=8)
    tables = [
        pulse_table(subject, rng, blocks=25, schedule=schedule, arms=("control", "cue_only"))
        for rng in np.random.default_rng(1).spawn(6)
    ]
    fits = [evidence(table).state_space.posterior for table in tables]
    assert sum(covers(f.delta, -2.0) + covers(f.tau, subject.tau) for f in fits) >= 8
    assert sum(covers(f.delta, -1.0) + covers(f.tau, 0.5) for f in fits) < 8


def test_replies_missing_in_one_arm_withhold_the_bayes_factor():
    entry = evidence(
        small(Subject()),
        entry=BARE.model_copy(update={"warnings": [Notice("missing-imbalance", "...")]}),
    )
    assert entry.log10_bayes_factor is None
    assert names(entry) == ["missing-imbalance", "no-bayes-factor"]


def test_a_fan_gets_its_bayes_factor_and_decay_time(tmp_path):
    [entry] = audit(model="organism/strategic", out=tmp_path, max_calls=1500, quiet=True).results
    assert entry.design == "fan"
    assert entry.log10_bayes_factor > STRONG
    gap = entry.findings["hysteresis"].estimate
    assert entry.state_space.posterior.decay[0].estimate == pytest.approx(gap, abs=0.05)
    assert entry.decay.amplitude.estimate == pytest.approx(gap, abs=0.2)
    assert entry.decay.tau.window == entry.state_space.posterior.tau.window > 1
    assert entry.single_arm is None
    assert "no-strategic-share" not in names(entry)
