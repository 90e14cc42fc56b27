from fractions import Fraction
from itertools import combinations, permutations

import numpy as np
import pytest
from planted import alignment, numerical_gradient, planted_rows, standardised
from scipy.spatial.distance import cdist

from probml_core import InML
from probml_core.learners.agreement import tally_triplets
from probml_core.learners.solvers import psd_root
from probml_core.learners.triplets import TripletHinge, cut_into_blocks


def paper_loss(X, labels, M, squash=np.positive):
    """Eq. 5's hinge terms by a plain loop over the paper's four sets, for labels without ties."""
    order = np.argsort(-labels)
    c, d = labels[order], squash(cdist(X[order] @ M.T, X[order] @ M.T, "sqeuclidean"))
    first, second = [], []
    for i in range(len(c)):
        for j, k in combinations(set(range(len(c))) - {i}, 2):
            middle = (c[j] + c[k]) / 2
            if i < j or (j < i < k and c[i] > middle):  # R1 and R3
                first.append(max(0, d[i, j] - d[i, k] + 1))
            elif k < i or (j < i < k and c[i] < middle):  # R2 and R4
                second.append(max(0, d[i, k] - d[i, j] + 1))
    return np.mean(first) + np.mean(second)


def rule_loss(X, exact_labels, M, blocks, weights, bins=None):
    """The same loss by the near-and-far rule, in exact arithmetic on the labels."""
    c, d = exact_labels, cdist(X @ M.T, X @ M.T, "sqeuclidean")
    sums, totals = np.zeros(2), np.zeros(2)
    for block in blocks:
        for i, j, k in permutations(block, 3):
            if abs(c[i] - c[j]) < abs(c[i] - c[k]) and (bins is None or len({*bins[[i, j, k]]}) == 3):
                side, weight = int(c[k] > c[i]), weights[[i, j, k]].prod()
                sums[side] += weight * max(0, d[i, j] - d[i, k] + 1)
                totals[side] += weight
    return (sums / totals).sum()


def whole(n_rows):
    return np.arange(n_rows)[None]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("settings", "squash"), [({}, np.positive), ({"loss": "log"}, np.log1p)])
def test_fitted_objective_equals_the_papers_four_sets(seed, settings, squash):
    X, y = planted_rows(16, seed, noise=1)
    learner = InML(alpha=0.1, **settings).fit(X, y)
    M = learner.components_ * X.std(axis=0)
    expected = paper_loss(standardised(X), y, M, squash) + 0.1 * np.linalg.norm(M.T @ M, "nuc")
    assert learner.history_["objective"].iloc[-1] == pytest.approx(expected)


@pytest.mark.parametrize("block_size", [24, 9])
@pytest.mark.parametrize("weighted", [None, "real", "votes", "many votes"])
@pytest.mark.parametrize("binned", [False, True])
@pytest.mark.parametrize("precision", [np.float64, np.float32])
def test_loss_with_ties_blocks_weights_and_bins(block_size, weighted, binned, precision):
    rng = np.random.RandomState(0)
    X, M, votes = rng.randn(24, 3), rng.randn(2, 3), rng.randint(6, size=24)
    labels = (votes * 0.2).astype(precision).astype(float)
    weights = {"real": rng.uniform(0.1, 3, 24), "votes": 1.0 + votes, "many votes": 40.0 + votes}.get(weighted)
    bins = votes // 2 if binned else None
    blocks = cut_into_blocks(labels, block_size, rng)
    exact = [Fraction(int(count), 5) for count in votes]
    expected = rule_loss(X, exact, M, blocks, weights if weighted else np.ones(24), bins)
    assert TripletHinge(X, labels, blocks, weights, bins).in_map(M)[0] == pytest.approx(expected)


def test_counts_do_not_overflow_in_a_block_of_over_255_rows():
    labels = (np.arange(300) < 290).astype(float)
    hinge = TripletHinge(np.zeros((300, 1)), labels, whole(300))
    assert hinge.totals.tolist() == [290 * 289 * 10, 10 * 9 * 290]


