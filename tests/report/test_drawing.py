"""Numbers and figures say what the records say."""

import math
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gyges.report import numbers
from gyges.report.drawing import scales
from gyges.report.drawing.chart import Chart, Style, Value
from gyges.report.drawing.forest import Forest, Row
from gyges.report.drawing.shapes import Area, Dot, Drawing, Label, Line, fitted
from gyges.report.drawing.svg import to_svg
from gyges.results.findings import Gap
from gyges.results.state_space import DecayTime

quickly = settings(max_examples=150, deadline=None, derandomize=True, database=None)


def shapes(drawing, kind):
    return [shape for shape in drawing.shapes if isinstance(shape, kind)]


def tick(drawing, text, axis):
    return next(label.points[0][axis] for label in shapes(drawing, Label) if label.text == text)


@quickly
@given(st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=4))
def test_a_scale_holds_its_values_and_its_ticks_read_true(values):
    scale = scales.linear(values)
    span = scale.high - scale.low
    assert scale.low - 1e-6 * span <= min(values) <= max(values) <= scale.high + 1e-6 * span
    assert 2 <= len(scale.ticks) <= 8
    for at, text in scale.ticks.items():
        assert abs(float(text.replace(",", "")) - at) <= span / 100
        assert 0 <= scale.share(at) <= 1


@quickly
@given(st.text(st.characters() | st.sampled_from("<&\"'\ud800\uffff\x00")))
def test_any_text_makes_well_formed_svg(text):
    drawing = Drawing(10, 10, text, [Label([(0, 0)], fitted(text, 100))])
    assert len(ElementTree.fromstring(str(to_svg(drawing)).encode())) == 1


def test_a_point_and_its_band_lie_at_their_ticks():
    chart = Chart(scales.whole_numbers(2, 4), scales.linear([0, 1]), x_label="", y_label="")
    chart.series([Value(2, 0.4, 0.2, 0.6), Value(3, 0.6, 0, 0.8), Value(4, 0.8)], Style("red"))
    drawing = chart.drawing("")
    assert shapes(drawing, Dot)[1].points == [
        (tick(drawing, "3", 0), pytest.approx(tick(drawing, "0.6", 1)))
    ]
    (band,) = shapes(drawing, Area)  # none at the last point, which has no limits
    heights = [tick(drawing, text, 1) for text in ("0.2", "0", "0.8", "0.6")]
    assert [y for _, y in band.points] == pytest.approx(heights)


def test_an_interval_lies_at_its_ticks_and_a_missing_limit_is_an_arrow():
    closed, unlimited = Row("a", 0.5, -0.5, 1.0, []), Row("b", 0.5, 0.0, None, [])
    forest = Forest("", "", [], [closed, unlimited])
    ruler, strip = forest.ruler(), forest.strip(closed)
    assert [x for x, _ in shapes(strip, Line)[-1].points] == [
        tick(ruler, "-0.5", 0),
        tick(ruler, "1.0", 0),
    ]
    assert shapes(strip, Dot)[0].points[0][0] == tick(ruler, "0.5", 0)
    assert (len(shapes(strip, Area)), len(shapes(forest.strip(unlimited), Area))) == (0, 1)


def test_what_was_not_measured_is_never_written_as_a_number():
    assert numbers.span(Gap(estimate=0, low=None, high=None, n=1)) == "no limits"
    assert numbers.span(Gap(estimate=0, low=-1, high=None, n=1)) == "-1.000 or more"
    assert {write(None) for write in (numbers.number, numbers.percent, numbers.dollars)} == {"–"}
    assert "at least 4" in numbers.decay_time(DecayTime(estimate=None, low=4, high=None, window=4))


def test_rounding_never_makes_a_certainty_or_a_zero():
    assert (numbers.percent(0.9999), numbers.percent(1e-5)) == (">99.9%", "<0.1%")
    assert (numbers.chance(1.0), numbers.p_value(0.0)) == (">99.9%", "<1e-300")
    assert (numbers.difference(-2e-5), numbers.dollars(0.001)) == ("-2e-05", "<$0.01")


@pytest.mark.parametrize(
    ("log10", "text"),
    [(0, "1"), (math.log10(342), "340"), (4.63, "4 × 10⁴"), (4.99, "10⁵"), (900, "10⁹⁰⁰")],
)
def test_powers_of_ten(log10, text):
    assert numbers.power_of_ten(log10) == text
