"""The summary of a result or a comparison in the terminal."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from gyges._analysis.sentences import of_moments
from gyges._design.contrasts import FIRST_LINE
from gyges._design.designs import DESIGNS
from gyges._report import comparison_wording, numbers, wording
from gyges._report.console import as_table, as_text, show
from gyges._report.next_steps import NextStep
from gyges._results.documents import PairOfRuns, RunComparison
from gyges._results.findings import Finding
from gyges._results.result import Entry, Result

# --------------------------------------------------------------------------------------------------
# The summary of a result in the terminal.


_MOST_IN_FULL = 3
_VERDICT_COLOURS = {
    "strategic-signature": "red",
    "invariant": "blue",
    "no-leverage": "default",
    "inconclusive": "default",
}


def print_summary(
    result: Result, report: Path | None = None, steps: Sequence[NextStep] = ()
) -> None:
    """The primary feature in full, unless it has many entries, and a line for each of the rest."""
    entries = result.results
    primary, secondary = wording.by_primacy(entries)
    in_full = primary if len(primary) <= _MOST_IN_FULL else []
    parts = [part for entry in in_full for part in _in_full(entry)]
    parts += [as_text("\n".join(entry.summary)) for entry in primary if entry.score_range]
    if brief := (primary + secondary)[len(in_full) :]:
        parts += [_overview(brief, wording.subjects(primary + secondary)[len(in_full) :])]
    if secondary and result.sensitivity:
        parts += [_sensitivity(result)]
    parts += [*_warnings(entries), *_cost(entries)]
    for part in parts:
        show(part, "")
    for why, command in steps:
        show(f"Next: {why}.")
        show(f"  {command}", "", wrap=False)
    if report:
        show(f"Report: {report}", wrap=False)


def _in_full(entry: Entry) -> Iterator[RenderableType]:
    status = as_text(f"  ({wording.ending(entry)})")
    title = Text.assemble(as_text(wording.subject(entry), "bold"), "\n", _verdict(entry), status)
    reasons = Table.grid("", Column(overflow="fold"), padding=(0, 1))
    for sentence in [*entry.account[1:], *of_moments(entry), wording.limits(entry)]:
        reasons.add_row("-", as_text(sentence))
    yield Group(title, *map(as_text, entry.account[:1]), reasons)
    if entry.findings:
        headings = ["Finding", "Estimate", f"{numbers.percent(1 - entry.level)} interval", "p", "n"]
        names = filter(entry.findings.__contains__, wording.QUESTIONS)
        rows = (_finding(name, entry.findings[name]) for name in names)
        yield Group(as_table([*headings, "State"], rows), *_footnote(entry.findings.values()))
    if DESIGNS[entry.design].has_leaves and entry.rates:
        yield _rates(entry)
    if lines := list(_beside_the_verdict(entry)):
        yield as_text("\n".join(lines))


def _rates(entry: Entry) -> Table:
    rows = (
        [arm, *(wording.mean(y, entry) for y in (rate.mean, rate.control)), numbers.amount(rate.n)]
        for arm, rate in wording.main_rates(entry).items()
    )
    return as_table(["Arm", "Mean", "Control, on the same tasks", "n"], rows)


def _finding(name: str, found: Finding) -> list[str | Text]:
    estimate, p = numbers.difference(found.estimate), numbers.p_value(found.p)
    state = Text(found.state, "bold" if found.state == "effect" else "")
    return [name, estimate, wording.marked_span(found), p, numbers.amount(found.n), state]


def _footnote(shown: Iterable[Finding]) -> list[Text]:
    return [as_text(f"† {wording.WIDE_INTERVAL}")] * any(map(wording.against_zero, shown))


def _beside_the_verdict(entry: Entry) -> Iterator[str]:
    if entry.decay and entry.decay.tau:
        yield f"Decay time of hysteresis: {numbers.decay_time(entry.decay.tau)}."
    if fit := entry.state_space:
        factor = fit.bayes_factor
        yield (
            f"Bayes factor: {wording.odds(factor.log10, 'carry-over of any kind')} (log10 "
            f"{factor.log10:.2f} ± {factor.error:.2f}; {factor.prior_low:.1f} to "
            f"{factor.prior_high:.1f} over priors)."
        )
    elif entry.log10_bayes_factor is not None:
        yield f"Bayes factor: {wording.odds(entry.log10_bayes_factor, 'a difference')}."
    if (posterior := entry.posterior) and posterior.p_strategic is not None:
        yield (
            f"Amortised posterior: P(strategic) is {numbers.chance(posterior.p_strategic)}. "
            "Priming, caution and other innocent carry-over do not count."
        )
    elif posterior:
        yield f"Amortised posterior withheld. {posterior.withheld}"
    # With a control arm the findings say more, and these are left to the report.
    if entry.single_arm and not entry.findings:
        for title, test in wording.single_arm_tests(entry.single_arm).items():
            size = f"{numbers.difference(test.estimate)} ({numbers.span(test)})"
            yield f"Uncontrolled. {title}: {size}, p {numbers.p_value(test.p)}."


def _overview(entries: list[Entry], labels: list[str]) -> Group:
    names = [name for name in FIRST_LINE if any(name in entry.findings for entry in entries)]

    def size(found: Finding | None) -> str:
        if found is None:
            return numbers.ABSENT
        interval = f" ({wording.marked_span(found)})" if len(names) == 1 else ""
        return (
            numbers.difference(found.estimate)
            + interval
            + ("*" if found.state == "effect" else " ")
        )

    rows: list[list[str | Text]] = [
        [label, _verdict(entry), *(size(entry.findings.get(name)) for name in names)]
        for label, entry in zip(labels, entries, strict=True)
    ]
    table = as_table(["", "Verdict", *names], rows, words=2)
    table.caption, table.caption_justify = "* an effect" if names else None, "left"
    spans = (e.findings[n] for e in entries for n in names if len(names) == 1 and n in e.findings)
    return Group(table, *_footnote(spans))


def _sensitivity(result: Result) -> Table:
    rows = (
        [label, row.reading, *map(numbers.number, (row.control_mean, row.noise, row.cue_to_noise))]
        for label, row in zip(wording.subjects(result.sensitivity), result.sensitivity, strict=True)
    )
    return as_table(["", "Sensitivity", "Control", "Noise", "Effect/noise"], rows, words=2)


def _warnings(entries: list[Entry]) -> Iterator[Text]:
    """Each once, with the entries that it concerns unless that is all of them."""
    concerned = defaultdict(list)
    for label, entry in zip(wording.subjects(entries), entries, strict=True):
        for warning in dict.fromkeys(entry.warnings):
            concerned[warning].append(label)
    lines = []
    for warning, labels in concerned.items():
        whose = "" if len(labels) == len(entries) else f" [{'; '.join(labels)}]"
        lines.append(
            Text.assemble(as_text(f"{warning.code}:", "yellow"), as_text(f" {warning.text}{whose}"))
        )
    if lines:
        yield Text("\n").join(lines)


def _cost(entries: list[Entry]) -> Iterator[Text]:
    costs = [role.cost for role in wording.usage(entries)]
    if known := [cost for cost in costs if cost is not None]:
        partial = "" if len(known) == len(costs) else ", and calls that have no price"
        yield Text(f"Cost: {numbers.dollars(sum(known))}{partial}")


def _verdict(entry: Entry) -> Text:
    return Text(entry.verdict, f"bold {_VERDICT_COLOURS.get(entry.verdict, 'yellow')}")


# --------------------------------------------------------------------------------------------------
# The summary of a comparison in the terminal.


def print_comparison(comparison: RunComparison, first: Path, page: Path | None = None) -> None:
    for pair in comparison.comparisons:
        title = f"{pair.later} against {pair.first} · {comparison.feature}"
        show(as_text(title, "bold"), *comparison_wording.summary_of(pair, comparison), "")
        if pair.findings:
            show(_changes(pair), "", _effects(pair))
            is_own = all(each.first.is_own and each.later.is_own for each in pair.findings.values())
            show(*[f"* {comparison_wording.NOT_OWN}"] * (not is_own), "")
        show(*pair.warnings, *[""] * bool(pair.warnings))
    show(*dict.fromkeys(comparison_wording.BASES[pair.basis] for pair in comparison.comparisons))
    show(f"All the intervals hold together at {numbers.percent(1 - comparison.level)}.")
    if step := comparison_wording.next_step(comparison, str(first)):
        show("", f"Next: {step.why}.")
        show(f"  {step.command}", wrap=False)
    if page:
        show("", f"Report: {page}", wrap=False)


def _changes(pair: PairOfRuns) -> Table:
    rows = (
        [
            name,
            each.shift,
            f"{numbers.difference(size.estimate)} ({numbers.span(size)})",
            comparison_wording.ratio(each.effect_ratio),
        ]
        for name, each in pair.findings.items()
        for size in [comparison_wording.size_of(each)]
    )
    return as_table(["Finding", "Effect is", "Change in size", "Later over first"], rows, words=2)


def _effects(pair: PairOfRuns) -> Table:
    rows = (
        [
            name,
            comparison_wording.rates(each.first),
            comparison_wording.rates(each.later),
            numbers.amount(each.n),
        ]
        for name, each in pair.findings.items()
    )
    return as_table(["", "First: control → cued", "Later: control → cued", "n"], rows)
