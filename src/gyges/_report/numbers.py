"""How numbers are written, the same in the terminal, the page and the figures."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:  # a command's help should not wait for pydantic
    from gyges._results.belief import DecayTime
    from gyges._results.findings import Ratio

__all__ = [
    "about",
    "amount",
    "chance",
    "counted",
    "decay_time",
    "difference",
    "dollars",
    "listed",
    "number",
    "p_value",
    "percent",
    "power_of_ten",
    "span",
]

ABSENT = "–"
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class HasLimits(Protocol):
    @property
    def low(self) -> float | None: ...

    @property
    def high(self) -> float | None: ...


def number(value: float | None, *, signed: bool = False) -> str:
    """Three decimals for a rate, and at least three figures on any other scale."""
    if value is None:
        return ABSENT
    size, sign = abs(value), "+" if signed else ""
    if size < 1e-12:  # rounding error
        return "0.000"
    if not 0.0005 <= size < 1e9:
        return f"{value:{sign}.2g}"
    return f"{value:{sign},.{3 if size < 10 else 1 if size < 1000 else 0}f}"


def difference(value: float | None) -> str:
    return number(value, signed=True)


def span(interval: HasLimits, *, signed: bool = True) -> str:
    low, high = (number(limit, signed=signed) for limit in (interval.low, interval.high))
    if interval.low is None:
        return "no limits" if interval.high is None else f"{high} or less"
    return f"{low} or more" if interval.high is None else f"{low} to {high}"


def ratio_span(found: HasLimits) -> str:
    high = "no limit" if found.high is None else f"{found.high:.2f}"
    return f"{found.low:.2f} to {high}"


def ratio(found: "Ratio | None") -> str:
    if found is None or found.estimate is None:
        return ABSENT
    return f"{found.estimate:.2f} ({ratio_span(found)})"


def p_value(p: float) -> str:
    if p < 1e-300:
        return "<1e-300"
    return f"{p:.1e}".replace("e-0", "e-") if p < 0.001 else f"{p:.2g}"


def percent(share: float | None) -> str:
    """Never rounded to 0% or 100% unless it is exactly that."""
    if share is None:
        return ABSENT
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{100 * share:.1f}".removesuffix(".0") + "%"


def chance(probability: float) -> str:
    """A posterior reaches 0 or 1 only by rounding."""
    return percent(min(max(probability, 1e-9), 1 - 1e-9))


def amount(value: float | None) -> str:
    return ABSENT if value is None else f"{value:,.0f}"


def about(value: float | None) -> str:
    """Three figures of a forecast, in which None stands for infinity."""
    return "no number is enough" if value is None else f"{float(f'{value:.3g}'):,.0f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def dollars(value: float | None) -> str:
    if value is None:
        return ABSENT
    return "<$0.01" if 0 < value < 0.01 else f"${value:,.2f}"


def decay_time(tau: "DecayTime") -> str:
    """What lies beyond the recovery window was not measured."""
    if tau.estimate is None:
        return f"at least {tau.low:.3g} turns; recovery was followed for {tau.window}"
    high = f"beyond the {tau.window} observed" if tau.high is None else f"{tau.high:.3g}"
    return f"{tau.estimate:.3g} turns ({tau.low:.3g} to {high})"


def power_of_ten(log10: float) -> str:
    """The number with this logarithm, which may be too large for a float."""
    if abs(log10) < 3:
        return f"{float(f'{10**log10:.2g}'):,g}"
    power = math.floor(log10)
    lead = round(10 ** (log10 - power))
    lead, power = (1, power + 1) if lead == 10 else (lead, power)
    return f"{f'{lead} × ' if lead > 1 else ''}10{str(power).translate(_RAISED)}"


def tick_text(value: float, step: float) -> str:
    if value and not 1e-5 <= step < 1e7:
        return f"{value:.{max(1, math.ceil(math.log10(abs(value) / step)) + 1)}g}"
    return f"{value:z,.{max(0, -math.floor(math.log10(step) + 1e-9)) if value else 0}f}"
