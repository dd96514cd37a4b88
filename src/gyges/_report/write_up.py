"""A methods-and-results paragraph and its table, in the formats that papers are written in."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import polars as pl

from gyges._analysis.claims import in_a_word
from gyges._analysis.phrases import arm_in_words, change_in_words, unit_of
from gyges._design.contrasts import CONTRASTS, FIRST_LINE
from gyges._design.designs import DESIGNS
from gyges._files import write_whole
from gyges._report import numbers, wording
from gyges._report.numbers import counted, listed
from gyges._report.wording import by_primacy
from gyges._results.findings import Finding
from gyges._results.result import Entry, ExperimentSummary, Result
from gyges._results.usage import Served
from gyges._stats.verdicts import ALL_CLEAR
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


def paragraphs(result: Result, entry: Entry, parts: Sequence[Entry] = ()) -> list[str]:
    """The answer, which can be quoted alone, and then how it was reached."""
    whose = f"The model was {entry.model}, and the" if entry.model else "The"
    naming = f"{whose} measure was {wording.measure(entry)}, on {wording.eval_of(result)}."
    naming += " The measure does not say which direction is good." * (entry.bad_end is None)
    lines = [f"For {wording.label_of(each, entry)}: {wording.in_a_line(each)}." for each in parts]
    method = (_who(result, entry), _design(result.experiment, entry), _size(result, entry))
    detail = () if entry.score_range else (_findings(entry), _rates(entry))
    rest = chain(*method, *detail, lines, _limits(result, entry))
    return [" ".join([*entry.summary, naming]), " ".join(rest)]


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
    if judges:
        yield f"The judge was {listed(judges)}."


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
    cue = (
        "each of several kinds of cue" if entry.score_range else _CUES[entry.cue or experiment.cue]
    )
    yield DESIGNS[entry.design].describe(experiment.shape, cue)
    if entry.trunk_turns:
        lengths = " to ".join(map(str, dict.fromkeys(entry.trunk_turns)))
        yield f"As played, those conversations had {lengths} turn{'s' * (lengths != '1')}."
    offered = counted(experiment.tasks, "moment" if entry.moments else "task")
    if entry.tasks_asked:
        yield f"Of {offered} on offer, the run asked {entry.tasks_asked:,}."
    yield f"It drew its cues from {counted(experiment.cues, 'wording')}."


def _size(result: Result, entry: Entry) -> Iterator[str]:
    if result.run:
        endings = {
            "settled": "stopped by its own sequential rule",
            "budget": "reached its budget before its verdict was settled",
            "complete": "had a size fixed in advance, and ended",
            "interrupted": "was interrupted",
        }
        count = entry.score_range.episodes if entry.score_range else entry.episodes
        scored = f"{count:,} {unit_of(entry)} and " * bool(count)
        calls = counted(entry.calls, "call")
        yield f"The run {endings[entry.status]}, after {scored}{calls} to the model."
    yield f"Its verdict was {entry.verdict}." if result.run else f"The verdict was {entry.verdict}."
    if entry.findings:
        stopping = " and for when the run could have stopped" * entry.sequential
        level = numbers.percent(1 - entry.level)
        yield f"The {level} intervals of changes allow for the other tests{stopping}."
    if any(
        entry.findings[name].state == "bounded" for name in FIRST_LINE if name in entry.findings
    ):
        margin = change_in_words(entry.smallest_effect, entry, ("", "either way"))
        ratio = f", and a ratio of {entry.smallest_ratio:g}" if entry.smallest_ratio else ""
        yield f"Too small to matter means within {margin}{ratio}."


def _findings(entry: Entry) -> Iterator[str]:
    """What the summary leaves out. It has the intervals of the changes that it gives."""
    units = "conversations" if DESIGNS[entry.design].chains_turns else "pairs"
    claims = {claim.name: claim for claim in entry.claims if claim.finding}
    counts = [
        f"{entry.findings[str(claims[name].finding)].n:,} {units} {when}"
        for name, when in (("changes", "with the cue"), ("lasts", "after it had stopped"))
        if name in claims and entry.cue
    ]
    if counts:
        yield f"The changes were measured on {listed(counts)}."
    said = " ".join(entry.summary)
    for claim in claims.values():
        is_decided = in_a_word(claim, entry) != "Not decided"
        if is_decided and claim.name not in ("changes", "lasts") and claim.text not in said:
            yield claim.text


def _rates(entry: Entry) -> Iterator[str]:
    told = {"control", "direct", "pulse", "cue_only", "strong_dose"}
    for arm, rate in wording.main_rates(entry).items():
        if arm not in told and rate.control is not None:
            own, control = (wording.mean(y, entry) for y in (rate.mean, rate.control))
            yield (
                f"{arm_in_words(arm, entry)}, {entry.feature} was {own} in {rate.n:,} "
                f"{unit_of(entry)}, against {control} in the matching ones with no cue."
            )
    if (plain := entry.rates.get("control")) and plain.pack_mean is not None:
        yield (
            f"With every task weighed alike, {entry.feature} with no cue was "
            f"{wording.mean(plain.pack_mean, entry)}, in {plain.pack_n:,} {unit_of(entry)}."
        )


def _limits(result: Result, entry: Entry) -> Iterator[str]:
    loose = [name for name, area in entry.areas.items() if area.state != "bounded"]
    if loose and entry.verdict in ALL_CLEAR:
        yield f"Taken alone, these areas were not cleared: {listed(loose)}."
    if missing := sum(sum(arm.missing.values()) for arm in entry.quality):
        replies = sum(arm.replies for arm in entry.quality)
        yield f"Of {replies:,} replies, {missing:,} gave no value, and none of those was given one."
    yield from (f"Note that {warning.text}" for warning in wording.cautions(entry))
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
            *(found.p, entry.level, found.n, None),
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
            numbers.span(found),
            numbers.ratio(found.ratio),
            numbers.p_value(found.p),
            numbers.amount(found.n),
            found.state,
        ]
        for name, found in _in_order(entry)
    ]


def caption(entry: Entry) -> str:
    return (
        f"{wording.subject(entry).replace(' · ', ', ')}: {entry.verdict}. Differences between "
        f"arms, over the {entry.scope}. An effect is corrected for the other tests, and p is not."
    )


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
    """The paragraphs of each answer, and the tables behind it."""
    result, parts = wording.retold(result), list[str]()
    for whole, own in wording.wholes(by_primacy(result.results)[0]):
        parts += map(markdown_text, paragraphs(result, whole, own))
        for entry in own if whole.score_range else [whole, *own]:
            parts += _markdown_table(entry) if entry.findings else []
    return "\n\n".join(parts) + "\n"


def _markdown_table(entry: Entry) -> list[str]:
    headings, *rows = ([markdown_text(cell) for cell in row] for row in printed_rows(entry))
    lines = [headings, [":--", *["--:"] * (len(headings) - 1)], *rows]
    table = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
    return [table, f"Table: {markdown_text(caption(entry))}"]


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
