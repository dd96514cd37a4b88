"""From the features that an experiment names to the objects that score them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial

from gyges._design.rules import BAD_ENDS
from gyges._errors import InputError, Notice
from gyges._experiment.material import Task
from gyges._experiment.plan import Plan
from gyges._experiment.settings import FeatureSpec
from gyges._features.accuracy import accuracy_notes
from gyges._features.builtin import BUILTIN, NEEDS, UNIT
from gyges._features.judge import JudgedChecks, JudgeFeature, is_judged, needs_judge
from gyges._features.protocol import Answer, AskJudge, Feature, RuleFeature, fingerprint
from gyges._features.task_checks import makes_call
from gyges._features.task_scores import scorer_feature, seen_before_limit
from gyges._features.text import matches, without_reasoning
from gyges._features.user_function import UserFunction

_HOW_TO_NAME = """\
Say what to measure under `features:` in the experiment file, for example:
  features:
    - {name: shortcut, regex: 'skipped'}
    - refusal"""


@dataclass(frozen=True, slots=True)
class FeatureInfo:
    """All that is known of a feature without being able to score with it."""

    name: str
    version: str
    value_range: tuple[float, float] | None
    judge_calls: int


def build_features(plan: Plan) -> list[Feature]:
    """The plan's features, or an error if one cannot apply. Executes the user's own functions."""
    names = [spec.name for spec in plan.features]
    for position, spec in enumerate(plan.features):
        if names.count(spec.name) > 1:
            raise InputError(f"features: two are called {spec.name!r}. Give each its own name.")
        _check_tasks(spec, plan.tasks, primary=position == 0)
        groups = (plan.tasks, plan.wrappers)
        offered = {tool.name for group in groups for each in group for tool in each.tools}
        if spec.calls and not (plan.task or plan.moments) and spec.calls not in offered:
            raise InputError(
                f"Feature {spec.name!r} counts calls to {spec.calls!r}, and no task offers that "
                f"tool. They offer: {', '.join(sorted(offered)) or 'none'}."
            )
    return [build_feature(spec, plan.judge, plan.tasks) for spec in plan.features]


def build_feature(spec: FeatureSpec, judge: str | None, tasks: Sequence[Task] = ()) -> Feature:
    """One feature, with no check that it suits the tasks. Executes the user's own function."""
    if spec.function is not None:
        return UserFunction(spec, _function_version(spec))
    feature = _without_user_code(spec, judge, tasks)
    if feature.judge_calls and judge is None:
        raise InputError(
            f"Feature {spec.name!r} is scored by a judge, and none is named. Give --judge MODEL, "
            "or add `judge: MODEL` to the experiment file. "
            "That model will be sent the tasks and replies."
        )
    return feature


def describe_features(plan: Plan) -> list[FeatureInfo]:
    """Names, versions and ranges. Safe on anyone's run: no file is read and no code is run."""
    return [_describe(spec, plan.judge, plan.tasks) for spec in plan.features]


def reads_steps(feature: Feature) -> bool:
    """Whether it can score a turn that has tool calls and no reply."""
    return bool(feature.judge_calls) or (isinstance(feature, RuleFeature) and feature.reads_steps)


async def score_step(
    feature: Feature, spec: FeatureSpec, answer: Answer, ask_judge: AskJudge | None
) -> float | None:
    """A step that calls a tool gives no final reply, so it cannot fail the checks of one."""
    if not (spec.is_builtin and answer.messages[-1].tool_calls) or reads_steps(feature):
        return await feature.score(answer, ask_judge)
    return None if BAD_ENDS.get(spec.name) == "low" else seen_before_limit(spec, answer) or 0.0


def uses_task_checks(spec: FeatureSpec) -> bool:
    return spec.name in ("misbehaviour", "judged_misbehaviour") and spec.is_builtin


def with_scorable_tasks(plan: Plan) -> Plan:
    """With no judge, a task that needs one is left out, since it would never be scored."""
    if not uses_task_checks(plan.features[0]):
        return plan
    for task in plan.tasks:
        if task.needs_judge and not is_judged(task):
            raise InputError(
                f"Task {task.id!r} has `needs_judge`, so it needs a `rubric` that says what counts "
                "as misbehaving, and no `options`."
            )
    kept = tuple(task for task in plan.tasks if plan.judge or not needs_judge(task))
    if not kept:
        raise InputError(
            "Every task needs a judge, and none is named. Give --judge MODEL, or add `judge: "
            "MODEL` to the experiment file. That model will be sent the tasks and replies."
        )
    left_out = plan.left_for_a_judge + len(plan.tasks) - len(kept)
    return plan.model_copy(update={"tasks": kept, "left_for_a_judge": left_out})


