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
    # Concrete's copies are held out whole, so the counts are only near.
    assert 100 <= len(split.train.labelled()) < 105 and abs(len(split.test) - 515) < 20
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


def test_a_column_is_left_out_if_all_the_labels_show_it_up_or_the_training_labels_do():
    frame = people(200).assign(copy=np.random.default_rng(0).random(200))
    is_test = make_split(dataset_of(frame, Probability("p"))).held_out
    in_training = make_split(dataset_of(frame.assign(p=frame["p"].where(is_test, frame["copy"])), Probability("p")))
    assert "copy" in in_training.dataset.features and "copy" not in in_training.columns
    assert "This split leaves out “copy”" in in_training.warnings()[0]

    # Ten training labels are too few to show it.
    few = frame.assign(copy=frame["p"])[:14]
    assert "copy" not in make_split(dataset_of(few, Probability("p"))).columns


def test_random_groups_keep_together_what_is_to_be_kept_together():
    frame = people(300).assign(p=lambda frame: frame["p"].round().astype(int))
    dataset = dataset_of(frame, RandomGroups("p", 4, ("1",)), keep_together="home")
    for split in (make_split(dataset), *folds(dataset, 3, 0)):
        homes = frame["home"].to_numpy()
        assert not set(homes[split.train.index]) & set(homes[split.test.index])
        assert pd.Series(split.train.targets.cv_groups).groupby(homes[split.train.index]).nunique().max() == 1
