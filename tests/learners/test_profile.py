import numpy as np
import pytest
from planted import numerical_gradient, planted_groups, planted_rows, standardised
from scipy.spatial.distance import cdist, pdist
from scipy.stats import multivariate_normal
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, Matern, PairwiseKernel
from sklearn.metrics import roc_auc_score

from probml_core import InML, MetricPredictor, ProfileML, ProportionML
from probml_core.learners.gaussian_process import NegativeLogPosterior, Posterior

RNG = np.random.default_rng(0)
U, Y, VOTES = RNG.normal(size=(25, 3)).clip(-2, 2), RNG.normal(size=(25, 2)), RNG.uniform(0.3, 3, 25)


def curved(n_rows, seed=0, noise=0.03):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 5))
    truth = 0.1 + 0.8 * np.exp(-(X[:, 0] ** 2 + X[:, 1] ** 2) / 2)
    return X, (truth + noise * rng.normal(size=n_rows)).clip(0, 1), truth


def reference_kernel(kernel, A, B):
    (matern, linear, additive), weights = kernel.amplitudes, kernel.weights
    by_column = sum(weight * RBF(1)(A[:, [j]], B[:, [j]]) for j, weight in enumerate(weights))
    return matern * Matern(weights**-0.5, nu=1.5)(A, B) + linear * (A * weights) @ B.T + additive * by_column


@pytest.mark.parametrize("seed", range(3))
def test_the_evidence_is_the_normal_density_and_its_gradient_is_right(seed):
    objective = NegativeLogPosterior(U, Y, VOTES)
    point = np.random.default_rng(seed).normal(size=objective.start.shape)
    hyperparameters, (value, gradient) = objective.hyperparameters(point), objective(point)
    np.testing.assert_allclose(hyperparameters.kernel(U, U), reference_kernel(hyperparameters.kernel, U, U), atol=1e-3)
    density = (
        multivariate_normal(cov=hyperparameters.kernel(U, U) + np.diag(hyperparameters.noise(VOTES))).logpdf(Y.T).sum()
    )
    assert value == pytest.approx(-density - Y.size * np.log(2 * np.pi) / 2 + point @ point / 2)
    np.testing.assert_allclose(gradient, numerical_gradient(lambda at: objective(at)[0], point), atol=1e-5)


def test_a_wide_block_has_one_weight_and_no_curves_and_the_gradient_is_still_right():
    rng = np.random.default_rng(0)
    wide = np.hstack([U, rng.normal(0, 0.2, (25, 20))])
    objective = NegativeLogPosterior(wide, Y, VOTES, np.repeat(range(4), [1, 1, 1, 20]))
    point = rng.normal(size=10)
    kernel = objective.hyperparameters(point).kernel
    curves = kernel.amplitudes[2] * kernel.weights[-1] * sum(RBF(1)(column[:, None]) for column in wide.T[3:])
    np.testing.assert_allclose(kernel(wide, wide), reference_kernel(kernel, wide, wide) - curves, atol=1e-3)
    np.testing.assert_allclose(objective(point)[1], numerical_gradient(lambda at: objective(at)[0], point), atol=1e-5)


def test_on_its_own_rows_the_posterior_is_scikit_learns():
    hyperparameters, new = NegativeLogPosterior(U, Y, VOTES).hyperparameters(np.zeros(9)), RNG.normal(size=(6, 3))
    kernel = PairwiseKernel(metric=lambda a, b, gamma: hyperparameters.kernel(a[None], b[None]).item())
    mean, std = (
        GaussianProcessRegressor(kernel, alpha=hyperparameters.noise(VOTES), optimizer=None)
        .fit(U, Y)
        .predict(new, True)
    )
    posterior = Posterior.fit(hyperparameters, U, U, Y, VOTES)
    np.testing.assert_allclose(hyperparameters.kernel(new, U) @ posterior.coefficients, mean, atol=1e-5)
    np.testing.assert_allclose(np.sqrt(posterior.variance(new)), std[:, 0], atol=1e-5)


