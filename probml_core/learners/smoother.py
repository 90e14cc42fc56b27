"""One fixed way to predict from any metric, trained on row probabilities or on group shares."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from probml_core.arrays import Array, distinct
from probml_core.fitted.metric import Metric
from probml_core.fitted.predictor import KernelBasis, RowModel
from probml_core.labels.arrays import is_known
from probml_core.learners.floor import best_floor
from probml_core.learners.ridge import ridge
from probml_core.learners.shares import averaging
from probml_core.parallel import MANY_ROWS, one_blas_thread

MAX_LANDMARKS = 400
# More labels than this hardly improve 400 weights, so a sample of them bounds the memory.
MAX_LABELS = 50_000
PENALTIES = np.logspace(-5, 2, 15)


@dataclass(frozen=True, eq=False)
class KernelSmoother:
    """Kernel ridge regression on a sample of the rows (Nyström).

    A group is represented by the mean of its rows' kernel features, so the mean of their predictions is
    fitted to its share. Leave-one-out error picks the penalty, and `error` is that mean squared error.
    """

    model: RowModel
    error: float

    @classmethod
    @one_blas_thread()
    def fit(
        cls,
        metric: Metric,
        X: Array,
        labels: Array,
        groups: Array | None = None,
        weights: Array | None = None,
    ) -> Self:
        """Fit to the labelled rows. `groups` are whole numbers, and by default each row is its own group."""
        rng = np.random.RandomState(0)
        groups = np.arange(len(X)) if groups is None else groups
        weights = np.ones(len(X)) if weights is None else weights
        usable = is_known(labels) & (weights > 0)
        usable &= np.isin(groups, rng.permutation(distinct(groups[usable]))[:MAX_LABELS])
        X, labels, weights = X if usable.all() else X[usable], labels[usable], weights[usable]
        groups = np.unique(groups[usable], return_inverse=True)[1]

        basis = KernelBasis.sample(metric, X, MAX_LANDMARKS, width=4, rng=rng)
        mean_of_group = averaging(groups, weights).tocsc()
        means = np.zeros((groups.max() + 1, len(basis.landmarks)), float if groups.max() < MANY_ROWS else np.float32)
        for rows, kernel in basis.kernels(X):
            present = distinct(groups[rows])
            means[present] += mean_of_group[:, rows][present] @ kernel
        shares = mean_of_group @ labels
        group_weights = np.bincount(groups, weights)
        if len(shares) < 2:
            return cls(RowModel(basis, np.zeros((len(basis.landmarks), *shares.shape[1:])), shares[0]), np.nan)
        fitted = ridge(means, basis.whitening(), shares, group_weights / group_weights.mean(), PENALTIES)
        first = slice(len(fitted.left_out))
        floor = best_floor(fitted.left_out, shares[first], group_weights[first])
        return cls(RowModel(basis, fitted.coefficients, fitted.intercept, floor=floor), fitted.error)
