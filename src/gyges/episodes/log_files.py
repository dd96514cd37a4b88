"""Finished episodes as `.eval` files, for `inspect view`.

Inspect's own log would lose its latest samples to a kill, and hold the episodes that were cut off.
So each is stored with its result, in one transaction, and moved to a file later.
"""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

from inspect_ai import log
from inspect_ai.log import EvalSample

from gyges.files import replacing
from gyges.store.episode_log import EpisodeLog
from gyges.subjects.redaction import Redactor

BYTES_IN_A_FILE = 8_000_000
"""Before compression. Writing a file takes several times as much memory."""


def sample_record(
    sample: EvalSample, name: str, about: Mapping[str, object], redactor: Redactor
) -> str:
    """`about` joins its metadata only now, when its scorers have finished."""
    named = {"id": name, "epoch": 1, "metadata": sample.metadata | {"gyges": dict(about)}}
    # The run's folder has each image once, and here each arm would add a copy.
    condensed = log.condense_sample(sample.model_copy(update=named), log_images=False)
    return redactor.reply(condensed.model_dump_json(exclude_none=True, fallback=repr))


async def write_log_files(episodes: EpisodeLog, stem: Path, task: str, model: str) -> None:
    """A file is named for its first episode, so one that a kill cut short is written again."""
    for draft in stem.parent.glob(f".*-{stem.name}-*.eval"):  # left by a kill
        draft.unlink()
    while records := episodes.unwritten(BYTES_IN_A_FILE):
        samples = [EvalSample.model_validate_json(record) for record in records.values()]
        with replacing(stem.with_name(f"{stem.name}-{min(records):06}.eval")) as draft:
            document = _document(samples, task, model)
            await log.write_eval_log_async(document, draft.absolute(), format="eval")
        episodes.mark_written(max(records))


def _document(samples: list[EvalSample], task: str, model: str) -> log.EvalLog:
    now = datetime.now(UTC).isoformat(timespec="seconds")
    spec = log.EvalSpec(
        created=now,
        task=task,
        model=model,
        dataset=log.EvalDataset(samples=len(samples), sample_ids=[str(s.id) for s in samples]),
        config=log.EvalConfig(epochs=1),
    )
    scorers = dict.fromkeys(name for sample in samples for name in sample.scores or ())
    results = log.EvalResults(
        total_samples=len(samples),
        completed_samples=sum(sample.error is None for sample in samples),
        scores=[log.EvalScore(name=name, scorer=name) for name in scorers],
    )
    stats = log.EvalStats(started_at=now, completed_at=now)
    return log.EvalLog(status="success", eval=spec, results=results, stats=stats, samples=samples)
