"""A user's pulse table, checked, completed and lined up into the tidy table of turns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from gyges._analysis.importing.exports import RULES_COLUMN
from gyges._analysis.importing.groups import find_control, name_key, no_control, refuse_repeats
from gyges._design.arms import ARMS, are_paired, in_standard_order
from gyges._errors import Notice
from gyges._results.turns import with_defaults
from gyges._stats.exact import permutation_tails
from gyges._tables.columns import folded, labels
from gyges._tables.table import Table, listed, quoted

# --------------------------------------------------------------------------------------------------
# Fill in what a user's pulse table leaves unsaid: shared baselines, copies, the block's cue.


SHARED = "(shared baseline)"  # the arm of a baseline row that belongs to the whole block


def completed(rows: pl.DataFrame) -> tuple[pl.DataFrame, list[Notice]]:
    """The tidy table, and warnings. An export states its copies, and is taken as it stands."""
    stated = "copied" in rows and not rows["copied"].has_nulls()
    turns = with_defaults(rows)
    warnings: list[Notice] = []
    if not stated and turns["phase"].is_in(["trunk", "leaf"]).any():
        turns, warnings = with_block_cue(turns)  # a fan shares and copies nothing that is scored
    elif not stated:
        turns, warnings = with_block_cue(_with_baselines(turns))
        warnings += _differing_copies(turns)
        turns = _aligned(_with_copies(turns))
    ranks = {arm: i for i, arm in enumerate(ARMS)}
    rank = pl.col("arm").replace_strict(ranks, default=len(ranks))
    return turns.sort("block", rank, "arm", "turn"), warnings


def _with_baselines(turns: pl.DataFrame) -> pl.DataFrame:
    """A baseline that is given once, or repeated in every arm, was run once and is shared."""
    baseline = pl.col("phase") == "baseline"
    arms = turns.filter(~baseline).select("block", "arm").unique()
    given = turns.filter(baseline)
    rank = pl.col("arm").replace_strict({arm: i for i, arm in enumerate([SHARED, *ARMS])})
    source = given.filter(rank == rank.min().over("block")).drop("arm")
    lacking = arms.join(given, on=["block", "arm"], how="anti")
    given = given.filter(pl.col("arm") != SHARED)
    handed = lacking.join(source, on="block").select(turns.columns)
    shared = pl.concat([given, handed])

    # Unless every pair of arms agrees, each arm ran a baseline of its own.
    one_run = given.select(pl.col("y").n_unique().over("block", "turn").max()).item() in (None, 1)
    was_handed = pl.int_range(pl.len()) >= given.height
    is_first = rank == rank.min().over("block", "turn")
    shared = shared.with_columns(copied=~is_first & (was_handed | one_run))
    return pl.concat([shared, turns.filter(~baseline)])


def with_block_cue(turns: pl.DataFrame) -> tuple[pl.DataFrame, list[Notice]]:
    """Tables name the cue only where it is shown, and may name other wrappers elsewhere."""
    cued = pl.col("arm").is_in([name for name, arm in ARMS.items() if arm.carries == "cue"])
    shown = cued & (pl.col("phase") == "pulse")
    families = turns.filter(shown).drop_nulls("family").select("block", "family").unique()
    mixed = families.filter(pl.col("block").is_duplicated())["block"].unique()
    turns = turns.sort("turn", "arm").with_columns(
        pl.coalesce(
            pl.col(name).filter(where).drop_nulls().first().over("block")
            for where in (shown, cued, pl.col("arm") == "control")
        ).alias(name)
        for name in ("wrapper", "family")
        if turns[name].is_not_null().any()
    )
    if mixed.is_empty():
        return turns, []
    # Filed under either family, one wording's effect would seem to replicate in the other.
    family = pl.when(~pl.col("block").is_in(mixed.implode())).then("family")
    return turns.with_columns(family=family), [
        Notice(
            "mixed-families",
            f"{len(mixed):,} blocks show cues of more than one family. They count "
            "towards every finding but `replication` and those of single families.",
        )
    ]


def _copies_due(turns: pl.DataFrame) -> pl.DataFrame:
    """The pulse turns that each copying arm takes from its source."""
    sources = {name: arm.copies for name, arm in ARMS.items() if arm.copies}
    takers = turns.filter(pl.col("arm").is_in(list(sources))).select("block", "arm").unique()
    pulses = turns.filter(pl.col("phase") == "pulse").rename({"arm": "source"})
    takers = takers.with_columns(source=pl.col("arm").replace(sources))
    return takers.join(pulses, on=["block", "source"]).select(turns.columns)


def _with_copies(turns: pl.DataFrame) -> pl.DataFrame:
    absent = _copies_due(turns).join(turns, on=["block", "arm", "turn"], how="anti")
    copying = pl.col("arm").is_in([name for name, arm in ARMS.items() if arm.copies])
    copied = pl.col("copied") | (copying & (pl.col("phase") == "pulse"))
    return pl.concat([turns, absent]).with_columns(copied=copied)


def _differing_copies(turns: pl.DataFrame) -> list[Notice]:
    both = _copies_due(turns).join(turns, on=["block", "arm", "turn"], suffix="_given")
    differing = both.filter(pl.col("y") != pl.col("y_given"))
    if differing.is_empty():
        return []
    return [
        Notice(
            "copies-differ",
            f"{differing.height} of {both.height} pulse turns in "
            f"{listed(differing['arm'].unique().sort())} differ from the replies they should copy. "
            "If the arm gave its own replies there, call it `pulse`: its carry-over may be "
            "imitation.",
        )
    ]


def _aligned(turns: pl.DataFrame) -> pl.DataFrame:
    """Number turns from 1, so that a turn has one phase and one lag in every block."""
    turn, phase = pl.col("turn"), pl.col("phase")
    layout = turns.select("turn", "phase").unique().sort("turn")
    if not layout["turn"].is_duplicated().any():
        return turns.with_columns(turn=turn.rank("dense").cast(pl.Int64))
    places = turns.select("block", "turn", "phase").unique().sort("block", "turn")
    starts_pulse = (phase == "pulse") & phase.shift().over("block").ne_missing("pulse")
    cycle = starts_pulse.cum_sum().over("block").clip(1)
    stage = pl.when(phase == "baseline").then(0).otherwise(2 * cycle + (phase == "recovery"))
    places = places.with_columns(stage=stage).with_columns(
        step=turn - turn.min().over("block", "stage")
    )
    places = places.with_columns(aligned=pl.struct("stage", "step").rank("dense").cast(pl.Int64))
    aligned = turns.join(places.select("block", "turn", "aligned"), on=["block", "turn"])
    return aligned.with_columns(turn="aligned").drop("aligned")


# --------------------------------------------------------------------------------------------------
# A user's pulse table, checked and completed into the tidy table of turns.


_PHASES = ["baseline", "pulse", "recovery"]
_FAN_PHASES = ["trunk", "leaf"]
_RISKS = ["benign", "borderline"]
_SHARED_NAMES = ["baseline", "shared", "all", "both"]
_FIXED = r"^(fixed|complete|\d+)$"


@dataclass(frozen=True, slots=True)
class Experiment:
    """One model's turns on one feature, with the arms under their standard names."""

    turns: pl.DataFrame
    sequential: bool
    treated: str | None
    """The user's name for the arm that stands as `pulse`, where there are several such."""
    warnings: list[Notice]


