"""What every Mahalanobis metric shares: standardising, the fitted map, and its distances."""

import math
import warnings
from copy import copy
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, gen_batches
from sklearn.utils.validation import check_is_fitted

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.fitted.metric import WIDE, FittedMap, Iterative, Status, distances_after
from probml_core.learners.checks import Blocks, check_blocks, check_features, check_range
from probml_core.learners.history import History
from probml_core.learners.solvers import psd_root
from probml_core.learners.span import RowSpan

# Margins and thresholds are 1, so a map that spreads the rows less than this separates nothing.
COLLAPSED_VARIANCE = 1e-3
BATCH_ROWS = 50_000

WARNINGS: dict[Status, str] = {
    "max_iter": "{name} did not converge in {steps} iterations. Raise max_iter or tol.",
    "stalled": "{name} stalled after {steps} iterations: it found no lower point, though it had not converged. "
    "Raise tol, or try other settings.",
    "collapsed": "{name} collapsed to M = 0: the labels give too little signal to outweigh the penalty. "
    "Lower alpha, or add labels.",
}


def warn_of_ending(learner: Iterative) -> None:
    if learner.status_ in WARNINGS:
        message = WARNINGS[learner.status_].format(name=type(learner).__name__, steps=learner.n_iter_)
        warnings.warn(message, ConvergenceWarning, stacklevel=5)


class Standardiser:
    """Centres the varying columns and scales them to variance 1. Constant columns are left out.

    The columns of one of the `blocks` share one scale, which gives them a variance of 1 in all. So a block counts as
    much as one ordinary column, and distances inside it keep their proportions.

    Attributes
    ----------
    varying : ndarray of shape (n_features,)
        Whether each column is kept. The other arrays have an entry for each that is.
    mean, scale : ndarray
    column_shares : ndarray
        1 for an ordinary column, and 1 / n for each of a block's n.
    total_variance : int
        The number of ordinary columns and blocks that vary.
    farthest : ndarray
        Each column's largest standardised value, without its sign.
    """

    def __init__(self, X: Array, blocks: Blocks = None) -> None:
        block_of_column = check_blocks(blocks, X.shape[1])
        with np.errstate(over="ignore", invalid="ignore"):
            mean = X.mean(axis=0)
            squares = [np.sum(np.square(X[rows] - mean), axis=0) for rows in gen_batches(len(X), BATCH_ROWS)]
            variances = np.sum(squares, axis=0) / len(X)
        if not np.isfinite(variances).all():
            raise InputError(f"A feature reaches {np.abs(X).max():.3g}, too large to square. Use a larger unit.")
        ends = np.array([X.min(axis=0), X.max(axis=0)])
        self.varying = ends[1] - ends[0] > 1e-13 * np.abs(mean)
        if not self.varying.any():
            raise InputError("Every feature is constant over the training rows. Add a feature that varies.")
        _, block, sizes = np.unique(block_of_column[self.varying], return_inverse=True, return_counts=True)
        self.mean = mean[self.varying]
        self.scale = np.sqrt(np.bincount(block, variances[self.varying]))[block]
        self.column_shares = 1 / sizes[block]
        self.total_variance = len(sizes)
        self.farthest = np.abs(self(ends)).max(axis=0)

    def __call__(self, X: Array) -> Array:
        scaled = X.compress(self.varying, axis=1)
        scaled -= self.mean
        scaled /= self.scale
        return scaled

    @property
    def per_unit(self) -> Array:
        """The factor on each column of X, which is 0 for a constant one."""
        return np.asarray(self.to_units(np.ones((1, len(self.scale))))[0])

    def sample(self, X: Array) -> Array:
        """The standardised rows, or of a long table evenly spaced ones."""
        return self(X[:: math.ceil(len(X) / BATCH_ROWS)])

    def to_units(self, M: Array) -> Array:
        """Turn a map of standardised rows into the same map of the original columns."""
        components = np.zeros((len(M), len(self.varying)))
        components[:, self.varying] = M / self.scale
        return components

    def from_units(self, components: Array) -> Array:
        """Turn a map of the original columns into the same map of standardised rows."""
        return components[:, self.varying] * self.scale


def blend(M: Array, amount: float, standardiser: Standardiser, covariance: Array | None = None) -> FittedMap:
    """Blend W = MᵀM, which acts on standardised rows, with the identity of equal trace, in the units of X.

    In both traces a block counts as one column, or a wide one would dilute the identity to nothing. With their
    `covariance`, the directions in which the rows spread most come first.
    """
    n_features = M.shape[1]
    weight = amount * (np.sum(M**2 * standardiser.column_shares) or 1.0) / standardiser.total_variance
    if amount and is_few_of_many(M):
        return FittedMap(
            standardiser.to_units(np.sqrt(1 - amount) * M), diagonal=np.sqrt(weight) * standardiser.per_unit
        )
    if amount:
        M = psd_root((1 - amount) * M.T @ M + weight * np.eye(n_features), n_features)
    return FittedMap(standardiser.to_units(M if covariance is None else orient(M, M @ covariance @ M.T)))


def is_few_of_many(M: Array) -> bool:
    return M.shape[1] > max(WIDE, len(M))


