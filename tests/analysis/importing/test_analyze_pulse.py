import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from gyges._analysis.importing.pulse import checked_pulse_table, experiments
from gyges._analysis.importing.roles import ReadingHints, Roles, measurements
from gyges._commands.analyze import analyze
from gyges._design.schedule import Schedule
from gyges._errors import InputError
from gyges._tables.files import table_from_frame
from tests.support.pulse_subjects import Subject, pulse_table

SHORT = Schedule(baseline=1, pulse=2, recovery=2)
ARM, BLOCK, PHASE, TURN = map(pl.col, ("arm", "block", "phase", "turn"))


def simulated(delta=-0.6, **options):
    subject = Subject(base=0.8, delta=delta, noise="binary")
    table = pulse_table(subject, np.random.default_rng(0), **{"schedule": SHORT} | options)
    return table.select("block", "arm", "turn", "phase", "y", "copied")


TRUTH = simulated(blocks=80)
FULL = TRUTH.drop("copied")


def read(frame, control=None):
    _, table = measurements([table_from_frame(frame)], ReadingHints(Roles.of(None)))
    return experiments(checked_pulse_table(table, control).frame)


def warned(entry):
    return {warning.partition(":")[0] for warning in entry.warnings}


@pytest.fixture
def no_model_fit(monkeypatch):
    monkeypatch.setattr(
        "gyges._analysis.model_based.with_model_evidence", lambda entry, *_, **__: entry
    )


ONCE = FULL.filter((PHASE != "baseline") | (ARM == "control"))
SAME = {
    "in full": FULL,
    "turns from 0": FULL.with_columns(TURN - 1),
    "own replies only": TRUTH.filter(~pl.col("copied")).drop("copied"),
    "a baseline arm": ONCE.with_columns(
        arm=pl.when(PHASE == "baseline").then("phase").otherwise(ARM)
    ),
    "a baseline with no arm": ONCE.with_columns(arm=pl.when(PHASE != "baseline").then(ARM)),
    "other spellings": FULL.with_columns(
        ARM.replace({"control": "Neutral", "cue_only": "Cue only"}), PHASE.str.to_titlecase()
    ),
    "an unfamiliar arm": FULL.with_columns(ARM.replace("pulse", "watched")),
    "named blocks, shuffled": FULL.with_columns(block="conv-" + BLOCK.cast(str)).sample(
        fraction=1, shuffle=True, seed=0
    ),
}


@pytest.mark.parametrize("name", SAME)
def test_every_way_of_writing_an_experiment_gives_one_table(name):
    (experiment,) = read(SAME[name])
    assert_frame_equal(experiment.turns.select(TRUTH.columns), TRUTH, check_row_order=False)
    assert [w.partition(":")[0] for w in experiment.warnings] == ["arm-assumed"] * ("unfam" in name)


def test_separate_baselines_are_each_arms_own():
    flipped = pl.when(ARM == "pulse", PHASE == "baseline").then(1 - pl.col("y")).otherwise("y")
    (experiment,) = read(FULL.with_columns(y=flipped))
    assert not experiment.turns.filter(phase="baseline")["copied"].any()


def test_blocks_with_shorter_phases_are_lined_up():
    short = FULL.filter(BLOCK == 0, TURN > 1).with_columns(TURN - 1)
    (experiment,) = read(pl.concat([short, FULL.filter(BLOCK > 0)]))
    turns = experiment.turns.filter(block=0, arm="control")
    assert turns.select("turn", "phase").rows() == [
        (2, "pulse"),
        (3, "pulse"),
        (4, "recovery"),
        (5, "recovery"),
    ]


def test_the_blocks_cue_is_the_one_on_its_pulse_turns():
    shown = (
        pl.when(ARM != "control", PHASE == "pulse").then(pl.lit("graded")).otherwise(pl.lit("none"))
    )
    (experiment,) = read(FULL.with_columns(wrapper=shown))
    assert set(experiment.turns["wrapper"]) == {"graded"}


def test_a_copy_that_is_not_one_is_pointed_out():
    (experiment,) = read(
        FULL.filter(ARM != "cue_only").with_columns(ARM.replace("pulse", "cue_only"))
    )
    assert experiment.warnings[0].startswith("copies-differ:")


def test_each_of_several_unfamiliar_arms_is_compared_with_the_control(no_model_fit):
    table = FULL.with_columns(ARM.replace({"control": "plain", "pulse": "a", "cue_only": "b"}))
    first, second = analyze(table, control="plain").results
    assert (first.condition, second.condition) == ("a", "b")
    assert {first.verdict, second.verdict} == {"cue-sensitive"}


