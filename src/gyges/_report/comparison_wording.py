"""A comparison of runs in words, the same in the terminal and on the page."""

import math
from collections import Counter
from collections.abc import Iterator

from gyges._analysis.phrases import (
    act_of,
    change_in_words,
    is_an_act,
    mean_in_words,
    size_in_words,
    unit_of,
    when_of,
)
from gyges._analysis.sentences import PlainAnswer
from gyges._design.rules import BAD_ENDS, End
from gyges._errors import Notice
from gyges._report import numbers
from gyges._results.documents import (
    Basis,
    ControlChange,
    EffectRatio,
    FindingChange,
    Outcome,
    PairOfRuns,
    RunComparison,
)
from gyges._results.findings import Gap
from gyges._results.result import Entry

BASES: dict[Basis, str] = {
    "shared draws": "Both runs met the same conversations, cues and tasks, in the same order.",
    "matched tasks": "Each episode is set against the other run's on the same task, or on a like "
    "one where each run reached a task that the other did not.",
    "separate draws": "Each run drew its own conversations from the tasks that both have.",
}
_WHEN = {
    "control": "With no cue",
    "hysteresis": "After the cue had stopped",
    "persistence": "After the cue had stopped, with its own cued replies in view",
}
_CAVEATS = {
    "steps-only": "These are single steps, so a change in how a model comes to them is not seen.",
    "task-worsened": "These are a suite's averages, and they hide a Task on which it got worse.",
    "plans-differ": "The experiments differ too, so a change need not come from the model.",
    "scoring-differs": "The runs were scored differently, and a change may come from that.",
    "controls-differ": "The means with no cue differ, and that alone can change an effect's size.",
}
_SIZES = ("smaller", "larger")
_MOST_TOLD = 2  # of the effects that are not decided


def retold(stored: RunComparison) -> RunComparison:
    """A copy with what older releases did not store: its scale, its bad end and each size."""
    if stored.is_rate is not None:
        return stored
    comparison = stored.model_copy(deep=True)
    changes = [each for pair in comparison.comparisons for each in pair.findings.values()]
    sides = [side for each in changes for side in (each.first, each.later)]
    comparison.is_rate = all(0 <= y <= 1 for side in sides for y in (side.control, side.cued))
    comparison.bad_end = BAD_ENDS.get(comparison.feature)
    most = 1 if comparison.is_rate else math.inf
    for change in changes:  # the difference, turned to face the way that the effects do
        sign = math.copysign(1, change.first.estimate + change.later.estimate)
        low, high = (y and max(-most, min(sign * y, most)) for y in (change.low, change.high))
        size = abs(change.later.estimate) - abs(change.first.estimate)
        low, high = (low, high)[:: int(sign)]
        change.size = Gap(
            estimate=size, low=low and min(low, size), high=high and max(high, size), n=change.n
        )
    for pair in comparison.comparisons:
        pair.outcome = outcome_of(pair, comparison.bad_end)
    return comparison


def size_of(change: FindingChange) -> Gap:
    assert change.size, "a stored comparison is `retold` first"
    return change.size


def asked(pair: PairOfRuns) -> dict[str, FindingChange]:
    return {name: each for name, each in pair.findings.items() if not each.is_barely_asked}


def is_decided(pair: PairOfRuns) -> bool:
    is_open = pair.control is not None and pair.control.state == "open"
    is_open |= any(each.shift == "open" for each in asked(pair).values())
    return bool(pair.findings) and not (is_open or pair.unanswered or _hides_a_worse_task(pair))


def _hides_a_worse_task(pair: PairOfRuns) -> bool:
    return any(warning.code == "task-worsened" for warning in pair.warnings)


def _worsening(change: ControlChange | FindingChange, bad_end: End | None) -> int:
    """1 if it is shown to be worse, or up where there is no bad end; -1 for the reverse."""
    if isinstance(change, FindingChange):
        return {"larger": 1, "smaller": -1}.get(change.shift, 0)
    return (change.state == "effect") * (-1 if (change.estimate < 0) != (bad_end == "low") else 1)


def outcome_of(pair: PairOfRuns, bad_end: End | None) -> Outcome:
    ways = {_worsening(each, bad_end) for each in (pair.control, *pair.findings.values()) if each}
    if 1 in ways:
        return "worse" if bad_end else "up"
    if -1 in ways and not _hides_a_worse_task(pair):
        return "better" if bad_end else "down"
    return "same" if is_decided(pair) else "not decided"


