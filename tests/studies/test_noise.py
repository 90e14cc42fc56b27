"""Each kind of noise does, statistically, what it claims."""

import numpy as np
import pandas as pd
import pytest
from made_up import rows_of
from planted import group_means
from scipy import stats

from probml_core.errors import InputError
from probml_core.evaluation.split import make_split
from probml_core.studies.noise import NOISE_KINDS, Noise, label_changes

N = 20_000


def add_noise(kind, level, labels, size=None, **more):
    labels = np.resize(np.asarray(labels, dtype=float), N)
    groups = None if size is None else np.arange(N) // size
    X = np.random.default_rng(0).normal(size=(N, 2)) * [1, 100]
    rows = rows_of(X, labels, groups=groups, **more)
    return rows, NOISE_KINDS[kind].add_noise(rows, level, np.random.default_rng(1))


def follows(sample, distribution):
    return stats.kstest(sample, distribution.cdf).pvalue > 0.01


def counts_follow(counts, n, p):
    return (
        stats.chisquare(
            np.bincount(counts.round().astype(int)), len(counts) * stats.binom.pmf(range(n + 1), n, p)
        ).pvalue
        > 0.01
    )


@pytest.mark.parametrize("name", NOISE_KINDS)
def test_it_is_seeded_and_touches_neither_the_original_nor_held_out_labels(sample, clinic_run, name):
    kind = NOISE_KINDS[name]
    split = make_split(
        sample("british_election" if name == "confusion" else "heart" if kind.needs == "group" else "lung_nodules")
    )
    split = clinic_run.split if kind.needs_raters else split
    before = np.column_stack([split.train.X, split.train.labels])
    noisy, again = (Noise(name, kind.levels[-1], 3).apply(split) for _ in range(2))
    after = np.column_stack([noisy.train.X, noisy.train.labels])
    np.testing.assert_array_equal(after, np.column_stack([again.train.X, again.train.labels]))
    np.testing.assert_array_equal(before, np.column_stack([split.train.X, split.train.labels]))
    np.testing.assert_array_equal(noisy.test.labels, split.test.labels)
    assert not np.array_equal(after, before)
    assert 0 <= np.nanmin(noisy.train.labels) <= np.nanmax(noisy.train.labels) <= 1
    assert len(noisy.encoder.names) == noisy.train.X.shape[1] == noisy.test.X.shape[1]


@pytest.mark.parametrize(
    "name",
    [name for name, kind in NOISE_KINDS.items() if not (kind.changes_features or kind.names or kind.needs_raters)],
)
def test_unlabelled_rows_stay_unlabelled(name):
    kind = NOISE_KINDS[name]
    _, noisy = add_noise(
        name, kind.levels[2], [np.nan] * 4 + [0.25] * 4 + [0.75] * 4, 4 if kind.needs == "group" else None
    )
    assert np.isnan(noisy.labels[np.arange(N) % 12 < 4]).all()


def test_gaussian_on_rows_and_on_groups():
    assert follows(add_noise("gaussian", 0.05, 0.5)[1].labels, stats.norm(0.5, 0.05))
    assert np.mean(add_noise("gaussian", 0.3, 0)[1].labels == 0) == pytest.approx(0.5, abs=0.02)
    noisy = add_noise("gaussian", 0.05, 0.5, size=4)[1]
    assert follows(noisy.labels[::4], stats.norm(0.5, 0.05)) and noisy.targets.population
    np.testing.assert_allclose(noisy.labels, group_means(noisy.labels, noisy.targets.cases))


def test_fewer_raters_and_polls_are_binomial():
    assert counts_follow(3 * add_noise("raters", 3, 0.3)[1].labels, 3, 0.3)
    assert counts_follow(5 * add_noise("poll", 5, 0.6, size=4)[1].labels[::4], 5, 0.6)
    assert add_noise("raters", 3, [0, 1])[1].labels[:4].tolist() == [0, 1, 0, 1]


def test_careless_raters_toss_coins():
    assert counts_follow(4 * add_noise("careless", 0.4, 0, votes=np.full(N, 4))[1].labels, 4, 0.2)


