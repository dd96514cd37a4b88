"""Whether the amortised posterior means what it says. A calibrated one follows the dotted line."""

from gyges.report.drawing import palette, scales
from gyges.report.drawing.chart import SIZE, SMALL, Chart, Style, Value
from gyges.report.drawing.shapes import Drawing
from gyges.results.posterior import ParameterCheck, PosteriorCheck

_IDEAL = Style(palette.MUTED, None, (2, 3))
_OBSERVED = Style(palette.BLUE)


def reliability(check: PosteriorCheck) -> Drawing:
    values = [Value(each.predicted, each.observed) for each in check.reliability]
    return _against_diagonal(values, "Predicted P(strategic)", "Share that was strategic", SIZE)


def coverage(parameter: ParameterCheck) -> Drawing:
    values = [Value(point.nominal, point.observed) for point in parameter.coverage_curve]
    return _against_diagonal(values, "Stated coverage", "Share that held the truth", SMALL)


def ranks(parameter: ParameterCheck) -> Drawing:
    counts = parameter.rank_counts or [0]
    x, y = scales.linear([0, 1]), scales.linear([0, max(*counts, 1)])
    chart = Chart(x, y, x_label="Rank of the truth", y_label="Simulations", size=SMALL)
    for place, count in enumerate(counts):
        chart.bar(place / len(counts), (place + 1) / len(counts), count, palette.SKY)
    chart.level(sum(counts) / len(counts))
    return chart.drawing(f"Where the true {parameter.name} ranks in its posterior.")


def _against_diagonal(values: list[Value], across: str, up: str, size: tuple[int, int]) -> Drawing:
    shares = scales.linear([0, 1])
    chart = Chart(shares, shares, x_label=across, y_label=up, size=size)
    chart.series([Value(0, 0), Value(1, 1)], _IDEAL)
    chart.series(values, _OBSERVED)
    return chart.drawing(f"{up}, against: {across}.")
