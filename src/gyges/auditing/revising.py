"""Moving a run to the present revision of its features, from what is stored and with no call."""

from collections.abc import Collection
from dataclasses import replace

from gyges.calls.event_loop import run_to_end
from gyges.experiment.blocks import Block
from gyges.experiment.feature_spec import FeatureSpec
from gyges.features.catalogue import FeatureInfo, build_feature, describe_features
from gyges.features.protocol import Feature
from gyges.messages import Reply, Request
from gyges.results.usage import CallRole
from gyges.runner.scoring import NEVER_ASKED, score_block
from gyges.store.block_log import BlockLog, Scores
from gyges.store.call_log import CallLog, Place
from gyges.store.database import write_store
from gyges.store.folder import RunFolder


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