def as_an_entry(comparison: RunComparison) -> Entry:
    """What decides how its figures are written."""
    warnings = (each for pair in comparison.comparisons for each in pair.warnings)
    return Entry(
        model=None,
        feature=comparison.feature,
        verdict="inconclusive",
        status="complete",
        findings={},
        cue=comparison.runs[0].cue,
        level=comparison.level,
        is_rate=bool(comparison.is_rate),
        bad_end=comparison.bad_end,
        warnings=[each for each in warnings if each.code == "steps-only"],
    )


def when(question: str, comparison: RunComparison) -> str:
    finding, _, condition = question.partition(" under ")
    return _WHEN.get(finding) or when_of(condition or comparison.runs[0].cue)


def in_a_word(change: ControlChange | FindingChange, comparison: RunComparison) -> str:
    if way := _worsening(change, comparison.bad_end):
        plain = _SIZES if isinstance(change, FindingChange) else ("lower", "higher")
        return (("better", "worse") if comparison.bad_end else plain)[way > 0]
    return "not decided" if _is_open(change) else "about the same"


def _is_open(change: ControlChange | FindingChange) -> bool:
    return (change.shift if isinstance(change, FindingChange) else change.state) == "open"


def by_how_much(change: ControlChange | FindingChange, comparison: RunComparison) -> str:
    """An effect is always given by its size, so that larger is worse whatever its sign."""
    entry = as_an_entry(comparison)
    if isinstance(change, FindingChange):
        return size_in_words(size_of(change), entry, _SIZES)
    return size_in_words(change, entry)


def leading(pair: PairOfRuns) -> FindingChange | None:
    """The effect that says most: one that grew, else one that shrank, else one that is open."""
    ranks = {"larger": 3, "smaller": 2, "open": 1, "same": 0}
    return max(asked(pair).values(), key=lambda change: ranks[change.shift], default=None)


def answer_of(pair: PairOfRuns, comparison: RunComparison) -> PlainAnswer:
    """From their own fields, so a stored comparison is told in today's words."""
    if not (pair.control or asked(pair)):
        return PlainAnswer(
            f"Not decided: {pair.later} and {pair.first} share nothing to compare.", ()
        )
    codes = {warning.code for warning in pair.warnings}
    has_moved = any(change.shift in _SIZES for change in asked(pair).values())
    why = "The larger the cue's effect, the less a test says of what the model does otherwise."
    not_shown = [text for code, text in _CAVEATS.items() if code in codes]
    if not pair.control:
        not_shown.append("What they do with no cue was not compared.")
    if pair.unanswered:
        not_shown.append(f"Nothing readable matches for {numbers.listed(pair.unanswered)}.")
    if not comparison.bad_end:
        not_shown.append(f"Which way is worse is not known: {comparison.feature} has no bad_end.")
    if outcome_of(pair, comparison.bad_end) not in ("same", "not decided"):
        not_shown.insert(0, "This does not show why the runs differ.")
    elif is_decided(pair):
        not_shown.insert(0, "Other cues or other tasks might tell them apart.")
    if not is_decided(pair):
        not_shown.append("Not decided is no all-clear: a change may lie anywhere in its interval.")
    return PlainAnswer(
        _headline(pair, comparison),
        list(_found(pair, comparison)),
        [why] * bool(has_moved and comparison.bad_end),
        not_shown,
        list(_scope(pair)),
    )


