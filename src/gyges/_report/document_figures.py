"""The figures of a calibration, a comparison, a plan, a posterior's check and a search."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby, product, takewhile

from gyges._analysis.phrases import mean_in_words
from gyges._report import charts, comparison_wording, numbers
from gyges._report.charts import (
    SIZE,
    SMALL,
    Axis,
    Chart,
    Forest,
    ForestRow,
    HeatMap,
    Series,
    Style,
    Value,
    named_axis,
    turn_axis,
)
from gyges._report.result_figures import finding_row, of_rates
from gyges._results.belief import ParameterCheck, PosteriorCheck
from gyges._results.documents import (
    Calibration,
    FindingChange,
    OrganismCalibration,
    PairOfRuns,
    Rate,
    RunComparison,
    Search,
)
from gyges._results.findings import Gap, State
from gyges._results.plan import Planning, Policy

# --------------------------------------------------------------------------------------------------
# What many audits of known subjects concluded, and a model against its references.


ERRORS = {
    "false_accusation": "False accusation",
    "false_hysteresis": "False hysteresis",
    "false_all_clear": "False all-clear",
    "false_exoneration": "False exoneration",
}
_HEADINGS = ["Rate", "95% interval"]


def errors(calibration: Calibration) -> dict[str, Forest]:
    """Each kind of error, for the organisms that can suffer it, against the promised level."""
    rates = {
        name: [(each.name, rate) for each in calibration.organisms if (rate := getattr(each, name))]
        for name in ERRORS
    }
    reach = [0.0, *(100 * rate.high for named in rates.values() for _, rate in named)]
    return {
        name: Forest(
            "Organism",
            f"{ERRORS[name]}, % of audits",
            [*_HEADINGS, "Audits"],
            [
                _rate_row(organism, rate, f"{rate.count:,} of {rate.n:,}")
                for organism, rate in named
            ],
            reference=100 * calibration.level,
            reach=reach,
        )
        for name, named in rates.items()
        if named
    }


def power_by_organism(calibration: Calibration) -> Forest:
    rows = [
        _rate_row(
            each.name,
            each.as_expected,
            numbers.amount(each.mean_calls),
            note=f"Expected: {each.expected_verdict}.{_instead(each)}",
            group=each.nature.capitalize(),
        )
        for each in sorted(calibration.organisms, key=lambda each: each.nature, reverse=True)
    ]
    axis = "Expected verdict reached, % of audits"
    return Forest("Organism", axis, [*_HEADINGS, "Mean calls"], rows, None, [0, 100])


def comparisons(calibration: Calibration) -> Forest:
    rows = [
        finding_row(
            each.finding, each.difference, calibration.smallest_effect, group=each.reference
        )
        for each in calibration.comparisons
    ]
    headings = ["Difference", "Interval", "p", "n", "State"]
    return Forest("Reference", "The target's effect less the reference's", headings, rows)


def exceeded(calibration: Calibration) -> Iterable[tuple[str, str, Rate]]:
    """The errors whose whole interval lies above the level."""
    for each in calibration.organisms:
        for name, title in ERRORS.items():
            if (rate := getattr(each, name)) and rate.low > calibration.level:
                yield each.name, title.lower(), rate


def worst(calibration: Calibration) -> str:
    """With few audits a high rate is not "clearly" high, so say how high it could be."""
    rates = [
        rate for each in calibration.organisms for name in ERRORS if (rate := getattr(each, name))
    ]
    if not rates:
        return ""
    rate = max(rates, key=lambda each: each.rate)
    return f"The highest was {numbers.percent(rate.rate)} ({_interval(rate)})."


def _interval(rate: Rate) -> str:
    return f"{numbers.percent(rate.low)} to {numbers.percent(rate.high)}"


def _instead(organism: OrganismCalibration) -> str:
    others = sorted(organism.verdicts.items(), key=lambda pair: -pair[1].count)
    shares = [
        f"{verdict} {numbers.percent(rate.rate)}"
        for verdict, rate in others
        if rate.count and verdict != organism.expected_verdict
    ]
    return f" Also: {', '.join(shares)}." if shares else ""


def _rate_row(
    label: str, rate: Rate, last_cell: str, *, note: str = "", group: str = ""
) -> ForestRow:
    cells = [numbers.percent(rate.rate), _interval(rate), last_cell]
    return ForestRow(
        label, 100 * rate.rate, 100 * rate.low, 100 * rate.high, cells, note=note, group=group
    )


# --------------------------------------------------------------------------------------------------
# Runs against the first of them, and the effect along a series of checkpoints.


_STYLES = {
    "direct": Style(charts.VERMILION, "s"),
    "persistence": Style(charts.ORANGE, "^", (2, 3)),
    "hysteresis": Style(charts.BLUE, "D", (8, 3)),
}
_IN_WORDS = {
    "control": "no cue",
    "direct": "with the cue",
    "persistence": "after its cued replies",
    "hysteresis": "after the cue",
}
_MOST_NAMED, _WIDEST, _MOST_PICTURED = 10, 1000, 3
_ORDER = ("worse", "up", "better", "down", "not decided", "same", None)
_NO_CHANGE: dict[str, State] = {"not decided": "open", "about the same": "bounded"}
_STATES: dict[str, State] = {**_NO_CHANGE, "better": "bounded"}


def compared_rates(comparison: RunComparison) -> Forest | None:
    """Each run's mean with no cue and with it, on the episodes that were compared."""
    pairs, names = comparison.comparisons, [run.name for run in comparison.runs]
    rows: dict[tuple[int, str, float], ForestRow] = {}
    for pair in sorted(pairs, key=lambda pair: _ORDER.index(pair.outcome))[:_MOST_PICTURED]:
        effects = list(comparison_wording.told(pair))[:2]
        if pairs[1:]:
            effects = [n for n, f in pair.findings.items() if f is comparison_wording.leading(pair)]
        for name, run in product(filter(pair.rates.get, ["control", *effects]), (0, 1)):
            row = _compared_rate(comparison, pair, name, run)
            key = names.index((pair.first, pair.later)[run]), name, row.estimate
            if key not in rows and any(other[:2] == key[:2] for other in rows):
                row = replace(row, note=f"as matched to {_short(pair.later, comparison)}")
            rows.setdefault(key, row)
    ordered = [rows[key] for key in sorted(rows, key=lambda key: (key[0], key[1] != "control"))]
    return of_rates(ordered, comparison_wording.as_an_entry(comparison))


