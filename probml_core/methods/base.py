"""What the comparison methods share: checks, standardising, and the one place where probabilities become classes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self, TypeVar, dataclass_transform

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.linalg import ArpackError
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from probml_core.arrays import Array
from probml_core.errors import InputError, UnusableLabels
from probml_core.fitted.metric import distances_after
from probml_core.learners import checks
from probml_core.learners.base import LinearMetric, Standardiser
from probml_core.learners.checks import Blocks
from probml_core.parallel import one_blas_thread

T = TypeVar("T")


@dataclass_transform(kw_only_default=True, eq_default=False)
def estimator(cls: type[T]) -> type[T]:
    """Give a class the `__init__` that scikit-learn expects: one that only stores its annotated parameters."""
    return dataclass(kw_only=True, eq=False, repr=False)(cls)


def to_classes(labels: Array, threshold: float | None) -> Array:
    """Each row's class: 1 above the threshold, 0 at or below it, and NaN for no label.

    By default the threshold is 0.5, or the mean label where 0.5 would leave a class under two rows.
    """
    known = labels[~np.isnan(labels)]
    checks.check_labels_vary(known)
    if threshold is None:
        threshold = 0.5 if 2 <= np.sum(known > 0.5) <= len(known) - 2 else float(known.mean())
    if not 2 <= np.sum(known > threshold) <= len(known) - 2:
        cause = f"A threshold of {threshold:.3g} leaves a class with under two rows."
        raise UnusableLabels(cause, "Add rows, or move it.")
    return np.where(np.isnan(labels), np.nan, labels > threshold)


def prepare(
    estimator: BaseEstimator, X: ArrayLike, y: ArrayLike | None, *, all_rows: bool
) -> tuple[Array, Array, Standardiser]:
    """Standardised rows and their targets, which are classes if the estimator has a `threshold`."""
    features = checks.check_features(estimator, X, reset=True)
    labels = np.full(len(features), np.nan) if y is None and all_rows else checks.check_probabilities(y, len(features))
    if not all_rows:
        features, labels = features[~np.isnan(labels)], labels[~np.isnan(labels)]
        checks.check_labels_vary(labels)
    targets = to_classes(labels, estimator.threshold) if "threshold" in estimator.get_params() else labels
    standardiser = Standardiser(features, estimator.blocks)
    return standardiser(features), targets, standardiser


@estimator
class LinearMethod(LinearMetric):
    """A linear comparison method, whose subclass gives M for standardised rows.

    With a `shrinkage`, M is blended with Euclidean distance.

    Parameters
    ----------
    blocks : sequence of sequences of int, or None
        Positions of columns that are scaled as a whole, such as a text's encoding. Each block keeps its inner
        geometry, and has the variance of one ordinary column.
    """

    blocks: Blocks = None

    uses_unlabelled_rows = False

    @one_blas_thread()
    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn the metric.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,)
            Each row's probability, or NaN for no label.

        Returns
        -------
        self
        """
        checks.check_range("shrinkage", self.get_params().get("shrinkage", 0.0), 0, 1)
        scaled, targets, self._standardiser = prepare(self, X, y, all_rows=self.uses_unlabelled_rows)
        return self._keep(self._learn(scaled, targets), scaled, self._standardiser)

    def _learn(self, X: Array, targets: Array) -> Array:
        raise NotImplementedError


@contextmanager
def _calling_sklearn(owner: BaseEstimator) -> Iterator[None]:
    """Make scikit-learn's transformers give arrays whatever output the user has set, and reword their refusals."""
    with one_blas_thread(), config_context(transform_output="default"):
        try:
            yield
        except InputError:
            raise
        except (ValueError, ArpackError) as error:  # How their eigensolvers refuse a degenerate table.
            reason = " ".join(str(error).split()).rstrip(".")
            raise InputError(
                f"{type(owner).__name__} cannot lay out these rows ({reason}). Choose another method."
            ) from error


@estimator
class Embedding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Coordinates for the rows that it was fitted to, in `embedding_`, and for no others.

    Parameters
    ----------
    blocks : sequence of sequences of int, or None
        Positions of columns that are scaled as a whole, such as a text's encoding. Each block keeps its inner
        geometry, and has the variance of one ordinary column.
    """

    blocks: Blocks = None

    uses_unlabelled_rows = True

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Lay out the rows.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,), optional
            Each row's probability, or NaN for no label.

        Returns
        -------
        self
        """
        scaled, labels, self._standardiser = prepare(self, X, y, all_rows=True)
        self._total_variance = self._standardiser.total_variance
        with _calling_sklearn(self):
            self.embedding_ = self._embed(scaled, labels)
        self._n_features_out = self.embedding_.shape[1]
        return self

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None) -> Array:
        return self.fit(X, y).embedding_

    def lay_out(self, Z: Array) -> Array:
        """Two coordinates for rows of a learned space, which standardising each of its columns would undo."""
        if "n_components" in self.get_params():
            self.set_params(n_components=2)
        spread = np.sqrt(Z.var(axis=0).mean()) or 1
        self._total_variance = Z.shape[1]
        with _calling_sklearn(self):
            return self._embed((Z - Z.mean(axis=0)) / spread, np.full(len(Z), np.nan))

    def _embed(self, X: Array, labels: Array) -> Array:
        raise NotImplementedError


class CurvedMap(Embedding):
    """A non-linear map that takes new rows too. A subclass gives the scikit-learn transformer."""

    def transform(self, X: ArrayLike) -> Array:
        """Coordinates of shape (n_rows, n_components) for rows of shape (n_rows, n_features)."""
        check_is_fitted(self)
        scaled = self._standardiser(checks.check_features(self, X, reset=False))
        with _calling_sklearn(self):
            return np.asarray(self.transformer_.transform(scaled))

    def pairwise_distances(self, A: ArrayLike, B: ArrayLike | None = None) -> Array:
        return distances_after(self, A, B)

    def _embed(self, X: Array, labels: Array) -> Array:
        self.transformer_ = self._transformer(*X.shape)
        return np.asarray(self.transformer_.fit_transform(X))

    def _transformer(self, n_rows: int, n_features: int) -> Any:
        raise NotImplementedError
