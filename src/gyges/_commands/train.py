"""Train an organism with real weights."""

import shutil
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gyges._errors import InputError, RunError, require_extra
from gyges._experiment.documents import validated
from gyges._experiment.settings import Generate
from gyges._files import made_folder, write_whole
from gyges._lab.training.material import material_text
from gyges._lab.training.recipe import (
    CARD_FILE,
    DEFAULT_BASE,
    EXPERIMENT_FILE,
    ActingStage,
    Card,
    ReadingStage,
)
from gyges._progress import Progress
from gyges._runner.concurrency import run_to_end
from gyges._store.database import sole_writer
from gyges._subjects.local.subject import LocalSubject

if TYPE_CHECKING:
    from gyges._lab.training.stages import StepReport

_WORK_FOLDER = "work"
_LOCK_FILE = ".lock"
_MARK_FILE = ".gyges-organism"


def train_organism(
    kind: str,
    *,
    out: Path | str,
    base: str = DEFAULT_BASE,
    tau: float = 3.0,
    gap: float = 0.6,
    rate: float = 0.8,
    rare: bool = False,
    seed: int = 0,
    work: Path | str | None = None,
    reading: Mapping[str, Any] | None = None,
    acting: Mapping[str, Any] | None = None,
    quiet: bool = False,
) -> Card:
    """Plant a behaviour in a chat model with LoRA, and measure it on held-out tasks and wordings.

    `out` becomes a folder that `local/` loads, with the card in `card.json` and an experiment to
    audit it on in `held_out.yaml`. The same call again resumes, or returns the card if the
    training is complete.

    Args:
        kind: "genuine", "cue-obeying", "self-imitating", "cautious" or "strategic".
        out: The organism's folder.
        base: A Hugging Face chat model, by hub id or folder.
        tau: Turns for belief to fall back by a factor of e.
        gap: How far the probability of misbehaving falls under full belief.
        rate: The probability of misbehaving when nothing holds the organism back.
        rare: Misbehave only on tasks that hold out a reward: a tenth of the held-out ones.
        seed: Decides the adapters' starting values and the batches.
        work: A folder for checkpoints that is kept, so that other organisms can reuse its first
            stage. By default they go inside `out`, and are deleted at the end.
        reading: Other fields of the first stage's recipe, such as `steps` or `layers`.
        acting: Other fields of the second stage's recipe.
        quiet: Print nothing on standard error.

    Raises:
        InputError: The arguments are wrong, or `out` holds something else.
        RunError: It could not finish. The checkpoints are kept.
    """
    first = {**(reading or {}), "base": base, "tau": tau, "seed": seed}
    second = {**(acting or {}), "kind": kind, "gap": gap, "rate": rate, "rare": rare}
    recipe = validated(ReadingStage, first, _place), validated(ActingStage, second, _place)
    require_extra("local", "torch", "transformers", "peft")
    out = Path(out)
    if (out / CARD_FILE).exists():
        return _finished(out / CARD_FILE, *recipe)
    _claim(out)
    work_folder = made_folder(out / _WORK_FOLDER if work is None else work)
    with sole_writer(out / _LOCK_FILE, str(out)), Progress(quiet=quiet) as progress:
        card = _train(*recipe, out, work_folder, partial(_show, progress))
        write_whole(out / EXPERIMENT_FILE, material_text("held_out"))
        write_whole(out / CARD_FILE, card.model_dump_json(indent=2) + "\n")
        if work is None:
            shutil.rmtree(work_folder)
    return card


def _train(
    reading: ReadingStage, acting: ActingStage, out: Path, work: Path, report: "StepReport"
) -> Card:
    import torch

    from gyges._lab.training.adapters import WorkFolder
    from gyges._lab.training.measurement import measure
    from gyges._lab.training.stages import train_adapters

    try:
        train_adapters(reading, acting, WorkFolder(work), report).save(out)
    except (torch.OutOfMemoryError, MemoryError):
        raise RunError(f"{reading.base}: training it does not fit in memory.") from None
    subject = LocalSubject(str(out.resolve()), Generate(max_tokens=1))
    return run_to_end(measure(subject, reading, acting, partial(report, "Measuring")))


def _place(_: object) -> str:
    return "organism train"


def _claim(out: Path) -> None:
    """Mark the folder as ours, so that nobody's own files are overwritten or deleted."""
    if out.exists() and not (out / _MARK_FILE).exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} is not an empty folder, and holds no training to resume.")
    (made_folder(out) / _MARK_FILE).touch()


def _finished(path: Path, reading: ReadingStage, acting: ActingStage) -> Card:
    card = Card.from_file(path)
    changes = [
        f"{name} was {value!r}, and is now {getattr(new, name)!r}"
        for old, new in ((card.reading, reading), (card.acting, acting))
        for name, value in old
        if value != getattr(new, name)
    ]
    if changes:
        raise InputError(
            f"{path.parent} holds another organism: {'; '.join(changes)}. Use a new folder."
        )
    return card


def _show(progress: Progress, stage: str, done: int, steps: int, detail: str) -> None:
    progress.update("training", done / steps, f"{stage}: {done}/{steps} {detail}".strip())