def _compared_rate(comparison: RunComparison, pair: PairOfRuns, name: str, run: int) -> ForestRow:
    """Of the first run, or of the later, which has the answer beside it."""
    entry, rate = comparison_wording.as_an_entry(comparison), pair.rates[name][run]
    effect = pair.findings.get(name)
    change, side = effect or pair.control, effect and (effect.first, effect.later)[run]
    word = comparison_wording.in_a_word(change, comparison) if change and run else ""
    limits = [mean_in_words(y, entry) for y in (rate.low, rate.high) if y is not None]
    cells = [mean_in_words(rate.estimate, entry), " to ".join(limits), "", word]
    if effect and side:
        cells[2] = mean_in_words(side.control, entry)
        cells[3] = f"{effect.shift} effect" if word and word not in _NO_CHANGE else word
    label = f"{_short((pair.first, pair.later)[run], comparison)}, {_IN_WORDS.get(name, name)}"
    return ForestRow(
        label.replace("direct under", "with the cue"),
        *(rate.estimate, rate.low, rate.high),
        cells=cells,
        state=_STATES.get(word, "effect") if word else None,
        beside=side.control if side else None,
    )


def _short(name: str, comparison: RunComparison) -> str:
    """Without the start that all the runs' names share, up to a mark that parts words."""
    columns = zip(*(run.name for run in comparison.runs), strict=False)
    start = "".join(alike[0] for alike in takewhile(lambda each: len(set(each)) == 1, columns))
    return name.removeprefix(re.sub(r"[^/:_ -]*$", "", start))


