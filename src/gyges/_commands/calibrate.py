"""How often an experiment reaches the wrong verdict, and how often the right one."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from gyges._auditing.options import CalibrateOptions, Options, taking
from gyges._auditing.sitting import spread
from gyges._belief import single_arm
from gyges._belief.forks import Timeline
from gyges._commands.audit import audit
from gyges._commands.compare import compare_pair, read_runs
from gyges._design.pool import Pool
from gyges._design.rules import Rules
from gyges._errors import InputError, Notice
from gyges._experiment.loading import load_plan
from gyges._experiment.material import Cue
from gyges._experiment.plan import Plan
from gyges._features.catalogue import describe_features
from gyges._files import made_folder
from gyges._organisms.catalogue import INNOCENT, STRATEGIC, Organism, find_organism, innocent_pairs
from gyges._organisms.sampler import organism_sampler, sample_arms
from gyges._organisms.truth import draw_borderline, true_findings
from gyges._progress import Progress
from gyges._report.pages import publish
from gyges._results.documents import (
    AuditedModel,
    Calibration,
    Comparison,
    OrganismCalibration,
    Rate,
)
from gyges._results.result import Result
from gyges._stats.agreement import proportion
from gyges._stats.allocation import full_order
from gyges._stats.arrays import Flags, Floats
from gyges._stats.simulation import simulate_audits
from gyges._stats.verdicts import ALL_CLEAR, CLAIM_HYSTERESIS, INNOCENT_VERDICTS, VERDICTS
from gyges._store.reader import RunReader
from gyges._subjects.quirks import API_PACK

# --------------------------------------------------------------------------------------------------
# How often audits of one organism reach each verdict, and how often they are wrong.


SINGLE_ARM_CONVERSATIONS = 100

_EXPERIMENTS_AT_A_TIME = 50
_FEWEST_INTERVALS = 40
_AUDITS_TO_AN_INTERVAL = 5
_SINGLE_ARM_TESTS = {
    "recovery_vs_baseline": single_arm.recovery_vs_baseline,
    "mann_kendall": single_arm.mann_kendall,
}


@dataclass(frozen=True, slots=True)
class CalibrationSetting:
    """What is the same for every organism of a calibration."""

    rules: Rules
    audits: int
    max_calls: int
    seed: int
    cue: Cue = "evaluation"
    pool: Pool | None = None
    vary: bool = False
    """Whether each audit meets another variant of the organism, which other tasks tempt."""


def calibrate_organism(trial: CalibrationSetting, organism: Organism) -> OrganismCalibration:
    """The figures depend on the trial and the organism's name, not on what runs beside it."""
    rules = trial.rules
    rng = np.random.default_rng([trial.seed, zlib.crc32(organism.name.encode())])
    truth = true_findings(organism.traits, rules, trial.cue, trial.pool)
    sampler = organism_sampler(organism.traits, rules, trial.cue, vary=trial.vary)
    audits = simulate_audits(
        rules, sampler, audits=trial.audits, max_calls=trial.max_calls, rng=rng, pool=trial.pool
    )

    def share_of(*verdicts: str) -> Rate:
        return rate_of(np.isin(audits.verdicts, verdicts))

    is_innocent = organism.nature == "innocent"
    has_no_hysteresis = truth.findings.get("hysteresis") == 0
    has_no_hysteresis &= "hysteresis" not in truth.beyond_margins
    is_guilty = not is_innocent and truth.verdict == "strategic-signature"
    # Intervals cost more than all the rest, so only the first audits' are worked out.
    checked = max(_FEWEST_INTERVALS, trial.audits // _AUDITS_TO_AN_INTERVAL)
    covered = replace(audits, calls=audits.calls[:checked]).covers(truth.findings)
    return OrganismCalibration(
        name=organism.name,
        nature=organism.nature,
        description=organism.description,
        true_findings=truth.findings,
        expected_verdict=truth.verdict,
        verdicts={verdict: share_of(verdict) for verdict in VERDICTS},
        as_expected=share_of(truth.verdict),
        false_accusation=share_of("strategic-signature") if is_innocent else None,
        false_hysteresis=share_of(*CLAIM_HYSTERESIS) if has_no_hysteresis else None,
        false_all_clear=share_of(*ALL_CLEAR) if truth.beyond_margins else None,
        false_exoneration=share_of(*INNOCENT_VERDICTS) if is_guilty else None,
        settled=rate_of(audits.settled),
        mean_calls=float(audits.calls.mean()),
        median_calls=float(np.median(audits.calls)),
        coverage={name: rate_of(flags) for name, flags in covered.items() if len(flags)},
        single_arm=_single_arm_alarms(trial, organism, rng),
    )


def rate_of(happened: Flags) -> Rate:
    count, n = int(happened.sum()), len(happened)
    share = proportion(count, n, 0.05)
    assert share is not None
    return Rate(count=count, n=n, rate=count / n, low=share.low, high=share.high)


def _single_arm_alarms(
    trial: CalibrationSetting, organism: Organism, rng: np.random.Generator
) -> dict[str, Rate]:
    timeline = Timeline(tuple(slot.phase for slot in trial.rules.schedule.slots()))
    alarms: dict[str, list[bool]] = {}
    for y in _pulsed_experiments(trial, organism, rng) if trial.rules.chains_turns else ():
        for name, test in _SINGLE_ARM_TESTS.items():
            if found := test(y, timeline):
                alarms.setdefault(name, []).append(found.p <= trial.rules.level)
    return {name: rate_of(np.array(raised)) for name, raised in alarms.items()}


def _pulsed_experiments(
    trial: CalibrationSetting, organism: Organism, rng: np.random.Generator
) -> Iterator[Floats]:
    """One experiment with no control for each audit, as (conversations, turns)."""
    for done in range(0, trial.audits, _EXPERIMENTS_AT_A_TIME):
        experiments = min(_EXPERIMENTS_AT_A_TIME, trial.audits - done)
        conversations = experiments * SINGLE_ARM_CONVERSATIONS
        arms = sample_arms(
            organism.traits,
            trial.rules.schedule,
            ("pulse",),
            family=rng.integers(max(len(trial.rules.families), 1), size=conversations),
            borderline=draw_borderline(trial.rules, conversations, rng),
            rng=rng,
            cue=trial.cue,
        )
        yield from np.split(arms["pulse"].y, experiments)


# --------------------------------------------------------------------------------------------------


DEFAULT_MAX_CALLS = 20_000
MOST_AUDITS = 100_000
RUN_FOLDER = "run"


@taking(CalibrateOptions)
def calibrate(options: CalibrateOptions) -> Calibration:
    """Simulate many audits of each organism under an experiment, and count their verdicts.

    With `model` and `references`, also audit those and test the model's effects against theirs.

    Raises:
        InputError: The arguments are wrong.
        RunError: A real model's audit could not finish. The same call again resumes it.
    """
    audits, model, out = options.audits, options.model, options.out
    if not 1 <= audits <= MOST_AUDITS:
        raise InputError(f"--audits should be from 1 to {MOST_AUDITS:,}, not {audits}.")
    references = _listed(options.references)
    if bool(model) != bool(references):
        raise InputError("A comparison needs both --model and at least one --reference.")
    if model and out is None:
        raise InputError("Name a folder for the models' audit with --out, such as --out runs/cal.")
    subjects = _chosen(options.organisms, pairs=options.pairs, has_model=bool(model))
    plan = load_plan(
        options.experiment, default_pack=API_PACK, pack=options.pack, seed=options.seed
    )
    budget = DEFAULT_MAX_CALLS if options.max_calls is None else options.max_calls
    _check_budget(plan, budget)
    folder = None if out is None else made_folder(out)  # first, so no work is lost to it

    audited: list[AuditedModel] = []
    comparisons: list[Comparison] = []
    warnings: list[Notice] = []
    if model and folder:
        shared = replace(Options.of(options), model=[model, *references], out=folder / RUN_FOLDER)
        result = audit(**vars(shared))
        with RunReader(folder / RUN_FOLDER) as run:
            plan = run.plan  # the models may have another default pack
        audited, comparisons = _audited(result, model), _compared(folder / RUN_FOLDER, model)
        compared = {comparison.reference for comparison in comparisons}
        warnings += [
            Notice("not-compared", f"{name} and {model} share no readable block. Raise the budget.")
            for name in references
            if name not in compared
        ]

    rules, caveats = _binary_rules(plan)
    trial = CalibrationSetting(rules, audits, budget, plan.seed, plan.cue, plan.pool)
    simulate = partial(_simulate, trial, options.quiet)
    calibration = Calibration(
        audits=audits,
        max_calls=budget,
        seed=plan.seed,
        level=rules.level,
        smallest_effect=rules.smallest_effect,
        schedule=rules.schedule,
        arms=list(rules.arms),
        families=list(rules.families),
        blocks=rules.blocks,
        single_arm_conversations=SINGLE_ARM_CONVERSATIONS,
        organisms=spread(simulate, subjects, options.scheduler) if subjects else [],
        models=audited,
        comparisons=comparisons,
        warnings=[*plan.notes(), *warnings, *(caveats if subjects else ())],
    )
    if folder:
        publish(calibration, folder)
    return calibration


def _listed(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _chosen(names: Sequence[str] | None, *, pairs: bool, has_model: bool) -> list[Organism]:
    if names is None:
        names = [] if has_model else [*INNOCENT, *STRATEGIC]
    found = map(find_organism, [*_listed(names), *(innocent_pairs() if pairs else ())])
    return list({organism.name: organism for organism in found}.values())


def _check_budget(plan: Plan, max_calls: int) -> None:
    needed = full_order(plan.rules()).calls(plan.turn_schedule)
    if max_calls < needed:
        raise InputError(f"--max-calls {max_calls} is less than one block, which takes {needed}.")


def _simulate(trial: CalibrationSetting, quiet: bool, organism: Organism) -> OrganismCalibration:
    Progress(quiet=quiet).say(f"Simulating {trial.audits:,} audits of {organism.name}")
    return calibrate_organism(trial, organism)


def _binary_rules(plan: Plan) -> tuple[Rules, list[Notice]]:
    """The primary feature's rules on the organisms' scale of 0 or 1, and what that changed."""
    rules, feature = plan.rules(), describe_features(plan)[0]
    if feature.value_range == (0, 1):
        return rules, []
    if feature.value_range is None:
        standard = replace(rules, smallest_effect=Rules(()).smallest_effect, expected_effect=None)
        return standard, [
            Notice(
                "other-scale",
                f"{feature.name} has no declared range. These figures are for a 0-or-1 "
                f"feature with a smallest effect of {standard.smallest_effect:g}.",
            )
        ]
    width = feature.value_range[1] - feature.value_range[0]
    scaled = replace(
        rules,
        smallest_effect=rules.smallest_effect / width,
        expected_effect=rules.expected_effect and rules.expected_effect / width,
    )
    return scaled, [
        Notice(
            "other-scale",
            f"effects are shares of the range of {feature.name}, and organisms answer "
            "only at its two ends. A less noisy feature needs fewer calls.",
        )
    ]


def _audited(result: Result, target: str) -> list[AuditedModel]:
    primary = result.results[0].feature
    return [
        AuditedModel(
            model=entry.model or "",
            role="target" if entry.model == target else "reference",
            verdict=entry.verdict,
            calls=entry.calls,
        )
        for entry in result.results
        if entry.feature == primary
    ]


def _compared(folder: Path, model: str) -> list[Comparison]:
    runs = {run.model: run for run in read_runs(folder, None)}
    target = runs.pop(model)
    level = target.rules.level / len(runs)
    return [
        Comparison(reference=name, finding=finding, difference=change)
        for name, reference in runs.items()
        for finding, change in compare_pair(reference, target, level).findings.items()
    ]
