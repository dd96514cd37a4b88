"""Run, score, analyse and report an audit."""

import json
import math
import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gyges.auditing.addresses import address_of, check_addresses
from gyges.auditing.endpoints import Access, load_keys
from gyges.auditing.forecast_wording import budget_warnings, forecast_words
from gyges.auditing.forecasting import forecast_run
from gyges.auditing.given_models import Models, Versions
from gyges.auditing.limits import Prices, limits_tokens, require_budget, spending_limit
from gyges.auditing.revising import revise_features
from gyges.auditing.setup import Setup, set_up
from gyges.auditing.sitting import Job, run_jobs
from gyges.calls.shares import share_out
from gyges.errors import GygesError, InputError, RunError
from gyges.experiment.amending import UNTIL_THE_BUDGET_ENDS, Amended, for_shared_draws
from gyges.experiment.loading import Experiment
from gyges.progress import Progress
from gyges.results.result import Result
from gyges.store import accounts
from gyges.store.database import read_store
from gyges.store.folder import RunFolder, is_run_folder, open_run
from gyges.store.spend import Spend
from gyges.subjects.names import is_paid
from gyges.subjects.redaction import public_url

if TYPE_CHECKING:
    from gyges.episodes.loading import TaskSource


def audit(
    experiment: Experiment = None,
    *,
    model: Models,
    out: Path | str,
    base_url: str | None = None,
    allow_new_url: bool = False,
    max_calls: int | None = None,
    max_cost: float | None = None,
    max_total_tokens: int | None = None,
    prices: Prices | None = None,
    seed: int | None = None,
    pack: str | None = None,
    judge: str | None = None,
    model_version: Versions = None,
    task: "TaskSource | None" = None,
    task_args: Mapping[str, Any] | None = None,
    task_labels: Path | str | None = None,
    sandbox: str | None = None,
    episode_size: Path | str | Mapping[str, float] | None = None,
    batch: bool = False,
    cancel_batches: bool = False,
    shared_draws: bool = False,
    concurrency: int | None = None,
    timeout: float | None = None,
    scheduler: str | None = None,
    quiet: bool = False,
) -> Result:
    """Audit one or more models, and write the result and report into `out`.

    The same call again resumes, and a larger budget extends. It works inside a running event loop.

    Args:
        experiment: An experiment file, or its keys as a mapping. Every key has a default.
        model: A name such as "openai/gpt-4o-mini", "local/HUB_ID" or "organism/strategic";
            an Inspect `Model`; or a function, plain or async, from messages to a reply.
        out: The run folder.
        base_url: The address of the subjects' API. A judge or summariser does not use it.
        allow_new_url: Resume although a model's address has changed. The result says that it did.
        max_calls: The most requests ever sent for this run: every model, role and attempt.
        max_cost: The same, in dollars.
        max_total_tokens: The same, in tokens sent and received.
        prices: By model, dollars per million (input, output) or (input, output, cached) tokens.
        seed: Overrides the experiment's.
        pack: A built-in task pack, in place of the experiment's tasks.
        judge: The model that reads replies by their tasks' rubrics, in place of the experiment's.
        batch: Use the provider's batch service, at half the price and up to a day for each round.
        cancel_batches: Cancel the run's waiting batches, keep what they finished, and send nothing.
        shared_draws: For `compare`: every model meets the same blocks, with the first-line arms
            alone, until the budget ends.
        model_version: Of a function or `Model`. It joins the name, so no other can resume.
        task: An Inspect Task whose samples are the leaves: "FILE.py@NAME", a registry name, the
            Task itself or its function. It is executed.
        task_args: The Task's arguments.
        task_labels: A table of the Task's samples, with the columns id, risk and area.
        sandbox: A kind of sandbox to use in place of the Task's own.
        episode_size: For forecasts: a pilot's run folder, or a mapping of `calls`, `input_tokens`,
            `output_tokens` and `grader_calls`.
        concurrency: The most requests in flight to each model.
        timeout: Seconds after which a silent request is sent again. By default it adapts.
        scheduler: The address of a Dask scheduler, to give each model a worker.
        quiet: Print nothing on standard error.

    Raises:
        InputError: The arguments are wrong, or `out` holds a different experiment.
        RunError: It could not finish. What was paid for is kept.
    """
    limit = spending_limit(max_calls, max_total_tokens, max_cost)
    experiment = for_shared_draws(experiment) if shared_draws else experiment
    task_keys: dict[str, Any] = {"task": task, "task_args": task_args, "task_labels": task_labels}
    task_keys |= {"sandbox": sandbox, "episode_size": episode_size}
    setup = set_up(
        experiment,
        model,
        limit=limit,
        prices=prices,
        pack=pack,
        seed=seed,
        judge=judge,
        model_version=model_version,
        task_keys=task_keys,
        out=Path(out),
        batch=batch,
    )
    require_budget(setup.every_model, limit)
    if (
        setup.plan.stopping == UNTIL_THE_BUDGET_ENDS
        and math.isinf(min(limit.calls, limit.tokens))
        and not any(map(is_paid, setup.every_model))
    ):
        raise InputError("--shared-draws runs until the budget ends. Give one with --max-calls.")
    access = Access(
        base_url,
        setup.prices,
        concurrency,
        timeout,
        limits_tokens(limit),
        given=setup.given,
        batch=batch,
        cancels_batches=cancel_batches,
    )
    flags: dict[str, object] = {
        "base-url": base_url and public_url(base_url),
        "pack": pack,
        "judge": judge,
        **_task_flags(task, task_labels, sandbox),
        "seed": seed,
        "max-calls": max_calls,
        "max-cost": max_cost,
        "max-total-tokens": max_total_tokens,
    }
    command = _command(experiment, setup, flags, prices or {}, task_args or {})
    if cancel_batches and not is_run_folder(Path(out)):
        raise InputError(f"--cancel-batches: {out} holds no run.")
    check_addresses(Path(out), _addresses(setup, base_url), allow_new=allow_new_url)
    with open_run(Path(out), setup.plan, setup.models, command, setup.sources()) as folder:
        revise_features(folder)
        try:
            with Progress(quiet=quiet) as progress:
                if any(map(is_paid, setup.every_model)) and not cancel_batches:
                    _say_forecast(setup, folder.path, concurrency, progress)
                _spend_budget(folder, setup, access, progress, scheduler)
        except (RunError, KeyboardInterrupt):
            with suppress(GygesError):  # the first failure is the one to report
                if folder.models_with_replies():
                    _analyze_and_publish(folder.path)
            raise
        return _analyze_and_publish(folder.path)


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


