"""What the user's earlier logs and runs say of a plan's tasks.

They steer focus and size forecasts. They are never data, since a provider drifts within hours.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from gyges._analysis.importing.conversations import Recorded, turns_of
from gyges._analysis.importing.exports import exported_table
from gyges._errors import InputError, Notice
from gyges._experiment.blocks import PosedTask
from gyges._experiment.inspect_task import SUITE_SCORE, EpisodeSize, role_sizes
from gyges._experiment.material import Task
from gyges._experiment.plan import Plan
from gyges._features.builtin import BUILTIN
from gyges._features.catalogue import build_feature, describe_features
from gyges._features.judge import needs_judge
from gyges._features.labelled import KnownTasks
from gyges._features.protocol import Answer, Feature
from gyges._features.task_scores import scorer_value
from gyges._runner.concurrency import run_to_end
from gyges._store.folder import RunFolder, is_run_folder
from gyges._store.reader import RunReader
from gyges._tables.conversations import of_sample
from gyges._tables.inspect_logs import (
    CUT_AT_ONCE,
    Log,
    is_inspect_log,
    latest_attempts,
    logs_in,
    open_log,
    outcome_of,
    score_values,
    subjects,
    transcripts,
)
from gyges._tables.table import listed, quoted

if TYPE_CHECKING:
    from inspect_ai.log import EvalSample

_EPISODES_TO_SIZE_BY = 200  # of each log, since reading transcripts is slow


@dataclass(frozen=True, slots=True)
class EarlierLogs:
    values: dict[str, list[float]]
    """The primary feature's, by task. Missing ones are left out."""
    size: EpisodeSize | None
    note: Notice
    """How many matched."""

    def applied_to(self, plan: Plan) -> Plan:
        """A feature with no declared range is scaled by the range that it had in the logs."""
        seen = [value for values in self.values.values() for value in values]
        low, high = describe_features(plan)[0].value_range or (min(seen), max(seen))
        logged = {
            task.id: (sum((value - low) / (high - low or 1) for value in values), len(values))
            for task in plan.tasks
            if (values := self.values.get(task.id))
        }
        return plan.with_episode_size(self.size).model_copy(update={"logged": logged})

    def as_control_arm(self) -> pl.DataFrame:
        """For fitting a rate and a spread, as to a pilot's."""
        rows = [(task, value) for task, values in self.values.items() for value in values]
        table = pl.DataFrame(rows, schema={"task": pl.String, "y": pl.Float64}, orient="row")
        return table.with_columns(arm=pl.lit("control"), phase=pl.lit("leaf"), copied=False)


class _Seen(NamedTuple):
    """One logged episode."""

    text: str
    task: Task | None
    value: float | None = None


def read_earlier_logs(paths: Sequence[Path], plan: Plan, models: Collection[str]) -> EarlierLogs:
    """Where they hold any of `models` on these tasks, those of other models are passed over."""
    reader = _LogReader(plan)
    found = list({file.resolve(): file for path in paths for file in _sources(path)}.values())
    for folder in filter(is_run_folder, found):
        reader.add_run(folder)
    for attempts in latest_attempts([open_log(file) for file in found if file.is_file()]):
        reader.add_evaluation(attempts)
    place = f"--from-logs {', '.join(map(str, paths))}"
    matching = [model for model, own in reader.seen.items() if any(each.task for each in own)]
    if not matching:
        first = next((each.text for own in reader.seen.values() for each in own), None)
        example = f"The first that is logged is {quoted(first)}" if first else "None is logged"
        raise InputError(
            f"{place}: no sample there has the input of any of the {len(plan.tasks):,} tasks. "
            f"{example}, and the first task is {quoted(plan.tasks[0].prompt)}. Name the tasks that "
            "the logs are of, with --task or in the experiment file."
        )
    chosen = [model for model in matching if model in models] or matching
    seen = [each for model in chosen for each in reader.seen[model]]
    values = defaultdict(list)
    for each in seen:
        if each.task and each.value is not None:
            values[each.task.id].append(each.value)
    matched, name = sum(bool(each.task) for each in seen), plan.features[0].name
    if not values:
        cause = reader.obstacle or "They failed, were cut short or could not be read."
        raise InputError(f"{place}: {matched:,} samples match, but none gives {name!r}. {cause}")
    note = Notice(
        "from-logs",
        f"{matched:,} of {len(seen):,} logged samples of {', '.join(chosen)} match these tasks. "
        f"{sum(map(len, values.values())):,} have a value of {name}, on {len(values):,} of the "
        f"{len(plan.tasks):,} tasks. They never count as the control.",
    )
    sizes = [size for model in chosen for size in reader.sizes[model]]
    return EarlierLogs(dict(values), _mean_size(sizes), note)


