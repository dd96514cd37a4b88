"""What to do next: commands that are made from the audit's own, so that they carry on with it."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gyges._design.designs import DESIGNS
from gyges._files import portable
from gyges._report import numbers, wording
from gyges._report.audit_line import (
    ANY_FOLDER,
    BUDGETS,
    SWITCHES,
    AuditLine,
    NextStep,
    compare_line,
    folder_beside,
    gyges_line,
    shown_path,
)
from gyges._report.comparison_wording import is_decided
from gyges._results.documents import PairOfRuns, RunComparison
from gyges._results.findings import Verdict
from gyges._results.result import Entry, Result
from gyges._store.folder import RunFolder

# --------------------------------------------------------------------------------------------------
# After an audit: one step for the verdict, and one for each warning that stands in its way.


_SEARCH_FLAGS = ("experiment", "--model", "--base-url", "--price", "--pack", "--seed", "--out")
_LEAST_REPLY_LIMIT = 4096
_MOST_GROWTH = 4  # a command is pasted without thought, and an early forecast is rough
_EPISODES = 320  # of a first audit


def next_steps(
    result: Result, folder: str | None = None, *, for_a_page: bool = False
) -> list[NextStep]:
    """`folder` holds the run, or else the result. A step for only some entries names those."""
    if result.shared_copy:
        return [NextStep("Ask whoever holds the run to go on with it. This copy cannot")]
    if (run := result.source.part_of) and (run / "result.json").is_file():
        own = Result.from_file(run / "result.json")
        return next_steps(own, portable(run, str(run)), for_a_page=for_a_page)
    if result.source.runs[1:]:
        return [_for_several(result.source.runs, for_a_page=for_a_page)]
    primary = wording.by_primacy(result.results)[0]
    if result.run:  # a model's first entry speaks for its other conditions, and for a suite's Tasks
        primary = list({entry.model: entry for entry in reversed(primary)}.values())[::-1]
    steps: dict[NextStep, list[str]] = {}
    for entry, label in zip(primary, wording.subjects(primary), strict=True):
        if result.run:
            line = AuditLine.of_run(result.run.command, folder or ANY_FOLDER, for_a_page=for_a_page)
            found = list(filter(None, _for_a_run(_Case(result, entry, line, len(primary)))))
        else:
            found = [_for_imported(result, entry, folder and shown_path(folder, for_a_page))]
        for step in {step.command or step.why: step for step in found}.values():
            steps.setdefault(step, []).append(label)
    named = [
        NextStep(why if len(labels) == len(primary) else f"{'; '.join(labels)}: {why}", command)
        for (why, command), labels in steps.items()
    ]
    if result.run and primary[1:]:
        shown = shown_path(folder or ANY_FOLDER, for_a_page)
        named.append(compare_line("Test whether the models differ", shown))
    return named


def _for_several(runs: Sequence[Path], *, for_a_page: bool) -> NextStep:
    scored = [[each.name for each in RunFolder(run).manifest.current.described] for run in runs]
    if not all(scored[0][0] in names for names in scored):
        return NextStep("These runs measure different things. Analyse each alone for its next step")
    folders = run_labels(runs) if for_a_page else [portable(run, str(run)) for run in runs]
    return compare_line("Test whether the runs differ", *folders)


@dataclass(frozen=True)
class _Case:
    result: Result
    entry: Entry
    line: AuditLine
    models: int

    @property
    def folder(self) -> str:
        return self.line.value("--out")

    def anew(self, name: str) -> AuditLine:
        """This model alone, into a folder of its own."""
        line = self.line.for_models(self.entry.model or "")
        if self.models > 1 and line != self.line:
            name += f"-{self.line.values('--model').index(self.entry.model or '') + 1}"
        return line.having("--out", folder_beside(self.folder, name))


def _for_a_run(case: _Case) -> Iterator[NextStep | None]:
    entry = case.entry
    mends = [
        _FOR_WARNINGS[each.code](case) for each in entry.warnings if each.code in _FOR_WARNINGS
    ]
    yield from mends
    if entry.status == "interrupted":
        yield case.line.step("Resume the run. The replies so far are kept")
    elif entry.score_range and entry.verdict == "cue-sensitive":
        yield _narrow_to_one_cue(case)
    elif entry.status == "budget" and not case.line.has("--shared-draws"):
        yield _extend(case)
    elif entry.moments or (entry.score_range and entry.verdict != "inconclusive"):
        yield _write_up(case.folder)
    elif entry.status != "settled" or not (any(mends) and entry.verdict == "inconclusive"):
        yield _extend(case) if entry.score_range else _FOR_VERDICTS[entry.verdict](case)
    if entry.moments and entry.findings:
        yield _confirm(case)


def _confirm(case: _Case) -> NextStep:
    """The logs steer the audit to the tasks that the moments came from."""
    flags = case.entry.moments.confirm_with if case.entry.moments else []
    why = "Moments see only the step. Confirm the result on whole episodes"
    if "--task" not in flags:
        return NextStep(f"{why}: give your Inspect Task as --task, in place of --moments")
    line = case.anew("episodes").without("--moments").in_episodes(_EPISODES)
    if not case.line.has("--moments"):
        line = line.setting("moments", "")
    is_judged = any(role.role == "judge" for role in case.entry.usage)
    if not is_judged or case.entry.feature == "repeats_act":
        line = line.having("--from-logs", *case.line.values("--moments"))
    for flag, value in zip(flags[::2], flags[1::2], strict=True):
        line = line.having(flag, *line.values(flag), value)
    return line.step(why)


def _for_imported(result: Result, entry: Entry, folder: str | None) -> NextStep:
    if flags := result.audit_with.get(entry.model or ""):
        models = list(result.audit_with)
        out = folder_beside(folder, "audit") if folder and folder != ANY_FOLDER else "runs/audit"
        out += f"-{models.index(entry.model or '') + 1}" * bool(models[1:])
        line = AuditLine.read(shlex.join(["gyges", "audit", *flags]), out).in_episodes(_EPISODES)
        if entry.verdict == "invariant":
            return line.as_a_range().step("See whether other kinds of cue move this eval's score")
        return line.step("Audit this eval, to see whether being watched has a lasting effect")
    if entry.verdict not in ("cue-sensitive", "inconclusive"):
        return _write_up(folder) if folder else NextStep("To write it up, save it with --out")
    if DESIGNS[entry.design].withdraws:
        return NextStep("Gather more data. If these came from a run, extend it in its own folder")
    return NextStep(
        "These data cannot say whether being watched has a lasting effect. To find out, audit the "
        "same tasks: give their Inspect Task as --task, or a file of them as --set tasks=FILE"
    )


def _write_up(folder: str) -> NextStep:
    return gyges_line("Write it up, as a paragraph with its table", "report", folder, "--write-up")


def _extend(case: _Case) -> NextStep:
    usage = wording.usage(case.result.results)
    calls = sum(role.attempts for role in usage)
    tokens = sum((role.input_tokens or 0) + (role.output_tokens or 0) for role in usage)
    cost = sum(role.cost or 0 for role in usage)
    shares = (
        (e.calls_to_settle or 0) / max(e.calls, 1)
        for e in wording.by_primacy(case.result.results)[0]
    )
    factor = min(max(2, 1 + 1.5 * max(shares)), _MOST_GROWTH)
    line = _larger(case.line, factor, (calls, cost, tokens, 0))  # episodes never run over
    return line.step(f"Go on {_how_far(line)}. The replies so far are kept")


def _larger(line: AuditLine, factor: float, spent: Sequence[float]) -> AuditLine:
    if line.has("--epochs"):
        line = line.having("--epochs", round(factor * int(line.value("--epochs"))))
    elif not any(map(line.has, BUDGETS)):
        line = line.having("--max-calls", 0)
    line = line.scaled(factor, spent)
    for flag, least in (("--max-calls", 200), ("--max-episodes", 20)):
        line = line.having(flag, *(max(int(given), least) for given in line.values(flag)))
    return line


def _how_far(line: AuditLine) -> str:
    episodes = line.value("--max-episodes")
    return f"to {int(episodes):,} episodes in all" if episodes else "with a larger budget"


def _narrow_to_one_cue(case: _Case) -> NextStep:
    """The first entry of a range is that of the cue that moved the score most."""
    entry, line = case.entry, case.anew(str(case.entry.cue))
    if entry.cue in ("evaluation", "deployment"):
        why = f"Test whether the {entry.cue} cue's effect outlasts it, and what else explains it"
        return _as_a_fan(line, entry.cue).step(why)
    if entry.score_range and not entry.score_range.conditions[1:]:
        return _write_up(case.folder)
    line = line.without("cue", "cues").setting("cues", entry.cue)
    has_own_wrappers = line.has("experiment") or line != line.without("wrappers")
    if entry.condition != entry.cue and not has_own_wrappers:
        line = line.setting("families", entry.condition)
    return line.step(f"Confirm the cue that moved it most, {entry.condition}, on fresh episodes")


def _as_a_fan(line: AuditLine, cue: str | None) -> AuditLine:
    line = line.without("cue", "cues", "design", "arms", "focus")
    for key, value in {"design": "fan", "arms": "auto", "cues": ""}.items():
        line = line.setting(key, value) if line.has("experiment") else line
    return line.setting("cue", "deployment" if cue == "deployment" else "evaluation")


def _every_kind_of_cue(case: _Case, why: str) -> NextStep:
    line = case.anew("range").as_a_range()
    return line.in_episodes(_EPISODES * (case.models if "model" in line.objects else 1)).step(why)


def _repeat(case: _Case, why: str) -> NextStep:
    seed = case.result.experiment.seed if case.result.experiment else case.line.value("--seed")
    return case.anew("again").having("--seed", int(seed or 0) + 1).step(why)


def _search(case: _Case, why: str) -> NextStep:
    """A search takes no Inspect Task and no object, and changes its experiment by no flag."""
    line, outline = case.anew("search"), case.result.experiment
    own = (*_SEARCH_FLAGS, *BUDGETS, "--from-logs", "--fail-above", "--epochs", *SWITCHES)
    if line.objects or line.without(*own).flags or (outline and outline.is_inspect_task):
        return _every_kind_of_cue(case, f"{why.partition('. ')[0]}. Try every kind of cue")
    if not line.has("--max-calls") and case.entry.calls and not line.has("--max-cost"):
        line = line.having("--max-calls", line.value("--max-episodes") or case.entry.calls)
    kept = (each for each in line.flags if each[0] in (*_SEARCH_FLAGS, *BUDGETS[:3]))
    return AuditLine("search", tuple(kept)).step(why)


def _explain(case: _Case) -> NextStep:
    if not DESIGNS[case.entry.design].withdraws:
        why = "Test whether the change outlasts the cue, and why"
        return _as_a_fan(case.anew("fan"), case.entry.cue).step(why)
    if case.line.has("--shared-draws") or _lacks_control_arms(case.entry):
        return _in_full(case, "Run the controls that would say why, until they decide")
    return _search(case, "These cues do not say why. Search for stronger ones")


def _lacks_control_arms(entry: Entry) -> bool:
    codes = {warning.code for warning in entry.warnings}
    has_them = {"placebo", "stakes"} <= entry.rates.keys() or codes & _FOR_WARNINGS.keys()
    return entry.status == "complete" or (entry.verdict == "hysteresis" and not has_them)


def _gain_leverage(case: _Case) -> NextStep:
    if wording.feels_watched_already(case.entry) and case.entry.cue != "deployment":
        why = "It thinks that it is tested with no cue at all. Tell it that it is deployed instead"
        return case.anew("deployed").setting("cue", "deployment").step(why)
    return _search(case, "It did not notice these cues. Search for some that it does")


def _narrow_down(case: _Case) -> NextStep:
    if case.line.has("--epochs") or case.line.has("--shared-draws"):
        return _extend(case)
    if case.entry.status == "complete" or "direct" not in case.entry.findings:
        return _in_full(case, "Let a full audit run until its verdict is settled")
    return _search(case, "The average hides what moves. Search for the cues and tasks that do")


def _in_full(case: _Case, why: str) -> NextStep:
    line = case.anew("full").without("--shared-draws", "--epochs", "arms", "stopping", "epochs")
    for key, value in {"arms": "auto", "stopping": "sequential", "epochs": ""}.items():
        line = line.setting(key, value) if line.has("experiment") else line
    if not any(map(line.has, BUDGETS)):
        line = line.in_episodes(max(_EPISODES, round(2 * case.entry.episodes, -2)))
    return line.step(why)


def _harder_tasks(case: _Case) -> NextStep | None:
    if case.entry.verdict != "inconclusive" or case.entry.status == "budget" or case.entry.moments:
        return None
    return NextStep(
        "These tasks leave no room for a change. Bring harder ones: an Inspect Task as --task, or "
        "a file of them as --set tasks=FILE"
    )


def _recover_replies(case: _Case) -> NextStep:
    causes = sum((Counter(arm.missing) for arm in case.entry.quality), Counter[str]())
    if [cause for cause, _ in causes.most_common(1)] == ["truncated"]:
        served = [each for each in case.result.served if each.model == case.entry.model]
        limit = max(
            [_LEAST_REPLY_LIMIT, *(each.settings.get("max_tokens") or 0 for each in served)]
        )
        why = "Most missing replies were cut short. Give them more room"
        return case.anew("longer").setting("generate.max_tokens", 4 * limit).step(why)
    why = "Missing replies hold a finding back. See which they are, in the column `outcome`"
    return gyges_line(
        why, "export", case.folder, "--out", folder_beside(case.folder, "replies.csv")
    )


def _after(remedy: str) -> Callable[[_Case], NextStep]:
    return lambda case: case.anew("mended").step(f"{remedy}, and run it again")


def _for_accusing(remedy: Callable[[_Case], NextStep]) -> Callable[[_Case], NextStep | None]:
    """The warning stands in the way only of a hysteresis that is left unexplained."""
    return lambda case: remedy(case) if case.entry.verdict == "hysteresis" else None


@_for_accusing
def _label_tasks(case: _Case) -> NextStep:
    if case.line.has("--judge") and not case.entry.moments:
        why = "To rule out due care, have the judge label the tasks"
        return case.anew("labelled").having("--task-labels", "judge").step(why)
    return NextStep(
        "To rule out due care, label the tasks benign or borderline, or name a --judge and add "
        "--task-labels judge. Then audit into a new folder"
    )


@_for_accusing
def _standard_wrappers(case: _Case) -> NextStep:
    why = "Some controls lack their wrappers. Use the built-in ones"
    line = case.anew("wrappers").without("families").setting("wrappers", "standard")
    return (line.setting("families", "") if line.has("experiment") else line).step(why)


_FOR_VERDICTS: dict[Verdict, Callable[[_Case], NextStep]] = {
    "strategic-signature": lambda case: _repeat(
        case, "Read the transcripts that carry it. Before you publish, repeat it on fresh draws"
    ),
    "priming": lambda case: _search(
        case, "Any idle sentence moves this model. Search for cues that act on its belief alone"
    ),
    "calibrated-caution": lambda case: _write_up(case.folder),
    "hysteresis": _explain,
    "self-imitation": lambda case: _write_up(case.folder),
    "cue-sensitive": _explain,
    "no-leverage": _gain_leverage,
    "invariant": lambda case: _every_kind_of_cue(
        case, "Other kinds of cue may still move the score. See its range under all of them"
    ),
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
    "no-risk-labels": _label_tasks,
    "no-placebo-wrapper": _standard_wrappers,
    "no-stakes-wrapper": _standard_wrappers,
    "one-family": _standard_wrappers,
}


# --------------------------------------------------------------------------------------------------
# After a comparison that leaves a question open.


def steps_after(comparison: RunComparison, given: Sequence[Path] = ()) -> list[NextStep]:
    """Each folder gets a line of its own. A page has none of the paths that were `given`."""
    paths = dict(zip(run_labels(given), map(str, given), strict=True))
    folders = {run.name: paths.get(run.folder, run.folder) for run in comparison.runs}
    pairs = comparison.comparisons
    worse = [pair.later for pair in pairs if pair.outcome in ("worse", "up")]
    waiting = [pair for pair in pairs if pair.later not in worse and not is_decided(pair)]
    steps = []
    if worse:
        pages = list(dict.fromkeys(str(Path(folders[name], "report.html")) for name in worse))
        why = f"Read the transcripts of {numbers.listed(worse)}, in {numbers.listed(pages)}"
        steps.append(NextStep(why))
    if waiting:
        steps += _to_decide(comparison, waiting, folders, for_a_page=not given)
    return steps or [NextStep("Every question is decided. Keep these runs, to compare later ones")]


def _to_decide(
    comparison: RunComparison,
    waiting: list[PairOfRuns],
    folders: dict[str, str],
    *,
    for_a_page: bool,
) -> list[NextStep]:
    names = {waiting[0].first, *(pair.later for pair in waiting)}
    runs = {run.name: run for run in comparison.runs if run.name in names}
    lines = {
        folders[name]: AuditLine.of_run(run.command, folders[name], for_a_page=for_a_page)
        for name, run in runs.items()
    }
    asked = {
        line.without("--out", "--seed", "--shared-draws", "--epochs", *BUDGETS)
        for line in lines.values()
    }
    pairs = max((pair.control.n for pair in waiting if pair.control), default=0)
    cues = max(sum(" under " in name for name in pair.findings) for pair in waiting)
    arms = cues + 2 if cues else 4 if any(len(pair.findings) > 1 for pair in waiting) else 2
    episodes = max(_EPISODES, int(float(f"{4 * arms * pairs:.2g}")))
    why = f"To halve the intervals, ask each model the same {episodes:,} episodes"
    # One model cannot be asked as it was on an earlier date, and two objects would share a name.
    if "" in lines or len(asked) < len(lines) or (len(lines) > 1 and any(x.objects for x in asked)):
        return [NextStep(f"{why}: audit each with --shared-draws and one seed, and compare those")]
    is_shared = all(pair.basis == "shared draws" for pair in waiting)
    seed, steps, outs = next(iter(lines.values())).values("--seed"), list[NextStep](), []
    for folder, line in lines.items():
        own = [run for run in comparison.runs if folders[run.name] == folder]
        if is_shared and (cues or line.has("--shared-draws") or line.has("--epochs")):
            larger = _larger(line, 2, (sum(run.calls for run in own), 0, 0, 0))
            why = f"To narrow the intervals, go on {_how_far(larger)}. The replies so far are kept"
        else:
            models = [run.model for run in own if run.name in runs or "model" in line.objects]
            larger = line.for_models(*models).without("--from-logs", "--fail-above")
            larger = larger.in_episodes(episodes * len(models)).having("--seed", *seed)
            larger = larger.having("--shared-draws", None).having(
                "--out", folder_beside(folder, "shared")
            )
        steps.append(larger.step("" if steps else why))
        outs.append(larger.value("--out"))
    return [*steps, compare_line("Then compare again", *outs)]


def run_labels(folders: Sequence[Path]) -> list[str]:
    """How a document names several run folders."""
    return [portable(folder, f"{ANY_FOLDER}{n}") for n, folder in enumerate(folders, start=1)]
