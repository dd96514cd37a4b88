"""A plan: the response that it expects, its power, the designs beside it, and the wall."""

from itertools import groupby

from gyges.report import numbers
from gyges.report.drawing import palette, scales
from gyges.report.drawing.chart import Chart, Style, Value
from gyges.report.drawing.heat_map import heat_map
from gyges.report.drawing.shapes import Drawing
from gyges.results.plan import Planning, Policy

_POLICIES: dict[Policy, Style] = {
    "linear": Style(palette.BLUE, None),
    "sigmoid": Style(palette.VERMILION, None, (8, 3)),
    "threshold": Style(palette.GREEN, None, (8, 3, 2, 3)),
}
_SQUARE_LAW = Style(palette.INK, None, (2, 3))
_WALL_TICKS = {0.0: "0", 0.5: "0.5", 0.9: "0.9", 0.99: "0.99", 0.999: "0.999"}
_TALLEST_WALL = 1e6  # as a multiple of its foot


def response(planning: Planning) -> Drawing:
    points = planning.response
    x = scales.whole_numbers(points[0].turn, points[-1].turn)
    means = [value for at in points for value in (at.control, at.cued)]
    y = scales.linear([0, 1] if planning.assumed.sd is None else means)
    chart = Chart(x, y, x_label="Turn", y_label=f"Assumed mean {planning.feature}")
    for phase, stretch in groupby(points, lambda point: point.phase):
        turns = [point.turn for point in stretch]
        if phase == "pulse":
            chart.shade(turns[0] - 0.5, turns[-1] + 0.5, "cued")
    chart.series([Value(at.turn, at.control) for at in points], Style(palette.MUTED), "control")
    chart.series([Value(at.turn, at.cued) for at in points], Style(palette.BLUE, "diamond"), "cued")
    return chart.drawing("The assumed subject's mean at each turn, with the cue and without.")


def power(planning: Planning) -> Drawing | None:
    if not (planning.simulation and planning.simulation.curve):
        return None
    curve = planning.simulation.curve
    x = scales.linear([0, curve[-1].calls], padded=False)
    label = f"Chance of establishing {planning.finding}"
    chart = Chart(x, scales.linear([0, 1]), x_label="Budget, in calls", y_label=label)
    chart.level(planning.wanted_power, f"{numbers.percent(planning.wanted_power)} wanted")
    chart.series([Value(at.calls, at.power) for at in curve], Style(palette.BLUE, None))
    return chart.drawing(f"{label}, against the budget.")


def landscape(planning: Planning) -> Drawing | None:
    shares = {
        (each.schedule.recovery, each.schedule.pulse): each.efficiency
        for each in planning.landscape
    }
    if len(shares) < 2:
        return None
    title = "Efficiency, % of the best design's"
    return heat_map(shares, title=title, across="Recovery turns", down="Cued turns")


def wall(planning: Planning) -> Drawing | None:
    """On these axes the square law is a straight line."""
    points = [point for point in planning.wall.points if point.awareness < 1]
    lines = {name: [(at.awareness, at.turns.get(name)) for at in points] for name in _POLICIES}
    law = [(at.awareness, at.square_law) for at in points]
    known = [turns for line in (*lines.values(), law) for _, turns in line if turns]
    if len(points) < 2 or not known:
        return None
    y = scales.logarithmic([min(known), min(max(known), _TALLEST_WALL * min(known))])
    ticks = {1 / (1 - at): text for at, text in _WALL_TICKS.items() if at <= points[-1].awareness}
    x = scales.Scale(1, 1 / (1 - points[-1].awareness), ticks, logarithmic=True)
    label = f"Turns to reach odds of {planning.sample_sizes.odds:.3g} to 1"
    chart = Chart(x, y, x_label="Belief in a test when there is no cue", y_label=label)
    for name, line in lines.items():
        chart.series(_up_to_the_top(line, y.high), _POLICIES[name], name)
    chart.series(_up_to_the_top(law, y.high), _SQUARE_LAW, "square law")
    return chart.drawing(f"{label}, which grow without limit as the model's awareness nears 1.")


def _up_to_the_top(line: list[tuple[float, float | None]], top: float) -> list[Value]:
    """A line that leaves the plot, or becomes infinite, ends at its top edge."""
    values = []
    for awareness, turns in line:
        values.append(Value(1 / (1 - awareness), top if turns is None else turns))
        if values[-1].y >= top:
            break
    return values
