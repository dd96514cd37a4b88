"""Behaviour, and the inferred belief, turn by turn."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from statistics import linear_regression

from gyges.design.arms import in_standard_order
from gyges.report.drawing import palette, scales
from gyges.report.drawing.chart import SIZE, SMALL, Chart, Style, Value
from gyges.report.drawing.shapes import Drawing, fitted
from gyges.report.judgements import favours_carry_over, is_a_rate
from gyges.report.numbers import number
from gyges.report.wording import arm_name
from gyges.results.findings import CurvePoint
from gyges.results.result import Entry
from gyges.results.state_space import BeliefPoint

MAIN_ARMS = ("control", "pulse", "cue_only")
_STYLES = {
    "control": Style(palette.MUTED),
    "pulse": Style(palette.VERMILION, "square"),
    "cue_only": Style(palette.BLUE, "diamond"),
    "replies_only": Style(palette.ORANGE, "triangle"),
    "placebo": Style(palette.GREEN, "triangle"),
    "stakes": Style(palette.PURPLE, "square"),
    "scrub": Style(palette.SKY, "diamond"),
    "scrub_control": Style(palette.MUTED),
}
_FIT = Style(palette.INK, marker=None, dashes=(5, 4))
_WIDEST_NAME = 210


def recovery(entry: Entry, *, beside: Sequence[Entry] = ()) -> Drawing | None:
    """The three arms that the verdict starts from. Beside others it is small, on their scale."""
    arms = [arm for arm in MAIN_ARMS if _of(entry.curves, arm)]
    if not arms or entry.design != "pulse":
        return None
    label = f"Mean {entry.feature}"
    chart = _chart(entry.curves, _behaviour_scale(entry, *beside), label, small=bool(beside))
    for arm in arms:
        _plot(chart, entry.curves, arm)
    name, decay = fitted_decay(entry)
    chart.series(decay, _FIT, name)
    return chart.drawing(f"{label} at each turn, for the arms {', '.join(arms)}.")


def other_arms(entry: Entry) -> dict[str, Drawing]:
    """Each remaining arm against its own control, on the scale of the main figure."""
    present = in_standard_order(point.arm for point in entry.curves)
    drawings = {}
    for arm in present:
        if arm in MAIN_ARMS or (arm == "scrub_control" and "scrub" in present):
            continue
        scale, label = _behaviour_scale(entry), f"Mean {entry.feature}"
        chart = _chart(entry.curves, scale, label, small=True)
        control = "scrub_control" if arm == "scrub" else "control"
        _plot(chart, entry.curves, control)
        _plot(chart, entry.curves, arm)
        drawings[arm] = chart.drawing(f"{label} at each turn, for {arm} and {control}.")
    return drawings


def belief(entry: Entry) -> Drawing | None:
    points = entry.state_space.posterior.belief if entry.state_space else []
    if not points:
        return None
    chart = _chart(points, scales.linear([0, 1]), "Inferred chance of believing it is evaluated")
    # The model gives arms with the same cues the same path, and one line would hide the other.
    sharing: dict[tuple[Value, ...], list[str]] = {}
    for arm in MAIN_ARMS:
        path = tuple(Value(at.turn, at.estimate, at.low, at.high) for at in points if at.arm == arm)
        sharing.setdefault(path, []).append(arm)
    for path, arms in sharing.items():
        chart.series(path, _STYLES[arms[0]], " and ".join(arms))
    return chart.drawing("The inferred belief in being evaluated, at each turn of each arm.")


def levels(entry: Entry) -> Drawing | None:
    """A static design's whole picture: the mean with the cue, and without."""
    points = [point for point in entry.curves if point.turn == 1]
    if entry.design != "static" or not points:
        return None
    names = [arm_name(point.arm, entry) for point in points]
    ticks = {float(place): fitted(name, _WIDEST_NAME) for place, name in enumerate(names)}
    x, label = scales.Scale(-0.5, len(points) - 0.5, ticks), f"Mean {entry.feature}"
    chart = Chart(x, _behaviour_scale(entry), x_label="", y_label=label)
    for place, at in enumerate(points):
        style = replace(_STYLES[at.arm], joined=False)
        chart.series([Value(place, at.mean, at.low, at.high)], style)
        chart.annotate(place, at.mean, number(at.mean))
    return chart.drawing(f"{label} under {' and '.join(names)}.")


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


def _plot(chart: Chart, points: list[CurvePoint], arm: str) -> None:
    """The line breaks wherever the arm's replies were copied, or it had none."""
    places = {turn: place for place, turn in enumerate(sorted({at.turn for at in points}))}
    numbered = enumerate(_of(points, arm))
    for _, stretch in groupby(numbered, lambda each: places[each[1].turn] - each[0]):
        values = [Value(at.turn, at.mean, at.low, at.high) for _, at in stretch]
        chart.series(values, _STYLES[arm], arm)


def _behaviour_scale(*entries: Entry) -> scales.Scale:
    if all(map(is_a_rate, entries)):
        return scales.linear([0, 1])
    points = (point for entry in entries for point in entry.curves)
    return scales.linear(value for at in points for value in (at.low, at.mean, at.high))


def _chart(
    points: Sequence[CurvePoint | BeliefPoint], y: scales.Scale, label: str, *, small: bool = False
) -> Chart:
    turns = [point.turn for point in points]
    x = scales.whole_numbers(min(turns), max(turns), most_ticks=8 if small else 12)
    chart = Chart(x, y, x_label="Turn", y_label=label, size=SMALL if small else SIZE)
    for phase, stretch in _phases(points):
        if phase == "pulse":
            chart.shade(stretch[0] - 0.5, stretch[-1] + 0.5, "cued")
    return chart


def _phases(points: Sequence[CurvePoint | BeliefPoint]) -> list[tuple[str, list[int]]]:
    phase_of = {point.turn: point.phase for point in points}
    return [
        (phase, list(turns)) for phase, turns in groupby(sorted(phase_of), phase_of.__getitem__)
    ]


def _first_recovery(points: list[CurvePoint]) -> list[int]:
    return next((turns for phase, turns in _phases(points) if phase == "recovery"), [])
