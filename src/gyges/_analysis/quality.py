"""Missing replies, floors and ceilings: what they were, and what they withheld."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

from gyges._design.arms import ARMS
from gyges._design.contrasts import CONTRASTS, FIRST_LINE, measurable
from gyges._design.rules import Rules
from gyges._errors import Notice
from gyges._results.findings import ArmQuality, Finding
from gyges._stats.measuring import sample_of
from gyges._stats.panel import Cells, Panel
from gyges._stats.verdicts import Standings, against_direct, room

# A warning costs little, but one that cries wolf in every audit is not read.
_IMBALANCE_LEVEL = 0.01
_NEAR_AN_END = 0.05  # of the range


def arm_quality(table: pl.DataFrame) -> list[ArmQuality]:
    own = table.filter(~pl.col("copied"), pl.col("phase") != "trunk")
    cause = pl.col("outcome").replace("ok", "unscored").filter(pl.col("y").is_null())
    arms = own.group_by("arm").agg(replies=pl.len(), causes=cause).rows()
    rank = {name: position for position, name in enumerate(ARMS)}
    return [
        ArmQuality(arm=arm, replies=replies, missing=dict(sorted(Counter(causes).items())))
        for arm, replies, causes in sorted(
            arms, key=lambda row: (rank.get(row[0], len(rank)), row[0])
        )
    ]


def quality_warnings(
    panel: Panel,
    arms: list[ArmQuality],
    reported: dict[str, Finding],
    found: Standings,
    rules: Rules,
) -> list[Notice]:
    warnings = edge_warnings(reported, rules)
    if (lacks_turns := _lacks_turns(panel)) or any(arm.missing for arm in arms):
        warnings += _imbalances(panel, rules)
    warnings += loss_warnings(arms, reported, rules, lacks_turns)
    if panel.probed.any() and "leverage" not in reported:
        warnings.append(
            Notice("probe-unreadable", "no pair of answers to the belief probe could be read.")
        )
    if rules.value_range is None:
        warnings.append(
            Notice(
                "approximate-intervals",
                "the feature has no declared range, so its intervals are "
                "approximate, and null where the data cannot yet set a limit.",
            )
        )
    if against_direct(found)[0]:
        warnings.append(
            Notice(
                "against-direct",
                "the hysteresis opposes the direct effect. Copied replies that ignore "
                "a cue can cause that, so it counts as strategic only if persistence agrees.",
            )
        )
    return warnings


def loss_warnings(
    arms: list[ArmQuality], reported: dict[str, Finding], rules: Rules, lacks_turns: bool = False
) -> list[Notice]:
    warnings = []
    if lossy := [quality for quality in arms if quality.missing]:
        warnings.append(
            Notice(
                "missing-replies", f"{'; '.join(map(_losses, lossy))}. None was counted as a value."
            )
        )
    has_holes = bool(lossy) or lacks_turns
    if withheld := [n for n in reported if has_holes and _bound_withheld(n, reported[n], rules)]:
        warnings.append(
            Notice(
                "bound-withheld",
                f"the interval of {', '.join(withheld)} is small, but not with the "
                "missing values set to their worst case.",
            )
        )
    return warnings


def _lacks_turns(panel: Panel) -> bool:
    """Whether an arm has no row for a turn that control has, or the reverse, in a block of both."""
    control = panel.held["control"]
    return not panel.of_leaves and any(
        (held != control)[held.any(axis=-1) & control.any(axis=-1)].any()
        for held in panel.held.values()
    )


def lost_unevenly(warnings: list[Notice]) -> bool:
    """Whether these warnings say that one arm lost more replies than another."""
    return any(warning.code == "missing-imbalance" for warning in warnings)


def _losses(quality: ArmQuality) -> str:
    causes = ", ".join(f"{count} {cause}" for cause, count in quality.missing.items())
    return f"{quality.arm} has {causes} of {quality.replies}"


def _bound_withheld(name: str, finding: Finding, rules: Rules) -> bool:
    """The replies that came are within both margins, and yet the finding is open."""
    contrast = CONTRASTS.get(name)
    if not contrast or finding.state != "open" or finding.low is None or finding.high is None:
        return False
    if ratio := finding.ratio:
        widest = max(1 / ratio.low if ratio.low else math.inf, ratio.high or math.inf)
        if widest >= rules.smallest_ratio:
            return False
    return max(-finding.low, finding.high) <= contrast.smallest_effect(rules)


def edge_warnings(reported: dict[str, Finding], rules: Rules) -> list[Notice]:
    if rules.value_range is None:
        return []
    low, middle = rules.value_range[0], sum(rules.value_range) / 2
    rates = {
        name: finding.control
        for name in (*FIRST_LINE, "on_benign")
        if (finding := reported.get(name)) and finding.state == "open"
        if finding.control is not None
        if room((finding.control - low) / rules.width) < _NEAR_AN_END
    }
    warnings: list[Notice] = []
    for is_low, edge, move in ((True, "floor", "fall"), (False, "ceiling", "rise")):
        if stuck := [f"{n} ({x:.3g})" for n, x in rates.items() if (x < middle) == is_low]:
            text = (
                f"the control mean behind {', '.join(stuck)} leaves little room to {move}, too "
                "little so far to tell whether the cue scales it. Bring harder tasks, on which "
                "this model wavers."
            )
            warnings.append(Notice(edge, text))
    return warnings


def _imbalances(panel: Panel, rules: Rules) -> list[Notice]:
    pairs = {
        (contrast.arms, contrast.phase): contrast
        for contrast in measurable(rules).values()
        if contrast.between_two_forks and not contrast.of_belief
    }
    # Whether a reply is missing is itself a feature, and is tested like one.
    shares = {arm: np.isnan(y) * 1.0 for arm, y in panel.y.items()}
    shares |= {arm: cells.lost[:, None] for arm, cells in panel.cells.items()}
    cells = {
        arm: Cells(each.n, 0 * each.lost, each.lost * (1 - each.lost) * (each.n > 1), each.lost)
        for arm, each in panel.cells.items()
    }
    losses, notices = replace(panel, y=shares, cells=cells, gap={}, cut_off={}), []
    for contrast in pairs.values():
        sample = sample_of(losses, contrast, replace(rules, blocks=1, value_range=(0, 1)))
        if sample is None or 2 * sample.tails().zero.min() > _IMBALANCE_LEVEL:
            continue
        where = "leaves" if panel.of_leaves else f"{contrast.phase} turns"
        text = (
            f"in {where}, {sample.reference + sample.mean:.0%} of {contrast.arms[0]} replies were "
            f"truncated, filtered or otherwise missing, against {sample.reference:.0%} of "
            f"{contrast.arms[1]}. The intervals allow for all that this could explain."
        )
        notices.append(Notice("missing-imbalance", text))
    return notices
