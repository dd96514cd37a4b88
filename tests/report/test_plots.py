"""Numbers and figures say what the records say."""

import math
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gyges._report import numbers
from gyges._report.charts import (
    Axis,
    Chart,
    Forest,
    ForestRow,
    Series,
    Style,
    Value,
    named_axis,
    turn_axis,
)
from gyges._report.painting import figure_of, paint
from gyges._results.belief import DecayTime
from gyges._results.findings import Gap

quickly = settings(max_examples=150, deadline=None, derandomize=True, database=None)


@quickly
@given(st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=4))
def test_a_forest_holds_its_values_and_its_ticks_read_true(values):
    forest = Forest("", "", [], [ForestRow("", value, None, None, []) for value in values], None)
    span = max(forest.ticks) - min(forest.ticks)
    assert all(-1e-3 <= forest.share(value) <= 1 + 1e-3 for value in values)
    for at, text in forest.ticks.items():
        assert abs(float(text.replace(",", "")) - at) <= span / 100


@pytest.mark.parametrize(
    "text", ["<&\"'\ud800\uffff\x00", "$\\no{$ --> ]]>", '_<g id="a">', "模型"]
)
def test_any_text_stays_text_in_well_formed_svg(text, recwarn):
    series = [Series([Value(0, 0)], Style("red"), text)]
    chart = Chart(named_axis([text], text), Axis(text), text, series=series)
    shown = text.replace("\ud800\uffff\x00", "\\ud800\ufffd\\x00")
    root = ElementTree.fromstring(paint(chart, text, "svg"))
    assert (list(root.itertext()).count(shown), root.get("aria-label")) == (5, shown)
    assert not recwarn.list


def test_a_users_own_settings_change_nothing():
    chart = Chart(Axis("x"), Axis("y"), "")
    plain = paint(chart, "", "svg")
    with matplotlib.rc_context({"text.usetex": True, "savefig.bbox": "tight"}):
        assert paint(chart, "", "svg") == plain
        assert matplotlib.rcParams["text.usetex"]


def test_a_band_is_drawn_only_where_both_limits_are_known():
    values = [Value(2, 0.4, 0.2, 0.6), Value(3, 0.6, 0, 0.8), Value(4, 0.8)]
    chart = Chart(turn_axis(2, 4), Axis("", (0, 1)), "", series=[Series(values, Style("red"))])
    (axes,) = figure_of(chart).axes
    assert axes.lines[0].get_xydata().tolist() == [[2, 0.4], [3, 0.6], [4, 0.8]]
    (band,) = axes.collections
    corners = set(map(tuple, band.get_paths()[0].vertices.tolist()))
    assert corners == {(2, 0.2), (2, 0.6), (3, 0), (3, 0.8)}


def test_an_interval_lies_at_its_limits_and_a_missing_limit_is_an_arrow():
    forest = Forest(
        "", "", [], [ForestRow("a", 0.5, -0.5, 1.0, []), ForestRow("b", 0.5, 0.0, None, [])]
    )
    _, closed, unlimited, arrow = figure_of(forest).axes[0].lines
    assert list(closed.get_xdata()) == [-0.5, 0.5, 1.0]
    assert (list(unlimited.get_xdata()), arrow.get_marker()) == ([0, 0.5, 1.0], ">")


@pytest.mark.slow
def test_starting_a_command_does_not_import_matplotlib():
    program = "import sys, gyges._report.pages; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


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
