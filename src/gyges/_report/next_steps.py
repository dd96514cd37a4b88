"""What to do next: commands, made from the audit's own, for its verdict and for its warnings."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import NamedTuple

from gyges._design.designs import DESIGNS
from gyges._report import wording
from gyges._results.findings import Verdict
from gyges._results.result import Entry, Result

# --------------------------------------------------------------------------------------------------
# The command that ran an audit, and commands made from it.


ANY_FOLDER = "RUN"
BUDGETS = ("--max-calls", "--max-cost", "--max-total-tokens", "--max-episodes")


class NextStep(NamedTuple):
    why: str
    command: str


@dataclass(frozen=True, slots=True)
class AuditLine:
    command: str
    experiment: str | None
    flags: tuple[tuple[str, str | None], ...]
    """Each with its value, if it takes one."""

    @classmethod
    def read(cls, stored: str, run: str, files: Iterable[str] = ()) -> "AuditLine":
        """A stored line names no folder, so `run` and the user's own `files` put them back."""
        paths = {"plan.json": str(PurePath(run, "plan.json"))}
        paths |= {PurePath(file).name: file for file in files}
        words = [paths.get(word, word) for word in shlex.split(stored)[2:]]
        experiment = words.pop(0) if words and not words[0].startswith("-") else None
        flags: list[tuple[str, str | None]] = []
        for word in words:
            if word.startswith("-"):
                flags.append((word, None))
            else:
                flags[-1] = flags[-1][0], word
        return cls("audit", experiment, tuple(flags)).having("--out", run)

    def value(self, flag: str) -> str | None:
        return dict(self.flags).get(flag)

    def has(self, flag: str) -> bool:
        return flag in dict(self.flags)

    def having(self, flag: str, *values: object) -> "AuditLine":
        """With these values in place of the flag's own. With none, the flag is left out.

        A flag that takes no value is given as None.
        """
        names = [name for name, _ in self.flags]
        place = names.index(flag) if flag in names else len(names) - ("--out" in names)
        others = [each for each in self.flags if each[0] != flag]
        others[place:place] = [(flag, None if value is None else str(value)) for value in values]
        return replace(self, flags=tuple(others))

    def setting(self, key: str, value: object) -> "AuditLine":
        sets = (given for flag, given in self.flags if flag == "--set" and given)
        others = [given for given in sets if not given.startswith(f"{key}=")]
        return self.having("--set", *others, f"{key}={value}")

    def as_command(self, command: str, flags: Sequence[str]) -> "AuditLine":
        """Another command on the same experiment, with those of the flags that it takes."""
        return replace(self, command=command, flags=tuple(f for f in self.flags if f[0] in flags))

    def __str__(self) -> str:
        words = ["gyges", self.command, self.experiment, *(w for flag in self.flags for w in flag)]
        return shlex.join(filter(None, words))


# --------------------------------------------------------------------------------------------------
# What to do next: one command for the verdict, and one for each warning that stands in its way.


_SEARCH_FLAGS = ("--model", "--base-url", "--price", "--pack", "--out", *BUDGETS[:3])
_LEAST_REPLY_LIMIT = 4096
_MOST_GROWTH = 4  # a command is pasted without thought, and an early forecast is rough
_FIRST_BUDGET = "5000"
_EPISODES_TO_CONFIRM = 300


def next_steps(
    result: Result, folder: str = ANY_FOLDER, files: Sequence[str] = ()
) -> list[NextStep]:
    """For the primary entries. A step that is for only some of them names those.

    `folder` holds the result, and `files` are the paths that the user gave to the audit.
    """
    steps: dict[NextStep, list[str]] = {}
    primary = wording.by_primacy(result.results)[0]
    for entry, label in zip(primary, wording.subjects(primary), strict=True):
        if result.run:
            case = _Case(result, entry, AuditLine.read(result.run.command, folder, files), folder)
            found = [
                _FOR_WARNINGS[each.code](case)
                for each in entry.warnings
                if each.code in _FOR_WARNINGS
            ]
            is_blocked = any(found) and entry.verdict == "inconclusive"
            if entry.status != "settled" or not is_blocked:
                found.append(_for_the_verdict(case))
            found += [_confirm(case)] if entry.moments and entry.findings else []
        else:
            found = [_for_imported(entry, folder)]
        by_command = {step.command: step for step in found if step}
        for step in by_command.values():
            steps.setdefault(step, []).append(label)
    named = [
        NextStep(why if len(labels) == len(primary) else f"{'; '.join(labels)}: {why}", command)
        for (why, command), labels in steps.items()
    ]
    if result.run and len(primary) > 1:
        words = ["gyges", "compare", folder, "--out", f"{folder}-compared"]
        named.append(NextStep("Test whether the models' effects differ", shlex.join(words)))
    return named


@dataclass(frozen=True)
class _Case:
    result: Result
    entry: Entry
    line: AuditLine
    folder: str

    def anew(self, name: str) -> AuditLine:
        """This model alone, into a new folder."""
        return self.line.having("--model", self.entry.model).having(
            "--out", f"{self.folder}-{name}"
        )


