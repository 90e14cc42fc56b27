"""What a method that is no matrix gave some rows, for where the method itself is not at hand."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from probml_core.arrays import Array, row_hashes
from probml_core.fitted.metric import distances_after


@dataclass(frozen=True, eq=False)
class RowLookup:
    """The `values` of the rows X, and of no others: their coordinates or predictions. Copies share the first's."""

    X: Array
    values: Array

    def transform(self, X: ArrayLike) -> Array:
        return np.asarray(self.values[self._places.loc[row_hashes(X)]])

    def predict(self, X: Array) -> Array:
        return self.transform(X)

    def pairwise_distances(self, A: ArrayLike, B: ArrayLike | None = None) -> Array:
        return distances_after(self, A, B)

    @cached_property
    def _places(self) -> pd.Series:
        hashes, first = np.unique(row_hashes(self.X), return_index=True)
        return pd.Series(first, hashes)