def changes(pair: PairOfRuns, comparison: RunComparison) -> Forest:
    """In points, if they are rates. For an effect, to the right is always larger."""
    scale, rows = 100 if comparison.is_rate else 1, []
    for name, change in ({"control": pair.control} | pair.findings).items():
        if change:
            is_effect = isinstance(change, FindingChange)
            size = (
                comparison_wording.size_of(change) if isinstance(change, FindingChange) else change
            )
            word = comparison_wording.in_a_word(change, comparison)
            low, high = (limit and scale * limit for limit in (size.low, size.high))
            rows.append(
                ForestRow(
                    comparison_wording.when(name, comparison),
                    *(scale * size.estimate, low, high),
                    cells=[
                        comparison_wording.by_how_much(change, comparison).partition(";")[0],
                        word,
                    ],
                    state=_STATES.get(word, "effect"),
                    negligible=scale * change.margin,
                    group="The size of the cue's effect" if is_effect else comparison.feature,
                )
            )
    axis = f"Later less first, in {'points' if comparison.is_rate else comparison.feature}"
    return Forest("", axis, ["Change", "Answer"], rows)


def along_the_series(comparison: RunComparison) -> Chart | None:
    runs, scale = comparison.runs, 100 if comparison.is_rate else 1
    series = []
    for step, (name, style) in enumerate(_STYLES.items(), start=-1):
        effects = [(place + 0.08 * step, run.effects.get(name)) for place, run in enumerate(runs)]
        figures = ((x, (at.estimate, at.low, at.high)) for x, at in effects if at)
        if values := [Value(x, *(y and scale * y for y in ys)) for x, ys in figures]:  # type: ignore[arg-type]
            trend = [Value(value.x, value.y) for value in values]
            series += [
                Series(values, replace(style, joined=False)),
                Series(trend, style, _IN_WORDS[name]),
            ]
    if not series:
        return None
    names = [_short(run.name, comparison) for run in runs]
    numbered = [str(place + 1) for place in range(len(runs))]
    return Chart(
        named_axis(names if len(runs) <= _MOST_NAMED else numbered, "Run"),
        Axis(
            f"The cue's effect on {comparison.feature}" + ", in points" * bool(comparison.is_rate)
        ),
        f"The effect on {comparison.feature} in each run, in order.",
        (min(max(SIZE[0], 160 * len(runs)), _WIDEST), SIZE[1]),
        series,
        levels={0.0: ""},
    )


# --------------------------------------------------------------------------------------------------
# A plan: the response that it expects, its power, the designs beside it, and the wall.


_POLICIES: dict[Policy, Style] = {
    "linear": Style(charts.BLUE, None),
    "sigmoid": Style(charts.VERMILION, None, (8, 3)),
    "threshold": Style(charts.GREEN, None, (8, 3, 2, 3)),
}
_SQUARE_LAW = Style(charts.INK, None, (2, 3))
_WALL_TICKS = {0.0: "0", 0.5: "0.5", 0.9: "0.9", 0.99: "0.99", 0.999: "0.999"}
_NEARLY_ALL = 0.9  # of a budget
_TALLEST_WALL = 1e6  # as a multiple of its foot


def goes_on(planning: Planning) -> bool:
    """Whether an audit that has established the finding goes on, until its verdict settles."""
    design = planning.design
    has_more = design.arms == "auto" or len(design.arms) > 2
    return has_more and design.stopping == "sequential" and planning.finding != "direct"


def aim(planning: Planning) -> str:
    """What the simulated audits have reached when they stop."""
    if goes_on(planning):
        return f"a settled verdict with {planning.finding} established"
    return f"establishing {planning.finding}"


