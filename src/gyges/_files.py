"""Making folders, and writing a file so that a kill or a full disk leaves the old one whole."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gyges._errors import InputError, RunError


def made_folder(path: Path | str) -> Path:
    folder = Path(path)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        kind = RunError if error.errno in (errno.ENOSPC, errno.EDQUOT) else InputError
        raise kind(f"{folder}: cannot be used as a folder ({error.strerror}).") from None
    return folder


def portable(path: Path | str, otherwise: str = "") -> str:
    """From the working folder. A path that would show this machine's layout keeps only its name."""
    given = Path(path).expanduser()
    if given.is_relative_to(Path.cwd()):
        given = given.relative_to(Path.cwd())
    return otherwise or given.name if given.is_absolute() else str(given)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, with the same suffix, which becomes `path` only once it is whole."""
    draft = made_folder(path.parent) / f".{os.getpid()}-{path.name}"
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise RunError(f"{path}: could not be written ({error.strerror or error}).") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def write_whole(path: Path, content: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
