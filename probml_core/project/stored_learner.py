"""A fitted learner as plain arrays, which stand in for the estimator when a project is opened."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from probml_core.arrays import Array
from probml_core.fitted.metric import FittedMap, Mahalanobis, distances_after
from probml_core.fitted.predictor import Predictor, Predicts


@dataclass(eq=False)
class StoredLearner:
    """A `Mahalanobis`, which also `Predicts` wherever its estimator did.

    Along the dial, W runs straight from that of the matrix `by_outcome` to the diagonal `by_column`.
    """

    metric: FittedMap
    predictor: Predictor | None = None
    by_outcome: Array | None = None
    by_column: Array | None = None

    def __post_init__(self) -> None:
        if self.predictor:
            self.row_model_ = self.predictor

    @classmethod
    def of(cls, learner: Mahalanobis, *, with_dial: bool) -> Self:
        stored = cls(learner.fitted_map(), learner.row_model_ if isinstance(learner, Predicts) else None)
        if not with_dial:
            return stored
        first, last = (learner.at_dial(amount).fitted_map() for amount in (0, 1))
        assert not first.squared_diagonal.any()
        return replace(stored, by_outcome=first.matrix[first.matrix.any(axis=1)], by_column=last.weights)

    def fitted_map(self) -> FittedMap:
        return self.metric

    def transform(self, X: ArrayLike) -> Array:
        return self.metric.transform(X)

    def pairwise_distances(self, A: ArrayLike, B: ArrayLike | None = None) -> Array:
        return distances_after(self, A, B)

    def at_dial(self, amount: float) -> Self:
        assert self.by_outcome is not None and self.by_column is not None
        rows, diagonal = np.sqrt(1 - amount) * self.by_outcome, np.sqrt(amount * self.by_column)
        if self.metric.diagonal is not None and not self.metric.is_linear:
            metric = FittedMap(rows, diagonal=diagonal[-len(self.metric.diagonal) :])
        else:
            metric = FittedMap.with_diagonal(rows, diagonal)
        return replace(self, metric=replace(metric, features=self.metric.features))
