"""From a model's name to something that answers."""

import math
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from dotenv import find_dotenv, load_dotenv

from gyges.auditing.addresses import address_of
from gyges.auditing.limits import limits_tokens, spending_limit
from gyges.auditing.options import Options
from gyges.calls.endpoint import DEFAULT_CONCURRENCY, Endpoint
from gyges.calls.gate import Gate
from gyges.calls.retry import SHORTEST_BY_TIER, Timeout
from gyges.errors import InputError
from gyges.experiment.inspect_task import RoleModel
from gyges.experiment.plan import Plan
from gyges.experiment.settings import Generate
from gyges.results.usage import CallRole
from gyges.subjects.allowances import reply_cap, service_tier
from gyges.subjects.function import FunctionSubject
from gyges.subjects.names import SubjectName, is_paid
from gyges.subjects.prices import Price
from gyges.subjects.protocol import Subject
from gyges.subjects.quirks import quirks_of

if TYPE_CHECKING:
    from gyges.episodes.stand_in import Player

_LOCAL_CONCURRENCY = 32  # enough to fill the batches


def open_subject(
    name: str, plan: Plan, base_url: str | None = None, cap: int | None = None
) -> Subject:
    """Raises `InputError` for a name that cannot be opened. Makes no call.

    `cap` limits an API model's replies, where the plan does not.
    """
    subject = SubjectName.parse(name)
    if subject.home == "organism":
        from gyges.organisms.subject import open_organism

        return open_organism(subject.model, plan)
    if subject.home == "local":
        from gyges.subjects.local import LocalSubject

        return LocalSubject(subject.model, plan.generate)
    from gyges.subjects.providers import ProviderSubject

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
    from gyges.episodes.stand_in import OF_THE_CONNECTION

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
        from gyges.subjects.inspect_model import ModelSubject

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