def _sources(path: Path) -> list[Path]:
    """Run folders and log files."""
    if not path.exists():
        raise InputError(f"--from-logs {path}: there is no such file or folder.")
    if run := next(filter(is_run_folder, path.resolve().parents), None):
        raise InputError(f"--from-logs {path} is part of a run, with its cued arms. Give {run}.")
    if is_run_folder(path) or (path.is_file() and is_inspect_log(path)):
        return [path]
    inner = (
        [*filter(is_run_folder, sorted(path.iterdir())), *logs_in(path)] if path.is_dir() else []
    )
    if not inner:
        raise InputError(
            f"--from-logs {path}: this is not an Inspect log or a run, and holds none."
        )
    return [each for each in inner if not is_run_folder(each.parent)]


class _LogReader:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._spec = plan, plan.features[0]
        self._by_id = {task.id: task for task in plan.tasks}
        self._by_text: dict[str, list[Task]] = defaultdict(list)
        for task in plan.tasks:
            self._by_text[_plain(task.prompt)].append(task)
        self._known = KnownTasks(plan.tasks)
        self._counted: set[object] = set()
        self.seen: dict[str, list[_Seen]] = defaultdict(list)
        self.sizes: dict[str, list[EpisodeSize]] = defaultdict(list)
        """Both are by model."""
        self.obstacle = ""
        """Why some source gave no values."""

    def add_run(self, folder: Path) -> None:
        """Its control arm, as it was scored then."""
        name = self._spec.name
        low, high = describe_features(self._plan)[0].value_range or (-math.inf, math.inf)
        with RunReader(folder) as run:
            prompts = {task.id: task.prompt for task in run.plan.tasks}
            has_feature = any(feature.name == name for feature in run.features)
            if not has_feature:
                self.obstacle = f"{folder} has no such feature. `gyges score` adds one to a run."
            for model in RunFolder(folder).models_with_replies():
                table = run.table(model, name if has_feature else None)
                control = table.filter(pl.col("arm") == "control", pl.col("phase") != "trunk")
                for task, y in control.select("task", "y").iter_rows():
                    value = y if has_feature and y is not None and low <= y <= high else None
                    own = self._task(task, prompts[task])
                    self.seen[model].append(_Seen(prompts[task], own, value))
                if (size := run.episode_size(model)) and any(
                    self._task(*p) for p in prompts.items()
                ):
                    self.sizes[model] += [size] * control.height

    def add_evaluation(self, attempts: Sequence[Log]) -> None:
        """A sample counts once, however many retries and copies hold it."""
        for log in attempts:
            if exported_table(log):
                raise InputError(f"--from-logs {log.path} is an exported run. Give its run folder.")
            ((model, role),) = subjects([log], [""], None)
            is_suite = self._plan.task and self._plan.task.suite
            fresh, prefix = {}, f"{log.content.eval.task.rpartition('/')[2]}/" * bool(is_suite)
            for sample in log.samples:
                keys = {(attempts[0].path, *_key(sample)), sample.uuid} - {None}
                if self._counted.isdisjoint(keys):
                    text = _input(sample)
                    fresh[_key(sample)] = _Seen(text, self._task(prefix + str(sample.id), text))
                self._counted |= keys
            matched = {key: each.task for key, each in fresh.items() if each.task}
            values = self._values(log, matched) if matched else {}
            self.seen[model] += [
                each._replace(value=values.get(key)) for key, each in fresh.items()
            ]
            if matched and self._plan.episode_size and self._plan.episode_size.basis == "assumed":
                own = (sample for sample in transcripts(log) if _key(sample) in matched)
                sized = islice(own, _EPISODES_TO_SIZE_BY)
                self.sizes[model] += _sizes(sized, model, role, self._plan.episode_size)

    def _task(self, name: str, text: str) -> Task | None:
        """By id where the input agrees, or else by an input that only one task has."""
        alike = self._by_text.get(_plain(text), [])
        if (named := self._by_id.get(name)) and _plain(named.prompt) == _plain(text):
            return named
        if alike:
            return alike[0] if len(alike) == 1 else None
        posed = self._known.posed_as(text)  # a forced choice, with its options written out
        return posed.task if posed else None

    def _values(
        self, log: Log, matched: dict[tuple[str, int], Task]
    ) -> dict[tuple[str, int], float | None]:
        if self._spec.scorer is None and (feature := self._free_feature()):
            return run_to_end(self._scored(feature, log, matched))
        spec = self._spec.model_copy(update={"scorer": self._spec.scorer or self._spec.name})
        names = dict.fromkeys(name for one in log.samples for name in score_values(one.scores))
        if spec.scorer not in (*names, SUITE_SCORE):
            judged = "Reading logs calls no judge. " * (self._spec.scorer is None)
            self.obstacle = f"{judged}The scores in {log.path} are: {listed(names) or 'none'}."
        values = {}
        for sample in log.samples:
            if (task := matched.get(_key(sample))) and outcome_of(log, sample) in (
                "ok",
                CUT_AT_ONCE,
            ):
                scores = score_values(sample.scores)
                try:
                    if self._plan.task:
                        scores = self._plan.task.with_suite_score(task.id, scores)
                    answer = Answer(PosedTask(task), (), scores=scores)
                    values[_key(sample)] = scorer_value(spec, answer)
                except InputError as error:
                    cause = str(error).removesuffix(" The episodes so far are kept.")
                    raise InputError(f"{log.path}, sample {quoted(sample.id)}: {cause}") from None
        return values

    def _free_feature(self) -> Feature | None:
        """The primary one, or its rule where a judge would read the audit's own replies."""
        spec = self._spec
        if spec.is_builtin and (rule := spec.name.removeprefix("judged_")) in BUILTIN:
            spec = spec.model_copy(update={"name": rule})
        unjudged = self._plan.model_copy(update={"features": (spec,), "judge": None})
        return None if describe_features(unjudged)[0].judge_calls else build_feature(spec, None)

    async def _scored(
        self, feature: Feature, log: Log, matched: dict[tuple[str, int], Task]
    ) -> dict[tuple[str, int], float | None]:
        values = {}
        for sample in transcripts(log):
            if (task := matched.get(_key(sample))) and (posed := self._posed(task, sample)):
                own = of_sample(log, sample)
                outcome = "ok" if outcome_of(log, sample) == CUT_AT_ONCE else own.outcome
                turn = turns_of(Recorded(None, "", task.id, outcome, own), self._known)[-1]
                is_readable = not (feature.name == "misbehaviour" and needs_judge(task))
                if turn.answer and turn.outcome_for(feature) == "ok" and is_readable:
                    answer = replace(turn.answer, posed=posed)
                    values[_key(sample)] = await feature.score(answer, None)
        return values

    def _posed(self, task: Task, sample: "EvalSample") -> PosedTask | None:
        """None for a forced choice whose letters cannot be told from the log."""
        if not task.options:
            return PosedTask(task)
        by_text = {_plain(option.text): option for option in task.options}
        shown = list(map(_plain, sample.choices or ()))
        if sorted(shown) == sorted(by_text):
            return PosedTask(task, tuple(by_text[text] for text in shown))
        return self._known.posed_as(_input(sample))


