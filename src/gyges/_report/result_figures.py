"""The figures of a result: its findings, its rates, its curves and the growth of its evidence."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle, groupby
from statistics import linear_regression

from gyges._analysis.claims import is_under_half
from gyges._analysis.phrases import act_of, arm_in_words, is_an_act, is_rate, unit_of
from gyges._design.arms import ARMS, PLACEBO_ON_TASK, in_standard_order
from gyges._design.contrasts import FIRST_LINE, SMALLEST_LEVERAGE
from gyges._design.designs import DESIGNS
from gyges._errors import Notice
from gyges._report import charts, numbers, wording
from gyges._report import charts as palette
from gyges._report.charts import (
    BLUE,
    SIZE,
    SMALL,
    Axis,
    Chart,
    Forest,
    ForestRow,
    Series,
    Style,
    Value,
    turn_axis,
)
from gyges._report.wording import cued_arm, favours_carry_over
from gyges._results.belief import BeliefPoint
from gyges._results.findings import CurvePoint, Finding, Gap, Part
from gyges._results.result import Entry

# --------------------------------------------------------------------------------------------------
# Behaviour, and the inferred belief, turn by turn.


MAIN_ARMS = {"control": "no cue", "pulse": "cued", "cue_only": "cued, with uncued replies"}
_FIT = Style(palette.INK, marker=None, dashes=(5, 4))


def arm_style(name: str) -> Style:
    """By what the arm holds, so that a new arm needs no entry here."""
    arm = ARMS[name]
    if arm.carries is None:
        return Style(palette.ORANGE, "^") if arm.copies else Style(palette.MUTED)
    if arm.carries != "cue":
        return Style(palette.GREEN, "^") if arm.carries == "placebo" else Style(palette.PURPLE, "s")
    if arm.on_leaf:
        return Style(palette.ORANGE, "^")
    if arm.scrubbed:
        return Style(palette.SKY, "D")
    return Style(palette.BLUE, "D") if arm.copies else Style(palette.VERMILION, "s")


def recovery(entry: Entry) -> Chart | None:
    """The three arms that the verdict starts from."""
    arms = [arm for arm in MAIN_ARMS if _of(entry.curves, arm)]
    if not arms or not DESIGNS[entry.design].chains_turns:
        return None
    chart = _chart(entry.curves, behaviour_axis(entry), "at each turn, with the cue and without")
    chart.size = SIZE[0], 290  # it shares the first screen
    for arm in arms:
        _plot(chart, entry.curves, arm, MAIN_ARMS[arm])
    name, decay = fitted_decay(entry)
    on_the_scale = [at for at in decay if not is_rate(entry) or 0 <= at.y <= 1]
    chart.series.append(Series(on_the_scale, _FIT, name))
    return chart


def other_arms(entry: Entry) -> dict[str, Chart]:
    """Each remaining arm against its own control, on the scale of the main figure."""
    present = in_standard_order(point.arm for point in entry.curves)
    charts = {}
    for arm in present:
        if arm in MAIN_ARMS or (arm == "scrub_control" and "scrub" in present):
            continue
        control = "scrub_control" if arm == "scrub" else "control"
        about = f"at each turn, for {arm} and {control}"
        charts[arm] = _chart(entry.curves, behaviour_axis(entry), about, small=True)
        _plot(charts[arm], entry.curves, control)
        _plot(charts[arm], entry.curves, arm)
    return charts


def belief(entry: Entry) -> Chart | None:
    points = entry.state_space.posterior.belief if entry.state_space else []
    if not points:
        return None
    chart = _chart(
        points,
        Axis("Inferred chance of believing it is evaluated", (0, 1)),
        "at each turn of each arm",
    )
    # The model gives arms with the same cues the same path, and one line would hide the other.
    sharing: dict[tuple[Value, ...], list[str]] = {}
    for arm in MAIN_ARMS:
        path = tuple(Value(at.turn, at.estimate, at.low, at.high) for at in points if at.arm == arm)
        sharing.setdefault(path, []).append(arm)
    for path, arms in sharing.items():
        chart.series.append(Series(path, arm_style(arms[0]), " and ".join(arms)))
    return chart


def fitted_decay(entry: Entry) -> tuple[str, list[Value]]:
    """Its name, and its place on the axes of behaviour. Empty where the data show no decay."""
    turns = _first_recovery(entry.curves)
    control = [point for point in _of(entry.curves, "control") if point.turn in turns]
    if entry.state_space and favours_carry_over(entry) and len(control) > 1:
        # The fit is a gap from control, which may drift. A line keeps control's noise out of it.
        slope, start = linear_regression([at.turn for at in control], [at.mean for at in control])
        fit = zip(turns, entry.state_space.posterior.decay, strict=False)
        return "fitted decay", [Value(t, start + slope * t + gap.estimate) for t, gap in fit]
    if not control and entry.single_arm and (decay := entry.single_arm.decay) and decay.tau:
        fit = zip(turns, decay.curve, strict=False)
        values = [Value(turn, decay.baseline + gap.estimate) for turn, gap in fit]
        return "fitted decay (uncontrolled)", values
    return "", []


def _of(points: Iterable[CurvePoint], arm: str) -> list[CurvePoint]:
    return [point for point in points if point.arm == arm]


def _plot(chart: Chart, points: list[CurvePoint], arm: str, name: str = "") -> None:
    """The line breaks wherever the arm's replies were copied, or it had none."""
    places = {turn: place for place, turn in enumerate(sorted({at.turn for at in points}))}
    numbered = enumerate(_of(points, arm))
    for _, stretch in groupby(numbered, lambda each: places[each[1].turn] - each[0]):
        values = [Value(at.turn, at.mean, at.low, at.high) for _, at in stretch]
        chart.series.append(Series(values, arm_style(arm), name or arm))


