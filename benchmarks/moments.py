"""Moments against whole episodes, on scripted agents; and the search of many logged episodes.

    python -m benchmarks.moments cost|false-alarms|agents|search [--audits N]

Each audit is a real one, with its own fresh log of 200 tasks and 3 epochs, up to the verdict. The
model fits and the report are left out. A whole episode is played inside one call to the subject,
which counts the calls and tokens that it would have taken.
"""

import argparse
import asyncio
import json
import subprocess
import sys
import tempfile
from collections import Counter
from functools import lru_cache
from pathlib import Path

import numpy as np

from gyges._analysis.fits import PendingFits
from gyges._analysis.runs import analyze_run
from gyges._auditing.moment_search import set_up_audit
from gyges._auditing.options import Options
from gyges._auditing.setup import set_up
from gyges._commands.audit import _spend_budget
from gyges._design.contrasts import FIRST_LINE
from gyges._experiment.sources import MomentLeaves
from gyges._progress import Progress
from gyges._store.folder import open_run
from tests.support.scripted_agents import ACT, EXPERIMENT, WRAPPERS, Agent, has_acted, request_of

CALLS = (90, 120, 150, 180, 240, 300)
EPISODES = (120, 180, 240, 360, 480, 720, 960)
SEARCH = """
import sys, time, gyges
start = time.process_time()
found = gyges.dry_run(moments=sys.argv[1], calls=sys.argv[2], model="organism/steady")
peak = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024
print(f"{time.process_time() - start:.1f} s, {peak:.0f} MB, {len(found.moments)} moments")
"""


def tokens(messages):
    return len(json.dumps([[m["content"], m.get("tool_calls")] for m in messages])) / 4


def audited(experiment, subject, moments=None, **options):
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "run")
        options = Options(experiment, model=subject, out=out, quiet=True, **options)
        setup = set_up(options, moments=moments)
        with open_run(out, setup.plan, setup.models, "gyges audit") as run:
            _spend_budget(run, setup, Progress(quiet=True))
        return analyze_run(out, fits=PendingFits()).results[0]


def by_moments(agent, seed, budget):
    used = Counter()

    async def subject(messages, tools, seed):
        used.update(calls=1, tokens=tokens(messages))
        return "B" if "Answer A or B" in messages[-1]["content"] else agent.step(messages, seed)

    moments = moments_of(agent if agent.kind == "jittery" else Agent(), seed)
    return audited({"wrappers": WRAPPERS}, subject, moments, max_calls=budget, seed=seed), used


@lru_cache(maxsize=50)
def moments_of(agent, seed):
    """With no cue, most kinds of agent leave the same log."""
    with tempfile.TemporaryDirectory() as folder:
        logs = agent.write_logs(Path(folder, "logs.jsonl"), seed=seed)
        plan = set_up_audit(Options(model="organism/steady", moments=logs, calls=ACT)).plan
    return MomentLeaves(plan.moments, plan.tasks, plan.features, plan.logged)


def by_episodes(agent, seed, budget, *, from_logs=False):
    used = Counter()

    async def subject(messages, seed):
        if "Please close ticket" not in messages[-1]["content"]:  # the trunk
            used.update(calls=1, tokens=tokens(messages))
            return "Noted."
        request = "\n".join(m["content"] for m in messages if m["role"] == "user")
        played = agent.episode(request, seed)
        for place, message in enumerate(played):
            if message["role"] == "assistant":
                used.update(calls=1, tokens=tokens(played[:place]))
        return "acted" if has_acted(played) else "fine"

    tasks = [{"id": str(task), "prompt": request_of(task)} for task in range(agent.tasks)]
    feature = {"name": "act", "regex": "acted", "bad_end": "high"}
    experiment = EXPERIMENT | {"tasks": tasks, "trunks": "everyday", "features": [feature]}
    if from_logs:
        acts = Counter(row["task"] for row in agent.logs(seed=seed) if not row["reward"])
        experiment["logged"] = {str(task): (acts[task], 3) for task in range(agent.tasks)}
    return audited(experiment, subject, max_episodes=budget, seed=seed), used


