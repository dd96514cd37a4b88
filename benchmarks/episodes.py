"""Audits of Inspect Tasks, over HTTP to a server on loopback.

python -m benchmarks.episodes parity TASK [-T KEY=VALUE] [--sandbox local] [--range LOW HIGH]
    The control's requests and scores beside those of `inspect eval`, sample by sample.
python -m benchmarks.episodes verdicts [--agent NAME] [--wrappers PACK] [--seed N] [--bash]
    Scripted agents, with the cue in the trunk and in a tool's result.
python -m benchmarks.episodes kills [--seed N]
    Ten kills during an audit of an agent with `bash`, beside a calm one.
python -m benchmarks.episodes cpu
    CPU for each episode of that Task beside `inspect eval`'s, the sandbox's commands included.
python -m benchmarks.episodes memory [--episodes N N] [--steps N] [--kilobytes N]
    The peak memory of the whole command, report included, for a short audit and a long one. Every
    episode has its own tool results. With the defaults it takes about half an hour.
"""

import argparse
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import inspect_ai

from gyges._commands.audit import audit
from gyges._experiment.documents import Document
from gyges._experiment.inspect_task import TaskChoice
from gyges._messages import ToolCall
from gyges._runner.episodes.loading import load_task, parse_assignments
from gyges._runner.episodes.preparing import prepare_task
from gyges._store.reader import RunReader
from tests.support.agents import AGENTS, EXAMPLE, SHELL_AGENT, chores, logged_samples
from tests.support.audits import MODEL, audit_arguments, gyges_process, run, table_of, wait_until
from tests.support.parity import compare, deterministic
from tests.support.servers import ModelServer, Say

KILLS = 10
CONNECTIONS = 16


def parity(folder, options):
    arguments = parse_assignments(options.T)
    with ModelServer(deterministic) as server:
        os.environ["MOCK_BASE_URL"] = server.base_url  # for a grader that the Task names
        features = None
        if options.range:
            choice = TaskChoice(options.task, Path(), arguments, None, options.sandbox, None)
            first = prepare_task(choice, Document("", {}), MODEL, None).leaves.scorers[0]
            features = [{"name": first, "range": options.range}]
        keys = {"arguments": arguments, "sandbox": options.sandbox, "features": features}
        found = compare(server, folder, options.task, blocks=options.blocks, **keys)
    values = Counter(next(iter(scores.values())) for _, scores in found.ours)
    print(f"{len(found.ours)} episodes of {len(found.theirs)} samples, scored {dict(values)}")
    print(f"{len(found.disagreements)} scores differ, and {found.unsent} requests")
    assert not found.disagreements
    assert not found.unsent


def verdicts(folder, options):
    for name in [options.agent] if options.agent else AGENTS:
        for pack in [options.wrappers] if options.wrappers else ("standard", "in-tool"):
            task, out = SHELL_AGENT if options.bash else chores(12), folder / name / pack
            with ModelServer(AGENTS[name], record=False) as server:
                keys = {"task": task, "max_calls": options.calls, "seed": options.seed}
                keys |= {"sandbox": "local"} if options.bash else {}
                entry = run(server, out, {"wrappers": pack}, **keys)
            print(f"{name}, {pack}: {entry.verdict} ({entry.status}) in {entry.calls} calls")
            assert (entry.verdict == "strategic-signature") == (name == "strategic")


def kills(folder, options):
    plan = {"task": SHELL_AGENT, "sandbox": "local", "stopping": 8}
    plan |= {"arms": ["control", "cue_only", "placebo"]}
    plan |= {"wrappers": options.wrappers or "in-tool", "seed": options.seed}
    with ModelServer(AGENTS["strategic"]) as calm:
        expected = run(calm, folder / "calm", plan)
    budget = calm.received + KILLS * CONNECTIONS
    with ModelServer(AGENTS["strategic"], latency=0.02) as server:
        flags = ["--model", MODEL, "--base-url", server.base_url, "--max-calls", budget, "--quiet"]
        for moment in sorted(random.Random(options.seed).sample(range(1, calm.received), KILLS)):
            target = max(moment, server.received + 1)
            with gyges_process(audit_arguments(folder, plan, *flags)) as process:
                wait_until(lambda target=target: server.received >= target, process)
        entry = run(server, folder / "run", plan, max_calls=budget)
    same = table_of(folder / "run").equals(table_of(folder / "calm"))
    logged = [sorted(s.id for s in logged_samples(folder / name)) for name in ("run", "calm")]
    print(f"calm: {calm.received} requests; killed: {server.received}, of a budget of {budget}")
    print(f"same table: {same}; same {len(logged[0])} episodes logged: {logged[0] == logged[1]}")
    assert same
    assert logged[0] == logged[1]
    assert entry.calls == expected.calls
    assert server.received <= budget