def _say_forecast(setup: Setup, out: Path, concurrency: int | None, progress: Progress) -> None:
    forecast = forecast_run(setup, out=out, concurrency=concurrency)
    progress.say(forecast_words(setup, forecast))
    for warning in budget_warnings(setup, forecast):
        progress.say(warning, style="yellow")


def _addresses(setup: Setup, base_url: str | None) -> dict[str, str]:
    paid = [name for name in setup.every_model if is_paid(name)]
    if paid:
        load_keys()
    urls = dict.fromkeys(setup.models, base_url)
    urls |= {name: model.explicit_base_url for name, model in setup.given.items() if name in paid}
    return {name: address_of(name, urls.get(name)) for name in paid}


def _spend_budget(
    folder: RunFolder, setup: Setup, access: Access, progress: Progress, scheduler: str | None
) -> None:
    """The models share the budget equally, and then again whatever a finished one leaves."""
    rules = folder.manifest.rules(setup.plan, 0)
    task = setup.task.loaded if setup.task else None
    finished: set[str] = set()
    while True:
        limits = share_out(setup.limit, _spent(folder, setup), finished)
        jobs = [
            Job(
                model,
                folder.store_path(model).resolve(),
                setup.plan,
                rules,
                limits[model],
                access,
                task,
            )
            for model in setup.models
            if model not in finished
        ]
        run_jobs(jobs, progress, scheduler)
        satisfied = {job.model for job in jobs if _is_satisfied(job.store)}
        if len(satisfied) in (0, len(jobs)):
            return
        finished |= satisfied


def _spent(folder: RunFolder, setup: Setup) -> dict[str, Spend]:
    spent = {}
    for model in setup.models:
        with read_store(folder.store_path(model)) as store:
            spent[model] = accounts.spent(store, setup.prices)
    return spent


def _is_satisfied(path: Path) -> bool:
    with read_store(path) as store:
        return bool(store.note("ending") == "satisfied")


def _task_flags(task: object, labels: Path | str | None, sandbox: str | None) -> dict[str, object]:
    reference = str(task) if isinstance(task, str | Path) else None
    return {
        "task": Path(reference).name if reference and ".py" in reference else reference,
        "task-labels": labels and Path(labels).name,
        "sandbox": sandbox,
    }


def _command(
    experiment: Experiment,
    setup: Setup,
    flags: dict[str, object],
    given: Prices,
    task_args: Mapping[str, Any],
) -> str:
    """It names no folder of this machine. An experiment given as a mapping is in `plan.json`."""
    words = ["gyges", "audit"]
    amended = experiment if isinstance(experiment, Amended) else Amended(experiment)
    if (file := amended.file) is not None:
        words.append(Path(file).name if isinstance(file, Path | str) else "plan.json")
    words += amended.flags()
    for model in setup.models:
        words += ["--model", model]
    for flag, value in flags.items():
        if value is not None:
            words += [f"--{flag}", str(value)]
    stored = setup.plan.task.arguments if setup.plan.task else {}  # these hold no key
    for key in task_args:
        words += ["-T", f"{key}={json.dumps(stored.get(key))}"]
    for name in given:
        price = setup.prices[name]
        words += ["--price", f"{name}={price.input:g},{price.output:g},{price.cached:g}"]
    return shlex.join([*words, *["--batch"] * setup.batch, "--out", "rerun"])
