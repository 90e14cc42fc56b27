from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from planted import group_means
from scipy.optimize import check_grad
from scipy.special import softmax

from probml_core import GrML, InML, MetricPredictor, ProfileML, ProportionML
from probml_core.errors import InputError
from probml_core.labels.arrays import as_points, gaps_between
from probml_core.learners.pairs import pair_share
from probml_core.learners.share_model import ShareLikelihood
from probml_core.learners.triplets import TripletHinge
from probml_core.methods import METHODS

RNG = np.random.default_rng(0)
X, GROUPS = RNG.normal(size=(240, 5)), np.arange(240) // 4
Y = softmax(3 * X[:, :2] @ [[1, -0.5, -0.5], [0, 0.87, -0.87]], axis=1)
SHARES = group_means(np.eye(3)[Y.argmax(axis=1)], GROUPS)


def fit(learner, labels, shares):
    inner = getattr(learner, "learner", learner)
    return learner.fit(X, shares, groups=GROUPS) if isinstance(inner, GrML | ProportionML) else learner.fit(X, labels)


@pytest.mark.parametrize("kind", [InML, ProfileML, GrML, ProportionML])
def test_it_finds_the_two_columns_that_part_three_classes(kind):
    predictor = fit(MetricPredictor(kind()), Y, SHARES)
    learner, predicted = predictor.learner_, predictor.predict(X)
    weights = learner.column_weights_ if kind is ProfileML else learner.get_mahalanobis_matrix().diagonal()
    assert set(weights.argsort()[-2:]) == {0, 1}
    np.testing.assert_allclose(predicted.sum(axis=1), 1)
    assert (
        np.mean(predicted.argmax(axis=1) == Y.argmax(axis=1)) > 0.85
        and predictor.score(X, Y, groups=np.arange(240)) > 0.6
    )


@pytest.mark.parametrize("kind", [InML, ProfileML, GrML, ProportionML])
def test_two_columns_give_what_one_probability_gives(kind):
    p, share = Y[:, 0], SHARES[:, 0]
    one = fit(MetricPredictor(kind()), p, share)
    two = fit(MetricPredictor(kind()), pd.DataFrame({"no": 1 - p, "yes": p}), np.column_stack([1 - share, share]))
    np.testing.assert_array_equal(one.learner_.transform(X), two.learner_.transform(X))
    np.testing.assert_array_equal(two.predict(X), np.column_stack([1 - one.predict(X), one.predict(X)]))


def test_the_hinge_is_twice_the_mean_over_every_triplet():
    rows, points, M = X[:9], as_points(Y[:9]), RNG.normal(size=(2, 5))
    gaps, d = gaps_between(points, points), gaps_between(rows @ M.T, rows @ M.T) ** 2
    losses = [max(0, d[i, j] - d[i, k] + 1) for i, j, k in permutations(range(9), 3) if gaps[i, j] < gaps[i, k]]
    assert TripletHinge(rows, points, np.arange(9)[None]).in_map(M)[0] == pytest.approx(2 * np.mean(losses), rel=1e-5)


def test_ordered_classes_are_nearer_to_their_neighbours():
    for ordered, expected in ((False, [0, 1, 1, 1, 1]), (True, np.sqrt(np.arange(5) / 4))):
        points = as_points(np.eye(5), ordered)
        np.testing.assert_allclose(gaps_between(points[:1], points)[0], expected, atol=1e-7)
    ratings = np.eye(5)[np.digitize(X[:, 0], [-1.2, -0.4, 0.4, 1.2])]
    cases = np.outer([-2, -0.8, 2], np.eye(5)[0])
    _, next_one, far_one = ProfileML(profile=0, ordered=True).fit(X, ratings).pairwise_distances(cases)[0]
    assert far_one > 3 * next_one


def test_the_softmax_likelihood_has_its_gradient():
    likelihood = ShareLikelihood(X, GROUPS, SHARES[::4], 0.7, RNG.random(240), most=2)
    value, slope = (lambda point, part=part: np.ravel(likelihood(point.reshape(6, 3))[part]) for part in (0, 1))
    assert check_grad(lambda point: value(point)[0], slope, RNG.normal(size=18)) < 1e-4


def test_pair_shares_count_the_alike_pairs():
    members = [0, 0, 0, 1, 2, 2]
    alike = np.mean([first == second for first, second in permutations(members, 2)])
    assert pair_share(np.bincount(members)[None] / 6, 6) == pytest.approx(alike)


@pytest.mark.parametrize("labels", [Y, Y[:, 0]])
def test_counted_rows_add_up_to_their_groups_shares(labels):
    counts = np.random.default_rng(1).integers(1, 500, 240)
    weights = counts / np.bincount(GROUPS, counts)[GROUPS]
    shares = 4 * group_means((labels.T * weights).T, GROUPS)
    found = ProportionML().fit(X, shares, groups=GROUPS, counts=counts).probabilities_
    np.testing.assert_allclose(4 * group_means((found.T * weights).T, GROUPS), shares, atol=1e-7)
    assert np.abs(found - labels).mean() < 0.08


def test_bad_labels_and_methods_for_two_classes_say_so():
    with pytest.raises(InputError, match="Row 0 of y adds up to 0.5"):
        InML().fit(X, Y / 2)
    with pytest.raises(InputError, match="3 classes.*one class against the rest"):
        METHODS["lmnn"].build().fit(X, Y)
