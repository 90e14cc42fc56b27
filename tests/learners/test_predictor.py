import numpy as np
import pytest
from planted import group_means, planted_groups, planted_rows
from scipy.spatial.distance import cdist
from sklearn.metrics import r2_score, roc_auc_score

from probml_core import GrML, InML, MetricPredictor, ProportionML
from probml_core.fitted.metric import MAPPED
from probml_core.learners.smoother import PENALTIES, KernelSmoother


def test_smoother_is_kernel_ridge_with_the_best_leave_one_out_penalty():
    X, y = planted_rows(30, noise=1)
    new, _ = planted_rows(10, seed=1)
    smoother = KernelSmoother.fit(MAPPED, X, y)

    def ridge(train, queries, penalty):
        def kernel(rows):
            return np.exp(-cdist(rows, X[train]) / np.sqrt(smoother.model.basis.bandwidth))

        ones = np.ones((len(y[train]), 1))
        system = np.block([[kernel(X[train]) + penalty * np.eye(len(ones)), ones], [ones.T, 0]])
        solution = np.linalg.solve(system, np.append(y[train], 0))
        return kernel(queries) @ solution[:-1] + solution[-1]

    rows = np.arange(30)
    errors = [np.mean([(ridge(rows != i, X[[i]], penalty) - y[i]) ** 2 for i in rows]) for penalty in PENALTIES]
    assert smoother.error == pytest.approx(min(errors))
    np.testing.assert_allclose(
        smoother.model.predict(new), ridge(rows, new, PENALTIES[np.argmin(errors)]).clip(0, 1), atol=1e-7
    )


def test_predicts_probabilities_past_the_landmark_limit():
    X, y = planted_rows(5000, noise=0.3)
    y[:500] = np.nan
    new, truth = planted_rows(200, seed=1)
    assert MetricPredictor(InML()).fit(X, y).score(new, truth) > 0.98


def test_well_voted_rows_count_for_more():
    X, y = planted_rows(200)
    y[:100] = 1 - y[:100]
    new, truth = planted_rows(seed=1)
    assert MetricPredictor(InML()).fit(X, y).score(new, truth) < 0.3
    assert MetricPredictor(InML()).fit(X, y, sample_weight=np.repeat([1, 50], 100)).score(new, truth) > 0.8


@pytest.mark.parametrize("learner", [GrML(), ProportionML()])
def test_predicts_rows_from_shares(learner):
    X, y, groups, _ = planted_groups(600)
    new, _, _, truth = planted_groups(seed=1)
    predictions = MetricPredictor(learner).fit(X, y, groups=groups.astype(str)).predict(new)
    assert 0 <= predictions.min() < predictions.max() <= 1
    assert roc_auc_score(truth, predictions) > 0.95


def test_the_score_leaves_unlabelled_rows_out():
    X, y = planted_rows(noise=1)
    predictor, gappy = MetricPredictor(InML()).fit(X, y), np.where(np.arange(60) < 10, np.nan, y)
    assert predictor.score(X, gappy) == pytest.approx(r2_score(y[10:], predictor.predict(X[10:])))


def test_with_shares_the_score_is_of_group_means_and_so_prefers_sharp_predictions_to_flat_ones():
    X, y, groups, truth = planted_groups(800, size=8)
    sharp, flat = (MetricPredictor(ProportionML(alpha=alpha)).fit(X, y, groups=groups) for alpha in (1, 300))
    assert sharp.predict(X).std() > 3 * flat.predict(X).std()
    assert sharp.score(X, y, groups=groups) == pytest.approx(r2_score(y, group_means(sharp.predict(X), groups)))
    assert sharp.score(X, y, groups=groups) > 0.8 > flat.score(X, y, groups=groups)
    assert sharp.score(X, y) > 0.8 > flat.score(X, y)
    assert sharp.score(X, truth) == pytest.approx(r2_score(truth, sharp.predict(X)))
