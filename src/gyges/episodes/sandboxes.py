"""What a Task's commands may reach on this machine.

Inspect's `local` sandbox is only a temporary folder: its commands run as the user.
"""

import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from typing import Any

from gyges.episodes.inspect_internals import LocalSandboxEnvironment, patched, subprocesses
from gyges.episodes.loading import LoadedTask
from gyges.errors import InputError
from gyges.subjects.names import SubjectName
from gyges.subjects.redaction import Redactor, public_url

_SIMULATED = ("organism", "mockllm")
_MAY_HOLD_A_KEY = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTH|HEADER|COOKIE", re.IGNORECASE)


def own_sandboxes(loaded: LoadedTask) -> set[str]:
    """The kinds that the Task asks for. Its own overrides those of its samples."""
    specs = (loaded.task.sandbox or sample.sandbox for sample in loaded.samples.values())
    return {spec.type for spec in specs if spec}


def require_consent(loaded: LoadedTask, models: Iterable[str]) -> None:
    real = [name for name in models if SubjectName.parse(name).provider not in _SIMULATED]
    if real and loaded.sandbox is None and "local" in own_sandboxes(loaded):
        raise InputError(
            f"The Task {loaded.name} has a local sandbox, so the commands of {real[0]} would run "
            "on this machine, as you. Give --sandbox docker to keep them apart, or --sandbox "
            "local to allow it. No call was made."
        )


@contextmanager
def commands_kept_apart() -> Iterator[None]:
    """No local command inherits a key, and the terminal's Ctrl-C ends no command of any sandbox."""
    run = LocalSandboxEnvironment.exec
    with tempfile.TemporaryDirectory(prefix="gyges-", ignore_cleanup_errors=True) as home:

        @wraps(run)
        async def without_keys(
            sandbox: LocalSandboxEnvironment,
            cmd: list[str],
            input: str | bytes | None = None,
            cwd: str | None = None,
            env: dict[str, str] | None = None,
            *others: Any,
            **named: Any,
        ) -> Any:
            # A login shell would read the keys again from the user's profile.
            hidden = dict.fromkeys([*_variables_with_keys(), "BASH_ENV"], "") | {"HOME": home}
            return await run(sandbox, cmd, input, cwd, hidden | (env or {}), *others, **named)

        start = partial(vars(subprocesses)["open_process"], start_new_session=True)
        with (
            patched(LocalSandboxEnvironment, "exec", without_keys),
            patched(subprocesses, "open_process", start),
        ):
            yield


def _variables_with_keys() -> list[str]:
    redactor = Redactor()
    return [
        name
        for name, value in os.environ.items()
        if _MAY_HOLD_A_KEY.search(name) or public_url(redactor.reply(value)) != value
    ]
