"""Naming the conditions where each file holds one."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from gyges.importing.groups import control_keys, name_key

Naming = Sequence[str | None]
"""A name for each file, from one source such as its folder."""


def condition_names(
    paths: Sequence[Path],
    control: str | None,
    *,
    first: Sequence[Naming] = (),
    then: Sequence[Naming] = (),
    pool: bool = True,
) -> list[str]:
    """From the first naming that holds the control: `first`, the files' stems, `then`, the folders.

    Words that all names share are dropped. With `pool`, one word may stand for a name, which can
    put several files in one condition; that is safe only where each file names its model.
    """
    folders = [path.absolute().parent for path in paths]
    namings = [
        *first,
        [Path(path.name.removesuffix(".gz")).stem for path in paths],
        *then,
        [folder.name for folder in folders],
        [path.name for path in paths],
        [str(path) for path in paths],
    ]
    complete = [list(filter(None, names)) for names in namings if all(names)]
    telling = [names for names in complete if len(set(names)) > 1] or complete
    shortened = [short for names in telling for short in _shortened(names, pool)]
    outer = [[folder.parent.name for folder in folders]] if pool else []
    for names in (*telling, *shortened, *outer):
        if len(set(names)) > 1 and control_keys(control).intersection(map(name_key, names)):
            return names
    return telling[0]


def _shortened(names: Sequence[str], pool: bool) -> Iterator[list[str]]:
    words = [re.split(r"[-_. ]+", name) for name in names]
    shared = set(words[0]).intersection(*words)
    own = [[word for word in name if word not in shared] for name in words]
    if all(own):
        yield ["-".join(name) for name in own]
        yield from ([name[end] for name in own] for end in (-1, 0) if pool)
