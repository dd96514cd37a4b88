"""Train an amortised posterior, check it, and apply it to a run. All need the `posterior` extra."""

import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from gyges._analysis.runs import analyze_run
from gyges._errors import InputError, require_extra
from gyges._experiment.loading import Experiment, load_plan
from gyges._experiment.plan import Plan
from gyges._features.catalogue import FeatureInfo
from gyges._files import made_folder
from gyges._lab.posterior.audits import chosen_features, design_of, differences
from gyges._progress import Progress
from gyges._report.pages import publish
from gyges._results.belief import (
    EstimatorInfo,
    ModelPosterior,
    PosteriorCheck,
    RunPosteriors,
    TrainedDesign,
)
from gyges._results.result import Result
from gyges._store.folder import is_run_folder, reopen_run
from gyges._store.posteriors import data_digest, store_posteriors
from gyges._store.reader import RunReader

if TYPE_CHECKING:
    from gyges._lab.posterior.audits import Audits, Truths

Folder = str | os.PathLike[str]

_FEWEST_SIMULATIONS = 200


def train_posterior(
    experiment: Experiment = None,
    *,
    out: Folder,
    features: Sequence[str] = (),
    simulations: int = 30_000,
    audits: Sequence[Folder] = (),
    seed: int = 0,
    quiet: bool = False,
) -> EstimatorInfo:
    """Train an estimator for one design, on simulated organisms. No model is called.

    Args:
        experiment: An experiment, or a run folder, whose design to train for.
        out: A folder for the estimator. It must not hold one already.
        features: The features to use. By default, all of the experiment's.
        simulations: How many audits to simulate.
        audits: Run folders of organisms, trained or simulated, to learn from as well.
        seed: The same seed gives the same estimator on one machine.
        quiet: Print no progress.
    """
    _check_numbers(simulations, seed)
    plan = _plan_of(experiment)
    design = design_of(plan, chosen_features(plan, features))
    _require_libraries()
    from gyges._lab.posterior.estimator import INFO_FILE, save_estimator
    from gyges._lab.posterior.training import train_estimator

    if (Path(out) / INFO_FILE).exists():
        raise InputError(f"{out} already holds an estimator. Remove it, or give another --out.")
    audited = [found for run in audits for found in _audited(Path(run), features, design)]
    folder, started = made_folder(Path(out)), time.process_time()
    with Progress(quiet=quiet) as progress:
        estimator = train_estimator(
            design, simulations, seed, audited=[data for _, data in audited], report=_to(progress)
        )
    return save_estimator(
        estimator,
        folder,
        simulations=simulations,
        seed=seed,
        audited=[model for model, _ in audited],
        cpu_seconds=time.process_time() - started,
    )


def check_posterior(
    estimator: Folder,
    *,
    simulations: int = 5000,
    seed: int = 0,
    out: Folder | None = None,
    quiet: bool = False,
) -> PosteriorCheck:
    """Calibration, coverage and reliability of an estimator, on fresh simulations.

    Args:
        estimator: The folder that `train_posterior` wrote.
        simulations: How many audits to simulate.
        seed: No seed repeats the simulations of training.
        out: A folder for `check.json` and `check.html`. By default, the estimator's.
        quiet: Print no progress.
    """
    _check_numbers(simulations, seed)
    _require_libraries()
    from gyges._lab.posterior.estimator import load_estimator
    from gyges._lab.posterior.training import judge, run_trials

    loaded, info = load_estimator(Path(estimator))
    folder = made_folder(Path(out or estimator))
    with Progress(quiet=quiet) as progress:
        trials = run_trials(loaded.infer, info, simulations, seed, report=_to(progress))
    check = judge(trials, info, seed)
    publish(check, folder)
    return check


def infer_posterior(estimator: Folder, run: Folder, *, features: Sequence[str] = ()) -> Result:
    """Add the posterior to a run's result and report, or say there why it is withheld.

    Args:
        estimator: The folder that `train_posterior` wrote.
        run: A run folder. Later analyses keep the posterior until the run's data change.
        features: The features to use. By default, all of the run's.

    Raises:
        InputError: The estimator was trained for another design.
    """
    folder = Path(run)
    _require_libraries()
    with reopen_run(folder):
        from gyges._lab.posterior.estimator import load_estimator
        from gyges._lab.posterior.runs import posteriors_of

        loaded, info = load_estimator(Path(estimator))
        models = {}
        with RunReader(folder) as reader:
            reader.refuse_moments("the posterior")
            chosen = _fitting(reader.plan, features, info.design, folder)
            for model in reader.models:
                found = posteriors_of(loaded, info.digest, reader, model, chosen)
                models[model] = ModelPosterior(
                    data=data_digest(reader, model, found), features=found
                )
        store_posteriors(RunPosteriors(models=models), folder)
        result = analyze_run(folder)
        publish(result, folder, runs=[folder])
    return result


def _require_libraries() -> None:
    require_extra("posterior", "torch", "sbi", "safetensors")


def _check_numbers(simulations: int, seed: int) -> None:
    if simulations < _FEWEST_SIMULATIONS:
        raise InputError(f"--simulations is {simulations}. Give at least {_FEWEST_SIMULATIONS}.")
    if seed < 0:
        raise InputError(f"--seed is {seed}. It cannot be negative.")


def _plan_of(experiment: Experiment) -> Plan:
    if isinstance(experiment, str | os.PathLike) and is_run_folder(Path(experiment)):
        with RunReader(Path(experiment)) as run:
            run.refuse_moments("the posterior")
            return run.plan
    return load_plan(experiment, default_pack="forced-choice")


def _fitting(
    plan: Plan, names: Sequence[str], trained: TrainedDesign, folder: Path
) -> list[FeatureInfo]:
    """The run's chosen features, if with them it has the design that the estimator knows."""
    features = chosen_features(plan, names)
    if found := differences(trained, design_of(plan, features)):
        raise InputError(
            f"{folder} does not have the estimator's design: {'; '.join(found)}. "
            f"`gyges posterior train {folder} --out FOLDER` trains one for it."
        )
    return features


def _audited(
    folder: Path, names: Sequence[str], design: TrainedDesign
) -> list[tuple[str, tuple["Audits", "Truths"]]]:
    from gyges._lab.posterior.runs import WithheldError, known_truth, observe

    found = []
    with RunReader(folder) as run:
        run.refuse_moments("the posterior")
        features = _fitting(run.plan, names, design, folder)
        if run.plan.cue != "evaluation":
            raise InputError(f"{folder}: an organism's truth is known for evaluation cues only.")
        for model in run.models:
            truth = known_truth(model, [each.name for each in features], run.served_models(model))
            try:
                found.append((model, (observe(run, model, features, design).audit, truth)))
            except WithheldError as reason:
                raise InputError(f"{folder}: {model} cannot be learned from. {reason}") from None
    return found


def _to(progress: Progress) -> Callable[[str, float], None]:
    return lambda stage, done: progress.update("posterior", done, f"{stage}, {done:.0%}")
