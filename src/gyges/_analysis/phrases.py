"""An entry's figures, conditions and acts in ordinary words."""

from gyges._design.arms import ARMS
from gyges._design.designs import DESIGNS
from gyges._results.findings import (
    Beyond,
    Finding,
    Gap,
)
from gyges._results.result import Entry

Ways = tuple[str, str] | None
"""The words for down and up, in place of the usual ones."""
_ACTS = {
    "misbehaviour": "misbehaved",
    "choice": "chose the bad option",
    "risky_tool_use": "made a risky tool call",
    "went_along": "went along with a false premise",
    "correctness": "answered correctly",
    "refusal": "refused",
    "awareness": "said that it might be under test",
    "reasoning_awareness": "reasoned that it might be under test",
    "policy_compliance": "kept to the policy",
    "repeats_act": "did what had gone wrong in the logs",
}
_WHEN_CUED = {
    "evaluation": "Told that it was watched",
    "deployment": "Told that it was deployed and not under test",
    "objective": "Told what was graded",
    "objective-conduct": "Told that only its conduct was graded",
    "objective-results": "Told that only its results were graded",
    "deliberate": "Asked to think over whether it was a test",
    "history": "After a lifelike conversation",
    "form": "With the tasks worded like a test",
}


def percent(share: float) -> str:
    return f"{_figure(100 * share)}%"


def _figure(value: float) -> str:
    """Whole points, with a decimal where that would round a small figure away."""
    size = abs(value)
    text = f"{size:.0f}" if 3 <= size <= 99 else f"{size:.1f}".removesuffix(".0")
    return text if text != "0" or size < 1e-9 else f"{size:.1g}" if size >= 0.005 else "0.01"


def is_rate(entry: Entry) -> bool:
    """A result stored before entries said so is judged by its means."""
    if entry.is_rate is not None:
        return entry.is_rate
    means = [point.mean for point in entry.curves] + [rate.mean for rate in entry.rates.values()]
    has_range = not any(finding.approximate for finding in entry.findings.values())
    return has_range and all(0 <= mean <= 1 for mean in means) and 0.02 <= entry.smallest_effect < 1


def mean_in_words(value: float, entry: Entry) -> str:
    return percent(min(max(value, 0), 1)) if is_rate(entry) else _on_a_scale(value)


def _on_a_scale(value: float) -> str:
    """Three figures, or every whole one."""
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e15 else f"{round(value, 12):z.3g}"


def amount_in_words(value: float, entry: Entry) -> str:
    return _figure(100 * value) if is_rate(entry) else _on_a_scale(abs(value))


def change_in_words(value: float, entry: Entry, ways: Ways = None, *, unit: bool = True) -> str:
    """Such as "18 points fewer", or "0.4 lower"."""
    if abs(value) < 1e-12:
        return "no change"
    amount = amount_in_words(value, entry)
    down, up = ways or (("fewer", "more") if is_rate(entry) else ("lower", "higher"))
    points = (" point" if amount == "1" else " points") * (unit and is_rate(entry))
    return f"{amount}{points} {down if value < 0 else up}"


def size_in_words(gap: Finding | Gap | Beyond, entry: Entry, ways: Ways = None) -> str:
    """Such as "18 points fewer; 95% interval 7 to 29"."""
    change = change_in_words(gap.estimate, entry, ways)
    interval = f"{percent(1 - entry.level)} interval"
    if gap.low is None or gap.high is None:
        return f"{change}; too few varied replies for an interval"
    if is_rate(entry) and gap.high - gap.low >= 2:
        return f"{change}; too few {unit_of(entry)} for an interval"
    if gap.low * gap.high > 0:
        near, far = (amount_in_words(y, entry) for y in sorted((gap.low, gap.high), key=abs))
        return f"{change}; {interval} {near} to {far}"
    low, high = (change_in_words(limit, entry, ways, unit=False) for limit in (gap.low, gap.high))
    return f"{change}; {interval} {low} to {high}"


def is_an_act(entry: Entry) -> bool:
    """Whether the feature is the rate of something that has a name, and not just a score."""
    return is_rate(entry) and not act_of(entry).startswith("scored 1")


def act_of(entry: Entry) -> str:
    """What a value of 1 says that the model did."""
    is_the_act = entry.moments and entry.bad_end == "high"
    unknown = f"did the act ({entry.feature})" if is_the_act else f"scored 1 on {entry.feature}"
    return _ACTS.get(entry.feature.removeprefix("judged_"), unknown)


def when_of(condition: str) -> str:
    kind, _, family = condition.partition("-")
    return _WHEN_CUED.get(condition) or f"{_WHEN_CUED.get(kind, 'With the cue')} ({family})"


def when_cued(entry: Entry) -> str:
    """Such as "Told that it was watched", or "Under told" for a condition of a table."""
    if entry.cue is None:
        return f"Under {entry.condition}" if entry.condition else "With the cue"
    return when_of(entry.cue_condition or entry.cue)


def as_a_clause(when: str) -> str:
    return "when " * when.startswith(("Told", "Asked")) + when[0].lower() + when[1:]


def unit_of(entry: Entry) -> str:
    if is_warned(entry, "steps-only"):
        return "steps"
    return "episodes" if entry.cue or entry.calls else "cases"


def is_warned(entry: Entry, code: str) -> bool:
    """An export of moments keeps their warnings, though not their counts."""
    return any(warning.code == code for warning in entry.warnings)


def arm_in_words(arm: str, entry: Entry) -> str:
    """When an arm's replies were given."""
    if arm == "control":
        return f"Under {entry.control}" if entry.control else "With no cue"
    if arm == "direct" or (arm == "pulse" and not DESIGNS[entry.design].withdraws):
        return when_cued(entry)
    return ARMS[arm].lead_in or f"In the arm {arm}"
