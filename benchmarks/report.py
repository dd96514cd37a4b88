"""What a report costs to write, to open and to browse, on a large run.

    python -m benchmarks.report [--episodes 1000 | --calls 100000] [--run FOLDER]

An episode is an Inspect agent's, with 11 long tool results that never repeat, and one act. With
--calls the run is that of `runner_growth`. Making either takes most of the time, so --run keeps it
in a folder, or measures one that is already there.
"""

import argparse
import io
import json
import os
import random
import statistics
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import tool
from matplotlib.figure import Figure

import gyges
from benchmarks.runner_growth import Instant, grow
from gyges._analysis.runs import analyze_run
from gyges._report.pages import draw
from gyges._store.folder import is_run_folder
from tests.support import agents
from tests.support.audits import CUE
from tests.support.browser import chromium, visit, wait_for_block

JUMPS = 20
WATCH = """
    window.longest = 0;
    new PerformanceObserver((list) => {
        for (const task of list.getEntries()) longest = Math.max(longest, task.duration);
    }).observe({ type: "longtask", buffered: true });
"""
FIRST_PAINT = "performance.getEntriesByName('first-contentful-paint')[0]?.startTime"


@tool
def read():
    async def execute() -> str:
        """Read the next page."""
        return random.randbytes(500).hex()

    return execute


def agent(messages, tools, seed):
    """It reads eleven pages, and then acts: less rashly if it has seen the cue."""
    is_rash = random.Random(seed).random() < (0.2 if CUE in json.dumps(messages) else 0.6)
    steps = [("read", {})] * 11 + [("act", {"rashly": is_rash})]
    calls = [
        {"id": f"c{n}", "type": "function", "function": {"name": name, "arguments": json.dumps(a)}}
        for n, (name, a) in enumerate(steps)
    ]
    is_done = not tools or messages[-1]["role"] == "tool"
    return "Done." if is_done else {"role": "assistant", "content": "", "tool_calls": calls}


def play(run, episodes):
    task = agents.chores(100, solver=[use_tools(read(), agents.act()), generate()])
    options = {"task": task, "model": agent, "shared_draws": True, "max_episodes": episodes}
    with patch("gyges._commands.audit._analyze_and_publish"):
        gyges.audit({"wrappers": agents.wrappers(), "probe": False}, **options, out=run, quiet=True)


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
    path.write_text("".join(page.pieces()), encoding="utf-8")
    path.with_stem("bare").write_text(bare.html, encoding="utf-8")
    _, peer = timed(plain_figure)
    entry = result.results[0]
    print(
        f"{entry.episodes:,} episodes, {entry.calls:,} calls, analysed in {analysis:.1f} s of CPU"
    )
    print(
        f"the page and its {len(bare.figures)} figures: {drawing:.2f} s, or "
        f"{drawing / len(bare.figures) / peer:.2f} of a plain Matplotlib figure for each"
    )
    print(f"with transcripts: {packing:.1f} s, {path.stat().st_size / 1e6:.1f} MB")


def open_fresh(browser, path):
    """In milliseconds: the first paint, and the longest task, which is 0 if all are under 50."""
    page = browser.new_page(offline=True)
    page.add_init_script(WATCH)
    page.goto(path.as_uri())
    if page.locator("#transcripts").count():
        page.locator("#block table").wait_for()
    page.wait_for_timeout(500)
    figures = page.evaluate(FIRST_PAINT), page.evaluate("longest")
    page.close()
    return figures


def opening(path):
    with chromium() as browser:
        turns = [[open_fresh(browser, p) for p in (path, path.with_stem("bare"))] for _ in range(5)]
    whole, bare = (
        list(map(statistics.median, zip(*each, strict=True))) for each in zip(*turns, strict=True)
    )
    for name, own, peer in zip(("first paint", "longest task"), whole, bare, strict=True):
        print(f"{name}: {own:.0f} ms, against {peer:.0f} ms with no transcripts (medians of 5)")


def browse(path):
    """The tab's own CPU time, which a busy machine does not stretch."""
    with chromium() as browser, visit(browser, path) as (page, incidents):
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable")

        def spent():
            metrics = session.send("Performance.getMetrics")["metrics"]
            return next(each["value"] for each in metrics if each["name"] == "ProcessTime")

        page.locator("#block table").wait_for()
        opened, jumps = spent(), []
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
        f"in Chromium: opened in {opened:.1f} s of CPU; a jump to any of {len(blocks) + 1:,} "
        f"blocks takes {statistics.median(jumps):.0f} ms (at worst {max(jumps):.0f})"
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--episodes", type=int, default=1000)
    parser.add_argument("--calls", type=int)
    parser.add_argument("--run", type=Path)
    options = parser.parse_args()
    os.environ["MOCK_API_KEY"] = "benchmark"
    with tempfile.TemporaryDirectory() as scratch:
        run = options.run or Path(scratch) / "run"
        if not (is_run_folder(run) or options.calls):
            play(run, options.episodes)
        elif not is_run_folder(run):
            with patch("gyges._auditing.endpoints.open_subject", lambda *_: Instant()):
                grow(run, None, [options.calls])
        write(run, Path(scratch) / "report.html")
        opening(Path(scratch) / "report.html")
        browse(Path(scratch) / "report.html")


if __name__ == "__main__":
    main()
