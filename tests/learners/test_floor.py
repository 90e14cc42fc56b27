"""No predictor calls an answer impossible."""

import numpy as np
import pytest
from sklearn.metrics import log_loss

from probml_core import InML, MetricPredictor, ProfileML, ProportionML
from probml_core.learners.floor import best_floor
from probml_core.learners.gaussian_process import Hyperparameters, Posterior


def ratings(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 3))
    said = (4 + 1.8 * X[:, :1] + rng.normal(size=(n_rows, 3))).round().clip(0, 8).astype(int)
    return X, said, np.eye(9)[said].mean(axis=1)


@pytest.mark.parametrize("learner", [InML(), ProfileML(), ProportionML()], ids=str)
def test_every_one_of_nine_ratings_stays_possible(learner):
    (X, _, shares), (new, said, _) = ratings(200, 0), ratings(500, 1)
    groups = np.arange(200) if isinstance(learner, ProportionML) else None
    if groups is not None:
        X, shares, groups = X.repeat(2, axis=0), shares.repeat(2, axis=0), groups.repeat(2)
    predicted = MetricPredictor(learner).fit(X, shares, groups).predict(new)
    assert predicted.min() > 4e-4
    np.testing.assert_allclose(predicted.sum(axis=1), 1)
    assert log_loss(said[:, 0], predicted) < 1.65  # The truth has 1.4, and even odds 2.2.


def test_the_floor_is_how_often_a_class_comes_where_it_was_ruled_out():
    labels = np.repeat([1.0, 0.0], [20, 980])
    assert best_floor(np.full(1000, -0.1), labels, np.ones(1000)) == pytest.approx(0.02, rel=0.2)


def test_left_out_residuals_equal_those_of_fits_without_each_row():
    rng = np.random.default_rng(0)
    U, Y, votes = rng.normal(size=(12, 2)), rng.normal(size=(12, 1)), rng.uniform(0.5, 2, 12)
    usual = Hyperparameters.usual(np.full(2, 0.5))
    covariance, expected = usual.kernel(U, U) + np.diag(usual.noise(votes)), []
    for row in range(12):
        others = np.arange(12) != row
        expected.append(Y[row] - covariance[row, others] @ np.linalg.solve(covariance[others][:, others], Y[others]))
    np.testing.assert_allclose(
        Posterior.fit(usual, U, U, Y, votes).left_out_residuals(U, Y, votes), expected, atol=1e-6
    )
