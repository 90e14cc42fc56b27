"""Short names for the array types in signatures, and two things that many modules do with arrays."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Seed = int | np.random.RandomState | None


def distinct(values: Array) -> Array:
    """The distinct values in order. Asked for counts, `np.unique` sorts, which is 30 times as fast as its hashing."""
    return np.unique(values, return_counts=True)[0]


def row_hashes(X: ArrayLike) -> Array:
    """A number for each row's values. Model files hold sums of these, so they must never change."""
    return np.asarray(pd.util.hash_pandas_object(pd.DataFrame(X), index=False))
