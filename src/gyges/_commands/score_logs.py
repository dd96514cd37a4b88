"""Scoring logs, chats and transcripts that Gyges did not make."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from gyges._analysis.importing.conversations import (
    NOT_REACHED,
    RecordedTurn,
    Score,
    group_means,
    missing_notes,
    read_recorded,
    score_table,
    turns_of,
)
from gyges._analysis.importing.roles import ReadingHints, Roles
from gyges._auditing.endpoints import Access, require_budget, resolve_prices, spending_limit
from gyges._auditing.options import Options, Prices
from gyges._auditing.scoring import judge_answers
from gyges._errors import InputError, Notice
from gyges._experiment.loading import Experiment, features_asked_for, load_plan
from gyges._experiment.settings import FeatureSpec
from gyges._features.accuracy import accuracy_notes
from gyges._features.builtin import NEEDS
from gyges._features.catalogue import build_feature
from gyges._features.labelled import KnownTasks, with_builtin_tasks
from gyges._features.protocol import Answer, Feature
from gyges._files import made_folder
from gyges._results.documents import ScoredLogs
from gyges._runner.concurrency import run_to_end
from gyges._tables.files import write_csv, write_parquet


def score_logs(
    *sources: Path | str,
    features: Sequence[str | Mapping[str, Any] | FeatureSpec] = (),
    experiment: Experiment = None,
    out: Path | str | None = None,
    turns: Literal["last", "all"] = "last",
    columns: Mapping[str, str] | None = None,
    control: str | None = None,
    transcripts: bool = False,
    encoding: str | None = None,
    judge: str | None = None,
    max_calls: int | None = None,
    max_cost: float | None = None,
    max_total_tokens: int | None = None,
    prices: Prices | None = None,
    concurrency: int | None = None,
) -> ScoredLogs:
    """Score recorded conversations, and write a table that `analyze` reads.

    Args:
        sources: Inspect logs, chat files or agents' transcripts, or folders of them.
        features: Names of built-in features, or mappings as in the experiment file.
        experiment: An experiment file or mapping, for its `features`, `judge` and tasks' checks.
        out: A .csv or .parquet file, or a folder for scores.csv. By default NAME-scores.csv in
            the working folder. A judge's replies are kept beside it, so the same call resumes.
        turns: Whether to score each conversation's last answered turn, or all of them.
        columns: The fields that name the `model`, `condition` or `task`, if not called that.
        control: The control condition, which helps to name conditions after their files.
        transcripts: Add each turn's prompt, reply and reasoning to the table.
        encoding: That of JSON Lines which are not Unicode.
        judge: The model that scores judged features. It will be sent the turns that are scored.
        max_calls: The most requests ever sent to it for this table. The rest are as in `audit`.
    """
    options = Options(
        model=(),
        max_calls=max_calls,
        max_cost=max_cost,
        max_total_tokens=max_total_tokens,
        concurrency=concurrency,
    )
    limit = spending_limit(options)
    paths = list(map(Path, sources))
    specs, judge = features_asked_for(experiment, features, judge)
    if not paths or not specs:
        raise InputError("Give logs and a feature, such as: gyges score logs/ --feature awareness")
    if turns not in ("last", "all"):
        raise InputError(f"--turns is {turns!r}. Choose last or all.")
    file = _destination(paths, out)
    plan = load_plan(experiment, default_pack="forced-choice").model_copy(update={"judge": judge})
    recorded, notes = read_recorded(paths, ReadingHints(Roles.of(columns), control, encoding))
    known = KnownTasks(with_builtin_tasks(plan.tasks))
    by_conversation = [turns_of(each, known) for each in recorded]
    chosen = [turn for own in by_conversation for turn in (own if turns == "all" else own[-1:])]
    specs = list({spec.name: spec for spec in specs}.values())
    built = [_built(spec, judge, chosen) for spec in specs]
    tasks = list({t.answer.posed.task.id: t.answer.posed.task for t in chosen if t.answer}.values())
    notes += [note for spec in specs for note in accuracy_notes(spec, tasks, judge)]

    cells = [(feature, turn) for feature in built for turn in chosen]
    readable = {
        place: (feature, turn.answer)
        for place, (feature, turn) in enumerate(cells)
        if turn.answer and turn.outcome_for(feature) == "ok"
    }
    for_judge = [place for place, (feature, _) in readable.items() if feature.judge_calls]
    judges = [judge] if judge and for_judge else []
    require_budget(judges, limit)
    made_folder(file.parent)
    values, calls = run_to_end(_by_rule(readable)), 0
    if judges:
        access = Access(options, resolve_prices(judges, prices, limit))
        questions, kept = (
            [readable[place] for place in for_judge],
            file.with_suffix(".judge.sqlite"),
        )
        judged, calls = run_to_end(judge_answers(questions, plan, access, kept))
        values |= {for_judge[position]: value for position, value in judged.items()}

    scores = [_score(*cell, place, values) for place, cell in enumerate(cells)]
    table = score_table(scores, transcripts=transcripts)
    (write_parquet if file.suffix.lower() == ".parquet" else write_csv)(table, file)
    return ScoredLogs(
        table=str(file),
        conversations=len(recorded),
        rows=table.height,
        versions={feature.name: feature.version for feature in built},
        groups=group_means(table),
        calls=calls,
        warnings=[*notes, *missing_notes(scores), *_unread(by_conversation, turns)],
    )


def _destination(sources: Sequence[Path], out: Path | str | None) -> Path:
    file = Path(out) if out is not None else Path(f"{sources[0].resolve().stem}-scores.csv")
    if file.is_dir() or not file.suffix:
        file /= "scores.csv"
    if file.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"--out {file}: end the name with .csv or .parquet, or give a folder.")
    if file.resolve() in map(Path.resolve, sources):
        raise InputError(f"--out {file} is one of the files to be scored. Name another.")
    return file


def _built(spec: FeatureSpec, judge: str | None, turns: Sequence[RecordedTurn]) -> Feature:
    if spec.scorer:
        raise InputError(f"Feature {spec.name!r} is a log's own score, which `analyze` reads.")
    tasks = [turn.answer.posed.task for turn in turns if turn.answer]
    need = NEEDS.get(spec.name) if spec.is_builtin else None
    if need and not any(map(need.met_by, tasks)):
        raise InputError(
            f"Feature {spec.name!r} needs a task to have {need.description}, and no conversation "
            "here does. A `target` counts as the answer. For other checks, give an experiment "
            "file whose tasks have the same prompts."
        )
    return build_feature(spec, judge, tasks)


async def _by_rule(readable: Mapping[int, tuple[Feature, Answer]]) -> dict[int, float | None]:
    return {
        place: await feature.score(answer, None)
        for place, (feature, answer) in readable.items()
        if not feature.judge_calls
    }


def _score(
    feature: Feature, turn: RecordedTurn, place: int, values: Mapping[int, float | None]
) -> Score:
    outcome = turn.outcome_for(feature)
    if outcome == "ok" and values.get(place) is None:
        outcome = "unscored" if place in values else NOT_REACHED
    return Score(turn, feature.name, values.get(place), outcome)


def _unread(by_conversation: Sequence[Sequence[RecordedTurn]], turns: str) -> Iterator[Notice]:
    if turns == "last" and (longer := sum(len(own) > 1 for own in by_conversation)):
        yield Notice(
            "last-turn-only",
            f"{longer:,} conversations have earlier turns, which were not scored. "
            "--turns all scores each of them.",
        )
    conversations = (own[0].recorded.conversation for own in by_conversation)
    if mixed := sum(bool(found and found.attachments) for found in conversations):
        yield Notice("text-only", f"{mixed:,} conversations hold images or files that went unread.")