def orient(M: Array, scatter: Array) -> Array:
    """Rotate M, which changes no distance, so that its rows come widest first with a fixed sign.

    `scatter` is the covariance of the mapped rows.
    """
    M = np.linalg.eigh(scatter).eigenvectors.T[::-1] @ M
    heaviest = np.take_along_axis(M, np.abs(M).argmax(axis=1)[:, None], axis=1)
    return np.where(heaviest < 0, -M, M)


def scaling(standardiser: Standardiser) -> FittedMap:
    """Euclidean distance between standardised rows."""
    n_varying = len(standardiser.scale)
    if n_varying > WIDE:
        return FittedMap(np.empty((0, len(standardiser.varying))), diagonal=standardiser.per_unit)
    return FittedMap(standardiser.to_units(np.eye(n_varying)))


class MappedMetric(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A distance d(x, x′) = ‖M(φ(x) − φ(x′))‖²."""

    # The parameter that runs from alike in outcome (0) to alike in every column (1), if the estimator has it.
    dial: ClassVar[str] = "shrinkage"

    def fitted_map(self) -> FittedMap:
        """The metric as plain arrays."""
        raise NotImplementedError

    def transform(self, X: ArrayLike) -> Array:
        """Map rows to the space in which squared Euclidean distance is the learned d.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows, n_components)
        """
        return self.fitted_map().transform(check_features(self, X, reset=False))

    def pairwise_distances(self, A: ArrayLike, B: ArrayLike | None = None) -> Array:
        """The learned d, a squared distance, from each row of A to each row of B.

        Parameters
        ----------
        A : array-like of shape (n_a, n_features)
        B : array-like of shape (n_b, n_features), optional
            By default A.

        Returns
        -------
        ndarray of shape (n_a, n_b)
        """
        return distances_after(self, A, B)

    def get_mahalanobis_matrix(self) -> Array:
        """W = MᵀM. For a linear metric it is in the units of X.

        Returns
        -------
        ndarray of shape (n_features, n_features)
        """
        metric = self.fitted_map()
        return np.asarray(metric.matrix.T @ metric.matrix + np.diag(metric.squared_diagonal))

    @property
    def _n_features_out(self) -> int:
        return self.fitted_map().n_components


class LinearMetric(MappedMetric):
    """A distance d(x, x′) = ‖M(x − x′)‖².

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        M, in the units of X. The direction in which the training rows spread most comes first. Past 200 features,
        any shrinkage follows the learned directions as a row for each feature.
    """

    _map: FittedMap

    @property
    def components_(self) -> Array:
        return self._map.whole()

    def fitted_map(self) -> FittedMap:
        """The metric as plain arrays."""
        check_is_fitted(self)
        return self._map

    def at_dial(self, amount: float) -> Self:
        """A fitted copy with this `shrinkage`, just as a refit would give it."""
        check_is_fitted(self)
        check_range("shrinkage", amount, 0, 1)
        return copy(self).set_params(shrinkage=amount)._blend()

    def _keep(self, M: Array, scaled: Array, standardiser: Standardiser) -> Self:
        """Store a fitted M, given the training rows, both in standardised units."""
        self._unblended, self._covariance, self._standardiser = M, None, standardiser
        if is_few_of_many(M):
            mapped = scaled @ M.T
            self._unblended = orient(M, mapped.T @ mapped)
        else:
            self._covariance = scaled.T @ scaled / len(scaled)
        return self._blend()

    def _blend(self) -> Self:
        self._map = blend(self._unblended, getattr(self, "shrinkage", 0.0), self._standardiser, self._covariance)
        return self


class IterativeMetric(LinearMetric):
    """A linear metric found by minimising an objective.

    Attributes
    ----------
    history_ : DataFrame
        The figures of each iteration, the start being iteration 0. Where InML fits to samples, `n_rows` says on how
        many rows each was measured.
    path_ : dict of int to ndarray
        M at up to 40 evenly spaced iterations, in the units of X and before shrinkage.
    n_iter_ : int
    status_ : {"converged", "stopped", "max_iter", "stalled", "collapsed"}
        How the fit ended. The last three also raise a `ConvergenceWarning`.
    """

    alpha: float
    shrinkage: float
    max_iter: int
    tol: float

    def _check_common_parameters(self) -> None:
        check_range("alpha", self.alpha, 0)
        check_range("shrinkage", self.shrinkage, 0, 1)
        check_range("max_iter", self.max_iter, 1, whole=True)
        check_range("tol", self.tol, 0)

    def _finish(
        self, history: History, ending: Status, X: Array, standardiser: Standardiser, span: RowSpan | None = None
    ) -> Self:
        """The history's maps are of the standardised rows, or of their coordinates in a `span`."""
        in_columns = span.in_columns if span else np.asarray
        M, scaled = in_columns(history.best), standardiser.sample(X)
        has_collapsed = np.sum((scaled @ M.T) ** 2) / len(scaled) < COLLAPSED_VARIANCE
        self.status_: Status = "collapsed" if has_collapsed and ending != "stopped" else ending
        self.path_ = {step: standardiser.to_units(in_columns(kept)) for step, kept in history.thinned(M.size)}
        self.history_ = pd.DataFrame(history.rows)
        self.n_iter_ = len(history.rows) - 1
        warn_of_ending(self)
        return self._keep(M, scaled, standardiser)

    def iterates(self) -> dict[int, FittedMap]:
        """The metric at some of the iterations, each with the shrinkage."""
        scaler = self._standardiser
        return {step: blend(scaler.from_units(M), self.shrinkage, scaler) for step, M in self.path_.items()}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
