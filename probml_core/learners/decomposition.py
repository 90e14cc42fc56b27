"""Any metric as a term for each column plus a rest, and the metric that other weights on those parts give."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import gen_batches

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.fitted.metric import MAPPED, FittedMap, Mahalanobis, Mapper, Metric
from probml_core.learners.solvers import psd_root
from probml_core.tables.limits import MAX_SQUARE_COLUMNS

N_SAMPLED_PAIRS = 2000


@dataclass(frozen=True, eq=False)
class CoordinatesAndColumns:
    """The φ of a learner that is no matrix: its own coordinates, and then the columns."""

    kind: ClassVar[str] = "beside"

    learner: Mapper

    def __call__(self, X: Array) -> Array:
        return np.hstack([self.learner.transform(X), X])

    def names(self, columns: list[str]) -> list[str]:
        raise NotImplementedError

    def arrays(self) -> dict[str, Array]:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class MetricPlusDiagonal:
    """A multiple of a metric that has no coordinates, plus weighted squared differences of the columns."""

    metric: Metric
    factor: float
    weights: Array

    def pairwise_distances(self, A: ArrayLike, B: ArrayLike | None = None) -> Array:
        first, second = (np.asarray(rows) * np.sqrt(self.weights) for rows in (A, A if B is None else B))
        return self.factor * self.metric.pairwise_distances(A, B) + MAPPED.pairwise_distances(first, second)


@dataclass(frozen=True, eq=False)
class Decomposition:
    """A metric's distance, split into parts: first the rest, and then one for each of the columns' `names`.

    Weighted by `start`, the parts add up to d over its mean.

    Attributes
    ----------
    fitted_map : FittedMap or None
        The learner's metric, if it has coordinates. The last features of its φ stand for the columns of X.
    members : ndarray of shape (n_features, n_names)
        From those features' squared differences to the columns' parts, each of which has a mean of 1.
    scale : float
        The mean of d.
    sample : ndarray of shape (n_pairs, 1 + n_names)
        The parts of random pairs.
    """

    learner: Metric
    fitted_map: FittedMap | None
    names: Array
    members: Array
    scale: float
    start: Array
    sample: Array

    @classmethod
    def of(cls, learner: Metric, X: Array, columns: Array, rng: np.random.RandomState) -> Self:
        if columns.shape != X.shape[1:]:
            raise InputError(f"columns has shape {columns.shape}. Give one name for each of {X.shape[1]} features.")
        if X.shape[1] > MAX_SQUARE_COLUMNS:
            raise InputError(
                f"Pairs can teach up to {MAX_SQUARE_COLUMNS:,} columns, and there are {X.shape[1]:,}. Keep fewer."
            )
        fitted_map = _as_map(learner, X)
        distances, gaps = _measure(learner, fitted_map, X, rng.randint(len(X), size=(N_SAMPLED_PAIRS, 2)))
        codes, names = pd.factorize(columns)
        scale = float(distances.mean()) or 1.0
        members = np.eye(len(names))[codes] * (gaps.sum(axis=0) > 0)[:, None]
        members /= np.where(members.any(axis=0), gaps.mean(axis=0) @ members, 1)
        own = np.zeros(X.shape[1])
        if isinstance(learner, Mahalanobis):
            own = _own_weights(learner.fitted_map(), X.shape[1]) / scale
        with np.errstate(divide="ignore", invalid="ignore"):
            start = np.nan_to_num(np.where(members, own[:, None] / members, np.inf).min(axis=0), posinf=0)
        sample = _split(distances / scale, gaps @ members, start)
        return cls(learner, fitted_map, names, members, scale, np.append(1, start), sample)

    @property
    def means(self) -> Array:
        return np.asarray(self.sample.mean(axis=0))

    def __call__(self, X: Array, pairs: Array) -> Array:
        """Each pair's parts, of shape (n_pairs, 1 + n_names)."""
        if not len(pairs):
            return self.sample[:0]
        distances, gaps = _measure(self.learner, self.fitted_map, X, pairs)
        return _split(distances / self.scale, gaps @ self.members, self.start[1:])

    def metric(self, weights: Array) -> Metric:
        """The metric whose distance is the parts with these weights."""
        added = self.scale * self.members @ (weights[1:] - weights[0] * self.start[1:])
        if self.fitted_map is None:
            return MetricPlusDiagonal(self.learner, weights[0], added)
        W = weights[0] * (self.fitted_map.matrix.T @ self.fitted_map.matrix + np.diag(self.fitted_map.squared_diagonal))
        W[-len(added) :, -len(added) :] += np.diag(added)
        # Columns may be in units of any size, and an eigensolver would lose the small ones.
        sizes = np.sqrt(W.diagonal().clip(min=1e-300))
        return FittedMap(psd_root(W / sizes / sizes[:, None], len(W)) * sizes, self.fitted_map.features)


def _as_map(learner: Metric, X: Array) -> FittedMap | None:
    if isinstance(learner, Mahalanobis):
        return learner.fitted_map()
    if not isinstance(learner, Mapper):
        return None
    n_coordinates = learner.transform(X[:2]).shape[1]
    return FittedMap(np.eye(n_coordinates, n_coordinates + X.shape[1]), CoordinatesAndColumns(learner))


def _measure(learner: Metric, fitted_map: FittedMap | None, X: Array, pairs: Array) -> tuple[Array, Array]:
    """Each pair's distance, and its squared difference in each column."""
    if fitted_map is None:
        batches = (learner.pairwise_distances(*X[pairs[rows].T]).diagonal() for rows in gen_batches(len(pairs), 200))
        return np.concatenate(list(batches)), np.subtract(*X[pairs.T]) ** 2
    rows, places = np.unique(pairs, return_inverse=True)
    steps = np.subtract(*fitted_map.features(X[rows])[places.reshape(pairs.shape).T])
    return np.sum(fitted_map.of_features(steps) ** 2, axis=1), steps[:, -X.shape[1] :] ** 2


def _split(distances: Array, by_column: Array, start: Array) -> Array:
    return np.column_stack([(distances - by_column @ start).clip(min=0), by_column])


def _own_weights(fitted_map: FittedMap, n_columns: int) -> Array:
    """A diagonal that can be taken from W and leave it positive semidefinite. Of a diagonal W it is all."""
    M = fitted_map.whole(slice(-n_columns, None))
    sizes = np.sum(M**2, axis=0)
    unit = M / np.sqrt(np.where(sizes, sizes, 1))
    inverse = np.linalg.inv(unit.T @ unit + 1e-12 * np.eye(n_columns))
    roots = np.sqrt(inverse.diagonal())
    return np.asarray(sizes / roots**2 / np.linalg.eigvalsh(inverse / roots / roots[:, None])[-1])
