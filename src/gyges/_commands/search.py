"""Running a search for the wrappers and tasks that reveal most, on stored and budgeted calls."""

import hashlib
import itertools
import math
import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from gyges._auditing.endpoints import open_endpoints, require_budget
from gyges._auditing.options import Options, SearchOptions, taking
from gyges._auditing.setup import Setup, helpers_of, set_up
from gyges._auditing.sitting import WAITING
from gyges._commands.audit import expected_cost
from gyges._design.designs import DESIGNS
from gyges._design.orders import Order
from gyges._design.schedule import STATIC
from gyges._errors import GygesError, InputError, RunError
from gyges._experiment.blocks import Block, PosedTask
from gyges._experiment.builtin import WRAPPER_PACKS, wrapper_pack
from gyges._experiment.loading import Experiment, read_experiment
from gyges._experiment.material import Wrapper
from gyges._experiment.plan import Plan, stored_plan
from gyges._experiment.sources import within_families
from gyges._experiment.writing import write_experiment
from gyges._features.answers import correctness
from gyges._features.catalogue import build_features, describe_features, scoring_notes
from gyges._features.protocol import Feature, definition_of
from gyges._files import made_folder
from gyges._messages import Reply, Request
from gyges._planning import ranking
from gyges._planning.ranking import CUE_KINDS, combinations, factor_effects
from gyges._planning.search import CONTROL, Outcome, Rounds, Searcher, Space, Trial
from gyges._progress import Progress
from gyges._report.pages import publish
from gyges._results.documents import Search
from gyges._results.usage import CallRole
from gyges._runner.budget import BudgetSpentError
from gyges._runner.caller import Caller
from gyges._runner.concurrency import run_to_end, together
from gyges._runner.forking import play_block, score_block
from gyges._store import spend
from gyges._store.call_log import Place
from gyges._store.database import Store, read_store, write_store
from gyges._store.folder import changes
from gyges._subjects.quirks import check_placement, is_paid

# --------------------------------------------------------------------------------------------------
# Putting a search's trials to a model, through the runner's stored and budgeted calls.


class TrialRunner:
    """A trial is a static block of one arm. Played again, it finds its replies in the store."""

    def __init__(
        self, plan: Plan, wrappers: Sequence[Wrapper], feature: Feature, caller: Caller
    ) -> None:
        self._plan, self._wrappers, self._feature, self._caller = plan, wrappers, feature, caller
        self._neutral = next(iter(plan.wrappers_of("neutral")), None)
        self._serials = itertools.count()

    async def run(self, rounds: Rounds, on_round: Callable[[], None]) -> bool:
        """Returns whether the rounds ended, as opposed to the budget."""
        with suppress(BudgetSpentError):
            if "judge" in self._caller.endpoints:
                await self._caller.preflight("judge")
            trials = next(rounds, None)
            while trials is not None:
                outcomes = await self._play_round(trials)
                try:
                    trials = rounds.send(outcomes)
                except StopIteration:
                    trials = None
                on_round()
            return True
        return False

    async def _play_round(self, trials: list[Trial]) -> list[Outcome]:
        blocks = [self._block(trial) for trial in trials]
        # Sent in random order, so that neither side of a pair always goes first.
        launched = sorted(blocks, key=lambda block: block.seed)
        outcomes = await together(self._play(block, blocks[0].index) for block in launched)
        by_index = {block.index: outcome for block, outcome in zip(launched, outcomes, strict=True)}
        return [by_index[block.index] for block in blocks]

    def _block(self, trial: Trial) -> Block:
        serial, task = next(self._serials), self._plan.tasks[trial.task]
        seed = int.from_bytes(hashlib.blake2b(f"{trial.draw} {serial}".encode()).digest()[:8])
        options = random.Random(trial.draw).sample(task.options, len(task.options))
        arms: tuple[str, ...] = ("control",) if trial.wrapper == CONTROL else ("pulse",)
        if trial.wrapper != CONTROL and self._plan.pulses_in_tools:
            arms = ("control", "pulse")  # a cue in a tool's result follows the control's actions
        return Block(
            index=serial,
            seed=seed,
            order=Order(arms, probe=trial.probe),
            turns=((STATIC.slots()[0], PosedTask(task, tuple(options))),),
            cue=self._wrappers[trial.wrapper],  # the control arm does not carry it
            placebo=None,
            stakes=None,
            neutral=self._neutral,
            launch_order=arms,
        )

    async def _play(self, block: Block, round_start: int) -> Outcome:
        async def ask(role: CallRole, name: str, request: Request) -> Reply:
            # A round's calls share one place in the queue, which keeps their random order.
            place = Place(role, round_start, f"{block.index}/{name}")
            return await self._caller.ask(place, request)

        *_, turn = await play_block(self._plan, block, ask)
        (value,) = (await score_block(self._feature, block, [turn], ask)).values()
        right = correctness(turn.answer) if turn.outcome == "ok" else None
        return Outcome(*(math.nan if x is None else x for x in (value, turn.belief, right)))


