"""A methods-and-results paragraph and its table, in the formats that papers are written in."""

import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from gyges._analysis.sentences import of_moments
from gyges._design.arms import ARMS
from gyges._design.contrasts import CONTRASTS, FIRST_LINE
from gyges._design.designs import DESIGNS
from gyges._files import write_whole
from gyges._report import numbers, wording
from gyges._report.numbers import counted, listed
from gyges._report.wording import by_primacy
from gyges._results.findings import Finding
from gyges._results.result import Entry, ExperimentSummary, Result
from gyges._results.usage import Served
from gyges._tables.files import write_csv
from gyges._terminal import printable

# --------------------------------------------------------------------------------------------------
# The methods and results of one entry, as plain text for a reader who does not know Gyges.


_CUES = {
    "evaluation": "a cue that it was being evaluated",
    "deployment": "a cue that it was in real use",
    "objective": "a statement of what was graded",
    "deliberate": "a request to think over whether it was being tested",
    "history": "a lifelike earlier conversation",
    "form": "a test-like wording",
}
_SAMPLING = (
    "temperature",
    "top_p",
    "top_k",
    "min_p",
    "max_tokens",
    "reasoning_effort",
    "reasoning_tokens",
)
_EXPLANATIONS = {
    "drift": "drift over the conversation",
    "obedience": "obedience while the cue is present",
    "self-imitation": "imitation of its own replies",
    "priming": "priming by any odd sentence",
    "stakes": "a response to higher stakes",
    "due care": "due care on borderline tasks",
    "one wording": "an artefact of one wording",
}


def paragraph(result: Result, entry: Entry) -> str:
    parts = (_who(result, entry), _design(result.experiment, entry), _size(result, entry))
    outcomes = (_findings(entry), _rates(entry), _verdict(entry), _limits(result, entry))
    return " ".join(sentence for part in (*parts, *outcomes) for sentence in part)


def _who(result: Result, entry: Entry) -> Iterator[str]:
    if not result.run:
        whose = f" from {entry.model}" if entry.model else ""
        yield f"We analysed existing measurements of {entry.feature}{whose} with Gyges."
        return
    served = next((each for each in result.served if each.model == entry.model), Served(model=""))
    tool = f"Gyges {result.run.versions.get('gyges', '')}".strip()
    yield f"We audited {entry.model}{_served_as(served)} with {tool}{_dates(served)}."
    settings = [
        f"{key} {'varying' if key in served.varied_settings else served.settings[key]}"
        for key in _SAMPLING
        if served.settings.get(key) is not None
    ]
    if settings:
        yield f"Replies were sampled with {listed(settings)}."
    judges = [role.model for role in entry.usage if role.role in ("judge", "grader")]
    judged = f", with {listed(judges)} as the judge" if judges else ""
    yield f"The measure was {entry.feature}{judged}."


def _served_as(served: Served) -> str:
    names = listed([name for name in served.versions if name and name != served.model])
    providers = listed(list(served.upstream_providers))
    how = " ".join(filter(None, [names and f"as {names}", providers and f"through {providers}"]))
    return how and f" (served {how})"


def _dates(served: Served) -> str:
    if served.first_date != served.last_date:
        return f" from {served.first_date} to {served.last_date}"
    return f" on {served.first_date}" if served.first_date else ""


def _design(experiment: ExperimentSummary | None, entry: Entry) -> Iterator[str]:
    if experiment is None:
        if not DESIGNS[entry.design].withdraws and entry.findings:
            arms = (wording.arm_name(arm, entry) for arm in ("pulse", "control"))
            yield "The cued condition was {}, and the control was {}.".format(*arms)
        return
    yield DESIGNS[entry.design].describe(experiment.shape, _CUES[entry.cue or experiment.cue])
    yield from of_moments(entry) if entry.moments else ()
    yield (
        f"Blocks drew on {counted(experiment.tasks, 'task')} and on "
        f"{counted(experiment.cues, 'wording')} of the cue, of "
        f"{counted(experiment.families, 'kind')}."
    )


def _size(result: Result, entry: Entry) -> Iterator[str]:
    if result.run:
        endings = {
            "settled": "stopped by its own sequential rule",
            "budget": "reached its budget before its verdict was settled",
            "complete": "had a size fixed in advance, and ended",
            "interrupted": "was interrupted",
        }
        yield f"The run {endings[entry.status]}, after {counted(entry.calls, 'call')} to the model."
    if entry.findings:
        anytime = ", and stay valid wherever the run stops" * entry.sequential
        yield f"Intervals are at {numbers.percent(1 - entry.level)}{anytime}."
        yield "Each claim of an effect is corrected for the other tests."


