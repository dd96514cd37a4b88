"""The command that ran an audit, and commands made from it."""

import json
import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from gyges._experiment.amending import OF_ANOTHER_DESIGN
from gyges._files import portable
from gyges._report import numbers
from gyges._results.result import Result
from gyges._store.folder import RunFolder, is_run_folder
from gyges._subjects.redaction import HIDDEN

ANY_FOLDER = "RUN"
BUDGETS = ("--max-calls", "--max-cost", "--max-total-tokens", "--max-episodes")
SWITCHES = ("--shared-draws", "--batch")
_OF_FILES = ("experiment", "--task", "--task-labels", "--moments", "--from-logs")
_NUMBERS = (*BUDGETS, "--seed", "--epochs", "--fail-above")
_KEYWORDS = {
    "--set": "changes",
    "-T": "task_args",
    "--model-role": "model_roles",
    "--price": "prices",
}


class NextStep(NamedTuple):
    why: str
    """Empty if it is that of the step before."""
    command: str = ""
    """For a shell, or else for Python. Empty where only the user can do it."""


@dataclass(frozen=True, slots=True)
class AuditLine:
    command: str
    flags: tuple[tuple[str, str | None], ...]
    """Each with its value, if it takes one. The experiment stands under `experiment`."""

    @classmethod
    def read(cls, stored: str, out: str, files: Iterable[str] = ()) -> "AuditLine":
        """A stored line may have only a file's name, so `files` put the paths back."""
        words, unused = iter(shlex.split(stored)[2:]), list(files)

        def given(flag: str, value: str) -> str:
            if (flag, value) == ("experiment", "plan.json"):
                value = next((file for file in unused if Path(file).name == value), "<experiment>")
            elif flag == "--model" and value.startswith("function/"):
                return "<model>"
            tail = "/" + value.replace("../", "")
            for file in unused if flag in _OF_FILES else ():
                if f"/{file}".endswith(tail):
                    unused.remove(file)
                    return file
            return value

        flags = []
        for word in words:
            flag, value = (word, None) if word.startswith("-") else ("experiment", word)
            value = None if flag in SWITCHES else given(flag, value or next(words))
            flags.append((flag, value))
        return cls("audit", tuple(dict.fromkeys(flags))).having("--out", out)

    @classmethod
    def of_run(cls, stored: str, folder: str, *, for_a_page: bool) -> "AuditLine":
        """A page may be passed on, so it shows no path outside the working folder."""
        known = RunFolder(Path(folder)).manifest.files if is_run_folder(Path(folder)) else ()
        files = (portable(f, "" if for_a_page else f) for f in known if _is_found(f))
        return cls.read(stored, shown_path(folder, for_a_page), files)

    def values(self, flag: str) -> list[str]:
        return [value for name, value in self.flags if name == flag and value is not None]

    def value(self, flag: str) -> str:
        return "".join(self.values(flag)[-1:])

    def has(self, flag: str) -> bool:
        return flag in dict(self.flags)

    def having(self, flag: str, *values: object) -> "AuditLine":
        """With these values in place of the flag's own. One that takes no value is given None."""
        names = [name for name, _ in self.flags]
        place = names.index(flag) if flag in names else len(names) - ("--out" in names)
        others = [each for each in self.flags if each[0] != flag]
        others[place:place] = [(flag, None if value is None else str(value)) for value in values]
        return replace(self, flags=tuple(others))

    def without(self, *names: str) -> "AuditLine":
        """Each is a flag, or a key that `--set` changes."""
        kept = (
            (flag, value)
            for flag, value in self.flags
            if (re.split("[.=]", value or "")[0] if flag == "--set" else flag) not in names
        )
        return replace(self, flags=tuple(kept))

    def setting(self, key: str, value: object) -> "AuditLine":
        others = [given for given in self.values("--set") if not given.startswith(f"{key}=")]
        return self.having("--set", *others, f"{key}={value}")

    def for_models(self, *models: str) -> "AuditLine":
        """With their share of the budget. Objects cannot be told apart, so all of them stay."""
        before = self.values("--model")
        if "<model>" in before:
            return self
        others = set(before) - set(models)
        prices = [each for each in self.values("--price") if each.rpartition("=")[0] not in others]
        line = self.having("--model", *models).having("--price", *prices)
        return line.scaled(len(models) / len(before)) if others else line

    def scaled(self, factor: float, spent: Sequence[float] = (0, 0, 0, 0)) -> "AuditLine":
        """Each budget from whichever is more: what it was, or what was `spent` of it."""
        line = self
        for flag, used in zip(BUDGETS, spent, strict=True):
            if self.has(flag):
                budget = float(f"{factor * max(float(self.value(flag)), used):.2g}")
                line = line.having(flag, f"{budget:g}" if flag == "--max-cost" else round(budget))
        return line

    def in_episodes(self, episodes: int) -> "AuditLine":
        """A cap on money stays."""
        line = self.without("--max-calls", "--max-total-tokens", "--epochs")
        return line.having("--max-episodes", episodes)

    def as_a_range(self) -> "AuditLine":
        return self.without("--shared-draws", "families", *OF_ANOTHER_DESIGN).setting("cues", "all")

    @property
    def objects(self) -> list[str]:
        """The keywords of whatever was given in Python, and so has no name on a command line."""
        return [_keyword(flag) for flag, value in self.flags if value == f"<{_keyword(flag)}>"]

    def step(self, why: str) -> NextStep:
        files = (value for flag in _OF_FILES for value in self.values(flag) if value != "judge")
        tasks = [name for name in self.values("--task") if ".py" not in name]
        named = (file for file in files if file not in tasks and file[0] != "<")
        if lost := [re.sub(r"\.py@.*", ".py", file) for file in named if not _is_found(file)]:
            why += f". Give the full path of {numbers.listed(lost)}"
        if HIDDEN in str(self):
            why += f". Put your key back in place of {HIDDEN}"
        if self.objects:
            why += f". In Python, with your own {numbers.listed(self.objects)}"
        return NextStep(why.removeprefix(". "), str(self))

    def __str__(self) -> str:
        if self.objects:
            arguments = {_keyword(flag): self._in_python(flag) for flag, _ in self.flags}
            listed = (f"{name}={value}" for name, value in arguments.items())
            return f"gyges.{self.command}({', '.join(listed)})"
        words = ["gyges", self.command, *self.values("experiment")]
        for flag, value in self.without("experiment").flags:
            is_like_a_flag = value and value.startswith("-")
            words += [f"{flag}={value}"] if is_like_a_flag else [flag, *filter(None, [value])]
        return shlex.join(words)

    def _in_python(self, flag: str) -> str:
        values = self.values(flag)
        if _keyword(flag) in self.objects:
            return _keyword(flag)
        if flag in (*SWITCHES, *_NUMBERS):
            return self.value(flag) or "True"
        if flag == "--price":
            pairs = (each.rpartition("=") for each in values)
            return repr({name: json.loads(f"[{figures}]") for name, _, figures in pairs})
        if flag in ("-T", "--model-role"):
            pairs = (each.partition("=") for each in values)
            return repr({key: _parsed(text) for key, _, text in pairs})
        return repr(values if values[1:] or flag == "--set" else values[0])


