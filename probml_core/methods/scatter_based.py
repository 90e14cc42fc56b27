"""Linear methods that solve for M in closed form, from scatter matrices."""

import numpy as np
from scipy import linalg
from sklearn import decomposition
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import NearestNeighbors

from probml_core.arrays import Array
from probml_core.methods.algebra import class_scatters, matrix_power, neighbour_graph, pair_scatter
from probml_core.methods.base import LinearMethod, estimator


@estimator
class PCA(LinearMethod):
    """The widest directions: a number of them, or as many as hold a share of the variance."""

    n_components: float = 0.9
    uses_unlabelled_rows = True

    def _learn(self, X: Array, targets: Array) -> Array:
        wanted = min(self.n_components, *X.shape)
        return np.asarray(decomposition.PCA(wanted, svd_solver="full").fit(X).components_)


@estimator
class LPP(LinearMethod):
    """Locality preserving projections: XᵀLXw = λXᵀDXw for the smallest λ, with heat weights on a neighbour graph."""

    n_components: int = 5
    n_neighbors: int = 10
    uses_unlabelled_rows = True

    def _learn(self, X: Array, targets: Array) -> Array:
        graph = neighbour_graph(X, self.n_neighbors).tocoo()
        lengths = np.sum((X[graph.row] - X[graph.col]) ** 2, axis=1)
        graph.data = np.exp(-lengths / (2 * lengths.mean() or 1))
        # In a direction without spread, both sides are zero.
        span = linalg.orth(X.T @ X, rcond=1e-10)
        Y = X @ span
        _, vectors = linalg.eigh(pair_scatter(graph, Y, Y) / 2, Y.T @ (graph.sum(axis=1)[:, None] * Y))
        return np.asarray((span @ vectors[:, : self.n_components]).T * np.sqrt(graph.sum()))


@estimator
class LDA(LinearMethod):
    """Fisher's one direction between two classes, with the Ledoit-Wolf covariance."""

    threshold: float | None = None
    shrinkage: float = 0.0

    def _learn(self, X: Array, targets: Array) -> Array:
        return np.asarray(LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto").fit(X, targets).coef_)


@estimator
class GMML(LinearMethod):
    """The geometric mean W = S⁻¹ ♯ₜ D, over all pairs. At t = ½ it solves WSW = D.

    S and D are the mean scatters of same-class and mixed pairs, each plus `alpha` times the identity.
    """

    t: float = 0.5
    alpha: float = 1e-6
    threshold: float | None = None
    shrinkage: float = 0.0

    def _learn(self, X: Array, targets: Array) -> Array:
        S, D = (scatter + self.alpha * np.eye(X.shape[1]) for scatter in class_scatters(X, targets))
        root = matrix_power(S, 0.5)
        return matrix_power(root @ D @ root, self.t / 2) @ matrix_power(S, -0.5)


@estimator
class LocallySupervised(LinearMethod):
    """The directions in which a row's nearest of the other class lie farther than its nearest of its own.

    With C and B the scatters to those neighbours, these are the eigenvectors of C − B with negative eigenvalues.
    Keeping all the others too would only rotate the rows.
    """

    n_components: int | None = None
    n_neighbors: int = 5
    threshold: float | None = None
    shrinkage: float = 0.0

    def _learn(self, X: Array, targets: Array) -> Array:
        return self._directions(*np.linalg.eigh(self._margin(X, targets)))

    def _margin(self, X: Array, targets: Array) -> Array:
        """The matrix C − B. Without a query, `kneighbors` leaves each row out of its own neighbours."""
        margin = np.zeros((X.shape[1], X.shape[1]))
        for value in (0, 1):
            own, other = X[targets == value], X[targets != value]
            for sign, pool, query in ((1, own, None), (-1, other, own)):
                n_candidates = len(pool) - 1 if query is None else len(pool)
                count = min(self.n_neighbors, n_candidates)
                for places in NearestNeighbors(n_neighbors=count).fit(pool).kneighbors(query)[1].T:
                    margin += sign * (own - pool[places]).T @ (own - pool[places]) / count
        return margin

    def _directions(self, values: Array, vectors: Array) -> Array:
        n_negative = int(np.sum(values < -1e-9 * np.abs(values).max()))
        return np.asarray(vectors[:, np.argsort(values, kind="stable")[: max(1, n_negative)]].T[: self.n_components])


@estimator
class CMM(LinearMethod):
    """Constraint margin maximisation: the top eigenvectors of Cov(X) + beta · (D − S), with Cov over all rows."""

    n_components: int = 2
    beta: float = 10.0
    threshold: float | None = None
    shrinkage: float = 0.0
    uses_unlabelled_rows = True

    def _learn(self, X: Array, targets: Array) -> Array:
        S, D = class_scatters(X, targets)
        _, vectors = np.linalg.eigh(X.T @ X / len(X) + self.beta * (D - S))
        return np.asarray(vectors.T[::-1][: self.n_components])


@estimator
class LRML(LinearMethod):
    """Laplacian regularised metric learning: W = B⁻¹, which minimises tr(WB) − log det W.

    B = G + S + alpha·I − γD, with G the mean scatter of neighbouring rows, labelled or not. B has to stay positive
    definite, so γ is the share `push` of the largest value that allows.
    """

    push: float = 0.9
    alpha: float = 0.1
    n_neighbors: int = 10
    threshold: float | None = None
    shrinkage: float = 0.0
    uses_unlabelled_rows = True

    def _learn(self, X: Array, targets: Array) -> Array:
        S, D = class_scatters(X, targets)
        graph = neighbour_graph(X, self.n_neighbors)
        pull = pair_scatter(graph, X, X) / graph.sum() + S + self.alpha * np.eye(X.shape[1])
        return matrix_power(pull - self.push / linalg.eigvalsh(D, pull)[-1] * D, -0.5)
