"""Non-linear maps and embeddings. Only SSDR uses the labels."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from sklearn import decomposition, manifold
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import Normalizer

from probml_core.arrays import Array, Seed
from probml_core.learners.checks import check_labels_vary
from probml_core.learners.solvers import lbfgs
from probml_core.methods.algebra import squared_distances
from probml_core.methods.base import CurvedMap, Embedding, estimator
from probml_core.methods.neighbour_based import neighbour_weights


class Cosine(CurvedMap):
    """Standardised rows scaled to length 1, so that d is 2 · (1 − cosine)."""

    uses_unlabelled_rows = False

    def _transformer(self, n_rows: int, n_features: int) -> Any:
        return Normalizer()


@estimator
class KernelPCA(CurvedMap):
    """Kernel PCA with the kernel exp(−d / (`width` × the number of features)). A block counts as one feature."""

    n_components: int = 10
    width: float = 2.0
    random_state: Seed = 0

    def _transformer(self, n_rows: int, n_features: int) -> Any:
        gamma = 1 / (self.width * self._total_variance)
        return decomposition.KernelPCA(self.n_components, kernel="rbf", gamma=gamma, random_state=self.random_state)


@estimator
class LLE(CurvedMap):
    """Locally linear embedding, from scikit-learn."""

    n_components: int = 5
    n_neighbors: int = 15

    def _transformer(self, n_rows: int, n_features: int) -> Any:
        n_neighbors = min(self.n_neighbors, n_rows - 1)
        n_components = min(self.n_components, n_features, n_rows - 2)
        # Repeated rows make the matrix singular, on which the sparse solver fails.
        return manifold.LocallyLinearEmbedding(n_neighbors=n_neighbors, n_components=n_components, eigen_solver="dense")


@estimator
class Isomap(CurvedMap):
    """Isomap, from scikit-learn."""

    n_components: int = 5
    n_neighbors: int = 15

    def _transformer(self, n_rows: int, n_features: int) -> Any:
        n_neighbors = min(self.n_neighbors, n_rows - 1)
        n_components = min(self.n_components, n_features)
        return manifold.Isomap(n_neighbors=n_neighbors, n_components=n_components, eigen_solver="dense")


@estimator
class Laplacian(Embedding):
    """Laplacian eigenmaps, from scikit-learn."""

    n_components: int = 5
    n_neighbors: int = 15
    random_state: Seed = 0

    def _embed(self, X: Array, labels: Array) -> Array:
        sizes = {"n_components": min(self.n_components, len(X) - 2), "n_neighbors": min(self.n_neighbors, len(X) - 1)}
        return np.asarray(manifold.SpectralEmbedding(**sizes, random_state=self.random_state).fit_transform(X))


@estimator
class TSNE(Embedding):
    """t-SNE in two dimensions, from scikit-learn."""

    perplexity: float = 30.0
    random_state: Seed = 0

    def _embed(self, X: Array, labels: Array) -> Array:
        perplexity = min(self.perplexity, (len(X) - 1) / 3)
        init = "pca" if X.shape[1] > 1 else "random"
        tsne = manifold.TSNE(perplexity=perplexity, init=init, random_state=self.random_state)
        return np.asarray(tsne.fit_transform(X), dtype=float)


def neighbour_probabilities(X: Array, perplexity: float) -> Array:
    """Each row's Gaussian weights on the others, with the width that gives this perplexity, found by bisection."""
    distances = squared_distances(X)
    log_precision = np.zeros((len(X), 1))
    for step in 8 / 2.0 ** np.arange(20):
        P = neighbour_weights(distances * np.exp(log_precision))
        too_wide = -np.sum(P * np.log(P), axis=1, keepdims=True) > np.log(perplexity)
        log_precision += np.where(too_wide, step, -step)
    return P


def neighbour_cross_entropy(Y: Array, P: Array) -> tuple[float, Array]:
    """SNE's Σᵢ KL(Pᵢ ‖ Qᵢ), less a constant, and its gradient in Y."""
    distances = squared_distances(Y)
    Q = neighbour_weights(distances.copy())
    rows, nearest = np.arange(len(Y)), Q.argmax(axis=1)
    # −log qᵢⱼ is dᵢⱼ plus a number for each i, which is exact at the nearest row however far the others are.
    value = np.vdot(P, distances) - np.sum(distances[rows, nearest] + np.log(Q[rows, nearest]))
    slopes = np.subtract(P, Q, out=Q)
    return float(value), 2 * (slopes.sum(axis=0)[:, None] * Y - slopes @ Y - slopes.T @ Y)


@estimator
class SNE(Embedding):
    """Stochastic neighbour embedding in two dimensions, started from the principal axes."""

    perplexity: float = 30.0
    max_iter: int = 150

    def _embed(self, X: Array, labels: Array) -> Array:
        P = neighbour_probabilities(X, min(self.perplexity, (len(X) - 1) / 3))
        start = decomposition.PCA(min(2, X.shape[1]), svd_solver="full").fit_transform(X)
        return lbfgs(lambda Y: neighbour_cross_entropy(Y, P), start, max_iter=self.max_iter, tol=1e-5)[0]


def reconstruction_weights(X: Array, n_neighbors: int, ridge: float) -> sparse.csr_array:
    """LLE's R: the weights, summing to 1, with which each row's neighbours rebuild it best."""
    neighbours = NearestNeighbors(n_neighbors=n_neighbors).fit(X).kneighbors(return_distance=False)
    steps = X[neighbours] - X[:, None]
    gram = steps @ steps.mT
    gram += (ridge * np.einsum("nkk->n", gram) + 1e-12)[:, None, None] * np.eye(n_neighbors)
    weights = np.linalg.solve(gram, np.ones(n_neighbors))
    weights /= weights.sum(axis=1, keepdims=True)
    return sparse.csr_array((weights.ravel(), neighbours.ravel(), np.arange(len(X) + 1) * n_neighbors), (len(X),) * 2)


@estimator
class SSDR(Embedding):
    """Semi-supervised LLE: the labelled rows are pinned, and the others minimise tr(YᵀAY), A = (I − R)ᵀ(I − R).

    A labelled row's coordinates are its standardised probability, and a fifth of its first principal score.
    """

    n_neighbors: int = 15
    ridge: float = 0.1

    def _embed(self, X: Array, labels: Array) -> Array:
        known = ~np.isnan(labels)
        check_labels_vary(labels[known])
        principal = decomposition.PCA(1, whiten=True, svd_solver="full").fit_transform(X)[:, 0]
        Y = np.column_stack([(labels - np.nanmean(labels)) / np.nanstd(labels), principal / 5])
        if not known.all():
            rest = sparse.eye_array(len(X)) - reconstruction_weights(X, min(self.n_neighbors, len(X) - 1), self.ridge)
            A = (rest.T @ rest).tocsr()[~known]
            # The tiny ridge settles a part of the graph without any labelled row at the centre.
            Y[~known] = spsolve(A[:, ~known] + 1e-9 * sparse.eye_array(A.shape[0]), -A[:, known] @ Y[known])
        return Y
