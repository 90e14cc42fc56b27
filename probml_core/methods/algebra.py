"""Sums over pairs, as matrix products."""

import numpy as np
from scipy import sparse
from sklearn.neighbors import kneighbors_graph

from probml_core.arrays import Array
from probml_core.learners.triplets import block_distances


def squared_distances(Z: Array) -> Array:
    return block_distances(Z[None])[0]


def pair_scatter(weights: Array | sparse.sparray, A: Array, B: Array) -> Array:
    """Σᵢⱼ weightsᵢⱼ (aᵢ − aⱼ)(bᵢ − bⱼ)ᵀ. With A = XMᵀ and B = X it is half the gradient of Σ weights · d in M."""
    degrees = weights.sum(axis=0) + weights.sum(axis=1)
    return np.asarray((degrees[:, None] * A - weights @ A - weights.T @ A).T @ B)


def class_scatters(X: Array, classes: Array) -> tuple[Array, Array]:
    """The mean of vvᵀ over the differences v of same-class pairs, and over those of mixed pairs."""
    sides = [X[classes == value] for value in (0, 1)]
    sizes = np.array([len(side) for side in sides])
    spreads = [np.atleast_2d(np.cov(side.T, bias=True)) for side in sides]
    gap = sides[0].mean(axis=0) - sides[1].mean(axis=0)
    similar = (sizes[0] ** 2 * spreads[0] + sizes[1] ** 2 * spreads[1]) / np.sum(sizes * (sizes - 1) / 2)
    return similar, spreads[0] + spreads[1] + np.outer(gap, gap)


def draw_pairs(classes: Array, count: int, rng: np.random.RandomState, *, alike: bool) -> Array:
    """Random pairs of two rows, in shape (2, count): of one class, or else of both."""
    first = rng.randint(len(classes), size=count)
    second = np.empty_like(first)
    for value in (0, 1):
        partners = np.flatnonzero((classes == value) == alike)
        chosen = classes[first] == value
        offsets = rng.randint(int(alike), len(partners), size=chosen.sum())
        second[chosen] = partners[(np.searchsorted(partners, first[chosen]) + offsets) % len(partners)]
    return np.stack([first, second])


def draw_balanced_pairs(classes: Array, count: int, rng: np.random.RandomState) -> Array:
    """Pairs of one class in the first half, and mixed pairs in the second."""
    return np.hstack([draw_pairs(classes, count // 2, rng, alike=alike) for alike in (True, False)])


def neighbour_graph(X: Array, n_neighbors: int) -> sparse.csr_array:
    """The adjacency matrix, with 1 where either row is among the other's nearest."""
    graph = sparse.csr_array(kneighbors_graph(X, min(n_neighbors, len(X) - 1)))
    return graph.maximum(graph.T)


def matrix_power(A: Array, power: float) -> Array:
    """Any real power of a symmetric positive definite matrix."""
    values, vectors = np.linalg.eigh(A)
    return np.asarray((vectors * values.clip(min=1e-12 * values[-1]) ** power) @ vectors.T)
