"""One model's part of a run folder, read for comparison."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from gyges.design.contrasts import FIRST_LINE, measurable
from gyges.design.rules import Rules
from gyges.errors import InputError
from gyges.experiment.plan import Plan
from gyges.features.catalogue import FeatureInfo, scoring_notes
from gyges.notices import Notice
from gyges.results.findings import Verdict
from gyges.results.result import Result
from gyges.results.usage import RunInfo
from gyges.store.reader import RunReader


@dataclass(frozen=True)
class ModelRun:
    name: str
    model: str
    plan: Plan
    info: RunInfo
    rules: Rules
    feature: FeatureInfo
    asked: dict[str, pl.DataFrame]
    """By first-line finding, a row for each task that was put to both of its arms."""
    verdict: Verdict | None
    calls: int
    warnings: list[Notice]
    graders: set[str] = field(default_factory=set)
    task_sources: dict[str, str] = field(default_factory=dict)


def read_runs(folder: Path, feature: str | None) -> list[ModelRun]:
    """One for each model in the folder. No `feature` means its primary one."""
    with RunReader(folder) as run:
        rules = run.rules(feature)
        scored = next(each for each in run.features if feature in (None, each.name))
        verdicts = _verdicts(folder, scored.name)
        return [
            ModelRun(
                name=model,
                model=model,
                plan=run.plan,
                info=run.info,
                rules=rules,
                feature=scored,
                asked=asked_of_both_arms(run.table(model, feature), rules),
                verdict=verdicts.get(model),
                calls=sum(role.calls for role in run.usage(model) if role.model == model),
                warnings=[*run.warnings(model), *scoring_notes(run.plan, scored.name)],
                graders=run.graders(model, feature),
                task_sources=run.task_sources,
            )
            for model in run.models
        ]


def asked_of_both_arms(table: pl.DataFrame, rules: Rules) -> dict[str, pl.DataFrame]:
    """`place` is a turn's place in its phase. A fan's leaves all come straight after the cue."""
    asked = {}
    for name, contrast in measurable(rules).items():
        if name not in FIRST_LINE:
            continue
        phase = table.filter(phase="leaf" if rules.is_fan else contrast.phase)
        cued = phase.filter(arm=contrast.arms[0]).select("block", "turn", cued="y")
        both = phase.filter(arm="control").join(cued, on=["block", "turn"]).sort("block", "turn")
        is_new = pl.col("trunk").is_null() | pl.struct("trunk", "task").is_first_distinct()
        place = pl.int_range(pl.len()).over("block") * int(not rules.is_fan)
        share = pl.col("weight") / pl.col("weight").sum().over("block")
        asked[name] = both.with_columns(place=place, weight=share, control="y").filter(is_new)
    return asked


def _verdicts(folder: Path, feature: str) -> dict[str | None, Verdict]:
    with suppress(OSError, InputError):
        result = Result.from_file(folder / "result.json")
        return {entry.model: entry.verdict for entry in result.results if entry.feature == feature}
    return {}
