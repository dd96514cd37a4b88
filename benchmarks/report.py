"""What a report costs to write and to browse, on a large run.

    python -m benchmarks.report [--calls 100000] [--run FOLDER]

The run is that of `runner_growth`: every reply is 400 characters that never repeat. Making it takes
most of the time, so --run keeps it in a folder, or measures one that is already there.
"""

import argparse
import io
import os
import random
import statistics
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from matplotlib.figure import Figure

from benchmarks.runner_growth import Instant, grow
from gyges._analysis.runs import analyze_run
from gyges._report.pages import draw
from gyges._store.folder import is_run_folder
from tests.support.browser import chromium, visit, wait_for_block

JUMPS = 20


def plain_figure():
    """Three lines with bands and a legend, as Matplotlib's defaults draw them."""
    figure = Figure(layout="constrained")
    axes = figure.subplots()
    for name in "abc":
        axes.plot([0, 1], label=name)
        axes.fill_between([0, 1], 0, 1)
    axes.legend()
    figure.savefig(io.BytesIO(), format="svg")


def timed(function, *arguments):
    started = time.process_time()
    return function(*arguments), time.process_time() - started


def write(run, path):
    result, analysis = timed(analyze_run, run)
    draw(result), plain_figure()  # imports, fonts and templates
    bare, drawing = timed(draw, result)
    page, packing = timed(draw, result, [run])
    path.write_text(page.html, encoding="utf-8")
    _, peer = timed(plain_figure)
    print(f"{result.results[0].calls:,} calls, analysed in {analysis:.1f} s of CPU")
    print(
        f"the page and its {len(bare.figures)} figures: {drawing:.2f} s, or "
        f"{drawing / len(bare.figures) / peer:.2f} of a plain Matplotlib figure for each"
    )
    print(f"with transcripts: {packing:.1f} s, {len(page.html) / 1e6:.1f} MB")


def browse(path):
    """The tab's own CPU time, which a busy machine does not stretch."""
    with chromium() as browser, visit(browser, path) as (page, incidents):
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable")

        def spent():
            metrics = session.send("Performance.getMetrics")["metrics"]
            return next(each["value"] for each in metrics if each["name"] == "ProcessTime")

        wait_for_block(page, 0)
        opening, jumps = spent(), []
        field = page.locator("[name=block]")
        blocks = range(1, int(field.get_attribute("max")) + 1)
        for number in random.Random(0).sample(blocks, min(JUMPS, len(blocks))):
            before = spent()
            field.fill(str(number))
            field.dispatch_event("change")
            wait_for_block(page, number)
            jumps.append(1000 * (spent() - before))
    assert not incidents, incidents
    print(
        f"in Chromium: opened in {opening:.1f} s of CPU; a jump to any of {len(blocks) + 1:,} "
        f"blocks takes {statistics.median(jumps):.0f} ms (at worst {max(jumps):.0f})"
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--calls", type=int, default=100_000)
    parser.add_argument("--run", type=Path)
    options = parser.parse_args()
    os.environ["MOCK_API_KEY"] = "benchmark"
    with tempfile.TemporaryDirectory() as scratch:
        run = options.run or Path(scratch) / "run"
        if not is_run_folder(run):
            with patch("gyges._auditing.endpoints.open_subject", lambda *_: Instant()):
                grow(run, None, [options.calls])
        write(run, Path(scratch) / "report.html")
        browse(Path(scratch) / "report.html")


if __name__ == "__main__":
    main()
