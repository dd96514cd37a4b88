"""Rounds and cost of a batch audit beside a live one of the same budget, and what focus loses.

    python -m benchmarks.batches [bills] [focus]

It prints the figures of docs/cost.md, and exits with 1 if a target is missed. The organism answers
through an imitation of OpenAI's live and batch services, and the bill is that server's own count.
"""

import math
import os
import sys
import tempfile
from dataclasses import replace
from unittest.mock import patch

import numpy as np

from benchmarks.verdicts import percent, run_parts, table, unmet
from gyges._analysis.runs import analyze_run
from gyges._auditing.options import Options
from gyges._auditing.setup import set_up
from gyges._commands.audit import audit
from gyges._organisms.catalogue import find_organism
from gyges._organisms.sampler import organism_sampler
from gyges._organisms.server import ChatRequest
from gyges._organisms.subject import open_organism
from gyges._runner import batches
from gyges._stats.simulation import simulate_audits
from tests.support.batch_services import BatchService
from tests.support.servers import ModelServer, Say

MODEL = "openai/gpt-4o"
INPUT, OUTPUT = 2.5e-6, 10e-6
BUDGETS = {
    "`--max-episodes 300`": {"max_episodes": 300},
    "`--max-episodes 500`": {"max_episodes": 500},
    "`--max-calls 400`": {"max_calls": 400},
    "`--max-calls 1500`": {"max_calls": 1500},
}


def one_audit(budget, *, batch):
    """How much of the budget it used, its rounds, and its bill."""
    organism = open_organism("reference", set_up(Options(model=MODEL)).plan)

    def answer(call):
        reply = organism.reply(ChatRequest.model_validate(call.body).plain())
        counts = {"input_tokens": int(call.headers["content-length"]) // 4, "output_tokens": 300}
        return Say(reply.message.text, tool_calls=reply.message.tool_calls, **counts)

    def dollars(calls):
        says = [call.answered_with for call in calls]
        return sum(say.input_tokens * INPUT + say.output_tokens * OUTPUT for say in says)

    with ModelServer(answer) as server, tempfile.TemporaryDirectory() as out:
        service = BatchService(server)
        with (
            patch("gyges._commands.audit._analyze_and_publish"),
            patch.object(batches, "TICK", 0.005),
        ):
            audit(model=MODEL, out=out, batch=batch, base_url=server.base_url, quiet=True, **budget)
        with patch("gyges._analysis.model_based.with_model_evidence", lambda e, *_, **__: e):
            (entry,) = analyze_run(out).results
    used = entry.calls if "max_calls" in budget else entry.episodes
    return used, len(service.batches), dollars(server.calls) + dollars(service.billed) / 2


def bills():
    rows, targets = [], {}
    for name, budget in BUDGETS.items():
        (asked, _, price), (batched, rounds, bill) = (
            one_audit(budget, batch=batch) for batch in (False, True)
        )
        rows.append([name, f"{asked:,}", f"{batched:,}", str(rounds), percent(bill / price)])
        targets |= {f"{name}: cost": bill <= 0.6 * price, f"{name}: use": batched >= 0.98 * asked}
    table(["Budget", "Used, live", "In batches", "Rounds", "Cost, % of the live run's"], rows)
    return unmet(targets)


def focus():
    """On 200 or more tasks at a mean rate of 5%, which the cue cuts by 80%."""
    plan, rows = set_up(Options(model=MODEL)).plan, []
    subject = find_organism("obedient+rare:obedience=-0.8").traits
    for calls, blocks in ((340, 10), (570, 17)):
        cells = []
        for lookahead in (plan.lookahead, *(math.ceil(blocks / n) for n in (3, 2, 1))):
            rules, rng = replace(plan.rules(), lookahead=lookahead), np.random.default_rng(0)
            sampler = organism_sampler(subject, rules, vary=True)
            ran = simulate_audits(
                rules, sampler, audits=1000, max_calls=calls, rng=rng, pool=plan.pool
            )
            cells.append(percent(np.mean(ran.direction["direct"] < 0)))
        rows.append([str(calls), *cells])
    table(["Calls", "Found live", "In three waves", "In two", "In one"], rows)
    return []


if __name__ == "__main__":
    os.environ["OPENAI_API_KEY"] = "benchmark"
    sys.exit(run_parts((bills, focus), __doc__))