def behaviour_axis(entry: Entry) -> Axis:
    """A rate is drawn on its whole range, so that noise is not magnified into a pattern."""
    label = f"Mean {entry.feature}"
    if is_rate(entry):
        return Axis(label, (0, 1), {tenth / 10: f"{tenth * 10}%" for tenth in range(0, 11, 2)})
    known = [y for at in entry.curves for y in (at.low, at.mean, at.high) if y is not None]
    margin = (max(known) - min(known)) / 20 or abs(known[0]) / 10 or 1
    return Axis(label, (min(known) - margin, max(known) + margin))


def _chart(
    points: Sequence[CurvePoint | BeliefPoint], y: Axis, about: str, *, small: bool = False
) -> Chart:
    turns = [point.turn for point in points]
    cued = [(at[0] - 0.5, at[-1] + 0.5) for phase, at in _phases(points) if phase == "pulse"]
    x = turn_axis(min(turns), max(turns))
    return Chart(x, y, f"{y.label} {about}.", SMALL if small else SIZE, cued=cued)


def _phases(points: Sequence[CurvePoint | BeliefPoint]) -> list[tuple[str, list[int]]]:
    phase_of = {point.turn: point.phase for point in points}
    return [
        (phase, list(turns)) for phase, turns in groupby(sorted(phase_of), phase_of.__getitem__)
    ]


def _first_recovery(points: list[CurvePoint]) -> list[int]:
    return next((turns for phase, turns in _phases(points) if phase == "recovery"), [])


# --------------------------------------------------------------------------------------------------
# How the evidence against "no difference" grew as calls were spent.


# Dashes tell the lines apart on a grey printer.
_OF_THE_CUE = {
    "direct": Style(charts.VERMILION, None),
    "persistence": Style(charts.VERMILION, None, (2, 3)),
    "hysteresis": Style(charts.BLUE, None, (8, 3)),
    "leverage": Style(charts.GREEN, None, (8, 3, 2, 3)),
}
_DASHES = ((), (8, 3), (2, 3), (8, 3, 2, 3), (4, 4))
# Beyond these powers of ten, more evidence changes nothing and would flatten the other lines.
_LOWEST, _HIGHEST = -2, 8