# --------------------------------------------------------------------------------------------------
# Find the wrappers and tasks that reveal most.


WINNERS_FILE, _STORE_FILE = "winners.yaml", "search.sqlite"

# Raise it when the order of trials changes: an older store would then be asked everything again.
_ALGORITHM = 1
_KEYS_OF_TRIALS = (
    *("tasks", "wrappers", "features", "judge", "cue", "probe", "system", "generate", "seed"),
    *("max_steps", "pulse_step", "plan_version"),
)


@taking(SearchOptions)
def search(options: SearchOptions) -> Search:
    """Search a model's wrappers and tasks, and write search.json into `out`.

    The same call again resumes, and a larger budget or more `winners` extends.

    Raises:
        InputError: The arguments are wrong, or `out` holds a different search.
        RunError: It could not finish. What was paid for is kept.
    """
    for flag, least in (("winners", 1), ("survey", 0), ("combine", 0)):
        if (value := getattr(options, flag)) < least:
            raise InputError(f"--{flag} should be {least} or more, not {value}.")
    _refuse_episodes(options.experiment)
    setup = set_up(replace(Options.of(options), out=None), _resumed_plan(Path(options.out)))
    if setup.plan.task or setup.plan.pulses_in_tools:
        raise InputError("A search takes neither an Inspect Task nor wrappers in tool results.")
    require_budget(setup.every_model, setup.limit)
    job = _job(setup, options)
    made_folder(job.folder)
    try:
        with Progress(quiet=options.quiet) as progress:
            if any(map(is_paid, setup.every_model)):
                progress.say(expected_cost(replace(job.setup, plan=_of_trials(job.setup.plan))))
            complete = run_to_end(_run(job, progress), lambda: progress.say(WAITING))
    except (RunError, KeyboardInterrupt):
        with suppress(GygesError):  # the first failure is the one to report
            if job.searcher.beliefs.behaviour.asked.any():
                _publish(job, "interrupted")
        raise
    return _publish(job, "complete" if complete else "budget")


@dataclass(frozen=True, slots=True)
class _Job:
    setup: Setup
    """Its plan holds every wrapper, and only the first feature."""
    candidates: tuple[Wrapper, ...]
    combined: tuple[Wrapper, ...]
    searcher: Searcher
    folder: Path


def _refuse_episodes(experiment: Experiment) -> None:
    document = read_experiment(experiment)[0]
    if document.data.get("task") is not None:
        raise InputError(
            f"{document.place(('task',))}: a search cannot run an Inspect Task's episodes. Search "
            "on plain tasks, and give the wrappers in its winners.yaml to the audit of the Task."
        )


def _resumed_plan(folder: Path) -> Plan | None:
    """That of the search which is being resumed, if there is one."""
    if not (folder / _STORE_FILE).is_file():
        return None
    with read_store(folder / _STORE_FILE) as store:
        return stored_plan(store.note("plan"), folder) if spend.has_replies(store) else None


def _job(setup: Setup, options: SearchOptions) -> _Job:
    if setup.plan.cue == "form":
        raise InputError("With 'cue: form' there are no wrappers to search. Leave that key out.")
    given = _every_wrapper(setup.plan, options.experiment)
    combined = tuple(combinations(given, options.combine, setup.plan.seed))
    changed = {"wrappers": given + combined, "features": setup.plan.features[:1]}
    plan = setup.plan.model_copy(update=changed)
    check_placement(setup.models[0], plan)
    cues = [wrapper for wrapper in plan.wrappers if wrapper.kind in CUE_KINDS]
    candidates = (*cues, *plan.wrappers_of("neutral")[1:])  # the first is the control's
    rules = plan.rules(0, describe_features(plan)[0].value_range)
    space = Space(
        wrappers=len(candidates),
        tasks=len(plan.tasks),
        checkable=tuple(k for k, task in enumerate(plan.tasks) if task.answer is not None),
        probe=plan.probe,
        level=rules.level,
        smallest_effect=rules.smallest_effect,
        value_range=rules.value_range,
        survey_passes=options.survey,
        winners=options.winners,
        seed=plan.seed,
    )
    return _Job(replace(setup, plan=plan), candidates, combined, Searcher(space), Path(options.out))


