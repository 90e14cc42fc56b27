"""The tutorial's methods that learn from answers about pairs: online, interactive, active, and by transfer."""

from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from probml_core.arrays import Array, Seed
from probml_core.errors import InputError
from probml_core.fitted.metric import Linear
from probml_core.learners import checks
from probml_core.learners.base import Standardiser
from probml_core.learners.history import History
from probml_core.learners.solvers import projected_subgradient, psd_root
from probml_core.methods.algebra import draw_balanced_pairs
from probml_core.methods.base import LinearMethod, estimator
from probml_core.methods.scatter_based import LocallySupervised
from probml_core.parallel import one_blas_thread
from probml_core.progress import checkpoint


def _answered(X: Array, pairs: ArrayLike, alike: ArrayLike) -> tuple[Array, Array]:
    """Each answered pair's difference, and +1 for alike or −1."""
    first, second = checks.check_pairs(pairs, X).T
    signs = 2 * checks.check_alike(alike, len(first)) - 1
    return (X[first] - X[second])[~np.isnan(signs)], signs[~np.isnan(signs)]


@estimator
class PairMethod(LinearMethod):
    """A linear method that learns from pairs.

    `fit_pairs` takes answers. `fit` draws `n_pairs` at random, and calls those of one class alike.
    """

    n_pairs: int = 400
    threshold: float | None = None
    shrinkage: float = 0.0
    random_state: Seed = 0

    @one_blas_thread()
    def fit_pairs(self, X: ArrayLike, pairs: ArrayLike, alike: ArrayLike) -> Self:
        """Learn from answers, in their order. The arguments are those of `FeedbackML.fit`."""
        features = checks.check_features(self, X, reset=True)
        self._standardiser = Standardiser(features, self.blocks)
        scaled = self._standardiser(features)
        M = self._from_pairs(scaled, *_answered(scaled, pairs, alike))
        return self._keep(M, scaled, self._standardiser)

    def _learn(self, X: Array, targets: Array) -> Array:
        rng = check_random_state(self.random_state)
        first, second = rng.permutation(draw_balanced_pairs(targets, self.n_pairs, rng).T).T
        return self._from_pairs(X, X[first] - X[second], np.where(targets[first] == targets[second], 1, -1))

    def _from_pairs(self, X: Array, steps: Array, signs: Array) -> Array:
        raise NotImplementedError


@estimator
class POLA(PairMethod):
    """Pseudo-metric online learning. After each pair, (W, b) is projected on y·(b − d) ≥ 1, and then on W ⪰ 0, b ≥ 1.

    `relaxation` shortens the first step, for answers that no metric separates. b is `threshold_`.
    """

    relaxation: float = 0.0

    def _from_pairs(self, X: Array, steps: Array, signs: Array) -> Array:
        W = np.zeros((X.shape[1], X.shape[1]))
        self.threshold_ = 1.0
        for step, sign in zip(steps, signs, strict=True):
            if checkpoint():
                break
            size = max(0, sign * (step @ W @ step - self.threshold_) + 1) / (1 + (step @ step) ** 2 + self.relaxation)
            W = W - sign * size * np.outer(step, step)
            self.threshold_ = max(1, self.threshold_ + sign * size)
            if sign > 0 and size:
                root = psd_root(W, len(W))
                W = root.T @ root
        return psd_root(W, len(W))


