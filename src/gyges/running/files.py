"""Writing a file so that a kill or a full disk leaves the old one whole."""

import os
from contextlib import suppress
from pathlib import Path

from gyges.errors import RunError


def write_whole(path: Path, text: str) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise RunError(f"{path}: could not be written ({error.strerror}).") from None
