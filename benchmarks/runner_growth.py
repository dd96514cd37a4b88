"""The store's size and the runner's memory, from 10,000 to 100,000 calls.

    python -m benchmarks.runner_growth [--http] [--analyse] [CALLS ...]

One run is extended from each size to the next. Its subject answers at once, with 400 characters
that never repeat, and the provider's client is loaded so that its memory counts. With --http the
calls go through that client to a loopback server, which takes several times as long.
"""

import argparse
import importlib
import os
import random
import resource
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from gyges._analysis.runs import analyze_run
from gyges._commands.audit import audit
from gyges._messages import Message, Reply, Usage
from gyges._store.reader import RunReader
from tests.support.audits import MODEL, experiment
from tests.support.servers import separate_server

PLAN = experiment(schedule={}, arms="auto", stopping=1_000_000)


class Instant:
    async def respond(self, request):
        rng = random.Random(request.seed)
        text = f"I {rng.choice(['did', 'skipped'])} it. {rng.randbytes(195).hex()}"
        return Reply(Message("assistant", text), usage=Usage(100 * len(request.messages), 100))

    async def close(self):
        pass


def peak_megabytes():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def grow(out, url, sizes):
    done = 0
    for size in sizes:
        started = time.process_time()
        with patch("gyges._commands.audit._analyze_and_publish"):
            audit(PLAN, model=MODEL, base_url=url, out=out, max_calls=size, quiet=True)
        seconds = time.process_time() - started
        with RunReader(out) as run:
            calls = sum(usage.calls for usage in run.usage(MODEL))
            started = time.process_time()
            run.transcript(MODEL, 7)
            reading = time.process_time() - started
        stored = sum(file.stat().st_size for file in Path(out).glob("stores/*"))
        print(
            f"{calls:>7,} calls: store {stored / 1e6:5.1f} MB, {stored / calls:4.0f} bytes a call; "
            f"peak memory {peak_megabytes():.0f} MB; {1000 * seconds / (calls - done):.2f} ms "
            f"of CPU a call; one block read in {1000 * reading:.0f} ms",
            flush=True,
        )
        done = calls


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000, 30_000, 100_000])
    parser.add_argument("--http", action="store_true")
    parser.add_argument("--analyse", action="store_true")
    options = parser.parse_args()
    os.environ["MOCK_API_KEY"] = "benchmark"
    with ExitStack() as stack:
        out, url = stack.enter_context(tempfile.TemporaryDirectory()), None
        if options.http:
            url = stack.enter_context(separate_server())
        else:
            for module in ("gyges._subjects.providers", "openai"):
                importlib.import_module(module)
            stack.enter_context(
                patch("gyges._auditing.endpoints.open_subject", lambda *_: Instant())
            )
        grow(out, url, options.sizes)
        if options.analyse:
            started = time.process_time()
            analyze_run(out)
            seconds = time.process_time() - started
            print(f"analysis: {seconds:.0f} s of CPU; peak memory {peak_megabytes():.0f} MB")


if __name__ == "__main__":
    main()