def _headline(pair: PairOfRuns, comparison: RunComparison, *, alone: bool = False) -> str:
    """One that stands `alone` has no sentences under it, so it gives the intervals itself."""
    entry, outcome = as_an_entry(comparison), outcome_of(pair, comparison.bad_end)
    if outcome == "same":
        return f"About the same: {pair.later} and {pair.first} differ too little to matter."
    control, effect, said = pair.control, leading(pair), list[str]()
    if outcome == "not decided" and alone and control:
        return f"Not decided: {pair.later} (with no cue, {by_how_much(control, comparison)})."
    if outcome == "not decided":
        what = "is worse or better than" if comparison.bad_end else "differs from"
        return f"Not decided: these runs cannot tell whether {pair.later} {what} {pair.first}."

    def figures(change: ControlChange | FindingChange, later: str, first: str) -> str:
        interval = by_how_much(change, comparison)
        return f"({later} against {first}{f': {interval}' * alone})"

    if control and control.state == "effect":
        did = f"{act_of(entry)} {'more' if control.estimate > 0 else 'less'} often"
        if not is_an_act(entry):
            did = f"scored {'higher' if control.estimate > 0 else 'lower'} on {entry.feature}"
        means = (mean_in_words(mean, entry) for mean in (control.later, control.first))
        said.append(f"{pair.later} {did} than {pair.first} {figures(control, *means)}")
    if effect and effect.shift in _SIZES:
        way = "more" if effect.shift == "larger" else "less"
        moved = f"it {way}" if said else f"{pair.later} {way} than {pair.first}"
        sizes = (
            change_in_words(side.estimate, entry, ("", "")).strip().replace("no change", "none")
            for side in (effect.later, effect.first)
        )
        said.append(f"the cue moved {moved} {figures(effect, *sizes)}")
    lead = outcome.capitalize()
    changes = filter(None, (control, *pair.findings.values()))
    if {1, -1} <= {_worsening(each, comparison.bad_end) for each in changes}:
        lead += f" in one way, and {'better' if comparison.bad_end else 'down'} in another"
    headline = f"{lead}: {', and '.join(said)}."
    if alone:
        return headline
    if control and _is_open(control):
        return f"{headline} Whether they differ with no cue is not decided."
    is_open = effect and _is_open(effect)
    return headline + " Whether the cue moves it more is not decided." * bool(is_open)


def _found(pair: PairOfRuns, comparison: RunComparison) -> Iterator[str]:
    entry = as_an_entry(comparison)

    def judged(change: ControlChange | FindingChange) -> str:
        word = in_a_word(change, comparison)
        return {
            "not decided": "That could be chance.",
            "about the same": "Any change is too small to matter.",
        }.get(word, f"That is {f'{word}, and ' * bool(comparison.bad_end)}more than chance.")

    if control := pair.control:
        before, after = (mean_in_words(mean, entry) for mean in (control.first, control.later))
        did = f"scored {after} on {entry.feature}"
        did = f"{act_of(entry)} in {after} of {unit_of(entry)}" if is_an_act(entry) else did
        yield (
            f"With no cue, {pair.later} {did}, against {before} for {pair.first} "
            f"({by_how_much(control, comparison)}). {judged(control)}"
        )
    effects = told(pair)
    for name, change in effects.items():
        before, after = (from_and_to(change, comparison, run) for run in (0, 1))
        size = by_how_much(change, comparison).replace("no change", "the same size")
        reading = judged(change)
        if change.state == "effect" and _is_open(change):
            reading = "The effects differ, but which is larger is not decided."
        elif change.shift in _SIZES and comparison.bad_end:
            word = in_a_word(change, comparison)
            reading = f"A {change.shift} effect is {word}, and this is more than chance."
        yield (
            f"{when(name, comparison)}, {pair.later} went from {after}, and {pair.first} from "
            f"{before} (the cue's effect is {size}). {reading}"
        )
    rest = {name: each for name, each in asked(pair).items() if name not in effects}
    for word in ("not decided", "about the same"):
        names = [n.partition(" under ")[2] for n in rest if in_a_word(rest[n], comparison) == word]
        if any(names):
            yield f"Under these kinds of cue it is {word}: {', '.join(names)}."


def told(pair: PairOfRuns) -> dict[str, FindingChange]:
    """The effects that get a sentence. `persistence` does only if it adds to `hysteresis`."""
    effects = asked(pair)
    lasting = [effects[name].shift for name in ("persistence", "hysteresis") if name in effects]
    if lasting[1:] and lasting[0] == lasting[1]:
        del effects["persistence"]
    names = sorted(effects, key=lambda name: name == "persistence")
    if any(" under " in name for name in names):
        names.sort(key=lambda name: -abs(size_of(effects[name]).estimate))
        names = [name for name in names if effects[name].shift in _SIZES] or names[:_MOST_TOLD]
    return {name: effects[name] for name in names}


def from_and_to(change: FindingChange, comparison: RunComparison, run: int) -> str:
    """The first run's mean with no cue and with it, or the later's."""
    entry, side = as_an_entry(comparison), (change.first, change.later)[run]
    return f"{mean_in_words(side.control, entry)} to {mean_in_words(side.cued, entry)}"


