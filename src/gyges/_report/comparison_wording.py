"""A comparison of runs in words, the same in the terminal and on the page."""

from gyges._report import numbers
from gyges._report.next_steps import ANY_FOLDER, BUDGETS, AuditLine, NextStep
from gyges._results.documents import Basis, EffectRatio, PairOfRuns, RunComparison, RunEffect

BASES: dict[Basis, str] = {
    "shared draws": "Neither run used focus, so both drew alike from the whole pack. Each block of "
    "one is paired with the same block of the other, as far as both asked it.",
    "matched tasks": "The runs chose their own tasks, so only those that both asked are compared, "
    "each as many times in one run as in the other. The effects are averages over those tasks, and "
    "can differ from the figures in each run's own report.",
}
SHIFTS = {"larger": "larger", "smaller": "smaller", "same": "about the same", "open": "not decided"}
SHARED_BUDGET = 15_000  # calls for each model, which find a halved effect of the reference subject


def headline(pair: PairOfRuns) -> str:
    if not pair.findings:
        return f"{pair.later} and {pair.first} have nothing in common to compare."
    by_shift = {
        shift: numbers.listed([name for name, each in pair.findings.items() if each.shift == shift])
        for shift in SHIFTS
    }
    decided = [
        f"{SHIFTS[shift]} for {names}"
        for shift, names in by_shift.items()
        if names and shift != "open"
    ]
    sentences = (
        [
            f"Compared with {pair.first}, the cue's effect on {pair.later} is "
            f"{', and '.join(decided)}."
        ]
        if decided
        else []
    )
    if undecided := by_shift["open"]:
        who = "" if decided else f" between {pair.later} and {pair.first}"
        sentences.append(f"For {undecided}, a difference{who} is neither shown nor ruled out.")
    return " ".join(sentences)


def ratio(found: EffectRatio) -> str:
    """A ratio to an effect that could be zero would be noise."""
    if found.low is None or found.high is None or found.estimate is None:
        return numbers.ABSENT
    return f"{found.estimate:.2f} ({found.low:.2f} to {found.high:.2f})"


def rates(effect: RunEffect) -> str:
    return f"{numbers.number(effect.control)} → {numbers.number(effect.cued)}"


def next_step(comparison: RunComparison, folder: str = ANY_FOLDER) -> NextStep | None:
    """None once every finding is decided. `folder` is the first run's."""
    waiting = [
        pair
        for pair in comparison.comparisons
        if not pair.findings or any(each.state == "open" for each in pair.findings.values())
    ]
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
    line = line.having("--max-episodes").having("--from-logs")
    line = line.having("--model", *models).having("--max-calls", len(models) * SHARED_BUDGET)
    why = (
        "An audit stops once its own verdict is settled, which is often too soon to compare it. "
        "Run the models on shared draws, and compare that run"
    )
    if len(models) == 1:
        why += " with a later one of the same kind"
    return NextStep(
        why, str(line.having("--out", f"{folder}-shared").having("--shared-draws", None))
    )
