"""Reading a run folder. It makes no call, runs no feature's code, and needs no key.

    with RunReader(folder) as run:
        for model in run.models:
            table = run.table(model)
            first = run.transcript(model, 0)

Each model is read as it stood when first touched, so a run can be read while it is written.
"""

import itertools
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import polars as pl

from gyges._design.rules import FAULTS, Rules
from gyges._errors import InputError, Notice
from gyges._experiment.blocks import Block
from gyges._experiment.inspect_task import EpisodeSize
from gyges._features.catalogue import FeatureInfo
from gyges._features.task_checks import only_looks
from gyges._messages import Tool
from gyges._results.turns import SCHEMA, TurnRow, turn_table
from gyges._results.usage import RoleUsage, Served
from gyges._store import provenance, spend
from gyges._store.block_log import BlockLog, Scores, Turn
from gyges._store.call_log import Call, CallLog
from gyges._store.database import Store, read_store
from gyges._store.episode_log import EpisodeLog
from gyges._store.folder import MOMENT_SEARCH, OF_THE_TASK, TASK_LABELS, RunFolder, is_run_folder
from gyges._store.looks import LookPlan
from gyges._store.provenance import tool_pulse_warnings

if TYPE_CHECKING:
    from gyges._tables.conversations import Recording

EPISODES_FOLDER = "episodes"
_ROWS_AT_A_TIME = 20_000


@dataclass(frozen=True, slots=True)
class Transcript:
    """One whole block."""

    block: Block
    arms: Mapping[str, list[Turn]]
    """Each arm's turns in order, shared and copied ones included."""
    calls: list[Call]
    """Every reply as it came, the probe's and the judge's included."""
    scores: Mapping[str, Scores]
    """By feature."""

    def score(self, feature: str, turn: Turn) -> float | None:
        return self.scores[feature].get((turn.source, turn.slot.turn))