def test_flips_and_gaps_hit_their_share():
    assert pd.Series(add_noise("flip", 0.1, 0.25)[1].labels).value_counts().to_dict() == {0.25: 18_000, 0.75: 2000}
    assert np.isnan(add_noise("missing", 0.3, 0.25)[1].labels).mean() == 0.3


@pytest.mark.parametrize(
    ("kind", "level", "expected"),
    [
        ("bias", 0.3, [0.3, 0.5, 0.8, 1]),
        ("overconfidence", 2, [0, 1 / 17, 0.5, 0.9]),
        ("underconfidence", 0.5, [0.25, 0.35, 0.5, 0.625]),
        ("rounding", 4, [0, 1 / 3, 2 / 3, 2 / 3]),
    ],
)
def test_systematic_changes(kind, level, expected):
    assert add_noise(kind, level, [0, 0.2, 0.5, 0.75])[1].labels[:4] == pytest.approx(expected)


def test_privacy_noise_is_laplace_on_counts():
    assert follows(40 * add_noise("privacy", 0.5, 0.5, size=40)[1].labels[::40], stats.laplace(20, 2))


def test_misfiled_rows_carry_their_new_groups_share():
    clean, noisy = add_noise("misfiled", 0.2, np.arange(N) // 100 / 200, size=100)
    assert np.mean(noisy.targets.cases != clean.targets.cases) == 0.2
    np.testing.assert_array_equal(noisy.labels, noisy.targets.cases / 200)


@pytest.mark.parametrize(("kind", "level", "size"), [("merge", 4, 5), ("aggregate", 20, None)])
def test_larger_groups_pool_their_labels(kind, level, size):
    clean, noisy = add_noise(kind, level, np.arange(N) // 5 % 7 / 7, size)
    assert set(np.bincount(noisy.targets.cases)) == {20}
    np.testing.assert_allclose(noisy.labels, group_means(clean.labels, noisy.targets.cases))


def test_feature_noise_scales_with_each_column_and_added_features_are_irrelevant():
    clean, noisy = add_noise("features", 0.5, 0)
    assert follows(((noisy.X - clean.X) / [1, 100]).ravel(), stats.norm(0, 0.5))
    wider = add_noise("irrelevant", 3, 0)[1].X
    np.testing.assert_allclose(np.corrcoef(wider.T), np.eye(5), atol=0.03)


def test_crossings_are_counted_for_each_row_or_group():
    assert label_changes(*add_noise("bias", 0.2, [0.1, 0.4, 0.6, np.nan]))["crossed"].sum() == N / 4
    assert len(label_changes(*add_noise("gaussian", 0.2, 0.5, size=4))) == N / 4


def test_bad_levels_and_kinds_are_refused(sample):
    with pytest.raises(InputError, match="whole number from 1"):
        Noise("raters", 2.5)
    with pytest.raises(InputError, match="needs a share for each group"):
        Noise("privacy", 1).apply(make_split(sample("concrete")))


def with_classes(kind, level, label, *chosen, size=None):
    groups = None if size is None else np.arange(N) // size
    rows = rows_of(np.zeros((N, 1)), np.tile(label, (N, 1)), groups=groups, class_names=("a", "B", "c"))
    return NOISE_KINDS[kind].add_noise(rows, level, np.random.default_rng(1), *chosen).labels


def test_noise_on_several_classes():
    label = np.array([0.6, 0.3, 0.1])
    votes = 3 * with_classes("raters", 3, label)
    assert all(counts_follow(votes[:, k], 3, label[k]) for k in range(2)) and np.allclose(votes.sum(axis=1), 3)
    np.testing.assert_allclose(with_classes("careless", 0.5, label).mean(axis=0), label / 2 + 1 / 6, atol=0.01)
    np.testing.assert_allclose(with_classes("overconfidence", 2, label)[0], label**2 / np.sum(label**2))
    swapped = with_classes("confusion", 0.25, label, ("b", "c"), size=4)
    assert np.mean(np.isclose(swapped, [0.6, 0.1, 0.3]).all(axis=1)) == 0.25
    np.testing.assert_allclose(
        swapped, group_means(swapped[:, 1], np.arange(N) // 4)[:, None] * [0, 1, -1] + [0.6, 0, 0.4]
    )
    with pytest.raises(InputError, match="Choose two classes"):
        with_classes("confusion", 0.25, label, ("a", "z"))
