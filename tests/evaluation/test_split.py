import numpy as np
import pandas as pd
import pytest
from made_up import dataset_of, rows_of
from planted import group_means, planted_rows

from probml_core.errors import InputError
from probml_core.evaluation.split import folds, make_split
from probml_core.tables.group_labels import GroupShare, RandomGroups
from probml_core.tables.labels import Probability


@pytest.mark.parametrize(("name", "key"), [("lung_nodules", "patient"), ("voters", "state")])
def test_patients_and_groups_stay_on_one_side(sample, name, key):
    dataset = sample(name)
    keys, cross_validation = dataset.table[key].text.to_numpy(), list(folds(dataset, 5, 0))
    for split in (make_split(dataset), make_split(dataset, 0.5, 1, train_size=300), *cross_validation):
        assert not set(keys[split.train.index]) & set(keys[split.test.index])
    assert sorted(np.concatenate([split.test.index for split in cross_validation])) == list(range(len(keys)))


def test_sizes_and_seeds(sample):
    concrete = sample("concrete")
    split = make_split(concrete, 0.5, 1, train_size=100)
    assert (len(split.train.labelled()), len(split.test)) == (100, 515)
    np.testing.assert_array_equal(split.test.index, make_split(concrete, 0.5, 1).test.index)
    assert set(split.test.index) != set(make_split(concrete, 0.5, 2).test.index)


def test_random_groups_are_formed_on_each_side_and_hide_the_class(sample):
    split = make_split(sample("heart"))
    for rows in (split.train, split.test):
        assert set(np.bincount(rows.targets.cases)[:-1]) == {4}
        np.testing.assert_allclose(rows.labels, group_means(rows.targets.truth, rows.targets.cases))


def test_the_group_wins_over_keep_together_and_three_groups_are_needed():
    frame = pd.DataFrame({"x": np.arange(40) % 7 + 0.5, "g": np.arange(40) // 10, "home": np.arange(40) // 4})
    frame["p"], label = frame["g"] / 4, GroupShare("g", Probability("p"))
    assert (
        "2 values of the keep-together column"
        in make_split(dataset_of(frame, label, keep_together="home")).warnings()[0]
    )
    with pytest.raises(InputError, match="only 2 groups"):
        make_split(dataset_of(frame[:20], label))


def test_a_sample_of_rows_keeps_cv_groups_whole():
    rows = rows_of(np.zeros((3000, 1)), np.zeros(3000), cv_groups=np.arange(3000) // 3)
    assert rows.at_most(3000, 0) is rows
    assert np.unique(rows.at_most(600, 0).targets.cv_groups, return_counts=True)[1].tolist() == [3] * 200


def people(n_rows, labelled=None):
    X, y = planted_rows(400, noise=1)
    frame = pd.DataFrame(X).add_prefix("x").assign(p=y, key=[f"k{n}" for n in range(400)], home=np.arange(400) // 3)
    return frame.assign(p=frame["p"][:labelled])[:n_rows]


@pytest.mark.parametrize("roles", [{"id": "key"}, {"id": "key", "keep_together": "home"}])
def test_in_a_stable_split_a_row_keeps_its_side_as_labels_and_rows_come_in_any_order(roles):
    def held_out(frame, seed=0):
        dataset = dataset_of(frame, Probability("p"), **roles)
        return set(dataset.ids[make_split(dataset, seed=seed, stable=True).test.index])

    early, late = held_out(people(200, labelled=100)), held_out(people(400).sample(frac=1, random_state=0))
    labelled = set(people(100)["key"])
    assert early & labelled == late & labelled
    assert 90 < len(late) < 150 and late != held_out(people(400), seed=1)


def test_held_out_labels_have_no_say_in_which_columns_are_features():
    frame = people(200)
    is_test = make_split(dataset_of(frame, Probability("p"))).held_out
    frame["copy"] = frame["p"]
    scrambled = frame.assign(p=frame["p"].mask(is_test, 1 - frame["p"]))
    assert ["copy" in make_split(dataset_of(each, Probability("p"))).columns for each in (frame, scrambled)] == [0, 0]

    # A copy in all but a few training rows: all the labels would show it up, and the training labels do not.
    frame["copy"] += np.where(is_test, 0, np.random.default_rng(0).normal(0, 0.065, 200))
    dataset = dataset_of(frame, Probability("p"))
    split = make_split(dataset)
    assert "copy" not in dataset.features and "copy" in split.columns
    assert "Over all rows, “copy” would give the label away" in split.warnings()[0]


def test_random_groups_keep_together_what_is_to_be_kept_together():
    frame = people(300).assign(p=lambda frame: frame["p"].round().astype(int))
    dataset = dataset_of(frame, RandomGroups("p", 4, ("1",)), keep_together="home")
    for split in (make_split(dataset), *folds(dataset, 3, 0)):
        homes = frame["home"].to_numpy()
        assert not set(homes[split.train.index]) & set(homes[split.test.index])
        assert pd.Series(split.train.targets.cv_groups).groupby(homes[split.train.index]).nunique().max() == 1
