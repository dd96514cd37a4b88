"""The files that a result is handed over in."""

from pathlib import Path

from gyges.errors import InputError
from gyges.report.pages import result_page
from gyges.results.result import Result
from gyges.running.files import write_whole


def publish(result: Result, out: Path | str) -> None:
    """Write `result.json`, and then `report.html`, into the folder `out`."""
    folder = Path(out)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{folder}: cannot be used as a folder ({error.strerror}).") from None
    write_whole(folder / "result.json", result.model_dump_json(indent=2) + "\n")
    write_whole(folder / "report.html", result_page(result))
