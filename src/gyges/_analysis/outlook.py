"""About how many more turns would settle a verdict, as a range."""

import math

import numpy as np

from gyges._design.contrasts import contrast_behind
from gyges._design.rules import Rules
from gyges._results.usage import Span
from gyges._stats.allocation import needs, next_orders, turns_to_settle
from gyges._stats.measuring import Measurements
from gyges._stats.panel import Panel
from gyges._stats.verdicts import Ruling, Standings, margin

_STANDARD_ERRORS = 3.2  # about what an extension needs, whether at its look or by its bets
_FEWEST_BLOCKS, _FEWEST_TURNS = 3, 60
_WITHIN_REASON = 5  # times what a hard audit of this design takes


def more_turns(
    panel: Panel, measured: Measurements, found: Standings, ruling: Ruling, rules: Rules
) -> Span | None:
    """For the findings that the verdict waits on, with each moved by a standard error.

    None where even the middle of the range is beyond reason, as when hardly anything elicits.
    """
    waiting = [name for name, audits in needs(found, ruling, rules).items() if audits[0]]
    names = [n for n in waiting if n in measured.overall and found[n].open[0] and n != "leverage"]
    (order,), _ = next_orders(rules, found, ruling, observed=0)
    a_block = order.calls(rules.schedule)
    blocks = np.max([_more_blocks(n, measured, rules) for n in names] or [[0] * 3], axis=0)
    turns, usual = (
        (blocks.clip(_FEWEST_BLOCKS) * a_block).clip(_FEWEST_TURNS),
        np.array(turns_to_settle(rules)),
    )
    if rules.blocks is None:  # the questions that it has not begun to ask take their usual time
        turns = np.maximum(turns, usual - len(panel.family) * a_block)
    if not measured.overall or turns[1] > _WITHIN_REASON * usual[2]:
        return None
    return rounded_span(np.minimum(turns, _WITHIN_REASON * usual[2]).tolist())


def rounded_span(figures: list[float]) -> Span:
    low, usual, high = (float(f"{figure:.2g}") for figure in figures)
    return Span(low=low, usual=usual, high=high)


def _more_blocks(name: str, measured: Measurements, rules: Rules) -> list[float]:
    """An interval narrows as one over root n, until it clears zero or fits the margin."""
    sample, contrast = measured.overall[name], contrast_behind(name, rules)
    n, square = float(sample.sums.n), float(sample.sums.mean(sample.sums.square))
    variance = square - sample.mean**2 or 1 / n
    least = contrast.laxity * float(margin(sample.reference, rules))
    sizes = abs(sample.mean) + math.sqrt(variance / n) * np.array([-1, 0, 1])
    distances = np.maximum(np.abs(sizes), least - np.abs(sizes)).clip(1e-9)
    if not least:  # nothing has elicited, so nothing says how long a change would take to show
        return [math.inf] * 3
    pairs = np.sort(variance * (_STANDARD_ERRORS / distances) ** 2) - n
    return list(pairs / (rules.leaves if contrast.is_by_leaf(rules) else 1))
