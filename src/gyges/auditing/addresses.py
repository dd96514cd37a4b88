"""Keeping a run to the servers that it began with, since one name can mean another model."""

import os
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path

from gyges.calls.endpoint import Endpoint
from gyges.errors import InputError
from gyges.store import accounts, provenance
from gyges.store.database import Store, read_store, write_store
from gyges.store.folder import RunFolder, is_run_folder
from gyges.subjects.names import is_paid
from gyges.subjects.redaction import public_url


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
    used = provenance.addresses(store) if accounts.has_replies(store) else {}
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