@estimator
class OnlineITML(PairMethod):
    """Online ITML, in the style of Davis et al. and Jain et al., whose formulas we could not check.

    From the identity, each pair that breaks its bound moves W to the minimum of

        tr(W W₀⁻¹) − log det(W W₀⁻¹)  +  rate / 2 · (d / bound − 1)²

    The `bounds_` are the 5th percentile of Euclidean d for alike pairs, and the 95th for the others.
    """

    rate: float = 0.1

    def _from_pairs(self, X: Array, steps: Array, signs: Array) -> Array:
        lengths = np.sum((X - X[check_random_state(self.random_state).permutation(len(X))]) ** 2, axis=1)
        self.bounds_ = np.percentile(np.append(lengths[lengths > 0], lengths.max() or 1), [5, 95])
        W = np.eye(X.shape[1])
        for step, sign in zip(steps, signs, strict=True):
            if checkpoint():
                break
            pull = W @ step
            bound = self.bounds_[0] if sign > 0 else self.bounds_[1]
            ratio = step @ pull / bound
            if ratio > 0 and (ratio > 1) == (sign > 0):
                # The new ratio r solves 1/r − 1/ratio = rate · (r − 1).
                lead = self.rate * ratio - 1
                reached = (lead + np.sqrt(lead**2 + 4 * self.rate * ratio**2)) / (2 * self.rate * ratio)
                W = W + np.outer(pull, pull) * (reached - ratio) / (ratio**2 * bound)
        return psd_root(W, len(W))


@estimator
class BayesianActive(PairMethod):
    """Bayesian active metric learning, in the style of Yang, Jin and Sukthankar, whose formulas we could not check.

    P(alike) = σ(b − Σₗ γₗ (uₗᵀv)²) for a pair's difference v and the first `n_components` principal directions u.
    The posterior of (b, γ) is Jaakkola and Jordan's variational one, with `mean_` and `covariance_`. The prior has
    `precision`, and is centred on Euclidean distance.
    """

    n_components: int = 20
    precision: float = 1.0

    def next_pairs(self, X: ArrayLike, n_pairs: int = 1) -> Array:
        """The pairs, among some random ones, whose answer has the highest entropy, as positions in X."""
        check_is_fitted(self)
        scaled = self._standardiser(checks.check_features(self, X, reset=False))
        rng = np.random.default_rng([check_random_state(self.random_state).randint(2**31), self._n_answers])
        pairs = np.unique(np.sort(rng.integers(len(scaled), size=(2000, 2))), axis=0)
        pairs = pairs[pairs[:, 0] != pairs[:, 1]]
        terms = self._terms(scaled[pairs[:, 0]] - scaled[pairs[:, 1]])
        logits = terms @ self.mean_ / np.sqrt(1 + np.pi / 8 * np.sum(terms @ self.covariance_ * terms, axis=1))
        return np.asarray(pairs[np.argsort(np.abs(logits))[:n_pairs]])

    def _terms(self, steps: Array) -> Array:
        return np.column_stack([np.ones(len(steps)), -((steps @ self.directions_.T) ** 2)])

    def _from_pairs(self, X: Array, steps: Array, signs: Array) -> Array:
        self.directions_ = np.linalg.eigh(X.T @ X).eigenvectors.T[::-1][: self.n_components]
        self._n_answers = len(steps)
        terms = self._terms(steps)
        start = np.append(1, np.full(len(self.directions_), 1 / self._standardiser.total_variance))
        widths = np.ones(len(steps))
        for _ in range(200):
            bends = np.tanh(widths / 2) / (4 * widths)
            self.covariance_ = np.linalg.inv(self.precision * np.eye(len(start)) + 2 * (terms.T * bends) @ terms)
            self.mean_ = self.covariance_ @ (self.precision * start + signs @ terms / 2)
            earlier = widths
            widths = np.sqrt((terms @ self.mean_) ** 2 + np.sum(terms @ self.covariance_ * terms, 1))
            if np.allclose(earlier, widths, rtol=1e-6) or checkpoint():
                break
        return np.asarray(np.sqrt(self.mean_[1:, None].clip(min=0)) * self.directions_)


