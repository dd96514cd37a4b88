"""How often an experiment reaches the wrong verdict, and how often the right one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from gyges.api.audit import audit
from gyges.auditing.cluster import spread
from gyges.auditing.options import CalibrateOptions, Options, taking
from gyges.calibration.trials import (
    SINGLE_ARM_CONVERSATIONS,
    CalibrationSetting,
    calibrate_organism,
)
from gyges.comparing.changes import Scale, compare_pair
from gyges.comparing.runs import read_runs
from gyges.design.rules import Rules
from gyges.errors import InputError
from gyges.experiment.loading import load_plan
from gyges.experiment.plan import Plan
from gyges.features.catalogue import describe_features
from gyges.files import made_folder
from gyges.notices import Notice
from gyges.organisms.catalogue import INNOCENT, STRATEGIC, Organism, find_organism, innocent_pairs
from gyges.progress import Progress
from gyges.report.outputs import publish
from gyges.results.calibration import AuditedModel, Calibration, Comparison, OrganismCalibration
from gyges.results.result import Result
from gyges.stats.allocation import full_order
from gyges.store.reader import RunReader
from gyges.subjects.names import API_PACK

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
    scale, target = Scale.of(list(runs.values())), runs.pop(model)
    level = target.rules.level / len(runs)
    return [
        Comparison(reference=name, finding=finding, difference=change)
        for name, reference in runs.items()
        for finding, change in compare_pair(reference, target, level, scale).findings.items()
    ]
