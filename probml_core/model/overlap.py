"""Whether many rows of a table were training rows, from a count sketch that is too small to tell it of any one."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from probml_core.arrays import Array, row_hashes

ROWS_A_BUCKET = 4
MAX_BUCKETS = 100_000
# Values that recur more often, as a few categories do, point to no one case.
MOST_COPIES = 3
STANDARD_ERRORS = 3.5


@dataclass(frozen=True, eq=False)
class RowSketch:
    """Each training row's hash has added 1 or −1 to one of the `sums`."""

    sums: Array

    @classmethod
    def of(cls, X: Array) -> Self:
        hashes = _hashes(X)
        n_buckets = int(np.clip(len(hashes) // ROWS_A_BUCKET, 1, MAX_BUCKETS))
        return cls(np.bincount(*_buckets_and_signs(hashes, n_buckets), minlength=n_buckets).astype(float))

    def count_among(self, X: Array) -> int:
        """About how many of these rows are training rows, or 0 where chance could account for them."""
        buckets, signs = _buckets_and_signs(_hashes(X), len(self.sums))
        estimate, variance = signs @ self.sums[buckets], len(signs) * np.mean(self.sums**2)
        return min(len(signs), int(estimate)) if estimate > STANDARD_ERRORS * np.sqrt(variance) else 0


def count_copies(landmarks: Array, X: Array) -> int:
    """How many of these rows are among those that a model of release 0.2 or earlier holds."""
    return int(np.isin(_hashes(X), _hashes(landmarks)).sum())


def _hashes(X: Array) -> Array:
    hashes, copies = np.unique(row_hashes(X.astype(np.float32).round(5) + 0), return_counts=True)
    return np.asarray(hashes[copies <= MOST_COPIES])


def _buckets_and_signs(hashes: Array, n_buckets: int) -> tuple[Array, Array]:
    return (hashes // 2 % n_buckets).astype(int), 2.0 * (hashes % 2) - 1