@estimator
class TransferML(PairMethod):
    """Transfer metric learning, in the style of Zhang and Yeung, whose formulas we could not check.

    Z has a column for each of the fitted linear `sources`' W, scaled to a mean d of 1, and one for the new W. At the
    best task covariance, which is `task_covariance_`, the objective is

        mean over pairs of max(0, 1/2 − y·(1 − d))  +  alpha / 2 · ‖W‖²  +  relatedness / 2 · (Z's nuclear norm)²
    """

    sources: Sequence[Linear] = ()
    alpha: float = 0.1
    relatedness: float = 1.0

    def __sklearn_clone__(self) -> Self:
        """A clone whose sources stay fitted."""
        return type(self)(**self.get_params(deep=False))

    def _from_pairs(self, X: Array, steps: Array, signs: Array) -> Array:
        if any(source.components_.shape[1] != self.n_features_in_ for source in self.sources):
            raise InputError("A source was fitted to other columns than X has. Give the same.")
        maps = [self._standardiser.from_units(source.components_) for source in self.sources]
        self.source_matrices_ = [M.T @ M / (2 * np.sum((X @ M.T) ** 2) / len(X) or 1) for M in maps]

        def tasks(W: Array) -> tuple[Array, Array, Array]:
            return np.linalg.svd(np.array([each.ravel() for each in (*self.source_matrices_, W)]), full_matrices=False)

        def objective(M: Array) -> tuple[float, Array]:
            W = M.T @ M
            shortfalls = (0.5 - signs * (1 - np.sum((steps @ M.T) ** 2, axis=1))).clip(min=0)
            left, sizes, right = tasks(W)
            penalty = self.alpha * np.sum(W**2) + self.relatedness * sizes.sum() ** 2
            gradient = (steps.T * signs * (shortfalls > 0)) @ steps / max(1, len(steps)) + self.alpha * W
            gradient += self.relatedness * sizes.sum() * (left[-1] @ right).reshape(W.shape)
            return shortfalls.sum() / max(1, len(steps)) + penalty / 2, (gradient + gradient.T) / 2

        history = History(None)
        projected_subgradient(objective, np.eye(X.shape[1]) / X.shape[1], max_iter=1000, tol=1e-7, history=history)
        left, sizes, _ = tasks(history.best.T @ history.best)
        self.task_covariance_ = (left * sizes) @ left.T / (sizes.sum() or 1)
        return history.best


@estimator
class IMet(LocallySupervised):
    """Interactive metric learning, in the style of Wang, Sun, Hu and Ebadollahi, whose formulas we could not check.

    `fit` is the tutorial's LSML, on the matrix `margin_`. An answer adds ±vvᵀ to that for `strength` of the rows,
    and `updated` moves the `eigenvalues_` and `eigenvectors_` to first order, without decomposing it again.
    """

    strength: float = 0.01

    def updated(self, X: ArrayLike, pairs: ArrayLike, alike: ArrayLike) -> Self:
        """A copy that has taken in these answers. The arguments are those of `FeedbackML.fit`."""
        check_is_fitted(self)
        steps, signs = _answered(self._standardiser(checks.check_features(self, X, reset=False)), pairs, alike)
        change = self.strength * self._n_rows * (steps.T * signs) @ steps
        coupling = self.eigenvectors_.T @ change @ self.eigenvectors_
        gaps = self.eigenvalues_ - self.eigenvalues_[:, None]
        turns = np.divide(coupling, gaps, np.zeros_like(gaps), where=np.abs(gaps) > 1e-9 * np.abs(gaps).max())
        twin = copy(self)
        twin.margin_ = self.margin_ + change
        twin.eigenvalues_ = self.eigenvalues_ + coupling.diagonal()
        twin.eigenvectors_ = np.linalg.qr(self.eigenvectors_ + self.eigenvectors_ @ turns)[0]
        M = self._directions(twin.eigenvalues_, twin.eigenvectors_)
        twin._unblended = M
        return twin._blend()

    def _learn(self, X: Array, targets: Array) -> Array:
        self.margin_ = self._margin(X, targets)
        self._n_rows = len(X)
        self.eigenvalues_, self.eigenvectors_ = np.linalg.eigh(self.margin_)
        return self._directions(self.eigenvalues_, self.eigenvectors_)
