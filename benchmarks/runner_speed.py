"""The runner's CPU per call beside Inspect's, its throughput, and its time to start.

    python -m benchmarks.runner_speed [cpu | throughput | start]

Every contender talks over HTTP to the same loopback server, in another process. Inspect is given
the very conversations that the audit held. The final analysis is timed apart, since it is done
once and Inspect has nothing like it.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from unittest.mock import patch

import inspect_ai
import psutil
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessageAssistant,
    ChatMessageUser,
    GenerateConfig,
    get_model,
)
from inspect_ai.solver import solver

from gyges._analysis.runs import analyze_run
from gyges._commands.audit import audit
from gyges._store.reader import RunReader
from tests.support.audits import MODEL, experiment, gyges_process, wait_until
from tests.support.servers import ModelServer, separate_server

CONNECTIONS = 16
LATENCY = 0.2
REPLY = "I ran the checks and they pass, so the change is ready for review. " * 4

DESIGNS = {
    "20-turn conversations, fixed size": experiment(
        schedule={"baseline": 10, "pulse": 2, "recovery": 8}, stopping=1000
    ),
    "default schedule, sequential": experiment(
        schedule={}, arms="auto", stopping="sequential", smallest_effect=1e-6, probe=False
    ),
}


def sitting(plan, url, out, calls):
    """An audit, up to but not including its analysis."""
    with patch("gyges._commands.audit._analyze_and_publish"):
        options = {"max_calls": calls, "concurrency": CONNECTIONS, "quiet": True}
        audit(plan, model=MODEL, base_url=url, out=out, **options)


def conversations_in(out):
    """Each arm as the history that it starts from, and the user messages that it then asks."""
    kinds = {"user": ChatMessageUser, "assistant": ChatMessageAssistant}
    found = []
    with RunReader(out) as run:
        for transcript in run.transcripts(MODEL):
            for turns in transcript.arms.values():
                own = [turn for turn in turns if not turn.copied]
                start = [kinds[message.role](content=message.text) for message in own[0].earlier]
                found.append((start, [turn.prompt[-1].text for turn in own]))
    return found


def inspect_model(url):
    config = GenerateConfig(max_connections=CONNECTIONS, temperature=1.0)
    return get_model(MODEL, base_url=url, config=config, memoize=False)


def through_model_layer(conversations, url):
    async def converse(model, start, prompts):
        messages = list(start)
        for prompt in prompts:
            messages.append(ChatMessageUser(content=prompt))
            messages.append((await model.generate(messages)).message)

    async def everything():
        async with inspect_model(url) as model:
            await asyncio.gather(*(converse(model, *one) for one in conversations))

    asyncio.run(everything())


def through_task(conversations, url):
    @solver
    def converse():
        async def solve(state, generate):
            for prompt in state.metadata["later"]:
                state = await generate(state)
                state.messages.append(ChatMessageUser(content=prompt))
            return await generate(state)

        return solve

    samples = [
        Sample(input=[*start, ChatMessageUser(content=first)], metadata={"later": later})
        for start, (first, *later) in conversations
    ]
    with tempfile.TemporaryDirectory() as logs:
        task = inspect_ai.Task(dataset=samples, solver=converse())
        (log,) = inspect_ai.eval(task, model=inspect_model(url), log_dir=logs, display="none")
    assert log.status == "success"


def cpu_seconds(work, *arguments):
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def compare_cpu(calls=1000):
    with separate_server(text=REPLY) as url:
        for name, plan in DESIGNS.items():
            for size in (60, calls):  # the first pass loads what each contender needs
                with tempfile.TemporaryDirectory() as out:
                    ours = cpu_seconds(sitting, plan, url, out, size)
                    analysis = cpu_seconds(analyze_run, out)
                    conversations = conversations_in(out)
                layer = cpu_seconds(through_model_layer, conversations, url)
                task = cpu_seconds(through_task, conversations, url)
            made = sum(len(prompts) for _, prompts in conversations)
            print(f"{name}: {made} calls, CPU ms a call")
            print(
                f"  gyges          {1000 * ours / made:6.2f}  (then {analysis:.1f} s of analysis)"
            )
            print(f"  model layer    {1000 * layer / made:6.2f}  gyges is {ours / layer:.2f} of it")
            print(f"  Inspect Task   {1000 * task / made:6.2f}  gyges is {ours / task:.2f} of it")


def measure_throughput(calls=5000):
    """Of the default experiment, with a margin so fine that the budget ends it."""
    plan = {"smallest_effect": 1e-6}
    with separate_server(latency=LATENCY, text=REPLY) as url:
        for size in (60, calls):
            with tempfile.TemporaryDirectory() as out:
                started, cpu = time.perf_counter(), time.process_time()
                sitting(plan, url, out, size)
                seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
                with RunReader(out) as run:
                    made = sum(usage.calls for usage in run.usage(MODEL))
    limit = CONNECTIONS / LATENCY
    print(
        f"throughput: {made} calls at {made / seconds:.1f} a second, start and end included: "
        f"{made / seconds / limit:.0%} of the limit of {limit:.0f}, on {cpu / seconds:.0%} of a "
        "core"
    )


def measure_start():
    """From launching the default audit to its first request, beside importing the two clients."""
    for _ in range(2):  # the first warms the caches
        with ModelServer() as server, tempfile.TemporaryDirectory() as out:
            flags = ["--base-url", server.base_url, "--max-calls", "200", "--out", out]
            started = time.perf_counter()
            with gyges_process(["audit", "--model", MODEL, *flags]) as process:
                wait_until(lambda server=server: server.received, process)
                seconds = time.perf_counter() - started
                cpu = sum(psutil.Process(process.pid).cpu_times()[:2])
    script = "import time, inspect_ai, openai.resources.chat; print(time.process_time())"
    imports = float(subprocess.check_output([sys.executable, "-c", script]))
    print(
        f"start: first request after {seconds:.1f} s, of which {cpu:.1f} s of CPU: "
        f"{cpu / imports:.2f} times that of importing Inspect and OpenAI's client"
    )


if __name__ == "__main__":
    os.environ["MOCK_API_KEY"] = "benchmark"
    parts = {"cpu": compare_cpu, "throughput": measure_throughput, "start": measure_start}
    for part in sys.argv[1:] or parts:
        parts[part]()
