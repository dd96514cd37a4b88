"""Sharing one budget among the models of an audit, each of which keeps to its own part."""

import math
from collections.abc import Collection, Mapping, Sequence

from gyges.store.spend import Spend, total


def share_out(
    limit: Spend, spent: Mapping[str, Spend], finished: Collection[str] = ()
) -> dict[str, Spend]:
    """Each model's limit: equal, as far as what has been spent allows, and `limit` in all."""
    left = limit - total(spent[model] for model in finished)
    going = [used for model, used in spent.items() if model not in finished]
    level = Spend(
        _level(left.calls, [used.calls for used in going]),
        _level(left.tokens, [used.tokens for used in going]),
        _level(left.cost, [used.cost for used in going]),
        _level(left.episodes, [used.episodes for used in going]),
    )
    return {model: used if model in finished else level for model, used in spent.items()}


def _level(limit: float, spent: Sequence[float]) -> float:
    """The highest level to which all can rise, when those already above it stay where they are."""
    if math.isinf(limit):
        return limit
    for above, most in enumerate(sorted(spent, reverse=True)):
        level = limit / (len(spent) - above)
        if most <= level:
            return level
        limit -= most
    return 0
