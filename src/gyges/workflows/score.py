"""Scoring a run's stored replies with other features or another judge."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gyges.errors import InputError
from gyges.experiment.feature_spec import FeatureSpec
from gyges.experiment.loading import Experiment, read_experiment, read_features
from gyges.experiment.plan import Plan
from gyges.features.catalogue import build_features
from gyges.results.result import Result
from gyges.running import accounts
from gyges.running.block_log import BlockLog
from gyges.running.block_worker import BlockWorker
from gyges.running.caller import Caller
from gyges.running.event_loop import run_to_end
from gyges.running.folder import RunFolder, reopen_run
from gyges.running.manifest import Analysis
from gyges.running.progress import Progress
from gyges.running.scheduler import Scheduler
from gyges.running.spend import Spend
from gyges.running.store import read_store, write_store
from gyges.workflows.audit_setup import helpers_of
from gyges.workflows.limits import (
    Prices,
    limits_tokens,
    require_budget,
    resolve_prices,
    spending_limit,
)
from gyges.workflows.model_run import WAITING
from gyges.workflows.models import Access, open_endpoints
from gyges.workflows.outputs import publish
from gyges.workflows.run_analysis import analyze_run


def score(
    run: Path | str,
    experiment: Experiment = None,
    *,
    features: Sequence[str | Mapping[str, Any] | FeatureSpec] = (),
    judge: str | None = None,
    max_calls: int | None = None,
    max_cost: float | None = None,
    max_total_tokens: int | None = None,
    prices: Prices | None = None,
    concurrency: int | None = None,
    quiet: bool = False,
) -> Result:
    """Add features to a run, or change its judge, without asking the subject again.

    The run keeps its features; a new one of the same name replaces the old. Whatever is new or
    changed is marked exploratory. The result and report in the folder are rewritten.

    Args:
        run: The run folder.
        experiment: An experiment file or mapping, of which only `features` and `judge` are read.
        features: Names of built-in features, or mappings as in the experiment file.
        judge: The model that scores judged features. It will be sent the tasks and replies.
        max_calls: The most requests to the judge in this scoring. The rest are as in `audit`.
    """
    limit = spending_limit(max_calls, max_total_tokens, max_cost)
    with reopen_run(Path(run)) as folder:
        plan = _amended(folder.plan, experiment, features, judge)
        build_features(plan)
        judges = [helpers_of(plan)["judge"]] if _has_judging_left(folder, plan) else []
        if judges and not (judge or read_experiment(experiment)[0].data.get("judge")):
            raise InputError(
                f"Scoring this needs a judge, and transcripts go only to one that you name. "
                f"The run's own is {plan.judge}: to use it, give --judge {plan.judge}."
            )
        require_budget(judges, limit)
        resolved = resolve_prices(judges, prices if judges else None, limit)
        access = Access(None, resolved, concurrency, None, limits_tokens(limit))
        with Progress(quiet=quiet) as progress:
            work = _score_all(folder, plan, judges, limit, access, progress)
            run_to_end(work, lambda: progress.say(WAITING))
        folder.update(current=Analysis.of(plan))
        result = analyze_run(folder.path)
        publish(result, folder.path, runs=[folder.path])
    return result


def _amended(plan: Plan, experiment: Experiment, given: Sequence[Any], judge: str | None) -> Plan:
    document, folder = read_experiment(experiment)
    added = list(read_features(document.data.get("features") or [], document, folder))
    added += read_features(list(given), *read_experiment({"features": list(given)}))
    judge = judge or document.data.get("judge")
    if not added and not judge:
        raise InputError("Say what to score: give --feature, --judge or an experiment file.")
    if judge is not None and not isinstance(judge, str):
        raise InputError(f"{document.place(('judge',))}: should be the name of a model.")
    by_name = {spec.name: spec for spec in (*plan.features, *added)}
    changed = {"features": tuple(by_name.values()), "judge": judge or plan.judge}
    return plan.model_copy(update=changed)


def _has_judging_left(folder: RunFolder, plan: Plan) -> bool:
    judged = [feature for feature in Analysis.of(plan).described if feature.judge_calls]
    for model in folder.manifest.models:
        with read_store(folder.store_path(model)) as store:
            log = BlockLog(store, plan)
            blocks = range(log.played_count())
            if not all(log.scores(feature, index) for feature in judged for index in blocks):
                return True
    return False


async def _score_all(
    folder: RunFolder,
    plan: Plan,
    judges: list[str],
    limit: Spend,
    access: Access,
    progress: Progress,
) -> None:
    """Model by model. Rules are free, so they go first and no budget can hold them up."""
    features = build_features(plan)
    by_rule = [feature for feature in features if not feature.judge_calls]
    async with open_endpoints({"judge": judges[0]} if judges else {}, plan, access) as endpoints:
        for model in folder.manifest.models:
            with write_store(folder.store_path(model)) as store:
                before = accounts.spent(store, access.prices)
                async with Caller(store, endpoints, before + limit) as caller:
                    for group in filter(None, (by_rule, features if judges else [])):
                        await _score_blocks(BlockWorker(plan, group, caller), model, progress)
                limit -= caller.budget.spent - before


async def _score_blocks(worker: BlockWorker, model: str, progress: Progress) -> None:
    blocks = worker.log.played_count()

    def show(index: int, _: object) -> None:
        progress.update(model, (index + 1) / blocks, f"{index + 1:,} of {blocks:,} blocks scored")

    await Scheduler(worker, None, show).run()