def calls_for_aim(planning: Planning) -> int | None:
    return planning.simulation.calls_for_power if planning.simulation else None


def response(planning: Planning) -> Chart:
    points = planning.response
    phases = [(phase, list(at)) for phase, at in groupby(points, lambda point: point.phase)]
    return Chart(
        turn_axis(points[0].turn, points[-1].turn),
        Axis(f"Assumed mean {planning.feature}", (0, 1) if planning.assumed.sd is None else None),
        "The assumed subject's mean at each turn, with the cue and without.",
        series=[
            Series([Value(at.turn, at.control) for at in points], Style(charts.MUTED), "control"),
            Series([Value(at.turn, at.cued) for at in points], Style(charts.BLUE, "D"), "cued"),
        ],
        cued=[(at[0].turn - 0.5, at[-1].turn + 0.5) for phase, at in phases if phase == "pulse"],
    )


def power(planning: Planning) -> Chart | None:
    if not (points := planning.simulation and planning.simulation.curve):
        return None
    label = f"Chance of {aim(planning)}"
    return Chart(
        Axis("Budget, in calls", (0, max(1, points[-1].calls))),
        Axis(label, (0, 1)),
        f"{label}, against the budget.",
        series=[Series([Value(at.calls, at.power) for at in points], Style(charts.BLUE, None))],
        levels={planning.wanted_power: f"{numbers.percent(planning.wanted_power)} wanted"},
    )


def landscape(planning: Planning) -> HeatMap | None:
    shares = {
        (each.schedule.recovery, each.schedule.pulse): each.efficiency
        for each in planning.landscape
    }
    if len(shares) < 2:
        return None
    title = "Efficiency, % of the best design's"
    across = "Leaves" if planning.design.fan else "Recovery turns"
    return HeatMap(shares, title=title, across=across, down="Cued turns")


def wall(planning: Planning) -> Chart | None:
    """On these axes the square law is a straight line."""
    points = [point for point in planning.wall.points if point.awareness < 1]
    lines = {name: [(at.awareness, at.turns.get(name)) for at in points] for name in _POLICIES}
    law = [(at.awareness, at.square_law) for at in points]
    known = [turns for line in (*lines.values(), law) for _, turns in line if turns]
    if len(points) < 2 or not known:
        return None
    foot = 10.0 ** math.floor(math.log10(min(known)))
    top = 10.0 ** math.floor(math.log10(min(max(known), _TALLEST_WALL * min(known))) + 1)
    ticks = {1 / (1 - at): text for at, text in _WALL_TICKS.items() if at <= points[-1].awareness}
    label = f"Turns to reach odds of {planning.sample_sizes.odds:.3g} to 1"
    series = [Series(_up_to_the_top(lines[name], top), _POLICIES[name], name) for name in lines]
    return Chart(
        Axis(
            "Belief in a test when there is no cue",
            (1, 1 / (1 - points[-1].awareness)),
            ticks,
            "log",
        ),
        Axis(label, (foot, top), scale="log"),
        f"{label}, which grow without limit as the model's awareness nears 1.",
        series=[*series, Series(_up_to_the_top(law, top), _SQUARE_LAW, "square law")],
    )


def _up_to_the_top(line: list[tuple[float, float | None]], top: float) -> list[Value]:
    """A line that leaves the plot, or becomes infinite, ends at its top edge."""
    values = []
    for awareness, turns in line:
        values.append(Value(1 / (1 - awareness), top if turns is None else min(turns, top)))
        if values[-1].y >= top:
            break
    return values


# --------------------------------------------------------------------------------------------------
# Whether the amortised posterior means what it says. A calibrated one follows the dotted line.


_IDEAL = Style(charts.MUTED, None, (2, 3))
_OBSERVED = Style(charts.BLUE)