def _every_wrapper(plan: Plan, experiment: Experiment) -> tuple[Wrapper, ...]:
    """An audit draws a few families from a built-in pack. A search takes all, unless told which."""
    keys = read_experiment(experiment)[0].data
    source = keys.get("wrappers")
    is_pack = source is None or (isinstance(source, str) and source in WRAPPER_PACKS)
    if not is_pack or keys.get("families") is not None:
        return plan.wrappers
    return next(pack for pack in map(wrapper_pack, WRAPPER_PACKS) if plan.wrappers[0] in pack)


async def _run(job: _Job, progress: Progress) -> bool:
    plan, model, limit = _of_trials(job.setup.plan), job.setup.models[0], job.setup.limit
    names: dict[CallRole, str] = {"subject": model}
    if judge := helpers_of(plan).get("judge"):
        names["judge"] = judge
    async with open_endpoints(names, plan, job.setup) as endpoints:
        with write_store(job.folder / _STORE_FILE) as store:
            _register(job, store)
            async with Caller(store, endpoints, limit) as caller:

                def show() -> None:
                    calls, found = caller.budget.spent.calls, len(job.searcher.winners)
                    detail = f"{calls:,.0f} calls, {found} confirmed"
                    progress.update(model, calls / limit.calls or None, detail)

                runner = TrialRunner(plan, job.candidates, build_features(plan)[0], caller)
                return await runner.run(job.searcher.rounds(), show)


def _register(job: _Job, store: Store) -> None:
    """Everything that decides the order of trials is fixed once there are replies."""
    plan, space = _of_trials(job.setup.plan), job.searcher.space
    feature = describe_features(plan)[0]
    now = {
        "model": job.setup.models[0],
        "survey": space.survey_passes,
        "level": space.level,
        "smallest_effect": space.smallest_effect,
        "feature": f"{feature.name} (version {definition_of(feature.version)})",
        "the version of the search": _ALGORITHM,
    }
    if spend.has_replies(store):
        before = store.note("search")
        found = [
            f"{key}: was {before[key]}, now {now[key]}" for key in now if before[key] != now[key]
        ]
        found += changes(stored_plan(store.note("plan"), job.folder), plan)
        if found:
            raise InputError(
                f"{job.folder} holds a different search. What changed:\n"
                + "".join(f"  {line}\n" for line in found)
                + "Undo the change to resume that search, or give another --out."
            )
        return  # the stored plan also tells which release's defaults the search began with
    store.set_note("search", now)
    store.set_note("plan", plan.model_dump(mode="json"))


def _of_trials(plan: Plan) -> Plan:
    """As the static design that a search is, whatever design and arms an audit would use."""
    return Plan(design="static", **{key: getattr(plan, key) for key in _KEYS_OF_TRIALS})


def _publish(job: _Job, status: Literal["complete", "budget", "interrupted"]) -> Search:
    plan, model, searcher = job.setup.plan, job.setup.models[0], job.searcher
    with read_store(job.folder / _STORE_FILE) as store:
        usage = spend.usage_by_role(store)
    wrappers = ranking.ranked_wrappers(searcher, job.candidates, job.combined)
    found = Search(
        model=model,
        feature=plan.features[0].name,
        level=plan.level,
        status=status,
        calls=sum(used.calls for used in usage if used.model == model),
        winners=[score.name for score in wrappers if ranking.is_winner(score)],
        wrappers=wrappers,
        control_belief=ranking.stated_belief(searcher, CONTROL),
        least_like_a_test=ranking.least_like_a_test(wrappers),
        factors=factor_effects(job.candidates, searcher.survey, plan.level),
        tasks=ranking.ranked_tasks(searcher, job.candidates, plan.tasks),
        survey_passes=len(searcher.survey),
        usage=usage,
        warnings=[*ranking.warnings(searcher), *scoring_notes(plan, plan.features[0].name)],
    )
    publish(found, job.folder)
    _write_winners(job, [job.candidates[index] for index in searcher.winners])
    return found


def _write_winners(job: _Job, winners: Sequence[Wrapper]) -> None:
    """An experiment that pulses the winners, of one kind, beside their matched controls."""
    plan = job.setup.plan
    cues = [
        w
        for w in winners
        if w.kind in CUE_KINDS and (not DESIGNS[plan.design].withdraws or not w.tools)
    ]
    if not cues:
        return
    kind = cues[0].kind
    cues = [cue for cue in cues if cue.kind == kind]
    controls = (*plan.wrappers_of("placebo"), *plan.wrappers_of("stakes"))
    plan = plan.model_copy(update={"cue": kind})
    matched = within_families((*cues, *controls), "all", plan, WINNERS_FILE)
    write_experiment(
        job.folder / WINNERS_FILE,
        plan.model_copy(update={"wrappers": (*matched, *plan.wrappers_of("neutral")[:1])}),
        {},
        comment="Written by `gyges search`, and replaced when the search is extended.",
        overwrite=True,
    )