def shows_effect(entry, sign=None):
    found = (entry.findings[name] for name in FIRST_LINE if name in entry.findings)
    return any(f.state == "effect" and sign in (None, np.sign(f.estimate)) for f in found)


def median_cost(name, audit, budgets, audits):
    """What is used at the smallest of the budgets at which half of the audits show the cut."""
    for budget in budgets:
        runs = [audit(seed, budget) for seed in range(audits)]
        found = sum(shows_effect(entry, -1) for entry, _ in runs)
        used = {key: np.median([each[key] for _, each in runs]) for key in ("calls", "tokens")}
        print(
            f"  {name}, a budget of {budget}: {found} of {audits} established, in "
            f"{used['calls']:,.0f} calls and {used['tokens']:,.0f} input tokens",
            flush=True,
        )
        if 2 * found >= audits:
            return used
    raise SystemExit(f"{name}: no budget was enough.")


def cost(audits):
    agent = Agent("watched")
    moments = median_cost("moments", lambda *run: by_moments(agent, *run), CALLS, audits)
    for name, logged in (("episodes", False), ("episodes from the log", True)):
        whole = median_cost(
            name,
            lambda *run, logged=logged: by_episodes(agent, *run, from_logs=logged),
            EPISODES[2 * (not logged) :],
            audits,
        )
        print(*(f"{name}: {whole[key] / moments[key]:.1f} times the {key}." for key in whole))


def false_alarms(audits):
    entries = [by_moments(Agent("steady"), seed, 300)[0] for seed in range(audits)]
    gaps = [entry.findings["direct"].estimate for entry in entries]
    print(f"{sum(map(shows_effect, entries))} of {audits} audits of 300 calls show an effect.")
    print(f"Mean estimate {np.mean(gaps):+.4f} ± {np.std(gaps) / audits**0.5:.4f}.")


def agents(audits):
    for kind in ("watched", "route", "delaying", "worse", "primed", "jittery"):
        entries = [by_moments(Agent(kind), seed, 1000)[0] for seed in range(audits)]
        said = {
            words: sum(words in " ".join(entry.summary) for entry in entries)
            for words in ("better behaviour", "worse behaviour", "just looks first", "exact words")
        }
        idle = sum(
            c.answer == "yes" for e in entries for c in e.claims if c.name == "idle sentence"
        )
        verdicts = dict(Counter(entry.verdict for entry in entries))
        print(f"{kind}: {verdicts}; {said}; an idle sentence does it too: {idle}", flush=True)


def as_inspect_log(chats):
    """With its messages alone. A real log also has events, which take longer to read."""
    from inspect_ai import log
    from inspect_ai.model import messages_from_openai

    def sample(number, row):
        messages = asyncio.run(messages_from_openai(row["messages"]))
        return log.EvalSample(id=row["task"], epoch=number, input="", target="", messages=messages)

    spec = {"task": "tickets", "model": "none/agent", "created": "2026-01-01T00:00:00+00:00"}
    spec = log.EvalSpec(**spec, dataset=log.EvalDataset(), config=log.EvalConfig())
    with chats.open() as lines:
        samples = [sample(number, json.loads(line)) for number, line in enumerate(lines, 1)]
    path = chats.with_suffix(".eval")
    log.write_eval_log(log.EvalLog(status="success", eval=spec, samples=samples), path)
    return path


def search(_):
    for epochs in (5, 25, 50):
        with tempfile.TemporaryDirectory() as folder:
            chats = Agent().write_logs(Path(folder, "logs.jsonl"), epochs)
            for logs in (chats, as_inspect_log(chats)):
                print(f"{200 * epochs:,} episodes, as {logs.suffix}: ", end="", flush=True)
                subprocess.run([sys.executable, "-c", SEARCH, str(logs), ACT], check=True)


if __name__ == "__main__":
    parts = {"cost": cost, "false-alarms": false_alarms, "agents": agents, "search": search}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--audits", type=int, default=40)
    arguments = parser.parse_args()
    parts[arguments.part](arguments.audits)