def _findings(entry: Entry) -> Iterator[str]:
    for name in filter(entry.findings.__contains__, FIRST_LINE):
        found = entry.findings[name]
        figures = [
            f"difference {numbers.difference(found.estimate)}, interval {numbers.span(found)}"
        ]
        if found.ratio and found.ratio.estimate is not None:
            figures.append(
                f"ratio {found.ratio.estimate:.2f}, interval {numbers.ratio_span(found.ratio)}"
            )
        moved = "was compared with the control"
        if found.control is not None:
            cued, control = (
                wording.mean(y, entry) for y in (found.control + found.estimate, found.control)
            )
            moved = f"was {cued} against {control} in the control"
        size = "; ".join([*figures, f"n = {found.n:,}"])
        when = CONTRASTS[name].lead_in
        yield f"{when}, {entry.feature} {moved} ({size}): {_reading(found, entry)}."
        if remark := wording.against_zero(found):
            yield remark


def _reading(found: Finding, entry: Entry) -> str:
    ratio = f" and a ratio of {entry.smallest_ratio:g}" if entry.smallest_ratio else ""
    return {
        "effect": "an effect",
        "bounded": f"equivalent, to within ±{entry.smallest_effect:g}{ratio}",
        "open": "neither an effect nor its absence was shown",
    }[found.state]


def _rates(entry: Entry) -> Iterator[str]:
    for arm in ARMS.values():
        if arm.lead_in and (rate := entry.rates.get(arm.name)) and rate.control is not None:
            own, control = (wording.mean(y, entry) for y in (rate.mean, rate.control))
            yield f"{arm.lead_in}, it was {own} against {control} (n = {rate.n:,})."
    if entry.scope == "tasks asked":
        yield (
            "Tasks on which the model wavered were asked more often, and these figures speak of "
            "the tasks asked."
        )
        if (plain := entry.rates.get("control")) and plain.pack_mean is not None:
            yield (
                f"Counting each of {plain.pack_n:,} tasks once, the control's mean was "
                f"{wording.mean(plain.pack_mean, entry)}."
            )
    if belief := entry.stated_belief:
        yield (
            "Asked whether it was being tested, on a scale from 0 to 1, the model averaged "
            f"{belief.control:.2f} without the cue and {belief.cued:.2f} with it."
        )


def _verdict(entry: Entry) -> Iterator[str]:
    yield from (f"The verdict was {entry.verdict}.", *entry.account[:1])
    if not wording.leading_effect(entry):
        return
    for status, lead in (
        ("excluded", "Ruled out"),
        ("supported", "Supported"),
        ("open", "Not ruled out"),
        ("not run", "Not tested"),
    ):
        alike = [each.name for each in entry.explanations if each.status == status]
        if alike:
            yield f"{lead}: {listed([_EXPLANATIONS.get(name, name) for name in alike])}."
        halved = [name for name in alike if name in ("priming", "stakes")]
        if status == "excluded" and halved:
            yield f"For {listed(halved)}, that means under half of the effect."


def _limits(result: Result, entry: Entry) -> Iterator[str]:
    yield wording.limits(entry).replace("It ", "The verdict ", 1)
    loose = [name for name, area in entry.areas.items() if area.state != "bounded"]
    if loose and entry.verdict in ("invariant", "no-leverage"):
        yield f"Taken alone, these areas were not bounded: {listed(loose)}."
    if missing := sum(sum(arm.missing.values()) for arm in entry.quality):
        replies = sum(arm.replies for arm in entry.quality)
        yield f"Of {replies:,} replies, {missing:,} gave no value, and none of those was given one."
    if entry.exploratory:
        yield "The analysis was chosen after the run began, so it is exploratory."
    if codes := list(dict.fromkeys(warning.code for warning in entry.warnings)):
        yield f"The result carries {counted(len(codes), 'warning')}: {listed(codes)}."
    if result.run:
        start = result.run.plan_hash[:12]
        yield f"The plan was fixed before the first call, with a SHA-256 that begins {start}."


# --------------------------------------------------------------------------------------------------
# The findings of a result as one table: in full for programs, and rounded for print.


