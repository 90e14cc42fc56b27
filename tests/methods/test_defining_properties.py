"""Each method that we wrote, against its definition worked out by plain loops."""

from itertools import combinations

import numpy as np
import pytest
from planted import numerical_gradient, planted_rows, standardised
from scipy import linalg, special, stats
from scipy.spatial.distance import cdist
from sklearn.manifold import trustworthiness

from probml_core.methods import METHODS, embeddings
from probml_core.methods.neighbour_based import LargeMargin, kernel_regression_error
from probml_core.methods.r2ml import onto_simplex

RAW, Y = planted_rows(40, noise=0.3)
X, CLASSES = standardised(RAW), 1.0 * (Y > 0.5)
M = np.random.default_rng(0).normal(size=(5, 5)) / 2
SQUARED = cdist(X, X, "sqeuclidean")
RANKED = SQUARED.argsort(axis=1)[:, 1:]
GAPPY = np.where(np.arange(40) < 25, Y, np.nan)


def fitted(name, labels=Y, **parameters):
    return METHODS[name].build(**parameters).fit(X, labels)


def scatter(pairs):
    return np.mean([np.outer(X[i] - X[j], X[i] - X[j]) for i, j in pairs], axis=0)


def class_scatters(n_rows=40):
    pairs = list(combinations(range(n_rows), 2))
    return [scatter([(i, j) for i, j in pairs if (CLASSES[i] == CLASSES[j]) == alike]) for alike in (True, False)]


def graph(n_neighbors):
    edges = np.zeros((40, 40))
    np.put_along_axis(edges, RANKED[:, :n_neighbors], 1, axis=1)
    return np.maximum(edges, edges.T)


def assert_spans(learner, vectors):
    np.testing.assert_allclose(learner.get_mahalanobis_matrix(), vectors @ vectors.T, atol=1e-8)


def test_cosine():
    np.testing.assert_allclose(fitted("cosine").pairwise_distances(X), 2 * cdist(X, X, "cosine"), atol=1e-12)


def test_gmml_solves_wsw_equals_d():
    S, D = class_scatters()
    W = fitted("gmml", alpha=0).get_mahalanobis_matrix()
    np.testing.assert_allclose(W @ S @ W, D, atol=1e-9)
    np.testing.assert_allclose(fitted("gmml", alpha=0, t=0).get_mahalanobis_matrix(), np.linalg.inv(S), atol=1e-9)


def test_itml_meets_feasible_constraints_and_without_any_stays_euclidean():
    separable = standardised(np.column_stack([CLASSES + X[:, 0] / 50, X[:, 1:]]))
    learner = METHODS["itml"].build(gamma=1e4, n_pairs=100).fit(separable, CLASSES)
    ratios = learner.pairwise_distances(separable)[*learner.pairs_] / learner.bounds_
    assert (CLASSES[learner.pairs_[0]] == CLASSES[learner.pairs_[1]]).tolist() == [True] * 50 + [False] * 50
    assert ratios[:50].max() < 1.01 and ratios[50:].min() > 0.99
    np.testing.assert_allclose(fitted("itml", gamma=0).get_mahalanobis_matrix(), np.eye(5), atol=1e-3)


def test_lmnn_objective_and_gradient():
    d, total = cdist(X @ M.T, X @ M.T, "sqeuclidean"), 0
    for i in range(40):
        for j in [j for j in RANKED[i] if CLASSES[j] == CLASSES[i]][:3]:
            total += 0.6 * d[i, j] + 0.4 * np.maximum(0, 1 + d[i, j] - d[i, CLASSES[i] != CLASSES]).sum()
    objective = LargeMargin(X, CLASSES, 3, 0.4)
    assert objective(M)[0] == pytest.approx(total / 40)
    np.testing.assert_allclose(objective(M)[1], numerical_gradient(lambda at: objective(at)[0], M), atol=1e-5)


def test_mlkr_objective_and_gradient():
    kernel = np.exp(-cdist(X @ M.T, X @ M.T, "sqeuclidean")) - np.eye(40)
    value, gradient = kernel_regression_error(M, X, Y)
    assert value == pytest.approx(np.sum((kernel @ Y / kernel.sum(axis=1) - Y) ** 2))
    np.testing.assert_allclose(
        gradient, numerical_gradient(lambda at: kernel_regression_error(at, X, Y)[0], M), atol=1e-6
    )


def test_lowrank_drops_whole_features():
    learner = METHODS["lowrank"].build(alpha=0.05, n_components=2).fit(*planted_rows(300))
    assert learner.components_.shape == (2, 5)
    assert learner.components_.any(axis=0).tolist() == [True, True, False, False, False]