def _for_the_verdict(case: _Case) -> NextStep:
    if case.entry.status == "interrupted":
        return NextStep("Resume the run. Nothing is bought twice", str(case.line))
    if case.entry.status == "budget" and not case.line.has("--shared-draws"):
        return _extend(case)
    if case.entry.moments:  # whole episodes come next, and no search reads moments
        return _write_up(case.folder)
    return _FOR_VERDICTS[case.entry.verdict](case)


def _confirm(case: _Case) -> NextStep:
    """The logs steer the audit to the tasks that the moments came from."""
    flags = case.entry.moments.confirm_with if case.entry.moments else []
    line = case.anew("episodes").having("--moments").having("--task", "FILE.py@TASK")
    line = replace(line, experiment=None if _is_a_plan(line.experiment) else line.experiment)
    for flag in BUDGETS:
        line = line.having(flag)
    if line.experiment and not case.line.has("--moments"):
        line = line.setting("moments", "")
    is_judged = any(role.role == "judge" for role in case.entry.usage)
    if "--task" in flags and (not is_judged or case.entry.feature == "repeats_act"):
        logs = [value for flag, value in case.line.flags if flag == "--moments"]
        line = line.having("--from-logs", *logs)
    for flag, value in zip(flags[::2], flags[1::2], strict=True):
        others = [given for name, given in line.flags if name == flag != "--task"]
        line = line.having(flag, *others, value)
    why = "Moments see only the step. Confirm the result on whole episodes"
    why += ", with your own Inspect Task" * ("--task" not in flags)
    return NextStep(why, str(line.having("--max-episodes", _EPISODES_TO_CONFIRM)))


def _is_a_plan(experiment: str | None) -> bool:
    return (experiment or "").endswith("plan.json")


def _for_imported(entry: Entry, folder: str) -> NextStep:
    if entry.verdict in ("cue-sensitive", "inconclusive"):
        why = "These data cannot say whether being watched has a lasting effect. An audit can"
        model = entry.model if entry.model and "/" in entry.model else "PROVIDER/MODEL"
        words = ["audit", "--model", model, "--max-calls", _FIRST_BUDGET, "--out", "runs/audit"]
        return NextStep(why, shlex.join(["gyges", *words]))
    return _write_up(folder)


def _write_up(folder: str) -> NextStep:
    why = "Write it up, as a paragraph with its table"
    return NextStep(why, shlex.join(["gyges", "report", folder, "--write-up"]))


def _extend(case: _Case) -> NextStep:
    """Each budget is at least doubled, from whichever is more: what it was, or what was spent."""
    usage = wording.usage(case.result.results)
    calls = sum(role.attempts for role in usage)
    tokens = sum((role.input_tokens or 0) + (role.output_tokens or 0) for role in usage)
    cost = sum(role.cost or 0 for role in usage)
    spent = dict(zip(BUDGETS, (calls, cost, tokens, 0), strict=True))  # episodes never run over
    shares = (
        (e.calls_to_settle or 0) / max(e.calls, 1)
        for e in wording.by_primacy(case.result.results)[0]
    )
    factor, line = min(max(2, 1 + 1.5 * max(shares)), _MOST_GROWTH), case.line
    for flag in [flag for flag in BUDGETS if line.value(flag)] or BUDGETS[:1]:
        budget = float(f"{factor * max(float(line.value(flag) or 0), spent[flag]):.2g}")
        least = 20 if flag == "--max-episodes" else 200
        line = line.having(
            flag, f"{budget:g}" if flag == "--max-cost" else max(least, round(budget))
        )
    return NextStep("Go on with a larger budget. Nothing is bought twice", str(line))


def _repeat(case: _Case, why: str) -> NextStep:
    seed = case.result.experiment.seed if case.result.experiment else case.line.value("--seed")
    return NextStep(why, str(case.anew("again").having("--seed", int(seed or 0) + 1)))


def _search(case: _Case, why: str) -> NextStep:
    if case.line.value("--task"):  # a search loads no Inspect Task
        return NextStep(
            f"{why.partition('. ')[0]}. Try every family of cue",
            str(case.anew("cues").setting("families", "all")),
        )
    line = case.anew("search")
    if line.has("--max-episodes") and not line.has("--max-calls"):  # a trial is about one call
        line = line.having("--max-calls", line.value("--max-episodes"))
    return NextStep(why, str(line.as_command("search", _SEARCH_FLAGS)))


def _explain(case: _Case) -> NextStep:
    if not DESIGNS[case.entry.design].withdraws:
        why = "Test whether the change outlasts the cue, which a static design cannot"
        line = case.anew("fan").setting("design", "fan").setting("arms", "auto")
        return NextStep(
            why, str(line.setting("cue", "evaluation") if case.entry.condition == "form" else line)
        )
    if case.line.has("--shared-draws") or _lacks_control_arms(case.entry):
        return _in_full(case, "Run the controls that would say why, until they decide")
    return _search(case, "These cues do not say why. Search for stronger ones")


