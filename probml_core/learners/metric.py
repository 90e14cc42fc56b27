"""All that scores and predictors need of a fitted method."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from probml_core.arrays import Array


class Metric(Protocol):
    def pairwise_distances(self, A: ArrayLike, B: ArrayLike | None = None) -> Array:
        """The distance d, a squared length, from each row of A to each row of B (by default A)."""


class Mapped:
    """The metric of rows that a learner has already transformed."""

    def pairwise_distances(self, A: ArrayLike, B: ArrayLike | None = None) -> Array:
        return np.asarray(cdist(A, A if B is None else B, "sqeuclidean"))


MAPPED = Mapped()


@dataclass(frozen=True, eq=False)
class LinearMap:
    """The metric of a bare matrix M, without an estimator's checks."""

    matrix: Array

    def pairwise_distances(self, A: ArrayLike, B: ArrayLike | None = None) -> Array:
        return MAPPED.pairwise_distances(A @ self.matrix.T, None if B is None else B @ self.matrix.T)
