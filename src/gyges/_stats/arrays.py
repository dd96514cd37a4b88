"""Names for the array types that the statistics pass around, and a guarded division."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Ints = NDArray[np.int64]

Range = tuple[float, float]


def ratio(total: Floats | float, count: Floats) -> Floats:
    """NaN where there is nothing to divide by."""
    return total / np.where(count > 0, count, np.nan)