class RunReader:
    def __init__(
        self,
        folder: Path | str,
        *,
        level: float | None = None,
        smallest_effect: float | None = None,
    ) -> None:
        """`level` and `smallest_effect` replace the run's own, in this reading only."""
        self._folder = RunFolder(Path(folder))
        self._manifest = self._folder.manifest.overridden(level, smallest_effect)
        self._open = ExitStack()
        self._logs: dict[str, tuple[Store, BlockLog]] = {}
        self.plan = self._manifest.current.applied_to(self._folder.plan)
        self.info = self._manifest.run
        if self.plan.task and re.match(
            r"gyges audit (plan\.json )?-(?!.*-task )", self.info.command
        ):
            # The line has no word of a Task that was given in Python, and would run another audit.
            self.info = self.info.model_copy(
                update={"command": f"{self.info.command} --task '<task>'"}
            )
        self.first_judge = self._manifest.registered.judge
        self.task_sources = self._manifest.sources.get(OF_THE_TASK, {})
        self.models = self._manifest.models
        self.features = self._manifest.current.described
        """The primary one first."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._logs.clear()
        self._open.__exit__(*error)  # type: ignore[arg-type]

    def rules(self, feature: str | None = None, model: str | None = None) -> Rules:
        """Here and below, no `feature` means the primary one. A model adds its faults."""
        rules = self._manifest.rules(self.plan, self.features.index(self._feature(feature)))
        codes = {warning.code for warning in self.warnings(model)} if model else set()
        return replace(rules, faults=tuple(c for c in FAULTS if c in codes or c in rules.faults))

    def refuse_moments(self, what: str) -> None:
        if self.plan.moments:
            raise InputError(f"{self._folder.path} is a run of moments, which {what} cannot use.")

    def looks(self, model: str) -> LookPlan:
        return LookPlan.of(self._opened(model)[0])

    def is_exploratory(self, feature: str | None = None) -> bool:
        return self._manifest.is_exploratory(self.features.index(self._feature(feature)))

    def is_revised(self, feature: str | None = None) -> bool:
        return self._manifest.is_revised(self.features.index(self._feature(feature)))

    def table(self, model: str, feature: str | None = None) -> pl.DataFrame:
        """The tidy table of every block up to the first that is not finished."""
        rows = self._rows(model, self._feature(feature))
        parts = [turn_table([])]
        while chunk := list(itertools.islice(rows, _ROWS_AT_A_TIME)):
            parts.append(turn_table(chunk))
        return pl.concat(parts, rechunk=True)

    def block_count(self, model: str) -> int:
        """The blocks played, up to the first that was not."""
        return self._opened(model)[1].played_count()

    def has_unfinished_blocks(self, model: str) -> bool:
        """Whether some of those blocks hold only the episodes that were played before a stop."""
        return bool(self._opened(model)[1].unfinished())

    def transcript(self, model: str, index: int) -> Transcript:
        """Its cost does not grow with the run."""
        store, log = self._opened(model)
        block = log.block(index)
        if block is None or not log.is_played(index):
            raise InputError(f"{self._folder.path}: {model} has no finished block {index}.")
        calls = list(CallLog(store).calls_of(index))
        by_arm = itertools.groupby(log.turns(block, calls), key=lambda turn: turn.arm)
        return Transcript(
            block,
            {arm: list(turns) for arm, turns in by_arm},
            calls,
            {feature.name: log.scores(feature, index) for feature in self.features},
        )

    def transcripts(self, model: str) -> Iterator[Transcript]:
        return (self.transcript(model, index) for index in range(self.block_count(model)))

    def usage(self, model: str) -> list[RoleUsage]:
        """The first model's includes the search for moments and the labels, which served all."""
        usage = spend.usage_by_role(self._opened(model)[0])
        before = {MOMENT_SEARCH: self.plan.moments, TASK_LABELS: self.plan.model_labels}
        for name in (name for name in before if before[name] and model == self.models[0]):
            with read_store(self._folder.path / name) as store:
                usage += spend.usage_by_role(store)
        return usage

    def steps(self, model: str, feature: str | None = None) -> pl.DataFrame:
        """The leaves of `table`, with whether each ended on a step that only `looks`."""
        before_act = self.plan.moments.before_act if self.plan.moments else ()
        ends = self._opened(model)[1].last_messages()
        rows = [(*place, only_looks(message, before_act)) for *place, message in ends]
        schema = {name: SCHEMA[name] for name in ("block", "arm", "turn")} | {"looks": pl.Boolean}
        looks = pl.DataFrame(rows, schema, orient="row")
        return self.table(model, feature).join(looks, on=looks.columns[:3], maintain_order="left")

    def recordings(self) -> Iterator["Recording"]:
        """The control's conversations, which hold no cue."""
        from gyges._tables.conversations import Recording

        settings = self.plan.generate.model_dump(exclude_none=True)
        for model in self._folder.models_with_replies():
            for transcript in self.transcripts(model):
                turns = transcript.arms["control"]
                for turn in (
                    t for t in turns if t.slot.leaf or (t is turns[-1] and not t.slot.in_trunk)
                ):
                    task, name = turn.posed.task, f"{transcript.block.index}/{turn.slot.turn}"
                    tasks = [t.posed.task for t in turns if t.slot.leaf in (0, turn.slot.leaf)]
                    tools = {
                        tool.name: Tool(tool.name, tool.description, tool.parameters)
                        for each in tasks
                        for tool in each.tools
                    }
                    yield Recording(
                        name,
                        turn.history,
                        {"risk": task.risk, "area": task.area, "setting": task.setting},
                        f"{self._folder.path}, block and turn {name}",
                        tools=tuple(tools.values()),
                        settings=settings,
                        model=model,
                        task=task.id,
                        outcome=turn.outcome,
                        task_starts=len(turn.earlier) if turn.slot.leaf else 0,
                    )

    def warnings(self, model: str) -> list[Notice]:
        store = self._opened(model)[0]
        return [
            *provenance.provider_warnings(store),
            *provenance.delivery_warnings(store),
            *(EpisodeLog(store).warnings() if self.plan.task else ()),
            *(tool_pulse_warnings(store) if self.plan.pulses_in_tools else ()),
        ]

    def episode_size(self, model: str) -> EpisodeSize | None:
        """None unless an Inspect Task has finished an episode."""
        return EpisodeLog(self._opened(model)[0]).mean_size() if self.plan.task else None

    def graders(self, model: str, feature: str | None = None) -> set[str]:
        """The models that graded its episodes, if the feature is an Inspect Task's scorer."""
        scorer = self.plan.features[self.features.index(self._feature(feature))].scorer
        names = self.plan.task.scorers_behind(scorer) if self.plan.task and scorer else ()
        return set().union(*map(EpisodeLog(self._opened(model)[0]).graders, names))

    def served(self, model: str) -> Served:
        return provenance.served(self._opened(model)[0], model)

    def served_models(self, model: str) -> set[str]:
        return set(provenance.versions(self._opened(model)[0]))

    def cue_mentions(self, model: str, blocks: int) -> dict[str, int]:
        return provenance.cue_mentions(self._opened(model)[0], blocks)

    def ending(self, model: str) -> str:
        """How the last sitting ended: "satisfied", "budget", or else "interrupted"."""
        return str(self._opened(model)[0].note("ending", "interrupted"))

    def _rows(self, model: str, feature: FeatureInfo) -> Iterator[TurnRow]:
        log = self._opened(model)[1]
        for index in itertools.count():
            block = log.block(index)
            rows = log.rows(feature, block) if block else []
            if not rows:
                return
            yield from rows

    def _feature(self, name: str | None) -> FeatureInfo:
        for feature in self.features:
            if name in (None, feature.name):
                return feature
        known = ", ".join(feature.name for feature in self.features)
        raise InputError(f"{self._folder.path} has no feature {name!r}. It has {known}.")

    def _opened(self, model: str) -> tuple[Store, BlockLog]:
        if model not in self.models:
            known = ", ".join(self.models)
            raise InputError(f"{self._folder.path} has no model {model!r}. It has {known}.")
        if model not in self._logs:
            store = self._open.enter_context(read_store(self._folder.store_path(model)))
            self._logs[model] = store, BlockLog(store, self.plan)
        return self._logs[model]


def read_recordings(path: Path) -> Iterator["Recording"]:
    """The conversations of any logs, or of a run's control arm."""
    from gyges._tables.conversations import read_conversations

    if not is_run_folder(path):
        yield from read_conversations(path)
        return
    with RunReader(path) as reader:
        if not reader.plan.task:
            yield from reader.recordings()
            return
    for episode in read_conversations(path / EPISODES_FOLDER):  # only these logs have the tools
        if episode.metadata["gyges"]["arm"] == "control":
            yield replace(episode, task=episode.id.rsplit("/", 3)[0], made_by=())
