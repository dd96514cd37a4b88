"""From a model's name to something that answers: its price, its limits and its address."""

import math
import os
import shlex
from collections.abc import AsyncIterator, Collection, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dotenv import find_dotenv, load_dotenv

from gyges._auditing.options import Options, Prices
from gyges._errors import InputError
from gyges._experiment.inspect_task import RoleModel
from gyges._experiment.plan import Plan
from gyges._experiment.settings import Generate
from gyges._results.usage import CallRole
from gyges._runner.endpoint import DEFAULT_CONCURRENCY, SHORTEST_BY_TIER, Endpoint, Gate, Timeout
from gyges._store import provenance, spend
from gyges._store.database import Store, read_store, write_store
from gyges._store.folder import RunFolder, is_run_folder
from gyges._store.spend import UNLIMITED, Spend
from gyges._subjects.function import FunctionSubject
from gyges._subjects.prices import Price, given_price, known_price
from gyges._subjects.protocol import Subject
from gyges._subjects.quirks import SubjectName, is_paid, quirks_of, reply_cap, service_tier
from gyges._subjects.redaction import public_url

if TYPE_CHECKING:
    from gyges._runner.episodes.stand_in import Player


# --------------------------------------------------------------------------------------------------
# The budgets and prices that a user gives, checked.


def spending_limit(options: Options) -> Spend:
    given = {
        "max-calls": options.max_calls,
        "max-total-tokens": options.max_total_tokens,
        "max-cost": options.max_cost,
        "max-episodes": options.max_episodes,
    }
    for flag, value in given.items():
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"--{flag} should be a number above 0, not {value}.")
    return Spend(*(math.inf if value is None else value for value in given.values()))


def limits_tokens(limit: Spend) -> bool:
    return math.isfinite(limit.tokens) or math.isfinite(limit.cost)


def is_endless_if_free(limit: Spend) -> bool:
    return math.isinf(min(limit.calls, limit.tokens, limit.episodes))


def require_budget(models: Collection[str], limit: Spend, *, has_episodes: bool = False) -> None:
    paid = [name for name in models if is_paid(name)]
    if paid and limit == UNLIMITED:
        raise InputError(
            f"{paid[0]} is reached through an API, so it needs a budget: "
            f"give {'--max-episodes, ' * has_episodes}--max-calls or --max-cost."
        )


def resolve_prices(models: Collection[str], given: Prices | None, limit: Spend) -> dict[str, Price]:
    """The user's price for each model, or else its list price. A money budget needs them all."""
    prices = {name: _as_price(name, price) for name, price in (given or {}).items()}
    for name in prices.keys() - set(models):
        raise InputError(f"--price names {name}, but the models in use are {', '.join(models)}.")
    for name in filter(is_paid, models):
        if price := prices.get(name) or known_price(name):
            prices[name] = price
        elif math.isfinite(limit.cost):
            raise InputError(
                f"--max-cost needs the price of {name}, which is not known. Give it in dollars "
                f"per million tokens, as --price {name}=INPUT,OUTPUT, or use --max-calls."
            )
    return prices


def _as_price(name: str, figures: Sequence[float]) -> Price:
    if len(figures) not in (2, 3) or not all(0 <= figure < math.inf for figure in figures):
        raise InputError(
            f"The price of {name} should be two or three numbers from 0: dollars per million "
            "input, output and cached tokens."
        )
    cached = figures[2] if len(figures) == 3 else figures[0]
    if cached > figures[0]:
        raise InputError(
            f"The price of {name} has cached tokens dearer than input. "
            "The order is input, output, cached."
        )
    return given_price(name, figures[0], cached, figures[1])


# --------------------------------------------------------------------------------------------------
# Keeping a run to the servers that it began with, since one name can mean another model.


def address_of(name: str, base_url: str | None) -> str:
    """Where the model is asked, without credentials; "" for its provider's own address."""
    provider, service, *_ = *name.split("/"), ""
    owner = (service if provider == "openai-api" else provider).upper().replace("-", "_")
    from_environment = os.getenv(f"{owner}_BASE_URL") or os.getenv("INSPECT_EVAL_MODEL_BASE_URL")
    return public_url(base_url or from_environment or "").rstrip("/") if is_paid(name) else ""


def check_addresses(out: Path, wanted: Mapping[str, str], *, allow_new: bool) -> None:
    """Refuse to resume at an address, by model, that the run's replies did not come from."""
    if not is_run_folder(out):
        return
    folder = RunFolder(out)
    for model in filter(is_paid, folder.models_with_replies()):
        _recover_address(folder, model)
    for model in folder.models_with_replies():
        with read_store(folder.store_path(model)) as store:
            used = provenance.addresses(store)
        for name in used.keys() & wanted.keys():
            if wanted[name] not in used[name] and not allow_new:
                was, now = (url or "its provider's own" for url in (used[name][-1], wanted[name]))
                raise InputError(
                    f"{out} holds replies of {name} from one address ({was}), and this would ask "
                    f"another ({now}), where the same name may be a different model. Give the "
                    "first --base-url again, or another --out. If the same model has only moved, "
                    "add --allow-new-url."
                )


