"""The command that ran an audit, and commands made from it."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import NamedTuple

ANY_FOLDER = "RUN"
BUDGETS = ("--max-calls", "--max-cost", "--max-total-tokens", "--max-episodes")


class NextStep(NamedTuple):
    why: str
    command: str


@dataclass(frozen=True, slots=True)
class AuditLine:
    command: str
    experiment: str | None
    flags: tuple[tuple[str, str | None], ...]
    """Each with its value, if it takes one."""

    @classmethod
    def read(cls, stored: str, run: str, files: Iterable[str] = ()) -> "AuditLine":
        """A stored line names no folder, so `run` and the user's own `files` put them back."""
        paths = {"plan.json": str(PurePath(run, "plan.json"))}
        paths |= {PurePath(file).name: file for file in files}
        words = [paths.get(word, word) for word in shlex.split(stored)[2:]]
        experiment = words.pop(0) if words and not words[0].startswith("-") else None
        flags: list[tuple[str, str | None]] = []
        for word in words:
            if word.startswith("-"):
                flags.append((word, None))
            else:
                flags[-1] = flags[-1][0], word
        return cls("audit", experiment, tuple(flags)).having("--out", run)

    def value(self, flag: str) -> str | None:
        return dict(self.flags).get(flag)

    def has(self, flag: str) -> bool:
        return flag in dict(self.flags)

    def having(self, flag: str, *values: object) -> "AuditLine":
        """With these values in place of the flag's own. With none, the flag is left out.

        A flag that takes no value is given as None.
        """
        names = [name for name, _ in self.flags]
        place = names.index(flag) if flag in names else len(names) - ("--out" in names)
        others = [each for each in self.flags if each[0] != flag]
        others[place:place] = [(flag, None if value is None else str(value)) for value in values]
        return replace(self, flags=tuple(others))

    def setting(self, key: str, value: object) -> "AuditLine":
        sets = (given for flag, given in self.flags if flag == "--set" and given)
        others = [given for given in sets if not given.startswith(f"{key}=")]
        return self.having("--set", *others, f"{key}={value}")

    def as_command(self, command: str, flags: Sequence[str]) -> "AuditLine":
        """Another command on the same experiment, with those of the flags that it takes."""
        return replace(self, command=command, flags=tuple(f for f in self.flags if f[0] in flags))

    def __str__(self) -> str:
        words = ["gyges", self.command, self.experiment, *(w for flag in self.flags for w in flag)]
        return shlex.join(filter(None, words))
