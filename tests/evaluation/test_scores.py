import numpy as np
import pytest
from made_up import rows_of
from planted import planted_rows
from scipy.spatial.distance import pdist
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

from probml_core.evaluation.scores import class_scores
from probml_core.fitted.metric import MAPPED


def test_class_scores_match_scikit_learn():
    (X, y), (new, new_y) = planted_rows(80, noise=1), planted_rows(60, seed=1, noise=1)
    new[:10], classes, truth = new[0], 1.0 * (y > 0.5), 1.0 * (new_y > 0.5)
    calls = KNeighborsClassifier(5).fit(X, classes).predict(new)
    assert class_scores(MAPPED, rows_of(X, y, truth=classes), rows_of(new, new_y, truth=truth)) == pytest.approx(
        {
            "pair_auc": roc_auc_score(pdist(truth[:, None]) == 0, -pdist(new)),
            "pair_accuracy": np.mean(
                (pdist(new) <= np.quantile(pdist(new), np.mean(classes[:, None] == classes)))
                == (pdist(truth[:, None]) == 0)
            ),
            "knn_accuracy": np.mean(calls == truth),
            "g_mean": np.sqrt(recall_score(truth, calls, average=None).prod()),
        }
    )


def test_accuracy_stands_beside_the_majority_rule(voters_run):
    test = voters_run.split.test
    assert voters_run.scores.loc["knn_accuracy", "uninformed"] == pytest.approx(1 - test.targets.truth.mean(), abs=0.05)
