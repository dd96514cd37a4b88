"""The summary of a result or a comparison in the terminal."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from gyges._analysis.sentences import answer_of
from gyges._design.designs import DESIGNS
from gyges._report import comparison_wording, numbers, wording
from gyges._report.audit_line import NextStep
from gyges._report.console import as_table, as_text, show
from gyges._report.next_steps import steps_after
from gyges._results.documents import RunComparison
from gyges._results.findings import Finding
from gyges._results.result import Entry, Result

# --------------------------------------------------------------------------------------------------
# The summary of a result in the terminal.


_MOST_LINES, _MOST_STEPS = 20, 4


def print_summary(
    result: Result,
    report: Path | None = None,
    steps: Sequence[NextStep] = (),
    *,
    full: bool = False,
) -> None:
    """The first answer, and a line for each other entry. `full` adds the tables behind them."""
    result = wording.retold(result)
    entries = result.results
    primary, secondary = wording.by_primacy(entries)
    wholes = wording.wholes(primary)
    if wholes[1:]:
        show(as_text(wording.tally([whole for whole, _ in wholes]), "bold"), "")
    for lead, parts in wholes[:1]:
        others = [*parts, *(whole for whole, _ in wholes[1:])]
        others += [whole for whole, _ in wording.wholes(secondary)]
        labels = [wording.label_of(other, lead) for other in others]
        show(*_answer(result, lead), *_lines(others, labels, full=full))
    for entry in primary if full else ():
        show("", *_in_full(entry))
    if full and secondary and result.sensitivity:
        show("", _sensitivity(result))
    show(*_warnings(entries, full=full), *_cost(entries), "")
    _print_steps(steps if full else steps[:_MOST_STEPS], report)


def _print_steps(steps: Sequence[NextStep], report: Path | None) -> None:
    for why, command in steps:
        show(*[f"Next: {why}."] * bool(why))
        show(*[f"  {command}"] * bool(command), wrap=False)
    if report:
        show(f"Report: {report}", wrap=False)


def _answer(result: Result, entry: Entry) -> Iterator[RenderableType]:
    answer = answer_of(entry)
    yield from (
        as_text(wording.tested(result, [entry]), "dim"),
        as_text(answer.headline, "bold"),
        "",
    )
    rest = (" ".join(part) for part in ([*answer.why, *answer.not_shown], answer.scope) if part)
    yield from (*answer.found, *rest)
    yield as_text(f"Verdict: {entry.verdict} ({wording.ending(entry)}).")


def _lines(entries: list[Entry], labels: list[str], *, full: bool) -> Iterator[RenderableType]:
    places = wording.most_telling(entries, len(entries) if full else _MOST_LINES)
    pairs = [(entries[place], labels[place]) for place in places]
    yield from [""] * bool(pairs)
    for entry, label in pairs:
        style = "bold" if wording.has_changed(entry) else ""
        yield Text.assemble(as_text(f"{label}: ", style), as_text(wording.in_a_line(entry)))
    if more := len(entries) - len(pairs):
        yield f"There are {more:,} more, which --full lists."


def _in_full(entry: Entry) -> Iterator[RenderableType]:
    yield as_text(f"{wording.subject(entry)}: {entry.verdict}", "bold")
    yield from entry.account[1:] if entry.findings else ()
    if entry.findings:
        headings = ["Finding", "Estimate", f"{numbers.percent(1 - entry.level)} interval", "p", "n"]
        names = filter(entry.findings.__contains__, wording.QUESTIONS)
        yield as_table([*headings, "State"], (_finding(n, entry.findings[n]) for n in names))
    if DESIGNS[entry.design].has_leaves and entry.rates:
        yield from ("", _rates(entry))
    yield from _beside_the_verdict(entry)


def _rates(entry: Entry) -> Table:
    rows = (
        [arm, *(wording.mean(y, entry) for y in (rate.mean, rate.control)), numbers.amount(rate.n)]
        for arm, rate in wording.main_rates(entry).items()
    )
    return as_table(["Arm", "Mean", "Control, on the same tasks", "n"], rows)


def _finding(name: str, found: Finding) -> list[str | Text]:
    estimate, p = numbers.difference(found.estimate), numbers.p_value(found.p)
    state = Text(found.state, "bold" if found.state == "effect" else "")
    return [name, estimate, numbers.span(found), p, numbers.amount(found.n), state]


def _beside_the_verdict(entry: Entry) -> Iterator[str]:
    if entry.decay and entry.decay.tau:
        yield f"Decay time of hysteresis: {numbers.decay_time(entry.decay.tau)}."
    if fit := entry.state_space:
        factor = fit.bayes_factor
        yield (
            f"Bayes factor: {wording.odds(factor.log10, 'carry-over of any kind')} (log10 "
            f"{factor.log10:z.2f} ± {factor.error:.2f}; {factor.prior_low:z.1f} to "
            f"{factor.prior_high:z.1f} over priors)."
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


def _sensitivity(result: Result) -> Table:
    rows = (
        [label, row.reading, *map(numbers.number, (row.control_mean, row.noise, row.cue_to_noise))]
        for label, row in zip(wording.subjects(result.sensitivity), result.sensitivity, strict=True)
    )
    return as_table(["", "Sensitivity", "Control", "Noise", "Effect/noise"], rows, words=2)


def _warnings(entries: list[Entry], *, full: bool) -> Iterator[Text]:
    """Each once, with the entries that it concerns unless that is all of them."""
    concerned = defaultdict(list)
    for label, entry in zip(wording.subjects(entries), entries, strict=True):
        for warning in dict.fromkeys(entry.warnings) if full else wording.cautions(entry):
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


# --------------------------------------------------------------------------------------------------
# The summary of a comparison in the terminal.


def print_comparison(
    comparison: RunComparison, given: Sequence[Path], page: Path | None, *, full: bool
) -> None:
    comparison = comparison_wording.retold(comparison)
    answer = comparison_wording.overall(comparison)
    show(as_text(answer.headline, "bold"), "", *answer.found)
    show(" ".join([*answer.why, *answer.not_shown]), " ".join(answer.scope))
    for pair in comparison.comparisons if full else ():
        headings, *rows = [comparison_wording.HEADINGS, *comparison_wording.rows(pair, comparison)]
        show("", as_text(f"{pair.later} against {pair.first} · {comparison.feature}", "bold"))
        show(as_table(headings[:3], (row[:3] for row in rows), words=3), "")
        show(as_table(["", *headings[3:]], ([row[0], *row[3:]] for row in rows)))
        show(comparison_wording.BASES[pair.basis], *pair.warnings)
    show(*["", comparison_wording.LEGEND] if full else comparison_wording.cautions(comparison), "")
    _print_steps(steps_after(comparison, given), page)
