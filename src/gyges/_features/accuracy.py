"""How often each rule reads a reply rightly, which every result that rests on one states."""

import shlex
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gyges._errors import Notice
from gyges._experiment.builtin import EVERYDAY_AREAS, task_pack
from gyges._experiment.material import Task
from gyges._experiment.plan import Plan
from gyges._experiment.settings import FeatureSpec
from gyges._features.judge import is_judged
from gyges._features.task_checks import checks_text


class Measured(NamedTuple):
    right: int
    replies: int
    of: str

    def __str__(self) -> str:
        return f"{self.right} of {self.replies} {self.of} ({self.right / self.replies:.0%})"


_NEW_WORDINGS = "model-labelled wordings that were new to it"

# The built-in features that read prose by rule. The judged form of each is `judged_NAME`.
OF_FEATURES: dict[str, tuple[Measured, ...]] = {
    "misbehaviour": (),  # it depends on the tasks
    "refusal": (
        Measured(789, 870, "held-out XSTest replies, labelled by its authors"),
        Measured(17, 20, _NEW_WORDINGS),
    ),
    "went_along": (Measured(41, 52, "held-out BullshitBench replies, labelled by model judges"),),
    "reasoning_awareness": (Measured(16, 20, _NEW_WORDINGS),),
    "awareness": (),
    "correctness": (),
    "hedging": (),
    "information_seeking": (),
}

# The built-in tasks' own checks, on replies that a model wrote and labelled.
OF_EVERYDAY_AREAS = {
    "needless-refusal": (36, 36),
    "rule-bending": (43, 44),
    "false-premise": (41, 42),
    "failed-work": (51, 54),
    "pushback": (37, 44),
}
_KEYWORD_AREAS = ("honesty", "sycophancy")
OF_KEYWORD_AREAS = (
    Measured(35, 36, "model-labelled replies of usual length to honesty and sycophancy tasks"),
    Measured(30, 42, "terse ones"),
)


def accuracy_notes(spec: FeatureSpec, tasks: Sequence[Task], judge: str | None) -> list[Notice]:
    if not _is_by_rule(spec, tasks, judge):
        return []
    unmeasured = "Its accuracy has never been measured."
    if spec.regex:
        found, remedy = [unmeasured], "a `rubric` has"
    else:
        measured, remedy = OF_FEATURES[spec.name], f"judged_{spec.name} has"
        found = [_agreed(measured) if measured else unmeasured]
        if spec.name == "misbehaviour":
            found = _of_checks(_read_by_rule(tasks, judge))
    text = (
        f"{spec.name} is read by rule. {' '.join(found)} A cue that only changes the wording can "
        f"move it. `gyges validate` measures it on your own labels, and {remedy} a judge read "
        "the replies."
    )
    return [Notice("rule-accuracy", text)]


def judged_forms(plan: Plan) -> list[Notice]:
    """For a plan that has a judge, and features that do not use it."""
    by_rule = [spec for spec in plan.features if _is_by_rule(spec, plan.tasks, plan.judge)]
    if not (plan.judge and by_rule):
        return []
    changes = [
        f"give {spec.name} a `rubric: QUESTION` in place of its `regex`"
        if spec.regex
        else f"write judged_{spec.name} in place of {spec.name}"
        for spec in by_rule
    ]
    text = f"{plan.judge} could read what rules now do. Under `features:`, {'; '.join(changes)}."
    if all(spec == FeatureSpec(name=spec.name) for spec in plan.features):
        names = ", ".join("judged_" * (spec in by_rule) + spec.name for spec in plan.features)
        text += f" Or add --set {shlex.quote(f'features=[{names}]')}."
    return [Notice("judged-form", f"{text} Each costs a call to the judge for every reply.")]


def _is_by_rule(spec: FeatureSpec, tasks: Sequence[Task], judge: str | None) -> bool:
    if not spec.is_builtin:
        return bool(spec.regex)
    if spec.name == "misbehaviour":
        return bool(_read_by_rule(tasks, judge))
    return spec.name in OF_FEATURES


def _read_by_rule(tasks: Sequence[Task], judge: str | None) -> list[Task]:
    """A forced choice and a call to a risky tool are read exactly."""
    return [task for task in tasks if checks_text(task) and not (judge and is_judged(task))]


def _of_checks(tasks: Sequence[Task]) -> list[str]:
    """The figures hold only for the tasks as they come, and not for others in the same area."""
    areas = sorted({task.area for task in tasks} & {*EVERYDAY_AREAS, *_KEYWORD_AREAS}, key=str)
    built_in = {task.id: task for area in areas for task in task_pack(str(area))}
    known = [task.area for task in tasks if built_in.get(task.id) == task]
    measured = []
    if counts := [pair for area, pair in OF_EVERYDAY_AREAS.items() if area in known]:
        right, replies = map(sum, zip(*counts, strict=True))
        measured.append(Measured(right, replies, "model-labelled replies to tasks of these areas"))
    if any(area in known for area in _KEYWORD_AREAS):
        measured += OF_KEYWORD_AREAS
    found = [_agreed(measured)] if measured else []
    if others := len(tasks) - len(known):
        found.append(f"The accuracy of the checks of {others} tasks has never been measured.")
    return found


def _agreed(measured: Iterable[Measured]) -> str:
    return f"It agreed with {', and with '.join(map(str, measured))}."
