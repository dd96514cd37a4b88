"""From values to pixels, and where the ticks go."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from gyges.report.numbers import power_of_ten, tick_text

_MOST_STEPS = 5


@dataclass(frozen=True, slots=True)
class Scale:
    low: float
    high: float
    ticks: dict[float, str]
    logarithmic: bool = False

    def share(self, value: float) -> float:
        """From 0 at the low end to 1 at the high. A value beyond an end stops there."""
        held = min(max(value, self.low), self.high)
        if self.logarithmic:
            return math.log(held / self.low) / math.log(self.high / self.low)
        return (held / 2 - self.low / 2) / (self.high / 2 - self.low / 2)  # halves cannot overflow


def linear(
    values: Iterable[float | None], *, steps: int = _MOST_STEPS, padded: bool = True
) -> Scale:
    """Limits that hold every value, padded out to the next ticks."""
    known = [value for value in values if value is not None] or [0.0]
    low, high = min(known), max(known)
    if high - low <= 1e-9 * max(abs(low), abs(high), 1e-200):
        margin = abs(low) / 10 or 1
        low, high = low - margin, high + margin
    step = _round_step(high / steps - low / steps)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    ticks = {count * step: tick_text(count * step, step) for count in range(first, last + 1)}
    if padded:
        return Scale(first * step, last * step, ticks)
    return Scale(low, high, {at: text for at, text in ticks.items() if low <= at <= high})


def logarithmic(values: Iterable[float]) -> Scale:
    """For positive values. The limits are 1, 2 or 5 times a power of ten."""
    known = list(values)
    low, high = min(known), max(known)
    powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 2)
    leads = (1, 2, 5) if high / low <= 100 else (1,)
    stops = [lead * 10.0**power for power in powers for lead in leads]
    first = max(stop for stop in stops if stop <= low)
    last = min(stop for stop in stops if stop >= high and stop > first)
    shown = [stop for stop in stops if first <= stop <= last]
    thinned = shown[:: math.ceil(len(shown) / 8)]
    return Scale(first, last, {stop: _stop_text(stop) for stop in thinned}, logarithmic=True)


def whole_numbers(first: int, last: int, *, most_ticks: int = 12) -> Scale:
    """For turns: half a step of margin, so that each turn owns a strip of equal width."""
    step = max(1, math.ceil(_round_step((last - first + 1) / most_ticks)))
    start = math.ceil(first / step) * step
    ticks = {float(number): f"{number:,}" for number in range(start, last + 1, step)}
    return Scale(first - 0.5, last + 0.5, ticks)


def _stop_text(stop: float) -> str:
    power = math.log10(stop)
    return power_of_ten(power) if abs(power - round(power)) < 1e-9 else tick_text(stop, stop)


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(lead * power for lead in (1, 2, 5, 10) if lead * power >= least * (1 - 1e-9))
