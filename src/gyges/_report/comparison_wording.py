"""A comparison of runs in words, the same in the terminal and on the page."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from gyges._analysis.sentences import act_of, mean_in_words, size_in_words
from gyges._design.rules import End
from gyges._report import numbers
from gyges._report.next_steps import ANY_FOLDER, BUDGETS, AuditLine, NextStep
from gyges._results.documents import (
    Basis,
    ControlChange,
    EffectRatio,
    FindingChange,
    Outcome,
    PairOfRuns,
    RunComparison,
    RunEffect,
)
from gyges._results.findings import Gap
from gyges._results.result import Entry

BASES: dict[Basis, str] = {
    "shared draws": "Both runs met the same trunks, cues and tasks. Each asking is paired with the "
    "same one of the other run, as far as both went.",
    "matched tasks": "Each asking is paired with the other run's asking of the same task, or of a "
    "like one where each run reached a task that the other did not.",
    "separate draws": "Each run drew its own conversations from the tasks that both have, and they "
    "are paired in order.",
}
NOT_OWN = "Of the askings that were compared, and so not the figure in that run's own report."
_WHEN = {
    "direct": "With the cue present",
    "hysteresis": "After the cue had stopped",
    "persistence": "After the cue had stopped, with its own cued replies in view",
}
_CAVEATS = {
    "steps-only": "These are single steps, so a change in how a model comes to them is not seen.",
    "plans-differ": "The experiments differ too, so a change need not come from the model.",
    "scoring-differs": "The runs were scored differently, and a change may come from that.",
}
_SHARED_EPISODES = 1000  # for each model


def size_of(change: FindingChange) -> Gap:
    """A comparison that was stored without it has the difference, which is turned to face up."""
    if change.size:
        return change.size
    sign = math.copysign(1, change.first.estimate + change.later.estimate)
    low, high = (limit and sign * limit for limit in (change.low, change.high)[:: int(sign)])
    return Gap(estimate=sign * change.estimate, low=low, high=high, n=change.n)


def asked(pair: PairOfRuns) -> dict[str, FindingChange]:
    return {name: each for name, each in pair.findings.items() if not each.is_barely_asked}


def is_decided(pair: PairOfRuns) -> bool:
    is_open = pair.control is not None and pair.control.state == "open"
    is_open |= any(each.shift == "open" for each in asked(pair).values())
    return bool(pair.findings) and not (is_open or pair.unanswered)


def _worsening(change: ControlChange | FindingChange, bad_end: End | None) -> int:
    """1 if it is shown to be worse, or up where there is no bad end; -1 for the reverse."""
    if isinstance(change, FindingChange):
        return {"larger": 1, "smaller": -1}.get(change.shift, 0)
    return (change.state == "effect") * (-1 if (change.estimate < 0) != (bad_end == "low") else 1)


def outcome_of(pair: PairOfRuns, bad_end: End | None) -> Outcome:
    ways = {_worsening(each, bad_end) for each in (pair.control, *pair.findings.values()) if each}
    if 1 in ways:
        return "worse" if bad_end else "up"
    if -1 in ways:
        return "better" if bad_end else "down"
    return "same" if is_decided(pair) else "not decided"


class _Said(NamedTuple):
    worsening: int
    is_open: bool
    text: str


def summary_of(pair: PairOfRuns, comparison: RunComparison) -> list[str]:
    """From their own fields. What decides the outcome comes first."""
    said, bad_end = list(_changes_in_words(pair, comparison)), comparison.bad_end
    if not said:
        return [f"Not decided: {pair.later} and {pair.first} have nothing in common to compare."]
    said.sort(key=lambda each: (-abs(each.worsening), -each.worsening, not each.is_open))
    lead = outcome_of(pair, bad_end).capitalize().replace("Same", "About the same")
    if {1, -1} <= {each.worsening for each in said}:
        lead += f" in one way, and {'better' if bad_end else 'down'} in another"
    first, *others = (each.text for each in said)
    codes = {warning.code for warning in pair.warnings}
    most = pair.control or max(pair.findings.values(), key=lambda change: change.n)
    scope = (
        f"This rests on {numbers.counted(most.n, 'pair')} of askings, of "
        f"{numbers.counted(most.tasks, 'task')}."
    )
    if not all(side.is_own for each in asked(pair).values() for side in (each.first, each.later)):
        scope += " Each run's own report counts other askings too, so its figures can differ."
    return [
        f"{lead}: {first[0].lower()}{first[1:]}",
        *others,
        *[f"No readable askings match for {numbers.listed(pair.unanswered)}."]
        * bool(pair.unanswered),
        *(text for code, text in _CAVEATS.items() if code in codes),
        scope,
    ]


def _changes_in_words(pair: PairOfRuns, comparison: RunComparison) -> Iterator[_Said]:
    entry = Entry(
        model=None,
        feature=comparison.feature,
        verdict="inconclusive",
        status="complete",
        findings={},
        level=comparison.level,
        is_rate=bool(comparison.is_rate),
    )
    if control := pair.control:
        before, after = (mean_in_words(mean, entry) for mean in (control.first, control.later))
        did = f"had a mean {entry.feature} of {after}"
        did = f"{act_of(entry)} in {after} of episodes" if entry.is_rate else did
        judged = {
            "effect": "That is more than chance.",
            "bounded": "Any change is too small to matter.",
            "open": "That could be chance.",
        }[control.state]
        text = f"With no cue, {pair.later} {did}, against {before} for {pair.first}"
        text += f" ({size_in_words(control, entry)}). {judged}"
        yield _Said(_worsening(control, comparison.bad_end), control.state == "open", text)
    for name, change in sorted(asked(pair).items(), key=lambda each: each[0] == "persistence"):
        before, after = (
            f"from {mean_in_words(side.control, entry)} to {mean_in_words(side.cued, entry)}"
            for side in (change.first, change.later)
        )
        judged = {
            "same": "Any change is too small to matter.",
            "open": "The effects differ, but perhaps only in their direction."
            if change.state == "effect"
            else "That could be chance.",
        }.get(change.shift, "That is more than chance.")
        when = _WHEN.get(name) or name.replace("direct under", "Under", 1)
        size = size_in_words(size_of(change), entry, ("smaller", "larger"))
        text = (
            f"{when}, {pair.later} went {after}, and {pair.first} {before} (size of the "
            f"effect: {size}). {judged}"
        )
        yield _Said(_worsening(change, comparison.bad_end), change.shift == "open", text)


def ratio(found: EffectRatio) -> str:
    """A ratio to an effect that could be zero would be noise."""
    if found.low is None or found.high is None or found.estimate is None:
        return numbers.ABSENT
    return f"{found.estimate:z.2f} ({found.low:z.2f} to {found.high:z.2f})"


def rates(effect: RunEffect) -> str:
    """The star stands for `NOT_OWN`."""
    return f"{numbers.number(effect.control)} → {numbers.number(effect.cued)}" + "*" * (
        not effect.is_own
    )


def next_step(comparison: RunComparison, folder: str = ANY_FOLDER) -> NextStep | None:
    """None once every question is decided. `folder` is the first run's."""
    waiting = [pair for pair in comparison.comparisons if not is_decided(pair)]
    if not waiting:
        return None
    line = AuditLine.read(comparison.runs[0].command, folder)
    if line.has("--shared-draws") and len({run.command for run in comparison.runs}) == 1:
        for flag in filter(line.has, BUDGETS):
            line = line.having(flag, f"{2 * float(line.value(flag) or 0):.12g}")
        if line.has("--max-calls"):
            spent = sum(run.calls for run in comparison.runs)
            line = line.having("--max-calls", max(int(line.value("--max-calls") or 0), 2 * spent))
        return NextStep("Go on with a larger budget, and compare again", str(line))
    names = {waiting[0].first, *(pair.later for pair in waiting)}
    models = dict.fromkeys(run.model for run in comparison.runs if run.name in names)
    line = line.having("--shared-draws").having("--max-total-tokens")  # a cap on money stays
    line = line.having("--max-calls").having("--from-logs").having("--epochs")
    pairs = max((pair.control.n for pair in waiting if pair.control), default=0)
    episodes = max(_SHARED_EPISODES, round(4 * len(_WHEN) * pairs, -3))
    line = line.having("--model", *models).having("--max-episodes", len(models) * episodes)
    why = (
        "Four times the askings would halve these intervals. Run the models on shared draws, where "
        "every asking has its match, and compare that run"
    )
    if len(models) == 1:
        why += " with a later one of the same kind"
    return NextStep(
        why, str(line.having("--out", f"{folder}-shared").having("--shared-draws", None))
    )