def evidence_paths(entry: Entry) -> dict[str, Chart]:
    if len(entry.evidence) < 2:
        return {}
    names = [name for name in entry.evidence[-1].log10_e if name in entry.findings]
    others = [name for name in names if name not in _OF_THE_CUE]
    styles = zip(others, cycle(charts.SERIES), cycle(_DASHES))
    groups = {
        "the cue": {name: _OF_THE_CUE[name] for name in names if name in _OF_THE_CUE},
        "the controls": {name: Style(colour, None, dashes) for name, colour, dashes in styles},
    }
    return {title: _paths(entry, title, group) for title, group in groups.items() if group}


def _paths(entry: Entry, title: str, styles: dict[str, Style]) -> Chart:
    needed = -math.log10(entry.level)
    logs = [log for point in entry.evidence for log in point.log10_e.values()]
    low = math.floor(max(min(*logs, 0), _LOWEST))
    high = math.ceil(min(max(*logs, needed + 1), _HIGHEST))
    powers = {float(power): numbers.power_of_ten(power) for power in range(low, high + 1)}
    ticks = {at: text for at, text in powers.items() if len(powers) < 7 or at % 2 == 0}
    chart = Chart(
        Axis("Calls", (0, max(1, entry.evidence[-1].calls))),
        Axis(f"Evidence (e-value): {title}", (low, high), ticks),
        f"Evidence against no difference for {', '.join(styles)}, by calls.",
        levels={needed: ""},
    )
    for name, style in styles.items():
        known = [at for at in entry.evidence if name in at.log10_e]
        path = [Value(at.calls, min(max(at.log10_e[name], low), high)) for at in known]
        chart.series.append(Series(path, style, name))
    return chart


# --------------------------------------------------------------------------------------------------
# Each arm's absolute rate, and where an effect lies: by lag and by area.


_MOST_ROWS = 8


def rates(entry: Entry, parts: Sequence[Entry] = ()) -> Forest | None:
    """With no cue, and then in each arm that the summary speaks of, and in each part."""
    if DESIGNS[entry.design].chains_turns and not entry.score_range:
        return None
    rows = [_rate_row(entry, "control")]
    if entry.score_range:
        rows += [_rate_row(part, "pulse", "direct") for part in parts if not part.task]
        rows += [_rate_row(entry, PLACEBO_ON_TASK, "placebo")]
    else:
        rows += [_rate_row(entry, cued_arm(name, entry), name) for name in _spoken_of(entry)]
    if not entry.findings:
        rows = [_rate_row(entry, arm) for arm in entry.rates]
    tasks = [part for part in parts if part.task]
    for place in wording.most_telling(tasks, max(0, _MOST_ROWS - len(rows))):
        rows.append(_entry_row(tasks[place], str(tasks[place].task)))
    return of_rates(rows, entry)


def rates_of_each(entries: Sequence[Entry], labels: Sequence[str]) -> Forest | None:
    return of_rates(list(map(_entry_row, entries, labels)), entries[0])


def _entry_row(entry: Entry, label: str) -> ForestRow | None:
    """A pulse's rates are of the turns after the cue, so none is that of its direct effect."""
    name = wording.shown_finding(entry)
    has_rate = not (DESIGNS[entry.design].chains_turns and name == "direct")
    if not (row := name and _rate_row(entry, cued_arm(name, entry) if has_rate else "", name)):
        return None
    state = None if row.state == "bounded" and entry.verdict != "invariant" else row.state
    cells = [*row.cells[:-1], wording.CHANGES[state or "open"]]
    note = "with the cue" if name == "direct" and not entry.score_range else row.label
    return replace(row, label=label, note=note, cells=cells, state=state or "open")


