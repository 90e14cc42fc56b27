"""Short names for the array types in signatures, and a few things that many modules do with arrays."""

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


def squared_distances(A: Array, B: Array) -> Array:
    """From each row of A to each of B, in one product. Rounding may leave those of nearly equal rows below 0."""
    if A.shape[1] > len(B):
        return np.asarray(np.vecdot(A, A)[:, None] - 2 * (A @ B.T) + np.vecdot(B, B))
    first = np.column_stack([A, np.vecdot(A, A), np.ones(len(A))])
    return np.asarray(first @ np.column_stack([-2 * B, np.ones(len(B)), np.vecdot(B, B)]).T)