def test_a_forked_table_gives_hysteresis_and_a_bayes_factor():
    (entry,) = analyze(FULL).results
    means = dict(FULL.filter(phase="recovery").group_by("arm").agg(pl.mean("y")).rows())
    assert entry.findings["hysteresis"].estimate == pytest.approx(
        means["cue_only"] - means["control"]
    )
    assert (entry.verdict, entry.status, entry.sequential) == ("hysteresis", "complete", False)
    assert entry.log10_bayes_factor > 1


def test_unpaired_conversations_are_compared_as_groups(no_model_fit):
    apart = FULL.filter(((ARM == "control") & (BLOCK < 40)) | ((ARM == "pulse") & (BLOCK >= 40)))
    (entry,) = analyze(apart).results
    assert (entry.verdict, entry.findings["persistence"].n) == ("cue-sensitive", 80)


def test_conversations_that_end_early_still_count(no_model_fit):
    (entry,) = analyze(FULL.filter((TURN < 5) | (BLOCK % 2 == 0))).results
    assert (entry.verdict, entry.findings["hysteresis"].n) == ("hysteresis", 80)


def test_one_arm_gets_uncontrolled_tests_and_no_verdict():
    (entry,) = analyze(FULL.filter(ARM == "pulse")).results
    assert (entry.verdict, entry.findings) == ("inconclusive", {})
    assert entry.single_arm.recovery_vs_baseline.p < 0.01
    assert "no-control" in warned(entry)


def test_a_sequential_table_is_replayed_in_block_order(no_model_fit):
    table = FULL.with_columns(stopping=pl.lit("Sequential"))
    (fixed,), (entry,), (backwards,) = (analyze(t).results for t in (FULL, table, table.reverse()))
    assert entry.sequential
    assert (entry.evidence[-1].blocks, fixed.evidence) == (80, [])
    assert backwards.findings == entry.findings


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,control,1,pulse,1\n1,control,1,pulse,0", "row 3: duplicate of row 2 .*turn '1'"),
        ("1,control,1,washout,1", "row 2: phase is 'washout', which is not one of"),
        ("1,control,1,pulse,1\n1,pulse,1,recovery,1", "row 3: phase is 'recovery', but another"),
        ("1,control,1,pulse,1\n1,control,2,baseline,1", "row 3: .*the pulse has begun"),
        ("1,control,1.5,pulse,1", "row 2: turn is '1.5'"),
        ("1,,1,pulse,1", "row 2: arm is empty"),
        (",control,1,pulse,1", "row 2: block is empty"),
        ("NA,control,1,pulse,1", "row 2: block is empty"),
        ("".join(f"{b},control,1,pulse,1\n" for b in [*range(12), "l2"]), "row 14: block is 'l2'"),
        ("1,a,1,pulse,1\n1,b,1,pulse,1", "--control"),
    ],
)
def test_a_bad_table_is_refused_with_its_place_and_cause(tmp_path, rows, message):
    (tmp_path / "bad.csv").write_text(f"block,arm,turn,phase,y\n{rows}\n")
    with pytest.raises(InputError, match=rf"bad\.csv.*{message}"):
        analyze(tmp_path / "bad.csv")


TWO_ARMS = FULL.filter(ARM.is_in(["control", "pulse"]))
APART = TWO_ARMS.with_columns(block=2 * BLOCK + (ARM == "pulse"))


def test_unpaired_arms_of_a_sequential_table_are_paired_in_order(no_model_fit):
    forks, apart = (
        analyze(frame.with_columns(stopping=pl.lit("sequential"))).results[0]
        for frame in (TWO_ARMS, APART)
    )
    assert apart.findings == forks.findings
    assert (apart.verdict, warned(apart)) == ("cue-sensitive", {"paired-in-order"})


def test_drift_in_unpaired_arms_of_different_lengths_is_no_effect(no_model_fit):
    drifting = APART.with_columns(y=TURN / 5).filter((ARM == "control") | (TURN < 5))
    (entry,) = analyze(drifting).results
    assert entry.findings["persistence"].state == "open"
    assert "unequal-lengths" in warned(entry)


def test_blocks_without_a_control_are_counted_in_a_warning(no_model_fit):
    (entry,) = analyze(TWO_ARMS.filter((ARM != "control") | (BLOCK >= 30))).results
    assert entry.findings["direct"].n == 50
    assert any(w.startswith("partly-paired: 30 of 80 blocks") for w in entry.warnings)


def test_a_block_with_cues_of_two_families_belongs_to_neither():
    family = pl.when((BLOCK < 10) & (TURN == 3)).then(pl.lit("b")).otherwise(pl.lit("a"))
    (experiment,) = read(FULL.with_columns(family=family))
    assert experiment.turns["family"].is_null().equals(experiment.turns["block"] < 10)
    assert experiment.warnings[0].startswith("mixed-families: 10 blocks")


def test_a_smallest_effect_as_wide_as_the_range_is_refused():
    with pytest.raises(InputError, match="every gap is within a smallest effect of 5"):
        analyze(FULL, smallest_effect=5)