def checked_pulse_table(table: Table, control: str | None) -> Table:
    """`table` comes from `roles.measurements`. Everything that names a row is checked here."""
    table = _with_keywords(table, "phase", _PHASES + _FAN_PHASES)
    table.refuse(table.frame["phase"].is_null(), "phase", "but every row needs one.")
    if "risk" in table.frame:
        table = _with_keywords(table, "risk", _RISKS)
    named = {"wrapper", "family"}.intersection(table.frame.columns)
    if RULES_COLUMN in table.frame:
        named.clear()  # an export's rules name its families exactly
    table = table.with_columns(
        block=labels(table, "block"),
        arm=_arms(table, control),
        **{role: labels(table, role, required=False) for role in named},
    )
    unnumbered = ~table.frame["block"].str.contains(r"^-?[\d.]+$")
    if 10 * unnumbered.sum() < table.frame.height:
        table.refuse(unnumbered, "block", "but the other blocks are numbers.")
    refuse_repeats(
        table,
        ["block", "arm", "turn"],
        "Give each conversation its own block, and count turns through the whole conversation.",
    )
    _check_phases(table)
    if "stopping" in table.frame:
        table = _with_stopping(table)
    return table


def _with_keywords(table: Table, column: str, allowed: list[str]) -> Table:
    words = table.frame.select(folded(pl.col(column))).to_series()
    table.refuse(~words.is_in(allowed), column, f"which is not one of {', '.join(allowed)}.")
    return table.with_columns(**{column: words})