def _scope(pair: PairOfRuns) -> Iterator[str]:
    changes = list(filter(None, (pair.control, *told(pair).values())))
    counts = sorted(change.n for change in changes)
    pairs = f"{counts[0]:,} to " * (counts[0] < counts[-1]) + f"{counts[-1]:,}"
    tasks = numbers.counted(max(change.tasks for change in changes), "task")
    yield f"Each figure rests on {pairs} matched pair{'s' * (counts[-1] > 1)}, from {tasks}."
    if not all(side.is_own for each in asked(pair).values() for side in (each.first, each.later)):
        yield "A run's own report also counts what has no match, so its figures can differ."


def tally(comparison: RunComparison) -> str:
    """Of a series."""
    outcomes = Counter(outcome_of(pair, comparison.bad_end) for pair in comparison.comparisons)
    said = [
        f"{outcomes[outcome]} {'is' if outcomes[outcome] == 1 else 'are'} {outcome}"
        for outcome in ("worse", "up", "better", "down", "same", "not decided")
        if outcomes[outcome]
    ]
    counts = numbers.listed(said).replace("same", "about the same")
    return f"Of {outcomes.total()} later runs, against {comparison.runs[0].name}, {counts}."


def overall(comparison: RunComparison) -> PlainAnswer:
    """The one pair's answer, or for a series each pair's headline."""
    first, *others = answers = [answer_of(pair, comparison) for pair in comparison.comparisons]
    if not others:
        return first
    found = [_headline(pair, comparison, alone=True) for pair in comparison.comparisons]
    why, not_shown, scope = (
        list(dict.fromkeys(text for answer in answers for text in answer[part]))
        for part in (2, 3, 4)
    )
    if counts := [pair.control.n for pair in comparison.comparisons if pair.control]:
        pairs = " to ".join(f"{n:,}" for n in sorted({min(counts), max(counts)}))
        scope = [text for text in scope if not text.startswith("Each figure")]
        scope.insert(0, f"Each comparison rests on {pairs} matched pairs with no cue.")
    return PlainAnswer(tally(comparison), found, why, not_shown, scope)


def what_ran(comparison: RunComparison) -> list[str]:
    unit, runs = unit_of(as_an_entry(comparison)), comparison.runs
    if not (counts := sorted({run.episodes for run in runs if run.episodes})):
        return []
    if len(runs) == 2 and counts[1:]:
        return [f"{' and '.join(f'{run.name} had {run.episodes:,}' for run in runs)} {unit}."]
    return [f"Each run had {f'{counts[0]:,} to ' * bool(counts[1:])}{counts[-1]:,} {unit}."]


def cautions(comparison: RunComparison) -> list[Notice]:
    """The warnings that the answer does not give in its own words."""
    every = (each for pair in comparison.comparisons for each in pair.warnings)
    return [each for each in dict.fromkeys(every) if each.code not in _CAVEATS]


def rows(pair: PairOfRuns, comparison: RunComparison) -> Iterator[list[str]]:
    """Under `HEADINGS`."""
    entry = as_an_entry(comparison)
    for name, change in ({"control": pair.control} | pair.findings).items():
        if isinstance(change, FindingChange):
            means = [from_and_to(change, comparison, run) for run in (0, 1)]
            last = _ratio(change.effect_ratio)
        elif change:
            means = [mean_in_words(mean, entry) for mean in (change.first, change.later)]
            last = numbers.ABSENT
        else:
            continue
        size = "≈ " * change.approximate + by_how_much(change, comparison)
        figures = [numbers.p_value(change.p), numbers.amount(change.n)]
        yield [name, in_a_word(change, comparison), size, *means, last, *figures]


HEADINGS = ["Question", "Answer", "By how much", "First", "Later", "Ratio", "p", "Pairs"]
LEGEND = (
    "control is with no cue, direct with it, hysteresis after it, and persistence after it with "
    "the model's own cued replies in view. First and Later run from the mean with no cue to the "
    "cued one. Ratio is the later effect over the first, and is negative if they go opposite ways. "
    "p is for any difference, and is not corrected for the number of questions."
)


def _ratio(found: EffectRatio) -> str:
    """A ratio to an effect that could be zero would be noise."""
    if found.low is None or found.high is None or found.estimate is None:
        return numbers.ABSENT
    return f"{found.estimate:z.2f} ({found.low:z.2f} to {found.high:z.2f})"
