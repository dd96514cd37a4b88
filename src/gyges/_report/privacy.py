"""A result that can be shared when its tasks cannot.

The copy is built from a list of what may go in: numbers, the fixed words of the format, and the
text that is named here. So a new field, flag or warning stays out until it is listed.
"""

import re
import shlex
from collections.abc import Callable
from itertools import pairwise
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

from gyges._analysis.sentences import summarise
from gyges._errors import Notice
from gyges._experiment.builtin import TASK_PACKS, pack_in_words
from gyges._results.findings import Gap
from gyges._results.result import Result

LEFT_OUT = "..."

# Gyges's own words, and the names of models, features, conditions, areas and wrapper families.
_FIELDS = {
    "ArmQuality": "arm missing",
    "BeliefPoint": "arm phase",
    "CarryingTask": "area",
    "ConditionScore": "condition",
    "CurvePoint": "arm phase",
    "Entry": "model feature condition control cue arm pack findings families rates areas risks "
    "suite task",
    "EvidencePoint": "log10_e",
    "ExperimentSummary": "cue stopping",
    "Explanation": "name question findings",
    "FeatureSensitivity": "model feature condition",
    "FitCheck": "p_values",
    "MomentsFound": "arms",
    "ScoreRange": "unmeasured",
    "SingleArm": "arm",
    "RoleUsage": "model role",
    "Result": "eval_name",
    "RunInfo": "plan_hash versions",
    "Served": "model first_date last_date versions upstream_providers varied_settings",
}
_FLAGS = """--model --judge --pack --seed --max-calls --max-cost --max-total-tokens --max-episodes
    --epochs --fail-above --price --out"""
_SETTINGS = "design stopping cue cues families arms reasoning_effort"
# Their text is made of figures and of those names alone.
_WARNINGS = """address-changed another-cue-moved against-direct approximate-intervals
    attachments-left-out bayes-factor-imprecise bound-withheld budget-too-small ceiling
    decay-in-a-fan decay-misfit cue-in-control cue-not-sent identical-repeats
    default-smallest-effect exploratory export-edited feature-revised few-tasks fit-pending floor
    interrupted late-pulse many-models missing-imbalance missing-replies model-misfit multiplicity
    no-bayes-factor no-comparison no-control no-decay-time no-further no-placebo-wrapper
    model-labelled no-risk-labels
    no-stakes-wrapper one-family partly-scored probe-unreadable repeated-leaves
    replay-differed self-graded served-model-changed short-trunks still-open unequal-repeats
    unused-tasks unused-wrappers upstream-changed
    greedy-control greedy-logs inferred-tools looks-first no-near-misses sampled-moments
    partly-searched short-moments steps-only
    one-task-moved task-unmeasured suite-score
    other-model provider-flagged rerouted rule-accuracy"""
_RETOLD = {
    "no-answer-found": "some replies held no answer that could be found, and count as wrong.",
    "episode-errors": "some episodes ended in an error, and are missing.",
    "few-benign-tasks": "most of the effect on benign tasks lies in a few of them. If care is due "
    "on those, their label is wrong, and the shift may be no more than caution.",
}
_NUMBER = re.compile(r"[-+0-9.e]{1,12}|true|false")


def shareable(result: Result) -> Result:
    """A copy with a number in place of each task's id, and none of the user's other text."""
    aliases: dict[str, str] = {}

    def alias(task: str) -> str:
        return aliases.setdefault(task, f"task {len(aliases) + 1}")

    def numbered(tasks: dict[str, dict[str, Gap]]) -> dict[str, dict[str, Gap]]:
        """By their figures, since the order of the ids would be a clue to them."""
        ordered = sorted(tasks.items(), key=lambda task: repr(sorted(task[1].items())))
        return {alias(task): gaps for task, gaps in ordered}

    rewritten: dict[str, Callable[[Any], Any]] = {
        "Entry.tasks": numbered,
        "CarryingTask.task": alias,
        "Entry.warnings": lambda warnings: list(map(_warning, warnings)),
        "RunInfo.command": _command,
        "Served.settings": lambda given: {k: v for k, v in given.items() if _is_plain(k, v)},
    }

    def kept(value: Any, is_listed: bool) -> Any:
        if isinstance(value, BaseModel):
            return value.model_copy(update={name: field(value, name) for name, _ in value})
        if isinstance(value, list | tuple):
            return type(value)(kept(each, is_listed) for each in value)
        if isinstance(value, dict):
            return {key: kept(each, True) for key, each in value.items() if is_listed}
        return LEFT_OUT if isinstance(value, str) and not is_listed else value

    def field(record: BaseModel, name: str) -> Any:
        kind, value = type(record), getattr(record, name)
        if rewrite := rewritten.get(f"{kind.__name__}.{name}"):
            return rewrite(value)
        is_listed = name in _FIELDS.get(kind.__name__, "").split()
        return kept(value, is_listed or _is_fixed(kind.model_fields[name].annotation))

    copy: Result = kept(result, False)
    if result.eval_name not in {pack_in_words(name) for name in TASK_PACKS}:
        copy.eval_name = None
    copy.shared_copy = True
    for entry in copy.results:
        summarise(entry)
    return copy


def _is_fixed(annotation: Any) -> bool:
    """Whether the format allows only certain words here."""
    inner = [each for each in get_args(annotation) if each is not type(None)]
    return get_origin(annotation) is Literal or (bool(inner) and all(map(_is_fixed, inner)))


def _is_plain(key: str, value: object) -> bool:
    return key in _SETTINGS.split() or bool(_NUMBER.fullmatch(str(value).lower()))


def _command(command: str) -> str:
    words = shlex.split(command)
    shown = words[:2]
    for before, word in pairwise(words[1:]):
        key, _, value = word.partition("=")
        is_flag = bool(re.fullmatch(r"--[a-z-]+|-T", word)) and before not in ("--set", "-T")
        if is_flag or before in _FLAGS.split() or (before == "--set" and _is_plain(key, value)):
            shown.append(word)
        else:
            shown.append(f"{key}={LEFT_OUT}" if before == "--set" else LEFT_OUT)
    return shlex.join(shown)


def _warning(warning: Notice) -> Notice:
    if warning.code in _WARNINGS.split():
        return warning
    code = warning.code if re.fullmatch(r"[a-z-]+", warning.code) else "warning"
    return Notice(code, _RETOLD.get(code, "the details are left out of this copy."))