@pytest.mark.parametrize("profile", [0, 0.15, 1])
def test_the_distance_is_the_stated_one_and_the_dial_needs_no_refit(profile):
    X, y, _ = curved(60)
    learner = ProfileML(profile=profile).fit(X, y)
    profile_of = np.arcsinh(standardised(X)) * learner.column_weights_**0.125
    score, looks = (cdist(values, values, "sqeuclidean") for values in (learner.predict(X)[:, None], profile_of))
    expected = (1 - profile) * score / score.mean() + profile * looks / looks.mean()
    np.testing.assert_allclose(learner.pairwise_distances(X), expected, atol=1e-9)
    other = ProfileML(profile=0.6).fit(X, y)
    np.testing.assert_allclose(other.at_dial(profile).pairwise_distances(X), expected, atol=1e-9)
    assert other.profile == 0.6


def test_it_finds_a_curved_score_that_no_linear_metric_can():
    (X, y, _), (new, _, truth) = curved(150), curved(150, seed=1)
    learner = ProfileML().fit(X, y)
    assert learner.score(new, truth) > InML().fit(X, y).score(new, truth) + 0.15
    assert learner.column_weights_[:2].min() > 5 * learner.column_weights_[2:].max()


def test_past_the_landmarks_it_uses_every_row_and_holds_cluster_centres():
    (X, y, _), (new, _, truth) = curved(3000, noise=0.2), curved(300, seed=1)
    few, many = (ProfileML(n_landmarks=80).fit(X[:count], y[:count]) for count in (80, 3000))
    assert np.std(many.predict(new) - truth) < 0.5 * np.std(few.predict(new) - truth)
    assert len(many.row_model_.landmarks) == 80 and np.median(cdist(many.row_model_.landmarks, X).min(axis=1)) > 0.1


def test_the_standard_deviation_covers_the_truth_and_grows_far_from_the_rows():
    (X, y, _), (new, _, truth) = curved(120, noise=0.1), curved(400, seed=1)
    learner = ProfileML().fit(X, y)
    mean, std = learner.predict(new, return_std=True)
    assert np.mean(np.abs(mean - truth) < 2 * std) > 0.85 and 0.4 < np.std((mean - truth) / std) < 1.4
    assert learner.predict(new + 20, return_std=True)[1].min() > std.max()


def test_well_voted_rows_count_for_more():
    (X, y), (new, truth) = planted_rows(160), planted_rows(seed=1)
    y[:80] = np.random.default_rng(0).random(80)
    errors = [np.std(ProfileML().fit(X, y, weights).predict(new) - truth) for weights in (None, np.repeat([1, 30], 80))]
    assert errors[1] < errors[0] / 2


@pytest.mark.parametrize("n_landmarks", [30, 400])
def test_unlabelled_rows_and_the_order_of_the_rows_change_nothing(n_landmarks):
    X, y, _ = curved(90)
    expected, order = ProfileML(n_landmarks=n_landmarks).fit(X[:60], y[:60]).transform(X), RNG.permutation(90)
    y[60:] = np.nan
    np.testing.assert_array_equal(ProfileML(n_landmarks=n_landmarks).fit(X[order], y[order]).transform(X), expected)


def test_a_few_distinct_rows_in_many_copies_get_their_mean_labels():
    X = np.random.default_rng(0).integers(2, size=(4000, 5))
    y = 1.0 * (np.random.default_rng(1).random(4000) < 0.1 + 0.8 * (X[:, 0] ^ X[:, 1]))
    np.testing.assert_allclose(ProfileML().fit(X, y).predict(np.tri(3, 5, -1)), [0.1, 0.9, 0.1], atol=0.05)


def test_with_shares_it_follows_proportion_mls_row_probabilities():
    (X, y, groups, _), (new, _, _, truth) = planted_groups(320, size=8), planted_groups(seed=1)
    predictor = MetricPredictor(ProfileML()).fit(X, y, groups=groups)
    assert np.corrcoef(predictor.predict(X), ProportionML().fit(X, y, groups).probabilities_)[0, 1] > 0.97
    assert roc_auc_score(truth, predictor.predict(new)) > 0.95 and predictor.score(X, y, groups=groups) > 0.85
    assert roc_auc_score(pdist(truth[:, None]), pdist(predictor.learner_.transform(new))) > 0.8


def test_a_stop_spares_the_pass_over_all_rows():
    X, y, _ = curved(2000)
    stopped = ProfileML(n_landmarks=50, callback=lambda row: row["iteration"] == 3).fit(X, y)
    assert stopped.status_ == "stopped" and cdist(stopped.row_model_.landmarks, X).min(axis=1).max() < 1e-9
