"""What a fitted method may offer, as protocols, and a fitted map as plain arrays."""

from dataclasses import dataclass
from typing import ClassVar, Literal, Protocol, Self, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from probml_core.arrays import Array, squared_distances

# Past this many features a square matrix costs too much, and a metric is a few directions and a diagonal.
WIDE = 200
MANY_ROWS = 16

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
    """An estimator whose φ is the identity."""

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
        first, second = np.asarray(A), np.asarray(A if B is None else B)
        if first.shape[1] <= WIDE or len(first) < MANY_ROWS:
            return np.asarray(cdist(first, second, "sqeuclidean"))
        # Several times as fast. It loses digits where rows are nearly equal, so those are worked out again.
        centre = second.mean(axis=0)
        first, second = first - centre, second - centre
        distances = squared_distances(first, second)
        for row in np.flatnonzero((is_near := distances <= 1e-6 * np.vecdot(second, second)).any(axis=1)):
            distances[row, is_near[row]] = np.sum((first[row] - second[is_near[row]]) ** 2, axis=1)
        return np.asarray(distances)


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
    """d(x, x′) = ‖M(φ(x) − φ(x′))‖², without an estimator's checks. This is the form in which a metric is saved.

    M is the `matrix`, and below it a row for each of the last features, with its entry of any `diagonal`.
    """

    matrix: Array
    features: FeatureMap = IDENTITY
    diagonal: Array | None = None

    @classmethod
    def with_diagonal(cls, matrix: Array, diagonal: Array) -> Self:
        """The linear metric with these two parts, which is one square matrix unless it is wide."""
        both = cls(matrix, IDENTITY, diagonal)
        return both if len(diagonal) > WIDE else cls(np.asarray(np.linalg.qr(both.whole(), mode="r")))

    @property
    def is_linear(self) -> bool:
        return self.features == IDENTITY

    @property
    def n_components(self) -> int:
        return len(self.matrix) + (0 if self.diagonal is None else len(self.diagonal))

    def whole(self, features: Array | slice = slice(None)) -> Array:
        """M, or its columns for some of the features."""
        if self.diagonal is None:
            return self.matrix[:, features]
        places = np.arange(self.matrix.shape[1])[features] - self.matrix.shape[1] + len(self.diagonal)
        return np.vstack(
            [self.matrix[:, features], self.diagonal[:, None] * (np.arange(len(self.diagonal))[:, None] == places)]
        )

    @property
    def squared_diagonal(self) -> Array:
        """What the diagonal adds to each feature's weight."""
        own = np.empty(0) if self.diagonal is None else self.diagonal**2
        return np.pad(own, (self.matrix.shape[1] - len(own), 0))

    @property
    def weights(self) -> Array:
        """The diagonal of W = MᵀM."""
        return np.asarray(np.sum(self.matrix**2, axis=0) + self.squared_diagonal)

    def transform(self, X: ArrayLike) -> Array:
        return self.of_features(self.features(np.asarray(X)))

    def of_features(self, features: Array) -> Array:
        mapped = features @ self.matrix.T
        if self.diagonal is None:
            return np.asarray(mapped)
        return np.hstack([mapped, features[:, -len(self.diagonal) :] * self.diagonal])

    def pairwise_distances(self, A: ArrayLike, B: ArrayLike | None = None) -> Array:
        return distances_after(self, A, B)

    def arrays(self) -> dict[str, Array]:
        return {**self.named("components"), **self.features.arrays()}

    def named(self, name: str) -> dict[str, Array]:
        """The arrays of M, under this name."""
        return {name: self.matrix} | ({} if self.diagonal is None else {f"{name}_diagonal": self.diagonal})
