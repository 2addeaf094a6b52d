"""Names for the array types that the tables use."""

import numpy as np
from numpy.typing import NDArray

type Bools = NDArray[np.bool_]
type Floats = NDArray[np.float64]
type Ints = NDArray[np.int32]
type Offsets = NDArray[np.int64]


def offsets_of(groups: Ints, count: int) -> Offsets:
    """Where each of `count` groups begins among the sorted members, and where the last ends."""
    return np.append(0, np.bincount(groups, minlength=count).cumsum())