@pytest.mark.parametrize("weights", [None, np.linspace(0.5, 2, 20)])
@pytest.mark.parametrize("logarithmic", [False, True])
def test_gradients_match_finite_differences(weights, logarithmic):
    X, y = planted_rows(20, noise=1)
    M = np.random.default_rng(1).normal(size=(5, 5)) / 3
    hinge = TripletHinge(X, y, cut_into_blocks(y, 12, np.random.RandomState(0)), weights, logarithmic=logarithmic)
    in_map = numerical_gradient(lambda point: hinge.in_map(point)[0], M)
    in_metric = numerical_gradient(lambda W: hinge.in_map(psd_root((W + W.T) / 2, 5))[0], M.T @ M, 1e-7)
    np.testing.assert_allclose(hinge.in_map(M)[1], in_map, atol=1e-6)
    np.testing.assert_allclose(hinge.in_metric(M)[1], in_metric, atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("loss", ["linear", "log"])
def test_both_solvers_reach_one_optimum(seed, loss):
    X, y = planted_rows(50, seed, noise=0.7)
    lbfgs, subgradient = (InML(solver=name, loss=loss).fit(X, y) for name in ("lbfgs", "subgradient"))
    assert subgradient.history_["objective"].min() == pytest.approx(lbfgs.history_["objective"].min(), rel=0.01)
    assert lbfgs.history_["objective"].is_monotonic_decreasing


@pytest.mark.parametrize(
    "settings", [{}, {"n_components": 1}, {"n_bins": 5}, {"block_size": 20}, {"solver": "subgradient"}, {"loss": "log"}]
)
def test_recovers_a_planted_metric(settings):
    learner = InML(**settings).fit(*planted_rows(120))
    assert alignment(learner) > 0.99
    assert learner.score(*planted_rows(100, seed=1)) > 0.9
    assert len(learner.components_) == settings.get("n_components", 5)


def test_blocks_end_near_the_exact_optimum():
    X, y = planted_rows(400, noise=0.7)
    exact = InML(block_size=400).fit(X, y).history_["objective"].min()
    M = InML().fit(X, y).components_ * X.std(axis=0)
    assert TripletHinge(standardised(X), y, whole(400)).in_map(M)[0] + 0.01 * np.sum(M**2) < 1.01 * exact


@pytest.mark.parametrize("n_positive", [1, 3, 40, 900])
def test_every_block_holds_a_triplet_when_positives_are_rare(n_positive):
    labels = (np.arange(2001) < n_positive).astype(float)
    blocks = cut_into_blocks(labels, 32, np.random.RandomState(0))
    assert set(blocks.ravel()) == set(range(2001))
    assert all(len(set(block)) == len(block) <= 32 for block in blocks)
    assert np.ptp(labels[blocks], axis=1).all()


@pytest.mark.parametrize("seed", range(5))
def test_row_order_changes_no_distance(seed):
    X, y = planted_rows(40, seed, noise=0.5)
    y, order = np.round(y * 4) / 4, np.random.default_rng(seed).permutation(40)
    shuffled = InML().fit(X[order], y[order]).pairwise_distances(X)
    np.testing.assert_allclose(shuffled, InML().fit(X, y).pairwise_distances(X), rtol=1e-4, atol=1e-6)


def test_shrinkage_blends_with_the_identity_at_equal_trace():
    X, y = planted_rows()
    X = standardised(X)
    plain, blended = (InML(shrinkage=amount).fit(X, y).get_mahalanobis_matrix() for amount in (0, 0.3))
    np.testing.assert_allclose(blended, 0.7 * plain + 0.3 * np.trace(plain) / 5 * np.eye(5), atol=1e-9)


def test_unlabelled_and_weightless_rows_change_nothing():
    X, y = planted_rows()
    expected = InML().fit(X[10:], y[10:]).components_
    kept = np.arange(60) >= 10
    np.testing.assert_array_equal(InML().fit(X, np.where(kept, y, np.nan)).components_, expected)
    np.testing.assert_array_equal(InML().fit(X, y, sample_weight=kept).components_, expected)


def test_heavy_rows_outvote_light_ones():
    X, y = planted_rows(120)
    careless = np.arange(120) < 70
    y[careless] = (X[careless, 4] > 0).astype(float)
    assert alignment(InML().fit(X, y)) < 0.7
    assert alignment(InML().fit(X, y, sample_weight=np.where(careless, 1, 20))) > 0.95


def test_score_is_the_share_of_triplets_in_order_with_ties_as_half():
    X, y = planted_rows(25, noise=1)
    X[:6], y = X[0], np.round(y * 4) / 4
    learner = InML().fit(X, y)
    d = learner.pairwise_distances(X)
    outcomes = [
        (1 + np.sign(d[i, k] - d[i, j])) / 2
        for i, j, k in permutations(range(25), 3)
        if abs(y[i] - y[j]) < abs(y[i] - y[k])
    ]
    assert learner.score(X, y) == pytest.approx(np.mean(outcomes))
    total, right = tally_triplets([learner], X, y, strict=True)
    assert right.sum() / total.sum() == pytest.approx(np.mean(np.floor(outcomes)))


def test_too_few_bins_are_refused():
    X, y = planted_rows()
    with pytest.raises(ValueError, match=r"fill 2.*more bins"):
        InML(n_bins=4).fit(X, np.round(y))
