"""ProfileML's next rows, its partial fit and its start from another model."""

import numpy as np
import pytest
from planted import planted_rows
from sklearn.base import clone

from probml_core import InML, MetricPredictor, ProfileML
from probml_core.errors import InputError
from probml_core.learners import gaussian_process
from probml_core.learners.asking import most_informative_rows, posterior_given_votes
from probml_core.learners.gaussian_process import Hyperparameters

X, Y = planted_rows(600, noise=0.2)
NEW, NEW_Y = planted_rows(200, seed=1, noise=0.2)


def error(learner):
    return np.sqrt(np.mean((learner.predict(NEW) - NEW_Y) ** 2))


@pytest.mark.parametrize("seed", range(3))
def test_each_row_lowers_the_summed_variance_most_whether_or_not_it_has_votes(seed):
    rng = np.random.default_rng(seed)
    U, votes = rng.normal(size=(14, 2)), rng.integers(3, size=14) * 1.0
    hyperparameters = Hyperparameters.usual(np.array([0.8, 0.2]))
    K = hyperparameters.kernel(U, U)

    def doubt(votes):
        seen = votes > 0
        return np.trace(
            K - K[:, seen] @ np.linalg.solve(K[seen][:, seen] + np.diag(hyperparameters.noise(votes[seen])), K[seen])
        )

    chosen = most_informative_rows(posterior_given_votes(hyperparameters, U, votes), U, votes, 1, 14)
    for place, row in enumerate(chosen):
        assert row == min(chosen[place:], key=lambda other: doubt(votes + np.eye(14)[other]))
        votes[row] += 1


def test_without_labels_it_spreads_over_the_clusters_and_with_some_it_asks_elsewhere():
    clusters = np.repeat(np.eye(4) * 9, 30, axis=0) + np.random.default_rng(0).normal(size=(120, 4))
    assert set(ProfileML().next_rows(clusters, 4) // 30) == {0, 1, 2, 3}
    assert len(ProfileML().next_rows(clusters[:3], 5)) == 3
    learner = ProfileML().fit(clusters[:60], (clusters[:60].sum(axis=1) / 20).clip(0, 1))
    assert set(learner.next_rows(clusters, 2) // 30) == {2, 3}


def test_rows_that_come_in_pieces_teach_as_much_and_old_ones_are_not_touched_again(monkeypatch):
    learner = ProfileML(n_landmarks=60)
    for rows in np.split(np.arange(600), [8, 9, 10, 30, 32, 100, 101]):
        learner.partial_fit(X[rows], Y[rows])
    assert error(learner) < 1.1 * error(ProfileML(n_landmarks=60).fit(X, Y)) < error(ProfileML().fit(X[:8], Y[:8]))
    whole = learner._posterior.fit(
        learner._posterior.hyperparameters,
        learner._posterior.anchors,
        *learner._standardised(learner._sample.merging_copies(X, Y, np.ones(600))),
    )
    np.testing.assert_allclose(learner._posterior.precision, whole.precision, rtol=1e-6, atol=1e-6)
    sizes, batches = [], gaussian_process.batch_size
    monkeypatch.setattr(gaussian_process, "batch_size", lambda U, count: sizes.append(len(U)) or batches(U, count))
    learner.partial_fit(NEW[:3], [0.2, np.nan, 0.4])
    assert sizes == [2] and len(learner._sample.X) == len(learner.row_model_.anchors) == 60
    with pytest.raises(InputError, match="3 classes, and had 2"):
        learner.partial_fit(NEW[:1], [[0.2, 0.3, 0.5]])


@pytest.mark.parametrize("old", [ProfileML(n_landmarks=100), MetricPredictor(InML())], ids=["profile", "linear"])
def test_a_related_model_helps_with_few_labels_and_a_useless_one_does_no_harm(old):
    few = X[-10:], Y[-10:]
    related, useless = (clone(old).fit(X[:200], labels) for labels in (0.1 + 0.9 * Y[:200], Y[200:400]))
    afresh = error(ProfileML().fit(*few))
    assert error(clone(ProfileML(source=related)).fit(*few)) < 0.9 * afresh
    assert error(ProfileML(source=useless).fit(*few)) < 1.05 * afresh
    with pytest.raises(InputError, match="Fit it first"):
        ProfileML(source=clone(old)).fit(*few)