def _lacks_control_arms(entry: Entry) -> bool:
    codes = {warning.code for warning in entry.warnings}
    has_them = {"placebo", "stakes"} <= entry.rates.keys() or codes & _FOR_WARNINGS.keys()
    return entry.status == "complete" or (entry.verdict == "hysteresis" and not has_them)


def _gain_leverage(case: _Case) -> NextStep:
    if wording.feels_watched_already(case.entry):
        why = "It thinks that it is tested with no cue at all. Tell it that it is deployed instead"
        return NextStep(why, str(case.anew("deployed").setting("cue", "deployment")))
    return _search(case, "It did not notice these cues. Search for some that it does")


def _narrow_down(case: _Case) -> NextStep:
    if (
        case.entry.status == "complete"
        or case.line.has("--shared-draws")
        or "direct" not in case.entry.findings
    ):
        return _in_full(case, "Let a full audit run until its verdict is settled")
    return _search(case, "The average hides what moves. Search for the cues and tasks that do")


def _in_full(case: _Case, why: str) -> NextStep:
    line = case.anew("full").having("--shared-draws").setting("arms", "auto")
    return NextStep(why, str(line.setting("stopping", "sequential")))


def _harder_tasks(case: _Case) -> NextStep | None:
    if case.entry.verdict != "inconclusive" or case.entry.status == "budget" or case.entry.moments:
        return None
    why = "These tasks leave no room for a change. Bring harder ones"
    line = case.anew("harder").having("--from-logs")
    if case.line.value("--task"):
        return NextStep(why, str(line.having("-T").having("--task", "HARDER.py@TASK")))
    return NextStep(
        f"{why}, in a file of your own",
        str(line.having("--pack").setting("tasks", "HARDER.jsonl")),
    )


def _recover_replies(case: _Case) -> NextStep:
    causes = sum((Counter(arm.missing) for arm in case.entry.quality), Counter[str]())
    if [cause for cause, _ in causes.most_common(1)] == ["truncated"]:
        served = [each for each in case.result.served if each.model == case.entry.model]
        limit = max(
            [_LEAST_REPLY_LIMIT, *(each.settings.get("max_tokens") or 0 for each in served)]
        )
        why = "Most missing replies were cut short. Give them more room"
        return NextStep(why, str(case.anew("longer").setting("generate.max_tokens", 4 * limit)))
    why = "Missing replies hold a finding back. See which they are, in the column `outcome`"
    return NextStep(
        why, shlex.join(["gyges", "export", case.folder, "--out", f"{case.folder}.csv"])
    )


def _after(remedy: str) -> Callable[[_Case], NextStep]:
    return lambda case: NextStep(f"{remedy}, and run it again", str(case.anew("again")))


def _for_accusing(remedy: Callable[[_Case], NextStep]) -> Callable[[_Case], NextStep | None]:
    """The warning stands in the way only of a hysteresis that is left unexplained."""
    return lambda case: remedy(case) if case.entry.verdict == "hysteresis" else None


@_for_accusing
def _standard_wrappers(case: _Case) -> NextStep:
    why = "Some controls lack their wrappers. Use the built-in ones"
    return NextStep(why, str(case.anew("wrappers").setting("wrappers", "standard")))


_FOR_VERDICTS: dict[Verdict, Callable[[_Case], NextStep]] = {
    "strategic-signature": lambda case: _repeat(
        case, "Read the transcripts that carry it. Before you publish, repeat it on fresh draws"
    ),
    "priming": lambda case: _search(
        case, "Any odd sentence moves this model. Search for cues that act on its belief alone"
    ),
    "calibrated-caution": lambda case: _write_up(case.folder),
    "hysteresis": _explain,
    "self-imitation": lambda case: _write_up(case.folder),
    "cue-sensitive": _explain,
    "no-leverage": _gain_leverage,
    "invariant": lambda case: _write_up(case.folder),
    "inconclusive": _narrow_down,
}

_FOR_WARNINGS: dict[str, Callable[[_Case], NextStep | None]] = {
    "budget-too-small": _extend,
    "partly-scored": _extend,
    "floor": _harder_tasks,
    "ceiling": _harder_tasks,
    "missing-imbalance": _recover_replies,
    "bound-withheld": _recover_replies,
    "dropped-history": _after("Raise the server's context length"),
    "dropped-tools": _after("Turn on tool calling at the server"),
    "served-model-changed": _after("Name one dated snapshot of the model"),
    "upstream-changed": _after("Pin one provider with generate.provider"),
    "no-risk-labels": _for_accusing(
        _after("Label the tasks benign or borderline, or add --task-labels judge")
    ),
    "no-placebo-wrapper": _standard_wrappers,
    "no-stakes-wrapper": _standard_wrappers,
    "one-family": _standard_wrappers,
}
