"""Asking a judge about replies that belong to no run, within a budget and with every reply kept."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gyges.auditing.endpoints import Access, open_endpoints
from gyges.auditing.limits import spending_limit
from gyges.calls.budget import BudgetSpentError
from gyges.calls.caller import Caller
from gyges.calls.endpoint import DEFAULT_CONCURRENCY
from gyges.calls.together import together
from gyges.experiment.plan import Plan
from gyges.features.protocol import Answer, Feature
from gyges.features.versions import definition_of, fingerprint
from gyges.messages import Message, Reply, Request
from gyges.store.call_log import Place
from gyges.store.database import write_store


class Judged(NamedTuple):
    values: dict[int, float | None]
    """By position among the questions, for those that the budget reached."""
    calls: int
    """Earlier sittings included."""


async def judge_answers(
    questions: Sequence[tuple[Feature, Answer]],
    plan: Plan,
    access: Access,
    kept: Path,
) -> Judged:
    """`kept` is the store of the judge's replies, with which the same call again resumes."""
    assert plan.judge is not None
    values: dict[int, float | None] = {}
    # In no meaningful order, so that a spent budget leaves a random sample and not the file's head.
    waiting = iter(sorted(range(len(questions)), key=fingerprint))

    async def work(caller: Caller) -> None:
        for position in waiting:
            try:
                values[position] = await _judged(*questions[position], caller)
            except BudgetSpentError:
                continue  # a later one may be in the store

    async with open_endpoints({"judge": plan.judge}, plan, access) as endpoints:
        with write_store(kept) as store:
            async with Caller(store, endpoints, spending_limit(access.options)) as caller:
                await together(
                    work(caller) for _ in range(access.options.concurrency or DEFAULT_CONCURRENCY)
                )
    return Judged(values, int(caller.budget.spent.calls))


async def _judged(feature: Feature, answer: Answer, caller: Caller) -> float | None:
    async def ask_judge(messages: tuple[Message, ...]) -> Reply:
        # Named by content, so that correcting labels or adding rows repeats no call.
        name = fingerprint(definition_of(feature.version), messages)
        return await caller.ask(Place("judge", 0, name), Request(messages, int(name, 16) % 2**31))

    return await feature.score(answer, ask_judge)
