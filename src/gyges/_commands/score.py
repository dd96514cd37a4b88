"""Scoring a run's stored replies with other features or another judge."""

import itertools
from pathlib import Path

from gyges._analysis.runs import analyze_run
from gyges._auditing.endpoints import (
    Access,
    open_endpoints,
    require_budget,
    resolve_prices,
    spending_limit,
)
from gyges._auditing.options import Options, ScoreOptions, taking
from gyges._auditing.scoring import revise_features
from gyges._auditing.sitting import WAITING
from gyges._errors import InputError
from gyges._experiment.loading import features_asked_for
from gyges._experiment.plan import Plan
from gyges._experiment.settings import FeatureSpec
from gyges._features.catalogue import build_features, check_smallest_effects, describe_features
from gyges._features.protocol import Feature
from gyges._progress import Progress
from gyges._report.pages import publish
from gyges._results.result import Result
from gyges._results.usage import CallRole
from gyges._runner.caller import Caller
from gyges._runner.concurrency import run_to_end
from gyges._runner.scheduler import BlockWorker, Scheduler
from gyges._store import spend
from gyges._store.database import write_store
from gyges._store.folder import RunFolder, reopen_run
from gyges._store.spend import Spend


@taking(ScoreOptions)
def score(options: ScoreOptions) -> Result:
    """Add features to a run, or change its judge, without asking the subject again.

    The run keeps its features; a new one of the same name replaces the old. Whatever is new or
    changed is marked exploratory. The result and report in the folder are rewritten.
    `score_logs` is for conversations that are not a run's.
    """
    shared = Options.of(options)
    limit = spending_limit(shared)
    added, judge = features_asked_for(options.experiment, options.features, options.judge)
    if not added and not judge:
        raise InputError("Say what to score: give --feature, --judge or an experiment file.")
    with reopen_run(Path(options.run)) as folder:
        specs = {spec.name: spec for spec in (*folder.plan.features, *added)}
        amended = {"features": tuple(specs.values()), "judge": judge or folder.plan.judge}
        plan = folder.plan.model_copy(update=amended)
        check_smallest_effects(plan, describe_features(plan))
        wanted = _to_score(plan, added, judge)
        judges = [judge] if judge and any(feature.judge_calls for feature in wanted) else []
        require_budget(judges, limit)
        access = Access(shared, resolve_prices(judges, options.prices, limit))
        revise_features(folder, only=[feature.name for feature in wanted])
        with Progress(quiet=options.quiet) as progress:
            work = _score_all(folder, plan, wanted, limit, access, progress)
            run_to_end(work, lambda: progress.say(WAITING))
        folder.update(current=folder.manifest.current.amended(plan))
        result = analyze_run(folder.path)
        publish(result, folder.path, runs=[folder.path])
    return result


def _to_score(plan: Plan, added: list[FeatureSpec], judge: str | None) -> list[Feature]:
    """Only what was asked for: the run may be someone else's, with their code and their judge."""
    judged = {feature.name for feature in describe_features(plan) if feature.judge_calls}
    names = {spec.name for spec in added}
    if judge is None and (unjudged := sorted(names & judged)):
        raise InputError(
            f"Feature {unjudged[0]!r} needs a judge, and transcripts go only to one that you "
            f"name. Give --judge {plan.judge or 'MODEL'}."
        )
    names |= judged if judge else set()
    if not names:
        raise InputError("No feature of this run uses a judge. Add one with --feature.")
    # The rest keep their places as plain patterns, since a feature is checked by its position.
    specs = [s if s.name in names else FeatureSpec(name=s.name, regex=".") for s in plan.features]
    built = build_features(plan.model_copy(update={"features": tuple(specs)}))
    return [feature for feature in built if feature.name in names]


async def _score_all(
    folder: RunFolder,
    plan: Plan,
    features: list[Feature],
    limit: Spend,
    access: Access,
    progress: Progress,
) -> None:
    """Model by model. Rules are free, so they go first and no budget can hold them up."""
    by_rule = [feature for feature in features if not feature.judge_calls]
    judged = [feature for feature in features if feature.judge_calls]
    names: dict[CallRole, str] = {"judge": plan.judge} if judged and plan.judge else {}
    async with open_endpoints(names, plan, access) as endpoints:
        for model in folder.manifest.models:
            with write_store(folder.store_path(model)) as store:
                before = spend.spent(store, access.prices)
                async with Caller(store, endpoints, before + limit) as caller:
                    for group in filter(None, (by_rule, judged)):
                        await _score_blocks(BlockWorker(plan, group, caller), model, progress)
                limit -= caller.budget.spent - before


async def _score_blocks(worker: BlockWorker, model: str, progress: Progress) -> None:
    blocks, count = worker.log.played_count(), itertools.count(1)

    def show(_: object) -> None:
        done = next(count)
        progress.update(model, done / blocks, f"{done:,} of {blocks:,} blocks scored")

    await Scheduler(worker, None, show).run()