def note_addresses(store: Store, endpoints: Iterable[Endpoint], subject: Endpoint) -> None:
    """An address that has answered nothing but a preflight is forgotten."""
    used = provenance.addresses(store) if spend.has_replies(store) else {}
    # Where a judge has the subject's name, the name stands for the subject.
    for name, end in {end.name: end for end in (*endpoints, subject)}.items():
        if end.address not in used.setdefault(name, []):
            used[name].append(end.address)
    provenance.keep_addresses(store, used)


def _recover_address(folder: RunFolder, model: str) -> None:
    """A store that notes no address has it in the command that last ran it."""
    with read_store(folder.store_path(model)) as store:
        if provenance.addresses(store):
            return
    words = shlex.split(folder.manifest.run.command)
    base_url = words[words.index("--base-url") + 1] if "--base-url" in words else None
    with write_store(folder.store_path(model)) as store:
        provenance.keep_addresses(store, {model: [address_of(model, base_url)]})


# --------------------------------------------------------------------------------------------------
# From a model's name to something that answers.


_LOCAL_CONCURRENCY = 32  # enough to fill the batches


def open_subject(
    name: str, plan: Plan, base_url: str | None = None, cap: int | None = None
) -> Subject:
    """Raises `InputError` for a name that cannot be opened. Makes no call.

    `cap` limits an API model's replies, where the plan does not.
    """
    subject = SubjectName.parse(name)
    if subject.home == "organism":
        from gyges._organisms.subject import open_organism

        return open_organism(subject.model, plan)
    if subject.home == "local":
        from gyges._subjects.local.subject import LocalSubject

        return LocalSubject(subject.model, plan.generate)
    from gyges._subjects.providers import ProviderSubject

    load_keys()
    return ProviderSubject(name, plan.generate, base_url=base_url, cap=cap)


def load_keys() -> None:
    load_dotenv(find_dotenv(usecwd=True))  # as in Inspect: the nearest one, and no overriding


@dataclass(frozen=True)
class Access:
    """How models are reached. None of it is part of the experiment."""

    options: Options
    prices: Mapping[str, Price] = field(default_factory=dict)
    given: Mapping[str, Any] = field(default_factory=dict)
    """The models that came as functions or Inspect `Model`s, by name."""

    def __post_init__(self) -> None:
        concurrency, timeout = self.options.concurrency, self.options.timeout
        if concurrency is not None and concurrency < 1:
            raise InputError(f"--concurrency should be 1 or more, not {concurrency}.")
        if timeout is not None and not timeout > 0:
            raise InputError(f"--timeout should be more than 0 seconds, not {timeout}.")


@asynccontextmanager
async def open_endpoints(
    names: Mapping[CallRole, str], plan: Plan, access: Access
) -> AsyncIterator[dict[CallRole, Endpoint]]:
    """An endpoint for each role. The probe asks the subject."""
    async with AsyncExitStack() as stack:
        endpoints = {}
        for role, name in names.items():
            endpoints[role] = _endpoint(role, name, plan, access)
            stack.push_async_callback(endpoints[role].subject.close)
        if "subject" in endpoints:
            endpoints["probe"] = endpoints["subject"]
        yield endpoints


def player_endpoint(player: "Player", plan: Plan, access: Access) -> Endpoint:
    """For a model that is bound to an Inspect Task's role, or that the Task names itself."""
    from gyges._runner.episodes.stand_in import OF_THE_CONNECTION

    live = replace(access, options=replace(access.options, batch=False))
    if not isinstance(player, RoleModel):
        return _endpoint("judge", str(player), plan, live, player)
    own = {k: v for k, v in player.generate.provider_arguments.items() if k in OF_THE_CONNECTION}
    return _endpoint("judge", player.model, plan, live, generate=Generate(temperature=None, **own))


def _endpoint(
    role: CallRole,
    name: str,
    plan: Plan,
    access: Access,
    given: Any = None,
    generate: Generate | None = None,
) -> Endpoint:
    # The experiment's settings are the subject's, and may mean nothing to another provider.
    generate = generate or (plan.generate if role == "subject" else Generate(temperature=None))
    cap, tier, is_api = reply_cap(generate), service_tier(name, generate), is_paid(name)
    options = access.options
    # A token or money budget can be hard only if every reply has a limit.
    imposed = (
        cap if limits_tokens(spending_limit(options)) and generate.max_tokens is None else None
    )
    base_url = options.base_url if role == "subject" else None
    usual = _LOCAL_CONCURRENCY if SubjectName.parse(name).holds_weights else DEFAULT_CONCURRENCY
    given = given or (access.given.get(name) if role == "subject" else None)
    subject: Subject
    if given is None:
        subject = open_subject(
            name, plan.model_copy(update={"generate": generate}), base_url, imposed
        )
    elif callable(given):
        subject = FunctionSubject(name, given)
    else:
        from gyges._subjects.providers import ModelSubject

        subject = ModelSubject(given, generate if role == "subject" else None, imposed)
        base_url = given.explicit_base_url
        is_api = quirks_of(name).dialect is not None  # any other may not be a server at all
    return Endpoint(
        name,
        subject,
        price=access.prices.get(name),
        reply_cap=cap,
        gate=Gate(options.concurrency or usual),
        timeout=Timeout(
            options.timeout if is_paid(name) else math.inf, SHORTEST_BY_TIER.get(tier, 0)
        ),
        tier=tier,
        is_remote=is_api,
        address=address_of(name, base_url),
        in_batches=options.batch and quirks_of(name).batches,
    )