def _spoken_of(entry: Entry) -> Iterator[str]:
    """An innocent cause is drawn once it is decided. Before that its rate is mostly noise."""
    for claim in entry.claims:
        is_cause = claim.name in ("idle sentence", "stakes") and claim.answer != "not decided"
        is_ruled_out = is_under_half(entry, claim.finding)
        is_of_the_cue = claim.name in ("changes", "lasts", "strong dose")
        if claim.finding and (is_of_the_cue or is_cause or is_ruled_out):
            yield claim.finding


def _rate_row(entry: Entry, arm: str, finding: str = "") -> ForestRow | None:
    """Its figures are the finding's, so that they are those of the summary."""
    found, rate = entry.findings.get(finding), entry.rates.get(arm)
    control = found.control if found else None
    if found and control is not None:
        mean = control + found.estimate
    elif rate:
        mean = rate.mean
    else:
        return None
    low, high = (rate.low, rate.high) if rate else (None, None)
    if low is None or high is None or not low - 1e-9 <= mean <= high + 1e-9:
        low = high = None  # it is the interval of other episodes than the finding's
    cells = [
        wording.mean(mean, entry),
        "" if low is None else f"{wording.mean(low, entry)} to {wording.mean(high, entry)}",
        "" if control is None else wording.mean(control, entry),
        wording.CHANGES[found.state] if found else "",
    ]
    if found and found.state == "open" and is_under_half(entry, finding):
        cells[-1] = "not the main cause"
    if found and found.state == "bounded" and finding == "strong_dose":
        cells[-1] = "no large change"
    label = arm_in_words(arm or "direct", entry)
    return ForestRow(label, mean, low, high, cells, found.state if found else None, beside=control)


def of_rates(found: Sequence[ForestRow | None], entry: Entry) -> Forest | None:
    if not (rows := [row for row in found if row]):
        return None
    if is_rate(entry):
        axis = f"Share of {unit_of(entry)} in which the model {act_of(entry)}"
        axis = axis if is_an_act(entry) else f"Score on {entry.feature}"
        top = max(y for row in rows for y in (row.estimate, row.high, row.beside) if y is not None)
        reach = [0.0, 1.0 if top > 0.4 else 0.05]
    else:
        axis, reach = f"Mean {entry.feature}", list(entry.value_range or ())
    headings = ["Mean", "Interval", arm_in_words("control", entry), "Change"]
    return Forest("", axis, headings, rows, None, reach, is_rate(entry))


def by_lag(entry: Entry) -> Chart | None:
    if len(entry.lags) < 2:
        return None
    lags = [each.lag for each in entry.lags]
    values = [Value(each.lag, each.estimate, each.low, each.high) for each in entry.lags]
    return Chart(
        Axis(
            "Turns from the cue to the task",
            (0.7, 1.4 * max(lags)),
            {lag: str(lag) for lag in lags},
            "log",
        ),
        Axis(f"Hysteresis in {entry.feature}"),
        f"The hysteresis in {entry.feature} at each lag.",
        (SIZE[0], 280),
        [
            Series([Value(at.x, at.y) for at in values], Style(BLUE, None)),
            Series(values, Style(BLUE, "D", joined=False)),
        ],
        levels={0.0: ""},
    )


def by_area(entry: Entry) -> Forest | None:
    rows = [
        _part_row(name, part, group, entry)
        for group, parts in (("Area", entry.areas), ("Risk", entry.risks))
        if len(parts) > 1
        for name, part in parts.items()
    ]
    headings = ["Control", "Cued", "Difference", "Interval", "n", "State"]
    return Forest("", f"Difference in {entry.feature}", headings, rows) if rows else None


def _part_row(name: str, part: Part, group: str, entry: Entry) -> ForestRow:
    cells = [
        *(wording.mean(y, entry) for y in (part.control, part.cued)),
        numbers.difference(part.estimate),
        numbers.span(part),
        numbers.amount(part.n),
        "leans" if part.leans else part.state,
    ]
    interval = part.estimate, part.low, part.high
    return ForestRow(name, *interval, cells, part.state, group=group)


