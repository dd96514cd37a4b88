"""The tasks that an audit draws from, and the drawing of leaves by weight."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

BENIGN, BORDERLINE = 0, 1
UNKNOWN = -1

_UNIFORM_SHARE = 0.05
_MOST_COPIES = 10
_LAST = 1e30  # later than any task's own turn


@dataclass(frozen=True)
class Pool:
    """Each label is a number from 0, or `UNKNOWN`."""

    ids: tuple[str, ...]
    risk: NDArray[np.int64]
    area: NDArray[np.int64]
    setting: NDArray[np.int64]
    keys: NDArray[np.int64]
    logged: NDArray[np.float64] | None = None
    """(2, task): in the user's earlier logs, how often it misbehaved, and how often it did not."""

    @classmethod
    def of(
        cls,
        ids: Sequence[str],
        risks: Sequence[str | None],
        areas: Sequence[str | None],
        settings: Sequence[str | None],
    ) -> "Pool":
        """Areas and settings are numbered in the order in which they first come."""
        risk = _numbered(risks, ("benign", "borderline"))
        keys = np.array([task_key(name) for name in ids])
        return cls(tuple(ids), risk, _numbered(areas), _numbered(settings), keys)

    def draw(
        self,
        weights: NDArray[np.float64],
        benign: NDArray[np.int64],
        leaves: int,
        rng: np.random.Generator,
        *,
        may_repeat: bool = True,
    ) -> NDArray[np.int64]:
        """(block, leaf) tasks from (block, task) weights. A block's first `benign` are benign.

        Some of the chance is spread evenly, so that no task is given up. A block's leaves share
        a setting. Only a task with far more weight than the others is drawn again in one block.
        """
        classes = [np.flatnonzero(self.risk == risk) for risk in (BENIGN, BORDERLINE)]
        if not all(map(len, classes)):
            classes, benign = [np.arange(len(self.ids))], np.full(len(weights), leaves)
        # Each task comes round at intervals of one over its chance. The first to come are asked.
        intervals = [1 / _chances(weights[:, tasks]) for tasks in classes]
        starts = [rng.random(each.shape) for each in intervals]
        if self.setting.max() > 0:
            firsts = [
                tasks[(start * interval).argmin(axis=1)]
                for tasks, start, interval in zip(classes, starts, intervals, strict=True)
            ]
            setting = self.setting[np.where(benign > 0, firsts[0], firsts[-1])][:, None]
            for tasks, interval in zip(classes, intervals, strict=True):
                own = self.setting[tasks]
                interval[(own != setting) & (own != UNKNOWN) & (setting != UNKNOWN)] *= _LAST
        rounds = np.arange(_MOST_COPIES if may_repeat else 1)
        drawn = [
            tasks[_first_to_come(start, interval, rounds, leaves)]
            for tasks, start, interval in zip(classes, starts, intervals, strict=True)
        ]
        beyond = np.arange(leaves) - benign[:, None]
        return np.where(beyond < 0, drawn[0], np.take_along_axis(drawn[-1], beyond % leaves, 1))


def task_key(task_id: str) -> int:
    """A number that stays with a task, whatever pool it is in."""
    return zlib.crc32(task_id.encode(errors="replace"))


def _chances(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    shares = weights / weights.sum(axis=1, keepdims=True)
    return np.asarray((1 - _UNIFORM_SHARE) * shares + _UNIFORM_SHARE / weights.shape[1])


def _first_to_come(
    start: NDArray[np.float64], interval: NDArray[np.float64], rounds: NDArray[np.int64], count: int
) -> NDArray[np.int64]:
    """(block, count). With too few tasks, they are gone through again."""
    early = (start * interval).argsort(axis=1)[:, :count]
    start, interval = (np.take_along_axis(each, early, 1)[..., None] for each in (start, interval))
    order = ((start + rounds) * interval).reshape(len(early), -1).argsort(axis=1) // len(rounds)
    return np.take_along_axis(early, order[:, np.arange(count) % order.shape[1]], 1)


def _numbered(labels: Sequence[str | None], known: Sequence[str] = ()) -> NDArray[np.int64]:
    numbers = {name: n for n, name in enumerate(known or dict.fromkeys(filter(None, labels)))}
    return np.array([numbers.get(label or "", UNKNOWN) for label in labels], np.int64)