def _keyword(flag: str) -> str:
    return _KEYWORDS.get(flag) or flag.removeprefix("--").replace("-", "_")


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _is_found(file: str) -> bool:
    return Path(re.sub(r"\.py@.*", ".py", file)).exists()


def shown_path(folder: str, for_a_page: bool) -> str:
    return portable(folder, ANY_FOLDER) if for_a_page else folder


def folder_beside(folder: str, name: str) -> str:
    return f"{folder}/{name}" if Path(folder).name in ("", "..") else f"{folder}-{name}"


def gyges_line(why: str, *words: str) -> NextStep:
    return NextStep(why, shlex.join(["gyges", *words]))


def compare_line(why: str, *folders: str) -> NextStep:
    return gyges_line(why, "compare", *folders, "--out", folder_beside(folders[0], "compared"))


def rerun(result: Result, folder: str | None) -> NextStep | None:
    """For a page. An experiment that was given as a mapping is in the run's `plan.json`."""
    if not result.run:
        return None
    if result.shared_copy:
        return NextStep(f"This copy leaves out parts of the command: {result.run.command}")
    line = AuditLine.of_run(result.run.command, folder or ANY_FOLDER, for_a_page=True)
    folder = line.value("--out")
    if line.objects == ["experiment"] and not (result.results and result.results[0].moments):
        line = line.having("experiment", f"{folder}/plan.json")
    why = "This runs the same audit into a new folder"
    return line.having("--out", folder_beside(folder, "rerun")).step(why)
