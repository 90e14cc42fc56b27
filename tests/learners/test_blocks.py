"""A block of columns is scaled as a whole."""

import numpy as np
import pytest
from scipy.optimize import check_grad
from scipy.spatial.distance import cdist
from scipy.special import expit
from scipy.stats import ortho_group
from sklearn.base import clone
from sklearn.metrics.pairwise import rbf_kernel

from probml_core import InML, ProfileML
from probml_core.errors import InputError
from probml_core.learners.base import Standardiser
from probml_core.learners.euclidean import Euclidean
from probml_core.learners.gaussian_process import NegativeLogPosterior
from probml_core.methods import METHODS

RNG = np.random.default_rng(0)
BLOCKS = [range(1, 51)]
# One ordinary column, and then a block whose columns differ in spread.
X = np.column_stack([RNG.normal(40, 9, 160), RNG.normal(size=(160, 50)) * np.geomspace(3, 0.3, 50) + 5])
Y = expit((X[:, 0] - 40) / 9 + (X[:, 1] - 5) / 3)
GROUPS = np.arange(160) // 4
SHARES = Y.reshape(-1, 4).mean(axis=1)[GROUPS]
ROTATED = np.column_stack([X[:, 0], X[:, 1:] @ ortho_group.rvs(50, random_state=0)])
BY_HAND = (X - X.mean(axis=0)) / np.append(X[:, 0].std(), np.full(50, np.sqrt(X[:, 1:].var(axis=0).sum())))


def fitted(name, features, **parameters):
    learner = METHODS[name].build(**parameters)
    if METHODS[name].labels == "shares":
        return learner.fit(features, SHARES, groups=GROUPS)
    return learner.fit(features, Y)


def distances(learner, features):
    if hasattr(learner, "pairwise_distances"):
        return learner.pairwise_distances(features)
    return cdist(learner.embedding_, learner.embedding_)


def test_a_block_is_centred_and_has_one_scale():
    np.testing.assert_allclose(Standardiser(X, BLOCKS)(X), BY_HAND, atol=1e-12)


def test_blocks_may_interleave_and_hold_constant_columns():
    table = np.column_stack([X[:, :3], np.ones(160), X[:, 3:5], np.zeros(160)])
    standardiser = Standardiser(table, [[4, 0, 3], np.array([1, 5]), [6], []])
    variances = standardiser(table).var(axis=0)
    np.testing.assert_allclose([variances[[0, 3]].sum(), variances[[1, 4]].sum(), variances[2]], 1)
    assert standardiser.total_variance == 3


def test_a_block_beside_one_column_has_half_of_the_mean_distance():
    learner = Euclidean(blocks=BLOCKS).fit(X)
    block_alone = np.column_stack([np.zeros(160), X[:, 1:]])
    assert learner.pairwise_distances(block_alone).mean() == pytest.approx(learner.pairwise_distances(X).mean() / 2)


@pytest.mark.parametrize("name", ["euclidean", "cosine", "pca", "kpca", "gmml", "regression", "proportion", "inml"])
def test_rotating_a_block_changes_no_distance(name):
    plain, rotated = (distances(fitted(name, table, blocks=BLOCKS), table) for table in (X, ROTATED))
    assert np.abs(plain - rotated).mean() < (0.02 if name == "inml" else 1e-3) * plain.mean()


@pytest.mark.parametrize("name", METHODS)
def test_every_method_takes_blocks_and_those_of_one_column_change_nothing(name):
    table = X[:, :4]
    usual, single, whole = (
        distances(fitted(name, table, blocks=blocks), table) for blocks in (None, [[2], [0]], [[1, 2, 3]])
    )
    np.testing.assert_allclose(single, usual, atol=1e-6)
    assert np.isfinite(whole).all()
    assert name in ("trees", "lda", "lpp", "gmml") or not np.allclose(whole, usual)
    with pytest.raises(InputError, match="blocks holds 4"):
        fitted(name, table, blocks=[[3, 4]])


def test_a_wide_block_does_not_dilute_the_shrinkage():
    learner = InML(blocks=BLOCKS).fit(X, expit((X[:, 0] - 40) / 9))
    learned, plain = learner.pairwise_distances(X), learner.at_dial(1).pairwise_distances(X)
    euclidean = cdist(BY_HAND, BY_HAND, "sqeuclidean")
    np.testing.assert_allclose(plain / plain.mean(), euclidean / euclidean.mean(), atol=1e-9)
    assert plain.mean() == pytest.approx(learned.mean(), rel=0.05)


def test_kernel_pca_counts_a_block_as_one_feature():
    learner = fitted("kpca", X, blocks=BLOCKS, n_components=160)
    np.testing.assert_allclose(learner.pairwise_distances(X), 2 - 2 * rbf_kernel(BY_HAND, gamma=1 / 4), atol=1e-6)


def test_the_profile_keeps_the_geometry_of_a_block():
    learner = ProfileML(blocks=BLOCKS).fit(X[:120], Y[:120])
    assert np.ptp(learner.column_weights_[1:]) == 0
    block_alone = np.column_stack([np.zeros(160), X[:, 1:]])
    profile = learner.at_dial(1).pairwise_distances(block_alone)
    assert np.corrcoef(profile.ravel(), cdist(X[:, 1:], X[:, 1:], "sqeuclidean").ravel())[0, 1] > 0.99
    assert np.corrcoef(learner.predict(X[120:]), Y[120:])[0, 1] > 0.9
    assert list(learner.iterates()) and clone(learner).blocks == BLOCKS


def test_the_gradient_of_a_shared_weight():
    objective = NegativeLogPosterior(BY_HAND[:30, :5], Y[:30, None] - 0.5, np.ones(30), np.array([0, 1, 2, 1, 1]))
    point = np.random.default_rng(1).normal(size=len(objective.start)) / 2
    assert len(point) == 6 + 3
    assert check_grad(lambda at: objective(at)[0], lambda at: objective(at)[1], point) < 1e-4


def test_the_first_rows_to_label_cover_a_column_beside_a_wide_block():
    table = np.column_stack([np.arange(160) % 2, X[:, 1:]])
    chosen = ProfileML(blocks=BLOCKS).next_rows(table, 6)
    assert table[chosen, 0].reshape(3, 2).sum(axis=1).tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("blocks", "message"),
    [
        ([0, 1], r"blocks is \[0, 1\]"),
        (3, "blocks is 3"),
        (["ab"], "blocks is"),
        ([["age"]], "holds 'age'"),
        ([[0, 1.5]], "holds 1.5"),
        ([[True, False]], "holds True"),
        ([[-1]], "holds -1, and X has 51 columns"),
        ([[0, 1], [1, 2]], "column 1 twice"),
        ([[2, 2]], "column 2 twice"),
    ],
)
def test_bad_blocks_are_refused(blocks, message):
    with pytest.raises(InputError, match=message):
        Euclidean(blocks=blocks).fit(X)
