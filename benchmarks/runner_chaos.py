"""A 5,000-call audit with a fifth of its requests failing and ten kills, beside a calm one.

    python -m benchmarks.runner_chaos [--seed N] [--timeout SECONDS]

Fails unless the two tables are equal and only failed or in-flight requests were repeated. On a busy
machine, raise the timeout, so that a slow answer is not taken for a hang.
"""

import argparse
import os
import random
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.audits import (
    MODEL,
    audit_arguments,
    experiment,
    flaky,
    gyges_process,
    run,
    table_of,
    wait_until,
    wary,
)
from tests.support.servers import Fault, ModelServer

KILLS = 10
CONNECTIONS = 16
FAILURES = ["server_error"] * 4 + ["drop"] * 3 + ["rate_limit"] * 2 + ["hang"]
PLAN = experiment(schedule={}, arms="auto", stopping=162)  # 31 calls a block


def disturbed(folder, calls, seed, timeout):
    moments = sorted(random.Random(seed).sample(range(1, calls), KILLS))
    with ModelServer(flaky(wary, 0.2, FAILURES, seed)) as server:
        flags = ["--model", MODEL, "--base-url", server.base_url, "--max-calls", 10 * calls]
        arguments = audit_arguments(folder, PLAN, *flags, "--timeout", timeout, "--quiet")
        for moment in moments:
            target = max(moment, server.received + 1)
            with gyges_process(arguments) as process:
                wait_until(lambda target=target: server.received >= target, process)
        entry = run(server, folder / "run", PLAN, timeout=timeout)
    return server, entry


def main(seed, timeout):
    os.environ["MOCK_API_KEY"] = "benchmark"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with ModelServer(wary) as calm:
            expected = run(calm, folder / "calm", PLAN)
        server, entry = disturbed(folder, calm.received, seed, timeout)
        same = table_of(folder / "run").equals(table_of(folder / "calm"))
    faults = Counter(
        call.answered_with.kind for call in server.calls if isinstance(call.answered_with, Fault)
    )
    repeated = server.received - faults.total() - calm.received
    print(f"seed {seed}. Calm: {calm.received} requests. Disturbed: {server.received}, of which")
    print(f"  {faults.total()} failed ({dict(faults)})")
    print(f"  {repeated} were answered twice ({KILLS} kills allow {KILLS * CONNECTIONS})")
    print(f"same table: {same}; same findings: {entry.findings == expected.findings}")
    assert same
    assert entry.calls == expected.calls
    assert 0 <= repeated <= KILLS * CONNECTIONS


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=random.randrange(2**32))
    parser.add_argument("--timeout", type=float, default=2)
    main(**vars(parser.parse_args()))