def test_r2ml_lowers_its_objective_and_mixes_its_maps():
    learner = fitted("r2ml", n_rounds=5)
    g, alike = learner.memberships_, CLASSES[:, None] == CLASSES
    each = [cdist(X @ L.T, X @ L.T, "sqeuclidean") for L in learner.maps_]
    mixed = [np.outer(g[:, k], g[:, k]) * d for k, d in enumerate(each)]
    losses = [np.where(alike, pull, np.maximum(0, 1 - d)).mean() for pull, d in zip(mixed, each, strict=True)]
    assert learner.objectives_[-1] == pytest.approx(sum(losses) + 0.01 * np.linalg.svd(learner.maps_)[1].sum())
    assert np.diff(learner.objectives_).max() <= 0
    np.testing.assert_allclose(learner.pairwise_distances(X), sum(mixed), atol=1e-12)
    np.testing.assert_allclose(onto_simplex(np.array([[0.5, 0.3, -1], [3, 0, 0]])), [[0.6, 0.4, 0], [1, 0, 0]])
    assert g.min() >= 0 and np.allclose(g.sum(axis=1), 1)


def test_lpp_solves_its_generalised_eigenproblem():
    edges = graph(10)
    weights = edges * np.exp(-SQUARED / (2 * SQUARED[edges > 0].mean()))
    degrees = np.diag(weights.sum(axis=1))
    vectors = linalg.eigh(X.T @ (degrees - weights) @ X, X.T @ degrees @ X)[1]
    assert_spans(fitted("lpp", n_components=2), vectors[:, :2] * np.sqrt(weights.sum()))


def test_xing_meets_its_constraint_and_no_nearby_metric_does_better():
    learner = fitted("xing", alpha=0)
    S, steps = class_scatters()[0], X[learner.pairs_[0]] - X[learner.pairs_[1]]

    def spread(M):
        return np.linalg.norm(steps @ M.T, axis=1).mean() / np.sqrt(np.trace(M @ S @ M.T))

    best, nudges = learner.components_, np.random.default_rng(0).normal(0, 0.02, (200, 5, 5))
    assert np.trace(best @ S @ best.T) == pytest.approx(1, abs=1e-3)
    assert max(spread(best + nudge) for nudge in nudges) < spread(best)


def test_locally_supervised_keeps_the_negative_eigenvectors():
    C, B = (
        scatter([(i, j) for i in range(40) for j in [j for j in RANKED[i] if (CLASSES[j] == CLASSES[i]) == alike][:5]])
        for alike in (True, False)
    )
    values, vectors = np.linalg.eigh(C - B)
    assert 0 < np.sum(values < 0) < 5
    assert_spans(fitted("locally_supervised"), vectors[:, values < 0])


def test_cmm_uses_all_rows_for_the_variance_and_labelled_ones_for_the_margin():
    S, D = class_scatters(25)
    assert_spans(fitted("cmm", GAPPY, beta=0.5), np.linalg.eigh(X.T @ X / 40 + 0.5 * (D - S))[1][:, -2:])


def test_lrml_inverts_its_scatter():
    S, D = class_scatters(25)
    pull = scatter(np.argwhere(graph(10))) + S + 0.1 * np.eye(5)
    B = pull - 0.9 * D / np.linalg.eigvals(np.linalg.solve(pull, D)).real.max()
    np.testing.assert_allclose(fitted("lrml", GAPPY).get_mahalanobis_matrix() @ B, np.eye(5), atol=1e-8)


def test_ssdr_pins_labelled_rows_and_the_others_are_stationary():
    embedding = fitted("ssdr", GAPPY).embedding_
    R = embeddings.reconstruction_weights(X, 15, 0.1).toarray()
    np.testing.assert_allclose(embedding[:25, 0], stats.zscore(Y[:25]))
    np.testing.assert_allclose(((np.eye(40) - R).T @ (np.eye(40) - R) @ embedding)[25:], 0, atol=1e-7)
    np.testing.assert_allclose(embeddings.reconstruction_weights(X, 15, 1e-9) @ X, X, atol=1e-5)
    assert np.corrcoef(embedding[25:, 0], Y[25:])[0, 1] > 0.7


def test_sne_perplexity_objective_and_gradient():
    P, points = embeddings.neighbour_probabilities(X, 8), X[:, :2]
    np.testing.assert_allclose(np.exp(stats.entropy(P, axis=1)), 8, rtol=1e-3)
    logits = -cdist(points, points, "sqeuclidean") - 1e9 * np.eye(40)
    value, gradient = embeddings.neighbour_cross_entropy(points, P)
    assert value == pytest.approx(-np.sum(P * special.log_softmax(logits, axis=1)))
    expected = numerical_gradient(lambda at: embeddings.neighbour_cross_entropy(at, P)[0], points.copy())
    np.testing.assert_allclose(gradient, expected, atol=1e-5)
    assert trustworthiness(X, fitted("sne").embedding_) > trustworthiness(X, fitted("pca", n_components=2).transform(X))
