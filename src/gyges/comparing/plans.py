"""Whether two runs asked the same thing, and so how their tasks can be matched."""

from gyges.comparing.runs import ModelRun
from gyges.errors import InputError
from gyges.notices import Notice
from gyges.results.comparison import Basis
from gyges.store.changes import changed_sources, changes

# These decide how much is asked, and in what order. No effect depends on them.
_OF_PACE = (
    "seed",
    "stopping",
    "epochs",
    "lookahead",
    "focus",
    "arms",
    "expected_effect",
    "probe",
    "smallest_ratio",
)
_MOST_NAMED = 6


def basis_of(first: ModelRun, later: ModelRun) -> Basis:
    """Block k of one run pairs with block k of the other only if both drew alike."""
    draws = [(run.plan.tasks, run.rules.design, _layout(run)) for run in (first, later)]
    is_shared = draws[0] == draws[1] and not (first.rules.focus or later.rules.focus)
    return "shared draws" if is_shared else "matched tasks"


def shared_tasks(first: ModelRun, later: ModelRun) -> list[str]:
    """An id that was reused for another prompt names another task."""
    asked = {task.id: (task.prompt, task.options, task.tools) for task in first.plan.tasks}
    return [t.id for t in later.plan.tasks if asked.get(t.id) == (t.prompt, t.options, t.tools)]


def plan_warnings(first: ModelRun, later: ModelRun) -> list[Notice]:
    _require_one_grader(first, later)
    paced = {key: getattr(first.plan, key) for key in _OF_PACE}
    paced["fan"] = later.plan.fan.model_copy(update={"lags": first.plan.fan.lags})
    found = changes(first.plan, later.plan.model_copy(update=paced))
    found += [f"task: {one}" for one in changed_sources(first.task_sources, later.task_sources)]
    warnings = []
    if found:
        more = f"; and {len(found) - _MOST_NAMED} more" if len(found) > _MOST_NAMED else ""
        text = (
            "a difference may come from the experiments, and not from the models. "
            f"{'; '.join(found[:_MOST_NAMED])}{more}."
        )
        warnings.append(Notice("plans-differ", text))
    if first.feature.version != later.feature.version:
        text = (
            f"{first.feature.name} was scored by different rules or judges in the two runs. "
            "`gyges score` scores a run again."
        )
        warnings.append(Notice("scoring-differs", text))
    return warnings


def _require_one_grader(first: ModelRun, later: ModelRun) -> None:
    """A Task's scorers run inside its episodes, so no later scoring can put this right."""
    if first.graders and later.graders and first.graders != later.graders:
        by = [f"{', '.join(sorted(run.graders))} for {run.name}" for run in (first, later)]
        raise InputError(
            f"{first.feature.name} was graded by {by[0]}, and by {by[1]}, so a difference could "
            "come from the graders. Audit both with the same --judge, or compare a --feature that "
            "no model grades."
        )


def _layout(run: ModelRun) -> object:
    """Bets on a fan's leaves need the same trunks and wordings, which the seed gives."""
    return run.plan.seed if run.rules.is_fan else run.rules.schedule
