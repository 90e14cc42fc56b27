import numpy as np
import pandas as pd
import pytest
from made_up import changed
from planted import group_means

from probml_core.evaluation.split import make_split
from probml_core.labels.shares import GroupShares, in_random_groups
from probml_core.labels.targets import Targets


def shares_of(labels, groups):
    return GroupShares.of(labels, cases=np.array(groups), group_names=np.array(groups, dtype=object))


def test_labels_that_cannot_support_a_metric(sample):
    def label_warnings(rows):
        return rows.targets.warnings()

    rows, groups = make_split(sample("concrete")).train, make_split(sample("voters")).train
    assert label_warnings(rows) == label_warnings(groups) == []
    assert "hardly differ" in label_warnings(changed(rows, labels=1.0 * (np.arange(len(rows)) < 3)))[0]
    assert "too few labels" in label_warnings(rows.take(np.arange(8)))[0]
    assert "all alike" in label_warnings(changed(groups, labels=0.5 + groups.labels / 50))[0]


@pytest.mark.parametrize("seed", range(20))
def test_random_groups_hold_their_mean_label_and_never_part_a_cv_group(seed):
    rng = np.random.default_rng(seed)
    cv_groups, size = rng.integers(rng.integers(5, 200), size=120), rng.integers(2, 9)
    labels = np.where(rng.random(120) < 0.1, np.nan, rng.random(120))
    dealt = in_random_groups(Targets.of(labels, cv_groups=cv_groups), size, rng)
    known = ~np.isnan(labels)
    np.testing.assert_array_equal(dealt.labelled, known)
    np.testing.assert_allclose(dealt.labels[known], group_means(labels[known], dealt.cases[known]))
    np.testing.assert_allclose(dealt.probabilities[known].sum(axis=1), 1)
    for whole in (cv_groups, dealt.cases):
        assert pd.Series(dealt.cv_groups[known]).groupby(whole[known]).nunique().max() == 1


def test_errors_are_by_row_or_by_group():
    labels, predictions = np.array([0.5, 0.5, 1, np.nan]), np.array([0, 0.6, 0.9, 0.3])
    by_row, by_group = Targets.of(labels), shares_of(labels, [7, 7, 2, 3])
    assert by_row.errors(predictions)["residual"].tolist() == pytest.approx([0.5, -0.1, 0.1])
    assert by_group.errors(predictions)["residual"].to_dict() == pytest.approx({2: 0.1, 7: 0.2})


def test_groups_of_two_sides_stay_apart_when_joined():
    side = shares_of(np.array([0.5, 0.5]), [0, 0])
    assert side.joined(side).cases.tolist() == [0, 0, 1, 1]
