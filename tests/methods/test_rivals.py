import numpy as np
import pytest
from planted import DIRECTION, planted_groups, planted_rows
from scipy.special import expit
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.metrics import roc_auc_score

from probml_core.methods import rivals
from probml_core.methods.rivals import ExtraTrees, Regression, ShareRegression

X, Y = planted_rows(200, noise=0.3)
NEW = planted_rows(seed=1)[0]


def test_the_regression_takes_whichever_link_fits():
    for link in (lambda score: 0.5 + score / 20, lambda score: expit(2 * score)):
        fitted = Regression().fit(X, link(X @ DIRECTION))
        assert np.std(fitted.transform(NEW)[:, 0] - link(NEW @ DIRECTION)) < 0.01


@pytest.mark.parametrize("n_columns", [5, 128], ids=["one thread", "several"])
def test_the_trees_are_scikit_learns_usual_ones_with_the_votes(n_columns):
    votes, (X, NEW) = np.tile([1, 3], 100), np.random.default_rng(0).normal(size=(2, 200, n_columns))
    expected = ExtraTreesRegressor(rivals.N_TREES, random_state=4).fit(X, Y, votes / 2).predict(NEW)
    np.testing.assert_allclose(ExtraTrees(random_state=4).fit(X, Y, votes).transform(NEW)[:, 0], expected)


def test_trees_of_a_sample_of_the_rows_heed_the_votes():
    X, is_heavy = np.zeros((rivals.MAX_TREE_ROWS + 2, 1)), np.arange(rivals.MAX_TREE_ROWS + 2) % 2
    assert ExtraTrees().fit(X, is_heavy, 1 + 2 * is_heavy).transform([[0]]) == pytest.approx(0.75, abs=0.005)


def test_the_share_trained_regression_recovers_the_rows():
    (X, y, groups, _), (new, _, _, truth) = planted_groups(640, size=16), planted_groups(seed=1)
    scores = ShareRegression().fit(X, y, groups).transform(new)[:, 0]
    assert roc_auc_score(truth, scores) > 0.97 and np.mean((scores - truth) ** 2) < 0.1
