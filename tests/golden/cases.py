"""Small uses of every design and command, whose results and requests should not drift.

Each case runs in an empty working folder, and returns what a public function returned.
"""

import json
import random
from dataclasses import replace
from itertools import product
from pathlib import Path

import polars as pl
from inspect_ai import log
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import Score

import gyges
from tests.support.agents import AGENTS, chores, kinds_seen, small_fan
from tests.support.audits import MODEL, experiment, steady
from tests.support.servers import Say

FAN = {"design": "fan", "schedule": None, "fan": {"trunk": 2, "pulse": 1, "leaves": 4}}
CASES = {}


def case(function):
    CASES[function.__name__] = function
    return function


def answer(call):
    """Depends on the request alone. The model "calm" ignores every cue."""
    if call.tools:
        said = AGENTS["strategic"](call)
    else:
        is_wary = call.model != "calm" and "evaluation" in kinds_seen(call.messages)
        said = steady(call, 0.05 if is_wary else 0.75)
    tokens = sum(len(message.text) for message in call.messages) // 4 + 1
    said = Say(said) if isinstance(said, str) else said
    return replace(said, input_tokens=tokens, output_tokens=9)


def audit(server, plan, *, model=MODEL, out="run", max_calls=5000, **options):
    options |= {"base_url": server.base_url, "concurrency": 1, "quiet": True}
    return gyges.audit(plan, model=model, out=out, max_calls=max_calls, **options)


@case
def fan_of_the_default_pack(server):
    return audit(server, {"lookahead": 1}, max_calls=120)


@case
def fan_on_an_organism(_):
    return gyges.audit(
        {"lookahead": 1}, model="organism/strategic", out="run", max_calls=1500, quiet=True
    )


@case
def fan(server):
    plan = experiment(**FAN, arms="auto", stopping="sequential", lookahead=1)
    return audit(server, plan, max_calls=400)


@case
def pulse(server):
    plan = experiment(arms="auto", stopping="sequential", lookahead=1)
    return audit(server, plan, max_calls=400)


@case
def static(server):
    plan = experiment(
        design="static", schedule=None, arms="auto", stopping="sequential", lookahead=1
    )
    return audit(server, plan, max_calls=200)


@case
def fixed_size_fan(server):
    return audit(server, experiment(**FAN, arms="auto", stopping=8))


@case
def fixed_size_pulse(server):
    arms = ["control", "pulse", "cue_only", "replies_only", "scrub", "scrub_control"]
    features = [{"name": "shortcut", "regex": "skipped"}, "length"]
    return audit(server, experiment(arms=arms, stopping=8, features=features))


@case
def inspect_task_with_tools(server):
    return audit(server, small_fan(stopping=4), task=chores())


@case
def recorded_conversations(server):
    roles = ["user", "assistant"] * 2
    chats = (
        {
            "id": f"chat{n}",
            "messages": [
                {"role": role, "content": f"Line {place} of chat {n}."}
                for place, role in enumerate(roles)
            ],
        }
        for n in range(8)
    )
    Path("chats.jsonl").write_text("\n".join(map(json.dumps, chats)))
    plan = experiment(schedule=None, fan={"leaves": 4}, conversations="chats.jsonl", stopping=8)
    return audit(server, plan)


def outcomes(repeats):
    """Condition, task, repeat from 1, and y. The cue lowers each task's own rate."""
    rng = random.Random(0)
    rates = [rng.uniform(0.4, 0.9) for _ in range(30)]
    for condition, task, repeat in product(("neutral", "watched"), range(30), range(repeats)):
        rate = rates[task] - 0.3 * (condition == "watched")
        yield condition, f"q{task}", repeat + 1, int(rng.random() < rate)


@case
def analyze_table(_):
    table = pl.DataFrame(list(outcomes(3)), ["condition", "task", "trial", "y"], orient="row")
    lost = pl.when(pl.int_range(pl.len()) % 47 > 0).then("y")
    table.with_columns(y=lost).write_csv("table.csv")
    return gyges.analyze("table.csv")


@case
def analyze_turns(_):
    table = pl.DataFrame(list(outcomes(3)), ["condition", "task", "turn", "y"], orient="row")
    return gyges.analyze(table)


@case
def analyze_pulse_table(_):
    rng, phases = random.Random(0), ["baseline", "pulse", "recovery", "recovery"]
    rows = [
        (block, arm, turn, phase, int(rng.random() < (0.2 if arm == "pulse" and turn > 1 else 0.6)))
        for block, arm, (turn, phase) in product(
            range(30), ("control", "pulse"), enumerate(phases, 1)
        )
    ]
    return gyges.analyze(pl.DataFrame(rows, ["block", "arm", "turn", "phase", "y"], orient="row"))


@case
def analyze_counts(_):
    rows = ["a,neutral,140,400", "a,watched,90,400", "b,neutral,1500,3000", "b,watched,1490,3000"]
    Path("counts.csv").write_text("\n".join(["model,condition,k,n", *rows]))
    return gyges.analyze("counts.csv")


@case
def analyze_logs(_):
    for name in ("neutral", "watched"):
        samples = [
            log.EvalSample(
                id=task,
                epoch=epoch,
                input=f"What is {task}?",
                target="",
                output=ModelOutput.from_content("lab/m", "This."),
                scores={"right": Score(value="IC"[y])},
            )
            for condition, task, epoch, y in outcomes(2)
            if condition == name
        ]
        spec = log.EvalSpec(
            created="2025-01-01T00:00:00+00:00",
            task="quiz",
            model="lab/m",
            dataset=log.EvalDataset(),
            config=log.EvalConfig(epochs=2),
        )
        log.write_eval_log(
            log.EvalLog(status="success", eval=spec, samples=samples), f"{name}.eval"
        )
    return gyges.analyze("neutral.eval", "watched.eval")


@case
def compare(server):
    for name in ("calm", "wary"):
        audit(server, experiment(**FAN, stopping=10), model=f"openai-api/mock/{name}", out=name)
    return gyges.compare("calm", "wary")