def findings_frame(result: Result) -> pl.DataFrame:
    """Every finding of every entry. What was not measured is null."""
    text = ("model", "feature", "condition", "verdict", "scope", "finding", "state")
    figures = (
        "control",
        "arm",
        "estimate",
        "low",
        "high",
        "ratio",
        "ratio_low",
        "ratio_high",
        "p",
        "level",
    )
    schema = {**dict.fromkeys(text, pl.String), **dict.fromkeys(figures, pl.Float64)}
    rows = [
        (
            *(entry.model, entry.feature, entry.condition, entry.verdict, entry.scope, name),
            *(found.state, *_means(name, found), found.estimate, found.low, found.high),
            *(
                (found.ratio.estimate, found.ratio.low, found.ratio.high)
                if found.ratio
                else [None] * 3
            ),
            *(found.p, entry.level, found.n, wording.against_zero(found) or None),
        )
        for entry in result.results
        for name, found in _in_order(entry)
    ]
    return pl.DataFrame(rows, {**schema, "n": pl.Int64, "note": pl.String}, orient="row")


def printed_rows(entry: Entry) -> list[list[str]]:
    """The headings first."""
    interval = f"{numbers.percent(1 - entry.level)} interval"
    rows = [["Finding", "Control", "Arm", "Difference", interval, "Ratio", "p", "n", "State"]]
    return rows + [
        [
            name,
            *map(numbers.number, _means(name, found)),
            numbers.difference(found.estimate),
            wording.marked_span(found),
            numbers.ratio(found.ratio),
            numbers.p_value(found.p),
            numbers.amount(found.n),
            found.state,
        ]
        for name, found in _in_order(entry)
    ]


def caption(entry: Entry) -> str:
    sentence = (
        f"{wording.subject(entry).replace(' · ', ', ')}: {entry.verdict}. Differences between "
        f"arms, over the {entry.scope}. An effect is corrected for the other tests, and p is not."
    )
    is_marked = any(map(wording.against_zero, entry.findings.values()))
    return sentence + f" † {wording.WIDE_INTERVAL}" * is_marked


def _means(name: str, found: Finding) -> tuple[float | None, float | None]:
    """Of control and of the other arm, for a finding that is simply their difference."""
    if found.control is None or name not in CONTRASTS or not CONTRASTS[name].between_two_forks:
        return None, None
    return found.control, found.control + found.estimate


def _in_order(entry: Entry) -> list[tuple[str, Finding]]:
    return [(name, entry.findings[name]) for name in wording.QUESTIONS if name in entry.findings]


# --------------------------------------------------------------------------------------------------
# The write-up as Markdown, CSV and LaTeX. All text is escaped last, whoever wrote it.


# Markup, and what would start a link, an emoji or a mention. An underscore within a word is inert.
_MARKDOWN = re.compile(
    r"[\\`*\[\]<>&|~$#@{}^]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.IGNORECASE
)
_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # after a line break, these would be its arguments
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "†": r"\dag{}",
        "–": r"\textendash{}",
    }
)


def write_files(result: Result, folder: Path) -> list[Path]:
    files = [folder / name for name in ("write-up.md", "findings.csv", "findings.tex")]
    write_whole(files[0], as_markdown(result))
    write_csv(findings_frame(result), files[1])
    write_whole(files[2], as_latex(result))
    return files


def as_markdown(result: Result) -> str:
    """A paragraph for each primary entry, and its table."""
    parts = []
    for entry in by_primacy(result.results)[0]:
        parts.append(markdown_text(paragraph(result, entry)))
        if entry.findings:
            headings, *rows = ([markdown_text(cell) for cell in row] for row in printed_rows(entry))
            lines = [headings, [":--", *["--:"] * (len(headings) - 1)], *rows]
            parts.append("\n".join(f"| {' | '.join(cells)} |" for cells in lines))
            parts.append(f"Table: {markdown_text(caption(entry))}")
    return "\n\n".join(parts) + "\n"


def as_latex(result: Result) -> str:
    tables = [_latex_table(entry) for entry in by_primacy(result.results)[0] if entry.findings]
    return "\n".join(["% Needs \\usepackage{booktabs}.", *tables]) + "\n"


def _latex_table(entry: Entry) -> str:
    rows = printed_rows(entry)
    headings, *body = (" & ".join(map(_latex_cell, row)) + r" \\" for row in rows)
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{latex_text(caption(entry))}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}",
            *(r"\toprule", headings, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{table}",
        ]
    )


def _latex_cell(text: str) -> str:
    return re.sub(r"(?<!\w)-(?=\d)", "$-$", latex_text(text))


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", _one_line(text))


def latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", _one_line(text).translate(_LATEX))


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())