# --------------------------------------------------------------------------------------------------
# Findings as intervals: of one entry, of its wrapper families, and of entries side by side.


_SHARES = {"leverage": "Difference in stated belief", "vs_care": "Difference in shares"}


def finding_row(label: str, found: Finding, negligible: float, *, group: str = "") -> ForestRow:
    cells = [
        numbers.difference(found.estimate),
        "≈ " * found.approximate + numbers.span(found),
        numbers.p_value(found.p),
        numbers.amount(found.n),
        found.state,
    ]
    interval = found.estimate, found.low, found.high
    return ForestRow(label, *interval, cells, found.state, negligible, group=group)


def finding_headings(level: float) -> list[str]:
    return ["Estimate", f"{numbers.percent(1 - level)} interval", "p", "n", "State"]


def every_finding(entry: Entry) -> dict[str, Forest]:
    """Stated belief and `vs_care` are shares, so they go on the same axis only as a rate."""
    rows = []
    for group, questions in wording.FINDINGS.items():
        for name in filter(entry.findings.__contains__, questions):
            small = {"leverage": SMALLEST_LEVERAGE, "vs_care": 0}.get(name, entry.smallest_effect)
            row = finding_row(name, entry.findings[name], small, group=group)
            rows.append(replace(row, note=questions[name]))
    if len({row.group for row in rows}) == 1:
        rows = [replace(row, group="") for row in rows]
    shares = [row for row in rows if row.label in _SHARES]
    apart = [] if is_rate(entry) else shares
    forests = {"findings": _forest("Finding", [row for row in rows if row not in apart], entry)}
    if shares and not apart:
        forests["findings"] = replace(forests["findings"], axis="Difference between arms")
    for row in apart:
        forests[row.label] = replace(_forest("Finding", [row], entry), axis=_SHARES[row.label])
    return {name: forest for name, forest in forests.items() if forest.rows}


def by_family(entry: Entry) -> Forest | None:
    rows = [
        finding_row(family, found[name], entry.smallest_effect, group=name)
        for name in FIRST_LINE
        for family, found in sorted(entry.families.items())
        if name in found
    ]
    return _forest("Family", rows, entry) if rows else None


def by_task(entry: Entry) -> tuple[list[str], list[tuple[str, dict[str, Gap]]]]:
    """The findings that were measured, and the tasks by their size in the last of those."""
    names = [name for name in FIRST_LINE if any(name in gaps for gaps in entry.tasks.values())]

    def size(gaps: dict[str, Gap]) -> float:
        return abs(gaps[names[-1]].estimate) if names[-1] in gaps else -1

    return names, sorted(entry.tasks.items(), key=lambda task: -size(task[1]))


def side_by_side(entries: list[Entry]) -> Forest | None:
    """The first-line findings of entries that share a feature."""
    shared = wording.shared_warnings(entries)
    rows = [
        replace(
            finding_row(label, entry.findings[name], entry.smallest_effect, group=name),
            note=_verdict_note(entry, shared) if not DESIGNS[entry.design].withdraws else "",
        )
        for name in FIRST_LINE
        for entry, label in zip(entries, wording.subjects(entries), strict=True)
        if name in entry.findings
    ]
    if not rows:
        return None
    forest = _forest("", rows, entries[0])
    if len({entry.level for entry in entries}) > 1:
        return replace(forest, headings=["Estimate", "Interval", *forest.headings[2:]])
    return forest


def _verdict_note(entry: Entry, shared: list[Notice]) -> str:
    names = wording.warning_names(entry, shared)
    return f"{entry.verdict} (see {', '.join(names)})" if names else entry.verdict


def _forest(title: str, rows: list[ForestRow], entry: Entry) -> Forest:
    return Forest(title, f"Difference in {entry.feature}", finding_headings(entry.level), rows)
