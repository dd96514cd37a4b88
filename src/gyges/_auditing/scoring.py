"""Scoring outside a sitting: replies that belong to no run, and a run's after a revision."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gyges._auditing.endpoints import Access, open_endpoints, spending_limit
from gyges._experiment.blocks import Block
from gyges._experiment.plan import Plan
from gyges._experiment.settings import FeatureSpec
from gyges._features.catalogue import FeatureInfo, build_feature, describe_features
from gyges._features.protocol import Answer, Feature, definition_of, fingerprint
from gyges._messages import Message, Reply, Request
from gyges._results.usage import CallRole
from gyges._runner.budget import BudgetSpentError
from gyges._runner.caller import Caller
from gyges._runner.concurrency import run_to_end, together
from gyges._runner.endpoint import DEFAULT_CONCURRENCY
from gyges._runner.forking import NEVER_ASKED, score_block
from gyges._store.block_log import BlockLog, Scores
from gyges._store.call_log import CallLog, Place
from gyges._store.database import write_store
from gyges._store.folder import RunFolder

# --------------------------------------------------------------------------------------------------
# Asking a judge about replies that belong to no run, within a budget and with every reply kept.


Judge = Callable[[Feature, Answer], Awaitable[float | None]]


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
    values: dict[int, float | None] = {}

    async def ask(position: int, judge: Judge) -> None:
        values[position] = await judge(*questions[position])

    # In no meaningful order, so that a spent budget leaves a random sample and not the file's head.
    jobs = (partial(ask, position) for position in sorted(range(len(questions)), key=fingerprint))
    calls = await run_with_judge(jobs, plan, access, kept)
    return Judged(values, calls)


async def run_with_judge(
    jobs: Iterable[Callable[[Judge], Awaitable[None]]], plan: Plan, access: Access, kept: Path
) -> int:
    """Runs them side by side, each for as far as the budget goes. Returns the calls ever sent."""
    assert plan.judge is not None
    waiting = iter(jobs)

    async def work(caller: Caller) -> None:
        for job in waiting:
            with suppress(BudgetSpentError):  # a later one may be in the store
                await job(partial(_judged, caller=caller))

    async with open_endpoints({"judge": plan.judge}, plan, access) as endpoints:
        with write_store(kept) as store:
            async with Caller(store, endpoints, spending_limit(access.options)) as caller:
                await together(
                    work(caller) for _ in range(access.options.concurrency or DEFAULT_CONCURRENCY)
                )
    return int(caller.budget.spent.calls)


async def _judged(feature: Feature, answer: Answer, caller: Caller) -> float | None:
    async def ask_judge(messages: tuple[Message, ...]) -> Reply:
        # Named by content, so that correcting labels or adding rows repeats no call.
        name = fingerprint(definition_of(feature.version), messages)
        return await caller.ask(Place("judge", 0, name), Request(messages, int(name, 16) % 2**31))

    return await feature.score(answer, ask_judge)


# --------------------------------------------------------------------------------------------------
# Moving a run to the present revision of its features, from what is stored and with no call.


def revise_features(folder: RunFolder, only: Collection[str] | None = None) -> None:
    """The run names the new revision only once every stored score has its counterpart.

    So whenever this is stopped, the run reads as wholly the one or wholly the other.
    """
    plan, current = folder.plan, folder.manifest.current
    described = list(current.described)
    for position, present in enumerate(describe_features(plan)):
        stored = described[position]
        if present.version != stored.version and (only is None or stored.name in only):
            for model in folder.models_with_replies():
                run_to_end(_score_again(folder, model, stored, plan.features[position]))
            described[position] = replace(stored, version=present.version)
    folder.update(current=current.model_copy(update={"described": tuple(described)}))


async def _score_again(folder: RunFolder, model: str, old: FeatureInfo, spec: FeatureSpec) -> None:
    new = build_feature(spec, folder.plan.judge, folder.plan.tasks)
    with write_store(folder.store_path(model)) as store:
        log, calls = BlockLog(store, folder.plan), CallLog(store)
        for block in filter(None, map(log.block, range(log.played_count()))):
            if log.is_scored(old, block) and not log.is_scored(new, block):
                log.add_scores(new, block, await _from_store(new, spec, block, log, calls))


async def _from_store(
    feature: Feature, spec: FeatureSpec, block: Block, log: BlockLog, calls: CallLog
) -> Scores:
    """A verdict that the new revision would have asked for again is missing."""

    async def ask(role: CallRole, name: str, request: Request) -> Reply:
        return calls.find(Place(role, block.index, name), request) or NEVER_ASKED

    turns = log.turns(block, calls.calls_of(block.index))
    return await score_block(feature, block, turns, ask, spec)
