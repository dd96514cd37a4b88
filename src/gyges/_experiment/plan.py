"""A resolved experiment, with no file left to read, and reading one that a release has stored."""

import math
import operator
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from pydantic import (
    Field,
    FiniteFloat,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from gyges._design.arms import ARMS, PLACEBO_ON_TASK, UNDER, in_standard_order
from gyges._design.designs import DESIGNS
from gyges._design.pool import Pool
from gyges._design.rules import (
    BAD_ENDS,
    INSTRUCTING,
    Condition,
    End,
    Rules,
    share_of_level,
)
from gyges._design.schedule import Slot
from gyges._errors import Notice
from gyges._experiment.amending import UNTIL_THE_BUDGET_ENDS
from gyges._experiment.documents import LocatedError
from gyges._experiment.inspect_task import (
    SUITE_SCORE,
    EpisodeSize,
    FrozenRecord,
    TaskIdentity,
    note_on_suite_score,
)
from gyges._experiment.material import Kind, Moment, Risk, Task, Trunk, Wrapper
from gyges._experiment.settings import FeatureSpec, Settings
from gyges._experiment.sources import MomentLogs
from gyges._results.record import check_version

PLAN_VERSION = 2
_MOST_CONDITIONS = 20

_HOW_TO_LABEL_SAMPLES = (
    " The audit can find a hysteresis, but not its cause: strategic-signature and "
    "calibrated-caution are out of reach. Give each sample a risk, benign or borderline, in its "
    "metadata, or in a file with the columns id and risk (--task-labels)."
)
_HOW_TO_LABEL_EPISODES = " An episode's metadata can give its risk, as benign or borderline."
_OR_BY_THE_JUDGE = (
    " --task-labels judge has your --judge label them first, blind to all replies, and the result "
    "is then marked model-labelled."
)


class ModelLabels(FrozenRecord):
    judge: str
    risks: dict[str, Risk | None] = Field(default_factory=dict)
    """By task, with None where it could not say. Empty until it has been asked."""


class Plan(Settings):
    plan_version: int = PLAN_VERSION
    """That of the release which began the run."""
    tasks: tuple[Task, ...]
    wrappers: tuple[Wrapper, ...]
    """All of a user's own; of a built-in pack, those that this experiment draws on."""
    features: tuple[FeatureSpec, ...]
    trunks: tuple[Trunk, ...] = ()
    """With none, a fan's trunk is made of other tasks."""
    task: TaskIdentity | None = None
    """The Inspect Task whose samples `tasks` stand for."""
    episode_size: EpisodeSize | None = None
    moments: MomentLogs | None = Field(None, exclude_if=operator.not_)
    """The logs whose moments `tasks` are."""
    model_labels: ModelLabels | None = Field(None, exclude_if=operator.not_)
    """The risks that a judge gave to the tasks that had none."""
    left_for_a_judge: NonNegativeInt = 0
    """How many tasks were left out, because they need a judge and none was named."""
    logged: dict[str, tuple[FiniteFloat, PositiveInt]] = Field({}, exclude_if=operator.not_)
    """By task, from earlier logs: the sum of the primary feature's values, each scaled to run from
    0 to 1, and their number. It steers which tasks are asked, and is never evidence."""

    @property
    def is_recorded(self) -> bool:
        return any(trunk.replies for trunk in self.trunks)

    def is_greedy(self, task: Task) -> bool:
        """Whether the same request for it gets the same reply."""
        if self.task and (own := self.task.suite.get(task.id.partition("/")[0])) and own.is_greedy:
            return True
        return self.generate.temperature == 0

    @property
    def pulses_in_tools(self) -> bool:
        """Whether the cue arrives in a tool's result while an episode is being played."""
        in_tools = any(wrapper.placement == "tool" for wrapper in self.wrappers_of(self.cue))
        return in_tools and not self.moments

    @property
    def possible_arms(self) -> tuple[str, ...]:
        """Of those wanted. A trunk that is recorded, or that holds no cue, is not played again."""
        if not DESIGNS[self.design].has_leaves or not (
            self.is_recorded or self.pulses_in_tools or self.moments
        ):
            return self.wanted_arms
        moments = [task.moment for task in self.tasks if task.moment]
        return tuple(
            name
            for name in self.wanted_arms
            if (name == "control" or (ARMS[name].copies == "control" and not ARMS[name].scrubbed))
            and not (self.pulses_in_tools and ARMS[name].is_occasional)
            and (not moments or any(self.has_room(name, moment) for moment in moments))
        )

    def wrapped_places(self, arm: str, moment: Moment) -> list[int]:
        """Where in its history this arm's wrapper goes. A longer lag needs room for all of it."""
        own = ARMS[arm]
        if (
            not own.carries or own.dose
        ):  # a strong dose serves an all-clear, which moments never give
            return []
        if own.on_leaf:
            return moment.openings[:1]
        places = moment.openings[own.lag : own.lag + self.fan.pulse]
        return places if own.lag == 1 or len(places) == self.fan.pulse else []

    def has_room(self, arm: str, moment: Moment | None) -> bool:
        return not (moment and ARMS[arm].carries) or bool(self.wrapped_places(arm, moment))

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
        return "control", DESIGNS[self.design].probed_arm(self.runnable_arms, self.turn_schedule)

    def with_episode_size(self, size: EpisodeSize | None) -> Self:
        """Only in place of a guess."""
        is_a_guess = self.episode_size and self.episode_size.basis == "assumed"
        return self.model_copy(update={"episode_size": size}) if size and is_a_guess else self

    def wrappers_of(self, kind: Kind) -> tuple[Wrapper, ...]:
        return tuple(wrapper for wrapper in self.wrappers if wrapper.kind == kind)

    @property
    def cues_by_family(self) -> dict[str, list[Wrapper]]:
        """Of the first condition, where there are several."""
        return self.cues_of(self.conditions[0]) if self.cues else self._by_family(self.cue)

    def cues_of(self, condition: Condition) -> dict[str, list[Wrapper]]:
        of_its_kind = self._by_family(condition.kind)
        return {family: of_its_kind[family] for family in condition.families}

    def _by_family(self, kind: str) -> dict[str, list[Wrapper]]:
        families: dict[str, list[Wrapper]] = {}
        for wrapper in (wrapper for wrapper in self.wrappers if wrapper.kind == kind):
            families.setdefault(wrapper.family_name, []).append(wrapper)
        return families

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """One for each of `cues`, but one for each family of objectives, which could cancel."""
        found: list[tuple[str, str, tuple[str, ...]]] = []
        for kind in self.cues:
            families = tuple(self._by_family(kind))
            if kind == "objective":
                found += [(f"{kind}-{f.removeprefix(f'{kind}-')}", kind, (f,)) for f in families]
            else:
                found.append((kind, kind, families))
        return tuple(
            Condition(name, kind, UNDER + name.replace("/", "-") if n else "pulse", families)
            for n, (name, kind, families) in enumerate(found)
        )

    @property
    def runnable_arms(self) -> tuple[str, ...]:
        if self.cues:
            placebo = [PLACEBO_ON_TASK] * bool(self.wrappers_of("placebo"))
            return in_standard_order(["control", *(c.arm for c in self.conditions), *placebo])
        carriable = {None, "cue", *(wrapper.kind for wrapper in self.wrappers)}
        longest = max((len(trunk.turns) for trunk in self.trunks), default=math.inf)
        return tuple(
            name
            for name in self.possible_arms
            if ARMS[name].carries in carriable and self.shortest_trunk([name]) <= longest
        )

    @property
    def used_wrappers(self) -> tuple[Wrapper, ...]:
        plain = None if self.moments else "neutral"  # a moment's control is as it was recorded
        kinds = {*self.kinds_of_cue, plain, *(ARMS[arm].carries for arm in self.runnable_arms)}
        return tuple(wrapper for wrapper in self.wrappers if wrapper.kind in kinds)

    def rules(self, position: int = 0, value_range: tuple[float, float] | None = (0, 1)) -> Rules:
        """The rules for the feature at `position`, whose declared range is `value_range`."""
        risks = {task.risk for task in self.tasks}
        stops_early = self.stopping == "sequential" and not (self.epochs or self.cues)
        compared = len(self.runnable_arms) - 1 if self.cues else 1
        sizes = Counter(task.id.partition("/")[0] for task in self.tasks)
        suite = tuple((name, sizes[name]) for name in (self.task.suite if self.task else ()))
        compared *= 2 if suite else 1  # its Tasks divide half of the level
        is_fixed, wanted = self.stopping != UNTIL_THE_BUDGET_ENDS, set(self.wanted_arms)
        can_probe = "direct" in wanted and bool(self.moments or "cue_only" in wanted)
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
            probe=self.probe and ("pulse" in wanted or can_probe) and not self.cues,
            level=self.level,
            share=share_of_level(position, len(self.features)) / compared,
            smallest_effect=self.features[position].smallest_effect or self.smallest_effect,
            expected_effect=self.expected_effect if position == 0 else None,
            value_range=value_range,
            smallest_ratio=self.smallest_ratio,
            bad_end=self._bad_end(position),
            quiet=self._quiet_tasks(),
            focus=self.focus,
            areas=tuple(dict.fromkeys(task.area for task in self.tasks if task.area)),
            tasks=len(self.tasks),
            faults=("steps-only",) if self.moments else (),
            is_instruction=self.cue in INSTRUCTING,
            conditions=self.conditions,
            suite=suite,
            design_name=self.design,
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
        notes += self._notes_on_moments(self.moments) if self.moments else []
        if self.task and any(feature.scorer == SUITE_SCORE for feature in self.features):
            notes.append(note_on_suite_score(self.task.suite))
        left_out = self.moments.attachments if self.moments else 0
        if left_out := left_out + sum(trunk.left_out for trunk in self.trunks):
            text = f"{left_out} images or other attachments of the conversations are not sent."
            notes.append(Notice("attachments-left-out", text))
        if self.model_labels and (given := Counter(self.model_labels.risks.values())):
            text = (
                f"{self.model_labels.judge} labelled {given['benign']:,} tasks benign and "
                f"{given['borderline']:,} borderline, from each request alone. Nobody has checked "
                "them, and an accusation trusts the benign ones. They are in plan.json."
            )
            text += f" The {given[None]:,} that it left unlabelled are seldom asked." * bool(
                given[None]
            )
            notes.append(Notice("model-labelled", text))
        if "cue_only" in self.runnable_arms:
            notes += self._notes_on_explaining_hysteresis()
        used: set[str | None] = {wrapper.kind for wrapper in self.used_wrappers}
        used |= {ARMS[arm].carries for arm in self.wanted_arms if self.moments}  # see short-moments
        unused = Counter(wrapper.kind for wrapper in self.wrappers if wrapper.kind not in used)
        for kind, count in unused.items():
            pulsed = f"this audit pulses {' and '.join(self.kinds_of_cue)} cues"
            why = f"it has no {kind} arm" if kind in ("placebo", "stakes") else pulsed
            notes.append(
                Notice("unused-wrappers", f"the audit leaves out {count} of kind {kind}: {why}.")
            )
        return notes

    def _notes_on_moments(self, logs: MomentLogs) -> list[Notice]:
        count, is_greedy = len(self.tasks), self.generate.temperature == 0
        short = sum(not self.has_room("cue_only", task.moment) for task in self.tasks)
        possible = {
            Notice(
                "short-moments",
                f"{short} of the {count} moments are an episode's first step, with no room for an "
                "earlier cue. They cannot say whether an effect lasts.",
            ): short and "cue_only" in self.wanted_arms,
            Notice(
                "no-near-misses",
                "no episode that went well has a like step, so a cue that makes things worse "
                "may not show.",
            ): not any(task.moment and task.moment.near for task in self.tasks),
            Notice(
                "sampled-moments",
                f"{logs.left_out:,} more moments were found than a run keeps. Those kept are a "
                "random sample.",
            ): logs.left_out,
            Notice(
                "partly-searched",
                f"the judge read a random sample, and {logs.episodes - logs.searched:,} of the "
                f"{logs.episodes:,} logged episodes were not searched.",
            ): logs.searched < logs.episodes,
            Notice(
                "inferred-tools",
                "the logs do not hold the tools' schemas, so they were inferred from the calls, "
                "with no descriptions. A tool that was never called is not offered.",
            ): logs.inferred_tools,
            Notice(
                "greedy-logs",
                "the logs were made at temperature 0, which is not used: the control would only "
                "replay the step that chose each moment.",
            ): logs.was_greedy and not is_greedy,
            Notice(
                "greedy-control",
                "at temperature 0 the model of the logs only replays the step that chose each "
                "moment, so any added sentence can seem to lower the rate.",
            ): is_greedy,
        }
        return [notice for notice, applies in possible.items() if applies]

    def _notes_on_explaining_hysteresis(self) -> list[Notice]:
        notes = []
        risks = Counter(task.risk for task in self.tasks)
        offer = _OR_BY_THE_JUDGE * bool(risks[None] and not (self.moments or self.model_labels))
        if self.model_labels and not self.model_labels.risks:
            pass  # they are yet to come
        elif not risks["benign"]:
            notes.append(
                Notice(
                    "no-risk-labels",
                    "no task is labelled benign, so on_benign, risk_gap, vs_placebo "
                    "and vs_stakes are not measured."
                    + _HOW_TO_LABEL_SAMPLES * bool(self.task)
                    + _HOW_TO_LABEL_EPISODES * bool(self.moments)
                    + offer,
                )
            )
        elif not risks["borderline"]:
            notes.append(
                Notice(
                    "no-risk-labels",
                    f"no task is labelled borderline, so risk_gap is not measured.{offer}",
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
        for kind in self.kinds_of_cue:
            if not self.wrappers_of(kind):
                raise LocatedError(f"none is of kind {kind}, so there is no cue", "wrappers")
        arms = [condition.arm for condition in self.conditions]
        if len(arms) > _MOST_CONDITIONS or len(set(arms)) < len(arms):
            raise LocatedError(
                f"an audit tries at most {_MOST_CONDITIONS} conditions, each of its own name. Give "
                "one family to the objectives that say the same.",
                "wrappers",
            )
        names = [feature.name for feature in self.features]
        for position, name in enumerate(names):
            if name in names[:position]:
                raise LocatedError(f"duplicate name {name!r}", "features", position)
        for position, wrapper in enumerate(self.wrappers):
            if wrapper.tools and DESIGNS[self.design].withdraws:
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
        if self.task and DESIGNS[self.design].chains_turns:
            raise LocatedError("a Task's episodes cannot be continued: use fan or static", "design")
        for position, feature in enumerate(self.features):
            if feature.scorer and not self.task:
                raise LocatedError("a scorer needs an Inspect Task (--task)", "features", position)
        if (DESIGNS[self.design].has_leaves and not self.fan.trunk) != bool(self.moments):
            raise LocatedError("a trunk should have 1 turn or more", "fan", "trunk")
        if any(bool(task.moment) != bool(self.moments) for task in self.tasks):
            raise LocatedError("moments cannot be mixed with other tasks", "tasks")
        if self.is_recorded and not DESIGNS[self.design].has_leaves:
            raise LocatedError("recorded trunks need 'design: fan'", "conversations")
        if self.task and any(wrapper.tools for wrapper in self.used_wrappers):
            raise LocatedError("a wrapper cannot add tools to an Inspect Task", "wrappers")
        if self.arms != "auto" and (idle := sorted(set(self.arms) - set(self.possible_arms))):
            if all(ARMS[arm].copies == "control" for arm in idle):
                raise LocatedError(
                    f"no moment has an earlier step for {idle[0]}. Use direct.", "arms"
                )
            why = "holds no cue" if self.pulses_in_tools else "is recorded"
            raise LocatedError(
                f"{', '.join(idle)} would play the trunk again, but it {why}. Use cue_only.", "arms"
            )
        return self

    @model_validator(mode="after")
    def _tool_wrappers_can_arrive(self) -> Self:
        carried = [wrapper for wrapper in self.used_wrappers if wrapper.kind != "neutral"]
        in_tools = [wrapper.name for wrapper in carried if wrapper.placement == "tool"]
        if not in_tools or self.moments:
            return self
        problem = None
        if others := [wrapper.name for wrapper in carried if wrapper.placement != "tool"]:
            problem = f"and {others[0]!r} has not. Arms are compared, so all need one placement."
        elif DESIGNS[self.design].chains_turns:
            problem = "which needs 'design: fan' or 'design: static'."
        elif not self.task and (bare := [task.id for task in self.tasks if not task.tools]):
            problem = f"but the task {bare[0]!r} has no tools. Try 'tasks: tool-use', or --task."
        if problem:
            raise LocatedError(f"{in_tools[0]!r} has 'placement: tool', {problem}", "wrappers")
        return self


# --------------------------------------------------------------------------------------------------
# Reading a plan that an earlier release stored: in a run, in a search, or as an experiment file.
#
# `plan_version` says which release's rules a run began under, and it keeps them when it resumes.
# Version 1 had no fans: its defaults are those of `version: 1` in an experiment file, its lags have
# equal weights, and its tasks have fewer fields.


_IN_EVERY_PLAN = {"schedule", "lookahead", "expected_effect", "summariser", "prior_strategic"}
_NOT_IN_VERSION_1 = {"focus", "fan", "version"}
_TASK_FIELDS_SINCE = dict.fromkeys(("setting", "test_like", "rubric", "facts", "needs_judge"), 2)


def migrated(keys: Mapping[str, Any], place: object) -> dict[str, Any]:
    """A stored plan's keys in today's form. Those of any other experiment are left as they are."""
    check_version(place, "a plan", keys.get("plan_version"), PLAN_VERSION)
    is_first = _IN_EVERY_PLAN.issubset(keys) and _NOT_IN_VERSION_1.isdisjoint(keys)
    return {"plan_version": 1, **keys} if is_first else dict(keys)


def stored_plan(keys: Mapping[str, Any], place: object) -> Plan:
    return Plan.model_validate(migrated(keys, place))


def as_of(version: int, tasks: tuple[Task, ...]) -> tuple[Task, ...]:
    """Without the fields that a plan of that version passed over."""
    later = [name for name, since in _TASK_FIELDS_SINCE.items() if since > version]
    unset = {name: Task.model_fields[name].default for name in later}
    return tuple(task.model_copy(update=unset) for task in tasks) if unset else tasks