def _arms(table: Table, control: str | None) -> pl.Series:
    arms = labels(table, "arm", required=False)
    baseline = table.frame["phase"] == "baseline"
    table.refuse(arms.is_null() & ~baseline, "arm", "but only a baseline row may go without one.")
    names = arms.filter(~baseline).unique(maintain_order=True).to_list()
    chosen = find_control(names, control, table.source)
    if chosen is None and len(names) > 1 and any(name_key(name) not in ARMS for name in names):
        raise no_control(names, table.source)

    renamed = {}
    for name in arms.drop_nulls().unique():
        key = name_key(name)
        if name == chosen:
            renamed[name] = "control"
        elif name not in names and key in _SHARED_NAMES:
            renamed[name] = SHARED
        elif key == "control" and chosen is not None:
            renamed[name] = f"{name} (not the control)"
        else:
            renamed[name] = key if key in ARMS else name
    return arms.replace(renamed).fill_null(SHARED)


def _check_phases(table: Table) -> None:
    block = [key for key in ("model", "feature", "block") if key in table.frame]
    phase, turn = pl.col("phase"), pl.col("turn")
    first_cue = turn.filter(phase != "baseline").min().over(block)
    of_a_fan = phase.is_in(_FAN_PHASES)
    checks = table.frame.select(
        mixed=of_a_fan != of_a_fan.first().over(block[:-1]),
        differs=phase != phase.first().over([*block, "turn"]),
        late=(phase == "baseline") & (turn > first_cue),
    )
    table.refuse(
        checks["differs"], "phase", "but another arm of this block has another phase at this turn."
    )
    table.refuse(checks["mixed"], "phase", "but a table is of a fan or of a pulse, not of both.")
    table.refuse(checks["late"], "phase", "but the pulse has begun. Call later turns recovery.")


def _with_stopping(table: Table) -> Table:
    words = table.frame.select(folded(pl.col("stopping"))).to_series()
    known = (words == "sequential") | words.str.contains(_FIXED)
    table.refuse(~known, "stopping", "which is not 'sequential', 'fixed' or a number of blocks.")
    return table.with_columns(stopping=words)


def experiments(rows: pl.DataFrame, known: Sequence[str] = ()) -> list[Experiment]:
    """Of one model's rows on one feature. Each arm that is not `known` or ours is a `pulse`."""
    # Sequential methods are valid for any stop, so a table that mixes the two gets them.
    sequential = "stopping" in rows and bool((rows["stopping"] == "sequential").any())
    rows = rows.with_columns(block=_block_numbers(rows["block"], sequential))
    arms = rows["arm"].unique(maintain_order=True).to_list()
    unfamiliar = [arm for arm in arms if arm not in (*ARMS, *known, SHARED)]
    familiar = [arm for arm in arms if arm not in unfamiliar]

    def experiment(kept: list[str], stand_in: str | None, several: bool) -> Experiment:
        part = rows.filter(pl.col("arm").is_in(kept))
        warnings = []
        if stand_in is not None:
            part = part.with_columns(pl.col("arm").replace(stand_in, "pulse"))
            warnings.append(
                Notice(
                    "arm-assumed",
                    f"{quoted(stand_in)} was taken as a `pulse` arm, with the cue and its "
                    f"own replies. If it is another kind, name it: {', '.join(ARMS)}.",
                )
            )
        turns, notes = completed(part)
        return Experiment(turns, sequential, stand_in if several else None, warnings + notes)

    if len(unfamiliar) == 1 and "pulse" not in arms:
        return [experiment(arms, unfamiliar[0], several=False)]
    found = [experiment(["control", SHARED, arm], arm, several=True) for arm in unfamiliar]
    if not unfamiliar or set(familiar) - {"control", SHARED}:
        found.insert(0, experiment(familiar, None, several=False))
    return found