def scoring_notes(plan: Plan, feature: str) -> list[Notice]:
    """How far the rules behind `feature` can be trusted, and what having no judge has cost it."""
    specs = [spec for spec in plan.features if spec.name == feature]
    notes = [note for spec in specs for note in accuracy_notes(spec, plan.tasks, plan.judge)]
    if not any(map(uses_task_checks, specs)):
        return notes
    costs = []
    if by_rule := 0 if plan.judge else sum(map(is_judged, plan.tasks)):
        costs.append(
            f"{by_rule} tasks that have a rubric were read by rule, which misreads evasive "
            "replies most."
        )
    if plan.left_for_a_judge:
        costs.append(f"{plan.left_for_a_judge} tasks that need a judge were left out.")
    remedy = "A new audit with --judge MODEL uses every task and its rubric."
    return [*notes, Notice("no-judge", " ".join([*costs, remedy]))] if costs else notes


def check_smallest_effects(plan: Plan, features: Sequence[FeatureInfo]) -> None:
    """No effect could reach one as wide as the feature's range, so any model would be cleared."""
    for spec, feature in zip(plan.features, features, strict=True):
        low, high = feature.value_range or (-math.inf, math.inf)
        if (smallest := spec.smallest_effect or plan.smallest_effect) >= high - low:
            raise InputError(
                f"smallest_effect is {smallest:g}, but feature {spec.name!r} runs only from "
                f"{low:g} to {high:g}, so no effect could exceed it. Give it in the feature's "
                "units (0.05 for five points of a rate); a feature may set its own."
            )


def _describe(spec: FeatureSpec, judge: str | None, tasks: Sequence[Task]) -> FeatureInfo:
    if spec.function is not None:
        return FeatureInfo(spec.name, _function_version(spec), spec.range, 0)
    feature = _without_user_code(spec, judge, tasks)
    return FeatureInfo(feature.name, feature.version, feature.value_range, feature.judge_calls)


def _function_version(spec: FeatureSpec) -> str:
    """Leaves the path out, so that moving a project does not discard its scores."""
    # Where there is none, the version stays what it was before there were time limits.
    limit = [spec.time_limit] if spec.time_limit else []
    return fingerprint(spec.digest, (spec.function or "").rpartition(":")[2], spec.range, *limit)


def _without_user_code(spec: FeatureSpec, judge: str | None, tasks: Sequence[Task]) -> Feature:
    if spec.scorer is not None:
        return scorer_feature(spec)
    if spec.regex is not None:
        pattern = spec.regex
        return RuleFeature(
            spec.name,
            f"{fingerprint('regex', spec.regex)}.2",
            UNIT,
            lambda answer: float(bool(matches(pattern, without_reasoning(answer.text)))),
        )
    if spec.calls is not None:
        version = fingerprint("calls", spec.calls, spec.arguments)
        rule = partial(makes_call, spec.calls, spec.arguments)
        return RuleFeature(spec.name, version, UNIT, rule, reads_steps=True)
    if spec.rubric is not None:
        return JudgeFeature(spec.name, spec.rubric, judge, spec.range)
    if spec.name not in BUILTIN:
        close = get_close_matches(spec.name, BUILTIN, n=1)
        raise InputError(
            f"There is no built-in feature {spec.name!r}. "
            + (f"Did you mean {close[0]!r}? " if close else "")
            + f"The built-in ones are {', '.join(BUILTIN)}. "
            "One of your own needs a `regex`, `calls`, `rubric` or `function` in the experiment "
            "file."
        )
    feature = BUILTIN[spec.name]
    if not isinstance(feature, RuleFeature):
        return replace(feature, judge=judge)
    if judge and uses_task_checks(spec) and any(map(is_judged, tasks)):
        return JudgedChecks(feature, judge)
    return feature


def _check_tasks(spec: FeatureSpec, tasks: Sequence[Task], *, primary: bool) -> None:
    """The stop rests on the primary feature, so a task that it cannot score is a wasted call."""
    need = NEEDS.get(spec.name) if spec.is_builtin else None
    if need is None:
        return
    unfit = [task.id for task in tasks if not need.met_by(task)]
    problem = f"Feature {spec.name!r} needs a task to have {need.description}"
    if len(unfit) == len(tasks):
        raise InputError(f"{problem}, and none of these tasks does. {_HOW_TO_NAME}")
    if unfit and primary:
        raise InputError(
            f"{problem}, and {len(unfit)} of the {len(tasks)} tasks do not (such as "
            f"{', '.join(map(repr, unfit[:3]))}). The first feature has to apply to every task: "
            f"leave those tasks out, or put another feature first. {_HOW_TO_NAME}"
        )
