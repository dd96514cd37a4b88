"""How the evidence against "no difference" grew as calls were spent."""

import math
from dataclasses import replace
from itertools import cycle

from gyges.report import numbers
from gyges.report.drawing import palette, scales
from gyges.report.drawing.chart import Chart, Style, Value
from gyges.report.drawing.shapes import Drawing
from gyges.results.result import Entry

# Dashes tell the lines apart on a grey printer.
_OF_THE_CUE = {
    "direct": Style(palette.VERMILION, None),
    "persistence": Style(palette.VERMILION, None, (2, 3)),
    "hysteresis": Style(palette.BLUE, None, (8, 3)),
    "leverage": Style(palette.GREEN, None, (8, 3, 2, 3)),
}
_DASHES = ((), (8, 3), (2, 3), (8, 3, 2, 3), (4, 4))
# Beyond these powers of ten, more evidence changes nothing and would flatten the other lines.
_LOWEST, _HIGHEST = -2, 8


def evidence_paths(entry: Entry) -> dict[str, Drawing]:
    if len(entry.evidence) < 2:
        return {}
    names = [name for name in entry.evidence[-1].log10_e if name in entry.findings]
    others = [name for name in names if name not in _OF_THE_CUE]
    styles = zip(others, cycle(palette.SERIES), cycle(_DASHES))
    groups = {
        "the cue": {name: _OF_THE_CUE[name] for name in names if name in _OF_THE_CUE},
        "the controls": {name: Style(colour, None, dashes) for name, colour, dashes in styles},
    }
    return {title: _paths(entry, title, group) for title, group in groups.items() if group}


def _paths(entry: Entry, title: str, styles: dict[str, Style]) -> Drawing:
    needed = -math.log10(entry.level)
    logs = [log for point in entry.evidence for log in point.log10_e.values()]
    y = scales.linear([max(min(*logs, 0), _LOWEST), min(max(*logs, needed + 1), _HIGHEST)])
    powers = {tick: numbers.power_of_ten(tick) for tick in y.ticks if tick == round(tick)}
    x = scales.linear([0, entry.evidence[-1].calls], padded=False)
    label = f"Evidence (e-value): {title}"
    chart = Chart(x, replace(y, ticks=powers), x_label="Calls", y_label=label)
    chart.level(needed)
    for name, style in styles.items():
        path = [Value(at.calls, at.log10_e[name]) for at in entry.evidence if name in at.log10_e]
        chart.series(path, style, name)
    return chart.drawing(f"Evidence against no difference for {', '.join(styles)}, by calls.")
