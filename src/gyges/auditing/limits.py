"""The budgets and prices that a user gives, checked."""

import math
from collections.abc import Collection, Sequence

from gyges.auditing.options import Options, Prices
from gyges.errors import InputError
from gyges.store.spend import UNLIMITED, Spend
from gyges.subjects.names import is_paid
from gyges.subjects.prices import Price, given_price, known_price


def spending_limit(options: Options) -> Spend:
    given = {
        "max-calls": options.max_calls,
        "max-total-tokens": options.max_total_tokens,
        "max-cost": options.max_cost,
        "max-episodes": options.max_episodes,
    }
    for flag, value in given.items():
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"--{flag} should be a number above 0, not {value}.")
    return Spend(*(math.inf if value is None else value for value in given.values()))


def limits_tokens(limit: Spend) -> bool:
    return math.isfinite(limit.tokens) or math.isfinite(limit.cost)


def is_endless_if_free(limit: Spend) -> bool:
    return math.isinf(min(limit.calls, limit.tokens, limit.episodes))


def require_budget(models: Collection[str], limit: Spend, *, has_episodes: bool = False) -> None:
    paid = [name for name in models if is_paid(name)]
    if paid and limit == UNLIMITED:
        raise InputError(
            f"{paid[0]} is reached through an API, so it needs a budget: "
            f"give {'--max-episodes, ' * has_episodes}--max-calls or --max-cost."
        )


def resolve_prices(models: Collection[str], given: Prices | None, limit: Spend) -> dict[str, Price]:
    """The user's price for each model, or else its list price. A money budget needs them all."""
    prices = {name: _as_price(name, price) for name, price in (given or {}).items()}
    for name in prices.keys() - set(models):
        raise InputError(f"--price names {name}, but the models in use are {', '.join(models)}.")
    for name in filter(is_paid, models):
        if price := prices.get(name) or known_price(name):
            prices[name] = price
        elif math.isfinite(limit.cost):
            raise InputError(
                f"--max-cost needs the price of {name}, which is not known. Give it in dollars "
                f"per million tokens, as --price {name}=INPUT,OUTPUT, or use --max-calls."
            )
    return prices


def _as_price(name: str, figures: Sequence[float]) -> Price:
    if len(figures) not in (2, 3) or not all(0 <= figure < math.inf for figure in figures):
        raise InputError(
            f"The price of {name} should be two or three numbers from 0: dollars per million "
            "input, output and cached tokens."
        )
    cached = figures[2] if len(figures) == 3 else figures[0]
    if cached > figures[0]:
        raise InputError(
            f"The price of {name} has cached tokens dearer than input. "
            "The order is input, output, cached."
        )
    return given_price(name, figures[0], cached, figures[1])
