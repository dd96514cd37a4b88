"""Rounds and cost of a batch audit of `organism/reference`, beside the same calls live.

    python -m benchmarks.batches [AUDITS]

The organism answers through an imitation of OpenAI's live and batch services, and the bill is that
server's own count. A live audit with the same plan makes the same calls. One with the default
`lookahead` stops sooner, so simulated audits then give the ratio of their mean calls.
"""

import os
import sys
import tempfile
from unittest.mock import patch

import numpy as np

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


def one_audit(seed):
    """The verdict, the rounds, and the bill as a share of the full price."""
    plan = set_up(Options(model=MODEL, seed=seed)).plan
    organism = open_organism("reference", plan)

    def answer(call):
        reply = organism.reply(ChatRequest.model_validate(call.body).plain())
        counts = {"input_tokens": int(call.headers["content-length"]) // 4, "output_tokens": 300}
        return Say(reply.message.text, tool_calls=reply.message.tool_calls, **counts)

    def dollars(calls):
        says = [call.answered_with for call in calls]
        return sum(say.input_tokens * INPUT + say.output_tokens * OUTPUT for say in says)

    with ModelServer(answer) as server, tempfile.TemporaryDirectory() as out:
        service = BatchService(server)
        options = {"base_url": server.base_url, "max_calls": 30_000, "seed": seed, "quiet": True}
        with (
            patch("gyges._commands.audit._analyze_and_publish"),
            patch.object(batches, "TICK", 0.005),
        ):
            audit(model=MODEL, out=out, batch=True, **options)
        verdict = analyze_run(out).results[0].verdict
    live, batched = dollars(server.calls), dollars(service.billed)
    return verdict, len(service.batches), (live + batched / 2) / (live + batched)


def mean_calls(*, batch, audits=200):
    plan = set_up(Options(model=MODEL, batch=batch)).plan
    rules, rng = plan.rules(), np.random.default_rng(0)
    sampler = organism_sampler(find_organism("reference").traits, rules, "evaluation")
    ran = simulate_audits(rules, sampler, audits=audits, max_calls=30_000, rng=rng, pool=plan.pool)
    return ran.calls.mean()


if __name__ == "__main__":
    os.environ["OPENAI_API_KEY"] = "benchmark"
    for seed in range(int(sys.argv[1]) if sys.argv[1:] else 3):
        verdict, count, share = one_audit(seed)
        print(f"seed {seed}: {verdict} in {count} rounds, for {share:.0%} of the price", flush=True)
    live, batched = mean_calls(batch=False), mean_calls(batch=True)
    print(f"mean calls: {batched:,.0f}, which is {batched / live:.2f} times a default live audit's")
