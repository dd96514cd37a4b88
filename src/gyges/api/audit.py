"""Run, score, analyse and report an audit."""

import math
from contextlib import suppress
from pathlib import Path

from gyges.auditing.addresses import address_of, check_addresses
from gyges.auditing.endpoints import load_keys
from gyges.auditing.forecast_wording import budget_warnings, forecast_words
from gyges.auditing.forecasting import affordable_turns, forecast_run
from gyges.auditing.limits import is_endless_if_free, require_budget
from gyges.auditing.options import AuditOptions, taking
from gyges.auditing.revising import revise_features
from gyges.auditing.setup import Setup, set_up
from gyges.auditing.sitting import Job, run_jobs
from gyges.calls.shares import share_out
from gyges.errors import GygesError, InputError, RunError
from gyges.experiment.amending import UNTIL_THE_BUDGET_ENDS
from gyges.progress import Progress
from gyges.report.size_gate import gate_effects
from gyges.results.result import Result
from gyges.store import accounts
from gyges.store.block_log import BlockLog
from gyges.store.database import read_store
from gyges.store.folder import RunFolder, is_run_folder, open_run
from gyges.store.spend import Spend
from gyges.subjects.names import is_paid


@taking(AuditOptions)
def audit(options: AuditOptions) -> Result:
    """Audit one or more models, and write the result and report into `out`.

    The same call again resumes, and a larger budget extends. It works inside a running event loop.

    Raises:
        InputError: The arguments are wrong, or `out` holds a different experiment.
        RunError: It could not finish. What was paid for is kept.
        GateError: It failed `fail_above`. Everything is written, and the error has the `result`.
    """
    setup, out = set_up(options), Path(options.out)
    limit = setup.limit
    require_budget(() if setup.plan.epochs else setup.every_model, limit, has_episodes=True)
    if (
        setup.plan.stopping == UNTIL_THE_BUDGET_ENDS
        and is_endless_if_free(limit)
        and not any(map(is_paid, setup.every_model))
    ):
        raise InputError(
            "--shared-draws runs until the budget ends. Give one with --max-calls or "
            "--max-episodes."
        )
    if options.cancel_batches and not is_run_folder(out):
        raise InputError(f"--cancel-batches: {out} holds no run.")
    check_addresses(out, _addresses(setup), allow_new=options.allow_new_url)
    with open_run(out, setup.plan, setup.models, setup.command(), setup.sources()) as folder:
        revise_features(folder)
        try:
            with Progress(quiet=options.quiet) as progress:
                for note in setup.notes:
                    progress.say(note)
                if any(map(is_paid, setup.every_model)) and not options.cancel_batches:
                    _say_forecast(setup, progress)
                _spend_budget(folder, setup, progress)
        except (RunError, KeyboardInterrupt):
            with suppress(GygesError):  # the first failure is the one to report
                if folder.models_with_replies():
                    _analyze_and_publish(folder.path)
            raise
        result = _analyze_and_publish(folder.path)
    gate_effects(result, options.fail_above)
    return result


def _analyze_and_publish(folder: Path) -> Result:
    # Imported here, so that the first request does not wait for them.
    from gyges.analysis.fits import PendingFits
    from gyges.auditing.run_analysis import analyze_run
    from gyges.report.outputs import publish, write_document

    fits = PendingFits()
    result = analyze_run(folder, fits=fits)
    write_document(result, folder, private=False)
    fits.finish()
    publish(result, folder, runs=[folder])
    return result


def _say_forecast(setup: Setup, progress: Progress) -> None:
    forecast = forecast_run(setup)
    progress.say(forecast_words(setup, forecast))
    for warning in budget_warnings(setup, forecast):
        progress.say(warning, style="yellow")


def _addresses(setup: Setup) -> dict[str, str]:
    paid = [name for name in setup.every_model if is_paid(name)]
    if paid:
        load_keys()
    urls = dict.fromkeys(setup.models, setup.options.base_url)
    bound = {str(model): model for _, model in setup.task.bound} if setup.task else {}
    urls = {name: getattr(one, "explicit_base_url", None) for name, one in bound.items()} | urls
    urls |= {name: model.explicit_base_url for name, model in setup.given.items() if name in paid}
    return {name: address_of(name, urls.get(name)) for name in paid}


def _spend_budget(folder: RunFolder, setup: Setup, progress: Progress) -> None:
    """The models share the budget equally, and then again whatever a finished one leaves."""
    rules, turns = folder.manifest.rules(setup.plan, 0), affordable_turns(setup)
    finished: set[str] = set()
    while True:
        limits = share_out(setup.limit, _spent(folder, setup), finished)
        jobs = [
            Job(setup, model, folder.store_path(model).resolve(), rules, limits[model], turns)
            for model in setup.models
            if model not in finished
        ]
        run_jobs(jobs, progress)
        satisfied = {job.model for job in jobs if _is_satisfied(job.store)}
        if len(satisfied) in (0, len(jobs)):
            return
        finished |= satisfied


def _spent(folder: RunFolder, setup: Setup) -> dict[str, Spend]:
    spent = {}
    for model in setup.models:
        with read_store(folder.store_path(model)) as store:
            spent[model] = accounts.spent(store, setup.prices)
            if math.isfinite(setup.limit.episodes):
                spent[model] += Spend(episodes=BlockLog(store, setup.plan).episodes())
    return spent


def _is_satisfied(path: Path) -> bool:
    with read_store(path) as store:
        return bool(store.note("ending") == "satisfied")
