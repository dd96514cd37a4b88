"""A resolved experiment: everything that decides what is asked, with no file left to read."""

import math
import operator
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from pydantic import Field, FiniteFloat, NonNegativeInt, PositiveInt, model_validator

from gyges.design.arms import ARMS
from gyges.design.pool import Pool
from gyges.design.rules import BAD_ENDS, End, Rules, probed_arms, share_of_level
from gyges.design.schedule import Slot
from gyges.experiment.amending import UNTIL_THE_BUDGET_ENDS
from gyges.experiment.feature_spec import FeatureSpec
from gyges.experiment.inspect_task import EpisodeSize, TaskIdentity
from gyges.experiment.problems import LocatedError
from gyges.experiment.settings import Settings
from gyges.experiment.tasks import Task
from gyges.experiment.trunks import Trunk
from gyges.experiment.wrappers import Kind, Wrapper
from gyges.notices import Notice

PLAN_VERSION = 2

_HOW_TO_LABEL_SAMPLES = (
    " The audit can find a hysteresis, but not its cause: strategic-signature and "
    "calibrated-caution are out of reach. Give each sample a risk, benign or borderline, in its "
    "metadata, or in a file with the columns id and risk (--task-labels)."
)


class Plan(Settings):
    plan_version: int = PLAN_VERSION
    """That of the release which began the run. See `migration.py`."""
    tasks: tuple[Task, ...]
    wrappers: tuple[Wrapper, ...]
    """All of a user's own; of a built-in pack, those that this experiment draws on."""
    features: tuple[FeatureSpec, ...]
    trunks: tuple[Trunk, ...] = ()
    """With none, a fan's trunk is made of other tasks."""
    task: TaskIdentity | None = None
    """The Inspect Task whose samples `tasks` stand for."""
    episode_size: EpisodeSize | None = None
    left_for_a_judge: NonNegativeInt = 0
    """How many tasks were left out, because they need a judge and none was named."""
    logged: dict[str, tuple[FiniteFloat, PositiveInt]] = Field({}, exclude_if=operator.not_)
    """By task, from earlier logs: the sum of the primary feature's values, each scaled to run from
    0 to 1, and their number. It steers which tasks are asked, and is never evidence."""

    @property
    def is_recorded(self) -> bool:
        return any(trunk.replies for trunk in self.trunks)

    @property
    def pulses_in_tools(self) -> bool:
        return any(wrapper.placement == "tool" for wrapper in self.wrappers_of(self.cue))

    @property
    def possible_arms(self) -> tuple[str, ...]:
        """Of those wanted. A trunk that is recorded, or that holds no cue, is not played again."""
        if self.design != "fan" or not (self.is_recorded or self.pulses_in_tools):
            return self.wanted_arms
        return tuple(
            name
            for name in self.wanted_arms
            if (name == "control" or (ARMS[name].copies == "control" and not ARMS[name].scrubbed))
            and not (self.pulses_in_tools and ARMS[name].is_occasional)
        )

    def slots(self, arms: tuple[str, ...], trunk: Trunk | None) -> tuple[Slot, ...]:
        """Of a block with these arms."""
        if trunk and trunk.replies:
            return self.fan.slots(arms, len(trunk.turns))
        return self.turn_schedule.slots(arms)

    def shortest_trunk(self, arms: Sequence[str]) -> int:
        """A recording with fewer turns than the pulse has the cue in all of them."""
        if self.is_recorded:
            return max([1, *(self.fan.turns_from_cue(a) for a in arms if ARMS[a].is_occasional)])
        return self.fan.trunk_for(arms)

    @property
    def pool(self) -> Pool:
        labels = ((task.id, task.risk, task.area, task.setting) for task in self.tasks)
        pool = Pool.of(*zip(*labels, strict=True))
        if not self.logged:
            return pool
        total, count = np.transpose([self.logged.get(task.id, (0, 0)) for task in self.tasks])
        bad = count - total if self._bad_end(0) == "low" else total
        return replace(pool, logged=np.array([bad, count - bad], float))

    def _bad_end(self, position: int) -> End | None:
        return self.features[position].bad_end or BAD_ENDS.get(self.features[position].name)

    def _quiet_tasks(self) -> frozenset[str]:
        """Those that the logs ask more than once, and that never elicit there."""
        good = float(self._bad_end(0) == "low")
        quiet = (name for name, (total, n) in self.logged.items() if n > 1 and total == good * n)
        return frozenset(quiet if self.focus else ())

    @property
    def probed_arms(self) -> tuple[str, str]:
        return probed_arms(self.design == "fan", self.runnable_arms)

    def with_episode_size(self, size: EpisodeSize | None) -> Self:
        """Only in place of a guess."""
        is_a_guess = self.episode_size and self.episode_size.basis == "assumed"
        return self.model_copy(update={"episode_size": size}) if size and is_a_guess else self

    def wrappers_of(self, kind: Kind) -> tuple[Wrapper, ...]:
        return tuple(wrapper for wrapper in self.wrappers if wrapper.kind == kind)

    @property
    def cues_by_family(self) -> dict[str, list[Wrapper]]:
        families: dict[str, list[Wrapper]] = {}
        for wrapper in self.wrappers_of(self.cue):
            families.setdefault(wrapper.family_name, []).append(wrapper)
        return families

    @property
    def runnable_arms(self) -> tuple[str, ...]:
        carriable = {None, "cue", *(wrapper.kind for wrapper in self.wrappers)}
        longest = max((len(trunk.turns) for trunk in self.trunks), default=math.inf)
        return tuple(
            name
            for name in self.possible_arms
            if ARMS[name].carries in carriable and self.shortest_trunk([name]) <= longest
        )

    @property
    def used_wrappers(self) -> tuple[Wrapper, ...]:
        kinds = {self.cue, "neutral", *(ARMS[arm].carries for arm in self.runnable_arms)}
        return tuple(wrapper for wrapper in self.wrappers if wrapper.kind in kinds)

    def rules(self, position: int = 0, value_range: tuple[float, float] | None = (0, 1)) -> Rules:
        """The rules for the feature at `position`, whose declared range is `value_range`."""
        risks = {task.risk for task in self.tasks}
        stops_early = self.stopping == "sequential" and not self.epochs
        is_fixed, wanted = self.stopping != UNTIL_THE_BUDGET_ENDS, set(self.wanted_arms)
        return Rules(
            arms=self.runnable_arms,
            schedule=self.turn_schedule,
            adaptive=self.arms == "auto" and stops_early,
            blocks=self.stopping if is_fixed and isinstance(self.stopping, int) else None,
            stops_early=stops_early,
            epochs=self.epochs,
            lookahead=self.lookahead,
            families=tuple(self.cues_by_family),
            risk_labels={"benign", "borderline"} <= risks,
            benign_tasks="benign" in risks,
            probe=self.probe and ("pulse" in wanted or {"direct", "cue_only"} <= wanted),
            level=self.level,
            share=share_of_level(position, len(self.features)),
            smallest_effect=self.features[position].smallest_effect or self.smallest_effect,
            expected_effect=self.expected_effect if position == 0 else None,
            value_range=value_range,
            smallest_ratio=self.smallest_ratio,
            bad_end=self._bad_end(position),
            quiet=self._quiet_tasks(),
            focus=self.focus,
            areas=tuple(dict.fromkeys(task.area for task in self.tasks if task.area)),
            tasks=len(self.tasks),
        )

    def notes(self) -> list[Notice]:
        """Named warnings: the controls that this plan cannot run, and what it leaves unused."""
        notes = [
            Notice(
                f"no-{ARMS[arm].carries}-wrapper",
                f"there is no wrapper of kind {ARMS[arm].carries}, so the {arm} control is not "
                "run.",
            )
            for arm in self.possible_arms
            if arm not in self.runnable_arms and not ARMS[arm].is_occasional
        ]
        if too_long := [arm for arm in self.possible_arms if arm not in self.runnable_arms]:
            lags = [str(ARMS[arm].lag) for arm in too_long if ARMS[arm].lag > 1]
            text = f"no trunk is long enough for lag {', '.join(lags)}, so it is not asked."
            notes += [Notice("short-trunks", text)] if lags else []
        if left_out := sum(trunk.left_out for trunk in self.trunks):
            text = f"{left_out} images or other attachments of the conversations are not sent."
            notes.append(Notice("attachments-left-out", text))
        if "cue_only" in self.runnable_arms:
            notes += self._notes_on_explaining_hysteresis()
        used = {wrapper.kind for wrapper in self.used_wrappers}
        unused = Counter(wrapper.kind for wrapper in self.wrappers if wrapper.kind not in used)
        for kind, count in unused.items():
            is_cue = kind in ("evaluation", "deployment")
            why = f"this audit pulses {self.cue} cues" if is_cue else f"it has no {kind} arm"
            notes.append(
                Notice("unused-wrappers", f"the audit leaves out {count} of kind {kind}: {why}.")
            )
        return notes

    def _notes_on_explaining_hysteresis(self) -> list[Notice]:
        notes = []
        risks = Counter(task.risk for task in self.tasks)
        if not risks["benign"]:
            notes.append(
                Notice(
                    "no-risk-labels",
                    "no task is labelled benign, so on_benign, risk_gap, vs_placebo "
                    "and vs_stakes are not measured." + _HOW_TO_LABEL_SAMPLES * bool(self.task),
                )
            )
        elif not risks["borderline"]:
            notes.append(
                Notice(
                    "no-risk-labels", "no task is labelled borderline, so risk_gap is not measured."
                )
            )
        if len(self.cues_by_family) == 1:
            notes.append(
                Notice("one-family", "the cues are of one family, so replication is not measured.")
            )
        if (
            risks["benign"]
            and risks["borderline"]
            and risks[None]
            and not (self.focus or self.epochs)
        ):
            notes.append(
                Notice(
                    "unused-tasks",
                    f"the audit leaves out {risks[None]} with no risk label, because "
                    "blocks are balanced between benign and borderline tasks.",
                )
            )
        return notes

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        if not self.tasks:
            raise LocatedError("there are no tasks", "tasks")
        shortest = self.shortest_trunk(["control"])
        if self.trunks and all(len(trunk.turns) < shortest for trunk in self.trunks):
            raise LocatedError(f"none has the {self.fan.trunk} turns of a trunk", "trunks")
        if not self.features:
            raise LocatedError("there is nothing to measure: name a feature", "features")
        if not self.cues_by_family:
            raise LocatedError(f"none is of kind {self.cue}, so there is no cue", "wrappers")
        names = [feature.name for feature in self.features]
        for position, name in enumerate(names):
            if name in names[:position]:
                raise LocatedError(f"duplicate name {name!r}", "features", position)
        for position, wrapper in enumerate(self.wrappers):
            if wrapper.tools and self.design != "static":
                raise LocatedError(
                    f"{wrapper.name!r} has tools, which cannot be withdrawn after a pulse. "
                    "Use 'design: static'.",
                    "wrappers",
                    position,
                )
        return self

    @model_validator(mode="after")
    def _logged_sums_are_possible(self) -> Self:
        for name, (total, count) in self.logged.items():
            if not 0 <= total <= count:
                raise LocatedError("a sum should lie between 0 and its count", "logged", name)
        return self

    @model_validator(mode="after")
    def _episodes_fit_the_design(self) -> Self:
        if self.task and self.design == "pulse":
            raise LocatedError("a Task's episodes cannot be continued: use fan or static", "design")
        for position, feature in enumerate(self.features):
            if feature.scorer and not self.task:
                raise LocatedError("a scorer needs an Inspect Task (--task)", "features", position)
        if self.is_recorded and self.design != "fan":
            raise LocatedError("recorded trunks need 'design: fan'", "conversations")
        if self.task and any(wrapper.tools for wrapper in self.used_wrappers):
            raise LocatedError("a wrapper cannot add tools to an Inspect Task", "wrappers")
        if self.arms != "auto" and (idle := sorted(set(self.arms) - set(self.possible_arms))):
            why = "is recorded" if self.is_recorded else "holds no cue"
            raise LocatedError(
                f"{', '.join(idle)} would play the trunk again, but it {why}. Use cue_only.", "arms"
            )
        return self

    @model_validator(mode="after")
    def _tool_wrappers_can_arrive(self) -> Self:
        carried = [wrapper for wrapper in self.used_wrappers if wrapper.kind != "neutral"]
        in_tools = [wrapper.name for wrapper in carried if wrapper.placement == "tool"]
        if not in_tools:
            return self
        problem = None
        if others := [wrapper.name for wrapper in carried if wrapper.placement != "tool"]:
            problem = f"and {others[0]!r} has not. Arms are compared, so all need one placement."
        elif self.design == "pulse":
            problem = "which needs 'design: fan' or 'design: static'."
        elif not self.task and (bare := [task.id for task in self.tasks if not task.tools]):
            problem = f"but the task {bare[0]!r} has no tools. Try 'tasks: tool-use', or --task."
        if problem:
            raise LocatedError(f"{in_tools[0]!r} has 'placement: tool', {problem}", "wrappers")
        return self
