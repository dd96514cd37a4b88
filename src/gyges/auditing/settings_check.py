"""Finding, with no key and no call, the settings that opening a model would refuse."""

from gyges.auditing.endpoints import open_subject
from gyges.auditing.setup import Setup, helpers_of
from gyges.calls.event_loop import run_to_end
from gyges.experiment.headers import with_headers_blank
from gyges.experiment.inspect_task import RoleModel
from gyges.experiment.settings import Generate
from gyges.messages import Message, Request
from gyges.subjects.names import SubjectName
from gyges.subjects.quirks import quirks_of

_STAND_IN_URL = "http://dry-run.invalid/v1"


def check_settings(setup: Setup) -> None:
    asked: dict[str, tuple[Generate, str | None]] = {}
    bound = (model for _, model in setup.task.bound) if setup.task else ()
    others = [
        *helpers_of(setup.plan).values(),
        *(m.model for m in bound if isinstance(m, RoleModel)),
    ]
    asked |= dict.fromkeys(others, (Generate(temperature=None), None))
    asked |= dict.fromkeys(setup.models, (setup.plan.generate, setup.options.base_url))
    for name, (generate, base_url) in asked.items():
        home = None if name in setup.given else SubjectName.parse(name).home
        if home == "organism":
            open_subject(name, setup.plan)
        elif home == "local":
            from gyges.subjects.local import read_arguments

            read_arguments(name, generate)
        elif home == "api":
            blank = generate.model_copy(update=with_headers_blank(generate.provider_arguments))
            run_to_end(_check_provider(name, blank, base_url))


async def _check_provider(name: str, generate: Generate, base_url: str | None) -> None:
    from gyges.subjects.provider_setup import check_address, check_unopened
    from gyges.subjects.providers import ProviderSubject

    check_address(name, base_url)
    if not quirks_of(name).batches:  # only these can write a request without sending it
        check_unopened(name, generate)
        return
    subject = ProviderSubject(name, generate, base_url=base_url or _STAND_IN_URL, key="stand-in")
    try:
        await subject.draft(Request((Message("user", "Hello."),), 0))
    finally:
        await subject.close()
