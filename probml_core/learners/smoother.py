"""One fixed way to predict from any metric, trained on row probabilities or on group shares."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.linear_model import RidgeCV
from sklearn.utils import gen_batches

from probml_core.arrays import Array
from probml_core.learners.metric import Metric
from probml_core.learners.shares import averaging
from probml_core.learners.threads import one_blas_thread

MAX_LANDMARKS = 400
# More labels than this hardly improve 400 weights, so a sample of them bounds the memory.
MAX_LABELS = 50_000
BATCH_ROWS = 4096
PENALTIES = np.logspace(-5, 2, 15)


@dataclass(frozen=True, eq=False)
class KernelSmoother:
    """Kernel ridge regression with the kernel exp(−√(d / bandwidth)), on a sample of the rows (Nyström).

    A group is represented by the mean of its rows' kernel features, so the mean of their predictions is
    fitted to its share. Leave-one-out error picks the penalty, and `error` is that mean squared error.
    """

    landmarks: Array
    bandwidth: float
    weights: Array
    intercept: float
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
        rng = np.random.default_rng(0)
        groups = np.arange(len(X)) if groups is None else groups
        weights = np.ones(len(X)) if weights is None else weights
        usable = ~np.isnan(labels) & (weights > 0)
        usable &= np.isin(groups, rng.permutation(np.unique(groups[usable]))[:MAX_LABELS])
        X, labels, weights = X[usable], labels[usable], weights[usable]
        groups = np.unique(groups[usable], return_inverse=True)[1]

        landmarks = X[np.sort(rng.permutation(len(X))[:MAX_LANDMARKS])]
        distances = metric.pairwise_distances(landmarks)
        bandwidth = 4 * float(distances.mean()) or 1.0
        values, vectors = np.linalg.eigh(_kernel(distances, bandwidth))
        kept = values > 1e-10 * values[-1]
        whitening = vectors[:, kept] / np.sqrt(values[kept])

        mean_of_group = averaging(groups, weights).tocsc()
        means = np.zeros((groups.max() + 1, len(landmarks)))
        for rows in gen_batches(len(X), BATCH_ROWS):
            present = np.unique(groups[rows])
            kernel = _kernel(metric.pairwise_distances(X[rows], landmarks), bandwidth)
            means[present] += mean_of_group[:, rows][present] @ kernel
        shares, group_weights = mean_of_group @ labels, np.bincount(groups, weights)
        if len(shares) < 2:
            return cls(landmarks, bandwidth, np.zeros(len(landmarks)), float(shares[0]), np.nan)
        ridge = RidgeCV(alphas=PENALTIES).fit(means @ whitening, shares, group_weights / group_weights.mean())
        return cls(landmarks, bandwidth, whitening @ ridge.coef_, float(ridge.intercept_), -ridge.best_score_)

    def predict(self, metric: Metric, X: Array) -> Array:
        sums = [
            _kernel(metric.pairwise_distances(X[rows], self.landmarks), self.bandwidth) @ self.weights
            for rows in gen_batches(len(X), BATCH_ROWS)
        ]
        return np.clip(np.concatenate(sums) + self.intercept, 0, 1)


def _kernel(distances: Array, bandwidth: float) -> Array:
    return np.exp(-np.sqrt(distances / bandwidth))
