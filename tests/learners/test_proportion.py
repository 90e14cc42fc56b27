import numpy as np
import pytest
from planted import alignment, group_means, numerical_gradient, planted_groups, planted_rows
from scipy.special import expit
from scipy.stats import binom
from sklearn.metrics import roc_auc_score

from probml_core import ProportionML
from probml_core.learners.proportion import separating_map
from probml_core.learners.share_model import ShareLikelihood


def test_objective_is_the_binomial_deviance_and_its_gradient_matches_finite_differences():
    X, y, groups, _ = planted_groups(40)
    parameters, shares = np.random.default_rng(0).normal(size=6), y[::4]
    likelihood = ShareLikelihood(X, groups, shares, alpha=0.7)
    means = expit(X @ parameters[:5] + parameters[5]).reshape(-1, 4).mean(axis=1)
    deviance = np.sum(binom.logpmf(4 * shares, 4, shares) - binom.logpmf(4 * shares, 4, means))
    value, gradient = likelihood(parameters)
    assert value == pytest.approx(deviance + 0.35 * np.sum(parameters[:5] ** 2))
    np.testing.assert_allclose(gradient, numerical_gradient(lambda point: likelihood(point)[0], parameters), atol=1e-6)


def test_separating_map_matches_a_sum_over_all_pairs():
    X, p = planted_rows(30)
    steps, alike = X[:, None] - X, np.outer(p, p) + np.outer(1 - p, 1 - p)
    S, D = (np.einsum("ij,ija,ijb->ab", weights / weights.sum(), steps, steps) for weights in (alike, 1 - alike))
    J = 4 * np.linalg.inv(S / 2 + 3 * np.eye(5))
    values, vectors = np.linalg.eigh(J @ (D - S) @ J)
    M = separating_map(X, p)
    np.testing.assert_allclose(M.T @ M, (vectors * values.clip(min=0)) @ vectors.T, atol=1e-12)


def test_recovers_a_planted_metric_and_the_hidden_classes():
    X, y, groups, _ = planted_groups(800, size=8)
    learner = ProportionML().fit(X * 100 + 7, y, groups=groups)
    new, _, _, truth = planted_groups(seed=1)
    assert alignment(learner) > 0.97
    assert roc_auc_score(truth, learner.predict_probability(new * 100 + 7)) > 0.97


def test_finds_a_class_that_no_straight_line_separates():
    X, _, groups, _ = planted_groups(800)
    truth = np.hypot(X[:, 0], X[:, 1]) > 1.2
    learner = ProportionML().fit(X, group_means(truth.astype(float), groups), groups=groups)
    assert roc_auc_score(truth, learner.predict_probability(X)) > 0.9


def test_exact_shares_are_met_and_population_shares_are_not_forced():
    X, y, groups, _ = planted_groups()
    y[-4:] = np.nan
    exact, population = (ProportionML(shares=kind).fit(X, y, groups=groups) for kind in ("exact", "population"))
    np.testing.assert_allclose(group_means(exact.probabilities_, groups)[:-4], y[:-4], atol=1e-9)
    np.testing.assert_allclose(exact.probabilities_[-4:], exact.predict_probability(X[-4:]))
    np.testing.assert_allclose(population.probabilities_, population.predict_probability(X), atol=1e-9)
