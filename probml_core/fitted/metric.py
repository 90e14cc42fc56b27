"""What a fitted method may offer, as protocols, and a fitted map as plain arrays."""

from dataclasses import dataclass
from typing import ClassVar, Literal, Protocol, Self, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from probml_core.arrays import Array

Status = Literal["converged", "stopped", "max_iter", "stalled", "collapsed"]


@runtime_checkable
class Metric(Protocol):
    """Gives distances, for new rows too."""

    def pairwise_distances(self, A: ArrayLike, B: ArrayLike | None = None) -> Array:
        """The distance d, a squared length, from each row of A to each row of B (by default A)."""


@runtime_checkable
class Mapper(Metric, Protocol):
    """Gives any row coordinates."""

    def transform(self, X: ArrayLike) -> Array:
        """The rows in the space where squared Euclidean distance is d."""


@runtime_checkable
class Mahalanobis(Mapper, Protocol):
    """Is one matrix M on a feature map φ, and so can be explained and saved."""

    def fitted_map(self) -> "FittedMap": ...

    def at_dial(self, amount: float) -> Self:
        """This metric at another setting, from alike in outcome (0) to alike in every column (1), with no refit."""


@runtime_checkable
class Linear(Mahalanobis, Protocol):
    """A metric whose φ is the identity."""

    components_: Array


@runtime_checkable
class Iterative(Mahalanobis, Protocol):
    """Reported its progress, and kept the record."""

    history_: pd.DataFrame
    n_iter_: int
    status_: Status

    def iterates(self) -> "dict[int, FittedMap]": ...


class Mapped:
    """The metric of rows that a learner has already transformed."""

    def transform(self, X: ArrayLike) -> Array:
        return np.asarray(X)

    def pairwise_distances(self, A: ArrayLike, B: ArrayLike | None = None) -> Array:
        return np.asarray(cdist(A, A if B is None else B, "sqeuclidean"))


MAPPED = Mapped()


def distances_after(mapper: Mapper, A: ArrayLike, B: ArrayLike | None) -> Array:
    """`pairwise_distances` for whatever gives coordinates."""
    return MAPPED.pairwise_distances(mapper.transform(A), None if B is None else mapper.transform(B))


class FeatureMap(Protocol):
    """φ, from encoded rows to the features on which M acts."""

    kind: ClassVar[str]

    def __call__(self, X: Array) -> Array: ...

    def names(self, columns: list[str]) -> list[str]:
        """The names of the features, given those of the encoded columns."""

    def arrays(self) -> dict[str, Array]:
        """All that it takes to make φ again, by name."""


@dataclass(frozen=True)
class Identity:
    """The φ of a linear method."""

    kind: ClassVar[str] = "identity"

    def __call__(self, X: Array) -> Array:
        return X

    def names(self, columns: list[str]) -> list[str]:
        return columns

    def arrays(self) -> dict[str, Array]:
        return {}


IDENTITY = Identity()


@dataclass(frozen=True, eq=False)
class FittedMap:
    """d(x, x′) = ‖M(φ(x) − φ(x′))‖², without an estimator's checks. This is the form in which a metric is saved."""

    matrix: Array
    features: FeatureMap = IDENTITY

    @property
    def is_linear(self) -> bool:
        return self.features == IDENTITY

    def transform(self, X: ArrayLike) -> Array:
        return self.of_features(self.features(np.asarray(X)))

    def of_features(self, features: Array) -> Array:
        return np.asarray(features @ self.matrix.T)

    def pairwise_distances(self, A: ArrayLike, B: ArrayLike | None = None) -> Array:
        return distances_after(self, A, B)

    def arrays(self) -> dict[str, Array]:
        return {"components": self.matrix, **self.features.arrays()}