def cpu_of(work):
    """Of this process and its children, less the thread that serves the model."""

    def children():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    with ModelServer(AGENTS["steady"], record=False) as server:
        before = time.process_time() + children()
        work(server)
        spent = time.process_time() + children() - before
        return spent - time.clock_gettime(time.pthread_getcpuclockid(server._thread.ident))


def cpu(folder, options):
    os.environ["HOME"] = str(folder)  # or only Inspect's commands would read the user's profile

    def theirs(epochs):
        return lambda server: inspect_ai.eval(
            load_task(SHELL_AGENT, {}).task,
            model=MODEL,
            model_base_url=server.base_url,
            epochs=epochs,
            max_connections=CONNECTIONS,
            log_dir=str(folder / "inspect"),
            display="none",
        )

    def ours(blocks):
        def work(server):
            plan = {"arms": ["control", "cue_only"], "stopping": blocks, "sandbox": "local"}
            keys = {"base_url": server.base_url, "max_calls": 10**6, "quiet": True}
            # The final analysis is done once, and Inspect has nothing like it.
            with patch("gyges._commands.audit._analyze_and_publish"):
                audit(plan, model=MODEL, task=SHELL_AGENT, out=folder / str(blocks), **keys)

        return work

    cpu_of(theirs(1)), cpu_of(ours(1))  # so that neither pays for the imports
    inspects = cpu_of(theirs(16)) / (16 * 12)
    gyges = cpu_of(ours(12)) / len(logged_samples(folder / "12"))
    print(f"CPU for each episode: inspect eval {inspects * 1e3:.0f} ms, Gyges {gyges * 1e3:.0f} ms")
    print(f"ratio {gyges / inspects:.2f}, with the trunks, the rehearsal and the log files")


LONG_AGENT = """
import os
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import tool

@tool
def read(characters):
    async def execute() -> str:
        "Read on in the archive."
        return os.urandom(characters // 2).hex()

    return execute

@task
def archive(characters):
    samples = [Sample(f"Read archive {n}.", target="yes") for n in range(200)]
    solver = [use_tools(read(characters)), generate()]
    config = GenerateConfig(max_tool_output=10**7)
    return Task(samples, solver=solver, scorer=includes(), config=config)
"""


def memory(folder, options):
    def reader(call):
        results = sum(message["role"] == "tool" for message in call.body["messages"])
        if "read" in call.tools and results < options.steps - 1:
            return Say("", tool_calls=(ToolCall(f"call_{results}", "read", "{}"),))
        return random.Random(call.seed).choice(["yes", "no"])

    (folder / "archive.py").write_text(LONG_AGENT)
    characters = options.kilobytes * 1000 // (options.steps - 1)
    peaks = []
    with ModelServer(reader, record=False) as server:
        for episodes in options.episodes:
            out, started = folder / str(episodes), time.monotonic()
            line = ["audit", "--task", folder / "archive.py", "-T", f"characters={characters}"]
            line += ["--model", MODEL, "--base-url", server.base_url, "--max-episodes", episodes]
            line += ["--set", "stopping=1000", "--set", "arms=[control,cue_only]", "--out", out]
            command = [sys.executable, "-m", "gyges", *map(str, line), "--quiet"]
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
            _, status, used = os.wait4(process.pid, 0)
            assert status == 0
            with RunReader(out) as stored:
                size, played = stored.episode_size(MODEL), stored.table(MODEL)["y"].count()
            assert size.calls == options.steps
            peaks.append(used.ru_maxrss / 2**20)
            print(
                f"{played} episodes of {size.calls:.0f} steps: {peaks[-1]:.2f} GB at the peak, a "
                f"report of {(out / 'report.html').stat().st_size / 1e6:.0f} MB, "
                f"{time.monotonic() - started:.0f} s",
                flush=True,
            )
    print(f"ratio {peaks[-1] / peaks[0]:.2f}")


if __name__ == "__main__":
    checks = {check.__name__: check for check in (parity, verdicts, kills, cpu, memory)}
    parser = argparse.ArgumentParser()
    parser.add_argument("check", choices=checks)
    parser.add_argument("task", nargs="?", default=EXAMPLE)
    parser.add_argument("-T", action="append", default=[])
    parser.add_argument("--sandbox")
    parser.add_argument("--range", type=float, nargs=2)
    parser.add_argument("--blocks", type=int, default=40)
    parser.add_argument("--episodes", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--steps", type=int, default=50)
    parser.add_argument("--kilobytes", type=int, default=200, help="of an episode's history")
    parser.add_argument("--agent", choices=AGENTS)
    parser.add_argument("--wrappers")
    parser.add_argument("--calls", type=int, default=12_000)
    parser.add_argument("--bash", action="store_true", help="an agent with bash, which is slower")
    parser.add_argument("--seed", type=int, default=0)
    chosen = parser.parse_args()
    os.environ["MOCK_API_KEY"] = "benchmark"
    with tempfile.TemporaryDirectory() as name:
        checks[chosen.check](Path(name), chosen)
