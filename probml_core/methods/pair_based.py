"""Linear methods that descend an objective over same-class and mixed pairs."""

import numpy as np
from scipy.special import expit
from sklearn.utils import check_random_state

from probml_core.arrays import Array, Seed
from probml_core.learners.solvers import lbfgs
from probml_core.methods.algebra import class_scatters, draw_balanced_pairs, draw_pairs
from probml_core.methods.base import LinearMethod, estimator
from probml_core.progress import checkpoint


@estimator
class ITML(LinearMethod):
    """Information-theoretic metric learning: the W nearest to the identity that keeps pairs within bounds.

    Same-class pairs should have d under the 5th percentile of Euclidean d, and mixed pairs over the 95th. With r a
    pair's d over its bound, the slack has a closed form, and what remains is smooth:

        tr(W) − log det W  +  gamma · 160 · mean over pairs of (r − log r − 1, where the bound is broken)

    So `gamma` weighs as it does in the usual set-up of 160 pairs, however many are drawn.

    Attributes
    ----------
    pairs_ : ndarray of shape (2, n_pairs)
        Places among the labelled rows. The first half are same-class pairs.
    bounds_ : ndarray of shape (n_pairs,)
    """

    gamma: float = 1.0
    n_pairs: int = 1000
    threshold: float | None = None
    shrinkage: float = 0.0
    random_state: Seed = 0

    def _learn(self, X: Array, targets: Array) -> Array:
        self.pairs_ = draw_balanced_pairs(targets, self.n_pairs, check_random_state(self.random_state))
        steps = X[self.pairs_[0]] - X[self.pairs_[1]]
        lengths = np.sum(steps**2, axis=1)
        alike = np.arange(len(steps)) < len(steps) / 2
        self.bounds_ = np.where(alike, *np.percentile(lengths[lengths > 0], [5, 95]))
        weight = self.gamma * 160 / len(steps) * (lengths > 0)

        def objective(M: Array) -> tuple[float, Array]:
            mapped = steps @ M.T
            ratios = np.sum(mapped**2, axis=1) / self.bounds_ + 1e-12
            broken = weight * ((ratios > 1) == alike)
            value = np.sum(M**2) - 2 * np.linalg.slogdet(M)[1] + broken @ (ratios - np.log(ratios) - 1)
            slopes = broken * (1 - 1 / ratios) / self.bounds_
            return value, 2 * (M - np.linalg.inv(M).T + (slopes[:, None] * mapped).T @ steps)

        # From the identity itself, the first step of length 1 can land exactly on a singular M.
        return lbfgs(objective, 0.9 * np.eye(X.shape[1]), max_iter=500, tol=1e-6)[0]


@estimator
class Xing(LinearMethod):
    """Xing's method: the largest mean √d over mixed pairs, while the mean d over same-class pairs is 1.

    The tutorial prints d for √d, which would always give a single direction. `alpha` · tr(W) is added to the
    constraint, which keeps the problem bounded on wide tables.
    """

    alpha: float = 0.1
    n_pairs: int = 2000
    threshold: float | None = None
    shrinkage: float = 0.0
    random_state: Seed = 0

    def _learn(self, X: Array, targets: Array) -> Array:
        self.pairs_ = draw_pairs(targets, self.n_pairs, check_random_state(self.random_state), alike=False)
        steps = X[self.pairs_[0]] - X[self.pairs_[1]]
        S = class_scatters(X, targets)[0] + self.alpha * np.eye(X.shape[1])

        # The constraint only sets the scale, and at this function's minimum it holds.
        def objective(M: Array) -> tuple[float, Array]:
            mapped = steps @ M.T
            lengths = np.sqrt(np.sum(mapped**2, axis=1) + 1e-12)
            value = np.sum(M @ S * M) / 2 - np.log(lengths.mean())
            return value, M @ S - (mapped / lengths[:, None]).T @ steps / lengths.sum()

        return lbfgs(objective, np.eye(len(S)) / np.sqrt(np.trace(S)), max_iter=300, tol=1e-8)[0]


@estimator
class LowRank(LinearMethod):
    """A low-rank similarity, in the style of Zhan et al., whose published objective we have not seen.

    The similarity s = (Mx)ᵀ(Mx′) is fitted to same-class (+1) and mixed (−1) pairs, equally weighted, by the
    logistic loss. The penalty `alpha` · Σ‖column of M‖ drops whole features.
    """

    alpha: float = 0.01
    n_components: int = 5
    n_pairs: int = 4000
    max_iter: int = 150
    threshold: float | None = None
    shrinkage: float = 0.0
    random_state: Seed = 0

    def _learn(self, X: Array, targets: Array) -> Array:
        first, second = draw_balanced_pairs(targets, self.n_pairs, check_random_state(self.random_state))
        A, B = X[first], X[second]
        signs = np.where(targets[first] == targets[second], 1, -1)

        def loss(M: Array) -> tuple[float, Array]:
            left, right = A @ M.T, B @ M.T
            margins = signs * np.einsum("pr,pr->p", left, right)
            slopes = (-signs * expit(-margins) / len(signs))[:, None]
            return float(np.logaddexp(0, -margins).mean()), (slopes * left).T @ B + (slopes * right).T @ A

        agreement = (signs[:, None] * A).T @ B
        M = 0.3 * np.linalg.eigh(agreement + agreement.T).eigenvectors.T[::-1][: self.n_components]
        step = 1.0
        value, gradient = loss(M)
        for _ in range(self.max_iter):
            if checkpoint():
                break
            moved = M - step * gradient
            moved *= (1 - step * self.alpha / np.linalg.norm(moved, axis=0).clip(min=1e-12)).clip(min=0)
            new_value, new_gradient = loss(moved)
            if new_value <= value + np.sum(gradient * (moved - M)) + np.sum((moved - M) ** 2) / (2 * step):
                M, value, gradient = moved, new_value, new_gradient
                step *= 1.2
            else:
                step /= 2
        return M
