from itertools import combinations

import numpy as np
import pytest
from planted import alignment, group_means, numerical_gradient, planted_groups
from scipy.optimize import brentq
from scipy.special import expit
from scipy.stats import entropy
from sklearn.exceptions import ConvergenceWarning

from probml_core import GrML
from probml_core.learners.pairs import PairLikelihood, pair_share, pairs_within
from probml_core.learners.shares import shift_to_shares

GROUPS = np.repeat([0, 1, 2, 3], [2, 3, 5, 6])
PAIR_SHARES = np.array([0.0, 1.0, 0.4, 0.9])
X, M = np.random.default_rng(0).normal(size=(16, 3)), np.random.default_rng(1).normal(size=(3, 3))
FIRST, SECOND = pairs_within(GROUPS, 1000, np.random.RandomState(0))
DISTANCES = np.sum(((X[FIRST] - X[SECOND]) @ M.T) ** 2, axis=1)


def likelihood(temperature=1.0):
    return PairLikelihood(X, FIRST, SECOND, GROUPS[FIRST], PAIR_SHARES, alpha=1.0, temperature=temperature)


@pytest.mark.parametrize(("size", "positives"), [(2, 1), (2, 2), (4, 1), (5, 2), (16, 8), (7, 0)])
def test_eq_7_counts_same_class_pairs(size, positives):
    counted = np.mean([(i < positives) == (j < positives) for i, j in combinations(range(size), 2)])
    assert pair_share(np.array(positives / size), size) == pytest.approx(counted)


def test_two_rows_sampled_from_an_even_population_are_alike_half_the_time():
    assert pair_share(np.array(0.5)) == 0.5


def test_objective_equals_eq_11_with_the_sign_corrected():
    P = np.random.default_rng(2).uniform(size=len(FIRST))
    expected = np.sum(M**2) / 2
    for p, d, group in zip(P, DISTANCES, GROUPS[FIRST], strict=True):
        size = np.sum(group == GROUPS)
        cross_entropy = p * np.log(1 + np.exp(d - 1)) + (1 - p) * np.log(1 + np.exp(1 - d))
        expected += 2 * (cross_entropy - 0.7 * entropy([p, 1 - p])) / (size * (size - 1))
    assert likelihood(0.7).objective(M, P) == pytest.approx(expected)


def test_gradient_matches_finite_differences():
    problem, P = likelihood(), np.random.default_rng(2).uniform(size=len(FIRST))
    expected = numerical_gradient(lambda point: problem.objective(point, P), M)
    np.testing.assert_allclose(problem.in_map(M, P)[1], expected, atol=1e-6)


@pytest.mark.parametrize("temperature", [0.01, 1.0, 5.0])
def test_p_step_meets_each_constraint_at_the_root_of_eq_16(temperature):
    P = likelihood(temperature).best_probabilities(M)
    for group, share in enumerate(PAIR_SHARES):
        inside = GROUPS[FIRST] == group
        assert P[inside].mean() == pytest.approx(share, abs=1e-10)
        if 0 < share < 1:
            margins = 1 - DISTANCES[inside]
            root = brentq(lambda x, m=margins, s=share: expit((m + x) / temperature).mean() - s, -1e3, 1e3)
            np.testing.assert_allclose(P[inside], expit((margins + root) / temperature), atol=1e-8)


@pytest.mark.parametrize("seed", range(10))
def test_root_finding_survives_extreme_logits_and_shares(seed):
    rng = np.random.default_rng(seed)
    groups, shares = np.arange(200) % 20, rng.beta(0.1, 0.1, 20)
    shifted = shift_to_shares(rng.normal(size=200) * 10.0 ** rng.integers(-2, 5), groups, shares)
    np.testing.assert_allclose(group_means(expit(shifted), groups), shares[groups], atol=1e-9)


def test_divergence_is_the_mean_over_mixed_groups():
    new, old = np.random.default_rng(3).uniform(size=(2, len(FIRST)))
    each = entropy([new, 1 - new], [old, 1 - old])
    assert likelihood().divergence(new, old) == pytest.approx(each[GROUPS[FIRST] >= 2].mean())


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("settings", [{}, {"shares": "population"}, {"temperature": 0.3}])
def test_eq_11_never_rises_and_the_divergence_settles(seed, settings):
    X, y, groups, _ = planted_groups(size=6, seed=seed)
    learner = GrML(random_state=seed, **settings).fit(X, y, groups=groups)
    assert learner.history_["objective"].diff().max() <= 1e-9
    assert learner.history_["kl_divergence"].iloc[-1] < 1e-6
    assert learner.status_ == "converged"


def test_recovers_a_planted_metric():
    X, y, groups, _ = planted_groups(800)
    assert alignment(GrML().fit(X, y, groups=groups)) > 0.95


def test_unequal_pure_one_row_and_very_large_groups():
    X, _, _, truth = planted_groups(30_000)
    sizes = [1, 1, *[3, 4, 7] * 60]
    groups = np.repeat([f"ward {k}" for k in range(len(sizes) + 1)], [*sizes, len(X) - sum(sizes)])
    y = group_means(truth, groups)
    assert {0.0, 1.0} <= set(y[2:])
    assert alignment(GrML().fit(X, y, groups=groups)) > 0.95


def test_only_pure_groups_collapse_and_say_so():
    X, _, _, truth = planted_groups()
    with pytest.warns(ConvergenceWarning, match="collapsed"):
        assert GrML().fit(X, truth, groups=truth).status_ == "collapsed"


def test_sampled_pairs_are_distinct_and_inside_groups():
    groups = np.random.default_rng(0).permutation(np.repeat([0, 1, 2, 3], [1, 4, 60, 3000]))
    first, second = pairs_within(groups, 900, np.random.RandomState(0))
    assert (groups[first] == groups[second]).all()
    assert len({frozenset(pair) for pair in zip(first, second, strict=True)}) == len(first)
    assert np.bincount(groups[first]).tolist() == [0, 6, 300, 3000]


def test_a_group_that_lost_rows_has_a_population_share():
    X, y, groups, _ = planted_groups(size=6)
    kept = np.arange(len(X)) % 6 > 0
    expected = GrML(shares="population").fit(X[kept], y[kept], groups=groups[kept]).components_
    np.testing.assert_array_equal(GrML().fit(X, np.where(kept, y, np.nan), groups=groups).components_, expected)


def test_groups_of_one_row_alone_are_refused():
    X, _, _, truth = planted_groups()
    with pytest.raises(ValueError, match=r"no pair.*InML"):
        GrML().fit(X, truth, groups=np.arange(len(X)))
