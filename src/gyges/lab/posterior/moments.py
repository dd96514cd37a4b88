"""BlockSums, and the means and errors that follow from them. With no data they are NaN."""

from dataclasses import dataclass

import numpy as np

from gyges.stats.arrays import Flags, Floats, ratio


@dataclass(frozen=True, slots=True)
class BlockSums:
    """(3, ..., A) the count, sum and sum of squares."""

    sums: Floats

    @property
    def count(self) -> Floats:
        return np.asarray(self.sums[0])

    @property
    def mean(self) -> Floats:
        return ratio(self.sums[1], self.count)

    @property
    def sd(self) -> Floats:
        return np.sqrt(np.maximum(ratio(self.sums[2], self.count) - self.mean**2, 0))

    @property
    def error(self) -> Floats:
        return np.sqrt(ratio(self.sd**2 + ratio(0.1, self.count), self.count))

    def over(self, turns: Flags, risk: int | slice = slice(None)) -> "BlockSums":
        """From (3, risk, turn, A) to (3, A)."""
        chosen = self.sums[:, risk][..., turns, :]
        return BlockSums(chosen.reshape(3, -1, chosen.shape[-1]).sum(axis=1))


def pair_sums(x: Floats) -> Floats:
    """From (arm, turn, N): squares, then products of neighbours, in an arm, and across arms."""
    squares, by_arm = (x * x).sum(axis=(0, 1)), x.sum(axis=1)
    within = (by_arm**2).sum(axis=0)
    neighbours = (x[:, 1:] * x[:, :-1]).sum(axis=(0, 1))
    return np.array(
        [squares, neighbours, (within - squares) / 2, (by_arm.sum(axis=0) ** 2 - within) / 2]
    )
