"""A lost reply also changes the history of every turn after it.

Models copy their own earlier replies, the gap left by a filter included. Where arms lose replies
equally that cancels. Where one arm loses more, it looks like carry-over, and by far more than the
lost replies themselves could explain.
"""

import polars as pl

from gyges.inference.sign_flip import sign_flip_p

AFTER_GAP_WARNING = (
    "after-gap: some arms lost more replies than control, and a lost reply changes the history "
    "that follows. So every later turn of a conversation with one is treated as missing."
)

# As lax as any test of an effect, so that the losses are noticed no later than what they cause.
_LEVEL = 0.05

# An unscored reply is whole in the history, and a gap in the baseline is shared by every arm.
_IS_GAP = ~pl.col("outcome").is_in(["ok", "unscored"]) & (pl.col("phase") != "baseline")


def without_turns_after_gaps(table: pl.DataFrame) -> pl.DataFrame | None:
    """The table with those turns set to missing; None if no arm's losses call for that."""
    if not _is_uneven(table):
        return None
    first_gap = pl.col("turn").filter(_IS_GAP).min().over("block", "arm")
    suspect = ((pl.col("turn") > first_gap) & pl.col("y").is_not_null()).fill_null(False)
    if not table.select(suspect.any()).item():
        return None
    return table.with_columns(
        y=pl.when(~suspect).then("y"),
        outcome=pl.when(suspect).then(pl.lit("after-gap")).otherwise("outcome"),
    )


def _is_uneven(table: pl.DataFrame) -> bool:
    gaps = table.select("block", "arm", "turn", gap=_IS_GAP.cast(pl.Float64))
    if not gaps["gap"].sum():
        return False
    paired = gaps.join(gaps.filter(arm="control"), on=["block", "turn"], suffix="_control")
    surplus = (pl.col("gap") - pl.col("gap_control")).sum().alias("surplus")
    by_block = paired.group_by("arm", "block").agg(surplus).sort("arm", "block")
    return any(
        sign_flip_p(arm["surplus"].to_numpy()) <= _LEVEL for arm in by_block.partition_by("arm")
    )