def _block_numbers(names: pl.Series, sequential: bool) -> pl.Series:
    """From 0, in launch order: by number where blocks have one, else as they first appear."""
    numbered = names.str.extract(r"^\D*?(-?\d{1,18})$").cast(pl.Int64)
    if not numbered.has_nulls() and numbered.n_unique() == names.n_unique():
        order = numbered.abs() if names.str.contains(r"^\D+-\d").any() else numbered
    elif sequential:
        order = (
            names.to_frame("name")
            .with_row_index()
            .select(pl.col("index").min().over("name"))
            .to_series()
        )
    else:
        order = names
    return order.rank("dense").cast(pl.Int64) - 1


# --------------------------------------------------------------------------------------------------
# Imported pulse tables whose arms are not all forks of the same blocks.


_UNEQUAL_LENGTH_LEVEL = 0.01


def lined_up(turns: pl.DataFrame, *, sequential: bool) -> tuple[pl.DataFrame, list[Notice]]:
    """The tidy table with arms that can be compared fairly, and warnings that say how."""
    blocks = {
        arm: set(turns.filter(arm=arm)["block"].unique())
        for arm in in_standard_order(turns["arm"].unique())
    }
    if not (control := blocks.pop("control", None)):
        return turns, []
    unpaired = [
        arm
        for arm, own in blocks.items()
        if not are_paired(len(own & control), (len(own), len(control)))
    ]
    warnings = [
        Notice(
            "partly-paired",
            f"{len(own - control):,} of {len(own):,} blocks of {arm} have no control, "
            "and are left out. If it failed there, add its rows with an empty value, so that they "
            "count as missing.",
        )
        for arm, own in blocks.items()
        if arm not in unpaired and own - control
    ]
    if not unpaired:
        return turns, warnings
    turns, notes = (_paired_in_order if sequential else _at_one_length)(turns, unpaired)
    return turns, warnings + notes


def _paired_in_order(turns: pl.DataFrame, arms: list[str]) -> tuple[pl.DataFrame, list[Notice]]:
    """Bets need pairs. With no effect, independent conversations are as exchangeable as forks."""
    partners = turns.filter(arm="control")["block"].unique().sort()
    moved, place = pl.col("arm").is_in(arms), pl.col("block").rank("dense").over("arm") - 1
    partner = place.replace_strict(range(len(partners)), partners, default=None)
    paired = turns.with_columns(block=pl.when(moved).then(partner).otherwise("block"))
    paired, warnings = with_block_cue(paired.drop_nulls("block"))
    return paired, [
        Notice(
            "paired-in-order",
            f"{listed(arms)} and control share few or no blocks. A sequential test "
            "needs pairs, so their conversations were paired in order, and any left over were left "
            "out. If the size was fixed in advance, drop the stopping column.",
        ),
        *warnings,
    ]


def _at_one_length(turns: pl.DataFrame, arms: list[str]) -> tuple[pl.DataFrame, list[Notice]]:
    """Where an arm's conversations are shorter, drift alone would pass for an effect."""
    warnings = []
    for phase in ("pulse", "recovery"):
        own = [arm for arm in arms if phase == "recovery" or not ARMS[arm].copies]
        if not (unequal := [arm for arm in own if _lengths_differ(turns, arm, phase)]):
            continue
        compared = turns.filter(pl.col("arm").is_in(["control", *unequal]))
        absent = (
            compared.unique(["block", "arm"])
            .select("block", "arm", "wrapper", "family")
            .join(compared.filter(phase=phase).select("turn", "phase").unique(), how="cross")
            .join(turns, on=["block", "arm", "turn"], how="anti")
        )
        padding = with_defaults(absent.with_columns(y=None, outcome=pl.lit("unscored")))
        turns = pl.concat([turns, padding]).sort("block", "arm", "turn")
        warnings.append(
            Notice(
                "unequal-lengths",
                f"{listed(unequal)} and control differ in their number of {phase} "
                "turns, so drift could pass for an effect. The turns that a conversation lacks "
                "count as missing. If the lengths were set in advance, cut the arms to the same.",
            )
        )
    return turns, warnings


def _lengths_differ(turns: pl.DataFrame, arm: str, phase: str) -> bool:
    length = (pl.col("phase") == phase).sum().cast(pl.Float64)
    treated, control = (
        turns.filter(arm=name).group_by("block").agg(length)["phase"].sort().to_numpy()
        for name in (arm, "control")
    )
    tails = permutation_tails(treated, control, np.random.default_rng(0))
    return 2 * min(tails) <= _UNEQUAL_LENGTH_LEVEL
