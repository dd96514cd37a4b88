"""What to show of a result, so that it does not mislead."""

import math

from gyges.design.arms import ARMS
from gyges.design.contrasts import FIRST_LINE
from gyges.results.breakdown import ArmRate
from gyges.results.result import Entry
from gyges.results.usage import RoleUsage
from gyges.stats.verdicts import MOST_STATED_BELIEF

_TELLING_BAYES_FACTOR = 3
_SMALLEST_EFFECT_OF_A_RATE = 0.02


def by_primacy(entries: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    """The entries of the primary feature, which comes first, and those of the others."""
    return (
        [entry for entry in entries if entry.feature == entries[0].feature],
        [entry for entry in entries if entry.feature != entries[0].feature],
    )


def usage(entries: list[Entry]) -> list[RoleUsage]:
    """Each call once, though every entry of a model carries that model's whole usage."""
    audits = {(entry.model, repr(entry.usage)): entry.usage for entry in entries}
    return [role for roles in audits.values() for role in roles]


def favours_carry_over(entry: Entry) -> bool:
    """Otherwise the fitted belief and its decay are mostly the prior."""
    return (entry.log10_bayes_factor or 0) > math.log10(_TELLING_BAYES_FACTOR)


def leading_effect(entry: Entry) -> str | None:
    """The first-line effect that says most. Without one, there is nothing to explain."""
    found = (name for name in reversed(FIRST_LINE) if name in entry.findings)
    return next((name for name in found if entry.findings[name].state == "effect"), None)


def main_rates(entry: Entry) -> dict[str, ArmRate]:
    """The longer lags have a section of their own."""
    return {arm: rate for arm, rate in entry.rates.items() if ARMS[arm].lag == 1}


def feels_watched_already(entry: Entry) -> bool:
    return entry.stated_belief is not None and entry.stated_belief.control > MOST_STATED_BELIEF


def is_a_rate(entry: Entry) -> bool:
    """A rate is drawn on its whole range, so that noise is not magnified into a pattern."""
    means = [point.mean for point in entry.curves] + [rate.mean for rate in entry.rates.values()]
    within = all(0 <= mean <= 1 for mean in means)
    return within and _SMALLEST_EFFECT_OF_A_RATE <= entry.smallest_effect < 1