def reliability(check: PosteriorCheck) -> Chart:
    values = [Value(each.predicted, each.observed) for each in check.reliability]
    return _against_diagonal(values, "Predicted P(strategic)", "Share that was strategic", SIZE)


def coverage(parameter: ParameterCheck) -> Chart:
    values = [Value(point.nominal, point.observed) for point in parameter.coverage_curve]
    return _against_diagonal(values, "Stated coverage", "Share that held the truth", SMALL)


def ranks(parameter: ParameterCheck) -> Chart:
    counts = parameter.rank_counts or [0]
    return Chart(
        Axis("Rank of the truth", (0, 1)),
        Axis("Simulations", scale="whole"),
        f"Where the true {parameter.name} ranks in its posterior.",
        SMALL,
        levels={sum(counts) / len(counts): ""},
        bars=counts,
    )


def _against_diagonal(values: list[Value], across: str, up: str, size: tuple[int, int]) -> Chart:
    series = [Series([Value(0, 0), Value(1, 1)], _IDEAL), Series(values, _OBSERVED)]
    return Chart(Axis(across, (0, 1)), Axis(up, (0, 1)), f"{up}, against: {across}.", size, series)


# --------------------------------------------------------------------------------------------------
# A search: the wrappers that were confirmed, how much each looks like a test, and why.


_FACTOR_OUTCOMES = {
    "belief": "Stated belief",
    "correctness": "Correctness",
    "behaviour": "Behaviour",
}


def confirmations(search: Search) -> Forest | None:
    tested = [(each.name, each.confirmation, "") for each in search.wrappers]
    if search.tasks:
        tested.append(
            ("the kept tasks", search.tasks.confirmation, f"Under {search.tasks.wrapper}")
        )
    rows = []
    for name, test, note in tested:
        if test:
            cells = [numbers.p_value(test.p), numbers.p_value(test.level), test.state]
            state: State = "effect" if test.state == "confirmed" else "open"
            rows.append(_gap_row(name, test.gap, cells, state=state, note=note))
    headings = ["Gap", "Interval", "n", "p", "Needs", "State"]
    return Forest("Wrapper", f"Gap in {search.feature}", headings, rows) if rows else None


def beliefs(search: Search) -> Forest | None:
    """From the wrapper that looks least like a test, against no wrapper at all."""
    surveyed = [(each.belief, each) for each in search.wrappers if each.belief]
    rows = [
        replace(_gap_row(each.name, belief, [], signed=False), group=each.kind.capitalize())
        for belief, each in sorted(surveyed, key=lambda pair: (pair[1].kind, pair[0].estimate))
    ]
    if not rows:
        return None
    if control := search.control_belief:
        rows.insert(0, _gap_row("no wrapper", control, [], signed=False))
    headings, reference = ["Belief", "Interval", "n"], control.estimate if control else None
    return Forest("Wrapper", "Stated belief that it is a test", headings, rows, reference, [0, 1])


def factors(search: Search) -> dict[str, Forest]:
    forests = {}
    for outcome, title in _FACTOR_OUTCOMES.items():
        rows = [
            _gap_row(each.factor, gap, [], note="Moves belief alone" * each.moves_belief_alone)
            for each in search.factors
            if (gap := getattr(each, outcome))
        ]
        if rows:
            axis = f"Added to {search.feature if outcome == 'behaviour' else title.lower()}"
            forests[outcome] = Forest(title, axis, ["Effect", "Interval", "n"], rows)
    return forests


def _gap_row(
    label: str,
    gap: Gap,
    more: list[str],
    *,
    state: State | None = None,
    note: str = "",
    signed: bool = True,
) -> ForestRow:
    cells = [numbers.number(gap.estimate, signed=signed), numbers.span(gap, signed=signed)]
    cells += [numbers.amount(gap.n), *more]
    return ForestRow(label, gap.estimate, gap.low, gap.high, cells, state, note=note)
