"""R2ML: several local metrics, and so distances but no single map."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.linalg import eigsh
from sklearn.base import BaseEstimator
from sklearn.metrics import pairwise_distances_argmin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from probml_core.arrays import Array, Seed
from probml_core.fitted.metric import FittedMap
from probml_core.learners.checks import Blocks, check_features
from probml_core.methods.algebra import pair_scatter, squared_distances
from probml_core.methods.base import estimator, prepare
from probml_core.parallel import one_blas_thread
from probml_core.progress import checkpoint

MAP_STEPS = 15


def onto_simplex(points: Array) -> Array:
    """The nearest rows that are non-negative and sum to 1."""
    ordered = -np.sort(-points, axis=1)
    cuts = (ordered.cumsum(axis=1) - 1) / np.arange(1, points.shape[1] + 1)
    return np.asarray((points - cuts.max(axis=1, keepdims=True)).clip(min=0))


@estimator
class R2ML(BaseEstimator):
    """Reduced-rank local metrics: maps Lₖ, and for each row weights g on the simplex.

    By turns in the maps and the weights, it lowers

        Σₖ mean over pairs of { gᵢₖ gⱼₖ dₖ if of one class, else [1 − dₖ]₊ }  +  alpha · Σₖ ‖Lₖ‖_*

    The distance is Σₖ gᵢₖ gⱼₖ dₖ, and a new row takes the weights of the nearest training row. Two rows that share
    no map would be at distance 0, so the weights start even and `n_rounds` is small.

    Parameters
    ----------
    blocks : sequence of sequences of int, or None
        Positions of columns that are scaled as a whole, such as a text's encoding. Each block keeps its inner
        geometry, and has the variance of one ordinary column.

    Attributes
    ----------
    maps_ : ndarray of shape (n_maps, n_features, n_features)
        For standardised rows.
    memberships_ : ndarray of shape (n_rows, n_maps)
    objectives_ : list of float
        The objective after each round.
    """

    n_maps: int = 3
    alpha: float = 0.01
    n_rounds: int = 3
    threshold: float | None = None
    blocks: Blocks = None
    random_state: Seed = 0

    @one_blas_thread()
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the maps and the weights.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,)
            Each row's probability, or NaN for no label.

        Returns
        -------
        self
        """
        self._rows, classes, self._standardiser = prepare(self, X, y, all_rows=False)
        rng = check_random_state(self.random_state)
        width = self._rows.shape[1]
        alike = classes[:, None] == classes
        near_identities = np.eye(width) + rng.randn(self.n_maps, width, width) / (3 * np.sqrt(width))
        self.maps_ = near_identities / np.sqrt(2 * self._standardiser.total_variance)
        self.memberships_ = np.full((len(classes), self.n_maps), 1 / self.n_maps)
        self.objectives_ = []
        for _ in range(self.n_rounds):
            if checkpoint():
                break
            self._step_memberships(alike)
            self.objectives_.append(sum(self._descend(k, alike) for k in range(self.n_maps)))
        return self

    @one_blas_thread()
    def pairwise_distances(self, A: ArrayLike, B: ArrayLike | None = None) -> Array:
        check_is_fitted(self)
        sides = [self._standardiser(check_features(self, rows, reset=False)) for rows in (A, A if B is None else B)]
        left, right = (self.memberships_[pairwise_distances_argmin(rows, self._rows)].T for rows in sides)
        parts = zip(left, right, self.maps_, strict=True)
        return np.asarray(sum(np.outer(g, h) * FittedMap(L).pairwise_distances(*sides) for g, h, L in parts))

    def _step_memberships(self, alike: Array) -> None:
        """One step of majorisation, which cannot raise Σₖ gₖᵀQₖgₖ."""
        Q = [alike * squared_distances(self._rows @ L.T) for L in self.maps_]
        largest = max(eigsh(q + 1e-12, 1, v0=np.ones(len(q)), return_eigenvectors=False)[0] for q in Q)
        pulls = np.column_stack([q @ g for q, g in zip(Q, self.memberships_.T, strict=True)])
        self.memberships_ = onto_simplex(self.memberships_ - pulls / largest)

    def _descend(self, k: int, alike: Array) -> float:
        """Proximal sub-gradient steps on one map, each kept only if it helps. Returns the map's objective."""
        X, g = self._rows, self.memberships_[:, k]
        pulls = alike * np.outer(g, g)
        mixed = ~alike

        def objective(L: Array) -> tuple[float, Array]:
            Z = X @ L.T
            distances = squared_distances(Z)
            pushes = mixed & (distances < 1)
            slopes = pulls - pushes
            value = (np.vdot(slopes, distances) + pushes.sum()) / alike.size + self.alpha * np.linalg.norm(L, "nuc")
            return float(value), 2 * pair_scatter(slopes, Z, X) / alike.size

        value, gradient = objective(self.maps_[k])
        step = 1.0
        for _ in range(MAP_STEPS):
            if checkpoint():
                break
            left, singular, right = np.linalg.svd(self.maps_[k] - step * gradient)
            moved = (left * (singular - step * self.alpha).clip(min=0)) @ right
            new_value, new_gradient = objective(moved)
            if new_value < value:
                self.maps_[k], value, gradient = moved, new_value, new_gradient
                step *= 1.5
            else:
                step /= 3
        return value
