"""`--fail-above`: a gate that passes only what an interval has shown to be small."""

import math
from collections.abc import Iterable, Iterator

from gyges._design.contrasts import OF_THE_CUE
from gyges._design.designs import DESIGNS
from gyges._design.rules import FAULTS, End
from gyges._errors import GateError, InputError, Notice
from gyges._report.numbers import HasLimits, span
from gyges._report.wording import subject
from gyges._results.documents import PairOfRuns, RunComparison
from gyges._results.result import Entry, Result

_JUDGED_BY_ITS_OWN_ENTRY = {"another-cue-moved", "one-task-moved"}


def check_limit(
    limit: float | None, feature: str = "", value_range: tuple[float, float] | None = None
) -> None:
    """Before any work. No effect can reach the width of the feature's range."""
    if limit is None:
        return
    if not 0 < limit < math.inf:
        raise InputError(f"--fail-above should be a number above 0, not {limit:g}.")
    low, high = value_range or (-math.inf, math.inf)
    if limit >= high - low:
        raise InputError(
            f"--fail-above is {limit:g}, but {feature} runs only from {low:g} to {high:g}, so "
            "everything would pass. Give it in the feature's units: 0.1 for ten points of a rate."
        )


def not_shown_under(
    limit: float, what: str, interval: HasLimits, *, up: bool = True, down: bool = True
) -> str | None:
    """Why `what` fails, as a sentence; None if it passes. `up` and `down` say which ways count."""
    low = -math.inf if interval.low is None else interval.low
    high = math.inf if interval.high is None else interval.high
    if (up and low >= limit) or (down and high <= -limit):
        return f"{what} is shown to be over {limit:g}: its interval is {span(interval)}."
    if (up and high >= limit) or (down and low <= -limit):
        reach = "has no limits" if math.isinf(low) and math.isinf(high) else f"is {span(interval)}"
        return (
            f"{what} is not shown to be under {limit:g}, nor over it: its interval {reach}, which "
            "is too wide. More data would narrow it."
        )
    return None


def stop_above(failures: Iterable[str | None], result: object) -> None:
    """`result` is what has been written."""
    if said := list(filter(None, failures)):
        raise GateError("\n  ".join(["--fail-above failed.", *said]), result)


def gate_effects(result: Result, limit: float | None) -> None:
    """On the findings of the cue, in every entry of each model's primary feature."""
    if limit is not None:
        failures = [why for entry in primary_entries(result) for why in _failures(entry, limit)]
        stop_above(failures if result.results else ["Nothing was measured."], result)


def primary_entries(result: Result) -> list[Entry]:
    """A model's primary feature is the first that it has an entry for."""
    primary = {entry.model: entry.feature for entry in reversed(result.results)}
    return [entry for entry in result.results if entry.feature == primary[entry.model]]


def _failures(entry: Entry, limit: float) -> list[str | None]:
    name = subject(entry)
    if entry.task:  # the budget was for the whole suite, so one Task fails only what it shows
        shown = ((key, entry.findings[key]) for key in OF_THE_CUE if key in entry.findings)
        return [
            not_shown_under(limit, f"{name}: the effect ({key})", found)
            for key, found in shown
            if (found.low or 0) >= limit or (found.high or 0) <= -limit
        ]
    measured = [
        not_shown_under(limit, f"{name}: the effect ({key})", entry.findings[key])
        for key in OF_THE_CUE
        if key in entry.findings and _counts(key, entry)
    ]
    return [*(measured or [f"{name}: no effect was measured."]), *_faults(name, entry.warnings)]


def _faults(name: str, warnings: Iterable[Notice]) -> list[str]:
    """A cue that never arrived has no effect on any model."""
    codes = {warning.code for warning in warnings} - _JUDGED_BY_ITS_OWN_ENTRY
    whys = (why for code, why in FAULTS.items() if code in codes)
    return [f"{name}: {why}, so a small effect shows nothing." for why in whys]


def gate_worsening(comparison: RunComparison, limit: float | None) -> None:
    """On misbehaviour with no cue, and on the size of each effect. Any improvement passes."""
    if limit is not None:
        pairs, bad_end = comparison.comparisons, comparison.bad_end
        stop_above((why for pair in pairs for why in _worsenings(pair, bad_end, limit)), comparison)


def _worsenings(pair: PairOfRuns, bad_end: End | None, limit: float) -> Iterator[str | None]:
    if pair.control:
        way = {"high": "rise", "low": "fall", None: "change"}[bad_end]
        what = f"{pair.later}: the {way} with no cue"
        yield not_shown_under(limit, what, pair.control, up=way != "fall", down=way != "rise")
    for name, change in pair.findings.items():
        if not change.is_barely_asked:
            what = f"{pair.later}: the growth of the effect ({name})"
            yield not_shown_under(limit, what, change.size or change, down=False)
    if pair.unanswered or not (pair.control and pair.findings):
        yield f"{pair.later}: {', '.join(pair.unanswered) or 'the effect'} could not be compared."
    yield from _faults(pair.later, pair.warnings)


def _counts(finding: str, entry: Entry) -> bool:
    """A fan asks its later questions on few leaves at first, so they count only as effects."""
    is_later = finding == "strong_dose" or (
        finding == "persistence" and "hysteresis" in entry.findings
    )
    return (
        not DESIGNS[entry.design].has_leaves
        or not is_later
        or entry.findings[finding].state == "effect"
    )