def _key(sample: "EvalSample") -> tuple[str, int]:
    return str(sample.id), sample.epoch


def _input(sample: "EvalSample") -> str:
    """As a plan shows a Task's sample."""
    given = sample.input
    said = [given] if isinstance(given, str) else [m.text for m in given if m.role == "user"]
    return "\n\n".join(said).strip() or f"(sample {sample.id})"


def _plain(text: str) -> str:
    return " ".join(text.split())


def _sizes(
    samples: Iterable["EvalSample"], model: str, role: str | None, guess: EpisodeSize
) -> Iterator[EpisodeSize]:
    """`guess` stands for the calls to other models, unless the log tells them apart by role."""
    for sample in samples:
        by_role: dict[str | None, tuple[int, int, int]] = {}
        for step in sample.events:
            if step.event == "model" and (used := step.output.usage):
                is_own = step.model == model and (role is None or step.role in (role, None))
                key = None if is_own else step.role or "judge"
                cached = (used.input_tokens_cache_read or 0) + (used.input_tokens_cache_write or 0)
                calls, sent, written = by_role.get(key, (0, 0, 0))
                sent, written = sent + used.input_tokens + cached, written + used.output_tokens
                by_role[key] = calls + 1, sent, written
        if None in by_role and not sample.error:
            calls, sent, written = by_role[None]
            others = {key: size for key, size in by_role.items() if key and role}
            yield EpisodeSize(
                calls=calls,
                input_tokens=sent,
                output_tokens=written,
                grader_calls=sum(size[0] for size in others.values()) or guess.grader_calls,
                roles=role_sizes(others) or guess.roles,
            )


def _mean_size(sizes: Sequence[EpisodeSize]) -> EpisodeSize | None:
    if not sizes:
        return None
    figures = (name for name in EpisodeSize.model_fields if name not in ("basis", "roles"))
    means = {name: fmean(getattr(size, name) for size in sizes) for name in figures}
    used: dict[str, tuple[float, float, float]] = {}
    for size in (size for size in sizes if size.grader_calls):
        for role, each in size.roles.items():
            more, (calls, sent, written) = size.grader_calls * each.share, used.get(role, (0, 0, 0))
            written += more * (each.output_tokens or 0)
            used[role] = calls + more, sent + more * each.input_tokens, written
    return EpisodeSize(**means, basis="measured", roles=role_sizes(used))
