import numpy as np
import pandas as pd
import pytest
from planted import numerical_gradient, planted_rows
from scipy.spatial.distance import cdist
from sklearn.base import clone

from probml_core import FeedbackML, InML, ProfileML
from probml_core.errors import InputError
from probml_core.learners.answer_likelihood import AnswerLikelihood
from probml_core.methods import METHODS

X, Y = planted_rows(120, noise=0.2)
NEW = planted_rows(80, seed=1)[0]
PAIRS = np.random.default_rng(0).permutation(120).reshape(-1, 2)
LEARNER = InML(shrinkage=0.1).fit(X, Y)


def calls_alike(A, B):
    return cdist(A[:, -2:], B[:, -2:], "seuclidean", V=X[:, -2:].var(axis=0)) < 1.1


def answers_to(pairs):
    return calls_alike(X, X)[tuple(np.transpose(pairs))]


def share_alike(metric):
    nearest = np.argsort(metric.pairwise_distances(NEW), axis=1)[:, 1:6]
    return np.take_along_axis(calls_alike(NEW, NEW), nearest, axis=1).mean()


@pytest.mark.parametrize("seed", range(3))
def test_the_loss_is_the_stated_posterior_and_its_gradient_is_right(seed):
    rng = np.random.default_rng(seed)
    parts, alike, experts = rng.exponential(size=(9, 3)), rng.random(9) < 0.5, rng.integers(2, size=9)
    model, point = AnswerLikelihood(np.array([1, 0.2, 0]), np.array([0, 0.1, 0.1]), 0.3, 2), rng.random(7)
    weights = np.array([1, 0.3, 0.1]) * np.exp(point[:3]) - [0, 0.1, 0.1]
    odds = (np.exp(0.3 + point[3] + point[5:][experts]) / (parts @ weights)) ** (3 * np.exp(point[4]))
    said = 0.02 + 0.96 * np.where(alike, odds, 1) / (1 + odds)
    value, gradient = model.loss(point, parts, alike, experts)
    assert value == pytest.approx(np.sum((point / model.spreads) ** 2) / 2 - np.log(said).sum(), rel=1e-4)
    numerical = numerical_gradient(lambda at: model.loss(at, parts, alike, experts)[0], point)
    np.testing.assert_allclose(gradient, numerical, atol=1e-5)


@pytest.mark.parametrize("name", ["inml", "profile", "lda", "euclidean", "regression", "kpca", "r2ml"])
def test_any_metric_is_unchanged_by_no_answers_and_bettered_by_some(name):
    learner = METHODS[name].build().fit(X, Y)
    untaught, before = FeedbackML(learner).fit(X, [], []), learner.pairwise_distances(NEW)
    np.testing.assert_array_equal(untaught.pairwise_distances(NEW), before)
    put_together = untaught._decomposition.metric(untaught._decomposition.start)
    np.testing.assert_allclose(put_together.pairwise_distances(NEW), before, atol=1e-6 * before.max())
    taught = clone(untaught).fit(X, PAIRS, answers_to(PAIRS))
    assert share_alike(taught) > max(0.85, share_alike(learner) + 0.05)
    assert set(taught.shares_["after"].nlargest(2).index) == {X.shape[1] - 1, X.shape[1] - 2}
    np.testing.assert_array_equal(learner.pairwise_distances(NEW), before)
    if name != "r2ml":
        mapped = taught.transform(NEW)
        np.testing.assert_allclose(cdist(mapped, mapped, "sqeuclidean"), taught.pairwise_distances(NEW), atol=1e-9)


def test_units_and_a_constant_column_change_nothing():
    other = np.column_stack([X * np.logspace(-6, 6, X.shape[1]), np.ones(len(X))])
    plain, scaled = (FeedbackML(ProfileML().fit(each, Y)).fit(each, PAIRS, answers_to(PAIRS)) for each in (X, other))
    assert np.corrcoef(plain.pairwise_distances(X).ravel(), scaled.pairwise_distances(other).ravel())[0, 1] > 0.99
    linear = FeedbackML(InML(shrinkage=0.1).fit(other, Y)).fit(other, PAIRS, answers_to(PAIRS))
    expected = FeedbackML(LEARNER).fit(X, PAIRS, answers_to(PAIRS)).pairwise_distances(X)
    assert np.corrcoef(linear.pairwise_distances(other).ravel(), expected.ravel())[0, 1] > 0.99


def test_contradictions_cancel_and_cannot_tell_counts_for_nothing():
    alike = answers_to(PAIRS[:10])
    plain = FeedbackML(LEARNER).fit(X, PAIRS[:10], alike)
    muddled = plain.with_answers([*PAIRS[:12], PAIRS[10, ::-1]], [*alike, True, np.nan, False])
    np.testing.assert_allclose(muddled.pairwise_distances(NEW), plain.pairwise_distances(NEW))
    assert plain.with_answers([[0, 1], [1, 0]], [1, 0]).metric_ is LEARNER


def test_asked_pairs_teach_more_than_random_ones_and_are_never_asked_again():
    taught, asked = FeedbackML(LEARNER).fit(X, [], []), []
    for _ in range(8):
        asked += taught.next_pairs(X, 2).tolist()
        taught = taught.with_answers(asked, answers_to(asked))
    at_random = [taught.with_answers(own, answers_to(own)) for own in PAIRS[:48].reshape(3, 16, 2)]
    assert len({frozenset(pair) for pair in asked}) == 16
    assert share_alike(taught) > np.mean(list(map(share_alike, at_random)))
    few = FeedbackML(LEARNER).fit(X, [[2, 1]], [np.nan]).next_pairs(X[:3], 5)
    assert sorted(few.tolist()) == [[0, 1], [0, 2]]


def test_features_of_one_name_share_a_weight():
    frame = pd.DataFrame(X).add_prefix("x")
    names = [*frame.columns[:-2], "both", "both"]
    taught = FeedbackML(LEARNER, columns=names).fit(frame, PAIRS, answers_to(PAIRS))
    assert taught.shares_["after"].idxmax() == "both" and len(taught.shares_) == X.shape[1] - 1


@pytest.mark.parametrize(
    ("pairs", "alike", "message"),
    [
        ([[0, 120]], [1], "holds 120"),
        ([[0, -1]], [1], "holds -1"),
        ([[0, 1.5]], [1], "holds 1.5"),
        ([[3, 3]], [1], "twice"),
        ([0, 1], [1], "shape"),
        ([[0, 1]], [1, 0], "1 pairs but 2"),
        ([[0, 1]], ["yes"], "holds 'yes'"),
    ],
)
def test_bad_answers_are_named(pairs, alike, message):
    with pytest.raises(InputError, match=message):
        FeedbackML(LEARNER).fit(X, pairs, alike)


def test_the_first_answers_move_the_distance_only_their_share_of_the_way():
    def taught(count, **options):
        return FeedbackML(LEARNER, **options).fit(X, PAIRS[:count], answers_to(PAIRS[:count])).pairwise_distances(NEW)

    learned = LEARNER.pairwise_distances(NEW)
    assert not np.allclose(taught(2), learned, rtol=0.05)
    np.testing.assert_allclose(taught(2, warm_up=5), 0.6 * learned + 0.4 * taught(2), atol=1e-8)
    np.testing.assert_array_equal(taught(5, warm_up=5), taught(5))
